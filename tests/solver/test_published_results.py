"""Checks published results: OEIS A075464, A159257 and A165738, and boards that other solvers fail on."""

import numpy as np
import pytest

from flipfast import Puzzle

pytestmark = pytest.mark.core

ALL_ON_MINIMA = [1, 4, 5, 4, 15, 28, 33, 40, 25, 44, 55, 72, 105, 56, 117, 104, 147, 188, 141, 224, 245, 276, 231]
ALL_ON_MINIMA += [270, 353, 356, 405, 416, 345, 376]
COUNTS_5X5 = [1, 25, 300, 2300, 12650, 53130, 176176, 467104, 982335, 1596279, 1935294, 1684446, 1004934]
COUNTS_5X5 += [383670, 82614, 7350]


@pytest.mark.parametrize(
    ("side", "target", "counts"),
    [
        (4, "either", [2, 32, 228, 880, 1562, 1136, 256]),
        (4, "off", [1, 16, 120, 560, 1387, 1440, 540, 32]),
        pytest.param(5, "off", COUNTS_5X5, marks=pytest.mark.slow),
    ],
)
def test_min_flips_many_matches_published_distribution(bind_backend, side, target, counts):
    boards = np.arange(2 ** (side * side), dtype=np.uint32)
    flips = bind_backend(Puzzle(side, side, target=target)).min_flips_many(boards)
    assert np.bincount(flips[flips >= 0]).tolist() == counts


def compute_all_on_minimum(bind_backend, side):
    return bind_backend(Puzzle(side, side, target="off")).min_flips(2 ** (side * side) - 1)


def test_min_flips_matches_published_all_on_minima(bind_backend):
    assert [compute_all_on_minimum(bind_backend, side) for side in range(1, 31)] == ALL_ON_MINIMA


@pytest.mark.slow
def test_min_flips_matches_all_on_minimum_at_nullity_32(bind_backend):
    assert compute_all_on_minimum(bind_backend, 39) == 561


def test_nullity_matches_published_values():
    grid_nullities = [0, 0, 0, 4, 2, 0, 0, 0, 8, 0, 6, 0, 0, 4, 0, 8, 2, 0, 16]
    for side, nullity in [*enumerate(grid_nullities, 1), (30, 20), (39, 32), (62, 24), (61, 40), (79, 64)]:
        assert Puzzle(side, side, target="off").nullity == nullity
    torus_nullities = [Puzzle(side, side, target="off", wrap=True).nullity for side in range(1, 13)]
    assert torus_nullities == [0, 0, 4, 0, 8, 8, 0, 0, 4, 16, 0, 16]


@pytest.mark.parametrize(
    ("board", "target", "flips", "presses"),
    [
        ("bbbb/bbbb/bbbb/bbbb", "either", 0, "0000/0000/0000/0000"),
        ("bbbb/bbbb/bbbb/wwww", "either", None, None),
        ("1001/0110/0110/1001", "off", 4, "0000/1001/1001/0000"),
        ("010/111", "off", 1, "000/010"),
        ("100/100", "off", None, None),
        ("10010/11110/11100/00100/11111", "off", None, None),
        ("010/110/011", "off", 4, "111/000/001"),
    ],
)
def test_solve_matches_published_boards(bind_backend, board, target, flips, presses):
    puzzle = bind_backend(Puzzle(board.count("/") + 1, board.index("/"), target=target))
    solution = puzzle.solve(board)
    assert puzzle.min_flips(board) == flips
    assert (solution and puzzle.format(solution.mask)) == presses


def test_min_flips_matches_usaco_lights_sample(bind_backend):
    puzzle = Puzzle.from_edges(5, [(0, 1), (0, 2), (1, 3), (2, 3), (1, 4), (2, 4)], target="on")
    assert bind_backend(puzzle).min_flips(0) == 3


@pytest.mark.parametrize(
    ("edges", "board", "expected"),
    [([(0, 1), (0, 2), (1, 3), (1, 4)], "01011", 4), ([(0, 1), (1, 2), (2, 3), (3, 4)], "01111", None)],
)
def test_min_flips_matches_xana_coup_samples(bind_backend, edges, board, expected):
    """The samples of "The Xana coup", from the Baltic Olympiad in Informatics 2021."""
    assert bind_backend(Puzzle.from_edges(5, edges, target="off")).min_flips(board) == expected
