"""Inference of each board's puzzle for `--size each`.

A board's shape key is its text with every cell except holes replaced by 0, such as `000/0.0`. Boards with equal shape
keys have the same puzzle, so they are solved in one call.
"""

import re
from argparse import Namespace
from functools import lru_cache

import numpy as np

from .. import BoardError, Puzzle
from .._io.messages import add_error_value
from .._io.text import SEPARATORS, check_shape, replace_booleans, replace_decimal_states, split_rows
from .._model.grid import HOLE_SYMBOL, Grid
from .._types import Array
from .options import get_puzzle_options

_MAX_CACHED_PUZZLES = 32
_EXPLICIT_SINGLE_ROW = re.compile(r"\s*\[\s*\[.*\]\s*\]\W*|[^/]*/\s*")  # Matches `[[0, 0]]` and `00/`.
_DECIMAL_CELLS = re.compile(r"[^0.]*0\.0*[ \t,]+(0\.0*([^0.]+|$))+")  # In `0.0, 0.0`, the points are not holes.
_DECIMAL_STATE = r"[0-9][0-9]|\+0*1"  # Matches part of 12 or 1.2e+01.
_CELL_SEPARATOR = r"[0-9.][\"']*[ ,\t;][ \t\"']*[0-9.]"
_NO_ROWS_MESSAGE = "with --size each, a board must have separate rows, as in 010/111 or [[0, 1, 0], [1, 1, 1]]"


class PuzzleCache:
    """An LRU cache of puzzles by shape and holes. `shape_key_table` translates UTF-8 text to shape keys."""

    def __init__(self, arguments: Namespace) -> None:
        if arguments.packed or getattr(arguments, "cells", None):
            arguments.usage_error(
                "--size each requires boards with separate rows, so it cannot be combined with --packed or --cells"
            )
        self._options = get_puzzle_options(arguments)
        self._grid = Grid(1, 1, arguments.symbols, arguments.states or 2)
        self._get_cached_puzzle = lru_cache(_MAX_CACHED_PUZZLES)(self._make_puzzle)
        preserved_bytes = (SEPARATORS + ("" if HOLE_SYMBOL in (arguments.symbols or "") else HOLE_SYMBOL)).encode()
        # UTF-8 continuation bytes map to quotes, which the parser ignores, so a character is one cell.
        replacements = b"0" * 128 + b"'" * 64 + b"0" * 64
        self.shape_key_table = bytes(byte if byte in preserved_bytes else replacements[byte] for byte in range(256))

    def needs_normalizing(self, data: bytes) -> bool:
        """Return False if `normalize_lines` cannot change any board in the UTF-8 text `data`."""
        markers = b"eE ,\t;" if self._grid.states > 10 else b"eE"  # Every boolean literal contains e or E.
        return any(marker in data for marker in markers)

    def normalize_lines(self, lines: list[str]) -> list[str]:
        """Return `lines` with one symbol for each boolean and each delimited decimal state, as shape keys require."""
        text = "\r".join(lines)
        if (normalized_text := replace_booleans(text, self._grid)) != text:
            lines = normalized_text.split("\r")
        if self._grid.states <= 10 or not re.search(_CELL_SEPARATOR, text):
            return lines
        return [
            replace_decimal_states(line, self._grid)
            if re.search(_DECIMAL_STATE, line) and re.search(_CELL_SEPARATOR, line)
            else line
            for line in lines
        ]

    def get_puzzle(self, shape_key: bytes, board: object) -> Puzzle:
        """Return the puzzle for `shape_key`, or raise a BoardError that quotes `board`."""
        try:
            if not has_row_separators(shape_key):
                raise BoardError(_NO_ROWS_MESSAGE)
            rows = _split_shape_key(shape_key.decode())
            check_shape(rows, grid := Grid(len(rows), len(rows[0])))
            holes = tuple(
                divmod(index, grid.col_count) for index, cell in enumerate("".join(rows)) if cell == HOLE_SYMBOL
            )
            return self._get_cached_puzzle(*grid.shape, holes)
        except BoardError as error:
            raise add_error_value(board, error) from None
        except ValueError as error:
            raise add_error_value(board, BoardError(str(error))) from None

    def _make_puzzle(self, row_count: int, col_count: int, holes: tuple[tuple[int, int], ...]) -> Puzzle:
        return Puzzle.from_dict(self._options | {"rows": row_count, "cols": col_count, "holes": holes})


def has_row_separators(shape_key: bytes) -> bool:
    """Return whether `shape_key` has several rows, or is explicitly one row."""
    try:
        row_count = len(_split_shape_key(text := shape_key.decode()))
    except BoardError:  # An empty field is reported later, when the line is parsed as a board.
        return True
    return row_count > 1 or (row_count == 1 and bool(_EXPLICIT_SINGLE_ROW.fullmatch(text)))


def _split_shape_key(shape_key: str) -> list[str]:
    """Return the rows of `shape_key`. `0/0/0` is one column, but `0;0;0` and `0|0|0` are one row."""
    col_count = 1 if "/" in shape_key and "\n" not in shape_key.strip() else 2
    return split_rows(shape_key, Grid(1, col_count, hole_mask=not _DECIMAL_CELLS.fullmatch(shape_key)))


def group_rows(codes: Array) -> list[Array]:
    """Return a list whose item i holds the ascending indices at which `codes` equals i."""
    order = codes.astype(np.min_scalar_type(len(codes))).argsort(kind="stable")  # The narrowest dtype sorts fastest.
    return np.split(order, np.bincount(codes).cumsum()[:-1])
