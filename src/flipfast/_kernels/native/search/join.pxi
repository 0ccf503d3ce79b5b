# The inner loop of the search by quarters, which _decoding/methods/quarters.py describes.
#
# A pair of entries from two quarters determines a solution, and the XOR of their keys holds its indices in the other
# two quarters. Each of those quarters has a table of upper bounds on its score, so two look-ups reject nearly every
# pair. A bound b is one byte: the score is below `score_threshold + 2 * b`, and 255 means unbounded. The right entry
# has the second highest score of the four, so its encoded score, `max_bound`, limits both bounds.
#
# For example, let `score_threshold` be 11 and `best_score` 80, and let the entries score 30 and 20. The other two
# quarters must add 30. Bounds g and h allow at most 10 + 2g and 10 + 2h, so the pair passes only if g + h >= 5.

cdef enum:
    HASH_BITS = 28  # This must equal HASH_BITS in ../../plans.py. The inner loop needs a constant.
    JOIN_TILE_SIZE = 512

cdef struct ScoredIndices:
    const u64* indices
    const i32* scores
    Py_ssize_t count

cdef struct BoundTable:
    const u8* bounds  # Indexed by `index & index_mask`.
    u64 index_mask

# The coarse table fits in cache. The fine table is read only for pairs that pass the coarse one.
cdef struct UpperBounds:
    BoundTable coarse, fine

cdef struct JoinScores:
    int right_score, score_threshold, best_score


@cython.final
cdef class QuarterBasis:
    """The compiled form of a `QuarterMap`."""

    cdef BitMatrix lifts
    cdef u64[64] keys

    def __init__(self, quarter_map, Py_ssize_t word_count):
        self.lifts = BitMatrix(quarter_map.lifts, word_count)
        for bit, key in enumerate(quarter_map.keys):
            self.keys[bit] = key

    cdef inline u64 compute_key(self, u64 index) noexcept nogil:
        cdef u64 key = 0
        while index:
            key ^= self.keys[find_lowest_bit(index)]
            index &= index - 1
        return key


