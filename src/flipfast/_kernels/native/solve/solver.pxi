# Defines the base class of the two-state solvers. Each result is a mask with the same `width` as a board.

from flipfast._linalg.outputs import Output
from flipfast._linalg.numerals import get_packed_width


cdef enum:
    IMPOSSIBLE = -1
    MAX_DIRECT_NULLITY = 8  # Above this nullity, a transform is faster than enumerating every combination.


cdef class BitSolver(Kernel):
    def __init__(self, problem):
        self.width = get_packed_width(problem.system.bit_width)
        self.flips_itemsize = problem.flips_itemsize
        self.result_size = 0 if problem.output is Output.FLIPS else self.width

    def solve_board(self, board):
        cdef Buffer source = from_integer(board, self.width)
        cdef Buffer mask = allocate_zeros(self.width)
        cdef Buffer scratch = allocate_zeros(self.scratch_size)
        cdef u8[4] flips
        with nogil:
            self.process_boards(source.start, 1, flips, mask.start, scratch.start)
        return None if read_flips(flips, self.flips_itemsize) == IMPOSSIBLE else to_integer(mask.start, self.width)


cdef inline Py_ssize_t read_flips(const u8* flips, Py_ssize_t itemsize) noexcept nogil:
    return <i8>flips[0] if itemsize == 1 else <i32>read_word(flips, 4)
