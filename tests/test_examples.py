"""Runs each program of examples/, and checks its output without calling flipfast."""

import csv
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow.parquet as pq

from processes import run_process

EXAMPLES = Path(__file__).parent.parent / "examples"


def run_example(name, argument):
    result = run_process([sys.executable, EXAMPLES / name, argument])
    assert result.returncode == 0, result.stderr
    return result.stdout


def press_button(board, row, col):
    rows, cols = np.indices(board.shape)
    return board ^ (abs(rows - row) + abs(cols - col) <= 1)


def compute_min_flips(board):
    """Return the minimum press count for a 5x5 `board`. The first row of presses determines all other rows."""
    press_counts = []
    for first_row in range(32):
        cells = board
        press_count = 0
        for row, col in np.ndindex(5, 5):
            if cells[row - 1, col] if row else (first_row >> col) & 1:
                cells = press_button(cells, row, col)
                press_count += 1
        if not cells.any():
            press_counts.append(press_count)
    return min(press_counts)


def test_level_pack_writes_distinct_levels_with_exact_minima(tmp_path):
    run_example("level_pack.py", tmp_path / "pack")
    levels = list(csv.DictReader((tmp_path / "pack/levels.csv").read_text().splitlines()))
    boards = [np.array([list(row) for row in level["board"].split("/")]) == "1" for level in levels]
    stated_minima = [int(level["flips"]) for level in levels]
    assert list(map(compute_min_flips, boards)) == stated_minima == sorted([3, 6, 9, 12, 15] * 6)

    symmetry_classes = {
        min(np.rot90(view, turns).tobytes() for view in (board, board.T) for turns in range(4)) for board in boards
    }
    assert len(symmetry_classes) == len(levels)
    svg = ElementTree.parse(tmp_path / "pack/levels.svg")
    assert len(svg.findall("{*}g/{*}svg")) == len(levels)


def test_training_set_writes_distinct_boards_with_exact_labels(tmp_path):
    run_example("training_set.py", tmp_path / "training.parquet")
    table = pq.read_table(tmp_path / "training.parquet").to_pydict()
    assert Counter(table["minimum"]) == dict(enumerate([1, 25, 300, 2300, *[5000] * 12]))
    differences = np.array(table["start"]) ^ table["goal"]
    assert len(np.unique(differences, axis=0)) == len(differences)

    is_test = np.array(table["split"]) == "test"
    assert 0.08 < is_test.mean() < 0.12
    training_boards = set(map(bytes, differences[~is_test]))
    test_boards = differences[is_test].reshape(-1, 5, 5)
    for view in test_boards, test_boards.transpose(0, 2, 1):
        for turns in range(4):
            assert training_boards.isdisjoint(board.tobytes() for board in np.rot90(view, turns, (1, 2)))

    for row in map(table["minimum"].index, [0, 1, 8, 15]):
        board = differences[row].reshape(5, 5)
        flips = table["minimum"][row]
        assert compute_min_flips(board) == flips
        assert table["best_moves"][row] == [
            compute_min_flips(press_button(board, *cell)) < flips for cell in np.ndindex(5, 5)
        ]


def test_grade_solutions_assigns_each_grade():
    graded_rows = csv.DictReader(run_example("grade_solutions.py", EXAMPLES / "proposals.csv").splitlines())
    assert {row["id"]: row["grade"] for row in graded_rows} == {
        "001": "optimal",
        "002": "suboptimal",
        "003": "incorrect",
        "004": "invalid",
        "005": "invalid",
        "006": "impossible board",
        "007": "invalid",
        "008": "optimal",
    }
