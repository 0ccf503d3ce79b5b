"""Adapter for NumPy arrays, masked arrays, lists and iterables. Results are NumPy arrays."""

from array import array
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from ..._linalg.outputs import Encoding
from ..._model.grid import Grid
from ..._types import Array
from ..columns import Column
from ..columns.ndarray import make_array_column
from ..columns.objects import make_iterator_column, make_list_column
from ..messages import SINGLE_BOARD_HINT, format_value
from ..variable_fields import VariableField

DEFERRED_TYPES = ()


def read_column(boards: Any, grid: Grid) -> Column:
    if isinstance(boards, list):
        return make_list_column(boards, grid)
    if isinstance(boards, str | bytes | bytearray | np.generic):
        raise TypeError(f"{format_value(boards)} is not a sequence of boards; {SINGLE_BOARD_HINT}")
    if _is_array(boards):
        return make_array_column(np.asanyarray(boards), grid)
    if isinstance(boards, Mapping) or not isinstance(boards, Iterable):
        raise TypeError(
            f"boards must be an array, a column or an iterable, not {format_value(boards)}; {SINGLE_BOARD_HINT}"
        )
    return make_iterator_column(boards, grid)


def wrap_field(boards: Any, field: "Array | VariableField", null_mask: "Array | None", name: str) -> Array:
    """Return `field` as an array, which is masked unless `null_mask` is None."""
    if isinstance(field, VariableField):
        return _wrap_variable_field(field, null_mask)
    if null_mask is None:
        return field
    # If the caller drops or fills the mask, a missing result must not resemble a valid number of flips.
    mask = np.empty(field.shape, bool)
    fill_value = field.dtype.type(np.iinfo(field.dtype).min if field.dtype.kind == "i" else 0)
    mask.T[:] = null_mask.T
    np.putmask(field, mask, fill_value)
    return np.ma.MaskedArray(field, mask, fill_value=fill_value)


def _wrap_variable_field(field: VariableField, null_mask: "Array | None") -> Array:
    """Return `field` as fixed-size strings if it holds boards, which have equal lengths, and otherwise as objects."""
    offsets = field.offsets
    values = field.values
    if field.encoding is Encoding.TEXT:
        is_ascii = values.size == field.length * field.text_length
        characters = values.astype("<u4") if is_ascii else bytearray(values.tobytes().decode(), "utf-32-le")
        result = np.frombuffer(characters, f"<U{field.text_length}")
        if null_mask is not None:
            result[null_mask] = ""  # If the caller drops the mask, empty text is still a missing board.
    elif field.encoding is Encoding.BUTTONS:
        result = np.fromiter((values[start:stop] for start, stop in pairwise(offsets.tolist())), object, field.length)
        if null_mask is not None:
            result[null_mask] = None
    else:
        result = np.empty(field.length, object)
        for row in np.flatnonzero(np.diff(offsets)) if values.size else ():
            result[row] = values[offsets[row] : offsets[row + 1]].tobytes().decode()
    return result if null_mask is None else np.ma.MaskedArray(result, null_mask.copy())


def is_masked(boards: Any) -> bool:
    return hasattr(boards, "mask") and np.ma.isMaskedArray(boards)  # `hasattr` avoids importing numpy.ma.


def _is_array(boards: Any) -> bool:
    return hasattr(boards, "__array__") or isinstance(boards, array | memoryview)


def check_out_array(out: Any, dtype: Any, column: Column, inputs: Iterable[Any]) -> None:
    """Raise unless `out` is a writable array of `dtype` that matches `column` and does not overlap `inputs`."""
    if not isinstance(out, np.ndarray) or hasattr(out, "mask") or out.dtype != dtype:
        actual_type = f"an array of {out.dtype}" if type(out) is np.ndarray else type(out).__name__
        raise TypeError(f"out must be a NumPy array of {dtype}, not {actual_type}")
    if column.length is None:
        raise TypeError("out= requires boards of known length: an array or a list")
    if out.shape != (shape := column.shape or (column.length,)):
        raise ValueError(f"out must have shape {shape}, not {out.shape}")
    if not out.flags.writeable or not (out.ndim == 1 or out.flags.c_contiguous):
        raise ValueError("out must be writable, and C-contiguous unless it is 1-D")
    if any(_is_array(container) and np.shares_memory(out, np.asarray(container)) for container in inputs):
        raise ValueError("out must not overlap the boards or their goals")
