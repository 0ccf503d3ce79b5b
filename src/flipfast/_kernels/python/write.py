"""Conversion of packed boards to integers, cells or text, and concatenation of text fragments."""

from collections.abc import Sequence

from ..._model.grid import Grid
from ..._types import Array, Buffer
from .base import Kernel, as_words


def unpack_cells(boards: Array, cell_count: int, states: int) -> Array:
    """Return a row of uint8 cells for each row of words in `boards`."""
    import numpy as np

    if states > 2:
        return boards.view(np.uint8)
    bits = np.unpackbits(boards[:, ::-1].byteswap().ravel().view(np.uint8)).reshape(len(boards), -1)
    return bits[:, -cell_count:]


def pack_cells(cells: Array, width: int, states: int, boards: Buffer) -> None:
    """Pack each row of the uint8 `cells` into `width` bytes of `boards`."""
    import numpy as np

    if states == 2:
        cells = np.packbits(np.pad(cells, ((0, 0), (8 * width - cells.shape[1], 0))), axis=1)[:, ::-1]
    np.frombuffer(boards, np.uint8).reshape(-1, width)[:] = cells


class BitsToCells(Kernel):
    def __init__(self, width: int, cell_count: int) -> None:
        self._cell_count = cell_count

    def process_boards(self, boards: Array, flips: Buffer, results: Buffer) -> None:
        import numpy as np

        np.frombuffer(results, np.uint8).reshape(-1, self._cell_count)[:] = unpack_cells(boards, self._cell_count, 2)


class CopyKernel(Kernel):
    def __init__(self, width: int, result_size: int) -> None:
        self._result_size = result_size

    def process_boards(self, boards: Array, flips: Buffer, results: Buffer) -> None:
        if self._result_size:
            copies = as_words(results, self._result_size)
            copies[:] = boards[:, : copies.shape[1]]


class DigitsToNumbers(Kernel):
    def __init__(self, grid: Grid) -> None:
        self._grid = grid

    def process_boards(self, boards: Array, flips: Buffer, results: Buffer) -> None:
        numbers = as_words(results, self._grid.packed_width)[:, 0]
        numbers[:] = 0
        for digit in boards.view("u1").T:
            numbers *= self._grid.states
            numbers += digit


def format_digits(digits: Array, symbols: Array, row_count: int, col_count: int, ending: bytes, text: Array) -> None:
    import numpy as np

    rows = symbols.take(digits, axis=0).reshape(len(digits), row_count, -1)
    records = np.pad(rows, ((0, 0), (0, 0), (0, 1)), constant_values=ord("/")).reshape(len(digits), -1)
    records[:, -1] = ending[0] if ending else 0
    text[:] = records[:, : text.shape[1]]


def join_fragments(fragments: Sequence[bytes], codes: Buffer) -> bytes:
    return b"".join(map(fragments.__getitem__, memoryview(codes)))
