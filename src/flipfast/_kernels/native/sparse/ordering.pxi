# Orders the cells of a subproblem for bucket elimination, greedily.
#
# A factor is a button or a table, and its scope is the cells that it changes. Eliminating a cell replaces its factors
# by one table. The width of the cell is the size of the union of those factors' scopes, and the new table's scope is
# that union without the cell. While some cell has a width of at most `sweep_threshold`, the narrowest cell is
# eliminated. After that, each cell is chosen from the scope of the newest table, because the work of joining two wide
# tables is the product of their sizes.

cdef enum:
    MAX_SCOPE = 24  # The most cells in the scope of a table.
    # A cell with more factors is given the width MAX_SCOPE, so measuring a cell of high degree takes constant time.
    MAX_MEASURED_FACTORS = 64
    WIDTH_SHIFT = 32  # A heap key is (width << WIDTH_SHIFT) | (cell_count - cell).

cdef struct FactorLink:
    i32 factor, next


@cython.final
cdef class CellOrdering:
    cdef list buffers
    cdef Subproblem problem
    cdef OperationCounter counter
    cdef i32* order
    cdef i32 eliminated_count

    # The factors are the buttons, followed by one table for each eliminated cell.
    cdef u8* is_consumed
    cdef i32* table_starts
    cdef i32* table_cells
    cdef i32* first_links  # Each cell has a linked list of its factors, which ends with -1.
    cdef FactorLink* links
    cdef i32 link_count
    cdef i32* widths  # -1 for an eliminated cell.
    cdef i64* marks  # A cell is in `scope` if its mark equals `mark`.
    cdef i64 mark
    cdef i32[MAX_SCOPE + 1] scope
    cdef i64* heap
    cdef i32 heap_size

    def __init__(self, SparseSystem system, Subproblem problem, OperationCounter counter):
        cdef Py_ssize_t cell_count = system.cell_count
        cdef Py_ssize_t scope_capacity = cell_count * MAX_SCOPE
        self.problem = problem
        self.counter = counter
        self.buffers = []
        self.order = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.is_consumed = <u8*>allocate_items(self.buffers, system.button_count + cell_count, 1)
        self.table_starts = <i32*>allocate_items(self.buffers, cell_count + 1, sizeof(i32))
        self.table_cells = <i32*>allocate_items(self.buffers, scope_capacity, sizeof(i32))
        self.first_links = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.links = <FactorLink*>allocate_items(self.buffers, system.entry_count + scope_capacity, sizeof(FactorLink))
        self.widths = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.marks = <i64*>allocate_items(self.buffers, cell_count, sizeof(i64))
        self.heap = <i64*>allocate_items(self.buffers, cell_count + scope_capacity, sizeof(i64))

    cdef void order_in_reverse(self) noexcept nogil:
        """Fill `order` with descending indices. Cells are numbered breadth first, so this is optimal for a tree."""
        cdef i32 index
        for index in range(self.problem.cell_count):
            self.order[index] = self.problem.cell_count - 1 - index

    cdef int order_greedily(self, i32 sweep_threshold) except -1 nogil:
        """Fill `order`. Return False if a scope would exceed MAX_SCOPE."""
        cdef i32 cell
        cdef bint is_sweeping = False
        self.link_buttons()
        while self.eliminated_count < self.problem.cell_count:
            self.counter.add_operations(0)  # Check for an interrupt.
            cell = self.find_narrowest_frontier_cell() if is_sweeping else -1
            if cell < 0:
                cell = self.pop_narrowest_cell()
                is_sweeping = self.widths[cell] > sweep_threshold
            if not self.eliminate_cell(cell):
                return False
        return True

    cdef void link_buttons(self) noexcept nogil:
        cdef SparseRows buttons = self.problem.buttons
        cdef i32 button, cell, entry
        self.eliminated_count = 0
        self.link_count = 0
        self.heap_size = 0
        self.counter.count += 4 * self.problem.count_entries()
        memset(self.is_consumed, 0, self.problem.button_count + self.problem.cell_count)
        memset(self.first_links, -1, self.problem.cell_count * sizeof(i32))
        for button in range(self.problem.button_count):
            for entry in range(buttons.starts[button], buttons.starts[button + 1]):
                self.link_factor(buttons.entries[entry].index, button)
        for cell in range(self.problem.cell_count):
            self.update_width(cell)

    cdef inline void link_factor(self, i32 cell, i32 factor) noexcept nogil:
        self.links[self.link_count] = FactorLink(factor, self.first_links[cell])
        self.first_links[cell] = self.link_count
        self.link_count += 1

    cdef i32 collect_scope(self, i32 cell, i32 max_factors) noexcept nogil:
        """Fill `scope` with the cells of the factors of `cell`, newest factor first, and return its size.

        Stop at MAX_SCOPE + 1 cells. Return MAX_SCOPE if there are more than `max_factors` factors.
        """
        cdef SparseRows buttons = self.problem.buttons
        cdef i32* link = self.first_links + cell
        cdef i32 factor, table, entry
        cdef i32 size = 0
        cdef i32 factor_count = 0
        self.mark += 1
        while link[0] >= 0 and size <= MAX_SCOPE:
            factor = self.links[link[0]].factor
            if self.is_consumed[factor]:
                link[0] = self.links[link[0]].next
                continue
            factor_count += 1
            if factor_count > max_factors:
                size = MAX_SCOPE
                break
            table = factor - self.problem.button_count
            if table < 0:
                for entry in range(buttons.starts[factor], buttons.starts[factor + 1]):
                    size = self.add_to_scope(buttons.entries[entry].index, size)
                    if size > MAX_SCOPE:
                        break
            else:
                for entry in range(self.table_starts[table], self.table_starts[table + 1]):
                    size = self.add_to_scope(self.table_cells[entry], size)
            link = &self.links[link[0]].next
        self.counter.count += 24 + 8 * factor_count + 2 * size
        return size

    cdef inline i32 add_to_scope(self, i32 cell, i32 size) noexcept nogil:
        if self.marks[cell] == self.mark or size > MAX_SCOPE:
            return size
        self.marks[cell] = self.mark
        self.scope[size] = cell
        return size + 1

    cdef bint eliminate_cell(self, i32 cell) noexcept nogil:
        cdef i32 size = self.collect_scope(cell, self.link_count)
        cdef i32 table = self.eliminated_count
        cdef i32 index
        cdef i32 link = self.first_links[cell]
        cdef i32 stop = self.table_starts[table]
        if size > MAX_SCOPE:
            return False
        while link >= 0:
            self.is_consumed[self.links[link].factor] = True
            link = self.links[link].next
        self.order[table] = cell
        self.widths[cell] = -1
        self.eliminated_count += 1
        for index in range(size):
            if self.scope[index] != cell:
                self.table_cells[stop] = self.scope[index]
                self.link_factor(self.scope[index], self.problem.button_count + table)
                stop += 1
        self.table_starts[table + 1] = stop
        for index in range(self.table_starts[table], stop):
            self.update_width(self.table_cells[index])
        return True

    cdef i32 find_narrowest_frontier_cell(self) noexcept nogil:
        """Return the first narrowest cell in the scope of the last table, or -1 if the scope is empty."""
        cdef i32 index, cell
        cdef i32 best_cell = -1
        for index in range(self.table_starts[self.eliminated_count - 1], self.table_starts[self.eliminated_count]):
            cell = self.table_cells[index]
            if best_cell < 0 or self.widths[cell] < self.widths[best_cell]:
                best_cell = cell
        return best_cell

    cdef void update_width(self, i32 cell) noexcept nogil:
        """Push a new heap key for `cell`. Among cells of equal width, the highest index has the smallest key."""
        self.widths[cell] = self.collect_scope(cell, MAX_MEASURED_FACTORS)
        cdef i64 key = (<i64>self.widths[cell] << WIDTH_SHIFT) | (self.problem.cell_count - cell)
        cdef i32 index = self.heap_size
        self.heap_size += 1
        while index and self.heap[(index - 1) // 2] > key:
            self.heap[index] = self.heap[(index - 1) // 2]
            index = (index - 1) // 2
        self.heap[index] = key

    cdef i32 pop_narrowest_cell(self) noexcept nogil:
        """Pop keys until one has the current width of its cell, and return that cell."""
        cdef i64 key
        cdef i32 cell
        while True:
            key = self.pop_key()
            cell = self.problem.cell_count - <i32>(key & 0x7FFFFFFF)
            if self.widths[cell] == key >> WIDTH_SHIFT:
                return cell

    cdef inline i64 pop_key(self) noexcept nogil:
        cdef i64* heap = self.heap
        cdef i64 min_key = heap[0]
        cdef i64 last_key = heap[self.heap_size - 1]
        cdef i32 index = 0
        cdef i32 child = 1
        self.heap_size -= 1
        while child < self.heap_size:
            child += child + 1 < self.heap_size and heap[child + 1] < heap[child]
            if heap[child] >= last_key:
                break
            heap[index] = heap[child]
            index = child
            child = 2 * index + 1
        heap[index] = last_key
        return min_key
