"""Checks the sweep and the general information sets on puzzles too large to enumerate."""

import itertools

import numpy as np
import pytest

from flipfast import LimitError, Puzzle
from flipfast._decoding.methods import sweep
from flipfast._decoding.selection import Methods

from oracle.boards import build_grid_matrix
from oracle.sparse_puzzles import build_colour_code, build_dominoes

pytestmark = pytest.mark.core

ONLY_SWEEP = Methods(exhaustive=(sweep.Sweep,))


@pytest.mark.parametrize(
    ("distance", "minimum"), [(7, 4), (13, 11), (21, 27), pytest.param(25, 39, marks=pytest.mark.slow)]
)
def test_solve_handles_permuted_colour_codes(bind_backend, distance, minimum):
    matrix = np.random.default_rng(0).permutation(build_colour_code(distance))
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="off"))
    board = np.arange(matrix.shape[1]) % 7 == 0
    solution = puzzle.solve(board)
    assert (solution.flips, puzzle.min_flips(board)) == (minimum, minimum)
    assert np.array_equal(matrix[list(solution.buttons)].sum(axis=0) % 2, board)


def test_min_flips_handles_long_strip_with_square_toggle(bind_backend):
    puzzle = bind_backend(Puzzle(8, 50, target="off", toggle="square"))
    assert puzzle.min_flips(puzzle.apply(0, buttons=[button for button in range(400) if button % 7 < 3])) == 110


@pytest.mark.parametrize("states", [2, 3])
def test_solve_and_best_moves_compare_all_domino_tilings(bind_backend, states):
    """The smallest mask omits the horizontal dominoes, which have the lowest indices. Every domino is in a tiling."""
    row_count = 12 if states == 2 else 6
    matrix = build_dominoes(row_count, 10)
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="off", states=states))
    board = [states - 1] * (row_count * 10)
    vertical_buttons = [row_count * 9 + 10 * row + col for row in range(0, row_count, 2) for col in range(10)]
    assert puzzle.solve(board).buttons == tuple(vertical_buttons)
    assert puzzle.buttons_of(puzzle.best_moves(board)) == tuple(range(len(matrix)))


@pytest.mark.parametrize(("states", "max_cost"), [(2, 1), (2, 90), (2, 9000), (3, 1), (4, 5), (6, 1), (7, 1)])
def test_solve_many_matches_shortest_paths(bind_backend, states, max_cost):
    """A signed domino moves one unit between adjacent cells. The Floyd-Warshall algorithm gives the distances."""
    rng = np.random.default_rng(states)
    row_count = {2: 9, 3: 6}.get(states, 4)
    matrix = rng.permutation(build_dominoes(row_count, 9))
    endpoints = matrix.nonzero()[1].reshape(-1, 2)
    costs = rng.integers(1, max_cost + 1, len(matrix))
    matrix[np.arange(len(matrix)), endpoints[:, 1]] = -1
    distances = np.where(np.eye(row_count * 9), 0, 10**9)
    distances[endpoints[:, 0], endpoints[:, 1]] = distances[endpoints[:, 1], endpoints[:, 0]] = costs
    for intermediate_cell in range(row_count * 9):
        distances = np.minimum(distances, distances[:, intermediate_cell, None] + distances[intermediate_cell])
    cell_pairs = rng.integers(0, row_count * 9, (6, 2))
    boards = np.subtract(*np.eye(row_count * 9, dtype=int)[cell_pairs.T]) % states
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="off", states=states, costs=costs, reversible=True))
    assert puzzle.solve_many(boards, threads=2).flips.tolist() == distances[tuple(cell_pairs.T)].tolist()


@pytest.mark.heavy
def test_solve_handles_disjoint_triangles_with_either_target(bind_backend):
    edges = [
        pair for first_node in range(0, 300, 3) for pair in itertools.combinations(range(first_node, first_node + 3), 2)
    ]
    solution = bind_backend(Puzzle.from_edges(300, edges, target="either")).solve("111000" * 50)
    assert solution.buttons == tuple(range(5, 300, 6))


MULTI_STATE_GRIDS = [
    (15, 3, True, "cross"),
    (13, 3, False, "row-column"),
    (12, 7, True, "cross"),
    (12, 6, True, "cross"),
]


