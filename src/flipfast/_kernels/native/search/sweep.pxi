# Finds the minimum-cost solutions of one mask by dynamic programming over a trellis, with the table entries in vector
# lanes. _decoding/methods/sweep_planner.py defines the tables and the stages.
#
# The forward pass records one tie bit per candidate of each entry, which is set if no other candidate costs less.
# The traceback follows the set bits, so it visits every minimum-cost solution.

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcmp

from flipfast._linalg.outputs import Output


cdef enum:
    MAX_CODES = 36
    MAX_RADIX = 31
    MAX_PATHS_WITHOUT_SIGNAL_CHECK = 4096

cdef enum:  # The values of TracebackStatus
    TRACEBACK_COMPLETE, TRACEBACK_NO_PATH, TRACEBACK_LIMIT_EXCEEDED

cdef struct Choice:
    i32 offset, code

cdef struct Stage:
    u8[LANES] source_lanes  # For each byte of a new vector, its source byte in the old vector.
    const Choice *outer
    const Choice *inner
    const Choice *lanes
    const u8* costs
    i32[4] buttons
    u32 button_count, radix, outer_count, inner_count, lane_count, tie_size
    Py_ssize_t tie_offset
    bint has_repeated_entries  # True if several lanes read one old entry, because their pattern opens here.


