# Plans bucket elimination as a list of steps, each of which computes one table from earlier tables.
#
# A table holds the least cost of adding each combination of digits to the cells in its scope. Its index is those
# digits in base `modulus`, and a cell's stride is the place value of its digit. A step keeps the strides of its source
# table, and gives new cells higher strides. Step 0 is the table with an empty scope and a cost of 0.

cdef enum:
    APPLY_BUTTON, JOIN_TABLE, FIX_CELL

cdef enum:
    MAX_TABLE_SIZE = 1 << 24
    MAX_TOTAL_TABLE_SIZE = 1 << 26  # 256 MiB
    OPERATIONS_PER_TABLE = 24  # The fixed work of planning, filling and tracing a table.
    REPLANNING_RATIO = 4  # Try another order while `best_work` exceeds this multiple of the total ordering work.

cdef struct EliminationStep:
    i32 kind
    i32 source_step  # The step whose table this one transforms.
    i32 operand  # The button (APPLY_BUTTON), the step of the joined table (JOIN_TABLE) or the cell (FIX_CELL).
    # The table index of the button's effect (APPLY_BUTTON), the offset into `joined_strides` (JOIN_TABLE) or the cell's
    # stride (FIX_CELL).
    i32 argument
    i32 table_size, offset  # The table's length, and its position among all tables.
    i32 min_button_id  # The lowest `button_ids` value in this step and its inputs.
    bint is_root  # The table has an empty scope, and no later step uses it.

cdef struct BucketTable:
    i32 step, scope_start, scope_size, next

cdef i32[4] SWEEP_THRESHOLDS = [MAX_SCOPE, 4, 8, 0]


