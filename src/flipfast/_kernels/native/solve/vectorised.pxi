# Solves boards of up to 64 cells, with one board in each byte lane of a vector.
#
# The boards are transposed into planes: plane i holds byte i of every board. The linear map `to_keys` gives the keys
# of a particular solution and its syndrome. The cost of each candidate solution is then a sum of one table look-up
# per key, and the result is the minimum over the candidates. _linalg/key_layout.py chooses the keys.
#
# For example, let a solution have the keys 0011 and 0111. Its tables hold popcount(key), so it costs 2 + 3. Adding
# the pattern 0001 0110 gives a candidate whose tables hold popcount(key ^ 0001) and popcount(key ^ 0110). The same
# two keys then cost 1 + 1, and the candidate's mask is never computed.
#
# For Output.FLIPS, the tables hold plain costs. For masks, each cost is followed by `tie_bits` low bits, which break
# ties and identify the best pattern; the linear map `to_mask` then gives the mask. If the pattern index does not fit
# in the byte, each round fixes its high bits. The best moves are the union of all masks with the minimum cost.

cdef enum:
    MAX_LANE_CELLS = 64
    MAX_LANE_NULLITY = 6  # Above this nullity, the transform of lane_search.pxi is faster.
    MIN_CANDIDATES_FOR_SKIP = 32  # From this count on, a vector with no solvable board skips the search.

cdef struct Program:
    PlaneMap to_keys, to_mask
    # The syndrome's bit mask and the target's images. The target's contribution to the keys is included in `tables`.
    vec[MAX_PLANES] syndrome_bits, target_syndrome, target_mask
    u8* tables  # Indexed by round, then candidate, then key.
    u8[1 << MAX_LANE_NULLITY][MAX_BOARD_BYTES] patterns
    int tie_pattern_count  # 0 unless the output is Output.MOVES.
    int key_count, first_syndrome_plane, round_count, candidate_count, tie_bits, flips_itemsize
    bint is_linear  # Each board has exactly one solution, so `to_mask` gives it without keys.


cdef inline void solve_vector(
    const Program* program, const u8* boards, u8* flips, u8* masks, int width, int used_width
) noexcept nogil:
    """Solve LANES `boards` of `width` bytes each, whose first `used_width` bytes hold cells."""
    cdef vec[MAX_BOARD_BYTES + 1] planes
    cdef vec[MAX_PLANES] mapped_planes
    cdef vec[MAX_KEYS] keys
    cdef int max_key_count = ceil_div(8 * used_width, KEY_BITS)  # A compile-time upper bound on `key_count`.
    cdef int key_count = program.key_count
    cdef int i
    cdef int plane_count = max(ceil_div(max_key_count, KEYS_PER_PLANE), used_width)
    cdef vec syndrome
    cdef vec is_solvable = splat(255)
    cdef vec min_cost = splat(255)
    cdef vec best_pattern = splat(0)

    prefetch_ahead(boards, LANES * width)
    load_planes(boards, planes, width)
    if masks and not flips and program.is_linear:
        map_planes(&program.to_mask, planes, used_width, mapped_planes, used_width)
        for i in range(width):
            planes[i] = bit_xor(mapped_planes[i], program.target_mask[i]) if i < used_width else splat(0)
        store_planes(masks, planes, width)
        return
    map_planes(&program.to_keys, planes, used_width, mapped_planes, plane_count)
    for i in range(plane_count):
        if i >= program.first_syndrome_plane:
            syndrome = bit_and(mapped_planes[i], program.syndrome_bits[i])
            is_solvable = bit_and(is_solvable, equal_u8(syndrome, program.target_syndrome[i]))
    for i in range(max_key_count):
        keys[i] = get_key(mapped_planes, i)

    if masks:
        if program.round_count * program.candidate_count < MIN_CANDIDATES_FOR_SKIP or to_bitmask(is_solvable):
            search_rounds(program, keys, max_key_count, key_count, &min_cost, &best_pattern)
        planes[used_width] = best_pattern
        map_planes(&program.to_mask, planes, used_width + 1, mapped_planes, used_width)
        for i in range(used_width):
            planes[i] = bit_xor(mapped_planes[i], program.target_mask[i])
        merge_tied_masks(program, planes, min_cost, used_width)
        for i in range(width):
            planes[i] = bit_and(is_solvable, planes[i]) if i < used_width else splat(0)
        store_planes(masks, planes, width)
    elif program.candidate_count < MIN_CANDIDATES_FOR_SKIP or to_bitmask(is_solvable):
        min_cost = find_min_cost(program, program.tables, keys, max_key_count, key_count, False)
    if flips or not masks:
        planes[0] = select_lanes(is_solvable, min_cost, splat(IMPOSSIBLE))
        if program.flips_itemsize == 1:
            store(flips, planes[0])
        else:
            planes[1] = planes[2] = planes[3] = equal_u8(is_solvable, splat(0))
            store_planes(flips, planes, 4)


