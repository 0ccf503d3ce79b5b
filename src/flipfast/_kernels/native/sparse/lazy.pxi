# Solves boards by lazy constraint generation.
#
# The relaxation contains only the equations of the active cells. Initially, the wrong cells are active. The relaxation
# splits into components of active cells that share a button, and each component is solved exactly. If the combined mask
# leaves an inactive cell wrong, that cell is activated and its component is solved again. Otherwise the mask is
# optimal. Every optimal mask of the full problem is then optimal for the relaxation, so the mask also obeys the tie
# rule. The relaxation's minimum is a lower bound at every stage.
#
# With multipliers, an inactive cell keeps its Lagrangian term, and the buttons have reduced costs. A cell is then also
# activated if the mask does not minimise its term. Far fewer cells become active, so the components have a small
# elimination width even on boards with more wrong cells.

cdef enum:
    INACTIVE, ACTIVATED, SOLVED  # An activated cell is solved once the mask satisfies its equation.

cdef enum:
    CANDIDATE = 1  # A button of this inactive cell changed in the current round.
    TIED_CANDIDATE = 2  # A button of this inactive cell has several optimal digits.

cdef enum:  # A ratio is a number of operations for each entry of a subproblem.
    CHEAP_ELIMINATION_RATIO = 150
    SHORT_BRANCHING_RATIO = 100
    # With more wrong cells than this, branch and bound succeeds only if its bound is nearly tight, and then quickly.
    MAX_BRANCHING_RESIDUES = 256
    LARGE_BRANCHING_RATIO = 1000


