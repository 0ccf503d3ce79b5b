"""Checks the fields of BoardError and LimitError, and that messages suggest only options of the calling interface."""

import json
import pickle

import numpy as np
import pytest

from flipfast import FLIP_GAME, BoardError, LimitError, Puzzle

from processes import run_flipfast, run_python

HAMMING_CHECKS = [[1, 0, 1, 0, 1, 0, 1], [0, 1, 1, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1, 1]]
SMALL_BUDGET_OPTIONS = ["--size", "4x4", "--target", "off", "--max-nullity", "0"]
OVER_BUDGET_BOARD = "1111/1111/1111/1111"


def catch_error(error_type, call, *arguments, **options):
    """Return the error that `call` raises, after a round trip through pickle."""
    with pytest.raises(error_type) as error_info:
        call(*arguments, **options)
    unpickled_error = pickle.loads(pickle.dumps(error_info.value))
    assert (str(unpickled_error), vars(unpickled_error)) == (str(error_info.value), vars(error_info.value))
    return unpickled_error


def test_bulk_call_sets_fields_of_board_error():
    error = catch_error(BoardError, FLIP_GAME.min_flips_many, [0, 0], goals=[0, "010/111/010"])
    assert (error.argument, error.index, error.reason) == ("goal", 1, "the board is 3x3, not 4x4: '010/111/010'")
    assert str(error) == f"goal 1: {error.reason}"


def test_board_error_names_the_argument():
    assert catch_error(BoardError, FLIP_GAME.solve, "x").argument == "board"
    assert catch_error(BoardError, FLIP_GAME.solve, 0, goal="x").argument == "goal"
    assert catch_error(BoardError, FLIP_GAME.apply, 0, -1).argument == "mask"
    assert catch_error(BoardError, FLIP_GAME.apply, 0, buttons=[16]).argument == "button"
    assert catch_error(BoardError, Puzzle, 4, 4, target="x").argument == "target"
    assert catch_error(BoardError, FLIP_GAME.solve_many, [0], goals=np.zeros((1, 3))).argument == "goal"


def test_limit_error_suggests_sufficient_max_nullity():
    error = catch_error(LimitError, Puzzle(4, 4, target="off", max_nullity=0).min_flips_many, [0, OVER_BUDGET_BOARD])
    assert error.index == 1
    assert error.lower_bound <= 4 <= error.best.flips
    assert Puzzle(4, 4, target="off", max_nullity=error.suggested_max_nullity).min_flips(OVER_BUDGET_BOARD) == 4


def test_limit_error_suggests_minimal_false_only_for_solve():
    puzzle = Puzzle(4, 4, target="off", max_nullity=0)
    for call in puzzle.min_flips, puzzle.best_moves:
        assert "minimal" not in str(catch_error(LimitError, call, OVER_BUDGET_BOARD))
    assert "minimal=False" in str(catch_error(LimitError, puzzle.solve, OVER_BUDGET_BOARD))


@pytest.mark.parametrize("boards", [["0110"], np.zeros((2, 4), bool), np.zeros((2, 2, 2), bool)])
def test_board_error_suggests_transposing_a_matrix(boards):
    puzzle = Puzzle.from_matrix(HAMMING_CHECKS, target="off")
    for instance in puzzle, pickle.loads(pickle.dumps(puzzle)):
        for error in (
            catch_error(BoardError, instance.min_flips_many, boards),
            catch_error(BoardError, instance.solve, boards[0]),
        ):
            assert "transposing" in str(error)
            assert "Puzzle(" not in str(error)


def test_solve_command_suggests_command_line_options(tmp_path):
    message = run_flipfast("solve", *SMALL_BUDGET_OPTIONS, stdin=OVER_BUDGET_BOARD).stderr
    assert message.endswith("pass --max-nullity 4. To take any solution, pass --any\n")
    (path := tmp_path / "puzzle.json").write_text(json.dumps({"matrix": HAMMING_CHECKS, "target": "off"}))
    assert "transposing" in run_flipfast("solve", "--puzzle", path, stdin="01/10").stderr


def test_solve_command_with_explain_suggests_command_line_options():
    output = run_flipfast("solve", "--explain", *SMALL_BUDGET_OPTIONS, stdin="1000/0000/0000/0001").stdout
    assert "pass --max-nullity" in output
    assert "max_nullity" not in output


def test_label_command_suggests_only_its_own_options():
    pytest.importorskip("pyarrow")
    assert run_flipfast("label", "-", *SMALL_BUDGET_OPTIONS, stdin=f"board\n{OVER_BUDGET_BOARD}\n").stderr.endswith(
        "--max-nullity 4. To write bounds for such boards, pass --bounds\n"
    )
    assert run_flipfast("label", "-", stdin="board\n010/111/010\n").stderr.endswith("--size 3x3 --target ...\n")


def test_replace_fields_keeps_original_after_importing_distributed():
    """`distributed` registers a reducer for every exception class. A copy then shares the original's `__dict__`."""
    pytest.importorskip("distributed")
    script = "import flipfast, distributed; error = flipfast.BoardError('a'); error.replace_fields(reason='b')"
    assert run_python(f"{script}; print(error.reason)").stdout.strip() == "a"
