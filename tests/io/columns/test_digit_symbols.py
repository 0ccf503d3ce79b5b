"""Test puzzles whose `symbols` are digits, where a numeric cell is ambiguous between a symbol and a state."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from flipfast import BoardError, Puzzle

pytestmark = pytest.mark.io

DIGIT_SYMBOL_PUZZLE = Puzzle(4, 4, target="off", toggle="square", states=4, symbols="1234")
ALL_ONES = [[1] * 4] * 4


@pytest.mark.parametrize("cells", [ALL_ONES, np.array(ALL_ONES), np.array(ALL_ONES, "u1"), np.ones(16)], ids=type)
def test_min_flips_rejects_numeric_cells_with_digit_symbols(cells):
    flat_cells = np.ravel(cells)
    DIGIT_SYMBOL_PUZZLE.min_flips_many(DIGIT_SYMBOL_PUZZLE.unpack([0]).reshape(1, 16))
    with pytest.raises(BoardError, match="a symbol and a state"):
        DIGIT_SYMBOL_PUZZLE.min_flips(cells)
    for column in (
        [cells],
        flat_cells[None],
        pa.array([flat_cells]),
        pd.DataFrame([flat_cells]),
        pl.DataFrame(flat_cells[None]),
        ["1" * 16, cells],
    ):
        with pytest.raises(BoardError, match="a symbol and a state"):
            DIGIT_SYMBOL_PUZZLE.min_flips_many(column)


def test_min_flips_reads_digit_text_as_symbols():
    assert DIGIT_SYMBOL_PUZZLE.min_flips("1111/1111/1111/1111") == DIGIT_SYMBOL_PUZZLE.min_flips([["1"] * 4] * 4) == 0
    assert DIGIT_SYMBOL_PUZZLE.min_flips("1331/3223/3223/1331") == 48


@pytest.mark.parametrize(("side_length", "symbols"), [(4, "1234"), (7, "1234"), (4, "10"), (9, "10")])
def test_min_flips_many_accepts_unpack_and_random_results(bind_backend, side_length, symbols):
    puzzle = bind_backend(Puzzle(side_length, side_length, target="off", states=len(symbols), symbols=symbols))
    boards = puzzle.random(5, flips=3, seed=0)
    cells = puzzle.unpack(boards)
    assert cells.max() < len(symbols)
    for column in boards, cells, list(cells), iter(cells), puzzle.apply_many(cells, 0), cells.reshape(5, -1):
        assert puzzle.min_flips_many(column).tolist() == [3] * 5
    assert puzzle.min_flips(cells[0]) == 3


def test_min_flips_many_detects_digit_symbols_parsed_as_numbers():
    with pytest.raises(BoardError, match="Read the column as text"):
        Puzzle(1, 2, target="off", states=4, symbols="1234").min_flips_many([12, 34, 44], errors="coerce")
