import array

import numpy as np
import pytest

from flipfast import BoardError, LimitError, Puzzle

from oracle.boards import pack_bits
from oracle.flip_game import draw_flip_game_boards, tabulate_flip_game

pytestmark = pytest.mark.core

EXPECTED_FLIPS, EXPECTED_MASKS = tabulate_flip_game()


def copy_unaligned(values):
    copy = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype)
    copy[:] = values
    return copy


LAYOUTS = {
    "plain": lambda values: values,
    "strided": lambda values: values.repeat(3)[::3],
    "reversed": lambda values: values[::-1].copy()[::-1],
    "unaligned": copy_unaligned,
    "swapped": lambda values: values.astype(values.dtype.newbyteorder()),
    "read-only": lambda values: np.frombuffer(values.tobytes(), values.dtype),
}


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.heavy
def test_bulk_calls_accept_any_dtype_and_layout(flip_game, dtype, layout):
    max_value = {"i1": 127, "u1": 255, "i2": 2**15 - 1, "f2": 2047}.get(dtype, 2**16 - 1)
    for board_count in 0, 1, 15, 16, 17, 31, 32, 33, 63, 64, 65, 2047, 2048, 4200:
        packed = draw_flip_game_boards(board_count) & max_value
        boards = LAYOUTS[layout](packed.astype(dtype))
        np.testing.assert_array_equal(flip_game.min_flips_many(boards), EXPECTED_FLIPS[packed], strict=True)
        np.testing.assert_array_equal(flip_game.solve_many(boards).mask, EXPECTED_MASKS[packed], strict=True)


@pytest.mark.parametrize(
    ("dtype", "invalid_value"),
    [("i1", -1), ("i2", -32768), (">i2", -1), ("i4", 65536), ("u4", 2**31), ("i8", 2**32), (">u8", 2**63), ("i8", -1)]
    + [("f8", invalid_value) for invalid_value in (1.5, -1, np.nan, np.inf, 65536, 2.0**32, 1e300)]
    + [("f2", 2048)],
)
@pytest.mark.parametrize("threads", [None, 3])
def test_min_flips_many_reports_first_invalid_board(flip_game, dtype, invalid_value, threads, use_small_blocks):
    boards = np.full(5000, 2, dtype)
    boards[[2100, 4999]] = invalid_value
    with pytest.raises(BoardError, match="board 2100: ") as caught:
        flip_game.min_flips_many(boards, threads=threads)
    assert caught.value.index == 2100
    assert np.flatnonzero(flip_game.min_flips_many(boards, errors="coerce").mask).tolist() == [2100, 4999]


def test_pack_rejects_floats_above_exact_range(bind_backend):
    puzzle = bind_backend(Puzzle(8, 8, target="off"))
    for dtype, limit in (np.float32, 2**24), (np.float64, 2**53):
        assert puzzle.pack(np.array([limit - 1], dtype)).tolist() == [limit - 1]
        for boards in np.array([limit], dtype), [dtype(limit)], [0, dtype(limit)]:
            with pytest.raises(BoardError, match="lost bits"):
                puzzle.pack(boards)
    assert puzzle.pack([2**64 - 1, 2**64, -1, 2**63], errors="coerce").tolist() == [2**64 - 1, None, None, 2**63]


def test_min_flips_many_fills_and_returns_out(flip_game, use_small_blocks):
    boards = draw_flip_game_boards(1200)
    for source in boards, boards.tolist(), flip_game.unpack(boards):
        for out in np.zeros(1200, np.int8), np.zeros(2400, np.int8)[::-2]:
            assert flip_game.min_flips_many(source, out=out) is out
            np.testing.assert_array_equal(out, EXPECTED_FLIPS[boards])
    out = np.zeros((3, 400), np.int8)
    flip_game.min_flips_many(flip_game.unpack(boards).reshape(3, 400, 4, 4), out=out)
    np.testing.assert_array_equal(out.ravel(), EXPECTED_FLIPS[boards])


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, np.ma.getdata])
def test_min_flips_many_rejects_out_that_overlaps_boards(flip_game, wrap):
    boards = draw_flip_game_boards(1000)
    with pytest.raises(ValueError, match="overlap"):
        flip_game.min_flips_many(wrap(boards), out=boards.view("i1")[len(boards) :])


