"""Minimises the cost over the coset of a first solution, one component of the null space at a time.

The budget is assigned to exhaustive methods in ascending order of work. The remaining components use bounding
methods, and share the remainder of the budget.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from .._linalg.outputs import Output
from .._types import Array
from .budget import NANOSECONDS_PER_UNIT, Budget, WorkEstimate
from .method import SearchOptions
from .problem import DecodingProblem
from .selection import Attempt, ComponentStrategy, Methods

_ESTIMATE_MARGIN = 16  # The ratio of a suggested budget to the estimated work.
_NANOSECONDS_PER_COMPONENT = 50
_BLOCK_WORK = 1 << 27  # A board with this much work (several milliseconds) gets its own block.


class CosetBounds(NamedTuple):
    """The cheapest solution that an incomplete search found, and its lower bound."""

    digits: Array
    cost: int
    lower_bound: int
    estimate: WorkEstimate


class CosetSearch:
    def __init__(self, problem: DecodingProblem, methods: Methods) -> None:
        self._problem = problem
        self._remaining_budget = problem.work_limit
        self._exhaustive_strategies: list[ComponentStrategy] = []
        self._bounded_strategies: list[ComponentStrategy] = []
        strategies = [ComponentStrategy(component, methods) for component in problem.components or ()]
        for strategy in sorted(strategies, key=lambda strategy: strategy.budget_work or inf):
            if strategy.budget_work and strategy.budget_work <= self._remaining_budget:
                self._exhaustive_strategies.append(strategy)
                self._remaining_budget -= strategy.budget_work
            else:
                self._bounded_strategies.append(strategy)
        self.is_exhaustive = problem.components is not None and not self._bounded_strategies
        # No board needs more work than this.
        self.max_work = sum(strategy.exhaustive_work or inf for strategy in strategies) if self.is_exhaustive else inf
        work = sum(min(strategy.exhaustive_work or _BLOCK_WORK, _BLOCK_WORK) for strategy in strategies)
        self.nanoseconds_per_board = work * NANOSECONDS_PER_UNIT + _NANOSECONDS_PER_COMPONENT * len(strategies)

    def predict_work(self, board_count: int, cost: int | None) -> float:
        """Return the work per board for `board_count` boards with the minimum `cost`, or infinity if unpredictable."""
        if self._problem.components is None:
            return inf
        strategies = self._exhaustive_strategies + self._bounded_strategies
        return sum(strategy.predict_work(board_count, cost) for strategy in strategies)

    def solve_bounded_components(self, digits: Array, options: SearchOptions) -> CosetBounds | None:
        """Update the solution `digits` in the components that have no exhaustive method, and return None.

        If any such component stays unproven, leave `digits` unchanged and return bounds for the whole board.
        """
        if self._problem.components is None:
            return CosetBounds(digits, self._problem.costs.compute_total(digits.tobytes()), 0, WorkEstimate())
        budget = Budget(self._remaining_budget)
        attempts = {
            strategy: strategy.try_bounding_methods(digits[strategy.button_indices], options, budget)
            for strategy in self._bounded_strategies
        }
        if not all(attempt.is_proven for attempt in attempts.values()):
            return self._combine_bounds(digits, attempts, options)
        for strategy, attempt in attempts.items():
            digits[strategy.button_indices] = strategy.get_digits(attempt.incumbent, options.output)
        return None

    def solve_exhaustive_components(self, digits: Array, options: SearchOptions) -> Array:
        """Update each row of `digits` in the components that have an exhaustive method. Return each row's cost."""
        costs = self._problem.costs
        for strategy in self._exhaustive_strategies:
            digits[:, strategy.button_indices] = strategy.minimize_masks(digits[:, strategy.button_indices], options)
        totals = costs.compute_totals(digits)
        if options.output is Output.MOVES:  # The buttons outside every component still hold digits of a mask.
            digits[:] = np.take(costs.move_digits, costs.move_directions).take(digits)
        return totals

    def _combine_bounds(
        self, digits: Array, attempts: dict[ComponentStrategy, Attempt], options: SearchOptions
    ) -> CosetBounds:
        """Return the bounds of the whole board from the solution `digits` and the components' `attempts`.

        A larger budget is assigned to exhaustive methods first, so `required_budget` includes the proven components.
        """
        best_digits = digits.copy()
        gap = 0
        work = self._problem.work_limit - self._remaining_budget
        required_budget = work
        for strategy, attempt in attempts.items():
            best_digits[strategy.button_indices] = strategy.get_digits(attempt.incumbent, Output.MASKS)
            component_work = 0
            if not attempt.is_proven:
                component_work = strategy.estimate_work(attempt)
                gap += max(attempt.incumbent.cost - attempt.incumbent.lower_bound, 0)
            work += component_work
            required_budget += strategy.budget_work or _ESTIMATE_MARGIN * max(component_work, self._problem.work_limit)
        cost = int(self.solve_exhaustive_components(best_digits[None], options._replace(output=Output.FLIPS))[0])
        return CosetBounds(best_digits, cost, cost - gap, WorkEstimate(work, required_budget))
