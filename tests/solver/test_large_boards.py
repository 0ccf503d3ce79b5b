import itertools

import numpy as np
import pytest

from flipfast import LimitError, Puzzle

from oracle.boards import pack_bits, press_cross, unpack_bits

pytestmark = pytest.mark.core


def draw_mask_and_board(shape):
    presses = np.random.default_rng(0).integers(0, 2, shape, bool)
    return presses, press_cross(presses)


@pytest.mark.parametrize("shape", [(1000, 1000), (20, 3000), (4096, 3), (1, 4096), (1, 5000), (383, 127)])
def test_solve_many_clears_large_boards(bind_backend, shape):
    _, board = draw_mask_and_board(shape)
    _, (mask,) = bind_backend(Puzzle(*shape, target="off")).solve_many(board[None], minimal=False)
    np.testing.assert_array_equal(press_cross(mask), board)


@pytest.mark.parametrize(("side", "nullity"), [(184, 4), (189, 8), (227, 6)])
def test_solve_is_minimal_when_button_count_exceeds_int16(bind_backend, side, nullity):
    puzzle = bind_backend(Puzzle(side, side, target="off"))
    assert puzzle.nullity == nullity
    sparse_presses = np.zeros((side, side), bool)
    sparse_presses[7, ::9] = True
    for presses in draw_mask_and_board((side, side))[0], sparse_presses:
        masks = [pack_bits(presses)]
        for pattern in puzzle.quiet_patterns:
            assert not press_cross(unpack_bits(pattern, side * side).reshape(side, side)).any()
            masks += [mask ^ pattern for mask in masks]
        assert puzzle.solve(press_cross(presses)).mask == min(masks, key=lambda mask: (mask.bit_count(), mask))


def test_solve_handles_4096x4096_board():
    puzzle = Puzzle(4096, 4096, target="off")
    _, board = draw_mask_and_board(puzzle.shape)
    solution = puzzle.solve(board, minimal=False)
    np.testing.assert_array_equal(press_cross(puzzle.unpack([solution.mask])[0]), board)
    assert puzzle.nullity == 2072
    assert len(repr(solution)) < 100
    assert len({solution.mask for solution in itertools.islice(puzzle.solutions(board), 3)}) == 3
    with pytest.raises(LimitError, match=r"budget of 2\^36 steps"):
        puzzle.min_flips(board)


@pytest.mark.slow
def test_solve_handles_largest_grid_for_dense_elimination():
    puzzle = Puzzle(100, 100, target="either", wrap=True)
    board = puzzle.apply(0, draw_mask_and_board((100, 100))[0])
    assert puzzle.apply(board, puzzle.solve(board, minimal=False).mask) in (0, 2**10_000 - 1)


@pytest.mark.parametrize(
    "build_puzzle",
    [
        lambda: Puzzle(4097, 4097, target="on"),
        lambda: Puzzle(10**30, 10**5000, target="on"),
        lambda: Puzzle(101, 100, target="off", wrap=True),
        lambda: Puzzle(101, 100, target="off", toggle="square"),
        lambda: Puzzle.from_edges(10**12, [], target="on"),
        lambda: Puzzle.from_matrix(np.broadcast_to(False, (40_000, 40_000)), target="off"),
    ],
)
def test_oversized_puzzle_raises_limit_error(build_puzzle):
    with pytest.raises(LimitError, match="too large"):
        build_puzzle()
