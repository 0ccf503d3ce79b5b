"""Distinguishes a title from an invalid board, and suggests the likely format of an invalid line.

Titles are skipped, so an ambiguous line is never classified as a title. `--skip` discards lines, so that option is
never suggested for a line of data.
"""

import re
from itertools import groupby

from ..._model.grid import IGNORED_CHARACTERS, ROW_TERMINATORS, Grid
from ..numbers import NUMBER_PATTERN
from ..text import extract_cells, get_symbols, normalize_cells

# A slash is not a delimiter, so that a date is one word.
_WORD = re.compile(f"[^{re.escape(IGNORED_CHARACTERS + ROW_TERMINATORS)};|]+")
_FIELD_DELIMITER = re.compile("[,;\t]")
_VALUE = re.compile(
    r"(?i)[-+]?\d+(\.\d*)?(e[-+]?\d+)?|0x[\da-f]+|true|false|-?inf|nan|<?na>?|#?n/a|#\S+!|null|none|\\n"
)
_MIN_TITLE_LETTERS = 3


def is_title(text: str, grid: Grid) -> bool:
    """Return whether `text` numbers the columns, or has three distinct non-symbol letters and no data or row."""
    words = _WORD.findall(normalize_cells(text, grid))
    has_index_label = bool(words) and len(words[0]) > 1 and words[0].isalpha() and not _VALUE.fullmatch(words[0])
    if _is_column_numbering(words, grid) or (has_index_label and _is_column_numbering(words[1:], grid)):
        return True
    letters = {letter for word in words if not _VALUE.fullmatch(word) for letter in word if letter.isalpha()}
    has_title_letters = len(letters.difference(get_symbols(grid))) >= _MIN_TITLE_LETTERS
    return has_title_letters and not is_data_line(text, grid) and not _contains_row(words, grid)


def is_data_line(text: str, grid: Grid) -> bool:
    """Return whether `text` has only values, has mostly cell symbols, or has `grid.cell_count` cells."""
    symbols = get_symbols(grid)
    words = _WORD.findall(normalize_cells(text, grid))

    def is_mostly_cells(word: str) -> bool:
        return 2 * sum(map(word.count, symbols)) > len(word)

    has_board = sum(len(word) for word in words if is_mostly_cells(word)) >= grid.cell_count
    return has_board or is_mostly_cells(extract_cells(text, grid)) or all(map(_VALUE.fullmatch, words))


def _is_column_numbering(words: list[str], grid: Grid) -> bool:
    """Return whether `words` are column labels such as `0,1,2,3` or `c0,c1,c2`.

    With fewer than 3 words or 4 cells, return False, because the line could be a board with a typo.
    """
    prefixes = {re.sub(r"\d+", "", word) for word in words}
    if len(words) < 3 or grid.cell_count <= 3 or len(prefixes) > 1:
        return False
    if prefixes.pop().strip("+-.eExX" + get_symbols(grid)):
        return len(set(words)) == len(words)
    return are_column_numbers(words)


def are_column_numbers(labels: list[str], prefix: str = "") -> bool:
    """Return whether `labels` are consecutive numbers from 0 or 1, each after `prefix`."""
    return any(labels == [f"{prefix}{first + column}" for column in range(len(labels))] for first in (0, 1))


def _contains_row(words: list[str], grid: Grid) -> bool:
    """Return whether consecutive `words` form a row, in the symbols of `grid` or in any two other characters."""
    # In a board of one row, a majority of the cells suffices.
    min_cell_count = min(grid.col_count, grid.cell_count // 2 + 1)

    def is_cell_word(word: str) -> bool:
        is_two_symbol_row = len(set(word)) <= 2 < len(word) and len(word) % grid.col_count == 0
        return not word.strip(get_symbols(grid)) or is_two_symbol_row

    groups = groupby((re.sub(r"[-/_.]", "", word) for word in words), is_cell_word)
    return any(is_cell_group and len("".join(group)) >= min_cell_count for is_cell_group, group in groups)


def get_format_advice(text: str, header: str, grid: Grid) -> str:
    """Return advice if the invalid line `text` resembles a packed number or a row of a table, and otherwise ""."""
    fields = [extract_cells(field, grid) for field in _FIELD_DELIMITER.split(text)]
    nonempty_fields = [field for field in fields if field]
    if len(nonempty_fields) == 1:
        is_packed = NUMBER_PATTERN.fullmatch(nonempty_fields[0]) and nonempty_fields[0].strip(get_symbols(grid))
        return (
            ". If the file contains packed integers, pass --packed" if is_packed and nonempty_fields[0] in text else ""
        )
    has_board = any(len(field) == grid.cell_count and not field.strip(get_symbols(grid)) for field in nonempty_fields)
    board_field_counts = (grid.row_count, grid.col_count, grid.cell_count)
    fits_header = len(fields) == len(_FIELD_DELIMITER.split(header)) and len(fields) not in board_field_counts
    if has_board or fits_header:
        return (
            ". The line has columns other than the board. For a table, use: flipfast label TABLE [--cells FIRST LAST]"
        )
    return ""
