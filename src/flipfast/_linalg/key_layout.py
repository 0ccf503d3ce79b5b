"""Plans the keys with which the vector kernel (vectorised.pxi) looks up the cost of a solution.

A board's solutions are a particular solution plus each pattern, and exactly one is zero on the pivot cells. The cells
are partitioned into groups, and that solution's free (non-pivot) cells in a group form a key that indexes a cost
table. A pattern contained in one group is *folded*: the group's table holds the minimum with and without it, so it
needs no candidate. The cells are therefore ordered to keep each low-weight pattern in one group.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .gf2 import compute_pivot_rows, compute_reduced_basis, enumerate_span, get_highest_bit, iter_set_bits, or_vectors

_MAX_GROUPED_PATTERNS = 16


class Key(NamedTuple):
    cells: list[int]  # Free cells, then pivots.
    free_count: int
    cell_costs: list[int]  # The cost of pressing each of `cells`, including its tie-breaking bits.
    folded_patterns: list[int]  # The patterns contained in `cells`. The key's table holds the minimum over them.


class KeyLayout(NamedTuple):
    keys: list[Key]
    pivots: dict[int, int]  # Maps each pivot cell to the pattern that contains it and no other pivot.
    candidates: list[int]  # In rounds of equal size. On a tie, the earlier round has the smaller mask.
    round_count: int
    tie_bits: int  # The number of low bits of a cost that break ties within a round.

    def clear_pivots(self, mask: int) -> int:
        """Return `mask` plus the combination of patterns that makes it zero on `pivots`."""
        for cell, pattern in self.pivots.items():
            mask ^= pattern * ((mask >> cell) & 1)
        return mask


def plan_key_layout(
    solutions: Sequence[int], basis: Sequence[int], key_bits: int, should_break_ties: bool, bit_costs: Sequence[int]
) -> KeyLayout:
    """Return a layout with keys of `key_bits` bits, for the span of `solutions` and the reduced `basis`."""
    cell_mask = or_vectors([*solutions, *basis])
    # Each cell of `pattern_support` is pressed in half of the solutions, and the mean cost bounds the minimum.
    pattern_support = or_vectors(basis)
    doubled_costs = (bit_costs[cell] * (2 - ((pattern_support >> cell) & 1)) for cell in iter_set_bits(cell_mask))
    upper_bound = sum(doubled_costs) // 2
    tie_bits = min(len(basis), (255 // (upper_bound + 1)).bit_length() - 1) if should_break_ties else 0
    round_nullity = tie_bits if should_break_ties else len(basis)
    leading_cells = [pattern.bit_length() - 1 for pattern in basis]
    tie_costs = {cell: 1 << rank for rank, cell in enumerate(leading_cells[:tie_bits])}

    patterns = enumerate_span(basis[:round_nullity])
    order = [*leading_cells[round_nullity:], *_order_cells_by_pattern(patterns), *iter_set_bits(cell_mask)]
    groups, pivots = _partition_cells(list(dict.fromkeys(order)), basis, key_bits)
    keys = []
    for group in groups:
        group.sort(key=pivots.__contains__)
        group_mask = sum(1 << cell for cell in group)
        costs = [(bit_costs[cell] << tie_bits) + tie_costs.get(cell, 0) for cell in group]
        folded_patterns = [pattern for pattern in patterns if not pattern & ~group_mask]
        keys.append(Key(group, len(set(group) - set(pivots)), costs, folded_patterns))

    folded_basis = compute_reduced_basis(pattern for key in keys for pattern in key.folded_patterns)
    folded_pivot_mask = sum(get_highest_bit(pattern) for pattern in folded_basis)
    round_offsets = enumerate_span(basis[round_nullity:])
    candidates = [
        offset ^ pattern for offset in round_offsets for pattern in patterns if not pattern & folded_pivot_mask
    ]
    return KeyLayout(keys, pivots, candidates, len(round_offsets), tie_bits)


def _partition_cells(order: list[int], basis: Sequence[int], key_bits: int) -> tuple[list[list[int]], dict[int, int]]:
    """Return `(groups, pivots)`: `order` split after every `key_bits` free cells, with the earliest valid pivots."""
    pivots = compute_pivot_rows(basis, lambda pattern: 1 + next((cell for cell in order if (pattern >> cell) & 1), -1))
    groups: list[list[int]] = [[]]
    free_count = 0
    for cell in order:
        if cell not in pivots and (free_count := free_count + 1) > key_bits * len(groups):
            groups.append([])
        groups[-1].append(cell)
    return groups, pivots


def _order_cells_by_pattern(patterns: list[int]) -> list[int]:
    """Return the cells of the lowest-weight `patterns`, greedily adding the pattern with the fewest new free cells."""

    def count_free_cells(group: int) -> int:
        return group.bit_count() - len({pattern & group for pattern in patterns}).bit_length()

    lightest_patterns = sorted(patterns, key=int.bit_count)[:_MAX_GROUPED_PATTERNS]
    order: list[int] = []
    covered_mask = 0
    while extensions := [covered_mask | pattern for pattern in lightest_patterns if pattern & ~covered_mask]:
        covered_mask = min(extensions, key=count_free_cells)
        order += iter_set_bits(covered_mask)
    return order
