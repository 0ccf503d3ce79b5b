"""Reads boards from text columns. Python infers a template from one record, and a kernel packs all that match it."""

from collections.abc import Hashable
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from ..._kernels.codec import Codec
from ..._types import Array
from ..board import is_board
from ..text import infer_template
from .block import ArrayBlock, Block, SourceReader

if TYPE_CHECKING:
    from ..._kernels.interface import BoardSource, TemplateParser

_MAX_TEMPLATE_ATTEMPTS = 8
_MAX_CACHED_TEMPLATES = 64
_MAX_CACHED_TEMPLATE_BYTES = 1 << 16

# Compiling a template takes longer than a call on a few boards, so parsers are cached for the lifetime of their codec.
_parser_caches: "WeakKeyDictionary[Codec, dict[Hashable, TemplateParser]]" = WeakKeyDictionary()


class TextBlock(Block):
    """A block whose rows are parsed by template. A record is the encoded text of one row."""

    encoding = "utf-8"

    @property
    def record_format(self) -> Hashable:
        """A key for how the bytes of a record are decoded. Only blocks with equal keys may share a parser."""
        return type(self).__name__

    def parse_records(self, parser: "TemplateParser") -> "BoardSource":
        raise NotImplementedError

    def get_record(self, row: int) -> bytes | None:
        """Return the bytes of `row`, or None if it is not text."""
        raise NotImplementedError

    def make_source(self, codec: Codec) -> "BoardSource":
        return self.parse_records(self.get_parser(codec))

    def make_template_source(self, row: int, codec: Codec) -> "BoardSource | None":
        parser = self._get_row_parser(row, codec)
        return None if parser is None else self.parse_records(parser)

    def get_parser(self, codec: Codec) -> "TemplateParser":
        """Return the parser for the first non-null row that has a template, or `codec.null_parser` if none is found."""
        rows = range(self.length) if self.is_missing is None else np.flatnonzero(~self.is_missing[:1024])
        for row in rows[:_MAX_TEMPLATE_ATTEMPTS]:
            if parser := self._get_row_parser(row, codec):
                return parser
        return codec.null_parser

    def _get_row_parser(self, row: int, codec: Codec) -> "TemplateParser | None":
        """Return the cached or newly compiled parser for the template of `row`, or None if it has no template."""
        if not (record := self.get_record(row)):
            return None
        cache = _parser_caches.get(codec) or _parser_caches.setdefault(codec, {})
        key = self.record_format, record.translate(_build_shape_key_table(codec.grid.alphabets))
        if parser := cache.get(key):
            return parser
        is_valid = is_board(self.get_values(np.array([row]))[0], codec.grid)
        template = is_valid and infer_template(record, self.encoding, codec.grid)
        if not template:
            return None
        if len(cache) > min(_MAX_CACHED_TEMPLATE_BYTES // len(record), _MAX_CACHED_TEMPLATES):
            cache.clear()
        return cache.setdefault(key, codec.make_parser(template))


@lru_cache(8)
def _build_shape_key_table(alphabets: tuple[tuple[str, ...], ...]) -> bytes:
    """Return a `bytes.translate` table that maps `alphabets` to state 0, so records of one template become equal."""
    table = bytearray(range(256))
    for off_symbols, *other_states in alphabets:
        for symbols in other_states:
            for off_symbol, symbol in zip(off_symbols.ljust(2, off_symbols[0]), symbols, strict=False):
                table[symbol.encode()[-1]] = off_symbol.encode()[-1]
    return bytes(table)


class FixedStringBlock(TextBlock, ArrayBlock):
    """A block of NumPy dtype S or U, with one string for each board, row or cell."""

    @property
    def encoding(self) -> str:  # type: ignore[override]
        dtype = self.array.dtype
        return "utf-8" if dtype.kind == "S" else "utf-32-le" if dtype.isnative else "utf-32-be"

    @property
    def record_format(self) -> Hashable:
        return self.array.dtype, self.array.shape[1:]

    def find_empty_text(self) -> "Array | None":
        return np.asarray(self.array == self.array.dtype.type()) if self.array.ndim == 1 else None

    def parse_records(self, parser: "TemplateParser") -> "BoardSource":
        return parser.parse_rows(self.array)

    def get_reader(self, codec: Codec) -> SourceReader:
        return self.get_parser(codec).parse_rows

    def get_record(self, row: int) -> bytes:
        return bytes(self.array[row : row + 1].tobytes())


class VariableStringBlock(TextBlock, ArrayBlock):
    """A block of NumPy's StringDType."""

    def parse_records(self, parser: "TemplateParser") -> "BoardSource":
        return parser.parse_numpy_strings(self.array)

    def get_reader(self, codec: Codec) -> SourceReader:
        return self.get_parser(codec).parse_numpy_strings

    def get_record(self, row: int) -> bytes | None:
        return to_record(self.array[row])


def to_record(item: object) -> bytes | None:
    """Return the UTF-8 bytes of `item`, or None if it is not text."""
    if isinstance(item, str):
        return item.encode(errors="surrogatepass")
    return item if isinstance(item, bytes) else None
