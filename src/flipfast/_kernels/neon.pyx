# Compiles the kernels with the primitives of vector/neon.h.
cdef extern from "vector/neon.h":
    pass

include "native/kernels.pxi"
