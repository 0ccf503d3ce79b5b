# Compiles the kernels with the primitives of vector/generic.h.
cdef extern from "vector/generic.h":
    pass

include "native/kernels.pxi"
