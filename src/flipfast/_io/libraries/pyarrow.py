"""Adapter for pyarrow arrays and chunked arrays."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..._model.grid import Grid
from ..._types import Array
from ..columns import Column
from ..columns.arrow import make_arrow_column
from ..messages import SINGLE_BOARD_HINT
from ..variable_fields import VariableField
from .arrow import to_arrow

DEFERRED_TYPES = ()


def read_column(boards: Any, grid: Grid) -> Column:
    if not isinstance(boards, (pa.Array, pa.ChunkedArray)):
        raise TypeError(f"boards must be one column, not a pyarrow {type(boards).__name__}; {SINGLE_BOARD_HINT}")
    # Concatenating dictionary arrays unifies their dictionaries, which pyarrow cannot do if they contain nulls.
    chunk_count = 1 if isinstance(boards, pa.Array) or pa.types.is_dictionary(boards.type) else boards.num_chunks
    return make_arrow_column(boards, grid, chunk_count, pa.ChunkedArray.combine_chunks)


def wrap_field(boards: Any, field: "Array | VariableField", null_mask: "Array | None", name: str) -> Any:
    array = to_pyarrow(field, null_mask)
    return pa.chunked_array([array]) if isinstance(boards, pa.ChunkedArray) else array


def to_pyarrow(field: "Array | VariableField", null_mask: "Array | None") -> Any:
    if isinstance(field, VariableField):
        return pa.array(to_arrow(field, null_mask))
    validity = None if null_mask is None else pa.py_buffer(~np.packbits(null_mask, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(field.dtype), len(field), [validity, pa.py_buffer(field)])
