"""Gaussian elimination modulo `states`. Vectors are NumPy rows of digits, in reading order.

The system is solved modulo each prime power q = p^k of `states`, and the Chinese remainder theorem combines the
results. Modulo q, a pivot must divide every entry that it eliminates, so units are chosen first, then multiples of p,
then of p², and so on. A pivot d > 1 requires the residual in its cell to be a multiple of d, and then has d solutions.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, takewhile
from math import prod
from operator import mul
from typing import NamedTuple

import numpy as np

from .._cached_property import cached_property
from .._types import Array

MAX_KERNEL_COMBINATIONS = 4096  # The maximum number of pattern combinations passed to a kernel.
_ROWS_PER_SLICE = 256  # Expanding patterns in slices bounds the memory and the latency of Ctrl-C.


class DigitMap(NamedTuple):
    """An affine map from boards to masks. Each matrix has a row per input digit, and then a constant row.

    A board is solvable iff its values under `check_matrix` are multiples of `divisors`. The input of `image_matrix` is
    the board's digits, followed by the first `quotient_count` quotients.
    """

    check_matrix: Array
    divisors: Array
    image_matrix: Array

    @property
    def quotient_count(self) -> int:
        return len(self.image_matrix) - len(self.check_matrix)

    def map_boards(self, boards: Array, states: int) -> tuple[Array, Array]:
        """Return a mask for each row of `boards`, and a bool array that is True where the board is solvable."""
        ones = np.ones((len(boards), 1), np.uint8)
        check_values = multiply_mod(np.hstack([boards, ones]), self.check_matrix, states)
        quotients, remainders = np.divmod(check_values, self.divisors)
        masks = multiply_mod(np.hstack([boards, quotients[:, : self.quotient_count], ones]), self.image_matrix, states)
        return masks, ~np.asarray(remainders.any(axis=1))


class Patterns(NamedTuple):
    """Independent generators: each combination has unique coefficients, and coefficient i is below `orders[i]`."""

    rows: Array
    orders: list[int]

    @property
    def combination_count(self) -> int:
        return prod(self.orders)

    def compute_combination(self, index: int, states: int) -> Array:
        """Return the combination whose coefficients are the mixed-radix digits of `index < combination_count`."""
        coefficients = []
        for order in self.orders:
            index, coefficient = divmod(index, order)
            coefficients.append(coefficient)
        return multiply_mod(np.array(coefficients), self.rows, states)

    def enumerate_combinations(self, states: int) -> Array:
        combinations = np.zeros((1, self.rows.shape[1]), np.uint8)
        for row, order in zip(self.rows, self.orders, strict=True):
            multiples = compute_multiples(row, order, states)
            combinations = add_mod(multiples[:, None], combinations, states).reshape(-1, len(row))
        return combinations


class NullSpace:
    """Independent generators, as in `Patterns`, that are expanded to rows of `column_count` digits on demand.

    Generator i has `own_digits[i]` in column `own_columns[i]`. Its other nonzero digits, `pivot_digits[i]`, are all in
    the ascending `pivot_columns`. So the memory per generator is proportional to the rank, and not to `column_count`.
    """

    def __init__(
        self,
        column_count: int,
        own_columns: Array,
        own_digits: Array,
        pivot_columns: Array,
        pivot_digits: Array,
        orders: list[int],
    ) -> None:
        self.column_count = column_count
        self.orders = orders
        self._own_columns = own_columns
        self._own_digits = own_digits
        self._pivot_columns = pivot_columns
        self._pivot_digits = pivot_digits

    @cached_property
    def combination_count(self) -> int:
        return prod(self.orders)

    @cached_property
    def patterns(self) -> Patterns:
        rows = np.empty((len(self.orders), self.column_count), np.uint8)
        for row_slice in self._iter_row_slices():
            rows[row_slice] = self.expand_rows(row_slice)
        return Patterns(rows, self.orders)

    def _iter_row_slices(self) -> Iterator[slice]:
        return (slice(start, start + _ROWS_PER_SLICE) for start in range(0, len(self.orders), _ROWS_PER_SLICE))

    def expand_rows(self, indices: "slice | list[int]") -> Array:
        """Return the generators at `indices` as rows of digits."""
        own_columns = self._own_columns[indices]
        rows = np.zeros((len(own_columns), self.column_count), np.uint8)
        rows[:, self._pivot_columns] = self._pivot_digits[indices]
        rows[np.arange(len(rows)), own_columns] = self._own_digits[indices]
        return rows

    def iter_rows(self) -> Iterator[Array]:
        """Yield each generator as a row of digits."""
        for row_slice in self._iter_row_slices():
            yield from self.expand_rows(row_slice)

    def compute_combination(self, index: int, states: int) -> Array:
        """Return `patterns.compute_combination(index, states)`, expanding only the generators that `index` can use."""
        generator_count = index.bit_length()  # Every order is at least 2.
        patterns = Patterns(self.expand_rows(slice(generator_count)), self.orders[:generator_count])
        return patterns.compute_combination(index, states)

    def find_columns(self, indices: list[int]) -> Array:
        """Return the ascending columns in which any generator at `indices` is nonzero."""
        return np.union1d(self._own_columns[indices], self._pivot_columns[self._pivot_digits[indices].any(axis=0)])

    def select_submatrix(self, indices: list[int], columns: Array) -> "NullSpace":
        """Keep the generators at `indices`, and the ascending `columns`, which must include their own columns."""
        pivot_indices = np.flatnonzero(np.isin(self._pivot_columns, columns))
        return NullSpace(
            len(columns),
            columns.searchsorted(self._own_columns[indices]),
            self._own_digits[indices],
            columns.searchsorted(self._pivot_columns[pivot_indices]),
            self._pivot_digits[indices].take(pivot_indices, axis=1),
            [self.orders[index] for index in indices],
        )


def count_fitting_radices(radices: Iterable[int], max_product: int) -> int:
    """Return the length of the longest prefix of `radices` whose product is at most `max_product`."""
    return len(list(takewhile(lambda product: product <= max_product, accumulate(radices, mul))))


def scatter_columns(rows: Array, columns: "Array | Sequence[int]", column_count: int) -> Array:
    """Return rows of `column_count` digits that have `rows` in `columns`, and zeros elsewhere."""
    source_columns = np.full(column_count, rows.shape[1])
    source_columns[columns] = np.arange(rows.shape[1])
    # On a large matrix, `take` is about ten times as fast as assignment to indexed columns.
    return np.hstack([rows, np.zeros((len(rows), 1), np.uint8)]).take(source_columns, axis=1)


def add_mod(first: Array, second: Array, states: int) -> Array:
    total: Array = first + second
    np.minimum(total, total - states, out=total)  # If total < states, the uint8 difference wraps above total.
    return total


def compute_multiples(row: Array, count: int, states: int) -> Array:
    """Return the rows `i * row % states` for i in `range(count)`."""
    multiplication_table = (np.outer(np.arange(count), np.arange(states)) % states).astype(np.uint8)
    return multiplication_table.take(row, axis=1)


def _scale_mod(digits: Array, factor: int, states: int) -> Array:
    products = (np.arange(states) * factor % states).astype(np.uint8)
    return np.asarray(products[digits])  # `take` would first copy `digits` to 8 bytes each.


def multiply_mod(digits: Array, matrix: Array, states: int) -> Array:
    """Return `digits @ matrix % states`. float32 is much faster than integers, and exact, as no sum reaches 2^24."""
    product: Array = np.asarray(digits, np.float32) @ np.asarray(matrix, np.float32)
    return (product.astype(np.int32) % states).astype(np.uint8)


class ModularSystem:
    """The system `mask @ matrix == effect` (mod `states`), with its null space and row space."""

    def __init__(self, matrix: Array, states: int) -> None:
        self._states = states
        self._subsystems = [_PrimePowerSystem(matrix, *factor) for factor in _find_prime_powers(states)]

    def _lift_digits(self, subsystem: "_PrimePowerSystem", rows: Array) -> Array:
        """Return the digits that equal `rows` modulo `subsystem.modulus`, and 0 modulo the other prime powers."""
        cofactor = self._states // subsystem.modulus
        idempotent = cofactor * pow(cofactor, -1, subsystem.modulus)
        return _scale_mod(rows, idempotent, self._states)

    @property
    def nullity(self) -> int:
        """The number of rows that `iter_minimal_generators` yields."""
        return max(len(subsystem.orders) for subsystem in self._subsystems)

    @cached_property
    def null_space(self) -> NullSpace:
        """The masks that change no cell. The generators are grouped by prime power, in the order of `_subsystems`."""
        subsystems = self._subsystems
        columns = np.unique(np.concatenate([subsystem.pivot_buttons for subsystem in subsystems]))
        pivot_digits = [
            scatter_columns(
                self._lift_digits(subsystem, subsystem.quiet_patterns),
                columns.searchsorted(subsystem.pivot_buttons),
                len(columns),
            )
            for subsystem in subsystems
        ]
        return NullSpace(
            subsystems[0].button_count,
            np.concatenate([subsystem.own_buttons for subsystem in subsystems]),
            np.concatenate([self._lift_digits(subsystem, subsystem.own_digits) for subsystem in subsystems]),
            columns,
            np.vstack(pivot_digits),
            [order for subsystem in subsystems for order in subsystem.orders],
        )

    def compute_row_space(self) -> Patterns:
        """Return independent generators of the effects of all masks."""
        rows = np.vstack([self._lift_digits(subsystem, subsystem.pivot_rows) for subsystem in self._subsystems])
        return Patterns(rows, [order for subsystem in self._subsystems for order in subsystem.pivot_orders])

    def iter_minimal_generators(self) -> Iterator[Array]:
        """Yield a minimal generating set of the null space, by adding generators of different primes together."""
        starts = list(accumulate((len(subsystem.orders) for subsystem in self._subsystems), initial=0))
        for offset in range(self.nullity):
            indices = [start + offset for start, stop in pairwise(starts) if start + offset < stop]
            yield self.null_space.expand_rows(indices).sum(axis=0, dtype=np.uint8) % self._states

    def build_digit_map(self, target: Array) -> DigitMap:
        """Return the map from a board to one mask that takes it to `target`."""
        states = self._states
        subsystems = self._subsystems
        scales = [states // subsystem.modulus for subsystem in subsystems]
        checks = np.hstack(
            [subsystem.compute_checks() * scale for subsystem, scale in zip(subsystems, scales, strict=True)]
        )
        divisors = np.hstack([subsystem.divisors * scale for subsystem, scale in zip(subsystems, scales, strict=True)])
        quotients_first_order = np.argsort(divisors == states, kind="stable")

        def expand_masks(subsystem: _PrimePowerSystem, masks: Array) -> Array:
            return scatter_columns(self._lift_digits(subsystem, masks), subsystem.pivot_buttons, subsystem.button_count)

        images = expand_masks(subsystems[0], subsystems[0].images)
        for subsystem in subsystems[1:]:
            images = add_mod(images, expand_masks(subsystem, subsystem.images), states)

        def compose_with_difference(matrix: Array) -> list[Array]:
            """Return the linear part and the constant row of the map from `board` to `(target - board) @ matrix`."""
            return [(states - matrix) % states, multiply_mod(target, matrix, states)]

        negated_images, constant = compose_with_difference(images)
        return DigitMap(
            np.vstack(compose_with_difference(checks.take(quotients_first_order, axis=1))),
            divisors[quotients_first_order],
            np.vstack(
                [
                    negated_images,
                    *(expand_masks(subsystem, subsystem.quotient_images) for subsystem in subsystems),
                    constant,
                ]
            ),
        )


class _Pivot(NamedTuple):
    row: int
    cell: int
    divisor: int


class _PrimePowerSystem:
    """The elimination modulo one prime power. Its masks have a column only for each of `pivot_buttons`."""

    def __init__(self, matrix: Array, prime: int, modulus: int) -> None:
        self.modulus = modulus
        button_count, cell_count = matrix.shape
        self.button_count = button_count
        # Each row is an effect followed by its mask. A non-pivot row also presses its own button once, implicitly.
        rows = np.zeros((button_count, cell_count + min(button_count, cell_count)), np.uint8)
        rows[:, :cell_count] = matrix % modulus
        pivots = _eliminate_rows(rows, cell_count, prime, modulus)
        effects = rows[:, :cell_count]
        masks = rows[:, cell_count : cell_count + len(pivots)]
        self.pivot_buttons = np.array([pivot.row for pivot in pivots], np.intp)
        self._pivots = pivots
        unit_pivots = [pivot for pivot in pivots if pivot.divisor == 1]
        non_unit_pivots = pivots[len(unit_pivots) :]
        free_buttons = np.delete(np.arange(button_count), self.pivot_buttons)

        # Back substitution from the last pivot keeps a sparse matrix sparse.
        unit_rows = [pivot.row for pivot in unit_pivots]
        unit_cells = [pivot.cell for pivot in unit_pivots]
        is_above_pivot = np.isin(np.arange(button_count), unit_rows)
        for pivot in reversed(unit_pivots):
            is_above_pivot[pivot.row] = False
            _clear_column(rows, is_above_pivot, pivot, modulus)
        self.pivot_rows = effects[self.pivot_buttons]
        self.pivot_orders = [modulus // pivot.divisor for pivot in pivots]
        self.images = np.zeros((cell_count, len(pivots)), np.uint8)
        self.images[unit_cells] = masks[unit_rows]

        divisors = [pivot.divisor for pivot in non_unit_pivots]
        self.divisors = np.array(divisors + [modulus] * (cell_count - len(pivots)), np.uint8)
        self.quotient_images = masks[self.pivot_buttons[len(unit_pivots) :]]
        torsion_masks = [_scale_mod(masks[pivot.row], modulus // pivot.divisor, modulus) for pivot in non_unit_pivots]
        self.quiet_patterns = np.vstack([masks[free_buttons], *torsion_masks])
        self.orders = [modulus] * len(free_buttons) + divisors
        self.own_buttons = np.concatenate([free_buttons, self.pivot_buttons[len(unit_pivots) :]])
        torsion_digits = [mask[index] for index, mask in enumerate(torsion_masks, len(unit_pivots))]
        self.own_digits = np.array([1] * len(free_buttons) + torsion_digits, np.uint8)

    def compute_checks(self) -> Array:
        """Return the matrix that maps an effect to its residual in each cell that has no unit pivot.

        The residual of a cell is its value after elimination by all earlier pivots.
        """
        modulus = self.modulus
        cell_count = len(self.images)
        pivot_cells = np.array([pivot.cell for pivot in self._pivots], np.intp)
        unit_count = self.pivot_orders.count(modulus)
        check_cells = np.concatenate([pivot_cells[unit_count:], np.delete(np.arange(cell_count), pivot_cells)])
        effects = self.pivot_rows.take(check_cells, axis=1)
        checks = np.zeros((cell_count, len(check_cells)), np.uint8)
        checks[check_cells, np.arange(len(check_cells))] = 1
        checks[pivot_cells[:unit_count]] = _scale_mod(effects[:unit_count], -1, modulus)
        for index, pivot in enumerate(self._pivots[unit_count:]):
            quotients = effects[unit_count + index, index + 1 :] // pivot.divisor
            affected_rows = np.flatnonzero(checks[:, index])
            addends = compute_multiples(quotients, modulus, modulus)[modulus - checks[affected_rows, index]]
            checks[affected_rows, index + 1 :] = add_mod(checks[affected_rows, index + 1 :], addends, modulus)
        return checks


def _eliminate_rows(rows: Array, cell_count: int, prime: int, modulus: int) -> list[_Pivot]:
    """Reduce `rows` to echelon form in place, and return the pivots in ascending order of divisor.

    Column `cell_count + k` of `rows` counts the presses of the button of pivot k.
    """
    is_free_row = np.ones(len(rows), bool)
    is_free_cell = np.ones(cell_count, bool)
    pivots: list[_Pivot] = []
    divisor = 1
    while divisor < modulus:
        for cell in np.flatnonzero(is_free_cell).tolist():
            if len(candidate_rows := np.flatnonzero(is_free_row & (rows[:, cell] % (divisor * prime) != 0))):
                row = int(candidate_rows[0])
                is_free_row[row] = is_free_cell[cell] = False
                rows[row, cell_count + len(pivots)] = 1
                inverse = pow(int(rows[row, cell]) // divisor, -1, modulus)
                rows[row] = _scale_mod(rows[row], inverse, modulus)
                pivots.append(_Pivot(row, cell, divisor))
                _clear_column(rows, is_free_row, pivots[-1], modulus)
        divisor *= prime
    return pivots


def _clear_column(rows: Array, is_selected: Array, pivot: _Pivot, modulus: int) -> None:
    """Subtract multiples of row `pivot.row` from the `rows` where `is_selected`, to zero column `pivot.cell`."""
    if len(row_indices := np.flatnonzero(is_selected & (rows[:, pivot.cell] != 0))):
        factors = modulus - rows[row_indices, pivot.cell] // pivot.divisor
        addends = compute_multiples(rows[pivot.row], modulus, modulus)[factors]
        rows[row_indices] = add_mod(rows[row_indices], addends, modulus)


def _find_prime_powers(number: int) -> list[tuple[int, int]]:
    """Return (prime, highest power that divides `number`) for each prime factor of `number`."""
    factors = []
    for prime in range(2, number + 1):
        power = 1
        while number % prime == 0:
            number //= prime
            power *= prime
        if power > 1:
            factors.append((prime, power))
    return factors
