"""Large sparse puzzles, compared with general and specialised solvers. Set-up is excluded from all times.

The boards are fixed, because the time depends on them. The baselines return only total costs, and flipfast also masks.
"""

from functools import partial

import numpy as np
from baselines import sparse_matrices
from baselines.libraries import make_highs_solver, make_mwpf_solver, make_pymatching_solver, make_tesseract_solver
from baselines.rules import build_colour_code
from scipy.sparse import csr_array
from timing import Case

from flipfast import Puzzle

HEURISTIC_BOARD_COUNT = 16


class Workload:
    """Boards in which each button of `matrix` was pressed with probability `press_rates`, and flipfast's results."""

    def __init__(self, name, matrix, press_rates, board_count, costs=None, is_provable=True):
        self.matrix = matrix
        self.press_rates = press_rates
        self.costs = np.ones(matrix.shape[0], int) if costs is None else costs
        presses = np.random.default_rng(0).random((board_count, matrix.shape[0])) < press_rates
        self.boards = np.ascontiguousarray(presses @ matrix % 2 == 1)

        puzzle = Puzzle.from_matrix(matrix, target="off", costs=costs)
        subject = partial(puzzle.solve_many if is_provable else puzzle.solve_bounded_many, self.boards, threads=1)
        result = subject()
        masks = result.mask.reshape(board_count, -1)
        assert np.array_equal(masks @ matrix % 2, self.boards), f"{name}: a mask does not solve its board"
        assert np.array_equal(masks @ self.costs, result.flips), f"{name}: a mask's cost differs from flips"
        self.flips = result.flips
        self.lower_bounds = result.flips if is_provable else result.lower_bound
        if not is_provable:
            name += f", only bounded (within {(self.flips / self.lower_bounds).max() - 1:.0%})"
        self.case = Case(name, board_count, subject)

    def make_exact_case(self, baseline_name, solve_boards, board_count):
        """Return the case for a baseline that proves minima, timed on the first `board_count` boards."""

        def is_within_bounds(result, minima):
            return ((self.lower_bounds[:board_count] <= minima) & (minima <= result.flips[:board_count])).all()

        return self._make_case(baseline_name, solve_boards, board_count, is_within_bounds)

    def make_heuristic_case(self, baseline_name, solve_boards):
        """Return the case for a baseline that proves nothing. Its name says how many minima it missed."""
        minima = self.flips[:HEURISTIC_BOARD_COUNT]
        miss_count = np.count_nonzero(solve_boards(self.boards[:HEURISTIC_BOARD_COUNT]) > minima)
        baseline_name += f" (misses {miss_count} of {HEURISTIC_BOARD_COUNT})"
        return self._make_case(baseline_name, solve_boards, len(minima), lambda _, costs: (minima <= costs).all())

    def _make_case(self, baseline_name, solve_boards, board_count, check_agreement):
        return self.case._replace(
            baseline=partial(solve_boards, self.boards[:board_count]),
            baseline_name=baseline_name,
            check_agreement=check_agreement,
            baseline_board_count=board_count,
        )

    def make_highs_case(self, board_count, **options):
        return self.make_exact_case("HiGHS", make_highs_solver(self.matrix, self.costs, **options), board_count)

    def make_pymatching_case(self):
        solve_boards = make_pymatching_solver(self.matrix, self.costs)
        solve_boards(self.boards[:1])  # The first call builds the graph.
        return self.make_exact_case("PyMatching", solve_boards, len(self.boards))

    def make_tesseract_case(self, **options):
        solve_boards = make_tesseract_solver(self.matrix, self.press_rates, self.costs, **options)
        return self.make_heuristic_case("Tesseract", solve_boards)

    def iter_mwpf_cases(self):
        """Yield MWPF's fastest setting, and a slower one that misses fewer minima."""
        for cluster_node_limit in 0, 50:
            solve_boards = make_mwpf_solver(self.matrix, self.costs, cluster_node_limit)
            yield self.make_heuristic_case(f"MWPF, cluster limit {cluster_node_limit}", solve_boards)


def iter_cases():
    square_toggle = sparse_matrices.build_square_toggle(50)
    workload = Workload("50×50 square toggle, 2% pressed", square_toggle, 0.02, 32)
    yield workload.make_highs_case(4)
    yield from workload.iter_mwpf_cases()
    yield Workload("50×50 square toggle, 5% pressed", square_toggle, 0.05, 2).make_highs_case(2)

    costs = np.random.default_rng(1).integers(1, 10, 79 * 79)
    workload = Workload("79×79 with costs, 3% pressed", sparse_matrices.build_cross_toggle(79), 0.03, 32, costs)
    yield workload.make_highs_case(2)

    workload = Workload("Ternary tree of 3,280 nodes, 50% pressed", sparse_matrices.build_ternary_tree(3280), 0.5, 32)
    yield workload.make_highs_case(4)

    dominoes = sparse_matrices.build_dominoes(60)
    workload = Workload("60×60 dominoes, 5% pressed", dominoes, 0.05, 64)
    yield workload.make_highs_case(2)
    yield from workload.iter_mwpf_cases()
    yield workload.make_pymatching_case()
    yield Workload("60×60 dominoes, 50% pressed", dominoes, 0.5, 1, is_provable=False).make_pymatching_case()

    workload = Workload("Colour code 51, 4% pressed", csr_array(build_colour_code(51)), 0.04, 64)
    yield workload.make_highs_case(4)
    yield from workload.iter_mwpf_cases()
    yield workload.make_tesseract_case()

    matrix, error_rates = sparse_matrices.build_surface_circuit(7, 0.001)
    costs = np.rint(100 * np.log((1 - error_rates) / error_rates)).astype(int)
    workload = Workload("Surface-code circuit 7, 0.1% noise", matrix, error_rates, 512, costs)
    yield workload.make_highs_case(8, presolve=False)
    yield from workload.iter_mwpf_cases()
    yield workload.make_tesseract_case(sparsify_errors=True, sparsify_base_degree=2)