@cython.final
cdef class SweepKernel:
    cdef Buffer stages
    cdef list buffers
    cdef object costs
    cdef Py_ssize_t stage_count, max_entry_count, tie_bytes
    cdef int states, entry_size, section_length
    cdef u8[MAX_CODES][MAX_CODES] code_sums
    cdef u8[MAX_CODES][4] code_digits

    def __init__(self, trellis):
        self.costs = trellis.costs
        self.states = trellis.costs.states
        self.buffers = []
        self.entry_size = trellis.entry_size
        self.section_length = trellis.section_length
        self.stage_count = len(trellis.table_sizes)
        self.max_entry_count = max(trellis.table_sizes)
        self.stages = allocate_zeros(self.stage_count * sizeof(Stage))
        for code, (sums, digits) in enumerate(zip(trellis.code_sums.tolist(), trellis.code_digits.tolist())):
            for other_code, sum_code in enumerate(sums):
                self.code_sums[code][other_code] = sum_code
            for digit_index, digit in enumerate(digits):
                self.code_digits[code][digit_index] = digit
        cdef Py_ssize_t i
        for i, stage in enumerate(trellis.iter_stages(LANES // self.entry_size)):
            self.init_stage(<Stage*>self.stages.start + i, stage)

    cdef int init_stage(self, Stage* stage, planned_stage) except -1:
        cdef int i
        cdef int entry_size = self.entry_size
        stage.button_count = len(planned_stage.buttons)
        stage.radix = planned_stage.radix
        stage.lane_count = len(planned_stage.lane_choices)
        stage.outer_count = len(planned_stage.outer_choices)
        stage.inner_count = len(planned_stage.inner_choices) // planned_stage.radix
        stage.outer = <Choice*>copy_aligned(self.buffers, planned_stage.outer_choices.tobytes())
        stage.inner = <Choice*>copy_aligned(self.buffers, planned_stage.inner_choices.tobytes())
        stage.lanes = <Choice*>copy_aligned(self.buffers, planned_stage.lane_choices.tobytes())
        costs = [row.tobytes().ljust(LANES) for row in planned_stage.lane_costs.astype(f"u{entry_size}")]
        stage.costs = copy_aligned(self.buffers, b"".join(costs))
        for i, button in enumerate(planned_stage.buttons):
            stage.buttons[i] = button
        for i in range(stage.lane_count * entry_size):
            stage.source_lanes[i] = stage.lanes[i // entry_size].offset * entry_size + i % entry_size
            stage.has_repeated_entries |= stage.source_lanes[i] != i
        stage.tie_offset = self.tie_bytes
        stage.tie_size = ceil_div(stage.lane_count * entry_size, 8)
        self.tie_bytes += <Py_ssize_t>stage.outer_count * stage.inner_count * stage.radix * stage.tie_size

    def minimize_masks(self, masks, results, output, limits):
        cdef Buffer source = borrow_buffer(masks)
        cdef Buffer destination = borrow_writable(results, source.size)
        cdef Py_ssize_t row
        cdef Py_ssize_t button_count = masks.shape[1]
        cdef Traceback traceback = Traceback(self, button_count, output)
        cdef i64 max_total_paths = limits.max_total_paths
        cdef i64 max_stage_paths = limits.max_stage_paths
        unfinished_rows = []
        with nogil:
            for row in range(source.size // button_count):
                traceback.record_ties(source.start + row * button_count)
                if traceback.trace_back(destination.start + row * button_count, max_total_paths, max_stage_paths):
                    with gil:
                        unfinished_rows.append(row)
        return unfinished_rows

    def sweep_forward(self, mask, output):
        cdef Buffer source = borrow_buffer(mask)
        cdef Traceback traceback = Traceback(self, source.size, output)
        with nogil:
            traceback.record_ties(source.start)
        return traceback

    cdef void run_forward_pass(
        self, const u8* mask, u8* codes, u8* old_table, Py_ssize_t table_size, u8* ties
    ) noexcept nogil:
        """Fill `codes` and `ties` for `mask`. `old_table` has space for two tables of `table_size` bytes."""
        cdef const Stage* stage = <Stage*>self.stages.start
        cdef u8* new_table = old_table + table_size
        cdef Py_ssize_t i, digit_index, code
        for i in range(self.stage_count):
            code = 0
            for digit_index in range(self.section_length):
                code *= self.states
                code += mask[stage.buttons[digit_index]] if digit_index < stage.button_count else 0
            codes[i] = code
            # Constant arguments let the compiler unroll the loops.
            if self.entry_size == 1 and stage.radix == 2:
                self.advance_stage(stage, code, old_table, new_table, ties + stage.tie_offset, 1, 2)
            elif self.entry_size == 1:
                self.advance_stage(stage, code, old_table, new_table, ties + stage.tie_offset, 1, stage.radix)
            elif self.entry_size == 2:
                self.advance_stage(stage, code, old_table, new_table, ties + stage.tie_offset, 2, stage.radix)
            else:
                self.advance_stage(stage, code, old_table, new_table, ties + stage.tie_offset, 4, stage.radix)
            old_table, new_table = new_table, old_table
            stage += 1

    cdef inline void advance_stage(
        self, const Stage* stage, int code, const u8* old_table, u8* new_table, u8* ties, int entry_size, int radix
    ) noexcept nogil:
        """Compute `new_table` and `ties` from `old_table`, for the mask digits `code` of `stage`."""
        cdef vec[MAX_RADIX] candidates
        cdef vec min_costs, entries
        cdef vec source_lanes = load(stage.source_lanes)
        cdef const u8* costs = stage.costs
        cdef const u8* source
        cdef const u8* sums
        cdef const Choice* choice
        cdef Py_ssize_t outer_index, i
        cdef Py_ssize_t vector_size = stage.lane_count * entry_size
        cdef Py_ssize_t tie_size = stage.tie_size
        cdef Py_ssize_t inner_count = stage.inner_count
        cdef bint has_repeated_entries = stage.has_repeated_entries
        for outer_index in range(stage.outer_count):
            source = old_table + stage.outer[outer_index].offset * entry_size
            choice = stage.inner
            sums = self.code_sums[self.code_sums[code][stage.outer[outer_index].code]]
            for _ in range(inner_count):
                for i in range(radix):
                    entries = load_entries(source + choice[i].offset * entry_size, source_lanes, has_repeated_entries)
                    candidates[i] = add_signed(entries, load(costs + sums[choice[i].code] * LANES), entry_size)
                min_costs = candidates[0]
                for i in range(1, radix):  # Entries can overflow, so compare them by their signed difference.
                    entries = subtract_signed(min_costs, candidates[i], entry_size)
                    min_costs = subtract_signed(min_costs, max_signed(entries, splat(0), entry_size), entry_size)
                store(new_table, min_costs)
                for i in range(radix):
                    write_word(ties + i * tie_size, 8, equal_bitmask(candidates[i], min_costs))
                new_table = new_table + vector_size
                ties = ties + radix * tie_size
                choice = choice + radix


cdef inline vec load_entries(const u8* entries, vec source_lanes, bint has_repeated_entries) noexcept nogil:
    """Load `entries`, permuted by `source_lanes` if they repeat. Repeated entries fit in half a vector."""
    if not has_repeated_entries:
        return load(entries)
    if LANES == 64:
        return look_up_short(entries, source_lanes)
    return shuffle_segments(broadcast_segment(entries), source_lanes)


@cython.final
cdef class Traceback:
    """Follows the tie bits from the last stage to the first.

    A path is a 32-bit entry index, followed by the lexicographically smallest digits from that entry to the last stage,
    packed so that memcmp orders them. `Output.MOVES` omits the digits, and `Output.FLIPS` follows only one tied
    candidate.
    """

    cdef SweepKernel sweep
    # `path_indices[entry]` is the index of that entry's path in the output buffer. It may be stale.
    cdef Buffer paths, next_paths, path_indices
    cdef Buffer tables, ties, codes  # The forward pass fills these.
    cdef Py_ssize_t button_count, path_size, path_count, zero_prefix
    cdef int digit_bits
    cdef bint is_moves_output, include_ties
    cdef u8[MAX_CODES] directions
    cdef u8[4] move_digits

    def __init__(self, SweepKernel sweep, button_count, output):
        self.sweep = sweep
        self.button_count = button_count
        self.digit_bits = 1 if sweep.states == 2 else 8
        self.is_moves_output = output is Output.MOVES
        self.include_ties = output is not Output.FLIPS
        self.directions = (sweep.costs.move_directions + [0] * MAX_CODES)[:MAX_CODES]
        self.move_digits = sweep.costs.move_digits
        self.path_size = 8 if self.is_moves_output else 8 * ceil_div(32 + button_count * self.digit_bits, 64)
        self.paths = allocate_zeros(64 * self.path_size)
        self.next_paths = allocate_zeros(64 * self.path_size)
        self.path_indices = allocate_zeros(4 * sweep.max_entry_count)
        self.tables = allocate_zeros(2 * round_to_cache_lines(sweep.max_entry_count * sweep.entry_size + LANES))
        self.ties = allocate_zeros(sweep.tie_bytes + 8)
        self.codes = allocate_zeros(sweep.stage_count)

    cdef void record_ties(self, const u8* mask) noexcept nogil:
        self.sweep.run_forward_pass(mask, self.codes.start, self.tables.start, self.tables.size // 2, self.ties.start)

    def trace_paths(self, result, zero_prefix, limits):
        from flipfast._kernels.plans import TracebackStatus  # This import would slow the command's start-up.

        cdef Buffer destination = borrow_writable(result, self.button_count)
        cdef i64 max_total_paths = limits.max_total_paths
        cdef i64 max_stage_paths = limits.max_stage_paths
        cdef int status
        self.zero_prefix = zero_prefix
        with nogil:
            status = self.trace_back(destination.start, max_total_paths, max_stage_paths)
        return TracebackStatus(status)

    cdef int trace_back(self, u8* result, i64 max_total_paths, i64 max_stage_paths) except -1 nogil:
        """Fill `result` from the recorded ties; return a TracebackStatus value."""
        cdef const Stage* stages = <Stage*>self.sweep.stages.start
        cdef u8* paths = self.paths.start
        cdef Py_ssize_t i, stage, bit, required_count
        cdef Py_ssize_t path_count = 1
        memset(paths, 0, self.path_size)
        memset(result, 0, self.button_count)
        for stage in reversed(range(self.sweep.stage_count)):
            max_total_paths -= path_count
            required_count = path_count * stages[stage].radix + 1
            if max_total_paths < 0 or required_count - 1 > max_stage_paths:
                return TRACEBACK_LIMIT_EXCEEDED
            if path_count > MAX_PATHS_WITHOUT_SIGNAL_CHECK or required_count * self.path_size > self.paths.size:
                with gil:
                    paths = self.reserve_paths(paths, required_count)
            self.trace_stage(stages + stage, self.codes.start[stage], self.ties.start, paths, path_count, result)
            paths = self.get_other_paths(paths)
            path_count = self.path_count
            if not path_count:
                return TRACEBACK_NO_PATH
        for i in range(self.button_count):
            bit = 32 + i * self.digit_bits
            if self.is_moves_output:
                result[i] = self.move_digits[result[i]]
            else:
                result[i] = <u8>(paths[bit // 8] << (bit % 8)) >> (8 - self.digit_bits)
        return TRACEBACK_COMPLETE

    cdef inline u8* get_other_paths(self, const u8* paths) noexcept nogil:
        """Return whichever of the two path buffers is not `paths`."""
        return self.next_paths.start if paths == self.paths.start else self.paths.start

    cdef u8* reserve_paths(self, u8* paths, Py_ssize_t path_count) except NULL:
        """Grow both buffers for `path_count` paths; return the new address of `paths`.

        A board with many ties takes a long time, so this also checks for signals.
        """
        PyErr_CheckSignals()
        if paths != self.paths.start:
            self.paths, self.next_paths = self.next_paths, self.paths
        while min(path_count, self.sweep.max_entry_count + 1) * self.path_size > self.paths.size:
            self.next_paths = allocate_zeros(2 * self.paths.size)
            self.paths = grow_buffer(self.paths)
        return self.paths.start

    cdef inline void trace_stage(
        self, const Stage* stage, int mask_code, const u8* ties, const u8* path, Py_ssize_t path_count, u8* result
    ) noexcept nogil:
        """Extend `path_count` paths back through `stage` into the other buffer, and set `self.path_count`."""
        cdef u8* next_paths = self.get_other_paths(path)
        cdef Py_ssize_t entry_size = self.sweep.entry_size
        cdef const Choice* inner
        cdef const u8* tie
        cdef u32 vector, lane, outer_index, choice, bit, code, entry
        cdef u32 entry_tie_bits = (1 << entry_size) - 1
        self.path_count = 0
        for _ in range(path_count):
            entry = read_word(path, 4)
            vector = entry // stage.lane_count
            lane = entry % stage.lane_count
            outer_index = vector // stage.inner_count
            inner = stage.inner + vector % stage.inner_count * stage.radix
            code = self.sweep.code_sums[mask_code][stage.outer[outer_index].code]
            code = self.sweep.code_sums[code][stage.lanes[lane].code]
            tie = ties + stage.tie_offset + <Py_ssize_t>vector * stage.radix * stage.tie_size
            bit = lane * entry_size
            for choice in range(stage.radix):
                if ((tie[choice * stage.tie_size + bit // 8] >> (bit % 8)) & entry_tie_bits) == entry_tie_bits:
                    entry = stage.outer[outer_index].offset + stage.lanes[lane].offset + inner[choice].offset
                    self.extend_path(
                        stage, path, entry, self.sweep.code_sums[code][inner[choice].code], next_paths, result
                    )
                    if not self.include_ties:
                        break
            path += self.path_size

    cdef inline void extend_path(
        self, const Stage* stage, const u8* path, u32 entry, int code, u8* next_paths, u8* result
    ) noexcept nogil:
        """Extend `path` by the digits of `code` to `entry` of the old table, and keep the smallest path per entry."""
        cdef Py_ssize_t i, bit
        cdef Py_ssize_t path_size = self.path_size
        cdef u8* extended_path = next_paths + self.path_count * path_size
        cdef u32* path_index = <u32*>self.path_indices.start + entry
        cdef u8 digit
        for i in range(path_size // 8):
            write_word(extended_path + 8 * i, 8, read_word(path + 8 * i, 8))
        write_word(extended_path, 4, entry)
        for i in range(stage.button_count):
            digit = self.sweep.code_digits[code][i]
            bit = 32 + stage.buttons[i] * self.digit_bits
            if stage.buttons[i] < self.zero_prefix and digit:  # The unpredictable `digit` is tested last.
                return
            if self.is_moves_output:
                result[stage.buttons[i]] |= self.directions[digit]
            else:
                extended_path[bit // 8] |= digit << (8 - self.digit_bits - bit % 8)
        if path_index[0] >= self.path_count or read_word(next_paths + path_index[0] * path_size, 4) != entry:
            path_index[0] = self.path_count
            self.path_count += 1
        elif memcmp(extended_path, next_paths + path_index[0] * path_size, path_size) < 0:
            memcpy(next_paths + path_index[0] * path_size, extended_path, path_size)
