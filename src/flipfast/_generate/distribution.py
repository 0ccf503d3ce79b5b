"""Counts the boards with each minimum, and maps a rank to a board with a given minimum, in `MinimaTable` order."""

from collections.abc import Iterable, Iterator
from math import comb, log2

import numpy as np

from .._cached_property import cached_property
from .._decoding.method import SearchOptions
from .._decoding.methods.table import MinimaTable
from .._linalg.components import Component
from .._linalg.costs import Costs
from .._linalg.outputs import Output
from .._model.rules import Rules
from .._solver import Solver
from .._types import Array
from ..errors import LimitError
from .button_groups import count_boards_by_groups
from .masks import MAX_ADDITIONS, make_boards_from_masks, make_no_board_error, pack_masks

MAX_TABLE_BOARDS = 1 << 30
_MAX_WIDE_ENTRIES = 1 << 26  # The entry limit for a table whose minima do not fit in a byte.
_MAX_CACHED_ENTRIES = 1 << 24  # A larger table is recomputed on each use.
_MAX_DISTRIBUTION_BITS = 1 << 33  # The limit on the total size of the integers in `board_counts`.
_MAX_BINS = 1 << 25
_BLOCK_LENGTH = 1 << 17  # The number of entries counted at once, chosen to fit in the CPU cache.
_MAX_MATERIALISED_BYTES = 1 << 25
_MATERIALISE_BATCH_SIZE = 1 << 15
_BOARDS_PER_BLOCK_SCAN = 256  # Scanning one block takes about as long as making this many boards.
_MATERIALISE_RATIO = 4  # Materialise every board once `board_count` is at most this multiple of `_requested_count`.


def _split_blocks(minima: Array) -> list[Array]:
    return [minima[start : start + _BLOCK_LENGTH] for start in range(0, len(minima), _BLOCK_LENGTH)]


class BoardUnranker:
    """Maps ranks to the boards whose minimum is `flips`. Materialising the boards does not change the mapping."""

    def __init__(self, solver: Solver, table: MinimaTable, minima: Array, flips: int) -> None:
        self._solver = solver
        self._table = table
        self._blocks = _split_blocks(minima)
        self.flips = flips
        self._cumulative_counts = np.cumsum([np.count_nonzero(block == flips) for block in self._blocks])
        self.board_count = int(self._cumulative_counts[-1]) * solver.rules.target_count
        self._requested_count = 0
        self._all_boards: Array | None = None

    def unrank_boards(self, ranks: Array) -> Array:
        """Return the packed board for each of `ranks`, which must be below `board_count`."""
        self._requested_count += len(ranks)
        fits_memory = self.board_count * self._solver.codec.width <= _MAX_MATERIALISED_BYTES
        if self._all_boards is None and fits_memory and self.board_count <= _MATERIALISE_RATIO * self._requested_count:
            starts = range(0, self.board_count, _MATERIALISE_BATCH_SIZE)
            rank_batches = (
                np.arange(start, min(start + _MATERIALISE_BATCH_SIZE, self.board_count)) for start in starts
            )
            self._all_boards = np.concatenate(list(map(self._make_boards, rank_batches)))
        self._requested_count += len(self._blocks) * _BOARDS_PER_BLOCK_SCAN
        return self._make_boards(ranks) if self._all_boards is None else self._all_boards.take(ranks)

    def _make_boards(self, ranks: Array) -> Array:
        entry_ranks, target_indices = np.divmod(ranks, self._solver.rules.target_count)
        order = entry_ranks.argsort()
        indices = np.empty(len(entry_ranks), np.intp)
        for block_index, selected in enumerate(
            np.split(order, entry_ranks[order].searchsorted(self._cumulative_counts[:-1]))
        ):
            if len(selected):
                offsets = np.flatnonzero(self._blocks[block_index] == self.flips)
                indices[selected] = (
                    block_index * _BLOCK_LENGTH + offsets[entry_ranks[selected] - self._cumulative_counts[block_index]]
                )
        masks = pack_masks(self._solver, self._table.compute_coset_representatives(indices))
        return make_boards_from_masks(self._solver, masks, target_indices)


