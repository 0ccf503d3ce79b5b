"""Uniform sampling of solvable boards, optionally with a given minimum. Results do not depend on the backend."""

from collections.abc import Iterator
from math import log

import numpy as np
from numpy.random import Generator

from .._batch.driver import Driver
from .._batch.operation import MIN_FLIPS, SOLVE
from .._cached_property import cached_property
from .._decoding.budget import NANOSECONDS_PER_UNIT, Budget
from .._io.columns import BLOCK_BYTES
from .._linalg.costs import Costs
from .._linalg.outputs import Output
from .._types import Array
from ..errors import LimitError
from .distribution import BoardUnranker, Distribution
from .mask_ranks import MaskUnranker, build_mask_unranker
from .masks import MaskSampler, make_boards_from_masks, make_no_board_error, pack_masks

_MAX_REJECTION_NANOSECONDS = 2e9  # Rejection sampling fails after this much estimated time with no accepted board.
_MIN_SEARCHED_BOARDS = 4  # Rejection sampling searches at least this many boards, regardless of their work.
_NANOSECONDS_PER_DRAWN_PRESS = 10
# Drawing a mask that costs `flips` is slower than drawing a board, so masks are used only if their acceptance rate is
# at least e^3.5 times that of boards.
_LOG_WORK_RATIO = 3.5


