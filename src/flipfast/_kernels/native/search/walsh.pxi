# Computes the Walsh-Hadamard transform across a block of score vectors, on signed integers of `itemsize` bytes. The
# transform factors into one butterfly (a + b, a - b) per index bit, so the bits can be processed in any grouping.

cdef enum:
    SUBBLOCK_BITS = 9  # A subblock is 2^9 vectors, which fit in the L1 cache.


cdef inline void transform_subblock(u8* subblock, int itemsize) noexcept nogil:
    # Constant strides compile to immediate offsets.
    apply_butterflies(subblock, LANES << SUBBLOCK_BITS, LANES, 3, itemsize)
    apply_butterflies(subblock, LANES << SUBBLOCK_BITS, LANES << 3, 3, itemsize)
    apply_butterflies(subblock, LANES << SUBBLOCK_BITS, LANES << 6, 3, itemsize)


cdef inline vec transform_block(u8* block, int bits, int skipped_bits, int itemsize) noexcept nogil:
    """Transform 2^`bits` vectors in place, except for the low `skipped_bits` index bits. Return each lane's maximum."""
    cdef Py_ssize_t block_size = LANES << bits
    cdef Py_ssize_t stride = LANES << skipped_bits
    bits -= skipped_bits
    while bits > 4:
        apply_butterflies(block, block_size, stride, 3, itemsize)
        bits = bits - 3
        stride = stride << 3
    if bits == 4:
        return apply_butterflies(block, block_size, stride, 4, itemsize)
    if bits == 3:
        return apply_butterflies(block, block_size, stride, 3, itemsize)
    if bits == 2:
        return apply_butterflies(block, block_size, stride, 2, itemsize)
    return apply_butterflies(block, block_size, stride, 1, itemsize) if bits else load(block)


cdef inline int reduce_max(vec maxima, int itemsize) noexcept nogil:
    """Return the largest signed integer of `itemsize` bytes in `maxima`."""
    cdef u8[LANES] lanes
    store(lanes, maxima)
    cdef int i
    cdef int maximum = get_signed(lanes, 0, itemsize)
    for i in range(LANES // itemsize):
        maximum = max(maximum, get_signed(lanes, i, itemsize))
    return maximum


cdef inline vec apply_butterflies(
    u8* block, Py_ssize_t block_size, Py_ssize_t stride, int bits, int itemsize
) noexcept nogil:
    """Transform `bits` index bits of `block` from `stride` upward, in registers. Return each lane's maximum."""
    cdef vec[16] sums, next_sums
    cdef vec maxima = splat_signed(get_min_signed(itemsize), itemsize)
    cdef int i
    cdef int radix = 1 << bits
    cdef u8* start = block
    cdef u8* address
    while start < block + block_size:
        address = start
        while address < start + stride:
            for i in range(radix):
                sums[i] = load(address + i * stride)
            for _ in range(bits):
                for i in range(radix // 2):
                    next_sums[i] = add_signed(sums[2 * i], sums[2 * i + 1], itemsize)
                    next_sums[radix // 2 + i] = subtract_signed(sums[2 * i], sums[2 * i + 1], itemsize)
                for i in range(radix):
                    sums[i] = next_sums[i]
            for i in range(radix):
                store(address + i * stride, sums[i])
                maxima = max_signed(maxima, sums[i], itemsize)
            address += LANES
        start += radix * stride
    return maxima


cdef inline u64 find_next_score(
    const u8* block, u64 index, u64 score_count, int min_score, int itemsize
) noexcept nogil:
    """Return the first index from `index` whose score is at least `min_score`, or `score_count` if there is none."""
    cdef vec clamped_scores
    cdef vec threshold = splat_signed(max(min_score - 1, get_min_signed(itemsize)), itemsize)
    cdef u64 lane_count = LANES // itemsize
    cdef u64 start = index - index % lane_count
    cdef u64 matching_lanes
    cdef u64 valid_lanes = (~<u64>0 >> (64 - LANES)) & (~<u64>0 << (index % lane_count * itemsize))
    while index < score_count and start < score_count:
        clamped_scores = max_signed(load(block + start * itemsize), threshold, itemsize)
        matching_lanes = ~to_bitmask(equal_u8(clamped_scores, threshold)) & valid_lanes
        if matching_lanes:
            return min(start + find_lowest_bit(matching_lanes) // itemsize, score_count)
        start = start + lane_count
        valid_lanes = ~<u64>0 >> (64 - LANES)
    return score_count


cdef inline int get_min_signed(int itemsize) noexcept nogil:
    return -(1LL << (8 * itemsize - 1))


cdef inline int get_signed(const u8* sums, u64 index, int itemsize) noexcept nogil:
    return <i16>read_word(sums + 2 * index, 2) if itemsize == 2 else <i32>read_word(sums + 4 * index, 4)