@pytest.mark.parametrize(
    ("side", "states", "wrap", "toggle"),
    [*MULTI_STATE_GRIDS, pytest.param(39, 4, False, "cross", marks=pytest.mark.slow)],
)
@pytest.mark.heavy
def test_solve_recovers_sparse_multi_state_masks(bind_backend, side, states, wrap, toggle):
    """Every quiet pattern has far more than `press_count` presses, so `buttons` is the only optimal solution."""
    puzzle = bind_backend(Puzzle(side, side, target="off", states=states, wrap=wrap, toggle=toggle))
    matrix = build_grid_matrix(side, side, toggle, wrap).astype(int)
    for press_count in 1, 5, 12 if toggle == "cross" else 6:
        buttons = np.sort(np.random.default_rng(press_count).choice(side * side, press_count))
        assert puzzle.solve(-matrix[buttons].sum(axis=0) % states).buttons == tuple(buttons)
    assert puzzle.min_flips(puzzle.random(1, flips=1, seed=0)[0]) == 1


def test_min_flips_succeeds_but_solve_raises_when_bounds_are_equal(bind_backend):
    puzzle = bind_backend(Puzzle.from_matrix([[1, 1]] * 40, target="off", states=3, max_nullity=0))
    assert puzzle.min_flips("22") == 1
    with pytest.raises(LimitError, match="the minimum is 1, but"):
        puzzle.solve("22")


@pytest.mark.heavy
def test_solve_accepts_budget_above_float_range(bind_backend):
    puzzle = bind_backend(Puzzle.from_matrix([[1]] * 700, target="off", states=3, max_nullity=2000))
    assert puzzle.solve("2").buttons == (699,)


@pytest.mark.heavy
def test_solve_is_monotonic_in_max_nullity(bind_backend):
    rng = np.random.default_rng(0)
    for _ in range(12):
        matrix = rng.integers(0, 4, (11, 9)) * (abs(np.arange(11)[:, None] * 0.8 - np.arange(9)) < 1.5)
        options = {"target": "off", "states": 4, "costs": rng.integers(1, 60, 11)}
        board = rng.integers(0, 4, 11) @ matrix % 4
        sufficient_limits = []
        suggested_limits = []
        for max_nullity in range(8, 20):
            try:
                bind_backend(Puzzle.from_matrix(matrix, max_nullity=max_nullity, **options)).solve(board)
                sufficient_limits.append(max_nullity)
            except LimitError as error:
                suggested_limits.append(error.suggested_max_nullity)
        assert sufficient_limits == list(range(sufficient_limits[0], 20))
        assert min(suggested_limits, default=20) >= sufficient_limits[0]


@pytest.mark.slow
def test_solve_returns_smallest_mask_among_all_24x24_tilings():
    solution = Puzzle.from_matrix(build_dominoes(24, 24), target="on").solve(0)
    assert solution.buttons == tuple(24 * 23 + 24 * row + col for row in range(0, 24, 2) for col in range(24))


@pytest.mark.parametrize("seed", range(4))
def test_sweep_bisection_preserves_tie_rule(bind_backend, monkeypatch, seed):
    """With `_SHORT_TRACEBACK_WORK` at 0, the sweep falls back to the bisection that handles many tied solutions."""
    rng = np.random.default_rng(seed)
    matrix = rng.permutation(build_dominoes(3, 4)) if seed else build_dominoes(3, 4)
    masks = (np.arange(1 << len(matrix))[:, None] >> np.arange(len(matrix))[::-1]) & 1
    masks = masks[masks.sum(axis=1).argsort(kind="stable")]
    boards, first_indices = np.unique(masks @ matrix % 2 @ (1 << np.arange(12)[::-1]), return_index=True)
    monkeypatch.setattr(sweep, "_SHORT_TRACEBACK_WORK", 0)
    monkeypatch.setattr(sweep, "_SHORT_TRACEBACK_PATHS_PER_STAGE", seed % 2)
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="off"), ONLY_SWEEP)
    assert np.array_equal(puzzle.unpack_masks(puzzle.solve_many(boards[::-41]).mask)[:, 0], masks[first_indices[::-41]])


@pytest.mark.parametrize("call", ["solve_many", "best_moves_many"])
def test_sweep_raises_limit_error_when_ties_exceed_memory(bind_backend, monkeypatch, call):
    monkeypatch.setattr(sweep, "_MAX_PATH_BYTES", 64)
    matrix = np.random.default_rng(0).permutation(build_dominoes(10, 10))
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="off"), ONLY_SWEEP)
    boards = np.array([matrix[0], np.ones(100, int)])
    assert puzzle.min_flips_many(boards).tolist() == [1, 50]
    with pytest.raises(LimitError, match="tied solutions") as caught:
        getattr(puzzle, call)(boards)
    assert (caught.value.index, caught.value.lower_bound, caught.value.best.flips) == (1, 50, 50)
    assert puzzle.apply(boards[1], caught.value.best.mask) == 0


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(12, 800), (800, 12)])
def test_solve_sweeps_long_strip_in_either_orientation(shape):
    assert Puzzle.from_matrix(build_dominoes(*shape), target="on").solve(0).flips == 4800
