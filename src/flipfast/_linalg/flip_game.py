"""The minimum of the 4x4 cross in closed form, as tables for the vector kernel (flip_game.pxi).

In the Flip Game, a board's 32 solutions are a particular solution plus each pattern. Three properties make
enumeration unnecessary.

1. Two patterns, the pinwheels P and Q, partition the eight edge cells. Each can be added independently, so a
   pinwheel costs 0 if none or all of its cells are pressed, 1 if an odd number are, and otherwise 2.
2. Each corner belongs to the same patterns as one centre cell. If a solution presses exactly one cell of such a pair,
   the pair costs 1 in every solution. Any other pair is *free*: it costs 0 or 2.
3. Modulo P and Q there are eight patterns, one for each way to press P, and likewise for Q. The four with odd parity
   on the pinwheels press one corner of each diagonal. The four with even parity press both corners or neither.

Take the solution that presses no cell of P and not the last cell of Q. Let D be its other presses in Q, K its
corners, and d the pairs that cost 1. The minimum is `popcount(d) + min(near, far)`.

`near` is the minimum over the two patterns that clear a pinwheel: zero, and the one that equals D on Q. Both include
the cost of D once.

`far` is the minimum over the other six. If D has odd parity, each costs 1 on one pinwheel and 2 on the other. Some
pattern clears the free pairs, unless all four are free and K has odd parity, which adds 2. If D has even parity, the
odd patterns cost 1 on each pinwheel, and one of them clears the free pairs unless both pairs of a diagonal are free
and equal in K. That adds 2, as does an even pattern. If the pattern that clears the free pairs is one of the two in
`near`, then `near` is the smaller term, so the value of `far` does not matter.

With one target there are 16 patterns, because P and Q can only be added together, and D includes the last cell of Q.
Every pattern but zero and P + Q presses four edge cells. Modulo P + Q, at most one pattern therefore brings the cost of
the edges below 2: the pattern that equals D on Q if D has three cells, and otherwise zero. `near` is the cost with that
pattern. `far` is decided by the patterns with the edge cost in this table. Their corners solve parity equations:

    Cells in D    Cost of the edges    Equations on the corners
    0             4                    The four have even parity.
    1 or 3        3                    The four have even parity.
    2             2                    A subset that depends on D has even parity, and so has its complement.
    4             2                    Each diagonal has odd parity.

One of these patterns clears the free pairs, unless K violates an equation whose pairs are all free. That adds 2.
"""

from collections.abc import Iterable
from typing import NamedTuple

from .elimination import BitProblem, LinearMap
from .gf2 import enumerate_span, iter_set_bits, transpose_bits, xor_selected

_CORNERS = (0, 3, 12, 15)
_CENTRES = (5, 6, 9, 10)
_DIAGONALS = (0b0110, 0b1001)  # As subsets of _CORNERS.
# Flags that select `far`. A flag holds if the tables of D, K and d all set it. _EQUAL_AND_FREE is keyed by diagonal.
_ODD_AND_FREE = 1
_EQUAL_AND_FREE = dict(zip(_DIAGONALS, (4, 2), strict=True))
_ODD_D = 8


class ClosedForm(NamedTuple):
    """Two linear maps, each given as one byte per bit of a board, and the 16-entry tables that their nibbles index."""

    press_images: list[int]  # D is the high nibble and K the low. The images of the board's last row are 0.
    pair_images: list[int]  # The syndrome is the high nibble and d the low.
    tables: list[tuple[int, ...]]  # In the order of the enum in flip_game.pxi.
    has_one_target: bool


