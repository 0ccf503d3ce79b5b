"""A table of the minimum of every solvable board, for puzzles with few boards and many buttons.

Two masks solve the same board iff they have the same coordinates: linear forms that are zero on every pattern. A press
adds its button's `step` to the coordinates. The table is initialised from the unit buttons, each of which increments
one coordinate. Every other button takes one pass of `T[s] = min(T[s], T[s - amount * step] + cost)` for each `amount`.

To reconstruct masks, each entry also stores a rank. A button's rank is `button_count - button`. A mask's rank is the
highest rank that it presses. An entry stores the lowest rank of its minimal masks. To build the smallest minimal mask,
press the button of that rank by the smallest amount that is part of a minimal mask, and repeat on the resulting
coordinates.
"""

from math import ceil, log
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..._cached_property import cached_property
from ..._linalg.components import BitComponent, Component, unpack_bits
from ..._linalg.costs import BACKWARD, FORWARD, Costs
from ..._linalg.modular import ModularSystem, count_fitting_radices
from ..._linalg.outputs import Output
from ..._types import Array
from ..method import MIN_WORK_FOR_BOUNDING, TASK_WORK, SearchOptions
from ..problem import ComponentProblem

if TYPE_CHECKING:
    from ..._kernels.interface import Backend

_MAX_RANKED_ENTRIES = 1 << 26
_WORK_PER_ENTRY = 8  # The work per entry in one pass.
_MAX_ROW_LENGTH = 4096
_RANK_BITS = 16  # An entry wider than a byte is (cost << _RANK_BITS) | rank.
_RANK_MASK = (1 << _RANK_BITS) - 1
# An unreachable entry costs `upper_bound + 1`. The sum of 30 such costs, one per coordinate, must fit in 16 bits.
_MAX_COST_IN_32_BITS = 2000


