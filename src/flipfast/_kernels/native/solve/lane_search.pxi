# Scores all solutions of LANES boards at once by the Walsh-Hadamard transform of search/transform.pxi, with one
# board in each lane and one vector for each signature. A solution's score is `max_cost - 2 * cost`.
#
# `score_size` is 1 byte for at most 127 buttons without costs, and otherwise 2. With 2 bytes there are two rows of
# scores: one for the lanes that zip_low selects, and one for the lanes that zip_high selects.

from flipfast._linalg.gf2 import enumerate_span, transpose_bits
from flipfast._linalg.outputs import Output


cdef enum:
    MAX_PLANES_PER_BYTE_SUM = 31  # Each plane adds a popcount of at most 8, and 31 * 8 < 256.

# Buttons with equal `signature` and `cost`: for each i < plane_count, the set bits of `bits[i]` in plane `planes[i]`.
cdef struct ButtonGroup:
    Py_ssize_t signature, cost, button_count, plane_count
    u8[MAX_PLANES_PER_BYTE_SUM] planes, bits


@cython.final
cdef class LaneSearch:
    cdef Buffer patterns, pattern_planes, groups
    cdef Py_ssize_t plane_count, max_cost, group_count, scratch_size
    cdef int nullity, score_size
    cdef bint outputs_moves, has_costs

    def __init__(self, problem):
        basis = problem.basis
        bit_width = problem.system.bit_width
        bit_costs = problem.bit_costs or [1] * bit_width
        self.max_cost = sum(bit_costs)
        self.plane_count = ceil_div(bit_width, 8)
        self.nullity = len(basis)
        self.outputs_moves = problem.output is Output.MOVES
        self.has_costs = problem.bit_costs is not None
        self.score_size = 1 if bit_width < 128 and not self.has_costs else 2
        self.scratch_size = (self.score_size * LANES) << self.nullity
        patterns = b"".join([pattern.to_bytes(self.plane_count, "little") for pattern in enumerate_span(basis)])
        self.patterns = borrow_buffer(patterns)
        pattern_planes = [patterns[plane :: self.plane_count] for plane in range(self.plane_count)]
        self.pattern_planes = borrow_buffer(b"".join(pattern_planes))
        self.fill_groups(list(zip(transpose_bits(basis or [0], bit_width), bit_costs)))

    cdef int fill_groups(self, list button_keys) except -1:
        """Fill `groups` from `button_keys`, which holds (signature, cost) for each button."""
        group_bits = {}
        for button, key in enumerate(button_keys):
            planes = group_bits.setdefault(key, {})
            planes[button // 8] = planes.get(button // 8, 0) | (1 << (button % 8))
        max_group_count = len(group_bits) + len(button_keys) // MAX_PLANES_PER_BYTE_SUM
        self.groups = allocate_zeros(max_group_count * sizeof(ButtonGroup))
        cdef ButtonGroup* group = NULL
        for key, planes in group_bits.items():
            for index, (plane, bits) in enumerate(planes.items()):
                if index % MAX_PLANES_PER_BYTE_SUM == 0:
                    group = <ButtonGroup*>self.groups.start + self.group_count
                    self.group_count += 1
                group.planes[group.plane_count] = plane
                group.bits[group.plane_count] = bits
                group.signature, group.cost = key
                group.button_count += popcount(bits)
                group.plane_count += 1

    cdef void find_minima(
        self, const vec* mask, vec is_solvable, vec* min_cost, vec* result, vec* scores
    ) noexcept nogil:
        """Minimise the solution in `mask`. Write two planes of `min_cost`, and `result` unless it is NULL."""
        if not (result or self.has_costs) and self.try_scan_lanes(mask, to_bitmask(is_solvable), min_cost):
            return
        if self.score_size == 1:
            self.transform_scores(mask, is_solvable, min_cost, result, scores, 1)
        else:
            self.transform_scores(mask, is_solvable, min_cost, result, scores, 2)

    cdef bint try_scan_lanes(self, const vec* mask, u64 solvable_lanes, vec* min_cost) noexcept nogil:
        """Fill `min_cost` for one of `solvable_lanes` at a time, with one pattern in each lane.

        Return False if over a quarter of the lanes are solvable, the patterns do not fill a vector, or a minimum
        saturates a byte.
        """
        cdef Py_ssize_t i, lane, vector
        cdef Py_ssize_t plane_count = self.plane_count
        cdef Py_ssize_t pattern_count = self.pattern_planes.size // plane_count
        cdef u8[LANES] lane_minima, lane_totals
        cdef vec total, min_totals, pattern
        cdef u8 minimum
        if popcount(solvable_lanes) > LANES // 4 or self.nullity < find_lowest_bit(LANES):
            return False
        memset(lane_minima, 0, LANES)
        while solvable_lanes:
            lane = find_lowest_bit(solvable_lanes)
            min_totals = splat(255)
            minimum = 255
            for vector in range(pattern_count // LANES):
                total = splat(0)
                for i in range(plane_count):
                    pattern = load(self.pattern_planes.start + i * pattern_count + vector * LANES)
                    total = add_saturating(total, popcount_u8(bit_xor(pattern, splat((<u8*>(mask + i))[lane]))))
                min_totals = min_u8(min_totals, total)
            store(lane_totals, min_totals)
            for i in range(LANES):
                minimum = min(minimum, lane_totals[i])
            if minimum == 255:
                return False
            lane_minima[lane] = minimum
            solvable_lanes &= solvable_lanes - 1
        min_cost[0] = load(lane_minima)
        min_cost[1] = splat(0)
        return True

    cdef inline void transform_scores(
        self, const vec* mask, vec is_solvable, vec* min_cost, vec* result, vec* scores, int score_size
    ) noexcept nogil:
        """Implement find_minima for a constant `score_size`, with `scores` as scratch memory."""
        cdef const ButtonGroup* group = <ButtonGroup*>self.groups.start
        cdef Py_ssize_t i
        cdef Py_ssize_t pattern_count = 1 << self.nullity
        cdef vec press_count
        cdef vec[2] best_scores
        memset(scores, 0, self.scratch_size)
        for _ in range(self.group_count):
            press_count = splat(0)
            for i in range(group.plane_count):
                press_count = add_u8(press_count, popcount_u8(bit_and(mask[group.planes[i]], splat(group.bits[i]))))
            if score_size == 1:
                add_group_score(scores + group.signature, group, press_count, score_size)
            else:
                add_group_score(scores + group.signature, group, zip_low(press_count, splat(0)), score_size)
                add_group_score(
                    scores + pattern_count + group.signature, group, zip_high(press_count, splat(0)), score_size
                )
            group += 1
        for i in range(score_size):
            best_scores[i] = transform_block(<u8*>(scores + i * pattern_count), self.nullity, 0, score_size)
        if score_size == 1:
            min_cost[0] = shift_right(subtract_signed(splat(self.max_cost), best_scores[0], score_size), 1)
            min_cost[1] = splat(0)
        else:
            convert_scores_to_costs(best_scores[0], best_scores[1], self.max_cost, min_cost)
        if result:
            self.select_best_masks(mask, scores, best_scores, is_solvable, result, score_size)

    cdef inline void select_best_masks(
        self, const vec* mask, const vec* scores, const vec* best_scores, vec is_pending, vec* result, int score_size
    ) noexcept nogil:
        """Set `result` to the first mask with `best_scores` in each lane of `is_pending`, or to their union for moves.

        Masks ascend with the pattern index, so the first is the smallest.
        """
        cdef const u8* patterns = self.patterns.start
        cdef Py_ssize_t i, index
        cdef Py_ssize_t plane_count = self.plane_count
        cdef Py_ssize_t pattern_count = 1 << self.nullity
        cdef vec is_best, is_best_high, candidate
        for i in range(plane_count):
            result[i] = splat(0)
        for index in range(pattern_count):
            is_best = equal_u8(scores[index], best_scores[0])
            if score_size == 2:
                is_best_high = equal_u8(scores[pattern_count + index], best_scores[1])
                is_best = bit_and(unzip_even(is_best, is_best_high), unzip_odd(is_best, is_best_high))
            is_best = bit_and(is_best, is_pending)
            if to_bitmask(is_best):
                for i in range(plane_count):
                    candidate = bit_xor(mask[i], splat(patterns[index * plane_count + i]))
                    result[i] = bit_or(result[i], bit_and(is_best, candidate))
                if not self.outputs_moves:
                    is_pending = bit_xor(is_pending, is_best)


cdef inline void add_group_score(vec* score, const ButtonGroup* group, vec press_count, int score_size) noexcept nogil:
    """Add `group.cost * (group.button_count - 2 * press_count)` to `score`."""
    cdef vec doubled_count = add_signed(press_count, press_count, score_size)
    cdef vec group_score = subtract_signed(splat_signed(group.button_count, score_size), doubled_count, score_size)
    if score_size == 2 and group.cost != 1:
        group_score = multiply_signed(group_score, splat_signed(group.cost, score_size), score_size)
    score[0] = add_signed(score[0], group_score, score_size)


cdef inline void convert_scores_to_costs(
    vec low_scores, vec high_scores, int max_cost, vec* cost_planes
) noexcept nogil:
    """Set `cost_planes` to the low and high bytes of `(max_cost - score) / 2`."""
    cdef vec low = subtract_signed(splat_signed(max_cost, 2), low_scores, 2)
    cdef vec high = subtract_signed(splat_signed(max_cost, 2), high_scores, 2)
    cdef vec upper_bytes = unzip_odd(low, high)
    cdef vec carry = bit_and(equal_u8(bit_and(upper_bytes, splat(1)), splat(1)), splat(128))
    cost_planes[0] = bit_or(shift_right(unzip_even(low, high), 1), carry)
    cost_planes[1] = shift_right(upper_bytes, 1)
