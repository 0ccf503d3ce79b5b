"""Conversions between packed boards and cells, and the button matrices of grids."""

import itertools

import numpy as np

TOGGLE_PREDICATES = {
    "cross": lambda row_offset, col_offset: abs(row_offset) + abs(col_offset) <= 1,
    "diagonal": lambda row_offset, col_offset: abs(row_offset) == abs(col_offset) <= 1,
    "square": lambda row_offset, col_offset: abs(row_offset) <= 1 and abs(col_offset) <= 1,
    "row-column": lambda row_offset, col_offset: row_offset == 0 or col_offset == 0,
}


def unpack_bits(board, cell_count):
    return np.array([digit == "1" for digit in format(board, f"0{cell_count}b")])


def pack_bits(cells):
    return int("".join("1" if cell else "0" for cell in np.ravel(cells)), 2)


def unpack_digits(number, digit_count, states):
    return np.array([number // states**exponent % states for exponent in reversed(range(digit_count))])


def pack_digits(digits, states):
    number = 0
    for digit in np.ravel(digits).tolist():
        number = number * states + digit
    return number


def build_grid_matrix(rows, cols, toggle="cross", wrap=False):
    """Return the (button, cell) bool matrix of a grid. `toggle` is a name or a list of (row, col) offsets."""
    if isinstance(toggle, str):
        offsets = itertools.product(range(-rows, rows + 1), range(-cols, cols + 1))
        toggle = [offset for offset in offsets if TOGGLE_PREDICATES[toggle](*offset)]
    wraps_rows, wraps_cols = np.broadcast_to(wrap, 2)
    matrix = np.zeros((rows, cols, rows, cols), bool)
    for row, col, (row_offset, col_offset) in itertools.product(range(rows), range(cols), toggle):
        cell_row = row + row_offset
        cell_col = col + col_offset
        if (wraps_rows or cell_row in range(rows)) and (wraps_cols or cell_col in range(cols)):
            matrix[row, col, cell_row % rows, cell_col % cols] = True
    return matrix.reshape(rows * cols, -1)


def press_cross(mask):
    """Return the cells that the 2-D bool array `mask` flips under the cross toggle, without building a matrix."""
    padded_mask = np.pad(mask, 1)
    return mask ^ padded_mask[2:, 1:-1] ^ padded_mask[:-2, 1:-1] ^ padded_mask[1:-1, 2:] ^ padded_mask[1:-1, :-2]
