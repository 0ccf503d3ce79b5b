"""Counts the boards with each minimum without enumerating the boards, for two states and a low nullity.

A button's signature is the set of basis patterns that contain it. Buttons with equal signature and cost form a group,
and each pattern contains all of a group or none of it. A mask's press count in each group therefore determines the cost
of every mask in its coset. The 2^25 masks of 5×5 Lights Out have only 2,430 combinations of these counts.
"""

from collections import Counter
from math import comb, prod

import numpy as np

from .._linalg.components import BitComponent, Component
from .._linalg.costs import Costs
from .._linalg.gf2 import transpose_bits

_MAX_TOTALS = 1 << 22  # Limits the array `totals` to 32 MiB, and the nullity to 11.
_TABLE_ENTRIES_PER_TOTAL = 2  # One entry of `totals` takes about as long as this many `MinimaTable` entries.


def count_boards_by_groups(component: Component, costs: Costs) -> list[int] | None:
    """Return the number of cosets with each minimum, or None if a `MinimaTable` is required or is faster.

    `component` must have at most 2^30 cosets, so that every count of masks is exact in float64.
    """
    if not isinstance(component, BitComponent):
        return None
    button_count = component.button_count
    solution_count = component.solution_count
    signatures = transpose_bits(component.basis, button_count)
    group_sizes = Counter(zip(signatures, costs.bit_costs or [1] * button_count, strict=True))
    total_count = solution_count * prod(size + 1 for size in group_sizes.values())
    if total_count > min(_MAX_TOTALS, (1 << button_count) // solution_count // _TABLE_ENTRIES_PER_TOTAL):
        return None

    totals = np.zeros((solution_count, 1), np.int64)  # Indexed by pattern, then by combination of press counts.
    mask_counts = np.ones(1)  # The number of masks with each combination.
    for (signature, cost), size in group_sizes.items():
        is_inverted = np.array([(pattern & signature).bit_count() % 2 for pattern in range(solution_count)], bool)
        press_counts = np.arange(size + 1)
        group_totals = cost * np.where(is_inverted[:, None], size - press_counts, press_counts)
        totals = (group_totals[:, :, None] + totals[:, None]).reshape(solution_count, -1)
        mask_counts = np.outer([comb(size, press_count) for press_count in range(size + 1)], mask_counts).ravel()
    return list(map(int, np.bincount(totals.min(axis=0), mask_counts) // solution_count))
