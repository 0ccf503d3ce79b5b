"""Defines what the sparse kernels share: a matrix with its transpose, a subproblem, and a counter of work."""

from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias

from ...._cached_property import cached_property
from ...._linalg.costs import Costs

if TYPE_CHECKING:
    from ...._linalg.sparse import SparseMatrix

INFINITE = 1 << 60
UNREACHABLE = 1 << 31

SparseRow: TypeAlias = tuple[tuple[int, int], ...]  # Each entry is an index and a value.


def transpose_rows(rows: list[SparseRow], column_count: int) -> list[SparseRow]:
    columns: list[list[tuple[int, int]]] = [[] for _ in range(column_count)]
    for index, row in enumerate(rows):
        for column, value in row:
            columns[column].append((index, value))
    return list(map(tuple, columns))


class OperationCounter:
    def __init__(self) -> None:
        self.count = 0
        self.limit = INFINITE

    @property
    def is_exceeded(self) -> bool:
        return self.count > self.limit


class SparseSystem:
    def __init__(self, matrix: "SparseMatrix", costs: Costs) -> None:
        entries = tuple(zip(matrix.columns.tolist(), matrix.values.tolist(), strict=True))
        self.modulus = costs.states
        self.buttons = [entries[start:stop] for start, stop in pairwise(matrix.row_starts.tolist())]
        self.cells = transpose_rows(self.buttons, matrix.column_count)
        self.button_costs = costs.button_costs or (1,) * len(self.buttons)
        self.press_counts = costs.press_counts
        self.directions = costs.move_directions

    def list_digit_costs(self, button: int) -> list[int]:
        return [self.button_costs[button] * press_count for press_count in self.press_counts]


class Subproblem:
    """The equations of some cells, and their buttons. A solver fills `cost`, `digits` and `digit_sets`."""

    def __init__(self, modulus: int) -> None:
        self.modulus = modulus
        self.cell_ids: list[int] = []
        self.residues: list[int] = []
        self.button_ids: list[int] = []
        self.buttons: list[SparseRow] = []
        self.costs: list[list[int]] = []
        self.cost = 0
        self.digits: list[int] = []
        self.digit_sets: list[set[int]] = []

    @cached_property
    def entry_count(self) -> int:
        return sum(map(len, self.buttons))

    @cached_property
    def cells(self) -> list[SparseRow]:
        return transpose_rows(self.buttons, len(self.cell_ids))
