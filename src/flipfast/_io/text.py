"""Parses one board from text, and infers the template with which a kernel parses other boards of the same format."""

import re
from collections.abc import Sequence
from itertools import count

from .._linalg.numerals import DIGIT_SYMBOLS
from .._model.grid import HOLE_SYMBOL, IGNORED_CHARACTERS, ROW_SEPARATORS, ROW_TERMINATORS, Grid
from .._types import Template
from ..errors import BoardError
from .messages import PACKED_OPTION_ADVICE, format_count, make_cell_count_error, make_row_length_error, make_shape_error
from .numbers import NUMBER_PATTERN

SEPARATORS = IGNORED_CHARACTERS + ROW_SEPARATORS + ROW_TERMINATORS

_NOT_SEPARATOR = f"[^{re.escape(SEPARATORS)}]"
_ZERO_FRACTION = r"(?:\.0*(?:[eE][+-]?0+)?|[eE]\+0+)"  # The suffix of 1., 1.0, 1.000e+00 or 1E+00.
_INTEGRAL_FLOAT = rf"(?<!{_NOT_SEPARATOR})(\d){_ZERO_FRACTION}(?!{_NOT_SEPARATOR})"
_BOOLEANS = {"FALSE": 0, "False": 0, "false": 0, "TRUE": 1, "True": 1, "true": 1}
_BOOLEAN = rf"(?<!{_NOT_SEPARATOR})(?:{'|'.join(_BOOLEANS)})(?!{_NOT_SEPARATOR})"
FIELD_PATTERN = f"{_NOT_SEPARATOR}+"
_DECIMAL = r"(?:0|[1-9][0-9]?)(?:\.[0-9]*)?(?:[eE]\+0*[01])?"
_EMPTY_FIELD = re.compile(rf"""([,\t{ROW_SEPARATORS}])[ \t"']*\1""")
_REMOVE_SEPARATORS = str.maketrans("", "", SEPARATORS)
_NORMALIZE_TERMINATORS = str.maketrans(ROW_TERMINATORS, "\n" * len(ROW_TERMINATORS), IGNORED_CHARACTERS)
_SEPARATORS_TO_NEWLINES = str.maketrans(ROW_SEPARATORS, "\n" * len(ROW_SEPARATORS))


def decode_utf8(text: str | bytes | bytearray) -> str:
    try:
        return text if isinstance(text, str) else text.decode()
    except UnicodeDecodeError as error:
        raise BoardError(f"byte {text[error.start]:#04x} is not UTF-8 text; save it as plain UTF-8") from None


def get_symbols(grid: Grid) -> str:
    """Return every character that denotes a cell or a hole of `grid`."""
    return "".join(map("".join, grid.alphabets)) + grid.hole_symbol


def _can_contain_fractions(text: str, grid: Grid) -> bool:
    """Return whether `text` may have a cell such as `1.0`. That requires digit symbols, and `.` not to be a symbol."""
    if "." not in text and "+" not in text:
        return False
    return "." not in get_symbols(grid) and any("".join(alphabet).isdecimal() for alphabet in grid.alphabets)


def _strip_fractions(text: str, grid: Grid) -> str:
    """Return `text` with each field such as `1.0` or `1E+00` reduced to its digit."""
    return re.sub(_INTEGRAL_FLOAT, lambda number: number[1], text) if _can_contain_fractions(text, grid) else text


def is_missing_marker(text: str, grid: Grid) -> bool:
    """Return whether `text` is `NA`, which R writes for a missing value, and is not a row or a board of `grid`."""
    if text.strip(IGNORED_CHARACTERS + ROW_SEPARATORS) != "NA":
        return False
    return len("NA") not in (grid.col_count, grid.cell_count) or bool("NA".strip(get_symbols(grid)))


def replace_booleans(text: str, grid: Grid) -> str:
    """Replace each field such as `TRUE` or `False` with its state's symbol, unless those words could be cells."""
    if "e" not in text and "E" not in text:
        return text
    symbols = get_symbols(grid)
    if any(not word.strip(symbols) for word in _BOOLEANS):
        return text
    state_symbols = grid.state_symbols
    return re.sub(_BOOLEAN, lambda word: state_symbols[_BOOLEANS[word[0]]], text)


