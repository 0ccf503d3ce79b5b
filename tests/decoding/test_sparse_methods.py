"""Tests each BoardMethod against brute force, and the default selection of methods on large puzzles."""

import numpy as np
import pytest

from flipfast import LimitError, Puzzle
from flipfast._decoding.methods import tree_elimination
from flipfast._decoding.methods.information_sets import InformationSets
from flipfast._decoding.methods.lagrangian import LagrangianRelaxation, add_difference_equations
from flipfast._decoding.methods.lazy_constraints import LazyConstraints
from flipfast._decoding.methods.sweep import Sweep
from flipfast._decoding.selection import METHODS, Methods
from flipfast._kernels.plans import SparseStatus
from flipfast._linalg.sparse import SparseMatrix

from oracle.boards import build_grid_matrix, unpack_bits
from oracle.brute_force import draw_small_puzzles
from oracle.elimination import EliminationOracle
from oracle.sparse_puzzles import (
    build_bicycle_code,
    build_colour_code,
    build_complete_graph,
    build_dominoes,
    solve_tree,
    to_matrix,
)

pytestmark = pytest.mark.core


class LazyElimination(LazyConstraints):
    can_branch = False


class LazyBranching(LazyConstraints):
    can_eliminate = False


class SplitTreeElimination(tree_elimination.TreeElimination):
    """Applies `split_buttons` to every row of the matrix, even where splitting is slower."""

    def __init__(self, problem):
        super().__init__(problem)
        matrix = tree_elimination.split_buttons(self.matrix, np.ones(self.matrix.row_count, bool), problem.modulus)
        self._pool = self.plan_split_matrix(matrix)


class PartialSearch(LazyConstraints):
    """Reports UNFINISHED for the target that differs from the board in cell 0. The lower bound is the exact cost."""

    def search_residues(self, residues, *args, **kwargs):
        result = super().search_residues(residues, *args, **kwargs)
        result.statuses[(residues[:, 0] > 0) & (result.statuses == SparseStatus.SOLVED)] = SparseStatus.UNFINISHED
        return result


FORCED_METHODS = {
    method.__name__: Methods(board=(method,))
    for method in (
        LazyElimination,
        LazyBranching,
        LazyConstraints,
        tree_elimination.TreeElimination,
        SplitTreeElimination,
        LagrangianRelaxation,
    )
}


def compute_all_outputs(puzzle, boards, goals=None):
    flips, masks = puzzle.solve_many(boards, goals=goals)
    moves = puzzle.best_moves_many(boards, goals=goals)
    assert puzzle.min_flips_many(boards, goals=goals).tolist() == flips.tolist()
    return flips.tolist(), masks.reshape(len(boards), -1).tolist(), moves.reshape(len(boards), -1).tolist()


def sample_masks_and_boards(matrix, probability, board_count, states=2, seed=0):
    """Return `board_count` masks that press each button with `probability`, and the boards that they solve."""
    masks = np.random.default_rng(seed).random((board_count, len(matrix))) < probability
    return masks, (-(masks.astype(np.float32) @ matrix) % states).astype(np.uint8)


@pytest.mark.parametrize("with_costs", [False, True])
@pytest.mark.parametrize("states", [2, 3, 4, 6])
@pytest.mark.parametrize("method", FORCED_METHODS)
def test_solve_many_matches_brute_force(bind_backend, method, states, with_costs):
    """The puzzles include holes, locked buttons, backward presses and the target "either"."""
    for oracle in draw_small_puzzles(states, with_costs=with_costs):
        puzzle = bind_backend(oracle.make_puzzle(), FORCED_METHODS[method])
        boards = oracle.draw_boards(4)
        for goals in None, oracle.draw_boards(4, seed=1):
            cases = list(zip(boards, [None] * 4 if goals is None else goals, strict=True))
            flips, masks = zip(*(oracle.find_optimum(*case) for case in cases), strict=True)
            moves = [oracle.find_best_moves(*case).tolist() for case in cases]
            assert compute_all_outputs(puzzle, boards, goals) == (list(flips), np.array(masks).tolist(), moves)


