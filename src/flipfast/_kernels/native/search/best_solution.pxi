# Defines the structures that the searches share: a bit matrix of patterns, and the best solution found so far. Ties are
# resolved by the smallest mask, so the result is independent of the order of evaluation.

cdef const u8* copy_aligned(list buffers, bytes data) except NULL:
    """Return a cache-aligned copy of `data`, which `buffers` keeps alive."""
    cdef Buffer memory = allocate_zeros(len(data))
    buffers.append(memory)
    return <u8*>memcpy(memory.start, <char*>data, memory.size)


@cython.final
cdef class BitMatrix:
    cdef Buffer memory
    cdef Py_ssize_t row_count, word_count

    def __init__(self, patterns, Py_ssize_t word_count):
        self.row_count = len(patterns)
        self.word_count = word_count
        self.memory = allocate_zeros(8 * word_count * self.row_count)
        cdef bytes data
        for i, pattern in enumerate(patterns):
            data = pattern.to_bytes(8 * word_count, "little")
            memcpy(self.get_row(i), <char*>data, 8 * word_count)

    cdef inline u64* get_row(self, Py_ssize_t i) noexcept nogil:
        return <u64*>self.memory.start + i * self.word_count

    cdef inline void xor_rows_into(self, u64* mask, u64 index) noexcept nogil:
        """XOR row i into `mask` for each set bit i of `index`."""
        while index:
            xor_words(mask, mask, self.get_row(find_lowest_bit(index)), self.word_count)
            index &= index - 1


cdef inline void xor_words(u64* result, const u64* first, const u64* second, Py_ssize_t word_count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(word_count):
        result[i] = first[i] ^ second[i]


cdef struct BestSolution:
    i64 cost  # The number of presses, or the sum of their `bit_costs`.
    Py_ssize_t word_count
    const u32* bit_costs  # One cost per mask bit, or NULL for unit costs.
    u64* mask  # The smallest mask with this cost.
    u64* moves  # The union of all masks with this cost.
    u64* candidate  # Scratch space for the mask being evaluated.


cdef inline Py_ssize_t get_best_size(Py_ssize_t word_count) noexcept nogil:
    return round_to_cache_lines(3 * 8 * word_count)


cdef inline BestSolution init_best(u8* best_buffer, Py_ssize_t word_count) noexcept nogil:
    """Return a BestSolution with an infinite cost, whose masks use `get_best_size` bytes of `best_buffer`."""
    cdef u64* masks = <u64*>best_buffer
    return BestSolution(1LL << 32, word_count, NULL, masks, masks + word_count, masks + 2 * word_count)


cdef i64 compute_mask_cost(const u64* mask, Py_ssize_t word_count, const u32* bit_costs) noexcept nogil:
    cdef i64 total = 0
    cdef Py_ssize_t i
    cdef u64 pressed_bits
    for i in range(word_count):
        pressed_bits = mask[i]
        while pressed_bits:
            total += bit_costs[64 * i + find_lowest_bit(pressed_bits)]
            pressed_bits &= pressed_bits - 1
    return total


cdef inline void update_best(BestSolution* best, const u64* mask) noexcept nogil:
    """Replace `best` if `mask` has a lower cost, or merge `mask` into it if the costs are equal."""
    cdef Py_ssize_t i
    cdef Py_ssize_t word_index = best.word_count - 1
    cdef i64 cost = (
        compute_mask_cost(mask, best.word_count, best.bit_costs)
        if best.bit_costs
        else count_bits(mask, best.word_count)
    )
    if cost < best.cost:
        best.cost = cost
        memcpy(best.mask, mask, 8 * best.word_count)
        memcpy(best.moves, mask, 8 * best.word_count)
    elif cost == best.cost:
        for i in range(best.word_count):
            best.moves[i] |= mask[i]
        while word_index and mask[word_index] == best.mask[word_index]:
            word_index -= 1
        if mask[word_index] < best.mask[word_index]:
            memcpy(best.mask, mask, 8 * best.word_count)


cdef tuple as_best_masks(const BestSolution* best):
    return best.cost, to_integer(<u8*>best.mask, 8 * best.word_count), to_integer(<u8*>best.moves, 8 * best.word_count)


cdef inline Py_ssize_t count_bits(const u64* words, Py_ssize_t word_count) noexcept nogil:
    cdef Py_ssize_t i
    cdef Py_ssize_t bit_count = 0
    for i in range(word_count):
        bit_count += popcount(words[i])
    return bit_count
