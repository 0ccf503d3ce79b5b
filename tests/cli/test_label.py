import csv
import datetime
import io
import os
import random
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from table_helpers import (
    FOUR_FLIP_BOARD,
    SUFFIXES,
    UNSOLVABLE_BOARD,
    compute_expected_result,
    read_records,
    write_records,
)

from oracle.boards import build_grid_matrix
from oracle.elimination import EliminationOracle
from oracle.flip_game import draw_flip_game_boards, tabulate_flip_game
from processes import COMMAND, run_flipfast, run_python
from text_formats import format_rows

pytestmark = pytest.mark.oldest


@pytest.mark.parametrize("output", SUFFIXES)
@pytest.mark.parametrize("source", SUFFIXES)
def test_label_converts_between_all_formats(run_label, source, output):
    oracle = EliminationOracle(build_grid_matrix(3, 5))
    boards = [0, *oracle.draw_boards(random.Random(0), 30)]
    notes = ["é", 'a "b", c', "x\r\ny\tz", ""]
    texts = ["".join(format_rows(board, (3, 5))) for board in boards]
    records = [{"id": f"{index:03}", "Board": text, "note": notes[index % 4]} for index, text in enumerate(texts)]
    expected = [
        record | compute_expected_result(oracle, board, 5) for record, board in zip(records, boards, strict=True)
    ]
    missing_record = {"id": "last", "Board": "", "note": ""}
    write_records(f"in.{source}", [*records, missing_record])
    options = ["--size", "3x5", "--target", "off", "--presses", "-o", f"out.{output}"]
    assert run_label(f"in.{source}", None, *options) == (0, "", "")
    assert read_records(f"out.{output}") == [*expected, missing_record | {"flips": None, "presses": None}]


@pytest.mark.parametrize("output", SUFFIXES)
@pytest.mark.parametrize("source", ["csv", "json", "parquet"])
def test_label_accepts_table_without_rows(run_label, source, output):
    pq.write_table(pa.table({"board": pa.array([], pa.string())}), "in.parquet")
    content = {"csv": "board", "json": " [ ]\n"}.get(source)
    assert run_label(f"in.{source}", content, "--presses", "-o", f"out.{output}") == (0, "", "")
    assert read_records(f"out.{output}") == []


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_label_reads_csv_with_bom_title_and_blank_rows(run_label, delimiter, line_break):
    rows = ["007,0000000000010011", "", ",", " ", ",,,", '5" nail,', f'"8",{UNSOLVABLE_BOARD}'] * 20
    text = line_break.join(["\ufeffMy levels,", "", "id,BOARD", *rows]).replace(",", delimiter)
    inner_quote_field, quoted_field = ('5" nail', '"8"') if delimiter == "," else ('"5"" nail"', "8")
    expected_rows = f"007,0000000000010011,1\n,,\n{inner_quote_field},,\n{quoted_field},{UNSOLVABLE_BOARD},-1\n" * 20
    expected_stderr = "t.csv: skipped 1 line above the header: 'My levels'\n"
    assert run_label("t.csv", text) == (0, "id,BOARD,flips\n" + expected_rows, expected_stderr)


def test_label_keeps_missing_boards_in_single_column(run_label):
    board_text = FOUR_FLIP_BOARD.replace("/", "|")
    expected = f'board,flips\n{board_text},4\n,\n"",\n{board_text},4\n'
    assert run_label("t.csv", f'board\n{board_text}\n\n""\n{board_text}\n')[1] == expected


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("1,oops", "'o', after 0 cells"),
        (f"1,{FOUR_FLIP_BOARD},3", "the row has 3 fields, but the header has 2"),
        (FOUR_FLIP_BOARD, "the row has 1 field,"),
        ('1,"bwwb', "a quoted field"),
        (f'"a"b,{FOUR_FLIP_BOARD}', "a quoted field"),
        (f"caf\udce9,{FOUR_FLIP_BOARD}", "byte 0xe9 is not UTF-8"),
    ],
)
def test_label_csv_error_reports_line_number(run_label, row, reason, line_break):
    valid_rows = '1,"bwwb\nbbwb\nbwwb\nbwww"\n\n,\n' * 30
    Path("out.csv").write_text("old")
    status, _, error = run_label(
        "t.csv", f"\nid,board\n{valid_rows}{row}\n{valid_rows}".replace("\n", line_break), "-o", "out.csv"
    )
    assert (status, Path("out.csv").read_text()) == (1, "old")
    assert error.startswith(f"t.csv:183: {reason}")


