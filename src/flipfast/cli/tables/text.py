"""A buffer of incrementally decoded UTF-8 text that tracks its line number."""

import codecs
from collections.abc import Iterable

from ..._io.files.line_breaks import count_lines
from .batches import TableError

_MAX_ROW_LENGTH = 1 << 26  # Large enough for the largest board as nested lists.
ROW_TOO_LONG_MESSAGE = "the row that starts here is longer than 64 MiB"


class TextBuffer:
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._decoded_chunks = codecs.iterdecode(chunks, "utf-8")
        self.text = ""
        self.line_number = 1
        self.is_at_end = False
        self.read_more()
        self.byte_order_mark = self.take_text(int(self.text.startswith("\ufeff")))

    @property
    def can_read_more(self) -> bool:
        return not self.is_at_end and len(self.text) <= _MAX_ROW_LENGTH

    def read_more(self) -> bool:
        """Append input to `text`. Return False if the file has ended or `text` exceeds `_MAX_ROW_LENGTH`.

        The length of `text` at least doubles, so reparsing a long row takes linear time in total.
        """
        if not self.can_read_more:
            return False
        min_length = 2 * len(self.text)
        try:
            for chunk in self._decoded_chunks:
                self.text += chunk
                if len(self.text) >= min_length and not chunk.endswith("\r"):  # A \n may follow the \r.
                    return True
        except UnicodeDecodeError as error:
            line_number = self.line_number + count_lines(self.text + error.object[: error.start].decode())
            reason = f"byte {error.object[error.start]:#04x} is not UTF-8 text; save the table as UTF-8"
            raise TableError(reason, line_number) from None
        self.is_at_end = True
        return True

    def get_line_number(self, offset: int) -> int:
        return self.line_number + count_lines(self.text[:offset])

    def take_text(self, length: int, line_count: int | None = None) -> str:
        """Remove and return the first `length` characters. Pass `line_count`, if known, to avoid counting lines."""
        removed_text = self.text[:length]
        self.text = self.text[length:]
        self.line_number += count_lines(removed_text) if line_count is None else line_count
        return removed_text
