# Solves boards of more than two states, with one board in each byte lane of a vector.
#
# The boards are transposed so that each plane holds one cell, and `digits_per_key` digits are packed into a key.
# All arithmetic is then table look-ups by key (_linalg/digit_tables.py). Products and costs decompose by key: an entry
# of a matrix product is a sum of dot products, and the cost of a mask plus a pattern is a sum of per-key costs.
# Only the first `dense_button_count` buttons need the matrix product; back substitution gives the others.

from flipfast._linalg.outputs import Output


cdef enum:
    MAX_COST_PLANES = 4  # The bytes of a total cost, least significant first.
    SMALL_COST_PLANES = 3  # The bytes of a total cost if the key costs are small, so no carries are counted.
    MIN_TERMS_WITHOUT_CARRIES = 8  # If a byte holds the sum of fewer key costs, counting the carries is faster.
    DIGIT_PLANE_SET_COUNT = 4  # The sets are `cells`, `digits`, `keys` and `best_keys` in solve_lanes.
    PADDING_PLANE_COUNT = 16  # The extra planes per set that load_rows and store_rows require.
    DIGIT_UNROLL = 4  # The number of columns or patterns that share each load of a key.
    CROSS_ROW_LENGTH = 6  # A sparse row of the cross toggle holds a constant, a cell and four buttons.


