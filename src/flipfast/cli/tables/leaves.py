"""Traversal of the leaf arrays of a nested Arrow array, in Parquet's storage order."""

from collections.abc import Callable, Iterator

import pyarrow as pa


def iter_leaves(array: pa.Array) -> Iterator[pa.Array]:
    if isinstance(array, pa.ExtensionArray):
        yield from iter_leaves(array.storage)
    elif pa.types.is_struct(array.type):
        for index in range(array.type.num_fields):
            yield from iter_leaves(array.field(index))
    elif pa.types.is_nested(array.type):
        yield from iter_leaves(array.values)
    else:
        yield array


def map_leaves(convert: Callable[[pa.Array], pa.Array], array: pa.Array) -> pa.Array:
    """Return `array` with each leaf replaced by `convert(leaf)`, which must have the same length."""
    data_type = array.type
    if isinstance(array, pa.ExtensionArray):
        return pa.ExtensionArray.from_storage(data_type, map_leaves(convert, array.storage))
    if pa.types.is_struct(data_type):
        children = [map_leaves(convert, array.field(index)) for index in range(data_type.num_fields)]
        fields = [field.with_type(child.type) for field, child in zip(data_type, children, strict=True)]
        return pa.StructArray.from_arrays(children, fields=fields, mask=array.is_null() if array.null_count else None)
    if not pa.types.is_nested(data_type):
        return convert(array)
    values = map_leaves(convert, array.values)
    if values.type != array.values.type:
        data_type = _replace_value_type(data_type, values.type)
    buffers = array.buffers()[: data_type.num_buffers]
    return pa.Array.from_buffers(data_type, len(array), buffers, offset=array.offset, children=[values])


def _replace_value_type(list_type: pa.DataType, value_type: pa.DataType) -> pa.DataType:
    if pa.types.is_map(list_type):
        return pa.map_(*value_type)
    field = list_type.value_field.with_type(value_type)
    if pa.types.is_large_list(list_type):
        return pa.large_list(field)
    return pa.list_(field, getattr(list_type, "list_size", -1))
