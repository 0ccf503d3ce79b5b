"""Builds the result fields whose rows differ in size: lists of button indices, and text."""

from typing import NamedTuple

from .._kernels.codec import Codec
from .._linalg.outputs import Encoding
from .._model.grid import Grid
from .._threads import run_in_threads
from .._types import Array

_PADDING_BYTE = b"\xff"  # This byte never occurs in UTF-8 text.
_BLOCK_CELLS = 1 << 19
_MIN_BLOCKS_PER_THREAD = 8


class VariableField(NamedTuple):
    """Row `i` is `values[offsets[i] : offsets[i + 1]]`, as in Arrow."""

    encoding: Encoding
    offsets: Array  # int64
    values: Array  # int32 for `Encoding.BUTTONS`, and otherwise the uint8 of UTF-8 text.
    text_length: int = 0  # The number of characters in each row, for `Encoding.TEXT`.

    @property
    def length(self) -> int:
        return len(self.offsets) - 1


def encode_buttons(masks: Array, codec: Codec, thread_count: int) -> VariableField:
    """Return the ascending button indices of each of the packed `masks`, with an index for each forward press."""
    import numpy as np

    grid = codec.grid
    blocks = _split_into_blocks(len(masks), codec)
    offsets = np.zeros(len(masks) + 1, np.int64)
    for rows in blocks:
        if grid.states == 2:
            press_counts = np.bitwise_count(masks[rows].view(f"u{min(codec.width, 8)}"))
        else:
            press_counts = codec.to_digits(masks[rows])
        press_counts = press_counts.reshape(rows.stop - rows.start, -1)
        running_totals = offsets[rows.start : rows.stop + 1]
        running_totals[1:] = press_counts[:, 0] if press_counts.shape[1] == 1 else press_counts.sum(axis=1)
        np.cumsum(running_totals, out=running_totals)
    buttons = np.empty(offsets[-1], np.int32)

    def list_block_buttons(rows: slice) -> None:
        block_buttons = buttons[offsets[rows.start] : offsets[rows.stop]]
        codec.kernels.list_buttons(masks[rows], codec.width, grid.cell_count, grid.states, block_buttons)

    run_in_threads(list_block_buttons, blocks, _limit_thread_count(thread_count, blocks))
    return VariableField(Encoding.BUTTONS, offsets, buttons)


def encode_text(boards: Array, codec: Codec, thread_count: int) -> VariableField:
    """Return the text that `Grid.format_board` gives for each of the packed `boards`."""
    import numpy as np

    records = _format_records(boards, codec, thread_count)
    text_length = codec.grid.cell_count + codec.grid.row_count - 1
    if len(set(map(len, _list_symbols(codec.grid)))) == 1:
        offsets = np.arange(0, records.size + 1, records.shape[1], dtype=np.int64)
        return VariableField(Encoding.TEXT, offsets, records.ravel(), text_length)
    is_text = records != ord(_PADDING_BYTE)
    offsets = np.append(0, is_text.sum(axis=1).cumsum(dtype=np.int64))
    return VariableField(Encoding.TEXT, offsets, records[is_text], text_length)


def format_lines(boards: Array, codec: Codec) -> bytes:
    """Return one line of text for each of the packed `boards`."""
    return _format_records(boards, codec, 1, b"\n").tobytes().replace(_PADDING_BYTE, b"")


def _format_records(boards: Array, codec: Codec, thread_count: int, ending: bytes = b"") -> Array:
    """Return a row of bytes for each of `boards`: its text, with all symbols padded to one size, and `ending`."""
    import numpy as np

    grid = codec.grid
    symbols = _list_symbols(grid)
    symbol_size = max(map(len, symbols))
    padded_symbols = np.array([list(symbol.ljust(symbol_size, _PADDING_BYTE)) for symbol in symbols], np.uint8)
    record_size = grid.cell_count * symbol_size + grid.row_count - 1 + len(ending)
    records = np.empty((len(boards), record_size), np.uint8)
    hole_digits = np.zeros(grid.cell_count, np.uint8)
    hole_digits[grid.get_hole_indices()] = grid.states

    def format_block(rows: slice) -> None:
        digits = codec.to_digits(boards[rows])
        if grid.hole_symbol:
            digits = np.maximum(digits, hole_digits)
        codec.kernels.format_digits(digits, padded_symbols, grid.row_count, grid.col_count, ending, records[rows])

    blocks = _split_into_blocks(len(boards), codec)
    run_in_threads(format_block, blocks, _limit_thread_count(thread_count, blocks))
    return records


def encode_reasons(reasons: dict[int, str], row_count: int) -> tuple[VariableField, Array]:
    """Return a field of `row_count` rows that holds `reasons`, which are keyed by row, and its null mask."""
    import numpy as np

    rows = np.array(sorted(reasons), np.intp)
    texts = [reasons[row].encode(errors="backslashreplace") for row in rows.tolist()]
    null_mask = np.ones(row_count, bool)
    null_mask[rows] = False
    offsets = np.zeros(row_count + 1, np.int64)
    if reasons:  # Otherwise no page of `offsets` is written, so the system need not provide its memory.
        offsets[rows + 1] = list(map(len, texts))
        np.cumsum(offsets, out=offsets)
    return VariableField(Encoding.REASONS, offsets, np.frombuffer(b"".join(texts), np.uint8)), null_mask


def _list_symbols(grid: Grid) -> list[bytes]:
    """Return the UTF-8 symbol of each state, followed by the hole symbol if there is one."""
    return [symbol.encode() for symbol in grid.state_symbols + grid.hole_symbol]


def _split_into_blocks(row_count: int, codec: Codec) -> list[slice]:
    step = max(_BLOCK_CELLS // codec.grid.cell_count, 1)
    return [slice(start, min(start + step, row_count)) for start in range(0, row_count, step)]


def _limit_thread_count(thread_count: int, blocks: list[slice]) -> int:
    return max(min(thread_count, len(blocks) // _MIN_BLOCKS_PER_THREAD), 1)
