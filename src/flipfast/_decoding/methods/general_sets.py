"""Information-set decoding, as in information_sets.py, generalised to any number of states and any costs.

For each set, the search enumerates every solution whose digits in that set cost at most `radius`. Any other solution
costs more than `radius` in every set, and the sets are disjoint, so these bounds add. A rank-deficient set shares a few
buttons with earlier sets, and enumerates every digit of the shared buttons.
"""

from collections.abc import Iterator
from hashlib import shake_128
from itertools import groupby, takewhile
from math import ceil, inf, prod
from typing import NamedTuple, Self

import numpy as np

from ..._cached_property import cached_property
from ..._linalg.components import BitComponent, Component
from ..._linalg.costs import Costs
from ..._linalg.echelon import compute_echelon_form
from ..._linalg.modular import Patterns, add_mod
from ..._types import Array
from ..budget import Budget
from ..method import Incumbent, SearchOptions, find_best_masks
from ..problem import ComponentProblem
from .information_sets import compute_probe_work

_MAX_SETS = 64
_MAX_SHARED_COMBINATIONS = 64
_MAX_SET_BYTES = 1 << 28
_MAX_STACK_BYTES = 1 << 26  # The approximate total size of the pending masks at all pivots.
_WORK_PER_CALL = 1 << 18
_WORK_PER_MASK = 600
_WORK_PER_DIGIT = 4
_RADIUS_BINS = 256
_MAX_CHEAP_SET_WORK = 1 << 32
_MAX_ESTIMATE = 1e30


class Pivot(NamedTuple):
    button: int
    combinations: Array  # Zero at every earlier pivot, and each with a different digit at `button`.
    digit_costs: Array  # The cost of each digit. All are 0 if `button` belongs to an earlier set.


def _generate_sort_keys(count: int) -> Array:
    """Return `count` pseudo-random integers, which are the same on every machine."""
    return np.frombuffer(shake_128().digest(4 * count), "<u4")


