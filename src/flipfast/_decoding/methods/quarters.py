"""The search by quarters, which proves a minimum in about the square root of the work of a scan.

The parities of row and column split the grid into four quarters. On the plain cross, the 2^k solutions have only about
2^(k/2) restrictions to each quarter, and any two quarters determine the solution. The score of a set of buttons is
`button_count - 2 * press_count`, so a solution's score is the sum of its quarters' scores. Let T be the best score so
far. In a solution that scores at least T, the highest quarter score a and the second highest b satisfy a + 3b >= T.

The search lists each quarter's entries that score at least `score_threshold`. For each b in descending order, it joins
the entries of score b with those of score at least max(b, T - 3b) in each other quarter. Once the maximum score plus 3b
is below T, every minimal solution has been visited.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, product
from math import ceil, isqrt
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ..._cached_property import cached_property
from ..._kernels.plans import HASH_BITS
from ..._linalg.components import BitComponent
from ..._linalg.gf2 import or_vectors
from ..._types import Array
from ..budget import Budget
from ..method import TASK_WORK, Incumbent, SearchOptions
from ..problem import ComponentProblem
from .quarters_planner import QuarterSplit, split_quarters

if TYPE_CHECKING:
    from ..._kernels.interface import Backend, QuarterJoin, WalshTransform

_MAX_RANK = 56
# The entry limit per quarter, so that all four lists fit in 1 GiB. Above rank 64 the limit grows up to fourfold.
_MAX_ENTRIES = 1 << 23
_BUDGET_WORK_PER_PAIR = 4
_WORK_PER_PAIR = 16
_DISPATCH_WORK = 1 << 22
# Scores with few entries form one band, because a call's overhead exceeds the work of their pairs.
_MAX_BAND_ENTRIES = 64
_LEFT_TILE_LENGTH = 512
_RIGHT_TILE_LENGTH = 4096


class ScoreList(NamedTuple):
    """One quarter's entries that reach the threshold, by descending score, and bounds on every index's score."""

    indices: Array
    scores: Array
    levels: dict[int, range]  # Maps each score to the range of its entries.
    upper_bounds: tuple[Array, Array]

    def count_entries_at_least(self, score: int) -> int:
        lower_count = self.scores[::-1].searchsorted(np.int32(score))
        return len(self.scores) - int(lower_count)


class Pairing(NamedTuple):
    """An ordered pair of quarters: `left` has the highest score, and `right` the second highest."""

    kernel: "QuarterJoin"
    left: int
    right: int
    other_quarters: tuple[int, int]
    min_score_gap: int  # The minimum of left score - right score. It is 1 in one order, so that ties are joined once.


class JoinTask(NamedTuple):
    """The Cartesian product of `left_entries` and `right_entries`, to be joined by `pairing.kernel`."""

    pairing: Pairing
    left_entries: range
    right_entries: range

    @property
    def work(self) -> int:
        return len(self.left_entries) * len(self.right_entries) * _BUDGET_WORK_PER_PAIR

    def split_tiles(self) -> "Iterator[JoinTask]":
        pairing, left_entries, right_entries = self
        for left_start, right_start in product(
            range(0, len(left_entries), _LEFT_TILE_LENGTH), range(0, len(right_entries), _RIGHT_TILE_LENGTH)
        ):
            yield JoinTask(
                pairing,
                left_entries[left_start : left_start + _LEFT_TILE_LENGTH],
                right_entries[right_start : right_start + _RIGHT_TILE_LENGTH],
            )


class Quarters:
    def __init__(self, component: BitComponent, split: QuarterSplit, kernels: "Backend") -> None:
        self.split = split
        self._component = component
        self._kernels = kernels
        self.support = or_vectors(component.basis)
        self._index_counts = [1 << len(basis) for basis in split.bases]
        self.listing_work = sum(self._index_counts)
        self.work_per_candidate = -(-component.button_count // 16)
        doubling_count = ceil((component.rank - 64) / 4)  # A list doubles when the rank grows by 4.
        self._max_entry_count = _MAX_ENTRIES << min(max(doubling_count, 0), 2)
        typical_pair_count = 1 << max(component.rank // 2 - 1, 0)
        self.budget_work = self.listing_work + _BUDGET_WORK_PER_PAIR * typical_pair_count + _DISPATCH_WORK
        self._work = self.budget_work + (_WORK_PER_PAIR - _BUDGET_WORK_PER_PAIR) * typical_pair_count

    @classmethod
    def plan_search(cls, problem: ComponentProblem) -> Self | None:
        component = problem.component
        if not isinstance(component, BitComponent) or problem.costs.button_costs:
            return None
        if not isinstance(component.button_indices, slice) or component.rank > 2 * _MAX_RANK:
            return None
        split = split_quarters(component.basis, *problem.button_shape)
        return cls(component, split, problem.kernels) if split else None

    def estimate_work(self, incumbent: Incumbent) -> int:
        return self._work

    def predict_work(self, cost: int | None) -> float:
        return self._work

    def prove_minimum(self, incumbent: Incumbent, options: SearchOptions, budget: Budget) -> bool:
        return _Proof(self, incumbent, options, budget).run_proof()

    @cached_property
    def _transforms(self) -> "list[WalshTransform]":
        return [self._kernels.WalshTransform(basis, self._component.button_count) for basis in self.split.bases]

    @cached_property
    def pairings(self) -> list[Pairing]:
        pairings = []
        for pair, is_swapped in product(self.split.pairs, (False, True)):
            kernel = self._kernels.QuarterJoin(pair, is_swapped, self._component.button_count)
            left = pair.quarters[is_swapped]
            right = pair.quarters[not is_swapped]
            pairings.append(Pairing(kernel, left, right, pair.other_quarters, min_score_gap=int(is_swapped)))
        return pairings

    def compute_deviation(self, mask: int) -> int:
        """Return the maximum standard deviation of a quarter's scores in the coset of `mask`, rounded up."""
        return isqrt(max(transform.compute_mean_square(mask) for transform in self._transforms)) + 1

    def build_score_lists(self, mask: int, score_threshold: int, options: SearchOptions) -> list[ScoreList] | None:
        """Return each quarter's entries that reach `score_threshold`, or None if any exceeds `_max_entry_count`."""
        chunks: list[list[tuple[Array, Array]]] = [[], [], [], []]
        entry_counts = [0, 0, 0, 0]
        lock = Lock()

        def scan_range(task: tuple[int, range]) -> None:
            quarter, index_range = task
            if max(entry_counts) <= self._max_entry_count:
                indices, scores = self._transforms[quarter].list_scores(
                    mask, index_range.start, index_range.stop, score_threshold
                )
                with lock:
                    chunks[quarter].append((indices, scores))
                    entry_counts[quarter] += len(indices)

        options.run_tasks(
            scan_range, self._iter_index_ranges(), self.listing_work, " scores", lambda task: len(task[1])
        )
        if max(entry_counts) > self._max_entry_count:
            return None
        return [
            _build_score_list(quarter_chunks, score_threshold, len(basis))
            for quarter_chunks, basis in zip(chunks, self.split.bases, strict=True)
        ]

    def _iter_index_ranges(self) -> Iterator[tuple[int, range]]:
        for quarter, index_count in enumerate(self._index_counts):
            for start in range(0, index_count, TASK_WORK):
                yield quarter, range(start, min(start + TASK_WORK, index_count))


