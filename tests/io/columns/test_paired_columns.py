"""Test that `goals`, `masks` and `buttons` align with `boards` by row, for each pair of container types."""

import dask
import dask.array as da
import dask.dataframe as dd
import nanoarrow
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from flipfast import FLIP_GAME, BoardError, Puzzle

from oracle.boards import build_grid_matrix, unpack_bits
from oracle.elimination import EliminationOracle

pytestmark = pytest.mark.io

MATRIX = build_grid_matrix(3, 3, "cross", False)
BUTTON_EFFECTS = [int("".join(map(str, row)), 2) for row in np.asarray(MATRIX, int)]
BOARDS, GOALS = np.random.default_rng(0).integers(0, 512, (2, 120)).tolist()
BUTTONS = [row % 9 for row in range(120)]
ORACLE = EliminationOracle(MATRIX, "off")
FLIPS = [ORACLE.find_optimum(board ^ goal)[0] for board, goal in zip(BOARDS, GOALS, strict=True)]
PRESSED_BOARDS = [board ^ BUTTON_EFFECTS[button] for board, button in zip(BOARDS, BUTTONS, strict=True)]


def make_chunked_array_factory(chunk_length):
    return lambda rows: pa.chunked_array(
        [rows[start : start + chunk_length] for start in range(0, len(rows), chunk_length)], "int64"
    )


def make_masked_array(rows):
    return np.ma.array([-1 if row is None else row for row in rows], mask=[row is None for row in rows])


NULLABLE_CONTAINERS = {
    "masked": make_masked_array,
    "pandas": lambda rows: pd.Series(rows, dtype="Int64"),
    "floats": lambda rows: pd.Series(rows, dtype=float),
    "objects": lambda rows: pd.Series(rows, dtype=object),
    "categories": lambda rows: pd.Series(rows, dtype="category"),
    "polars": pl.Series,
    "chunks": make_chunked_array_factory(50),
    "nanoarrow": lambda rows: nanoarrow.Array(make_chunked_array_factory(7)(rows)),
}
CONTAINERS = {"list": list, "iterator": iter, "array": np.array, **NULLABLE_CONTAINERS}


def parametrize_containers(argument_name, containers):
    return pytest.mark.parametrize(argument_name, containers.values(), ids=containers)


def to_list(column):
    if isinstance(column, pd.Series):
        return [None if value is pd.NA else value for value in column.tolist()]
    if isinstance(column, np.ndarray):
        return column.tolist()
    return pa.chunked_array(column).to_pylist()


def replace_rows(rows, changes):
    return [changes.get(index, row) for index, row in enumerate(rows)]


def make_cells(boards):
    return np.array([unpack_bits(board, 9) for board in boards])


@pytest.fixture
def puzzle(bind_backend, use_small_blocks):
    return bind_backend(Puzzle(3, 3, target="on"))


@pytest.fixture(autouse=True)
def synchronous_dask_scheduler():
    with dask.config.set(scheduler="synchronous"):
        yield


@parametrize_containers("make_second", CONTAINERS)
def test_bulk_calls_pair_columns_of_any_container_types(puzzle, make_second):
    for make_first in CONTAINERS.values():
        flips = puzzle.min_flips_many(make_first(BOARDS), goals=make_second(GOALS), threads=2)
        assert to_list(flips) == FLIPS
        assert to_list(puzzle.apply_many(make_first(BOARDS), buttons=make_second(BUTTONS))) == PRESSED_BOARDS
        masks = to_list(puzzle.solve_many(make_first(BOARDS), goals=make_second(GOALS)).mask)
        assert to_list(puzzle.apply_many(make_first(BOARDS), make_second(masks))) == GOALS


@parametrize_containers("make_first", CONTAINERS)
def test_bulk_calls_broadcast_scalar_goal_and_button(puzzle, make_first):
    expected = [ORACLE.find_optimum(board ^ 5)[0] for board in BOARDS]
    assert to_list(puzzle.min_flips_many(make_first(BOARDS), goals=np.uint8(5))) == expected
    expected = [board ^ BUTTON_EFFECTS[0] for board in BOARDS]
    assert to_list(puzzle.apply_many(make_first(BOARDS), buttons=np.array(0))) == expected


@parametrize_containers("make_second", NULLABLE_CONTAINERS)
def test_bulk_calls_propagate_nulls_from_either_column(puzzle, make_second):
    for make_first in NULLABLE_CONTAINERS.values():
        boards = replace_rows(BOARDS, {3: None, 70: None})
        nulls = {70: None, 119: None}
        flips = puzzle.min_flips_many(make_first(boards), goals=make_second(replace_rows(GOALS, nulls)))
        assert to_list(flips) == replace_rows(FLIPS, {3: None, **nulls})
        pressed_boards = puzzle.apply_many(make_first(boards), buttons=make_second(replace_rows(BUTTONS, nulls)))
        assert to_list(pressed_boards) == replace_rows(PRESSED_BOARDS, {3: None, **nulls})


