"""The kinds of result that a solver computes, and the merging of partial results."""

from enum import Enum, IntEnum
from typing import TypeAlias

IMPOSSIBLE = -1

# For a set of solutions: (minimum cost, smallest mask with that cost, OR of the best moves of all such masks).
BestMasks: TypeAlias = tuple[int, int, int]


class Output(IntEnum):
    """The result to compute: the minimum cost alone, or also the smallest minimal mask, or also the best moves."""

    FLIPS = 1
    MASKS = 2
    MOVES = 3


class Encoding(Enum):
    """The content of a result field whose rows differ in size."""

    BUTTONS = "buttons"  # The button indices of a mask.
    TEXT = "text"  # The text of a board.
    REASONS = "reasons"  # The reason why a board is invalid.


def get_flips_itemsize(max_cost: int) -> int:
    """Return the size in bytes of a signed integer that holds costs up to `max_cost`."""
    return 1 if max_cost <= 127 else 4


def merge_best_masks(first: BestMasks, second: BestMasks) -> BestMasks:
    """Return the BestMasks of the union of the solutions that `first` and `second` summarise."""
    if first[0] != second[0]:
        return min(first, second)
    return first[0], min(first[1], second[1]), first[2] | second[2]