@cython.final
cdef class QuarterJoin:
    cdef QuarterBasis left, right, free
    cdef Py_ssize_t word_count

    def __init__(self, pair, bint is_swapped, Py_ssize_t button_count):
        self.word_count = ceil_div(button_count, 64)
        self.left = QuarterBasis(pair.quarter_maps[is_swapped], self.word_count)
        self.right = QuarterBasis(pair.quarter_maps[not is_swapped], self.word_count)
        self.free = QuarterBasis(pair.free_map, self.word_count)

    def find_best_masks(
        self,
        mask,
        left_indices,
        left_scores,
        right_indices,
        upper_bounds,
        int max_right_score,
        int score_threshold,
        int best_score,
    ):
        cdef Buffer mask_memory = from_integer(mask, 8 * self.word_count)
        cdef Buffer best_buffer = allocate_zeros(get_best_size(self.word_count))
        cdef Buffer left_memory = borrow_buffer(left_indices)
        cdef Buffer score_memory = borrow_buffer(left_scores)
        cdef Buffer right_memory = borrow_buffer(right_indices)
        cdef list tables = [borrow_buffer(table) for table in upper_bounds]
        cdef UpperBounds third_bounds = make_upper_bounds(tables[0], tables[1])
        cdef UpperBounds fourth_bounds = make_upper_bounds(tables[2], tables[3])
        cdef BestSolution best = init_best(best_buffer.start, self.word_count)
        cdef Py_ssize_t evaluated_count
        with nogil:
            evaluated_count = self.join_entries(
                <u64*>mask_memory.start,
                ScoredIndices(<u64*>left_memory.start, <i32*>score_memory.start, left_memory.size // 8),
                ScoredIndices(<u64*>right_memory.start, NULL, right_memory.size // 8),
                third_bounds, fourth_bounds, JoinScores(max_right_score, score_threshold, best_score), &best,
            )
        return evaluated_count, as_best_masks(&best) if evaluated_count else None

    cdef Py_ssize_t join_entries(
        self, const u64* mask, ScoredIndices left, ScoredIndices right, UpperBounds third, UpperBounds fourth,
        JoinScores scores, BestSolution* best
    ) noexcept nogil:
        """Update `best` with each solution that can reach `scores.best_score`; return the number evaluated."""
        cdef u64[JOIN_TILE_SIZE] keys
        cdef u8[JOIN_TILE_SIZE] required_bounds
        cdef u16[JOIN_TILE_SIZE] candidates
        cdef Py_ssize_t i, j, left_count, passed_count
        cdef Py_ssize_t evaluated_count = 0
        cdef Py_ssize_t first = 0
        cdef u64 right_key, left_index, free_index
        cdef u64 applied_index = 0
        cdef int max_bound = encode_bound(scores.right_score - scores.score_threshold)
        while first < left.count:
            left_count = min(JOIN_TILE_SIZE, left.count - first)
            for i in range(left_count):
                keys[i] = self.left.compute_key(left.indices[first + i])
                required_bounds[i] = compute_required_bound(scores, left.scores[first + i])
            for j in range(right.count):
                for free_index in range(1ULL << self.free.lifts.row_count):
                    right_key = self.right.compute_key(right.indices[j]) ^ self.free.compute_key(free_index)
                    passed_count = filter_pairs(
                        keys, required_bounds, left_count, right_key, third, fourth, max_bound, candidates
                    )
                    if passed_count:
                        memcpy(best.candidate, mask, 8 * self.word_count)
                        self.right.lifts.xor_rows_into(best.candidate, right.indices[j])
                        self.free.lifts.xor_rows_into(best.candidate, free_index)
                        applied_index = 0
                    for i in range(passed_count):
                        left_index = left.indices[first + candidates[i]]
                        self.left.lifts.xor_rows_into(best.candidate, applied_index ^ left_index)
                        applied_index = left_index
                        update_best(best, best.candidate)
                    evaluated_count += passed_count
            first += left_count
        return evaluated_count


cdef inline u8 encode_bound(int relative_score) noexcept nogil:
    """Return the bound byte for a score of `score_threshold + relative_score`."""
    return min(max((relative_score >> 1) + 1, 0), 255)


cdef inline u8 compute_required_bound(JoinScores scores, int left_score) noexcept nogil:
    """Return the minimum sum of the other two quarters' bounds for `left_score` to reach `scores.best_score`."""
    cdef int score_deficit = scores.best_score - left_score - scores.right_score - 2 * (scores.score_threshold - 1)
    return min(max((score_deficit + 1) >> 1, 0), 255)


cdef inline Py_ssize_t filter_pairs(
    const u64* keys, const u8* required_bounds, Py_ssize_t left_count, u64 right_key, UpperBounds third,
    UpperBounds fourth, int max_bound, u16* candidates
) noexcept nogil:
    """Write the indices of the left entries that pass to `candidates`; return their number.

    Entry i passes if its bounds in `third` and `fourth` sum to at least `required_bounds[i]`, in both the coarse and
    the fine tables, and its key equals `right_key` from bit `2 * HASH_BITS` upward.
    No store address depends on a look-up, so the CPU overlaps the look-ups.
    """
    cdef u8[JOIN_TILE_SIZE] third_bounds, fourth_bounds
    cdef Py_ssize_t i, vector, start
    cdef Py_ssize_t candidate_count = 0
    cdef Py_ssize_t passed_count = 0
    cdef u64 key, passed_lanes
    cdef vec bound_sum
    for i in range(left_count):
        key = keys[i] ^ right_key
        third_bounds[i] = look_up_bound(third.coarse, key)
        fourth_bounds[i] = look_up_bound(fourth.coarse, key >> HASH_BITS)
    for vector in range(ceil_div(left_count, LANES)):
        start = vector * LANES
        bound_sum = add_saturating(
            min_u8(load(third_bounds + start), splat(max_bound)), min_u8(load(fourth_bounds + start), splat(max_bound))
        )
        passed_lanes = equal_bitmask(min_u8(bound_sum, load(required_bounds + start)), load(required_bounds + start))
        passed_lanes &= ~<u64>0 >> (64 - min(left_count - start, LANES))
        while passed_lanes:
            candidates[candidate_count] = start + find_lowest_bit(passed_lanes)
            candidate_count += 1
            passed_lanes &= passed_lanes - 1

    for i in range(candidate_count):
        key = keys[candidates[i]] ^ right_key
        third_bounds[i] = look_up_bound(third.fine, key)
        fourth_bounds[i] = look_up_bound(fourth.fine, key >> HASH_BITS)
    for i in range(candidate_count):
        if min(third_bounds[i], max_bound) + min(fourth_bounds[i], max_bound) >= required_bounds[candidates[i]]:
            candidates[passed_count] = candidates[i]
            passed_count += ((keys[candidates[i]] ^ right_key) >> (2 * HASH_BITS)) == 0
    return passed_count


cdef inline int look_up_bound(BoundTable table, u64 index) noexcept nogil:
    return table.bounds[index & table.index_mask]


cdef UpperBounds make_upper_bounds(Buffer coarse, Buffer fine) noexcept:
    return UpperBounds(BoundTable(coarse.start, coarse.size - 1), BoundTable(fine.start, fine.size - 1))
