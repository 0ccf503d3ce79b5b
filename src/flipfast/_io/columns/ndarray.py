"""Detects the board format of a NumPy array, and splits the array into blocks."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from ..._model.grid import ButtonIndexGrid, Grid, PressListGrid
from ..._types import Array
from ...errors import BoardError
from ..messages import SINGLE_BOARD_ADVICE, SINGLE_BOARD_HINT, make_cell_count_error, make_shape_error
from . import Chunk, Column, wrap_chunk
from .block import Block, CellBlock, NumberBlock
from .objects import ObjectBlock, estimate_object_bytes, reject_single_board
from .press_lists import check_press_objects, make_press_type_error
from .strings import FixedStringBlock, VariableStringBlock

_OBJECT_KINDS = "OT"


def make_array_column(array: Array, grid: Grid) -> Column:
    dtype = array.dtype
    leading_axis_count = array.ndim - count_board_axes(array.shape, array.dtype, grid)
    if isinstance(grid, PressListGrid):
        check_press_objects(array.flat if leading_axis_count == array.ndim else ())
    elif dtype.kind not in "biufc" and array.size <= grid.cell_count:
        reject_single_board(array.tolist(), grid)
    leading_shape = array.shape[:leading_axis_count]
    board_shape = array.shape[leading_axis_count:]
    data = np.asarray(array)
    mask = getattr(array, "mask", None)

    def take_rows(array: Array, rows: slice) -> Array:
        if leading_axis_count == 1:
            return array[rows]
        if array.flags.c_contiguous:
            return array.reshape(-1, *board_shape)[rows]
        return np.asarray(array[np.unravel_index(np.arange(rows.start, rows.stop), leading_shape)])

    def make_block(rows: slice) -> Block:
        is_missing = reduce_cell_flags(take_rows(mask, rows)) if isinstance(mask, np.ndarray) else None
        return make_array_block(take_rows(data, rows), is_missing)

    itemsize = estimate_object_bytes(grid) if dtype.kind in _OBJECT_KINDS else dtype.itemsize
    needs_no_conversion = dtype.kind in "SU" or (dtype.kind in "biu" and (itemsize == 1 or not board_shape))
    is_read_in_place = needs_no_conversion and dtype.isnative and data.flags.c_contiguous and mask is None
    chunk = Chunk(prod(leading_shape), make_block, itemsize * prod(board_shape), not is_read_in_place)
    cell_shape = board_shape if board_shape and prod(board_shape) == grid.cell_count else None
    return wrap_chunk(chunk, leading_shape if leading_axis_count > 1 else None, cell_shape)


def make_array_block(boards: Array, is_missing: "Array | None", is_null: Callable[[Any], bool] | None = None) -> Block:
    """Return a block of `boards` along the first axis. `is_null` tests an object element for a null value."""
    kind = boards.dtype.kind
    if kind in "biufc":
        return NumberBlock(boards, is_missing) if boards.ndim == 1 else CellBlock(boards, is_missing)
    if kind in "SU" and boards.itemsize:
        return FixedStringBlock(boards, is_missing)
    if kind == "T" and boards.ndim == 1 and is_null is None:
        return VariableStringBlock(boards, is_missing)
    return ObjectBlock(boards.tolist(), is_missing=is_missing, is_null=is_null)


def reduce_cell_flags(flags: Array) -> "Array | None":
    """Return whether each board has a true cell in `flags`. The result may be None if no board has one."""
    if flags.ndim == 1:
        return flags
    return np.asarray(flags.any(axis=tuple(range(1, flags.ndim)))) if flags.any() else None


def count_board_axes(shape: tuple[int, ...], dtype: "np.dtype[Any]", grid: Grid) -> int:
    """Return the number of trailing axes of `shape` that belong to one board. Raise if they do not match `grid`."""
    if isinstance(grid, PressListGrid):
        if dtype.kind == "O" and shape:
            return 0
        if dtype.kind in "iu" and len(shape) > 1 and shape[2:] in ((), (2,)):
            return len(shape) - 1
        raise make_press_type_error(f"part of a {len(shape)}-D array of {dtype}")
    if (len(shape) == 1 or (shape and isinstance(grid, ButtonIndexGrid))) and dtype.kind in "iufSUOT":
        return 0
    if dtype.kind not in "biufSUOT" and not (dtype.kind == "c" and len(shape) > 1):
        raise TypeError(f"boards must be numbers, text or cells, not values of type {dtype}")
    if len(shape) < 2:
        raise TypeError(f"a {len(shape)}-D array of {dtype} is not a sequence of boards; {SINGLE_BOARD_HINT}")
    if len(shape) > 2:
        if shape[-2:] == grid.shape:
            return 2
        error = make_shape_error(shape[-2], shape[-1], grid)
        raise error.replace_fields(reason=f"{error.reason}; got an array of shape {shape}")
    if shape[1] == grid.cell_count:
        return 1
    can_hold_text = dtype.kind in "SUOT"
    if shape == grid.shape and not can_hold_text:
        raise BoardError(
            f"an array of shape {shape} is one board, not a sequence of boards", advice=(SINGLE_BOARD_ADVICE,)
        )
    if shape[1] == grid.row_count and can_hold_text:
        return 1  # Each item is one row of a board, as text.
    error = make_cell_count_error(shape[1], grid)
    raise error.replace_fields(reason=f"{error.reason}: each row of a 2-D array of shape {shape} is a board")
