"""The planner for the search in quarters.py. It computes each quarter's rank from the basis, not from a formula."""

from collections.abc import Sequence
from itertools import combinations, count
from math import log, pi
from typing import NamedTuple

from ..._kernels.plans import HASH_BITS, QuarterMap, QuarterPair
from ..._linalg.gf2 import EchelonBasis, compute_reduced_basis, or_vectors

_MAX_RANK_MISMATCH = 4  # The maximum number of solution bits that two quarters leave free, or both determine.
_MAX_LISTED_BITS = 24.3  # log2 of the maximum size of a quarter's first list, well below the search's limit of 2^25.


class QuarterSplit(NamedTuple):
    bases: list[list[int]]  # For each quarter, a reduced basis of the patterns restricted to its buttons.
    pairs: list[QuarterPair]
    button_count: int  # The size of the support of all patterns.
    threshold_z_score: float  # The initial score threshold, in standard deviations above the mean.


def _compute_quarter_bases(basis: Sequence[int], row_count: int, col_count: int) -> list[list[int]]:
    """Return a reduced basis of `basis` restricted to each parity class of (row, col)."""
    stripes = [("10" * col_count)[:col_count], ("01" * col_count)[:col_count]]
    row_pairs = [row_pair for stripe in stripes for row_pair in (stripe + "0" * col_count, "0" * col_count + stripe)]
    quarter_masks = [int((pattern * row_count)[: row_count * col_count], 2) for pattern in row_pairs]
    return [compute_reduced_basis(pattern & quarter_mask for pattern in basis) for quarter_mask in quarter_masks]


def split_quarters(basis: Sequence[int], row_count: int, col_count: int) -> QuarterSplit | None:
    """Return the split of `basis`, or None if a pair of quarters exceeds `_MAX_RANK_MISMATCH`."""
    bases = _compute_quarter_bases(basis, row_count, col_count)
    ranks = list(map(len, bases))
    if not min(ranks) or any(
        abs(sum(rank_pair) - len(basis)) > _MAX_RANK_MISMATCH for rank_pair in combinations(ranks, 2)
    ):
        return None
    indices = [[_compute_quarter_index(pattern, quarter_basis) for quarter_basis in bases] for pattern in basis]
    pairs = [_build_quarter_pair(basis, indices, ranks, first, second) for first, second in combinations(range(4), 2)]
    if any(len(pair.free_map.lifts) > _MAX_RANK_MISMATCH for pair in pairs):
        return None
    # About 16 * 2^(k/4) of a quarter's 2^(k/2) scores almost always suffice. Scores are roughly normal, and
    # a normal tail has probability e^-t at z² ≈ 2t - log(4πt), where t is `tail_exponent`.
    tail_exponent = max(len(basis) / 4 - 4, max(ranks) - _MAX_LISTED_BITS, 1) * log(2)
    z_score = max(2 * tail_exponent - log(4 * pi * tail_exponent), 0.25) ** 0.5
    return QuarterSplit(bases, pairs, or_vectors(basis).bit_count(), round(z_score, 3))


def _compute_quarter_index(pattern: int, quarter_basis: list[int]) -> int:
    """Return the coordinates of the restriction of `pattern` in the reduced `quarter_basis`, one bit each."""
    return sum(
        ((pattern >> (basis_vector.bit_length() - 1)) & 1) << bit for bit, basis_vector in enumerate(quarter_basis)
    )


def _build_quarter_pair(
    basis: Sequence[int], indices: list[list[int]], ranks: list[int], first: int, second: int
) -> QuarterPair:
    """Return the maps from the indices in quarters `first` and `second` to a pattern and its key in the other two."""
    third, fourth = (quarter for quarter in range(4) if quarter not in (first, second))
    hash_mask = (1 << HASH_BITS) - 1
    rank_sum = ranks[first] + ranks[second]

    # Eliminate on `joint_index`. The augmented bits are (key << pattern_bits) | pattern.
    pattern_bits = or_vectors(basis).bit_length()
    augmented_bits = pattern_bits + 2 * HASH_BITS
    echelon = EchelonBasis(augmented_bits)
    free_rows = []
    for pattern, index in zip(basis, indices, strict=True):
        joint_index = index[first] | (index[second] << ranks[first])
        key = (index[third] & hash_mask) | ((index[fourth] & hash_mask) << HASH_BITS)
        if free_row := echelon.insert_row((joint_index << augmented_bits) | (key << pattern_bits) | pattern):
            free_rows.append(free_row)

    def make_quarter_map(rows: list[int]) -> QuarterMap:
        pattern_mask = (1 << pattern_bits) - 1
        return QuarterMap([row & pattern_mask for row in rows], [row >> pattern_bits for row in rows])

    # A non-pivot bit depends on the others, so it gets a check bit in the key, which is 0 for a consistent pair.
    check_bits = (1 << bit for bit in count(augmented_bits))
    images = echelon.solve_unit_vectors(range(rank_sum), rank_sum, check_bits)
    sides = make_quarter_map(images[: ranks[first]]), make_quarter_map(images[ranks[first] :])
    return QuarterPair((first, second), (third, fourth), sides, make_quarter_map(free_rows))
