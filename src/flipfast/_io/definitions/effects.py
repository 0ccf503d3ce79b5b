"""Parses a matrix, a list of buttons or a graph into the effect of each button, as `Rules` stores it."""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sized
from typing import TYPE_CHECKING, Any

from ..._linalg.numerals import to_digits
from ..._model.grid import Grid
from ..._model.matrix_rows import (
    MAX_NONZERO_ENTRIES,
    MatrixRows,
    fits_dense_limits,
    from_dense_rows,
    from_sparse_matrix,
    has_sparse_form,
)
from ..._types import Array
from ...errors import LimitError
from ..arguments import check_integer, read_integer_pairs
from ..board import is_integer
from ..messages import format_value

if TYPE_CHECKING:
    from ..._linalg.sparse import SparseMatrix

_ENTRIES_PER_BATCH = 1 << 18  # Input is converted in batches, which bounds the temporary memory.


def get_matrix_shape(matrix: Any) -> tuple[int, int]:
    """Return `(button_count, cell_count)` for `matrix`. Raise unless it is rectangular, 2-D and nonempty."""
    shape = getattr(matrix, "shape", None)
    if shape is None and isinstance(matrix, list | tuple) and all(isinstance(row, Sized) for row in matrix):
        shape = len(matrix), len(matrix[0]) if matrix else 0
        for index, row in enumerate(matrix):
            if len(row) != shape[1]:
                raise ValueError(
                    f"matrix rows must have equal lengths, but row {index} has {len(row)} entries, and row 0 has "
                    f"{shape[1]}"
                )
    elif shape is None and hasattr(matrix, "__len__"):
        import numpy as np

        shape = np.shape(matrix)
    if shape is None or len(shape) != 2:
        raise TypeError(
            f"matrix must have a row for each button and a column for each cell, but is {format_value(matrix)}"
        )
    return check_integer("the number of buttons", shape[0], 1), check_integer("the number of cells", shape[1], 1)


def read_matrix(matrix: Any, grid: Grid) -> MatrixRows:
    """Return the rows of the dense or sparse `matrix`, modulo `grid.states`."""
    import numpy as np

    from ..._linalg.sparse import SparseMatrix

    if hasattr(matrix, "tocsr"):
        csr = matrix.tocsr().copy()
        csr.sum_duplicates()
        csr.eliminate_zeros()
        _check_nonzero_count(grid, csr.shape[0], len(csr.data))
        digits = _read_entries(
            csr.data, grid.states, lambda index: (csr.indptr.searchsorted(index, "right") - 1, csr.indices[index])
        )
        return from_sparse_matrix(SparseMatrix(csr.indptr, csr.indices, digits, grid.cell_count), grid)
    if np.ma.is_masked(matrix):
        raise ValueError("matrix must have no masked entries")
    return from_dense_rows(tuple(_iter_dense_rows(np.asarray(matrix), grid)), grid)


def _iter_dense_rows(matrix: Array, grid: Grid) -> Iterator[int | bytes]:
    """Validate the dense `matrix` in batches of rows, and yield each row as an item of `DenseRows`."""
    from ..._linalg.components import pack_bits

    def locate_entry(index: int) -> tuple[int, int]:
        return divmod(start * grid.cell_count + index, grid.cell_count)

    rows_per_batch = _ENTRIES_PER_BATCH // grid.cell_count
    for start in range(0, len(matrix), rows_per_batch):
        for row in _read_entries(matrix[start : start + rows_per_batch], grid.states, locate_entry):
            yield pack_bits(row) if grid.states == 2 else row.tobytes()


def _read_entries(values: Array, states: int, locate_entry: Callable[[int], tuple[int, int]]) -> Array:
    """Return the matrix entries `values` as uint8 digits. `locate_entry` maps a flat index to its (button, cell)."""
    import numpy as np

    if values.dtype.kind not in "biuf":
        raise TypeError(f"matrix must contain integers, not values of type {values.dtype}")
    with np.errstate(invalid="ignore"):
        entries = values.astype(np.int8)
    is_invalid = (entries != values) | (entries >= states) | (entries <= -states)
    if is_invalid.any():
        index = int(is_invalid.argmax())
        button, cell = locate_entry(index)
        valid_range = f"from {1 - states} to {states - 1}"
        raise ValueError(f"matrix[{button}][{cell}] is {values.flat[index]}, not an integer {valid_range}")
    digits: Array = entries + np.int8(states) * (entries < 0)
    return digits.view(np.uint8)


def _check_nonzero_count(grid: Grid, button_count: int, nonzero_count: int) -> None:
    """Raise LimitError if `nonzero_count` exceeds `MAX_NONZERO_ENTRIES` and dense elimination cannot be used."""
    if nonzero_count > MAX_NONZERO_ENTRIES and not fits_dense_limits(grid, button_count):
        raise LimitError(
            f"the matrix is too large: it has at least {nonzero_count:,} nonzero entries, and the limit for "
            f"{button_count:,} buttons and {grid.cell_count:,} cells is {MAX_NONZERO_ENTRIES:,}"
        )