def test_min_flips_many_leaves_invalid_out_unchanged(flip_game):
    boards = np.full(8, 0xC800, np.uint16)
    for out, error in [
        (np.zeros(8, np.uint8), TypeError),
        (np.zeros(8, np.int64), TypeError),
        ([0] * 8, TypeError),
        (np.ma.zeros(8, np.int8), TypeError),
        (np.zeros(9, np.int8), ValueError),
        (np.zeros((8, 1), np.int8), ValueError),
        (np.frombuffer(bytes(8), np.int8), ValueError),
        (boards.view(np.int8)[8:], ValueError),
    ]:
        original_out = np.array(out)
        with pytest.raises(error, match="out"):
            flip_game.min_flips_many(boards, out=out)
        np.testing.assert_array_equal(out, original_out)
    with pytest.raises(TypeError, match='errors="raise"'):
        flip_game.min_flips_many(boards, out=np.zeros(8, np.int8), errors="coerce")


@pytest.mark.parametrize(
    ("option", "error"),
    [({"threads": 0}, ValueError), ({"threads": 1.5}, TypeError), ({"errors": "ignore"}, ValueError)],
)
def test_min_flips_many_rejects_invalid_options(flip_game, option, error):
    with pytest.raises(error, match=next(iter(option))):
        flip_game.min_flips_many(np.zeros(3, int), **option)


def test_min_flips_many_accepts_memmap_and_buffers(flip_game, tmp_path):
    boards = draw_flip_game_boards(1000)
    boards.tofile(tmp_path / "boards")
    for source in np.memmap(tmp_path / "boards", np.uint16, "r"), array.array("H", boards), memoryview(boards):
        np.testing.assert_array_equal(flip_game.min_flips_many(source), EXPECTED_FLIPS[boards], strict=True)


def test_solve_many_keeps_leading_axes(flip_game, use_small_blocks):
    packed = draw_flip_game_boards(600).reshape(2, 3, 100)
    cells = flip_game.unpack(packed.ravel()).reshape(2, 3, 100, 4, 4)
    for view in (
        (lambda values: values),
        (lambda values: values[:, ::-2, 5:]),
        (lambda values: values.swapaxes(0, 2)),
        (lambda values: values[:, :0]),
    ):
        flips, masks = flip_game.solve_many(view(cells))
        np.testing.assert_array_equal(flips, EXPECTED_FLIPS[view(packed)], strict=True)
        np.testing.assert_array_equal(flip_game.pack(masks), EXPECTED_MASKS[view(packed)], strict=True)
    cells = cells.astype(int)
    cells[1, 0, 7, 3, 3] = 2
    with pytest.raises(BoardError) as caught:
        flip_game.min_flips_many(cells)
    assert caught.value.index == 307


@pytest.mark.parametrize(
    "boards",
    [
        "bwwb/bbwb/bwwb/bwww",
        b"1" * 16,
        5,
        np.uint16(5),
        np.array(5),
        np.zeros(16, bool),
        [False] * 16,
        np.zeros((4, 4), int),
    ]
    + [container(["bwwb"] * 4) for container in (list, tuple, np.array)]
    + [[[0, 1, 0, 1]] * 4, np.full((4, 4), "b")],
    ids=lambda boards: type(boards).__name__,
)
def test_min_flips_many_rejects_single_board(flip_game, boards):
    with pytest.raises((TypeError, BoardError), match="call min_flips or solve"):
        flip_game.min_flips_many(boards, errors="coerce")


def test_min_flips_many_reads_flat_integers_as_packed(flip_game):
    assert flip_game.min_flips_many([0, 1] * 8).tolist() == [0, -1] * 8


def test_min_flips_many_size_error_suggests_puzzle(flip_game):
    for shape in (3, 25), (3, 5, 5):
        with pytest.raises(BoardError, match=r"Puzzle\(5, 5"):
            flip_game.min_flips_many(np.zeros(shape))


