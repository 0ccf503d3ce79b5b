"""Test the names of polars results: `with_columns` overwrites any column that has the name of a result."""

import polars as pl
import pytest

from flipfast import FLIP_GAME

FRAME = pl.DataFrame({"start": [0xC800, None]})

pytestmark = [
    pytest.mark.io,
    pytest.mark.parametrize("boards", [pl.col("start"), FRAME["start"]], ids=["expression", "series"]),
]


def test_bulk_call_results_do_not_replace_board_column(boards):
    result = FRAME.with_columns(FLIP_GAME.min_flips_many(boards), FLIP_GAME.best_moves_many(boards))
    assert result.to_dict(as_series=False) == {"start": [0xC800, None], "flips": [1, None], "moves": [0x8000, None]}
    result = FRAME.with_columns(*FLIP_GAME.solve_many(boards))
    assert result.to_dict(as_series=False) == {"start": [0xC800, None], "flips": [1, None], "mask": [0x8000, None]}


def test_pack_and_apply_many_keep_input_name(boards):
    assert FRAME.select(FLIP_GAME.pack(boards)).columns == ["start"]
    assert FRAME.select(FLIP_GAME.apply_many(boards, 0x8000)).to_dict(as_series=False) == {"start": [0, None]}
