"""Uniform sampling of low-cost masks by unranking, which takes one step for each pressed button and rejects none.

Masks are ordered by cost, then by their last pressed button, then by its digit. A *segment* is the range of ranks that
share all three. Removing that button's presses shifts each rank of a segment by the same offset.
"""

from typing import NamedTuple

import numpy as np

from .._model.rules import Rules
from .._types import Array

_MAX_TOTAL_COST = 64
_MAX_SEGMENT_COUNT = 1 << 16
_MAX_MASK_COUNT = 1 << 53  # float64 holds smaller counts exactly.


class MaskUnranker(NamedTuple):
    button_count: int
    first_rank: int  # The masks of the requested cost have `mask_count` consecutive ranks from this one.
    mask_count: int
    # Each array has one entry for each segment. Segment 0 is the empty mask, whose rank is 0.
    starts: Array
    rank_offsets: Array
    buttons: Array  # The value is `button_count` for segment 0.
    digits: Array

    def unrank_digits(self, ranks: Array) -> Array:
        """Return a row with a digit for each existing button, for each of `ranks` below `mask_count`."""
        ranks = ranks + self.first_rank
        rows = np.zeros((len(ranks), self.button_count + 1), np.uint8)
        row_starts = np.arange(0, rows.size, rows.shape[1])
        while ranks.any():
            segments = self.starts.searchsorted(ranks, "right") - 1
            rows.ravel()[row_starts + self.buttons[segments]] = self.digits[segments]
            ranks += self.rank_offsets[segments]
        return np.ascontiguousarray(rows[:, :-1])


def build_mask_unranker(rules: Rules, total_cost: int) -> MaskUnranker | None:
    """Return the unranker of the masks that cost `total_cost`, or None if there are none or a limit is exceeded."""
    button_count = rules.button_count
    press_counts = rules.costs.press_counts[1:]
    if not 0 < total_cost <= _MAX_TOTAL_COST or total_cost * button_count * len(press_counts) > _MAX_SEGMENT_COUNT:
        return None
    button_costs = list(filter(None, rules.costs.button_costs or [1] * button_count))
    # Indexed by [cost, button, digit - 1]. A negative cost becomes -1, which selects a row of zeros in `prefix_counts`.
    prefix_costs = np.maximum(np.arange(total_cost + 1)[:, None, None] - np.outer(button_costs, press_counts), -1)
    sizes = np.zeros(prefix_costs.shape)
    prefix_counts = np.zeros((total_cost + 2, button_count + 1))  # [c, b] counts the masks of buttons < b that cost c.
    prefix_counts[0] = 1
    for cost in range(1, total_cost + 1):
        sizes[cost] = prefix_counts[prefix_costs[cost], np.arange(button_count)[:, None]]
        prefix_counts[cost, 1:] = sizes[cost].sum(axis=1).cumsum()
    mask_counts = prefix_counts[:-1, -1]
    if not mask_counts[-1] or mask_counts.sum() >= _MAX_MASK_COUNT:
        return None

    first_ranks = np.append(0, mask_counts.cumsum()).astype(np.int64)
    segments = sizes.nonzero()
    starts = (1 + sizes[segments].cumsum() - sizes[segments]).astype(np.int64)
    return MaskUnranker(
        button_count,
        int(first_ranks[-2]),
        int(mask_counts[-1]),
        starts=np.append(0, starts),
        rank_offsets=np.append(0, first_ranks[prefix_costs[segments]] - starts),
        buttons=np.append(button_count, segments[1]),
        digits=np.append(0, segments[2] + 1).astype(np.uint8),
    )
