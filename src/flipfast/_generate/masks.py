"""Sampling of packed masks, and construction of the boards that they solve."""

from math import log

import numpy as np

from .._cached_property import cached_property
from .._linalg.costs import Costs
from .._solver import Solver
from .._types import Array
from ..errors import LimitError
from .exact_cost import draw_exact_cost

MAX_ADDITIONS = 1 << 28  # The limit on `button_count * total_cost * states` for counting masks by cost.

_GUARD_BITS = 32  # The bits of each random word that stay unused, so that the bias of each choice is negligible.
_MAX_REJECTION_DIGITS = 1 << 27  # Rejection sampling stops after this many digits with no accepted mask.
_MIN_REJECTION_DIGITS = 1 << 22  # `extra_work` must exceed this before sampling switches early to counting.


def make_no_board_error(flips: int, reason: str) -> ValueError:
    return ValueError(f"no board of this puzzle has a minimum of {flips}: {reason}")


def make_boards_from_masks(solver: Solver, masks: Array, target_indices: "Array | None") -> Array:
    """Return the packed boards that `masks` solve. `target_indices` selects each board's target; the default is 0."""
    codec = solver.codec
    boards = solver.compute_mask_effects(masks)
    if target_indices is None and not solver.rules.target and solver.grid.states == 2:
        return boards
    target_boards = codec.from_digits(solver.target_digits)
    targets = target_boards[:1].repeat(len(masks)) if target_indices is None else target_boards.take(target_indices)
    sources = codec.make_source(targets), codec.make_source(boards)
    return codec.read_source(solver.kernels.combine_sources(*sources, None, solver.grid.states))[0]


def pack_masks(solver: Solver, press_counts: Array) -> Array:
    """Pack the rows of `press_counts`, which have a digit for each existing button, into masks."""
    button_grid = solver.button_grid
    digits = press_counts
    if button_grid.hole_mask:
        digits = np.zeros((len(press_counts), button_grid.cell_count), np.uint8)
        digits[:, button_grid.get_non_hole_indices()] = press_counts
    return solver.mask_codec.from_digits(digits)


