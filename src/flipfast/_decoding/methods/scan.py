"""The exhaustive scan of a coset. Its work per solution is the unit of work for all methods."""

from math import ceil
from typing import TYPE_CHECKING, Self

import numpy as np

from ..._cached_property import cached_property
from ..._kernels.codec import BitCodec
from ..._linalg.components import BitComponent, DigitComponent
from ..._linalg.costs import Costs
from ..._linalg.elimination import BitProblem, LinearMap
from ..._linalg.modular import MAX_KERNEL_COMBINATIONS, Patterns, add_mod, count_fitting_radices
from ..._linalg.numerals import get_packed_width
from ..._linalg.outputs import Output, get_flips_itemsize
from ..._model.grid import ButtonGrid
from ..._types import Array
from ..budget import MAX_SCANNED_BITS
from ..method import MIN_WORK_FOR_BOUNDING, TASK_WORK, Incumbent, SearchOptions, find_best_masks
from ..problem import ComponentProblem

if TYPE_CHECKING:
    from ..._kernels.interface import Backend, Kernel, WalshTransform

_MAX_BUTTONS_IN_BULK = 1024
_MAX_SOLUTIONS_IN_BULK = 1 << 20
_WORK_PER_DIGIT_OF_FEW_STATES = 0.075
_WORK_PER_DIGIT = 0.15
_MAX_MASKS_PER_CALL = 1 << 11  # The maximum number of masks per kernel call. Each occupies one lane.


class BitScan:
    """The two-state scan, which uses the Walsh-Hadamard transform of _kernels/native/search/transform.pxi."""

    min_work_for_bounding = 1 << 20  # Bounding methods have less overhead with two states and a low rank.

    def __init__(self, component: BitComponent, costs: Costs, kernels: "Backend") -> None:
        self._component = component
        self._costs = costs
        self._kernels = kernels
        self._work = component.solution_count
        self.budget_work = self._work
        self._kernel_cache: dict[Output, Kernel] = {}

    @classmethod
    def plan_search(cls, problem: ComponentProblem, max_work: float) -> Self | None:
        if isinstance(problem.component, BitComponent) and problem.component.rank <= MAX_SCANNED_BITS + 1:
            return cls(problem.component, problem.costs, problem.kernels)
        return None

    def estimate_work(self, board_count: int) -> int:
        return self._work

    def minimize_masks(self, masks: Array, options: SearchOptions) -> Array:
        if self._component.button_count <= _MAX_BUTTONS_IN_BULK and self._work <= _MAX_SOLUTIONS_IN_BULK:
            return self._minimize_in_bulk(masks, max(options.output, Output.MASKS))
        return np.array([self._minimize_mask(mask, options) for mask in masks])

    @cached_property
    def _transform(self) -> "WalshTransform":
        return self._kernels.WalshTransform(self._component.basis, self._component.button_count, self._costs.bit_costs)

    def _minimize_mask(self, mask: Array, options: SearchOptions) -> Array:
        incumbent = Incumbent(find_best_masks(self._component, self._costs, mask[None]))
        initial_mask = incumbent.mask
        transform = self._transform
        step = min(self._work, TASK_WORK)

        def scan_range(start: int) -> None:
            incumbent.merge_solutions(
                transform.find_best_masks(initial_mask, start, start + step, options.output is Output.MOVES)
            )

        options.run_tasks(scan_range, range(0, self._work, step), self._work, " solutions", lambda _: step)
        return incumbent.to_digits(self._component, self._costs, options.output)

    @cached_property
    def _codec(self) -> BitCodec:
        return BitCodec(
            ButtonGrid(1, self._component.button_count), get_packed_width(self._component.button_count), self._kernels
        )

    def _minimize_in_bulk(self, masks: Array, output: Output) -> Array:
        """Minimise all `masks` in one call of a fused kernel, in which each board is its own first solution."""
        if output not in self._kernel_cache:
            button_count = self._component.button_count
            basis = self._component.basis
            identity = LinearMap([1 << bit for bit in range(button_count)])
            bit_costs = self._costs.bit_costs
            problem = BitProblem(
                identity, 0, basis, output, get_flips_itemsize(sum(bit_costs or [button_count])), bit_costs
            )
            self._kernel_cache[output] = self._kernels.make_bit_solver(problem)
        codec = self._codec
        results = codec.allocate_boards(len(masks))
        self._kernel_cache[output].run(codec.make_source(codec.from_digits(masks)), None, results)
        return codec.to_digits(results)


