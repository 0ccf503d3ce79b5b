"""A matrix of digits in compressed sparse row (CSR) form."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from .._types import Array


class SparseMatrix(NamedTuple):
    """Row `i` has the entries from `row_starts[i]` to `row_starts[i + 1]`, in ascending order of column."""

    row_starts: Array  # int32
    columns: Array  # int32
    values: Array  # uint8, nonzero
    column_count: int

    @classmethod
    def from_entries(cls, rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Self:
        """Build the matrix from nonzero entries that are sorted by row and then by column."""
        row_starts = np.searchsorted(rows, np.arange(shape[0] + 1)).astype(np.int32)
        return cls(row_starts, columns.astype(np.int32), values.astype(np.uint8), shape[1])

    @classmethod
    def from_unsorted_entries(
        cls, rows: Array, columns: Array, values: Array, shape: tuple[int, int], modulus: int
    ) -> Self:
        """Build the matrix from entries in any order. Duplicate entries are summed modulo `modulus`."""
        flat_indices, inverse_indices = np.unique(rows.astype(np.int64) * shape[1] + columns, return_inverse=True)
        sums = np.bincount(inverse_indices, values, len(flat_indices)).astype(np.int64) % modulus
        rows, columns = np.divmod(flat_indices[sums != 0], shape[1])
        return cls.from_entries(rows, columns, sums[sums != 0], shape)

    @classmethod
    def from_flat_indices(cls, flat_indices: Array, shape: tuple[int, int]) -> Self:
        """Build the matrix that is 1 at each `row * column_count + column` in `flat_indices`, which may repeat."""
        flat_indices = np.sort(flat_indices)
        rows, columns = np.divmod(flat_indices[np.diff(flat_indices, prepend=-1) > 0], shape[1])
        return cls.from_entries(rows, columns, np.ones(len(rows), np.uint8), shape)

    @classmethod
    def from_dense_rows(cls, rows: Iterable[Array], column_count: int) -> Self:
        """Build the matrix from at least one row of uint8 digits."""
        columns = []
        values = []
        for row in rows:
            columns.append((row != 0).nonzero()[0].astype(np.int32))
            values.append(row[columns[-1]])
        row_starts = _accumulate_counts(np.array(list(map(len, columns))))
        return cls(row_starts, np.concatenate(columns), np.concatenate(values), column_count)

    @classmethod
    def stack_rows(cls, blocks: Sequence[Self]) -> Self:
        """Build the matrix that has the rows of each of `blocks`, in order."""
        row_starts = _accumulate_counts(np.concatenate([block.count_row_entries() for block in blocks]))
        columns = np.concatenate([block.columns for block in blocks])
        return cls(row_starts, columns, np.concatenate([block.values for block in blocks]), blocks[0].column_count)

    @property
    def row_count(self) -> int:
        return len(self.row_starts) - 1

    def count_row_entries(self) -> Array:
        return np.diff(self.row_starts)

    def list_entry_rows(self) -> Array:
        """Return the row of each entry."""
        return np.repeat(np.arange(self.row_count), self.count_row_entries())

    def build_transpose(self) -> Self:
        order = self.columns.argsort(kind="stable")
        shape = self.column_count, self.row_count
        return self.from_entries(self.columns[order], self.list_entry_rows()[order], self.values[order], shape)

    def select_rows(self, rows: Array) -> Self:
        entry_counts = self.count_row_entries()[rows]
        row_starts = _accumulate_counts(entry_counts)
        entries = np.arange(row_starts[-1]) + np.repeat(self.row_starts[rows] - row_starts[:-1], entry_counts)
        return self._replace(row_starts=row_starts, columns=self.columns[entries], values=self.values[entries])

    def clear_rows_and_columns(self, rows: Sequence[int], columns: Sequence[int]) -> Self:
        """Return the matrix with zeros in `rows` and in `columns`."""
        entry_rows = self.list_entry_rows()
        is_kept = ~(np.isin(entry_rows, rows) | np.isin(self.columns, columns))
        shape = self.row_count, self.column_count
        return self.from_entries(entry_rows[is_kept], self.columns[is_kept], self.values[is_kept], shape)

    def combine_rows(self, coefficients: Array, modulus: int) -> Array:
        """Return the uint8 digits of `coefficients @ matrix % modulus`, for one vector of `coefficients`."""
        rows = np.flatnonzero(coefficients != 0)
        selected_rows = self.select_rows(rows)
        products = coefficients[rows].astype(np.int32).repeat(selected_rows.count_row_entries()) * selected_rows.values
        sums: Array = np.bincount(selected_rows.columns, products, self.column_count).astype(np.int64)
        return (sums % modulus).astype(np.uint8)

    def to_dense(self) -> Array:
        dense_matrix = np.zeros((self.row_count, self.column_count), np.uint8)
        dense_matrix[self.list_entry_rows(), self.columns] = self.values
        return dense_matrix


def _accumulate_counts(entry_counts: Array) -> Array:
    """Return the `row_starts` of rows that have `entry_counts` entries."""
    return np.append(0, entry_counts.cumsum()).astype(np.int32)
