"""The objective that a solver minimises: the cost of each digit on each button."""

from collections.abc import Iterable
from typing import NamedTuple

from .._types import Array

# Bit flags: the directions in which one press of a button is a best move.
FORWARD = 1
BACKWARD = 2


class Costs(NamedTuple):
    """The cost model. Digit d on button b costs `press_counts[d] * button_costs[b]`."""

    states: int = 2
    button_costs: tuple[int, ...] | None = None  # None means that every button costs 1.
    is_reversible: bool = False  # If True, backward presses are allowed.
    uses_hamming_weight: bool = False  # If True, every nonzero digit counts as one press.

    @property
    def signed_amounts(self) -> list[int]:
        """The minimum number of presses that produces each digit, negative for backward presses."""
        states = self.states
        return [digit - states if self.is_reversible and 2 * digit > states else digit for digit in range(states)]

    @property
    def press_counts(self) -> list[int]:
        return [min(abs(amount), 1) if self.uses_hamming_weight else abs(amount) for amount in self.signed_amounts]

    @property
    def move_directions(self) -> list[int]:
        """For each digit of a minimal mask, the flags of the directions in which one press lowers the minimum."""
        press_counts = self.press_counts
        neighbours = zip(
            press_counts[-1:] + press_counts, press_counts, press_counts[1:] + press_counts[:1], strict=False
        )
        backward_flag = BACKWARD if self.is_reversible and self.states > 2 else 0
        return [
            (FORWARD * (below < current)) | (backward_flag * (above < current)) for below, current, above in neighbours
        ]

    @property
    def move_digits(self) -> list[int]:
        """For each combination of direction flags, the digit that `best_moves` returns. FORWARD takes precedence."""
        return [0, 1, self.states - 1, 1]

    @property
    def bit_costs(self) -> tuple[int, ...] | None:
        """`button_costs` in the order of a mask's bits, lowest first."""
        return self.button_costs and self.button_costs[::-1]

    def select_buttons(self, button_indices: Iterable[int]) -> "Costs":
        if not self.button_costs:
            return self
        return self._replace(button_costs=tuple(self.button_costs[button] for button in button_indices))

    def compute_total(self, digits: bytes) -> int:
        press_counts = digits.translate(bytes(self.press_counts).ljust(256))
        return sum(map(int.__mul__, press_counts, self.button_costs)) if self.button_costs else sum(press_counts)

    def compute_totals(self, masks: Array) -> Array:
        """Return the total cost of each row of digits in `masks`."""
        import numpy as np

        press_counts = (
            np.array(self.press_counts, np.uint8).take(masks) if self.press_counts[-1] < self.states - 1 else masks
        )
        cost_operands = (np.array(self.button_costs, np.int32),) if self.button_costs else ()
        totals: Array = np.einsum("ij,j->i" if cost_operands else "ij->i", press_counts, *cost_operands, dtype=np.int32)
        return totals