class BoardSampler:
    def __init__(self, distribution: Distribution, driver: Driver, flips: int | None) -> None:
        self.flips = flips
        self.solver = distribution.solver
        self._distribution = distribution
        self._driver = driver
        self.batch_size = max(BLOCK_BYTES // 8 // max(self.solver.codec.width, self.solver.mask_codec.width), 1)
        self.can_switch_to_table = flips is not None and distribution.fits_table and not distribution.fits_cache
        self._rejection_nanoseconds = 0.0  # The estimated total time of rejection sampling.
        self._total_sample_count = 0
        self._call_sample_count = 0  # The boards searched since the last call of `_draw_by_rejection` began.
        self._mask_sampler = MaskSampler(self.solver, flips or 0)
        self._is_always_solvable = not self.solver.uses_sparse_matrix and self.solver.syndrome_count == 1
        self.unranker: BoardUnranker | None = None
        if flips is not None and (distribution.fits_cache or flips > self.solver.flips_upper_bound):
            self.count_population()

    def draw_batches(self, count: int, rng: Generator) -> Iterator[Array]:
        """Yield batches of packed boards, `count` boards in total."""
        while count:
            boards = self._draw_batch(min(count, self.batch_size), rng)[:count]
            count -= len(boards)
            yield boards

    def count_population(self) -> int | None:
        """Return the number of boards whose minimum is `flips`, or None if it is unknown. This may build the table."""
        flips = self.flips
        distribution = self._distribution
        if flips is None:
            return self.solver.solvable_board_count if self.solver.rules.can_compute_null_space else None
        if distribution.fits_table:
            self.unranker = self.unranker or distribution.get_unranker(flips)
            return self.unranker.board_count
        if flips > (upper_bound := self.solver.flips_upper_bound):
            exact_reason = f"the worst case is {upper_bound}"
            bound_reason = f"the worst case is not known, but is at most {upper_bound}"
            raise make_no_board_error(flips, exact_reason if self.solver.has_unique_solutions else bound_reason)
        return distribution.count_boards_with_flips(flips) if self.solver.has_unique_solutions else None

    def _draw_batch(self, count: int, rng: Generator) -> Array:
        """Return a batch of packed boards. `count` is a hint: the batch may be larger, smaller or empty."""
        if self.flips is None:
            return self._draw_solvable_boards(count, rng)
        if self.unranker:
            return self.unranker.unrank_boards(rng.integers(0, self.unranker.board_count, count))
        if self.solver.has_unique_solutions or not self.flips:
            return self._make_boards(self._draw_masks(count, rng), rng)
        try:
            return self._draw_by_rejection(count, rng)
        except LimitError:
            if not self._distribution.fits_table:
                raise
        return self._draw_from_table(count, rng)

    @cached_property
    def _mask_unranker(self) -> MaskUnranker | None:
        rules = self.solver.rules
        # With two states and unit costs, `MaskSampler` draws subsets in a kernel, which is faster.
        return None if rules.costs == Costs() else build_mask_unranker(rules, self.flips or 0)

    def _draw_masks(self, count: int, rng: Generator) -> Array:
        """Return from 1 to `count` uniformly drawn packed masks that cost `flips`."""
        if unranker := self._mask_unranker:
            return pack_masks(self.solver, unranker.unrank_digits(rng.integers(0, unranker.mask_count, count)))
        return self._mask_sampler.draw_masks(count, rng)

    def _draw_from_table(self, count: int, rng: Generator) -> Array:
        self.count_population()
        return self._draw_batch(count, rng)

    def _make_boards(self, masks: Array, rng: Generator) -> Array:
        """Return the boards that `masks` solve, each with a random target if there are several."""
        target_count = self.solver.rules.target_count
        target_indices = rng.integers(0, target_count, len(masks), np.uint8) if target_count > 1 else None
        return make_boards_from_masks(self.solver, masks, target_indices)

    def _draw_solvable_boards(self, count: int, rng: Generator) -> Array:
        """Return `count` solvable boards. All cosets have the same size, so uniform masks give uniform boards."""
        solver = self.solver
        if self._is_always_solvable:
            return solver.codec.draw_boards(count, rng)
        masks = solver.mask_codec.draw_boards(count, rng)
        return self._make_boards(masks, rng)

    def _draw_by_rejection(self, count: int, rng: Generator) -> Array:
        """Return some boards whose minimum is `flips`, or raise LimitError after `_MAX_REJECTION_NANOSECONDS`."""
        solver = self.solver
        distribution = self._distribution
        mask_unranker = self._mask_unranker
        log_mask_count = log(mask_unranker.mask_count) if mask_unranker else self._mask_sampler.log_mask_count
        uses_masks = log_mask_count + _LOG_WORK_RATIO < log(solver.solvable_board_count)
        nanoseconds_per_board = self._driver.get_plan(MIN_FLIPS).nanoseconds_per_board
        nanoseconds_per_board += solver.rules.button_count * (_NANOSECONDS_PER_DRAWN_PRESS if uses_masks else 0.5)

        # `nanoseconds_per_board` excludes long searches and `MaskSampler.extra_work`, so `budget` records actual work.
        budget = Budget(int(_MAX_REJECTION_NANOSECONDS / NANOSECONDS_PER_UNIT))
        drawn_count = 0
        self._call_sample_count = 0
        while not budget.is_exceeded or self._call_sample_count < _MIN_SEARCHED_BOARDS:
            # Switch to the table once rejection has exceeded the table's build time, at 1 ns per entry.
            if distribution.fits_table and self._rejection_nanoseconds > distribution.table.entry_count:
                return self._draw_from_table(count, rng)
            draw_count = min(max(count, drawn_count), max(int(1e7 / nanoseconds_per_board), count if uses_masks else 1))
            previous_extra_work = self._mask_sampler.extra_work
            masks = self._draw_masks(draw_count, rng) if uses_masks else None
            boards = self._draw_solvable_boards(draw_count, rng) if masks is None else self._make_boards(masks, rng)
            extra_work = self._mask_sampler.extra_work - previous_extra_work
            nanoseconds = draw_count * nanoseconds_per_board + extra_work * _NANOSECONDS_PER_DRAWN_PRESS
            drawn_count += draw_count
            self._rejection_nanoseconds += nanoseconds
            if len(accepted_boards := self._select_accepted_boards(boards, masks, budget)):
                return accepted_boards
            budget.record_work(int(nanoseconds / NANOSECONDS_PER_UNIT))
        raise LimitError(
            f"boards whose minimum is {self.flips} are too rare to draw, if any exist: "
            f"none was found in {self._call_sample_count:,} samples"
        )

    def _select_accepted_boards(self, boards: Array, masks: "Array | None", budget: Budget) -> Array:
        """Return the `boards` whose minimum is `flips`. Stop if `budget` is exceeded before any is found.

        The first chunks of `boards` are small, because one board may take seconds.
        """
        is_accepted = np.zeros(len(boards), bool)
        start = 0
        while start < len(boards):
            has_accepted_board = is_accepted.any()
            if not has_accepted_board and budget.is_exceeded and self._call_sample_count >= _MIN_SEARCHED_BOARDS:
                break
            stop = (
                len(boards) if has_accepted_board or self.solver.is_fused else start + max(self._total_sample_count, 1)
            )
            chunk = slice(start, stop)
            is_accepted[chunk] = self._compute_acceptance(
                boards[chunk], None if masks is None else masks[chunk], budget
            )
            self._total_sample_count += len(boards[chunk])
            self._call_sample_count += len(boards[chunk])
            start = stop
        return np.asarray(boards[is_accepted])

    def _compute_acceptance(self, boards: Array, masks: "Array | None", budget: Budget) -> Array:
        """Return a bool array that is True for each of `boards` whose minimum is `flips`.

        If `masks` is given, `boards[i]` is accepted only if `masks[i]` is its smallest minimal solution. Exactly one
        mask then yields each board, so the sample is uniform.
        """
        if self.solver.is_fused:
            operation = MIN_FLIPS if masks is None else SOLVE._replace(uses_codec_layout=True)
            results = self._driver.run_packed(operation, boards)[-1]
        else:
            output = Output.FLIPS if masks is None else Output.MASKS
            # If the table fits, only `_rejection_nanoseconds` decides when to switch to it. Unlike the decoder's
            # work, that estimate does not depend on earlier calls, so a seed gives the same boards.
            total_budget = None if self._distribution.fits_table else budget
            result = self.solver.prove_minima(boards, np.arange(len(boards)), output, None, total_budget)
            results = result.costs if masks is None else result.masks
        return np.asarray(results == (self.flips if masks is None else masks))
