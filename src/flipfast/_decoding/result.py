"""Holds what the methods of proof established about each row. The caller decides whether an unproven row raises."""

from enum import IntEnum

import numpy as np

from .._kernels.codec import Codec
from .._linalg.outputs import IMPOSSIBLE
from .._types import Array
from .budget import WorkEstimate


class Status(IntEnum):
    PENDING = 0  # The row's search has not finished.
    PROVEN = 1  # The cost is the minimum, or IMPOSSIBLE. The mask obeys the tie rule, or holds the best moves.
    UNPROVEN = 2  # The budget was exceeded. The mask is the cheapest solution that was found.


class DecodingResult:
    """The cost, packed mask, lower bound and status of each row. A row without a solution has the cost IMPOSSIBLE."""

    def __init__(self, row_count: int, mask_codec: Codec) -> None:
        self.mask_codec = mask_codec
        self.costs = np.full(row_count, IMPOSSIBLE, np.int32)
        self.masks = np.zeros(row_count, mask_codec.dtype)
        self.lower_bounds = np.zeros(row_count, np.int32)
        self.statuses = np.zeros(row_count, np.uint8)
        self.estimates: dict[int, WorkEstimate] = {}  # There is one for each unproven row.

    def select_pending(self, rows: Array) -> Array:
        pending_rows: Array = rows[self.statuses[rows] == Status.PENDING.value]
        return pending_rows

    def record_proven(self, rows: Array, costs: Array, digits: Array) -> None:
        self.costs[rows] = costs
        self.masks[rows] = self.mask_codec.from_digits(digits)
        self.lower_bounds[rows] = costs
        self.statuses[rows] = Status.PROVEN.value

    def record_solution(self, row: int, cost: int, digits: Array) -> None:
        """Keep the solution `digits` if `row` has no cheaper one."""
        if not 0 <= self.costs[row] <= cost:
            self.costs[row] = cost
            self.masks[row] = self.mask_codec.from_digits(digits[None])[0]

    def raise_lower_bounds(self, rows: "Array | int", lower_bounds: "Array | int") -> None:
        self.lower_bounds[rows] = np.maximum(self.lower_bounds[rows], lower_bounds)

    def mark_unproven(self, row: int, estimate: WorkEstimate) -> None:
        self.statuses[row] = Status.UNPROVEN.value
        self.estimates[row] = estimate

    def discard_solved_estimates(self) -> None:
        """Keep only the estimates of the rows for which no solution was found."""
        self.estimates = {row: estimate for row, estimate in self.estimates.items() if self.costs[row] == IMPOSSIBLE}
