"""Linear algebra over GF(2). A vector is the bits of an integer."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence


def iter_set_bits(vector: int) -> Iterator[int]:
    """Yield the indices of the set bits of `vector`, highest first, in time linear in its bit length."""
    digits = f"{vector:b}"
    offset = -1
    while (offset := digits.find("1", offset + 1)) >= 0:
        yield len(digits) - 1 - offset


def get_highest_bit(vector: int) -> int:
    """Return `vector` with all but its highest set bit cleared."""
    return 1 << (vector.bit_length() - 1)


def xor_selected(vectors: Sequence[int], selector: int) -> int:
    """Return the XOR of `vectors[i]` over the set bits i of `selector`."""
    total = 0
    for bit in iter_set_bits(selector):
        total ^= vectors[bit]
    return total


def transpose_bits(vectors: Sequence[int], column_count: int) -> list[int]:
    """Return the `column_count` columns of `vectors`: bit i of column j is bit j of `vectors[i]`."""
    columns = zip(*(f"{vector:0{column_count}b}" for vector in reversed(vectors)), strict=True)
    return [int("".join(column), 2) for column in columns][::-1]


def or_vectors(vectors: Iterable[int]) -> int:
    """Return the bitwise OR of `vectors`."""
    total = 0
    for vector in vectors:
        total |= vector
    return total


def enumerate_span(basis: Iterable[int]) -> list[int]:
    """Return `xor_selected(basis, i)` for every i, in ascending order of i."""
    span = [0]
    for vector in basis:
        span += [combination ^ vector for combination in span]
    return span


def clear_pivots(vector: int, basis: Iterable[int]) -> int:
    """Return the smallest element of the coset `vector + span(basis)`, which has no pivot of the reduced `basis`."""
    for basis_vector in basis:
        if (vector >> (basis_vector.bit_length() - 1)) & 1:
            vector ^= basis_vector
    return vector


class EchelonBasis:
    """A basis in row echelon form, built one row at a time.

    `find_pivot` returns 1 plus the index of a row's first set bit in one fixed order, or 0 for a zero row. The default
    order is highest first. The low `augmented_bits` of a row take part in row operations, but are never a pivot.
    """

    def __init__(self, augmented_bits: int = 0, find_pivot: Callable[[int], int] = int.bit_length) -> None:
        self._augmented_bits = augmented_bits
        self._find_pivot = find_pivot
        self._rows: dict[int, int] = {}  # The key is the result of `find_pivot`.

    @property
    def rank(self) -> int:
        return len(self._rows)

    def insert_row(self, row: int) -> int:
        """Add `row` and return 0 if it is independent. Otherwise return the augmented bits that it reduces to."""
        rows = self._rows
        find_pivot = self._find_pivot
        while (pivot := find_pivot(row)) in rows:
            row ^= rows[pivot]
        if row.bit_length() <= self._augmented_bits:
            return row
        rows[pivot] = row
        return 0

    def reduce_rows(self) -> dict[int, int]:
        """Map each pivot's bit index to the row of the span that has no other pivot, in order of insertion."""
        bits = [pivot - 1 for pivot in self._rows]
        rows = list(self._rows.values())
        for index, bit in enumerate(bits):
            pivot_row = rows[index]
            rows = _clear_column(rows, bit, pivot_row)
            rows[index] = pivot_row
        return dict(zip(bits, rows, strict=True))

    def solve_unit_vectors(self, bits: Iterable[int], length: int, free_images: Iterator[int]) -> list[int]:
        """Return the `length` unit vectors' images under the linear map that takes each row to its augmented bits.

        `bits` ascend, count from above the augmented bits, and include every bit of a row. A bit that is not a pivot
        maps to the next of `free_images`. This method needs the default `find_pivot`, and empties the basis.
        """
        shift = self._augmented_bits
        augmented_mask = (1 << shift) - 1
        images = [0] * length
        for bit in bits:
            if row := self._rows.pop(shift + bit + 1, 0):  # Consuming the rows halves the peak memory.
                images[bit] = (row & augmented_mask) ^ xor_selected(images, (row >> shift) ^ (1 << bit))
            else:
                images[bit] = next(free_images)
        return images


def _clear_column(rows: Iterable[int], bit: int, pivot_row: int) -> list[int]:
    """Add `pivot_row` to each of `rows` in which `bit` is set."""
    # Use the test that copies fewer bits: `row >> bit` copies those above `bit`, and `row & column` those below it.
    if 2 * bit > pivot_row.bit_length():
        return [row ^ pivot_row if (row >> bit) & 1 else row for row in rows]
    column = 1 << bit
    return [row ^ pivot_row if row & column else row for row in rows]


def compute_pivot_rows(vectors: Iterable[int], find_pivot: Callable[[int], int] = int.bit_length) -> dict[int, int]:
    """Return the reduced row echelon form of `vectors`, as `EchelonBasis.reduce_rows` does."""
    basis = EchelonBasis(find_pivot=find_pivot)
    for vector in vectors:
        basis.insert_row(vector)
    return basis.reduce_rows()


def extend_basis(basis: list[int], vector: int) -> list[int]:
    """Return a reduced basis of the span of `vector` and the reduced `basis`."""
    if not (residual := clear_pivots(vector, basis)):
        return basis
    return sorted([*_clear_column(basis, residual.bit_length() - 1, residual), residual])


def compute_reduced_basis(vectors: Iterable[int]) -> list[int]:
    """Return a sorted basis of `vectors`, in which no vector has another's pivot (highest set bit).

    `enumerate_span` of the result is in ascending order.
    """
    return sorted(compute_pivot_rows(vectors).values())


def find_components(vectors: Sequence[int]) -> list[list[int]]:
    """Partition the indices of `vectors` into as many groups with disjoint supports as possible."""
    groups: dict[int, tuple[int, list[int]]] = {}  # Maps a key to (support, vector indices).
    group_keys: list[int] = []  # The key in `groups` of each processed vector.
    prefix_unions = [0]  # Cumulative ORs, which are bisected to find the first vector that has a given bit.

    def find_group(bit: int) -> int:
        return group_keys[bisect_left(prefix_unions, 1, key=lambda support: (support >> bit) & 1) - 1]

    for index, vector in enumerate(vectors):
        overlap = prefix_unions[-1] & vector
        prefix_unions.append(prefix_unions[-1] | vector)
        group_keys.append(index)
        support = vector
        members = [index]
        while overlap:
            other_support, other_members = groups.pop(find_group(overlap.bit_length() - 1))
            overlap &= ~other_support
            support |= other_support
            smaller_members, members = sorted([members, other_members], key=len)
            for member in smaller_members:
                group_keys[member] = group_keys[members[0]]
            members += smaller_members
        groups[group_keys[index]] = support, members
    return [sorted(members) for _, members in groups.values()]


def bound_covering_radius(bit_count: int, basis: Iterable[int]) -> int:
    """Return an upper bound on the minimum weight of any coset of `basis` among vectors of `bit_count` bits.

    Each bit in the support of `basis` is set in half of a coset, and the minimum weight is at most the mean.
    """
    return bit_count - (or_vectors(basis).bit_count() + 1) // 2


def iter_coset(start: int, basis: Iterable[int]) -> Iterator[int]:
    """Yield `start` plus each combination of `basis`, in Gray code order. `basis` is consumed on demand."""
    yield start
    consumed_vectors: list[int] = []
    for basis_vector in basis:
        consumed_vectors.append(basis_vector)
        for step in range(1 << (len(consumed_vectors) - 1), 1 << len(consumed_vectors)):
            start ^= consumed_vectors[(step & -step).bit_length() - 1]
            yield start