@parametrize_containers("make_second", CONTAINERS)
def test_bulk_calls_report_first_invalid_row_and_its_argument(puzzle, make_second):
    boards = replace_rows(BOARDS, {81: 600})
    goals = replace_rows(GOALS, {80: 512, 100: -1})
    with pytest.raises(BoardError, match=r"^goal 80: .*512") as caught:
        puzzle.min_flips_many(boards, goals=make_second(goals), threads=2)
    assert caught.value.index == 80
    with pytest.raises(BoardError, match=r"^board 80: "):
        puzzle.min_flips_many(goals, goals=make_second(boards))
    for invalid_button in -1, 9:
        with pytest.raises(BoardError, match=r"^button 4: "):
            puzzle.apply_many(BOARDS, buttons=make_second(replace_rows(BUTTONS, {4: invalid_button})))
    flips = puzzle.min_flips_many(boards, goals=make_second(goals), errors="coerce")
    assert to_list(flips) == replace_rows(FLIPS, dict.fromkeys([80, 81, 100]))


@pytest.mark.parametrize(
    "goals",
    [1.5, True, np.zeros((120, 8)), pa.array([True] * 120), pd.DataFrame([[0]] * 120)],
    ids=lambda goals: type(goals).__name__,
)
def test_min_flips_many_mentions_goals_in_error_for_invalid_goal_column(puzzle, goals):
    with pytest.raises((TypeError, BoardError), match="goals"):
        puzzle.min_flips_many(BOARDS, goals=goals)


@pytest.mark.parametrize("states", [2, 3])
@parametrize_containers("make_second", CONTAINERS)
def test_apply_many_accepts_button_zero_and_rejects_locked_button(bind_backend, make_second, states):
    puzzle = bind_backend(Puzzle(1, 3, target="off", states=states, locked=[(0, 1)]))
    for _ in range(2):  # The second call may use the cached fast path.
        expected = [int("110", states), int("011", states)]
        assert puzzle.apply_many([0, 0], buttons=make_second([0, 2])).tolist() == expected
    with pytest.raises(BoardError, match=r"^button 1: position .* has no button"):
        puzzle.apply_many([0, 0], buttons=make_second([0, 1]))


@parametrize_containers("make_second", CONTAINERS)
def test_min_flips_many_rejects_goals_of_different_length(puzzle, make_second):
    for boards in BOARDS[:1], iter(BOARDS * 2), pl.Series(BOARDS[:0], dtype=pl.Int64):
        with pytest.raises(ValueError, match="one for each board"):
            puzzle.min_flips_many(boards, goals=make_second(GOALS))


def test_min_flips_many_requires_equal_pandas_indexes(puzzle):
    boards = pd.Series(BOARDS)
    goals = pd.DataFrame(make_cells(GOALS))
    assert to_list(puzzle.min_flips_many(boards[::-1], goals=goals[::-1])) == FLIPS[::-1]
    with pytest.raises(ValueError, match="different indexes"):
        puzzle.min_flips_many(boards, goals=goals[::-1])


def test_min_flips_many_accepts_goals_in_each_board_form(puzzle):
    texts = [f"{goal:09b}" for goal in GOALS]
    mixed_goals = [
        forms[row % 3] for row, forms in enumerate(zip(GOALS, texts, make_cells(GOALS).tolist(), strict=True))
    ]
    for goals in (
        texts,
        np.array(texts),
        pa.array(texts),
        mixed_goals,
        make_cells(GOALS),
        pl.DataFrame(make_cells(GOALS)),
    ):
        assert puzzle.min_flips_many(BOARDS, goals=goals).tolist() == FLIPS


def test_min_flips_many_validates_goals_with_leading_axes_and_out(puzzle):
    boards, goals = (make_cells(rows).reshape(4, 30, 3, 3) for rows in (BOARDS, GOALS))
    out = np.zeros((4, 30), np.int8)
    assert puzzle.min_flips_many(boards, goals=goals, out=out) is out
    assert out.ravel().tolist() == FLIPS
    with pytest.raises(ValueError, match="one for each board"):
        puzzle.min_flips_many(boards, goals=goals.swapaxes(0, 1))
    with pytest.raises(TypeError, match="cannot hold missing"):
        puzzle.min_flips_many(BOARDS, goals=make_masked_array(GOALS), out=out.ravel())
    with pytest.raises(ValueError, match="overlap"):
        puzzle.min_flips_many(BOARDS, goals=out.ravel(), out=out.ravel())


