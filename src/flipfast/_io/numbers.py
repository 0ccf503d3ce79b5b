"""Converts numbers to integers: the text of the `--packed` option, and arrays of any numeric dtype."""

import re
from math import log10

from .._linalg.numerals import from_digits
from .._model.grid import Grid
from .._types import Array
from ..errors import BoardError

NUMBER_PATTERN = re.compile(
    r"(?P<hexadecimal>0[xX][0-9a-fA-F]+)|[0-9]+(?P<fraction>\.0+)?"
    r"|(?P<mantissa>[0-9](?:\.[0-9]{1,40})?)(?P<marker>[eE]\+?)(?P<exponent>[0-9]{1,3})"
)
_MAX_UNROUNDED_DIGITS = 5  # Excel and printf round to 6 or more significant digits by default.
_EXACT_LIMIT_OF_R = 10**15  # R writes 15 significant digits.
_EXACT_LIMIT_OF_FLOAT = 1 << 53
_MAX_UINT64_DIGITS = 20
_MAX_UINT64 = (1 << 64) - 1


def read_number(text: str, grid: Grid) -> int | float:
    """Parse `text` as a decimal, scientific or 0x number. `123.0` is returned as a float, which may be inexact."""
    if not (match := NUMBER_PATTERN.fullmatch(text)):
        raise BoardError("with --packed, a board must be a decimal or 0x-prefixed hexadecimal integer")
    if (notation := match.lastgroup) == "exponent":
        return _parse_scientific(match)
    if notation:
        return int(text, 16) if notation == "hexadecimal" else float(text)
    if len(text) == grid.cell_count > 2 and not text.strip("01") and grid.states < 10:
        is_out_of_range = grid.cell_count - 1 >= grid.cell_count * log10(grid.states)
        if is_out_of_range or text.startswith("0"):
            raise BoardError("the value is a board's cells, not a packed integer; omit --packed")
    return from_digits(bytes(map(int, text)), 10) if len(text) > 500 else int(text)


def _parse_scientific(match: re.Match[str]) -> int:
    """Return the exact value of `match`. Raise BoardError if its writer may have rounded it.

    Omitted digits are treated as zeros only in the formats of lossless writers: R's `1e+05`, which R uses only where it
    is shorter than the decimal, and Java's `1.0E7`.
    """
    digits = match["mantissa"].replace(".", "")
    omitted_count = int(match["exponent"]) + 1 - len(digits)
    value, remainder = divmod(int(digits) * 10 ** int(match["exponent"]), 10 ** (len(digits) - 1))
    if remainder:
        raise BoardError("a packed board must be an integer")
    is_from_r = (
        match["marker"] == "e+"
        and len(digits) <= _MAX_UNROUNDED_DIGITS
        and not digits.endswith("0")
        and value < _EXACT_LIMIT_OF_R
        and len(match[0]) < len(str(value))
    )
    is_exact = omitted_count <= 0 or is_from_r or "+" not in match["marker"]
    if not is_exact or value >= _EXACT_LIMIT_OF_FLOAT:
        raise BoardError("a number in scientific notation may have lost digits; write every digit of a packed board")
    return int(value)


def read_decimals(data: Array, starts: Array, ends: Array, grid: Grid) -> "Array | None":
    """Parse each `data[starts[i]:ends[i]]` as uint64. Return None if `read_number` could differ on any of them."""
    import numpy as np

    lengths = ends - starts
    if not 0 < lengths.min() <= lengths.max() <= _MAX_UINT64_DIGITS:
        return None
    numbers = np.zeros(len(lengths), np.uint64)
    max_digits = np.zeros(len(lengths), np.uint8)
    can_overflow = lengths.max() == _MAX_UINT64_DIGITS
    for offset_from_end in range(int(lengths.max()), 0, -1):
        digits = (data.take(ends - offset_from_end, mode="clip") - np.uint8(ord("0"))) * (lengths >= offset_from_end)
        if offset_from_end == 1 and can_overflow and (numbers > (_MAX_UINT64 - digits.astype(np.uint64)) // 10).any():
            return None
        numbers *= 10
        numbers += digits
        np.maximum(max_digits, digits, out=max_digits)
    can_be_cells = (lengths == grid.cell_count) & (max_digits <= 1)
    return None if max_digits.max() > 9 or can_be_cells.any() else numbers


def as_integers(values: Array, limit: int, dtype: str) -> Array:
    """Return `values` as the signed integer type `dtype`. Each value outside `range(limit)` becomes negative."""
    import numpy as np

    if values.dtype.kind in "iu" and values.view(values.dtype.str.replace("i", "u")).max(initial=0) < limit:
        return values.astype(dtype)
    if limit == 2 and np.count_nonzero(is_one := values == 1) + np.count_nonzero(values == 0) == values.size:
        return np.asarray(is_one.view(np.int8), dtype)  # NumPy compares several times faster than it converts.
    with np.errstate(invalid="ignore", over="ignore"):
        integers: Array = np.real(values).astype(dtype)
        np.putmask(integers, (integers != values) | (integers < 0) | (integers > limit - 1), -1)
    return integers
