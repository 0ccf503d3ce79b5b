"""Adapter for pandas Series, Index and arrays, and for DataFrames with a column for each cell."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import ArrowExtensionArray, FloatingArray, IntegerArray, NumpyExtensionArray, SparseArray

from ..._linalg.outputs import Encoding
from ..._model.grid import Grid, PressListGrid
from ..._types import Array
from ..board import check_cell_columns
from ..columns import Chunk, Column, wrap_chunk
from ..columns.block import Block
from ..columns.ndarray import count_board_axes, make_array_block, reduce_cell_flags
from ..columns.objects import estimate_object_bytes
from ..columns.press_lists import check_press_objects
from ..columns.reparse import BoardDictionary, DictionaryBlock
from ..variable_fields import VariableField
from . import get_adapter
from .numpy import wrap_field as wrap_numpy_field

DEFERRED_TYPES = ()


def read_column(boards: Any, grid: Grid) -> Column:
    if isinstance(boards, pd.DataFrame):
        return wrap_chunk(_make_frame_chunk(boards, grid))
    if not hasattr(boards, "dtype") or isinstance(boards, pd.MultiIndex):
        raise TypeError(f"boards must be one column, not a pandas {type(boards).__name__}")
    values = getattr(boards, "array", boards)
    if isinstance(values, ArrowExtensionArray):
        return _read_arrow_column(values.__arrow_array__(), grid)
    return wrap_chunk(_make_chunk(values, grid))


def wrap_field(boards: Any, field: "Array | VariableField", null_mask: "Array | None", name: str) -> Any:
    array = _make_extension_array(field, null_mask)
    if isinstance(boards, pd.DataFrame):
        return pd.Series(array, boards.index, copy=False)
    if isinstance(boards, pd.Series | pd.Index):
        return pd.Series(array, getattr(boards, "index", boards), name=boards.name, copy=False)
    return array


def _make_extension_array(field: "Array | VariableField", null_mask: "Array | None") -> Any:
    if not isinstance(field, VariableField):
        return IntegerArray(field, np.zeros(len(field), bool) if null_mask is None else null_mask.copy())
    if field.encoding is not Encoding.BUTTONS and not find_spec("pyarrow"):
        return pd.array(wrap_numpy_field(None, field, null_mask, "").tolist(), "string")
    import pyarrow as pa

    from .pyarrow import to_pyarrow

    chunks = pa.chunked_array([to_pyarrow(field, null_mask)])
    return ArrowExtensionArray(chunks) if field.encoding is Encoding.BUTTONS else pd.arrays.ArrowStringArray(chunks)


def _read_arrow_column(values: Any, grid: Grid) -> Column:
    column: Column = get_adapter(values).read_column(values, grid)
    return column


def _make_chunk(values: Any, grid: Grid) -> Chunk:
    if isinstance(values, pd.Categorical):
        codes = values.codes
        dictionary = BoardDictionary(_make_chunk(values.categories.array, grid))
        return Chunk(
            len(codes),
            lambda rows: DictionaryBlock(codes[rows], dictionary, codes[rows] < 0),
            estimate_object_bytes(grid),
        )
    if isinstance(values, ArrowExtensionArray) and len(values):  # These are the categories of a Categorical.
        [chunk] = _read_arrow_column(values.__arrow_array__().combine_chunks(), grid).iter_chunks()
        return chunk

    numpy_values = np.asarray(values) if isinstance(values, NumpyExtensionArray) else None
    dtype = getattr(values.dtype, "numpy_dtype", np.dtype(object)) if numpy_values is None else numpy_values.dtype
    kind = values.dtype.kind
    count_board_axes((len(values),), np.dtype("M8") if kind in "mM" else dtype, grid)
    if isinstance(grid, PressListGrid):
        check_press_objects(values)

    def make_block(rows: slice) -> Block:
        if numpy_values is not None:
            return make_array_block(numpy_values[rows], np.isnan(numpy_values[rows]) if kind == "f" else None, _is_null)
        if isinstance(values, IntegerArray | FloatingArray):
            return make_array_block(values[rows].to_numpy(dtype, na_value=0), values[rows].isna())
        if isinstance(values, SparseArray):
            return _make_chunk(NumpyExtensionArray(values[rows].to_dense()), grid).get_block(slice(None))
        return make_array_block(np.asarray(values[rows], object), None, _is_null)

    board_bytes = 8 if kind in "iuf" else estimate_object_bytes(grid)
    return Chunk(len(values), make_block, board_bytes, is_copied=numpy_values is None or kind not in "iu")


def _is_null(value: Any) -> bool:
    return pd.isna(value) is True


def _make_frame_chunk(frame: Any, grid: Grid) -> Chunk:
    check_cell_columns(frame.columns, grid)
    dtypes = list(frame.dtypes)
    kinds = {dtype.kind for dtype in dtypes}
    has_extension_dtype = any(not isinstance(dtype, np.dtype) for dtype in dtypes)
    is_integral = not has_extension_dtype and (kinds <= set("iu") or kinds == {"b"})

    def make_block(rows: slice) -> Block:
        frame_slice = frame.iloc[rows]
        if is_integral:
            return make_array_block(frame_slice.to_numpy(), None)
        if kinds <= set("biuf"):
            cells = frame_slice.to_numpy(float, na_value=np.nan)
            return make_array_block(cells, reduce_cell_flags(np.isnan(cells)))
        return _make_ascii_block(frame_slice, grid) or _make_symbol_block(frame_slice)

    itemsize = max(dtype.itemsize for dtype in dtypes) if is_integral else 8
    return Chunk(len(frame), make_block, grid.cell_count * itemsize)


def _make_ascii_block(frame: Any, grid: Grid) -> Block | None:
    """Return a block copied from the buffers of `frame`, or None unless each cell is a one-byte Arrow string."""
    bytes_by_cell = np.empty(frame.shape[::-1], np.uint8)
    for cells, (_, column) in zip(bytes_by_cell, frame.items(), strict=True):
        if not isinstance(column.array, ArrowExtensionArray):
            return None
        from ..columns.arrow import read_single_bytes

        if (column_bytes := read_single_bytes(column.array.__arrow_array__(), grid)) is None:
            return None
        cells[:] = column_bytes
    return make_array_block(bytes_by_cell.T.astype(np.uint32, order="C").view("U1"), None)


def _make_symbol_block(frame: Any) -> Block:
    """Return a block of the cells of `frame`. Each column is factorized, because it has few distinct values."""
    codes, values = zip(*(pd.factorize(column) for _, column in frame.items()), strict=True)
    null_mask = np.min(codes, axis=0) < 0
    if all(isinstance(value, str) and len(value) == 1 and value != "\0" for column in values for value in column):
        columns = [
            np.array([*symbols, ""], "U1")[column_codes] for column_codes, symbols in zip(codes, values, strict=True)
        ]
        return make_array_block(np.stack(columns, axis=1), null_mask)
    return make_array_block(frame.to_numpy(object), null_mask)