@pytest.mark.heavy
@pytest.mark.parametrize("states", [2, 3, 4, 6])
@pytest.mark.parametrize("method", FORCED_METHODS)
def test_closest_matches_brute_force(bind_backend, method, states):
    for oracle in draw_small_puzzles(states)[:6]:
        puzzle = bind_backend(oracle.make_puzzle(), FORCED_METHODS[method])
        board = oracle.draw_boards(2)[1]
        target_distances = ((board + oracle.changes)[:, None] % states != oracle.targets).sum(axis=2)
        closest_board = puzzle.unpack([puzzle.apply(board, puzzle.closest(board).mask)]).reshape(-1)
        assert (closest_board != oracle.targets).sum(axis=1).min() == target_distances.min()


MEDIUM_PUZZLES = {
    "dominoes": (build_dominoes(7, 8), 2, 0.12),
    "colour code": (build_colour_code(11), 2, 0.08),
    "square": (build_grid_matrix(5, 14, "square").astype(np.int8), 2, 0.07),
    "dominoes, 3 states": (build_dominoes(4, 9), 3, 0.12),
    "dominoes, 6 states": (build_dominoes(3, 7), 6, 0.1),
}


@pytest.mark.heavy
@pytest.mark.parametrize("max_cost", [1, 3])
@pytest.mark.parametrize("name", MEDIUM_PUZZLES)
@pytest.mark.parametrize("method", ["LazyElimination", "LazyBranching", "TreeElimination", "LagrangianRelaxation"])
def test_solve_many_matches_sweep_with_many_components_and_ties(bind_backend, method, name, max_cost):
    matrix, states, probability = MEDIUM_PUZZLES[name]
    rng = np.random.default_rng(max_cost)
    matrix = rng.permutation(matrix)
    costs = rng.integers(1, max_cost + 1, len(matrix))
    puzzle = Puzzle.from_matrix(matrix, target="off", states=states, costs=costs, reversible=states > 3)
    _, boards = sample_masks_and_boards(matrix, probability, 4, states)
    expected = compute_all_outputs(bind_backend(puzzle, Methods(exhaustive=(Sweep,))), boards)
    assert compute_all_outputs(bind_backend(puzzle, FORCED_METHODS[method]), boards) == expected


@pytest.mark.heavy
@pytest.mark.parametrize("method", FORCED_METHODS)
def test_limit_error_bounds_hold_for_each_max_nullity(bind_backend, method):
    matrix = build_dominoes(6, 6)
    puzzle = Puzzle.from_matrix(matrix, target="either", costs=np.arange(len(matrix)) % 5 + 1)
    observed_minimal_flags = set()
    for board in sample_masks_and_boards(matrix, 0.2, 3)[1]:
        expected = bind_backend(puzzle, Methods(exhaustive=(Sweep,))).solve(board)
        for max_nullity in range(17, 28, 2):
            try:
                best_solution = bind_backend(puzzle, FORCED_METHODS[method], max_nullity=max_nullity).solve(board)
                lower_bound = best_solution.flips
            except LimitError as error:
                best_solution, lower_bound = error.best, error.lower_bound
            assert lower_bound <= expected.flips <= best_solution.flips
            assert best_solution == expected or not best_solution.minimal
            observed_minimal_flags.add(best_solution.minimal)
    assert observed_minimal_flags == {True, False}


