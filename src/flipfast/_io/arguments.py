"""Validates the arguments that are not boards: integers, booleans, positions and presses."""

import operator
from collections.abc import Collection, Iterable
from typing import Any

from .._model.grid import ButtonGrid
from ..errors import BoardError
from .board import is_integer, pack_button_indices, read_board, to_button_index
from .messages import add_error_value, format_value


def check_integer(name: str, value: Any, min_value: int) -> int:
    if not is_integer(value):
        raise TypeError(f"{name} must be an integer, not {format_value(value)}")
    if value < min_value:
        raise ValueError(f"{name} must be at least {min_value}, not {format_value(value)}")
    return operator.index(value)


def check_bool(name: str, value: Any) -> bool:
    if value not in (False, True):
        raise TypeError(f"{name} must be True or False, not {format_value(value)}")
    return bool(value)


def read_integer_pairs(pairs: Any, message: str) -> list[tuple[int, int]]:
    """Return `pairs` as a list of integer pairs. If it is invalid, raise a TypeError that starts with `message`."""
    if isinstance(pairs, tuple) and len(pairs) == 2 and all(getattr(axis, "ndim", 0) for axis in pairs):
        raise TypeError(
            f"{message}; a tuple of two arrays could be two pairs or the (rows, cols) result of np.nonzero(). Pass "
            "zip(rows, cols)"
        )
    try:
        return [(operator.index(first), operator.index(second)) for first, second in pairs]
    except (TypeError, ValueError) as error:
        raise TypeError(f"{message} ({error})") from None


def contains_bools(value: Any) -> bool:
    """Return whether the first leaf of the nested sequence `value` is a bool or a bool array."""
    while isinstance(value, list | tuple) and value:
        value = value[0]
    if not hasattr(value, "__array__"):
        return isinstance(value, bool)
    import numpy as np

    return np.asarray(value).dtype.kind == "b"


_PRESS_FORMATS = (
    "presses must be a packed mask, an array of cells (bool, or uint8 if states > 2), or (row, col) pairs "
    "(for button indices, use buttons=)"
)


def read_presses(presses: Any, button_grid: ButtonGrid) -> int:
    """Return the packed mask for `presses`: a packed mask, an array of cells, or (row, col) pairs."""
    if isinstance(presses, str | bytes):
        raise TypeError(f"{_PRESS_FORMATS}, not text")
    if is_integer(presses) or contains_bools(presses) or _is_press_count_array(presses, button_grid):
        return read_board(presses, button_grid)
    pairs = read_integer_pairs(presses, _PRESS_FORMATS)
    if _can_be_cells(presses, pairs, button_grid):
        raise TypeError(
            f"{_PRESS_FORMATS}; on a {button_grid} grid the value matches both cells and pairs. Pass a bool array "
            "(uint8 if states > 2) for cells, or tuples for pairs"
        )

    button_indices = []
    for pair in pairs:
        try:
            button_indices.append(to_button_index(*pair, button_grid))
        except BoardError as error:
            raise add_error_value(pair, error) from None
    return pack_button_indices(button_indices, button_grid)


def check_masks(masks: Any, button_grid: ButtonGrid) -> None:
    """Raise TypeError if the rows of a mask in `masks` could be (row, col) pairs."""
    if button_grid.col_count == 2 and isinstance(masks, list | tuple):
        rows = (row for mask in masks[:100] if isinstance(mask, list | tuple) for row in mask)
        if any(isinstance(row, tuple) for row in rows):
            raise TypeError(
                "masks must be packed integers or cells, and 2-tuples are ambiguous with (row, col) pairs; pass "
                "an array, or pass pairs as press_lists="
            )


def read_buttons(button_indices: Any, button_grid: ButtonGrid) -> int:
    """Return the packed mask that presses each of `button_indices`, which is an integer or an iterable."""
    if is_integer(button_indices):
        button_indices = [button_indices]
    elif hasattr(button_indices, "tolist"):
        button_indices = button_indices.tolist()
    if isinstance(button_indices, str | bytes) or not isinstance(button_indices, Iterable):
        raise TypeError(f"buttons must be integers, not {format_value(button_indices)}")
    button_indices = list(button_indices)
    try:
        return pack_button_indices(button_indices, button_grid)
    except BoardError as error:
        raise add_error_value(button_indices, error.replace_fields(argument="button")) from None


def _is_press_count_array(presses: Any, button_grid: ButtonGrid) -> bool:
    """Return whether `presses` has a press count for each button. This requires more than two states.

    An array of two columns could also be (row, col) pairs, so it must have dtype uint8.
    """
    if button_grid.states == 2 or not (hasattr(presses, "__array__") or isinstance(presses, list)):
        return False
    import numpy as np

    try:
        cells = np.asarray(presses)
    except ValueError:
        return False
    if cells.shape == button_grid.shape and button_grid.col_count == 2:
        return bool(cells.dtype == np.uint8)
    return cells.shape in (button_grid.shape, (button_grid.cell_count,))


def _can_be_cells(presses: Any, pairs: list[tuple[int, int]], button_grid: ButtonGrid) -> bool:
    """Return whether `presses`, which was parsed as `pairs`, is also a valid array of cells for `button_grid`."""
    if (len(pairs), 2) != button_grid.shape or not isinstance(presses, Collection):
        return False
    has_only_states = all(0 <= number < button_grid.states for pair in pairs for number in pair)
    return has_only_states and not isinstance(next(iter(presses)), tuple)
