"""Test `label` on the CSV and JSON dialects of R, pandas, Spark and BigQuery."""

import csv
import json
from pathlib import Path

import pytest
from table_helpers import (
    FOUR_FLIP_BOARD,
    OPTIONS_2X2,
    UNSOLVABLE_BOARD,
    read_records,
    write_records,
)

from oracle.boards import build_grid_matrix
from oracle.elimination import EliminationOracle

pytestmark = pytest.mark.oldest


def get_flips(run_label, path, content, *options):
    assert run_label(path, content, *options, "-o", "o.jsonl") == (0, "", "")
    return [row["flips"] for row in read_records("o.jsonl")]


def test_label_reads_na_as_missing_board_goal_or_check_value(run_label):
    quoted_board = f'"{FOUR_FLIP_BOARD}"'
    table = '"","board","goal","par"\n'
    table += f'"1",NA,{quoted_board},NA\n"2",{quoted_board},NA,NA\n"3",{quoted_board},{quoted_board},0\n'
    assert get_flips(run_label, "t.csv", table, "--goal", "goal") == [None, None, 0]
    assert read_records("o.jsonl")[0]["board"] == "NA"
    assert run_label("t.csv", None, "--goal", "goal", "--check", "par")[0] == 0
    table = f"board,par\n{UNSOLVABLE_BOARD},NA\n{FOUR_FLIP_BOARD},NA\n"
    assert run_label("t.csv", table, "--check", "par")[:2] == (3, f"board,par,minimum\n{FOUR_FLIP_BOARD},NA,4\n")
    assert get_flips(run_label, "t.csv", "board\nNA\n40344\n", "--packed") == [None, 4]
    actual = get_flips(run_label, "t.csv", "a,b,c,d\nNA,NA,NA,NA\n1,1,1,0\n", "--cells", "a", "d", *OPTIONS_2X2)
    assert actual == [None, 1]


def test_label_reads_booleans_large_cells_and_scientific_notation(run_label):
    table = "a,b,c,d\nTRUE,TRUE,TRUE,FALSE\nTrue,True,True,False\nNA,NA,NA,NA\n"
    assert get_flips(run_label, "t.csv", table, "--cells", "a", "d", *OPTIONS_2X2) == [1, 1, None]
    table = "a,b,c,d\n11,11,11,0\n10,10,10,0\n1,1,1,0\n"
    assert get_flips(run_label, "t.csv", table, "--cells", "a", "d", *OPTIONS_2X2, "--states", "12") == [1, 2, 11]
    options = ["--packed", "--size", "6x6", "--target", "off"]
    expected, _ = EliminationOracle(build_grid_matrix(6, 6)).find_optimum(100_000)
    assert get_flips(run_label, "t.csv", "board\n1e+05\nNA\n", *options) == [expected, None]


def test_label_reads_missing_boards_after_a_space(run_label):
    assert get_flips(run_label, "t.csv", f"id, board\n1, {FOUR_FLIP_BOARD}\n2, \n3, NA\n") == [4, None, None]


def test_label_reads_na_as_board_if_symbols_match(run_label):
    assert get_flips(run_label, "t.csv", "board\nNA\n", "--size", "1x2", "--target", "off", "--symbols", "NA") == [-1]


@pytest.mark.parametrize(
    "note", ['say "hi"', '"', '5"', 'a", b', '{"a": "b", "c": ""}', 'C:\\dir, "x"\\', 'two\n"lines"']
)
@pytest.mark.parametrize("plain_row_count", [0, 30])
def test_label_reads_backslash_escaped_quotes(run_label, note, plain_row_count):
    escaped_note = note.replace("\\", "\\\\").replace('"', '\\"')
    rows = [f"a\\\\b,{FOUR_FLIP_BOARD}"] * plain_row_count + [
        f'"{escaped_note}",{FOUR_FLIP_BOARD}',
        f'"",{FOUR_FLIP_BOARD}',
        f"a\\\\b,{FOUR_FLIP_BOARD}",
    ] * 9
    assert run_label("t.csv", "\n".join(["note,board", *rows]), "-o", "o.jsonl") == (0, "", "")
    assert [row["note"] for row in read_records("o.jsonl")] == ["a\\\\b"] * plain_row_count + [note, "", "a\\\\b"] * 9
    assert run_label("t.csv", None)[1] == "note,board,flips\n" + "".join(f"{row},4\n" for row in rows)


@pytest.mark.parametrize("note", ["C:\\dir\\", '\\"', 'x\\"\nmore', '{"a": "\\"b\\""}', "\\\\"])
@pytest.mark.parametrize("column_step", [1, -1])
def test_label_keeps_backslashes_in_standard_csv(run_label, note, column_step):
    with open("t.csv", "w", newline="") as file:
        rows = [("note", "board"), *[(note, FOUR_FLIP_BOARD)] * 60]
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(row[::column_step] for row in rows)
    assert run_label("t.csv", None, "-o", "o.jsonl") == (0, "", "")
    assert [row["note"] for row in read_records("o.jsonl")] == [note] * 60


@pytest.mark.parametrize("output", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("leading_count", [0, 1, 60])
def test_label_reads_an_omitted_key_as_null(run_label, output, leading_count):
    records = [{"id": 0}] * leading_count + [
        {"id": 1, "Board": FOUR_FLIP_BOARD, "goal": FOUR_FLIP_BOARD},
        {"id": 2, "Board": FOUR_FLIP_BOARD},
        {},
    ]
    write_records("t.jsonl", records)
    assert run_label("t.jsonl", None, "--goal", "goal", "--presses", "-o", f"o.{output}") == (0, "", "")
    assert [row["flips"] for row in read_records(f"o.{output}")] == [None] * leading_count + [0, None, None]


def test_label_keeps_the_order_of_cells_that_the_first_record_omits(run_label):
    write_records("t.jsonl", [{"id": 0, "a": 1, "d": 0}, {"id": 1, "a": 1, "b": 1, "c": 1, "d": 0}, {"id": 2}])
    assert run_label("t.jsonl", None, "--cells", "a", "d", *OPTIONS_2X2, "--errors", "coerce", "-o", "o.jsonl")[0] == 0
    assert [row["flips"] for row in read_records("o.jsonl")] == [None, 1, None]


@pytest.mark.parametrize("option", ["--column", "--goal", "--check"])
def test_label_rejects_key_absent_from_all_records(run_label, option):
    write_records("t.jsonl", [{"board": FOUR_FLIP_BOARD}] * 60)
    status, output, error = run_label("t.jsonl", None, option, "other", "--errors", "coerce")
    assert (status, output, "no column is named 'other'" in error) == (1, "", True)


def test_label_accepts_key_present_in_only_one_file(run_label):
    Path("in").mkdir()
    write_records("in/0.jsonl", [{"id": 0}])
    assert run_label("in", None, "-o", "out") == (1, "", "in: no record has the key 'board'\n")
    assert not Path("out").exists()
    write_records("in/1.jsonl", [{"id": 1, "board": FOUR_FLIP_BOARD}])
    assert run_label("in", None, "-o", "out") == (0, "", "")
    assert json.loads(Path("out/0.jsonl").read_text()) == {"id": 0, "flips": None}
