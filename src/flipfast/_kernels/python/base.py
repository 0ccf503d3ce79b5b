"""Base classes of the fallback's sources and kernels. A source packs all its boards at once, as rows of words."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..._types import Array, Buffer

_SLICE_BYTES = 1 << 17


class BoardSource:
    def __init__(self, boards: Array, rejected: "Array | None" = None) -> None:
        self.boards = boards
        self.board_count = len(boards)
        self.rejected = rejected if rejected is not None and rejected.any() else None


def make_packed_source(boards: Buffer, width: int, rejected: "Array | None" = None) -> BoardSource:
    return BoardSource(as_words(boards, width), rejected)


class Kernel:
    def process_boards(self, boards: Array, flips: Buffer, results: Buffer) -> None:
        raise NotImplementedError

    def run(self, source: Any, flips: Buffer, results: Buffer) -> Buffer:
        if source.board_count:
            self.process_boards(source.boards, flips, results)
        return source.rejected


def make_fast_path(
    examples: list[Any], max_rows: int, readers: list[Any], runner: Any, dtypes: list[Any], has_flips_output: bool
) -> None:
    """Return None: a fast path written in Python gives no significant speedup."""


def iter_slices(item_count: int, itemsize: int) -> Iterator[slice]:
    """Yield slices of `item_count` items of `itemsize` bytes, short enough that NumPy's temporaries fit in cache."""
    step = max(_SLICE_BYTES // itemsize, 1)
    return (slice(start, start + step) for start in range(0, item_count, step))


def as_words(boards: Buffer, width: int) -> Array:
    """Return a 2-D view of `boards`, with one row of unsigned words per board of `width` bytes."""
    import numpy as np

    word_size = min(width & -width, 8)
    return np.frombuffer(boards, f"<u{word_size}").reshape(-1, width // word_size)


def to_words(integers: Sequence[int], width: int) -> Array:
    return as_words(b"".join(integer.to_bytes(width, "little") for integer in integers), width)


def to_integer(words: Array) -> int:
    return int.from_bytes(words.tobytes(), "little")
