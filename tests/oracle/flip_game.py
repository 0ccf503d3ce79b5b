"""Expected results of the 4x4 Flip Game, by enumeration of all masks."""

import functools

import numpy as np

from oracle.boards import build_grid_matrix


@functools.cache
def tabulate_flip_game(targets=(0, 0xFFFF)):
    """Return `(flips, masks)` that take each board to one of `targets`. An impossible board has (-1, 0)."""
    masks = np.arange(2**16)
    shifts = np.arange(15, -1, -1)
    mask_bits = (masks[:, None] >> shifts) & 1
    boards = (mask_bits @ build_grid_matrix(4, 4) % 2) @ (1 << shifts)
    solutions = zip(mask_bits.sum(axis=1).tolist(), masks.tolist(), boards.tolist(), strict=True)
    flips = np.full(2**16, -1, np.int8)
    best_masks = np.zeros(2**16, np.uint16)
    for press_count, mask, board in sorted(solutions, reverse=True):  # The minimum is written last.
        for target in targets:
            flips[board ^ target] = press_count
            best_masks[board ^ target] = mask
    return flips, best_masks


def draw_flip_game_boards(board_count, seed=0):
    """Return `board_count` packed boards, of which about half are solvable."""
    rng = np.random.default_rng(seed)
    flips, _ = tabulate_flip_game()
    solvable_boards = rng.choice(np.flatnonzero(flips >= 0), board_count)
    return np.where(rng.random(board_count) < 0.5, solvable_boards, rng.integers(0, 2**16, board_count)).astype(
        np.uint16
    )
