"""Finds some solution of a board by sparse Gaussian elimination, where a dense linear map would be too large."""

from math import gcd
from typing import TYPE_CHECKING

import numpy as np

from .._cached_property import cached_property
from .._linalg.outputs import IMPOSSIBLE
from .._threads import raise_if_cancelled
from .._types import Array
from .budget import MAX_OPERATIONS, WORK_PER_OPERATION
from .problem import DecodingProblem

if TYPE_CHECKING:
    from .._kernels.interface import SparseEchelon

_MIN_WORK_LIMIT = 1 << 36  # Elimination is set-up, not search, so a small `max_nullity` does not limit it.


def create_echelon(problem: DecodingProblem, work_limit: int, prefers_short_rows: bool) -> "SparseEchelon":
    """Return an echelon form of `problem.matrix` into which no button has been inserted."""
    modulus = problem.modulus
    units = [unit for unit in range(modulus) if gcd(unit, modulus) == 1]
    scaling_units = [min(units, key=lambda unit: value * unit % modulus) for value in range(modulus)]
    max_operations = min(work_limit // WORK_PER_OPERATION, MAX_OPERATIONS)
    kernels = problem.system.kernels
    system = problem.sparse_system
    return kernels.SparseEchelon(system, scaling_units, prefers_short_rows, max_operations, raise_if_cancelled)


class SparseElimination:
    def __init__(self, problem: DecodingProblem) -> None:
        self._problem = problem

    @cached_property
    def _echelon(self) -> "SparseEchelon | None":
        """The echelon form of every button, or None if it exceeds the limit on work or memory."""
        if not self._problem.has_matrix:
            return None
        echelon = create_echelon(self._problem, max(self._problem.work_limit, _MIN_WORK_LIMIT), prefers_short_rows=True)
        # Insert short rows first. If a tree's hub were inserted before its leaves, its long row would be added to each
        # leaf's row.
        buttons = self._problem.matrix.count_row_entries().argsort(kind="stable")
        return echelon if echelon.insert_buttons(buttons.astype(np.int32)) else None

    def find_solutions(self, boards: Array) -> "tuple[Array, Array] | None":
        """Return the cost and the packed mask of a solution of each packed board, or IMPOSSIBLE and 0.

        Each solution is for the nearest reachable target. Return None if the elimination exceeds its limits.
        """
        if not self._echelon:
            return None
        digits = np.zeros((len(boards), self._problem.rules.button_grid.cell_count), np.uint8)
        is_solved = np.zeros(len(boards), bool)
        for residues in self._problem.iter_residues(boards):
            for row in np.flatnonzero(~is_solved):
                raise_if_cancelled()
                is_solved[row] = self._echelon.solve_residue(residues[row], digits[row])
        costs = np.where(is_solved, self._problem.costs.compute_totals(digits), IMPOSSIBLE)
        return costs, self._problem.system.mask_codec.from_digits(digits)
