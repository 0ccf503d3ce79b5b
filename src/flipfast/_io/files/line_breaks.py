"""Splits bytes into lines. A line break is LF, CRLF or CR."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._types import Array

LINE_BREAK = re.compile(rb"\r\n?+|\n")


class LineBlock(NamedTuple):
    """The lines that one chunk completes: `first_line`, without its line break, and then those in `chunk[start:stop]`.

    The chunk is not copied, so that a kernel can read it in place.
    """

    first_line: bytes
    chunk: bytes = b""
    start: int = 0
    stop: int = 0

    def decode_lines(self) -> list[str]:
        """Return every line without its line break. Bytes that are not UTF-8 become U+FFFD."""
        data = _normalize_line_breaks(self.first_line + b"\n" + self.chunk[self.start : self.stop])
        return data.decode(errors="replace").split("\n")[:-1]


def split_line_blocks(chunks: Iterable[bytes], max_line_length: int) -> Iterator[LineBlock]:
    """Yield a `LineBlock` for each of `chunks` that completes a line.

    If an unfinished line exceeds `max_line_length` bytes, yield it as the `first_line` of a final `LineBlock`, and
    stop. The caller must reject that line.
    """
    unfinished_line = bytearray()
    follows_carriage_return = False
    for chunk in chunks:
        if follows_carriage_return:
            chunk = chunk.removeprefix(b"\n")
        follows_carriage_return = chunk.endswith(b"\r")
        if line_break := LINE_BREAK.search(chunk):
            stop = chunk.rfind(b"\n") + 1
            stop = max(stop, chunk.rfind(b"\r", stop) + 1)
            yield LineBlock(bytes(unfinished_line) + chunk[: line_break.start()], chunk, line_break.end(), stop)
            unfinished_line = bytearray(chunk[stop:])
        else:
            unfinished_line += chunk
        if len(unfinished_line) > max_line_length:
            break
    if unfinished_line:
        yield LineBlock(bytes(unfinished_line))


def find_line_ends(data: bytes) -> Array:
    """Return the offset after each line break in `data`."""
    import numpy as np

    normalized_data = _normalize_line_breaks(data, crlf_replacement=b" \n")
    return np.flatnonzero(np.frombuffer(normalized_data, np.uint8) == ord("\n")) + 1


def count_lines(text: str) -> int:
    return len(find_line_ends(text.encode()))


def _normalize_line_breaks(data: bytes, crlf_replacement: bytes = b"\n") -> bytes:
    """Return `data` with LF for each CR, and `crlf_replacement` for each CRLF."""
    return data.replace(b"\r\n", crlf_replacement).replace(b"\r", b"\n") if b"\r" in data else data
