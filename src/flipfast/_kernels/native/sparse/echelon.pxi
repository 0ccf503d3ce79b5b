# Finds some solution of a sparse system modulo any number, by inserting its buttons into an echelon form.
#
# Cells are ranked in reverse breadth-first order, which limits fill-in, and a row's lead is its lowest-ranked cell.
# Each lead has one pivot row, scaled so that its leading coefficient divides the modulus. If a row's leading
# coefficient is not a multiple of the pivot's, the row is reduced and replaces the pivot, as in Euclid's algorithm.
# Each pivot row times (modulus / leading coefficient) is also inserted (Howell form), so a residue is solvable if and
# only if it reduces to zero. The terms of a stored row are the multiples of earlier rows that were added to it. A
# solution is found by expanding the terms from the last row to the first.

cdef enum:
    MAX_ECHELON_ITEMS = 1 << 25  # The limit on stored entries and terms, which take 8 bytes each.
    OPERATIONS_PER_ROW = 16
    OPERATIONS_PER_ITEM = 4

cdef struct EchelonRow:
    i32 button  # row = `multiple` * (effect of `button`) + the sum of the row's terms.
    i32 multiple
    i32 first_term, first_entry, item_stop  # Ranges of `items`. A term is an earlier row and its multiple.


@cython.final
cdef class SparseAccumulator:
    """A vector of digits that finds its lead in nearly constant time, by two levels of bitmaps."""

    cdef list buffers
    cdef u8* digits
    cdef u64* words
    cdef u64* summary  # A bit for each nonzero word.
    cdef i32 modulus, summary_count

    def __init__(self, i32 length, i32 modulus):
        self.modulus = modulus
        self.summary_count = length // 4096 + 1
        self.buffers = []
        self.digits = <u8*>allocate_items(self.buffers, length, 1)
        self.words = <u64*>allocate_items(self.buffers, length // 64 + 1, sizeof(u64))
        self.summary = <u64*>allocate_items(self.buffers, self.summary_count, sizeof(u64))

    cdef inline void set_digit(self, i32 index, u8 digit) noexcept nogil:
        cdef u64* word = self.words + index // 64
        cdef u64* summary = self.summary + index // 4096
        cdef int word_bit = index // 64 % 64
        self.digits[index] = digit
        word[0] = (word[0] & ~(<u64>1 << (index % 64))) | (<u64>(digit != 0) << (index % 64))
        summary[0] = (summary[0] & ~(<u64>1 << word_bit)) | (<u64>(word[0] != 0) << word_bit)

    cdef void add_entries(self, const SparseEntry* entries, i32 count, i32 multiple) noexcept nogil:
        cdef const u8* remainders = REMAINDERS[self.modulus]
        cdef i32 entry, index
        for entry in range(count):
            index = entries[entry].index
            self.set_digit(index, remainders[self.digits[index] + multiple * entries[entry].value])

    cdef inline i32 find_lead(self, i32 min_index) noexcept nogil:
        """Return the lowest index with a nonzero digit, or -1. Every digit below `min_index` must be zero."""
        cdef i32 summary_index, word_index
        for summary_index in range(min_index // 4096, self.summary_count):
            if self.summary[summary_index]:
                word_index = 64 * summary_index + find_lowest_bit(self.summary[summary_index])
                return 64 * word_index + find_lowest_bit(self.words[word_index])
        return -1


@cython.final
cdef class SparseEchelon:
    cdef list buffers
    cdef SparseSystem system
    cdef OperationCounter counter
    cdef bint prefers_short_rows
    cdef i32* ranks
    cdef i32* pivots  # The row of each lead, or -1.
    cdef GrowableBuffer row_buffer, item_buffer, pending_buffer
    cdef EchelonRow* rows
    cdef SparseEntry* items
    cdef SparseEntry* pending  # Multiples of rows that must still be inserted.
    cdef i32 row_count, item_count, pending_count
    cdef SparseAccumulator vector
    cdef u8[MAX_MODULUS] units  # `value * units[value] % modulus` divides the modulus, for each nonzero `value`.

    def __init__(self, SparseSystem system, units, prefers_short_rows, max_operations, check_interrupt):
        self.system = system
        self.prefers_short_rows = prefers_short_rows
        self.counter = OperationCounter()
        self.counter.limit = max_operations
        self.counter.check_interrupt = check_interrupt
        self.row_buffer = GrowableBuffer()
        self.item_buffer = GrowableBuffer()
        self.pending_buffer = GrowableBuffer()
        self.vector = SparseAccumulator(system.cell_count, system.modulus)
        self.buffers = []
        self.ranks = <i32*>allocate_items(self.buffers, system.cell_count, sizeof(i32))
        self.pivots = <i32*>allocate_items(self.buffers, system.cell_count, sizeof(i32))
        for value, unit in enumerate(units):
            self.units[value] = unit
        self.rank_cells()

    cdef int rank_cells(self) except -1:
        cdef SparseRows cells = self.system.cells
        cdef SparseRows buttons = self.system.buttons
        cdef Buffer is_visited = allocate_zeros(self.system.button_count)
        cdef i32* queue = self.pivots
        cdef i32 index, cell, button, cell_entry, entry
        cdef i32 queue_length = 0
        cdef i32 next_root = 0
        memset(self.ranks, -1, self.system.cell_count * sizeof(i32))
        for index in range(self.system.cell_count):
            while index == queue_length:
                queue_length = self.enqueue_cell(next_root, queue, queue_length)
                next_root += 1
            cell = queue[index]
            for cell_entry in range(cells.starts[cell], cells.starts[cell + 1]):
                button = cells.entries[cell_entry].index
                if not is_visited.start[button]:
                    is_visited.start[button] = True
                    for entry in range(buttons.starts[button], buttons.starts[button + 1]):
                        queue_length = self.enqueue_cell(buttons.entries[entry].index, queue, queue_length)
        memset(self.pivots, -1, self.system.cell_count * sizeof(i32))

    cdef inline i32 enqueue_cell(self, i32 cell, i32* queue, i32 queue_length) noexcept:
        if self.ranks[cell] >= 0:
            return queue_length
        self.ranks[cell] = self.system.cell_count - 1 - queue_length
        queue[queue_length] = cell
        return queue_length + 1

    def get_operation_count(self):
        return self.counter.count

    def insert_buttons(self, buttons):
        cdef Buffer items = borrow_buffer(buttons)
        cdef Py_ssize_t index
        cdef bint is_within_limits = True
        with nogil:
            for index in range(items.size // <Py_ssize_t>sizeof(i32)):
                is_within_limits = is_within_limits and self.insert_button((<i32*>items.start)[index])
        return is_within_limits

    cdef int insert_button(self, i32 button) except -1 nogil:
        """Insert `button`, and then each row that the insertion pushes onto `pending`.

        Return False if `counter.limit` or MAX_ECHELON_ITEMS is exceeded.
        """
        cdef SparseRows buttons = self.system.buttons
        cdef SparseEntry term
        cdef i32 entry, rank
        cdef i32 max_rank = 0
        for entry in range(buttons.starts[button], buttons.starts[button + 1]):
            rank = self.ranks[buttons.entries[entry].index]
            self.vector.set_digit(rank, buttons.entries[entry].value)
            max_rank = max(max_rank, rank)
        self.reduce_vector(EchelonRow(button, 1, self.item_count, 0, 0), max_rank)
        while self.pending_count and self.is_within_limits():
            self.pending_count -= 1
            term = self.pending[self.pending_count]
            self.add_term(term)
            self.reduce_vector(EchelonRow(button, 0, self.item_count - 1, 0, 0), self.get_max_rank(term.index))
        return self.is_within_limits()

    cdef inline bint is_within_limits(self) noexcept nogil:
        return self.counter.count <= self.counter.limit and self.item_count <= MAX_ECHELON_ITEMS

    cdef inline i32 get_max_rank(self, i32 row) noexcept nogil:
        return self.items[self.rows[row].item_stop - 1].index

    cdef inline i32 get_lead_value(self, i32 row) noexcept nogil:
        return self.items[self.rows[row].first_entry].value

    cdef inline i32 add_row(self, SparseAccumulator vector, i32 row, i32 multiple) noexcept nogil:
        """Add `multiple` times `row` to `vector`, and return the row's number of entries."""
        cdef i32 entry_count = self.rows[row].item_stop - self.rows[row].first_entry
        vector.add_entries(self.items + self.rows[row].first_entry, entry_count, multiple)
        return entry_count

    cdef inline int append_item(self, SparseEntry item) except -1 nogil:
        self.items = <SparseEntry*>self.item_buffer.reserve_bytes((self.item_count + 1) * sizeof(SparseEntry))
        self.items[self.item_count] = item
        self.item_count += 1
        return 0

    cdef int add_term(self, SparseEntry term) except -1 nogil:
        self.append_item(term)
        cdef i32 entry_count = self.add_row(self.vector, term.index, term.value)
        return self.counter.add_operations(OPERATIONS_PER_ROW + OPERATIONS_PER_ITEM * entry_count)

    cdef int push_pending(self, i32 row, i32 multiple) except -1 nogil:
        self.pending = <SparseEntry*>self.pending_buffer.reserve_bytes((self.pending_count + 1) * sizeof(SparseEntry))
        self.pending[self.pending_count] = SparseEntry(row, multiple)
        self.pending_count += 1
        return 0

    cdef int reduce_vector(self, EchelonRow row, i32 max_rank) except -1 nogil:
        """Reduce `vector` to zero or store it as `row`. `max_rank` is an upper bound on the ranks of its cells."""
        cdef i32 pivot, quotient
        cdef i32 lead = self.vector.find_lead(0)
        while lead >= 0 and self.counter.count <= self.counter.limit:
            pivot = self.pivots[lead]
            if pivot < 0 or self.should_replace_pivot(pivot, self.vector.digits[lead], max_rank):
                return self.store_pivot(row, lead)
            quotient = self.vector.digits[lead] // self.get_lead_value(pivot)
            self.add_term(SparseEntry(pivot, self.system.modulus - quotient))
            max_rank = max(max_rank, self.get_max_rank(pivot))
            lead = self.vector.find_lead(lead)
        self.item_count = row.first_term
        return 0

    cdef inline bint should_replace_pivot(self, i32 pivot, i32 value, i32 max_rank) noexcept nogil:
        """Return whether a vector with leading coefficient `value` and ranks up to `max_rank` replaces `pivot`.

        Preferring short rows keeps the running time linear in the length of a strip.
        """
        cdef i32 pivot_value = self.get_lead_value(pivot)
        if self.prefers_short_rows and max_rank < self.get_max_rank(pivot):
            return REMAINDERS[self.system.modulus][value * self.units[value]] <= pivot_value
        return value < pivot_value

    cdef int store_pivot(self, EchelonRow row, i32 lead) except -1 nogil:
        """Move `vector`, times a unit, into `row`, and make `row` the pivot of `lead`."""
        cdef const u8* remainders = REMAINDERS[self.system.modulus]
        cdef i32 term
        cdef i32 index = lead
        cdef i32 unit = self.units[self.vector.digits[lead]]
        row.multiple *= unit
        row.first_entry = self.item_count
        for term in range(row.first_term, row.first_entry):
            self.items[term].value = remainders[self.items[term].value * unit]
        while index >= 0:
            self.append_item(SparseEntry(index, remainders[self.vector.digits[index] * unit]))
            self.vector.set_digit(index, 0)
            index = self.vector.find_lead(index)
        row.item_stop = self.item_count
        self.rows = <EchelonRow*>self.row_buffer.reserve_bytes((self.row_count + 1) * sizeof(EchelonRow))
        self.rows[self.row_count] = row
        if self.pivots[lead] >= 0:
            self.push_pending(self.pivots[lead], 1)
        if self.get_lead_value(self.row_count) > 1:
            self.push_pending(self.row_count, self.system.modulus // self.get_lead_value(self.row_count))
        self.pivots[lead] = self.row_count
        self.row_count += 1
        self.counter.add_operations(OPERATIONS_PER_ROW + OPERATIONS_PER_ITEM * (row.item_stop - row.first_term))
        return 0

    def solve_residue(self, residue, mask):
        cdef Buffer digits = borrow_buffer(residue)
        cdef Buffer result = borrow_writable(mask, self.system.button_count)
        cdef Buffer multiples = allocate_zeros(self.row_count)
        cdef SparseAccumulator vector = SparseAccumulator(self.system.cell_count, self.system.modulus)
        cdef bint is_solvable
        with nogil:
            memset(result.start, 0, result.size)
            is_solvable = self.reduce_residue(digits.start, vector, multiples.start)
            if is_solvable:
                self.expand_rows(multiples.start, result.start)
        return is_solvable

    cdef bint reduce_residue(self, const u8* residue, SparseAccumulator vector, u8* multiples) noexcept nogil:
        """Fill `multiples` so that the pivot rows times `multiples` sum to `residue`. Return False if none do."""
        cdef i32 cell, pivot, lead
        for cell in range(self.system.cell_count):
            vector.set_digit(self.ranks[cell], residue[cell])
        lead = vector.find_lead(0)
        while lead >= 0:
            pivot = self.pivots[lead]
            if pivot < 0 or vector.digits[lead] % self.get_lead_value(pivot):
                return False
            multiples[pivot] = vector.digits[lead] // self.get_lead_value(pivot)
            self.add_row(vector, pivot, self.system.modulus - multiples[pivot])
            lead = vector.find_lead(lead)
        return True

    cdef void expand_rows(self, u8* multiples, u8* mask) noexcept nogil:
        cdef const u8* remainders = REMAINDERS[self.system.modulus]
        cdef EchelonRow row
        cdef SparseEntry term
        cdef i32 row_index, item
        for row_index in range(self.row_count - 1, -1, -1):
            if multiples[row_index]:
                row = self.rows[row_index]
                mask[row.button] = remainders[mask[row.button] + multiples[row_index] * row.multiple]
                for item in range(row.first_term, row.first_entry):
                    term = self.items[item]
                    multiples[term.index] = remainders[multiples[term.index] + multiples[row_index] * term.value]
