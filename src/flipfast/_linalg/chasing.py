"""Row chasing, which solves the plain cross on boards too large for Gaussian elimination.

The presses in one row determine those in the next, so only the first row (the lowest bits) is unknown. Chasing a board
leaves a residue after the last row, and a first row t adds F[row_count](y + 1) t to that residue. The operator y adds
each cell of a row to its two neighbours, and F[0] = 1, F[1] = y, F[j + 1] = y F[j] + F[j - 1]. Bit j of a row
represents F[j](y), so rows are polynomials modulo F[col_count](y), and Euclid's algorithm divides these polynomials.
"""

from collections.abc import Iterator, Sequence

from .gf2 import xor_selected


class RowChaser:
    """The solver of one grid size. `first_row_images[j]` is the first row of presses for bit j of a residue."""

    def __init__(self, row_count: int, col_count: int) -> None:
        self.row_count = row_count
        self.col_count = col_count
        self.bit_width = row_count * col_count
        self._row_mask = (1 << col_count) - 1
        divisor = _compute_fibonacci_polynomial(row_count, is_shifted=True)
        modulus = _compute_fibonacci_polynomial(col_count, is_shifted=False)
        gcd, inverse, annihilator = _compute_extended_gcd(divisor, modulus)
        self.nullity = gcd.bit_length() - 1
        self._annihilator = annihilator
        self.first_row_images = self._compute_first_row_images(gcd, self._convert_to_row(inverse))

    def solve_board(self, board: int) -> int | None:
        """Return a mask that clears `board`, or None if it is unsolvable."""
        board_rows = _split_rows(board, self.row_count, self.col_count)
        _, residue = self._chase_rows(board_rows, 0)
        mask_rows, residue = self._chase_rows(board_rows, xor_selected(self.first_row_images, residue))
        return None if residue else _join_rows(mask_rows, self.col_count)

    def iter_quiet_patterns(self) -> Iterator[int]:
        # Applying y to every row of a quiet pattern gives another quiet pattern, and is faster than chasing.
        if not self.nullity:
            return
        rows, _ = self._chase_rows([0] * self.row_count, self._convert_to_row(self._annihilator))
        pattern = _join_rows(rows, self.col_count)
        left_neighbour_mask = make_left_neighbour_mask(self.row_count, self.col_count)
        for _ in range(self.nullity):
            yield pattern
            pattern = _xor_row_neighbours(pattern, left_neighbour_mask)

    def _multiply_by_y(self, row: int) -> int:
        """Return y times `row`: the XOR of each cell's left and right neighbours."""
        return ((row << 1) ^ (row >> 1)) & self._row_mask

    def _chase_rows(self, board_rows: Sequence[int], first_row: int) -> tuple[list[int], int]:
        """Return the rows of the mask that starts with `first_row`, and the residue that it leaves of `board_rows`."""
        mask_rows = [0, first_row]
        for row in board_rows:
            mask_rows.append(row ^ mask_rows[-1] ^ self._multiply_by_y(mask_rows[-1]) ^ mask_rows[-2])
        return mask_rows[1:-1], mask_rows[-1]

    def _convert_to_row(self, polynomial: int) -> int:
        """Return the row that represents `polynomial`, whose bit i is the coefficient of y^i."""
        row = 0
        for coefficient in f"{polynomial:b}":
            row = self._multiply_by_y(row) ^ (coefficient == "1")
        return row

    def _compute_first_row_images(self, gcd: int, inverse: int) -> list[int]:
        """Return the row `inverse * (F[j] // gcd)` for each column j, using the recurrence of F."""
        remainder, row = (0, inverse) if gcd == 1 else (1, 0)
        previous_remainder = previous_row = 0
        rows = []
        for _ in range(self.col_count):
            rows.append(row)
            remainder, previous_remainder = (remainder << 1) ^ previous_remainder, remainder
            row, previous_row = self._multiply_by_y(row) ^ previous_row, row
            if remainder >> self.nullity:
                remainder ^= gcd
                row ^= inverse
        return rows


def make_left_neighbour_mask(row_count: int, col_count: int) -> int:
    """Return a bit set of the cells that have a left neighbour."""
    return _join_rows([(1 << (col_count - 1)) - 1] * row_count, col_count)


def _xor_row_neighbours(mask: int, left_neighbour_mask: int) -> int:
    """Apply y to every row of `mask`."""
    return ((mask & left_neighbour_mask) << 1) ^ ((mask >> 1) & left_neighbour_mask)


def compute_cross_effect(mask: int, row_count: int, col_count: int) -> int:
    """Return a bit set of the cells that `mask` flips."""
    horizontal_effect = _xor_row_neighbours(mask, make_left_neighbour_mask(row_count, col_count))
    vertical_effect = (mask << col_count) ^ (mask >> col_count)
    return (mask ^ horizontal_effect ^ vertical_effect) & ((1 << (row_count * col_count)) - 1)


def _compute_fibonacci_polynomial(index: int, *, is_shifted: bool) -> int:
    """Return F[index](y), or F[index](y + 1) if `is_shifted`. Bit i is the coefficient of y^i."""
    previous = 0
    current = 1
    for _ in range(index):
        previous, current = current, (current << 1) ^ previous ^ (current if is_shifted else 0)
    return current


def _compute_extended_gcd(divisor: int, modulus: int) -> tuple[int, int, int]:
    """Return (gcd, a, b), where a * divisor = gcd and b * divisor = 0 modulo `modulus`, over GF(2)[y]."""
    larger = modulus
    larger_coefficient = 0
    smaller = divisor
    smaller_coefficient = 1
    while larger:
        shift = larger.bit_length() - smaller.bit_length()
        if shift < 0:
            larger, smaller = smaller, larger
            larger_coefficient, smaller_coefficient = smaller_coefficient, larger_coefficient
        larger ^= smaller << abs(shift)
        larger_coefficient ^= smaller_coefficient << abs(shift)
    return smaller, smaller_coefficient, larger_coefficient


# `_split_rows` and `_join_rows` recurse on halves, because one shift per row would copy the whole board each time.
def _split_rows(board: int, row_count: int, col_count: int) -> list[int]:
    if row_count == 1:
        return [board]
    half = row_count // 2
    low_rows = board & ((1 << (half * col_count)) - 1)
    high_rows = board >> (half * col_count)
    return _split_rows(low_rows, half, col_count) + _split_rows(high_rows, row_count - half, col_count)


def _join_rows(rows: Sequence[int], col_count: int) -> int:
    if len(rows) == 1:
        return rows[0]
    half = len(rows) // 2
    return _join_rows(rows[:half], col_count) | (_join_rows(rows[half:], col_count) << (half * col_count))
