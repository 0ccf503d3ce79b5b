# Solves a subproblem by branch and bound, which is fast if the subproblem is wide but needs few presses.
#
# Some unfixed button of each wrong cell must be pressed. The search selects the wrong cell with the fewest unfixed
# buttons. It tries each of those buttons with every nonzero digit, and then fixes the button at 0 for the later
# branches. A button's share is its cost divided by the number of wrong cells that it changes. The sum of the wrong
# cells' minimum shares is a lower bound on the remaining cost. `cost_limit` is raised until a solution is found. There
# may be too many optimal masks to enumerate, so ties are resolved by further searches with fixed digits.

cdef enum:
    SHARE_SCALE = 720720  # Divisible by each count up to 16, so common shares are exact.
    MAX_BRANCH_DEPTH = 256
    OPERATIONS_PER_BRANCH = 32


@cython.final
cdef class BranchAndBound:
    cdef list buffers
    cdef Subproblem problem
    cdef OperationCounter counter
    cdef i64* reciprocals  # SHARE_SCALE // count
    cdef i64* button_costs
    cdef u8* residues
    cdef u8* digits
    cdef u8* is_fixed
    cdef i32* wrong_counts  # For each button, the number of wrong cells that it reaches.
    cdef i32* wrong_cells
    cdef i32* wrong_positions
    cdef i32 wrong_cell_count
    cdef i32* fixed_stack
    cdef i32 fixed_count
    cdef i64 cost  # The cost of `digits`.
    cdef i64 cost_limit, next_cost_limit
    cdef i64 lower_bound  # A solution of this cost is optimal, so it ends the search.
    cdef bint has_solution, is_aborted

    def __init__(self, SparseSystem system, Subproblem problem, OperationCounter counter):
        cdef i32 count
        self.problem = problem
        self.counter = counter
        self.buffers = []
        self.reciprocals = <i64*>allocate_items(self.buffers, system.max_support + 1, sizeof(i64))
        self.button_costs = <i64*>allocate_items(self.buffers, system.button_count, sizeof(i64))
        self.residues = <u8*>allocate_items(self.buffers, system.cell_count, 1)
        self.digits = <u8*>allocate_items(self.buffers, system.button_count, 1)
        self.is_fixed = <u8*>allocate_items(self.buffers, system.button_count, 1)
        self.wrong_counts = <i32*>allocate_items(self.buffers, system.button_count, sizeof(i32))
        self.wrong_cells = <i32*>allocate_items(self.buffers, system.cell_count, sizeof(i32))
        self.wrong_positions = <i32*>allocate_items(self.buffers, system.cell_count, sizeof(i32))
        self.fixed_stack = <i32*>allocate_items(self.buffers, system.button_count, sizeof(i32))
        for count in range(1, system.max_support + 1):
            self.reciprocals[count] = SHARE_SCALE // count

    cdef int solve_subproblem(self, int output, i64 lower_bound, i64 max_cost) except -1 nogil:
        """Return a SparseStatus, given a `lower_bound` on the cost. Stop once the bound exceeds `max_cost`.

        Digit 1 must be the cheapest nonzero digit, and digit 0 must cost 0. `self.lower_bound` is a valid bound for
        every returned status.
        """
        self.reset_state(lower_bound)
        cdef int status = self.minimize_cost(max_cost)
        if status != SPARSE_SOLVED:
            return status
        if output == FIND_MASK:
            self.minimize_mask()
        elif output == FIND_MOVES:
            self.find_digit_sets()
        return SPARSE_UNFINISHED if self.is_aborted else SPARSE_SOLVED

    cdef void reset_state(self, i64 lower_bound) noexcept nogil:
        cdef i32 button, cell
        self.problem.index_cells()
        self.lower_bound = lower_bound
        self.is_aborted = False
        self.cost = 0
        self.fixed_count = 0
        self.wrong_cell_count = 0
        for button in range(self.problem.button_count):
            self.button_costs[button] = self.problem.costs[button * self.problem.modulus + 1]
            self.digits[button] = 0
            self.is_fixed[button] = False
            self.wrong_counts[button] = 0
        for cell in range(self.problem.cell_count):
            self.residues[cell] = 0
            self.set_residue(cell, self.problem.residues[cell])

    cdef int minimize_cost(self, i64 max_cost) except -1 nogil:
        """Search with an increasing `cost_limit`, and return a SparseStatus. Stop if `lower_bound` exceeds `max_cost`.

        `increment` at least doubles, up to `max_cost`, whenever a search takes less than twice `last_operations`.
        """
        cdef i64 start_count
        cdef i64 cost_limit = self.lower_bound
        cdef i64 increment = 1
        cdef i64 last_operations = 0
        while self.lower_bound <= max_cost:
            start_count = self.counter.count
            if self.find_completion(cost_limit) and not self.is_aborted:
                self.lower_bound = self.problem.cost
                return SPARSE_SOLVED
            if self.is_aborted:
                break
            if self.next_cost_limit == INFINITE:
                return SPARSE_INFEASIBLE
            if self.counter.count - start_count < 2 * last_operations:
                increment = min(2 * max(increment, self.next_cost_limit - cost_limit), max_cost)
            last_operations = self.counter.count - start_count
            self.lower_bound = self.next_cost_limit
            cost_limit = max(self.next_cost_limit, cost_limit + increment)
        return SPARSE_UNFINISHED

    cdef int minimize_mask(self) except -1 nogil:
        """Fix the buttons in ascending order of `button_ids`, each at the least digit that an optimal mask has."""
        cdef const i32* ids = self.problem.button_ids
        cdef i32 button, first_button, digit
        while self.wrong_cell_count and not self.is_aborted:
            first_button = -1
            for button in range(self.problem.button_count):
                if self.problem.digits[button] and not self.is_fixed[button]:
                    if first_button < 0 or ids[button] < ids[first_button]:
                        first_button = button
            for button in range(self.problem.button_count):
                self.is_fixed[button] |= ids[button] <= ids[first_button]
            self.counter.add_operations(2 * self.problem.button_count)
            for digit in range(self.problem.digits[first_button]):
                self.set_digit(first_button, digit)
                if self.find_completion(self.lower_bound):
                    break
            self.set_digit(first_button, self.problem.digits[first_button])
        return 0

    cdef int find_digit_sets(self) except -1 nogil:
        """Fill `digit_sets`: for each button and each nonzero digit not yet in its set, search for an optimal mask."""
        cdef u64* digit_sets = self.problem.digit_sets
        cdef i32 button, digit
        for button in range(self.problem.button_count):
            digit_sets[button] = 1
        self.add_to_digit_sets()
        for button in range(self.problem.button_count):
            if self.is_aborted:
                break
            self.is_fixed[button] = True
            for digit in range(1, self.problem.modulus):
                if not (digit_sets[button] >> digit) & 1:
                    self.set_digit(button, digit)
                    if self.find_completion(self.lower_bound):
                        self.add_to_digit_sets()
            self.set_digit(button, 0)
            # Later searches skip `button` if no optimal mask presses it.
            self.is_fixed[button] = digit_sets[button] == 1
        return 0

    cdef void add_to_digit_sets(self) noexcept nogil:
        cdef u64* digit_sets = self.problem.digit_sets
        cdef i32 button
        for button in range(self.problem.button_count):
            digit_sets[button] |= <u64>1 << self.problem.digits[button]

    cdef int find_completion(self, i64 cost_limit) except -1 nogil:
        """Store the cheapest completion of `digits` in `problem`. Return False if none is within `cost_limit`."""
        self.cost_limit = cost_limit
        self.next_cost_limit = INFINITE
        self.has_solution = False
        if not self.is_aborted:
            self.search_branches(0)
        return self.has_solution

    cdef inline bint is_finished(self) noexcept nogil:
        return self.is_aborted or self.cost_limit < self.lower_bound

    cdef int search_branches(self, int depth) except -1 nogil:
        cdef i32 button, digit
        cdef i32 cell = -1
        cdef i32 initial_fixed_count = self.fixed_count
        cdef i64 bound = self.compute_bound(&cell)
        if self.counter.add_operations(OPERATIONS_PER_BRANCH) or depth > MAX_BRANCH_DEPTH:
            self.is_aborted = True
            return 0
        if bound > self.cost_limit:
            self.next_cost_limit = min(self.next_cost_limit, bound)
            return 0
        if cell < 0:
            memcpy(self.problem.digits, self.digits, self.problem.button_count)
            self.problem.cost = self.cost
            self.cost_limit = self.cost - 1
            self.has_solution = True
            return 0

        button = self.choose_button(cell)
        while button >= 0 and not self.is_finished() and bound <= self.cost_limit:
            self.is_fixed[button] = True
            self.fixed_stack[self.fixed_count] = button
            self.fixed_count += 1
            for digit in range(1, self.problem.modulus):
                if not self.is_finished():
                    self.set_digit(button, digit)
                    self.search_branches(depth + 1)
            self.set_digit(button, 0)
            button = self.choose_button(cell)
        while self.fixed_count > initial_fixed_count:
            self.fixed_count -= 1
            self.is_fixed[self.fixed_stack[self.fixed_count]] = False
        return 0

    cdef inline i64 compute_bound(self, i32* branch_cell) noexcept nogil:
        """Return a lower bound on the total cost, or INFINITE.

        Set `branch_cell` to the first wrong cell with the fewest unfixed buttons.
        """
        cdef SparseRows cells = self.problem.cells
        cdef const u8* is_fixed = self.is_fixed
        cdef i32 position, cell, entry, button, button_count
        cdef i32 min_button_count = 0
        cdef i64 share, min_share
        cdef i64 share_sum = 0
        cdef i64 entry_count = 0
        cdef bint is_infeasible = False
        for position in range(self.wrong_cell_count):
            cell = self.wrong_cells[position]
            min_share = INFINITE
            button_count = 0
            for entry in range(cells.starts[cell], cells.starts[cell + 1]):
                button = cells.entries[entry].index
                share = self.button_costs[button] * self.reciprocals[self.wrong_counts[button]]
                min_share = min(min_share, share | (<i64>is_fixed[button] << 60))
                button_count += 1 - is_fixed[button]
            entry_count += cells.starts[cell + 1] - cells.starts[cell]
            is_infeasible |= not button_count
            share_sum += min_share if button_count else 0
            if not position or button_count < min_button_count or (
                button_count == min_button_count and cell < branch_cell[0]
            ):
                branch_cell[0] = cell
                min_button_count = button_count
        self.counter.count += 2 * entry_count
        return INFINITE if is_infeasible else self.cost + (share_sum + SHARE_SCALE - 1) // SHARE_SCALE

    cdef inline i32 choose_button(self, i32 cell) noexcept nogil:
        """Return the unfixed button of `cell` with the least share, and then the highest id, or -1."""
        cdef SparseRows cells = self.problem.cells
        cdef const i32* ids = self.problem.button_ids
        cdef i32 entry, button
        cdef i32 best_button = -1
        cdef i64 share
        cdef i64 best_share = INFINITE
        for entry in range(cells.starts[cell], cells.starts[cell + 1]):
            button = cells.entries[entry].index
            if not self.is_fixed[button]:
                share = self.button_costs[button] * self.reciprocals[self.wrong_counts[button]]
                if share < best_share or (share == best_share and ids[button] > ids[best_button]):
                    best_button = button
                    best_share = share
        self.counter.count += cells.starts[cell + 1] - cells.starts[cell]
        return best_button

    cdef void set_digit(self, i32 button, i32 digit) noexcept nogil:
        cdef SparseRows buttons = self.problem.buttons
        cdef i32 entry, cell
        cdef i32 modulus = self.problem.modulus
        cdef i32 change = REMAINDERS[modulus][modulus + digit - self.digits[button]]
        cdef const u32* costs = self.problem.costs + button * modulus
        self.cost += <i64>costs[digit] - costs[self.digits[button]]
        self.digits[button] = digit
        for entry in range(buttons.starts[button], buttons.starts[button + 1]):
            cell = buttons.entries[entry].index
            self.set_residue(cell, subtract_product(self.residues[cell], change, buttons.entries[entry].value, modulus))

    cdef inline void set_residue(self, i32 cell, u8 residue) noexcept nogil:
        cdef SparseRows cells = self.problem.cells
        cdef i32 entry, last_cell
        cdef i32 change = (residue != 0) - (self.residues[cell] != 0)
        self.residues[cell] = residue
        if not change:
            return
        for entry in range(cells.starts[cell], cells.starts[cell + 1]):
            self.wrong_counts[cells.entries[entry].index] += change
        self.counter.count += 4 + cells.starts[cell + 1] - cells.starts[cell]
        self.wrong_cell_count += change
        if change > 0:
            self.wrong_positions[cell] = self.wrong_cell_count - 1
            self.wrong_cells[self.wrong_cell_count - 1] = cell
        else:
            last_cell = self.wrong_cells[self.wrong_cell_count]
            self.wrong_positions[last_cell] = self.wrong_positions[cell]
            self.wrong_cells[self.wrong_positions[cell]] = last_cell
