"""Solves boards by lazy constraint generation."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...._cached_property import cached_property
from ...._linalg.outputs import Output
from ...._types import Array
from ...plans import SparseSettings, SparseStatus
from .branching import BranchAndBound
from .elimination import BucketElimination
from .plan import EliminationPlan, improve_plan, plan_reverse_order
from .subproblem import INFINITE, OperationCounter, SparseRow, SparseSystem, Subproblem

if TYPE_CHECKING:
    from .multipliers import Multipliers

_CHEAP_ELIMINATION_RATIO = 150
_SHORT_BRANCHING_RATIO = 100
_MAX_BRANCHING_RESIDUES = 256
_LARGE_BRANCHING_RATIO = 1000


class SparseSearch:
    def __init__(self, system: SparseSystem, check_interrupt: Callable[[], None]) -> None:
        self._system = system
        self._counter = OperationCounter()
        self._whole_puzzle: tuple[Subproblem, EliminationPlan] | None = None

    @cached_property
    def _multipliers(self) -> "Multipliers":
        from .multipliers import Multipliers  # This imports NumPy.

        return Multipliers(self._system, self._counter)

    def search_boards(
        self, residues: Array, masks: Array, bounds: Array, statuses: Array, settings: SparseSettings
    ) -> int:
        self._counter.count = 0
        multipliers = self._multipliers if settings.sweep_count else None
        for row, board_residues in enumerate(residues):
            self._counter.limit = self._counter.count + settings.max_operations
            relaxation = _Relaxation(self._system, self._counter, board_residues.tolist(), settings, multipliers)
            if self._whole_puzzle:
                status = relaxation.solve_whole_board(*self._whole_puzzle)
            else:
                status = relaxation.solve_lazily(int(bounds[row]))
            has_moves = settings.output is Output.MOVES and status is SparseStatus.SOLVED
            masks[row] = relaxation.directions if has_moves else relaxation.mask
            bounds[row] = relaxation.compute_lower_bound()
            statuses[row] = status
        return self._counter.count

    def plan_whole_puzzle(self) -> int | None:
        self._counter.limit = INFINITE
        residues = [0] * len(self._system.cells)
        relaxation = _Relaxation(self._system, self._counter, residues, SparseSettings(Output.MOVES, INFINITE), None)
        problem = relaxation.build_whole_problem()
        plan = improve_plan(plan_reverse_order(problem, self._counter), problem, self._counter)
        self._whole_puzzle = problem, plan
        return None if plan.work == INFINITE else plan.work

    def write_reduced_costs(self, costs: Array) -> None:
        for button in range(len(costs)):
            costs[button] = self._multipliers.reduce_costs(button, lambda cell: False)


class _Relaxation:
    """The active cells of one board, and the optimal mask of their equations."""

    def __init__(
        self,
        system: SparseSystem,
        counter: OperationCounter,
        residues: list[int],
        settings: SparseSettings,
        multipliers: "Multipliers | None",
    ) -> None:
        self.mask = [0] * len(system.buttons)
        self.directions = [0] * len(system.buttons)
        self._system = system
        self._counter = counter
        self._settings = settings
        self._multipliers = multipliers
        self._board_residues = residues
        self._residues = residues.copy()
        self._cost = 0
        self._branching_gain = 0
        self._active_cells: set[int] = set()
        self._solved_cells: set[int] = set()
        self._candidates: dict[int, bool] = {}  # For each inactive cell to check, whether it has a tied button.
        self._local_indices: dict[int, int] = {}  # The cells that have been put in a subproblem in this round.
        self._old_buttons: list[int] = []
        counter.count += len(system.cells) + len(system.buttons) // 8

    def build_whole_problem(self) -> Subproblem:
        problem = Subproblem(self._system.modulus)
        self._active_cells.update(range(len(self._system.cells)))
        for cell in range(len(self._system.cells)):
            if cell not in self._local_indices:
                self._add_component(problem, cell)
        return problem

    def solve_whole_board(self, problem: Subproblem, plan: EliminationPlan) -> SparseStatus:
        if any(residue and not row for residue, row in zip(self._residues, self._system.cells, strict=True)):
            return SparseStatus.INFEASIBLE
        problem.residues = [self._residues[cell] for cell in problem.cell_ids]
        status = BucketElimination(problem, plan, self._counter).solve_subproblem(self._settings.output)
        if status is SparseStatus.SOLVED:
            self._store_solution(problem)
        return status

    def solve_lazily(self, max_cost: int) -> SparseStatus:
        if self._multipliers:
            self._multipliers.optimize_values(self._board_residues, self._settings.sweep_count)
            self._minimize_reduced_costs()
        for cell, residue in enumerate(self._residues):
            if residue or self._multipliers:
                self._add_candidate(cell, is_tied=False)
        while new_cells := self._activate_candidates():
            self._local_indices = {}
            for cell in new_cells:
                if cell in self._local_indices:
                    continue
                problem = Subproblem(self._system.modulus)
                self._add_component(problem, cell)
                if (status := self._solve_component(problem, max_cost)) is not SparseStatus.SOLVED:
                    return status
                self._store_solution(problem)
                if self._cost > max_cost and not self._multipliers:
                    return SparseStatus.UNFINISHED
        return SparseStatus.SOLVED

    def _list_digit_costs(self, button: int) -> list[int]:
        if self._multipliers:
            return self._multipliers.reduce_costs(button, self._active_cells.__contains__)
        return self._system.list_digit_costs(button)

    def _minimize_reduced_costs(self) -> None:
        for button in range(len(self.mask)):
            costs = self._list_digit_costs(button)
            self._set_digit(button, costs.index(0))
            self.directions[button] = self._system.directions[self.mask[button]]
            if costs.count(0) > 1:
                self._add_tied_button(button)

    def _add_candidate(self, cell: int, is_tied: bool) -> None:
        if cell not in self._active_cells:
            self._candidates[cell] = is_tied or self._candidates.get(cell, False)

    def _add_tied_button(self, button: int) -> None:
        for cell, _ in self._system.buttons[button]:
            self._add_candidate(cell, is_tied=True)

    def _activate_candidates(self) -> list[int]:
        multipliers = self._multipliers
        new_cells = [
            cell
            for cell, is_tied in self._candidates.items()
            if is_tied or self._residues[cell] or (multipliers and multipliers.compute_slack(cell, self.mask))
        ]
        self._active_cells.update(new_cells)
        self._candidates = {}
        return new_cells

    def _add_component(self, problem: Subproblem, first_cell: int) -> None:
        """Append the component of `first_cell` to `problem`, with its cells numbered breadth first."""
        self._old_buttons = []
        index = len(problem.cell_ids)
        self._visit_cell(problem, first_cell)
        while index < len(problem.cell_ids):
            cell = problem.cell_ids[index]
            buttons_by_effect: dict[SparseRow, int] = {}
            for button, _ in self._system.cells[cell]:
                self._counter.count += 4 * self._add_button(problem, button, cell, buttons_by_effect)
            if self._counter.is_exceeded:
                break
            index += 1

    def _visit_cell(self, problem: Subproblem, cell: int) -> int:
        if cell not in self._local_indices:
            self._local_indices[cell] = len(problem.cell_ids)
            problem.cell_ids.append(cell)
            problem.residues.append(self._board_residues[cell])
        return self._local_indices[cell]

    def _add_button(self, problem: Subproblem, button: int, cell: int, buttons_by_effect: dict[SparseRow, int]) -> int:
        """Add `button` if its first active cell is `cell`. Otherwise visit its first active cell.

        Return the number of entries read.
        """
        row = self._system.buttons[button]
        first_entry = next(entry for entry, (other_cell, _) in enumerate(row) if other_cell in self._active_cells)
        if row[first_entry][0] != cell:
            self._visit_cell(problem, row[first_entry][0])
            return first_entry + 1
        effect = tuple((self._visit_cell(problem, other), value) for other, value in row if other in self._active_cells)
        if self.mask[button] or self.directions[button]:
            self._old_buttons.append(button)

        new_index = len(problem.buttons)
        index = new_index if self._multipliers else buttons_by_effect.setdefault(effect, new_index)
        if index != new_index:
            extra_cost = self._system.button_costs[button] - self._system.button_costs[problem.button_ids[index]]
            if extra_cost > 0:
                return len(row)
            if extra_cost or self._settings.output is not Output.MOVES:
                problem.button_ids[index] = button
                problem.costs[index] = self._list_digit_costs(button)
                return len(row)
        problem.buttons.append(effect)
        problem.button_ids.append(button)
        problem.costs.append(self._list_digit_costs(button))
        return len(row)

    def _solve_component(self, problem: Subproblem, max_cost: int) -> SparseStatus:
        entry_count = problem.entry_count
        if self._counter.is_exceeded:  # The component may be incomplete.
            return SparseStatus.UNFINISHED
        if not entry_count:
            return SparseStatus.INFEASIBLE
        if not self._settings.can_eliminate:
            return self._try_branching(problem, max_cost, INFINITE)
        plan = plan_reverse_order(problem, self._counter)
        if plan.work > _CHEAP_ELIMINATION_RATIO * entry_count:
            status = self._try_branching(problem, max_cost, min(_SHORT_BRANCHING_RATIO * entry_count, plan.work // 4))
            if status is not SparseStatus.UNFINISHED:
                return status
            plan = improve_plan(plan, problem, self._counter)
        if plan.work > 16 * _SHORT_BRANCHING_RATIO * entry_count:
            max_operations = plan.work // 4
            if sum(map(bool, problem.residues)) > _MAX_BRANCHING_RESIDUES:
                max_operations = min(max_operations, _LARGE_BRANCHING_RATIO * entry_count)
            if (status := self._try_branching(problem, max_cost, max_operations)) is not SparseStatus.UNFINISHED:
                return status
        status = BucketElimination(problem, plan, self._counter).solve_subproblem(self._settings.output)
        if status is SparseStatus.INFEASIBLE and self._multipliers:
            problem.costs = [[0] * problem.modulus] * len(problem.buttons)
            if BucketElimination(problem, plan, self._counter).solve_subproblem(Output.FLIPS) is not status:
                return SparseStatus.UNFINISHED
        return status

    def _try_branching(self, problem: Subproblem, max_cost: int, max_operations: int) -> SparseStatus:
        if self._multipliers or not self._settings.can_branch:
            return SparseStatus.UNFINISHED
        old_cost = sum(self._system.list_digit_costs(button)[self.mask[button]] for button in self._old_buttons)
        operation_limit = self._counter.limit
        self._counter.limit = min(operation_limit, self._counter.count + max_operations)
        branching = BranchAndBound(problem, self._counter, old_cost + self._branching_gain)
        status = branching.solve_subproblem(self._settings.output, max_cost - (self._cost - old_cost))
        self._counter.limit = operation_limit
        self._branching_gain = branching.lower_bound - old_cost
        return status

    def _store_solution(self, problem: Subproblem) -> None:
        self._branching_gain = 0
        self._solved_cells.update(problem.cell_ids)
        for button in self._old_buttons:
            self._set_digit(button, 0)
            self.directions[button] = 0
        for index, button in enumerate(problem.button_ids):
            if problem.digits[index]:
                self._set_digit(button, problem.digits[index])
            if self._settings.output is Output.MOVES:
                for digit in problem.digit_sets[index]:
                    self.directions[button] |= self._system.directions[digit]
                if len(problem.digit_sets[index]) > 1:
                    self._add_tied_button(button)

    def _set_digit(self, button: int, digit: int) -> None:
        system = self._system
        old_digit = self.mask[button]
        self.mask[button] = digit
        self._cost += system.button_costs[button] * (system.press_counts[digit] - system.press_counts[old_digit])
        for cell, value in system.buttons[button]:
            self._residues[cell] = (self._residues[cell] - (digit - old_digit) * value) % system.modulus
            self._add_candidate(cell, is_tied=False)

    def compute_lower_bound(self) -> int:
        if not (multipliers := self._multipliers):
            return self._cost + self._branching_gain
        cells = filter(multipliers.is_satisfiable, set(range(len(self._residues))) - self._solved_cells)
        slack = sum(multipliers.compute_slack(cell, self.mask) for cell in cells)
        return max(self._cost - slack // multipliers.scale, 0)