class DigitScan:
    """The multi-state scan. The kernel adds every combination of `_kernel_patterns` to each input mask."""

    min_work_for_bounding = MIN_WORK_FOR_BOUNDING

    def __init__(self, component: DigitComponent, costs: Costs, kernels: "Backend") -> None:
        self._component = component
        self._costs = costs
        self._kernels = kernels
        # Unlike the transform, the kernel reads every button. With more states, a look-up covers fewer buttons.
        work_per_solution = component.button_count * (
            _WORK_PER_DIGIT_OF_FEW_STATES if costs.states <= 4 else _WORK_PER_DIGIT
        )
        self._work = component.solution_count * ceil(work_per_solution * -(-costs.states // 16))
        self.budget_work = component.solution_count * -(-component.button_count // 64)
        # The patterns are split three ways: across the lanes, within one kernel call, and across tasks.
        patterns = component.null_space.patterns
        self._lane_patterns, other_patterns = _split_patterns(
            patterns, 1 if component.solution_count <= MAX_KERNEL_COMBINATIONS else _MAX_MASKS_PER_CALL
        )
        self._kernel_patterns, self._task_patterns = _split_patterns(other_patterns, MAX_KERNEL_COMBINATIONS)
        self._kernel_cache: dict[Output, Kernel] = {}

    @classmethod
    def plan_search(cls, problem: ComponentProblem, max_work: float) -> Self | None:
        component = problem.component
        if isinstance(component, BitComponent) or component.solution_count > 2 << MAX_SCANNED_BITS:
            return None
        return cls(component, problem.costs, problem.kernels)

    def estimate_work(self, board_count: int) -> int:
        return self._work

    def minimize_masks(self, masks: Array, options: SearchOptions) -> Array:
        if self._kernel_patterns.combination_count == self._component.solution_count:
            return self._run_kernel(masks, max(options.output, Output.MASKS))[1]
        return np.array([self._minimize_mask(mask, options) for mask in masks])

    @cached_property
    def _kernel_combinations(self) -> Array:
        return self._kernel_patterns.enumerate_combinations(self._costs.states)

    def _run_kernel(self, masks: Array, output: Output) -> tuple[Array, Array]:
        """Return the minimum cost and the `output` digits for each row of `masks`, over `_kernel_combinations`."""
        if output not in self._kernel_cache:
            self._kernel_cache[output] = self._kernels.DigitSolver(
                self._costs, None, self._kernel_combinations, output, 4
            )
        minima = np.empty(len(masks), np.int32)
        results = np.empty(masks.shape, np.uint8)
        source = self._kernels.make_packed_source(np.ascontiguousarray(masks), masks.shape[1])
        self._kernel_cache[output].run(source, minima, results)
        return minima, results

    def _minimize_mask(self, mask: Array, options: SearchOptions) -> Array:
        component = self._component
        costs = self._costs
        states = costs.states
        incumbent = Incumbent(find_best_masks(component, costs, mask[None]))
        lane_masks = add_mod(self._lane_patterns.enumerate_combinations(states), mask, states)

        def scan_combination(index: int) -> None:
            """Scan task `index`. FLIPS is much faster than MASKS, so compute masks only for the lanes of best cost."""
            masks = add_mod(lane_masks, self._task_patterns.compute_combination(index, states), states)
            minima, _ = self._run_kernel(masks, Output.FLIPS)
            for best_mask in masks[minima == min(minima.min(), incumbent.cost)]:
                incumbent.merge_solutions(
                    find_best_masks(component, costs, add_mod(self._kernel_combinations, best_mask, states))
                )

        task_count = self._task_patterns.combination_count
        options.run_tasks(scan_combination, range(task_count), self._work, " steps", lambda _: self._work // task_count)
        return incumbent.to_digits(component, costs, options.output)


def _split_patterns(patterns: Patterns, max_combinations: int) -> tuple[Patterns, Patterns]:
    """Split `patterns` after the longest prefix that has at most `max_combinations` combinations."""
    rows, orders = patterns
    count = count_fitting_radices(orders, max_combinations)
    return Patterns(rows[:count], orders[:count]), Patterns(rows[count:], orders[count:])
