"""Defines the protocols that a method of proof implements, and the types that all methods share.

`ExhaustiveMethod` and `BoundingMethod` search the coset of one component. A mask is a row of digits, with a column
for each button of the component. `BoardMethod` starts from the board and the sparse matrix, and needs no basis.
"""

from collections.abc import Callable, Iterable
from threading import Lock
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from .._linalg.components import Component
from .._linalg.costs import Costs
from .._linalg.outputs import BestMasks, Output, merge_best_masks
from .._progress import report_progress
from .._threads import run_in_threads
from .._types import Array
from .budget import Budget, WorkEstimate
from .problem import ComponentProblem, DecodingProblem
from .result import DecodingResult

T = TypeVar("T")

TASK_WORK = 1 << 24  # The work of one task, about a millisecond. Ctrl-C is handled between tasks.
MIN_WORK_FOR_BOUNDING = 1 << 25  # Below this work, an exhaustive method finishes before a bounding method starts.


class SearchOptions(NamedTuple):
    output: Output
    threads: int
    stop_at_unproven: bool = True  # If True, the rows after the first unproven row may be left pending.
    total_budget: Budget | None = None  # If not None, it records the work for all rows, but does not limit it.

    def should_stop(self, result: DecodingResult) -> bool:
        return self.stop_at_unproven and bool(result.estimates)

    def record_work(self, work: int) -> None:
        if self.total_budget is not None:
            self.total_budget.record_work(work)

    def run_tasks(
        self, function: Callable[[T], None], tasks: Iterable[T], work: int, unit: str, get_task_work: Callable[[T], int]
    ) -> None:
        """Call `function` on each of `tasks`. Use threads and report progress only if their total `work` is large."""
        if work < 2 * TASK_WORK:
            run_in_threads(function, tasks, 1)
        else:
            thread_count = min(self.threads, work // TASK_WORK)
            run_in_threads(function, report_progress(tasks, work, unit, get_task_work), thread_count)


def find_best_masks(component: Component, costs: Costs, masks: Array) -> BestMasks:
    """Return the minimum cost of `masks`, the smallest mask with that cost, and the directions of the best moves."""
    totals = costs.compute_totals(masks)
    tied_masks = masks[totals == totals.min()]
    directions = np.bitwise_or.reduce(np.array(costs.move_directions, np.uint8).take(tied_masks))
    return int(totals.min()), min(map(component.to_integer, tied_masks)), component.to_integer(directions)


class Incumbent:
    """The best solutions found so far, and a lower bound on the cost of all others. Threads may share it."""

    def __init__(self, best: BestMasks) -> None:
        self.best = best
        self.lower_bound = 0
        self._lock = Lock()

    @property
    def cost(self) -> int:
        return self.best[0]

    @property
    def mask(self) -> int:
        return self.best[1]

    @property
    def moves(self) -> int:
        return self.best[2]

    def merge_solutions(self, found: BestMasks | None) -> None:
        if found:
            with self._lock:
                self.best = merge_best_masks(self.best, found)

    def to_digits(self, component: Component, costs: Costs, output: Output) -> Array:
        """Return the best moves or the best mask, as `output` selects."""
        if output is Output.MOVES:
            return np.array(costs.move_digits, np.uint8).take(component.to_digits(self.moves))
        return component.to_digits(self.mask)


class TieLimitError(Exception):
    """An exhaustive method can find a minimum, but cannot compare its ties within the budget and the memory limit."""

    def __init__(self, estimate: WorkEstimate) -> None:
        self.estimate = estimate


class ExhaustiveMethod(Protocol):
    """A method whose work is known in advance, and is the same for every board."""

    budget_work: int  # The work that one board is charged, which may be less than its estimate.
    min_work_for_bounding: int  # Bounding methods are tried first only if the estimate exceeds this.

    @classmethod
    def plan_search(cls, problem: ComponentProblem, max_work: float) -> Self | None:
        """Return the method, or None if it does not apply. A slow planner may stop above `max_work`."""

    def estimate_work(self, board_count: int) -> int:
        """Return the work for each of `board_count` boards that are solved together."""

    def minimize_masks(self, masks: Array, options: SearchOptions) -> Array:
        """Return the best mask, or the best moves, of the coset of each row of `masks`. May raise TieLimitError."""


class BoundingMethod(Protocol):
    """A method whose work depends on the board. It raises a lower bound until the bound exceeds the best cost."""

    budget_work: int  # The method is tried only if this much of the budget remains.

    @classmethod
    def plan_search(cls, problem: ComponentProblem) -> Self | None:
        """Return the method, or None if it does not apply."""

    def estimate_work(self, incumbent: Incumbent) -> int:
        """Return the work of a complete proof, assuming that no solution is cheaper than `incumbent`."""

    def predict_work(self, cost: int | None) -> float:
        """Return a fast estimate of the work for a board with the minimum `cost` (None for any board), or infinity."""

    def prove_minimum(self, incumbent: Incumbent, options: SearchOptions, budget: Budget) -> bool:
        """Update `incumbent` within `budget`. Return True if it is proven optimal and includes every tie."""


class BoardMethod(Protocol):
    """A method that needs neither a first solution nor a basis. It is created only if `problem.has_matrix`."""

    probes_dense_boards: bool  # If False, a board with many wrong cells is tried only after the other methods.

    def __init__(self, problem: DecodingProblem) -> None: ...

    def search_boards(
        self, boards: Array, rows: Array, result: DecodingResult, options: SearchOptions, work_limit: int
    ) -> int:
        """Search these `rows` of the packed `boards`, within `work_limit` per board, and update `result`.

        Return the total work that was done.
        """