cdef inline vec sum_key_costs(
    const u8* table, const vec* keys, int max_key_count, int key_count, bint can_overflow
) noexcept nogil:
    """Return the cost of `keys` for the candidate at `table`, saturated at 255 if `can_overflow`."""
    cdef vec key_cost
    cdef vec cost = look_up(table, keys[0])
    cdef int i
    for i in range(1, max_key_count):
        if i == key_count:
            break
        key_cost = look_up(table + i * TABLE_SIZE, keys[i])
        cost = add_saturating(cost, key_cost) if can_overflow else add_u8(cost, key_cost)
    return cost


cdef inline vec find_min_cost(
    const Program* program, const u8* table, const vec* keys, int max_key_count, int key_count, bint can_overflow
) noexcept nogil:
    """Return the minimum cost of `keys` over the round of candidates that starts at `table`."""
    cdef vec min_cost = splat(255)
    for _ in range(program.candidate_count):
        min_cost = min_u8(min_cost, sum_key_costs(table, keys, max_key_count, key_count, can_overflow))
        table += key_count * TABLE_SIZE
    return min_cost


cdef inline void search_rounds(
    const Program* program, const vec* keys, int max_key_count, int key_count, vec* min_cost, vec* best_pattern
) noexcept nogil:
    """Update `min_cost` and the index `best_pattern` over all rounds. The earlier round wins a tie."""
    cdef int round_index
    cdef int tie_bits = program.tie_bits
    cdef int round_size = program.candidate_count * program.key_count * TABLE_SIZE
    cdef vec cost, new_min_cost, pattern
    for round_index in range(program.round_count):
        cost = find_min_cost(program, program.tables + round_index * round_size, keys, max_key_count, key_count, True)
        new_min_cost = min_u8(min_cost[0], shift_right(cost, tie_bits))
        pattern = bit_or(bit_and(cost, splat((1 << tie_bits) - 1)), splat(round_index << tie_bits))
        best_pattern[0] = select_lanes(equal_u8(new_min_cost, min_cost[0]), best_pattern[0], pattern)
        min_cost[0] = new_min_cost


cdef inline void merge_tied_masks(const Program* program, vec* mask, vec min_cost, int used_width) noexcept nogil:
    """OR into `mask` each sum of `mask` and a pattern whose press count equals `min_cost`."""
    cdef vec[MAX_BOARD_BYTES] best_mask, candidate
    cdef vec press_count
    cdef int i, pattern
    for i in range(used_width):
        best_mask[i] = mask[i]
    for pattern in range(program.tie_pattern_count):
        press_count = splat(0)
        for i in range(used_width):
            candidate[i] = bit_xor(best_mask[i], splat(program.patterns[pattern][i]))
            press_count = add_u8(press_count, popcount_u8(candidate[i]))
        for i in range(used_width):
            mask[i] = bit_or(mask[i], bit_and(candidate[i], equal_u8(press_count, min_cost)))


cdef inline void solve_fixed_width(
    const Program* program, const u8* boards, u8* flips, u8* masks, Py_ssize_t vector_count, int width, int used_width
) noexcept nogil:
    cdef Py_ssize_t i
    cdef Py_ssize_t board_stride = LANES * width
    cdef Py_ssize_t flips_stride = LANES * program.flips_itemsize
    cdef u8* vector_flips
    if masks:
        for i in range(vector_count):
            vector_flips = flips + i * flips_stride if flips else NULL
            solve_vector(program, boards + i * board_stride, vector_flips, masks + i * board_stride, width, used_width)
    else:
        for i in range(vector_count):
            solve_vector(program, boards + i * board_stride, flips + i * flips_stride, NULL, width, used_width)
