"""Test the CLI with custom puzzles, each `--format`, and `--packed` input."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from flipfast import Puzzle

from processes import run_flipfast

RING_OPTIONS = ["--size", "3x3", "--target", "on", "--holes", "1,1"]
MATRIX_DEFINITION = {"matrix": [[1, 0], [0, 1], [1, 1]], "target": "off", "states": 4}
PUZZLE_DEFINITIONS = [
    {"rows": 4, "cols": 4, "target": "either"},
    {
        "rows": 3,
        "cols": 4,
        "target": "either",
        "states": 3,
        "holes": [[0, 0]],
        "locked": [[2, 1]],
        "wrap": [True, False],
    },
    {"rows": 2, "cols": 3, "target": "1.b/a00", "states": 12, "holes": [[0, 1]]},
    {"rows": 2, "cols": 2, "target": "off", "states": 3, "symbols": "\\□■"},
    MATRIX_DEFINITION,
    MATRIX_DEFINITION | {"costs": [7, 100, 1], "reversible": True},
    {"rows": 2, "cols": 3, "target": "either", "states": 5, "reversible": True},
]


@pytest.mark.parametrize("definition", PUZZLE_DEFINITIONS, ids=str)
@pytest.mark.parametrize("options", [["jsonl"], ["jsonl", "--any"], ["grid"], ["matrix"]], ids=" ".join)
def test_solve_each_format_matches_library(definition, options):
    Path("puzzle").write_text(json.dumps(definition), encoding="utf-8-sig")
    puzzle = Puzzle.from_dict(definition)
    boards = run_flipfast("random", 99, "--seed", 1, "--puzzle", "puzzle").stdout + puzzle.format(1) + "\n"
    assert boards.split()[:99] == [puzzle.format(board) for board in puzzle.random(99, seed=1)]
    Path("repeated_boards.txt").write_text(boards * 170, encoding="utf-8")
    stdin_output = run_flipfast("solve", "--puzzle", "puzzle", "--format", *options, stdin=boards).stdout
    file_output = run_flipfast("solve", "repeated_boards.txt", "--puzzle", "puzzle", "--format", *options).stdout
    assert file_output == stdin_output * 170
    solutions = [puzzle.solve(board, minimal=len(options) == 1) for board in boards.split()[:99]]
    if options[0] == "jsonl":
        assert list(map(json.loads, stdin_output.splitlines()[:99])) == [solution.to_dict() for solution in solutions]
    elif options[0] == "grid":
        assert [record.partition("\n")[2] for record in stdin_output.split("\n\n")[:99]] == list(map(str, solutions))
    else:
        masks = puzzle.unpack_masks([solution.mask for solution in solutions]).ravel()
        assert list(map(int, stdin_output.split()[: len(masks)])) == masks.tolist()


def test_solve_prints_backward_presses_and_costs():
    options = ["--size", "1x2", "--target", "off", "--states", "3", "--reversible", "--format"]
    assert run_flipfast("solve", *options, "grid", stdin="11").stdout == "1 press\n 1    (1)-1\n\n"
    unsolvable_record = json.loads(run_flipfast("solve", *options, "jsonl", stdin="10").stdout)
    assert unsolvable_record == {"board": "10", "flips": None, "presses": None, "turns": None, "target": None}
    Path("puzzle").write_text(json.dumps(MATRIX_DEFINITION | {"costs": [7, 100, 2]}))
    assert run_flipfast("solve", "--puzzle", "puzzle", "--format", "grid", stdin="33").stdout.startswith("cost 2\n")
    label_output = run_flipfast("label", "-", "--puzzle", "puzzle", "--presses", stdin="board\n2 3\n").stdout
    assert label_output.splitlines()[1].replace(" ", "") == '23,9,"[[0,0],[0,2]]"'


def test_solve_explain_prints_parity_check_of_unsolvable_board():
    arguments = ["solve", "--explain", "--size", "1x2", "--target", "01", "--states", "3"]
    solvable_output, unsolvable_output, _ = run_flipfast(*arguments, stdin="20\n00\n").stdout.split("\n\n")
    assert solvable_output.splitlines()[0] == "1 press"
    heading, board_line, reason, residual_line = unsolvable_output.splitlines()
    assert (heading, sorted(board_line.split())) == ("Impossible", ["(0)", "(0)2"])
    assert reason.endswith(f"It is 0 here, but {1 + board_line.endswith('2')} in the target.")
    assert residual_line == "At least 1 cell must differ from the target."
    assert run_flipfast(*arguments, "--format", "jsonl").returncode == 2


def test_solve_applies_holes_states_toggle_and_locked_options():
    Path("boards").write_text("A ring\n001\n0.1\n111\n\n001/001/111\n")
    assert run_flipfast("solve", *RING_OPTIONS, "boards").stdout == "1\n1\n"
    options = ["--size", "3x3", "--target", "off", "--states", "3", "--toggle", "010/111/010", "--locked", "0,0", "2,2"]
    expected = ["2 presses", " 0    1    0", " 1   (1)2  1"]
    assert run_flipfast("solve", *options, "--format", "grid", stdin="010/111/010").stdout.splitlines()[:3] == expected
    assert "locked=[(0, 0), (2, 2)]" in run_flipfast("info", *options).stdout


def test_solve_format_matrix_prints_press_counts():
    result = run_flipfast("solve", "--size", "2x3", "--target", "off", "--format", "matrix", stdin="010/111\n100/000")
    assert result.stdout == "0 0 0\n0 1 0\nImpossible\n"


def test_solve_format_svg_renders_each_board():
    svg = ElementTree.fromstring(
        run_flipfast("solve", *RING_OPTIONS, "--format", "svg", stdin="001/0.1/111\n" * 5).stdout
    )
    assert [len(board_element.findall("{*}g/{*}rect")) for board_element in svg] == [8] * 5
    assert len({board_element.get("transform") for board_element in svg}) == 5


def test_solve_packed_accepts_only_integers_in_range():
    result = run_flipfast("solve", "--packed", stdin="Level pack 2\n40344\r\n0x9D98\n\n1,\n0\n")
    assert (result.returncode, result.stdout) == (0, "4\n4\nImpossible\n0\n")
    for line in "65536", "-1", "1.5", '""', "nan", "0000000000001011", "bwwb", "1,2":
        result = run_flipfast("solve", "--packed", stdin=f"0\n{line}\n")
        assert (result.returncode, result.stderr[:11]) == (1, "<stdin>:2: ")


def test_solve_packed_reads_decimal_with_only_ones_and_zeros():
    options = "solve", "--size", "2x2", "--target", "off", "--states", "6", "--format", "jsonl"
    expected = run_flipfast(*options, stdin="43/45\n").stdout
    assert run_flipfast(*options, "--packed", stdin="1001\n").stdout == expected != ""
    assert "omit --packed" in run_flipfast(*options, "--packed", stdin="0101\n").stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"rows": 3, "cols": 3, "target": "on", "hoels": []}', "puzzle: unknown key 'hoels'"),
        ('{"rows": 3,\n"cols": }', "puzzle:2: invalid JSON"),
        ('{"rows": 3, "cols": 3, "rows": 4, "target": "on"}', "puzzle: the key 'rows' is given twice"),
        ('{"rows": "3", "cols": 3, "target": "on"}', "puzzle: rows must be an integer"),
        ("[]", "puzzle: a puzzle definition must be a JSON object"),
    ],
)
def test_info_reports_invalid_puzzle_file(text, message):
    Path("puzzle").write_text(text)
    result = run_flipfast("info", "--puzzle", "puzzle")
    assert (result.returncode, result.stderr[: len(message)]) == (1, message)


def test_random_distinct_prints_no_duplicates():
    assert len(set(run_flipfast("random", "--distinct", 32, "--flips", 1).stdout.split())) == 32
    assert "only 6" in run_flipfast("random", 7, "--flips", 1, "--distinct", "symmetry").stderr


def test_info_prints_flips_histogram():
    fields = dict(line.strip().split(": ") for line in run_flipfast("info").stdout.splitlines())
    assert (fields["worst case"], fields["4"], fields["0"]) == ("6 presses", "#" * 40 + " 1,562", "# 2")


@pytest.mark.parametrize(("cost", "expected_line"), [(7, "worst case: cost 14\n"), (10**8, "")])
def test_info_prints_worst_case_cost_only_for_small_costs(cost, expected_line):
    Path("puzzle").write_text(json.dumps({"matrix": [[1, 0], [0, 1]], "target": "off", "costs": [cost, cost]}))
    output = run_flipfast("info", "--puzzle", "puzzle").stdout
    assert output.endswith("solvable boards: all\n")
    assert "".join(line for line in output.splitlines(keepends=True) if "worst" in line) == expected_line
