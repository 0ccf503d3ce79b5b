"""Conversion of table columns to boards. A column is an Arrow array, or a masked object array of JSON values."""

from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ... import BoardError
from ..._io.messages import add_error_value, format_reason
from ..._io.numbers import read_decimals, read_number
from ..._model.grid import Grid
from ..._types import Array
from ..sizes import PuzzleCache
from .formatting import (
    fill_null,
    format_as_text,
    get_bytes,
    get_lengths,
    get_offsets,
    join_lists,
    join_strings,
    make_string_array,
    split_at_offsets,
)
from .leaves import iter_leaves

_STRING_TYPES = (pa.string(), pa.large_string(), pa.string_view())


def make_object_column(values: list[Any]) -> Array:
    return np.ma.masked_array(np.fromiter(values, object), [value in (None, "") for value in values])


def get_null_mask(column: Any) -> Array:
    return np.asarray(column.is_null()) if isinstance(column, pa.Array) else np.ma.getmaskarray(column)


def set_nulls(boards: Any, is_null: Any) -> Any:
    if isinstance(boards, pa.Array):
        return boards.take(pa.array(np.arange(len(boards)), mask=np.asarray(is_null)))
    return np.ma.masked_where(is_null, boards)


def replace_empty_with_null(column: Any) -> Any:
    """Return `column` with empty strings set to null. In an object array, they are already masked."""
    if not isinstance(column, pa.Array):
        return column
    if (column.type.value_type if pa.types.is_dictionary(column.type) else column.type) not in _STRING_TYPES:
        return column
    column = format_as_text(column)
    return set_nulls(column, is_empty) if (is_empty := get_lengths(column) == 0).any() else column


def convert_decimals(column: Any) -> Any:
    """Return `column` with integral decimals as integers. A fraction stays a Decimal, which is an invalid board."""
    if not isinstance(column, pa.Array) or not any(pa.types.is_decimal(leaf.type) for leaf in iter_leaves(column)):
        return column
    try:
        return column.cast(pa.uint64())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return make_object_column(list(map(_convert_integral_decimals, column.to_pylist())))


def _convert_integral_decimals(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_convert_integral_decimals, value))
    return int(value) if isinstance(value, Decimal) and value == int(value) else value


def join_cells(columns: list[Any]) -> Any:
    """Return one board per row of `columns`. A board is null if all cells are null, and invalid if only some are."""
    if not isinstance(columns[0], pa.Array):
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return make_object_column([None if cells.count(None) == len(cells) else list(cells) for cells in rows])
    if all(pa.types.is_primitive(column.type) and not pa.types.is_temporal(column.type) for column in columns):
        cells = np.column_stack(
            [column.cast(pa.float64(), safe=False) if column.null_count else column for column in columns]
        )
        boards = pa.FixedSizeListArray.from_arrays(cells.ravel(), len(columns))
        return set_nulls(boards, np.isnan(cells).all(axis=1)) if cells.dtype.kind == "f" else boards
    texts = [fill_null(_format_cells(column), "") for column in columns]
    if all((get_lengths(text) == 1).all() for text in texts):
        cells = np.stack([np.frombuffer(get_bytes(text), np.uint8) for text in texts])
        return split_at_offsets(cells.T.tobytes(), np.arange(1, len(texts[0]) + 1) * len(texts))
    boards = join_strings(*(fill_null(replace_empty_with_null(text), "<empty>") for text in texts), separator=",")
    return set_nulls(boards, reduce(np.add, map(get_lengths, texts)) == 0)


def _format_cells(column: pa.Array) -> pa.Array:
    texts = format_as_text(column)
    return pc.replace_substring_regex(texts, r"\.0+$", "") if pa.types.is_decimal(column.type) else texts


def parse_packed(column: Any, grid: Grid, should_coerce: bool, reasons: dict[int, str] | None = None) -> Any:
    """Parse the strings in `column` as packed boards. If `should_coerce`, an invalid one becomes null.

    If `reasons` is given, it receives the reason for each invalid string, keyed by row.
    """
    if isinstance(column, pa.Array):
        if column.type != pa.string():
            return column
        offsets = get_offsets(column)
        is_present = ~get_null_mask(column)
        if is_present.any():
            data = np.frombuffer(column.buffers()[2], np.uint8)
            if (numbers := read_decimals(data, offsets[:-1][is_present], offsets[1:][is_present], grid)) is not None:
                return pa.array(numbers).take(pa.array(is_present.cumsum() - 1, mask=~is_present))
    values = column.tolist()
    for row, text in enumerate(values):
        try:
            values[row] = read_number(text.strip(), grid) if isinstance(text, str) else text
        except BoardError as error:
            if not should_coerce:
                raise add_error_value(text, error).replace_fields(index=row) from None
            if reasons is not None:
                reasons[row] = format_reason(text, error)
            values[row] = None
    return make_object_column(values)


def compute_shape_keys(column: Any, puzzles: PuzzleCache) -> pa.Array:
    """Return the shape key (see sizes.py) of each board in `column`. A missing board has an empty key."""
    if isinstance(column, pa.Array):
        texts = fill_null(_format_column_shapes(column), "")
    else:
        texts = pa.array(
            ["" if board is None else _format_object_shape(board) for board in column.tolist()], pa.string()
        )
    data = get_bytes(texts)
    if puzzles.needs_normalizing(data):
        # `normalize_lines` reserves the carriage return as its separator.
        lines = [text.decode(errors="replace").replace("\r", "\n") for text in texts.cast(pa.binary()).to_pylist()]
        texts = make_string_array(*puzzles.normalize_lines(lines))
        data = get_bytes(texts)
    return split_at_offsets(data.translate(puzzles.shape_key_table), get_lengths(texts).cumsum())


def _format_column_shapes(column: pa.Array) -> pa.Array:
    """Return `column` as text, with each list as `[a|b]` and each number as the single cell `0`."""
    if hasattr(column.type, "value_field"):
        return join_lists(column, fill_null(_format_column_shapes(column.flatten()), "0"), "|")
    if pa.types.is_primitive(column.type):
        return pc.if_else(column.is_valid(), "0", None)
    return format_as_text(column)


def _format_object_shape(board: Any) -> str:
    if isinstance(board, list):
        return f"[{'|'.join(map(_format_object_shape, board))}]"
    return board.encode(errors="replace").decode() if isinstance(board, str) else "0"
