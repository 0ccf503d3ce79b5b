"""Runs the sparse search kernel for each target of a block of boards. The board methods differ only in its settings."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..._cached_property import cached_property
from ..._kernels.plans import SparseSettings, SparseStatus
from ..._linalg.costs import Costs
from ..._linalg.outputs import IMPOSSIBLE, Output
from ..._linalg.sparse import SparseMatrix
from ..._threads import raise_if_cancelled
from ..._types import Array
from ..budget import MAX_OPERATIONS, WORK_PER_OPERATION, Budget
from ..method import TASK_WORK, SearchOptions
from ..problem import DecodingProblem
from ..result import DecodingResult

if TYPE_CHECKING:
    from ..._kernels.interface import SparseSearch

_NO_SOLUTION = 1 << 40  # A sentinel that exceeds every cost.
_TYPICAL_FRACTION_BITS = 6  # Tasks are sized for boards that use 2^-6 of their work limit.
_MAX_BYTES_PER_THREAD = 1 << 29  # The kernel uses at most this much memory, and at most 0.5 bytes per unit of work.
_MAX_TOTAL_BYTES = 1 << 31


class KernelResult(NamedTuple):
    """For each board, the digits, a lower bound and a SparseStatus. The bound of a solved board is its cost."""

    digits: Array
    bounds: Array
    statuses: Array


class WorkspacePool:
    """Holds the kernel's copy of `matrix`, and provides one workspace per thread."""

    def __init__(self, problem: DecodingProblem, matrix: SparseMatrix, costs: Costs) -> None:
        self.matrix = matrix
        self._kernels = problem.system.kernels
        self._system = problem.sparse_system if matrix is problem.matrix else self._kernels.SparseSystem(matrix, costs)
        self._idle_workspaces: list[SparseSearch] = []

    def create_workspace(self) -> "SparseSearch":
        return self._kernels.SparseSearch(self._system, raise_if_cancelled)

    def acquire_workspace(self) -> "SparseSearch":
        try:
            return self._idle_workspaces.pop()
        except IndexError:
            return self.create_workspace()

    def release_workspace(self, workspace: "SparseSearch") -> None:
        self._idle_workspaces.append(workspace)

    def estimate_board_work(self, work_limit: int) -> int:
        return max(work_limit >> _TYPICAL_FRACTION_BITS, self.matrix.row_count)

    def search_residues(
        self, residues: Array, max_costs: Array, settings: SparseSettings, options: SearchOptions, budget: Budget
    ) -> KernelResult:
        """Search each row of `residues` for a mask that costs at most its item of `max_costs`."""
        row_count = len(residues)
        result = KernelResult(
            np.empty((row_count, self.matrix.row_count), np.uint8), max_costs.copy(), np.empty(row_count, np.uint8)
        )
        work_limit = settings.max_operations * WORK_PER_OPERATION
        typical_work = self.estimate_board_work(work_limit)
        rows_per_task = max(TASK_WORK // typical_work, 1)

        def search_rows(start: int) -> None:
            rows = slice(start, start + rows_per_task)
            workspace = self.acquire_workspace()
            digits, bounds, statuses = (field[rows] for field in result)
            operation_count = workspace.search_boards(residues[rows], digits, bounds, statuses, settings)
            self.release_workspace(workspace)
            budget.record_work(operation_count * WORK_PER_OPERATION)

        starts = range(0, row_count, rows_per_task)
        max_threads = _MAX_TOTAL_BYTES // min(work_limit // 2 + 1, _MAX_BYTES_PER_THREAD)
        task_options = options._replace(threads=min(options.threads, len(starts), max_threads))
        task_work = typical_work * rows_per_task
        task_options.run_tasks(search_rows, starts, typical_work * row_count, " steps", lambda _: task_work)
        return result


class SparseMethod:
    """The base of the methods that use the kernel. A subclass implements `make_settings`, and may replace `_pool`."""

    probes_dense_boards = False

    def __init__(self, problem: DecodingProblem) -> None:
        self.problem = problem
        self.matrix = problem.matrix

    @cached_property
    def _pool(self) -> WorkspacePool | None:
        """The workspaces. Their matrix may have extra buttons and cells, after those of `matrix`."""
        return WorkspacePool(self.problem, self.matrix, self.problem.costs)

    def make_settings(self, output: Output, max_operations: int) -> SparseSettings | None:
        """Return the kernel's settings, or None if the method cannot finish within `max_operations`."""
        raise NotImplementedError

    def _extend_residues(self, residues: Array) -> Array:
        """Return `residues` with a column for each cell of `_pool.matrix`."""
        return residues

    def search_residues(
        self, residues: Array, max_costs: Array, settings: SparseSettings, options: SearchOptions, budget: Budget
    ) -> KernelResult:
        """Search as `WorkspacePool.search_residues` does, with a column for each cell and each button of the puzzle."""
        assert self._pool is not None
        result = self._pool.search_residues(self._extend_residues(residues), max_costs, settings, options, budget)
        return result._replace(digits=result.digits[:, : self.matrix.row_count])

    def search_boards(
        self, boards: Array, rows: Array, result: DecodingResult, options: SearchOptions, work_limit: int
    ) -> int:
        target_count = self.problem.rules.target_count
        max_operations = min(work_limit // (WORK_PER_OPERATION * target_count), MAX_OPERATIONS)
        if not (settings := self.make_settings(options.output, max_operations)):
            return 0
        budget = Budget(0)
        search = partial(self.search_residues, settings=settings, options=options, budget=budget)
        residues_by_target = self.problem.iter_residues(boards[rows])
        best_target = _BestTarget(search(next(residues_by_target), np.full(len(rows), _NO_SOLUTION, np.int64)))
        for residues in residues_by_target:
            max_costs = np.minimum(best_target.costs, best_target.open_bounds)
            [indices] = np.nonzero(self.problem.bound_by_support(residues) <= max_costs)
            if len(indices):
                best_target.merge_target(indices, search(residues[indices], max_costs[indices]), options.output)

        # Unless `output` is FLIPS, the bound must be strict: another target may have a solution of equal cost that
        # changes the result.
        is_proven = best_target.costs + (options.output is not Output.FLIPS) <= best_target.open_bounds
        is_solvable = best_target.costs < _NO_SOLUTION
        is_proven = np.where(is_solvable, is_proven, best_target.open_bounds == _NO_SOLUTION)
        digits = best_target.digits if is_proven.all() else best_target.digits[is_proven]
        if options.output is Output.MOVES:
            digits = np.array(self.problem.costs.move_digits, np.uint8).take(digits)
        result.record_proven(rows[is_proven], np.where(is_solvable, best_target.costs, IMPOSSIBLE)[is_proven], digits)
        lower_bounds = np.minimum(np.minimum(best_target.costs, best_target.open_bounds), self.problem.max_cost)
        result.raise_lower_bounds(rows[~is_proven], lower_bounds[~is_proven])
        return -budget.remaining


class _BestTarget:
    """For each board, the best solution over the targets so far, and the least bound of an unfinished target."""

    def __init__(self, first: KernelResult) -> None:
        is_solved = first.statuses == SparseStatus.SOLVED.value
        self.digits = first.digits
        self.digits[~is_solved] = 0
        self.costs = np.where(is_solved, first.bounds, _NO_SOLUTION)
        self.open_bounds = np.where(first.statuses == SparseStatus.UNFINISHED.value, first.bounds, _NO_SOLUTION)

    def merge_target(self, indices: Array, kernel_result: KernelResult, output: Output) -> None:
        """Merge the result of another target for the boards at `indices`."""
        for index, digits, bound, status in zip(indices.tolist(), *kernel_result, strict=True):
            if status == SparseStatus.UNFINISHED:
                self.open_bounds[index] = min(self.open_bounds[index], bound)
            elif status == SparseStatus.INFEASIBLE:
                continue
            elif output is Output.MOVES and bound == self.costs[index]:
                self.digits[index] |= digits
            elif (bound, digits.tobytes()) < (self.costs[index], self.digits[index].tobytes()):
                self.costs[index] = bound
                self.digits[index] = digits
