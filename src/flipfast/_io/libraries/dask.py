"""Adapter for Dask arrays, Series and DataFrames. Results are deferred, with one task for each Dask block."""

from functools import partial
from importlib import import_module
from operator import itemgetter
from typing import Any, NoReturn

import numpy as np

from ..._types import Array
from ...errors import Advice, BoardError
from ..columns.ndarray import count_board_axes
from ..messages import add_error_index, format_value, make_length_error
from . import DeferredCall

DEFERRED_TYPES = (object,)

_MERGED_FILTERS_ADVICE = Advice(
    python='Dask merges filters, so if an earlier filter drops this row, pass errors="coerce"'
)


def read_column(boards: Any, grid: object) -> NoReturn:
    raise TypeError(
        "this call does not accept deferred columns; compute the Dask collection first, or call it on each block"
    )


def defer_call(call: DeferredCall, columns: list[Any]) -> list[Any]:
    if all(hasattr(column, "map_blocks") for column in columns):
        return _defer_arrays(call, columns)
    if not all(hasattr(column, "dtypes") or hasattr(column, "map_partitions") for column in columns):
        type_names = " and ".join(type(column).__name__ for column in columns)
        raise TypeError(f"Dask columns must be all arrays, or all Series and DataFrames, not {type_names}")
    if len(columns) > 1:
        boards, operand = map(_freeze_partitions, columns) if _can_fuse_differently(*columns) else columns
        columns = [boards, _align_partitions(boards, operand, call.grids[1].argument_name)]
    # Without `meta`, Dask would infer it by running the call on dummy values.
    meta = _solve_partition(*(column._meta for column in columns), call=call)
    frame = columns[0].map_partitions(partial(_solve_partition, call=call), *columns[1:], meta=meta)
    return [frame[field].rename(getattr(columns[0]._meta, "name", None)) for field in call.field_names]


def _can_fuse_differently(boards: Any, operand: Any) -> bool:
    """Return whether Dask's query optimizer may change the partitions of `boards` and `operand` independently.

    The optimizer fuses the files of each Parquet data set into fewer partitions, by a ratio that depends on the columns
    read.
    """
    has_optimizer = hasattr(type(boards), "optimize")
    return has_optimizer and not _import_dask_expr("_expr", boards).are_co_aligned(boards.expr, operand.expr)


def _freeze_partitions(column: Any) -> Any:
    """Return `column` with partitions that the optimizer cannot fuse. It still reads only the columns it needs."""
    column = column.simplify()
    graph = column.__dask_graph__()
    keys = column.__dask_keys__()
    return _import_dask_expr("_collection", column).from_graph(graph, column._meta, column.divisions, keys, "partition")


def _import_dask_expr(module_name: str, column: Any) -> Any:
    """Import `module_name` from the package of `column`: `dask_expr`, which moved into Dask in 2025.1."""
    return import_module(f".{module_name}", type(column).__module__.rpartition(".")[0])


def _align_partitions(boards: Any, operand: Any, argument_name: str) -> Any:
    """Return `operand` with the partition boundaries of `boards`, because Dask pairs partitions by index."""
    if boards.known_divisions and operand.known_divisions and boards.divisions != operand.divisions:
        first, *_, last = boards.divisions
        operand_first, *_, operand_last = operand.divisions
        if first <= operand_first and operand_last <= last:
            return operand.repartition(divisions=boards.divisions, force=True)
    if boards.npartitions != operand.npartitions:
        raise ValueError(
            f"the boards and the {argument_name}s have different partitions; align them, or put them in one frame"
        )
    return operand


