# Solves boards of up to 512 cells that exceed the limits of vectorised.pxi, with one board in each byte lane.
#
# The boards are transposed into planes. A particular solution is linear in the board, so each of its planes is an XOR
# of byte maps of board planes and earlier solution planes (_linalg/back_substitution.py). The syndrome occupies the
# bits that the solution does not use. lane_search.pxi then scores the other solutions.

from flipfast._linalg.gf2 import iter_set_bits
from flipfast._linalg.back_substitution import build_sparse_rows


cdef enum:
    MAX_MID_CELLS = 512
    MID_PLANE_COUNT = MAX_MID_CELLS // 8 + 17  # The padding also prevents cache conflicts between plane sets.
    SOURCE_PLANE_COUNT = 2 * MID_PLANE_COUNT  # Board planes, then solution planes.
    # The keys follow the planes. If KEYS_PER_PLANE is 1, the offset is 0 and each plane is its own key.
    KEYS_OFFSET = SOURCE_PLANE_COUNT * (KEYS_PER_PLANE - 1)
    PLANE_SET_STRIDE = KEYS_OFFSET + SOURCE_PLANE_COUNT * KEYS_PER_PLANE
    MID_UNROLL = 4  # Each plane depends on the previous one, so this many vectors are interleaved.

cdef struct Term:
    ByteMap map
    Py_ssize_t key


