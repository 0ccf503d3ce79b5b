"""Proves minima of denser boards by lazy constraint generation with Lagrange multipliers.

_kernels/native/sparse/multipliers.pxi computes the multipliers. Their bound is weak where neighbouring cells share most
of their buttons, so the difference of two such equations is added as a redundant equation.
"""

from typing import NamedTuple

import numpy as np

from ..._cached_property import cached_property
from ..._kernels.plans import TEMPERATURE_COUNT, SparseSettings
from ..._linalg.outputs import Output
from ..._linalg.sparse import SparseMatrix
from ..._types import Array
from ..budget import WORK_PER_OPERATION, Budget
from .sparse_search import SparseMethod, WorkspacePool

_OPERATIONS_PER_DIGIT_PAIR = 6  # The operations of one sweep, per matrix entry and pair of digits.
_MAX_SWEEP_COUNT = 256
_MAX_MARGIN_SWEEP_COUNT = 8  # Ordering the buttons needs less accuracy than a proof.
_MAX_MULTIPLIER_COUNT = 1 << 25  # Each multiplier takes 8 bytes.
_MAX_PAIRED_SUPPORT = 32  # A button with more cells is ignored when pairs of cells are compared.
_MAX_CELL_PAIRS = 1 << 23
_MAX_ENTRY_GROWTH = 3  # The redundant equations have at most this many times the entries of the matrix.


class ExtendedMatrix(NamedTuple):
    """A matrix with more cells. New cell i is cell `minuends[i]` minus cell `subtrahends[i]`."""

    matrix: SparseMatrix
    minuends: Array
    subtrahends: Array


class LagrangianRelaxation(SparseMethod):
    @cached_property
    def _extended_matrix(self) -> ExtendedMatrix:
        return add_difference_equations(self.matrix, self.problem.modulus)

    @cached_property
    def _pool(self) -> WorkspacePool:
        return WorkspacePool(self.problem, self._extended_matrix.matrix, self.problem.costs)

    def make_settings(self, output: Output, max_operations: int) -> SparseSettings | None:
        """Return settings that spend at most half of `max_operations` on sweeps, or None if no sweep fits.

        `matrix` is checked first, because building `_extended_matrix` is slow.
        """
        if not self._count_sweeps(self.matrix, max_operations // 2):
            return None
        sweep_count = self._count_sweeps(self._extended_matrix.matrix, max_operations // 2)
        return SparseSettings(output, max_operations, sweep_count) if sweep_count else None

    def _count_sweeps(self, matrix: SparseMatrix, max_operations: int) -> int:
        """Return how many sweeps at each temperature fit in `max_operations`."""
        multiplier_count = max(len(matrix.columns), 1) * self.problem.modulus
        if multiplier_count > _MAX_MULTIPLIER_COUNT:
            return 0
        operations_per_sweep = _OPERATIONS_PER_DIGIT_PAIR * multiplier_count * self.problem.modulus
        # A sweep moves information by at least one button, so a small matrix converges in few sweeps.
        max_sweep_count = min(_MAX_SWEEP_COUNT, matrix.row_count // TEMPERATURE_COUNT + 1)
        return min(max_operations // (TEMPERATURE_COUNT * operations_per_sweep), max_sweep_count)

    def compute_reduced_costs(self, residue: Array, work_limit: int, budget: Budget) -> "Array | None":
        """Return the reduced cost of each digit of each button for one board, or None if `work_limit` is too low."""
        if not (settings := self.make_settings(Output.FLIPS, work_limit // WORK_PER_OPERATION)):
            return None
        settings = SparseSettings(Output.FLIPS, 0, min(settings.sweep_count, _MAX_MARGIN_SWEEP_COUNT))
        reduced_costs = np.empty((self.matrix.row_count, self.problem.modulus), np.uint32)
        outputs = np.empty((1, self.matrix.row_count), np.uint8), np.zeros(1, np.int64), np.empty(1, np.uint8)
        workspace = self._pool.acquire_workspace()
        operation_count = workspace.search_boards(self._extend_residues(residue[None]), *outputs, settings)
        workspace.write_reduced_costs(reduced_costs)
        self._pool.release_workspace(workspace)
        budget.record_work(operation_count * WORK_PER_OPERATION)
        return reduced_costs

    def _extend_residues(self, residues: Array) -> Array:
        modulus = self.problem.modulus
        _, minuends, subtrahends = self._extended_matrix
        differences = (residues[:, minuends] + modulus - residues[:, subtrahends]) % modulus
        return np.ascontiguousarray(np.hstack([residues, differences]))


def add_difference_equations(matrix: SparseMatrix, modulus: int) -> ExtendedMatrix:
    """Return `matrix` extended by differences of two cells' equations, sparsest first.

    A difference is added only if it has fewer buttons than each of the two equations.
    """
    minuends, subtrahends, shared_counts = _count_shared_buttons(matrix)
    degrees = np.bincount(matrix.columns, minlength=matrix.column_count)
    new_degrees = degrees[minuends] + degrees[subtrahends] - 2 * shared_counts
    [pairs] = np.nonzero((new_degrees > 0) & (new_degrees < np.minimum(degrees[minuends], degrees[subtrahends])))
    pairs = pairs[new_degrees[pairs].argsort(kind="stable")]
    pairs = pairs[new_degrees[pairs].cumsum() <= _MAX_ENTRY_GROWTH * len(matrix.columns)]

    by_cell = matrix.build_transpose()
    minuend_rows = by_cell.select_rows(minuends[pairs])
    subtrahend_rows = by_cell.select_rows(subtrahends[pairs])
    new_cells = matrix.column_count + np.concatenate(
        [minuend_rows.list_entry_rows(), subtrahend_rows.list_entry_rows()]
    )
    extended_matrix = SparseMatrix.from_unsorted_entries(
        np.concatenate([matrix.list_entry_rows(), minuend_rows.columns, subtrahend_rows.columns]),
        np.concatenate([matrix.columns, new_cells]),
        np.concatenate([matrix.values, minuend_rows.values, modulus - subtrahend_rows.values]),
        (matrix.row_count, matrix.column_count + len(pairs)),
        modulus,
    )
    return ExtendedMatrix(extended_matrix, minuends[pairs], subtrahends[pairs])


def _count_shared_buttons(matrix: SparseMatrix) -> tuple[Array, Array, Array]:
    """Return pairs of cells, and for each pair the number of buttons that add the same amount to both."""
    supports = matrix.count_row_entries().astype(np.int64)
    supports[supports > _MAX_PAIRED_SUPPORT] = 0
    keys = [np.zeros(0, np.int64)]
    if supports @ supports // 2 <= _MAX_CELL_PAIRS:
        rows = matrix.list_entry_rows()
        for distance in range(1, int(supports.max())):
            is_paired = (rows[:-distance] == rows[distance:]) & (supports[rows[distance:]] > 0)
            [entries] = np.nonzero(is_paired & (matrix.values[:-distance] == matrix.values[distance:]))
            first_cells = matrix.columns[entries].astype(np.int64)
            keys.append(first_cells * matrix.column_count + matrix.columns[entries + distance])
    pair_keys, counts = np.unique(np.concatenate(keys), return_counts=True)
    return pair_keys // matrix.column_count, pair_keys % matrix.column_count, counts
