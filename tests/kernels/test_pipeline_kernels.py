"""Checks the kernels for press lists, text and canonical forms against plain NumPy, around the vector widths."""

import numpy as np
import pytest

from flipfast import Puzzle

from oracle.boards import build_grid_matrix

pytestmark = pytest.mark.core

SHAPES = [(1, 1), (2, 3), (4, 4), (5, 5), (3, 11), (8, 8), (9, 9), (2, 70)]


def draw_cells(board_count, shape, states):
    """Return boards of all densities, so that some are all off and many are symmetric."""
    rng = np.random.default_rng(0)
    is_nonzero = rng.random((board_count, *shape)) < rng.random((board_count, 1, 1)) ** 2
    return (rng.integers(1, states, is_nonzero.shape) * is_nonzero).astype(np.uint8)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("symbols", ["01", "□■", "·x", "abc", "0123456789abcdefg"])
def test_format_many_joins_the_symbols_of_each_row(bind_backend, shape, symbols):
    puzzle = bind_backend(Puzzle(*shape, target="off", states=len(symbols), symbols=symbols))
    cells = draw_cells(70, shape, len(symbols))
    expected = ["/".join("".join(symbols[cell] for cell in row) for row in board) for board in cells]
    assert puzzle.format_many(cells).tolist() == expected


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("states", [2, 3, 6])
def test_solve_many_lists_each_press(bind_backend, shape, states):
    # Each button subtracts 1 from its own cell, so the mask of a board equals the board.
    cell_count = shape[0] * shape[1]
    puzzle = bind_backend(Puzzle.from_matrix(-np.eye(cell_count, dtype=int), target="off", shape=shape, states=states))
    cells = draw_cells(70, shape, states)
    buttons = puzzle.solve_many(cells, mask_format="buttons").mask
    assert list(map(list, buttons)) == [np.arange(cell_count).repeat(board.ravel()).tolist() for board in cells]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("states", [2, 3, 6])
@pytest.mark.parametrize("max_length", [12, 700])
def test_apply_many_adds_each_listed_press(bind_backend, shape, states, max_length):
    puzzle = bind_backend(Puzzle(*shape, target="off", states=states))
    matrix = np.array(build_grid_matrix(*shape), int)
    rng = np.random.default_rng(0)
    cells = draw_cells(70, shape, states)
    press_lists = [rng.integers(0, len(matrix), rng.integers(max_length)).tolist() for _ in cells]
    effects = np.array([matrix[presses].sum(axis=0) for presses in press_lists]).reshape(cells.shape)
    np.testing.assert_array_equal(puzzle.apply_many(cells, press_lists=press_lists), (cells + effects) % states)


def list_symmetric_boards(board, wrap):
    orientations = [board, board.T] if board.shape[0] == board.shape[1] else [board]
    views = [view[::row_step, ::col_step] for view in orientations for row_step in (1, -1) for col_step in (1, -1)]
    shifts = list(np.ndindex(board.shape)) if wrap else [(0, 0)]
    return [np.roll(view, shift, (0, 1)).tolist() for view in views for shift in shifts]


@pytest.mark.parametrize(
    ("shape", "wrap"), [*((shape, False) for shape in [*SHAPES, (23, 23)]), ((5, 5), True), ((3, 5), True)]
)
@pytest.mark.parametrize("states", [2, 3])
def test_canonicalize_many_finds_the_smallest_symmetric_board(bind_backend, shape, wrap, states):
    puzzle = bind_backend(Puzzle(*shape, target="off", states=states, wrap=wrap))
    cells = draw_cells(70, shape, states)
    for _ in range(2):  # The second call may take the fast path.
        assert puzzle.canonicalize_many(cells).tolist() == [min(list_symmetric_boards(board, wrap)) for board in cells]


def test_canonicalize_many_uses_only_symmetries_of_the_target_and_costs(bind_backend):
    cells = draw_cells(70, (3, 3), 2)
    expected = [min(board.tolist(), board[:, ::-1].tolist()) for board in cells]
    for options in {"target": "010/000/000"}, {"target": "off", "costs": [1, 2, 1, 1, 1, 1, 1, 1, 1]}:
        assert bind_backend(Puzzle(3, 3, **options)).canonicalize_many(cells).tolist() == expected


@pytest.mark.heavy
def test_canonicalize_many_reflects_path_that_is_too_long_for_a_dense_matrix():
    cell_count = 200_000
    edges = [(cell, cell + 1) for cell in range(cell_count - 1)]
    puzzle = Puzzle.from_edges(cell_count, edges, target="off")
    cells = np.arange(cell_count) == np.array([[2], [cell_count - 3]])
    assert puzzle.canonicalize_many(cells).nonzero()[1].tolist() == [cell_count - 3] * 2


@pytest.mark.heavy
def test_canonicalize_many_is_identity_on_large_asymmetric_regular_graph():
    cycle = np.random.default_rng(0).permutation(100_000).tolist()
    puzzle = Puzzle.from_edges(len(cycle), list(zip(cycle, [*cycle[1:], cycle[0]], strict=True)), target="off")
    cells = np.arange(len(cycle))[None] == 0
    np.testing.assert_array_equal(puzzle.canonicalize_many(cells), cells)
