import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import flipfast
from flipfast import BoardError, Puzzle

from oracle.boards import build_grid_matrix
from oracle.elimination import EliminationOracle
from oracle.flip_game import draw_flip_game_boards, tabulate_flip_game

pytestmark = pytest.mark.io

FLIPS, MASKS = tabulate_flip_game()
BOARDS = draw_flip_game_boards(1200)


@pytest.fixture(scope="module", autouse=True)
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster, Client(cluster):
        yield


def test_solve_many_matches_oracle_after_dask_parquet_round_trip(tmp_path):
    puzzle = Puzzle(3, 3, target="on", toggle="diagonal", wrap=True, symbols=".#")
    oracle = EliminationOracle(build_grid_matrix(3, 3, "diagonal", True), "on")
    texts = [None, *map(puzzle.format, range(512))]
    dd.from_pandas(pd.DataFrame({"board": texts}), npartitions=4).to_parquet(tmp_path / "in")

    frame = dd.read_parquet(tmp_path / "in")
    flips, mask = puzzle.solve_many(frame["board"])
    assert (type(flips), flips.name, flips.dtype, mask.dtype) == (dd.Series, "board", "Int8", "UInt16")
    frame.assign(flips=puzzle.min_flips_many(frame["board"]), mask=mask).to_parquet(tmp_path / "out")
    result = pd.read_parquet(tmp_path / "out").sort_index()
    assert result.iloc[0].isna().all()
    expected = [oracle.find_optimum(board) for board in range(512)]
    assert list(zip(result["flips"][1:], result["mask"][1:], strict=True)) == expected


@pytest.mark.parametrize("should_persist", [False, True])
def test_min_flips_many_reads_goals_from_second_data_set_on_cluster(tmp_path, should_persist):
    for name, columns in {"board": {"board": BOARDS, "id": 0, "level": 0}, "goal": {"goal": BOARDS ^ 0xC800}}.items():
        dd.from_pandas(pd.DataFrame(columns), npartitions=4).to_parquet(tmp_path / name)
    boards, goals = (dd.read_parquet(tmp_path / name)[name] for name in ("board", "goal"))
    flips = flipfast.min_flips_many(boards, goals=goals.persist() if should_persist else goals)
    assert flips.compute().tolist() == [1] * len(BOARDS)


def test_min_flips_many_reports_invalid_row_of_dask_input():
    series = dd.from_pandas(pd.Series([0, 1, 2, 3, -4, 5], index=list("abcdef")), npartitions=2)
    lazy_flips = flipfast.min_flips_many(series)
    with pytest.raises(BoardError, match=r"partition 1, label 'e', board 1: .*-4"):
        lazy_flips.compute()
    assert flipfast.min_flips_many(series, errors="coerce").compute().isna().tolist() == [0, 0, 0, 0, 1, 0]

    cells = np.zeros((4, 6, 4, 4), int)
    cells[3, 4, 1, 1] = 7
    with pytest.raises(BoardError, match="board 22: ") as error_info:
        flipfast.min_flips_many(da.from_array(cells, chunks=3)).compute()
    assert error_info.value.index == 22


def test_solve_many_matches_oracle_on_dask_array():
    cells = flipfast.FLIP_GAME.unpack(BOARDS)
    for boards, chunks in (BOARDS, 500), (cells.reshape(-1, 16), (500, 5)), (cells.reshape(3, 400, 4, 4), 250):
        lazy_result = flipfast.solve_many(da.from_array(boards, chunks))
        shape = flipfast.min_flips_many(boards).shape
        for field, expected in zip(
            lazy_result, (FLIPS[BOARDS].reshape(shape), MASKS[BOARDS].reshape(shape)), strict=True
        ):
            assert (type(field), field.shape, field.dtype) == (da.Array, expected.shape, expected.dtype)
            np.testing.assert_array_equal(field.compute(), expected, strict=True)
    masked_boards = da.ma.masked_equal(da.from_array(np.array([0, -1, 1]), 2), -1)
    assert flipfast.min_flips_many(masked_boards).compute().tolist() == [0, None, -1]


def test_pack_reads_dask_frame_of_cells():
    frame = dd.from_pandas(pd.DataFrame(flipfast.FLIP_GAME.unpack(BOARDS).reshape(-1, 16)), npartitions=3)
    assert flipfast.FLIP_GAME.pack(frame).compute().tolist() == BOARDS.tolist()


@pytest.mark.skipif(not hasattr(dd.DataFrame, "optimize"), reason="this Dask does not merge filters")
def test_min_flips_many_suggests_coerce_for_invalid_row_removed_by_dask_filter():
    frame = dd.from_pandas(pd.DataFrame({"b": [-1, 0x9D98]}), npartitions=1)
    filtered_frame = frame[frame["b"] >= 0]
    with pytest.raises(BoardError, match=r'merges filters.*errors="coerce"'):
        filtered_frame[flipfast.min_flips_many(filtered_frame["b"]) > 0].compute()
    assert filtered_frame[flipfast.min_flips_many(filtered_frame["b"], errors="coerce") > 0].compute()[
        "b"
    ].tolist() == [0x9D98]


def test_solve_many_does_not_nest_threads_in_dask_scheduler(monkeypatch):
    monkeypatch.setattr("flipfast._threads.get_default_thread_count", lambda: pytest.fail("nested threads"))
    boards = da.from_array(BOARDS.repeat(4000), -1)
    assert flipfast.solve_many(boards).flips.compute(scheduler="threads")[::4000].tolist() == FLIPS[BOARDS].tolist()
