"""Gaussian elimination over GF(2), which solves any two-state puzzle from the effects of its buttons."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .chasing import RowChaser
from .gf2 import EchelonBasis, clear_pivots, iter_set_bits, xor_selected
from .outputs import Output


class LinearMap:
    """A linear map from boards to masks. `images[i]` is the image of the board with only bit i set.

    The bits in `syndrome_mask` hold the syndrome. A board is unsolvable if its image has any of them set.
    """

    effects: Sequence[int] | None = None  # If not None, the effects of a board's image sum to that board.

    def __init__(self, images: Sequence[int], syndrome_mask: int = 0) -> None:
        self.images = images
        self.syndrome_mask = syndrome_mask
        self.bit_width = len(images)

    def solve_board(self, board: int) -> int | None:
        mask = xor_selected(self.images, board)
        return None if mask & self.syndrome_mask else mask

    def compute_reduced_images(self, basis: Sequence[int]) -> list[int]:
        """Return images that map each board to the smallest mask in its coset of the reduced `basis`."""
        syndrome_mask = self.syndrome_mask
        return [clear_pivots(image & ~syndrome_mask, basis) | (image & syndrome_mask) for image in self.images]


class Elimination(LinearMap):
    """The map from boards to masks that clear them. With `is_either_target`, inverting every cell costs nothing.

    `effects` maps the mask bit of each button to its effect, and `cell_mask` has the bits that are cells. Both fit in
    `bit_width` bits. The images press only independent buttons, so their other bits can hold the syndrome.
    """

    def __init__(self, effects: Mapping[int, int], cell_mask: int, bit_width: int, is_either_target: bool) -> None:
        basis = EchelonBasis(augmented_bits=bit_width)  # Each row is (effect << bit_width) | mask.
        residuals = {
            button: basis.insert_row((effect << bit_width) | (1 << button)) for button, effect in effects.items()
        }
        self._quiet_patterns = [pattern for pattern in residuals.values() if pattern]
        self.nullity = len(self._quiet_patterns)
        if is_either_target:
            basis.insert_row(cell_mask << bit_width)

        free_bits = [bit for bit in reversed(range(bit_width)) if residuals.get(bit, True)]
        syndrome_bits = free_bits[: cell_mask.bit_count() - basis.rank]
        images = basis.solve_unit_vectors(
            sorted(iter_set_bits(cell_mask)), bit_width, (1 << bit for bit in syndrome_bits)
        )
        super().__init__(images, sum(1 << bit for bit in syndrome_bits))
        self.effects = None if is_either_target else [effects.get(bit, 0) for bit in range(bit_width)]

    def iter_quiet_patterns(self) -> Iterator[int]:
        """Yield a reduced basis of the null space. Each pattern has one dependent button, as its highest bit."""
        return iter(self._quiet_patterns)


class BitProblem(NamedTuple):
    """A kernel's input: minimise the cost over the masks that reach `target`, a coset of the reduced `basis`."""

    system: LinearMap | RowChaser
    target: int = 0
    basis: Sequence[int] = ()
    output: Output = Output.MASKS
    flips_itemsize: int = 1  # The size in bytes of the signed integer that holds a minimum.
    bit_costs: Sequence[int] | None = None  # The cost of each mask bit, lowest first.
    has_closed_form: bool = False  # Whether flip_game.py gives the minimum.
