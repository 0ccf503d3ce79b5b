# Implements the fast path of the one-board calls, where even a thin Python layer would take longer than the solve.
# Each byte of `board ^ target` indexes one of `tables`. The XOR of those entries contains a particular solution and
# the board's syndrome. Every other solution is that solution XOR an element of `patterns`, the span of `solver.basis`.
# Unrecognised input goes to `fallback`, which raises all errors.

from flipfast._linalg.gf2 import enumerate_span


cdef enum:
    # Character flags. An invalid character or mixed alphabets set both INVALID_FLAGS bits in the OR of a board's flags.
    STATE_FLAG = 1
    FIRST_ALPHABET = 64
    SECOND_ALPHABET = 128
    INVALID_FLAGS = FIRST_ALPHABET | SECOND_ALPHABET
    HOLE_FLAG = 256

    NEEDS_FALLBACK = -2  # Returned instead of a minimum if `fallback` must handle the call.


cdef extern from "structmember.h":
    ctypedef struct PyMemberDef
    ctypedef struct PyMemberDescrObject:
        PyMemberDef* d_member

    int PyMember_SetOne(char* instance, PyMemberDef* member, object value) except -1


cdef object new_object = object.__new__


cdef inline int set_slot(instance, descriptor, value) except -1:
    """Assign `value` to the slot of `instance` that `descriptor` defines, without an attribute lookup."""
    return PyMember_SetOne(<char*><PyObject*>instance, (<PyMemberDescrObject*>descriptor).d_member, value)


def wrap_one_board(fallback, solution_type):
    solver = fallback.solver
    fits_uint64 = solver.grid.fits_uint64 and solver.button_grid.fits_uint64
    is_small = solver.grid.states == 2 and fits_uint64 and not solver.rules.costs.button_costs
    if is_small and solver.is_fused and len(solver.basis) <= MAX_DIRECT_NULLITY:
        return OneBoard(fallback, solution_type)
    return fallback