@cython.final
cdef class EliminationPlan:
    cdef list buffers
    cdef Subproblem problem
    cdef CellOrdering ordering
    cdef OperationCounter counter
    cdef EliminationStep* steps
    cdef i32 step_count, max_size
    cdef i64 total_size, work
    cdef i32* joined_strides  # For each join, the stride in the new table of each cell of the joined table.
    cdef i32 joined_stride_count

    cdef i32* best_order
    cdef i32* positions
    cdef i32* first_buttons  # The bucket of a cell is a linked list of buttons and a linked list of tables.
    cdef i32* next_buttons
    cdef i32* first_tables
    cdef BucketTable* tables
    cdef i32* table_cells
    cdef i32* strides  # 0 for a cell outside the current scope.
    cdef i32* scope
    cdef i32 scope_size, table_size

    def __init__(self, SparseSystem system, Subproblem problem, OperationCounter counter):
        cdef Py_ssize_t cell_count = system.cell_count
        cdef Py_ssize_t step_capacity = system.button_count + 2 * cell_count + 1
        self.problem = problem
        self.counter = counter
        self.ordering = CellOrdering(system, problem, counter)
        self.buffers = []
        self.steps = <EliminationStep*>allocate_items(self.buffers, step_capacity, sizeof(EliminationStep))
        self.joined_strides = <i32*>allocate_items(self.buffers, cell_count * MAX_SCOPE, sizeof(i32))
        self.best_order = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.positions = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.first_buttons = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.next_buttons = <i32*>allocate_items(self.buffers, system.button_count, sizeof(i32))
        self.first_tables = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.tables = <BucketTable*>allocate_items(self.buffers, cell_count, sizeof(BucketTable))
        self.table_cells = <i32*>allocate_items(self.buffers, cell_count * MAX_SCOPE, sizeof(i32))
        self.strides = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.steps[0] = EliminationStep(APPLY_BUTTON, 0, 0, 0, 1, 0, system.button_count, False)

    cdef int plan_reverse_order(self) except -1 nogil:
        """Plan in reverse cell order. Set `work` to the operation count, or INFINITE if the tables are too large."""
        self.ordering.order_in_reverse()
        self.plan_steps(self.ordering.order)
        return 0

    cdef int improve_plan(self) except -1 nogil:
        """After `plan_reverse_order`, try greedy orders as REPLANNING_RATIO allows. Keep the plan of least `work`."""
        cdef Py_ssize_t order_bytes = self.problem.cell_count * sizeof(i32)
        cdef i64 best_work = self.work
        cdef i64 ordering_work = 32 * self.problem.count_entries()
        cdef bint is_best_planned = True
        cdef int index
        memcpy(self.best_order, self.ordering.order, order_bytes)
        for index in range(4):
            if best_work <= REPLANNING_RATIO * (index + 1) * ordering_work or self.counter.count > self.counter.limit:
                break
            if self.ordering.order_greedily(SWEEP_THRESHOLDS[index]):
                self.plan_steps(self.ordering.order)
                is_best_planned = self.work < best_work
                if is_best_planned:
                    best_work = self.work
                    memcpy(self.best_order, self.ordering.order, order_bytes)
        if not is_best_planned:
            self.plan_steps(self.best_order)
        return 0

    cdef int plan_steps(self, const i32* order) except -1 nogil:
        cdef i32 position
        cdef i32 scope_start = 0
        self.counter.add_operations(8 * self.problem.count_entries())
        self.fill_buckets(order)
        self.step_count = 1
        self.joined_stride_count = 0
        self.total_size = 1
        self.max_size = 1
        self.work = 0
        for position in range(self.problem.cell_count):
            self.scope = self.table_cells + scope_start
            if not self.plan_bucket(order[position], position):
                self.work = INFINITE
                break
            self.tables[position].scope_start = scope_start
            scope_start += self.scope_size
        return 0

    cdef void fill_buckets(self, const i32* order) noexcept nogil:
        """Put each button in the bucket of its first cell in `order`."""
        cdef SparseRows buttons = self.problem.buttons
        cdef i32 position, button, entry
        for position in range(self.problem.cell_count):
            self.positions[order[position]] = position
            self.first_buttons[position] = -1
            self.first_tables[position] = -1
            self.strides[position] = 0
        for button in range(self.problem.button_count):
            position = self.problem.cell_count
            for entry in range(buttons.starts[button], buttons.starts[button + 1]):
                position = min(position, self.positions[buttons.entries[entry].index])
            self.next_buttons[button] = self.first_buttons[position]
            self.first_buttons[position] = button

    cdef bint plan_bucket(self, i32 cell, i32 position) noexcept nogil:
        """Extend the bucket's largest table by its other tables and its buttons, newest first, and fix `cell`."""
        cdef i32 table = self.first_tables[position]
        cdef i32 button = self.first_buttons[position]
        cdef i32 index
        cdef i32 largest_table = table
        cdef i32 source_step = 0
        self.scope_size = 0
        self.table_size = 1
        while table >= 0:
            if self.tables[table].scope_size > self.tables[largest_table].scope_size:
                largest_table = table
            table = self.tables[table].next
        if largest_table >= 0:
            source_step = self.tables[largest_table].step
            for index in range(self.tables[largest_table].scope_size):
                self.assign_stride(self.table_cells[self.tables[largest_table].scope_start + index])

        table = self.first_tables[position]
        while table >= 0 and source_step >= 0:
            if table != largest_table:
                source_step = self.plan_join(source_step, self.tables + table)
            table = self.tables[table].next
        while button >= 0 and source_step >= 0:
            source_step = self.plan_button(source_step, button)
            button = self.next_buttons[button]
        if source_step > 0:  # 0 means that `cell` has no button. The caller checks its residue.
            self.table_size //= self.problem.modulus
            source_step = self.append_step(FIX_CELL, source_step, cell, self.strides[cell], 0)
            if source_step >= 0:
                self.add_table_to_bucket(source_step, cell, position)
        return source_step >= 0

    cdef inline i32 assign_stride(self, i32 cell) noexcept nogil:
        """Add `cell` to the scope if absent. Return its stride, or 0 if the table would exceed MAX_TABLE_SIZE."""
        if not self.strides[cell]:
            if self.table_size * self.problem.modulus > MAX_TABLE_SIZE:
                return 0
            self.strides[cell] = self.table_size
            self.table_size *= self.problem.modulus
            self.scope[self.scope_size] = cell
            self.scope_size += 1
        return self.strides[cell]

    cdef inline i32 plan_join(self, i32 source_step, const BucketTable* table) noexcept nogil:
        cdef i32 index, stride
        cdef i32 first_stride = self.joined_stride_count
        for index in range(table.scope_size):
            stride = self.assign_stride(self.table_cells[table.scope_start + index])
            if not stride:
                return -1
            self.joined_strides[first_stride + index] = stride
        self.joined_stride_count += table.scope_size
        return self.append_step(JOIN_TABLE, source_step, table.step, first_stride, self.steps[table.step].table_size)

    cdef inline i32 plan_button(self, i32 source_step, i32 button) noexcept nogil:
        cdef SparseRows buttons = self.problem.buttons
        cdef i32 entry, stride
        cdef i32 effect = 0
        for entry in range(buttons.starts[button], buttons.starts[button + 1]):
            stride = self.assign_stride(buttons.entries[entry].index)
            if not stride:
                return -1
            effect += stride * buttons.entries[entry].value
        return self.append_step(APPLY_BUTTON, source_step, button, effect, self.problem.modulus)

    cdef inline i32 append_step(
        self, i32 kind, i32 source_step, i32 operand, i32 argument, i64 choice_count
    ) noexcept nogil:
        """Append a step with `choice_count` choices per source entry.

        Return the step's index, or -1 if `total_size` would exceed MAX_TOTAL_TABLE_SIZE.
        """
        cdef i32 min_button_id = self.steps[source_step].min_button_id
        if self.total_size + self.table_size > MAX_TOTAL_TABLE_SIZE:
            return -1
        if kind == APPLY_BUTTON:
            min_button_id = min(min_button_id, self.problem.button_ids[operand])
        elif kind == JOIN_TABLE:
            min_button_id = min(min_button_id, self.steps[operand].min_button_id)
        self.steps[self.step_count] = EliminationStep(
            kind, source_step, operand, argument, self.table_size, <i32>self.total_size, min_button_id, False
        )
        self.step_count += 1
        self.total_size += self.table_size
        self.max_size = max(self.max_size, self.table_size)
        self.work += OPERATIONS_PER_TABLE + self.table_size + choice_count * self.steps[source_step].table_size
        return self.step_count - 1

    cdef inline void add_table_to_bucket(self, i32 step, i32 cell, i32 position) noexcept nogil:
        """Remove `cell` from the scope, and put the table of `step` in the bucket of its first remaining cell."""
        cdef i32 index, other_cell
        cdef i32 size = 0
        cdef i32 next_position = self.problem.cell_count
        for index in range(self.scope_size):
            other_cell = self.scope[index]
            self.strides[other_cell] = 0
            if other_cell != cell:
                self.scope[size] = other_cell
                size += 1
                next_position = min(next_position, self.positions[other_cell])
        self.scope_size = size
        self.steps[step].is_root = not size
        if size:
            self.tables[position] = BucketTable(step, 0, size, self.first_tables[next_position])
            self.first_tables[next_position] = position
