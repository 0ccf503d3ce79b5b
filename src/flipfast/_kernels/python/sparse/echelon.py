"""Finds some solution of a sparse system modulo any number, by inserting its buttons into an echelon form."""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from ...._types import Array
from .subproblem import SparseRow, SparseSystem

_MAX_ECHELON_ITEMS = 1 << 25
_OPERATIONS_PER_ROW = 16
_OPERATIONS_PER_ITEM = 4


class _EchelonRow(NamedTuple):
    button: int
    multiple: int
    terms: SparseRow
    entries: SparseRow


class _SparseAccumulator:
    def __init__(self, modulus: int) -> None:
        self.digits: dict[int, int] = {}
        self._modulus = modulus
        self._heap: list[int] = []

    def add_entries(self, entries: SparseRow, multiple: int) -> None:
        for index, value in entries:
            if index not in self.digits:
                heappush(self._heap, index)
            self.digits[index] = (self.digits.get(index, 0) + multiple * value) % self._modulus

    def find_lead(self) -> int | None:
        while self._heap and not self.digits[self._heap[0]]:
            del self.digits[heappop(self._heap)]
        return self._heap[0] if self._heap else None


class SparseEchelon:
    def __init__(
        self,
        system: SparseSystem,
        units: Sequence[int],
        prefers_short_rows: bool,
        max_operations: int,
        check_interrupt: Callable[[], None],
    ) -> None:
        self._system = system
        self._modulus = system.modulus
        self._units = units
        self._prefers_short_rows = prefers_short_rows
        self._max_operations = max_operations
        self._ranks = _rank_cells(system)
        self._rows: list[_EchelonRow] = []
        self._pivots: dict[int, int] = {}
        self._pending: list[tuple[int, int]] = []
        self._operation_count = 0
        self._item_count = 0

    def get_operation_count(self) -> int:
        return self._operation_count

    def insert_buttons(self, buttons: Array) -> bool:
        return all(map(self._insert_button, buttons.tolist()))

    def _insert_button(self, button: int) -> bool:
        entries = tuple((self._ranks[cell], value) for cell, value in self._system.buttons[button])
        vector = _SparseAccumulator(self._modulus)
        vector.add_entries(entries, 1)
        self._reduce_vector(vector, button, 1, [], max(vector.digits, default=0))
        while self._pending and self._is_within_limits():
            term = self._pending.pop()
            vector = _SparseAccumulator(self._modulus)
            self._add_term(vector, term)
            self._reduce_vector(vector, button, 0, [term], max(vector.digits))
        return self._is_within_limits()

    def _is_within_limits(self) -> bool:
        return self._operation_count <= self._max_operations and self._item_count <= _MAX_ECHELON_ITEMS

    def _add_term(self, vector: _SparseAccumulator, term: tuple[int, int]) -> None:
        entries = self._rows[term[0]].entries
        vector.add_entries(entries, term[1])
        self._operation_count += _OPERATIONS_PER_ROW + _OPERATIONS_PER_ITEM * len(entries)

    def _reduce_vector(
        self, vector: _SparseAccumulator, button: int, multiple: int, terms: list[tuple[int, int]], max_rank: int
    ) -> None:
        while (lead := vector.find_lead()) is not None and self._operation_count <= self._max_operations:
            value = vector.digits[lead]
            pivot = self._pivots.get(lead)
            if pivot is None or self._should_replace_pivot(self._rows[pivot].entries, value, max_rank):
                entries = tuple(sorted(entry for entry in vector.digits.items() if entry[1]))
                self._store_pivot(_EchelonRow(button, multiple, tuple(terms), entries))
                return
            pivot_entries = self._rows[pivot].entries
            terms.append((pivot, self._modulus - value // pivot_entries[0][1]))
            self._add_term(vector, terms[-1])
            max_rank = max(max_rank, pivot_entries[-1][0])

    def _should_replace_pivot(self, pivot_entries: SparseRow, value: int, max_rank: int) -> bool:
        pivot_value = pivot_entries[0][1]
        if self._prefers_short_rows and max_rank < pivot_entries[-1][0]:
            return value * self._units[value] % self._modulus <= pivot_value
        return value < pivot_value

    def _store_pivot(self, row: _EchelonRow) -> None:
        lead, value = row.entries[0]
        unit = self._units[value]
        terms, entries = (
            tuple((index, digit * unit % self._modulus) for index, digit in items) for items in (row.terms, row.entries)
        )
        if lead in self._pivots:
            self._pending.append((self._pivots[lead], 1))
        if entries[0][1] > 1:
            self._pending.append((len(self._rows), self._modulus // entries[0][1]))
        self._pivots[lead] = len(self._rows)
        self._rows.append(_EchelonRow(row.button, row.multiple * unit, terms, entries))
        self._item_count += len(terms) + len(entries)
        self._operation_count += _OPERATIONS_PER_ROW + _OPERATIONS_PER_ITEM * (len(terms) + len(entries))

    def solve_residue(self, residue: Array, mask: Array) -> bool:
        mask[:] = 0
        vector = _SparseAccumulator(self._modulus)
        vector.add_entries(tuple(zip(self._ranks, residue.tolist(), strict=True)), 1)
        multiples = [0] * len(self._rows)
        while (lead := vector.find_lead()) is not None:
            if (pivot := self._pivots.get(lead)) is None:
                return False
            multiples[pivot], remainder = divmod(vector.digits[lead], self._rows[pivot].entries[0][1])
            if remainder:
                return False
            vector.add_entries(self._rows[pivot].entries, -multiples[pivot])
        for row in reversed(self._rows):
            if multiple := multiples.pop() % self._modulus:
                mask[row.button] = (int(mask[row.button]) + multiple * row.multiple) % self._modulus
                for earlier_row, value in row.terms:
                    multiples[earlier_row] += multiple * value
        return True


def _rank_cells(system: SparseSystem) -> list[int]:
    """Return the position of each cell in reverse breadth-first order."""
    ranks = [-1] * len(system.cells)
    is_visited = [False] * len(system.buttons)
    next_rank = len(ranks) - 1
    for root in range(len(ranks)):
        queue = [root]
        for cell in queue:
            if ranks[cell] < 0:
                ranks[cell] = next_rank
                next_rank -= 1
                for button, _ in system.cells[cell]:
                    if not is_visited[button]:
                        is_visited[button] = True
                        queue += (other_cell for other_cell, _ in system.buttons[button])
    return ranks