class Distribution:
    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self._cached_unranker: BoardUnranker | None = None  # Reused by repeated small draws with the same `flips`.

    @cached_property
    def fits_table(self) -> bool:
        board_count = self.solver.solvable_board_count
        can_fit = not self.solver.has_unique_solutions and board_count <= MAX_TABLE_BOARDS
        return can_fit and (board_count <= _MAX_WIDE_ENTRIES or self.table.upper_bound < 255)

    @cached_property
    def fits_cache(self) -> bool:
        solver = self.solver
        return self.fits_table and solver.solvable_board_count <= _MAX_CACHED_ENTRIES * solver.rules.target_count

    @cached_property
    def _component_and_costs(self) -> tuple[Component, Costs]:
        component = self.solver.build_full_component()
        button_indices = np.arange(self.solver.button_grid.cell_count)[component.button_indices]
        return component, self.solver.rules.costs.select_buttons(button_indices)

    @cached_property
    def table(self) -> MinimaTable:
        return MinimaTable(*self._component_and_costs, self.solver.kernels)

    def _get_minima(self) -> Array:
        return self._cached_minima if self.fits_cache else self._compute_minima()

    @cached_property
    def _cached_minima(self) -> Array:
        return self._compute_minima()

    def _compute_minima(self) -> Array:
        return self.table.compute_minima(SearchOptions(Output.FLIPS, self.solver.get_thread_count(None)))

    @cached_property
    def board_counts(self) -> tuple[int, ...]:
        """The number of solvable boards with each minimum, starting at 0. Raises LimitError if that is infeasible."""
        solver = self.solver
        rules = solver.rules
        if not (self.fits_table or solver.has_unique_solutions):
            exponent = log2(solver.solvable_board_count)
            limit = "2^30, or 2^26 with large costs" if rules.costs.button_costs else "2^30"
            raise LimitError(
                f"this puzzle has 2^{exponent:.4g} solvable boards, and the limit for a distribution is {limit}"
            )
        bin_count = (min(self.table.upper_bound, rules.max_cost) if self.fits_table else rules.max_cost) + 1
        if bin_count * solver.solvable_board_count.bit_length() > _MAX_DISTRIBUTION_BITS or bin_count > _MAX_BINS:
            raise LimitError(f"the distribution has {bin_count:,} bins, which exceeds the memory limit of 1 GiB")
        counts: Iterable[int]
        if self.fits_table:
            counts = count_boards_by_groups(*self._component_and_costs) or _compute_histogram(self._get_minima())
        elif rules.costs.button_costs or rules.costs.is_reversible:
            counts = _count_masks_by_cost(rules)
        else:
            counts = _iter_digit_sum_counts(rules.button_count, rules.grid.states)
        return tuple(count * rules.target_count for count in counts)

    def get_unranker(self, flips: int) -> BoardUnranker:
        """Return the unranker of the boards whose minimum is `flips`. This requires `fits_table`."""
        if (cached := self._cached_unranker) and cached.flips == flips:
            return cached
        minima = self._get_minima()
        if flips > (max_flips := int(minima.max())):
            raise make_no_board_error(flips, f"the worst case is {max_flips}")
        if not (unranker := BoardUnranker(self.solver, self.table, minima, flips)).board_count:
            raise make_no_board_error(flips, "no minimum-cost solution has that total cost")
        self._cached_unranker = unranker if self.fits_cache else None
        return unranker

    def count_boards_with_flips(self, flips: int) -> int | None:
        """Count the boards whose minimum is `flips`, or return None above a limit. Requires `has_unique_solutions`."""
        if self.solver.rules.costs == Costs():
            return comb(self.solver.rules.button_count, flips) * self.solver.rules.target_count
        try:
            return self.board_counts[flips]
        except LimitError:
            return None


def _compute_histogram(minima: Array) -> list[int]:
    if minima.itemsize > 1:
        return list(map(int, np.bincount(minima.astype(np.intp))))
    values = range(int(minima.max()) + 1)  # On uint8, one comparison per value is several times faster than bincount.
    counts_by_block = [[np.count_nonzero(block == value) for value in values] for block in _split_blocks(minima)]
    return list(map(int, np.sum(counts_by_block, axis=0)))


def _count_masks_by_cost(rules: Rules) -> list[int]:
    """Return the number of masks with each total cost: the product of the buttons' generating polynomials."""
    if rules.button_count * rules.max_cost * rules.grid.states > MAX_ADDITIONS:
        raise LimitError(f"counting the boards for each total cost up to {rules.max_cost:,} exceeds the work limit")
    press_counts = rules.costs.press_counts
    counts = np.ones(1, object)
    for button_cost in filter(None, rules.costs.button_costs or [1] * rules.button_count):
        product = np.zeros(len(counts) + button_cost * max(press_counts), object)
        for press_count in press_counts:
            product[button_cost * press_count :][: len(counts)] += counts
        counts = product
    return list(counts)


def _iter_digit_sum_counts(digit_count: int, base: int) -> Iterator[int]:
    """Yield the number of digit sequences with each sum: the coefficients of P = (1 + x + ... + x^(base - 1))^n.

    With n = `digit_count`, the recurrence follows from
    P'·(1 - x)·(1 - x^base) = n·P·(1 - base·x^(base - 1) + (base - 1)·x^base).
    """
    window = [0] * base + [1]  # The coefficients of x^(k - base) to x^k.
    for k in range(digit_count * (base - 1) + 1):
        yield window[-1]
        numerator = (digit_count + k) * window[-1]
        numerator += (k + 1 - base - digit_count * base) * window[1]
        numerator += (digit_count * (base - 1) + base - k) * window[0]
        window = [*window[1:], numerator // (k + 1)]