def read_button_cells(buttons: Iterable[Any], button_count: int, grid: Grid) -> MatrixRows:
    """Return the rows of the matrix whose entry (i, cell) counts the occurrences of `cell` in `buttons[i]`."""
    from ..._linalg.sparse import SparseMatrix

    batches = []
    nonzero_count = 0
    for batch in _iter_button_batches(buttons, grid):
        batches.append(batch)
        nonzero_count += len(batch.values)
        _check_nonzero_count(grid, button_count, nonzero_count)
    return from_sparse_matrix(SparseMatrix.stack_rows(batches), grid)


def _iter_button_batches(buttons: Iterable[Any], grid: Grid) -> Iterator["SparseMatrix"]:
    """Yield the matrix of `buttons`, in batches of consecutive rows."""
    import numpy as np

    from ..._linalg.sparse import SparseMatrix

    def build_batch() -> SparseMatrix:
        shape = len(index_counts), grid.cell_count
        rows = np.arange(shape[0]).repeat(index_counts)
        return SparseMatrix.from_unsorted_entries(rows, np.array(indices), np.ones(len(rows)), shape, grid.states)

    indices = array("i")
    index_counts: list[int] = []
    for button, cells in enumerate(buttons):
        if len(indices) >= _ENTRIES_PER_BATCH:
            yield build_batch()
            del indices[:], index_counts[:]
        cell_indices = _read_cell_indices(cells, button, grid.cell_count)
        indices.extend(cell_indices)
        index_counts.append(len(cell_indices))
    yield build_batch()


def _read_cell_indices(cells: Any, button: int, cell_count: int) -> list[int]:
    """Return `cells`, which is `buttons[button]`, as a list of indices below `cell_count`."""
    if not isinstance(cells, list | tuple):
        cells = cells.tolist() if hasattr(cells, "tolist") else cells
        if isinstance(cells, str | bytes | Mapping) or not isinstance(cells, Iterable):
            raise TypeError(f"buttons[{button}] must be a list of cell indices, not {format_value(cells)}")
    indices = list(cells)
    for index in indices:
        if type(index) is not int and not is_integer(index):
            raise TypeError(f"buttons[{button}] must contain integer cell indices, not {format_value(index)}")
        if not 0 <= index < cell_count:
            raise ValueError(
                f"buttons[{button}] contains {format_value(index)}, not a cell index from 0 to {cell_count - 1}"
            )
    return indices


def read_graph(labels: Iterable[Any] | None, edges: Iterable[Any], is_directed: bool, grid: Grid) -> MatrixRows:
    """Return the graph's adjacency matrix, with 1s on the diagonal. If `labels` is None, nodes are numbered from 0."""
    node_count = grid.cell_count
    tails, heads = _read_edges(labels, edges, node_count)
    if not is_directed:
        tails, heads = tails + heads, heads + tails
    tails.extend(range(node_count))
    heads.extend(range(node_count))

    if has_sparse_form(grid, node_count, len(tails)):
        import numpy as np

        from ..._linalg.sparse import SparseMatrix

        flat_indices = np.array(tails, np.int64) * node_count + np.asarray(heads)
        matrix = SparseMatrix.from_flat_indices(flat_indices, (node_count, node_count))
        _check_nonzero_count(grid, node_count, len(matrix.values))
        return from_sparse_matrix(matrix, grid)

    node_bits = [1 << bit for bit in reversed(range(node_count))]
    rows = [0] * node_count
    for tail, head in zip(tails, heads, strict=True):
        rows[tail] |= node_bits[head]
    return from_dense_rows(tuple(row if grid.states == 2 else to_digits(row, node_count, 2) for row in rows), grid)


def _read_edges(labels: Iterable[Any] | None, edges: Iterable[Any], node_count: int) -> "tuple[array[int], array[int]]":
    """Return `(tails, heads)`: the indices in `labels` of the first and the second node of each of `edges`."""
    if labels is None:
        labels = range(node_count)
        edges = read_integer_pairs(edges, "edges must be pairs of node indices")
    index_by_label: dict[Any, int] = {}
    for label in labels:
        if label in index_by_label:
            raise ValueError(f"node {format_value(label)} is listed twice")
        index_by_label[label] = len(index_by_label)

    endpoints = array("i")
    for edge in edges:
        if not isinstance(edge, Collection) or len(edge) != 2:
            raise TypeError(f"edges must be pairs of nodes, not {format_value(edge)}")
        for node in edge:
            if (index := index_by_label.get(node)) is None:
                raise ValueError(
                    f"edge {format_value(edge)} has the endpoint {format_value(node)}, which is not in nodes"
                )
            endpoints.append(index)
    return endpoints[::2], endpoints[1::2]
