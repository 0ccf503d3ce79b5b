"""Third-party solvers. The target is the all-off board."""

import numpy as np
from scipy import sparse


def solve_with_cp_sat(matrix, cells):
    """Return the minimum of `cells` from OR-Tools, with one XOR constraint per column of `matrix`."""
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    presses = [model.new_bool_var("") for _ in matrix]
    for is_lit, column in zip(cells.ravel(), matrix.T, strict=True):
        adjacent_presses = [presses[button] for button in np.flatnonzero(column)]
        model.add_bool_xor(adjacent_presses if is_lit else [*adjacent_presses, True])
    model.minimize(sum(presses))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    assert solver.solve(model) == cp_model.OPTIMAL
    return round(solver.objective_value)


def make_mqt_qecc_solver(matrix):
    """Return a function that proves the minimum of each board of `matrix` by MaxSAT."""
    from mqt.qecc.cc_decoder.decoder import LightsOut

    cells_by_button, buttons_by_cell = (
        {index: np.flatnonzero(row).tolist() for index, row in enumerate(incidence)} for incidence in (matrix, matrix.T)
    )
    solver = LightsOut(buttons_by_cell, cells_by_button)
    solver.preconstruct_z3_instance()
    return lambda boards: np.array([sum(solver.solve(board.tolist(), timeout=60000)[0]) for board in boards])


def list_supports(matrix):
    """Return the column indices of the nonzero entries in each row of `matrix`."""
    return sparse.lil_array(matrix).rows.tolist()


def make_tesseract_solver(matrix, press_rates, costs, **options):
    """Return a function that decodes boards of `matrix` by beam search, so its results may exceed the minima."""
    import stim
    from tesseract_decoder.tesseract import TesseractConfig, TesseractDecoder

    errors = (
        f"error({press_rate}) " + " ".join(f"D{cell}" for cell in support)
        for press_rate, support in zip(np.broadcast_to(press_rates, len(costs)), list_supports(matrix), strict=True)
    )
    decoder = TesseractDecoder(TesseractConfig(dem=stim.DetectorErrorModel("\n".join(errors)), **options))

    def solve_board(board):
        buttons = decoder.decode_to_errors(board)
        return np.inf if decoder.low_confidence_flag else costs[buttons].sum()

    return lambda boards: np.array(list(map(solve_board, boards)))


def make_mwpf_solver(matrix, costs, cluster_node_limit):
    """Return a function that decodes boards of `matrix` by hypergraph matching. Its results may exceed the minima."""
    import mwpf

    hyperedges = list(map(mwpf.HyperEdge, list_supports(matrix), costs.tolist()))
    hypergraph = mwpf.SolverInitializer(matrix.shape[1], hyperedges)
    solver = mwpf.SolverSerialJointSingleHair(hypergraph, {"cluster_node_limit": cluster_node_limit})

    def solve_board(board):
        solver.clear()
        solver.solve(mwpf.SyndromePattern(board.nonzero()[0].tolist()))
        return costs[list(solver.subgraph())].sum()

    return lambda boards: np.array(list(map(solve_board, boards)))


def make_pymatching_solver(matrix, costs):
    """Return a function that proves the minimum of each board of `matrix`, whose buttons change at most two cells."""
    from pymatching import Matching

    # Without fault identifiers, PyMatching computes only the total weight, and does not reconstruct the presses.
    no_faults = sparse.csc_matrix((1, len(costs)), dtype=np.uint8)
    matching = Matching.from_check_matrix(sparse.csc_matrix(matrix.T), weights=costs, faults_matrix=no_faults)
    return lambda boards: np.rint(matching.decode_batch(boards.view(np.uint8), return_weights=True)[1])


def make_highs_solver(matrix, costs, presolve=True):
    """Return a function that proves the minimum of each board of `matrix` by integer programming.

    The presses at each cell sum to its state plus twice a slack variable. That was faster than the inequalities of
    each cell's parity polytope.
    """
    from scipy.optimize import milp

    cell_count = matrix.shape[1]
    coefficients = sparse.hstack([matrix.T, sparse.diags_array(np.full(cell_count, -2.0))], format="csc")
    objective = np.pad(costs, (0, cell_count))
    degrees = matrix.sum(axis=0)

    def solve_board(board):
        result = milp(
            objective,
            integrality=1,
            bounds=(0, np.concatenate([np.ones(len(costs)), (degrees - board) // 2])),
            constraints=(coefficients, board, board),
            options={"mip_rel_gap": 0, "presolve": presolve},
        )
        assert result.success, result.message
        return round(result.fun)

    return lambda boards: np.array(list(map(solve_board, boards)))