@pytest.mark.parametrize(
    ("cols", "dtype"), [(1, "u2"), (3, "u2"), (16, "u2"), (17, "u4"), (32, "u4"), (33, "u8"), (64, "u8")]
)
def test_pack_and_unpack_round_trip(bind_backend, cols, dtype):
    puzzle = bind_backend(Puzzle(1, cols, target="off"))
    cells = np.random.default_rng(cols).integers(0, 2, (70, 1, cols), bool)
    packed = puzzle.pack(cells)
    np.testing.assert_array_equal(packed, np.array([pack_bits(board) for board in cells], dtype), strict=True)
    np.testing.assert_array_equal(puzzle.unpack(packed), cells, strict=True)


def test_puzzle_above_64_cells_rejects_pack_but_accepts_integers(bind_backend):
    puzzle = bind_backend(Puzzle(10, 10, target="off"))
    with pytest.raises(LimitError):
        puzzle.pack([0])
    assert puzzle.min_flips_many(np.array([0, 0b10000000011, -1]), errors="coerce").tolist() == [0, 1, None]


@pytest.mark.parametrize("dtype", ["f4", "f8", ">f8", "g"])
def test_pack_accepts_only_integral_floats_in_range(bind_backend, dtype):
    puzzle = bind_backend(Puzzle(1, 2, target="off", states=3))
    invalid_values = [np.nan, -np.nan, np.inf, -np.inf, -1, 0.5, -1e-30, 1e-40, 1.0000001, 9, 257, 2**32, 1e30]
    values = np.array([-0.0, 1, 2, 8, *invalid_values] * 9, dtype)
    assert puzzle.pack(values, errors="coerce").tolist() == [0, 1, 2, 8, *[None] * len(invalid_values)] * 9
    cells = np.stack([values, np.ones_like(values)], axis=1)
    assert puzzle.pack(cells, errors="coerce").tolist() == [1, 4, 7, None, *[None] * len(invalid_values)] * 9


@pytest.mark.parametrize("dtype", ["u1", "i8", "f4"])
@pytest.mark.parametrize(("cols", "states"), [(2, 2), (7, 3), (16, 2), (33, 2), (300, 2)])
def test_min_flips_many_accepts_column_major_cells(bind_backend, cols, states, dtype):
    puzzle = bind_backend(Puzzle(1, cols, target="off", states=states, toggle="1"))
    cells = np.random.default_rng(cols).integers(0, states, (cols, 600)).astype(dtype).T
    cells[577, -1] = states
    for rows in slice(None), slice(3, 67), slice(576, 579):
        expected = [None if max(row) == states else sum(-cell % states for cell in row) for row in cells[rows].tolist()]
        assert puzzle.min_flips_many(cells[rows], errors="coerce").tolist() == expected


@pytest.mark.parametrize(("side", "dtype"), [(3, "u2"), (5, "u4"), (5, "i4"), (7, "u8"), (8, "i8")])
def test_apply_many_handles_long_packed_arrays(bind_backend, side, dtype):
    puzzle = bind_backend(Puzzle(side, side, target="off"))
    matrix = Puzzle(side, side, target="off").matrix.astype(int)
    cells = np.random.default_rng(side).integers(0, 2, (2, 9003, side * side))
    cells[:, :, 0] = 0  # Clear the top bit so that the values fit a signed dtype.
    place_values = 2 ** np.arange(side * side, dtype=np.uint64)[::-1]
    boards, masks = (cells.astype(np.uint64) @ place_values).astype(dtype)
    expected = ((cells[0] + cells[1] @ matrix) % 2).astype(np.uint64) @ place_values
    for start in range(3):  # Each offset has a different alignment.
        assert puzzle.apply_many(boards[start:], masks[start:]).tolist() == expected[start:].tolist()
    for corrupted_array, argument_name in (boards, "board"), (masks, "mask"):
        for row in 0, 4500, 9002:
            corrupted_array[row] = ~corrupted_array[row]
            with pytest.raises(BoardError, match=f"^{argument_name} {row}:"):
                puzzle.apply_many(boards, masks)
            assert np.flatnonzero(puzzle.apply_many(boards, masks, errors="coerce").mask).tolist() == [row]
            corrupted_array[row] = ~corrupted_array[row]
