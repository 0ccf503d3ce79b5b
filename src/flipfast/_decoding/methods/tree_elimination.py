"""Solves every board of a narrow puzzle, such as a tree or a strip, by bucket elimination with one plan for all."""

from math import inf, log
from typing import TYPE_CHECKING

import numpy as np

from ..._cached_property import cached_property
from ..._kernels.plans import SparseSettings
from ..._linalg.costs import Costs
from ..._linalg.outputs import Output
from ..._linalg.sparse import SparseMatrix
from ..._types import Array
from ..budget import WORK_PER_OPERATION
from ..problem import DecodingProblem
from .sparse_search import SparseMethod, WorkspacePool

if TYPE_CHECKING:
    from ..._kernels.interface import SparseSearch

_MIN_OPERATIONS_PER_ENTRY = 16  # A lower bound for every plan. Planning is skipped if `max_operations` is too low.
_MAX_UNSPLIT_TABLE_SIZE = 256  # A button may be split if `modulus ** support` exceeds this.
_SUPPORT_OF_COPY = 3  # A copy from `split_buttons` reaches one cell and up to two link equations.
_MAX_TREE_ENTRIES_PER_CELL = 5  # A tree has 3 per cell. A denser matrix is larger and still wide after splitting.


class PlannedPool(WorkspacePool):
    """Workspaces that eliminate all cells by one plan. `operation_count` is infinite if `matrix` is too wide."""

    def __init__(self, problem: DecodingProblem, matrix: SparseMatrix, costs: Costs) -> None:
        super().__init__(problem, matrix, costs)
        workspace = super().create_workspace()
        operation_count = workspace.plan_whole_puzzle()
        self.operation_count = inf if operation_count is None else operation_count
        self.release_workspace(workspace)

    def estimate_board_work(self, work_limit: int) -> int:
        return int(self.operation_count + 1) * WORK_PER_OPERATION

    def create_workspace(self) -> "SparseSearch":
        workspace = super().create_workspace()
        workspace.plan_whole_puzzle()
        return workspace


class TreeElimination(SparseMethod):
    probes_dense_boards = True

    @cached_property
    def _pool(self) -> PlannedPool | None:
        """The pool for `matrix` or for its split form, whichever needs fewer operations. None if both are too wide."""
        problem = self.problem
        pools = [PlannedPool(problem, self.matrix, problem.costs)]
        max_support = max(int(log(_MAX_UNSPLIT_TABLE_SIZE + 0.5, problem.modulus)), _SUPPORT_OF_COPY)
        is_split = self.matrix.count_row_entries() > max_support
        max_entry_count = _MAX_TREE_ENTRIES_PER_CELL * self.matrix.column_count
        if is_split.any() and len(self.matrix.columns) <= max_entry_count:
            pools.append(self.plan_split_matrix(split_buttons(self.matrix, is_split, problem.modulus)))
        pool = min(pools, key=lambda pool: pool.operation_count)
        return pool if pool.operation_count < inf else None

    def plan_split_matrix(self, matrix: SparseMatrix) -> PlannedPool:
        """Return a pool for `matrix`, a result of `split_buttons`. The copies of a button cost 0."""
        costs = self.problem.costs
        button_costs = costs.button_costs or (1,) * self.matrix.row_count
        copy_costs = (0,) * (matrix.row_count - self.matrix.row_count)
        return PlannedPool(self.problem, matrix, costs._replace(button_costs=button_costs + copy_costs))

    def make_settings(self, output: Output, max_operations: int) -> SparseSettings | None:
        if max_operations < _MIN_OPERATIONS_PER_ENTRY * len(self.matrix.columns):
            return None
        if not self._pool or self._pool.operation_count >= max_operations:
            return None
        return SparseSettings(output, max_operations)

    def _extend_residues(self, residues: Array) -> Array:
        assert self._pool is not None
        return np.pad(residues, [(0, 0), (0, self._pool.matrix.column_count - self.matrix.column_count)])


def split_buttons(matrix: SparseMatrix, is_split: Array, modulus: int) -> SparseMatrix:
    """Replace each button in `is_split` by a chain of copies with one cell each, to keep the tables small.

    The button keeps its first cell. Each other cell gets a copy of the button. One new equation per copy forces its
    digit to equal the previous digit in the chain. The copies are numbered after all buttons, so they do not affect the
    tie rule.
    """
    rows = matrix.list_entry_rows()
    [moved_entries] = np.nonzero(is_split[rows] & (np.arange(len(rows)) > matrix.row_starts[rows]))
    copy_count = len(moved_entries)
    rows[moved_entries] = matrix.row_count + np.arange(copy_count)
    links = matrix.column_count + np.arange(copy_count)
    return SparseMatrix.from_unsorted_entries(
        np.concatenate([rows, rows[moved_entries - 1], rows[moved_entries]]),
        np.concatenate([matrix.columns, links, links]),
        np.concatenate([matrix.values, np.full(copy_count, 1), np.full(copy_count, modulus - 1)]),
        (matrix.row_count + copy_count, matrix.column_count + copy_count),
        modulus,
    )
