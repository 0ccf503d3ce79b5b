"""Tests the sparse methods at the limits of costs, states and work, and their response to Ctrl-C."""

import sys

import numpy as np
import pytest

from flipfast import Puzzle
from flipfast._decoding import sparse_elimination
from flipfast._decoding.selection import METHODS, Methods
from flipfast._kernels.plans import SparseSettings, SparseStatus
from flipfast._linalg.costs import Costs
from flipfast._linalg.outputs import Output
from flipfast._linalg.sparse import SparseMatrix

from oracle.sparse_puzzles import build_dominoes
from processes import press_ctrl_c, start_process


def create_search(kernels, buttons, cell_count, check_interrupt=lambda: None):
    rows = np.repeat(np.arange(len(buttons)), list(map(len, buttons)))
    matrix = SparseMatrix.from_entries(rows, np.concatenate(buttons), np.ones_like(rows), (len(buttons), cell_count))
    return kernels.SparseSearch(kernels.SparseSystem(matrix, Costs()), check_interrupt)


def search_board(kernels, buttons, board, settings):
    """Return the status, the lower bound and the operation count of a search of the two-state `board`."""
    masks = np.zeros((1, len(buttons)), np.uint8)
    bounds = np.full(1, 1 << 40, np.int64)
    statuses = np.zeros(1, np.uint8)
    search = create_search(kernels, buttons, len(board))
    operation_count = search.search_boards(np.array([board], np.uint8), masks, bounds, statuses, settings)
    return statuses[0], bounds[0], operation_count


@pytest.mark.core
@pytest.mark.parametrize(("states", "button_count"), [(2, 10), (3, 7), (12, 4), (36, 3)])
@pytest.mark.parametrize("method", METHODS.board)
def test_solve_many_matches_brute_force_at_maximum_total_cost(bind_backend, method, states, button_count):
    rng = np.random.default_rng(states)
    masks = np.indices([states] * button_count).reshape(button_count, -1).T
    for concentration in 0.1, 1, 10:
        matrix = rng.integers(1, states, (button_count, button_count // 2))
        matrix[:, 1:] *= rng.random((button_count, button_count // 2 - 1)) < 0.6
        costs = 1 + rng.dirichlet([concentration] * button_count) * ((2**31 - 1) // (states - 1) - button_count)
        costs = costs.astype(np.int64)
        board_by_mask = -masks @ matrix % states
        boards = board_by_mask[rng.integers(len(masks), size=3)]
        total_costs = np.where((board_by_mask == boards[:, None]).all(axis=2), masks @ costs, 2**31)
        puzzle = Puzzle.from_matrix(matrix, target="off", states=states, costs=costs)
        result = bind_backend(puzzle, Methods(board=(method,))).solve_many(boards[:, None])
        assert result.flips.tolist() == total_costs.min(axis=1).tolist()
        assert result.mask.reshape(3, -1).tolist() == masks[total_costs.argmin(axis=1)].tolist()


@pytest.mark.core
def test_search_boards_stops_building_component_at_operation_limit(kernels):
    """The only button's cells are scanned once for each of 1,000 active cells. Each scan skips 1,000 inactive ones."""
    board = [0] * 1000 + [1] * 1000
    status, _, operation_count = search_board(kernels, [range(2000)], board, SparseSettings(Output.FLIPS, 100_000))
    assert status == SparseStatus.UNFINISHED
    assert operation_count < 110_000


@pytest.mark.core
def test_search_boards_stops_listing_moves_at_operation_limit(kernels):
    """The minimum is found within the limit, but each of the 1,000 tied buttons then takes 1,000 operations to try."""
    settings = SparseSettings(Output.MOVES, 100_000, can_eliminate=False)
    status, lower_bound, operation_count = search_board(kernels, [[0]] * 1000, [1], settings)
    assert (status, lower_bound) == (SparseStatus.UNFINISHED, 1)
    assert operation_count < 110_000


@pytest.mark.heavy
@pytest.mark.usefixtures("require_native_backend")
def test_plan_whole_puzzle_checks_for_interrupt_while_ordering_cells(kernels):
    """Checking only after each cell ordering and each plan would call `check_interrupt` at most 12 times."""
    cell_count = 100_000
    buttons = [(cell, cell + distance) for distance in (1, 20) for cell in range(cell_count - distance)]
    interrupt_checks = []
    create_search(kernels, buttons, cell_count, lambda: interrupt_checks.append(None)).plan_whole_puzzle()
    assert len(interrupt_checks) > 20


@pytest.mark.core
def test_find_solutions_checks_for_interrupt_on_each_board(bind_backend, monkeypatch):
    solver = bind_backend(Puzzle.from_matrix(build_dominoes(3, 3), target="off"))._solver
    elimination = solver.decoder._sparse_elimination
    boards = np.zeros(5, solver.codec.dtype)
    elimination.find_solutions(boards)  # This builds the echelon form, which also checks for interrupts.
    interrupt_checks = []
    monkeypatch.setattr(sparse_elimination, "raise_if_cancelled", lambda: interrupt_checks.append(None))
    elimination.find_solutions(boards)
    assert len(interrupt_checks) == len(boards)


@pytest.mark.heavy
@pytest.mark.threads
@pytest.mark.usefixtures("require_native_backend")
def test_ctrl_c_ends_threaded_sparse_search_and_its_workers(kernels):
    """Each thread has a board that branch and bound cannot finish, so a worker exits only if it is cancelled."""
    program = """
import threading, numpy as np
from flipfast import Puzzle
from flipfast._decoding.method import SearchOptions
from flipfast._decoding.methods.lazy_constraints import LazyConstraints
from flipfast._decoding.result import DecodingResult
from flipfast._linalg.outputs import Output

rng = np.random.default_rng(0)
solver = Puzzle.from_matrix(rng.random((400, 200)) < 0.1, target="off")._solver
boards = solver.codec.from_digits(rng.integers(0, 2, (3, 200), np.uint8))
method = LazyConstraints(solver.decoder._problem)
result = DecodingResult(3, solver.mask_codec)
threading.Timer(0.5, lambda: print(threading.active_count(), flush=True)).start()
try:
    method.search_boards(boards, np.arange(3), result, SearchOptions(Output.FLIPS, threads=3), 1 << 58)
except KeyboardInterrupt:
    for thread in set(threading.enumerate()) - {threading.main_thread()}:
        thread.join(20)
    print(threading.active_count())
"""
    backend_name = kernels.__name__.rpartition(".")[2]
    with start_process([sys.executable, "-c", program], FLIPFAST_BACKEND=backend_name) as process:
        assert int(process.stdout.readline()) == 4  # The main thread, the timer and two workers.
        press_ctrl_c(process)
        assert int(process.communicate(timeout=60)[0]) == 1
