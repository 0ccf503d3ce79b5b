"""Checks `distribution`, and `random` for rare and distinct boards."""

import itertools
import random
from math import comb

import numpy as np
import pytest

from flipfast import FLIP_GAME, LimitError, Puzzle

from oracle.breadth_first import draw_puzzle

TORUS = Puzzle(6, 6, target="off", wrap=True)
COUNTS_5X5 = (1, 25, 300, 2300, 12650, 53130, 176176, 467104, 982335, 1596279, 1935294, 1684446, 1004934, 383670)
TORUS_COUNTS = (1, 36, 630, 7140, 58905, 376992, 1942252, 8206128, 27829329, 67992712, 93913928, 57454984, 10471075)


@pytest.mark.parametrize(
    ("puzzle", "counts"),
    [
        (FLIP_GAME, (2, 32, 228, 880, 1562, 1136, 256)),
        (Puzzle(4, 4, target="off"), (1, 16, 120, 560, 1387, 1440, 540, 32)),
        (Puzzle(5, 5, target="off"), (*COUNTS_5X5, 82614, 7350)),
        (Puzzle(2, 2, target="off", states=3), (1, 4, 10, 12)),
        (Puzzle(2, 2, target="off", states=6), (1, 4, 10, 20, 35, 56, 76, 88, 82, 48, 12)),
        (Puzzle(25, 25, target="off"), tuple(comb(625, press_count) for press_count in range(626))),
    ],
    ids=lambda value: repr(value)[:60],  # Windows limits the environment variable in which pytest keeps the id.
)
def test_distribution_matches_published_counts(bind_backend, puzzle, counts):
    assert bind_backend(puzzle).distribution() == counts


@pytest.mark.parametrize("options", [{"target": "either"}, {"target": "on", "locked": [(0, 2)]}], ids=str)
def test_distribution_matches_min_flips_of_all_boards(options):
    puzzle = Puzzle(5, 5, **options)
    minima = puzzle.min_flips_many(np.arange(2**25, dtype=np.uint32))
    assert puzzle.distribution() == tuple(np.bincount(minima[minima >= 0]))


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_distribution_of_few_button_groups_matches_brute_force(rank, monkeypatch):
    monkeypatch.delattr("flipfast._generate.distribution._compute_histogram")
    rng = np.random.default_rng(rank)
    group_sizes = [13, 5] if rank == 1 else [7, 6, 5] if rank == 2 else [7, 7, 3, 2]
    # The last button of each of the first `rank` groups has the same effect as the rest of its group together.
    matrix = np.eye(sum(group_sizes), dtype=int)
    for stop, group_size in zip(np.cumsum(group_sizes)[:rank], group_sizes, strict=False):
        matrix[stop - 1] = matrix[stop - group_size : stop - 1].sum(axis=0)
    button_order = rng.permutation(len(matrix))
    costs = np.repeat([3, 1, 4, 2][: len(group_sizes)], group_sizes)[button_order]
    effects = total_costs = np.zeros(1, int)
    for row, cost in zip(matrix[button_order], costs, strict=True):
        effects = np.concatenate([effects, effects ^ (row @ (1 << np.arange(len(row))))])
        total_costs = np.concatenate([total_costs, total_costs + cost])
    minima = total_costs[np.lexsort([total_costs, effects])][:: 2**rank]
    assert Puzzle.from_matrix(matrix[button_order], target="off", costs=costs).distribution() == tuple(
        np.bincount(minima)
    )


def test_random_draws_all_hardest_torus_boards():
    assert TORUS.distribution() == (*TORUS_COUNTS, 179736, 1608)
    boards = TORUS.random(1608, flips=14, distinct=True, seed=0)
    assert (len(set(boards.tolist())), set(TORUS.min_flips_many(boards).tolist())) == (1608, {14})
    with pytest.raises(ValueError, match="only 1,608"):
        TORUS.random(1609, flips=14, distinct=True)
    with pytest.raises(ValueError, match=r"the worst case is 14$"):
        TORUS.random(1, flips=19)


def test_random_error_states_when_worst_case_is_unknown():
    with pytest.raises(ValueError, match="worst case is not known"):
        Puzzle(9, 9, target="off").random(1, flips=70)


@pytest.mark.parametrize("puzzle", [Puzzle(9, 9, target="off"), Puzzle(1000, 1000, target="off")], ids=repr)
def test_distribution_raises_limit_error_for_large_puzzle(puzzle):
    with pytest.raises(LimitError):
        puzzle.distribution()