def test_apply_many_accepts_buttons_with_leading_axes(puzzle):
    boards = make_cells(BOARDS).reshape(4, 30, 3, 3)
    pressed_boards = puzzle.apply_many(boards, buttons=np.reshape(BUTTONS, (4, 30)))
    assert np.array_equal(pressed_boards, make_cells(PRESSED_BOARDS).reshape(4, 30, 3, 3))


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_bulk_calls_pair_polars_expressions(puzzle, engine):
    frame = pl.LazyFrame({"board": BOARDS, "goal": replace_rows(GOALS, {5: None}), "button": BUTTONS})
    frame = frame.with_columns(pl.DataFrame(make_cells(GOALS)))

    def evaluate_expression(expression, row_count=120):
        return frame.head(row_count).select(expression).collect(engine=engine).to_series().to_list()

    board_column = pl.col("board")
    expected = [ORACLE.find_optimum(board ^ 5)[0] for board in BOARDS]
    actual = evaluate_expression(puzzle.min_flips_many(board_column, goals=pl.col("goal")))
    assert actual == replace_rows(FLIPS, {5: None})
    assert evaluate_expression(puzzle.min_flips_many(board_column, goals=pl.col("^column_.*$"))) == FLIPS
    assert evaluate_expression(puzzle.apply_many(board_column, buttons=pl.col("button"))) == PRESSED_BOARDS
    for goal in 5, pl.lit(5), pl.lit("000/000/101"):
        for row_count in 0, 1, 120:
            actual = evaluate_expression(puzzle.min_flips_many(board_column, goals=goal), row_count)
            assert actual == expected[:row_count]
    assert evaluate_expression(puzzle.min_flips_many(pl.lit(5), goals=board_column)) == expected
    assert evaluate_expression(puzzle.min_flips_many(board_column, goals=pl.lit(None))) == [None] * 120
    actual = evaluate_expression(puzzle.min_flips_many(board_column, goals=board_column.first()))
    assert actual == [ORACLE.find_optimum(board ^ BOARDS[0])[0] for board in BOARDS]
    with pytest.raises(BoardError, match="goal 0: "):
        evaluate_expression(puzzle.min_flips_many(board_column, goals=pl.lit(-1)))


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_min_flips_many_pairs_polars_goals_within_groups(puzzle, engine):
    frame = pl.LazyFrame({"key": BUTTONS, "board": BOARDS, "goal": GOALS})
    flips = puzzle.min_flips_many(pl.col("board").sort(), goals=pl.col("goal"))
    expected = {}
    for key in range(9):
        pairs = zip(sorted(BOARDS[key::9]), GOALS[key::9], strict=True)
        expected[key] = [ORACLE.find_optimum(board ^ goal)[0] for board, goal in pairs]
    assert dict(frame.group_by("key").agg(flips).collect(engine=engine).rows()) == expected
    window_flips = frame.select(flips.over("key")).collect(engine=engine).to_series().to_list()
    assert {key: window_flips[key::9] for key in range(9)} == expected


def test_min_flips_many_does_not_broadcast_unknown_dask_chunks(puzzle):
    def make_unknown_length_array(rows, chunk_size):
        array = da.from_array(np.array(rows), chunk_size)
        return array[array >= 0]

    boards = make_unknown_length_array(BOARDS, 30)
    assert puzzle.min_flips_many(boards, goals=make_unknown_length_array(GOALS, 30)).compute().tolist() == FLIPS
    for short_column in make_unknown_length_array(GOALS[:30], 30), da.from_array(np.array(GOALS[:30])):
        for first_column, second_column in (boards, short_column), (short_column, boards):
            with pytest.raises(ValueError, match="different numbers of chunks"):
                puzzle.min_flips_many(first_column, goals=second_column)
    with pytest.raises(ValueError, match="one for each board"):
        puzzle.min_flips_many(boards, goals=make_unknown_length_array(GOALS[:4], 1)).compute()


