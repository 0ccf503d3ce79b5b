"""Sampling of boards without replacement, optionally up to symmetry."""

from collections.abc import Iterable
from math import gcd

import numpy as np
from numpy.random import Generator

from .._solver.symmetry import Symmetries
from .._types import Array
from ..errors import LimitError
from .sampling import BoardSampler

# If the population size is unknown, drawing stops after this many consecutive duplicates, plus one per board found.
_MAX_REPEATS = 10_000
_MAX_SHUFFLED_BOARDS = 1 << 24  # `Generator.choice` may allocate its whole range, so the range is limited.
_MAX_ENUMERATED_BOARDS = 1 << 20  # The maximum population that is drawn only to count its orbits for an error message.


def draw_distinct_batches(
    sampler: BoardSampler, count: int, rng: Generator, symmetries: Symmetries | None
) -> Iterable[Array]:
    """Return batches of packed boards, `count` in total, with no two equal or equivalent under `symmetries`."""
    unranker = sampler.unranker
    # If most draws would be duplicates, sample the ranks without replacement instead.
    if symmetries is None and unranker and count <= unranker.board_count <= min(2 * count, _MAX_SHUFFLED_BOARDS):
        ranks = rng.choice(unranker.board_count, count, replace=False)
        return (
            unranker.unrank_boards(ranks[start : start + sampler.batch_size])
            for start in range(0, count, sampler.batch_size)
        )
    return (_draw_until_distinct(sampler, count, rng, symmetries),)


def _draw_until_distinct(sampler: BoardSampler, count: int, rng: Generator, symmetries: Symmetries | None) -> Array:
    """Draw until there are `count` distinct boards, and return them in order of first occurrence."""
    # A large table is built only after duplicates indicate a small population.
    population = None if sampler.can_switch_to_table else sampler.count_population()
    codec = sampler.solver.codec
    boards = keys = codec.allocate_boards(0)
    covered_count = repeat_count = found_count = 0
    while True:
        if (
            population is not None
            and population < count
            and (symmetries is None or population > _MAX_ENUMERATED_BOARDS)
        ):
            raise ValueError(f"cannot draw {count:,} distinct boards: there are only {population:,}")
        if covered_count == population:
            reason = f"up to symmetry there are only {found_count:,}, under {symmetries}"
            raise ValueError(f"cannot draw {count:,} distinct boards: {reason}")
        if population is None and repeat_count > _MAX_REPEATS + found_count:
            raise LimitError(
                f"cannot draw {count:,} distinct boards: sampling found only {found_count:,}, followed by "
                f"{repeat_count:,} duplicates"
            )

        required_count = min(count - found_count, population or _MAX_ENUMERATED_BOARDS)
        if population:
            required_count += required_count**2 // population  # Add the expected number of duplicates.
        draw_count = max(required_count, found_count // 4, min(repeat_count, _MAX_ENUMERATED_BOARDS))
        new_keys = drawn_boards = np.concatenate(list(sampler.draw_batches(draw_count, rng)))
        orbit_sizes = None
        if symmetries is not None:
            new_keys, orbit_sizes = symmetries.canonicalize_boards(drawn_boards, codec)
        keys = np.concatenate([keys, new_keys])
        is_new = mark_first_occurrences(keys)
        boards = np.concatenate([boards, drawn_boards[is_new[found_count:]]])
        if len(boards) >= count:
            return boards[:count]

        covered_count += 0 if orbit_sizes is None else int(orbit_sizes[is_new[found_count:]].sum())
        repeat_count = 0 if len(boards) > found_count else repeat_count + len(drawn_boards)
        if population is None and 2 * (len(boards) - found_count) < len(drawn_boards):
            population = sampler.count_population()
        keys = keys[is_new]
        found_count = len(boards)


def mark_first_occurrences(keys: Array) -> Array:
    """Return a bool array that is True at the first occurrence of each value in `keys`.

    Sorting hashes is many times faster than `np.unique`, which therefore gets only the keys whose hashes collide.
    """
    words = keys.view(f"u{gcd(keys.itemsize, 8)}").reshape(len(keys), -1)
    hashes = np.einsum("ij,j->i", words, np.random.PCG64(0).random_raw(words.shape[1]) | 1)
    sorted_hashes = np.sort(hashes)
    repeated_hashes = sorted_hashes[1:][sorted_hashes[1:] == sorted_hashes[:-1]]
    # Comparing only the top 20 bits lets `np.isin` use a small lookup table instead of sorting.
    collision_indices = np.flatnonzero(np.isin(hashes >> 44, repeated_hashes >> 44, kind="table"))
    is_first = np.ones(len(keys), bool)
    is_first[collision_indices] = False
    is_first[collision_indices[np.unique(keys[collision_indices], return_index=True)[1]]] = True
    return is_first
