"""Test `flipfast solve` on files with a header, an index column, a count or missing values."""

import numpy as np
import pytest

from flipfast import Puzzle
from flipfast.cli import main


@pytest.fixture
def run_solve(tmp_path, capfd):
    def run_command(text, options):
        (tmp_path / "b.txt").write_bytes(text.encode())
        return main(["solve", "b.txt", *options.split()]), *capfd.readouterr()

    return run_command


def format_table(rows, style):
    """Format `rows` with the header and index column of the pandas or R writer `style`."""
    pandas_column_names = list(map(str, range(len(rows[0]))))
    r_column_names = [f'"V{column + 1}"' for column in range(len(rows[0]))]
    header, delimiter, index_format, first_index = {
        "to_csv": (["", *pandas_column_names], ",", "{}", 0),
        "to_csv with tabs": (["", *pandas_column_names], "\t", "{}", 0),
        "named index": (["id", *pandas_column_names], ",", "{}", 0),
        "write.csv": (['""', *r_column_names], ",", '"{}"', 1),
        "write.csv2": (['""', *r_column_names], ";", '"{}"', 1),
        "write.table": (r_column_names, " ", '"{}"', 1),
    }[style]
    lines = [header, *([index_format.format(index), *map(str, row)] for index, row in enumerate(rows, first_index))]
    return "".join(delimiter.join(line) + "\n" for line in lines)


def format_count(flips):
    return "Impossible\n" if flips is None else f"{flips}\n"


WRITER_STYLES = ["to_csv", "to_csv with tabs", "named index", "write.csv", "write.csv2", "write.table"]


@pytest.mark.parametrize("style", WRITER_STYLES)
@pytest.mark.parametrize("states", [2, 3, 4, 13])
@pytest.mark.parametrize("size", ["each", "3x3"])
def test_solve_drops_the_index_of_one_board(run_solve, style, states, size):
    cells = np.array([[1, 0, 12], [11, 10, 2], [0, 1, 1]]) % states
    expected = format_count(Puzzle(3, 3, target="off", states=states).min_flips(cells))
    options = f"--size {size} --target off --states {states}"
    assert run_solve(format_table(cells.tolist(), style), options)[:2] == (0, expected)
    assert run_solve(format_table(cells.tolist(), style), options + " --skip 1")[:2] == (0, expected)


@pytest.mark.parametrize("style", WRITER_STYLES)
@pytest.mark.parametrize("states", [2, 4, 13])
def test_solve_drops_the_index_of_many_boards(run_solve, style, states):
    cells = np.random.default_rng(0).integers(0, states, (200, 4))
    expected = "".join(map(format_count, map(Puzzle(2, 2, target="off", states=states).min_flips, cells)))
    actual = run_solve(format_table(cells.tolist(), style), f"--size 2x2 --target off --states {states}")[:2]
    assert actual == (0, expected)


@pytest.mark.parametrize("size", ["each", "2x3"])
@pytest.mark.parametrize(
    "text", ["FALSE,TRUE,FALSE\nTRUE,TRUE,TRUE\n", ",0,1,2\n0,False,True,False\n1,True,True,True\n"]
)
def test_solve_reads_boolean_words(run_solve, size, text):
    assert run_solve(text, f"--size {size} --target off")[:2] == (0, "1\n")


def test_solve_reads_a_long_file_of_boolean_words(run_solve):
    assert run_solve("TRUE,TRUE,TRUE,FALSE\n" * 100, "--size 2x2 --target off")[:2] == (0, "1\n" * 100)


@pytest.mark.parametrize("size", ["each", "2x3"])
def test_solve_reads_rows_of_two_digit_cells(run_solve, size):
    output = run_solve("10,11,12\n1,12,0\n", f"--size {size} --target off --states 13 --format jsonl")[1]
    assert output.startswith('{"board": "abc/1c0"')


def test_solve_rejects_line_ambiguous_between_row_and_board(run_solve):
    status, output, error = run_solve("10,11\n12,10\n", "--size 2x2 --target off --states 13")
    assert (status, output) == (1, "")
    assert "Write a row as a,b, and a board as 10/11" in error


