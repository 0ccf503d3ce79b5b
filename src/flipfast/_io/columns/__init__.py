"""Reads many boards in cache-sized blocks. Each input format has a module that builds a `Column`."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..._types import Array, Buffer
from .block import ArrayBlock, Block

__all__ = [
    "BLOCK_BYTES",
    "Block",
    "Chunk",
    "Column",
    "iter_aligned_blocks",
    "make_constant_column",
    "make_packed_column",
    "wrap_chunk",
]

BLOCK_BYTES = 1 << 22


class Chunk(NamedTuple):
    """Consecutive boards. `get_block(rows)` returns a slice of them. `board_bytes` is the estimated board size."""

    length: int
    get_block: Callable[[slice], Block]
    board_bytes: int
    is_copied: bool = True  # Boards that are read in place need no scratch space, so their blocks are larger.

    @property
    def boards_per_block(self) -> int:
        max_bytes = BLOCK_BYTES // 2 if self.is_copied else BLOCK_BYTES * 8
        return max(max_bytes // max(self.board_bytes, 1), 1)


class Column(NamedTuple):
    length: int | None  # None for an iterator, whose chunks can be read only once.
    iter_chunks: Callable[[], Iterable[Chunk]]
    shape: tuple[int, ...] | None = None  # The leading axes of the input, if there are several.
    cell_shape: tuple[int, ...] | None = None  # The shape of one board, if the input holds cells.

    def with_length(self) -> "Column":
        """Return this column with a known `length`, by exhausting it if it is an iterator."""
        if self.length is not None:
            return self
        chunks = list(self.iter_chunks())
        return self._replace(length=sum(chunk.length for chunk in chunks), iter_chunks=lambda: chunks)


def wrap_chunk(chunk: Chunk, shape: tuple[int, ...] | None = None, cell_shape: tuple[int, ...] | None = None) -> Column:
    return Column(chunk.length, lambda: (chunk,), shape, cell_shape)


def make_packed_column(boards: Buffer, width: int) -> Column:
    """Return a column of `boards`, which a codec has packed into `width` bytes each."""
    return wrap_chunk(Chunk(len(boards), lambda rows: ArrayBlock(boards[rows]), width, is_copied=False))


def make_constant_column(board: Array) -> Column:
    """Return a column that repeats the packed `board` indefinitely."""
    return wrap_chunk(Chunk(sys.maxsize, lambda rows: ArrayBlock(board.repeat(rows.stop - rows.start)), board.nbytes))


def iter_aligned_blocks(columns: Sequence[Column], max_rows: int) -> Iterator[list[Block]]:
    """Yield lists with a block from each of the one or two `columns`, until `columns[0]` is exhausted.

    The blocks of a list cover the same rows, and at most `max_rows` of them.
    """
    operand_chunks = iter(columns[1].iter_chunks()) if len(columns) > 1 else None
    operand_chunk = None
    operand_start = 0
    for chunk in columns[0].iter_chunks():
        start = 0
        while start < chunk.length:
            row_count = min(max_rows, chunk.boards_per_block, chunk.length - start)
            operand_blocks = []
            if operand_chunks:
                while operand_chunk is None or operand_start == operand_chunk.length:
                    operand_chunk = next(operand_chunks)
                    operand_start = 0
                row_count = min(row_count, operand_chunk.boards_per_block, operand_chunk.length - operand_start)
                operand_blocks = [operand_chunk.get_block(slice(operand_start, operand_start + row_count))]
                operand_start += row_count
            yield [chunk.get_block(slice(start, start + row_count)), *operand_blocks]
            start += row_count
