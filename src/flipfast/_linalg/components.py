"""Components: groups of patterns that share no button, so that the work of their proofs adds instead of multiplying.

The solutions of a board are a coset: one mask plus any combination of patterns. Every method of proof takes and returns
masks as NumPy rows of digits, with a column for each button of its component.
"""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .gf2 import find_components, or_vectors
from .modular import NullSpace


class BitComponent(NamedTuple):
    """A component of a puzzle with two states."""

    button_indices: "Array | slice"  # Selects the component's columns from a full mask.
    button_count: int
    basis: list[int]  # In reduced row echelon form.

    @property
    def solution_count(self) -> int:
        return 1 << self.rank

    @property
    def rank(self) -> int:
        return len(self.basis)

    def get_pattern_rows(self) -> Array:
        return np.array([unpack_bits(pattern, self.button_count) for pattern in self.basis])

    def select_buttons(self, columns: Array, basis: list[int]) -> "BitComponent":
        """Return the component spanned by `basis` on `columns`, which must include the support of `basis`."""
        selected_basis = [pack_bits(unpack_bits(pattern, self.button_count)[columns]) for pattern in basis]
        button_indices = columns if isinstance(self.button_indices, slice) else self.button_indices[columns]
        return BitComponent(button_indices, len(columns), selected_basis)

    def split_independent(self) -> "list[BitComponent]":
        groups = [[self.basis[index] for index in group] for group in find_components(self.basis)]
        if len(groups) == 1 and 2 * or_vectors(self.basis).bit_count() > self.button_count:
            return [self]  # Removing at most half of the buttons saves less time than the copy takes.
        return [
            self.select_buttons(np.flatnonzero(unpack_bits(or_vectors(basis), self.button_count)), basis)
            for basis in groups
        ]

    def to_integer(self, row: Array) -> int:
        return pack_bits(row)

    def to_digits(self, mask: int) -> Array:
        return unpack_bits(mask, self.button_count)


class DigitComponent(NamedTuple):
    """A component of a puzzle with more than two states."""

    button_indices: Array
    button_count: int
    null_space: NullSpace
    check_matrix: Array  # mask @ check_matrix == 0 (mod states) iff the mask is a combination of patterns.

    @property
    def solution_count(self) -> int:
        return self.null_space.combination_count

    @property
    def rank(self) -> int:
        return len(self.null_space.orders)

    def get_pattern_rows(self) -> Array:
        return self.null_space.patterns.rows

    def split_independent(self) -> "list[DigitComponent]":
        components = []
        for group in find_components([pack_bits(row != 0) for row in self.null_space.iter_rows()]):
            columns = self.null_space.find_columns(group)
            null_space = self.null_space.select_submatrix(group, columns)
            components.append(
                DigitComponent(self.button_indices[columns], len(columns), null_space, self.check_matrix[columns])
            )
        return components

    def to_integer(self, row: Array) -> int:
        """Pack `row` with one byte per digit, so that the integers have the same order as the masks."""
        return int.from_bytes(row.tobytes())

    def to_digits(self, mask: int) -> Array:
        return np.frombuffer(mask.to_bytes(self.button_count), np.uint8)


Component = BitComponent | DigitComponent


def unpack_bits(mask: int, bit_count: int) -> Array:
    """Return the low `bit_count` bits of `mask` as uint8, highest first."""
    return np.unpackbits(np.frombuffer(mask.to_bytes(-(-bit_count // 8)), np.uint8))[-bit_count:]


def pack_bits(row: Array) -> int:
    """Return the integer whose bits are `row`, highest first."""
    return int.from_bytes(np.packbits(row).tobytes()) >> (-len(row) % 8)
