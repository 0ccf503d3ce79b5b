"""`apply_many` on long arrays of one-word boards, which the compiled backends press in one pass."""

import numpy as np
import pytest

from flipfast import BoardError, Puzzle

BOARD_COUNT = 1101
SHAPES = [(1, 1), (1, 16), (16, 1), (4, 4), (3, 5), (5, 5), (1, 32), (4, 8), (7, 6), (8, 8), (1, 64), (64, 1)]


def compute_cross_effects(row_count, col_count, dtype):
    """Return the packed effect of each button: the cells within a Manhattan distance of 1."""
    rows, cols = np.divmod(np.arange(row_count * col_count), col_count)
    is_flipped = abs(rows - rows[:, None]) + abs(cols - cols[:, None]) <= 1
    return np.array([int("".join(map(str, row)), 2) for row in is_flipped.astype(int)], dtype)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_apply_many_matches_cross_effects(bind_backend, shape):
    puzzle = bind_backend(Puzzle(*shape, target="off"))
    cell_count = shape[0] * shape[1]
    dtype = puzzle.random(1).dtype
    rng = np.random.default_rng(0)
    boards, masks = rng.integers(0, 1 << cell_count, (2, BOARD_COUNT), dtype)
    effects = compute_cross_effects(*shape, dtype)
    expected = boards.copy()
    for bit, effect in enumerate(effects[::-1]):
        expected[(masks >> bit) & 1 == 1] ^= effect
    assert puzzle.apply_many(boards, masks=masks).tolist() == expected.tolist()
    assert puzzle.apply_many(boards[::-2], masks=masks[::-2]).tolist() == expected[::-2].tolist()
    buttons = rng.integers(0, cell_count, BOARD_COUNT)
    for button_dtype in "i1", "u2", "i4", "i8":
        pressed_boards = puzzle.apply_many(boards, buttons=buttons.astype(button_dtype))
        assert pressed_boards.tolist() == (boards ^ effects[buttons]).tolist()


@pytest.mark.parametrize(
    ("operand_name", "dtype", "invalid_board", "invalid_operand"),
    [
        ("masks", "u4", 1 << 25, 0),
        ("masks", "u4", 0, 1 << 25),
        ("masks", "i4", 0, -1),
        ("buttons", "i8", 1 << 25, 0),
        ("buttons", "i8", 0, 25),
        ("buttons", "i8", 0, 1 << 32),
        ("buttons", "i1", 0, -128),
    ],
)
def test_apply_many_reports_invalid_row(bind_backend, operand_name, dtype, invalid_board, invalid_operand):
    boards = np.zeros(BOARD_COUNT, "u4")
    operands = np.zeros(BOARD_COUNT, dtype)
    boards[700] = invalid_board
    operands[700] = invalid_operand
    with pytest.raises(BoardError) as caught:
        bind_backend(Puzzle(5, 5, target="off")).apply_many(boards, **{operand_name: operands})
    assert caught.value.index == 700


def test_apply_many_rejects_locked_button(bind_backend):
    puzzle = bind_backend(Puzzle(5, 5, target="off", locked=[(1, 2)]))
    boards = np.zeros(BOARD_COUNT, "u4")
    buttons = np.full(BOARD_COUNT, 8)
    assert set(puzzle.apply_many(boards, buttons=buttons)) == {compute_cross_effects(5, 5, "u4")[8]}
    buttons[700] = 7
    with pytest.raises(BoardError) as caught:
        puzzle.apply_many(boards, buttons=buttons)
    assert caught.value.index == 700
