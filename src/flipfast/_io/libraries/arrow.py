"""Adapter for any Arrow column with the PyCapsule interface. Results are nanoarrow arrays."""

from typing import Any

import nanoarrow
import numpy as np

from ..._linalg.outputs import Encoding
from ..._model.grid import Grid
from ..._types import Array
from ..columns import Column
from ..columns.arrow import make_arrow_column
from ..variable_fields import VariableField

DEFERRED_TYPES = ()


def read_column(boards: Any, grid: Grid) -> Column:
    return make_arrow_column(nanoarrow.Array(boards), grid)


def wrap_field(boards: Any, field: "Array | VariableField", null_mask: "Array | None", name: str) -> Any:
    return nanoarrow.Array(to_arrow(field, null_mask))


def to_arrow(field: "Array | VariableField", null_mask: "Array | None") -> Any:
    """Return an Arrow array that shares the memory of `field`."""
    validity = None if null_mask is None else ~np.packbits(null_mask, bitorder="little")
    if not isinstance(field, VariableField):
        return nanoarrow.c_array_from_buffers(getattr(nanoarrow, field.dtype.name)(), len(field), [validity, field])
    # The offsets always have 64 bits, so that the type does not depend on the data.
    if field.encoding is Encoding.BUTTONS:
        list_type = nanoarrow.large_list(nanoarrow.int32())
        buttons = to_arrow(field.values, None)
        return nanoarrow.c_array_from_buffers(
            list_type, field.length, [validity, field.offsets], children=[buttons], validation_level="none"
        )
    buffers = [validity, field.offsets, field.values]
    return nanoarrow.c_array_from_buffers(nanoarrow.large_string(), field.length, buffers, validation_level="none")
