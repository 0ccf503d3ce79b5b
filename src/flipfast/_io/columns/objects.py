"""Reads boards from the items of a Python list or iterator."""

from collections.abc import Callable, Iterable, Iterator, Sized
from copy import copy
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._kernels.codec import Codec
from ..._model.grid import Grid, PressListGrid
from ..._types import Array
from ...errors import BoardError
from ..board import is_board, is_integer
from ..messages import SINGLE_BOARD_ADVICE, add_error_value
from . import Chunk, Column, wrap_chunk
from .block import MISSING, Block, CellBlock, NumberBlock, SourceReader
from .press_lists import check_press_objects, pack_press_objects
from .strings import TextBlock, to_record

if TYPE_CHECKING:
    from ..._kernels.interface import BoardSource, TemplateParser

_SEQUENCE_TYPES = (list, tuple, np.ndarray)
_NUMERIC_TYPES = (*_SEQUENCE_TYPES, float, np.number)


class ObjectBlock(TextBlock):
    """A block of the Python objects `items[rows]`. `is_null` tests an item for a null value."""

    def __init__(
        self,
        items: list[Any],
        rows: slice = slice(None),
        is_missing: "Array | None" = None,
        is_null: Callable[[Any], bool] | None = None,
    ) -> None:
        self._start, stop, _ = rows.indices(len(items))
        self._items = items
        self.length = stop - self._start
        self.is_missing = is_missing
        self._is_null = is_null

    def make_source(self, codec: Codec) -> "BoardSource":
        if isinstance(codec.grid, PressListGrid):
            return pack_press_objects(self._items[self._start : self._start + self.length], codec)
        if isinstance(self._items[self._start], _NUMERIC_TYPES) and (block := self._to_array_block(codec.grid)):
            return block.make_source(codec)
        return super().make_source(codec)

    def get_reader(self, codec: Codec) -> "SourceReader | None":
        return self.get_parser(codec).parse_objects if type(self._items[0]) in (int, str, bytes) else None

    def _to_array_block(self, grid: Grid) -> Block | None:
        """Return the items as a block of one NumPy array, or None unless they convert without loss."""
        items = self._items[self._start : self._start + self.length]
        item_type, *other_types = set(map(type, items))
        if other_types or not (
            item_type in (*_SEQUENCE_TYPES, float) or issubclass(item_type, np.integer | np.floating)
        ):
            return None
        inner_types = set(map(type, chain.from_iterable(items))) if item_type in (list, tuple) else ()
        if any(issubclass(inner_type, np.ma.MaskedArray) for inner_type in inner_types):
            return None
        try:
            array = np.array(items)
        except ValueError:
            return None
        if array.dtype.kind not in "biuf":
            return None
        if item_type not in _SEQUENCE_TYPES:
            return NumberBlock(array)
        return CellBlock(array) if array.shape[1:] in ((grid.cell_count,), grid.shape) else None

    def parse_records(self, parser: "TemplateParser") -> "BoardSource":
        return parser.parse_objects(self._items, self._start, self.length)

    def get_record(self, row: int) -> bytes | None:
        return to_record(self._items[self._start + row])

    def get_values(self, rows: Array) -> list[Any]:
        values = [self._items[row] for row in (rows + self._start).tolist()]
        if is_null := self._is_null:
            return [MISSING if is_null(value) else value for value in values]
        return values


def estimate_object_bytes(grid: Grid) -> int:
    """Return the approximate size in bytes of one board of `grid` as a Python object."""
    return 64 + grid.cell_count


def make_list_column(items: list[Any], grid: Grid) -> Column:
    if isinstance(grid, PressListGrid):
        check_press_objects(items)
        return wrap_chunk(_make_chunk(items, grid))
    reject_single_board(items, grid)
    return wrap_chunk(_make_chunk(items, grid), cell_shape=_infer_cell_shape(items[:100], grid))


def make_iterator_column(boards: Iterable[Any], grid: Grid) -> Column:
    iterator = iter(boards)
    first_column = make_list_column(_take_items(iterator, grid), grid)
    later_chunks = (_make_chunk(items, grid) for items in iter(lambda: _take_items(iterator, grid), []))
    return first_column._replace(length=None, iter_chunks=lambda: chain(first_column.iter_chunks(), later_chunks))


def _make_chunk(items: list[Any], grid: Grid) -> Chunk:
    return Chunk(len(items), lambda rows: ObjectBlock(items, rows), estimate_object_bytes(grid))


def _infer_cell_shape(items: list[Any], grid: Grid) -> tuple[int, ...] | None:
    """Return the shape of the first valid board in `items`, or None unless that board is a sequence of cells."""
    first_board = next((item for item in items if is_board(item, grid)), None)
    if not isinstance(first_board, _SEQUENCE_TYPES) or not np.iterable(first_board):
        return None
    if isinstance(first_board[0], str | bytes) and len(first_board[0]) > 1:
        return None
    return grid.shape if isinstance(first_board[0], _SEQUENCE_TYPES) else (grid.cell_count,)


def _take_items(iterator: Iterator[Any], grid: Grid) -> list[Any]:
    """Return the next items of `iterator`, up to 2**18 cells in total but at least one board."""
    # An iterator may yield the same buffer repeatedly, so mutable items are copied immediately.
    items = islice(iterator, max(2**18 // grid.cell_count, 1))
    return [item if type(item) in (int, str) else _copy_item(item) for item in items]


def _copy_item(item: Any) -> Any:
    if isinstance(item, list | tuple):
        return [element if type(element) in (int, bool, str) else _copy_item(element) for element in item]
    if isinstance(item, memoryview):
        return item.tolist()
    return copy(item) if isinstance(item, Sized) else item


def reject_single_board(items: list[Any], grid: Grid) -> None:
    """Raise BoardError if `items` are the rows or cells of one board. Integers are always separate boards."""
    if len(items) < 2 or len(items) not in (grid.row_count, grid.cell_count):
        return
    # Empty text adds no row, so one whole board among empty strings would also parse as a single board.
    if not is_integer(items[0]) and is_board(items, grid) and not any(is_board(item, grid) for item in items):
        raise add_error_value(
            items, BoardError("the argument is one board, not a sequence of boards", advice=(SINGLE_BOARD_ADVICE,))
        )
