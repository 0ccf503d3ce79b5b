"""The planner for the sweep: it orders the buttons and builds the trellis of a coset (Wolf, 1978).

A pattern is open from its first nonzero button to its last. The sweep keeps a table of the minimum partial cost for
each combination of the open patterns. The pattern that closes first is the most significant digit of the table index,
so closing it is an elementwise minimum of contiguous slices. A section is a few consecutive buttons, after which at
most one pattern closes.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from ..._kernels.plans import Stage
from ..._linalg.costs import Costs
from ..._linalg.echelon import EchelonForm, compute_echelon_form
from ..._linalg.gf2 import iter_set_bits, or_vectors
from ..._linalg.modular import count_fitting_radices
from ..._types import Array

_MAX_OPEN_CELLS = 96
_MAX_STARTS = 32
_MAX_TOTAL_START_CELLS = 1 << 14
_MAX_CODES = 16  # An upper bound on `states ** section_length`, unless `section_length` is 1.
_MAX_INNER_COMBINATIONS = 256


def order_buttons(button_supports: list[int], states: int) -> tuple[int, list[int]] | None:
    """Return (estimated work, button order), or None if more than `_MAX_OPEN_CELLS` cells would be open at once.

    From each of several start cells, greedily close the open cell that opens the fewest others. Return the order with
    the lowest estimate.
    """
    if max(map(int.bit_count, button_supports)) > _MAX_OPEN_CELLS:
        return None
    buttons_by_cell: dict[int, list[int]] = {}
    for button, support in enumerate(button_supports):
        for cell in iter_set_bits(support):
            buttons_by_cell.setdefault(cell, []).append(button)
    neighbours = {
        cell: or_vectors(button_supports[button] for button in buttons) for cell, buttons in buttons_by_cell.items()
    }
    cells_by_degree = sorted(neighbours, key=lambda cell: neighbours[cell].bit_count())

    def build_order(start: int) -> tuple[int, list[int]] | None:
        order = dict[int, None]()
        work = 0
        unvisited_mask = -1
        for seed_cell in start, *cells_by_degree:
            open_cells = [seed_cell] if (unvisited_mask >> seed_cell) & 1 else []
            unvisited_mask &= ~(1 << seed_cell)
            while open_cells:
                cell = min(open_cells, key=lambda cell: (neighbours[cell] & unvisited_mask).bit_count())
                open_cells += iter_set_bits(neighbours[cell] & unvisited_mask)
                if len(open_cells) > _MAX_OPEN_CELLS:
                    return None
                work += states ** len(open_cells) * sum(button not in order for button in buttons_by_cell[cell])
                order |= dict.fromkeys(buttons_by_cell[cell])
                unvisited_mask &= ~neighbours[cell]
                open_cells.remove(cell)
        return work, list(order | dict.fromkeys(range(len(button_supports))))

    cell_count = len(cells_by_degree)
    start_count = max(min(_MAX_STARTS, cell_count // 4, _MAX_TOTAL_START_CELLS // (cell_count + 1)) // 2, 1)
    starts = {*cells_by_degree[:start_count], *cells_by_degree[:: cell_count // start_count + 1]}
    return min(filter(None, map(build_order, starts)), default=None)


class Section(NamedTuple):
    steps: range  # Indices into the button order.
    open_patterns: list[int]  # Pattern indices, in the order in which they close.
    is_closing: bool


class Trellis:
    def __init__(self, form: EchelonForm, order: list[int], costs: Costs) -> None:
        """Build the trellis from `form`, the echelon form of the patterns with their columns in reversed `order`."""
        self.costs = costs
        self._order = order
        self._rows = form.rows[::-1, ::-1]
        self._radices = form.radices[::-1]
        self._button_costs = np.array(costs.button_costs or [1] * len(order), np.int64)[order]
        self.section_length = max(length for length in range(1, 5) if length == 1 or costs.states**length <= _MAX_CODES)
        self.code_digits = _enumerate_digits((costs.states,) * self.section_length)
        self.place_values = costs.states ** np.arange(self.section_length)[::-1]
        self.code_sums = (self.code_digits[:, None] + self.code_digits) % costs.states @ self.place_values
        self.sections = list(self._iter_sections([len(order) - column for column in reversed(form.pivot_columns)]))

        # Entries may overflow, because only their differences matter. Compared entries differ by one pattern.
        max_difference = max(costs.press_counts) * max(int(self._button_costs[row != 0].sum()) for row in self._rows)
        self.entry_size = 1 if max_difference < (1 << 7) else 2 if max_difference < (1 << 15) else 4
        self.table_sizes = [self._count_combinations(section.open_patterns) for section in self.sections]

    def _count_combinations(self, patterns: list[int]) -> int:
        return prod(self._radices[pattern] for pattern in patterns)

    def _iter_sections(self, ends: list[int]) -> Iterator[Section]:
        """Yield the sections in order. `ends[i]` is one past the last step at which pattern i is nonzero."""
        starts = [int(row.nonzero()[0][0]) for row in self._rows]
        unopened_patterns = sorted(range(len(ends)), key=starts.__getitem__, reverse=True)
        start = 0
        closed_count = 0
        open_patterns = list[int]()
        while start < len(self._order) or open_patterns:
            stop = min(start + self.section_length, *ends[closed_count : closed_count + 1], len(self._order))
            while unopened_patterns and starts[unopened_patterns[-1]] < stop:
                open_patterns = sorted([*open_patterns, unopened_patterns.pop()])
            is_closing = bool(open_patterns) and ends[open_patterns[0]] == stop
            yield Section(range(start, stop), open_patterns, is_closing)
            start = stop
            closed_count += is_closing
            open_patterns = open_patterns[is_closing:]

    def count_vectors(self, lane_count: int) -> int:
        """Return the number of candidate vectors in one sweep, with `lane_count` entries per vector."""
        kept_patterns = (section.open_patterns[section.is_closing :] for section in self.sections)
        return sum(
            table_size // self._count_combinations(self._split_patterns(patterns, lane_count)[1])
            for table_size, patterns in zip(self.table_sizes, kept_patterns, strict=True)
        )

    def _split_patterns(self, patterns: list[int], max_combinations: int) -> tuple[list[int], list[int]]:
        """Split `patterns` before the longest suffix that has at most `max_combinations` combinations."""
        reversed_radices = (self._radices[pattern] for pattern in reversed(patterns))
        split_index = len(patterns) - count_fitting_radices(reversed_radices, max_combinations)
        return patterns[:split_index], patterns[split_index:]

    def iter_stages(self, lane_count: int) -> Iterator[Stage]:
        strides: dict[int, int] = {}
        for steps, open_patterns, is_closing in self.sections:
            kept_patterns = open_patterns[is_closing:]
            closing_patterns = open_patterns[:is_closing]
            high_patterns, lane_patterns = self._split_patterns(kept_patterns, lane_count)
            outer_patterns, inner_patterns = self._split_patterns(high_patterns, _MAX_INNER_COMBINATIONS)
            outer_choices = self._tabulate_choices(outer_patterns, strides, steps)
            inner_choices = self._tabulate_choices(inner_patterns + closing_patterns, strides, steps)
            lane_choices = self._tabulate_choices(lane_patterns, strides, steps)
            costs = np.take(self.costs.press_counts, self.code_digits[:, : len(steps)]) @ self._button_costs[steps]
            lane_costs = costs[self.code_sums[:, lane_choices[:, 1]]]
            buttons = self._order[steps.start : steps.stop]
            yield Stage(
                buttons,
                self._count_combinations(closing_patterns),
                outer_choices,
                inner_choices,
                lane_choices,
                lane_costs,
            )
            strides = {
                pattern: self._count_combinations(kept_patterns[index + 1 :])
                for index, pattern in enumerate(kept_patterns)
            }

    def _tabulate_choices(self, patterns: list[int], strides: dict[int, int], steps: range) -> Array:
        """Return (offset in the previous table, code of the digits at `steps`) for each combination of `patterns`.

        A pattern that opens in this section is not in `strides`, and adds nothing to the offset.
        """
        coefficients = _enumerate_digits(tuple(self._radices[pattern] for pattern in patterns))
        offsets = coefficients @ np.array([strides.get(pattern, 0) for pattern in patterns], int)
        digits = coefficients @ self._rows[patterns, steps.start : steps.stop] % self.costs.states
        return np.column_stack([offsets, digits @ self.place_values[: len(steps)]]).astype(np.int32)


def make_trellis(patterns: Array, order: list[int], costs: Costs) -> Trellis:
    """Return the trellis of `patterns` in `order`.

    Row operations first shorten the patterns until no two share a lead (as echelon.py defines it) at either end.
    """
    forward_form = compute_echelon_form(patterns.take(order, axis=1), costs.states)
    backward_form = compute_echelon_form(forward_form.rows[:, ::-1], costs.states, should_keep_ends=True)
    return Trellis(backward_form, order, costs)


@lru_cache(64)
def _enumerate_digits(radices: tuple[int, ...]) -> Array:
    """Return every row of digits below `radices`, in lexicographic order."""
    return np.indices(radices, np.int32).reshape(len(radices), prod(radices)).T
