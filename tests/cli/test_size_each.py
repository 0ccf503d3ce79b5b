"""Test that `--size each` solves each board with a puzzle of that board's size and holes."""

import gc
import json
import random
from pathlib import Path

import pytest
from table_helpers import (
    SUFFIXES,
    read_records,
    write_records,
)

from flipfast import Puzzle
from flipfast.cli import main

SIZE_EACH_OPTIONS = ["--size", "each", "--target", "off"]
SHAPE_KEYS = [
    "00/00",
    "000/000",
    "00/00/00",
    "000/0.0/000",
    ".00/000/00.",
    "0000/" * 3 + "0000",
    "0/0/0",
    "0" * 40 + "/" + "0" * 40,
]
RULES = [{}, {"states": 3, "wrap": True}, {"toggle": "square", "symbols": "□■"}]


def iter_mixed_boards(rules, board_count=30):
    rng = random.Random(0)
    symbols = rules.get("symbols", "012"[: rules.get("states", 2)])
    for shape_key in rng.choices(SHAPE_KEYS, k=board_count):
        rows = shape_key.split("/")
        holes = [
            (row_index, col_index)
            for row_index, row in enumerate(rows)
            for col_index, cell in enumerate(row)
            if cell == "."
        ]
        board = "".join(rng.choice(symbols) if cell == "0" else cell for cell in shape_key)
        yield Puzzle(len(rows), len(rows[0]), target="off", holes=holes, **rules), board


def format_options(rules):
    return [f"--{key}" if value is True else f"--{key}={value}" for key, value in rules.items()]


def get_result_fields(solution):
    return (-1, None) if solution is None else (solution.flips, [list(press) for press in solution.presses])


@pytest.fixture
def run_solve(capfd, monkeypatch):
    monkeypatch.setattr("flipfast.cli.input_files._READ_BYTES", 50)

    def run_command(text, *options):
        Path("b.txt").write_bytes(text.encode())
        return main(["solve", "b.txt", *options]), *capfd.readouterr()

    return run_command


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("output_format", ["count", "grid", "jsonl", "matrix"])
def test_solve_size_each_matches_single_puzzle_output(run_solve, output_format, rules):
    text = expected_output = ""
    for index, (puzzle, board) in enumerate(iter_mixed_boards(rules)):
        Path("p.json").write_text(json.dumps(puzzle.to_dict()))
        expected_output += run_solve(board, "--puzzle", "p.json", "--format", output_format)[1]
        text += f"{board}\n" if index % 7 else board.replace("/", "\r\n") + "\r\n\r\n"
    actual = run_solve(text, *SIZE_EACH_OPTIONS, *format_options(rules), "--format", output_format)
    assert actual == (0, expected_output, "")


def test_solve_size_each_svg_keeps_board_order(run_solve):
    svg = run_solve("11/10\n000/000\n01/10\n", *SIZE_EACH_OPTIONS, "--format", "svg")[1]
    assert [title.split("<")[0] for title in svg.split("<title>")[1:]] == ["1 press", "0 presses", "2 presses"]


