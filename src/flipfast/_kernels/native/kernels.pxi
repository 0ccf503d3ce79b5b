# Includes every kernel, and is compiled once per instruction set. ../interface.py defines the required interface. Each
# file depends only on the files above it, and has its own Python imports. ../sparse.pyx compiles the sparse kernels.

from flipfast._kernels.sparse import SparseEchelon, SparseSearch, SparseSystem

include "base/primitives.pxi"
include "base/numpy_api.pxi"
include "base/buffer.pxi"
include "base/planes.pxi"
include "base/kernel.pxi"
include "base/fast_path.pxi"

include "read/integers.pxi"
include "read/tile.pxi"
include "read/objects.pxi"
include "read/records.pxi"
include "read/bit_template.pxi"
include "read/digit_template.pxi"

include "write.pxi"
include "press_lists.pxi"
include "canonicalize.pxi"

include "draw.pxi"

include "search/best_solution.pxi"
include "search/walsh.pxi"
include "search/transform.pxi"
include "search/join.pxi"
include "search/information_set.pxi"
include "search/table.pxi"
include "search/sweep.pxi"

include "solve/solver.pxi"
include "solve/vectorised.pxi"
include "solve/vectorised_tables.pxi"
include "solve/flip_game.pxi"
include "solve/lane_search.pxi"
include "solve/mid_size.pxi"
include "solve/tabulated.pxi"
include "solve/wide.pxi"
include "solve/press.pxi"
include "solve/transform_solver.pxi"
include "solve/digits.pxi"
include "solve/one_board.pxi"
include "solve/dispatch.pxi"
include "solve/xor_enumeration.pxi"
include "solve/classic.pxi"

RELEASES_GIL = True