def replace_decimal_states(text: str, grid: Grid) -> str:
    """Replace each field such as `12` with its state's symbol, if every field is a state in decimal or a hole.

    The caller decides whether to use the result, because `12` can also be the two cells `1` and `2`.
    """
    if grid.states <= 10 or grid.symbols:
        return text
    symbols = {HOLE_SYMBOL: HOLE_SYMBOL}
    for field in set(re.findall(FIELD_PATTERN, text)) - {HOLE_SYMBOL}:
        if not re.fullmatch(_DECIMAL, field) or float(field) not in range(grid.states):
            return text
        symbols[field] = DIGIT_SYMBOLS[int(float(field))]
    return re.sub(FIELD_PATTERN, lambda field: symbols[field[0]], text)


def normalize_cells(text: str, grid: Grid) -> str:
    """Return `text` with one symbol for each cell that is written as a float or a boolean."""
    if "." not in text and "e" not in text and "E" not in text:  # Every float or boolean contains one of these.
        return text
    return _strip_fractions(replace_booleans(text, grid), grid)


def extract_cells(text: str, grid: Grid) -> str:
    """Return `text` without its separators. The remaining characters are not validated."""
    return normalize_cells(text, grid).translate(_REMOVE_SEPARATORS)


def _reject_empty_fields(text: str, grid: Grid) -> None:
    """Raise BoardError if `text` has an empty field, because ignoring it would shift the later cells.

    Empty fields at either end of a line are spreadsheet padding, and are allowed.
    """
    cell_count = 0
    for line in text.splitlines():
        line = line.strip(SEPARATORS)
        if empty_field := _EMPTY_FIELD.search(line):
            cell_count += len(extract_cells(line[: empty_field.start()], grid))
            raise BoardError(f"a field is empty, after {format_count(cell_count, 'cell')}")
        cell_count += len(extract_cells(line, grid))


def split_rows(text: str, grid: Grid) -> list[str]:
    """Split `text` at its row separators, and return the cell symbols of each row."""
    if _EMPTY_FIELD.search(text):
        _reject_empty_fields(text, grid)
    rows = _split_symbols(normalize_cells(text, grid), grid)
    if grid.states > 10 and not _fits_grid(rows, grid):
        decimal_rows = _split_symbols(replace_decimal_states(text, grid), grid)
        return decimal_rows if _fits_grid(decimal_rows, grid) else rows
    return rows


def _fits_grid(rows: list[str], grid: Grid) -> bool:
    """Return whether `rows` are at most `grid.row_count` complete rows, or one string of all the cells."""
    lengths = list(map(len, rows))
    return lengths == [grid.cell_count] or (set(lengths) == {grid.col_count} and len(rows) <= grid.row_count)


def _split_symbols(text: str, grid: Grid) -> list[str]:
    """Return the rows of `text`, which has one symbol for each cell."""
    text = text.translate(_NORMALIZE_TERMINATORS)
    rows = _split_at_separators(text)
    if grid.col_count > 1 and len(rows) > 1 and max(map(len, rows)) == 1:
        # A separator that occurs between every two cells delimits cells, not rows.
        separator = text[text.index(rows[0]) + 1]
        if separator in ROW_SEPARATORS:
            return _split_at_separators(text.replace(separator, ""))
    return rows


def _split_at_separators(text: str) -> list[str]:
    """Return the nonempty substrings of `text` between row separators and newlines."""
    return list(filter(None, text.translate(_SEPARATORS_TO_NEWLINES).split("\n")))


def check_shape(rows: Sequence[str], grid: Grid) -> None:
    """Raise BoardError unless `rows` have `grid.shape`, or are one string of `grid.cell_count` cells."""
    if len(rows) <= 1:
        if (cell_count := sum(map(len, rows))) != grid.cell_count:
            raise make_cell_count_error(cell_count, grid)
    elif len(lengths := set(map(len, rows))) > 1:
        index = next(index for index, row in enumerate(rows) if len(row) != grid.col_count)
        raise make_row_length_error(index, len(rows[index]), grid)
    elif (len(rows), *lengths) != grid.shape:
        raise make_shape_error(len(rows), lengths.pop(), grid)


