"""Checks button costs and backward presses against brute force and known results."""

import json
import pickle

import numpy as np
import pytest

from flipfast import Puzzle

from oracle.boards import build_grid_matrix, unpack_bits
from oracle.brute_force import draw_small_puzzles
from oracle.elimination import EliminationOracle
from oracle.linear_algebra import enumerate_digits

pytestmark = pytest.mark.core

parametrize_states = pytest.mark.parametrize("states", [2, 3, 4, 5, 6, 12])


@parametrize_states
def test_solve_methods_return_weighted_cost(bind_backend, states):
    for oracle in draw_small_puzzles(states, with_costs=True):
        puzzle = bind_backend(oracle.make_puzzle())
        boards = oracle.draw_boards(8)
        flips, masks = zip(*map(oracle.find_optimum, boards), strict=True)
        moves = list(map(oracle.find_best_moves, boards))
        assert puzzle.min_flips_many(boards).tolist() == list(flips)
        result = puzzle.solve_many(boards)
        assert np.array_equal(result.mask, masks)
        assert np.array_equal(result.flips, flips)
        assert np.array_equal(puzzle.best_moves_many(boards), moves)
        solution = puzzle.solve(boards[0])
        assert (solution.flips, solution.mask) == (flips[0], oracle.pack_digits(masks[0]))
        assert puzzle.best_moves(boards[0]) == oracle.pack_digits(moves[0])

        cols = puzzle.shape[1] if len(oracle.matrix) == len(boards[0]) else len(oracle.matrix)
        turn_costs = [abs(amount) * oracle.button_costs[row * cols + col] for row, col, amount in solution.turns]
        assert sum(turn_costs) == flips[0]
        non_minimal_result = puzzle.solve_many(boards[::2], minimal=False)
        for board, cost, mask in zip(boards[::2], *non_minimal_result, strict=True):
            [index] = np.flatnonzero((oracle.masks == mask).all(axis=1))
            assert (oracle.mark_solutions(board)[index], oracle.costs[index]) == (True, cost)


