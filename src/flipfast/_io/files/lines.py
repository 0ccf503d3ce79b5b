"""Parses a file of boards one line at a time: its titles, count line, rows and blank lines."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..._kernels.codec import Codec
from ..._model.grid import IGNORED_CHARACTERS, ROW_SEPARATORS, Grid
from ...errors import Advice, BoardError
from ..board import read_item
from ..messages import add_error_value, format_count, format_reason, format_value, make_shape_error
from ..numbers import NUMBER_PATTERN, read_decimals, read_number
from ..text import (
    SEPARATORS,
    decode_utf8,
    extract_cells,
    get_symbols,
    is_missing_marker,
    read_cells,
    read_rows,
    replace_decimal_states,
    split_rows,
)
from .header import Header, can_be_cells, has_column_numbers, make_ambiguous_header_error
from .titles import get_format_advice, is_data_line, is_title

_MAX_TITLES = 20
_LIKELY_COUNTS = range(100_000)  # A longer run of 0s and 1s is more likely a board.
_COUNT_PATTERN = re.compile("[1-9][0-9]{0,18}")
_UNNAMED_COLUMN_HEADERS = (",0", "\t0", ";0", '"","x"')  # pandas and R write these above an index and a vector.
_USE_LABEL_ADVICE = Advice(command="To keep missing boards in a table, use flipfast label", subcommands=("solve",))
_EMPTY_VALUE = r"""(" *"|' *'|[\[({].*[\])}]),?"""  # Matches a missing value in a line without cells.


def is_missing_line(text: str, grid: Grid) -> bool:
    """Return whether the line `text` is `NA`, or an empty value such as `[]`."""
    if text.strip(SEPARATORS):
        return "NA" in text and is_missing_marker(text, grid)
    return bool(text and re.fullmatch(_EMPTY_VALUE, text.strip()))


def check_not_missing(text: str, grid: Grid) -> None:
    """Raise BoardError if the line `text` is a missing value, because skipping it would shift the later results."""
    if is_missing_line(text, grid):
        error = BoardError(
            "a board or a row is missing: the line contains NA or an empty value", advice=(_USE_LABEL_ADVICE,)
        )
        raise add_error_value(text, error)


class _CountLine(NamedTuple):
    """A line that states the number of boards in the file."""

    line_number: int
    board_count: int
    digit_count: int


class LineReader:
    """Parses the lines of a file into packed boards.

    `line_number` is the number of the last line read, or of the line that an error refers to. The first `skip_count`
    lines are skipped. With `no_header`, every later line is data, and never a count or a title.
    `report_title(line_number, message)` is called for skipped titles.
    """

    def __init__(
        self, grid: Grid, skip_count: int, report_title: Callable[[int, str], None], no_header: bool = False
    ) -> None:
        self._grid = grid
        self._skip_count = skip_count
        self._report_title = report_title
        self._no_header = no_header
        self.header = Header(grid)
        self._possible_header_line: int | None = None  # A line that was parsed as cells, but numbers the columns.
        self.line_number = 0
        self.board_count = 0
        self._first_board_line = 0  # The line number on which the first board ends.
        self._titles: list[tuple[int, str]] = []
        self._count_line: _CountLine | None = None
        # A first line that was parsed as cells, but could be a count.
        self._possible_count_line: _CountLine | None = None
        self._pending_rows: list[str] = []  # The rows of the incomplete board.
        self._blank_count = 0  # The number of blank lines since the last line with cells.
        self._board_spacing: int | None = None  # The number of blank lines between this board and the previous one.
        self._row_spacing: int | None = None  # The number of blank lines between rows, equal in every board.

    def read_line(self, line: bytes | bytearray) -> int | None:
        """Return the packed board that `line` completes, or None."""
        self.line_number += 1
        if self.line_number <= self._skip_count:
            self.header.record_line(line.decode("utf-8-sig", "replace"))
            return None
        text = decode_utf8(line).removeprefix("\N{BYTE ORDER MARK}")
        if not self.board_count and not self._pending_rows and text.strip(SEPARATORS):
            self.header.detect_index(text)
            self._reject_ambiguous_header(self.header.ambiguous_line_number)
        if self.header.has_index:
            text = self.header.remove_index(text)
        if "NA" in text:  # Other missing values have no cells, so they are checked with the blank lines.
            check_not_missing(text, self._grid)
        return self._read_text(text)

    def _reject_ambiguous_header(self, ambiguous_line_number: int | None) -> None:
        """Raise BoardError for the line number `ambiguous_line_number`, unless it is None."""
        if ambiguous_line_number:
            self.line_number = ambiguous_line_number
            raise make_ambiguous_header_error(ambiguous_line_number)

    def _can_be_header(self) -> bool:
        return not (self._pending_rows or self._no_header or self.header.has_index)

    def _read_text(self, text: str) -> int | None:
        """Return the packed board that the line `text`, without its index field, completes, or None."""
        if not (cells := extract_cells(text, self._grid)):
            check_not_missing(text, self._grid)
            self._blank_count += 1
            if self._pending_rows and self._row_spacing is not None and self._blank_count > self._row_spacing:
                raise self._make_truncation_error("a blank line")
            return None
        if not self.board_count and self._can_be_header() and self._is_preamble(text, cells):
            return None
        if not self.board_count and not self._pending_rows and self._titles:
            self._report_title(
                self._titles[0][0], f"skipped the title {', '.join(format_value(text) for _, text in self._titles)}"
            )
        count_line = self._get_count_read_as_board() if self.board_count == 1 else None
        if count_line and count_line.board_count in _LIKELY_COUNTS and self._has_different_alphabet(count_line, cells):
            raise self._make_ambiguous_count_error(count_line, "the next board is not written in digits")
        return self._add_rows(text)

    def check_complete(self) -> None:
        """Raise BoardError at end of file if it is empty or truncated, or has a wrong or ambiguous count or header."""
        self.line_number = max(self.line_number, 1)
        self._reject_ambiguous_header(self.header.ambiguous_line_number)
        if self._pending_rows:
            raise self._make_truncation_error("the end of the file")
        if not self.board_count:
            raise self._make_no_board_error()
        if (count_line := self._count_line) and count_line.board_count != self.board_count:
            self.line_number = count_line.line_number
            raise self._make_structure_error(
                f"the count line declares {count_line.board_count} boards, but the file has {self.board_count}"
            )
        if self.board_count > 1 and self._possible_header_line == self._first_board_line:
            self._reject_ambiguous_header(self._possible_header_line)
        if (count_line := self._get_count_read_as_board()) and count_line.board_count == self.board_count - 1:
            raise self._make_ambiguous_count_error(count_line, "it equals the number of boards that follow")

    def _add_rows(self, text: str) -> int | None:
        """Append the rows of `text` to `_pending_rows`. Return the packed board if that completes it, or None."""
        grid = self._grid
        try:
            rows = split_rows(text, grid)
            if grid.row_count == 2 and grid.states > 10:
                rows = self._resolve_two_rows(text, rows)
            cells = "".join(rows)
            if len(cells) == grid.cell_count and not self._pending_rows:
                return self._finish_board(rows)
            read_cells(cells, grid)  # Validate now, so that an invalid symbol is reported with its own line number.
            if len(cells) != grid.cell_count:
                self._check_partial_board(rows)
        except BoardError as error:
            raise self._make_parse_error(text, error) from None

        if len(self._pending_rows) + len(cells) // grid.col_count > grid.row_count:
            raise self._make_truncation_error("a line with too many cells")
        self._check_spacing()
        self._pending_rows += rows
        if len(self._pending_rows) < grid.row_count:
            return None
        try:
            return self._finish_board(self._pending_rows)
        except BoardError as error:
            raise self._make_structure_error(error.reason, error.advice) from None

    def _resolve_two_rows(self, text: str, rows: list[str]) -> list[str]:
        """Return `rows`, or `text` parsed as one row of decimal states.

        On a grid of two rows, `10,11,12` can be one row of three states, or a whole board of six cells.
        """
        grid = self._grid
        if len(rows[0]) != grid.cell_count or (self.board_count and self._row_spacing is None):
            return rows
        decimal_rows = split_rows(replace_decimal_states(text, grid), grid)
        if list(map(len, decimal_rows)) != [grid.col_count] or grid.col_count == 1:
            return rows
        if grid.col_count == 2 and self._row_spacing is None and not (self._pending_rows or self._titles):
            raise BoardError(
                f"the line could be one row or a whole board. Write a row as {','.join(decimal_rows[0])}, "
                f"and a board as {rows[0][:2]}/{rows[0][2:]}"
            )
        return decimal_rows

    def _finish_board(self, rows: list[str]) -> int:
        """Return `rows` as a packed board, and reset the state for the next board."""
        board = read_rows(rows, self._grid)
        self._pending_rows = []
        self._blank_count = 0
        self._first_board_line = self._first_board_line or self.line_number
        self.board_count += 1
        return board

    def _check_partial_board(self, rows: list[str]) -> None:
        """Raise BoardError unless `rows` are complete rows, and fewer than `grid.row_count`."""
        grid = self._grid
        lengths = set(map(len, rows))
        if lengths == {grid.col_count} and len(rows) < grid.row_count:
            return
        if len(rows) > 1 and len(lengths) == 1:
            raise make_shape_error(len(rows), lengths.pop(), grid)
        cell_count = next(len(row) for row in rows if len(row) != grid.col_count)
        hint = "" if self.board_count or self._pending_rows else " (for another size, pass --size and --target)"
        expected = f"a {grid} board has {grid.col_count} per row and {grid.cell_count} in total"
        raise BoardError(f"found {format_count(cell_count, 'cell')}, but {expected}{hint}")

    def _check_spacing(self) -> None:
        """Raise BoardError unless `_row_spacing` is constant and at most `_board_spacing`, to detect a missing row."""
        blank_count = self._blank_count
        self._blank_count = 0
        if not self._pending_rows:
            self._board_spacing = blank_count if self.board_count else None
            return
        if self._row_spacing is None:
            self._row_spacing = blank_count
        board_spacing = self._board_spacing
        if blank_count != self._row_spacing or (board_spacing is not None and board_spacing < blank_count):
            raise self._make_structure_error(
                "the rows are unevenly spaced: a row is missing, or a blank line is inside a board"
            )

    def _is_preamble(self, text: str, cells: str) -> bool:
        """Return whether the line `text`, with the symbols `cells`, is a count or a title. If so, record it."""
        grid = self._grid
        has_only_symbols = not cells.strip(get_symbols(grid))
        if not self._count_line and _COUNT_PATTERN.fullmatch(text.strip(IGNORED_CHARACTERS + ROW_SEPARATORS)):
            count_line = _CountLine(self.line_number, int(cells), len(cells))
            if not (has_only_symbols and count_line.digit_count in (grid.col_count, grid.cell_count)):
                self._count_line = count_line
                return True
            self._possible_count_line = count_line
        is_ambiguous = has_only_symbols and has_column_numbers(text) and can_be_cells(text, grid)
        has_index_label = is_ambiguous and text.lstrip('"')[0] in ",;\t"
        if has_only_symbols and not has_index_label and (is_ambiguous or not has_column_numbers(text)):
            if is_ambiguous and grid.cell_count > 3:
                self._possible_header_line = self.line_number
            return False
        if not is_title(text, grid) and (error := self._find_symbol_error(cells)):
            raise self._make_parse_error(text, error, self._format_skip_advice(text))
        self._titles.append((self.line_number, text))
        self.header.record_line(text, self.line_number if is_ambiguous else None)
        if len(self._titles) > _MAX_TITLES:
            raise self._make_no_board_error()
        return True

    def _format_skip_advice(self, text: str) -> str:
        """Return advice to pass `--skip`, or "" if `text` is data or follows a board."""
        if self.board_count or is_data_line(text, self._grid):
            return ""
        return (
            f". If the line is a title, pass --skip {self.line_number}; "
            "if it is a board, remove other text or check --symbols"
        )

    def _get_count_read_as_board(self) -> _CountLine | None:
        """Return `_possible_count_line` if it was parsed as a whole board, or None.

        A count that was parsed as one row is detected anyway, because it leaves the last board incomplete.
        """
        count_line = self._possible_count_line
        return count_line if count_line and count_line.digit_count == self._grid.cell_count else None

    def _has_different_alphabet(self, count_line: _CountLine, cells: str) -> bool:
        """Return whether `cells` are valid, but not in the same alphabet as the digits of `count_line`."""
        return not self._find_symbol_error(cells) and bool(self._find_symbol_error(f"{count_line.board_count}{cells}"))

    def _find_symbol_error(self, cells: str) -> BoardError | None:
        """Return the error that `read_cells` raises for `cells`, or None."""
        try:
            read_cells(cells, self._grid)
        except BoardError as error:
            return error
        return None

    def _make_parse_error(self, text: str, error: BoardError, advice: str = "") -> BoardError:
        if not self.board_count:
            header = self._titles[-1][1] if self._titles else ""
            advice = get_format_advice(text, header, self._grid) or advice
        return BoardError(format_reason(text, error) + advice) if advice else add_error_value(text, error)

    def _make_ambiguous_count_error(self, count_line: _CountLine, reason: str) -> BoardError:
        self.line_number = count_line.line_number
        return BoardError(
            f"{count_line.board_count} was read as a board, but may be a count of boards: {reason}. "
            f"If it is a count, pass --skip {count_line.line_number}; if it is a board, pass --no-header"
        )

    def _make_no_board_error(self) -> BoardError:
        if not self._titles:
            if not self._count_line:
                return BoardError("no board found")
            return self._make_structure_error("no board found, only a count. If it is a packed board, pass --packed")
        self.line_number, first_title = self._titles[0]
        _, last_title = self._titles[-1]
        advice = get_format_advice(last_title, first_title, self._grid) if len(self._titles) > 1 else ""
        if not advice:
            advice = ". Check --symbols, and that the file is plain UTF-8"
            if len(self._titles) > _MAX_TITLES:
                advice += f". A title of over {_MAX_TITLES} lines requires --skip"
        return BoardError(f"no board found at or after this line: {format_value(first_title)}{advice}")

    def _make_truncation_error(self, cause: str) -> BoardError:
        return self._make_structure_error(
            f"the board has only {len(self._pending_rows)} of its {self._grid.row_count} rows before {cause}"
        )

    def _make_structure_error(self, reason: str, advice: tuple[Advice, ...] = ()) -> BoardError:
        """Return an error for `reason`, and name any earlier count or header line that may have been misclassified."""
        if (count_line := self._possible_count_line) and count_line.board_count in _LIKELY_COUNTS:
            reason += f". If line {count_line.line_number} is a count of boards, pass --skip {count_line.line_number}"
        elif line_number := self._possible_header_line:
            reason += f". If line {line_number} is a header, pass --skip {line_number}"
        elif (
            (count_line := self._count_line)
            and count_line.digit_count in (self._grid.col_count, self._grid.cell_count)
            and (error := self._find_symbol_error(str(count_line.board_count)))
        ):
            reason += f". Line {count_line.line_number} was read as a count, because {error.reason}"
        return BoardError(reason, advice=advice)


class PackedLineReader(LineReader):
    """Parses one packed board from each line. It is an error if the first number equals the count of later boards."""

    def _read_text(self, text: str) -> int | None:
        number = text.strip(IGNORED_CHARACTERS + ROW_SEPARATORS)
        if not number:
            check_not_missing(text, self._grid)
            return None
        expects_header = not self.board_count and self._can_be_header()
        if expects_header and not number[:1].isdigit() and is_title(number, self._grid):
            self._report_title(self.line_number, f"skipped the title {format_value(text)}")
            self._titles = [*self._titles[-1:], (self.line_number, text)]
            self.header.record_line(text)
            return None
        if expects_header:
            self._check_last_title()
        if expects_header and text in _UNNAMED_COLUMN_HEADERS:
            self.header.record_line(text, self.line_number)
            return None
        try:
            board = read_item(read_number(number, self._grid), self._grid)
        except BoardError as error:
            advice = self._format_skip_advice(text)
            has_number_field = any(map(NUMBER_PATTERN.fullmatch, re.split("[,;\t]", number)))
            if expects_header and _COUNT_PATTERN.fullmatch(number):
                advice = f". If the line is a count of boards, pass --skip {self.line_number}"
            elif has_number_field and not NUMBER_PATTERN.fullmatch(number):
                advice = ". For a table of several columns, use: flipfast label TABLE --packed"
            raise BoardError(format_reason(text, error) + advice) from None
        if expects_header and board and "x" not in number.lower():
            self._possible_count_line = _CountLine(self.line_number, board, len(number))
        self.board_count += 1
        return board

    def _check_last_title(self) -> None:
        """Raise BoardError if the last of several titles contains a number, because it may be a corrupted board."""
        if len(self._titles) > 1 and any(map(NUMBER_PATTERN.fullmatch, self._titles[-1][1].split())):
            self.line_number, text = self._titles[-1]
            raise BoardError(
                f"the line contains a number and other text: {format_value(text)}. If it is a title, pass --skip "
                f"{self.line_number}"
            )

    def _get_count_read_as_board(self) -> _CountLine | None:
        return self._possible_count_line


def pack_decimals(lines: bytes, codec: Codec) -> bytes | None:
    """Return `lines` as packed boards if each is plain decimal. Otherwise return None, for `PackedLineReader`."""
    import numpy as np

    data = np.frombuffer(lines, np.uint8)
    newlines = np.flatnonzero(data == ord("\n"))
    starts = np.append(0, newlines[:-1] + 1)
    ends = newlines - (data[newlines - 1] == ord("\r"))
    numbers = read_decimals(data, starts, ends, codec.grid)
    if numbers is None:
        return None
    packed_boards, rejected = codec.read_source(codec.read_integers(numbers))
    return packed_boards.tobytes() if rejected is None else None
