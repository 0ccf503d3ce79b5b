"""Test the bounds on the minimum of an unproven board, and the solutions found without the null space."""

import numpy as np
import pytest

from flipfast import LimitError, Puzzle
from flipfast._decoding.method import SearchOptions
from flipfast._decoding.methods.lagrangian import LagrangianRelaxation
from flipfast._decoding.methods.local_search import LocalSearch
from flipfast._decoding.methods.ordered_statistics import OrderedStatistics
from flipfast._decoding.selection import Methods
from flipfast._linalg.outputs import Output

from oracle.brute_force import draw_small_puzzles
from oracle.sparse_puzzles import build_colour_code, build_dominoes

pytestmark = pytest.mark.core


def catch_limit_error(puzzle, board):
    with pytest.raises(LimitError, match="solve_bounded_many") as raised:
        puzzle.solve(board)
    assert puzzle.apply(board, raised.value.best.mask) == raised.value.best.target
    return raised.value


@pytest.mark.heavy
@pytest.mark.parametrize("states", [2, 3, 4])
@pytest.mark.parametrize("heuristic", [OrderedStatistics, LocalSearch])
def test_heuristic_improves_first_solution(bind_backend, heuristic, states):
    rng = np.random.default_rng(states)
    matrix = rng.permutation(build_dominoes(7, 7))
    costs = rng.integers(1, 9, len(matrix))
    puzzle = Puzzle.from_matrix(matrix, target="either", states=states, costs=costs)
    mask = rng.random(len(matrix)) < 0.1
    board = (1 - mask @ matrix) % states
    first_solution = catch_limit_error(bind_backend(puzzle, Methods(), max_nullity=32), board).best
    improved_solution = catch_limit_error(
        bind_backend(puzzle, Methods(heuristic=(heuristic,)), max_nullity=32), board
    ).best
    assert improved_solution.flips <= 1.2 * (mask @ costs) < first_solution.flips


@pytest.mark.heavy
@pytest.mark.usefixtures("require_native_backend")
@pytest.mark.parametrize(("name", "probability"), [("colour code", 0.08), ("dominoes", 0.5)])
def test_limit_error_upper_bound_is_within_25_percent_of_lower_bound(bind_backend, name, probability):
    matrix = build_dominoes(60, 60) if name == "dominoes" else build_colour_code(81)
    board = (np.random.default_rng(3).random(len(matrix)) < probability).astype(np.float32) @ matrix % 2 == 1
    methods = Methods(board=(LagrangianRelaxation,), heuristic=(OrderedStatistics, LocalSearch))
    error = catch_limit_error(bind_backend(Puzzle.from_matrix(matrix, target="off"), methods, max_nullity=34), board)
    assert error.lower_bound < error.best.flips <= 1.25 * error.lower_bound


@pytest.mark.parametrize("states", [2, 3, 4, 6, 12])
def test_find_any_solutions_matches_brute_force(bind_backend, states):
    for oracle in draw_small_puzzles(states, with_costs=True):
        solver = bind_backend(oracle.make_puzzle())._solver
        boards = oracle.draw_boards(8)
        packed_boards = solver.codec.from_digits(boards)
        result = solver.decoder.find_any_solutions(packed_boards, np.arange(8), SearchOptions(Output.MASKS, 1))
        for board, cost, mask in zip(boards, result.costs, solver.mask_codec.to_digits(result.masks), strict=True):
            is_solution = oracle.mark_solutions(board)
            is_returned_solution = is_solution & (oracle.masks == mask).all(axis=1)
            assert oracle.costs[is_returned_solution].tolist() == ([cost] if is_solution.any() else [])
            assert is_solution.any() or cost == -1