@cython.final
cdef class DigitSolver(Kernel):
    cdef list buffers
    cdef const u8 *dot_products
    cdef const u8 *cost_tables
    cdef const u8 *result_tables
    cdef const u8 *digit_tables
    cdef const u8 *shifted_keys
    cdef const u8 *remainders
    cdef const u8 *quotient_tables
    cdef const u8 *check_codes
    cdef const u8 *image_codes
    cdef const u8 *pattern_codes
    cdef const i32 *sparse_rows
    cdef Py_ssize_t dense_button_count, sparse_row_length
    cdef Py_ssize_t cost_tables_per_key  # 0 without `button_costs`, because all keys then share their tables.
    cdef Py_ssize_t cost_byte_count, cost_byte_stride  # Each byte of a key's cost has its own `cost_tables`.
    cdef Py_ssize_t button_count, pattern_count, plane_count
    cdef Py_ssize_t board_key_count, mask_key_count, check_count, quotient_count
    cdef int states, digits_per_key, subtable_count, max_product_terms, max_cost_terms
    cdef int cost_plane_count  # 1, SMALL_COST_PLANES, or MAX_COST_PLANES, with which compute_cost counts carries.
    cdef bint outputs_moves

    def __init__(self, costs, digit_map, patterns, output, flips_itemsize, equations=None):
        from flipfast._linalg.digit_tables import DigitTables

        states = costs.states
        tables = DigitTables(costs, SHORT_KEY_BITS, LANES)
        self.states = states
        self.digits_per_key = tables.digits_per_key
        self.subtable_count = tables.subtable_count
        self.buffers = []
        self.pattern_count, self.button_count = patterns.shape
        self.width = self.button_count if digit_map is None else len(digit_map.check_matrix) - 1
        self.flips_itemsize = flips_itemsize
        self.result_size = 0 if output is Output.FLIPS else self.button_count
        self.outputs_moves = output is Output.MOVES
        self.board_key_count = ceil_div(self.width, self.digits_per_key)
        self.mask_key_count = ceil_div(self.button_count, self.digits_per_key)
        cost_tables = tables.tabulate_costs()
        self.cost_byte_count = len(cost_tables)
        self.cost_byte_stride = cost_tables[0].nbytes
        if tables.max_key_cost * self.mask_key_count < 255:
            self.cost_plane_count = 1
        elif tables.max_key_cost * MIN_TERMS_WITHOUT_CARRIES <= 255:
            self.cost_plane_count = SMALL_COST_PLANES
        else:
            self.cost_plane_count = MAX_COST_PLANES
        # The largest numbers of terms whose sum, or whose number of carries, fits in a byte.
        self.max_product_terms = 255 // (states - 1) - 1
        self.max_cost_terms = 255 if self.cost_plane_count == MAX_COST_PLANES else 255 // tables.max_key_cost
        self.cost_tables_per_key = states**tables.digits_per_key if costs.button_costs else 0

        result_tables, digit_tables = tables.tabulate_results(output)
        self.result_tables = self.store_table(result_tables)
        self.digit_tables = self.store_table(digit_tables)
        self.dot_products = self.store_table(tables.tabulate_dot_products())
        self.cost_tables = self.store_table(cost_tables)
        self.shifted_keys = self.store_table(tables.tabulate_shifted_keys())
        self.remainders = self.store_table(tables.tabulate_remainders())
        self.pattern_codes = self.store_table(tables.encode_rows(patterns), DIGIT_UNROLL)
        if digit_map is not None:
            self.check_count = len(digit_map.divisors)
            self.quotient_count = digit_map.quotient_count
            self.quotient_tables = self.store_table(tables.tabulate_quotients(digit_map.divisors))
            self.check_codes = self.store_table(tables.encode_matrix(digit_map.check_matrix, self.width), DIGIT_UNROLL)
            self.image_codes = self.store_table(tables.encode_matrix(digit_map.image_matrix, self.width), DIGIT_UNROLL)
        self.dense_button_count = self.button_count
        self.plane_count = max(self.width + self.quotient_count, self.button_count) + PADDING_PLANE_COUNT
        if equations is not None:
            max_terms = min(self.board_key_count, self.max_product_terms)
            sparse_rows = tables.build_sparse_rows(equations, max_terms, self.plane_count)
            self.sparse_rows = <i32*>self.store_table(sparse_rows)
            self.sparse_row_length = sparse_rows.shape[1]
            self.dense_button_count -= len(sparse_rows)
        self.scratch_size = DIGIT_PLANE_SET_COUNT * self.plane_count * LANES

    cdef const u8* store_table(self, array, padding_row_count=0) except NULL:
        """Return an aligned copy of `array`, followed by `padding_row_count` repeats of its first row."""
        return copy_aligned(self.buffers, array.tobytes() + array[:1].tobytes() * padding_row_count)

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* results, u8* scratch
    ) noexcept nogil:
        cdef Py_ssize_t lane_count
        cdef Py_ssize_t start = 0
        cdef u8* load_scratch = scratch + 2 * self.plane_count * LANES
        while start < board_count:
            lane_count = min(LANES, board_count - start)
            load_rows(boards + start * self.width, self.width, board_count - start, <vec*>scratch, load_scratch)
            if self.subtable_count == 1:
                self.solve_lanes(<vec*>scratch, lane_count, flips, results, start, 1)
            else:
                self.solve_lanes(<vec*>scratch, lane_count, flips, results, start, self.subtable_count)
            start += lane_count

    cdef inline void solve_lanes(
        self, vec* cells, Py_ssize_t lane_count, u8* flips, u8* results, Py_ssize_t start, int subtable_count
    ) noexcept nogil:
        """Solve the `lane_count` boards in `cells`, and write `flips` and `results` from board index `start`."""
        cdef vec* digits = cells + self.plane_count  # The digits of the masks.
        cdef vec* keys = digits + self.plane_count
        cdef vec* best_keys = keys + self.plane_count
        cdef vec[MAX_COST_PLANES] min_cost
        cdef vec is_solvable = splat(255)
        cdef vec key
        cdef Py_ssize_t i, key_count
        for i in range(MAX_COST_PLANES):
            min_cost[i] = splat(0)
        self.pack_keys(cells, self.width, keys)
        if self.image_codes:
            is_solvable = self.check_syndromes(keys, subtable_count)
        if to_bitmask(is_solvable) & (~<u64>0 >> (64 - lane_count)):
            if self.image_codes:
                key_count = self.board_key_count + self.quotient_count
                self.multiply_matrix(self.image_codes, keys, key_count, digits, self.dense_button_count, subtable_count)
                self.back_substitute(cells, digits, subtable_count)
                self.pack_keys(digits, self.button_count, keys)
            self.minimize_cost(keys, min_cost, best_keys, results != NULL, subtable_count)
            if results:
                for i in range(self.button_count):
                    key = best_keys[i // self.digits_per_key]
                    digits[i] = look_up_wide(self.digit_tables, i % self.digits_per_key, key, subtable_count)

        if flips:
            for i in range(MAX_COST_PLANES):
                min_cost[i] = select_lanes(is_solvable, min_cost[i], splat(255))
            store_flips(flips + start * self.flips_itemsize, self.flips_itemsize, min_cost, lane_count)
        if results:
            for i in range(self.button_count):
                digits[i] = bit_and(digits[i], is_solvable)
            store_rows(results + start * self.button_count, self.button_count, lane_count, digits)

    cdef void pack_keys(self, vec* digits, Py_ssize_t digit_count, vec* keys) noexcept nogil:
        """Pack `digit_count` planes of `digits` into `keys`, after zeroing the planes that pad the last key."""
        if self.digits_per_key == 1:  # A constant `digits_per_key` unrolls the inner loop.
            self.pack_fixed_keys(digits, digit_count, keys, 1)
        elif self.digits_per_key == 2:
            self.pack_fixed_keys(digits, digit_count, keys, 2)
        else:
            self.pack_fixed_keys(digits, digit_count, keys, self.digits_per_key)

    cdef inline void pack_fixed_keys(
        self, vec* digits, Py_ssize_t digit_count, vec* keys, int digits_per_key
    ) noexcept nogil:
        cdef const u8* shifted_keys = self.shifted_keys
        cdef Py_ssize_t i, digit_index
        cdef vec key
        for i in range(digits_per_key):
            digits[digit_count + i] = splat(0)
        for i in range(ceil_div(digit_count, digits_per_key)):
            key = digits[i * digits_per_key]
            for digit_index in range(1, digits_per_key):
                key = add_u8(look_up_short(shifted_keys, key), digits[i * digits_per_key + digit_index])
            keys[i] = key

    cdef inline vec check_syndromes(self, vec* keys, int subtable_count) noexcept nogil:
        """Return 255 in each solvable lane, and append to `keys` the quotients that the image matrix needs."""
        cdef vec quotient
        cdef vec is_unsolvable = splat(0)
        cdef vec[DIGIT_UNROLL] sums
        cdef Py_ssize_t i
        cdef Py_ssize_t key_count = self.board_key_count
        for i in range(self.check_count):
            if i % DIGIT_UNROLL == 0:
                self.multiply_matrix(
                    self.check_codes + i * (key_count + 1), keys, key_count, sums, DIGIT_UNROLL, subtable_count
                )
            quotient = look_up_wide(self.quotient_tables, i, sums[i % DIGIT_UNROLL], subtable_count)
            is_unsolvable = bit_or(is_unsolvable, equal_u8(quotient, splat(255)))
            if i < self.quotient_count:
                keys[key_count + i] = select_lanes(is_unsolvable, splat(0), quotient)
        return equal_u8(is_unsolvable, splat(0))

    cdef inline void multiply_matrix(
        self, const u8* codes, const vec* keys, Py_ssize_t key_count, vec* digits, Py_ssize_t col_count,
        int subtable_count
    ) noexcept nogil:
        """Set `digits` to the product of `keys` and `col_count` columns of `codes`, modulo `states`."""
        cdef const u8* products = self.dot_products
        cdef Py_ssize_t group, i, j, stop
        cdef Py_ssize_t max_terms = self.max_product_terms
        cdef vec[DIGIT_UNROLL] totals
        cdef const u8* remainders = self.remainders
        cdef vec minus_states = splat(-self.states)
        for group in range(ceil_div(col_count, DIGIT_UNROLL)):
            for j in range(DIGIT_UNROLL):
                totals[j] = splat(codes[j * (key_count + 1) + key_count])
            stop = 0
            while stop < key_count:
                i = stop
                stop = min(stop + max_terms, key_count)
                while i < stop:
                    for j in range(DIGIT_UNROLL):
                        totals[j] = add_u8(
                            totals[j], look_up_wide(products, codes[j * (key_count + 1) + i], keys[i], subtable_count)
                        )
                    i += 1
                for j in range(DIGIT_UNROLL):
                    totals[j] = reduce_modulo(totals[j], remainders, minus_states, subtable_count)
            for j in range(DIGIT_UNROLL):
                digits[group * DIGIT_UNROLL + j] = totals[j]
            codes += DIGIT_UNROLL * (key_count + 1)

    cdef inline void back_substitute(self, const vec* cells, vec* digits, int subtable_count) noexcept nogil:
        """Compute `digits` from `dense_button_count` on, each as a constant minus the planes in its sparse row."""
        if self.sparse_row_length == CROSS_ROW_LENGTH:  # A constant `row_length` unrolls the inner loop.
            self.substitute_rows(cells, digits, subtable_count, CROSS_ROW_LENGTH)
        else:
            self.substitute_rows(cells, digits, subtable_count, self.sparse_row_length)

    cdef inline void substitute_rows(
        self, const vec* cells, vec* digits, int subtable_count, Py_ssize_t row_length
    ) noexcept nogil:
        cdef const u8* remainders = self.remainders
        cdef const i32* terms = self.sparse_rows
        cdef Py_ssize_t button, i
        cdef vec total
        cdef vec minus_states = splat(-self.states)
        for button in range(self.dense_button_count, self.button_count):
            total = splat(terms[0])
            for i in range(1, row_length):
                total = subtract_signed(total, cells[terms[i]], 1)
            digits[button] = reduce_modulo(total, remainders, minus_states, subtable_count)
            terms += row_length

    cdef inline void minimize_cost(
        self, const vec* keys, vec* min_cost, vec* best_keys, bint should_record, int subtable_count
    ) noexcept nogil:
        """Set the zeroed `min_cost` to the minimum over all patterns. If `should_record`, also fill `best_keys`."""
        cdef const u8* codes = self.pattern_codes
        cdef Py_ssize_t i, j
        cdef Py_ssize_t key_count = self.mask_key_count
        cdef vec[DIGIT_UNROLL] totals
        cdef vec key_cost
        cdef vec min_total = splat(255)
        # Most minima fit in a byte, so try saturating sums first.
        if not should_record and self.cost_byte_count == 1 and self.pattern_count > 1:
            for _ in range(ceil_div(self.pattern_count, DIGIT_UNROLL)):
                for j in range(DIGIT_UNROLL):
                    totals[j] = splat(0)
                for i in range(key_count):
                    for j in range(DIGIT_UNROLL):
                        key_cost = self.look_up_cost(0, i, codes[j * key_count + i], keys[i], subtable_count)
                        totals[j] = add_saturating(totals[j], key_cost)
                for j in range(DIGIT_UNROLL):
                    min_total = min_u8(min_total, totals[j])
                codes += DIGIT_UNROLL * key_count
            if not to_bitmask(equal_u8(min_total, splat(255))):
                min_cost[0] = min_total
                return

        if self.cost_plane_count == 1:  # A constant `plane_count` keeps each cost in registers.
            self.scan_patterns(keys, min_cost, best_keys, should_record, subtable_count, 1)
        elif self.cost_plane_count == SMALL_COST_PLANES:
            self.scan_patterns(keys, min_cost, best_keys, should_record, subtable_count, SMALL_COST_PLANES)
        else:
            self.scan_patterns(keys, min_cost, best_keys, should_record, subtable_count, MAX_COST_PLANES)

    cdef inline void scan_patterns(
        self, const vec* keys, vec* min_cost, vec* best_keys, bint should_record, int subtable_count, int plane_count
    ) noexcept nogil:
        """Implement minimize_cost with exact costs of `plane_count` bytes."""
        cdef const u8* codes = self.pattern_codes
        cdef int i
        cdef vec[MAX_COST_PLANES] cost
        cdef vec is_less, is_tied
        min_cost[plane_count - 1] = splat(255)
        for _ in range(self.pattern_count):
            self.compute_cost(codes, keys, cost, subtable_count, plane_count)
            is_less = splat(0)
            is_tied = splat(255)
            for i in reversed(range(plane_count)):
                compare_next_byte(cost[i], min_cost[i], &is_less, &is_tied)
            for i in range(plane_count):
                min_cost[i] = select_lanes(is_less, cost[i], min_cost[i])
            if should_record and to_bitmask(bit_or(is_less, is_tied)):
                self.update_best_keys(codes, keys, best_keys, is_less, is_tied, subtable_count)
            codes += self.mask_key_count

    cdef inline vec look_up_cost(
        self, int byte, Py_ssize_t key_index, int code, vec key, int subtable_count
    ) noexcept nogil:
        """Return one `byte` of the cost of `key` plus `code`."""
        cdef Py_ssize_t key_offset = key_index * self.cost_tables_per_key * subtable_count * LANES
        return look_up_wide(self.cost_tables + byte * self.cost_byte_stride + key_offset, code, key, subtable_count)

    cdef inline void compute_cost(
        self, const u8* codes, const vec* keys, vec* cost, int subtable_count, int plane_count
    ) noexcept nogil:
        """Set `plane_count` planes of `cost` to the cost of the mask in `keys` plus the pattern in `codes`."""
        cdef Py_ssize_t i, stop
        cdef Py_ssize_t start = 0
        cdef int byte
        cdef bint has_carries = plane_count == MAX_COST_PLANES
        cdef vec key_cost, partial_sum, saturated_sum, carry_count
        for i in range(plane_count):
            cost[i] = splat(0)
        while start < self.mask_key_count:
            stop = min(start + self.max_cost_terms, self.mask_key_count)
            for byte in range(plane_count if has_carries else 1):
                if byte and byte >= self.cost_byte_count:
                    break
                partial_sum = splat(0)
                carry_count = splat(stop - start)  # Each addition that does not carry subtracts 1.
                for i in range(start, stop):
                    key_cost = self.look_up_cost(byte, i, codes[i], keys[i], subtable_count)
                    saturated_sum = add_saturating(partial_sum, key_cost)
                    partial_sum = add_u8(partial_sum, key_cost)
                    carry_count = add_u8(carry_count, equal_u8(partial_sum, saturated_sum))
                add_with_carry(cost + byte, plane_count - byte, partial_sum)
                if has_carries:
                    add_with_carry(cost + byte + 1, plane_count - byte - 1, carry_count)
            start = stop

    cdef inline void update_best_keys(
        self, const u8* codes, const vec* keys, vec* best_keys, vec is_less, vec is_tied, int subtable_count
    ) noexcept nogil:
        """Replace `best_keys` where `is_less`. Where `is_tied`, OR the moves or keep the smaller mask."""
        cdef Py_ssize_t i
        cdef vec result_key
        for i in range(self.mask_key_count):
            result_key = look_up_wide(self.result_tables, codes[i], keys[i], subtable_count)
            if self.outputs_moves:
                best_keys[i] = bit_or(best_keys[i], bit_and(is_tied, result_key))
            else:
                compare_next_byte(result_key, best_keys[i], &is_less, &is_tied)
            best_keys[i] = select_lanes(is_less, result_key, best_keys[i])


cdef inline vec reduce_modulo(vec total, const u8* remainders, vec minus_states, int subtable_count) noexcept nogil:
    """Return `total` modulo `states`, from the `remainders` of its two nibbles."""
    cdef vec low = look_up_short(remainders, bit_and(total, splat(15)))
    cdef vec high = look_up_short(remainders + subtable_count * LANES, shift_right(total, 4))
    return min_u8(add_u8(low, high), add_u8(add_u8(low, high), minus_states))


cdef inline vec look_up_wide(const u8* tables, Py_ssize_t index, vec key, int subtable_count) noexcept nogil:
    """Return the entries for `key` in table `index`. If `subtable_count` > 1, each subtable has 16 entries."""
    cdef const u8* table = tables + index * subtable_count * LANES
    if subtable_count == 1:
        return look_up_short(table, key)
    cdef vec low_nibble = bit_and(key, splat(15))
    cdef vec high_nibble = shift_right(key, 4)
    cdef vec values = splat(0)
    cdef int subtable
    for subtable in range(subtable_count):
        values = select_lanes(
            equal_u8(high_nibble, splat(subtable)), look_up_short(table + subtable * LANES, low_nibble), values
        )
    return values
