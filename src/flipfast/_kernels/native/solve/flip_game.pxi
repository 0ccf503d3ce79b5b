# Computes the minimum of the 4x4 cross in closed form, with one board in each byte lane. Two linear maps give the
# nibbles D, K and d and the syndrome; the rest is 16-entry table look-ups. _linalg/flip_game.py defines the terms and
# proves the formula `popcount(d) + min(near, far)`.

from flipfast._linalg.flip_game import build_closed_form
from flipfast._linalg.gf2 import xor_selected


cdef enum:  # Indices into ClosedForm.tables.
    INVERTED_POPCOUNT, DOUBLE_POPCOUNT, CORNERS_OF_D, COST_OF_D, FAR_COST, FLAGS_OF_D, FLAGS_OF_K, FLAGS_OF_PAIRS
    OTHER_FLAGS_OF_K, OTHER_FLAGS_OF_PAIRS  # Used only if `has_one_target`.
    CLOSED_FORM_TABLE_COUNT

cdef struct ClosedForm:
    vec[CLOSED_FORM_TABLE_COUNT] tables
    ByteMap presses_of_top, presses_of_third_row, pairs_of_top, pairs_of_bottom
    vec target_presses, target_pairs
    bint has_one_target


@cython.final
cdef class ClosedFormSolver(VectorisedSolver):
    def __init__(self, problem):
        BitSolver.__init__(self, problem)
        self.program = allocate_zeros(sizeof(ClosedForm))
        cdef ClosedForm* form = <ClosedForm*>self.program.start
        press_images, pair_images, tables, form.has_one_target = build_closed_form(problem)
        form.target_presses = splat(xor_selected(press_images, problem.target))
        form.target_pairs = splat(xor_selected(pair_images, problem.target))
        for bit in range(8):
            set_image(&form.presses_of_top, bit, press_images[8 + bit])
            set_image(&form.presses_of_third_row, bit, press_images[4 + bit] if bit < 4 else 0)
            set_image(&form.pairs_of_top, bit, pair_images[8 + bit])
            set_image(&form.pairs_of_bottom, bit, pair_images[bit])
        for index, table in enumerate(map(bytes, tables)):
            form.tables[index] = broadcast_segment(<bytes>table)

    cdef void solve_vectors(self, const u8* boards, u8* flips, u8* masks, Py_ssize_t vector_count) noexcept nogil:
        cdef const ClosedForm* form = <ClosedForm*>self.program.start
        if not vector_count:
            return
        if form.has_one_target:  # A constant `has_one_target` removes the branches from the loop.
            solve_closed_form(form, boards, flips, vector_count, True)
        else:
            solve_closed_form(form, boards, flips, vector_count, False)


cdef inline void solve_closed_form(
    const ClosedForm* shared_form, const u8* boards, u8* flips, Py_ssize_t vector_count, bint has_one_target
) noexcept nogil:
    cdef ClosedForm form = shared_form[0]  # A local copy cannot alias `flips`.
    cdef Py_ssize_t i
    cdef vec[2] next_nibbles, nibbles
    # Each vector is mapped one iteration ahead, which halves the chain of dependent instructions.
    map_to_nibbles(&form, boards, next_nibbles)
    for i in range(1, vector_count):
        nibbles[0] = next_nibbles[0]
        nibbles[1] = next_nibbles[1]
        prefetch_ahead(boards + 2 * LANES * i, 2 * LANES)
        map_to_nibbles(&form, boards + 2 * LANES * i, next_nibbles)
        store(flips + LANES * (i - 1), evaluate_closed_form(&form, nibbles, has_one_target))
    store(flips + LANES * (vector_count - 1), evaluate_closed_form(&form, next_nibbles, has_one_target))


cdef inline void map_to_nibbles(const ClosedForm* form, const u8* boards, vec* mapped) noexcept nogil:
    """Set `mapped[0]` to the nibbles (D, K) of LANES `boards`, and `mapped[1]` to (syndrome, d)."""
    cdef vec[2] halves
    load_planes(boards, halves, 2)
    cdef vec presses = map_key(&form.presses_of_third_row, shift_right(halves[0], 4))
    mapped[0] = bit_xor(presses, map_bytes(&form.presses_of_top, halves[1]))
    mapped[1] = bit_xor(map_bytes(&form.pairs_of_bottom, halves[0]), map_bytes(&form.pairs_of_top, halves[1]))


cdef inline vec evaluate_closed_form(const ClosedForm* form, const vec* mapped, bint has_one_target) noexcept nogil:
    """Return the minimum for each lane of `mapped`, or IMPOSSIBLE."""
    cdef vec presses = bit_xor(mapped[0], form.target_presses) if has_one_target else mapped[0]
    cdef vec pairs = bit_xor(mapped[1], form.target_pairs) if has_one_target else mapped[1]
    cdef vec D = shift_right(presses, 4)
    cdef vec K = bit_and(presses, splat(15)) if has_one_target else to_shuffle_index(presses)
    # A nonzero syndrome sets the high bit of d, so every look-up by d returns 0.
    cdef vec d = to_shuffle_index(add_saturating(pairs, splat(128 - 16)))
    cdef vec free_pairs = bit_xor(d, splat(15))
    cdef vec other_corners = bit_xor(K, shuffle_segments(form.tables[CORNERS_OF_D], D))

    cdef vec near = shuffle_segments(form.tables[DOUBLE_POPCOUNT], bit_and(other_corners, free_pairs))
    if not has_one_target:
        near = min_u8(near, shuffle_segments(form.tables[DOUBLE_POPCOUNT], bit_and(K, free_pairs)))
    near = add_u8(near, shuffle_segments(form.tables[COST_OF_D], D))

    cdef vec far
    cdef vec flags = look_up_flags(form.tables + FLAGS_OF_K, K, d)
    if has_one_target:
        flags = bit_or(flags, look_up_flags(form.tables + OTHER_FLAGS_OF_K, K, d))
    flags = bit_and(flags, shuffle_segments(form.tables[FLAGS_OF_D], D))
    if has_one_target:  # Any flag adds 2.
        far = add_u8(shuffle_segments(form.tables[FAR_COST], D), min_u8(add_saturating(flags, flags), splat(2)))
    else:
        far = shuffle_segments(form.tables[FAR_COST], flags)

    cdef vec pair_cost = bit_xor(shuffle_segments(form.tables[INVERTED_POPCOUNT], d), splat(IMPOSSIBLE))
    return add_saturating(pair_cost, min_u8(near, far))


cdef inline vec look_up_flags(const vec* tables, vec K, vec d) noexcept nogil:
    """Return the flags that are set both by `tables[0]` for `K` and by `tables[1]` for `d`."""
    return bit_and(shuffle_segments(tables[0], K), shuffle_segments(tables[1], d))


cdef inline vec to_shuffle_index(vec a) noexcept nogil:
    """Clear bits 4 to 6 of `a`, unless SEGMENTS > 1, which implies x86. The x86 shuffle ignores those bits."""
    return a if SEGMENTS > 1 else bit_and(a, splat(0x8F))