@pytest.mark.parametrize("states", [2, 3, 4, 6, 12])
@pytest.mark.parametrize("uses_table", [True, False])
def test_random_distinct_draws_every_board(bind_backend, states, uses_table, monkeypatch):
    monkeypatch.setattr("flipfast._generate.distribution.MAX_TABLE_BOARDS", 2**30 * uses_table)
    rng = random.Random(states)
    for _ in range(12):
        options, oracle, _ = draw_puzzle(rng, states, max_board_count=600, max_button_count=5)
        puzzle = bind_backend(Puzzle.from_dict(options))
        flips = rng.choice([None, *set(oracle.flips.values())])
        expected = sorted(board for board, minimum in oracle.flips.items() if flips in (None, minimum))
        drawn_boards = puzzle.unpack(puzzle.random(len(expected), flips=flips, seed=1, distinct=True))
        assert sorted(map(tuple, drawn_boards.reshape(len(expected), -1).tolist())) == expected


def test_random_is_uniform_at_nullity_zero():
    puzzle = Puzzle(3, 3, target="off", states=3)
    _, counts = np.unique(puzzle.random(50 * puzzle.distribution()[4], flips=4, seed=0), return_counts=True)
    assert len(counts) == puzzle.distribution()[4]
    assert ((counts - 50) ** 2 / 50).sum() < len(counts) + 5 * (2 * len(counts)) ** 0.5


def compute_orbit(board, has_rotations, shifts):
    views = (
        [np.rot90(view, quarter_turns) for view in (board, board.T) for quarter_turns in range(4)]
        if has_rotations
        else [board, board[::-1]]
    )
    return frozenset(np.roll(view, shift, (0, 1)).tobytes() for view in views for shift in shifts)


@pytest.mark.parametrize(
    ("puzzle", "flips", "has_rotations", "shifts"),
    [
        (FLIP_GAME, 3, True, [(0, 0)]),
        (Puzzle(4, 4, target="off", wrap=True), 3, True, list(itertools.product(range(4), repeat=2))),
        (Puzzle(3, 3, target="off", states=3, holes=[(1, 1)]), 2, True, [(0, 0)]),
        (Puzzle(3, 3, target="off", locked=[(1, 0)]), 3, False, [(0, 0)]),
        (Puzzle(3, 3, target="000/100/000"), 3, False, [(0, 0)]),
        (Puzzle(23, 23, target="off"), 1, True, [(0, 0)]),
    ],
    ids=str,
)
def test_random_symmetry_draws_one_board_per_class(puzzle, flips, has_rotations, shifts):
    board_count = 529 if puzzle.shape == (23, 23) else puzzle.distribution()[flips]
    all_boards = puzzle.unpack(puzzle.random(board_count, flips=flips, seed=0, distinct=True))
    orbits = {compute_orbit(board, has_rotations, shifts) for board in all_boards}
    drawn_boards = puzzle.unpack(puzzle.random(len(orbits), flips=flips, seed=0, distinct="symmetry"))
    assert {compute_orbit(board, has_rotations, shifts) for board in drawn_boards} == orbits
    with pytest.raises(ValueError, match=f"only {len(orbits)}"):
        puzzle.random(len(orbits) + 1, flips=flips, seed=0, distinct="symmetry")


def make_puzzle_with_holes(shape, toggle, is_cell):
    holes = [(row, col) for row in range(shape[0]) for col in range(shape[1]) if not is_cell(row, col)]
    return Puzzle(*shape, target="off", toggle=toggle, holes=holes)


@pytest.mark.parametrize(
    ("puzzle", "class_count", "symmetries"),
    [
        (
            make_puzzle_with_holes((5, 5), "011/111/110", lambda row, col: 2 <= row + col <= 6),
            4,
            "12 symmetries of a hexagonal",
        ),
        (
            make_puzzle_with_holes((5, 6), "110/111/011", lambda row, col: col < 5 and abs(row - col) <= 2),
            4,
            "12 symmetries of a hex",
        ),
        (
            make_puzzle_with_holes((4, 4), "011/111/110", lambda row, col: row + col <= 3),
            3,
            "6 symmetries of a hexagonal",
        ),
        (Puzzle(4, 4, target="off", toggle="011/111/110", wrap=True), 1, "192 symmetries of a hexagonal"),
        (Puzzle(3, 5, target="off", wrap=(False, True)), 2, "20 symmetries of a square"),
        (make_puzzle_with_holes((3, 4), "cross", lambda row, col: col < 3), 3, "8 symmetries of a square"),
    ],
    ids=["hexagon", "other slant", "triangle", "hexagonal torus", "cylinder", "column of holes"],
)
def test_random_symmetry_counts_single_press_classes(puzzle, class_count, symmetries):
    assert len(puzzle.random(class_count, flips=1, distinct="symmetry")) == class_count
    with pytest.raises(ValueError, match=f"only {class_count}, under {symmetries}"):
        puzzle.random(class_count + 1, flips=1, distinct="symmetry")
