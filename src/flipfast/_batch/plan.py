"""Binds an operation to a solver, by selecting the codecs, kernels and dtypes that process one block of boards."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._cached_property import cached_property
from .._io import columns
from .._linalg.outputs import Encoding
from .._model.grid import GoalGrid
from .._solver import Solver
from .._types import Array, Buffer
from ..errors import LimitError
from .operation import Operation

if TYPE_CHECKING:
    from .._kernels.interface import BoardSource, Kernel
    from .._solver.symmetry import Symmetries

_MAX_BLOCK_NANOSECONDS = 1.6e7  # Bounds the latency of Ctrl-C, and balances the load between threads.
_PERMUTED_CELLS_PER_NANOSECOND = 8


class Plan:
    def __init__(self, solver: Solver, operation: Operation) -> None:
        self.operation = operation
        operand_type = operation.operand_type
        self.solver = solver = solver.goal_solver if operand_type is GoalGrid else solver
        self.codecs = [solver.mask_codec if operation.has_mask_input else solver.codec]  # One for each column.
        if operand_type:
            self.codecs.append(
                (solver.codec if operand_type is GoalGrid else solver.mask_codec).with_grid_type(operand_type)
            )
        self.result_codec = result_codec = solver.mask_codec if operation.output else self.codecs[0]
        self._max_width = max(codec.width for codec in (*self.codecs, result_codec))

        # `_writer` converts packed results to the output format of `operation`.
        if operation.encoding is Encoding.REASONS:
            self._writer = solver.kernels.CopyKernel(result_codec.width, 0)  # Reads boards, and writes nothing.
        elif operation.uses_codec_layout or not operation.has_board_output:
            self._writer = result_codec.copy_kernel
        else:
            self._writer = result_codec.cell_writer if operation.cell_shape else result_codec.integer_writer
        self.has_own_threads = bool(operation.output and not solver.has_kernel(operation.is_minimal))

    @cached_property
    def dtypes(self) -> list[Any]:
        """The NumPy dtype of one row of each field."""
        from numpy import dtype

        operation = self.operation
        grid = self.result_codec.grid
        if operation.encoding is Encoding.REASONS:
            board_dtype = dtype(("u1", (0,)))
        elif operation.cell_shape:
            board_dtype = dtype((grid.cell_dtype, operation.cell_shape))
        else:
            board_dtype = dtype(
                self.result_codec.dtype if operation.uses_codec_layout else f"u{min(grid.packed_width, 8)}"
            )
        flips_dtypes = [dtype(f"i{self.solver.flips_itemsize}")] if operation.has_flips_output else []
        board_dtypes = [board_dtype] if operation.has_board_output else []
        bound_dtypes = flips_dtypes if operation.has_bounds else []
        return [*flips_dtypes, *board_dtypes, *bound_dtypes]

    @cached_property
    def _symmetries(self) -> "Symmetries":
        from .._solver.symmetry import find_symmetries

        return find_symmetries(self.solver.rules, self.solver.uses_row_chasing)

    @cached_property
    def _canonicalizer(self) -> "Kernel":
        return self._symmetries.make_kernel(self.result_codec)

    def allocate_fields(self, board_count: int) -> list[Array]:
        from numpy import empty

        return [empty(board_count, dtype) for dtype in self.dtypes]

    @cached_property
    def nanoseconds_per_board(self) -> float:
        operation = self.operation
        solver = self.solver
        if operation.is_canonical:
            return self._symmetries.permutations.size / _PERMUTED_CELLS_PER_NANOSECOND
        if self.has_own_threads and operation.is_minimal:
            return solver.estimate_nanoseconds(minimal=False) + solver.decoder.nanoseconds_per_board
        if operation.output or operation.operand_type:
            return solver.estimate_nanoseconds(minimal=bool(operation.output) and operation.is_minimal)
        return 1

    @property
    def boards_per_block(self) -> int:
        max_by_time = int(_MAX_BLOCK_NANOSECONDS / self.nanoseconds_per_board)
        max_by_memory = columns.BLOCK_BYTES // self._max_width
        return max(min(max_by_time, max_by_memory), 1)

    def run(
        self,
        sources: Sequence["BoardSource"],
        fields: Sequence[Buffer],
        is_skipped: "Array | None" = None,
        threads: int | None = None,
    ) -> Buffer:
        """Write the results for `sources` into `fields`, and return the rejected rows as `Kernel.run` does.

        Rows where `is_skipped` is true get unspecified results.
        """
        operation = self.operation
        solver = self.solver
        source = sources[0] if len(sources) == 1 else self._combine_sources(*sources)
        if not (operation.output or operation.is_canonical):
            return self._writer.run(source, None, fields[0])
        flips = fields[0] if operation.has_flips_output else None
        masks = board_field = fields[operation.board_field_index] if operation.has_board_output else None
        lower_bounds = fields[-1] if operation.has_bounds else None
        if needs_writer := self._writer is not self.result_codec.copy_kernel:
            masks = self.result_codec.allocate_boards(source.board_count)

        if not operation.output:
            rejected = self._canonicalizer.run(source, None, masks)
        elif not self.has_own_threads:
            rejected = solver.get_kernel(operation.output, operation.is_minimal).run(source, flips, masks)
            if lower_bounds is not None:
                lower_bounds[:] = flips
        else:
            try:
                rejected = solver.search_many(
                    source, flips, masks, operation.output, operation.is_minimal, is_skipped, threads, lower_bounds
                )
            except LimitError as error:
                if operation.operand_type and error.best:
                    goal = self.codecs[1].read_source(sources[1])[0][error.index].tobytes()
                    error.best = solver.add_goal(error.best, solver.codec.from_bytes(goal))
                raise
        if needs_writer:
            self._writer.run(self.result_codec.make_source(masks), None, board_field)
        return rejected

    def _combine_sources(self, boards: "BoardSource", operands: "BoardSource") -> "BoardSource":
        """Return a source of `boards` relative to the goals `operands`, or after the presses `operands`."""
        solver = self.solver
        if self.operation.operand_type is GoalGrid:
            return solver.kernels.combine_sources(boards, operands, None, solver.grid.states)
        return solver.apply_masks(boards, operands)

    def get_single_kernel(self) -> "Kernel | None":
        """Return the kernel that is equivalent to `run`, or None if `run` takes several steps."""
        operation = self.operation
        if operation.operand_type or operation.has_bounds or self.has_own_threads:
            return None
        if self._writer is not self.result_codec.copy_kernel:
            return None
        if operation.is_canonical:
            return self._canonicalizer
        return self.solver.get_kernel(operation.output, operation.is_minimal) if operation.output else self._writer
