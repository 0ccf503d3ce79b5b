# Defines what the sparse kernels share: a matrix with its transpose, a subproblem, and a counter of work.
#
# A residue is the amount that the presses must still add to a cell to reach the target, modulo `modulus`. The residue
# of a board has one such digit per cell, and is the right-hand side of the equations. A strip is a grid with one short
# side.
#
# The operation count determines which boards exceed the budget, so ../../python/sparse must produce the same count.

from libc.stdlib cimport realloc


cdef enum:
    MAX_MODULUS = 36
    OPERATIONS_PER_INTERRUPT_CHECK = 1 << 23

cdef enum:  # The values of SparseStatus
    SPARSE_SOLVED, SPARSE_INFEASIBLE, SPARSE_UNFINISHED

cdef enum:  # The values of Output
    FIND_FLIPS = 1
    FIND_MASK = 2
    FIND_MOVES = 3

cdef struct SparseEntry:
    i32 index, value

cdef struct SparseRows:  # Row i has the entries from starts[i] to starts[i + 1].
    i32* starts
    SparseEntry* entries

cdef i64 INFINITE = 1LL << 60
cdef u8[MAX_MODULUS + 1][MAX_MODULUS * MAX_MODULUS] REMAINDERS  # REMAINDERS[modulus][n] is n % modulus.


cdef void fill_remainders(int modulus) noexcept:
    cdef int number
    for number in range(modulus * modulus):
        REMAINDERS[modulus][number] = number % modulus


cdef inline u8 subtract_product(int residue, int digit, int value, int modulus) noexcept nogil:
    """Return (residue - digit * value) % modulus, for a nonzero `value` and digits below `modulus`."""
    return REMAINDERS[modulus][residue + digit * (modulus - value)]


cdef void* allocate_items(list buffers, Py_ssize_t count, Py_ssize_t item_size) except NULL:
    """Return `count` zeroed items, which live as long as `buffers`."""
    cdef Buffer memory = allocate_zeros(count * item_size)
    buffers.append(memory)
    return memory.start


cdef inline bint are_entries_equal(const SparseEntry* first, const SparseEntry* second, i32 count) noexcept nogil:
    cdef i32 index
    for index in range(count):
        if first[index].index != second[index].index or first[index].value != second[index].value:
            return False
    return True


cdef void transpose_rows(SparseRows rows, i32 row_count, SparseRows columns, i32 column_count) noexcept nogil:
    """Fill `columns` with the transpose of `rows`. `columns.starts` needs `column_count + 2` items."""
    cdef i32 row, column, entry
    memset(columns.starts, 0, (column_count + 2) * sizeof(i32))
    for entry in range(rows.starts[row_count]):
        columns.starts[rows.entries[entry].index + 2] += 1
    for column in range(column_count):
        columns.starts[column + 2] += columns.starts[column + 1]
    for row in range(row_count):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            column = rows.entries[entry].index
            columns.entries[columns.starts[column + 1]] = SparseEntry(row, rows.entries[entry].value)
            columns.starts[column + 1] += 1


