"""Compares the calls for pipelines with the calls on one board, in each container."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from flipfast import BoardError, LimitError, Puzzle

from containers import CONTAINERS, call_in_container
from oracle.sparse_puzzles import build_dominoes

pytestmark = pytest.mark.io

PUZZLES = {
    "flip-game": Puzzle(4, 4, target="either"),
    "lights-out": Puzzle(5, 5, target="off"),
    "wide": Puzzle(9, 9, target="off"),
    "holes": Puzzle(3, 4, target="off", states=3, holes=[(0, 1)], locked=[(2, 2)], symbols="aé★", reversible=True),
    "searched": Puzzle.from_matrix(build_dominoes(6, 7), target="off", shape=(6, 7)),
}
LIGHTS_OUT = PUZZLES["lights-out"]
BOARD_COUNT = 40

in_each_container = pytest.mark.parametrize("container", CONTAINERS)
for_each_puzzle = pytest.mark.parametrize("name", PUZZLES)


def list_buttons(puzzle):
    return np.flatnonzero(puzzle.matrix.any(axis=1))


def draw_boards(puzzle, seed=0):
    """Return solved, solvable, impossible, missing and invalid boards, as text."""
    rng = np.random.default_rng(seed)
    boards = [puzzle.apply(0, buttons=rng.choice(list_buttons(puzzle), count % 9)) for count in range(BOARD_COUNT)]
    texts = list(map(puzzle.format, boards))
    texts[1] = puzzle.format(1)
    assert not puzzle.is_solvable(texts[1])
    for row, value in zip(rng.permutation(range(2, BOARD_COUNT)), [None, None, "", "oops", "0/1"], strict=False):
        texts[row] = value
    return texts


def call_or_none(call, *arguments):
    """Return `call(*arguments)`, or None if an argument is missing or invalid."""
    if any(argument in (None, "") for argument in arguments):
        return None
    try:
        return call(*arguments)
    except BoardError:
        return None


def solve_board(puzzle, board, goal=None):
    solution = puzzle.solve(board, goal=goal)
    return (-1, []) if solution is None else (solution.flips, list(solution.buttons))


def to_text(puzzle, boards):
    """Return `boards`, which may be integers, text or cells, as text."""
    return [None if board is None or None in np.ravel(board) else puzzle.format(board) for board in boards]


@in_each_container
@for_each_puzzle
def test_solve_many_lists_the_buttons_of_solve(container, name):
    puzzle = PUZZLES[name]
    boards = draw_boards(puzzle)
    fields = call_in_container(
        container, lambda column: puzzle.solve_many(column, mask_format="buttons", errors="coerce"), boards
    )
    expected = [call_or_none(solve_board, puzzle, board) or (None, None) for board in boards]
    assert list(zip(*fields, strict=True)) == expected


@in_each_container
@for_each_puzzle
def test_solve_bounded_many_equals_solve_with_goals(container, name):
    puzzle = PUZZLES[name]
    boards = draw_boards(puzzle)
    goals = draw_boards(puzzle, seed=1)[::-1]
    flips, buttons, lower_bounds = call_in_container(
        container,
        lambda boards, goals: puzzle.solve_bounded_many(boards, goals=goals, mask_format="buttons", errors="coerce"),
        boards,
        goals,
    )
    expected = [call_or_none(solve_board, puzzle, *pair) or (None, None) for pair in zip(boards, goals, strict=True)]
    assert list(zip(flips, buttons, strict=True)) == expected
    assert lower_bounds == flips


@in_each_container
@for_each_puzzle
def test_best_moves_many_lists_the_buttons_of_best_moves(container, name):
    puzzle = PUZZLES[name]
    boards = draw_boards(puzzle)
    [moves] = call_in_container(
        container, lambda column: puzzle.best_moves_many(column, mask_format="buttons", errors="coerce"), boards
    )
    assert moves == [
        call_or_none(lambda board: list(puzzle.buttons_of(puzzle.best_moves(board) or 0)), board) for board in boards
    ]


@in_each_container
@for_each_puzzle
def test_format_many_equals_format(container, name):
    puzzle = PUZZLES[name]
    boards = draw_boards(puzzle)
    [texts] = call_in_container(container, lambda column: puzzle.format_many(column, errors="coerce"), boards)
    assert texts == [call_or_none(puzzle.format, board) for board in boards]


def get_reason(puzzle, board):
    try:
        puzzle.format(0 if board in (None, "") else board)
    except BoardError as error:
        return error.reason
    return None


@in_each_container
@for_each_puzzle
def test_validate_many_gives_the_reason_of_each_invalid_board(container, name):
    puzzle = PUZZLES[name]
    for boards in draw_boards(puzzle), [0, -1, None, 2, -7, 3, -1], [0, 1, None, 2]:
        assert call_in_container(container, puzzle.validate_many, boards) == [
            [get_reason(puzzle, board) for board in boards]
        ]


@in_each_container
@for_each_puzzle
@pytest.mark.parametrize("has_pairs", [False, True])
def test_apply_many_with_press_lists_equals_apply(container, name, has_pairs):
    puzzle = PUZZLES[name]
    rng = np.random.default_rng(0)
    boards = draw_boards(puzzle)
    press_lists = [rng.choice(list_buttons(puzzle), count % 7).tolist() for count in range(BOARD_COUNT)]
    _, row_count, col_count = puzzle.unpack_masks([0]).shape
    press_lists[10:16] = [None, [0, row_count * col_count], [-1], [10, 10], [1], [2**40]]
    expected = [
        call_or_none(lambda board, buttons: puzzle.format(puzzle.apply(board, buttons=buttons)), *pair)
        for pair in zip(boards, press_lists, strict=True)
    ]
    if has_pairs:
        press_lists = [presses and [list(divmod(button, col_count)) for button in presses] for presses in press_lists]
    press_lists[20:24] = [[[0, col_count]], [[0, 0], None], [[0, 0, 0]], [[0, None]]] if has_pairs else [[0, None]] * 4
    expected[20:24] = [None] * 4
    [results] = call_in_container(
        container,
        lambda boards, presses: puzzle.apply_many(boards, press_lists=presses, errors="coerce"),
        boards,
        press_lists,
    )
    assert to_text(puzzle, results) == expected


@in_each_container
@pytest.mark.parametrize("name", ["flip-game", "lights-out", "wide"])
def test_canonicalize_many_gives_the_smallest_rotation_or_reflection(container, name):
    def canonicalize_board(board):
        cells = np.array([list(row) for row in puzzle.format(board).split("/")])
        images = (np.rot90(view, turns) for view in (cells, cells.T) for turns in range(4))
        return min("/".join(map("".join, image)) for image in images)

    puzzle = PUZZLES[name]
    boards = draw_boards(puzzle)
    [results] = call_in_container(container, lambda column: puzzle.canonicalize_many(column, errors="coerce"), boards)
    assert to_text(puzzle, results) == [call_or_none(canonicalize_board, board) for board in boards]


@in_each_container
def test_solve_bounded_many_returns_bounds_when_proof_exceeds_budget(container):
    puzzle = Puzzle(19, 19, target="off", max_nullity=2)
    exact_puzzle = Puzzle(19, 19, target="off")
    boards = [*exact_puzzle.format_many(exact_puzzle.random(3, seed=0)).tolist(), puzzle.format(1), None]
    with pytest.raises(LimitError, match="solve_bounded_many"):
        puzzle.solve_many(boards[:3])
    flips, buttons, lower_bounds = call_in_container(
        container, lambda column: puzzle.solve_bounded_many(column, mask_format="buttons"), boards
    )
    for row, board in enumerate(boards[:3]):
        assert 0 < lower_bounds[row] < exact_puzzle.min_flips(board) <= flips[row] == len(buttons[row])
        assert puzzle.apply(board, buttons=buttons[row]) == 0
    assert (flips[3:], buttons[3:], lower_bounds[3:]) == ([-1, None], [[], None], [-1, None])


@for_each_puzzle
@pytest.mark.parametrize("has_cells", [False, True])
def test_solve_bounded_many_has_the_default_masks_of_solve_many(name, has_cells):
    puzzle = PUZZLES[name]
    boards = puzzle.apply_many(np.zeros(5, int), buttons=list_buttons(puzzle)[:5])
    boards = puzzle.unpack(boards) if has_cells else boards
    expected_flips, expected_masks = puzzle.solve_many(boards)
    for _ in range(2):  # The second call takes the fast path.
        result = puzzle.solve_bounded_many(boards)
        for field, expected in zip(result, [expected_flips, expected_masks, expected_flips], strict=True):
            np.testing.assert_array_equal(field, expected, strict=True)


@pytest.mark.parametrize("make_column", [list, iter, pd.Series, pl.Series, pa.array])
def test_pipeline_calls_accept_empty_columns(make_column):
    assert len(LIGHTS_OUT.solve_bounded_many(make_column([]), mask_format="buttons").mask) == 0
    assert len(LIGHTS_OUT.apply_many(make_column([]), press_lists=make_column([]))) == 0
    for call in LIGHTS_OUT.format_many, LIGHTS_OUT.validate_many, LIGHTS_OUT.canonicalize_many:
        assert len(call(make_column([]))) == 0


@pytest.mark.usefixtures("use_small_blocks")
@pytest.mark.parametrize("make_column", [list, iter, np.array])
def test_pipeline_calls_span_blocks_and_threads(make_column, monkeypatch):
    monkeypatch.setattr("flipfast._io.variable_fields._BLOCK_CELLS", 250)
    boards = LIGHTS_OUT.random(700, seed=0).tolist()
    buttons = LIGHTS_OUT.solve_many(make_column(boards), mask_format="buttons", threads=3).mask
    assert list(map(tuple, buttons)) == [LIGHTS_OUT.solve(board).buttons for board in boards]
    assert not LIGHTS_OUT.apply_many(make_column(boards), press_lists=buttons, threads=3).any()
    assert LIGHTS_OUT.format_many(make_column(boards), threads=3).tolist() == list(map(LIGHTS_OUT.format, boards))
    boards[650] = -3
    assert LIGHTS_OUT.validate_many(make_column(boards), threads=3).tolist() == [
        get_reason(LIGHTS_OUT, board) for board in boards
    ]


def test_pipeline_calls_keep_leading_axes():
    cells = LIGHTS_OUT.unpack(LIGHTS_OUT.random(6, seed=0)).reshape(2, 3, 5, 5)
    buttons = LIGHTS_OUT.solve_many(cells, mask_format="buttons").mask
    assert buttons.shape == LIGHTS_OUT.format_many(cells).shape == LIGHTS_OUT.validate_many(cells).shape == (2, 3)
    np.testing.assert_array_equal(LIGHTS_OUT.apply_many(cells, press_lists=buttons), cells & False, strict=True)
    assert LIGHTS_OUT.canonicalize_many(cells).shape == cells.shape


@pytest.mark.parametrize(
    "press_lists",
    [
        np.array([[0, 6], [24, 24]], np.uint8),
        np.array([[[0, 0], [1, 1]], [[4, 4], [4, 4]]], ">i2"),
        [(0, 6), ()],
        [[(0, 0), (1, 1)], np.array([])],
        [[np.int8(0), np.int64(6)], range(0)],
        [np.array([0, 6], np.uint8), np.array([3, 3], np.uint8)],
        [np.array([0, 6], np.uint8), np.array([3, 3], np.int64)],
        [np.array([[0, 0], [1, 1]]), np.array([3, 3])],
        pl.Series([[0, 6], [3, 3]], dtype=pl.Array(pl.UInt16, 2)),
        pa.array([[[0, 0], [1, 1]], []], pa.large_list(pa.list_(pa.int8(), 2))),
        pa.array([[[0, 0], [1, 1]], []]).to_pandas(),
    ],
)
def test_apply_many_reads_each_form_of_press_lists(press_lists):
    assert LIGHTS_OUT.apply_many([0, 5], press_lists=press_lists).tolist() == [LIGHTS_OUT.apply(0, buttons=[0, 6]), 5]


@pytest.mark.parametrize("press_lists", [pa.array([[], []]), pl.Series([[], []]), np.zeros((2, 0), int)])
def test_apply_many_accepts_press_lists_that_are_all_empty(press_lists):
    assert LIGHTS_OUT.apply_many([3, 5], press_lists=press_lists).tolist() == [3, 5]


@pytest.mark.parametrize(
    ("presses", "reason"),
    [
        ([25], "a button index must be an integer from 0 to 24"),
        ([2**32], "a button index must be"),
        ([2**64], "a button index must be"),
        ([True], "a button index must be"),
        ([1.0], "a button index must be"),
        ([(0, 5)], "a press is outside the 5x5 button grid"),
        ([(0, 0), 3], "each press in a list of pairs"),
        (3, "a press list must be a list"),
    ],
)
def test_apply_many_reports_invalid_press_list(presses, reason):
    with pytest.raises(BoardError, match=f"^press list 1: {reason}") as caught:
        LIGHTS_OUT.apply_many([0, 0], press_lists=[[1], presses])
    assert (caught.value.index, caught.value.argument) == (1, "press list")


@pytest.mark.parametrize(
    ("valid_presses", "invalid_presses"),
    [
        (np.array([1]), np.array([2**32])),
        (np.array([1]), np.array([True])),
        (np.array([1]), np.array(1)),
        ([(0, 1)], [(0,), (1, 1, 1)]),
    ],
)
def test_apply_many_coerces_only_the_invalid_press_list(valid_presses, invalid_presses):
    result = LIGHTS_OUT.apply_many([0, 0], press_lists=[valid_presses, invalid_presses], errors="coerce")
    assert result.tolist() == [LIGHTS_OUT.apply(0, buttons=[1]), None]


@pytest.mark.parametrize(
    "make_column", [list, np.array, pd.Series, pl.Series, partial(pl.Series, dtype=pl.Object), pa.array]
)
@pytest.mark.parametrize("values", [[3, 4], ["[3]", "[4, 5]"]])
def test_apply_many_does_not_coerce_column_that_holds_no_lists(make_column, values):
    with pytest.raises(TypeError, match="in the press lists, each row must be a list"):
        LIGHTS_OUT.apply_many([0, 0], press_lists=make_column(values), errors="coerce")


@pytest.mark.parametrize("make_column", [list, iter, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize(
    "press_lists", [[[0, 6], [], [3]], [[1, 1], [5, 5, 7, 7], [0, 0]], [[[0, 0], [1, 1]], [[2, 2]], [[4, 0]]]]
)
def test_apply_many_does_not_coerce_press_lists_passed_as_masks(make_column, press_lists):
    with pytest.raises(BoardError, match=r"^mask 0: .* is a list of presses.*press_lists="):
        LIGHTS_OUT.apply_many([0, 0, 0], make_column(press_lists), errors="coerce")


def test_apply_many_coerces_invalid_masks():
    masks = [[0] * 24, [2, 1] + [0] * 23, [0] * 25, [3]]
    assert LIGHTS_OUT.apply_many([7] * 4, masks, errors="coerce").tolist() == [None, None, 7, None]


def test_apply_many_rejects_text_as_press_lists():
    with pytest.raises(TypeError, match="press_lists must have a list for each board"):
        LIGHTS_OUT.apply_many([0], press_lists="[1]")


@pytest.mark.parametrize("states", [2, 3])
def test_press_lists_round_trip_with_400000_buttons(states):
    cell_count = 200_000
    cells = np.arange(cell_count)
    buttons = [*cells[:, None].tolist(), *np.column_stack([cells, np.roll(cells, 1)]).tolist()]
    puzzle = Puzzle.from_buttons(buttons, cell_count=cell_count, target="off", states=states)
    press_lists = [[5, 399_999], []]
    boards = puzzle.apply_many(pl.Series([0, 0]), press_lists=pl.Series(press_lists))
    solutions = puzzle.solve_many(boards, mask_format="buttons").mask
    assert solutions.to_list() == [sorted(presses * (states - 1)) for presses in press_lists]


def test_solve_many_rejects_unknown_mask_format():
    with pytest.raises(ValueError, match="mask_format must be 'auto' or 'buttons', not 'cells'"):
        LIGHTS_OUT.solve_many([0], mask_format="cells")


def test_validate_many_reports_text_that_was_parsed_as_numbers():
    with pytest.raises(BoardError, match="Read the column as text"):
        PUZZLES["flip-game"].validate_many([10011, 1001110110011000])


@pytest.mark.parametrize(
    "call", [LIGHTS_OUT.format_many, lambda boards: LIGHTS_OUT.best_moves_many(boards, mask_format="buttons")]
)
def test_polars_filter_is_not_evaluated_on_rows_that_validation_drops(call):
    board = pl.col("board")
    query = pl.LazyFrame({"board": [0, -1]}).filter(LIGHTS_OUT.validate_many(board).is_null())
    assert query.filter(call(board).is_not_null()).collect()["board"].to_list() == [0]


def test_pandas_string_results_do_not_require_pyarrow(monkeypatch):
    monkeypatch.setattr("flipfast._io.libraries.pandas.find_spec", lambda name: None)
    boards = pd.Series([0, None, -1], dtype="Int64")
    assert LIGHTS_OUT.format_many(boards, errors="coerce").tolist() == [LIGHTS_OUT.format(0), pd.NA, pd.NA]
    assert LIGHTS_OUT.validate_many(boards).tolist() == [pd.NA, pd.NA, get_reason(LIGHTS_OUT, -1)]
