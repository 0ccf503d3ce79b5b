"""Detects the index column that pandas and R write by default, from the header and the line below it."""

import re

from ..._model.grid import Grid
from ...errors import BoardError
from ..text import FIELD_PATTERN, SEPARATORS, get_symbols, replace_decimal_states
from .titles import are_column_numbers, is_title

_DELIMITERS = (",", "\t", ";")
_MIN_NUMBERED_COLUMNS = 3  # `0,1` is far more often a row than a header.


class Header:
    """Stores the last title or skipped line above the first board."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._text = ""
        self._index_pattern: re.Pattern[str] | None = None
        self.has_index = False
        # The header's line number if the header could also be board data, and otherwise None.
        self.ambiguous_line_number: int | None = None

    def record_line(self, text: str, ambiguous_line_number: int | None = None) -> None:
        """Store a nonblank `text` as the header. Pass `ambiguous_line_number` if `text` could also be board data."""
        if text.strip(SEPARATORS):
            self._text = text
            self.ambiguous_line_number = ambiguous_line_number

    def detect_index(self, text: str) -> None:
        """Set `has_index` if `text`, which may be the first line of data, starts with an index field."""
        for delimiter in (*_DELIMITERS, None):
            if _has_index(_split_fields(self._text, delimiter), _split_fields(text, delimiter), delimiter):
                pattern = re.compile(f"[^{delimiter}]*{delimiter}" if delimiter else r"\s*\S+\s")
                if not is_title(pattern.sub("", text, 1), self._grid):
                    self._index_pattern = pattern
                    self.has_index = True
                    self.ambiguous_line_number = None
                return

    def remove_index(self, text: str) -> str:
        """Return `text` without its index. If nothing else remains, return an empty quoted field, not a blank line."""
        if self._index_pattern is None or not text.strip(SEPARATORS):
            return text
        if not (index_match := self._index_pattern.match(text)):
            return '""' if text.strip(SEPARATORS).isdecimal() else text
        values = text[index_match.end() :]
        return values if values.strip(SEPARATORS) else '""'


def make_ambiguous_header_error(line_number: int) -> BoardError:
    return BoardError(
        "the line could be either a header of column indices or board data. "
        f"If it is a header, pass --skip {line_number}; if it is board data, pass --no-header"
    )


def has_column_numbers(text: str) -> bool:
    """Return whether `text` is a delimited header such as `0,1,2`, `1,2,3` or `,0,1,2`."""
    for delimiter in _DELIMITERS:
        labels = list(filter(None, _split_fields(text, delimiter)))
        if len(labels) >= _MIN_NUMBERED_COLUMNS and are_column_numbers(labels):
            return True
    return False


def can_be_cells(text: str, grid: Grid) -> bool:
    """Return whether each field of `text` is one cell of `grid`."""
    fields = re.findall(FIELD_PATTERN, replace_decimal_states(text, grid))
    return set(fields) <= set(get_symbols(grid))


def _split_fields(text: str, delimiter: str | None) -> list[str]:
    """Split `text` at `delimiter`, or at runs of whitespace if that is None."""
    return [field.strip(' "') for field in text.split(delimiter)]


def _has_index(labels: list[str], fields: list[str], delimiter: str | None) -> bool:
    """Return whether the first of `fields` is an index: its label is absent, empty, or the only unnumbered one."""
    while labels[1:] and fields[1:] and labels[-1] == fields[-1] == "":  # Remove spreadsheet padding.
        labels = labels[:-1]
        fields = fields[:-1]
    if len(fields) < 2 or not fields[0]:
        return False
    if len(labels) == len(fields) - 1:
        return all(fields) and _is_numbered_sequence(labels)
    if len(labels) != len(fields) or not all(labels[1:]) or delimiter is None:
        return False
    # In `c0,c1,c2` and `a1,b1,b2` the first label is numbered too, so it labels a cell.
    is_index_label = not labels[0][-1:].isdecimal() or labels[0] == "Unnamed: 0"
    return not labels[0] or (is_index_label and _is_numbered_sequence(labels[1:]))


def _is_numbered_sequence(labels: list[str]) -> bool:
    """Return whether `labels` are two or more consecutive numbers from 0 or 1, after a common prefix."""
    prefix = labels[0].rstrip("0123456789")
    return len(labels) > 1 and are_column_numbers(labels, prefix)
