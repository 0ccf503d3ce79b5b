"""The reader for `solve --size each`. A board is one line with row separators, or consecutive lines of one row each."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from .. import BoardError, LimitError, Puzzle
from .._io.files.header import Header, can_be_cells, has_column_numbers, make_ambiguous_header_error
from .._io.files.line_breaks import split_line_blocks
from .._io.files.lines import check_not_missing, is_missing_line
from .._io.files.titles import is_title
from .._io.messages import format_value
from .._io.text import SEPARATORS, extract_cells, get_symbols
from .._model.grid import Grid
from .input_files import read_chunks
from .sizes import PuzzleCache, group_rows, has_row_separators
from .terminal import CommandError, get_display_name, print_diagnostic

_MAX_LINE_LENGTH = 1 << 26
_MAX_BOARD_ROWS = 10_000  # A board that exceeds this row count is rejected without reading its remaining lines.


class MixedSizeFile:
    """A file of boards of any shape. `solve_texts(puzzle, texts)` returns one output record for each text."""

    def __init__(
        self, path: str, puzzle: Puzzle, arguments: Namespace, solve_texts: Callable[[Puzzle, list[str]], list[Any]]
    ) -> None:
        self._path = path
        self._display_name = get_display_name(path)
        self._skip_count = arguments.skip
        self._solve_texts = solve_texts
        self._puzzles = PuzzleCache(arguments)
        self._grid = Grid(*puzzle.shape, arguments.symbols, puzzle.states)
        self._line_count = 0
        self._has_boards = False
        self._pending_rows: list[str] = []
        self._header = Header(self._grid)
        # If N and A are symbols, NA is a valid row of `_two_cell_grid`, not a missing value.
        self._two_cell_grid = self._grid._replace(col_count=2)
        self._is_headerless = arguments.no_header

    def iter_records(self, show_progress: bool) -> Iterator[list[Any]]:
        """Yield lists of records in input order, as boards are read. Records before an error are yielded first."""
        try:
            for lines in self._iter_line_blocks(read_chunks(self._path, show_progress)):
                yield from self._solve_boards(*self._extract_boards(lines))
                self._line_count += len(lines)
        except OSError as error:
            raise self._make_error(self._line_count + 1, f"cannot be read: {error.strerror}") from None
        self._check_header()
        if not self._has_boards:
            raise self._make_error(1, "no board found")

    def _make_error(self, line_number: int, reason: str) -> CommandError:
        return CommandError(f"{self._display_name}:{line_number}: {reason}")

    def _iter_line_blocks(self, chunks: Iterable[bytes]) -> Iterator[list[str]]:
        for block in split_line_blocks(chunks, _MAX_LINE_LENGTH):
            if len(block.first_line) > _MAX_LINE_LENGTH:
                raise self._make_error(self._line_count + 1, "the line is longer than 64 MiB")
            lines = block.decode_lines()
            if not self._line_count:
                lines[0] = lines[0].removeprefix("\N{BYTE ORDER MARK}")
            yield lines
        yield [""]  # A blank line terminates the last multi-line board.

    def _compute_shape_keys(self, texts: list[str]) -> list[bytes]:
        return "\r".join([*texts, ""]).encode().translate(self._puzzles.shape_key_table).split(b"\r")[:-1]

    def _remove_header(self, lines: list[str]) -> list[str]:
        """Return `lines` with each line above the first board emptied, and with any index column removed."""
        for index, text in enumerate(lines):
            if self._has_boards:
                break
            if self._try_record_header(text, self._line_count + 1 + index):
                lines[index] = ""
            else:
                self._has_boards = bool(text.strip(SEPARATORS))
        return list(map(self._header.remove_index, lines)) if self._header.has_index else lines

    def _try_record_header(self, text: str, line_number: int) -> bool:
        """Return whether `text` is a title or is within `--skip`, and if so record it in `_header`."""
        grid = self._grid
        if line_number <= self._skip_count:
            self._header.record_line(text)
            return True
        if not text.strip(SEPARATORS):
            return False
        self._header.detect_index(text)
        self._check_header()
        if self._is_headerless or self._header.has_index:
            return False
        if has_column_numbers(text) and can_be_cells(text, grid):
            self._header.record_line(text, line_number)
        elif has_column_numbers(text) or (extract_cells(text, grid).strip(get_symbols(grid)) and is_title(text, grid)):
            self._header.record_line(text)
            print_diagnostic(f"{self._display_name}:{line_number}: skipped the title {format_value(text)}")
        else:
            return False
        return True

    def _check_header(self) -> None:
        if line_number := self._header.ambiguous_line_number:
            raise self._make_error(line_number, make_ambiguous_header_error(line_number).reason)

    def _extract_boards(self, lines: list[str]) -> tuple[list[str], list[bytes], Sequence[int]]:
        """Return the boards that `lines` complete, their shape keys, and the first line number of each."""
        lines = self._puzzles.normalize_lines(self._remove_header(lines))
        shape_keys = self._compute_shape_keys(lines)
        line_numbers = range(self._line_count + 1, self._line_count + 1 + len(lines))
        boards = []
        start_line_numbers = []
        pending_rows = self._pending_rows
        is_whole_board = cache(has_row_separators)
        if not pending_rows and all(map(is_whole_board, set(shape_keys))):
            return lines, shape_keys, line_numbers
        for line_number, text, shape_key in zip(line_numbers, lines, shape_keys, strict=True):
            has_cells = bool(text.strip(SEPARATORS))
            is_complete = (has_cells and is_whole_board(shape_key)) or is_missing_line(text, self._two_cell_grid)
            if pending_rows and (is_complete or not has_cells or len(pending_rows) > _MAX_BOARD_ROWS):
                boards.append("\n".join(pending_rows))
                start_line_numbers.append(line_number - len(pending_rows))
                pending_rows.clear()
            if is_complete:
                boards.append(text)
                start_line_numbers.append(line_number)
            elif has_cells:
                pending_rows.append(text)
        return boards, self._compute_shape_keys(boards), start_line_numbers

    def _solve_boards(
        self, boards: list[str], shape_keys: list[bytes], start_line_numbers: Sequence[int]
    ) -> Iterator[list[Any]]:
        """Solve `boards` in groups of equal shape key, and yield their records in input order."""
        code_by_key = {shape_key: code for code, shape_key in enumerate(dict.fromkeys(shape_keys))}
        codes = np.fromiter(map(code_by_key.get, shape_keys), np.intp)
        texts = np.array(boards, object)
        records = np.empty(len(boards), object)
        for shape_key, indices in zip(code_by_key, group_rows(codes), strict=False):
            try:
                check_not_missing(boards[indices[0]], self._two_cell_grid)
                puzzle = self._puzzles.get_puzzle(shape_key, boards[indices[0]])
                records[indices] = np.fromiter(self._solve_texts(puzzle, texts[indices].tolist()), object)
            except (BoardError, LimitError) as error:
                error_index = indices[error.index or 0]
                # Groups are not in input order, so a board before `error_index` may also be invalid.
                yield from self._solve_boards(boards[:error_index], shape_keys[:error_index], start_line_numbers)
                raise self._make_error(start_line_numbers[error_index], error.format_reason("solve")) from None
        yield records.tolist()