@pytest.mark.heavy
def test_solve_raises_limit_error_unless_unfinished_target_has_higher_lower_bound(bind_backend):
    matrix = build_dominoes(2, 4)
    masks = np.indices([2] * len(matrix)).reshape(len(matrix), -1).T
    board_by_mask = masks @ matrix % 2
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="either"), Methods(board=(PartialSearch,)))
    for board in np.unique(board_by_mask, axis=0)[::5]:
        finished_cost, unfinished_cost = (
            masks[(board_by_mask == board ^ target).all(axis=1)].sum(axis=1).min()
            for target in (board[0], 1 - board[0])
        )
        if finished_cost < unfinished_cost:
            assert puzzle.solve(board).flips == finished_cost
        else:
            with pytest.raises(LimitError) as caught:
                puzzle.solve(board)
            assert caught.value.lower_bound == unfinished_cost


def test_tree_elimination_splits_wide_button(bind_backend):
    """Button 0 changes all 40 cells, too many for one table, so it must be split. Each cell has two more buttons."""
    matrix = to_matrix([range(40), *([cell] for cell in range(40) for _ in range(2))], 40)
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="off"), FORCED_METHODS["TreeElimination"])
    lit_counts = np.array([15, 20, 21, 30])
    assert puzzle.min_flips_many(np.arange(40) < lit_counts[:, None]).tolist() == [15, 20, 20, 11]


@pytest.mark.parametrize("states", [2, 4])
def test_add_difference_equations_appends_only_sparse_column_differences(states):
    matrix = build_grid_matrix(6, 6, "square").astype(int)
    rows, columns = matrix.nonzero()
    sparse_matrix = SparseMatrix.from_entries(rows, columns, matrix[rows, columns], matrix.shape)
    extended_matrix, minuends, subtrahends = add_difference_equations(sparse_matrix, states)
    dense_matrix = np.zeros((36, extended_matrix.column_count), int)
    dense_matrix[extended_matrix.list_entry_rows(), extended_matrix.columns] = extended_matrix.values
    assert np.array_equal(dense_matrix, np.hstack([matrix, (matrix[:, minuends] - matrix[:, subtrahends]) % states]))
    assert (14, 15) in zip(minuends.tolist(), subtrahends.tolist(), strict=True)
    assert np.count_nonzero(dense_matrix[:, 36:], axis=0).max() == 6


