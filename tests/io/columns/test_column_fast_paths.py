"""Test that valid input bypasses the single-board reader, and that a repeated small call reuses its kernels."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from flipfast import FLIP_GAME
from flipfast._io import libraries

from oracle.flip_game import draw_flip_game_boards, tabulate_flip_game

pytestmark = pytest.mark.io

BOARDS = draw_flip_game_boards(300)
CELLS = FLIP_GAME.unpack(BOARDS)
TEXTS = [FLIP_GAME.format(board) for board in BOARDS]
COLUMNS = [BOARDS, BOARDS.astype(">i8"), BOARDS.astype(float), BOARDS.tolist(), CELLS, CELLS.astype("f4"), TEXTS]
COLUMNS += [CELLS.tolist(), np.array(TEXTS), pd.Series(BOARDS), pd.Series(TEXTS), pa.array(TEXTS), pl.Series(TEXTS)]
COLUMNS += [np.array(TEXTS, "T"), np.array(TEXTS[::-1], "T")[::-1]]


def fail_if_called(*_):
    pytest.fail("the general path was used")


@pytest.mark.parametrize("boards", COLUMNS, ids=lambda boards: type(boards).__name__)
def test_solve_many_reuses_kernels_and_skips_reparse(bind_backend, kernels, boards, monkeypatch):
    # A codec binds its parser type when it is created, so patch `kernels` before creating the puzzle.
    constructors = {name: Mock(wraps=getattr(kernels, name)) for name in ("BitParser", "NullParser", "make_bit_solver")}
    for name, constructor in constructors.items():
        monkeypatch.setattr(kernels, name, constructor)
    monkeypatch.setattr("flipfast._io.columns.reparse.parse_block", fail_if_called)
    puzzle = bind_backend(FLIP_GAME)
    puzzle.solve_many(boards)
    constructors["make_bit_solver"].assert_called_once()
    is_text_or_cells = np.ndim(boards) > 1 or isinstance(np.asarray(boards)[0], str)
    assert constructors["BitParser"].call_count == is_text_or_cells

    for constructor in constructors.values():
        constructor.side_effect = fail_if_called
    for errors in "raise", "coerce":  # errors="coerce" bypasses the cached fast path.
        assert np.array_equal(puzzle.solve_many(boards, errors=errors).flips, tabulate_flip_game()[0][BOARDS])


def test_single_board_calls_skip_general_reader(flip_game, kernels, monkeypatch):
    if not kernels.RELEASES_GIL:
        pytest.skip("the fallback has only the general path")
    monkeypatch.setattr("flipfast._one_board.read_board", fail_if_called)
    for board in 0x9D98, "bwwb/bbwb/bwwb/bwww", b"1001110110011000":
        assert flip_game.min_flips(board) == flip_game.solve(board).flips == 4
        assert (flip_game.is_solvable(board), flip_game.best_moves(board) & 0x8580) == (True, 0x8580)


@pytest.mark.parametrize("dtype", ["string[pyarrow]", pd.ArrowDtype(pa.string())], ids=str)
def test_pack_reads_arrow_symbol_frame_on_fast_path(flip_game, dtype, monkeypatch):
    frame = pd.DataFrame(np.where(CELLS.reshape(-1, 16), "b", "w")).astype(dtype)
    chunked_frame = pd.concat([frame[7:100], frame[:0], frame[150:]])
    expected = [*BOARDS[7:100], *BOARDS[150:]]
    with monkeypatch.context() as patch:
        patch.setattr("flipfast._io.libraries.pandas._make_symbol_block", fail_if_called)
        assert flip_game.pack(chunked_frame).tolist() == expected
    for cell in "x", "é", "bw", "", "\0", "/", "1", None:
        corrupt_frame = chunked_frame.copy()
        corrupt_frame.iloc[120, 5] = cell
        assert flip_game.pack(corrupt_frame, errors="coerce").tolist() == [*expected[:120], pd.NA, *expected[121:]]
    corrupt_frame.iloc[120, 5] = "bw"
    corrupt_frame.iloc[121, 5] = ""
    assert np.flatnonzero(flip_game.pack(corrupt_frame, errors="coerce").isna()).tolist() == [120, 121]


@pytest.mark.parametrize(("library", "make_column"), [(pd, pd.Series), (pl, pl.Series), (pa, pa.array)])
def test_min_flips_many_reports_unsupported_library_version(library, make_column, monkeypatch):
    boards = make_column([0])
    libraries._get_adapter_for_type.cache_clear()
    monkeypatch.setattr(library, "__version__", "1.2.0")
    with pytest.raises(ImportError, match=rf"requires {library.__name__} [\d.]+ or later, but .* 1\.2\.0"):
        FLIP_GAME.min_flips_many(boards)


@pytest.mark.parametrize("dtype", [pl.Int8, pl.Boolean, pl.UInt64, pl.Float32, pl.Int128], ids=str)
def test_pack_reads_polars_frame_of_mixed_dtypes(flip_game, dtype):
    frame = pl.DataFrame(CELLS.reshape(-1, 16).view("i1")).cast({"column_3": dtype})
    assert flip_game.pack(frame).to_list() == BOARDS.tolist()


@pytest.mark.parametrize("dtype", [pa.uint16(), pa.string(), pa.large_string(), pa.list_(pa.uint8(), 16)], ids=str)
def test_pack_reads_sliced_arrow_column(flip_game, dtype, use_small_blocks):
    cell_lists = CELLS.reshape(-1, 16).view("u1").tolist()
    array = pa.array(BOARDS if dtype == pa.uint16() else cell_lists if dtype.num_fields else TEXTS, dtype)
    for column in array[13:290], pa.chunked_array([array[13:100], array[100:290]]):
        assert flip_game.pack(column).to_pylist() == BOARDS[13:290].tolist()


@pytest.mark.parametrize(
    "categories", [pd.Index(TEXTS), pd.Index(TEXTS, object), pd.Index(BOARDS)], ids=lambda index: str(index.dtype)
)
def test_pack_reads_column_with_more_categories_than_rows(flip_game, categories, use_small_blocks):
    column = pd.Series(categories, dtype="category")[:140].copy()
    column[[0, 139]] = None
    assert len(column) < len(column.cat.categories)
    assert flip_game.pack(column).tolist() == [pd.NA, *BOARDS[1:139], pd.NA]
