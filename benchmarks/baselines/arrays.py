"""The Flip Game in NumPy: each function packs its boards and indexes `FLIPS_TABLE`."""

import numpy as np

from .rules import tabulate_min_flips

FLIPS_TABLE = tabulate_min_flips(4, is_either_target=True)


def unpack_boards(boards):
    return np.unpackbits(boards.astype(">u2").view(np.uint8)).reshape(-1, 4, 4).view(bool)


def solve_cells(cells):
    return FLIPS_TABLE.take(np.packbits(np.ravel(cells)).view(">u2"))


def solve_letters(letters):
    letters = np.frombuffer(letters, np.uint8)
    is_black = letters == ord("b")
    assert (is_black | (letters == ord("w"))).all()
    return solve_cells(is_black)


def solve_arrow_strings(strings):
    return solve_letters(strings.buffers()[2][: 16 * len(strings)])


def solve_integers(boards):
    assert boards.min() >= 0
    return FLIPS_TABLE.take(boards.astype(np.intp, copy=False))


def solve_cell_columns(columns):
    """Return the minimum of each board, given one array per cell in `columns`."""
    columns = iter(columns)
    boards = next(columns).astype(np.uint16)
    for column in columns:
        boards += boards
        boards += column.view(np.uint8)
    return FLIPS_TABLE.take(boards)