@cython.final
cdef class MidSizeSolver(BitSolver):
    cdef Buffer terms, term_counts, target, syndrome_mask
    cdef LaneSearch search  # None without a basis or costs: the minimum is then the popcount of the only solution.
    cdef Py_ssize_t plane_count
    cdef bint has_syndrome, has_target

    def __init__(self, problem):
        BitSolver.__init__(self, problem)
        system = problem.system
        target = problem.target
        basis = problem.basis
        self.plane_count = ceil_div(system.bit_width, 8)
        self.has_syndrome = system.syndrome_mask != 0
        self.has_target = target != 0
        self.target = from_integer(target, MID_PLANE_COUNT)
        self.syndrome_mask = from_integer(system.syndrome_mask, MID_PLANE_COUNT)
        self.scratch_size = (MID_UNROLL * PLANE_SET_STRIDE + MID_PLANE_COUNT) * LANES
        if basis or problem.bit_costs:
            self.search = LaneSearch(problem)
            self.scratch_size += self.search.scratch_size
        images = system.compute_reduced_images(basis)
        self.fill_terms(build_sparse_rows(images, system.syndrome_mask, system.effects, 8 * MID_PLANE_COUNT))

    cdef int fill_terms(self, list sparse_rows) except -1:
        """Fill `terms` with one byte map per plane and per key in that plane's `sparse_rows`."""
        self.terms = allocate_zeros(2 * KEYS_PER_PLANE * self.plane_count**2 * sizeof(Term))
        self.term_counts = allocate_zeros(self.plane_count)
        cdef Term* terms = <Term*>self.terms.start
        cdef Py_ssize_t plane, bit, source
        for plane in range(self.plane_count):
            term_indices = {}
            for bit, addends in enumerate(sparse_rows[8 * plane : 8 * plane + 8]):
                for source in sorted(iter_set_bits(addends)):
                    key, bit_of_key = divmod(source, 8 // KEYS_PER_PLANE)
                    term_index = term_indices.setdefault(key, len(term_indices))
                    terms[term_index].key = KEYS_OFFSET + key
                    set_image(&terms[term_index].map, bit_of_key, 1 << bit)
            self.term_counts.start[plane] = len(term_indices)
            terms += len(term_indices)

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* results, u8* scratch
    ) noexcept nogil:
        cdef vec* planes = <vec*>scratch
        cdef vec* workspace = planes + MID_UNROLL * PLANE_SET_STRIDE
        cdef vec* plane_set
        cdef Py_ssize_t vector, start
        cdef Py_ssize_t done_count = 0
        cdef Py_ssize_t width = self.width
        while done_count < board_count:
            for vector in range(MID_UNROLL):
                start = done_count + vector * LANES
                if start < board_count:
                    plane_set = planes + vector * PLANE_SET_STRIDE
                    load_rows(boards + start * width, width, board_count - start, plane_set, <u8*>workspace)
            self.compute_solutions(planes)
            for vector in range(MID_UNROLL):
                if done_count < board_count:
                    self.write_results(
                        planes + vector * PLANE_SET_STRIDE + MID_PLANE_COUNT,
                        min(LANES, board_count - done_count),
                        flips + done_count * self.flips_itemsize if flips else NULL,
                        results + done_count * width if results else NULL,
                        workspace,
                    )
                done_count += LANES

    cdef inline void compute_solutions(self, vec* planes) noexcept nogil:
        """Compute the solution planes from the board planes, in each of the MID_UNROLL sets in `planes`."""
        cdef const Term* term = <Term*>self.terms.start
        cdef const Term* end
        cdef const u8* term_counts = self.term_counts.start
        cdef vec[MID_UNROLL] totals
        cdef vec target
        cdef Py_ssize_t i, j
        cdef Py_ssize_t plane_count = self.plane_count
        if self.has_target or KEYS_PER_PLANE > 1:
            for i in range(plane_count):
                target = splat(self.target.start[i])
                for j in range(MID_UNROLL):
                    store_keys(planes + j * PLANE_SET_STRIDE, i, bit_xor(planes[j * PLANE_SET_STRIDE + i], target))
        for i in range(plane_count):
            end = term + term_counts[i]
            for j in range(MID_UNROLL):
                totals[j] = splat(0)
            while term < end:
                for j in range(MID_UNROLL):
                    totals[j] = bit_xor(totals[j], map_key(&term.map, planes[j * PLANE_SET_STRIDE + term.key]))
                term += 1
            for j in range(MID_UNROLL):
                planes[j * PLANE_SET_STRIDE + MID_PLANE_COUNT + i] = totals[j]
                store_keys(planes + j * PLANE_SET_STRIDE, MID_PLANE_COUNT + i, totals[j])

    cdef inline void write_results(
        self, vec* mask, Py_ssize_t lane_count, u8* flips, u8* results, vec* workspace
    ) noexcept nogil:
        """Minimise the solutions in `mask`, and write `lane_count` entries of `flips` and `results` unless NULL."""
        cdef vec* result = mask if self.search is None else workspace
        cdef vec[4] min_cost
        cdef vec is_solvable
        cdef vec syndrome = splat(0)
        cdef Py_ssize_t i
        if self.has_syndrome:
            for i in range(self.plane_count):
                syndrome = bit_or(syndrome, bit_and(mask[i], splat(self.syndrome_mask.start[i])))
        is_solvable = equal_u8(syndrome, splat(0))
        if self.search is not None and to_bitmask(is_solvable):
            self.search.find_minima(
                mask, is_solvable, min_cost, result if results else NULL, workspace + MID_PLANE_COUNT
            )
        elif flips:
            self.count_presses(mask, min_cost)
        if flips:
            min_cost[2] = min_cost[3] = splat(0)
            for i in range(4):
                min_cost[i] = select_lanes(is_solvable, min_cost[i], splat(255))
            store_flips(flips, self.flips_itemsize, min_cost, lane_count)
        if results and not to_bitmask(is_solvable):
            memset(results, 0, lane_count * self.width)
        elif results:
            for i in range(self.width):
                result[i] = bit_and(result[i], is_solvable) if i < self.plane_count else splat(0)
            store_rows(results, self.width, lane_count, result)

    cdef inline void count_presses(self, const vec* mask, vec* press_count) noexcept nogil:
        """Set the two planes of `press_count` to the popcount of `mask`."""
        cdef Py_ssize_t i, group, start
        cdef Py_ssize_t plane_count = self.plane_count
        cdef vec partial_sum
        press_count[0] = press_count[1] = splat(0)
        for group in range(ceil_div(plane_count, MAX_PLANES_PER_BYTE_SUM)):
            partial_sum = splat(0)
            start = group * MAX_PLANES_PER_BYTE_SUM
            for i in range(start, min(start + MAX_PLANES_PER_BYTE_SUM, plane_count)):
                partial_sum = add_u8(partial_sum, popcount_u8(mask[i]))
            add_with_carry(press_count, 2, partial_sum)


cdef inline void store_keys(vec* planes, Py_ssize_t index, vec plane) noexcept nogil:
    """Split `plane` into keys, and store them in `planes` as the keys of plane `index`."""
    cdef int i
    for i in range(KEYS_PER_PLANE):
        planes[KEYS_OFFSET + KEYS_PER_PLANE * index + i] = get_key(&plane, i)
