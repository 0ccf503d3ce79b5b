"""Parses one board in any input format."""

import operator
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from .._model.grid import STATES_METADATA, ButtonIndexGrid, Grid, PressListGrid
from .._types import Array
from ..errors import Advice, BoardError
from .messages import SINGLE_BOARD_HINT, add_error_value, format_value
from .text import check_holes, decode_utf8, normalize_cells, read_rows, replace_decimal_states, split_rows

_BOARD_FORMATS = "a board must be an integer, text or cells"
_TEXT_TYPES = (str, bytes, bytearray)
_REORDER_LABELS_ADVICE = Advice(
    "Sort the labels into reading order, or drop the labels with to_numpy()", "Sort the labels into reading order"
)


def read_board(board: Any, grid: Grid) -> int:
    """Return `board` as a packed integer. It may be an integer, text, row strings, or flat or nested cells."""
    try:
        packed_board = _parse_board(board, grid)
    except BoardError as error:
        raise add_error_value(board, error.replace_fields(argument=grid.argument_name)) from None
    if packed_board is None:
        raise TypeError(f"{_BOARD_FORMATS}, not {type(board).__name__}: {format_value(board)}")
    return packed_board


def read_item(item: Any, grid: Grid) -> int:
    """Return `item`, one element of a column, as a packed integer.

    Unlike `read_board`, accept an integral float, and raise BoardError for an unsupported type. The error omits `item`,
    because formatting is slow and most of these errors are discarded.
    """
    dtype = getattr(item, "dtype", None)
    if isinstance(item, float) or (hasattr(item, "is_integer") and getattr(dtype, "kind", None) == "f"):
        if not item.is_integer():
            raise BoardError("a packed board must be an integer")
        if int(item) >= 1 << get_exact_bits(dtype or float):
            raise BoardError("a float this large may have lost bits; store packed boards as integers")
        item = int(item)
    if (packed_board := _parse_board(item, grid)) is None:
        raise BoardError(f"{_BOARD_FORMATS}, not {type(item).__name__}")
    return packed_board


def is_board(item: Any, grid: Grid) -> bool:
    try:
        read_item(item, grid)
    except BoardError:
        return False
    return True


def _parse_board(board: Any, grid: Grid) -> int | None:
    """Return `board` as a packed integer, or None if its type is unsupported."""
    if isinstance(grid, ButtonIndexGrid):
        return pack_button_indices([board], grid)
    if isinstance(grid, PressListGrid):
        return _read_press_list(board, grid)
    if isinstance(board, _TEXT_TYPES):
        return read_rows(split_rows(decode_utf8(board), grid), grid)
    if is_integer(board):
        return _check_range(operator.index(board), grid)
    if isinstance(board, Sequence) and not isinstance(board, memoryview):
        return _read_sequence(board, grid)
    if getattr(board, "ndim", 0) or (hasattr(board, "__array__") and hasattr(board, "__len__")):
        return _read_array(board, grid)
    return None


def _read_press_list(presses: Any, grid: Grid) -> int:
    """Return the packed mask for `presses`, which are all button indices or all (row, col) pairs."""
    if (presses := _as_list(presses)) is None:
        raise BoardError("a press list must be a list of button indices or of (row, col) pairs")
    if presses and _as_list(presses[0]) is not None:
        pairs = [_as_list(press) or [] for press in presses]
        if not all(len(pair) == 2 and all(map(is_integer, pair)) for pair in pairs):
            raise BoardError("each press in a list of pairs must be two integers, (row, col)")
        presses = [to_button_index(int(row), int(col), grid) for row, col in pairs]
    return pack_button_indices(presses, grid)


def _as_list(value: Any) -> list[Any] | None:
    """Return the items of `value`, or None unless it is a sequence or an array. Text is neither."""
    if getattr(value, "ndim", 0):
        return list(value.tolist())
    return list(value) if isinstance(value, Sequence) and not isinstance(value, _TEXT_TYPES) else None


def to_button_index(row: int, col: int, button_grid: Grid) -> int:
    """Return the flat index of the position (`row`, `col`). Raise BoardError if it is outside `button_grid`."""
    if not (0 <= row < button_grid.row_count and 0 <= col < button_grid.col_count):
        raise BoardError(f"a press is outside the {button_grid} button grid", argument="mask")
    return row * button_grid.col_count + col


def pack_button_indices(button_indices: Iterable[Any], button_grid: Grid) -> int:
    """Return the packed mask that presses each button once for each occurrence in `button_indices`."""
    digits = bytearray(button_grid.cell_count)
    hole_indices = set(button_grid.get_hole_indices())
    for button in button_indices:
        if not is_integer(button) or not 0 <= button < button_grid.cell_count:
            raise BoardError(f"a button index must be an integer from 0 to {button_grid.cell_count - 1}")
        if (index := operator.index(button)) in hole_indices:
            raise BoardError(button_grid.format_hole_error(index))
        digits[index] = (digits[index] + 1) % button_grid.states
    return button_grid.from_digits(bytes(digits))


def is_integer(value: Any) -> bool:
    """Return whether `value` is an int or an unmasked integer scalar. A bool is neither."""
    if isinstance(value, int):
        return not isinstance(value, bool)
    is_scalar = getattr(value, "shape", None) == () and not getattr(value, "mask", False)
    return is_scalar and getattr(getattr(value, "dtype", None), "kind", None) in ("i", "u")


def get_exact_bits(dtype: Any) -> int:
    """Return n such that every integer below 2**n is exact in both the float type `dtype` and int64."""
    import numpy as np

    return min(int(np.finfo(dtype).nmant) + 1, 63)