class MinimaTable:
    min_work_for_bounding = MIN_WORK_FOR_BOUNDING

    def __init__(self, component: Component, costs: Costs, kernels: "Backend") -> None:
        self._component = component
        self._costs = costs
        self._kernels = kernels
        self._states = states = costs.states
        if isinstance(component, BitComponent):
            self.entry_count: int = 1 << (component.button_count - component.rank)
        else:
            self.entry_count = states**component.button_count // component.solution_count
        self.budget_work = self.entry_count * component.button_count * (states - 1) * _WORK_PER_ENTRY
        self._ranked_table: Array | None = None

    @classmethod
    def plan_search(cls, problem: ComponentProblem, max_work: float) -> Self | None:
        table = cls(problem.component, problem.costs, problem.kernels)
        return table if table.entry_count <= _MAX_RANKED_ENTRIES else None

    def estimate_work(self, board_count: int) -> int:
        """Return the work of building the table divided by `board_count`, or 0 if it is already built."""
        return self.budget_work // board_count if self._ranked_table is None else 0

    @cached_property
    def upper_bound(self) -> int:
        """An upper bound on every minimum.

        Add the buttons one at a time. If a button multiplies the number of reachable boards by k <= `states`, it needs
        at most k - 1 <= (states - 1) * log(k, states) presses. The product of all k is `entry_count`.
        """
        return ceil(log(self.entry_count, self._states)) * (self._states - 1) * max(self._costs.button_costs or [1])

    @cached_property
    def _coordinates(self) -> tuple[Array, Array]:
        """(steps, radices): each button's increment of the coordinates, and the modulus of each coordinate."""
        component = self._component
        if not isinstance(component, BitComponent):
            nonzero_checks = component.check_matrix.T[component.check_matrix.any(axis=0)]
            invariants, orders = ModularSystem(nonzero_checks, self._states).compute_row_space()
            radices = np.array(orders, np.intp)
            return invariants.T // (self._states // radices), radices
        # Each pattern is one dependent button, plus the independent buttons with the same total effect.
        dependent_buttons = [component.button_count - pattern.bit_length() for pattern in component.basis]
        independent_buttons = np.delete(np.arange(component.button_count), dependent_buttons)
        steps = np.zeros((component.button_count, len(independent_buttons)), np.intp)
        steps[independent_buttons, np.arange(len(independent_buttons))] = 1
        for button, pattern in zip(dependent_buttons, component.basis, strict=True):
            steps[button] = unpack_bits(pattern, component.button_count)[independent_buttons]
        return steps, np.full(len(independent_buttons), 2)

    @cached_property
    def _strides(self) -> Array:
        return np.asarray(self.entry_count // np.cumprod(self._coordinates[1]))

    @cached_property
    def _button_costs(self) -> Array:
        return np.array(self._costs.button_costs or [1] * self._component.button_count, np.int64)

    @cached_property
    def _unit_buttons(self) -> dict[int, int]:
        """Maps each coordinate to a button whose step is that coordinate's unit vector, if there is one."""
        steps = self._coordinates[0]
        return {int(steps[button].argmax()): button for button in np.flatnonzero(steps.sum(axis=1) == 1).tolist()}

    def compute_minima(self, options: SearchOptions) -> Array:
        """Return the minimum cost for each table index."""
        if self.upper_bound < 255:
            return self._build_table(np.uint8, options)
        return self._build_ranked_table(options) >> _RANK_BITS

    def _build_ranked_table(self, options: SearchOptions) -> Array:
        return self._build_table(np.uint32 if self.upper_bound <= _MAX_COST_IN_32_BITS else np.uint64, options)

    def _build_table(self, dtype: Any, options: SearchOptions) -> Array:
        """Return the flat table. With `dtype` uint8 the entries are costs, and wider entries include ranks."""
        steps, radices = self._coordinates
        split_index = len(radices) - count_fitting_radices(radices[::-1].tolist(), _MAX_ROW_LENGTH)
        high_entries = self._build_initial_entries(range(split_index), dtype)
        low_entries = self._build_initial_entries(range(split_index, len(radices)), dtype)
        table = _combine_entries(high_entries[:, None], low_entries)

        amounts = np.arange(self._states)
        press_counts = np.array(self._costs.press_counts)
        buttons = set(np.flatnonzero(steps.any(axis=1)).tolist()) - set(self._unit_buttons.values())
        # Descending index is ascending rank, so a button that only equals an entry's cost from earlier passes cannot
        # lower the entry.
        for button in sorted(buttons, reverse=True):
            rank = self._component.button_count - button
            button_steps = np.outer(amounts, steps[button]) % radices
            costs = np.minimum(press_counts * self._button_costs[button], self.upper_bound + 1)
            entries = costs if dtype == np.uint8 else (costs << _RANK_BITS) | rank
            # Skip `amount` if the table's entry at `amount * step` is already at most `entries[amount]`, because the
            # pass would change nothing.
            for amount in np.flatnonzero(entries < table.take(button_steps @ self._strides)):
                step = button_steps[amount]
                source_rows = _compute_source_indices(step[:split_index], radices[:split_index])
                source_cols = _compute_source_indices(step[split_index:], radices[split_index:])
                self._relax_table(table, source_rows, source_cols, int(costs[amount]), rank, options)
        return table.ravel()

    def _relax_table(
        self, table: Array, source_rows: Array, source_cols: Array, cost: int, rank: int, options: SearchOptions
    ) -> None:
        """Run one pass over `table`, lowering each entry to `cost` plus its entry in `source_rows` × `source_cols`."""
        rows_per_task = TASK_WORK // 4 // len(source_cols)

        def relax_rows(start: int) -> None:
            self._kernels.relax_table(table, source_rows[start : start + rows_per_task], source_cols, start, cost, rank)

        options.run_tasks(
            relax_rows, range(0, len(source_rows), rows_per_task), 4 * table.size, " steps", lambda _: TASK_WORK
        )

    def _build_initial_entries(self, axes: range, dtype: Any) -> Array:
        """Return the table over the coordinates in `axes`, using only their unit buttons."""
        entries = np.zeros(1, dtype)
        for axis in axes:
            radix = int(self._coordinates[1][axis])
            button = self._unit_buttons.get(axis)
            costs = np.array(self._costs._replace(states=radix).press_counts) * self._button_costs[button or 0]
            if button is None:
                costs[1:] = self.upper_bound + 1
            if dtype != np.uint8:
                costs[1:] = (costs[1:] << _RANK_BITS) | (self._component.button_count - (button or 0))
            entries = _combine_entries(entries[:, None], costs.astype(dtype)).ravel()
        return entries

    def compute_coset_representatives(self, indices: Array) -> Array:
        """Return one mask, not necessarily minimal, for each of the table `indices`."""
        steps, radices = self._coordinates
        if (radices == 2).all():  # Unpacking bits is many times faster than division.
            coordinates = np.unpackbits(indices.astype(">u4").view(np.uint8)).reshape(-1, 32)[:, 32 - len(radices) :]
        else:
            coordinates = indices[:, None] // self._strides % radices
        if len(self._unit_buttons) == len(radices):
            masks = np.zeros((len(indices), self._component.button_count), np.uint8)
            masks[:, [self._unit_buttons[axis] for axis in range(len(radices))]] = coordinates
            return masks
        scales = self._states // radices
        system = ModularSystem((steps * scales).astype(np.uint8), self._states)
        inverse_map = system.build_digit_map(np.zeros(len(radices), np.uint8))
        return inverse_map.map_boards(((radices - coordinates) % radices * scales).astype(np.uint8), self._states)[0]

    def minimize_masks(self, masks: Array, options: SearchOptions) -> Array:
        if self._ranked_table is None:
            self._ranked_table = self._build_ranked_table(options)
        steps, radices = self._coordinates
        coordinates = (masks.astype(np.float32) @ steps.astype(np.float32)).astype(np.intp) % radices
        if options.output is Output.MOVES:
            return self._find_best_moves(coordinates)
        return self._find_smallest_masks(coordinates)

    def _get_entries(self, coordinates: Array) -> tuple[Array, Array]:
        """Return the costs and the ranks of the entries at `coordinates`."""
        assert self._ranked_table is not None
        entries = self._ranked_table[coordinates % self._coordinates[1] @ self._strides].astype(np.int64)
        return entries >> _RANK_BITS, entries & _RANK_MASK

    def _find_best_moves(self, coordinates: Array) -> Array:
        minima, _ = self._get_entries(coordinates)
        directions = np.zeros((len(coordinates), self._component.button_count), np.uint8)
        for direction, sign in [(FORWARD, 1), (BACKWARD, -1)][: 1 + self._costs.is_reversible]:
            for button, step in enumerate(self._coordinates[0]):
                next_minima, _ = self._get_entries(coordinates - sign * step)
                directions[next_minima + self._button_costs[button] == minima, button] |= direction
        return np.array(self._costs.move_digits, np.uint8).take(directions)

    def _find_smallest_masks(self, coordinates: Array) -> Array:
        steps, radices = self._coordinates
        rows = np.arange(len(coordinates))
        masks = np.zeros((len(rows), self._component.button_count), np.uint8)
        while (is_unsolved := coordinates.any(axis=1)).any():
            rows = rows[is_unsolved]
            coordinates = coordinates[is_unsolved]
            minima, ranks = self._get_entries(coordinates)
            buttons = self._component.button_count - ranks
            amounts = np.full(len(rows), self._states - 1)
            for amount in reversed(range(1, self._states - 1)):
                remaining_costs, remaining_ranks = self._get_entries(coordinates - amount * steps[buttons])
                is_minimal = remaining_costs + self._costs.press_counts[amount] * self._button_costs[buttons] == minima
                amounts[is_minimal & (remaining_ranks < ranks)] = amount
            masks[rows, buttons] = amounts
            coordinates = (coordinates - amounts[:, None] * steps[buttons]) % radices
        return masks


def _combine_entries(high: Array, low: Array) -> Array:
    """Combine the entries `high` and `low` of disjoint coordinates: add the costs, and take the maximum rank."""
    if high.dtype == np.uint8:
        costs: Array = np.minimum(high, 255 - low)
        costs += low
        return costs
    high_rank = high & _RANK_MASK
    low_rank = low & _RANK_MASK
    return np.asarray((high - high_rank) + (low - low_rank) + np.maximum(high_rank, low_rank))


def _compute_source_indices(step: Array, radices: Array) -> Array:
    """Return the index of `coordinates - step` for each index of the coordinates with these `radices`."""
    indices: Array = np.zeros(1, np.intp)
    for amount, radix in zip(step, radices, strict=True):
        indices = np.ravel(indices[:, None] * radix + (np.arange(radix) - amount) % radix)
    return indices.astype(np.int32)
