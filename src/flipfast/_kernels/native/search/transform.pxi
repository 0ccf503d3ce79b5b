# Finds the minimum-cost mask among the 2^k solutions of a board, by a Walsh-Hadamard transform.
#
# A button's signature is the k-bit set of the basis patterns that contain it. Its vote is +1 if it is unpressed in a
# given solution and -1 if it is pressed. Adding the patterns selected by an index negates the votes of the buttons
# whose signature shares an odd number of bits with that index. The transform of the votes, summed by signature, is
# therefore the score `support_count - 2 * press_count` of every solution. Buttons in no pattern do not vote. With
# `bit_costs`, each vote is multiplied by the button's cost.
#
# An index has three fields. The high bits select a block of scores (not of boards) and only change the signs of the
# votes. The low `lane_bits` select a lane, and their transform is a row of `walsh_table`. The `middle_bits` are
# transformed by butterflies, in cache. Masks ascend with the index, so the first index with the best score has the
# smallest mask.

from cpython.exc cimport PyErr_CheckSignals

from array import array

from flipfast._linalg.gf2 import or_vectors


cdef enum:
    L2_CACHE_BYTES = 1 << 18
    MIN_BLOCK_BITS = 13
    MAX_MIDDLE_BITS = 18
    # Bounds the memory for merging equal signatures. Unmerged signatures only add time.
    MAX_MERGED_SIGNATURES = 1 << 20
    MAX_ENUMERATED_DIMENSION = 5  # Up to this dimension, enumeration is faster than the transform.

cdef struct Signature:
    u64 bits, total_cost

# A voter represents all the buttons that have one signature.
cdef struct Voter:
    u64 block_index
    u32 slot, walsh_row  # Both are offsets in bytes.
    i32 total_cost, signature_index