VALID_RECORDS = '{"board":\n0},\n' * 40


@pytest.mark.parametrize(
    ("path", "content", "options", "message"),
    [
        ("t.csv", "", [], "t.csv:1: no header names a column 'board' (it is empty)"),
        ("t.csv", "id,grid\n1,0\n", [], "it starts 'id,grid'"),
        ("t.csv", f'board,"note\n{FOUR_FLIP_BOARD},a\n', [], "t.csv:1: a quoted field"),
        ("t.csv", "Board,BOARD\n", [], "2 columns are named 'board'"),
        ("t.csv", "\nboard,Flips\n", [], "t.csv:2: the table already has a column 'Flips'"),
        ("t.csv", "board,par,minimum\n", ["--check", "par"], "already has a column 'minimum'"),
        ("t.csv", "board,best\n", ["--check", "par"], "--check must be one of ['board', 'best']"),
        ("t.csv", "board,a,a\n", ["-o", "o.json"], "several columns are named 'a'"),
        ("t.csv", "board\n40344\n", [], "t.csv:2: '4', after 0 cells"),
        ("t.csv", f"board\n1\n{FOUR_FLIP_BOARD}\n", ["--packed"], "t.csv:3: with --packed, a board must be a decimal"),
        ("t.csv", "board\n2\n65536\n", ["--packed"], "t.csv:3: a packed 4x4 board must be from 0"),
        ("t.csv.gz", "board\n", [], "t.csv.gz: cannot be read"),
        ("t.parquet", "board\n", [], "t.parquet: cannot be read"),
        ("absent.csv", None, [], "absent.csv: cannot be read: No such file"),
        ("t.json", f'[{VALID_RECORDS}{{"board": "x"}}]', [], "t.json:81: 'x'"),
        ("t.json", f'[{VALID_RECORDS}{{"board": 0,}}]', [], "t.json:81: the record that starts here is not JSON"),
        ("t.json", f"[{VALID_RECORDS}", [], "unexpected end of file"),
        ("t.json", f'[{VALID_RECORDS}{{"board": 0, "flips": 0}}]', [], "t.json:81: the table already has"),
        ("t.json", f'[{VALID_RECORDS}{{"board": 0, "a": 0}}]', ["-o", "o.csv"], "t.json:81: the first records define"),
        ("t.json", f'[{VALID_RECORDS}{{"board": 1.0}}]', ["-o", "o.parquet"], "changes type from int64 to double"),
        ("t.json", '[{"board": 0}]\n[{"board": 0}]', [], "unexpected text after the list"),
        ("t.json", "\n", [], "t.json: the file is empty"),
        ("t.jsonl", "// levels", [], "expecting value at '// levels'"),
        ("t.jsonl", '{"board": 0}\n\n7\n', [], "t.jsonl:3: expected a record"),
        ("t.jsonl", f'{{"board": 0}}\n{{"board": "{FOUR_FLIP_BOARD}"}}', ["-o", "o.parquet"], "have no common type"),
    ],
)
def test_label_reports_invalid_table(run_label, path, content, options, message):
    status, _, error = run_label(path, content, *options)
    assert status == 1
    assert message in error


def test_label_exits_2_on_unknown_suffix(run_label):
    assert run_label("t.xlsx", "board\n")[0] == run_label("t.csv", "board\n", "-o", "o.parquet.gz")[0] == 2


