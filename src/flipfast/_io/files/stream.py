"""Splits a byte stream into lines, and passes consecutive boards that share a template to a kernel.

`LineReader` validates one board. The bytes from the end of the previous board to the end of that board, including blank
lines, form a record, and a kernel parses all following records with the same template. Packed numbers have no template,
so they are parsed a chunk at a time if every line is plain decimal.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..._kernels.codec import Codec
from ...errors import BoardError
from ..text import Backoff, infer_template
from .line_breaks import LINE_BREAK, LineBlock, split_line_blocks
from .lines import LineReader, PackedLineReader, pack_decimals

if TYPE_CHECKING:
    from ..._kernels.interface import TemplateParser

_MIN_RECORDS_PER_CALL = 32  # Fewer records are parsed faster without a kernel.
_MIN_LINES_FOR_NUMPY = 20_000  # Fewer lines take less time to parse than NumPy takes to import.
_MAX_TITLE_BYTES = 1 << 16
_MAX_BYTES_PER_CELL = 32


class BoardStream:
    def __init__(self, codec: Codec, line_reader: LineReader) -> None:
        self._codec = codec
        self._line_reader = line_reader
        self._max_line_bytes = _MAX_TITLE_BYTES + _MAX_BYTES_PER_CELL * codec.grid.cell_count
        # (parser, bytes per record, lines per record)
        self._parser: tuple[TemplateParser, int, int] | None = None
        # `_records_per_call` grows while records match, so that a mismatch discards little work.
        self._records_per_call = _MIN_RECORDS_PER_CALL
        self._backoff = Backoff()
        self._skip_count = 0

    def iter_boards(self, chunks: Iterable[bytes]) -> Iterator[bytearray]:
        """Yield packed boards as soon as one of `chunks` completes them. Boards before an error are still yielded."""
        for block in split_line_blocks(chunks, self._max_line_bytes):
            yield from self._read_block(block)
        self._line_reader.check_complete()

    def _read_block(self, block: LineBlock) -> Iterator[bytearray]:
        """Yield the packed boards that `block` completes, before raising any BoardError."""
        line, chunk, offset, _ = block
        packed = bytearray()
        last_board_end = None
        try:
            while True:
                if len(line) > self._max_line_bytes:
                    raise self._make_line_length_error()
                if (board := self._line_reader.read_line(line)) is not None:
                    packed += self._codec.to_bytes(board)
                    if not self._line_reader.header.has_index:  # The bulk readers would parse an index as data.
                        if not isinstance(self._line_reader, PackedLineReader):
                            offset = self._read_by_template(chunk, offset, last_board_end, packed)
                        elif not last_board_end:
                            offset = self._read_decimals(chunk, offset, packed)
                    last_board_end = offset, self._line_reader.line_number
                if not (line_break := LINE_BREAK.search(chunk, offset)):
                    break
                line = chunk[offset : line_break.start()]
                offset = line_break.end()
        except BoardError:
            if packed:
                yield packed
            raise
        if packed:
            yield packed

    def _read_decimals(self, chunk: bytes, offset: int, packed: bytearray) -> int:
        """Append the decimal lines of `chunk[offset:]` to `packed`, all or none of them. Return the new offset."""
        lines = chunk[offset : chunk.rfind(b"\n") + 1]
        line_count = lines.count(b"\n")
        if (
            not line_count
            or self._line_reader.board_count + line_count < _MIN_LINES_FOR_NUMPY
            or not (boards := pack_decimals(lines, self._codec))
        ):
            return offset
        packed += boards
        self._line_reader.line_number += line_count
        self._line_reader.board_count += line_count
        return offset + len(lines)

    def _read_by_template(
        self, chunk: bytes, offset: int, last_board_end: tuple[int, int] | None, packed: bytearray
    ) -> int:
        """Append the records of `chunk[offset:]` that match a template to `packed`. Return the new offset.

        If the current template matches none, infer another from the record between `last_board_end`, which is an
        (offset, line number) pair, and `offset`.
        """
        if self._skip_count:
            self._skip_count -= 1
            return offset
        if (end := self._pack_records(chunk, offset, packed)) == offset and last_board_end:
            start, start_line_number = last_board_end
            record = chunk[start:offset]
            # When records are concatenated, a trailing CR and a leading LF would form one CRLF.
            if len(chunk) - offset >= _MIN_RECORDS_PER_CALL * len(record) and record[-1:] + record[:1] != b"\r\n":
                if template := infer_template(record, "utf-8", self._codec.grid):
                    self._parser = (
                        self._codec.make_parser(template),
                        len(record),
                        self._line_reader.line_number - start_line_number,
                    )
                    end = self._pack_records(chunk, offset, packed)
                self._backoff.record_attempt(is_useful=end > offset)
                self._skip_count = self._backoff.skip_count
        return end

    def _pack_records(self, chunk: bytes, offset: int, packed: bytearray) -> int:
        """Append the leading records of `chunk[offset:]` that `_parser` accepts to `packed`. Return the new offset."""
        if not self._parser:
            return offset
        parser, record_size, lines_per_record = self._parser
        while record_count := min((len(chunk) - offset) // record_size, self._records_per_call):
            records = memoryview(chunk)[offset : offset + record_count * record_size].cast(
                "B", (record_count, record_size)
            )
            boards = bytearray(record_count * self._codec.width)
            rejected = self._codec.copy_kernel.run(parser.parse_rows(records), None, boards)
            matched_count = record_count if rejected is None else bytes(rejected).index(1)
            end = offset + matched_count * record_size
            if matched_count and chunk[end - 1 : end + 1] == b"\r\n":
                matched_count -= 1  # The last record ends in CRLF, where the template has only CR.
            packed += memoryview(boards)[: matched_count * self._codec.width]
            offset += matched_count * record_size
            self._line_reader.line_number += matched_count * lines_per_record
            self._line_reader.board_count += matched_count
            if matched_count < record_count:
                self._records_per_call = _MIN_RECORDS_PER_CALL
                break
            self._records_per_call = min(self._records_per_call * 8, 1 << 20)
        return offset

    def _make_line_length_error(self) -> BoardError:
        self._line_reader.line_number += 1
        return BoardError(
            f"the line is over {self._max_line_bytes:,} bytes long, too long for a {self._codec.grid} board"
        )