@cython.final
cdef class WalshTransform:
    cdef BitMatrix basis
    cdef Buffer support, pivots, voters, voter_indices, walsh_table, bit_costs
    cdef Py_ssize_t word_count, support_count, voter_count, block_size, scratch_size
    cdef int dimension, score_size, lane_bits, middle_bits

    def __init__(self, basis, Py_ssize_t button_count, bit_costs=None):
        self.bit_costs = EMPTY_BUFFER if bit_costs is None else borrow_buffer(array("I", bit_costs))
        self.word_count = ceil_div(button_count, 64)
        self.dimension = len(basis)
        self.basis = BitMatrix(basis, self.word_count)
        self.support = from_integer(or_vectors(basis), 8 * self.word_count)
        self.support_count = count_bits(<u64*>self.support.start, self.word_count)
        self.pivots = allocate_zeros(8 * self.dimension)
        cdef Py_ssize_t i, row, lane_count
        for i, pattern in enumerate(basis):
            (<u64*>self.pivots.start)[i] = pattern.bit_length() - 1

        self.score_size = 2 if (self.support_count if bit_costs is None else sum(bit_costs)) < 1 << 15 else 4
        lane_count = LANES // self.score_size
        self.lane_bits = find_lowest_bit(lane_count)
        self.walsh_table = allocate_zeros(lane_count * LANES)
        for row in range(lane_count):
            for i in range(lane_count):
                write_word(
                    self.walsh_table.start + row * LANES + i * self.score_size, self.score_size, compute_sign(row & i)
                )
        self.build_voters(self.find_signatures(button_count))
        self.scratch_size = round_to_cache_lines(self.block_size + 4 * self.voter_count)

    cdef inline u32 get_button_cost(self, Py_ssize_t button) noexcept nogil:
        return (<u32*>self.bit_costs.start)[button] if self.bit_costs.start else 1

    cdef Buffer find_signatures(self, Py_ssize_t button_count):
        """Fill `voter_indices` for `button_count` buttons; return an array of one Signature per voter."""
        cdef Buffer signature_memory = allocate_zeros(self.support_count * sizeof(Signature))
        cdef Signature* signatures = <Signature*>signature_memory.start
        cdef Py_ssize_t button, voter, i
        cdef u64 signature
        cdef dict voter_by_signature = {}
        self.voter_indices = allocate_zeros(4 * button_count)
        for button in range(button_count):
            if get_bit(<u64*>self.support.start, button):
                signature = 0
                for i in range(self.dimension):
                    signature |= get_bit(self.basis.get_row(i), button) << i
                voter = voter_by_signature.get(signature, self.voter_count)
                if voter == self.voter_count:
                    signatures[voter].bits = signature
                    self.voter_count += 1
                    if voter < MAX_MERGED_SIGNATURES:
                        voter_by_signature[signature] = voter
                signatures[voter].total_cost += self.get_button_cost(button)
                (<u32*>self.voter_indices.start)[button] = voter
                PyErr_CheckSignals()
        return signature_memory

    cdef int build_voters(self, Buffer signature_memory) except -1:
        """Choose `middle_bits`, and build `voters` from `signature_memory`, sorted by subblock."""
        # The block must be large enough that accumulating the votes takes less time than the butterflies.
        min_bits = (<object>self.voter_count).bit_length() - 1
        cache_bits = min(min_bits + 3, find_lowest_bit(L2_CACHE_BYTES // LANES))
        preferred_bits = max(MIN_BLOCK_BITS - self.lane_bits, cache_bits, min_bits)
        self.middle_bits = max(min(preferred_bits, MAX_MIDDLE_BITS, self.dimension - self.lane_bits), 0)
        self.block_size = LANES << self.middle_bits
        self.voters = allocate_zeros(self.voter_count * sizeof(Voter))
        cdef Voter* voters = <Voter*>self.voters.start
        cdef const Signature* signatures = <Signature*>signature_memory.start
        cdef Py_ssize_t i, signature_index
        cdef u64 signature
        cdef u64 slot_count = 1 << self.middle_bits
        subblock_indices = [
            ((signatures[i].bits >> self.lane_bits) % slot_count) >> SUBBLOCK_BITS for i in range(self.voter_count)
        ]
        for i, signature_index in enumerate(sorted(range(self.voter_count), key=subblock_indices.__getitem__)):
            signature = signatures[signature_index].bits
            voters[i].total_cost = signatures[signature_index].total_cost
            voters[i].signature_index = signature_index
            voters[i].walsh_row = signature % (1 << self.lane_bits) * LANES
            voters[i].slot = (signature >> self.lane_bits) % slot_count * LANES
            voters[i].block_index = signature >> (self.lane_bits + self.middle_bits)

    def find_best_masks(self, mask, u64 start, u64 stop, bint include_ties):
        cdef Buffer mask_memory = from_integer(mask, 8 * self.word_count)
        cdef Buffer best_buffer = allocate_zeros(get_best_size(self.word_count))
        cdef Buffer scratch = allocate_zeros(self.scratch_size)
        cdef BestSolution best = init_best(best_buffer.start, self.word_count)
        with nogil:
            self.search_range(<u64*>mask_memory.start, start, stop, &best, include_ties, scratch.start)
        return as_best_masks(&best)

    def compute_mean_square(self, mask):
        cdef Buffer mask_memory = from_integer(mask, 8 * self.word_count)
        cdef Buffer scratch = allocate_zeros(self.scratch_size)
        return self.count_votes(<u64*>mask_memory.start, scratch.start)

    def list_scores(self, mask, u64 start, u64 stop, int score_threshold):
        import numpy as np

        cdef Buffer mask_memory = from_integer(mask, 8 * self.word_count)
        cdef Buffer scratch = allocate_zeros(self.scratch_size)
        cdef Py_ssize_t score_count = 0
        cdef u64 index
        cdef u64 block_length = self.get_block_length()
        cdef Buffer indices = allocate_zeros(8 * 256)
        cdef Buffer scores = allocate_zeros(4 * 256)
        with nogil:
            self.count_votes(<u64*>mask_memory.start, scratch.start)
            while start < stop:
                index = 0 if self.score_block(start, scratch.start) >= score_threshold else block_length
                index = find_next_score(scratch.start, index, block_length, score_threshold, self.score_size)
                while index < block_length:
                    if 8 * score_count == indices.size:
                        with gil:
                            indices = grow_buffer(indices)
                            scores = grow_buffer(scores)
                    (<u64*>indices.start)[score_count] = start + index
                    (<i32*>scores.start)[score_count] = get_signed(scratch.start, index, self.score_size)
                    score_count += 1
                    index = find_next_score(scratch.start, index + 1, block_length, score_threshold, self.score_size)
                start += block_length
        return (
            np.frombuffer(indices.start[: 8 * score_count], "u8"),
            np.frombuffer(scores.start[: 4 * score_count], "i4"),
        )

    cdef void search_range(
        self, u64* mask, u64 start, u64 stop, BestSolution* best, bint include_ties, u8* block
    ) noexcept nogil:
        """Update `best` with the solutions `start:stop` in the coset of `mask`. This overwrites `mask` and `block`."""
        cdef u64 first_index, index, step, pivot
        cdef u64 mask_index = 0
        cdef u64 block_length = self.get_block_length()
        cdef int i, max_score
        cdef int best_score = get_min_signed(4)
        best.bit_costs = <u32*>self.bit_costs.start
        if self.dimension <= MAX_ENUMERATED_DIMENSION:
            update_best(best, mask)
            for step in range(1, 1ULL << self.dimension):  # Gray code order: each step adds one pattern.
                self.basis.xor_rows_into(mask, step & -step)
                update_best(best, mask)
            return

        for i in range(self.dimension):
            pivot = (<u64*>self.pivots.start)[i]
            mask_index |= get_bit(mask, pivot) << i
        self.basis.xor_rows_into(mask, mask_index)
        self.count_votes(mask, block)
        first_index = start
        while first_index < stop:
            max_score = self.score_block(first_index, block)
            if max_score > best_score or (include_ties and max_score == best_score):
                best_score = max_score
                index = find_next_score(block, 0, block_length, max_score, self.score_size)
                while index < block_length:
                    memcpy(best.candidate, mask, 8 * self.word_count)
                    self.basis.xor_rows_into(best.candidate, first_index + index)
                    update_best(best, best.candidate)
                    if not include_ties:
                        break
                    index = find_next_score(block, index + 1, block_length, max_score, self.score_size)
            first_index += block_length

    cdef inline u64 get_block_length(self) noexcept nogil:
        return 1ULL << min(self.lane_bits + self.middle_bits, self.dimension)

    cdef i64 count_votes(self, const u64* mask, u8* block) noexcept nogil:
        """Store the votes for `mask` at `block + block_size`. Return their sum of squares: the mean squared score."""
        cdef const u32* voter_indices = <u32*>self.voter_indices.start
        cdef const Voter* voters = <Voter*>self.voters.start
        cdef i32* votes = <i32*>(block + self.block_size)
        cdef Py_ssize_t i, button
        cdef i64 square_sum = 0
        cdef u64 pressed_bits
        for i in range(self.voter_count):
            votes[voters[i].signature_index] = voters[i].total_cost
        for i in range(self.word_count):
            pressed_bits = mask[i] & (<u64*>self.support.start)[i]
            while pressed_bits:
                button = 64 * i + find_lowest_bit(pressed_bits)
                votes[voter_indices[button]] -= 2 * self.get_button_cost(button)
                pressed_bits &= pressed_bits - 1
        for i in range(self.voter_count):
            square_sum += <i64>votes[i] * votes[i]
        return square_sum

    cdef int score_block(self, u64 first, u8* block) noexcept nogil:
        """Fill `block` with the scores from index `first`; return the maximum."""
        cdef u64 block_index = first >> (self.lane_bits + self.middle_bits)
        if self.score_size == 2:
            return self.score_block_inline(block_index, block, 2)
        return self.score_block_inline(block_index, block, 4)

    cdef inline int score_block_inline(self, u64 block_index, u8* block, int itemsize) noexcept nogil:
        """Accumulate the votes and transform the low bits one subblock at a time, while it is in the L1 cache."""
        cdef const Voter* voter = <Voter*>self.voters.start
        cdef const Voter* end = voter + self.voter_count
        cdef const i32* votes = <i32*>(block + self.block_size)
        cdef const u8* walsh_table = self.walsh_table.start
        cdef int low_bits = min(self.middle_bits, SUBBLOCK_BITS)
        cdef Py_ssize_t subblock
        cdef Py_ssize_t subblock_size = LANES << low_bits
        cdef vec row
        for subblock in range(self.block_size // subblock_size):
            memset(block + subblock * subblock_size, 0, subblock_size)
            while voter < end and voter.slot < (subblock + 1) * subblock_size:
                row = splat_signed(
                    votes[voter.signature_index] * compute_sign(voter.block_index & block_index), itemsize
                )
                row = multiply_signed(row, load(walsh_table + voter.walsh_row), itemsize)
                store(block + voter.slot, add_signed(load(block + voter.slot), row, itemsize))
                voter += 1
            if self.middle_bits > SUBBLOCK_BITS:
                transform_subblock(block + subblock * subblock_size, itemsize)
        low_bits = SUBBLOCK_BITS if self.middle_bits > SUBBLOCK_BITS else 0
        return reduce_max(transform_block(block, self.middle_bits, low_bits, itemsize), itemsize)


cdef inline int compute_sign(u64 shared_bits) noexcept nogil:
    """Return -1 if `shared_bits` has odd parity, and otherwise 1."""
    return 1 - 2 * (popcount(shared_bits) & 1)