def read_cells(cells: str, grid: Grid) -> int:
    """Return the symbols `cells` as a packed integer. The length of `cells` is not checked."""
    hole_symbol = grid.hole_symbol
    for alphabet in grid.alphabets:
        if not cells.strip("".join(alphabet) + hole_symbol):
            digit_table = {
                ord(symbol): state for state, case_variants in enumerate(alphabet) for symbol in case_variants
            }
            if hole_symbol:
                digit_table[ord(hole_symbol)] = 0
            return grid.from_digits(cells.translate(digit_table).encode())
    suffix = cells.lstrip(get_symbols(grid))
    if not suffix:
        raise BoardError("the board mixes b/w with 1/0")
    expected = "b, w, 1 or 0" if grid.states == 2 else f"a state from 0 to {grid.state_symbols[-1]}"
    if grid.symbols:
        expected = " or ".join(map(repr, grid.symbols))
    is_packed = NUMBER_PATTERN.fullmatch(cells) and len(cells) not in (grid.col_count, grid.cell_count)
    hint = " (text is parsed as cells, never as a packed integer)" if is_packed else ""
    reason = f"{suffix[0]!r}, after {format_count(len(cells) - len(suffix), 'cell')}, is not {expected}{hint}"
    raise BoardError(reason, advice=(PACKED_OPTION_ADVICE,) if is_packed else ())


def read_rows(rows: Sequence[str], grid: Grid) -> int:
    """Return `rows` as a packed board, after validating their symbols, shape and holes."""
    cells = "".join(rows)
    board = read_cells(cells, grid)
    check_shape(rows, grid)
    if (hole_symbol := grid.hole_symbol) and hole_symbol in cells:
        symbol_indices = {index for index, cell in enumerate(cells) if cell == hole_symbol}
        if invalid_indices := symbol_indices - set(grid.get_hole_indices()):
            raise BoardError(
                f"cell {divmod(min(invalid_indices), grid.col_count)} has the hole symbol {hole_symbol!r}, but is "
                "not in holes"
            )
    return check_holes(board, grid)


def check_holes(board: int, grid: Grid) -> int:
    """Return `board`. Raise BoardError if it has a nonzero state in a hole of `grid`."""
    if grid.hole_mask and (grid.states > 2 or board & grid.hole_mask):
        digits = grid.to_digits(board)
        for index in grid.get_hole_indices():
            if digits[index]:
                raise BoardError(grid.format_hole_error(index))
    return board


def infer_template(record: bytes, encoding: str, grid: Grid) -> Template | None:
    """Return, for each state, the valid `record` with every cell set to that state.

    Return None unless each cell is one symbol, and the encoded symbols differ in exactly one byte.
    """
    text = record.decode(encoding)
    if replace_booleans(text, grid) != text:
        return None
    alphabet = next(candidate for candidate in grid.alphabets if any(symbol in text for symbol in "".join(candidate)))
    uses_uppercase = any(case_variants[1] in text for case_variants in alphabet if len(case_variants) > 1)
    symbols = [
        next((symbol for symbol in case_variants if symbol in text), case_variants[-uses_uppercase])
        for case_variants in alphabet
    ]
    encoded_symbols = [symbol.encode(encoding) for symbol in symbols]
    if len(set(map(len, encoded_symbols))) > 1:
        return None
    differing_byte_count = sum(len(set(values)) > 1 for values in zip(*encoded_symbols, strict=True))
    if differing_byte_count != 1:
        return None

    # The zeros of a fraction are not cells. `record` may be row strings concatenated without a separator, so a digit
    # before a point starts the next cell. If the pattern still consumes a cell, the `cell_count` check fails.
    parts = re.split(rf"({_ZERO_FRACTION})(?!\.)", text) if _can_contain_fractions(text, grid) else [text]
    cell_symbols = "".join(alphabet) + grid.hole_symbol
    if sum(map("".join(parts[::2]).count, cell_symbols)) != grid.cell_count:
        return None

    def fill_record(symbol: str) -> bytes:
        filled_parts = parts.copy()
        if grid.hole_mask:  # Holes keep their characters.
            hole_indices = set(grid.get_hole_indices())
            cell_indices = count()
            filled_parts[::2] = [
                "".join(
                    symbol if character in cell_symbols and next(cell_indices) not in hole_indices else character
                    for character in part
                )
                for part in parts[::2]
            ]
        else:
            filled_parts[::2] = [part.translate(dict.fromkeys(map(ord, cell_symbols), symbol)) for part in parts[::2]]
        return "".join(filled_parts).encode(encoding)

    return tuple(map(fill_record, symbols))


_MAX_SKIP_COUNT = 1024


class Backoff:
    """Exponential backoff for template compilation, which takes as long as parsing dozens of boards."""

    def __init__(self) -> None:
        self.skip_count = 0  # The number of boards to parse in Python before the next attempt.

    def record_attempt(self, is_useful: bool) -> None:
        self.skip_count = 0 if is_useful else min(2 * self.skip_count + 1, _MAX_SKIP_COUNT)
