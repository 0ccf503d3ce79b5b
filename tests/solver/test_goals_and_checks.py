"""Checks goals, button indices, obstructions and closest boards against brute force."""

import itertools

import numpy as np
import pytest

from flipfast import FLIP_GAME, BoardError, LimitError, Puzzle

from oracle.boards import unpack_digits
from oracle.brute_force import draw_small_puzzles

pytestmark = pytest.mark.core

parametrize_states = pytest.mark.parametrize("states", [2, 3, 4, 6])


def get_solution_fields(solution):
    return solution.flips, solution.board, solution.mask, solution.target


@parametrize_states
@pytest.mark.parametrize("with_costs", [False, True])
def test_solve_methods_use_goal_instead_of_target(bind_backend, states, with_costs):
    for oracle in draw_small_puzzles(states, with_costs=with_costs):
        puzzle = bind_backend(oracle.make_puzzle())
        goals = oracle.draw_boards(6, seed=1)
        is_offset_by_goal = np.arange(6)[:, None] < 4
        boards = (oracle.draw_boards(6) + goals * is_offset_by_goal) % states
        boards[0] = (goals[0] - oracle.changes[-1]) % states
        flips, masks = zip(*map(oracle.find_optimum, boards, goals), strict=True)
        moves = list(map(oracle.find_best_moves, boards, goals))
        assert puzzle.min_flips_many(boards, goals=goals).tolist() == list(flips)
        assert np.array_equal(puzzle.solve_many(boards, goals=puzzle.pack(goals)).mask, masks)
        assert np.array_equal(puzzle.best_moves_many(boards, goals=goals), moves)
        assert puzzle.min_flips_many(boards, goals=oracle.pack_digits(goals[0]))[0] == flips[0]

        for board, goal, minimum, mask, best_moves in zip(boards, goals, flips, masks, moves, strict=True):
            solutions = list(puzzle.solutions(board, goal=goal))
            assert sorted(solution.mask for solution in solutions) == list(
                map(oracle.pack_digits, oracle.masks[oracle.mark_solutions(board, goal)])
            )
            assert puzzle.is_solvable(board, goal=goal) == (minimum >= 0)
            assert puzzle.solve(board, goal=goal) == (solutions[0] if solutions else None)
            if solutions:
                actual = solutions[0].board, solutions[0].target, solutions[0].mask, puzzle.best_moves(board, goal=goal)
                assert actual == tuple(map(oracle.pack_digits, (board, goal, mask, best_moves)))
                assert puzzle.min_flips(board, goal=goal) == solutions[0].flips == minimum


@parametrize_states
def test_button_indices_match_matrix_rows(bind_backend, states):
    for oracle in draw_small_puzzles(states):
        puzzle = bind_backend(oracle.make_puzzle())
        boards = oracle.draw_boards(70)
        rng = np.random.default_rng(0)
        if oracle.buttons:
            buttons = rng.choice(oracle.buttons, len(boards))
            assert np.array_equal(
                puzzle.apply_many(boards, buttons=buttons), (boards + oracle.matrix[buttons]) % states
            )
            expected_board = (boards[0] + oracle.matrix[buttons].sum(axis=0)) % states
            assert puzzle.apply(boards[0], buttons=buttons) == oracle.pack_digits(expected_board)
        mask = oracle.masks[rng.integers(len(oracle.masks))]
        assert puzzle.buttons_of(oracle.pack_digits(mask)) == tuple(np.repeat(np.arange(len(mask)), mask))
        assert puzzle.unpack_masks([oracle.pack_digits(mask)]).ravel().tolist() == mask.tolist()


@pytest.mark.parametrize("button", [-1, 9, 4, 2**40])
def test_apply_rejects_invalid_button(bind_backend, button):
    puzzle = bind_backend(Puzzle(3, 3, target="off", locked=[(1, 1)]))
    with pytest.raises(BoardError, match=f"button 1: .*{button}"):
        puzzle.apply_many(np.zeros(2, "u2"), buttons=np.array([0, button]))
    with pytest.raises(BoardError, match=str(button)):
        puzzle.apply(0, buttons=[0, button])


@parametrize_states
def test_obstruction_is_violated_parity_check(bind_backend, states):
    obstruction_count = 0
    for oracle in draw_small_puzzles(states):
        puzzle = bind_backend(oracle.make_puzzle())
        for board in oracle.draw_boards(12):
            assert puzzle.count_solutions(board) == oracle.mark_solutions(board).sum()
            obstruction = puzzle.obstruction(board)
            assert (obstruction is None) == oracle.mark_solutions(board).any()
            if obstruction is not None:
                coefficients = unpack_digits(obstruction, len(board), states)
                assert not (oracle.matrix @ coefficients % states).any()
                assert board @ coefficients % states not in oracle.targets @ coefficients % states
                assert not (coefficients * (1 - oracle.cell_mask)).any()
                obstruction_count += 1
    assert obstruction_count > 10


def test_obstruction_works_with_row_chasing(bind_backend):
    puzzle = bind_backend(Puzzle(29, 29, target="either"))
    board = 1 << 840
    obstruction = puzzle.obstruction(board)
    assert puzzle.apply(0, obstruction) == 0  # The matrix is symmetric.
    assert ((obstruction & board).bit_count(), obstruction.bit_count() % 2) == (1, 0)


