"""Lists the methods of proof, and chooses among them for each component by their counted work.

To add a method, implement a protocol of method.py and add the class to `METHODS`. To force a method, pass other
`Methods` to `make_solver`.
"""

from math import inf
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from .._cached_property import cached_property
from .._linalg.outputs import Output
from .._model.rules import DEFAULT_MAX_NULLITY
from .._types import Array
from .budget import INFEASIBLE_WORK, Budget
from .method import BoardMethod, BoundingMethod, ExhaustiveMethod, Incumbent, SearchOptions, find_best_masks
from .methods.general_sets import GeneralSets
from .methods.information_sets import InformationSets
from .methods.lagrangian import LagrangianRelaxation
from .methods.lazy_constraints import LazyConstraints
from .methods.local_search import LocalSearch
from .methods.ordered_statistics import OrderedStatistics
from .methods.quarters import Quarters
from .methods.scan import BitScan, DigitScan
from .methods.sweep import Sweep
from .methods.table import MinimaTable
from .methods.tree_elimination import TreeElimination
from .problem import ComponentProblem

_TYPICAL_BOARD_COUNT = 256  # Planning assumes that this many boards share a method's set-up.
_WORK_PER_CALL = 1 << 20  # The Python overhead of running a method on one component.


class Methods(NamedTuple):
    """Exhaustive methods are planned in this order. The other methods are tried in this order."""

    board: tuple[type[BoardMethod], ...] = ()
    exhaustive: tuple[type[ExhaustiveMethod], ...] = ()
    bounding: tuple[type[BoundingMethod], ...] = ()
    heuristic: tuple[type[BoardMethod], ...] = ()  # Heuristics only improve the best solution of an unproven board.


METHODS = Methods(
    board=(LazyConstraints, TreeElimination, LagrangianRelaxation),
    exhaustive=(BitScan, DigitScan, MinimaTable, Sweep),
    bounding=(InformationSets, GeneralSets, Quarters),
    heuristic=(OrderedStatistics, LocalSearch),
)


class Attempt(NamedTuple):
    """The outcome of the bounding methods on one component of one board."""

    is_proven: bool
    incumbent: Incumbent
    work: int


class ComponentStrategy:
    """Plans the methods that apply to one component, and runs the one that needs the least work."""

    def __init__(self, problem: ComponentProblem, methods: Methods) -> None:
        self.problem = problem
        self.button_indices = problem.component.button_indices
        self._methods = methods
        exhaustive_methods: list[ExhaustiveMethod] = []
        max_work: float = inf
        for method_type in methods.exhaustive:
            if method := method_type.plan_search(problem, max_work):
                exhaustive_methods.append(method)
                # Using `work_limit` here would let a larger budget reject a board that a smaller one solves.
                if method.budget_work <= 1 << DEFAULT_MAX_NULLITY:
                    max_work = min(max_work, method.estimate_work(_TYPICAL_BOARD_COUNT))
        self.exhaustive_work = min((method.estimate_work(1) for method in exhaustive_methods), default=None)
        self.budget_work = min((method.budget_work for method in exhaustive_methods), default=None)
        self._allowed_methods = [method for method in exhaustive_methods if method.budget_work <= problem.work_limit]

    @cached_property
    def _bounding_methods(self) -> list[BoundingMethod]:
        return [method for method_type in self._methods.bounding if (method := method_type.plan_search(self.problem))]

    def minimize_masks(self, masks: Array, options: SearchOptions) -> Array:
        """Solve every row of `masks`. Requires `budget_work <= work_limit`.

        The bounding methods are tried first, and may use as much work as the exhaustive method would.
        """
        method = self._choose_exhaustive_method(len(masks))
        work = method.estimate_work(len(masks))
        if work <= method.min_work_for_bounding or not self._bounding_methods:
            options.record_work(_WORK_PER_CALL + len(masks) * work)
            return method.minimize_masks(masks, options)
        results = np.empty_like(masks)
        is_unproven = np.ones(len(masks), bool)
        for row, mask in enumerate(masks):
            attempt = self.try_bounding_methods(mask, options, Budget(work))
            if attempt.is_proven:
                results[row] = self.get_digits(attempt.incumbent, options.output)
                is_unproven[row] = False
        if is_unproven.any():
            unproven_masks = masks[is_unproven]
            method = self._choose_exhaustive_method(len(unproven_masks))
            options.record_work(len(unproven_masks) * method.estimate_work(len(unproven_masks)))
            results[is_unproven] = method.minimize_masks(unproven_masks, options)
        return results

    def _choose_exhaustive_method(self, board_count: int) -> ExhaustiveMethod:
        return min(self._allowed_methods, key=methodcaller("estimate_work", board_count))

    def predict_work(self, board_count: int, cost: int | None) -> float:
        """Return the least work per board for `board_count` boards with the minimum `cost` (None if unknown)."""
        work: float = inf
        if self._allowed_methods:
            method = self._choose_exhaustive_method(board_count)
            work = method.estimate_work(board_count)
            if work <= method.min_work_for_bounding:
                return work
        predictions = (method.predict_work(cost) for method in self._bounding_methods)
        return min([work, *(prediction for prediction in predictions if prediction <= self.problem.work_limit)])

    def try_bounding_methods(self, mask: Array, options: SearchOptions, budget: Budget) -> Attempt:
        """Try the bounding methods on `mask` in order, and skip those with a `budget_work` above `budget.remaining`.

        The work limit of each method is the next method's `budget_work`. The last method gets the rest of `budget`.
        """
        incumbent = Incumbent(find_best_masks(self.problem.component, self.problem.costs, mask[None]))
        initial_budget = budget.remaining
        is_proven = incumbent.cost == 0
        candidates = [] if is_proven else self._bounding_methods
        methods = [method for method in candidates if method.budget_work <= initial_budget]
        for index, method in enumerate(methods, 1):
            work_limit = methods[index].budget_work if index < len(methods) else budget.remaining
            method_budget = Budget(work_limit)
            is_proven = method.prove_minimum(incumbent, options, method_budget)
            budget.record_work(work_limit - method_budget.remaining)
            if is_proven:
                break
        work = initial_budget - budget.remaining
        options.record_work(_WORK_PER_CALL + work)
        return Attempt(is_proven, incumbent, work)

    def get_digits(self, incumbent: Incumbent, output: Output) -> Array:
        return incumbent.to_digits(self.problem.component, self.problem.costs, output)

    def estimate_work(self, attempt: Attempt) -> int:
        """Return the lowest estimate, over all methods, of the work to prove the unproven `attempt`."""
        estimates = [max(method.estimate_work(attempt.incumbent), attempt.work) for method in self._bounding_methods]
        return min([self.exhaustive_work or INFEASIBLE_WORK, *estimates])
