"""Test the `--goal`, `--cells` and `--name` options of `label`."""

import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from table_helpers import (
    FOUR_FLIP_BOARD,
    OPTIONS_2X2,
    SUFFIXES,
    compute_expected_result,
    read_records,
    write_records,
)

from oracle.boards import build_grid_matrix, unpack_bits
from oracle.elimination import EliminationOracle
from processes import run_flipfast
from text_formats import format_rows

pytestmark = pytest.mark.oldest


NULL_RESULT = {"flips": None, "presses": None}


def read_results(path):
    return [{key: row[key] for key in NULL_RESULT} for row in read_records(path)]


@pytest.mark.parametrize("form", ["text", "packed", "cells", "cells and packed"])
@pytest.mark.parametrize("source", SUFFIXES)
def test_label_goal_supports_each_board_form(run_label, source, form):
    oracle = EliminationOracle(build_grid_matrix(3, 5))
    rng = random.Random(0)
    pairs = [(rng.getrandbits(15), difference) for difference in oracle.draw_boards(rng, 12)]

    def format_board(board):
        return None if board is None else str(board) if "packed" in form else "/".join(format_rows(board, (3, 5)))

    def make_record(board, goal):
        if "cells" not in form:
            return {"board": format_board(board), "End": format_board(goal)}
        cells = [None] * 15 if board is None else unpack_bits(board, 15).astype(int).tolist()
        return {f"c{index}": cell for index, cell in enumerate(cells)} | {"End": format_board(goal)}

    records = [make_record(board, board ^ difference) for board, difference in pairs]
    write_records(
        f"t.{source}", [*records, make_record(5, None), make_record(None, 5), make_record(5, 5) | {"End": "oops"}]
    )
    options = ["--packed"] * ("packed" in form) + ["--cells", "c0", "C14"] * ("cells" in form)
    options += ["--size", "3x5", "--target", "on", "--goal", "end", "--presses", "--errors", "coerce"]
    status, _, error = run_label(f"t.{source}", None, *options, "-o", f"o.{source}")
    assert (status, error.split(";")[0]) == (0, "the board or goal is invalid in 1 of 15 rows")
    assert "the goal in 'End' is invalid" in error
    expected = [compute_expected_result(oracle, difference, 5) for _, difference in pairs] + [NULL_RESULT] * 3
    assert read_results(f"o.{source}") == expected


def test_label_counts_invalid_board_with_missing_goal(run_label):
    table = f"board,end,par\noops,,\n{FOUR_FLIP_BOARD},,\n{FOUR_FLIP_BOARD},{FOUR_FLIP_BOARD},0\n"
    options = ["--goal", "end", "--errors", "coerce", "--check", "par"]
    assert run_label("t.csv", table, *options)[:2] == (3, "board,end,par,minimum\noops,,,\n")


@pytest.mark.parametrize("data_type", [pa.bool_(), pa.uint8(), pa.float32(), pa.string()])
def test_label_cells_accepts_bool_numeric_and_string_columns(run_label, data_type):
    columns = {name: pa.array([cell, None, 0]).cast(data_type) for name, cell in zip("abcd", [1, 1, 1, 0], strict=True)}
    pq.write_table(pa.table(columns), "t.parquet")
    assert run_label("t.parquet", None, "--cells", "a", "d", *OPTIONS_2X2, "-o", "o.json") == (0, "", "")
    assert [row["flips"] for row in read_records("o.json")] == [1, None, 0]


def test_label_cells_accepts_symbols_and_integral_floats(run_label):
    output = run_label("t.csv", "a,b,c,d\nb,b,b,w\n1.0,1.0,1.0,0.0\n", "--cells", "a", "d", *OPTIONS_2X2)[1]
    assert output == "a,b,c,d,flips\nb,b,b,w,1\n1.0,1.0,1.0,0.0,1\n"


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (
            "board,end\n00/00,00/00\n00/00,000/000\n",
            "--goal end",
            ":3: the goal in 'end' is invalid: the board is 2x3, not",
        ),
        ("board,end\n00/00,x\nx,00/00\n", "--goal end", "t.csv:2: the goal in 'end' is invalid"),
        ("board\n00/00\n", "--goal end", "no column is named 'end'; --goal must be one of"),
        ("a,b,c,d\n", "--cells a e", "no column is named 'e'; --cells must be one of"),
        ("a,b,c,d\n", "--cells x d", "no header names a column 'x'"),
        ("a,b,c,d\n", "--cells a c", "3 columns from 'a' to 'c', but a 2x2 board has 4 cells"),
        ("a,b,c,d\n", "--cells d a", "0 columns from 'd' to 'a'"),
        ("a,b,b,d\n", "--cells a d", "2 columns are named 'b'"),
        ("c1,c10,c2,c3\n", "--cells c1 c3", "'c10' precedes 'c2'"),
        ("a,b,c,d\n0,0,0,0\n10,1,1,\n", "--cells a d", "t.csv:3: '<', after 4 cells"),
        ("a,b,c,d\n0,0,0,0\n0,2,0,0\n", "--cells a d", "t.csv:3: '2', after 1 cell"),
        ("board,best\n", "--name Best", "already has a column 'best'; pass --name"),
    ],
)
def test_label_column_error_reports_cause_and_writes_nothing(run_label, table, options, message):
    status, _, error = run_label("t.csv", table, *options.split(), *OPTIONS_2X2, "-o", "o.csv")
    assert (status, [path.name for path in Path().iterdir()]) == (1, ["t.csv"])
    assert message in error


def test_label_name_option_avoids_conflict_with_existing_column(run_label):
    result = run_label(
        "t.csv", f"board,minimum\n{FOUR_FLIP_BOARD},4\n{FOUR_FLIP_BOARD},5\n", "--check", "minimum", "--name", "true"
    )[:2]
    assert result == (3, f"board,minimum,true\n{FOUR_FLIP_BOARD},5,4\n")
    assert run_label("t.csv", None, "--name", "presses", "--presses")[0] == 2


def test_solve_suggests_cells_option_for_table_of_cells():
    table = "".join(f"c{index}," for index in range(16)) + "name\n" + "0," * 16 + "first\n"
    assert "--cells FIRST LAST" in run_flipfast("solve", stdin=table).stderr


def test_solve_applies_symbols_to_flip_game():
    board = FOUR_FLIP_BOARD.translate(str.maketrans("wb", ".#"))
    assert run_flipfast("solve", "--symbols", ".#", stdin=f"{board}\n{'#' * 16}\n").stdout == "4\n0\n"