class _Proof:
    """The state of the search for one board."""

    def __init__(self, quarters: Quarters, incumbent: Incumbent, options: SearchOptions, budget: Budget) -> None:
        self._quarters = quarters
        self._incumbent = incumbent
        self._options = options
        self._budget = budget
        self._mask = incumbent.mask
        self._fixed_presses = (self._mask & ~quarters.support).bit_count()
        self._deviation = quarters.compute_deviation(self._mask)
        self._score_threshold = int(quarters.split.threshold_z_score * self._deviation)
        self._score_lists: list[ScoreList] = []
        self._min_joined_score = 1 << 31  # Every second-highest score b at or above this value has been joined.

    @property
    def _best_score(self) -> int:
        """T, the score of the incumbent."""
        return self._quarters.split.button_count - 2 * (self._incumbent.cost - self._fixed_presses)

    @property
    def _required_threshold(self) -> int:
        """The minimum b with `max_score + 3 * b >= T`. Unlisted scores are below `_score_threshold`."""
        max_score = max(max(score_list.levels, default=self._score_threshold - 1) for score_list in self._score_lists)
        return -((max_score - self._best_score) // 3)

    def run_proof(self) -> bool:
        initial_threshold = self._score_threshold
        while not self._try_list_scores():
            if self._budget.remaining < self._quarters.listing_work:
                return False
            self._score_threshold += self._deviation // 4 + 1
        can_lower_threshold = self._score_threshold == initial_threshold

        while self._join_levels():
            if self._required_threshold >= self._score_threshold:
                return True
            self._score_threshold = max(self._required_threshold, self._score_threshold - self._deviation // 2 - 1)
            if not (can_lower_threshold and self._try_list_scores()):
                break
        return False

    def _try_list_scores(self) -> bool:
        """Rebuild `_score_lists`. Return False if that exceeds the budget or the entry limit."""
        self._score_lists = []  # Free the old lists first, to limit peak memory.
        if self._budget.try_reserve_work(self._quarters.listing_work):
            self._score_lists = self._quarters.build_score_lists(self._mask, self._score_threshold, self._options) or []
        return bool(self._score_lists)

    def _join_levels(self) -> bool:
        """Join the listed scores down to `_required_threshold`. Return False if that exceeds the budget."""
        entry_counts = Counter[int]()
        for score_list in self._score_lists:
            entry_counts.update(
                {score: len(level) for score, level in score_list.levels.items() if score < self._min_joined_score}
            )
        band: list[int] = []
        scores = sorted(entry_counts, reverse=True)
        for score, next_score in zip(scores, [*scores[1:], None], strict=False):
            if not band and score < self._required_threshold:
                break
            band.append(score)
            if next_score is None or sum(map(entry_counts.__getitem__, [*band, next_score])) > _MAX_BAND_ENTRIES:
                if not self._join_band(band[0], score):
                    return False
                self._min_joined_score = score
                band = []
        return True

    def _join_band(self, max_score: int, min_score: int) -> bool:
        """Visit the solutions with `min_score <= b <= max_score`. Return False if that exceeds the budget."""
        budget = self._budget
        best_score = self._best_score  # Fixed for the band, so that the work is independent of thread scheduling.
        band_tasks = list(self._iter_band_tasks(max_score, min_score, best_score))
        work = sum(band_task.work for band_task in band_tasks)
        if not budget.try_reserve_work(work):
            return False

        previous_best = self._incumbent.best
        tasks = (task for band_task in band_tasks for task in band_task.split_tiles())
        self._options.run_tasks(
            lambda task: self._join_tile(task, max_score, best_score), tasks, work, " steps", lambda task: task.work
        )
        # Discard the band's solutions: they depend on thread scheduling, and the bounds in a LimitError must be
        # deterministic.
        if budget.is_exceeded:
            self._incumbent.best = previous_best
        return not budget.is_exceeded

    def _iter_band_tasks(self, max_score: int, min_score: int, best_score: int) -> Iterator[JoinTask]:
        right_entries = [
            range(score_list.count_entries_at_least(max_score + 1), score_list.count_entries_at_least(min_score))
            for score_list in self._score_lists
        ]
        for pairing in self._quarters.pairings:
            if right_entries[pairing.right]:
                min_left_score = max(min_score + pairing.min_score_gap, best_score - 3 * max_score)
                left_count = self._score_lists[pairing.left].count_entries_at_least(min_left_score)
                yield JoinTask(pairing, range(left_count), right_entries[pairing.right])

    def _join_tile(self, tile: JoinTask, score: int, best_score: int) -> None:
        if self._budget.is_exceeded:
            return
        pairing = tile.pairing
        score_lists = self._score_lists
        left = score_lists[pairing.left]
        right = score_lists[pairing.right]
        left_entries = slice(tile.left_entries.start, tile.left_entries.stop)
        right_entries = slice(tile.right_entries.start, tile.right_entries.stop)
        entries = left.indices[left_entries], left.scores[left_entries], right.indices[right_entries]
        upper_bounds = [table for quarter in pairing.other_quarters for table in score_lists[quarter].upper_bounds]
        evaluated_count, best_masks = pairing.kernel.find_best_masks(
            self._mask, *entries, upper_bounds, score, self._score_threshold, best_score
        )
        self._budget.record_work(evaluated_count * self._quarters.work_per_candidate)
        self._incumbent.merge_solutions(best_masks)


def _build_score_list(blocks: list[tuple[Array, Array]], score_threshold: int, rank: int) -> ScoreList:
    """Merge `blocks` of (indices, scores) into a ScoreList, and clear `blocks` to free their memory."""
    indices, scores = (np.concatenate(column) for column in zip(*blocks, strict=True))
    blocks.clear()
    # NumPy uses radix sort for int16, which keeps the latency of Ctrl-C low.
    fits_int16 = int(scores.max(initial=score_threshold)) - score_threshold < (1 << 15)
    order = (score_threshold - scores).astype(np.int16 if fits_int16 else np.int32).argsort(kind="stable")
    indices = indices[order]
    scores = scores[order]
    starts = np.flatnonzero(np.diff(scores, prepend=np.int32(1 << 30))).tolist()
    levels = {int(scores[start]): range(start, stop) for start, stop in pairwise([*starts, len(scores)])}
    return ScoreList(indices, scores, levels, _build_upper_bounds(indices, scores - score_threshold, rank))


def _build_upper_bounds(indices: Array, relative_scores: Array, rank: int) -> tuple[Array, Array]:
    """Return the coarse and fine tables of join.pxi: the maximum bound offset for each value of an index's low bits."""
    bound_offsets = np.minimum(relative_scores // 2 + 1, 255).astype(np.uint8)
    fine_bits = min(rank // 2 + 7, rank, HASH_BITS)
    coarse_bits = min(max(rank // 2 + 2, 14), fine_bits)
    fine_table = np.zeros(1 << fine_bits, np.uint8)
    np.maximum.at(fine_table, indices.view(np.int64) & (len(fine_table) - 1), bound_offsets)
    return fine_table.reshape(-1, 1 << coarse_bits).max(axis=0), fine_table