@parametrize_states
def test_distribution_and_random_use_weighted_cost(bind_backend, states):
    for oracle in draw_small_puzzles(states, with_costs=True)[:5]:
        puzzle = bind_backend(oracle.make_puzzle())
        expected = oracle.compute_distribution()
        assert puzzle.distribution() == expected
        for flips in np.flatnonzero(expected)[[0, -1, -np.count_nonzero(expected) // 2]].tolist():
            boards = puzzle.unpack(puzzle.random(3, flips=flips, seed=0)).reshape(3, -1)
            assert [oracle.find_optimum(board.astype(int))[0] for board in boards] == [flips] * 3


@pytest.mark.parametrize(("side", "max_cost"), [(4, 9), (5, 9), (5, 200), (6, 3), (9, 9), (16, 9), (16, 9999), (23, 9)])
def test_two_state_kernels_apply_costs(bind_backend, side, max_cost):
    rng = np.random.default_rng(side)
    oracle = EliminationOracle(build_grid_matrix(side, side))
    costs = rng.integers(1, max_cost + 1, side * side)
    masks = rng.integers(0, 2, (5, side * side))
    null_space = np.zeros((1, side * side), int)
    for pattern in oracle.quiet_patterns if side < 23 else ():
        null_space = np.vstack([null_space, null_space ^ unpack_bits(pattern, side * side)])
    puzzle = bind_backend(Puzzle(side, side, target="off", costs=costs))
    if side == 23:  # Nullity 14 is too slow to enumerate, but a single press is its own minimum-cost solution.
        masks = np.eye(side * side, dtype=int)[:5]
    boards = np.tile(masks @ oracle.matrix.astype(int) % 2, (14, 1))
    optimal_masks_by_board = [coset[coset @ costs == (coset @ costs).min()] for coset in masks[:, None] ^ null_space]
    assert (
        puzzle.min_flips_many(boards).tolist()
        == [optimal_masks[0] @ costs for optimal_masks in optimal_masks_by_board] * 14
    )
    assert (
        puzzle.solve_many(boards).mask.tolist()
        == [min(optimal_masks.tolist()) for optimal_masks in optimal_masks_by_board] * 14
    )
    assert (
        puzzle.best_moves_many(boards).tolist()
        == [optimal_masks.max(axis=0).tolist() for optimal_masks in optimal_masks_by_board] * 14
    )


@pytest.mark.parametrize("max_cost", [2, 7, 40, 300, 10**5, 2**24])
@pytest.mark.parametrize("states", [3, 4, 5, 18])
def test_multi_state_kernel_applies_costs_of_any_size(bind_backend, states, max_cost):
    rng = np.random.default_rng([states, max_cost])
    button_count = 7 if states < 18 else 3
    matrix = np.hstack([np.ones((button_count, 1), int), rng.integers(0, states, (button_count, 1))])
    costs = rng.integers(max_cost // 2, max_cost + 1, button_count)
    masks = enumerate_digits([states] * button_count)
    effects = -(masks @ matrix) % states
    boards = effects[rng.integers(0, len(masks), 70)]
    cosets = [masks[(effects == board).all(axis=1)] for board in boards]
    optimal_masks_by_board = [coset[coset @ costs == (coset @ costs).min()] for coset in cosets]
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="off", states=states, costs=costs))
    assert puzzle.min_flips_many(boards).tolist() == [
        optimal_masks[0] @ costs for optimal_masks in optimal_masks_by_board
    ]
    assert puzzle.solve_many(boards).mask.tolist() == [
        min(optimal_masks.tolist()) for optimal_masks in optimal_masks_by_board
    ]
    assert puzzle.best_moves_many(boards).tolist() == [
        optimal_masks.any(axis=0).tolist() for optimal_masks in optimal_masks_by_board
    ]


@pytest.mark.parametrize("cost", [7, 127, 2**20 - 1])
def test_multi_state_kernel_adds_costs_of_many_buttons(bind_backend, cost):
    puzzle = bind_backend(Puzzle(30, 30, target="off", states=3, toggle=[(0, 0)], costs=[cost] * 900))
    boards = np.random.default_rng(cost).integers(0, 3, (40, 900))
    boards[0] = 1
    assert puzzle.min_flips_many(boards).tolist() == (cost * (-boards % 3).sum(axis=1)).tolist()


def test_min_flips_and_distribution_match_known_results(bind_backend):
    rows = [list(map(int, row)) for row in ["1000", "1100", "1110", "1111", "1111", "0111", "0011", "0001"]]
    weighted_puzzle = bind_backend(Puzzle.from_matrix(rows, target="either", costs=[1, 2, 3, 4, 4, 3, 2, 1]))
    assert weighted_puzzle.min_flips("0011") == 2
    reversible_puzzle = bind_backend(Puzzle(5, 5, target="off", states=3, reversible=True))
    assert reversible_puzzle.min_flips("02110/22120/12010/22122/01001") == 11
    for states, expected in (3, (1, 8, 18)), (6, (1, 8, 32, 84, 141, 124, 42)):
        assert bind_backend(Puzzle(2, 2, target="off", states=states, reversible=True)).distribution() == expected
    compass_puzzle = bind_backend(Puzzle.from_matrix([[-1, -3, 0], [0, -3, 3], [-1, 0, 3]], target="off", states=6))
    assert compass_puzzle.min_flips("400") == 4


def test_solution_renders_signed_turns():
    solution = Puzzle(1, 3, target="off", states=5, reversible=True, toggle=[(0, 0)]).solve("130")
    assert (solution.turns, solution.flips, len(solution.presses)) == (((0, 0, -1), (0, 1, 2)), 3, 6)
    assert str(solution).split() == ["(1)-1", "(3)2", "0"]
    assert solution.to_dict()["turns"] == [[0, 0, -1], [0, 1, 2]]
    assert ">-1</text>" in solution.to_svg()


def test_pickle_and_to_dict_preserve_costs_and_reversible():
    puzzle = Puzzle(2, 2, target="off", states=3, costs=[[1, 2], [3, 4]], reversible=True, locked=[(0, 1)])
    unweighted_puzzle = Puzzle(2, 2, target="off", states=3, locked=[(0, 1)])
    assert Puzzle.from_dict(json.loads(json.dumps(puzzle.to_dict()))) == pickle.loads(pickle.dumps(puzzle)) == puzzle
    assert puzzle != unweighted_puzzle
    assert set(puzzle.to_dict()) - set(unweighted_puzzle.to_dict()) == {"costs", "reversible"}
    solution = puzzle.solve("11/10")
    assert (pickle.loads(pickle.dumps(solution)).turns, solution.flips) == (((0, 0, -1),), 1)
    assert (unweighted_puzzle.__getstate__()["version"], puzzle.__getstate__()["version"]) == (1, 2)


@pytest.mark.parametrize(
    ("costs", "reason"),
    [
        ([1, 0, 1, 1], "button 1 is 0$"),
        ([1, 1, 1.5, 1], r"button 2 is 1.5\. Scale .* np\.rint\(1000 \* costs\).*int32"),
        ([1, 1, 1, "2"], "button 3 is '2'"),
        ([1, 1, 1], "4 numbers"),
        (3, "4 numbers"),
        ([2**30, 2**30, 1, 1], "int32"),
    ],
)
def test_puzzle_rejects_invalid_costs(costs, reason):
    with pytest.raises(ValueError, match=f"costs.*{reason}"):
        Puzzle(2, 2, target="off", costs=costs)


def test_min_flips_many_accepts_total_cost_near_int32_max(bind_backend):
    costs = [(2**31 - 1) // 16] * 15 + [2]
    puzzle = bind_backend(Puzzle(4, 4, target="off", costs=costs))
    assert puzzle.min_flips_many([0xFFFF, 0x0013]).tolist() == [4 * costs[0], 2]


def test_random_uses_only_symmetries_that_preserve_costs():
    puzzle = Puzzle(1, 2, target="off", toggle=[(0, 0)], costs=[1, 2])
    assert sorted(puzzle.random(4, distinct="symmetry").tolist()) == [0, 1, 2, 3]


def test_random_rejects_unattainable_total_cost():
    with pytest.raises(ValueError, match="no board"):
        Puzzle(4, 4, target="off", costs=[2] * 16).random(1, flips=3)
    with pytest.raises(ValueError, match="no mask has that total cost"):
        Puzzle(3, 3, target="off", costs=[2] * 9).random(10**4, flips=3)


@pytest.mark.parametrize("max_cost", [9, 42, 43])
def test_multi_state_totals_may_exceed_uint8(bind_backend, max_cost):
    rng = np.random.default_rng(max_cost)
    matrix = build_grid_matrix(5, 5).astype(int)
    costs = np.append(max_cost, rng.integers(1, max_cost + 1, 24))
    masks = rng.integers(0, 3, (70, 25))
    puzzle = bind_backend(Puzzle(5, 5, target="off", states=3, costs=costs))
    null_space = np.indices((3, 3, 3)).reshape(3, -1).T @ puzzle.unpack_masks(puzzle.quiet_patterns).reshape(3, 25) % 3
    assert len(np.unique(null_space, axis=0)) == 27
    assert not (null_space @ matrix % 3).any()
    expected = ((masks[:, None] + null_space) % 3 @ costs).min(axis=1)
    boards = -masks @ matrix % 3
    assert puzzle.min_flips_many(boards).tolist() == puzzle.solve_many(boards).flips.tolist() == expected.tolist()
