"""Reads boards from Arrow columns in place, through the PyCapsule interface."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

import nanoarrow
import numpy as np

from ..._cached_property import cached_property
from ..._kernels.codec import Codec
from ..._model.grid import Grid, PressListGrid
from ..._types import Array
from ..board import check_cell_type
from . import Chunk, Column
from .arrow_types import (
    BOOL8_EXTENSION,
    NUMERIC_DTYPES,
    OFFSET_DTYPES,
    VIEW_FORMATS,
    check_arrow_type,
    get_extension,
    get_tensor_layout,
    is_list_format,
)
from .block import MISSING, Block, as_bytes
from .ndarray import make_array_block
from .press_lists import find_parent_rows, pack_press_lists
from .reparse import BoardDictionary, DictionaryBlock
from .strings import TextBlock

if TYPE_CHECKING:
    from ..._kernels.interface import BoardSource, TemplateParser

_MIN_MEAN_CHUNK_ROWS = 8192
_BYTES_PER_PRESS = 8
_MAX_JOINED_CELLS = 1 << 22
_MAX_INLINE_BYTES = 12  # A string of up to this length is stored inside its string view, not in a data buffer.


def make_arrow_column(
    boards: Any, grid: Grid, chunk_count: int = 0, join_chunks: Callable[[Any], Any] | None = None
) -> Column:
    """Return the Arrow container `boards`, which has `chunk_count` chunks, as a column.

    Each chunk adds microseconds of Python overhead, so `join_chunks` concatenates small ones, a slice at a time.
    """
    # `iter_arrays` reuses this stream, because an export takes a tenth of the time of a call on a few boards.
    unread_streams = [nanoarrow.c_array_stream(boards)]
    check_arrow_type(unread_streams[0].get_schema(), grid)

    def iter_arrays() -> Iterable[Any]:
        if join_chunks is None or chunk_count <= 1 or len(boards) >= chunk_count * _MIN_MEAN_CHUNK_ROWS:
            return chain(unread_streams.pop() if unread_streams else nanoarrow.c_array_stream(boards))
        rows_per_slice = max(_MAX_JOINED_CELLS // max(grid.cell_count, 16), 1)
        joined_slices = (
            join_chunks(boards.slice(start, rows_per_slice)) for start in range(0, len(boards), rows_per_slice)
        )
        return chain.from_iterable(map(nanoarrow.c_array_stream, joined_slices))

    dictionaries: dict[object, BoardDictionary] = {}
    return Column(
        len(boards), lambda: (ArrowArray(array, grid, dictionaries).chunk for array in iter_arrays() if len(array))
    )


def read_single_bytes(chunks: Any, grid: Grid) -> "Array | None":
    """Return the bytes of the string column `chunks`, or None unless every row is non-null and one byte long."""
    texts = []
    for array in filter(len, nanoarrow.c_array_stream(chunks)):
        strings = ArrowArray(array, grid, {})
        if strings.format not in ("u", "U") or array.null_count:
            return None
        offsets = strings.read_offsets(slice(0, len(array)))
        if (np.diff(offsets) != 1).any():
            return None
        texts.append(strings.get_buffer(2)[_get_span(offsets)])
    return np.concatenate(texts)


def _get_span(offsets: Array) -> slice:
    """Return the slice of the data or child array that the rows delimited by `offsets` occupy."""
    return slice(int(offsets[0]), int(offsets[-1]))


class ArrowArray:
    """Reads the buffers of one Arrow array. Every `rows` slice is relative to the array's offset."""

    def __init__(self, array: Any, grid: Grid, dictionaries: dict[object, BoardDictionary]) -> None:
        self._array = array
        self._grid = grid
        self._dictionaries = dictionaries
        self.format: str = array.schema.format
        # polars exports a spurious buffer for the null type.
        self._view: Any = None if self.format == "n" else array.view()

    @cached_property
    def child(self) -> "ArrowArray":
        return ArrowArray(self._array.child(0), self._grid, {})

    @property
    def chunk(self) -> Chunk:
        if self.format in ("u", "U", "z", "Z", *VIEW_FORMATS):
            return Chunk(len(self._array), self.make_block, max(self._grid.cell_count, 8), is_copied=False)
        if isinstance(self._grid, PressListGrid) and self.format in OFFSET_DTYPES:
            offsets = self.read_offsets(slice(0, len(self._array)))
            list_bytes = 8 + _BYTES_PER_PRESS * int(offsets[-1] - offsets[0]) // len(self._array)
            return Chunk(len(self._array), self.make_block, list_bytes, is_copied=self.child.format != "i")
        leaf = self
        while is_list_format(leaf.format):
            leaf = leaf.child
        itemsize = np.dtype(NUMERIC_DTYPES.get(leaf.format, "u1")).itemsize
        board_bytes = itemsize if self.format in NUMERIC_DTYPES else itemsize * self._grid.cell_count
        return Chunk(len(self._array), self.make_block, max(board_bytes, 8))

    def get_buffer(self, index: int, dtype: str = "u1") -> Array:
        return np.frombuffer(self._view.buffer(index), dtype)

    def _shift_rows(self, rows: slice, extra_count: int = 0) -> slice:
        """Return `rows` shifted by the array's offset, and extended by `extra_count`."""
        return slice(rows.start + self._array.offset, rows.stop + self._array.offset + extra_count)

    def _read_bits(self, index: int, rows: slice) -> Array:
        """Return `rows` of the bitmap in buffer `index` as a bool array."""
        rows = self._shift_rows(rows)
        bits = np.unpackbits(self.get_buffer(index)[rows.start // 8 : -(-rows.stop // 8)], bitorder="little")
        return bits[rows.start % 8 :][: rows.stop - rows.start].view(bool)

    def read_null_mask(self, rows: slice) -> "Array | None":
        if self.format == "n":
            return np.ones(rows.stop - rows.start, bool)
        return ~self._read_bits(0, rows) if self._array.null_count and self._array.buffers[0] else None

    def read_offsets(self, rows: slice) -> Array:
        """Return the start offset of each of `rows` in the data or child array, followed by the last end offset."""
        if self.format in OFFSET_DTYPES:
            return self.get_buffer(1, OFFSET_DTYPES[self.format])[self._shift_rows(rows, 1)]
        rows = self._shift_rows(rows, 1)
        list_size = self._fixed_length
        if not list_size:
            return np.zeros(rows.stop - rows.start, int)
        return np.arange(rows.start * list_size, rows.stop * list_size, list_size)

    def read_numbers(self, rows: slice) -> "Array | None":
        """Return `rows` as a NumPy array, or None unless the type is numeric or boolean."""
        if self.format == "b":
            return self._read_bits(1, rows)
        if self.format not in NUMERIC_DTYPES:
            return None
        numbers = self.get_buffer(1, NUMERIC_DTYPES[self.format])[self._shift_rows(rows)]
        is_bool = self.format == "c" and get_extension(self._array.schema)[0] == BOOL8_EXTENSION
        return numbers.astype(bool) if is_bool else numbers

    def read_indices(self, rows: slice) -> Array:
        """Return `rows` of an integer or null array, with -1 for each null."""
        if rows.start == rows.stop or (numbers := self.read_numbers(rows)) is None:
            return np.full(rows.stop - rows.start, -1)
        is_null = self.read_null_mask(rows)
        return numbers if is_null is None else np.where(is_null, -1, numbers.astype(np.int64))

    def _read_fixed_lists(self, rows: slice) -> "Array | None":
        """Return `rows` of tensors or fixed-size lists as one NumPy array, or None unless they hold plain numbers."""
        if self.format in OFFSET_DTYPES or not (list_size := self._fixed_length) or self.child.is_dictionary_encoded:
            return None
        rows = self._shift_rows(rows)
        tensor = get_tensor_layout(self._array.schema)
        span = slice(rows.start * list_size, rows.stop * list_size)
        cells = self.child.read_numbers(span)
        null_mask = self.child.read_null_mask(span)
        if cells is None or (null_mask is not None and not tensor):
            return None
        if null_mask is not None:
            cells = np.where(null_mask, np.nan, cells)
        shape, permutation = tensor or ([list_size], [0])
        return cells.reshape(-1, *shape).transpose(0, *(axis + 1 for axis in permutation))

    @property
    def _fixed_length(self) -> int:
        return int(self.format.partition(":")[2])

    @property
    def is_dictionary_encoded(self) -> bool:
        return self._array.dictionary is not None

    def make_block(self, rows: slice) -> Block:
        is_missing = self.read_null_mask(rows)
        if self.format == "n" or rows.start == rows.stop:
            return make_array_block(np.zeros(rows.stop - rows.start, np.uint8), is_missing)
        if (numbers := self.read_numbers(rows)) is not None:
            if self.is_dictionary_encoded:
                return DictionaryBlock(numbers, self._get_dictionary(), is_missing)
            return make_array_block(numbers, is_missing)
        if is_list_format(self.format):
            if (cells := self._read_fixed_lists(rows)) is not None:
                return make_array_block(cells, is_missing)
            return ListBlock(self.read_offsets(rows), self.child, is_missing)
        if self.format in VIEW_FORMATS:
            buffers = [self.get_buffer(index) for index in range(2, self._view.n_buffers - 1)]
            return StringViewBlock(self.get_buffer(1, "i4").reshape(-1, 4)[self._shift_rows(rows)], buffers, is_missing)
        return StringBlock(
            self.read_offsets(rows), self.get_buffer(2 if self.format in OFFSET_DTYPES else 1), is_missing
        )

    def _get_dictionary(self) -> BoardDictionary:
        """Return the array's `BoardDictionary`. A cache ensures that consecutive chunks pack a shared one once."""
        dictionary = self._array.dictionary
        # A nested dictionary is not identified by its own buffers, so its key must be unique.
        unique_token = object() if dictionary.n_children else None
        cache_key = dictionary.buffers, dictionary.offset, len(dictionary), unique_token
        if cache_key not in self._dictionaries:
            self._dictionaries.clear()
            self._dictionaries[cache_key] = BoardDictionary(ArrowArray(dictionary, self._grid, {}).chunk)
        return self._dictionaries[cache_key]


class _ArrowTextBlock(TextBlock):
    def get_values(self, rows: Array) -> list[Any]:
        records = (self.get_record(row) or b"" for row in rows.tolist())
        return [record.decode() if record.isascii() else record for record in records]


class StringBlock(_ArrowTextBlock):
    """A block of Arrow strings or binaries, which `offsets` delimits in `data`."""

    def __init__(self, offsets: Array, data: Array, is_missing: "Array | None") -> None:
        self.length = len(offsets) - 1
        self.is_missing = is_missing
        self._offsets = offsets
        self._data = data

    def parse_records(self, parser: "TemplateParser") -> "BoardSource":
        return parser.parse_arrow_strings(self._offsets, self._data)

    def find_empty_text(self) -> Array:
        return np.asarray(np.diff(self._offsets) == 0)

    def get_record(self, row: int) -> bytes:
        return self._data[self._offsets[row] : self._offsets[row + 1]].tobytes()


class StringViewBlock(_ArrowTextBlock):
    """A block of Arrow string views. Each row of `views` is (length, prefix, buffer index, offset)."""

    def __init__(self, views: Array, buffers: list[Array], is_missing: "Array | None") -> None:
        self.length = len(views)
        self.is_missing = is_missing
        self._views = views
        self._buffers = buffers

    def parse_records(self, parser: "TemplateParser") -> "BoardSource":
        return parser.parse_string_views(self._views, self._buffers)

    def find_empty_text(self) -> Array:
        return np.asarray(self._views[:, 0] == 0)

    def get_record(self, row: int) -> bytes:
        length, _, buffer_index, offset = self._views[row].tolist()
        data = (
            self._views[row, 1:].view(np.uint8) if length <= _MAX_INLINE_BYTES else self._buffers[buffer_index][offset:]
        )
        return data[:length].tobytes()


class ListBlock(Block):
    """A block of lists of cells, or of rows of cells. Cells are narrowed to bytes and parsed as Arrow strings."""

    def __init__(self, offsets: Array, items: ArrowArray, is_missing: "Array | None") -> None:
        self.length = len(offsets) - 1
        self.is_missing = is_missing
        self._offsets = offsets
        self._items = items

    def make_source(self, codec: Codec) -> "BoardSource":
        if isinstance(codec.grid, PressListGrid):
            return self._pack_press_lists(codec)
        items = self._items
        offsets = self._offsets
        invalid_masks = []
        span = _get_span(offsets)
        if is_list_format(items.format) and span.start < span.stop:
            row_offsets = items.read_offsets(span)
            invalid_masks += [
                (offsets, np.diff(row_offsets) != codec.grid.col_count),
                (offsets, items.read_null_mask(span)),
            ]
            items = items.child
            offsets = row_offsets[offsets - span.start]
            span = _get_span(offsets)
        if span.start == span.stop or items.is_dictionary_encoded or (cells := items.read_numbers(span)) is None:
            return codec.make_source(np.zeros(self.length, codec.dtype), np.ones(self.length, bool))

        check_cell_type(cells.dtype, codec.grid)
        cells = as_bytes(cells, codec.grid.states).view(np.uint8)
        boards, rejected = codec.read_source(codec.cell_parser.parse_arrow_strings(offsets - span.start, cells))
        for board_offsets, is_invalid in [*invalid_masks, (offsets, items.read_null_mask(span))]:
            if is_invalid is not None and is_invalid.any():
                rejected = np.zeros(self.length, bool) if rejected is None else rejected
                rejected[find_parent_rows(board_offsets, is_invalid)] = True
        return codec.make_source(boards, rejected)

    def _pack_press_lists(self, codec: Codec) -> "BoardSource":
        """Return a source of masks, if each list holds button indices or (row, col) pairs."""
        items = self._items
        span = _get_span(self._offsets)
        if not is_list_format(items.format) or span.start == span.stop:
            return pack_press_lists(self._offsets, items.read_indices(span), None, codec)
        pair_offsets = items.read_offsets(span)
        numbers = items.child.read_indices(_get_span(pair_offsets))
        is_invalid = np.diff(pair_offsets) != 2
        if is_invalid.any():
            # Take two numbers from the start of each list. The padding keeps the indices of a short last list in range.
            padded_numbers = np.append(numbers, np.zeros(2, numbers.dtype))
            numbers = padded_numbers[(pair_offsets[:-1, None] - pair_offsets[0]) + [0, 1]]
        if (is_null := items.read_null_mask(span)) is not None:
            is_invalid |= is_null
        return pack_press_lists(self._offsets, numbers.reshape(-1, 2), is_invalid, codec)

    def get_values(self, rows: Array) -> list[Any]:
        return [self._read_list(_get_span(self._offsets[row : row + 2])) for row in rows.tolist()]

    def _read_list(self, span: slice) -> list[Any]:
        """Return the child values in `span` as a list, with None for each null."""
        item_block = self._items.make_block(span)
        is_valid = item_block.get_validity_mask()
        values = iter(item_block.get_values(np.flatnonzero(is_valid)))
        items = [next(values) if has_value else None for has_value in is_valid.tolist()]
        return [None if value is MISSING else value for value in items]
