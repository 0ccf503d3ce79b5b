import pickle

import numpy as np
import pytest

from flipfast import FLIP_GAME, BoardError, Puzzle

pytestmark = pytest.mark.io

ROWS = ["1001", "1101", "1001", "1000"]
CELLS = [[int(cell) for cell in row] for row in ROWS]


@pytest.mark.parametrize(
    "board",
    [
        0x9D98,
        np.uint16(0x9D98),
        np.array(0x9D98),
        "bwwbbbwbbwwbbwww",
        "BWWB/bbwb/BwWb/bwww",
        b"bwwb\r\nbbwb\r\nbwwb\r\nbwww\r\n",
        bytearray(b"1001|1101|1001|1000"),
        "\n\n1001\n\n1101;1001 / 1000 \n",
        "1;0;0;1\n1;1;0;1\n1;0;0;1\n1;0;0;0",
        "|1|0|0|1|\n|1|1|0|1|\n|1|0|0|1|\n|1|0|0|0|",
        "/".join("".join(ROWS)),
        "\t".join(ROWS),
        str(CELLS),
        str(ROWS),
        str(np.array(CELLS)),
        str(np.array(CELLS, float)),
        str(np.array(CELLS, float).tolist()),
        "1E+00,0,0.00,1.0E+00\n1101\n1001\n1000",
        ",1,0,0,1,,\r\n,1,1,0,1,,\r\n,,,,,,\r\n,1,0,0,1,,\r\n,1,0,0,0,,",
        np.str_("/".join(ROWS)),
        ROWS,
        tuple(row.encode() for row in ROWS),
        np.array(ROWS),
        CELLS,
        list(np.array(CELLS, bool)),
        [list(row) for row in ("bwwb", "bbwb", "bwwb", "bwww")],
        list("".join(ROWS)),
        np.array(CELLS, bool),
        np.array(CELLS, np.float32).ravel(),
        np.asfortranarray(CELLS),
        np.array(CELLS, object),
    ],
    ids=repr,
)
def test_min_flips_accepts_each_board_form(flip_game, board):
    assert flip_game.format(board) == "/".join(ROWS)
    assert flip_game.min_flips(board) == 4


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ("bwwb/bbxb/bwwb/bwww", "'x', after 6 cells"),
        ("bwwb/bbw/bwwb/bwww", r"row 1 .* has 3 cells, not 4"),
        ("bww/bbbwb/bwwb/bwww", r"row 0 .* has 3 cells"),
        ("bwwb/bbwb/bwwb", r"is 3x4.*Puzzle\(3, 4"),
        ("bwwbbbwb/bwwbbwww", "is 2x8"),
        ("/".join(["bwwbw"] * 5), r"is 5x5.*Puzzle\(5, 5"),
        ("b" * 25, r"25 cells.*Puzzle\(5, 5"),
        ("\n".join("1" * 16), "is 16x1"),
        ("bwwb/1101/bwwb/bwww", "mixes"),
        ("bwwbbbwbbwwbbww1", "mixes"),
        ("bwwbbbwbbwwbbww\0", r"'\\x00'"),
        ("bwwbbbwbbwwbbw\N{LATIN SMALL LETTER E WITH ACUTE}", "after 14 cells"),
        ("bwwbbbwbbwwbbww\ud800", "after 15 cells"),
        ("40344", "'4'"),
        *((f"1001\n1{gap}101\n1001\n1000", "empty, after 5 cells") for gap in (",,", ", ,", ',"",', "\t\t")),
        ("1;;0;0;1\n1;1;0;1\n1;0;0;1\n1;0;0;0", "empty, after 1 cell"),
        (["1,,0,0,1", *ROWS[1:]], "empty, after 1 cell"),
        *((f"{cell} 0 0 1/1101/1001/1000", r"'\.'") for cell in ("0.1", "1.01", "1.0e+01", "1.0.0", ".0")),
        ("10.0 0 1/1101/1001/1000", r"'\.'"),
        ("2.0 0 0 1/1101/1001/1000", "'2'"),
        ("1_001_1011_0011_000", "'_'"),
        ("", "0 cells"),
        ([], "0 cells"),
        (b"\xff" * 16, "UTF-8"),
        (-1, "from 0 to"),
        (65536, "65536"),
        (2**64, "from 0 to"),
        pytest.param(10**5000, "integer of 16610 bits", id="huge"),
        ([2] * 16, "is 2, not"),
        ([0.5] * 16, "is 0.5"),
        ([None] * 16, "is None"),
        (np.full((4, 4), 256), "is 256"),
        (np.full((4, 4), np.nan), "is nan"),
        (np.ma.masked_equal(CELLS, 0), "is None"),
        (np.zeros((5, 5)), "is 5x5"),
        (np.zeros((2, 4, 4)), "min_flips_many"),
    ],
)
def test_single_board_calls_reject_invalid_board(flip_game, board, message):
    for call in flip_game.min_flips, flip_game.solve, flip_game.is_solvable, flip_game.solutions:
        with pytest.raises(BoardError, match=message) as error_info:
            call(board)
    assert len(str(error_info.value)) < 300


@pytest.mark.parametrize("board", [1.5, 4.0, None, True, np.True_, np.float64(3), {0, 1}, {}, iter(ROWS)], ids=type)
def test_min_flips_rejects_unsupported_board_type(flip_game, board):
    with pytest.raises(TypeError, match="a board must be"):
        flip_game.min_flips(board)


