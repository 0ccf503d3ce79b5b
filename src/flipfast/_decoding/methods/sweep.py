"""The trellis sweep, a dynamic program over the buttons. Its work depends on the patterns' overlap, not the nullity."""

from typing import TYPE_CHECKING, Self

import numpy as np

from ..._cached_property import cached_property
from ..._kernels.plans import TracebackLimits, TracebackStatus
from ..._linalg.outputs import Output
from ..._types import Array
from ..budget import WorkEstimate
from ..method import MIN_WORK_FOR_BOUNDING, TASK_WORK, SearchOptions, TieLimitError
from ..problem import ComponentProblem
from .sweep_planner import Trellis, make_trellis, order_buttons

if TYPE_CHECKING:
    from ..._kernels.interface import SweepKernel

_MIN_WORK_FOR_PLANNING = 1 << 14
# The work estimate of a button order is often far too high. A sweep is rejected if `pattern_bytes` exceeds a key of
# this dict and the estimate exceeds that key's value, so the cutoff decreases as the basis grows.
_CUTOFF_WORK_BY_PATTERN_BYTES = {1 << 22: 1 << 48, 1 << 27: 1 << 36}
_MAX_SOLUTIONS_IN_ANY_ORDER = 1 << 64
_MAX_TABLE_BYTES = 1 << 26
_MAX_TIE_BYTES = 1 << 29  # The total for all threads.
_VECTOR_BYTES = 32  # The same on every backend, so that the counted work is equal.
_WORK_PER_VECTOR = 16
_WORK_PER_SECTION = 400
_WORK_PER_PATH = 128  # Each byte of a path adds one more unit.
_MAX_PATH_BYTES = 1 << 27  # The limit for the paths of one stage. A traceback holds those of two stages.
_SHORT_TRACEBACK_WORK = 1 << 26
_SHORT_TRACEBACK_PATHS_PER_STAGE = 16
_MIN_TRACEBACK_BUDGET = 1 << 30


