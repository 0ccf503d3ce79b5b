# Minimises each solution that `particular_solver` finds, one board at a time. Every solution is that mask plus a
# combination of the basis, and the transform of search/transform.pxi scores all combinations.

from flipfast._linalg.outputs import Output


@cython.final
cdef class TransformSolver(BitSolver):
    cdef BitSolver particular_solver
    cdef WalshTransform transform
    cdef Py_ssize_t tile_size, mask_bytes, tile_bytes
    cdef bint outputs_moves

    def __init__(self, problem, BitSolver particular_solver):
        BitSolver.__init__(self, problem)
        cdef WalshTransform transform = WalshTransform(problem.basis, problem.system.bit_width, problem.bit_costs)
        self.particular_solver = particular_solver
        self.transform = transform
        self.outputs_moves = problem.output is Output.MOVES
        self.tile_size = get_tile_size(self.width)
        self.mask_bytes = get_best_size(transform.word_count)
        self.tile_bytes = round_to_cache_lines(self.tile_size * self.width)
        self.scratch_size = 2 * self.mask_bytes + self.tile_bytes
        self.scratch_size += transform.scratch_size + particular_solver.scratch_size

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* results, u8* scratch
    ) noexcept nogil:
        cdef Py_ssize_t tile_board_count
        cdef Py_ssize_t done_count = 0
        cdef Py_ssize_t width = self.width
        cdef u8* scratch_masks = scratch + 2 * self.mask_bytes
        cdef u8[4 * TILE_BOARDS] scratch_flips
        while done_count < board_count:
            tile_board_count = min(self.tile_size, board_count - done_count)
            self.solve_tile(
                boards + done_count * width,
                tile_board_count,
                flips + done_count * self.flips_itemsize if flips else &scratch_flips[0],
                results + done_count * width if results else scratch_masks,
                scratch,
            )
            done_count += tile_board_count

    cdef void solve_tile(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* masks, u8* scratch
    ) noexcept nogil:
        cdef Py_ssize_t i
        cdef Py_ssize_t width = self.width
        cdef Py_ssize_t itemsize = self.flips_itemsize
        cdef u8* mask = scratch + self.mask_bytes
        cdef u8* transform_scratch = mask + self.mask_bytes + self.tile_bytes
        cdef u8* solver_scratch = transform_scratch + self.transform.scratch_size
        cdef u64 solution_count = 1ULL << self.transform.dimension
        cdef BestSolution best
        self.particular_solver.process_boards(boards, board_count, flips, masks, solver_scratch)
        for i in range(board_count):
            if read_flips(flips + i * itemsize, itemsize) > 0:
                copy_board(mask, masks + i * width, width)
                best = init_best(scratch, self.transform.word_count)
                self.transform.search_range(<u64*>mask, 0, solution_count, &best, self.outputs_moves, transform_scratch)
                write_word(flips + i * itemsize, itemsize, best.cost)
                copy_board(masks + i * width, <u8*>(best.moves if self.outputs_moves else best.mask), width)
