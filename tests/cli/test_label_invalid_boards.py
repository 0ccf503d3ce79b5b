"""Test that `label` distinguishes invalid boards from missing boards, and reports every invalid board."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from table_helpers import (
    FOUR_FLIP_BOARD,
    read_records,
    write_records,
)

pytestmark = pytest.mark.oldest


@pytest.mark.parametrize("options", [[], ["--presses"]])
@pytest.mark.parametrize(("source", "location"), [("csv", ":6"), ("jsonl", ":5"), ("parquet", ": row 5")])
def test_label_coerce_reports_count_and_first_error(run_label, source, location, options):
    write_records(
        f"t.{source}",
        [{"id": "a", "board": board} for board in [FOUR_FLIP_BOARD, None, "", FOUR_FLIP_BOARD, "oops", None, "bw"] * 9],
    )
    status, _, error = run_label(f"t.{source}", None, "--errors", "coerce", *options)
    assert status == 0
    assert error.startswith(
        f"the board is invalid in 18 of 63 rows; the first is at t.{source}{location}: 'o', after 0 cells"
    )


def test_label_coerce_reports_first_invalid_packed_board(run_label):
    error = run_label("t.csv", "board\n1\n65536\nx\n", "--packed", "--errors", "coerce")[2]
    assert "first is at t.csv:3: a packed" in error


def test_label_check_counts_invalid_board_as_mismatch(run_label):
    status, output, _ = run_label(
        "t.csv", f"board,par\n{FOUR_FLIP_BOARD},4\noops,\n,\n", "--check", "par", "--errors", "coerce"
    )
    assert (status, output) == (3, "board,par,minimum\noops,,\n")


def test_label_does_not_read_empty_boards_as_rows_of_one_board(run_label, monkeypatch):
    monkeypatch.setattr("flipfast.cli.tables.labeller._MAX_ROWS", 100)
    write_records("t.jsonl", [{"board": board} for board in [FOUR_FLIP_BOARD, "", "", ""]])
    assert run_label("t.jsonl", None, "-o", "o.jsonl") == (0, "", "")
    assert [row["flips"] for row in read_records("o.jsonl")] == [4, None, None, None]


@pytest.mark.skipif(int(pa.__version__.split(".")[0]) < 21, reason="older pyarrow cannot write string views")
@pytest.mark.parametrize("output", ["jsonl", "parquet"])
def test_label_check_filters_string_view_columns(run_label, output):
    text_type = pa.string_view()
    schema = pa.schema({"board": text_type, "par": text_type, "tags": pa.list_(text_type)})
    rows = [{"board": FOUR_FLIP_BOARD, "par": check_value, "tags": [FOUR_FLIP_BOARD]} for check_value in "4445464"]
    pq.write_table(pa.Table.from_pylist(rows, schema), "t.parquet")
    assert run_label("t.parquet", None, "--check", "par", "-o", f"o.{output}")[0] == 3
    assert read_records(f"o.{output}") == [rows[3] | {"minimum": 4}, rows[5] | {"minimum": 4}]
