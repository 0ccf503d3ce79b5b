# Reads integers as packed boards or as button indices. With two states, the integers of a tile are ORed together while
# they are copied, so one test of `invalid_bits` validates the whole tile.

from itertools import product

from flipfast._model.grid import ButtonIndexGrid


cdef enum:
    MAX_PREFETCHED_BYTES = 512  # A larger burst of prefetches stalls the CPU.
    MAX_INPUT_TILE_BYTES = 2048  # Memory is idle while a kernel processes the tile, so a larger tile is slower.

ctypedef fused InputWord:
    u8
    u16
    u32
    u64

ctypedef fused BoardWord:
    u16
    u32
    u64


cdef inline u64 copy_values(
    const u8* values, Py_ssize_t stride, BoardWord* boards, Py_ssize_t value_count, InputWord value_union
) noexcept nogil:
    """Convert `value_count` strided `values` to `boards`; return their OR with `value_union`."""
    cdef InputWord value
    cdef Py_ssize_t i
    for i in range(value_count):
        memcpy(&value, values + i * stride, sizeof(InputWord))
        value_union |= value
        boards[i] = <BoardWord>value
    return value_union


cdef inline u64 copy_strided(
    const u8* values, Py_ssize_t stride, BoardWord* boards, Py_ssize_t value_count, InputWord value_union
) noexcept nogil:
    """Call `copy_values`, and prefetch contiguous `values`. `value_union` must be 0; its type selects InputWord."""
    cdef Py_ssize_t values_per_prefetch = MAX_PREFETCHED_BYTES // sizeof(InputWord)
    # The compiler vectorises the loop only if the stride is a constant.
    while stride == sizeof(InputWord) and value_count >= values_per_prefetch:
        prefetch_ahead(values, MAX_PREFETCHED_BYTES)
        value_union = copy_values(values, sizeof(InputWord), boards, values_per_prefetch, value_union)
        values += MAX_PREFETCHED_BYTES
        boards += values_per_prefetch
        value_count -= values_per_prefetch
    if stride == sizeof(InputWord):
        return copy_values(values, sizeof(InputWord), boards, value_count, value_union)
    return copy_values(values, stride, boards, value_count, value_union)


cdef u64 copy_integers(
    const u8* start, Py_ssize_t stride, Py_ssize_t itemsize, Py_ssize_t value_count, BoardWord* boards
) noexcept nogil:
    """Convert `value_count` integers of `itemsize` bytes to `boards`; return their bitwise OR."""
    if itemsize == 1:
        return copy_strided(start, stride, boards, value_count, <u8>0)
    if itemsize == 2:
        return copy_strided(start, stride, boards, value_count, <u16>0)
    if itemsize == 4:
        return copy_strided(start, stride, boards, value_count, <u32>0)
    return copy_strided(start, stride, boards, value_count, <u64>0)