def test_label_keeps_json_literals_verbatim(run_label):
    record = '{"price":1.10, "big":123456789012345678901234567890,"s":"\\u00e9","board":[[1,0],[0,0]]'
    options = ["--size", "2x2", "--target", "off"]
    assert run_label("t.jsonl", record + "}", *options)[1] == record + ', "flips": 3}\n'
    assert run_label("t.jsonl", None, *options, "-o", "o.csv")[0] == 0
    assert Path("o.csv").read_bytes().endswith('1.10,123456789012345678901234567890,é,"[[1,0],[0,0]]",3\n'.encode())


def test_label_converts_and_keeps_parquet_types(run_label):
    table = pa.table(
        {
            "board": pa.array([0x9D98, None], pa.uint16()),
            "day": [datetime.date(2020, 1, 2), None],
            "tags": [["a", None], None],
            "pack": pa.array(["x", "x"]).dictionary_encode(),
        }
    )
    pq.write_table(table, "t.parquet")
    expected_csv = 'board,day,tags,pack,flips\n40344,2020-01-02,"[""a"", null]",x,4\n,,,x,\n'
    assert run_label("t.parquet", None) == (0, expected_csv, "")
    run_label("t.parquet", None, "-o", "o.json")
    expected = {"board": 40344, "day": "2020-01-02", "tags": ["a", None], "pack": "x", "flips": 4}
    assert read_records("o.json")[0] == expected
    run_label("t.parquet", None, "-o", "t.parquet")
    assert pq.read_table("t.parquet").drop_columns("flips").to_pylist() == table.to_pylist()
    assert pq.read_schema("t.parquet").types == [*table.schema.types, pa.int8()]


def test_label_parquet_error_reports_row_or_type(run_label):
    write_records("t.parquet", [{"board": board, "done": True} for board in [*[FOUR_FLIP_BOARD] * 7, "oops"]])
    assert run_label("t.parquet", None)[2].startswith("t.parquet: row 8: 'o'")
    assert "not of type bool" in run_label("t.parquet", None, "--column", "done")[2]


@pytest.mark.parametrize("side_length", [4, 9])
@pytest.mark.parametrize("source", ["csv", "jsonl", "parquet"])
def test_label_packed_coerces_invalid_boards(run_label, source, side_length):
    oracle = EliminationOracle(build_grid_matrix(side_length, side_length))
    boards = oracle.draw_boards(random.Random(1), 10)
    texts = [hex(board) if index % 2 else str(board) for index, board in enumerate(boards)]
    invalid_texts = ["oops", "-1", "", str(2**oracle.cell_count + 2), "w" * oracle.cell_count]
    write_records(f"t.{source}", [{"id": "a", "board": text} for text in [*texts, *invalid_texts, "3.0"]])
    options = [
        "--size",
        f"{side_length}x{side_length}",
        "--target",
        "off",
        "--packed",
        "--presses",
        "--errors",
        "coerce",
    ]
    assert run_label(f"t.{source}", None, *options, "-o", "o.jsonl")[2].startswith(
        "the board is invalid in 4 of 16 rows"
    )
    expected = [compute_expected_result(oracle, board, side_length) for board in [*boards, 3]]
    expected[-1:-1] = [{"flips": None, "presses": None}] * len(invalid_texts)
    assert [{"flips": row["flips"], "presses": row["presses"]} for row in read_records("o.jsonl")] == expected


