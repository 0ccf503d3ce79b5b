"""Tests that `label --size each` reads boolean and two-digit cells as `solve --size each` does."""

import csv
import io
import json

import pytest

from processes import run_flipfast

pytest.importorskip("pyarrow")

OPTIONS = ["--size", "each", "--target", "off"]
# Each board maps to the same board with one symbol for each cell.
BOOLEAN_BOARDS = {"TRUE,TRUE/TRUE,FALSE": "11/10", "false true false/true true true": "010/111", "01/11": "01/11"}
DECIMAL_BOARDS = {"10,11/12,1": "ab/c1", "1,12/12,1": "1c/c1", "12,12\r\n12,0": "cc/c0", "112/121": "112/121"}


def format_table(boards, suffix):
    if suffix == "jsonl":
        return "".join(json.dumps({"board": board}) + "\n" for board in boards)
    return "board\n" + "".join(f'"{board}"\n' for board in boards)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@pytest.mark.parametrize(("states", "boards"), [("2", BOOLEAN_BOARDS), ("13", DECIMAL_BOARDS)])
def test_label_size_each_converts_multi_character_cells(tmp_path, suffix, states, boards):
    options = [*OPTIONS, "--states", states]
    table_path = tmp_path / f"boards.{suffix}"
    table_path.write_bytes(format_table(boards, suffix).encode())
    output_path = tmp_path / "labelled.csv"
    solve_result = run_flipfast("solve", *options, stdin="\n".join(boards.values()))
    expected = solve_result.stdout.replace("Impossible", "-1").split()

    label_result = run_flipfast("label", table_path, *options, "-o", output_path)

    assert (label_result.returncode, label_result.stderr) == (0, "")
    rows = list(csv.reader(io.StringIO(output_path.read_bytes().decode(), newline="")))
    assert rows[1:] == [list(row) for row in zip(boards, expected, strict=True)]
