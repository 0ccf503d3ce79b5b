"""Defines `Block`, a cache-sized slice of boards in one format, and its subclasses for numbers and cells."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from ..._kernels.codec import Codec
from ..._model.grid import PressListGrid
from ..._types import Array, Buffer
from ..board import check_cell_type, get_exact_bits
from ..numbers import as_integers

if TYPE_CHECKING:
    from ..._kernels.interface import BoardSource

SourceReader: TypeAlias = "Callable[[Any], BoardSource]"

MISSING = object()  # The sentinel for a null value, where computing `is_missing` in advance would be slow.


class Block:
    """A slice of `length` boards. `is_missing` flags the null rows, and may be None if there are none."""

    length: int
    is_missing: "Array | None"
    is_rejection_final = False  # If True, `read_item` also rejects every row that the kernel rejects.

    def make_source(self, codec: Codec) -> "BoardSource":
        """Return a kernel source of the boards. The source may reject boards that `read_item` accepts."""
        raise NotImplementedError

    def get_values(self, rows: Array) -> list[Any]:
        """Return the boards at the indices `rows` as Python objects, for `read_item`."""
        raise NotImplementedError

    def get_reader(self, codec: Codec) -> "SourceReader | None":
        """Return a function that makes a source from any array or list of this block's format, or None."""
        return None

    def make_template_source(self, row: int, codec: Codec) -> "BoardSource | None":
        """Return a source that accepts the rows with the same text template as `row`, or None if it has none."""
        return None

    def find_empty_text(self) -> "Array | None":
        """Return a mask of the rows that are empty text, or None if only `get_values` can identify them."""
        return None

    def get_validity_mask(self) -> Array:
        import numpy as np

        return np.ones(self.length, bool) if self.is_missing is None else ~self.is_missing


class ArrayBlock(Block):
    """A block of boards along the first axis of `array`. In this base class, they are in the codec's layout."""

    def __init__(self, array: Buffer, is_missing: "Array | None" = None) -> None:
        self.array = array
        self.is_missing = is_missing
        self.length = len(array)

    def get_reader(self, codec: Codec) -> SourceReader:
        return codec.make_source

    def make_source(self, codec: Codec) -> "BoardSource":
        return self.get_reader(codec)(self.array)

    def get_values(self, rows: Array) -> list[Any]:
        # A float keeps its NumPy dtype, which determines how many of its bits are exact.
        boards = self.array[rows]
        return list(boards) if boards.dtype.kind in "fc" and boards.ndim == 1 else boards.tolist()


class NumberBlock(ArrayBlock):
    """A block of packed boards, as integers or integral floats."""

    is_rejection_final = True

    def get_reader(self, codec: Codec) -> SourceReader:
        dtype = self.array.dtype
        read_integers = codec.read_integers
        if dtype.kind == "f":
            limit = min(1 << get_exact_bits(dtype), codec.grid.states ** min(codec.grid.cell_count, 64))
            integer_type = "i1" if limit <= 2**7 else "i4" if limit <= 2**31 else "i8"
            return lambda floats: read_integers(as_integers(floats, limit, integer_type))
        return read_integers if dtype.isnative else lambda numbers: read_integers(numbers.astype(dtype.newbyteorder()))


class CellBlock(ArrayBlock):
    """A block of arrays of cells, or of press lists of one length, of any bool or numeric dtype."""

    def get_reader(self, codec: Codec) -> SourceReader:
        if isinstance(codec.grid, PressListGrid):
            from .press_lists import pack_press_array

            return lambda presses: pack_press_array(presses, codec)
        check_cell_type(self.array.dtype, codec.grid)
        parser = codec.cell_parser
        states = codec.grid.states
        return lambda cells: parser.parse_rows(as_bytes(cells, states))


def as_bytes(cells: Array, states: int) -> Array:
    """Return `cells` with one byte per cell. A value outside `range(states)` remains out of range."""
    return cells if cells.itemsize == 1 else as_integers(cells, states, "i1")
