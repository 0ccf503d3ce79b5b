"""Solves a subproblem by branch and bound, which is fast if the subproblem is wide but needs few presses."""

from ...._linalg.outputs import Output
from ...plans import SparseStatus
from .subproblem import INFINITE, OperationCounter, Subproblem

_SHARE_SCALE = 720720
_MAX_BRANCH_DEPTH = 256
_OPERATIONS_PER_BRANCH = 32


class BranchAndBound:
    def __init__(self, problem: Subproblem, counter: OperationCounter, lower_bound: int) -> None:
        button_count = len(problem.buttons)
        self.lower_bound = lower_bound
        self._problem = problem
        self._counter = counter
        self._cell_buttons = [[button for button, _ in row] for row in problem.cells]
        self._residues = [0] * len(problem.cells)
        self._digits = [0] * button_count
        self._is_fixed = [False] * button_count
        self._wrong_counts = [0] * button_count
        self._wrong_cells: set[int] = set()
        self._cost = 0
        self._cost_limit = 0
        self._next_cost_limit = INFINITE
        self._has_solution = False
        self._is_aborted = False
        for cell, residue in enumerate(problem.residues):
            self._set_residue(cell, residue)

    def solve_subproblem(self, output: Output, max_cost: int) -> SparseStatus:
        if (status := self._minimize_cost(max_cost)) is not SparseStatus.SOLVED:
            return status
        if output is Output.MASKS:
            self._minimize_mask()
        elif output is Output.MOVES:
            self._find_digit_sets()
        return SparseStatus.UNFINISHED if self._is_aborted else SparseStatus.SOLVED

    def _minimize_cost(self, max_cost: int) -> SparseStatus:
        cost_limit = self.lower_bound
        increment = 1
        last_operations = 0
        while self.lower_bound <= max_cost:
            start_count = self._counter.count
            has_solution = self._find_completion(cost_limit)
            if self._is_aborted:
                break
            if has_solution:
                self.lower_bound = self._problem.cost
                return SparseStatus.SOLVED
            if self._next_cost_limit == INFINITE:
                return SparseStatus.INFEASIBLE
            if self._counter.count - start_count < 2 * last_operations:
                increment = min(2 * max(increment, self._next_cost_limit - cost_limit), max_cost)
            last_operations = self._counter.count - start_count
            self.lower_bound = self._next_cost_limit
            cost_limit = max(self._next_cost_limit, cost_limit + increment)
        return SparseStatus.UNFINISHED

    def _minimize_mask(self) -> None:
        problem = self._problem
        while self._wrong_cells and not self._is_aborted:
            pressed_buttons = (
                button for button, digit in enumerate(problem.digits) if digit and not self._is_fixed[button]
            )
            first_button = min(pressed_buttons, key=problem.button_ids.__getitem__)
            self._is_fixed = [button_id <= problem.button_ids[first_button] for button_id in problem.button_ids]
            self._counter.count += 2 * len(problem.buttons)
            for digit in range(problem.digits[first_button]):
                self._set_digit(first_button, digit)
                if self._find_completion(self.lower_bound):
                    break
            self._set_digit(first_button, problem.digits[first_button])

    def _find_digit_sets(self) -> None:
        problem = self._problem
        problem.digit_sets = [{0, digit} for digit in problem.digits]
        for button, digit_set in enumerate(problem.digit_sets):
            if self._is_aborted:
                break
            self._is_fixed[button] = True
            for digit in range(1, problem.modulus):
                if digit not in digit_set:
                    self._set_digit(button, digit)
                    if self._find_completion(self.lower_bound):
                        for other_set, other_digit in zip(problem.digit_sets, problem.digits, strict=True):
                            other_set.add(other_digit)
            self._set_digit(button, 0)
            self._is_fixed[button] = digit_set == {0}

    def _find_completion(self, cost_limit: int) -> bool:
        self._cost_limit = cost_limit
        self._next_cost_limit = INFINITE
        self._has_solution = False
        if not self._is_aborted:
            self._search_branches(0)
        return self._has_solution

    def _is_finished(self) -> bool:
        return self._is_aborted or self._cost_limit < self.lower_bound

    def _search_branches(self, depth: int) -> None:
        bound, cell = self._compute_bound()
        self._counter.count += _OPERATIONS_PER_BRANCH
        if self._counter.is_exceeded or depth > _MAX_BRANCH_DEPTH:
            self._is_aborted = True
            return
        if bound > self._cost_limit:
            self._next_cost_limit = min(self._next_cost_limit, bound)
            return
        if cell is None:
            self._problem.digits = self._digits.copy()
            self._problem.cost = self._cost
            self._cost_limit = self._cost - 1
            self._has_solution = True
            return

        tried_buttons = []
        while (button := self._choose_button(cell)) is not None:
            if self._is_finished() or bound > self._cost_limit:
                break
            self._is_fixed[button] = True
            tried_buttons.append(button)
            for digit in range(1, self._problem.modulus):
                if not self._is_finished():
                    self._set_digit(button, digit)
                    self._search_branches(depth + 1)
            self._set_digit(button, 0)
        for button in tried_buttons:
            self._is_fixed[button] = False

    def _compute_share(self, button: int) -> int:
        return self._problem.costs[button][1] * (_SHARE_SCALE // self._wrong_counts[button])

    def _compute_bound(self) -> tuple[int, int | None]:
        """Return a lower bound on the cost, or INFINITE, and the first wrong cell with the fewest unfixed buttons."""
        total = 0
        button_counts = []
        for cell in self._wrong_cells:
            shares = [self._compute_share(button) for button in self._cell_buttons[cell] if not self._is_fixed[button]]
            total += min(shares, default=0)
            button_counts.append((len(shares), cell))
            self._counter.count += 2 * len(self._cell_buttons[cell])
        if not button_counts:
            return self._cost, None
        button_count, cell = min(button_counts)
        return (self._cost - (-total // _SHARE_SCALE) if button_count else INFINITE), cell

    def _choose_button(self, cell: int) -> int | None:
        self._counter.count += len(self._cell_buttons[cell])
        buttons = (button for button in self._cell_buttons[cell] if not self._is_fixed[button])
        button_ids = self._problem.button_ids
        return min(buttons, key=lambda button: (self._compute_share(button), -button_ids[button]), default=None)

    def _set_digit(self, button: int, digit: int) -> None:
        old_digit = self._digits[button]
        self._cost += self._problem.costs[button][digit] - self._problem.costs[button][old_digit]
        self._digits[button] = digit
        for cell, value in self._problem.buttons[button]:
            self._set_residue(cell, (self._residues[cell] - (digit - old_digit) * value) % self._problem.modulus)

    def _set_residue(self, cell: int, residue: int) -> None:
        change = bool(residue) - bool(self._residues[cell])
        self._residues[cell] = residue
        if change:
            for button in self._cell_buttons[cell]:
                self._wrong_counts[button] += change
            self._counter.count += 4 + len(self._cell_buttons[cell])
            self._wrong_cells ^= {cell}
