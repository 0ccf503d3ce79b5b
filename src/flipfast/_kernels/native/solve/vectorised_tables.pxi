# Defines the solver that runs vectorised.pxi, and builds its Program: the cost tables for each candidate and key of
# a KeyLayout, and the linear maps from a board to its keys and to its mask.

from flipfast._linalg.gf2 import xor_selected, iter_set_bits, enumerate_span
from flipfast._linalg.key_layout import plan_key_layout
from flipfast._linalg.outputs import Output


cdef class VectorisedSolver(BitSolver):
    cdef Buffer program
    cdef int used_width

    def __init__(self, problem):
        BitSolver.__init__(self, problem)
        self.used_width = min([width for width in (2, 4, 5, 8) if 8 * width >= problem.system.bit_width])
        self.program = self.make_program(problem, self.result_size)
        if problem.output is Output.MOVES:
            fill_patterns(<Program*>self.program.start, enumerate_span(problem.basis)[1:])

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* masks, u8* scratch
    ) noexcept nogil:
        cdef Py_ssize_t tail_count = board_count % LANES
        cdef Py_ssize_t tail_start = board_count - tail_count
        cdef Py_ssize_t width = self.width
        cdef u8[LANES * MAX_BOARD_BYTES] tail_boards, tail_masks
        cdef u8[4 * LANES] tail_flips
        self.solve_vectors(boards, flips, masks, board_count // LANES)
        if tail_count:
            memset(tail_boards, 0, LANES * width)
            memcpy(tail_boards, boards + tail_start * width, tail_count * width)
            self.solve_vectors(tail_boards, tail_flips, &tail_masks[0] if masks else NULL, 1)
            if flips:
                memcpy(flips + tail_start * self.flips_itemsize, tail_flips, tail_count * self.flips_itemsize)
            if masks:
                memcpy(masks + tail_start * width, tail_masks, tail_count * width)

    cdef void solve_vectors(self, const u8* boards, u8* flips, u8* masks, Py_ssize_t vector_count) noexcept nogil:
        # Each call has constant sizes, so its loops unroll and its planes stay in registers.
        cdef const Program* program = <Program*>self.program.start
        if self.used_width == 2:
            solve_fixed_width(program, boards, flips, masks, vector_count, 2, 2)
        elif self.used_width == 4:
            solve_fixed_width(program, boards, flips, masks, vector_count, 4, 4)
        elif self.used_width == 5:
            solve_fixed_width(program, boards, flips, masks, vector_count, 8, 5)
        else:
            solve_fixed_width(program, boards, flips, masks, vector_count, 8, 8)

    cdef Buffer make_program(self, problem, bint outputs_masks):
        system = problem.system
        target = problem.target
        basis = list(problem.basis)
        images = system.compute_reduced_images(basis)
        syndrome_mask = system.syndrome_mask
        solutions = [image & ~syndrome_mask for image in images]
        layout = plan_key_layout(solutions, basis, KEY_BITS, outputs_masks, problem.bit_costs or [1] * system.bit_width)
        cdef int key_count = len(layout.keys)
        cdef int header_size = round_to_cache_lines(sizeof(Program))
        cdef Buffer memory = allocate_zeros(header_size + len(layout.candidates) * key_count * TABLE_SIZE)
        cdef Program* program = <Program*>memory.start
        program.tables = memory.start + header_size
        program.key_count = key_count
        program.tie_bits = layout.tie_bits
        program.round_count = layout.round_count
        program.candidate_count = len(layout.candidates) // layout.round_count

        target_mask = xor_selected(solutions, target)
        fill_tables(program, layout, layout.clear_pivots(target_mask))
        if outputs_masks:
            fill_map(&program.to_mask, solutions + [0] * (8 * self.used_width - system.bit_width) + basis)
            fill_planes(program.target_mask, target_mask)

        # Each free cell maps to one bit of a key. The syndrome maps to the highest unused bits.
        key_bit_indices = {
            cell: (8 // KEYS_PER_PLANE) * i + bit
            for i, key in enumerate(layout.keys)
            for bit, cell in enumerate(key.cells[:key.free_count])
        }
        plane_count = max(self.used_width, key_count // KEYS_PER_PLANE)
        unused_bits = sorted(set(range(8 * plane_count)) - set(key_bit_indices.values()))
        syndrome_bit_indices = dict(zip(iter_set_bits(syndrome_mask), reversed(unused_bits)))
        to_keys = [
            scatter_bits(layout.clear_pivots(image & ~syndrome_mask), key_bit_indices)
            | scatter_bits(image, syndrome_bit_indices)
            for image in images
        ]
        fill_map(&program.to_keys, to_keys)
        fill_planes(program.syndrome_bits, scatter_bits(syndrome_mask, syndrome_bit_indices))
        fill_planes(program.target_syndrome, scatter_bits(xor_selected(images, target), syndrome_bit_indices))
        program.first_syndrome_plane = min(syndrome_bit_indices.values(), default=8 * MAX_PLANES) // 8

        program.flips_itemsize = self.flips_itemsize
        program.is_linear = not basis and not syndrome_mask
        return memory


cdef int fill_tables(Program* program, layout, offset) except -1:
    cdef Py_ssize_t candidate_index, key_index
    for candidate_index, candidate in enumerate(layout.candidates):
        for key_index, key in enumerate(layout.keys):
            fill_table(
                program.tables + (candidate_index * program.key_count + key_index) * TABLE_SIZE, key, candidate ^ offset
            )


cdef int fill_patterns(Program* program, list patterns) except -1:
    program.tie_pattern_count = len(patterns)
    for i, pattern in enumerate(patterns):
        write_word(program.patterns[i], MAX_BOARD_BYTES, pattern)


cdef scatter_bits(bits, dict bit_indices):
    """Move each set bit i of `bits` to `bit_indices[i]`, and drop those that have no entry."""
    return sum([1 << bit_indices[bit] for bit in iter_set_bits(bits) if bit in bit_indices])


cdef int fill_table(u8* table, key, candidate) except -1:
    """Fill `table` with the cost of each value of `key` plus `candidate`, minimised over `key.folded_patterns`."""
    cdef int[KEY_BITS + MAX_DIRECT_NULLITY] costs
    cdef int i, value, cost
    cdef int cell_count = len(key.cells)
    cdef int free_mask = (1 << key.free_count) - 1
    cdef u64 pattern_bits, pressed_bits
    for i in range(cell_count):
        costs[i] = key.cell_costs[i]
    memset(table, 255, TABLE_SIZE)
    for pattern in key.folded_patterns:
        pattern = pattern ^ candidate
        pattern_bits = 0
        for i, cell in enumerate(key.cells):
            pattern_bits |= <u64>((pattern >> cell) & 1) << i
        for value in range(TABLE_SIZE):
            pressed_bits = (value & free_mask) ^ pattern_bits
            cost = 0
            while pressed_bits:
                cost += costs[find_lowest_bit(pressed_bits)]
                pressed_bits &= pressed_bits - 1
            table[value] = min(table[value], cost)


cdef int fill_planes(vec* planes, bits) except -1:
    cdef int plane
    for plane in range(MAX_PLANES):
        planes[plane] = splat((bits >> (8 * plane)) & 255)


cdef int fill_map(PlaneMap* plane_map, list images) except -1:
    """Fill `plane_map` so that it maps bit i to `images[i]`."""
    cdef bytes image
    cdef int bit, plane
    for bit in range(len(images)):
        image = images[bit].to_bytes(MAX_PLANES, "little")
        for plane in range(MAX_PLANES):
            set_image(&plane_map.byte_maps[bit // 8][plane], bit % 8, (<const u8*>image)[plane])
