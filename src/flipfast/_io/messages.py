"""Builds the error messages that several input formats share."""

import reprlib
from math import isqrt

from .._model.grid import Grid, MatrixGrid
from ..errors import Advice, BoardError

SINGLE_BOARD_HINT = "for one board, call min_flips or solve"
SINGLE_BOARD_ADVICE = Advice(python=SINGLE_BOARD_HINT.capitalize())
PACKED_OPTION_ADVICE = Advice(command="If the boards are packed integers, pass --packed")

_TRANSPOSE_HINT = "The matrix must have a row for each button and a column for each cell, so it may need transposing"


class _ShortRepr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxstring = self.maxother = 60
        self.maxlevel = 2

    def repr_int(self, x: int, level: int) -> str:
        """Override the hook that `reprlib` calls for an int, because `repr` raises ValueError for a very long one."""
        return repr(x) if x.bit_length() <= 128 else f"<an integer of {x.bit_length()} bits>"


def format_value(value: object) -> str:
    """Return the repr of `value`, truncated to one line, with control characters escaped."""
    if type(value).__module__.startswith("numpy") and getattr(value, "size", 1000) < 1000:
        value = value.tolist()  # type: ignore[attr-defined]
    return " ".join(_ShortRepr().repr(value).splitlines())


def add_error_value(value: object, error: BoardError) -> BoardError:
    """Return a copy of `error` whose reason ends with `value`."""
    return error.replace_fields(reason=format_reason(value, error))


def format_reason(value: object, error: BoardError) -> str:
    return f"{error.reason}: {format_value(value)}"


def add_error_index(error: BoardError, index: int, argument: str) -> BoardError:
    """Return a copy of `error` for the item at `index` of a column of `argument` values."""
    return error.replace_fields(index=index, argument=argument, location=f"{argument} {index}: ")


def make_length_error(operand_grid: Grid, boards_shape: tuple[int, ...], operand_shape: tuple[int, ...]) -> ValueError:
    name = operand_grid.argument_name
    return ValueError(
        f"there must be one {name}, or one for each board: boards has shape {boards_shape}, and {name}s has shape "
        f"{operand_shape}"
    )


def format_count(count: int, unit: str) -> str:
    """Return `count` followed by `unit`, which is plural unless `count` is 1."""
    return f"{count} {unit}{'s' * (count != 1)}"


def make_shape_error(row_count: int, col_count: int, grid: Grid) -> BoardError:
    return BoardError(
        f"the board is {row_count}x{col_count}, not {grid}", advice=_make_size_advice(row_count, col_count, grid)
    )


def make_cell_count_error(cell_count: int, grid: Grid) -> BoardError:
    side = isqrt(cell_count)
    rows, cols = (str(side), str(side)) if side * side == cell_count else ("rows", "cols")
    reason = f"the board has {format_count(cell_count, 'cell')}, not the {grid.cell_count} of a {grid} board"
    return BoardError(reason, advice=_make_size_advice(rows, cols, grid) if cell_count else ())


def make_row_length_error(row_index: int, cell_count: int, grid: Grid) -> BoardError:
    return BoardError(f"row {row_index} (counting from 0) has {format_count(cell_count, 'cell')}, not {grid.col_count}")


def _make_size_advice(rows: int | str, cols: int | str, grid: Grid) -> tuple[Advice, ...]:
    """Return advice for a `rows` by `cols` board that does not fit `grid`. Goals, masks and graphs get none."""
    if type(grid) is MatrixGrid:
        return (Advice(_TRANSPOSE_HINT, _TRANSPOSE_HINT),)
    if type(grid) is not Grid:
        return ()
    python = f"To solve that size, use Puzzle({rows}, {cols}, target=...)"
    return (Advice(python, f"To solve that size, use --size {str(rows).upper()}x{str(cols).upper()} --target ..."),)