@cython.final
cdef class SparseSearch:
    """The workspace of one thread."""

    cdef list buffers
    cdef SparseSystem system
    cdef Subproblem problem
    cdef OperationCounter counter
    cdef BucketElimination elimination
    cdef BranchAndBound branching
    cdef Multipliers multipliers
    cdef bint uses_multipliers, can_branch, can_eliminate, is_whole_planned
    cdef int output

    cdef const u8* board_residues
    cdef u8* mask
    cdef u8* directions
    cdef i64 cost, branching_gain
    cdef u8* residues  # The residue of each cell after the presses in `mask`.
    cdef u8* cell_states
    cdef u8* candidate_flags
    cdef i32* candidates
    cdef i32 candidate_count
    cdef i32* new_cells
    cdef i32 new_cell_count

    cdef i64 round_number
    cdef i64* visit_rounds  # The last round in which each cell was put in a subproblem.
    cdef i32* local_indices
    # A hash table of the buttons with the same first active cell. The key is the effect on the active cells.
    cdef i32* effect_slots
    cdef i32* old_buttons  # The subproblem's buttons that `mask` presses, including those that `merge_button` removed.
    cdef i32 old_button_count
    cdef i64 old_cost

    def __init__(self, SparseSystem system, check_interrupt):
        cdef Py_ssize_t cell_count = system.cell_count
        self.system = system
        self.problem = Subproblem(system)
        self.counter = OperationCounter()
        self.counter.check_interrupt = check_interrupt
        self.elimination = BucketElimination(system, self.problem, self.counter)
        self.branching = BranchAndBound(system, self.problem, self.counter)
        self.buffers = []
        self.directions = <u8*>allocate_items(self.buffers, system.button_count, 1)
        self.residues = <u8*>allocate_items(self.buffers, cell_count, 1)
        self.cell_states = <u8*>allocate_items(self.buffers, cell_count, 1)
        self.candidate_flags = <u8*>allocate_items(self.buffers, cell_count, 1)
        self.candidates = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.new_cells = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.visit_rounds = <i64*>allocate_items(self.buffers, cell_count, sizeof(i64))
        self.local_indices = <i32*>allocate_items(self.buffers, cell_count, sizeof(i32))
        self.effect_slots = <i32*>allocate_items(self.buffers, 4 * system.max_degree + 8, sizeof(i32))
        self.old_buttons = <i32*>allocate_items(self.buffers, system.button_count, sizeof(i32))

    def search_boards(self, residues, masks, bounds, statuses, settings):
        cdef Py_ssize_t row
        cdef Py_ssize_t row_count = len(statuses)
        cdef Buffer residue_rows = borrow_buffer(residues)
        cdef Buffer status_items = borrow_writable(statuses, row_count)
        cdef Buffer mask_rows = borrow_writable(masks, row_count * self.system.button_count)
        cdef Buffer bound_items = borrow_writable(bounds, row_count * sizeof(i64))
        cdef i64* row_bounds = <i64*>bound_items.start
        cdef i64 max_operations = settings.max_operations
        cdef int sweep_count = settings.sweep_count
        self.output = settings.output
        self.can_branch = settings.can_branch
        self.can_eliminate = settings.can_eliminate
        self.counter.count = 0
        self.counter.next_check = OPERATIONS_PER_INTERRUPT_CHECK
        self.uses_multipliers = sweep_count > 0
        if self.uses_multipliers and self.multipliers is None:
            self.multipliers = Multipliers(self.system, self.counter)
        try:
            with nogil:
                for row in range(row_count):
                    self.counter.limit = self.counter.count + max_operations
                    self.board_residues = residue_rows.start + row * self.system.cell_count
                    self.mask = mask_rows.start + row * self.system.button_count
                    self.start_board()
                    if self.is_whole_planned:
                        status_items.start[row] = self.solve_whole_board()
                    else:
                        status_items.start[row] = self.solve_lazily(row_bounds[row], sweep_count)
                    row_bounds[row] = self.compute_lower_bound()
                    if self.output == FIND_MOVES and status_items.start[row] == SPARSE_SOLVED:
                        memcpy(self.mask, self.directions, self.system.button_count)
        finally:
            self.elimination.release_memory()
        return self.counter.count

    def plan_whole_puzzle(self):
        cdef i32 cell
        self.output = FIND_MOVES  # Buttons of equal cost are not merged, so the plan serves every output.
        cdef Buffer mask = allocate_zeros(self.system.button_count)
        cdef Buffer residues = allocate_zeros(self.system.cell_count)
        self.board_residues = residues.start
        self.mask = mask.start
        self.counter.limit = INFINITE
        with nogil:
            self.start_board()
            memset(self.cell_states, ACTIVATED, self.system.cell_count)
            self.round_number += 1
            self.problem.clear_rows()
            for cell in range(self.system.cell_count):
                if self.visit_rounds[cell] != self.round_number:
                    self.add_component(cell)
            self.elimination.plan.plan_reverse_order()
            self.elimination.plan.improve_plan()
        self.is_whole_planned = True
        return None if self.elimination.plan.work == INFINITE else self.elimination.plan.work

    def write_reduced_costs(self, costs):
        cdef Buffer items = borrow_writable(costs, self.system.button_count * self.system.modulus * sizeof(u32))
        cdef i32 button
        memset(self.cell_states, INACTIVE, self.system.cell_count)
        for button in range(self.system.button_count):
            self.multipliers.reduce_costs(button, self.cell_states, <u32*>items.start + button * self.system.modulus)

    cdef int start_board(self) except -1 nogil:
        self.cost = 0
        self.branching_gain = 0
        self.candidate_count = 0
        self.old_button_count = 0
        memcpy(self.residues, self.board_residues, self.system.cell_count)
        memset(self.cell_states, INACTIVE, self.system.cell_count)
        memset(self.candidate_flags, 0, self.system.cell_count)
        memset(self.mask, 0, self.system.button_count)
        memset(self.directions, 0, self.system.button_count)
        return self.counter.add_operations(self.system.cell_count + self.system.button_count // 8)

    cdef int solve_whole_board(self) except -1 nogil:
        cdef i32 cell
        cdef int status
        for cell in range(self.system.cell_count):
            if self.residues[cell] and self.system.cells.starts[cell] == self.system.cells.starts[cell + 1]:
                return SPARSE_INFEASIBLE
            self.problem.residues[self.local_indices[cell]] = self.residues[cell]
        status = self.elimination.solve_subproblem(self.output)
        if status == SPARSE_SOLVED:
            self.store_solution()
        return status

    cdef int solve_lazily(self, i64 max_cost, int sweep_count) except -1 nogil:
        """Return a SparseStatus. Stop once the lower bound exceeds `max_cost`."""
        cdef i32 cell, index
        cdef int status
        if self.uses_multipliers:
            self.multipliers.optimize_values(self.board_residues, sweep_count)
            self.minimize_reduced_costs()
        for cell in range(self.system.cell_count):
            if self.residues[cell] or self.uses_multipliers:
                self.add_candidate(cell, CANDIDATE)
        while self.activate_candidates():
            self.round_number += 1
            for index in range(self.new_cell_count):
                if self.visit_rounds[self.new_cells[index]] == self.round_number:
                    continue
                self.problem.clear_rows()
                self.add_component(self.new_cells[index])
                status = self.solve_component(max_cost)
                if status != SPARSE_SOLVED:
                    return status
                self.store_solution()
                if self.cost > max_cost and not self.uses_multipliers:
                    return SPARSE_UNFINISHED
        return SPARSE_SOLVED

    cdef void minimize_reduced_costs(self) noexcept nogil:
        """Set each digit of the mask to one of least reduced cost."""
        cdef u32[MAX_MODULUS] costs
        cdef i32 button, digit, best_digit
        for button in range(self.system.button_count):
            best_digit = self.multipliers.reduce_costs(button, self.cell_states, costs)
            self.set_digit(button, best_digit)
            self.directions[button] = self.system.directions[best_digit]
            for digit in range(best_digit + 1, self.system.modulus):
                if not costs[digit]:
                    self.add_tied_button(button)

    cdef inline void add_candidate(self, i32 cell, u8 flag) noexcept nogil:
        if self.cell_states[cell] == INACTIVE:
            if not self.candidate_flags[cell]:
                self.candidates[self.candidate_count] = cell
                self.candidate_count += 1
            self.candidate_flags[cell] |= flag

    cdef void add_tied_button(self, i32 button) noexcept nogil:
        cdef i32 entry
        for entry in range(self.system.buttons.starts[button], self.system.buttons.starts[button + 1]):
            self.add_candidate(self.system.buttons.entries[entry].index, TIED_CANDIDATE)

    cdef i32 activate_candidates(self) noexcept nogil:
        """Activate each candidate that is wrong, is tied or has slack. List them in `new_cells`; return the count."""
        cdef i32 index, cell
        self.new_cell_count = 0
        for index in range(self.candidate_count):
            cell = self.candidates[index]
            if self.residues[cell] or self.candidate_flags[cell] & TIED_CANDIDATE or (
                self.uses_multipliers and self.multipliers.compute_slack(cell, self.mask)
            ):
                self.cell_states[cell] = ACTIVATED
                self.new_cells[self.new_cell_count] = cell
                self.new_cell_count += 1
            self.candidate_flags[cell] = 0
        self.candidate_count = 0
        return self.new_cell_count

    cdef int add_component(self, i32 first_cell) except -1 nogil:
        """Append the component of `first_cell` to the subproblem, with its cells numbered breadth first.

        Stop once `counter.limit` is exceeded, because a button with many cells is scanned from each active cell.
        """
        cdef SparseRows cells = self.system.cells
        cdef i32 cell, entry, degree, slot_count
        cdef i32 index = self.problem.cell_count
        cdef i64 entry_count
        self.old_button_count = 0
        self.old_cost = 0
        self.visit_cell(first_cell)
        while index < self.problem.cell_count:
            cell = self.problem.cell_ids[index]
            degree = cells.starts[cell + 1] - cells.starts[cell]
            slot_count = 8
            while slot_count < 2 * degree:
                slot_count *= 2
            memset(self.effect_slots, -1, slot_count * sizeof(i32))
            entry_count = 0
            for entry in range(cells.starts[cell], cells.starts[cell + 1]):
                entry_count += self.add_button(cells.entries[entry].index, cell, slot_count)
            if self.counter.add_operations(4 * entry_count):
                break
            index += 1
        return 0

    cdef inline i32 visit_cell(self, i32 cell) noexcept nogil:
        """Return the index of `cell` in the subproblem, and append it if necessary."""
        cdef i32 index = self.problem.cell_count
        if self.visit_rounds[cell] != self.round_number:
            self.visit_rounds[cell] = self.round_number
            self.local_indices[cell] = index
            self.problem.cell_ids[index] = cell
            self.problem.residues[index] = self.board_residues[cell]
            self.problem.cell_count += 1
        return self.local_indices[cell]

    cdef inline i32 add_button(self, i32 button, i32 cell, i32 slot_count) noexcept nogil:
        """Add `button` if its first active cell is `cell`. Otherwise visit its first active cell.

        Return the number of entries read.
        """
        cdef SparseRows buttons = self.system.buttons
        cdef SparseRows rows = self.problem.buttons
        cdef i32 entry, index
        cdef i32 start = buttons.starts[button]
        cdef i32 stop = buttons.starts[button + 1]
        cdef i32 local_button = self.problem.button_count
        cdef i32 row_stop = rows.starts[local_button]
        cdef u32 effect_hash = 0
        entry = start
        while not self.cell_states[buttons.entries[entry].index]:
            entry += 1
        if buttons.entries[entry].index != cell:
            self.visit_cell(buttons.entries[entry].index)
            return entry - start + 1
        for entry in range(entry, stop):
            if self.cell_states[buttons.entries[entry].index]:
                index = self.visit_cell(buttons.entries[entry].index)
                rows.entries[row_stop] = SparseEntry(index, buttons.entries[entry].value)
                effect_hash = (effect_hash + <u32>index * MAX_MODULUS + buttons.entries[entry].value) * 2654435761u
                row_stop += 1
        rows.starts[local_button + 1] = row_stop
        if self.mask[button] | self.directions[button]:
            self.old_buttons[self.old_button_count] = button
            self.old_button_count += 1
            self.old_cost += self.system.get_cost(button, self.mask[button])
        if not self.uses_multipliers:
            local_button = self.merge_button(button, self.find_slot(effect_hash >> 8, slot_count))
        if local_button >= 0:
            self.problem.button_count += local_button == self.problem.button_count
            self.problem.button_ids[local_button] = button
            self.fill_costs(button, self.problem.costs + local_button * self.system.modulus)
        return stop - start

    cdef inline i32* find_slot(self, u32 effect_hash, i32 slot_count) noexcept nogil:
        """Return the item of `effect_slots` that refers to a duplicate of the newest row, or an empty item."""
        cdef SparseRows rows = self.problem.buttons
        cdef i32 start = rows.starts[self.problem.button_count]
        cdef i32 length = rows.starts[self.problem.button_count + 1] - start
        cdef i32* slot
        while True:
            slot = self.effect_slots + (effect_hash & (slot_count - 1))
            if slot[0] < 0:
                return slot
            if rows.starts[slot[0] + 1] - rows.starts[slot[0]] == length:
                if are_entries_equal(rows.entries + rows.starts[slot[0]], rows.entries + start, length):
                    return slot
            effect_hash += 1

    cdef inline i32 merge_button(self, i32 button, i32* slot) noexcept nogil:
        """Return the row index for `button`, or -1 if the earlier button in `slot` has the same effect and costs less.

        Among the cheapest buttons with one effect, the smallest optimal mask presses only the last, so `button` takes
        the earlier button's row. It gets a new row if `slot` is empty, or if the costs are equal for FIND_MOVES.
        """
        if slot[0] < 0:
            slot[0] = self.problem.button_count
            return slot[0]
        cdef i32 earlier_button = self.problem.button_ids[slot[0]]
        cdef i64 extra_cost = self.system.button_costs[button] - self.system.button_costs[earlier_button]
        if not extra_cost and self.output == FIND_MOVES:
            return self.problem.button_count
        return slot[0] if extra_cost <= 0 else -1

    cdef inline void fill_costs(self, i32 button, u32* costs) noexcept nogil:
        cdef i32 digit
        if self.uses_multipliers:
            self.multipliers.reduce_costs(button, self.cell_states, costs)
            return
        for digit in range(self.system.modulus):
            costs[digit] = <u32>self.system.get_cost(button, digit)

    cdef int solve_component(self, i64 max_cost) except -1 nogil:
        """Solve `problem` by bucket elimination, and return a SparseStatus.

        If `plan.work` is large, first try branch and bound with a fraction of `plan.work`.
        """
        cdef i64 max_operations
        cdef i64 entry_count = self.problem.count_entries()
        cdef int status
        if self.counter.count > self.counter.limit:  # The component may be incomplete.
            return SPARSE_UNFINISHED
        if not entry_count:  # No button changes this cell.
            return SPARSE_INFEASIBLE
        if not self.can_eliminate:
            return self.try_branching(max_cost, INFINITE)
        self.elimination.plan.plan_reverse_order()
        if self.elimination.plan.work > CHEAP_ELIMINATION_RATIO * entry_count:
            max_operations = min(SHORT_BRANCHING_RATIO * entry_count, self.elimination.plan.work // 4)
            status = self.try_branching(max_cost, max_operations)
            if status != SPARSE_UNFINISHED:
                return status
            self.elimination.plan.improve_plan()
        if self.elimination.plan.work > 16 * SHORT_BRANCHING_RATIO * entry_count:
            max_operations = self.elimination.plan.work // 4
            if self.count_wrong_cells() > MAX_BRANCHING_RESIDUES:
                max_operations = min(max_operations, LARGE_BRANCHING_RATIO * entry_count)
            status = self.try_branching(max_cost, max_operations)
            if status != SPARSE_UNFINISHED:
                return status
        status = self.elimination.solve_subproblem(self.output)
        if status == SPARSE_INFEASIBLE and self.uses_multipliers:
            # Scaled costs may have overflowed the tables, so only a run without costs proves infeasibility.
            memset(self.problem.costs, 0, self.problem.button_count * self.system.modulus * sizeof(u32))
            if self.elimination.solve_subproblem(FIND_FLIPS) != SPARSE_INFEASIBLE:
                return SPARSE_UNFINISHED
        return status

    cdef i32 count_wrong_cells(self) noexcept nogil:
        cdef i32 cell
        cdef i32 count = 0
        for cell in range(self.problem.cell_count):
            count += self.problem.residues[cell] != 0
        return count

    cdef int try_branching(self, i64 max_cost, i64 max_operations) except -1 nogil:
        """Run branch and bound within `max_operations`. Record in `branching_gain` its lower bound minus `old_cost`."""
        cdef i64 operation_limit = self.counter.limit
        cdef i64 other_cost = self.cost - self.old_cost
        if self.uses_multipliers or not self.can_branch:
            return SPARSE_UNFINISHED
        self.counter.limit = min(operation_limit, self.counter.count + max_operations)
        cdef i64 lower_bound = self.old_cost + self.branching_gain
        cdef int status = self.branching.solve_subproblem(self.output, lower_bound, max_cost - other_cost)
        self.counter.limit = operation_limit
        self.branching_gain = self.branching.lower_bound - self.old_cost
        return status

    cdef void store_solution(self) noexcept nogil:
        """Copy the subproblem's solution into the mask, and list the inactive cells that it changes."""
        cdef i32 index, button, digit
        cdef u64 digit_set
        self.branching_gain = 0
        for index in range(self.problem.cell_count):
            self.cell_states[self.problem.cell_ids[index]] = SOLVED
        for index in range(self.old_button_count):
            self.set_digit(self.old_buttons[index], 0)
            self.directions[self.old_buttons[index]] = 0
        for index in range(self.problem.button_count):
            button = self.problem.button_ids[index]
            if self.problem.digits[index]:
                self.set_digit(button, self.problem.digits[index])
            if self.output == FIND_MOVES:
                digit_set = self.problem.digit_sets[index]
                for digit in range(1, self.system.modulus):
                    self.directions[button] |= self.system.directions[digit] * ((digit_set >> digit) & 1)
                if digit_set & (digit_set - 1):
                    self.add_tied_button(button)

    cdef void set_digit(self, i32 button, i32 digit) noexcept nogil:
        cdef SparseRows buttons = self.system.buttons
        cdef i32 entry, cell
        cdef i32 old_digit = self.mask[button]
        cdef i32 modulus = self.system.modulus
        cdef i32 change = REMAINDERS[modulus][modulus + digit - old_digit]
        self.mask[button] = digit
        self.cost += self.system.get_cost(button, digit) - self.system.get_cost(button, old_digit)
        for entry in range(buttons.starts[button], buttons.starts[button + 1]):
            cell = buttons.entries[entry].index
            self.residues[cell] = subtract_product(self.residues[cell], change, buttons.entries[entry].value, modulus)
            self.add_candidate(cell, CANDIDATE)

    cdef i64 compute_lower_bound(self) noexcept nogil:
        """Return the minimum of the last solved relaxation. It equals `cost` if `mask` solves the board."""
        cdef i32 cell
        if not self.uses_multipliers:
            return self.cost + self.branching_gain
        cdef i64 scale = self.multipliers.scale
        cdef i64 bound = scale * self.cost
        for cell in range(self.system.cell_count):
            if self.cell_states[cell] != SOLVED and self.multipliers.cell_minima[cell] < INFINITE // 2:
                bound -= self.multipliers.compute_slack(cell, self.mask)
        return (max(bound, 0) + scale - 1) // scale
