"""Checks the minima of puzzles whose nullity is too large for an exhaustive scan, under default settings."""

import numpy as np
import pytest

from flipfast import LimitError, Puzzle

from oracle.boards import build_grid_matrix, pack_bits, press_cross, unpack_bits

pytestmark = [pytest.mark.core, pytest.mark.heavy]


def make_slow_param(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def unpack_mask(solution, side):
    return unpack_bits(solution.mask, side * side).reshape(side, side)


def assert_all_on_minimum(puzzle, side, flips):
    presses = unpack_mask(puzzle.solve(0), side)
    assert press_cross(presses).all()
    assert presses.sum() == flips


@pytest.mark.parametrize(("side", "flips"), [(39, 561), (61, 1629), (65, 1867)])
def test_solve_matches_published_all_on_minima(bind_backend, side, flips):
    assert_all_on_minimum(bind_backend(Puzzle(side, side, target="on")), side, flips)


@pytest.mark.parametrize(("side", "flips"), [(126, 7364), make_slow_param(79, 2629), make_slow_param(95, 4095)])
def test_solve_finds_unpublished_all_on_minima(bind_backend, require_native_backend, side, flips):
    assert_all_on_minimum(bind_backend(Puzzle(side, side, target="on")), side, flips)


@pytest.mark.slow
@pytest.mark.parametrize(("side", "wrap"), [(79, False), (40, True)])
def test_solve_is_invariant_under_rotation(bind_backend, require_native_backend, side, wrap):
    puzzle = bind_backend(Puzzle(side, side, target="off", wrap=wrap))
    random_mask = np.random.default_rng(side).random((side, side)) < 0.5
    boards = [puzzle.apply(0, pack_bits(presses)) for presses in (random_mask, random_mask[::-1].T)]
    first, second = map(puzzle.solve, boards)
    assert first.flips == second.flips < random_mask.sum()
    assert puzzle.apply(boards[0], first.mask) == 0


def test_solve_recovers_sparse_mask_on_large_board(bind_backend):
    """Each quiet pattern has thousands of presses, so `presses` is the unique minimum-cost solution."""
    presses = np.random.default_rng(0).permutation(159 * 159).reshape(159, 159) < 300
    assert bind_backend(Puzzle(159, 159, target="off")).solve(press_cross(presses)).mask == pack_bits(presses)


@pytest.mark.parametrize("is_interleaved", [False, True])
def test_solve_handles_two_buttons_per_cell(bind_backend, require_native_backend, is_interleaved):
    """Each cell has a cross button with the centre and one without. Together they flip only that cell."""
    cross = build_grid_matrix(7, 7)
    matrix = np.stack([cross, cross ^ np.eye(49, dtype=bool)], axis=int(is_interleaved)).reshape(98, 49)
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="off", shape=(7, 7)))
    random_board = np.random.default_rng(0).random((7, 7)) < 0.5
    for board in np.ones((7, 7), bool), random_board:
        best = puzzle.solve(board)
        assert np.array_equal(unpack_bits(best.mask, 98).astype(int) @ matrix % 2, board.ravel())
        assert best.flips == puzzle.min_flips(board[::-1].T)


def test_solve_and_best_moves_handle_disjoint_triangles(bind_backend):
    edges = [(3 * triangle + corner, 3 * triangle + (corner + 1) % 3) for triangle in range(20) for corner in range(3)]
    puzzle = bind_backend(Puzzle.from_edges(60, edges, target="on"))
    assert puzzle.solve(0).mask == int("001" * 20, 2)
    assert puzzle.best_moves(0) == 2**60 - 1


@pytest.mark.parametrize("target", ["off", "on", "either"])
@pytest.mark.parametrize("side", [79, 1279])
def test_min_flips_is_zero_for_solved_board_at_any_nullity(bind_backend, side, target):
    puzzle = bind_backend(Puzzle(side, side, target=target, max_nullity=0))
    board = np.full((side, side), target != "off")
    assert puzzle.min_flips(board) == puzzle.best_moves(board) == 0
    assert puzzle.min_flips_many(board[None]).tolist() == [0]


def test_limit_error_suggestion_covers_all_components(bind_backend):
    """The solved component's scan is charged first, so `suggested_max_nullity` must allow for both components."""
    rng = np.random.default_rng(0)
    matrix = np.kron(np.eye(2, dtype=int), np.vstack([np.eye(60, dtype=int), rng.integers(0, 2, (12, 60))]))
    board = np.pad(rng.integers(0, 2, 60), (60, 0))
    with pytest.raises(LimitError) as caught:
        bind_backend(Puzzle.from_matrix(matrix, target="off", max_nullity=5)).solve(board)
    suggested_max_nullity = caught.value.suggested_max_nullity
    flips = bind_backend(Puzzle.from_matrix(matrix, target="off", max_nullity=suggested_max_nullity)).min_flips(board)
    assert caught.value.lower_bound <= flips <= caught.value.best.flips


def test_limit_error_lower_bound_uses_button_support():
    puzzle = Puzzle(61, 61, target="off", max_nullity=0)
    with pytest.raises(LimitError) as caught:
        puzzle.min_flips(puzzle.apply(0, [(60, 2), *((3 * step, 3 * step) for step in range(1, 8))]))
    assert caught.value.lower_bound == 8 < caught.value.best.flips


def test_solve_handles_4096_buttons_on_6_cells():
    matrix = np.random.default_rng(0).integers(0, 3, (4096, 6))
    best = Puzzle.from_matrix(matrix, target="off", states=3).solve(-matrix[7] % 3)
    assert best.buttons == (np.flatnonzero((matrix == matrix[7]).all(axis=1))[-1],)
