# Finds the smallest image of each board under a group of permutations of its cells. A permutation of bits is linear
# over GF(2), so boards of up to 64 bits are mapped and compared as planes. Other boards are compared cell by cell,
# which nearly always stops within a few cells.

@cython.final
cdef class Canonicalizer(Kernel):
    cdef Buffer permutations, plane_maps
    cdef Py_ssize_t cell_count, symmetry_count
    cdef bint has_bit_cells

    def __init__(self, width, states, permutations):
        self.width = self.result_size = width
        self.flips_itemsize = 4
        self.has_bit_cells = states == 2
        self.symmetry_count, self.cell_count = permutations.shape
        self.permutations = borrow_buffer(permutations)
        if self.has_bit_cells and width <= MAX_BOARD_BYTES:
            self.build_plane_maps()

    cdef build_plane_maps(self):
        self.plane_maps = allocate_zeros(self.symmetry_count * sizeof(PlaneMap))
        cdef const i32* permutations = <i32*>self.permutations.start
        cdef PlaneMap* plane_map
        cdef Py_ssize_t symmetry, cell, source_bit, image_bit
        for symmetry in range(self.symmetry_count):
            plane_map = <PlaneMap*>self.plane_maps.start + symmetry
            for cell in range(self.cell_count):
                source_bit = self.cell_count - 1 - permutations[symmetry * self.cell_count + cell]
                image_bit = self.cell_count - 1 - cell
                set_image(&plane_map.byte_maps[source_bit // 8][image_bit // 8], source_bit % 8, 1 << (image_bit % 8))

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* results, u8* scratch
    ) noexcept nogil:
        cdef Py_ssize_t i, offset, tie_count
        cdef Py_ssize_t vector_count = 0 if flips or self.plane_maps is None else board_count // LANES
        for i in range(vector_count):
            offset = i * LANES * self.width
            if self.width == 2:
                self.minimize_planes(boards + offset, results + offset, 2)
            elif self.width == 4:
                self.minimize_planes(boards + offset, results + offset, 4)
            else:
                self.minimize_planes(boards + offset, results + offset, 8)
        for i in range(vector_count * LANES, board_count):
            tie_count = self.minimize_board(boards + i * self.width, results + i * self.width)
            if flips:
                write_word(flips + 4 * i, 4, tie_count)

    cdef inline void minimize_planes(self, const u8* boards, u8* results, int width) noexcept nogil:
        """Write the smallest image of each of LANES `boards` to `results`."""
        cdef vec[MAX_BOARD_BYTES] planes, image, min_image
        cdef vec is_less, is_tied
        cdef Py_ssize_t symmetry
        cdef int i
        load_planes(boards, planes, width)
        for i in range(width):
            min_image[i] = planes[i]
        for symmetry in range(self.symmetry_count):
            map_planes(<PlaneMap*>self.plane_maps.start + symmetry, planes, width, image, width)
            is_less = splat(0)
            is_tied = splat(255)
            for i in reversed(range(width)):
                compare_next_byte(image[i], min_image[i], &is_less, &is_tied)
                min_image[i] = select_lanes(is_less, image[i], min_image[i])
        store_planes(results, min_image, width)

    cdef Py_ssize_t minimize_board(self, const u8* board, u8* result) noexcept nogil:
        """Write the smallest image of `board` to `result`. Return the number of permutations that give it."""
        cdef Py_ssize_t cell_count = self.cell_count
        cdef const i32* best_permutation = <i32*>self.permutations.start
        cdef const i32* permutation = best_permutation
        cdef Py_ssize_t cell
        cdef Py_ssize_t tie_count = 1
        cdef int difference = 0
        cdef size_t bit
        cdef u64 word = 0
        for _ in range(self.symmetry_count - 1):
            permutation += cell_count
            for cell in range(cell_count):
                difference = self.get_cell(board, permutation[cell]) - self.get_cell(board, best_permutation[cell])
                if difference:
                    break
            if difference < 0:
                best_permutation = permutation
                tie_count = 0
            tie_count += difference <= 0
        if not self.has_bit_cells:
            for cell in range(cell_count):
                result[cell] = board[best_permutation[cell]]
            return tie_count
        memset(result, 0, self.width)
        for cell in range(cell_count):
            word = (word << 1) | self.get_cell(board, best_permutation[cell])
            bit = cell_count - 1 - cell
            if bit % 8 == 0:
                result[bit // 8] = <u8>word
        return tie_count

    cdef inline int get_cell(self, const u8* board, Py_ssize_t cell) noexcept nogil:
        cdef size_t bit = self.cell_count - 1 - cell
        return (board[bit // 8] >> (bit % 8)) & 1 if self.has_bit_cells else board[cell]
