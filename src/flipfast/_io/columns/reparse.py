"""Packs any block. The Python parser reparses each board that a kernel rejects, and accepts it or reports an error.

Arrow dictionaries and pandas categories are packed in the same way, once for each dictionary.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._kernels.codec import Codec
from ..._types import Array
from ...errors import BoardError
from ..board import read_item
from ..messages import add_error_value, format_reason
from ..text import Backoff
from . import Chunk, iter_aligned_blocks, wrap_chunk
from .block import MISSING, Block

if TYPE_CHECKING:
    from ..._kernels.interface import BoardSource

_KERNEL_SPEEDUP = 1024  # A kernel packs about this many rows in the time that Python reads one.


class ParsedBlock(NamedTuple):
    boards: Array
    null_mask: Array  # True for each row that is null, empty text or invalid.
    first_error: BoardError | None  # For the first invalid board. Its `index` is the row in the block.
    reasons: dict[int, str]  # For each invalid row, if `collect_reasons` was set.


def parse_block(block: Block, codec: Codec, coerce: bool, collect_reasons: bool = False) -> ParsedBlock:
    """Return the boards of `block`, packed by `codec`. Unless `coerce` is set, stop at the first invalid board."""
    boards, rejected = codec.read_source(block.make_source(codec))
    null_mask = ~block.get_validity_mask()
    if (is_empty := block.find_empty_text()) is not None:
        null_mask |= is_empty
    pending_rows = np.flatnonzero([] if rejected is None else rejected > null_mask)
    null_mask[pending_rows] = True
    if block.is_rejection_final and not collect_reasons:
        pending_rows = pending_rows[:1]
    backoff = Backoff()
    first_error = None
    reasons = {}

    while len(pending_rows) and (coerce or not first_error):
        python_rows, pending_rows = np.split(pending_rows, [backoff.skip_count + 1])
        boards_by_row = {}
        for row, value in zip(python_rows.tolist(), block.get_values(python_rows), strict=True):
            try:
                if value is not MISSING and not _is_empty_text(value):
                    boards_by_row[row] = read_item(value, codec.grid)
            except BoardError as error:
                if collect_reasons:
                    reasons[row] = format_reason(value, error)
                first_error = first_error or add_error_value(value, error).replace_fields(index=row)
        boards[list(boards_by_row)] = codec.from_integers(list(boards_by_row.values()))
        null_mask[list(boards_by_row)] = False

        # The template of the last parsed board may match many of `pending_rows`.
        min_match_count = block.length // _KERNEL_SPEEDUP
        pending_count = len(pending_rows)
        if (
            boards_by_row
            and pending_count > min_match_count
            and (source := block.make_template_source(max(boards_by_row), codec))
        ):
            template_boards, mismatches = codec.read_source(source)
            is_match = np.ones(pending_count, bool) if mismatches is None else ~mismatches[pending_rows]
            matched_rows = pending_rows[is_match]
            pending_rows = pending_rows[~is_match]
            boards[matched_rows] = template_boards[matched_rows]
            null_mask[matched_rows] = False
        backoff.record_attempt(is_useful=pending_count - len(pending_rows) > min_match_count)
    return ParsedBlock(boards, null_mask, first_error, reasons)


def _is_empty_text(value: Any) -> bool:
    """Return whether `value` is empty text, or rows or cells that are all empty text. Such a board is missing."""
    if isinstance(value, str | bytes | bytearray):
        return not value
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "SUTO" and _is_empty_text(value.tolist())
    return isinstance(value, list | tuple) and len(value) > 0 and all(map(_is_empty_text, value))


class BoardDictionary:
    """The entries that several `DictionaryBlock`s share. An invalid entry is an error only if a row refers to it."""

    def __init__(self, entries: Chunk) -> None:
        self._entries = entries
        self._packed: tuple[Array, Array] | None = None

    def pack_entries(self, codec: Codec) -> tuple[Array, Array]:
        """Return `(boards, null_mask)`. One extra null entry keeps an empty dictionary indexable."""
        if self._packed is None:
            blocks = iter_aligned_blocks([wrap_chunk(self._entries)], self._entries.length)
            parsed_blocks = [parse_block(block, codec, coerce=True) for (block,) in blocks]
            boards = np.concatenate([*(parsed.boards for parsed in parsed_blocks), np.zeros(1, codec.dtype)])
            self._packed = boards, np.concatenate([*(parsed.null_mask for parsed in parsed_blocks), [True]])
        return self._packed

    def get_value(self, code: int) -> Any:
        block = self._entries.get_block(slice(code, code + 1))
        return block.get_values(np.array([0]))[0] if block.get_validity_mask()[0] else MISSING


class DictionaryBlock(Block):
    """A block of `codes`, which are indices of the entries of `dictionary`."""

    def __init__(self, codes: Array, dictionary: BoardDictionary, is_missing: "Array | None") -> None:
        self.length = len(codes)
        self.is_missing = is_missing
        self._codes = codes
        self._dictionary = dictionary

    def make_source(self, codec: Codec) -> "BoardSource":
        boards, null_mask = self._dictionary.pack_entries(codec)
        codes = self._codes.astype(np.intp)
        return codec.make_source(boards.take(codes, mode="clip"), null_mask.take(codes, mode="clip"))

    def get_values(self, rows: Array) -> list[Any]:
        codes = self._codes[rows].tolist()
        values = {code: self._dictionary.get_value(code) for code in set(codes)}
        return [values[code] for code in codes]
