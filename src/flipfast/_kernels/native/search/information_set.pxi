# Searches one information set, for _decoding/methods/information_sets.py. The basis is reduced so that each pattern has
# a pivot button that is in no other pattern. Each assignment of presses to the pivots therefore determines exactly one
# solution.

from cpython.exc cimport PyErr_CheckSignals

from flipfast._linalg.gf2 import or_vectors


def make_information_set(basis, Py_ssize_t button_count, preferred_buttons):
    return InformationSet(BitMatrix(basis, ceil_div(button_count, 64)), or_vectors(basis), preferred_buttons)


@cython.final
cdef class InformationSet:
    cdef BitMatrix basis
    cdef Buffer pivots
    cdef object unused_buttons  # A bit for each button that is not a pivot of this set or of an earlier one.
    cdef readonly Py_ssize_t rank_deficit

    def __init__(self, BitMatrix basis, unused_buttons, preferred_buttons):
        """Reduce `basis` in place. Choose each pivot from `preferred_buttons`, else `unused_buttons`, else any."""
        cdef Buffer unused_bits = from_integer(unused_buttons, 8 * basis.word_count)
        cdef Buffer preferred_bits = from_integer(preferred_buttons, 8 * basis.word_count)
        self.basis = basis
        self.pivots = allocate_zeros(8 * basis.row_count)
        cdef Py_ssize_t i, other_row, pivot
        cdef Py_ssize_t word_count = basis.word_count
        for i in range(basis.row_count):
            pivot = find_lowest_common_bit(basis.get_row(i), <u64*>preferred_bits.start, word_count)
            if pivot < 0:
                pivot = find_lowest_common_bit(basis.get_row(i), <u64*>unused_bits.start, word_count)
            if pivot < 0:
                pivot = find_lowest_common_bit(basis.get_row(i), basis.get_row(i), word_count)
                self.rank_deficit += 1
            (<u64*>unused_bits.start)[pivot // 64] &= ~(1ULL << (pivot % 64))
            (<i64*>self.pivots.start)[i] = pivot
            for other_row in range(basis.row_count):
                if other_row != i and get_bit(basis.get_row(other_row), pivot):
                    xor_words(basis.get_row(other_row), basis.get_row(other_row), basis.get_row(i), word_count)
            PyErr_CheckSignals()
        self.unused_buttons = to_integer(unused_bits.start, unused_bits.size)

    def make_next_set(self):
        cdef BitMatrix basis_copy = BitMatrix([], self.basis.word_count)
        basis_copy.row_count = self.basis.row_count
        basis_copy.memory = allocate_zeros(self.basis.memory.size)
        memcpy(basis_copy.memory.start, self.basis.memory.start, basis_copy.memory.size)
        return InformationSet(basis_copy, self.unused_buttons, 0)

    def find_best_masks(self, mask, fixed_pivots, Py_ssize_t extra_count, Py_ssize_t max_presses):
        cdef Py_ssize_t i
        cdef Py_ssize_t word_count = self.basis.word_count
        cdef Py_ssize_t pivot_limit = min(fixed_pivots, default=self.basis.row_count)
        cdef Buffer mask_stack = from_integer(mask, 8 * word_count * (extra_count + 1))
        cdef Buffer best_buffer = allocate_zeros(get_best_size(word_count))
        cdef u64* base_mask = <u64*>mask_stack.start
        cdef BestSolution best = init_best(best_buffer.start, word_count)
        for i in range(self.basis.row_count):
            if get_bit(base_mask, (<i64*>self.pivots.start)[i]):
                xor_words(base_mask, base_mask, self.basis.get_row(i), word_count)
        for i in fixed_pivots:
            xor_words(base_mask, base_mask, self.basis.get_row(i), word_count)
        with nogil:
            if extra_count:
                self.search_combinations(base_mask, pivot_limit, extra_count, max_presses, &best)
            else:
                update_best(&best, base_mask)
        return as_best_masks(&best) if best.cost <= max_presses else None

    cdef void search_combinations(
        self, u64* mask, Py_ssize_t pivot_limit, Py_ssize_t extra_count, Py_ssize_t max_presses, BestSolution* best
    ) noexcept nogil:
        """Update `best` with `mask` plus each combination of `extra_count` patterns with indices below `pivot_limit`.

        The memory after `mask` is a stack of partial sums, one per level of recursion.
        """
        cdef Py_ssize_t i
        cdef Py_ssize_t word_count = self.basis.word_count
        cdef const u64* pattern = self.basis.get_row(0)
        if extra_count > 1:
            for i in range(extra_count - 1, pivot_limit):
                xor_words(mask + word_count, mask, pattern + i * word_count, word_count)
                self.search_combinations(mask + word_count, i, extra_count - 1, max_presses, best)
            return
        max_presses = min(max_presses, best.cost)
        for i in range(pivot_limit):
            if compute_hamming_distance(mask, pattern + i * word_count, word_count) <= max_presses:
                xor_words(best.candidate, mask, pattern + i * word_count, word_count)
                update_best(best, best.candidate)
                max_presses = best.cost


cdef inline Py_ssize_t compute_hamming_distance(
    const u64* first, const u64* second, Py_ssize_t word_count
) noexcept nogil:
    cdef Py_ssize_t i
    cdef Py_ssize_t distance = 0
    for i in range(word_count):
        distance += popcount(first[i] ^ second[i])
    return distance


cdef inline Py_ssize_t find_lowest_common_bit(
    const u64* first, const u64* second, Py_ssize_t word_count
) noexcept nogil:
    """Return the index of the lowest bit set in both `first` and `second`, or -1."""
    cdef Py_ssize_t i
    for i in range(word_count):
        if first[i] & second[i]:
            return 64 * i + find_lowest_bit(first[i] & second[i])
    return -1