cdef inline bint press_button(u8* mask, u64 button, const u8* is_hole, u64 button_count, bint is_binary) noexcept nogil:
    """Set `button` in the zeroed `mask`; return False if it is out of range or a hole."""
    cdef u64 bit = button_count - 1 - button
    if button >= button_count or is_hole[button]:
        return False
    if is_binary:
        mask[bit // 8] = 1 << (bit % 8)
    else:
        mask[button] = 1
    return True


@cython.final
cdef class IntegerReader:
    cdef Py_ssize_t width, cell_count, hole_count, digits_per_group
    cdef u64 max_value, divisor  # With two states, `max_value` is the mask of the valid bits.
    cdef Buffer hole_indices, digit_table
    cdef Buffer is_hole  # One flag per button if the integers are button indices; otherwise None.
    cdef bint is_binary, is_copy  # `is_copy`: a valid integer has the same bits as its packed board.

    def __init__(self, grid, width):
        self.width = width
        self.cell_count = grid.cell_count
        self.is_binary = grid.states == 2
        if isinstance(grid, ButtonIndexGrid):
            self.is_hole = borrow_buffer(grid._replace(states=2).to_digits(grid.hole_mask))
            return
        self.is_copy = self.is_binary and width <= 8
        if self.is_binary:
            self.max_value = grid.cell_mask & 0xFFFF_FFFF_FFFF_FFFF
            return
        # Division is slow, so each division extracts `digits_per_group` digits, which `digit_table` expands.
        self.max_value = min(grid.states ** min(grid.cell_count, 64), 2**64) - 1
        self.digits_per_group = max([length for length in range(1, 8) if grid.states**length <= 4096])
        self.divisor = grid.states ** <object>self.digits_per_group
        digit_groups = product(range(grid.states), repeat=self.digits_per_group)
        self.digit_table = borrow_buffer(b"".join([bytes(digits).rjust(8, b"\0") for digits in digit_groups]))
        self.hole_count = grid.hole_mask.bit_count()
        self.hole_indices = allocate_zeros(8 * grid.hole_mask.bit_count())
        for i, hole in enumerate(grid.get_hole_indices()):
            (<u64*>self.hole_indices.start)[i] = hole

    cdef inline bint pack_integer(self, u64 number, u8* board) noexcept nogil:
        """Pack `number` into `board`; return whether it is valid. An invalid `number` gives the all-off board."""
        cdef Py_ssize_t i
        cdef Py_ssize_t end = self.cell_count
        cdef const u8* digits
        if not self.is_copy:
            memset(board, 0, self.width)
        if self.is_hole is not None:
            return press_button(board, number, self.is_hole.start, self.cell_count, self.is_binary)
        if self.is_binary:
            write_word(board, self.width, 0 if number & ~self.max_value else number)
            return not (number & ~self.max_value)
        if number > self.max_value:
            return False
        while number:
            digits = self.digit_table.start + 8 * (number % self.divisor)
            number = number // self.divisor
            if end >= 8:
                memcpy(board + end - 8, digits, 8)
            else:
                memcpy(board, digits + 8 - end, end)
            end -= self.digits_per_group
        for i in range(self.hole_count):
            if board[(<u64*>self.hole_indices.start)[i]]:
                memset(board, 0, self.width)
                return False
        return True

    def read(self, values):
        cdef PyArrayObject* array = as_array(values)
        cdef IntegerSource source = (
            IntegerSource.__new__(IntegerSource) if self.is_hole is None else OneHotSource.__new__(OneHotSource)
        )
        source.set_dimensions(len(values), self.width)
        source.reader = self
        source.memory = borrow_array(values)
        source.itemsize = PyArray_ITEMSIZE(array)
        source.stride = PyArray_STRIDE(array, 0)
        source.tile_size = min(source.tile_size, MAX_INPUT_TILE_BYTES // source.itemsize)
        source.sign_bit = <u64>PyArray_ISSIGNED(array) << (8 * source.itemsize - 1)
        source.invalid_bits = (source.sign_bit | ~self.max_value) & (~<u64>0 >> (64 - 8 * source.itemsize))
        source.is_packed = self.is_copy and source.stride == source.itemsize == self.width and not source.invalid_bits
        if source.is_packed:
            source.tile_size = source.board_count
            if source.memory.size > TILE_BYTES:
                source.first_tile_size = -<size_t>source.memory.start % 64 // self.width
        return source


cdef class IntegerSource(BoardSource):
    cdef IntegerReader reader
    cdef Py_ssize_t itemsize, stride
    cdef u64 sign_bit
    cdef u64 invalid_bits  # With two states, an integer is valid if it has none of these bits.
    cdef bint is_packed  # Every integer is already a valid packed board, so no copy is needed.

    cdef bint read_tile(self, Py_ssize_t first, Py_ssize_t value_count, u8** boards, u8* rejected) noexcept nogil:
        cdef Py_ssize_t i
        cdef Py_ssize_t width = self.width
        cdef Py_ssize_t itemsize = self.itemsize
        cdef Py_ssize_t stride = self.stride
        cdef const u8* start = self.memory.start + first * stride
        cdef u64 value, value_union
        if self.is_packed:
            boards[0] = <u8*>start
            return False
        if self.reader.is_copy:
            if width == 2:
                value_union = copy_integers(start, stride, itemsize, value_count, <u16*>boards[0])
            elif width == 4:
                value_union = copy_integers(start, stride, itemsize, value_count, <u32*>boards[0])
            else:
                value_union = copy_integers(start, stride, itemsize, value_count, <u64*>boards[0])
            if not (value_union & self.invalid_bits):
                return False
        for i in range(value_count):
            value = read_word(start + i * stride, itemsize)
            rejected[i] = not self.reader.pack_integer(value, boards[0] + i * width) or (value & self.sign_bit) != 0
        return has_any_flag(rejected, value_count)


@cython.final
cdef class OneHotSource(IntegerSource):
    """Reads each integer as the mask that presses only the button with that index."""

    cdef bint read_tile(self, Py_ssize_t first, Py_ssize_t value_count, u8** boards, u8* rejected) noexcept nogil:
        cdef Py_ssize_t i
        cdef Py_ssize_t width = self.width
        cdef Py_ssize_t itemsize = self.itemsize
        cdef Py_ssize_t stride = self.stride
        cdef const u8* start = self.memory.start + first * stride
        cdef const u8* is_hole = self.reader.is_hole.start
        cdef u8* masks = boards[0]
        cdef u64 number
        cdef u64 sign_bit = self.sign_bit
        cdef u64 button_count = self.reader.cell_count
        cdef bint is_binary = self.reader.is_binary
        memset(masks, 0, value_count * width)
        memset(rejected, 0, value_count)
        for i in range(value_count):
            number = read_word(start + i * stride, itemsize)
            if number & sign_bit or not press_button(masks + i * width, number, is_hole, button_count, is_binary):
                rejected[i] = True
        return has_any_flag(rejected, value_count)
