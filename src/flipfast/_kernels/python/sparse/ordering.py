"""Orders the cells of a subproblem for bucket elimination, greedily."""

from heapq import heappop, heappush

from .subproblem import INFINITE, OperationCounter, Subproblem

MAX_SCOPE = 24
_MAX_MEASURED_FACTORS = 64


class CellOrdering:
    def __init__(self, problem: Subproblem, counter: OperationCounter) -> None:
        self._counter = counter
        self._scopes = [[cell for cell, _ in row] for row in problem.buttons]  # The tables follow the buttons.
        self._factors = [dict.fromkeys(button for button, _ in row) for row in problem.cells]
        self._widths = [0] * len(problem.cells)
        self._heap: list[tuple[int, int]] = []
        counter.count += 4 * problem.entry_count
        for cell in range(len(problem.cells)):
            self._update_width(cell)

    def order_greedily(self, sweep_threshold: int) -> list[int] | None:
        """Return the order, or None if a scope would exceed MAX_SCOPE."""
        order: list[int] = []
        is_sweeping = False
        while len(order) < len(self._widths):
            if is_sweeping and self._scopes[-1]:
                cell = min(self._scopes[-1], key=self._widths.__getitem__)
            else:
                cell = self._pop_narrowest_cell()
                is_sweeping = self._widths[cell] > sweep_threshold
            if not self._eliminate_cell(cell):
                return None
            order.append(cell)
        return order

    def _collect_scope(self, cell: int, max_factors: int) -> tuple[int, dict[int, None]]:
        """Return the width of `cell` and the cells of its factors, newest factor first."""
        scope: dict[int, None] = {}
        width = 0
        factor_count = 0
        for factor_count, factor in enumerate(reversed(self._factors[cell]), 1):
            if factor_count > max_factors:
                width = MAX_SCOPE
                break
            scope |= dict.fromkeys(self._scopes[factor][: MAX_SCOPE + 1])
            width = min(len(scope), MAX_SCOPE + 1)
            if width > MAX_SCOPE:
                break
        self._counter.count += 24 + 8 * factor_count + 2 * width
        return width, scope

    def _eliminate_cell(self, cell: int) -> bool:
        width, scope = self._collect_scope(cell, INFINITE)
        if width > MAX_SCOPE:
            return False
        for factor in list(self._factors[cell]):
            for other_cell in self._scopes[factor]:
                del self._factors[other_cell][factor]
        self._widths[cell] = -1
        table_cells = [other_cell for other_cell in scope if other_cell != cell]
        self._scopes.append(table_cells)
        for other_cell in table_cells:
            self._factors[other_cell][len(self._scopes) - 1] = None
            self._update_width(other_cell)
        return True

    def _update_width(self, cell: int) -> None:
        self._widths[cell] = self._collect_scope(cell, _MAX_MEASURED_FACTORS)[0]
        heappush(self._heap, (self._widths[cell], -cell))

    def _pop_narrowest_cell(self) -> int:
        while True:
            width, negated_cell = heappop(self._heap)
            if self._widths[-negated_cell] == width:
                return -negated_cell