@pytest.mark.parametrize(
    ("text", "options", "with_header", "without_header"),
    [
        ("0,1,2\n0,0,0\n0,0,0\n", "--size each --states 3", "000/000", "012/000/000"),
        (",0,1,2\n,0,0,0\n,0,0,0\n", "--size each --states 3", "000/000", "012/000/000"),
        ("0,1,2,3\n0,0,0,0\n", "--size 2x2 --states 4", "00/00", "01/23 00/00"),
        ("2\n14\n0\n", "--size 2x2 --packed", "11/10 00/00", "00/10 11/10 00/00"),
    ],
)
def test_solve_suggests_skip_and_no_header_if_first_line_is_ambiguous(
    run_solve, text, options, with_header, without_header
):
    options += " --target off --format jsonl"
    status, _, error = run_solve(text, options)
    assert (status, error[:9]) == (1, "b.txt:1: ")
    for option, expected in ("--skip 1", with_header), ("--no-header", without_header):
        assert option in error
        status, output, _ = run_solve(text, f"{options} {option}")
        assert (status, [line.split('"')[3] for line in output.splitlines()]) == (0, expected.split())


def test_solve_rejects_count_line_before_many_packed_boards(run_solve):
    assert "--skip 1" in run_solve("30000\n" + "40344\n" * 30_000, "--packed")[2]
    assert "--skip 1" in run_solve("70000\n" + "40344\n" * 70_000, "--packed")[2]


@pytest.mark.parametrize("text", ["[[0, 1], [2, 3]]", "0 1 2\n0 0 0"])
def test_solve_size_each_does_not_skip_row_of_consecutive_states_as_header(run_solve, text):
    status, output, error = run_solve(text, "--size each --target off --states 4 --format jsonl")
    assert (status, error) == (0, "")
    assert output.split('"')[3] in ("01/23", "012/000")


@pytest.mark.parametrize("text", [",0\n0,40344\n1,0\n", ",board\n0,40344\n1,0\n", '"","x"\n"1",40344\n"2",0e+00\n'])
def test_solve_drops_the_index_of_packed_boards(run_solve, text):
    assert run_solve(text, "--packed")[:2] == (0, "4\n0\n")


def test_solve_drops_the_index_of_padded_lines(run_solve):
    assert run_solve(",0,1,2,\n0,0,2,0,\n1,2,2,2,\n", "--size each --target off --states 3")[:2] == (0, "1\n")


def test_solve_does_not_skip_corrupt_packed_board_after_header(run_solve):
    status, output, error = run_solve("board\nabout 40344\n0\n", "--packed")
    assert (status, output) == (1, "")
    assert "b.txt:2: the line contains a number and other text" in error


def test_solve_suggests_label_for_table_of_packed_boards(run_solve):
    assert "flipfast label TABLE --packed" in run_solve("board,note\n40344,checked\n", "--packed")[2]


def test_solve_reads_packed_boards_in_scientific_notation(run_solve):
    options = "--packed --size 5x5 --target off --format jsonl"
    assert run_solve("1e+05\n", options) == run_solve("100000\n", options)
    assert run_solve("1e+05\n", options)[0] == 0


@pytest.mark.parametrize("missing_marker", ["NA", ""])
@pytest.mark.parametrize(("board", "options"), [("11/10", "2x2"), ("11/10", "each"), ("14", "2x2 --packed")])
def test_solve_reports_a_missing_board(run_solve, board, options, missing_marker):
    status, output, error = run_solve(
        f",board\n0,{board}\n1,{missing_marker}\n2,{board}\n", f"--target off --size {options}"
    )
    assert (status, output) == (1, "1\n")
    assert "b.txt:3: a board or a row is missing" in error
    assert "flipfast label" in error


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("chunk_size", [1, 2, 7])
def test_solve_size_each_splits_lines_across_chunks(run_solve, monkeypatch, line_break, chunk_size):
    monkeypatch.setattr("flipfast.cli.input_files._READ_BYTES", chunk_size)
    text = "\ufeff■■\n■□\n\n□□/□□\n■■\n■□".replace("\n", line_break)
    assert run_solve(text, "--size each --target off --symbols □■") == (0, "1\n0\n1\n", "")