def check_cell_type(dtype: Any, grid: Grid) -> None:
    """Raise BoardError if numeric cells of `dtype` could be either states or digit symbols of `grid`.

    Bools, and dtypes with `STATES_METADATA` (arrays that flipfast returned), are always states.
    """
    if isinstance(grid, ButtonIndexGrid):
        raise BoardError("a button index must be one integer, not cells")
    if (
        grid.has_digit_symbols
        and dtype is not bool
        and dtype != "?"
        and getattr(dtype, "metadata", None) != STATES_METADATA
    ):
        raise BoardError(
            f"with the symbols {grid.symbols!r}, a numeric cell is ambiguous between a symbol and a state. "
            "Write symbols as text, or pass states to the same puzzle without symbols"
        )


def _check_range(board: int, grid: Grid) -> int:
    """Return `board`. Raise BoardError if it is out of range for `grid` or has a nonzero hole."""
    is_too_large = board >> grid.cell_count if grid.states == 2 else board >= grid.states**grid.cell_count
    if board < 0 or is_too_large:
        raise BoardError(f"a packed {grid} {grid.argument_name} must be from 0 to {grid.states}**{grid.cell_count} - 1")
    return check_holes(board, grid)


def _read_array(board: Any, grid: Grid) -> int | None:
    """Return the array-like `board` as a packed integer, or None if it is a scalar of an unsupported type."""
    import numpy as np

    # Only pandas objects have `axes`. Integer labels may be row numbers, so their order is not checked.
    for labels in getattr(board, "axes", ()):
        if labels.dtype.kind == "O":
            check_label_order(labels)
    cells: Array = np.asanyarray(board)
    if cells.ndim == 0:
        return _parse_board(cells.tolist(), grid)
    if cells.dtype.kind in "biuf" and cells.shape in ((grid.cell_count,), grid.shape) and not np.ma.is_masked(cells):
        check_cell_type(cells.dtype, grid)
        is_bool_array = cells.dtype.kind == "b"
        with np.errstate(invalid="ignore"):
            digits = np.asarray(cells, bool if is_bool_array else np.uint8)
        if is_bool_array or ((digits == cells) & (digits < grid.states)).all():
            if grid.states > 2:
                return check_holes(grid.from_digits(digits.tobytes()), grid)
            return check_holes(int.from_bytes(np.packbits(digits).tobytes()) >> (-grid.cell_count % 8), grid)
    if cells.ndim > 2 or cells.size > 4 * grid.cell_count + 4096:
        advice = Advice(python="For many boards, call min_flips_many")
        raise BoardError(f"an array of shape {cells.shape} is not one {grid} board", advice=(advice,))
    return _read_sequence(cells.tolist(), grid)


def _read_sequence(items: Sequence[Any], grid: Grid) -> int:
    """Return `items`, which are row strings, rows of cells or flat cells, as a packed integer."""
    items = [item.tolist() if getattr(item, "ndim", 0) else item for item in items]
    if all(isinstance(item, _TEXT_TYPES) for item in items):
        texts = [normalize_cells(decode_utf8(item), grid) for item in items]
        is_cell_list = len(texts) == grid.cell_count and all(
            len(replace_decimal_states(text, grid)) == 1 for text in texts
        )
        if not is_cell_list and any(len(text) != 1 for text in texts):
            return read_rows([row for text in texts for row in split_rows(text, grid)], grid)
    is_nested = all(isinstance(item, Sequence) and not isinstance(item, _TEXT_TYPES) for item in items)
    return read_rows([_format_cells(row, grid) for row in (items if is_nested else [items])], grid)


def _format_cells(cells: Sequence[Any], grid: Grid) -> str:
    """Return `cells` as a string with one symbol of `grid` for each cell."""
    symbols = dict(enumerate(grid.state_symbols))
    characters: list[str] = []
    for cell in cells:
        if isinstance(cell, _TEXT_TYPES):
            symbol = replace_decimal_states(normalize_cells(decode_utf8(cell), grid), grid)
        else:
            symbol = symbols.get(cell, "") if hasattr(cell, "real") and cell.__hash__ else ""
            if symbol:
                check_cell_type(getattr(cell, "dtype", type(cell)), grid)
        if len(symbol) != 1:
            raise BoardError(
                f"cell {len(characters)} of a row is {format_value(cell)}, not 0 to {grid.states - 1} or a symbol"
            )
        characters.append(symbol)
    return "".join(characters)


def check_cell_columns(labels: Sequence[object], grid: Grid) -> None:
    """Raise BoardError unless the column `labels` are one for each cell of `grid`, in reading order."""
    if isinstance(grid, PressListGrid):
        raise TypeError("press_lists must be one column, not a DataFrame or a struct")
    if len(labels) != grid.cell_count:
        raise BoardError(
            f"a DataFrame of {grid} boards must have {grid.cell_count} columns, one for each cell, not {len(labels)}. "
            f"Pass a Series for a column of boards; {SINGLE_BOARD_HINT}"
        )
    check_label_order(labels)


def check_label_order(labels: Iterable[object]) -> None:
    """Raise BoardError if `labels` differ only in their numbers and the numbers are unsorted, as in c1, c10, c2."""
    labels = list(labels)
    split_labels = [re.split(r"([0-9]{1,18})", str(label)) for label in labels]
    if len({tuple(tokens[::2]) for tokens in split_labels}) > 1:
        return
    label_numbers = [list(map(int, tokens[1::2])) for tokens in split_labels]
    for index, (numbers, next_numbers) in enumerate(pairwise(label_numbers)):
        if numbers > next_numbers:
            raise BoardError(
                f"the labels are cell indices, but are out of order: {format_value(labels[index])} precedes "
                f"{format_value(labels[index + 1])}",
                advice=(_REORDER_LABELS_ADVICE,),
            )
