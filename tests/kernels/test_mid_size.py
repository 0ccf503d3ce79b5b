"""Checks bulk calls on 32 to 512 cells: long records, totals above 255, and more boards than one tile."""

import random

import numpy as np
import pytest

from flipfast import BoardError, Puzzle

from oracle.boards import build_grid_matrix, pack_bits, unpack_bits
from oracle.elimination import EliminationOracle

pytestmark = pytest.mark.core


@pytest.mark.parametrize("shape", [(4, 8), (5, 8), (8, 8), (5, 13), (10, 10), (12, 12), (15, 15), (16, 32)], ids=str)
@pytest.mark.parametrize("holes", [[], [(0, 0), (3, 7)]], ids=["whole", "holes"])
def test_unpack_rejects_invalid_cell_in_long_record(bind_backend, shape, holes):
    puzzle = bind_backend(Puzzle(*shape, target="off", holes=holes))
    cell_count = shape[0] * shape[1]
    cells = np.random.default_rng(0).integers(0, 2, (256, *shape), np.uint8)
    for row, col in holes:
        cells[:, row, col] = 0
    np.testing.assert_array_equal(puzzle.unpack(cells), cells)
    np.testing.assert_array_equal(puzzle.unpack(cells[::2]), cells[::2])
    for cell, invalid_value in [
        (0, 2),
        (cell_count // 2, 255),
        (cell_count - 1, 3),
        *((row * shape[1] + col, 1) for row, col in holes),
    ]:
        corrupted_cells = cells.copy()
        corrupted_cells[99].flat[cell] = invalid_value
        with pytest.raises(BoardError, match="board 99: "):
            puzzle.unpack(corrupted_cells)


@pytest.mark.parametrize(
    ("shape", "toggle", "wrap", "target"),
    [
        ((9, 9), "cross", False, "off"),
        ((16, 16), "cross", False, "on"),
        ((17, 17), "cross", False, "either"),
        ((22, 23), "cross", False, "off"),
        ((13, 19), "square", (True, False), "on"),
        ((6, 6), "cross", True, "off"),
    ],
    ids=str,
)
def test_bulk_calls_match_oracle(bind_backend, shape, toggle, wrap, target):
    oracle = EliminationOracle(build_grid_matrix(*shape, toggle, wrap), target)
    puzzle = bind_backend(Puzzle(*shape, toggle=toggle, wrap=wrap, target=target))
    boards = [*oracle.draw_boards(random.Random(0), 20), oracle.apply_mask(oracle.targets[0], 2**oracle.cell_count - 1)]
    cells = np.array([unpack_bits(board, oracle.cell_count) for board in boards] * 15)
    expected = [oracle.find_optimum(board) for board in boards]
    flips, masks = puzzle.solve_many(cells)
    assert list(zip(flips.tolist(), map(pack_bits, masks), strict=True)) == expected * 15
    assert puzzle.min_flips_many(cells).tolist() == flips.tolist()
    for board, (minimum, _), moves in zip(boards, expected, puzzle.best_moves_many(cells), strict=False):
        optimal_masks = [
            unpack_bits(mask, oracle.cell_count) for mask in oracle.list_solutions(board) if mask.bit_count() == minimum
        ]
        assert moves.tolist() == np.any([*optimal_masks, 0 * moves], axis=0).tolist()


@pytest.mark.parametrize("nullity", [0, 1, 5])
def test_min_flips_many_totals_may_exceed_uint8(bind_backend, nullity):
    matrix = np.eye(500, dtype=int)
    matrix[:nullity] = matrix[nullity : 2 * nullity]
    presses = np.tri(500, dtype=int)[::7] * (np.arange(500) >= nullity)
    flips = bind_backend(Puzzle.from_matrix(matrix, target="off")).min_flips_many(presses @ matrix)
    assert flips.tolist() == presses.sum(axis=1).tolist()


def test_min_flips_many_handles_few_solvable_boards_among_impossible_boards(bind_backend):
    matrix = np.eye(500, dtype=int)
    matrix[:8] = matrix[8:16]
    presses = np.tri(500, dtype=int)[[20, 150, 262, 263, 400]] * (np.arange(500) >= 8)
    boards = np.ones((5 * 70, 500), int)
    expected = np.full(5 * 70, -1)
    boards[::70] = presses @ matrix
    expected[::70] = presses.sum(axis=1)
    assert bind_backend(Puzzle.from_matrix(matrix, target="off")).min_flips_many(boards).tolist() == expected.tolist()
    puzzle_9x9 = bind_backend(Puzzle(9, 9, target="off"))
    oracle = EliminationOracle(build_grid_matrix(9, 9))
    for board in oracle.draw_boards(random.Random(0), 12):
        assert puzzle_9x9.min_flips_many([1] * 37 + [board])[-1] == oracle.find_optimum(board)[0]


@pytest.mark.parametrize("cell_count", [126, 127, 128, 129])
def test_solve_many_handles_scores_at_int8_limits(bind_backend, cell_count):
    # The only quiet pattern presses every button, so a solved board has the extreme scores, +/- `cell_count`.
    matrix = np.eye(cell_count, dtype=int) + np.roll(np.eye(cell_count, dtype=int), 1, axis=1)
    presses = np.tri(cell_count, dtype=int, k=-1)
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="off"))
    boards = presses @ matrix % 2
    expected = [min(press_count, cell_count - press_count) for press_count in range(cell_count)]
    flips, masks = puzzle.solve_many(boards)
    assert flips.tolist() == puzzle.min_flips_many(boards).tolist() == masks.sum(axis=1).tolist() == expected