class MaskSampler:
    """A uniform sampler of the masks that cost exactly `total_cost`."""

    def __init__(self, solver: Solver, total_cost: int) -> None:
        self._solver = solver
        self._total_cost = total_cost
        self._button_count = solver.rules.button_count
        self._addition_count = self._button_count * total_cost * solver.grid.states
        self._uses_rejection = True
        self.extra_work = 0  # The digits of fully rejected batches, plus the additions of `_draw_by_counting`.

    def draw_masks(self, count: int, rng: np.random.Generator) -> Array:
        """Return from 1 to `count` uniformly drawn packed masks."""
        solver = self._solver
        button_count = self._button_count
        total_cost = self._total_cost
        if not total_cost:
            return pack_masks(solver, np.zeros((count, button_count), np.uint8))
        if solver.rules.costs == Costs():
            return self._draw_subsets(count, rng)
        digits = self._draw_by_rejection(count, rng) if self._uses_rejection else None
        return pack_masks(solver, self._draw_by_counting(count, rng) if digits is None else digits)

    def _draw_by_rejection(self, count: int, rng: np.random.Generator) -> "Array | None":
        """Return from 1 to `count` rows of digits, or None if too many are rejected."""
        # Under `_probabilities`, all masks of one cost are equally likely, so the accepted rows are uniform.
        class_costs, class_indices, _ = self._cost_classes
        thresholds = self._probabilities.cumsum(axis=1)[class_indices, :-1].T
        draw_count = max(count, 64)
        costs = self._solver.rules.costs._replace(button_costs=tuple(class_costs[class_indices].tolist()))
        for _ in range(max(_MAX_REJECTION_DIGITS // (draw_count * self._button_count), 64)):
            variates = rng.random((draw_count, self._button_count))
            digits = sum((variates >= threshold for threshold in thresholds), np.zeros(variates.shape, np.uint8))
            if (is_accepted := costs.compute_totals(digits) == self._total_cost).any():
                return np.asarray(digits[is_accepted][:count])
            self.extra_work += variates.size
            can_count = self._addition_count <= MAX_ADDITIONS
            if can_count and self.extra_work > max(self._addition_count, _MIN_REJECTION_DIGITS):
                break
        return None

    def _draw_by_counting(self, count: int, rng: np.random.Generator) -> Array:
        """Return `count` rows of digits without rejection. Raise LimitError above `MAX_ADDITIONS`."""
        if self._addition_count > MAX_ADDITIONS:
            raise LimitError(f"masks that cost exactly {self._total_cost} are too rare to draw, if any exist")
        self._uses_rejection = False
        self.extra_work += self._addition_count
        class_costs, class_indices, _ = self._cost_classes
        digits = draw_exact_cost(
            class_costs[class_indices], self._solver.rules.costs.press_counts, self._total_cost, count, rng
        )
        if digits is None:
            raise make_no_board_error(self._total_cost, "no mask has that total cost")
        return digits

    def _draw_subsets(self, count: int, rng: np.random.Generator) -> Array:
        """Return `count` packed two-state masks, each with exactly `_total_cost` bits set."""
        solver = self._solver
        button_count = self._button_count
        codec = solver.mask_codec
        digits_per_word = (64 - _GUARD_BITS) // button_count.bit_length()
        choices_per_word = max(digits_per_word - 1, 1)  # The kernel reserves one digit for the overflow of its product.
        masks = np.zeros(count, codec.dtype)
        words = rng.integers(0, 1 << 64, (-(-self._total_cost // choices_per_word), count), np.uint64)
        solver.kernels.draw_random_bits(words, masks, button_count, self._total_cost, choices_per_word)
        return pack_masks(solver, codec.to_digits(masks)[:, -button_count:]) if solver.button_grid.hole_mask else masks

    @cached_property
    def _cost_classes(self) -> tuple[Array, Array, Array]:
        """(class_costs, class_indices, class_sizes): the result of `np.unique` on the button costs.

        A class is the set of buttons that have one cost. `class_indices[b]` is the class of button b.
        """
        if button_costs := self._solver.rules.costs.button_costs:
            return np.unique(list(filter(None, button_costs)), return_inverse=True, return_counts=True)
        return np.ones(1, int), np.broadcast_to(0, self._button_count), np.array([self._button_count])

    @cached_property
    def log_mask_count(self) -> float:
        """An estimate of log(mask count): the entropy of a mask under `_probabilities`, minus its cost's entropy."""
        probabilities = self._probabilities
        class_sizes = self._cost_classes[2]
        entropy = -float(class_sizes @ (probabilities * np.log(probabilities + 1e-300)).sum(axis=1))
        variance = float(class_sizes * self._cost_classes[0] ** 2.0 @ (probabilities[:, 0] * (1 - probabilities[:, 0])))
        return entropy - log(2 * np.pi * variance + 1) / 2

    @cached_property
    def _probabilities(self) -> Array:
        """The probability of each digit in each cost class, proportional to `exp(exponent_scale * cost)`.

        Bisection finds the `exponent_scale` for which the mean cost of a mask is `_total_cost`.
        """
        class_costs, _, class_sizes = self._cost_classes
        costs = np.outer(class_costs / class_costs[0], self._solver.rules.costs.press_counts)
        low = -12.0
        high = 12.0
        for _ in range(20 + int(class_costs[-1] // class_costs[0]).bit_length()):
            exponent_scale = (low + high) / 2
            probabilities = np.exp(
                exponent_scale * (costs - (costs.max(axis=1, keepdims=True) if exponent_scale > 0 else 0))
            )
            probabilities /= probabilities.sum(axis=1, keepdims=True)
            if class_sizes @ (probabilities * costs).sum(axis=1) < self._total_cost / class_costs[0]:
                low = exponent_scale
            else:
                high = exponent_scale
        return np.asarray(probabilities)
