# Converts packed boards to integers, cells or text, and concatenates text fragments.

@cython.final
cdef class CopyKernel(Kernel):
    """Outputs the first `result_size` bytes of each board."""

    def __init__(self, width, result_size):
        self.width = width
        self.result_size = result_size

    cpdef run(self, BoardSource source, flips, results):
        cdef bint is_whole_copy = self.result_size == self.width == source.width
        if is_whole_copy and type(source) is CombinedSource and (<CombinedSource>source).press_in_one_pass(results):
            return None
        return Kernel.run(self, source, flips, results)

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* results, u8* scratch
    ) noexcept nogil:
        cdef Py_ssize_t i
        if self.result_size == self.width:
            memcpy(results, boards, board_count * self.width)
        elif self.result_size:
            for i in range(board_count):
                copy_board(results + i * self.result_size, boards + i * self.width, self.result_size)


@cython.final
cdef class DigitsToNumbers(Kernel):
    """Evaluates the digits of each board as an integer in base `states`, most significant digit first."""

    cdef u64 states

    def __init__(self, grid):
        self.width = grid.cell_count
        self.result_size = grid.packed_width
        self.states = grid.states

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* results, u8* scratch
    ) noexcept nogil:
        cdef Py_ssize_t i, cell
        cdef Py_ssize_t cell_count = self.width
        cdef u64 number
        cdef u64 states = self.states
        for i in range(board_count):
            number = 0
            for cell in range(cell_count):
                number = number * states + boards[i * cell_count + cell]
            write_word(results + i * self.result_size, self.result_size, number)


# BitsToCells stores whole vectors of cells. Bytes past the end of a board are overwritten by the next boards, so only
# the boards from `safe_count` on are unpacked through `scratch`.

@cython.final
cdef class BitsToCells(Kernel):
    def __init__(self, width, cell_count):
        self.width = width
        self.result_size = cell_count
        self.scratch_size = width + cell_count + 2 * LANES

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* results, u8* scratch
    ) noexcept nogil:
        cdef Py_ssize_t i
        cdef Py_ssize_t width = self.width
        cdef Py_ssize_t cell_count = self.result_size
        cdef Py_ssize_t safe_count = max(board_count - ceil_div(LANES, cell_count), 0)
        cdef u8* scratch_cells = scratch + width + LANES
        cdef Py_ssize_t unpacked_count = (
            unpack_16_cell_boards(boards, board_count, results) if cell_count == 16 and width == 2 else 0
        )
        for i in range(unpacked_count, safe_count):
            unpack_board(boards + i * width, cell_count, results + i * cell_count)
        for i in range(max(unpacked_count, safe_count), board_count):
            unpack_board(<u8*>memcpy(scratch, boards + i * width, width), cell_count, scratch_cells)
            memcpy(results + i * cell_count, scratch_cells, cell_count)