@pytest.mark.parametrize("calculate_divisions", [True, False])
@pytest.mark.parametrize("extra_column_counts", [(4, 0), (0, 4), (4, 1)], ids=str)
def test_min_flips_many_reads_dask_goals_from_second_data_set(tmp_path, calculate_divisions, extra_column_counts):
    frames = []
    for name, rows, extra_count in zip(("board", "goal"), (BOARDS, GOALS), extra_column_counts, strict=True):
        frame = pd.DataFrame({name: rows} | {f"extra{index}": 0 for index in range(extra_count)})
        dd.from_pandas(frame, npartitions=8).to_parquet(tmp_path / name)
        frames.append(dd.read_parquet(tmp_path / name, calculate_divisions=calculate_divisions))
    flips = Puzzle(3, 3, target="on").min_flips_many(frames[0]["board"], goals=frames[1]["goal"])
    assert to_list(flips.compute()) == FLIPS
    assert to_list(frames[0].assign(flips=flips).compute()["flips"].sort_index()) == FLIPS


def test_min_flips_many_aligns_dask_goals_with_duplicate_index():
    frame = pd.DataFrame({"board": BOARDS, "goal": GOALS}, index=BUTTONS)
    frame = dd.from_pandas(frame, npartitions=4, sort=False)
    flips = Puzzle(3, 3, target="on").min_flips_many(frame["board"], goals=frame["goal"])
    assert to_list(frame.assign(flips=flips).compute()["flips"]) == FLIPS


def test_bulk_calls_pair_dask_arrays(puzzle):
    array_factories = np.array, make_cells, lambda rows: make_cells(rows).reshape(-1, 3, 3)
    for make_first in array_factories:
        boards = da.from_array(make_first(BOARDS), 50)
        for make_second in array_factories:
            assert puzzle.min_flips_many(boards, goals=da.from_array(make_second(GOALS), 7)).compute().tolist() == FLIPS
        actual = puzzle.apply_many(boards, buttons=da.from_array(np.array(BUTTONS), 9)).compute().tolist()
        assert actual == PRESSED_BOARDS
        assert puzzle.min_flips_many(boards, goals=GOALS[0]).compute()[0] == FLIPS[0]
    goals = da.ma.masked_less(da.from_array(np.array(replace_rows(GOALS, {60: -1, 110: 512}))), 0)
    with pytest.raises(BoardError, match=r"^goal 110: "):
        puzzle.min_flips_many(boards, goals=goals).compute()
    flips = puzzle.min_flips_many(boards, goals=goals, errors="coerce")
    assert flips.compute().tolist() == replace_rows(FLIPS, {60: None, 110: None})
    with pytest.raises(ValueError, match="one for each board"):
        puzzle.min_flips_many(boards, goals=goals[1:])


def test_bulk_calls_pair_dask_series_and_frames(puzzle):
    boards = dd.from_pandas(pd.Series(BOARDS, name="start"), npartitions=3)
    for goals in pd.Series(GOALS), pd.Series([f"{goal:09b}" for goal in GOALS]), pd.DataFrame(make_cells(GOALS)):
        for partition_count in 1, 3, 4:
            flips = puzzle.min_flips_many(boards, goals=dd.from_pandas(goals, npartitions=partition_count))
            assert (flips.name, to_list(flips.compute())) == ("start", FLIPS)
    frame = dd.from_pandas(pd.DataFrame({"board": BOARDS, "button": BUTTONS}), npartitions=3).clear_divisions()
    frame = frame.assign(after=puzzle.apply_many(frame["board"], buttons=frame["button"]))
    assert to_list(frame.compute()["after"]) == PRESSED_BOARDS
    with pytest.raises(BoardError, match=r"partition \d, label \d+, goal 0: "):
        puzzle.min_flips_many(boards, goals=boards - 1000).compute()
    with pytest.raises(ValueError, match="one for each board"):
        puzzle.min_flips_many(boards, goals=dd.from_pandas(pd.Series(GOALS[1:]), npartitions=3)).compute()
    with pytest.raises(ValueError, match="different partitions"):
        puzzle.min_flips_many(boards, goals=boards.repartition(npartitions=2).clear_divisions())
    assert to_list(puzzle.min_flips_many(boards.repartition(npartitions=1), goals=boards).compute()) == [0] * 120


def test_min_flips_many_rejects_goals_of_other_deferred_type():
    deferred_columns = [
        pl.col("board"),
        da.from_array(np.array(BOARDS)),
        dd.from_pandas(pd.Series(BOARDS), npartitions=2),
    ]
    for boards in deferred_columns:
        for other_column in (
            BOARDS,
            pl.Series(BOARDS),
            *(other_column for other_column in deferred_columns if other_column is not boards),
        ):
            for first_column, second_column in (boards, other_column), (other_column, boards):
                with pytest.raises(TypeError):
                    FLIP_GAME.min_flips_many(first_column, goals=second_column)
        with pytest.raises(BoardError, match="goal"):
            FLIP_GAME.min_flips_many(boards, goals=-1)
