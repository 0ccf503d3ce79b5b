"""The base solver, which finds one solution of a board and then minimises the cost over that solution's coset.

If the coset is small, one fused kernel does both steps. Otherwise `_decoding` does the minimisation. If dense
elimination is infeasible or slow, `_decoding` does both steps, and presses are applied through the sparse matrix.
"""

from collections.abc import Callable, Iterator
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from .._cached_property import cached_property
from .._kernels import ACTIVE_BACKEND
from .._kernels.codec import Codec
from .._linalg.numerals import to_digits
from .._linalg.outputs import IMPOSSIBLE, Output, get_flips_itemsize
from .._model.grid import Notation
from .._model.matrix_rows import SparseRows, get_max_eliminated_cells
from .._model.rules import Rules
from .._types import Array, Buffer
from ..errors import LimitError
from ..solution import Solution

if TYPE_CHECKING:
    from .._decoding.budget import Budget
    from .._decoding.decoder import Decoder
    from .._decoding.result import DecodingResult
    from .._decoding.selection import Methods
    from .._kernels.interface import Backend, BoardSource, Kernel
    from .._linalg.components import Component
    from .._linalg.sparse import SparseMatrix

T = TypeVar("T")

# The work of computing the null space, per entry of the dense matrix: a constant term, and a term for each pivot.
_SETUP_WORK_PER_ENTRY = 256
_BIT_PIVOT_WORK = 0.1
_DIGIT_PIVOT_WORK = 4
_MAX_DENSE_SETUP_WORK = 1 << 34  # About a second.
_NANOSECONDS_PER_SPARSE_ENTRY = 4
_MAX_BUDGET_BITS = 1 << 16  # No search can use more work than 2 ** _MAX_BUDGET_BITS.
_MAX_MINIMIZED_COSET_SIZE = 1 << 20