@cython.final
cdef class GrowableBuffer:
    cdef void* start
    cdef Py_ssize_t capacity

    def __dealloc__(self):
        free(self.start)

    cdef inline void* reserve_bytes(self, Py_ssize_t size) except NULL nogil:
        """Return a buffer of at least `size` > 0 bytes. The contents are preserved, and new bytes are not zeroed."""
        return self.start if size <= self.capacity else self.grow_capacity(size + size // 4)

    cdef void* grow_capacity(self, Py_ssize_t capacity) except NULL nogil:
        cdef void* start = realloc(self.start, capacity)
        if not start:
            with gil:
                raise MemoryError
        self.start = start
        self.capacity = capacity
        return start

    cdef void release_memory(self) noexcept:
        free(self.start)
        self.start = NULL
        self.capacity = 0


@cython.final
cdef class OperationCounter:
    """Counts operations of about a nanosecond, and calls `check_interrupt` every few milliseconds."""

    cdef i64 count, limit, next_check
    cdef object check_interrupt

    cdef inline int add_operations(self, i64 operation_count) except -1 nogil:
        """Return whether the count now exceeds `limit`."""
        self.count += operation_count
        if self.count > self.next_check:
            self.next_check = self.count + OPERATIONS_PER_INTERRUPT_CHECK
            with gil:
                self.check_interrupt()
        return self.count > self.limit


@cython.final
cdef class SparseSystem:
    """A matrix modulo `modulus`, by button and by cell, with the cost of pressing each button."""

    cdef list buffers
    cdef readonly i32 modulus
    cdef i32 button_count, cell_count, entry_count, max_support, max_degree
    cdef SparseRows buttons, cells
    cdef i64* button_costs
    cdef i32[MAX_MODULUS] press_counts
    cdef u8[MAX_MODULUS] directions  # As in `Costs.move_directions`.

    def __init__(self, matrix, costs):
        cdef Buffer starts = borrow_buffer(matrix.row_starts)
        cdef Buffer columns = borrow_buffer(matrix.columns)
        cdef Buffer values = borrow_buffer(matrix.values)
        cdef i32 index
        self.allocate_rows(costs.states, len(matrix.row_starts) - 1, matrix.column_count, len(matrix.columns))
        fill_remainders(self.modulus)
        memcpy(self.buttons.starts, starts.start, starts.size)
        for index in range(self.entry_count):
            self.buttons.entries[index] = SparseEntry((<i32*>columns.start)[index], values.start[index])
        transpose_rows(self.buttons, self.button_count, self.cells, self.cell_count)
        for index, cost in enumerate(costs.button_costs or [1] * self.button_count):
            self.button_costs[index] = cost
            self.max_support = max(self.max_support, self.buttons.starts[index + 1] - self.buttons.starts[index])
        for index in range(self.cell_count):
            self.max_degree = max(self.max_degree, self.cells.starts[index + 1] - self.cells.starts[index])
        for index, (press_count, direction) in enumerate(zip(costs.press_counts, costs.move_directions)):
            self.press_counts[index] = press_count
            self.directions[index] = direction

    cdef inline i64 get_cost(self, i32 button, i32 digit) noexcept nogil:
        return self.button_costs[button] * self.press_counts[digit]

    cdef int allocate_rows(self, i32 modulus, i32 button_count, i32 cell_count, i32 entry_count) except -1:
        self.modulus = modulus
        self.button_count = button_count
        self.cell_count = cell_count
        self.entry_count = entry_count
        self.buffers = []
        self.buttons.starts = <i32*>allocate_items(self.buffers, button_count + 2, sizeof(i32))
        self.buttons.entries = <SparseEntry*>allocate_items(self.buffers, entry_count, sizeof(SparseEntry))
        self.cells.starts = <i32*>allocate_items(self.buffers, cell_count + 2, sizeof(i32))
        self.cells.entries = <SparseEntry*>allocate_items(self.buffers, entry_count, sizeof(SparseEntry))
        self.button_costs = <i64*>allocate_items(self.buffers, button_count, sizeof(i64))


@cython.final
cdef class Subproblem:
    """The equations of some cells of a system, and the buttons that change those cells.

    The cells and the buttons are renumbered from 0.
    """

    cdef list buffers
    cdef i32 modulus, button_count, cell_count
    cdef SparseRows buttons, cells  # `cells` is valid only after `index_cells`.
    cdef bint has_cell_index
    cdef i32* button_ids  # The index of each button in the system, which decides ties.
    cdef i32* cell_ids
    cdef u8* residues  # The amount that the presses must add to each cell.
    cdef u32* costs  # `modulus` items for each button, one for each digit.

    # A solver fills these fields. For FIND_MOVES, bit d of `digit_sets[button]` is 1 if some optimal mask gives
    # `button` the digit d. Bit 0 may be 1 even if every optimal mask presses `button`.
    cdef i64 cost
    cdef u8* digits
    cdef u64* digit_sets

    def __init__(self, SparseSystem system):
        cdef Py_ssize_t button_count = system.button_count
        cdef Py_ssize_t cell_count = system.cell_count
        self.modulus = system.modulus
        self.buffers = []
        self.buttons.starts = <i32*>allocate_items(self.buffers, button_count + 2, sizeof(i32))
        self.buttons.entries = <SparseEntry*>allocate_items(self.buffers, system.entry_count, sizeof(SparseEntry))
        self.cells.starts = <i32*>allocate_items(self.buffers, cell_count + 2, sizeof(i32))
        self.cells.entries = <SparseEntry*>allocate_items(self.buffers, system.entry_count, sizeof(SparseEntry))
        self.button_ids = <i32*>allocate_items(self.buffers, button_count, sizeof(i32))
        self.cell_ids = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.residues = <u8*>allocate_items(self.buffers, cell_count, 1)
        self.costs = <u32*>allocate_items(self.buffers, button_count * self.modulus, sizeof(u32))
        self.digits = <u8*>allocate_items(self.buffers, button_count, 1)
        self.digit_sets = <u64*>allocate_items(self.buffers, button_count, sizeof(u64))

    cdef inline i64 count_entries(self) noexcept nogil:
        return self.buttons.starts[self.button_count]

    cdef inline void clear_rows(self) noexcept nogil:
        self.button_count = 0
        self.cell_count = 0
        self.has_cell_index = False

    cdef inline void index_cells(self) noexcept nogil:
        if not self.has_cell_index:
            transpose_rows(self.buttons, self.button_count, self.cells, self.cell_count)
            self.has_cell_index = True
