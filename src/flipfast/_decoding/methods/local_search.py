"""Improves the best solution of an unproven board by large neighbourhood search.

Each round divides the cells into small clusters at random. The buttons that lie within one cluster are chosen again, by
bucket elimination, so that they have the same effect at the least cost.
"""

from hashlib import shake_128

import numpy as np

from ..._kernels.plans import SparseSettings, SparseStatus
from ..._linalg.outputs import Output
from ..._linalg.sparse import SparseMatrix
from ..._types import Array
from ..budget import MAX_OPERATIONS, WORK_PER_OPERATION, Budget
from ..method import SearchOptions
from ..problem import DecodingProblem
from ..result import DecodingResult
from .tree_elimination import PlannedPool

_ROUND_COUNT = 16
_MAX_CLUSTER_SIZE = 128
_MIN_CLUSTER_SIZE = 8
_MAX_CLUSTER_RADIUS = 12
_SETUP_OPERATIONS_PER_ENTRY = 256
_MAX_OPERATIONS_PER_ENTRY = 2048  # The cluster size is halved if a round would exceed this limit.


class LocalSearch:
    probes_dense_boards = False

    def __init__(self, problem: DecodingProblem) -> None:
        self._problem = problem
        self._matrix = problem.matrix

    def search_boards(
        self, boards: Array, rows: Array, result: DecodingResult, options: SearchOptions, work_limit: int
    ) -> int:
        """Improve the solutions of `rows` in `result`, and return the work done.

        The rounds depend only on the puzzle and `work_limit`, so all `rows` share each round's plan.
        """
        problem = self._problem
        rows = rows[result.costs[rows] > result.lower_bounds[rows]]
        digits = result.mask_codec.to_digits(result.masks[rows])
        setup_work = _SETUP_OPERATIONS_PER_ENTRY * len(self._matrix.columns) * WORK_PER_OPERATION
        budget = Budget(work_limit)
        cluster_size = _MAX_CLUSTER_SIZE
        for seed in range(_ROUND_COUNT if len(rows) else 0):
            if cluster_size < _MIN_CLUSTER_SIZE or not budget.try_reserve_work(setup_work):
                break
            buttons = _select_cluster_buttons(self._matrix, cluster_size, seed)
            if not len(buttons):
                continue
            pool = PlannedPool(problem, self._matrix.select_rows(buttons), problem.costs.select_buttons(buttons))
            is_cheap = pool.operation_count <= _MAX_OPERATIONS_PER_ENTRY * len(self._matrix.columns)
            if is_cheap and budget.try_reserve_work(int(pool.operation_count) * WORK_PER_OPERATION):
                digits[:, buttons] = self._minimize_digits(pool, digits[:, buttons], options)
            else:
                cluster_size //= 2
        for row, cost, row_digits in zip(rows.tolist(), problem.costs.compute_totals(digits), digits, strict=True):
            result.record_solution(row, cost, row_digits)
        return (work_limit - budget.remaining) * len(rows)

    def _minimize_digits(self, pool: PlannedPool, digits: Array, options: SearchOptions) -> Array:
        """Return the cheapest digits of the buttons of `pool` that have the same effect as each row of `digits`."""
        effects = np.array([pool.matrix.combine_rows(row.astype(np.int32), self._problem.modulus) for row in digits])
        settings = SparseSettings(Output.FLIPS, MAX_OPERATIONS)
        kernel_result = pool.search_residues(effects, np.zeros(len(digits), np.int64), settings, options, Budget(0))
        return np.where(kernel_result.statuses[:, None] == SparseStatus.SOLVED.value, kernel_result.digits, digits)


def _select_cluster_buttons(matrix: SparseMatrix, cluster_size: int, seed: int) -> Array:
    """Grow clusters of at most `cluster_size` cells from random centres. Return the buttons that lie in one cluster."""
    cell_count = matrix.column_count
    entry_buttons = matrix.list_entry_rows()
    random_keys = np.frombuffer(shake_128(bytes([seed])).digest(4 * cell_count), "<u4")
    centres = random_keys.argsort(kind="stable")[: 2 * cell_count // cluster_size + 1]

    # A key is (distance from the nearest centre) * `cell_count` + (index of that centre).
    unreached_key = (_MAX_CLUSTER_RADIUS + 1) * cell_count
    keys = np.full(cell_count, unreached_key, np.int64)
    keys[centres] = centres
    for _ in range(_MAX_CLUSTER_RADIUS):
        button_keys = np.full(matrix.row_count, unreached_key, np.int64)
        np.minimum.at(button_keys, entry_buttons, keys[matrix.columns])
        np.minimum.at(keys, matrix.columns, button_keys[entry_buttons] + cell_count)

    labels = keys % cell_count
    order = np.lexsort([keys, labels])
    positions = np.arange(cell_count) - labels[order].searchsorted(labels[order])
    labels[order[positions >= cluster_size]] = -1
    labels[keys == unreached_key] = -1
    entry_labels = labels[matrix.columns]
    is_outside = (entry_labels < 0) | (entry_labels != entry_labels[matrix.row_starts[entry_buttons]])
    outside_counts = np.bincount(entry_buttons[is_outside], minlength=matrix.row_count)
    return np.flatnonzero((outside_counts == 0) & (matrix.count_row_entries() > 0))
