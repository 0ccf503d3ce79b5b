"""Test that `label` preserves the rows, quoting, BOM and line breaks of CSV and TSV files."""

import csv
import json
from pathlib import Path

import polars as pl
import pytest
from table_helpers import (
    FOUR_FLIP_BOARD,
    read_records,
)

pytestmark = pytest.mark.oldest


def test_label_reads_polars_empty_line_as_missing_board(run_label):
    pl.DataFrame({"board": [None, FOUR_FLIP_BOARD, None, FOUR_FLIP_BOARD, None] * 20}).write_csv("t.csv")
    expected_stderr = "t.csv: kept 60 empty lines: in a table of one column, each is a missing board\n"
    assert run_label("t.csv", None, "-o", "o.csv") == (0, "", expected_stderr)
    assert pl.read_csv("o.csv")["flips"].to_list() == [None, 4, None, 4, None] * 20


def test_label_keeps_row_of_nulls(run_label):
    expected = f"id,board,flips\n,,\n2,{FOUR_FLIP_BOARD},4\n"
    assert run_label("t.csv", f"id,board\n,\n\n2,{FOUR_FLIP_BOARD}\n")[1] == expected


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
@pytest.mark.parametrize("notes", [['"', "ok", '"'], ['"Big" one', '5" nail'], ['"open', "ok"], ['"a', 'b"']])
@pytest.mark.parametrize("is_column_order_reversed", [False, True])
def test_label_keeps_literal_quotes_in_unquoted_tsv(run_label, notes, is_column_order_reversed, line_break):
    rows = [
        "\t".join(row[::-1] if is_column_order_reversed else row)
        for row in [("board", '"My" note'), *((FOUR_FLIP_BOARD, note) for note in notes * 20)]
    ]
    assert run_label("t.tsv", line_break.join(rows), "-o", "o.jsonl") == (0, "", "")
    assert read_records("o.jsonl") == [{"board": FOUR_FLIP_BOARD, '"My" note': note, "flips": 4} for note in notes * 20]
    run_label("t.tsv", None, "-o", "o.tsv")
    expected_lines = [rows[0] + "\tflips", *(row + "\t4" for row in rows[1:]), ""]
    assert Path("o.tsv").read_bytes() == line_break.join(expected_lines).encode()


@pytest.mark.parametrize("is_column_order_reversed", [False, True])
def test_label_parses_quoted_tsv_fields(run_label, is_column_order_reversed):
    notes = ['"', "two\nlines", "a\ttab", "\n", "long\n" * 200, '"Big" one'] * 9
    with open("t.tsv", "w", newline="") as file:
        csv.writer(file, delimiter="\t").writerows(
            row[::-1] if is_column_order_reversed else row
            for row in [("board", "n"), *((FOUR_FLIP_BOARD, note) for note in notes)]
        )
    assert run_label("t.tsv", None, "-o", "o.jsonl") == (0, "", "")
    assert [row["n"] for row in read_records("o.jsonl")] == notes


def test_label_does_not_join_tsv_fields_between_quotes(run_label):
    run_label("t.tsv", f'a\tboard\tb\n"\t{FOUR_FLIP_BOARD}\t5"\n', "-o", "o.jsonl")
    assert read_records("o.jsonl") == [{"a": '"', "board": FOUR_FLIP_BOARD, "b": '5"', "flips": 4}]


def test_label_keeps_bom_title_quotes_and_line_breaks(run_label):
    assert run_label(
        "s.csv", f'\ufeffMy levels;\r\n\r\nid;board\r\n"007";{FOUR_FLIP_BOARD}\r\n"";\r\n', "-o", "s.csv"
    ) == (0, "", "")
    expected = f'\ufeffMy levels;\r\n\r\nid;board;flips\r\n"007";{FOUR_FLIP_BOARD};4\r\n"";;\r\n'
    assert Path("s.csv").read_bytes().decode() == expected


def test_label_csv_to_tsv_changes_only_delimiter(run_label):
    run_label("s.csv", f"\ufeffTitle\nid;board\n1,5;{FOUR_FLIP_BOARD}\n", "-o", "s.tsv")
    assert Path("s.tsv").read_bytes().decode() == f"\ufeffTitle\nid\tboard\tflips\n1,5\t{FOUR_FLIP_BOARD}\t4\n"


LONG_FIELD = "x" * 5000


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("t.csv", f"board,note\n{FOUR_FLIP_BOARD},{LONG_FIELD}\n", "is longer than 64 MiB\n"),
        ("t.csv", f'board,note\n{FOUR_FLIP_BOARD},"{LONG_FIELD}"\n', "is longer than 64 MiB\n"),
        (
            "t.csv",
            f'board,note\n{FOUR_FLIP_BOARD},"a\n{LONG_FIELD}\n',
            "is longer than 64 MiB, or never closes a quote\n",
        ),
        ("t.csv", f'board,note\n{FOUR_FLIP_BOARD},"a"b\n{LONG_FIELD}\n', "does not end with its closing quote\n"),
        ("t.jsonl", "\n" + json.dumps({"board": 0, "note": LONG_FIELD}), "is longer than 64 MiB\n"),
        ("t.jsonl", "\n" + json.dumps({"board": 0, "note": [1] * 2000}), "is longer than 64 MiB\n"),
    ],
    ids=range(6),
)
def test_label_rejects_oversized_row(run_label, monkeypatch, path, content, message):
    monkeypatch.setattr("flipfast.cli.tables.text._MAX_ROW_LENGTH", 1000)
    error = run_label(path, content)[2]
    assert error.startswith(f"{path}:2: ")
    assert error.endswith(message)
