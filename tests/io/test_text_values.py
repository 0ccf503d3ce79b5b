"""Test the text formats of cells and packed numbers that R, pandas and NumPy write."""

import io

import numpy as np
import pytest

from flipfast import BoardError, Puzzle
from flipfast._io.numbers import read_number
from flipfast._io.text import is_missing_marker
from flipfast._model.grid import Grid

pytestmark = pytest.mark.core


@pytest.mark.parametrize(("off", "on"), [("FALSE", "TRUE"), ("False", "True"), ("false", "true")])
@pytest.mark.parametrize("symbols", [None, ".#", "10"])
def test_pack_reads_boolean_words_as_states(bind_backend, off, on, symbols):
    puzzle = bind_backend(Puzzle(2, 2, target="off", symbols=symbols))
    cells = [[[off, on][int(bit)] for bit in f"{board:04b}"] for board in range(16)]
    for boards in (
        cells,
        [",".join(board_cells) for board_cells in cells],
        [[board_cells[:2], board_cells[2:]] for board_cells in cells],
    ):
        assert puzzle.pack(boards * 20).tolist() == list(range(16)) * 20


def test_format_keeps_boolean_words_that_are_cells():
    assert Puzzle(1, 4, target="off", states=36).format("TRUE") == "true"
    with pytest.raises(BoardError):
        Puzzle(1, 2, target="off").format("TRUEFALSE")


@pytest.mark.parametrize("number_format", ["%d", "%.1f", "%.18e"])
@pytest.mark.parametrize("delimiter", ",; \t")
def test_pack_reads_decimal_cells_of_ten_or_more(bind_backend, number_format, delimiter):
    puzzle = bind_backend(Puzzle(2, 3, target="off", states=16))
    cells = np.random.default_rng(0).integers(0, 16, (200, 6))
    np.savetxt(file := io.StringIO(), cells, number_format, delimiter)
    lines = file.getvalue().splitlines()
    expected = (cells @ 16 ** np.arange(5, -1, -1)).tolist()
    assert puzzle.pack(lines).tolist() == expected
    assert puzzle.pack([line.split(delimiter) for line in lines]).tolist() == expected


def test_format_prefers_one_character_for_each_cell():
    puzzle = Puzzle(2, 2, target="off", states=16)
    assert [puzzle.format(text) for text in ("10 11", ["10", "11"], "10,3/0,12")] == ["10/11", "10/11", "a3/0c"]
    for text in "10,3/0,16", "10,3/0,1.5", "10,3,0,1,2":
        with pytest.raises(BoardError):
            puzzle.format(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1e+05", 100_000),
        ("1.2e+07", 12_000_000),
        ("9e+14", 900_000_000_000_000),
        ("0e+00", 0),
        ("1.0E7", 10_000_000),
        ("4.034400000000000000e+04", 40344),
        ("9.007199254740991e+15", 2**53 - 1),
    ],
)
def test_read_number_reads_scientific_notation_exactly(text, expected):
    assert read_number(text, Grid(8, 8)) == expected


@pytest.mark.parametrize(
    "text", ["1.23457E+11", "1.23457e+11", "1.2346e+06", "1E+11", "1.00e+09", "1e+15", "9.007199254740992e+15", "1e999"]
)
def test_read_number_rejects_rounded_scientific_notation(text):
    with pytest.raises(BoardError, match="lost digits"):
        read_number(text, Grid(8, 8))


def test_read_number_rejects_fraction():
    with pytest.raises(BoardError, match="must be an integer"):
        read_number("1.25e+01", Grid(8, 8))


def test_is_missing_marker_is_false_for_text_that_is_a_valid_board():
    assert is_missing_marker("NA", Grid(4, 4))
    assert is_missing_marker("NA", Grid(3, 3, states=36))
    assert not is_missing_marker("NA", Grid(1, 2, states=36))
    assert not is_missing_marker("NAN", Grid(4, 4))
