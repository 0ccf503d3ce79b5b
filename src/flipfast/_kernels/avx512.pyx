# Compiles the kernels with the primitives of vector/avx512.h.
cdef extern from "vector/avx512.h":
    pass

include "native/kernels.pxi"
