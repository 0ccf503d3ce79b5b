"""The validated parameters of a puzzle, in canonical form."""

from typing import TYPE_CHECKING, NamedTuple

from .._linalg.costs import Costs
from .._types import Array
from .grid import ButtonGrid, GraphGrid, Grid
from .matrix_rows import (
    MAX_NONZERO_ENTRIES,
    MatrixRows,
    SparseRows,
    count_nonzero_entries,
    fits_dense_limits,
    to_dense_rows,
    to_sparse_matrix,
)
from .toggles import Offsets, build_sparse_grid_matrix, compute_grid_effects

if TYPE_CHECKING:
    from .._linalg.sparse import SparseMatrix

DEFAULT_MAX_NULLITY = 36
MAX_CHASED_SIDE = 4096


class Rules(NamedTuple):
    grid: Grid
    button_grid: ButtonGrid
    toggle: str | Offsets | None  # None for a matrix or a graph, which sets `matrix_rows` instead.
    wrap: tuple[bool, bool]
    matrix_rows: MatrixRows | None  # The entries of holes and locked buttons are not cleared.
    target: int
    is_either_target: bool  # If True, every uniform board is a target.
    max_nullity: int
    costs: Costs

    @property
    def is_graph(self) -> bool:
        """Whether the puzzle is formatted and serialised as a graph. Equality ignores this, as grids are tuples."""
        return isinstance(self.grid, GraphGrid)

    @property
    def target_count(self) -> int:
        """The number of target boards."""
        return self.grid.states if self.is_either_target else 1

    @property
    def button_count(self) -> int:
        return self.button_grid.cell_count - self.button_grid.hole_mask.bit_count()

    @property
    def max_cost(self) -> int:
        """The maximum cost of any mask. A hole in `button_grid` has a cost of 0."""
        return max(self.costs.press_counts) * (sum(self.costs.button_costs or ()) or self.button_count)

    @property
    def supports_row_chasing(self) -> bool:
        return (
            supports_row_chasing(self.grid, self.toggle, self.wrap)
            and not self.button_grid.hole_mask
            and not self.costs.button_costs
        )

    @property
    def can_compute_null_space(self) -> bool:
        """False for a sparse matrix or a graph that is too large for dense elimination."""
        return self.matrix_rows is None or fits_dense_limits(self.grid, self.button_grid.cell_count)

    def build_sparse_matrix(self) -> "SparseMatrix | None":
        """Return `build_matrix()` in CSR form.

        Return None if the matrix has more than `MAX_NONZERO_ENTRIES` nonzero entries before holes are cleared.
        """
        matrix = None
        if self.matrix_rows is None:
            matrix = build_sparse_grid_matrix(*self.grid.shape, self.toggle or (), self.wrap, MAX_NONZERO_ENTRIES)
        elif count_nonzero_entries(self.matrix_rows) <= MAX_NONZERO_ENTRIES:
            matrix = to_sparse_matrix(self.matrix_rows, self.grid)
        if matrix is None or not (self.grid.hole_mask or self.button_grid.hole_mask):
            return matrix
        return matrix.clear_rows_and_columns(self.button_grid.get_hole_indices(), self.grid.get_hole_indices())

    def compute_effects(self) -> list[int]:
        """Return a bit set of the cells that each button changes, indexed by the button's bit in a mask."""
        grid = self.grid
        if self.matrix_rows is None:
            effects = compute_grid_effects(grid.row_count, grid.col_count, self.toggle or (), self.wrap)
        else:
            effects = list(reversed(to_dense_rows(self.matrix_rows, grid)))
        if grid.hole_mask or self.button_grid.hole_mask:
            cell_mask = grid.cell_mask
            hole_mask = self.button_grid.hole_mask
            return [0 if (hole_mask >> bit) & 1 else effect & cell_mask for bit, effect in enumerate(effects)]
        return effects

    def build_matrix(self) -> Array:
        """Return the buttons × cells matrix in reading order. The rows and columns of holes are zero."""
        import numpy as np

        if isinstance(self.matrix_rows, SparseRows):
            sparse_matrix = self.build_sparse_matrix()
            assert sparse_matrix is not None
            return sparse_matrix.to_dense()
        cell_count = self.grid.cell_count
        if self.matrix_rows is not None and self.grid.states > 2:
            matrix = np.frombuffer(bytearray().join(self.matrix_rows), np.uint8).reshape(-1, cell_count)
            matrix[self.button_grid.get_hole_indices()] = matrix[:, self.grid.get_hole_indices()] = 0
            return matrix
        row_bytes = -(-cell_count // 8)
        packed_rows = b"".join(
            (effect << (-cell_count % 8)).to_bytes(row_bytes) for effect in reversed(self.compute_effects())
        )
        return np.unpackbits(np.frombuffer(packed_rows, np.uint8).reshape(-1, row_bytes), axis=1, count=cell_count)


def supports_row_chasing(grid: Grid, toggle: object, wrap: tuple[bool, bool]) -> bool:
    return toggle == "cross" and not any(wrap) and grid.states == 2 and max(grid.shape) <= MAX_CHASED_SIDE
