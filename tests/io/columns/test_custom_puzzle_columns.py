"""Test the bulk calls on pandas, polars and Arrow columns, with multi-state puzzles, holes and masks."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from flipfast import FLIP_GAME, BoardError, Puzzle

from oracle.boards import build_grid_matrix, pack_digits, unpack_digits
from oracle.breadth_first import BreadthFirstOracle

pytestmark = pytest.mark.io

MATRIX = build_grid_matrix(2, 3).astype(int)
MATRIX[1] = MATRIX[:, 1] = 0
ORACLE = BreadthFirstOracle(MATRIX, 3, [[0] * 6], absent_buttons=[1])
PUZZLE = Puzzle(2, 3, target="off", states=3, holes=[(0, 1)])
CELLS = np.array([unpack_digits(number, 6, 3) for number in range(729) if number // 81 % 3 == 0])
PACKED = [pack_digits(board, 3) for board in CELLS]
TEXTS = [f"{a}.{c}/{d}{e}{f}" for a, _, c, d, e, f in CELLS]


@pytest.mark.parametrize("make_column", [pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("boards", [PACKED, TEXTS, CELLS.tolist()], ids=["numbers", "text", "lists"])
def test_bulk_calls_match_oracle_with_states_and_holes(bind_backend, make_column, boards):
    puzzle = bind_backend(PUZZLE)
    column = make_column([*boards, None])
    flips, masks = puzzle.solve_many(column)
    moves = puzzle.best_moves_many(column)
    final_boards = puzzle.apply_many(column, masks)
    assert type(moves) is type(masks) is type(final_boards)
    assert pa.array(flips).to_pylist() == [*map(ORACLE.get_flips, CELLS), None]
    assert pa.array(moves).to_pylist() == [*(pack_digits(ORACLE.find_best_moves(board), 3) for board in CELLS), None]
    expected_boards = [
        packed_board * (ORACLE.get_flips(board) < 0) for packed_board, board in zip(PACKED, CELLS, strict=True)
    ]
    assert pa.array(final_boards).to_pylist() == [*expected_boards, None]


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
def test_pack_validates_frame_of_cells(make_frame):
    columns = {f"c{cell}": [*CELLS[:, cell].tolist(), None if cell == 4 else 0] for cell in range(6)}
    symbol_columns = {name: [None if cell is None else str(cell) for cell in cells] for name, cells in columns.items()}
    for table in columns, symbol_columns:
        assert pa.array(PUZZLE.pack(make_frame(table))).to_pylist() == [*PACKED, None]
    with pytest.raises(BoardError, match="board 0: "):
        PUZZLE.pack(
            make_frame({name: [cell] for name, cell in zip("abcdef", ["0", "", "00", "0", "0", "0"], strict=True)})
        )
    with pytest.raises(BoardError, match="must have 6 columns"):
        PUZZLE.pack(make_frame({"board": [1]}))
    with pytest.raises(BoardError, match="out of order"):
        PUZZLE.pack(make_frame(dict(reversed(columns.items()))))


def test_apply_many_returns_null_for_missing_or_invalid_mask():
    assert FLIP_GAME.apply_many([0, 0], pa.array([0x8000, None])).tolist() == [0xC800, None]
    assert FLIP_GAME.apply_many(pd.Series([0, 0]), [0x8000, -1], errors="coerce").tolist() == [0xC800, pd.NA]


def test_apply_many_aligns_masks_after_reparse(use_small_blocks):
    press_counts = np.random.default_rng(0).integers(0, 2, 2000)
    boards = ["bwwb/bbwb/bwwb/bwww", 0x9D98, [0] * 16, "1001110110011000"] * 500
    expected = np.array([0x9D98, 0x9D98, 0, 0x9D98] * 500) ^ (press_counts * 0xC800)
    assert FLIP_GAME.apply_many(iter(boards), press_counts * 0x8000).tolist() == expected.tolist()


def test_apply_many_checks_range_of_native_dtype_masks():
    with pytest.raises(BoardError, match="mask 1: "):
        Puzzle(5, 5, target="off").apply_many([0, 0], np.array([0, 2**25], np.uint32))


def test_apply_many_rejects_masks_with_different_index():
    with pytest.raises(ValueError, match="different indexes"):
        FLIP_GAME.apply_many(pd.Series([0, 1]), pd.Series([0, 1], index=[1, 0]))


def test_apply_many_expression_accepts_scalar_mask_but_not_list():
    frame = pl.LazyFrame({"board": TEXTS[:2]})
    assert frame.select(PUZZLE.apply_many(pl.col("board"), 1)).collect()["board"].to_list() == [31, 32]
    with pytest.raises(TypeError, match="deferred"):
        PUZZLE.apply_many(pl.col("board"), [1, 1])
