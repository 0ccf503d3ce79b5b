"""Runs the methods of proof on a block of boards, in three phases.

1. The board methods probe each row, as probing.py describes.
2. The coset of each remaining row is searched.
3. The board methods search each row that is still unproven, with work limits that rise to the budget.
   Heuristics then improve the best solution of each row that remains.

The null space is set up only when a row needs it, or when the probes have taken as much work as that set-up would.
"""

from itertools import product
from math import inf

import numpy as np

from .._cached_property import cached_property
from .._linalg.outputs import IMPOSSIBLE, Output
from .._types import Array
from .budget import WorkEstimate
from .cosets import CosetSearch
from .method import BoardMethod, SearchOptions, TieLimitError
from .probing import Prober
from .problem import DecodingProblem
from .result import DecodingResult, Status
from .selection import METHODS, Methods
from .sparse_elimination import SparseElimination

_NANOSECONDS_PER_BUTTON = 4
_NEGLIGIBLE_SETUP_WORK = 1 << 28  # About 20 ms.
_MIN_CHUNK_SIZE = 4
_WORK_LIMITS = [1 << bits for bits in range(16, 60, 2)]


class Decoder:
    def __init__(self, problem: DecodingProblem, methods: Methods | None) -> None:
        self._problem = problem
        self._system = problem.system
        self._can_compute_null_space = problem.rules.can_compute_null_space
        self._is_null_space_set_up = False
        self._methods = methods or METHODS
        self._sparse_elimination = SparseElimination(problem)
        # Running three board methods once at each of `_work_limits` takes at most `problem.work_limit`.
        self._work_limits = [work_limit for work_limit in _WORK_LIMITS if work_limit <= problem.work_limit // 4]
        self._prober = Prober(problem, lambda: self._board_methods, self._work_limits)
        self._decoded_count = 0

    @cached_property
    def _board_methods(self) -> list[BoardMethod]:
        return self._create_methods(self._methods.board)

    @cached_property
    def _heuristics(self) -> list[BoardMethod]:
        return self._create_methods(self._methods.heuristic)

    def _create_methods(self, method_types: tuple[type[BoardMethod], ...]) -> list[BoardMethod]:
        return [method_type(self._problem) for method_type in method_types] if self._problem.has_matrix else []

    @cached_property
    def _cosets(self) -> CosetSearch:
        cosets = CosetSearch(self._problem, self._methods)
        self._is_null_space_set_up = True
        return cosets

    @property
    def uses_null_space(self) -> bool:
        """Whether the null space is set up, or the probes have already taken as much work as its set-up would."""
        if not self._methods.exhaustive and not self._methods.bounding:
            return False
        max_setup_work = self._prober.total_work + _NEGLIGIBLE_SETUP_WORK
        return self._is_null_space_set_up or self._problem.setup_work <= max_setup_work

    @property
    def filters_impossible_boards(self) -> bool:
        """Whether to find first solutions before probing. Linear algebra detects an impossible board far sooner."""
        return self.uses_null_space and self._problem.has_impossible_boards

    @property
    def nanoseconds_per_board(self) -> float:
        """The estimated time per board, which determines the block size."""
        overhead = _NANOSECONDS_PER_BUTTON * self._problem.rules.button_count
        # If the work of the cosets is unknown, assume that the probes prove most boards.
        if self.uses_null_space and self._cosets.predict_work(1, None) < inf:
            return overhead + self._cosets.nanoseconds_per_board
        return overhead

    def decode_boards(self, boards: Array, rows: Array, options: SearchOptions) -> DecodingResult:
        """Search these `rows` of the packed `boards`. The other rows stay pending."""
        result = DecodingResult(len(boards), self._system.mask_codec)
        while len(rows) and not options.should_stop(result):
            # Chunks double in size, so that few rows are probed before `uses_null_space` is checked again.
            chunk_size = len(rows) if self.uses_null_space else max(self._decoded_count, _MIN_CHUNK_SIZE)
            self._decode_chunk(boards, rows[:chunk_size], result, options)
            self._decoded_count += len(rows[:chunk_size])
            rows = rows[chunk_size:]
        return result

    def find_any_solutions(self, boards: Array, rows: Array, options: SearchOptions) -> DecodingResult:
        """Solve these `rows` of the packed `boards` without the null space if possible. The masks need not be minimal.

        A row is unproven only if no solution was found.
        """
        solutions = self._sparse_elimination.find_solutions(boards[rows])
        if not solutions and self._can_compute_null_space:
            solutions = self._system.find_solutions(boards[rows])
        if solutions:
            result = DecodingResult(len(boards), self._system.mask_codec)
            result.costs[rows], result.masks[rows] = solutions
            result.statuses[rows] = Status.PROVEN.value
            return result
        result = self.decode_boards(boards, rows, options._replace(output=Output.FLIPS, stop_at_unproven=False))
        result.statuses[result.costs != IMPOSSIBLE] = Status.PROVEN.value
        result.discard_solved_estimates()
        return result

    def _decode_chunk(self, boards: Array, rows: Array, result: DecodingResult, options: SearchOptions) -> None:
        is_filtered = self.filters_impossible_boards
        if is_filtered:
            rows = self._find_first_solutions(boards, rows, result)
        if len(rows):
            self._prober.probe_boards(boards, rows, result, options, self._cosets if self.uses_null_space else None)
            rows = result.select_pending(rows)
        if len(rows) and not is_filtered:
            rows = self._find_first_solutions(boards, rows, result)
        if len(rows) and self._can_compute_null_space:
            self._search_cosets(boards, rows, result, options)
            return
        for start in range(0, len(rows), options.threads):
            if not options.should_stop(result):
                estimates = dict.fromkeys(rows[start : start + options.threads].tolist(), WorkEstimate())
                self._search_unproven(boards, estimates, result, options)

    def _find_first_solutions(self, boards: Array, rows: Array, result: DecodingResult) -> Array:
        """Record a first solution of each of `rows`. Return the rows that are neither at cost 0 nor impossible."""
        finder = self._system if self._can_compute_null_space else self._sparse_elimination
        if not (solutions := finder.find_solutions(boards[rows])):
            return rows
        result.costs[rows], result.masks[rows] = solutions
        proven_rows = rows[result.costs[rows] <= 0]
        result.lower_bounds[proven_rows] = result.costs[proven_rows]
        result.statuses[proven_rows] = Status.PROVEN.value
        return result.select_pending(rows)

    def _search_cosets(self, boards: Array, rows: Array, result: DecodingResult, options: SearchOptions) -> None:
        try:
            self._minimize_cosets(boards, rows, result, options)
        except TieLimitError as error:
            if len(rows) == 1:
                self._minimize_cosets(boards, rows, result, options._replace(output=Output.FLIPS))
                result.statuses[rows] = Status.PENDING.value
                self._search_unproven(boards, {int(rows[0]): error.estimate}, result, options)
                return
            for row in result.select_pending(rows):
                self._search_cosets(boards, row[None], result, options)
                if options.should_stop(result):
                    return

    def _minimize_cosets(self, boards: Array, rows: Array, result: DecodingResult, options: SearchOptions) -> None:
        digits = self._system.mask_codec.to_digits(result.masks[rows])
        if not self._cosets.is_exhaustive:
            estimates = {}
            for row, row_digits in zip(rows.tolist(), digits, strict=True):
                if bounds := self._cosets.solve_bounded_components(row_digits, options):
                    result.record_solution(row, bounds.cost, bounds.digits)
                    result.raise_lower_bounds(row, bounds.lower_bound)
                    estimates[row] = bounds.estimate
                if len(estimates) == options.threads or (estimates and row == rows[-1]):
                    self._search_unproven(boards, estimates, result, options)
                    estimates = {}
                    if options.should_stop(result):
                        return
            is_pending = result.statuses[rows] == Status.PENDING.value
            rows = rows[is_pending]
            digits = digits[is_pending]
        if len(rows):
            costs = self._cosets.solve_exhaustive_components(digits, options)
            result.record_proven(rows, costs, digits)

    def _search_unproven(
        self, boards: Array, estimates: dict[int, WorkEstimate], result: DecodingResult, options: SearchOptions
    ) -> None:
        """Run the board methods and heuristics on the rows in `estimates`, and mark the rows that stay unproven."""
        rows = np.array(list(estimates))
        result.raise_lower_bounds(rows, self._problem.bound_by_support(next(self._problem.iter_residues(boards[rows]))))
        runs = [*product(self._work_limits, self._board_methods), *product(self._work_limits[-1:], self._heuristics)]
        for work_limit, method in runs:
            if len(rows := self._select_unproven(rows, result, options)):
                options.record_work(method.search_boards(boards, rows, result, options, work_limit))
        for row in self._select_unproven(rows, result, options).tolist():
            result.mark_unproven(row, estimates[row])

    def _select_unproven(self, rows: Array, result: DecodingResult, options: SearchOptions) -> Array:
        """Return the `rows` that are still pending.

        A lower bound equal to the cost proves a row only for FLIPS, because a smaller mask may have the same cost.
        """
        if options.output is Output.FLIPS:
            result.statuses[rows[result.lower_bounds[rows] == result.costs[rows]]] = Status.PROVEN.value
        return result.select_pending(rows)
