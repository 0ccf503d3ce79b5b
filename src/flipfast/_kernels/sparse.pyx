# Compiles the kernels for sparse puzzles. They use no vector primitive, so every native backend shares this module.
cdef extern from "vector/common.h":
    pass

include "native/base/primitives.pxi"
include "native/base/numpy_api.pxi"
include "native/base/buffer.pxi"

include "native/sparse/subproblem.pxi"
include "native/sparse/ordering.pxi"
include "native/sparse/plan.pxi"
include "native/sparse/elimination.pxi"
include "native/sparse/branching.pxi"
include "native/sparse/multipliers.pxi"
include "native/sparse/lazy.pxi"
include "native/sparse/echelon.pxi"
