# Compiles the kernels with the primitives of vector/avx2.h.
cdef extern from "vector/avx2.h":
    pass

include "native/kernels.pxi"
