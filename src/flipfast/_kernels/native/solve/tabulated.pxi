# Precomputes another solver's output for all 2^16 boards of at most 16 bits, where a look-up is faster than solving.

from flipfast._linalg.outputs import Output


cdef enum:
    BOARDS_PER_CACHE_LINE = 32
    MIN_NULLITY_FOR_TABLE = 4  # With 16 or 32 lanes, a table is faster from this nullity on.
    MAX_CANDIDATES_WITHOUT_TABLE = 8  # With 32 lanes, VectorisedSolver is faster up to this count.


cdef bint should_tabulate(problem, BitSolver solver) except -1:
    if problem.system.bit_width > 16 or problem.flips_itemsize > 1:
        return False
    has_few_candidates = isinstance(solver, VectorisedSolver) and (
        (<Program*>(<VectorisedSolver>solver).program.start).candidate_count <= MAX_CANDIDATES_WITHOUT_TABLE
    )
    # With 32 lanes, only Output.FLIPS qualifies, because masks would need a second table.
    is_narrow = LANES == 16 or (LANES == 32 and problem.output is Output.FLIPS and not has_few_candidates)
    return problem.output is Output.MOVES or (len(problem.basis) >= MIN_NULLITY_FOR_TABLE and is_narrow)


@cython.final
cdef class TableSolver(BitSolver):
    cdef u8[1 << 16] flips
    cdef u8[2 << 16] results

    def __init__(self, problem, BitSolver solver):
        BitSolver.__init__(self, problem)
        cdef Buffer boards = allocate_zeros(2 << 16)
        cdef Buffer scratch = allocate_zeros(solver.scratch_size)
        cdef int board
        cdef int bit_width = problem.system.bit_width
        for board in range(1 << 16):
            write_word(boards.start + 2 * board, 2, board % (1 << bit_width))
        solver.process_boards(
            boards.start, 1 << 16, self.flips, &self.results[0] if self.result_size else NULL, scratch.start
        )

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* results, u8* scratch
    ) noexcept nogil:
        if results:
            look_up_boards(self.results, 2, boards, board_count, results)
        if flips:
            look_up_boards(self.flips, 1, boards, board_count, flips)


cdef inline void look_up_boards(
    const u8* table, int itemsize, const u8* boards, Py_ssize_t board_count, u8* destination
) noexcept nogil:
    """Copy the `itemsize`-byte entry of `table` for each 16-bit board to `destination`."""
    cdef Py_ssize_t i, word, board
    cdef Py_ssize_t entries_per_word = 8 // itemsize
    cdef u64 entries
    for _ in range(board_count // BOARDS_PER_CACHE_LINE):
        prefetch_ahead(boards, 1)
        prefetch_ahead(destination, 1)
        for word in range(BOARDS_PER_CACHE_LINE // entries_per_word):  # One store per word is fastest.
            entries = 0
            for i in range(entries_per_word):
                board = read_word(boards + 2 * (word * entries_per_word + i), 2)
                entries |= read_word(table + itemsize * board, itemsize) << (8 * itemsize * i)
            write_word(destination + 8 * word, 8, entries)
        boards = boards + 2 * BOARDS_PER_CACHE_LINE
        destination = destination + itemsize * BOARDS_PER_CACHE_LINE
    for i in range(board_count % BOARDS_PER_CACHE_LINE):
        memcpy(destination + itemsize * i, table + itemsize * read_word(boards + 2 * i, 2), itemsize)