@pytest.mark.heavy
@pytest.mark.parametrize("tree_kind", ["ternary", "random", "hubs"])
def test_min_flips_many_matches_tree_oracle(bind_backend, tree_kind):
    rng = np.random.default_rng(0)
    nodes = np.arange(1, 3280 if tree_kind == "ternary" else 900)
    parents = {"ternary": (nodes - 1) // 3, "random": rng.integers(0, nodes), "hubs": (nodes - 1) // 150}[tree_kind]
    puzzle = bind_backend(Puzzle.from_edges(len(nodes) + 1, zip(nodes, parents, strict=True), target="off"), METHODS)
    boards = sample_masks_and_boards(puzzle.matrix, 0.5, 2)[1]
    boards[1, -1] ^= 1
    assert puzzle.min_flips_many(boards).tolist() == [solve_tree(parents, board.tolist()) for board in boards]


@pytest.mark.heavy
@pytest.mark.parametrize("shape", [(4, 800), (800, 4)])
def test_solve_finds_domino_tiling_of_narrow_grid_in_either_orientation(bind_backend, shape):
    """Horizontal dominoes have the lowest button indices, so the smallest mask uses only vertical dominoes."""
    row_count, col_count = shape
    vertical_buttons = np.arange((row_count - 1) * col_count).reshape(-1, col_count) + row_count * (col_count - 1)
    solution = bind_backend(Puzzle.from_matrix(build_dominoes(*shape), target="on")).solve(0)
    assert solution.buttons == tuple(vertical_buttons[::2].flat)


@pytest.mark.heavy
@pytest.mark.parametrize("step", [1, -1])
def test_min_flips_on_long_path_needs_no_null_space(bind_backend, step):
    """4,094 cells are cleared in pairs with one press each. The remaining nonzero cell takes one more press."""
    buttons = [(cell, cell + 1) for cell in range(4095)] + [(cell,) for cell in range(4096)]
    puzzle = bind_backend(Puzzle.from_matrix(to_matrix(buttons[::step], 4096), target="off", states=3))
    assert puzzle.min_flips([2] * 4095 + [0]) == 2048
    assert not puzzle._solver.decoder.uses_null_space


@pytest.mark.heavy
def test_solve_finds_smallest_perfect_matching_of_complete_graph(bind_backend):
    puzzle = bind_backend(Puzzle.from_matrix(build_complete_graph(30), target="on"), FORCED_METHODS["LazyBranching"])
    pairs = [np.flatnonzero(puzzle.matrix[button]).tolist() for button in puzzle.solve(0).buttons]
    assert pairs == [[cell, 29 - cell] for cell in range(15)]


@pytest.mark.heavy
def test_solve_many_proves_minima_of_light_boards_of_large_colour_code(bind_backend):
    """Each board is the sum of 15 disjoint 3-cell effects. Clearing its 45 nonzero cells takes at least 15 presses."""
    matrix = build_colour_code(35)
    boards = np.zeros((40, matrix.shape[1]), np.int8)
    for seed, board in enumerate(boards):
        for effect in np.random.default_rng(seed).permutation(matrix[matrix.sum(axis=1) == 3]):
            if board.sum() < 45 and not (board & effect).any():
                board += effect
    flips, masks = bind_backend(Puzzle.from_matrix(matrix, target="off")).solve_many(boards, threads=2)
    assert flips.tolist() == masks.sum(axis=1).tolist() == [15] * 40
    assert np.array_equal(masks @ matrix % 2, boards)


@pytest.mark.heavy
@pytest.mark.usefixtures("require_native_backend")
def test_min_flips_finds_distance_of_bicycle_code(bind_backend):
    x_checks, z_checks = build_bicycle_code()
    padded_z_checks = np.pad(z_checks, [(0, 0), (0, 72)])  # The oracle takes a square matrix.
    x_oracle = EliminationOracle(np.pad(x_checks.T, [(0, 72), (0, 0)]))
    operators = EliminationOracle(padded_z_checks).quiet_patterns
    logical_operator = next(operator for operator in operators if not any(x_oracle.iter_particular_solutions(operator)))
    matrix = np.column_stack([x_checks, unpack_bits(logical_operator, 144)])
    assert bind_backend(Puzzle.from_matrix(matrix, target="off")).min_flips([0] * 72 + [1]) == 12


@pytest.mark.heavy
@pytest.mark.usefixtures("require_native_backend")
def test_min_flips_many_proves_minima_for_square_toggle(bind_backend):
    """The expected minima were computed with the HiGHS MILP solver."""
    puzzle = bind_backend(Puzzle(50, 50, toggle="square", target="off"))
    masks = np.random.default_rng(50).random((3, 2500)) < 0.05
    boards = masks.astype(np.float32) @ build_grid_matrix(50, 50, "square") % 2 == 1
    assert puzzle.min_flips_many(boards).tolist() == [146, 107, 128]


@pytest.mark.heavy
@pytest.mark.usefixtures("require_native_backend")
def test_min_flips_many_still_probes_after_null_space_is_set_up(bind_backend):
    """Few information sets of this puzzle are full, so they need hundreds of times more work than a probe."""

    class ForbiddenSets(InformationSets):
        def prove_minimum(self, *arguments):
            pytest.fail("the probes did not prove a low-weight board")

    puzzle = bind_backend(Puzzle(50, 50, toggle="square", target="off"), METHODS._replace(bounding=(ForbiddenSets,)))
    assert not puzzle._solver.decoder._cosets.is_exhaustive  # This sets up the null space, as a long batch would.
    masks, boards = sample_masks_and_boards(build_grid_matrix(50, 50, "square"), 0.01, 2)
    assert (puzzle.min_flips_many(boards) <= masks.sum(axis=1)).all()
