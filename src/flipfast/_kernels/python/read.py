"""Packing of boards from integers, and from records of text or cells that share a template."""

from collections.abc import Sequence
from typing import Any

from ..._model.grid import ButtonIndexGrid, Grid
from ..._types import Array, Buffer, Template
from .base import BoardSource, as_words, iter_slices, make_packed_source


class IntegerReader:
    def __init__(self, grid: Grid, width: int) -> None:
        self._grid = grid
        self._width = width

    def read(self, values: Array) -> BoardSource:
        import numpy as np

        if isinstance(self._grid, ButtonIndexGrid):
            return self._encode_one_hot(values)
        if self._grid.states > 2:
            return self._split_digits(values)
        all_bits = (1 << (8 * values.itemsize)) - 1
        valid_bits = self._grid.cell_mask & (all_bits >> (values.dtype.kind == "i"))
        values = values.view(f"u{values.itemsize}")
        rejected = None
        if valid_bits != all_bits and int(np.bitwise_or.reduce(values)) & ~valid_bits:
            rejected = (values & (all_bits ^ valid_bits)) != 0
            values = values & valid_bits
        if values.itemsize == self._width:
            return make_packed_source(np.require(values, requirements=["C", "A"]), self._width, rejected)
        boards = as_words(np.zeros(len(values) * self._width, np.uint8), self._width)
        boards[:, 0] = values
        return BoardSource(boards, rejected)

    def _encode_one_hot(self, values: Array) -> BoardSource:
        """Return a source of masks that each press only the button whose index is in `values`."""
        import numpy as np

        grid = self._grid
        buttons = values.astype(np.int64)
        rejected = (buttons < 0) | (buttons >= grid.cell_count) | np.isin(buttons, grid.get_hole_indices())
        rows = np.flatnonzero(~rejected)
        masks = np.zeros((len(buttons), self._width), np.uint8)
        if grid.states == 2:
            bits = grid.cell_count - 1 - buttons[rows]
            masks[rows, bits // 8] = 1 << (bits % 8)
        else:
            masks[rows, buttons[rows]] = 1
        return make_packed_source(masks, self._width, rejected)

    def _split_digits(self, values: Array) -> BoardSource:
        """Return a source of the base-`states` digits of `values`."""
        import numpy as np

        grid = self._grid
        quotients = values.astype(np.uint64)
        digits = np.zeros((len(values), grid.cell_count), np.uint8)
        for cell in reversed(range(max(grid.cell_count - 64, 0), grid.cell_count)):
            quotients, digits[:, cell] = np.divmod(quotients, grid.states)
        rejected = (values < 0) | (quotients != 0) | digits[:, grid.get_hole_indices()].any(axis=1)
        digits[rejected] = 0
        return make_packed_source(digits, self._width, rejected)


class TemplateParser:
    def __init__(self, grid: Grid, width: int, template: Template) -> None:
        import numpy as np

        self._grid = grid
        self._width = width
        self._record_size = len(template[0])
        self._off, self._on = (np.frombuffer(record, np.uint8) for record in template[:2])
        self._cell_offsets = np.flatnonzero(self._off != self._on)  # Holes are excluded.

    def _insert_holes(self, cells: Array) -> Array:
        """Return `cells` with a zero column inserted at each hole."""
        import numpy as np

        hole_indices = self._grid.get_hole_indices()
        return (
            np.insert(cells, np.subtract(hole_indices, range(len(hole_indices))), 0, axis=1) if hole_indices else cells
        )

    def _pack_records(self, rows: Array) -> tuple[Array, "Array | bool"]:
        """Return the packed boards of the uint8 `rows`, and their rejected flags (or False if all are valid)."""
        raise NotImplementedError

    def parse_rows(self, rows: Buffer) -> BoardSource:
        import numpy as np

        rows = np.asarray(rows)
        boards, rejected = self._allocate_rejected_boards(len(rows))
        if rows[:1].nbytes == self._record_size:
            # `_pack_records` is fast per byte, so slices of four times the usual length reduce per-call overhead.
            for tile in iter_slices(len(rows), self._record_size // 4 + 1):
                records = np.ascontiguousarray(rows[tile]).view(np.uint8).reshape(-1, self._record_size)
                boards[tile], rejected[tile] = self._pack_records(records)
        return BoardSource(boards, rejected)

    def parse_arrow_strings(self, offsets: Array, data: Array) -> BoardSource:
        import numpy as np

        has_record_size = np.diff(offsets) == self._record_size
        if has_record_size.all():
            return self.parse_rows(data[offsets[0] : offsets[-1]].reshape(-1, self._record_size))
        return self._gather_records(offsets[:-1], [(data, has_record_size)])

    def parse_string_views(self, views: Array, buffers: Sequence[Array]) -> BoardSource:
        import numpy as np

        has_record_size = views[:, 0] == self._record_size
        if self._record_size <= 12:
            return self._gather_records(
                16 * np.arange(len(views)) + 4, [(views.view(np.uint8).ravel(), has_record_size)]
            )
        buffer_indices = np.intersect1d(views[has_record_size, 2], np.arange(len(buffers)))
        return self._gather_records(
            views[:, 3], [(buffers[index], has_record_size & (views[:, 2] == index)) for index in buffer_indices]
        )

    def parse_objects(self, items: list[Any], start: int = 0, item_count: int | None = None) -> BoardSource:
        import numpy as np

        items = items if item_count is None else items[start : start + item_count]
        if set(map(type, items)) == {int} and min(items) >= 0 and max(items) < 1 << 64:
            return IntegerReader(self._grid, self._width).read(np.array(items, np.uint64))
        texts = [
            item.encode(errors="surrogatepass") if type(item) is str else item if type(item) is bytes else b""
            for item in items
        ]
        return self.parse_arrow_strings(np.cumsum([0, *map(len, texts)]), np.frombuffer(b"".join(texts), np.uint8))

    def parse_numpy_strings(self, strings: Array) -> BoardSource:
        return self.parse_objects(strings.tolist())

    def _allocate_rejected_boards(self, board_count: int) -> tuple[Array, Array]:
        """Return `board_count` all-off boards, and rejected flags that are all True."""
        import numpy as np

        return as_words(np.zeros(board_count * self._width, np.uint8), self._width), np.ones(board_count, bool)

    def _gather_records(self, starts: Array, buffers: list[tuple[Array, Array]]) -> BoardSource:
        """Pack the records at offsets `starts`. `buffers` pairs each buffer with the flags of the records in it."""
        import numpy as np

        boards, rejected = self._allocate_rejected_boards(len(starts))
        for data, is_in_buffer in buffers:
            for tile in iter_slices(len(starts), self._record_size):
                is_readable = is_in_buffer[tile] & (starts[tile] >= 0) & (starts[tile] <= len(data) - self._record_size)
                if len(indices := tile.start + np.flatnonzero(is_readable)):
                    rows = np.lib.stride_tricks.sliding_window_view(data, self._record_size)[starts[indices]]
                    boards[indices], rejected[indices] = self._pack_records(rows)
        return BoardSource(boards, rejected)


class NullParser(TemplateParser):
    def __init__(self, grid: Grid, width: int) -> None:
        super().__init__(grid, width, (b" ", b" "))

    def _pack_records(self, rows: Array) -> tuple[Array, Array]:
        return self._allocate_rejected_boards(len(rows))


class BitParser(TemplateParser):
    def _pack_records(self, rows: Array) -> tuple[Array, "Array | bool"]:
        import numpy as np

        is_on = rows == np.tile(self._on, (len(rows), 1))
        is_valid = is_on | (rows == np.tile(self._off, (len(rows), 1)))
        if len(self._cell_offsets) != self._record_size:
            is_on = is_on.take(self._cell_offsets, axis=1)
        is_on = self._insert_holes(is_on)
        if padding := 8 * self._width - is_on.shape[1]:
            is_on = np.pad(is_on, ((0, 0), (padding, 0)))
        words = np.packbits(is_on.ravel()).view(f">u{min(self._width, 8)}").reshape(len(rows), -1)
        return words[:, ::-1], False if is_valid.all() else np.asarray(~is_valid.all(axis=1))


_NO_STATE = 255


class DigitParser(TemplateParser):
    def __init__(self, grid: Grid, width: int, template: Template) -> None:
        import numpy as np

        super().__init__(grid, width, template)
        self._symbol_digits = np.full(256, _NO_STATE, np.uint8)
        for offset in self._cell_offsets[:1]:
            self._symbol_digits[[record[offset] for record in template]] = range(grid.states)
        self._fixed_offsets = np.flatnonzero(self._off == self._on)

    def _pack_records(self, rows: Array) -> tuple[Array, Array]:
        import numpy as np

        digits = self._symbol_digits.take(rows.take(self._cell_offsets, axis=1))
        is_mismatched = rows[:, self._fixed_offsets] != self._off[self._fixed_offsets]
        rejected = (digits == _NO_STATE).any(axis=1) | is_mismatched.any(axis=1)
        digits[rejected] = 0
        return as_words(np.ascontiguousarray(self._insert_holes(digits)), self._width), rejected
