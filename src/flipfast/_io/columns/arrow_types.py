"""Validates the Arrow type of a column. Unknown extension types are rejected, as their storage may be misread."""

import json
from typing import Any, NamedTuple

import nanoarrow

from ..._model.grid import Grid, PressListGrid
from ...errors import BoardError
from ..messages import SINGLE_BOARD_HINT, format_value
from .press_lists import make_press_type_error

# Maps Arrow C data interface format strings to NumPy type codes.
NUMERIC_DTYPES = dict(zip("cCsSiIlLefg", "bBhHiIqQefd", strict=True))
_INTEGER_FORMATS = tuple("cCsSiIlL")
OFFSET_DTYPES = {"u": "i4", "z": "i4", "+l": "i4", "U": "i8", "Z": "i8", "+L": "i8"}
VIEW_FORMATS = ("vu", "vz")
_SUPPORTED_FORMATS = {*NUMERIC_DTYPES, *OFFSET_DTYPES, *VIEW_FORMATS, "w"}
BOOL8_EXTENSION = "arrow.bool8"
_JSON_EXTENSION = "arrow.json"
_TENSOR_EXTENSION = "arrow.fixed_shape_tensor"


class TensorLayout(NamedTuple):
    stored_shape: list[int]
    permutation: list[int]  # The stored axis for each axis of the board.


def is_list_format(format: str) -> bool:
    return format in ("+l", "+L") or format.startswith("+w:")


def get_extension(schema: Any) -> tuple[str, bytes]:
    """Return the extension name and parameters of `schema`. Both are empty if it is not an extension type."""
    if not schema.metadata:
        return "", b""
    metadata = dict(schema.metadata.items())
    return metadata.get(b"ARROW:extension:name", b"").decode(), metadata.get(b"ARROW:extension:metadata", b"")


def get_tensor_layout(schema: Any) -> TensorLayout | None:
    name, parameters = get_extension(schema)
    if name != _TENSOR_EXTENSION:
        return None
    metadata = json.loads(parameters)
    return TensorLayout(metadata["shape"], metadata.get("permutation") or list(range(len(metadata["shape"]))))


def check_arrow_type(schema: Any, grid: Grid, is_list_item: bool = False) -> None:
    """Raise TypeError unless `schema` can hold boards, or BoardError if its tensor shape does not match `grid`."""
    if isinstance(grid, PressListGrid):
        _check_press_list_type(schema)
        return
    extension, _ = get_extension(schema)
    allowed_extensions = (BOOL8_EXTENSION if is_list_item else _TENSOR_EXTENSION, _JSON_EXTENSION)
    bool_or_null = "b" if is_list_item else "n"  # Bool ("b") is valid only for cells, null ("n") for boards.
    if extension and extension not in allowed_extensions:
        raise _make_type_error(format_value(extension))
    if extension and (tensor := get_tensor_layout(schema)):
        shape = tuple(tensor.stored_shape[axis] for axis in tensor.permutation)
        if shape not in (grid.shape, (grid.cell_count,)):
            raise BoardError(f"a tensor of shape {shape} is not a {grid} board")
        if schema.child(0).format not in (*NUMERIC_DTYPES, "b") or schema.child(0).dictionary:
            raise _make_type_error("tensor with non-numeric values")

    if schema.dictionary:
        check_arrow_type(schema.dictionary, grid, is_list_item)
    elif is_list_format(schema.format):
        check_arrow_type(schema.child(0), grid, is_list_item=True)
    elif schema.format.partition(":")[0] not in _SUPPORTED_FORMATS and schema.format != bool_or_null:
        raise _make_type_error(nanoarrow.Schema(schema).type.name.lower())


def _check_press_list_type(schema: Any, depth: int = 0) -> None:
    """Raise TypeError unless `schema`, which is nested in `depth` lists, is part of a type that holds press lists."""
    is_plain = not schema.dictionary and not get_extension(schema)[0]
    if is_plain and is_list_format(schema.format) and depth < 2:
        _check_press_list_type(schema.child(0), depth + 1)
    elif not is_plain or not (schema.format == "n" or (depth and schema.format in _INTEGER_FORMATS)):
        raise make_press_type_error("a list of " * depth + nanoarrow.Schema(schema).type.name.lower())


def _make_type_error(type_name: str) -> TypeError:
    return TypeError(
        f"boards must be one column of numbers, text or lists of cells, not of type {type_name}; {SINGLE_BOARD_HINT}"
    )