class Sweep:
    min_work_for_bounding = MIN_WORK_FOR_BOUNDING

    def __init__(self, trellis: Trellis, problem: ComponentProblem) -> None:
        self._trellis = trellis
        self._problem = problem
        vector_count = trellis.count_vectors(_VECTOR_BYTES // trellis.entry_size)
        self.budget_work = vector_count * _WORK_PER_VECTOR + len(trellis.sections) * _WORK_PER_SECTION
        self.tie_bytes = max(sum(trellis.table_sizes) * trellis.entry_size // 8, vector_count)

    @classmethod
    def plan_search(cls, problem: ComponentProblem, max_work: float) -> Self | None:
        """Return None as early as possible if the sweep would exceed the memory limit or `max_work`."""
        component = problem.component
        costs = problem.costs
        pattern_bytes = component.button_count * component.rank
        if not problem.button_supports or max_work <= _MIN_WORK_FOR_PLANNING:
            return None
        natural_order = float("inf"), list(range(component.button_count))
        work, order = order_buttons(problem.button_supports, costs.states) or natural_order
        if any(pattern_bytes > size and work > cutoff for size, cutoff in _CUTOFF_WORK_BY_PATTERN_BYTES.items()):
            return None
        # `solution_count` bounds the table size, regardless of the number of open cells.
        if component.solution_count > _MAX_SOLUTIONS_IN_ANY_ORDER and work >= max_work:
            return None
        trellis = make_trellis(component.get_pattern_rows(), order, costs)
        if max(trellis.table_sizes) * trellis.entry_size > _MAX_TABLE_BYTES:
            return None
        sweep = cls(trellis, problem)
        return sweep if sweep.tie_bytes <= _MAX_TIE_BYTES and sweep.budget_work < max_work else None

    def estimate_work(self, board_count: int) -> int:
        return self.budget_work

    @cached_property
    def _kernel(self) -> "SweepKernel":
        return self._problem.kernels.SweepKernel(self._trellis)

    def minimize_masks(self, masks: Array, options: SearchOptions) -> Array:
        """Return the best mask or the best moves for each row of `masks`.

        Tasks run only short tracebacks. Long tracebacks run afterwards on the calling thread, which receives Ctrl-C.
        """
        kernel = self._kernel
        masks = np.ascontiguousarray(masks)
        results = np.empty(masks.shape, np.uint8)
        rows_per_task = max(2 * TASK_WORK // self.budget_work, 1)
        short_limits = self._compute_traceback_limits(options.output, _SHORT_TRACEBACK_WORK)
        unfinished_rows: list[int] = []

        def sweep_rows(start: int) -> None:
            rows = slice(start, start + rows_per_task)
            offsets = kernel.minimize_masks(masks[rows], results[rows], options.output, short_limits)
            unfinished_rows.extend([start + offset for offset in offsets])

        starts = range(0, len(masks), rows_per_task)
        task_work = self.budget_work * rows_per_task
        task_options = options._replace(threads=min(options.threads, _MAX_TIE_BYTES // self.tie_bytes))
        task_options.run_tasks(sweep_rows, starts, self.budget_work * len(masks), " steps", lambda _: task_work)
        for row in unfinished_rows:
            self._trace_many_ties(masks[row], results[row], options.output, short_limits)
        return results

    def _count_path_bytes(self, output: Output) -> int:
        """Return the size of one path: a table index and, unless `output` is MOVES, a digit for each button."""
        digit_bits = 1 if self._problem.costs.states == 2 else 8
        return 8 if output is Output.MOVES else 8 + self._problem.component.button_count * digit_bits // 8

    def _compute_traceback_limits(self, output: Output, work: int) -> TracebackLimits:
        path_bytes = self._count_path_bytes(output)
        total_paths = min(work // (_WORK_PER_PATH + path_bytes), 1 << 62)
        min_total_paths = _SHORT_TRACEBACK_PATHS_PER_STAGE * len(self._trellis.table_sizes)
        return TracebackLimits(max(total_paths, min_total_paths), _MAX_PATH_BYTES // path_bytes)

    def _trace_many_ties(self, mask: Array, result: Array, output: Output, short_limits: TracebackLimits) -> None:
        """Fill `result` for `mask` after its traceback has exceeded `short_limits`, or raise TieLimitError.

        If any cheapest solution leaves the first `zero_prefix` buttons unpressed, the smallest one does, so all other
        paths can be dropped. Bisection finds the longest such prefix, or one that leaves few enough paths.
        """
        traceback = self._kernel.sweep_forward(mask, output)
        zero_prefix = 0
        infeasible_prefix = len(mask) if output is Output.MASKS else 0
        while infeasible_prefix - zero_prefix > 1:
            prefix = (zero_prefix + infeasible_prefix) // 2
            status = traceback.trace_paths(result, prefix, short_limits)
            if status is TracebackStatus.COMPLETE:
                return
            if status is TracebackStatus.NO_PATH:
                infeasible_prefix = prefix
            else:
                zero_prefix = prefix

        # A traceback that exceeded its limits has not shown that `zero_prefix` is feasible.
        work = max(self._problem.work_limit, _MIN_TRACEBACK_BUDGET)
        limits = self._compute_traceback_limits(output, work // 2)
        status = traceback.trace_paths(result, zero_prefix, limits)
        if status is TracebackStatus.NO_PATH:
            status = traceback.trace_paths(result, 0, limits)
        if status is not TracebackStatus.COMPLETE:
            max_work = sum(self._trellis.table_sizes) * (_WORK_PER_PATH + self._count_path_bytes(output))
            fits_memory = max(self._trellis.table_sizes) <= limits.max_stage_paths
            raise TieLimitError(WorkEstimate(max_work, 2 * max_work) if fits_memory else WorkEstimate())
