"""Vectorised formatting of Arrow columns as text or JSON."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._types import Array
from .batches import TableError

# Arrow keeps this metadata key on a field whose extension type is not registered.
EXTENSION_NAME = b"ARROW:extension:name"
_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def make_string_array(*texts: str) -> pa.Array:
    """Return an array of `texts`.

    `pa.array` is avoided because it imports pandas, which takes as long as labelling two million rows.
    """
    encoded_texts = [text.encode() for text in texts]
    return split_at_offsets(b"".join(encoded_texts), np.cumsum(list(map(len, encoded_texts))))


def join_strings(*parts: Any, separator: str = "") -> pa.Array:
    """Concatenate `parts` element-wise with `separator`. Each is a string column, or one string for all rows."""
    arguments = [make_string_array(part)[0] if isinstance(part, str) else part for part in (*parts, separator)]
    return pc.binary_join_element_wise(*arguments)


def fill_null(texts: pa.Array, fill_value: str) -> pa.Array:
    return texts.fill_null(make_string_array(fill_value)[0]) if texts.null_count else texts


def get_offsets(texts: pa.Array) -> Array:
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)


def split_at_offsets(data: bytes, ends: Array) -> pa.Array:
    """Return a zero-copy string array of the UTF-8 `data`, whose consecutive strings end at the offsets `ends`."""
    offsets = np.append(0, ends).astype(np.int32)
    return pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(data))


def get_lengths(texts: pa.Array) -> Array:
    return np.diff(get_offsets(texts)) if len(texts) else np.zeros(0, np.int32)


def get_bytes(texts: pa.Array) -> bytes:
    """Return the concatenated UTF-8 bytes of `texts`, from its data buffer."""
    if not len(texts):
        return b""
    offsets = get_offsets(texts)
    return bytes(memoryview(texts.buffers()[2])[offsets[0] : offsets[-1]])


def format_columns(
    record_batch: pa.RecordBatch, format_column: Callable[[pa.Array, pa.Field], pa.Array]
) -> Iterator[pa.Array]:
    for column, field in zip(record_batch.columns, record_batch.schema, strict=True):
        try:
            yield format_column(column, field)
        except (pa.ArrowException, ValueError, ImportError) as error:
            raise TableError(f"{field.name!r} cannot be written in this format: {error}") from None


def format_as_text(column: pa.Array, field: pa.Field | None = None) -> pa.Array:
    """Return `column` as strings. Nulls stay null, and lists and structs become JSON."""
    column = _decode_column(column, field)
    if pa.types.is_nested(column.type):
        return _format_json_values(column)
    if pa.types.is_decimal(column.type):
        return _format_decimals(column)
    texts = column.cast(pa.string())
    if pa.types.is_duration(column.type):
        return join_strings(texts, column.type.unit)
    # Arrow formats an out-of-range date or time as "<value out of range>", and raises no error.
    if pa.types.is_temporal(column.type) and pc.any(pc.starts_with(texts, "<")).as_py():
        raise ValueError("a date or time is infinite or out of range")
    return texts


def _format_decimals(column: pa.Array) -> pa.Array:
    """Format `column` without exponents. Arrow writes zero as 0E-18, and pyarrow 16 as 0.E-18 (invalid JSON)."""
    texts = column.cast(pa.string())
    if b"E" not in get_bytes(texts):
        return texts
    has_exponent = pc.match_substring(texts, "E")
    return pc.replace_with_mask(texts, has_exponent, _map_values("{:f}".format, column.filter(has_exponent)))


def format_as_json(column: pa.Array, field: pa.Field | None = None) -> pa.Array:
    return fill_null(_format_json_values(_decode_column(column, field)), "null")


def format_json_members(names: Iterable[str], values: Iterable[pa.Array]) -> pa.Array:
    """Return `"name": value, "name": value` for each row. `values` are columns of JSON text."""
    members = (join_strings(f"{_to_json(name)}: ", value) for name, value in zip(names, values, strict=True))
    return join_strings(*members, separator=", ")


def _format_json_values(column: pa.Array) -> pa.Array:
    data_type = column.type
    if pa.types.is_integer(data_type) or pa.types.is_decimal(data_type):
        return format_as_text(column)
    if pa.types.is_struct(data_type):
        members = format_json_members(
            [field.name for field in data_type], map(format_as_json, column.flatten(), data_type)
        )
        return pc.if_else(column.is_valid(), join_strings("{", members, "}"), None)
    if pa.types.is_map(data_type):  # A map key may be of any type, so each entry becomes [key, value].
        entries = column.view(pa.list_(pa.struct([data_type.key_field, data_type.item_field])))
        pairs = join_strings(*map(format_as_json, entries.flatten().flatten(), entries.type.value_type), separator=", ")
        return join_lists(entries, join_strings("[", pairs, "]"))
    if pa.types.is_nested(data_type):
        return join_lists(column, format_as_json(column.flatten(), data_type.value_field))
    is_json_type = pa.types.is_floating(data_type) or pa.types.is_boolean(data_type)
    return _map_values(_to_json, column if is_json_type else format_as_text(column))


def join_lists(lists: pa.Array, items: pa.Array, separator: str = ", ") -> pa.Array:
    """Return each of `lists` as `[a, b]`. `items` is the text of their flattened values."""
    offsets = np.append(0, np.cumsum(pc.list_value_length(lists).fill_null(0)))
    item_lists = pa.ListArray.from_arrays(offsets, items, mask=lists.is_null())
    return join_strings("[", pc.binary_join(item_lists, separator), "]")


def _map_values(format_value: Callable[[Any], str], column: pa.Array) -> pa.Array:
    return pa.array([None if value is None else format_value(value) for value in column.to_pylist()], pa.string())


def _decode_column(column: pa.Array, field: pa.Field | None) -> pa.Array:
    """Return `column` with dictionary indices and extension storage replaced by their logical values."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    metadata = (field.metadata if field else None) or {}
    extension_name = metadata.get(EXTENSION_NAME, b"").decode()
    options = metadata.get(b"ARROW:extension:metadata", b"")
    if isinstance(column.type, pa.BaseExtensionType):
        extension_name = column.type.extension_name
        options = getattr(column.type, "__arrow_ext_serialize__", bytes)()
        column = column.storage
    is_flat = not pa.types.is_nested(column.type)
    match extension_name:
        case "arrow.uuid" | "Parquet UUID" if is_flat:
            return _map_values(lambda value: str(UUID(bytes=value)), column)
        case "Parquet TIME WITH TIME ZONE" if is_flat:
            return join_strings(format_as_text(column), "+00:00")
        case "pandas.period":
            from pandas import Period

            return _map_values(lambda value: str(Period(ordinal=value, **json.loads(options))), column)
        case "pandas.interval":
            brackets = {"left": "[)", "right": "(]", "both": "[]", "neither": "()"}[json.loads(options)["closed"]]
            return join_strings(
                brackets[0], join_strings(*map(format_as_text, column.flatten()), separator=", "), brackets[1]
            )
    # A nested extension type, such as a tensor, is written as its storage. The prefix "Parquet " is set by
    # `_make_text_schema` in parquet.py, and marks a column whose storage would be misread.
    if extension_name.startswith("Parquet ") or (is_flat and extension_name not in ("", "arrow.json")):
        raise ValueError(f"its type, {extension_name}, has no text form")
    return column