class GeneralSets:
    budget_work = 0

    def __init__(self, component: Component, costs: Costs) -> None:
        self._component = component
        self._costs = costs
        self._button_costs = np.array(costs.button_costs or [1] * component.button_count, np.int64)
        self._rank = rank = component.rank
        self._work_per_set = rank * (4 * _WORK_PER_CALL + rank * component.button_count * _WORK_PER_DIGIT)
        self._work_per_mask = _WORK_PER_MASK + component.button_count * _WORK_PER_DIGIT
        self._max_set_count = min(_MAX_SETS, max(_MAX_SET_BYTES // (rank * component.button_count * costs.states), 1))
        self._sets: dict[int, list[Pivot] | None] = {}

    @classmethod
    def plan_search(cls, problem: ComponentProblem) -> Self | None:
        if isinstance(problem.component, BitComponent) and not problem.costs.button_costs:
            return None  # InformationSets is faster.
        return cls(problem.component, problem.costs)

    def predict_work(self, cost: int | None) -> float:
        return inf  # `estimate_work` is too slow to call for each block.

    def prove_minimum(self, incumbent: Incumbent, options: SearchOptions, budget: Budget) -> bool:
        """Update `incumbent`, and return True if it is proven optimal.

        After the probe work, return False if the estimated total exceeds `budget.remaining`.
        """
        mask = self._component.to_digits(incumbent.mask)
        budget_after_probe = budget.remaining - compute_probe_work(budget)
        lower_bounds: dict[int, int] = {}  # For each set, a lower bound on any unvisited solution's cost in that set.
        for set_index, radius in self._iter_steps(incumbent):
            build_work = 0 if radius else self._work_per_set
            if budget.remaining - build_work - self._estimate_search_work(radius) < budget_after_probe:
                if self.estimate_work(incumbent) > budget.remaining:
                    return False
                budget_after_probe = -1
            if not budget.try_reserve_work(build_work):
                return False
            if pivots := self._get_set(set_index):
                for masks in self._iter_solutions(pivots, mask, radius, budget):
                    incumbent.merge_solutions(find_best_masks(self._component, self._costs, masks))
                if budget.is_exceeded:
                    return False
                lower_bounds[set_index] = radius + 1
                incumbent.lower_bound = sum(lower_bounds.values())
            if incumbent.lower_bound > incumbent.cost:
                break
        return True

    def _iter_steps(self, incumbent: Incumbent) -> Iterator[tuple[int, int]]:
        """Yield (set_index, radius) for each search. Each set is built on first use."""
        set_count = radius = 0
        while set_count < self._max_set_count:
            yield set_count, 0
            if not self._get_set(set_count):
                break
            set_count += 1
        while True:
            sufficient_radius = incumbent.cost // set_count
            increment = max(int(self._button_costs.min()), sufficient_radius // 16)
            radius = max(min(radius + increment, sufficient_radius), radius + 1)
            yield from ((set_index, radius) for set_index in range(set_count))

    def estimate_work(self, incumbent: Incumbent) -> int:
        """Estimate the total work if `incumbent` is optimal. Sets that are cheap to build are counted exactly."""
        set_count = min(max(self._component.button_count // self._rank - 1, 1), self._max_set_count, incumbent.cost + 1)
        if self._work_per_set <= _MAX_CHEAP_SET_WORK:
            set_count = sum(1 for _ in takewhile(self._get_set, range(min(self._max_set_count, incumbent.cost + 1))))
        radius = incumbent.cost // set_count
        search_work = sum(self._estimate_search_work(search_radius) for search_radius in {radius, max(radius - 1, 0)})
        return set_count * (self._work_per_set + search_work)

    def _estimate_search_work(self, radius: int) -> int:
        """Count the partial masks within `radius` at each pivot. Costs are rounded to `_RADIUS_BINS` values."""
        bin_width = radius // _RADIUS_BINS + 1
        histogram = np.zeros(radius // bin_width + 1)
        histogram[0] = 1
        mask_count = 0.0
        press_counts = self._costs.press_counts
        for button_cost in self._typical_costs if radius else ():
            new_histogram = np.zeros_like(histogram)
            for press_count in press_counts:
                if (shift := round(press_count * button_cost / bin_width)) < len(histogram):
                    new_histogram[shift:] += histogram[: len(histogram) - shift]
            histogram = np.minimum(new_histogram, _MAX_ESTIMATE)
            mask_count += histogram.sum()
            if mask_count >= _MAX_ESTIMATE:
                break
        return self._rank * _WORK_PER_CALL + int(mask_count) * self._work_per_mask

    @cached_property
    def _typical_costs(self) -> list[int]:
        """One button cost for each pivot: the quantiles of `_button_costs`, in a fixed pseudo-random order."""
        quantiles = (2 * np.arange(self._rank) + 1) * len(self._button_costs) // (2 * self._rank)
        order = _generate_sort_keys(self._rank).argsort()
        button_costs: list[int] = np.sort(self._button_costs)[quantiles[order]].tolist()
        return button_costs

    def _get_set(self, set_index: int) -> list[Pivot] | None:
        """Return the pivots of set `set_index`, or None if it shares too many buttons with earlier sets.

        Sets are cached, but `prove_minimum` charges every board's budget for building them.
        """
        if set_index not in self._sets:
            states = self._costs.states
            button_count = self._component.button_count
            button_costs = self._button_costs.copy()
            button_costs[[pivot.button for index in range(set_index) for pivot in self._sets[index] or ()]] = 0
            order = np.lexsort([_generate_sort_keys(button_count), button_costs == 0])
            form = compute_echelon_form(self._component.get_pattern_rows().take(order, axis=1), states)
            rows = form.rows.take(order.argsort(), axis=1)
            pivots = []
            for column, group in groupby(range(len(rows)), form.pivot_columns.__getitem__):
                row_indices = list(group)
                button = int(order[column])
                radices = [form.radices[row_index] for row_index in row_indices]
                combinations = Patterns(rows[row_indices], radices).enumerate_combinations(states)
                pivots.append(Pivot(button, combinations, np.array(self._costs.press_counts) * button_costs[button]))
            shared_combination_count = prod(
                len(pivot.combinations) for pivot in pivots if not button_costs[pivot.button]
            )
            is_useful = shared_combination_count <= _MAX_SHARED_COMBINATIONS and button_costs[pivots[0].button]
            self._sets[set_index] = pivots if is_useful else None
        return self._sets[set_index]

    def _iter_solutions(self, pivots: list[Pivot], mask: Array, radius: int, budget: Budget) -> Iterator[Array]:
        """Yield chunks of the solutions that cost at most `radius` on `pivots`, depth first, within `budget`."""
        states = self._costs.states
        max_chunk_length = max(_MAX_STACK_BYTES // (len(pivots) * len(mask)), 256)
        stack = [(0, mask[None], np.zeros(1, np.int64))]
        while stack and not budget.is_exceeded:
            depth, masks, partial_costs = stack.pop()
            budget.record_work(_WORK_PER_CALL + len(masks) * self._work_per_mask)
            if depth == len(pivots):
                yield masks
                continue
            button, combinations, digit_costs = pivots[depth]
            partial_costs = (
                partial_costs[:, None] + digit_costs[add_mod(masks[:, button, None], combinations[:, button], states)]
            )
            parents, choices = np.nonzero(partial_costs <= radius)
            masks = add_mod(masks[parents], combinations[choices], states)
            partial_costs = partial_costs[parents, choices]
            # Chunks of equal length avoid a small remainder, which would add `_WORK_PER_CALL` at every later pivot.
            if len(masks):
                chunk_length = ceil(len(masks) / ceil(len(masks) / max_chunk_length))
                stack += [
                    (depth + 1, masks[start : start + chunk_length], partial_costs[start : start + chunk_length])
                    for start in range(0, len(masks), chunk_length)
                ]