@parametrize_states
@pytest.mark.parametrize("with_costs", [False, True])
def test_closest_matches_oracle(bind_backend, states, with_costs):
    for oracle in draw_small_puzzles(states, with_costs=with_costs):
        puzzle = bind_backend(oracle.make_puzzle())
        for board in oracle.draw_boards(6):
            differences = ((board + oracle.changes)[:, None] - oracle.targets).reshape(-1, len(board)) % states
            _, difference = min(
                (np.count_nonzero(candidate), candidate.tolist()) for candidate in np.unique(differences, axis=0)
            )
            flips, mask = oracle.find_optimum(board - difference)
            closest_solution = puzzle.closest(board)
            expected = flips, *map(oracle.pack_digits, (board, mask, (board + mask @ oracle.matrix) % states))
            assert get_solution_fields(closest_solution) == expected


@parametrize_states
@pytest.mark.parametrize("with_costs", [False, True])
def test_obstruction_closest_and_count_solutions_take_goal(bind_backend, states, with_costs):
    impossible_count = 0
    for oracle in draw_small_puzzles(states, with_costs=with_costs):
        puzzle = bind_backend(oracle.make_puzzle())
        for board, goal in zip(oracle.draw_boards(4), oracle.draw_boards(4, seed=1), strict=True):
            solution_count = oracle.mark_solutions(board, goal).sum()
            assert puzzle.count_solutions(board, goal=goal) == solution_count
            obstruction = puzzle.obstruction(board, goal=goal)
            assert (obstruction is None) == (solution_count > 0)
            if obstruction is not None:
                coefficients = unpack_digits(obstruction, len(board), states)
                assert not (oracle.matrix @ coefficients % states).any()
                assert board @ coefficients % states != goal @ coefficients % states
                impossible_count += 1

            differences = np.unique((board + oracle.changes - goal) % states, axis=0)
            _, difference = min((np.count_nonzero(candidate), candidate.tolist()) for candidate in differences)
            closest_board = (goal + difference) % states
            flips, mask = oracle.find_optimum(board, closest_board)
            closest_solution = puzzle.closest(board, goal=goal)
            expected = flips, *map(oracle.pack_digits, (board, mask, closest_board))
            assert get_solution_fields(closest_solution) == expected
    assert impossible_count > 5


def count_wrong_cells_of_closest(puzzle, board):
    """Return the wrong cell count of `puzzle.closest(board).target`. FLIP_GAME accepts all off and all on."""
    on_count = puzzle.closest(board).target.bit_count()
    return min(on_count, 16 - on_count) if puzzle == FLIP_GAME else on_count


def test_closest_matches_flip_game_coset_weights(flip_game):
    """The 16 boards that are zero outside the last row represent the 16 cosets of 4,096 boards.

    The distance to a solvable board is constant on a coset.
    """
    assert np.bincount([count_wrong_cells_of_closest(flip_game, board) for board in range(16)]).tolist() == [1, 12, 3]
    assert count_wrong_cells_of_closest(flip_game, "bbbb/bbbb/bbbb/wwww") == 2


def make_switching_game(side):
    rows, cols = np.indices((side, side)).reshape(2, -1)
    line_indices = np.arange(side)[:, None]
    return Puzzle.from_matrix(np.vstack([rows == line_indices, cols == line_indices]), target="off", shape=(side, side))


@pytest.mark.parametrize(("side", "covering_radius"), [(2, 1), (3, 2), (4, 4)])
def test_closest_matches_switching_game_covering_radius(bind_backend, side, covering_radius):
    """OEIS A005311. Presses can clear the first row and column, so only the remaining subgrid is enumerated."""
    puzzle = bind_backend(make_switching_game(side))
    subgrid_boards = np.array(list(itertools.product([0, 1], repeat=(side - 1) ** 2))).reshape(-1, side - 1, side - 1)
    assert (
        max(count_wrong_cells_of_closest(puzzle, board) for board in np.pad(subgrid_boards, ((0, 0), (1, 0), (1, 0))))
        == covering_radius
    )


def test_limit_error_reports_board_and_goal(bind_backend):
    puzzle = bind_backend(Puzzle(9, 9, target="either", max_nullity=0))
    goal = 5
    board = puzzle.apply(goal, 2**81 // 3)
    for call in lambda: puzzle.solve(board, goal=goal), lambda: puzzle.solve_many([goal, board], goals=goal):
        with pytest.raises(LimitError) as error_info:
            call()
        best_solution = error_info.value.best
        assert (best_solution.board, best_solution.target, puzzle.apply(board, best_solution.mask)) == (
            board,
            goal,
            goal,
        )
    assert error_info.value.index == 1


def test_min_flips_reports_invalid_goal():
    with pytest.raises(BoardError, match=r"^goal: .*3x3"):
        FLIP_GAME.min_flips(0, goal="000/000/000")


def test_min_flips_matches_known_results(bind_backend):
    assert bind_backend(Puzzle(1, 5, target="off")).min_flips("01100", goal="10000") == 1
    arrow_puzzle = bind_backend(Puzzle(4, 4, target="off", toggle="square", states=4, symbols="1234"))
    assert arrow_puzzle.min_flips("1331/3223/3223/1331") == 48


def test_closest_reaches_covering_radius_of_larger_switching_games():
    """Boards at the covering radius are frequent enough to occur in a random sample."""
    for side, covering_radius in (5, 7), (6, 11):
        puzzle = make_switching_game(side)
        boards = np.random.default_rng(0).integers(0, 1 << (side * side), 4000 if side == 6 else 200).tolist()
        assert max(count_wrong_cells_of_closest(puzzle, board) for board in boards) == covering_radius