class Solver:
    """Abstract solver of one puzzle. A subclass provides these attributes, computing each on first use."""

    codec: Codec
    mask_codec: Codec
    press_kernel: "Kernel"  # Maps each mask to its effect on the all-off board.
    nullity: int
    solutions_per_board: int
    is_fused: bool
    max_fused_nullity: int
    uses_row_chasing = False  # True if the puzzle is a plain cross that is solved row by row, without a matrix.
    button_supports: list[int] | None  # A bit set of the cells that each button changes. None if `uses_row_chasing`.
    flips_upper_bound: int  # An upper bound on the minimum cost of every solvable board.

    def __init__(self, rules: Rules, kernels: "Backend" = ACTIVE_BACKEND, methods: "Methods | None" = None) -> None:
        self.forced_methods = methods  # If not None, these methods replace the fused kernel.
        self.rules = rules
        self.grid = rules.grid
        self.button_grid = rules.button_grid
        self.kernels = kernels
        self.notation = Notation(rules.grid, rules.button_grid, rules.costs)
        self.flips_itemsize = get_flips_itemsize(rules.max_cost)
        self._kernel_cache: dict[tuple[Output, bool], Kernel] = {}

    def iter_quiet_patterns(self) -> Iterator[int]:
        """Yield a minimal generating set of the masks that change no cell."""
        raise NotImplementedError

    def iter_coset(self, mask: int) -> Iterator[int]:
        """Yield `mask`, and then every other mask that solves the same board."""
        raise NotImplementedError

    def build_full_component(self) -> "Component":
        """Return the component that has every button. Its generators span the differences between solutions."""
        raise NotImplementedError

    def iter_parity_checks(self) -> Iterator[Array]:
        """Yield parity checks h. A board is solvable iff h @ board == h @ target (mod `states`) for every h."""
        raise NotImplementedError

    def has_kernel(self, minimal: bool) -> bool:
        """Return True if one kernel computes the whole result. Otherwise the caller must use `search_many`."""
        return self.is_fused if minimal else not self.uses_sparse_matrix

    @property
    def can_be_fused(self) -> bool:
        """A necessary condition for `is_fused` that uses only the puzzle's size, and so avoids the null space."""
        min_nullity = self.rules.button_count - self.grid.cell_count
        return self.rules.can_compute_null_space and min_nullity <= self.max_fused_nullity

    @cached_property
    def uses_sparse_matrix(self) -> bool:
        """True if presses and non-minimal solutions use the sparse matrix, to avoid the dense set-up."""
        is_sparse = isinstance(self.rules.matrix_rows, SparseRows)
        return is_sparse and not self.can_be_fused and self.estimate_setup_work() > _MAX_DENSE_SETUP_WORK

    @cached_property
    def _sparse_matrix(self) -> "SparseMatrix":
        matrix = self.rules.build_sparse_matrix()
        assert matrix is not None
        return matrix

    @cached_property
    def has_unique_solutions(self) -> bool:
        """True if each solvable board is known to have exactly one solution, which is therefore minimal."""
        can_be_unique = self.rules.can_compute_null_space and self.rules.button_count <= self.grid.cell_count
        return can_be_unique and self.solutions_per_board == 1

    def check_null_space_size(self) -> None:
        """Raise LimitError unless `rules.can_compute_null_space`. Call this before building a dense matrix."""
        if not self.rules.can_compute_null_space:
            max_cell_count = get_max_eliminated_cells(self.grid.states)
            raise LimitError(
                f"this operation requires the null space, which with {self.grid.states} states is limited to "
                f"{max_cell_count:,} cells and {2 * max_cell_count:,} buttons; the puzzle has "
                f"{self.grid.cell_count:,} cells and {self.button_grid.cell_count:,} buttons"
            )

    def estimate_nanoseconds(self, minimal: bool) -> float:
        """Estimate the time per board outside the decoder, which determines the block size."""
        if not self.uses_sparse_matrix:
            return self._estimate_kernel_nanoseconds(minimal)
        entry_count = len(self._sparse_matrix.values) + self.grid.cell_count + self.button_grid.cell_count
        return _NANOSECONDS_PER_SPARSE_ENTRY * entry_count

    def estimate_setup_work(self) -> float:
        """Estimate the work of computing the null space and of planning the decoding methods that use it."""
        if not self.rules.can_compute_null_space:
            return inf
        if self.uses_row_chasing:
            return 0
        button_count = self.rules.button_count
        cell_count = self.grid.cell_count
        work_per_pivot = _BIT_PIVOT_WORK if self.grid.states == 2 else _DIGIT_PIVOT_WORK
        return button_count * cell_count * (_SETUP_WORK_PER_ENTRY + work_per_pivot * min(button_count, cell_count))

    def can_build_basis(self) -> bool:
        """Return True if the null-space basis can be built within `work_limit` and the memory limit."""
        return self.rules.can_compute_null_space

    def _estimate_kernel_nanoseconds(self, minimal: bool) -> float:
        raise NotImplementedError

    def _apply_dense_mask(self, board: int, mask: int) -> int:
        raise NotImplementedError

    def _make_kernel(self, output: Output, minimal: bool) -> "Kernel":
        raise NotImplementedError

    def _solve_with_kernel(self, board: int, output: Output, minimal: bool) -> int | None:
        """Return the mask that the kernel for `output` and `minimal` computes, or None if `board` is unsolvable."""
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rules,)  # Omit `kernels`: another process may use another backend.

    @cached_property
    def solvable_board_count(self) -> int:
        """The number of solvable boards. Each coset of masks solves one board per target."""
        coset_count = _divide_power(self.grid.states, self.rules.button_count, self.solutions_per_board)
        return coset_count * self.rules.target_count

    @cached_property
    def syndrome_count(self) -> int:
        """The number of distinct syndromes, which is the ratio of all boards to solvable boards."""
        return _divide_power(self.grid.states, self.grid.cell_mask.bit_count(), self.solvable_board_count)

    @cached_property
    def target_digits(self) -> Array:
        """A row of cells for each target board."""
        import numpy as np

        grid = self.grid
        if not self.rules.is_either_target:
            return np.frombuffer(grid.to_digits(self.rules.target), np.uint8)[None]
        is_cell = np.frombuffer(to_digits(grid.cell_mask, grid.cell_count, 2), np.uint8)
        return np.outer(np.arange(grid.states, dtype=np.uint8), is_cell)

    @cached_property
    def work_limit(self) -> int:
        """The maximum work per board, in scanned solutions: `2 ** max_nullity` for each target."""
        return self.rules.target_count << min(self.rules.max_nullity, _MAX_BUDGET_BITS)

    @cached_property
    def decoder(self) -> "Decoder":
        from .._decoding.decoder import Decoder
        from .._decoding.problem import DecodingProblem

        return Decoder(DecodingProblem(self, self.work_limit), self.forced_methods)

    def get_kernel(self, output: Output, minimal: bool) -> "Kernel":
        """Return the cached kernel for `output`. `minimal=True` requires `is_fused`."""
        if (output, minimal) not in self._kernel_cache:
            self._kernel_cache[output, minimal] = self._make_kernel(output, minimal)
        return self._kernel_cache[output, minimal]

    def get_thread_count(self, threads: int | None) -> int:
        """Return `threads` or the default thread count, or 1 if the backend holds the GIL."""
        from .._threads import get_default_thread_count

        return (threads or get_default_thread_count()) if self.kernels.RELEASES_GIL else 1

    def apply_mask(self, board: int, mask: int) -> int:
        """Return `board` after the presses in `mask`."""
        if not self.uses_sparse_matrix:
            return self._apply_dense_mask(board, mask)
        boards = self.codec.make_source(self.codec.from_integers([board]))
        masks = self.mask_codec.make_source(self.mask_codec.from_integers([mask]))
        return self.codec.to_integers(self.codec.read_source(self.apply_masks(boards, masks))[0])[0]

    def apply_masks(self, boards: "BoardSource", masks: "BoardSource") -> "BoardSource":
        """Return a source of `boards` after the presses in `masks`. It rejects each row that an input rejects."""
        states = self.grid.states
        if not self.uses_sparse_matrix:
            return self.kernels.combine_sources(boards, masks, self.press_kernel, states)
        packed_masks, is_rejected = self.mask_codec.read_source(masks)
        # With `press_kernel=None`, `combine_sources` subtracts, so multiply the effects by -1 modulo `states`.
        effects = self.codec.make_source(self._compute_sparse_effects(packed_masks, states - 1), is_rejected)
        return self.kernels.combine_sources(boards, effects, None, states)

    def compute_mask_effects(self, masks: Array) -> Array:
        """Return the packed boards that result from applying each of the packed `masks` to the all-off board."""
        if self.uses_sparse_matrix:
            return self._compute_sparse_effects(masks, 1)
        effects = self.codec.allocate_boards(len(masks))
        self.press_kernel.run(self.mask_codec.make_source(masks), None, effects)
        return effects

    def _compute_sparse_effects(self, masks: Array, factor: int) -> Array:
        """Return `factor` times the effect of each of the packed `masks`, as packed boards."""
        import numpy as np

        effects = np.empty((len(masks), self.grid.cell_count), np.uint8)
        for effect, digits in zip(effects, self.mask_codec.to_digits(masks), strict=True):
            effect[:] = self._sparse_matrix.combine_rows(digits.astype(np.int32) * factor, self.grid.states)
        return self.codec.from_digits(effects)

    def search_many(
        self,
        source: "BoardSource",
        flips: Buffer,
        results: Buffer,
        output: Output,
        minimal: bool,
        skipped: "Array | None",
        threads: int | None,
        lower_bounds: "Array | None" = None,
    ) -> Buffer:
        """Fill `flips` and `results` as `Kernel.run` does, and return the flags of the rejected boards.

        Boards that `source` rejects, or that are flagged in `skipped`, are not searched. If `lower_bounds` is given, it
        is filled too, and an unproven board gets its best solution instead of a LimitError.
        """
        import numpy as np

        boards, is_rejected = self.codec.read_source(source)
        is_searched = np.ones(len(boards), bool)
        for is_excluded in is_rejected, skipped:
            if is_excluded is not None:
                is_searched &= ~is_excluded
        if lower_bounds is not None:
            result = self._bound_minima(boards, np.flatnonzero(is_searched), threads)
            lower_bounds[:] = np.where(result.costs == IMPOSSIBLE, IMPOSSIBLE, result.lower_bounds)
        else:
            decode = self.prove_minima if minimal else self._find_any_solutions
            result = decode(boards, np.flatnonzero(is_searched), output, threads)
        if flips is not None:
            np.asarray(flips)[:] = result.costs
        if results is not None:
            np.frombuffer(results, self.mask_codec.dtype)[:] = result.masks
        return is_rejected

    def find_solutions(self, boards: Array) -> tuple[Array, Array]:
        """Return `(costs, masks)` of one solution, not necessarily minimal, for each of the packed `boards`.

        An unsolvable board has the cost IMPOSSIBLE and the mask 0.
        """
        import numpy as np

        costs = np.empty(len(boards), f"i{self.flips_itemsize}")
        masks = self.mask_codec.allocate_boards(len(boards))
        self.get_kernel(Output.MASKS, minimal=False).run(self.codec.make_source(boards), costs, masks)
        return costs, masks

    def prove_minima(
        self, boards: Array, rows: Array, output: Output, threads: int | None, total_budget: "Budget | None" = None
    ) -> "DecodingResult":
        """Find the minima of the packed `boards[rows]`. Raise LimitError for the first minimum that is not proven."""
        from .._decoding.method import SearchOptions

        options = SearchOptions(output, self.get_thread_count(threads), total_budget=total_budget)
        return self._check_proven(boards, self.decoder.decode_boards(boards, rows, options), output)

    def _bound_minima(self, boards: Array, rows: Array, threads: int | None) -> "DecodingResult":
        """Decode the packed `boards[rows]`. Raise LimitError for the first unproven row with no solution."""
        from .._decoding.method import SearchOptions

        options = SearchOptions(Output.MASKS, self.get_thread_count(threads), stop_at_unproven=False)
        result = self.decoder.decode_boards(boards, rows, options)
        result.discard_solved_estimates()
        return self._check_proven(boards, result, Output.MASKS)

    def _find_any_solutions(self, boards: Array, rows: Array, output: Output, threads: int | None) -> "DecodingResult":
        """Find any solution of each of `boards[rows]`. Raise LimitError if a board's solvability remains unknown."""
        from .._decoding.method import SearchOptions

        options = SearchOptions(output, self.get_thread_count(threads))
        return self._check_proven(boards, self.decoder.find_any_solutions(boards, rows, options), output)

    def _check_proven(self, boards: Array, result: "DecodingResult", output: Output) -> "DecodingResult":
        """Return the `result` of decoding `boards`, or raise LimitError for its first unproven row."""
        if not result.estimates:
            return result
        from .limit_errors import make_search_error

        row = min(result.estimates)
        best_solution = None
        if (mask := self._get_mask(result, row)) is not None:
            best_solution = self.make_solution(self.codec.from_bytes(boards[row].tobytes()), mask, minimal=False)
        raise make_search_error(
            self.rules, output, best_solution, int(result.lower_bounds[row]), result.estimates[row], row
        )

    def _get_mask(self, result: "DecodingResult", row: int) -> int | None:
        return None if result.costs[row] == IMPOSSIBLE else self.mask_codec.from_bytes(result.masks[row].tobytes())

    def _decode_board(self, decode: Callable[..., "DecodingResult"], board: int, output: Output) -> int | None:
        """Call `decode` on one `board`, and return its mask or None. `decode` has the signature of `prove_minima`."""
        import numpy as np

        return self._get_mask(decode(self.codec.from_integers([board]), np.zeros(1, np.intp), output, None), 0)

    def find_best_mask(self, board: int, output: Output) -> int | None:
        """Return the minimum-cost mask (the best moves for `Output.MOVES`), or None if `board` is unsolvable.

        With `Output.FLIPS`, the result may be any of the tied masks.
        """
        if self.is_fused:
            return self._solve_with_kernel(board, max(output, Output.MASKS), True)
        should_check_solvability = self.uses_row_chasing or self.decoder.filters_impossible_boards
        if should_check_solvability and not (mask := self._solve_with_kernel(board, Output.MASKS, False)):
            return mask  # 0 for a solved board, or None for an unsolvable one. The decoder would be slower.
        return self._decode_board(self.prove_minima, board, output)

    def min_flips(self, board: int) -> int | None:
        mask = self.find_best_mask(board, Output.FLIPS)
        return None if mask is None else self.notation.compute_cost(mask)

    def solve_board(self, board: int, minimal: bool) -> Solution | None:
        if minimal:
            mask = self.find_best_mask(board, Output.MASKS)
        elif self.uses_sparse_matrix:
            mask = self._decode_board(self._find_any_solutions, board, Output.MASKS)
        else:
            mask = self._solve_with_kernel(board, Output.MASKS, False)
        return None if mask is None else self.make_solution(board, mask, minimal)

    def iter_solutions(self, board: int) -> Iterator[Solution]:
        """Return an iterator over all solutions of `board`. The first is minimal if the coset is small."""
        max_coset_size = min(_MAX_MINIMIZED_COSET_SIZE * self.rules.target_count, self.work_limit)
        is_small_coset = self.solutions_per_board <= max_coset_size
        try:
            first_solution = self.solve_board(board, minimal=is_small_coset)
        except LimitError as error:
            first_solution = error.best
        if first_solution is None:
            return iter(())
        min_cost = first_solution.flips if first_solution.minimal else None
        return (
            self.make_solution(board, mask, self.notation.compute_cost(mask) == min_cost)
            for mask in self.iter_coset(first_solution.mask)
        )

    def make_solution(self, board: int, mask: int, minimal: bool) -> Solution:
        target = self.apply_mask(board, mask) if self.rules.is_either_target else self.rules.target
        return Solution(self.notation, board, mask, target, minimal or not mask or self.has_unique_solutions)

    @cached_property
    def goal_solver(self) -> Self:
        """The solver whose target is all off. A mask takes a board to a goal iff it clears `board - goal`."""
        rules = self.rules._replace(target=0, is_either_target=False)
        return self if rules == self.rules else type(self)(rules, self.kernels, self.forced_methods)

    def add_goal(self, solution: Solution, goal: int) -> Solution:
        """Convert a `solution` of `board - goal`, found by `goal_solver`, to a solution of the original board."""
        board, target = (self.codec.add_boards(difference, goal) for difference in (solution.board, solution.target))
        return Solution(self.notation, board, solution.mask, target, solution.minimal)


class BoardProblem(NamedTuple):
    """A board and its solver. If `goal` is nonzero, `board` is the original board minus `goal`."""

    solver: Solver
    board: int
    goal: int = 0

    def call_solver(self, method: Callable[..., T], *arguments: object) -> T:
        """Return `method(solver, board, *arguments)`. Add `goal` back to `best` in a LimitError."""
        try:
            return method(self.solver, self.board, *arguments)
        except LimitError as error:
            error.best = error.best and self.add_goal(error.best)
            error.index = None
            raise

    def add_goal(self, solution: Solution) -> Solution:
        return self.solver.add_goal(solution, self.goal) if self.goal else solution


def _divide_power(states: int, exponent: int, divisor: int) -> int:
    """Return `states**exponent // divisor`. The division must be exact."""
    if states == 2:  # A shift avoids a slow big-integer power and division.
        return 1 << (exponent + 1 - divisor.bit_length())
    return int(states**exponent // divisor)