@pytest.mark.parametrize("source", ["csv", "jsonl", "parquet"])
def test_label_check_outputs_only_mismatches(run_label, source):
    matching_rows = [
        (FOUR_FLIP_BOARD, "4"),
        (FOUR_FLIP_BOARD, " 4.0"),
        (UNSOLVABLE_BOARD, "-1"),
        (UNSOLVABLE_BOARD, None),
        (None, None),
    ]
    mismatched_rows = [
        (FOUR_FLIP_BOARD, "5"),
        (FOUR_FLIP_BOARD, None),
        (UNSOLVABLE_BOARD, "9"),
        (UNSOLVABLE_BOARD, "n/a"),
        (None, "-1"),
    ]
    records = [
        {"id": str(index), "board": board, "Par": check_value}
        for index, (board, check_value) in enumerate(matching_rows + mismatched_rows)
    ]
    write_records(f"t.{source}", records)
    expected_stderr = "par is not the minimum in 5 of 10 rows\n"
    assert run_label(f"t.{source}", None, "--check", "par", "-o", "o.json") == (3, "", expected_stderr)
    reported_rows = [(row["id"], row["minimum"]) for row in read_records("o.json")]
    assert reported_rows == [("5", 4), ("6", 4), ("7", -1), ("8", -1), ("9", None)]
    write_records(f"t.{source}", records[: len(matching_rows)])
    assert run_label(f"t.{source}", None, "--check", "par", "-o", "o.json")[0] == 0
    assert read_records("o.json") == []


def test_label_check_accepts_solve_jsonl_output(run_label):
    records = run_flipfast("solve", "--format", "jsonl", stdin=f"{FOUR_FLIP_BOARD}\n{UNSOLVABLE_BOARD}\n").stdout
    assert run_label("t.jsonl", records, "--check", "flips") == (0, "", "flips is not the minimum in 0 of 2 rows\n")


def test_label_check_reads_impossible_as_unsolvable(run_label):
    table = f"board,par\n{UNSOLVABLE_BOARD},Impossible\n{FOUR_FLIP_BOARD},Impossible\n"
    expected = (3, f"board,par,minimum\n{FOUR_FLIP_BOARD},Impossible,4\n")
    assert run_label("t.csv", table, "--check", "par")[:2] == expected


def test_label_limit_error_reports_line_number(run_label):
    oracle = EliminationOracle(build_grid_matrix(30, 30))
    over_limit_board = oracle.apply_mask(0, random.Random(0).getrandbits(900))
    options = ["--size", "30x30", "--target", "off", "--max-nullity", "2", "--packed"]
    status, _, error = run_label("t.csv", f"board\n1\n{over_limit_board}\n1\n", *options)
    assert (status, error[:9]) == (1, "t.csv:3: ")


def test_label_reads_stdin():
    boards = draw_flip_game_boards(200_000)
    table = "board\n" + "".join(f"{board}\n" for board in boards.tolist())
    result = run_flipfast("label", "-", "--packed", stdin=table)
    expected = [*tabulate_flip_game()[0][boards]]
    assert [int(row["flips"]) for row in csv.DictReader(io.StringIO(result.stdout))] == expected
    assert run_flipfast("label", "-", "--packed", stdin=table + "\nx").stderr.startswith("<stdin>:200003: ")


@pytest.mark.skipif(os.name != "posix", reason="needs a terminal")
def test_label_escapes_control_characters_on_terminal():
    master_fd, slave_fd = os.openpty()
    subprocess.run(
        [*COMMAND, "label", "-"], input=f"id,board\n\x1b[2J,{FOUR_FLIP_BOARD}\n".encode(), stdout=slave_fd, check=True
    )
    with open(master_fd, "rb") as terminal_output, open(slave_fd, "wb"):
        expected = rf"\x1b[2J,{FOUR_FLIP_BOARD},4".encode() + b"\r\n"
        assert [terminal_output.readline(), terminal_output.readline()][1] == expected


def test_label_without_pyarrow_prints_install_hint():
    result = run_python(
        "import sys; sys.modules['pyarrow'] = None; from flipfast.cli import main\n"
        "assert main(['label', 't.csv']) == 1; main(['--help'])"
    )
    assert result.stderr.endswith('pip install ".[tables]"\n')
    assert "flipfast label" in result.stdout
