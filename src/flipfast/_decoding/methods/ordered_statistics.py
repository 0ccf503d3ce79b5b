"""Finds a cheap solution of an unproven board by ordered statistics decoding.

The Lagrange multipliers give each button a best digit, and a margin by which it is best. Those digits leave a few cells
wrong, which are corrected by Gaussian elimination on the buttons with the smallest margins.
"""

import numpy as np

from ..._types import Array
from ..budget import WORK_PER_OPERATION, Budget
from ..method import SearchOptions
from ..problem import DecodingProblem
from ..result import DecodingResult
from ..sparse_elimination import create_echelon
from .lagrangian import LagrangianRelaxation

_CHUNK_COUNT = 32  # The buttons are inserted in this many chunks, until the residue can be solved.


class OrderedStatistics:
    probes_dense_boards = False

    def __init__(self, problem: DecodingProblem) -> None:
        self._problem = problem
        self._relaxation = LagrangianRelaxation(problem)

    def search_boards(
        self, boards: Array, rows: Array, result: DecodingResult, options: SearchOptions, work_limit: int
    ) -> int:
        problem = self._problem
        budget = Budget(0)
        work_limit_per_target = work_limit // problem.rules.target_count
        for residues in problem.iter_residues(boards[rows]):
            for row, residue, bound in zip(rows.tolist(), residues, problem.bound_by_support(residues), strict=True):
                if 0 <= result.costs[row] <= bound:
                    continue
                if (digits := self._decode_residue(residue, work_limit_per_target, budget)) is not None:
                    result.record_solution(row, problem.costs.compute_total(digits.tobytes()), digits)
        return -budget.remaining

    def _decode_residue(self, residue: Array, work_limit: int, budget: Budget) -> "Array | None":
        """Return a mask that adds `residue` to the cells, or None if none is found within `work_limit`."""
        reduced_costs = self._relaxation.compute_reduced_costs(residue, work_limit, budget)
        if reduced_costs is None:
            return None
        modulus = self._problem.modulus
        digits = reduced_costs.argmin(axis=1).astype(np.uint8)
        effect = self._problem.matrix.combine_rows(digits.astype(np.int32), modulus)
        remainder = (residue + modulus - effect) % modulus
        margins = np.partition(reduced_costs, 1, axis=1)[:, 1]

        echelon = create_echelon(self._problem, work_limit, prefers_short_rows=False)
        correction = np.empty_like(digits)
        is_solved = False
        for buttons in np.array_split(margins.argsort(kind="stable").astype(np.int32), _CHUNK_COUNT):
            if not echelon.insert_buttons(buttons) or (is_solved := echelon.solve_residue(remainder, correction)):
                break
        budget.record_work(echelon.get_operation_count() * WORK_PER_OPERATION)
        return (digits + correction) % modulus if is_solved else None
