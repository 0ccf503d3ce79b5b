"""Puzzle matrices, in which button i adds `matrix[i, j]` to cell j, and their linear algebra."""

from functools import cache
from itertools import product

import numpy as np

CROSS_OFFSETS = (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)


def build_grid_matrix(row_count, col_count):
    matrix = np.zeros((row_count, col_count, row_count, col_count), np.uint8)
    for row, col, (row_offset, col_offset) in product(range(row_count), range(col_count), CROSS_OFFSETS):
        if 0 <= row + row_offset < row_count and 0 <= col + col_offset < col_count:
            matrix[row, col, row + row_offset, col + col_offset] = 1
    return matrix.reshape(row_count * col_count, -1)


def eliminate_matrix(matrix, states=2):
    """Return `(press_matrix, check_matrix, quiet_patterns)` by Gauss-Jordan elimination on invertible pivots.

    Modulo `states`, a board is solvable iff `board @ check_matrix` is zero, and `board @ press_matrix` then solves it.
    """
    button_count, cell_count = matrix.shape
    rows = np.hstack([matrix, np.eye(button_count, dtype=np.uint8)])
    is_unused = matrix.any(axis=1)
    pivots = {}
    for cell in range(cell_count):
        for pivot in np.flatnonzero(is_unused & (np.gcd(rows[:, cell], states) == 1))[:1]:
            row = rows[pivot] * pow(int(rows[pivot, cell]), -1, states) % states
            row_indices = np.flatnonzero(rows[:, cell])
            row_sums = rows[row_indices] + np.outer(states - rows[row_indices, cell], row)
            rows[row_indices] = row_sums - row_sums // states * states  # NumPy's % operator is many times slower.
            rows[pivot] = row
            is_unused[pivot] = False
            pivots[cell] = pivot
    assert not rows[is_unused, :cell_count].any()
    clearing_rows = np.zeros((cell_count, cell_count + button_count), np.uint8)
    clearing_rows[list(pivots)] = (states - rows[list(pivots.values())]) % states
    residuals = (clearing_rows[:, :cell_count] + np.eye(cell_count, dtype=np.uint8)) % states
    return (
        clearing_rows[:, cell_count:],
        residuals[:, residuals.any(axis=0) & matrix.any(axis=0)],
        rows[is_unused, cell_count:],
    )


def enumerate_span(rows, states=2):
    """Return every linear combination of `rows`. The coefficient of the first row is the lowest digit of the index."""
    combinations = np.zeros((1, rows.shape[1]), np.uint8)
    for row in rows:
        combinations = np.vstack([(combinations + multiplier * row) % states for multiplier in range(states)])
    return combinations


def pack_words(bits, row_bytes):
    """Pack each row of `bits`, lowest bit first, into `row_bytes` bytes, viewed as words of up to 64 bits."""
    packed = np.zeros((len(bits), row_bytes), np.uint8)
    packed[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1, bitorder="little")
    return packed.view(f"u{min(row_bytes, 8)}")


@cache
def tabulate_min_flips(side, is_either_target=False):
    """Return the minimum, or -1, of every packed `side`×`side` board of up to 16 cells, by enumerating all masks."""
    board_count = 2 ** (side * side)
    masks = np.arange(board_count, dtype=np.uint16)
    boards = pack_words(enumerate_span(build_grid_matrix(side, side)[::-1, ::-1]), 2).ravel()
    if is_either_target:
        masks = np.tile(masks, 2)
        boards = np.concatenate([boards, boards ^ (board_count - 1)])
    flips = np.full(board_count, 255, np.uint8)
    press_counts = np.bitwise_count(masks)
    np.minimum.at(flips, boards, press_counts)
    return flips.view(np.int8)


def build_colour_code(distance):
    """Return the matrix of the triangular colour code of `distance`: cells are faces, and buttons are vertices."""
    points = np.argwhere(np.tri(3 * (distance - 1) // 2 + 1))
    is_face = points.sum(axis=1) % 3 == 1
    row_offset, col_offset = (points[is_face] - points[~is_face, None]).transpose(2, 0, 1)
    return (row_offset * row_offset - row_offset * col_offset + col_offset * col_offset == 1).astype(int)