@pytest.mark.parametrize("symbols", ["#O", "-x", "10", "wB", "xX", "\\<", "□■", ".●"])
def test_custom_symbols_replace_default_alphabet(bind_backend, symbols):
    puzzle = bind_backend(Puzzle(4, 4, target="either", symbols=symbols))
    text = "/".join(ROWS).translate(str.maketrans("01", symbols))
    assert puzzle.format(0x9D98) == puzzle.format(np.array(CELLS, bool)) == puzzle.format(text.encode()) == text
    assert puzzle.min_flips(text) == 4
    assert puzzle.pack([text] * 40).tolist() == puzzle.pack(np.array([text] * 40)).tolist() == [0x9D98] * 40
    with pytest.raises(BoardError):
        puzzle.min_flips("bwwb/bbwb/bwwb/bwww")


@pytest.mark.parametrize(("symbols", "text", "board"), [(".1", "1. 1.", 0b1010), ("0.", "0.0 0", 0b0100)])
def test_pack_reads_dot_symbol_as_cell(bind_backend, symbols, text, board):
    puzzle = bind_backend(Puzzle(1, 4, target="off", symbols=symbols))
    assert puzzle.pack([text] * 40).tolist() == [board] * 40


@pytest.mark.parametrize(
    "row_templates", [("{}.0 {}.0", "{}.0 {}.0"), ("{}.0 {}.0", "{} {}.000"), ("{}. {}.", "{}. {}.")]
)
def test_pack_reads_floats_in_contiguous_row_strings(bind_backend, row_templates):
    boards = [f"{board:04b}" for board in range(16)]
    rows = np.array([[row_templates[0].format(*cells[:2]), row_templates[1].format(*cells[2:])] for cells in boards])
    assert bind_backend(Puzzle(2, 2, target="off")).pack(rows).tolist() == list(range(16))


def test_min_flips_accepts_mixed_row_separators_when_cols_is_one(bind_backend):
    puzzle = bind_backend(Puzzle(3, 1, target="off"))
    assert puzzle.min_flips("1/0\n1") == puzzle.solve("1/0\n1").flips == 2


def test_apply_validates_each_form_of_presses():
    corner_mask = np.arange(16).reshape(4, 4) == 0
    for presses in (
        0x8000,
        corner_mask,
        corner_mask.tolist(),
        [(0, 0)],
        {(0, 0)},
        np.argwhere(corner_mask),
        [(0, 0), (2, 2), (2, 2)],
    ):
        assert FLIP_GAME.apply(0, presses) == 0xC800
    assert FLIP_GAME.apply(5, []) == 5
    for out_of_range_presses in [(4, 0)], [(0, -1)], 2**16:
        with pytest.raises(BoardError):
            FLIP_GAME.apply(0, out_of_range_presses)
    for wrong_type_presses in corner_mask.astype(int), (0, 0), "1000/0000/0000/0000", [(0.0, 1)], None:
        with pytest.raises(TypeError, match=r"presses must be|exactly one of presses"):
            FLIP_GAME.apply(0, wrong_type_presses)


def test_apply_rejects_ambiguous_presses():
    mask = np.zeros((4, 4), bool)
    mask[0, 1] = mask[2, 3] = True
    with pytest.raises(TypeError, match="nonzero"):
        FLIP_GAME.apply(0, np.nonzero(mask))
    assert FLIP_GAME.apply(0, zip(*np.nonzero(mask), strict=True)) == FLIP_GAME.apply(0, np.argwhere(mask)) == 0xE531

    two_column_puzzle = Puzzle(3, 2, target="off")
    cells = [[1, 0], [0, 0], [0, 1]]
    for ambiguous_presses in cells, np.array(cells):
        with pytest.raises(TypeError, match="matches both cells and pairs"):
            two_column_puzzle.apply(0, ambiguous_presses)
    assert two_column_puzzle.apply(0, np.array(cells, bool)) == 0b111111
    assert two_column_puzzle.apply(0, [(1, 0), (0, 0), (0, 1)]) == 0b100010


def test_apply_accepts_bool_mask_with_array_protocol():
    class Tensor:
        dtype = "torch.bool"

        def __len__(self):
            return 16

        def __array__(self, dtype=None, copy=None):
            return np.arange(16) == 0

    assert FLIP_GAME.apply(0, Tensor()) == 0xC800


def test_pickle_preserves_message_and_index_of_board_error():
    with pytest.raises(BoardError) as error_info:
        FLIP_GAME.min_flips_many([0, -1])
    unpickled_error = pickle.loads(pickle.dumps(error_info.value))
    assert (type(unpickled_error), str(unpickled_error), unpickled_error.index) == (
        BoardError,
        str(error_info.value),
        1,
    )


@pytest.mark.parametrize(("states", "cell"), [(2, 2), (2, 255), (3, 3), (3, 200)])
def test_min_flips_rejects_uint8_cell_out_of_range(states, cell):
    puzzle = Puzzle(2, 2, target="off", states=states)
    board = np.array([[0, 0], [0, cell]], np.uint8)
    with pytest.raises(BoardError, match=f"is {cell}, not 0 to {states - 1}"):
        puzzle.min_flips(board)
    with pytest.raises(BoardError, match="board 0"):
        puzzle.min_flips_many([board])
