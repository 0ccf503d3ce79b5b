"""Adapter for polars Series and expressions, and for DataFrames with a column for each cell."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from ..._linalg.outputs import Encoding
from ..._model.grid import Grid, PressListGrid
from ..._types import Array
from ...errors import BoardError
from ..board import check_cell_columns
from ..columns import Chunk, Column, wrap_chunk
from ..columns.arrow import make_arrow_column
from ..columns.block import Block
from ..columns.ndarray import make_array_block
from ..columns.objects import ObjectBlock, estimate_object_bytes
from ..columns.press_lists import check_press_objects
from ..variable_fields import VariableField
from . import DeferredCall
from .arrow import to_arrow

DEFERRED_TYPES = (pl.Expr,)

_INT128_TYPE_NAMES = "Int128", "UInt128"  # Neither NumPy nor Arrow has these.
# Only this field keeps the input column's name. Other fields use their field name, so that `with_columns` does not
# overwrite the input.
_BOARD_FIELD = "board"


def read_column(boards: Any, grid: Grid) -> Column:
    if isinstance(boards, pl.DataFrame):
        return wrap_chunk(_make_frame_chunk(boards, grid))
    if not isinstance(boards, pl.Series):
        raise TypeError(f"this call requires a Series or a DataFrame, not a polars {type(boards).__name__}")
    dtype = boards.dtype
    if isinstance(dtype, pl.Struct):
        frame = boards.struct.unnest()
        return read_column(frame.to_series() if frame.width == 1 else frame, grid)
    if isinstance(grid, PressListGrid) and dtype in (pl.List(pl.Null), pl.List(pl.List(pl.Null))):
        # polars exports a spurious buffer for the null type, which nanoarrow rejects inside a list.
        boards = boards.cast(pl.List(pl.Int32) if dtype == pl.List(pl.Null) else pl.List(pl.List(pl.Int32)))
    if isinstance(dtype, pl.Array) and boards.has_nulls():
        boards = boards.gather(np.arange(len(boards)))  # Copy: polars < 1.43 exports a sliced Array incorrectly.
    if type(dtype).__name__ not in (*_INT128_TYPE_NAMES, "Object"):
        return make_arrow_column(boards, grid, boards.n_chunks(), pl.Series.rechunk)
    if isinstance(grid, PressListGrid):
        check_press_objects(boards)

    def make_block(rows: slice) -> Block:
        return ObjectBlock(boards[rows].to_list(), is_missing=boards[rows].is_null().to_numpy())

    return wrap_chunk(Chunk(len(boards), make_block, estimate_object_bytes(grid)))


def wrap_field(boards: Any, field: "Array | VariableField", null_mask: "Array | None", name: str) -> pl.Series:
    if name == _BOARD_FIELD and isinstance(boards, pl.Series):
        name = boards.name
    if not isinstance(field, VariableField) and null_mask is None:
        return pl.Series(name, field)
    if isinstance(field, VariableField) and field.encoding is Encoding.REASONS and not field.values.size:
        return pl.Series(name, dtype=pl.String).clear(field.length)  # This avoids writing a view for each null.
    return pl.Series(to_arrow(field, null_mask)).alias(name)


def _make_frame_chunk(frame: pl.DataFrame, grid: Grid) -> Chunk:
    check_cell_columns(frame.columns, grid)
    column_types: set[Any] = set(map(type, frame.dtypes))
    is_all_numeric = all(
        (column_type.is_numeric() or column_type is pl.Boolean) and column_type.__name__ not in _INT128_TYPE_NAMES
        for column_type in column_types
    )

    def make_block(rows: slice) -> Block:
        frame_slice = frame.slice(rows.start, rows.stop - rows.start)
        if is_all_numeric and not any(frame_slice.null_count().row(0)):
            return make_array_block(np.array([column.to_numpy() for column in frame_slice]).T, None)
        null_mask = frame_slice.select(pl.any_horizontal(pl.all().is_null())).to_series().to_numpy()
        if is_all_numeric:
            return make_array_block(frame_slice.fill_null(strategy="zero").to_numpy(), null_mask)
        frame_slice = frame_slice.select(pl.all().cast(pl.String).str.strip_chars())
        # Require one character per cell: after concatenation, ("ab", "") has the same length as ("a", "b").
        if not all((column.str.len_chars() == 1).all() for column in frame_slice):
            return ObjectBlock(frame_slice.rows(), is_missing=null_mask)
        board_strings = frame_slice.select(pl.concat_str(pl.all(), separator=",")).to_series().rechunk()
        [text_chunk] = make_arrow_column(board_strings, grid).iter_chunks()
        return text_chunk.get_block(slice(0, text_chunk.length))

    return Chunk(len(frame), make_block, int(frame.estimated_size()) // max(len(frame), 1) + grid.cell_count)


def defer_call(call: DeferredCall, columns: list[pl.Expr]) -> list[pl.Expr]:
    # polars evaluates a multi-column expression such as `pl.all()` per column. A struct makes each row one board.
    has_multiple_outputs = [column.meta.has_multiple_outputs() for column in columns]
    inputs = [
        pl.struct(column) if is_multi_column else column
        for column, is_multi_column in zip(columns, has_multiple_outputs, strict=True)
    ]
    # polars combines consecutive filters, so this call could run on rows that an earlier filter removed. A strict cast
    # is fallible, which prevents combining them. `fallible_inputs` are far cheaper to cast than the result.
    fallible_inputs = [column.is_null().cast(pl.UInt8).cast(pl.Int8) for column in inputs]
    fields = []
    for index, name in enumerate(call.field_names):
        compute_field = partial(_compute_field, call, index)
        dtype = _to_polars_type(call.dtypes[index])
        field = pl.map_batches(inputs + fallible_inputs, compute_field, dtype, is_elementwise=True)
        fields.append(field if name == _BOARD_FIELD and not has_multiple_outputs[0] else field.alias(name))
    return fields


def _to_polars_type(dtype: Any) -> Any:
    """Return the polars type for `dtype`, which is a NumPy dtype or an `Encoding`."""
    if isinstance(dtype, Encoding):
        return pl.List(pl.Int32) if dtype is Encoding.BUTTONS else pl.String
    return pl.Series(np.empty(0, dtype)).dtype


def _compute_field(call: DeferredCall, index: int, batches: list[pl.Series]) -> Any:
    """Return field `index` of `call` on the first `len(call.grids)` items of `batches`."""
    batches = batches[: len(call.grids)]
    # A literal or an aggregate arrives as one row, which must be broadcast.
    length = next((len(batch) for batch in batches if len(batch) != 1), 1)
    batches = [batch if len(batch) != 1 else batch.new_from_index(0, length) for batch in batches]
    try:
        return call.run(*batches)[index]
    except BoardError as error:
        raise error.replace_fields(location=f"in one batch of the column, {error.location}") from None