def build_closed_form(problem: BitProblem) -> ClosedForm:
    system = problem.system
    assert isinstance(system, LinearMap)
    patterns = enumerate_span(problem.basis)
    syndrome_mask = system.syndrome_mask
    inverting_masks = (xor_selected(system.images, 0xFFFF) ^ pattern for pattern in patterns)
    pinwheel_p, pinwheel_q = (mask for mask in inverting_masks if mask.bit_count() == 4)
    has_one_target = pinwheel_q not in patterns
    d_cells = list(iter_set_bits(pinwheel_q))[: 4 if has_one_target else 3]
    unused_q_cells = pinwheel_q - sum(1 << cell for cell in d_cells)
    signatures = transpose_bits(problem.basis, 16)
    centres = [next(cell for cell in _CENTRES if signatures[cell] == signatures[corner]) for corner in _CORNERS]

    press_images = []
    pair_images = []
    for image in system.images:
        solutions = ((image & ~syndrome_mask) ^ pattern for pattern in patterns)
        mask = next(candidate for candidate in solutions if not candidate & (pinwheel_p | unused_q_cells))
        corners = _gather_bits(mask, _CORNERS)
        press_images.append((_gather_bits(mask, d_cells) << 4) | corners)
        syndrome = _gather_bits(image, iter_set_bits(syndrome_mask))
        pair_images.append((syndrome << 4) | (corners ^ _gather_bits(mask, centres)))
    corners_by_d = {
        _gather_bits(pattern, d_cells): _gather_bits(pattern, _CORNERS)
        for pattern in patterns
        if not pattern & unused_q_cells
    }
    compute_entries = _compute_one_target_entries if has_one_target else _compute_flip_game_entries
    entries = ((255 - key.bit_count(), 2 * key.bit_count(), *compute_entries(key, corners_by_d)) for key in range(16))
    return ClosedForm(press_images, pair_images, list(zip(*entries, strict=True)), has_one_target)


def _compute_flip_game_entries(key: int, corners_by_d: dict[int, int]) -> tuple[int, ...]:
    """Return the entry for `key` in the Flip Game's tables from CORNERS_OF_D on."""
    bit_count = key.bit_count()
    equal_flags = sum(flag for diagonal, flag in _EQUAL_AND_FREE.items() if (key & diagonal) in (0, diagonal))
    free_flags = sum(flag for diagonal, flag in _EQUAL_AND_FREE.items() if not key & diagonal)
    diagonal_flags = sum(_EQUAL_AND_FREE.values())
    flags_of_d = _ODD_AND_FREE | diagonal_flags | (_ODD_D if bit_count % 2 else 0)
    flags_of_k = (_ODD_AND_FREE if bit_count % 2 else 0) | equal_flags | _ODD_D
    flags_of_pairs = (0 if key else _ODD_AND_FREE) | free_flags | _ODD_D
    far = 3 + 2 * bool(key & _ODD_AND_FREE) if key & _ODD_D else 2 + 2 * bool(key & diagonal_flags)
    cost_of_d = min(bit_count, 4 - bit_count)
    return corners_by_d[key % 8], cost_of_d, far, flags_of_d, flags_of_k, flags_of_pairs


def _compute_one_target_entries(key: int, corners_by_d: dict[int, int]) -> tuple[int, ...]:
    """Return the entry for `key` in the tables from CORNERS_OF_D on, for one target.

    Flag i stands for two equations: one on the corners in the bits of i, and one on the other corners.
    """
    bit_count = key.bit_count()
    corner_subset = _DIAGONALS[0] if bit_count == 4 else 0
    if bit_count == 2:
        # Modulo P + Q, the patterns whose only cell in Q is outside D span those with an edge cost of 2.
        spanning_corners = [corners_by_d[1 << bit] for bit in iter_set_bits(15 ^ key)]
        corner_subset = next(
            subset for subset in range(1, 8) if not any(_get_parity(subset & corners) for corners in spanning_corners)
        )
    near_corners, near_cost = (corners_by_d[key], 1) if bit_count == 3 else (0, bit_count)
    far_cost = (4, 3, 2, 3, 2)[bit_count]
    entries = [near_corners, near_cost, far_cost, 1 << corner_subset]
    for subsets in range(8), range(15, 7, -1):
        # Only the equation of a diagonal requires odd parity.
        violations = [_get_parity(key & subset) != (subset in _DIAGONALS) for subset in subsets]
        entries.append(sum(is_violated << flag for flag, is_violated in enumerate(violations)))
        entries.append(sum(1 << flag for flag, subset in enumerate(subsets) if not key & subset))
    return tuple(entries)


def _get_parity(bits: int) -> int:
    return bits.bit_count() % 2


def _gather_bits(mask: int, cells: Iterable[int]) -> int:
    """Return the integer whose bit i is bit `cells[i]` of `mask`."""
    return sum(((mask >> cell) & 1) << index for index, cell in enumerate(cells))
