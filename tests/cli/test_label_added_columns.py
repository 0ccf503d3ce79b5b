"""Tests of the columns that `label --bounds` and `label --error-column` add."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from table_helpers import FOUR_FLIP_BOARD, UNSOLVABLE_BOARD, read_records, write_records

from flipfast import FLIP_GAME, BoardError, Puzzle

pytestmark = pytest.mark.oldest

ERROR_OPTIONS = ["--errors", "coerce", "--error-column", "reason"]


def label_records(run_label, suffix, records, *options):
    write_records(f"in.{suffix}", records)
    status, _, error = run_label(f"in.{suffix}", None, "-o", "out.jsonl", *options)
    assert status == 0, error
    return read_records("out.jsonl")


def get_reason(board):
    with pytest.raises(BoardError) as caught:
        FLIP_GAME.min_flips(board)
    return caught.value.reason


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_label_reports_bounds_when_budget_is_exceeded(run_label, suffix):
    puzzle = Puzzle(19, 19, target="off")
    board = puzzle.format(puzzle.random(1, seed=0)[0])
    records = [{"id": "a", "board": value} for value in [board, puzzle.format(0), puzzle.format(1), None]]
    options = ["--size", "19x19", "--target", "off", "--max-nullity", "2"]
    unproven_row, *other_rows = label_records(run_label, suffix, records, *options, "--bounds", "--presses")
    assert (
        0
        < unproven_row["lower_bound"]
        < puzzle.min_flips(board)
        <= unproven_row["flips"]
        == len(unproven_row["presses"])
    )
    assert puzzle.apply(board, unproven_row["presses"]) == 0
    assert [list(row.values())[2:] for row in other_rows] == [[0, 0, []], [-1, -1, None], [None, None, None]]
    assert "--bounds" in run_label(f"in.{suffix}", None, *options)[2]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_label_error_column_has_the_reason_of_each_invalid_row(run_label, suffix):
    pairs = [(FOUR_FLIP_BOARD, UNSOLVABLE_BOARD)] * 4 + [("oops", "x"), (None, None), (FOUR_FLIP_BOARD, "bwwx")]
    records = [{"board": board, "goal": goal} for board, goal in pairs]
    rows = label_records(run_label, suffix, records, *ERROR_OPTIONS, "--goal", "goal")
    expected = [None] * 4 + [get_reason("oops"), None, f"the goal is invalid: {get_reason('bwwx')}"]
    assert [row["reason"] for row in rows] == expected


def test_label_error_column_explains_invalid_packed_text(run_label):
    rows = label_records(
        run_label, "csv", [{"board": text} for text in ["0", "x", "65536"]], *ERROR_OPTIONS, "--packed"
    )
    assert [row["reason"] and row["reason"].rpartition(": ")[2] for row in rows] == [None, "'x'", "65536"]


def test_label_adds_bounds_and_reasons_for_mixed_board_sizes(run_label):
    large_board = "/".join(["0" * 12] * 12)
    records = [{"id": 1, "board": board} for board in ["11/10", large_board, None, "11/1", "10/0", "10/00"]]
    rows = label_records(run_label, "csv", records, *ERROR_OPTIONS, "--bounds", "--size", "each", "--target", "off")
    assert [row["lower_bound"] for row in rows] == [1, 0, None, None, None, 3]
    assert [row["reason"] and row["reason"].rpartition(": ")[2] for row in rows] == [None] * 3 + [
        "'11/1'",
        "'10/0'",
        None,
    ]


def test_label_error_column_is_in_the_spark_schema(run_label):
    key = b"org.apache.spark.sql.parquet.row.metadata"
    pq.write_table(pa.table({"board": ["oops"]}, metadata={key: '{"fields": []}'}), "in.parquet")
    assert run_label("in.parquet", None, *ERROR_OPTIONS, "-o", "out.parquet")[0] == 0
    fields = json.loads(pq.read_schema("out.parquet").metadata[key])["fields"]
    assert [(field["name"], field["type"]) for field in fields] == [("flips", "byte"), ("reason", "string")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--error-column", "reason"], "requires --errors coerce"),
        (["--errors", "coerce", "--error-column", ""], "must not be empty"),
        (["--errors", "coerce", "--error-column", "Flips"], "two added columns are named 'flips'"),
        (["--bounds", "--name", "lower_bound"], "two added columns are named 'lower_bound'"),
        (["--bounds", "--check", "expected"], "not allowed with"),
    ],
)
def test_label_rejects_conflicting_added_columns(run_label, options, message):
    status, output, error = run_label("in.csv", f"board,expected\n{FOUR_FLIP_BOARD},4\n", *options)
    assert (status, output) == (2, "")
    assert message in error
