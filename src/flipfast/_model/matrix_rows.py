"""The matrix of a puzzle that has no toggle, as a hashable value in dense or sparse form.

The form depends only on the matrix, and not on the constructor, so equal matrices are equal values. A small matrix is
dense, because that form requires no NumPy. A matrix with a high fraction of nonzero entries is dense too.
"""

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from .grid import Grid

if TYPE_CHECKING:
    from .._linalg.sparse import SparseMatrix

# The cell limits of dense elimination, for two states and for more. The button limit is twice the cell limit.
MAX_ELIMINATED_CELLS = 10_000
MAX_MULTISTATE_CELLS = 4096

MAX_SPARSE_CELLS = 200_000
MAX_SPARSE_BUTTONS = 400_000
MAX_NONZERO_ENTRIES = 4_000_000

_MAX_ALWAYS_DENSE_ENTRIES = 1 << 20
_MIN_ENTRIES_PER_NONZERO = 32


class SparseRows(NamedTuple):
    """The arrays of a `SparseMatrix`, as bytes."""

    row_starts: bytes  # Little-endian int32.
    columns: bytes  # Little-endian int32.
    values: bytes


DenseRows: TypeAlias = tuple[Any, ...]  # Each button's effect: an int for two states, otherwise bytes of digits.
MatrixRows: TypeAlias = SparseRows | DenseRows


def get_max_eliminated_cells(states: int) -> int:
    return MAX_ELIMINATED_CELLS if states == 2 else MAX_MULTISTATE_CELLS


def fits_dense_limits(grid: Grid, button_count: int) -> bool:
    """Return whether dense elimination accepts the cells of `grid` and `button_count` buttons."""
    max_cell_count = get_max_eliminated_cells(grid.states)
    return grid.cell_count <= max_cell_count and button_count <= 2 * max_cell_count


def has_sparse_form(grid: Grid, button_count: int, nonzero_count: int) -> bool:
    """Return whether a matrix with `nonzero_count` nonzero entries is stored as `SparseRows`."""
    if not fits_dense_limits(grid, button_count):
        return True
    max_dense_entries = max(_MAX_ALWAYS_DENSE_ENTRIES, _MIN_ENTRIES_PER_NONZERO * nonzero_count)
    return nonzero_count <= MAX_NONZERO_ENTRIES and button_count * grid.cell_count > max_dense_entries


def count_nonzero_entries(rows: MatrixRows) -> int:
    if isinstance(rows, SparseRows):
        return len(rows.values)
    return sum(row.bit_count() if isinstance(row, int) else len(row) - row.count(0) for row in rows)


def from_dense_rows(rows: DenseRows, grid: Grid) -> MatrixRows:
    """Return `rows` in canonical form."""
    if has_sparse_form(grid, len(rows), count_nonzero_entries(rows)):
        return from_sparse_matrix(to_sparse_matrix(rows, grid), grid)
    return rows


def from_sparse_matrix(matrix: "SparseMatrix", grid: Grid) -> MatrixRows:
    """Return `matrix` in canonical form."""
    row_starts = matrix.row_starts.astype("<i4", copy=False)
    columns = matrix.columns.astype("<i4", copy=False)
    rows = SparseRows(row_starts.tobytes(), columns.tobytes(), matrix.values.tobytes())
    return rows if has_sparse_form(grid, matrix.row_count, len(matrix.values)) else to_dense_rows(rows, grid)


def to_dense_rows(rows: MatrixRows, grid: Grid) -> DenseRows:
    if not isinstance(rows, SparseRows):
        return rows
    import numpy as np

    matrix = to_sparse_matrix(rows, grid)
    if grid.states > 2:
        return tuple(row.tobytes() for row in matrix.to_dense())
    byte_indices, bit_indices = np.divmod(grid.cell_count - 1 - matrix.columns, 8)
    packed_rows = np.zeros((matrix.row_count, -(-grid.cell_count // 8)), np.uint8)
    np.add.at(packed_rows, (matrix.list_entry_rows(), byte_indices), (1 << bit_indices).astype(np.uint8))
    return tuple(int.from_bytes(row.tobytes(), "little") for row in packed_rows)


def to_sparse_matrix(rows: MatrixRows, grid: Grid) -> "SparseMatrix":
    import numpy as np

    from .._linalg.components import unpack_bits
    from .._linalg.sparse import SparseMatrix

    if isinstance(rows, SparseRows):
        row_starts = np.frombuffer(rows.row_starts, "<i4").astype(np.int32)
        columns = np.frombuffer(rows.columns, "<i4").astype(np.int32)
        return SparseMatrix(row_starts, columns, np.frombuffer(rows.values, np.uint8).copy(), grid.cell_count)
    digit_rows = (
        unpack_bits(row, grid.cell_count) if grid.states == 2 else np.frombuffer(row, np.uint8) for row in rows
    )
    return SparseMatrix.from_dense_rows(digit_rows, grid.cell_count)
