"""Runs each `BoardMethod` before `CosetSearch`, with work limits that are a fraction of that search's predicted work.

Whether a probe runs depends on earlier calls. A probe's work limits are a subset of those that the decoder uses on an
unproven board, so probing changes the running time of a call but never its result.
"""

from collections.abc import Callable
from math import inf

from .._types import Array
from .cosets import CosetSearch
from .method import BoardMethod, SearchOptions
from .problem import DecodingProblem
from .result import DecodingResult

_WORK_DIVISOR = 8  # Each work limit is at most `cosets.predict_work(...) / _WORK_DIVISOR`.
_FIRST_WORK_LIMIT = 1 << 26  # `_list_work_limits` returns a smaller limit only if it allows none this large.
_MAX_WORK_LIMIT = 1 << 30
_MIN_BOARD_WORK = 1 << 19  # A coset search with less work per board is faster than any probe.
_MIN_BLOCK_WORK = 1 << 22  # The Python overhead of a probe. A block with a cheaper coset search is not probed.
_MAX_DENSITY = 0.8  # The most wrong cells of a low-weight board, relative to the mean for a random board.
_MAX_MEAN_SUPPORT = 12
_MIN_CELLS_PER_SUPPORT = 8
_CANCELLATION_FACTOR = 1.5  # A low-weight board typically costs this many times `bound_by_support`.
_MIN_PROVEN_FRACTION = 1 / 8  # A probe that proves a smaller fraction of its rows increases the backoff.
_MAX_BACKOFF = 31


class Prober:
    """Runs the methods from `get_methods` before the coset search, within the ascending `work_limits` per board."""

    def __init__(
        self, problem: DecodingProblem, get_methods: Callable[[], list[BoardMethod]], work_limits: list[int]
    ) -> None:
        self._problem = problem
        self._get_methods = get_methods
        self._work_limits = work_limits
        self.total_work = 0
        self._backoff = 0  # The number of blocks to skip after a probe that proves few rows.
        self._skip_count = 0

    def probe_boards(
        self, boards: Array, rows: Array, result: DecodingResult, options: SearchOptions, cosets: CosetSearch | None
    ) -> None:
        """Probe these `rows` of the packed `boards`. `cosets` is None if the null space has not been set up."""
        if cosets and not _is_slow(cosets.max_work, len(rows)):
            return
        if cosets and cosets.is_exhaustive and self._skip_count > 0:
            self._skip_count -= 1
            return
        if (cosets and not _is_slow(cosets.predict_work(len(rows), None), len(rows))) or not self._get_methods():
            return

        problem = self._problem
        cell_count = problem.rules.grid.cell_count
        residues = next(problem.iter_residues(boards[rows]))
        is_low_weight = problem.count_wrong_cells(residues) <= _MAX_DENSITY * (1 - 1 / problem.modulus) * cell_count
        coset_work = inf
        if cosets:
            is_low_weight &= problem.mean_support <= min(_MAX_MEAN_SUPPORT, cell_count / _MIN_CELLS_PER_SUPPORT)
            typical_cost = int(_CANCELLATION_FACTOR * problem.bound_by_support(residues).mean())
            coset_work = cosets.predict_work(len(rows), typical_cost)

        for work_limit in self._list_work_limits(min(coset_work / _WORK_DIVISOR, _MAX_WORK_LIMIT)):
            for method in self._get_methods():
                method_rows = result.select_pending(rows if method.probes_dense_boards else rows[is_low_weight])
                if len(method_rows):
                    work = method.search_boards(boards, method_rows, result, options, work_limit)
                    options.record_work(work)
                    self.total_work += work + _MIN_BLOCK_WORK

        proven_count = len(rows) - len(result.select_pending(rows))
        is_successful = proven_count >= _MIN_PROVEN_FRACTION * len(rows)
        self._backoff = 0 if is_successful else min(2 * self._backoff + 1, _MAX_BACKOFF)
        self._skip_count = self._backoff

    def _list_work_limits(self, max_work: float) -> list[int]:
        work_limits = [work_limit for work_limit in self._work_limits if work_limit <= max_work]
        return [work_limit for work_limit in work_limits if work_limit >= _FIRST_WORK_LIMIT] or work_limits[-1:]


def _is_slow(work_per_board: float, board_count: int) -> bool:
    return work_per_board >= _MIN_BOARD_WORK and work_per_board * board_count >= _MIN_BLOCK_WORK