cdef inline Py_ssize_t unpack_16_cell_boards(const u8* boards, Py_ssize_t board_count, u8* out) noexcept nogil:
    """Unpack 16-cell `boards` into `out`, SEGMENTS per vector. Return the number of boards unpacked."""
    cdef u8[16] order = [15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]
    cdef vec bits
    cdef vec reverse_order = broadcast_segment(order)
    cdef Py_ssize_t i
    for i in range(board_count // SEGMENTS):
        bits = from_bitmask(read_word(boards + 2 * SEGMENTS * i, 2 * SEGMENTS))
        store(out + LANES * i, bit_and(shuffle_segments(bits, reverse_order), splat(1)))
    return board_count - board_count % SEGMENTS


cdef inline void unpack_board(const u8* board, Py_ssize_t cell_count, u8* out) noexcept nogil:
    """Write one byte per cell of `board` to `out`. Reads and writes may extend up to LANES cells past the end."""
    cdef Py_ssize_t i
    cdef Py_ssize_t word_size = LANES // 8
    cdef Py_ssize_t vector_count = <size_t>cell_count // LANES
    cdef Py_ssize_t leading_count = <size_t>cell_count % LANES
    cdef u64 bits
    if leading_count:
        store(out, unpack_bits(read_word(board + vector_count * word_size, word_size) << (LANES - leading_count)))
    for i in range(vector_count):
        bits = read_word(board + (vector_count - 1 - i) * word_size, word_size)
        store(out + leading_count + i * LANES, unpack_bits(bits))


cdef inline vec unpack_bits(u64 bits) noexcept nogil:
    """Expand the low LANES `bits` to bytes of 0 or 1, highest bit first."""
    return bit_and(reverse_lanes(from_bitmask(bits)), splat(1))


def format_digits(digits, symbols, Py_ssize_t row_count, Py_ssize_t col_count, bytes ending not None, text):
    cdef Buffer digit_memory = borrow_buffer(digits)
    cdef Buffer symbol_memory = borrow_buffer(symbols)
    cdef Py_ssize_t symbol_size = symbols.shape[1]
    cdef Py_ssize_t ending_size = len(ending)
    cdef u8 ending_byte = ending[0] if ending else 0
    cdef Py_ssize_t cell_count = row_count * col_count
    cdef Py_ssize_t board_count = digit_memory.size // cell_count
    cdef Py_ssize_t row_size = col_count * symbol_size + 1
    cdef Py_ssize_t record_size = row_count * row_size - 1 + ending_size
    cdef Buffer text_memory = borrow_writable(text, board_count * record_size)
    cdef const u8* cells
    cdef u8* record
    cdef u8[16] symbol_table
    cdef Py_ssize_t board, row, col
    cdef Py_ssize_t vector_board_count = 0
    memset(symbol_table, 0, 16)
    if symbol_size == 1 and symbol_memory.size <= 16:
        memcpy(symbol_table, symbol_memory.start, symbol_memory.size)
        vector_board_count = max(board_count - ceil_div(LANES, cell_count), 0)
    cdef vec table = broadcast_segment(symbol_table)
    with nogil:
        for board in range(board_count):
            cells = digit_memory.start + board * cell_count
            record = text_memory.start + board * record_size
            if board >= vector_board_count:
                for row in range(row_count):
                    for col in range(col_count):
                        memcpy(
                            record + row * row_size + col * symbol_size,
                            symbol_memory.start + cells[row * col_count + col] * symbol_size,
                            symbol_size,
                        )
                    if row:
                        record[row * row_size - 1] = c"/"
            elif col_count <= 8:
                format_rows(cells, row_count, col_count, table, 8, record)
            else:
                format_rows(cells, row_count, col_count, table, LANES, record)
            if ending_size:
                record[record_size - 1] = ending_byte


cdef inline void format_rows(
    const u8* cells, Py_ssize_t row_count, Py_ssize_t col_count, vec table, Py_ssize_t store_size, u8* out
) noexcept nogil:
    """Write each row of `cells` and a "/" to `out`. Reads and writes may extend up to LANES bytes past the end."""
    cdef Py_ssize_t i
    cdef vec symbols
    for _ in range(row_count):
        for i in range(1 if store_size < LANES else ceil_div(col_count, LANES)):
            symbols = shuffle_segments(table, load(cells + i * LANES))
            memcpy(out + i * LANES, &symbols, store_size)
        out[col_count] = c"/"
        cells += col_count
        out += col_count + 1


from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize


cdef enum:
    SHORT_FRAGMENT_BYTES = 32  # A copy of this constant size is faster than a memcpy call of any smaller size.


def join_fragments(fragments, codes):
    cdef Buffer code_memory = borrow_buffer(codes)
    cdef bytes padded_text = b"".join([*fragments, bytes(SHORT_FRAGMENT_BYTES)])
    cdef Buffer extent_memory = allocate_zeros(len(fragments) * sizeof(Extent))
    cdef Extent* extents = <Extent*>extent_memory.start
    cdef const u8* start = padded_text
    cdef Py_ssize_t i
    cdef Py_ssize_t itemsize = codes.itemsize
    cdef u64 last_index = len(fragments) - 1
    for i, fragment in enumerate(fragments):
        extents[i] = Extent(start, len(<bytes?>fragment))
        start += extents[i].size
    if itemsize == 1:  # A constant `itemsize` removes the branches of read_word.
        return join_extents(extents, last_index, code_memory.start, code_memory.size, 1)
    return join_extents(extents, last_index, code_memory.start, code_memory.size // itemsize, itemsize)


cdef inline bytes join_extents(
    const Extent* extents, u64 last_index, const u8* codes, Py_ssize_t code_count, Py_ssize_t itemsize
):
    """Concatenate the `extents` that `codes` select. SHORT_FRAGMENT_BYTES must be readable from each extent's start."""
    cdef Extent extent
    cdef Py_ssize_t i
    cdef Py_ssize_t total_size = 0
    for i in range(code_count):
        total_size += extents[min(read_word(codes + i * itemsize, itemsize), last_index)].size

    cdef bytes joined_text = PyBytes_FromStringAndSize(NULL, total_size)
    cdef char* out = PyBytes_AS_STRING(joined_text)
    cdef Py_ssize_t offset = 0
    for i in range(code_count):
        extent = extents[min(read_word(codes + i * itemsize, itemsize), last_index)]
        if extent.size <= SHORT_FRAGMENT_BYTES and offset <= total_size - SHORT_FRAGMENT_BYTES:
            memcpy(out + offset, extent.start, SHORT_FRAGMENT_BYTES)
        else:
            memcpy(out + offset, extent.start, extent.size)
        offset += extent.size
    return joined_text