@cython.final
cdef class OneBoard:
    """Replaces `fallback` for two-state puzzles without costs whose boards and masks fit in a uint64."""

    cdef object fallback, solution_type, notation
    cdef object notation_slot, board_slot, mask_slot, target_slot, minimal_slot, flips_slot
    cdef tuple targets
    cdef Py_ssize_t row_count, col_count
    cdef u64 hole_mask, syndrome_mask, cell_mask, target, last_cell, last_cell_buttons
    cdef int width, pattern_count
    cdef u16[256] char_flags
    cdef u64[8][256] tables
    cdef u64[1 << MAX_DIRECT_NULLITY] patterns

    def __init__(self, fallback, solution_type):
        solver = fallback.solver
        grid = solver.grid
        system = solver.system
        self.fallback = fallback
        self.solution_type = solution_type
        self.notation = solver.notation
        self.notation_slot = solution_type._notation
        self.board_slot = solution_type._board
        self.mask_slot = solution_type._mask
        self.target_slot = solution_type._target
        self.minimal_slot = solution_type._minimal
        self.flips_slot = solution_type._flips
        self.row_count = grid.row_count
        self.col_count = grid.col_count
        self.hole_mask = grid.hole_mask
        self.cell_mask = grid.cell_mask
        self.target = solver.rules.target
        self.targets = (solver.rules.target, grid.cell_mask)
        self.syndrome_mask = system.syndrome_mask
        self.width = ceil_div(system.bit_width, 8)
        self.pattern_count = 1 << len(solver.basis)
        self.fill_char_flags(grid)
        cdef int bit, entry, filled_count
        cdef u64 image
        for bit, image in enumerate(system.compute_reduced_images(solver.basis)):
            filled_count = 1 << (bit % 8)
            for entry in range(filled_count):
                self.tables[bit // 8][filled_count + entry] = self.tables[bit // 8][entry] ^ image
        for entry, image in enumerate(enumerate_span(solver.basis)):
            self.patterns[entry] = image
        if solver.rules.is_either_target:  # The final state of any one cell identifies the target that is reached.
            self.last_cell = self.cell_mask & -self.cell_mask
            for bit, effect in enumerate(solver.effects):
                self.last_cell_buttons |= <u64>bool(effect & self.last_cell) << bit

    cdef int fill_char_flags(self, grid) except -1:
        cdef int character
        for character in range(256):
            self.char_flags[character] = INVALID_FLAGS
        for alphabet, flag in zip(grid.alphabets, (FIRST_ALPHABET, SECOND_ALPHABET)):
            for state, symbols in enumerate(alphabet):
                for symbol in filter(str.isascii, symbols):
                    self.char_flags[ord(symbol)] = flag | state
        if grid.hole_symbol:
            self.char_flags[ord(grid.hole_symbol)] = HOLE_FLAG

    def __reduce__(self):
        return type(self.fallback), (self.fallback.solver,)

    def min_flips(self, board, *, goal=None):
        """Return the minimum number of presses that solves `board`, or None if no solution exists."""
        cdef u64 packed_board
        cdef int flips = self.find_minimum(<PyObject*>board, &packed_board, NULL) if goal is None else NEEDS_FALLBACK
        if flips == NEEDS_FALLBACK:
            return self.fallback.min_flips(board, goal=goal)
        return None if flips == IMPOSSIBLE else flips

    def solve(self, board, *, minimal=True, goal=None):
        """Return the Solution of `board` that the tie rule selects, or None. `minimal=False` allows any solution."""
        cdef u64 packed_board = 0
        cdef u64 mask = 0
        cdef bint uses_defaults = minimal is True and goal is None
        cdef int flips = self.find_minimum(<PyObject*>board, &packed_board, &mask) if uses_defaults else NEEDS_FALLBACK
        if flips == NEEDS_FALLBACK:
            return self.fallback.solve(board, minimal=minimal, goal=goal)
        if flips == IMPOSSIBLE:
            return None
        target_index = (popcount(packed_board & self.last_cell) + popcount(mask & self.last_cell_buttons)) % 2
        solution = new_object(self.solution_type)
        set_slot(solution, self.notation_slot, self.notation)
        set_slot(solution, self.board_slot, packed_board)
        set_slot(solution, self.mask_slot, mask)
        set_slot(solution, self.target_slot, self.targets[target_index])
        set_slot(solution, self.minimal_slot, True)
        set_slot(solution, self.flips_slot, flips)
        return solution

    def best_moves(self, board, *, goal=None):
        cdef u64 packed_board, mask, candidate
        cdef u64 moves = 0
        cdef int i
        cdef int flips = self.find_minimum(<PyObject*>board, &packed_board, &mask) if goal is None else NEEDS_FALLBACK
        if flips == NEEDS_FALLBACK:
            return self.fallback.best_moves(board, goal=goal)
        if flips == IMPOSSIBLE:
            return None
        for i in range(self.pattern_count):
            candidate = mask ^ self.patterns[i]
            moves |= candidate & -<u64>(popcount(candidate) == flips)
        return moves

    def is_solvable(self, board, *, goal=None):
        cdef u64 packed_board
        cdef int flips = self.find_minimum(<PyObject*>board, &packed_board, NULL) if goal is None else NEEDS_FALLBACK
        return self.fallback.is_solvable(board, goal=goal) if flips == NEEDS_FALLBACK else flips != IMPOSSIBLE

    cdef inline int find_minimum(self, PyObject* item, u64* board, u64* mask) noexcept:
        """Parse `item` into `board`; return its flips, IMPOSSIBLE or NEEDS_FALLBACK. A non-NULL `mask` is filled."""
        cdef u64 mask_and_syndrome = 0
        cdef int i
        cdef int min_key = 1 << 30
        if not (read_uint64(<object>item, board) if is_int(item) else self.read_text(item, board)):
            return NEEDS_FALLBACK
        if board[0] & ~self.cell_mask:
            return NEEDS_FALLBACK
        for i in range(self.width):
            mask_and_syndrome ^= self.tables[i][((board[0] ^ self.target) >> (8 * i)) & 255]
        if mask_and_syndrome & self.syndrome_mask:
            return IMPOSSIBLE
        for i in range(self.pattern_count):  # Masks ascend with i, so the minimum key also has the smallest mask.
            min_key = min(min_key, (popcount(mask_and_syndrome ^ self.patterns[i]) << MAX_DIRECT_NULLITY) | i)
        if mask:
            mask[0] = mask_and_syndrome ^ self.patterns[min_key % (1 << MAX_DIRECT_NULLITY)]
        return min_key >> MAX_DIRECT_NULLITY

    cdef inline bint read_text(self, PyObject* item, u64* board) noexcept:
        """Parse `item` into `board`. Return False if `item` is invalid, or a separator is not one slash or newline."""
        cdef Py_ssize_t size, row, col
        cdef Py_ssize_t cell_count = self.row_count * self.col_count
        cdef const u8* text = get_text(item, &size)
        cdef const u8* end = text + size if text else NULL
        cdef bint has_separators = size != cell_count
        cdef unsigned flags
        cdef unsigned seen_flags = 0
        cdef u64 packed_board = 0
        cdef u64 hole_mask = 0
        if has_separators and not 0 <= cell_count + self.row_count - size <= 1:
            return False
        for row in range(self.row_count):
            for col in range(self.col_count):
                flags = self.char_flags[text[col]]
                seen_flags |= flags
                packed_board = (packed_board << 1) | (flags & STATE_FLAG)
                hole_mask = (hole_mask << 1) | (flags == HOLE_FLAG)
            text += self.col_count
            if has_separators and text < end:
                if text[0] != c"/" and text[0] != c"\n":
                    return False
                text += 1
        board[0] = packed_board
        return (seen_flags & INVALID_FLAGS) != INVALID_FLAGS and not (hole_mask & ~self.hole_mask)
