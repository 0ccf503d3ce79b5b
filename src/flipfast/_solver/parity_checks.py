"""Obstructions and closest boards, computed from parity checks: linear forms of the cells that no press changes."""

from itertools import dropwhile, filterfalse, islice

import numpy as np

from .._cached_property import cached_property
from .._linalg.components import pack_bits
from .._linalg.costs import Costs
from .._linalg.outputs import Output
from .._model.grid import ButtonGrid, Grid
from .._model.rules import Rules
from .._types import Array
from ..errors import LimitError
from ..solution import Solution
from . import make_solver
from .limit_errors import make_max_nullity_advice
from .solver import BoardProblem, Solver

_MAX_COMPARED_CHECKS = 8
_MAX_CELLS = 20_000  # The limit for building the parity-check matrix, which `closest` requires.


class ParityChecks:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._grid = solver.grid

    def _compute_target_difference(self, board: int) -> Array:
        """Return the digits of `target - board`, modulo `states`."""
        return np.frombuffer(
            self._grid.to_digits(self._solver.codec.add_boards(self._solver.rules.target, board, -1)), np.uint8
        )

    def find_obstruction(self, board: int) -> int:
        """Return the parity check with the smallest support, among the first few that `board` violates.

        At most `_MAX_COMPARED_CHECKS` checks are compared, starting at the first violated check.
        """
        difference = self._compute_target_difference(board)

        def is_satisfied(check: Array) -> bool:
            return not np.einsum("i,i", check, difference, dtype=int) % self._grid.states

        candidates = islice(dropwhile(is_satisfied, self._solver.iter_parity_checks()), _MAX_COMPARED_CHECKS)
        return self._grid.from_digits(min(filterfalse(is_satisfied, candidates), key=np.count_nonzero).tobytes())

    @cached_property
    def _matrix(self) -> Array:
        """The parity-check matrix, with a row for each cell and a column for each check."""
        if self._grid.cell_count > _MAX_CELLS:
            raise LimitError(f"closest supports impossible boards of up to {_MAX_CELLS:,} cells, not {self._grid}")
        return np.column_stack(list(self._solver.iter_parity_checks()))

    @cached_property
    def _syndrome_solver(self) -> Solver:
        """The solver of a derived puzzle, with one button per cell and one cell per parity check of this puzzle."""
        grid = self._grid
        states = grid.states
        rows = tuple(pack_bits(row) if states == 2 else row.tobytes() for row in self._matrix)
        check_grid = Grid(1, self._matrix.shape[1], None, states)
        button_grid = ButtonGrid(*grid.shape, None, states, grid.hole_mask)
        costs = Costs(states, uses_hamming_weight=states > 2)
        max_nullity = self._solver.rules.max_nullity
        rules = Rules(check_grid, button_grid, None, (False, False), rows, 0, False, max_nullity, costs)
        return make_solver(rules, self._solver.kernels, self._solver.forced_methods)

    def _decode_syndrome(self, board: int, output: Output) -> int:
        """Return `closest - target`, where `closest` is reachable from `board` and has the fewest wrong cells."""
        syndrome = (
            np.einsum("i,ij", self._compute_target_difference(board), self._matrix, dtype=int) % self._grid.states
        )
        solver = self._syndrome_solver
        try:
            return solver.find_best_mask(solver.grid.from_digits(syndrome.astype(np.uint8).tobytes()), output) or 0
        except LimitError as error:
            bounds_text = (
                f"from {error.lower_bound} to {error.best and error.best.flips} cells must differ from the target"
            )
            raise LimitError(
                f"the search for the closest board exceeds the budget; {bounds_text}",
                suggested_max_nullity=error.suggested_max_nullity,
                advice=make_max_nullity_advice(error.suggested_max_nullity),
            ) from None

    def count_wrong_cells(self, board: int) -> int:
        """Return the minimum number of cells that differ from the target, over all boards reachable from `board`."""
        return self._syndrome_solver.notation.compute_cost(self._decode_syndrome(board, Output.FLIPS))

    def find_closest(self, board: int) -> Solution:
        """Return a minimal solution that takes `board` to the reachable board that is closest to the target."""
        target_offset = self._decode_syndrome(board, Output.MASKS)
        problem = BoardProblem(self._solver, self._solver.codec.add_boards(board, target_offset, -1), target_offset)
        solution = problem.call_solver(Solver.solve_board, True)
        assert solution is not None
        return problem.add_goal(solution)