@pytest.mark.parametrize(
    "text",
    [
        "[[0, 1, 0], [1, 1, 1]]",
        "[[0. 1. 0.]\n [1. 1. 1.]]",
        "0.000e+00 1.000e+00 0.000e+00\n1.000e+00 1.000e+00 1.000e+00",
        "\ufeffMy levels\n0;1;0\n1;1;1\n;;",
        "wbw|bbb",
        "[[1, 1, 1]]",
        "1.0/1.0",
    ],
)
def test_solve_size_each_infers_size_from_row_separators(run_solve, text):
    assert run_solve(text, *SIZE_EACH_OPTIONS)[:2] == (0, "1\n")


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ("0101", "must have separate rows"),
        ("[0, 1, 0, 1]", "must have separate rows"),
        ("[]", "a board or a row is missing"),
        ("01\n1", "row 1 (counting from 0) has 1 cell, not 2"),
        ("01/1x", "'x', after 3 cells"),
        ("../..", "holes must leave at least one cell"),
        ("0,,1/1,1", "a field is empty"),
    ],
)
def test_solve_size_each_stops_at_first_invalid_board(run_solve, board, message):
    status, output, error = run_solve(f"000/000\n11/10\n{board}\n\n000/00x\n", *SIZE_EACH_OPTIONS)
    assert (status, output, error[:9]) == (1, "0\n1\n", "b.txt:3: ")
    assert message in error


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("source", SUFFIXES)
def test_label_size_each_matches_single_puzzle_results(run_label, monkeypatch, source, rules):
    monkeypatch.setattr("flipfast.cli.tables.labeller._MAX_ROWS", 10)
    cases = list(iter_mixed_boards(rules))
    write_records(
        f"t.{source}", [{"id": "a", "board": board} for board in [None, "0101", *(board for _, board in cases)]]
    )
    options = [*SIZE_EACH_OPTIONS, *format_options(rules), "--presses", "--errors", "coerce", "-o", "o.parquet"]
    assert run_label(f"t.{source}", None, *options)[2].startswith("the board is invalid in 1 of 32 rows")
    results = [(row["flips"], row["presses"]) for row in read_records("o.parquet")]
    assert results == [(None, None)] * 2 + [get_result_fields(puzzle.solve(board)) for puzzle, board in cases]


@pytest.mark.parametrize("source", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    ("boards", "flat_board"),
    [
        ([[[1, 1], [1, 0]], [[1, 1, 1]], [[1], [1], [1]]], [1, 1]),
        ([[[True, True], [True, False]], [[True] * 3]], [True]),
        ([["11", "10"], ["1.0", "1.0"]], ["1", "1"]),
        ([[["1", ".", "0"], ["1", ".", "0"]]], []),
    ],
)
def test_label_size_each_accepts_nested_lists_and_rejects_flat_lists(run_label, source, boards, flat_board):
    write_records(f"t.{source}", [{"board": board} for board in [*boards, None]])
    assert run_label(f"t.{source}", None, *SIZE_EACH_OPTIONS, "-o", "o.json") == (0, "", "")
    assert [row["flips"] for row in read_records("o.json")] == [1] * len(boards) + [None]
    write_records(f"t.{source}", [{"board": flat_board}])
    assert "must have separate rows" in run_label(f"t.{source}", None, *SIZE_EACH_OPTIONS)[2]


def test_label_size_each_requires_goal_of_same_size(run_label):
    table = "board,end\n11/10,11/10\n000/000,010/111\n"
    assert run_label("t.csv", table, *SIZE_EACH_OPTIONS, "--goal", "end")[1].endswith("11/10,0\n000/000,010/111,1\n")
    error = run_label("t.csv", table + "000/000,00/00/00\n", *SIZE_EACH_OPTIONS, "--goal", "end")[2]
    assert error == "t.csv:4: the goal in 'end' is invalid: the board is 3x2, not 2x3: '00/00/00'\n"


def test_label_size_each_limits_number_of_cached_puzzles(run_label, monkeypatch):
    def count_puzzles(*_):
        gc.collect()
        puzzle_counts.append(sum(type(instance) is Puzzle for instance in gc.get_objects()))
        return "t.csv"

    puzzle_counts = []
    count_puzzles()
    monkeypatch.setattr("flipfast.cli.tables.format_table_error", count_puzzles)
    boards = "".join(f"{hole_mask:08b}/00000000\n".replace("1", ".") for hole_mask in range(200))
    assert run_label("t.csv", f"board\n{boards}oops\n", *SIZE_EACH_OPTIONS, "--errors", "coerce")[0] == 0
    assert puzzle_counts[1] - puzzle_counts[0] < 40


@pytest.mark.parametrize(
    "command_line",
    [
        "info",
        "random 1",
        "solve --packed",
        "solve --holes 0,0",
        "solve --target 01/10",
        "solve --target either --method chase",
        "solve --states 1",
    ],
)
def test_size_each_rejects_incompatible_arguments(command_line):
    command, *options = command_line.split()
    with pytest.raises(SystemExit, match="2"):
        main([command, *SIZE_EACH_OPTIONS, *options])
