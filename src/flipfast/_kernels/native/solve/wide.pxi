# Finds a particular solution for boards of any size, one board at a time, by elimination or by row chasing.
# The solution is minimal only if the nullity is 0; otherwise transform_solver.pxi minimises it.

from flipfast._linalg.numerals import get_packed_width


@cython.final
cdef class NibbleMap:
    """Applies a linear map to a packed board, as the XOR of one table entry per nibble."""
    cdef Buffer tables  # Indexed by output vector, then input nibble.
    cdef Py_ssize_t width, input_bytes, vector_count

    def __init__(self, images):
        self.width = get_packed_width(len(images))
        self.input_bytes = ceil_div(len(images), 8)
        self.vector_count = ceil_div(self.width, LANES)
        self.tables = allocate_zeros(self.vector_count * self.input_bytes * 32 * LANES)
        cdef Py_ssize_t bit, vector, entry, filled_count
        cdef bytes image
        cdef u8* table
        cdef vec image_vector
        for bit in range(len(images)):
            image = images[bit].to_bytes(self.vector_count * LANES, "little")
            filled_count = 1 << (bit % 4)
            for vector in range(self.vector_count):
                table = self.tables.start + (vector * 2 * self.input_bytes + bit // 4) * 16 * LANES
                image_vector = load(<const u8*>image + vector * LANES)
                for entry in range(filled_count):
                    store(table + (filled_count + entry) * LANES, bit_xor(load(table + entry * LANES), image_vector))

    cdef void map_board(self, const u8* board, u8* image) noexcept nogil:
        """Write the image of `board` to `image`, padded to `vector_count` vectors."""
        cdef const u8* table = self.tables.start
        cdef Py_ssize_t vector, byte
        cdef vec low_image, high_image
        for vector in range(self.vector_count):
            low_image = high_image = splat(0)
            for byte in range(self.input_bytes):
                low_image = bit_xor(low_image, load(table + (board[byte] & 15) * LANES))
                high_image = bit_xor(high_image, load(table + (16 + (board[byte] >> 4)) * LANES))
                table += 32 * LANES
            store(image + vector * LANES, bit_xor(low_image, high_image))


cdef class WideSolver(BitSolver):
    cdef Buffer target
    cdef Py_ssize_t word_count, padded_width

    def __init__(self, problem):
        BitSolver.__init__(self, problem)
        self.word_count = ceil_div(self.width, 8)
        # Word and vector accesses can extend past `width`.
        self.padded_width = round_to_cache_lines(self.width + 16)
        self.target = from_integer(problem.target, self.padded_width)
        self.scratch_size = 2 * self.padded_width

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* masks, u8* scratch
    ) noexcept nogil:
        cdef u64* board = <u64*>scratch
        cdef u64* mask = <u64*>(scratch + self.padded_width)
        cdef const u64* target = <u64*>self.target.start
        cdef Py_ssize_t i, word, press_count
        cdef Py_ssize_t width = self.width
        cdef Py_ssize_t word_count = self.word_count
        for i in range(board_count):
            for word in range(word_count):
                board[word] = read_word(boards + i * width + 8 * word, width) ^ target[word]
            if self.find_mask(board, mask, <u64*>(scratch + 2 * self.padded_width)):
                press_count = count_bits(mask, word_count)
            else:
                press_count = IMPOSSIBLE
                memset(mask, 0, self.padded_width)
            if flips:
                write_word(flips + i * self.flips_itemsize, self.flips_itemsize, press_count)
            if masks:
                copy_board(masks + i * width, <u8*>mask, width)

    cdef bint find_mask(self, const u64* board, u64* mask, u64* scratch) noexcept nogil:
        """Write a `mask` that clears `board`; return False if none exists."""


@cython.final
cdef class EliminationSolver(WideSolver):
    cdef NibbleMap linear_map
    cdef Buffer syndrome_mask

    def __init__(self, problem):
        WideSolver.__init__(self, problem)
        self.linear_map = NibbleMap(problem.system.images)
        self.syndrome_mask = from_integer(problem.system.syndrome_mask, self.padded_width)

    cdef bint find_mask(self, const u64* board, u64* mask, u64* scratch) noexcept nogil:
        cdef Py_ssize_t word
        cdef u64 syndrome = 0
        self.linear_map.map_board(<u8*>board, <u8*>mask)
        for word in range(self.word_count):
            syndrome |= mask[word] & (<u64*>self.syndrome_mask.start)[word]
        return not syndrome


@cython.final
cdef class ChasingSolver(WideSolver):
    """Chases from a zero first row, maps the residual to the correct first row, and chases again."""

    cdef NibbleMap first_row_map
    cdef Py_ssize_t row_count, col_count, row_words, stride

    def __init__(self, problem):
        WideSolver.__init__(self, problem)
        self.row_count = problem.system.row_count
        self.col_count = problem.system.col_count
        self.first_row_map = NibbleMap(problem.system.first_row_images)
        self.row_words = ceil_div(self.col_count, 64)
        self.stride = self.row_words + 1  # A zero word separates the rows, so the edges need no special case.
        self.scratch_size += 8 * (2 * self.row_count + 3) * self.stride + self.first_row_map.vector_count * LANES

    cdef bint find_mask(self, const u64* board, u64* mask, u64* scratch) noexcept nogil:
        cdef Py_ssize_t row, word, bit_offset
        cdef Py_ssize_t stride = self.stride
        cdef Py_ssize_t row_words = self.row_words
        cdef Py_ssize_t col_count = self.col_count
        cdef u64* board_rows = scratch
        cdef u64* mask_rows = board_rows + (self.row_count + 1) * stride
        cdef u64* residual = mask_rows + self.row_count * stride
        cdef u64* first_row = residual + stride
        for row in range(self.row_count):
            bit_offset = row * col_count
            for word in range(row_words):
                board_rows[row * stride + word] = extract_word(board + bit_offset // 64 + word, bit_offset % 64)

        memset(mask_rows, 0, 8 * row_words)
        self.chase_mask_rows(board_rows, mask_rows)
        self.first_row_map.map_board(<u8*>residual, <u8*>first_row)
        memcpy(mask_rows, first_row, 8 * row_words)
        self.chase_mask_rows(board_rows, mask_rows)
        if count_bits(residual, row_words):
            return False

        memset(mask, 0, self.padded_width)
        for row in range(self.row_count):
            bit_offset = row * col_count
            for word in range(row_words):
                mask[bit_offset // 64 + word] |= mask_rows[row * stride + word] << (bit_offset % 64)
            for word in range(row_words):
                mask[bit_offset // 64 + word + 1] |= mask_rows[row * stride + word] >> 1 >> (63 - bit_offset % 64)
        return True

    cdef inline void chase_mask_rows(self, const u64* board_rows, u64* mask_rows) noexcept nogil:
        """Fill `mask_rows` from its first row so that each row clears the one above. The extra row is the residual."""
        cdef Py_ssize_t word
        cdef Py_ssize_t stride = self.stride
        cdef Py_ssize_t row_words = self.row_words
        cdef u64 neighbours
        cdef u64 last_word_mask = ~<u64>0 >> (64 * row_words - self.col_count)
        for _ in range(self.row_count):
            for word in range(row_words):
                neighbours = extract_word(mask_rows + word, 1) ^ extract_word(mask_rows + word - 1, 63)
                mask_rows[stride + word] = board_rows[word] ^ mask_rows[word] ^ neighbours ^ mask_rows[word - stride]
            mask_rows[stride + row_words - 1] &= last_word_mask
            board_rows = board_rows + stride
            mask_rows = mask_rows + stride
