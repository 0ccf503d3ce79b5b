"""Computes Lagrange multipliers by coordinate ascent on the dual of the linear programming relaxation.

Two buttons that share no cell can be updated in either order. The buttons are therefore grouped into levels: a button's
level is higher than that of every earlier button with a common cell. NumPy updates a whole level at once, and the
result equals the native kernel's.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...._types import Array
from ...plans import TEMPERATURE_COUNT
from .subproblem import INFINITE, UNREACHABLE, OperationCounter, SparseSystem

_UNIT_COST = 1 << 16
_MAX_MULTIPLIER = 1 << 26
_NO_ASSIGNMENT = 1 << 29


class _Level(NamedTuple):
    buttons: Array
    entries: Array  # The entries of those buttons, in the order of `buttons`.
    entry_counts: Array


class Multipliers:
    """Entries are numbered by button. `values` has a row for each entry, and a column for each digit."""

    def __init__(self, system: SparseSystem, counter: OperationCounter) -> None:
        mean_cost = max(sum(system.button_costs) // len(system.buttons), 1)
        self.scale = -(-_UNIT_COST // mean_cost)
        self._unit = min(self.scale * mean_cost, _MAX_MULTIPLIER >> 4)
        self._system = system
        self._counter = counter
        self._digits = np.arange(system.modulus)
        self._scaled_costs = self.scale * np.outer(np.array(system.button_costs, np.int64), system.press_counts)
        entries = np.array([entry for row in system.buttons for entry in row], np.intp).reshape(-1, 2)
        self._entry_cells = entries[:, 0]
        self._effects = entries[:, 1:] * self._digits
        self._starts = np.cumsum([0, *map(len, system.buttons)])
        self._cell_entries: list[list[int]] = [[] for _ in system.cells]
        for entry, cell in enumerate(self._entry_cells.tolist()):
            self._cell_entries[cell].append(entry)
        self._levels = self._group_buttons()
        self._ranks = self._group_entries()
        self._temperature = 1
        self.values: Array = np.zeros((0, system.modulus), np.int64)
        self._cell_minima: list[int] = []

    def _group_buttons(self) -> list[_Level]:
        next_levels = [0] * len(self._system.cells)
        levels: dict[int, list[int]] = {}
        for button, row in enumerate(self._system.buttons):
            if row:
                level = max(next_levels[cell] for cell, _ in row)
                levels.setdefault(level, []).append(button)
                for cell, _ in row:
                    next_levels[cell] = level + 1
        starts = self._starts
        return [
            _Level(
                np.array(buttons),
                np.concatenate([np.arange(starts[button], starts[button + 1]) for button in buttons]),
                starts[1:][buttons] - starts[buttons],
            )
            for buttons in levels.values()
        ]

    def _group_entries(self) -> list[Array]:
        """Return the entries of all cells, grouped by their distance from the last entry of their cell."""
        ranks: dict[int, list[int]] = {}
        for entries in self._cell_entries:
            for rank, entry in enumerate(reversed(entries)):
                ranks.setdefault(rank, []).append(entry)
        return list(map(np.array, ranks.values()))

    def optimize_values(self, residue_list: list[int], sweep_count: int) -> None:
        residues = np.array(residue_list)
        self.values = np.zeros(self._effects.shape, np.int64)
        for sweep in range(TEMPERATURE_COUNT * sweep_count):
            self._temperature = self._unit >> (2 + sweep // sweep_count)
            self._sweep_buttons(residues)
            self._counter.count += 6 * len(self._effects) * self._system.modulus**2
        sums = self._make_empty_sums(INFINITE)
        for entries in self._ranks:
            cells = self._entry_cells[entries]
            sums[cells] = self._list_candidates(sums[cells], entries).min(axis=0)
        self._cell_minima = sums[np.arange(len(sums)), residues].tolist()

    def _make_empty_sums(self, infinity: int) -> Array:
        sums = np.full((len(self._system.cells), self._system.modulus), infinity, np.int64)
        sums[:, 0] = 0
        return sums

    def _sweep_buttons(self, residues: Array) -> None:
        suffixes = np.empty_like(self.values)
        sums = self._make_empty_sums(_NO_ASSIGNMENT)
        for entries in self._ranks:
            cells = self._entry_cells[entries]
            suffixes[entries] = sums[cells]
            sums[cells] = self._extend_sums(sums[cells], entries)

        prefixes = self._make_empty_sums(_NO_ASSIGNMENT)
        for buttons, entries, entry_counts in self._levels:
            cells = self._entry_cells[entries]
            marginals = self._compute_marginals(prefixes[cells], suffixes[entries], residues[cells], entries)
            totals = self._scaled_costs[buttons] + np.add.reduceat(marginals, entry_counts.cumsum() - entry_counts)
            shares = np.sign(totals) * (abs(totals) // (entry_counts[:, None] + 1))
            values = shares.repeat(entry_counts, axis=0) - marginals
            values += (values - self.values[entries]) >> 1
            self.values[entries] = np.minimum(np.maximum(values, -_MAX_MULTIPLIER), _MAX_MULTIPLIER)
            prefixes[cells] = self._extend_sums(prefixes[cells], entries)

    def _compute_soft_minimum(self, candidates: Array) -> Array:
        """Return the smoothed minimum along the first axis of `candidates`."""
        reciprocal = (1 << 30) // self._temperature
        soft_minimum: Array = candidates[0]
        for candidate in candidates[1:]:
            overlap = np.maximum(self._temperature - abs(soft_minimum - candidate), 0)
            soft_minimum = np.minimum(soft_minimum, candidate) - ((overlap * overlap * reciprocal) >> 32)
        return soft_minimum

    def _list_candidates(self, sums: Array, entries: Array) -> Array:
        """Return the costs of extending `sums[i]` by `entries[i]` for each i, indexed by digit, entry and sum."""
        earlier_totals = (self._digits - self._effects[entries].T[:, :, None]) % self._system.modulus
        candidates: Array = sums[np.arange(len(sums))[:, None], earlier_totals] + self.values[entries].T[:, :, None]
        return candidates

    def _extend_sums(self, sums: Array, entries: Array) -> Array:
        costs = self._compute_soft_minimum(self._list_candidates(sums, entries))
        return np.asarray(np.minimum(costs - costs.min(axis=1, keepdims=True), _NO_ASSIGNMENT))

    def _compute_marginals(self, prefixes: Array, suffixes: Array, residues: Array, entries: Array) -> Array:
        remainders = (residues[:, None] - self._effects[entries] - self._digits[:, None, None]) % self._system.modulus
        candidates = prefixes.T[:, :, None] + suffixes[np.arange(len(entries))[:, None], remainders]
        costs = self._compute_soft_minimum(candidates)
        costs = np.minimum(costs - costs.min(axis=1, keepdims=True), 16 * self._unit)
        return np.asarray(costs - costs[:, :1])

    def compute_slack(self, cell: int, mask: list[int]) -> int:
        """Return the Lagrangian term of `cell` for `mask`, minus the minimum of that term."""
        digits = [mask[button] for button, _ in self._system.cells[cell]]
        return int(self.values[self._cell_entries[cell], digits].sum()) - self._cell_minima[cell]

    def is_satisfiable(self, cell: int) -> bool:
        return self._cell_minima[cell] < INFINITE // 2

    def reduce_costs(self, button: int, is_active: Callable[[int], bool]) -> list[int]:
        """Return the reduced costs of `button`, minus their minimum. Active cells' multipliers are omitted."""
        row = enumerate(self._system.buttons[button], self._starts[button])
        inactive_entries = [entry for entry, (cell, _) in row if not is_active(cell)]
        costs = self._scaled_costs[button] - self.values[inactive_entries].sum(axis=0)
        return list(np.minimum(costs - costs.min(), UNREACHABLE).tolist())
