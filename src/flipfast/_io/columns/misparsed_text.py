"""Detects two mistakes that affect a whole column, and that `errors="coerce"` must therefore not hide.

The first is 0/1 text that a CSV or JSON reader has parsed as numbers: 0000000000001011 as 1011. An out-of-range number
of only 0s and 1s adds 1 to a score, and a valid board with other digits subtracts 1. A single outlier such as -1 or 999
therefore does not decide the result.

The second is lists of presses that are passed as masks. It is reported if they outnumber the valid masks in a sample.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ..._model.grid import ButtonIndexGrid, Grid, PressListGrid
from ...errors import Advice, BoardError
from ..board import is_board, is_integer
from ..messages import add_error_index, format_value
from ..text import get_symbols
from . import Column, iter_aligned_blocks
from .block import Block

_PACKED_THRESHOLD = -16
_MISPARSED_THRESHOLD = 1024
_MAX_SAMPLED_MASKS = 256
_PRESS_LISTS_ADVICE = Advice(python="Pass lists of presses as press_lists=")


class MisparsedTextDetector:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._row_count = 0
        self._score = 0
        has_text_form = not isinstance(grid, ButtonIndexGrid | PressListGrid)
        self._digits = "".join(filter(str.isdecimal, get_symbols(grid))) if has_text_form else ""
        self._first_misparsed: tuple[int, Any] | None = None

    @property
    def _is_decided(self) -> bool:
        return not _PACKED_THRESHOLD < self._score < _MISPARSED_THRESHOLD

    def scan_block(self, block: Block) -> None:
        """Update the score with the non-null rows of `block`, which is the next block of the column."""
        import numpy as np

        rows = np.flatnonzero(block.get_validity_mask())
        for row_group in np.split(rows, [32, 2048]):  # The first 32 rows nearly always reach a threshold.
            if not self._is_decided:
                for row, value in zip(row_group.tolist(), block.get_values(row_group), strict=True):
                    self._update_score(self._row_count + row, value)
        self._row_count += block.length

    def _update_score(self, row: int, value: Any) -> None:
        if self._is_decided:
            return
        if not _has_only_digits(value, self._digits):
            self._score -= is_board(value, self._grid)
        elif self._is_out_of_range(int(value)):
            self._score += 1
            self._first_misparsed = self._first_misparsed or (row, value)

    def _is_out_of_range(self, number: int) -> bool:
        """Return whether `number` is too large for a packed board, but has at most `cell_count` digits."""
        cell_count = min(self._grid.cell_count, 4096)
        # The upper bound is inclusive, because a float may round up to one more digit.
        return bool(self._grid.states**cell_count <= number <= 10**cell_count)

    def check_column(self, column: Column) -> None:
        """Raise BoardError if `column` is misparsed text. For an iterator, first call `scan_block` on every block."""
        for (block,) in iter_aligned_blocks([column], 1 << 16) if column.length else ():
            self.scan_block(block)
            if self._is_decided:
                break
        # If all ten digits are cell symbols, every number resembles cells, so no error is raised.
        if self._first_misparsed and self._score > 0 and len(self._digits) < 10:
            row, value = self._first_misparsed
            reason = (
                f"{format_value(value)} is not a packed {self._grid} {self._grid.argument_name}. The column's "
                "decimal digits resemble cells, as when a CSV or JSON reader parses 0000000000001011 as 1011, so "
                "values in range are misread too. Read the column as text"
            )
            raise add_error_index(BoardError(reason), row, self._grid.argument_name)


def _has_only_digits(value: Any, digits: str) -> bool:
    """Return whether `value` is an integer or an integral float whose decimal form uses only `digits`."""
    import numpy as np

    if isinstance(value, float | np.floating):  # Only the first 15 digits of a float are reliable.
        return value.is_integer() and not f"{value:.14e}".partition("e")[0].strip(digits + ".")
    return is_integer(value) and int(value).bit_length() < 10_000 and not str(value).strip(digits)


def reject_press_lists(masks: Column, button_grid: Grid) -> None:
    """Raise BoardError if the first non-null rows of `masks` hold more lists of presses than valid masks."""
    mask_count = 0
    press_lists = []
    for row, value in islice(_iter_samples(masks), _MAX_SAMPLED_MASKS):
        if is_board(value, button_grid):
            mask_count += 1
        elif _resembles_press_list(value, button_grid):
            press_lists.append((row, value))
    if len(press_lists) > mask_count:
        row, value = press_lists[0]
        reason = f"{format_value(value)} is a list of presses, not a mask with a cell for each button"
        raise add_error_index(BoardError(reason, advice=(_PRESS_LISTS_ADVICE,)), row, "mask")


def _iter_samples(masks: Column) -> Iterator[tuple[int, Any]]:
    """Yield `(row, value)` for up to `_MAX_SAMPLED_MASKS` non-null rows of each block of `masks`."""
    start = 0
    for (block,) in iter_aligned_blocks([masks], 1 << 16):
        rows = block.get_validity_mask().nonzero()[0][:_MAX_SAMPLED_MASKS]
        yield from zip((start + rows).tolist(), block.get_values(rows), strict=True)
        start += block.length


def _resembles_press_list(value: Any, button_grid: Grid) -> bool:
    """Return whether `value` is a valid press list, and is unlikely to be a mask with a wrong length or state."""
    if not is_board(value, PressListGrid(*button_grid)):
        return False
    if not all(map(is_integer, value)):
        return True
    has_non_state = max(value, default=0) >= button_grid.states
    return len(value) != button_grid.cell_count and (has_non_state or len(value) <= button_grid.states)
