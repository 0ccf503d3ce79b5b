"""Fallback kernels for the methods of proof in _decoding/methods. ../native/search documents the algorithms."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce

from ..._cached_property import cached_property
from ..._linalg.gf2 import (
    clear_pivots,
    compute_pivot_rows,
    enumerate_span,
    iter_coset,
    iter_set_bits,
    or_vectors,
    xor_selected,
)
from ..._linalg.outputs import BestMasks, merge_best_masks
from ..._types import Array
from ..plans import HASH_BITS, QuarterPair
from .base import iter_slices, to_integer, to_words


def select_best_masks(masks: Iterable[int], compute_cost: Callable[[int], int] = int.bit_count) -> BestMasks:
    """Return the minimum of `compute_cost` over `masks`, the smallest mask with that cost, and the union of ties."""
    return reduce(merge_best_masks, ((compute_cost(mask), mask, mask) for mask in masks), (sys.maxsize, 0, 0))


_MAX_ENUMERATED_DIMENSION = 10
_BLOCK_BITS = 16


class WalshTransform:
    """Scores every combination of the reduced `basis`."""

    def __init__(self, basis: Sequence[int], button_count: int, bit_costs: Sequence[int] | None = None) -> None:
        self._basis = basis
        self._button_count = button_count
        self._bit_costs = bit_costs

    def _compute_cost(self, mask: int) -> int:
        return sum(map(self._bit_costs.__getitem__, iter_set_bits(mask))) if self._bit_costs else mask.bit_count()

    def find_best_masks(self, mask: int, start: int, stop: int, include_ties: bool) -> BestMasks:
        if len(self._basis) <= _MAX_ENUMERATED_DIMENSION:
            return select_best_masks(iter_coset(mask, self._basis), self._compute_cost)
        mask = clear_pivots(mask, self._basis)
        indices = self._iter_best_indices(mask, start, stop, include_ties)
        return select_best_masks((mask ^ xor_selected(self._basis, index) for index in indices), self._compute_cost)

    def compute_mean_square(self, mask: int) -> int:
        return int((self._count_votes(mask) ** 2).sum())

    def list_scores(self, mask: int, start: int, stop: int, score_threshold: int) -> tuple[Array, Array]:
        import numpy as np

        indices = []
        selected_scores = []
        for first_index, scores in self._iter_chunks(mask, start, stop):
            selected_offsets = np.flatnonzero(scores >= score_threshold)
            indices.append(first_index + selected_offsets)
            selected_scores.append(scores[selected_offsets])
        return np.concatenate(indices).astype(np.uint64), np.concatenate(selected_scores)

    def _iter_best_indices(self, mask: int, start: int, stop: int, include_ties: bool) -> Iterator[int]:
        """Yield the highest-scoring indices of each chunk of `start:stop`, unless an earlier chunk scored higher."""
        best_score = -sys.maxsize
        for first_index, scores in self._iter_chunks(mask, start, stop):
            if (max_score := int(scores.max())) >= best_score:
                best_score = max_score
                indices = (scores == max_score).nonzero()[0]
                yield from (first_index + indices[: None if include_ties else 1]).tolist()

    def _iter_chunks(self, mask: int, start: int, stop: int) -> Iterator[tuple[int, Array]]:
        """Yield (first index, scores) for each chunk of up to `2 ** _BLOCK_BITS` indices in `start:stop`."""
        import numpy as np

        signatures = self._voters[0]
        votes = self._count_votes(mask)
        bit_count = min(len(self._basis), _BLOCK_BITS)
        for first_index in range(start, stop, 1 << bit_count):
            signed_votes = np.where(np.bitwise_count(signatures & first_index) & 1, -votes, votes)
            sums = np.bincount(signatures % (1 << bit_count), signed_votes, 1 << bit_count).astype(np.int32)
            yield first_index, _transform_chunk(sums, bit_count)

    def _count_votes(self, mask: int) -> Array:
        """Return the sum of the votes of `mask` for each distinct signature."""
        import numpy as np

        signatures, voter_indices = self._voters
        signs = 1 - 2 * self._unpack_mask(mask).view(np.int8)
        votes: Array = np.bincount(voter_indices, signs * np.asarray(self._bit_costs or 1)) * (signatures != 0)
        return votes

    @cached_property
    def _voters(self) -> tuple[Array, Array]:
        """The distinct signatures, and each button's index into them."""
        import numpy as np

        signatures = np.zeros(self._button_count, np.int64)
        for pattern in reversed(self._basis):
            signatures *= 2
            signatures += self._unpack_mask(pattern)
        distinct_signatures = np.unique(signatures)
        return distinct_signatures, distinct_signatures.searchsorted(signatures)

    def _unpack_mask(self, mask: int) -> Array:
        """Return the bit of each button in `mask`, lowest first."""
        from ..._linalg.components import unpack_bits

        return unpack_bits(mask, self._button_count)[::-1]


