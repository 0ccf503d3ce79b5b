"""Registers a puzzle's bulk methods as DuckDB functions, which take and return pyarrow columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa


def register_functions(connection: Any, puzzle: Any, prefix: str) -> None:
    """Create the three SQL functions of `puzzle` on `connection`, with `prefix` before each name."""

    # DuckDB already calls a function from a thread on each core, so each call passes `threads=1`.
    def compute_min_flips(boards: Any) -> Any:
        return _to_array(puzzle.min_flips_many(_read_boards(boards), threads=1), pa.int32())

    def solve_boards(boards: Any) -> Any:
        flips, buttons = puzzle.solve_many(_read_boards(boards), mask_format="buttons", threads=1)
        fields = [_to_array(flips, pa.int32()), _to_array(buttons, pa.list_(pa.int32()))]
        return pa.StructArray.from_arrays(fields, ["flips", "buttons"], mask=fields[0].is_null())

    def validate_boards(boards: Any) -> Any:
        return _to_array(puzzle.validate_many(_read_boards(boards), threads=1), pa.string())

    functions: list[tuple[str, Callable[[Any], Any], str]] = [
        ("min_flips", compute_min_flips, "INTEGER"),
        ("solve", solve_boards, "STRUCT(flips INTEGER, buttons INTEGER[])"),
        ("validate_board", validate_boards, "VARCHAR"),
    ]
    for name, function, return_type in functions:
        function.__annotations__.clear()  # DuckDB accepts any type for a parameter that has no annotation.
        connection.create_function(prefix + name, function, None, return_type, type="arrow", null_handling="special")


def _read_boards(boards: Any) -> Any:
    """Return the column `boards` in a type that the puzzle reads. DuckDB exports a HUGEINT as a decimal."""
    if not (pa.types.is_decimal(boards.type) and boards.type.scale == 0):
        return boards
    integers = np.array([int(board or 0) for board in boards.to_pylist()], object)
    return np.ma.masked_array(integers, np.asarray(boards.is_null()))


def _to_array(column: Any, data_type: Any) -> Any:
    """Return the chunked or masked array `column` as one pyarrow array of `data_type`."""
    if isinstance(column, np.ndarray):
        return pa.array(column.tolist(), data_type)
    return column.combine_chunks().cast(data_type)