def _solve_partition(*columns: Any, call: DeferredCall, partition_info: dict[str, Any] | None = None) -> Any:
    """Return a DataFrame of the fields of `call` for one partition of `columns`."""
    import pandas as pd

    try:
        fields = call.run(*columns, default_thread_count=1)  # Dask already runs a task on each core.
    except BoardError as error:
        if partition_info is None or error.index is None:
            raise
        label = getattr(columns[0], "index", columns[0])[error.index]
        location = f"partition {partition_info['number']}, label {format_value(label)}"
        raise error.replace_fields(
            location=f"{location}, {error.location}", advice=(*error.advice, _MERGED_FILTERS_ADVICE)
        ) from None
    return pd.DataFrame(
        {name: field.array for name, field in zip(call.field_names, fields, strict=True)}, fields[0].index
    )


def _defer_arrays(call: DeferredCall, columns: list[Any]) -> list[Any]:
    """Return a Dask array for each field of `call` on the Dask arrays `columns`."""
    board_axis_counts = [
        count_board_axes(column.shape, column.dtype, grid) for column, grid in zip(columns, call.grids, strict=True)
    ]
    shapes = [
        column.shape[: column.ndim - board_axis_count]
        for column, board_axis_count in zip(columns, board_axis_counts, strict=True)
    ]
    leading_axis_count = len(shapes[0])
    has_known_shape = not np.isnan(sum(shapes, ())).any()
    if has_known_shape and len(set(shapes)) > 1:
        raise make_length_error(call.grids[1], *shapes)
    # Dask would broadcast a single block. With equal block counts, each task compares the shapes of its own blocks.
    if (
        not has_known_shape
        and len({column.numblocks[: len(shape)] for column, shape in zip(columns, shapes, strict=True)}) > 1
    ):
        raise ValueError(
            f"the boards and the {call.grids[1].argument_name}s have different numbers of chunks, of unknown sizes; "
            "call compute_chunk_sizes() on both"
        )

    # Each block holds whole boards. Dask aligns blocks by their trailing axes, so every column is padded to the same
    # number of board axes.
    arrays = []
    empty_inputs = []
    for column, board_axis_count in zip(columns, board_axis_counts, strict=True):
        chunks = dict(enumerate(columns[0].chunks[:leading_axis_count])) if has_known_shape else {}
        rechunked_column = column.rechunk(chunks | dict.fromkeys(range(leading_axis_count, column.ndim), -1))
        arrays.append(rechunked_column[(..., *[None] * (max(board_axis_counts) - board_axis_count))])
        empty_input = np.empty((0,) * leading_axis_count + column.shape[leading_axis_count:], column.dtype)
        empty_inputs.append(np.ma.array(empty_input) if np.ma.isMaskedArray(column._meta) else empty_input)

    # Each block of `field_lists` is a list of all the fields, so that computing several fields solves only once.
    solve_block = partial(
        _solve_block, call=call, ndims=[column.ndim for column in columns], leading_axis_count=leading_axis_count
    )
    board_axes = list(range(leading_axis_count, leading_axis_count + max(board_axis_counts)))
    field_lists = arrays[0].map_blocks(
        solve_block, *arrays[1:], drop_axis=board_axes, meta=np.empty((0,) * leading_axis_count, object)
    )
    return [field_lists.map_blocks(itemgetter(index), meta=meta) for index, meta in enumerate(call.run(*empty_inputs))]


def _solve_block(
    *blocks: Array, call: DeferredCall, ndims: list[int], leading_axis_count: int, block_info: Any = None
) -> Any:
    """Return the fields of `call` for `blocks`. Make the `index` of a BoardError relative to the whole array."""
    columns = [block.reshape(block.shape[:ndim]) for block, ndim in zip(blocks, ndims, strict=True)]
    try:
        return call.run(*columns, default_thread_count=1)
    except BoardError as error:
        shape = block_info[0]["shape"][:leading_axis_count]
        block_bounds = block_info[0]["array-location"][:leading_axis_count]
        if error.index is None or np.isnan(shape).any():
            raise
        block_position = np.unravel_index(error.index, blocks[0].shape[:leading_axis_count])
        position = np.add(block_position, [start for start, _ in block_bounds])
        raise add_error_index(error, int(np.ravel_multi_index(tuple(position), shape)), error.argument) from None