def _transform_chunk(sums: Array, bits: int) -> Array:
    """Return the Walsh-Hadamard transform of the `2 ** bits` values in `sums`, which it overwrites."""
    # NumPy is fast only on long contiguous ranges, so transpose to process each half of the index as the high bits.
    for high_bits in bits // 2, bits - bits // 2:
        for bit in range(high_bits):
            pairs = sums.reshape(1 << bit, 2, -1)
            difference = pairs[:, 0] - pairs[:, 1]
            pairs[:, 0] += pairs[:, 1]
            pairs[:, 1] = difference
        sums = sums.reshape(1 << high_bits, -1).T.ravel()
    return sums


def make_information_set(basis: Sequence[int], button_count: int, preferred_buttons: int) -> "InformationSet":
    return InformationSet(list(basis), or_vectors(basis), preferred_buttons, 8 * -(-button_count // 64))


class InformationSet:
    def __init__(self, basis: list[int], unused_buttons: int, preferred_buttons: int, width: int) -> None:
        def find_pivot(pattern: int) -> int:
            choices = (pattern & preferred_buttons) or (pattern & unused_buttons) or pattern
            return choices and (choices ^ (choices - 1)).bit_length()

        rows = compute_pivot_rows(basis, find_pivot)
        self._pivots = [1 << bit for bit in rows]
        self.rank_deficit = sum(not (pivot & unused_buttons) for pivot in self._pivots)
        self._basis = list(rows.values())
        self._unused_buttons = unused_buttons & ~or_vectors(self._pivots)
        self._width = width

    def make_next_set(self) -> "InformationSet":
        return InformationSet(self._basis, self._unused_buttons, 0, self._width)

    def find_best_masks(
        self, mask: int, fixed_pivots: Sequence[int], extra_count: int, max_presses: int
    ) -> BestMasks | None:
        for index, (pivot, pattern) in enumerate(zip(self._pivots, self._basis, strict=True)):
            if bool(mask & pivot) != (index in fixed_pivots):
                mask ^= pattern
        pivot_limit = min(fixed_pivots, default=len(self._basis))
        best_masks = select_best_masks(
            self._iter_candidates(mask, pivot_limit, extra_count, max_presses) if extra_count else [mask]
        )
        return best_masks if best_masks[0] <= max_presses else None

    def _iter_candidates(self, mask: int, pivot_limit: int, extra_count: int, max_presses: int) -> Iterator[int]:
        """Yield `mask` plus `extra_count` patterns below `pivot_limit`, skipping sums above the best cost so far."""
        import numpy as np

        # `sums` is sorted by highest pattern index, so the sums that use only lower patterns form a prefix.
        patterns = to_words(self._basis[:pivot_limit], self._width)
        sums = to_words([mask], self._width)
        prefix_counts = [1] * pivot_limit
        for _ in range(extra_count - 1):
            sums = np.vstack(
                [sums[:prefix_count] ^ pattern for prefix_count, pattern in zip(prefix_counts, patterns, strict=True)]
            )
            prefix_counts = np.cumsum([0, *prefix_counts[:-1]]).tolist()
        for prefix_count, pattern in zip(prefix_counts, patterns, strict=True):
            candidates: Array = sums[:prefix_count] ^ pattern
            costs = np.bitwise_count(candidates).sum(axis=1)
            max_presses = int(costs.min(initial=max_presses))
            yield from map(to_integer, candidates[costs <= max_presses])


class QuarterJoin:
    def __init__(self, pair: QuarterPair, is_swapped: bool, button_count: int) -> None:
        self._quarter_maps = (pair.quarter_maps[is_swapped], pair.quarter_maps[not is_swapped])
        self._free_map = pair.free_map

    @cached_property
    def _key_tables(self) -> list[list[Array]]:
        """For each quarter and each byte of an index, the table that maps the byte to its key."""
        import numpy as np

        key_bases = (quarter_map.keys for quarter_map in self._quarter_maps)
        return [
            [np.array(enumerate_span(keys[low : low + 8]), np.uint64) for low in range(0, len(keys), 8)]
            for keys in key_bases
        ]

    def _compute_keys(self, side: int, indices: Array) -> Array:
        """Return the keys of the uint64 `indices` in the left (`side` 0) or right (`side` 1) quarter."""
        import numpy as np

        digits = indices.view(np.uint8).reshape(-1, 8).T
        keys: Array = np.bitwise_xor.reduce(
            [table[byte] for table, byte in zip(self._key_tables[side], digits, strict=False)]
        )
        return keys

    def find_best_masks(
        self,
        mask: int,
        left_indices: Array,
        left_scores: Array,
        right_indices: Array,
        upper_bounds: Sequence[Array],
        max_right_score: int,
        score_threshold: int,
        best_score: int,
    ) -> tuple[int, BestMasks | None]:
        import numpy as np

        def look_up_bounds(keys: Array, third: Array, fourth: Array) -> Array:
            hashes = keys.view(np.int64)
            bounds = third.take(hashes & (len(third) - 1)), fourth.take((hashes >> HASH_BITS) & (len(fourth) - 1))
            return np.asarray(np.add(*(np.minimum(bound, max_bound) for bound in bounds), dtype=np.uint16))

        max_bound = min(max((max_right_score - score_threshold) // 2 + 1, 0), 255)
        required_bounds = np.clip(
            (best_score - left_scores - max_right_score - 2 * (score_threshold - 1) + 1) >> 1, 0, 255
        )
        left_keys = self._compute_keys(0, left_indices)
        right_keys = self._compute_keys(1, right_indices)
        candidates = []
        for free_key, free_lift in zip(
            enumerate_span(self._free_map.keys), enumerate_span(self._free_map.lifts), strict=True
        ):
            for tile in iter_slices(len(right_keys), 2 * len(left_keys)):
                keys = (right_keys[tile, None] ^ np.uint64(free_key)) ^ left_keys
                coarse_bounds = look_up_bounds(keys, upper_bounds[0], upper_bounds[2])
                right_matches, left_matches = np.nonzero(coarse_bounds >= required_bounds)
                keys = keys[right_matches, left_matches]
                fine_bounds = look_up_bounds(keys, upper_bounds[1], upper_bounds[3])
                is_candidate = (fine_bounds >= required_bounds[left_matches]) & ((keys >> (2 * HASH_BITS)) == 0)
                left_matches = left_indices[left_matches[is_candidate]].tolist()
                right_matches = right_indices[tile][right_matches[is_candidate]].tolist()
                candidates += [
                    (left, right, free_lift) for left, right in zip(left_matches, right_matches, strict=True)
                ]
        lifts = [quarter_map.lifts for quarter_map in self._quarter_maps]
        masks = (
            mask ^ xor_selected(lifts[0], left) ^ xor_selected(lifts[1], right) ^ free_lift
            for left, right, free_lift in candidates
        )
        return len(candidates), select_best_masks(masks) if candidates else None


def relax_table(table: Array, source_rows: Array, source_cols: Array, first_row: int, cost: int, rank: int) -> None:
    import numpy as np

    entries = table.take(source_rows, axis=0).take(source_cols, axis=1)
    if table.itemsize == 1:
        entries = np.minimum(entries, 255 - cost) + cost
    else:
        entries = (((entries >> 16) + cost) << 16) | np.maximum(entries & 0xFFFF, rank)
    rows = table[first_row : first_row + len(source_rows)]
    np.minimum(rows, entries, out=rows)
