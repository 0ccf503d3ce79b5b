"""The compiled sparse search and its twin must count equal work, so that all backends have the same limits."""

import numpy as np
import pytest

from flipfast._kernels import load_backend
from flipfast._kernels.plans import SparseSettings, SparseStatus
from flipfast._linalg.costs import Costs
from flipfast._linalg.outputs import Output
from flipfast._linalg.sparse import SparseMatrix

from oracle.boards import build_grid_matrix
from oracle.sparse_puzzles import build_complete_graph, build_dominoes, to_matrix

pytestmark = pytest.mark.core

MODES = {
    "elimination and branching": {},
    "elimination": {"can_branch": False},
    "branching": {"can_eliminate": False},
    "multipliers": {"sweep_count": 1},
    "whole puzzle": {},
}


def create_system(kernels, matrix, costs):
    rows, columns = matrix.nonzero()
    return kernels.SparseSystem(SparseMatrix.from_entries(rows, columns, matrix[rows, columns], matrix.shape), costs)


def create_search(kernels, matrix, costs, check_interrupt=lambda: None):
    return kernels.SparseSearch(create_system(kernels, matrix, costs), check_interrupt)


def run_search(search, residues, button_count, settings):
    masks = np.zeros((len(residues), button_count), np.uint8)
    bounds = np.full(len(residues), 1 << 40)
    statuses = np.zeros(len(residues), np.uint8)
    operation_count = search.search_boards(residues.astype(np.uint8), masks, bounds, statuses, settings)
    return statuses.tolist(), bounds.tolist(), masks.tolist(), operation_count


@pytest.mark.parametrize("mode", MODES)
def test_search_boards_matches_fallback_exactly(kernels, mode):
    rng = np.random.default_rng(0)
    random_matrix = to_matrix([rng.choice(20, 3, replace=False) for _ in range(40)], 21)
    matrices = [random_matrix, build_dominoes(6, 5), build_grid_matrix(6, 6, "square"), build_dominoes(2, 9)]
    statuses = set()
    for index in range(24):
        states = [2, 3, 2, 4, 2, 6][index % 6]
        matrix = matrices[index % 4] * rng.integers(1, states, matrices[index % 4].shape)
        costs = Costs(states, tuple(rng.integers(1, 2 + index % 5, len(matrix)).tolist()), is_reversible=index % 5 > 2)
        residues = (rng.random((2, len(matrix))) < rng.choice([0.05, 0.15, 0.3])) @ matrix % states
        residues[1, -1] = 1
        settings = SparseSettings(Output(index // 8 + 1), int(rng.choice([3000, 30_000, 300_000])), **MODES[mode])
        results = []
        for backend in kernels, load_backend("python"):
            search = create_search(backend, matrix, costs)
            plan_work = search.plan_whole_puzzle() if mode == "whole puzzle" else None
            results.append((*run_search(search, residues, len(matrix), settings), plan_work))
        assert results[0] == results[1]
        statuses.update(results[0][0])
    assert statuses == set(SparseStatus)


def test_search_boards_computes_lower_bounds_from_multipliers_when_unfinished(kernels):
    """The mask with the least reduced cost can exceed the minimum, so the bound is its cost minus the cells' slack."""
    matrix = build_dominoes(2, 3)
    masks = np.indices([2] * len(matrix)).reshape(len(matrix), -1).T
    boards, board_indices = np.unique(masks @ matrix % 2, axis=0, return_inverse=True)
    minima = np.array([masks[board_indices.ravel() == index].sum(axis=1).min() for index in range(len(boards))])
    search = create_search(kernels, matrix, Costs())
    statuses, bounds, found_masks, _ = run_search(search, boards, len(matrix), SparseSettings(Output.FLIPS, 0, 1))
    assert SparseStatus.UNFINISHED in statuses
    assert (np.sum(found_masks, axis=1) > minima).any()
    assert bounds == minima.tolist()


@pytest.mark.parametrize("mode", ["branching", "multipliers", "whole puzzle"])
def test_search_boards_propagates_interrupt(kernels, mode):
    if not kernels.RELEASES_GIL:
        pytest.skip("the interpreter itself handles signals in the fallback")

    def raise_interrupt():
        if is_searching:
            raise InterruptedError

    matrix = build_complete_graph(19) if mode != "multipliers" else build_dominoes(40, 40)
    is_searching = False
    search = create_search(kernels, matrix, Costs(), raise_interrupt)
    if mode == "whole puzzle":
        search.plan_whole_puzzle()
    settings = SparseSettings(Output.MASKS, 1 << 40, 10 * (mode == "multipliers"), can_eliminate=mode != "branching")
    is_searching = True
    with pytest.raises(InterruptedError):
        run_search(search, np.ones((1, matrix.shape[1])), len(matrix), settings)


@pytest.mark.parametrize("prefers_short_rows", [False, True])
@pytest.mark.parametrize("states", [2, 3, 4, 6, 8, 12, 36])
def test_solve_residue_matches_row_space_and_fallback(kernels, states, prefers_short_rows):
    rng = np.random.default_rng(states)
    units = [unit for unit in range(states) if np.gcd(unit, states) == 1]
    scaling_units = [min(units, key=lambda unit: value * unit % states) for value in range(states)]
    observed_solved_flags = set()
    for _ in range(12):
        shape = rng.integers(1, 2 + int(np.log(5000) / np.log(states))), rng.integers(1, 6)
        matrix = rng.integers(0, states, shape) * rng.choice([0, 1, 2, 3], shape) % states
        row_space = {tuple(row) for row in np.indices([states] * shape[0]).reshape(shape[0], -1).T @ matrix % states}
        residues = np.array([*sorted(row_space)[-4:], *rng.integers(0, states, (4, shape[1]))], np.uint8)
        results = []
        for backend in kernels, load_backend("python"):
            system = create_system(backend, matrix, Costs(states))
            echelon = backend.SparseEchelon(system, scaling_units, prefers_short_rows, 1 << 30, lambda: None)
            assert echelon.insert_buttons(np.arange(shape[0], dtype=np.int32))
            masks = np.ones((len(residues), shape[0]), np.uint8)
            is_solved = list(map(echelon.solve_residue, residues, masks))
            assert is_solved == [tuple(residue) in row_space for residue in residues]
            assert np.array_equal((masks @ matrix % states)[is_solved], residues[is_solved])
            observed_solved_flags.update(is_solved)
            results.append((masks.tolist(), echelon.get_operation_count()))
        assert results[0] == results[1]
    assert observed_solved_flags == {True, False}


def test_insert_buttons_is_linear_on_strip_and_stops_at_limit(kernels):
    matrix = build_dominoes(4, 200)
    system = create_system(kernels, matrix, Costs())
    buttons = np.arange(len(matrix), dtype=np.int32)
    for prefers_short_rows in True, False:
        echelon = kernels.SparseEchelon(system, [1, 1], prefers_short_rows, 500 * len(matrix), lambda: None)
        assert echelon.insert_buttons(buttons) == prefers_short_rows
