"""Look-up tables for the vector kernel for more than two states (digits.pxi).

A *key* is `digits_per_key` digits of a board or mask, read as one numeral. A *code* is the same kind of numeral,
read from a constant such as a matrix column or a pattern. The code selects a table and the key indexes it. The entry is
a function of both, such as their dot product or the cost of their digit-wise sum.
"""

import numpy as np

from .._types import Array
from .costs import Costs
from .outputs import Output


class DigitTables:
    def __init__(self, costs: Costs, key_bits: int, table_size: int) -> None:
        self._costs = costs
        states = costs.states
        self._states = states
        self._entry_count = 1 << key_bits
        self._table_size = table_size
        # A key holds either digits or their move directions, so the radix must cover both.
        radix = max(states, 1 << max(costs.move_directions).bit_length())
        self.digits_per_key = max(length for length in range(1, 8) if length == 1 or radix**length <= self._entry_count)
        self._place_values = states ** np.arange(self.digits_per_key)[::-1]
        # Row k holds the digits of key k.
        self._digits = np.arange(states**self.digits_per_key)[:, None] // self._place_values % states
        self._sums = (self._digits[:, None] + self._digits) % states
        # A table is split into subtables if `states` exceeds the entries of one look-up.
        self.subtable_count = -(-len(self._digits) // self._entry_count)
        self.max_key_cost = max(self.digits_per_key * max(costs.press_counts) * max(costs.button_costs or [1]), 1)

    def pack_tables(self, values: Array) -> Array:
        """Return `values`, whose last axis is the key, as one row of `table_size` bytes per subtable."""
        padded_rows = np.zeros((*values.shape[:-1], self.subtable_count * self._entry_count), np.uint8)
        padded_rows[..., : values.shape[-1]] = values
        return np.tile(padded_rows.reshape(-1, self._entry_count), self._table_size // self._entry_count)

    def encode_rows(self, rows: Array) -> Array:
        """Return the code of each group of `digits_per_key` digits in `rows`. The last group is zero-padded."""
        padded_rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % self.digits_per_key)))
        groups = padded_rows.reshape(len(rows), padded_rows.shape[1] // self.digits_per_key, self.digits_per_key)
        codes: Array = groups @ self._place_values.astype(np.uint8)
        return codes

    def encode_matrix(self, matrix: Array, cell_count: int) -> Array:
        """Return a row per column of `matrix`: the codes of its `cell_count` cells, its quotients and its constant."""
        return np.ascontiguousarray(np.hstack([self.encode_rows(matrix[:cell_count].T), matrix[cell_count:].T]))

    def build_sparse_rows(self, equations: tuple[Array, Array], max_terms: int, offset: int) -> Array:
        """Return the back-substitution rows of the longest suffix of buttons that `equations` determine.

        If at most `max_terms` buttons change a cell and each adds 1, the last button's digit equals the cell's target
        minus the cell's state and the other buttons' digits. A row is a constant, then the indices of the planes to
        subtract. A button's plane is `offset` plus its index. Short rows are padded with the zero plane that follows
        the cells.
        """
        matrix, target = equations
        states = self._states
        max_subtracted = max_terms * (states - 1)
        terms_by_button = {button: [0] for button in np.flatnonzero(~matrix.any(axis=1)).tolist()}
        for cell in np.flatnonzero((matrix.max(axis=0) == 1) & (matrix.sum(axis=0) <= max_terms)).tolist():
            *other_buttons, last_button = np.flatnonzero(matrix[:, cell]).tolist()
            # `constant` is congruent to the target and at least `max_subtracted`, so no difference is negative.
            constant = max_subtracted + (int(target[cell]) - max_subtracted) % states
            terms_by_button[last_button] = [constant, cell, *(offset + button for button in other_buttons)]
        dense_count = max(set(range(len(matrix))) - set(terms_by_button), default=-1) + 1
        rows = [terms_by_button[button] for button in range(dense_count, len(matrix))]
        padded_rows = np.full((len(rows), max(map(len, rows), default=1)), len(target), np.int32)
        for row, terms in zip(padded_rows, rows, strict=True):
            row[: len(terms)] = terms
        return padded_rows

    def tabulate_dot_products(self) -> Array:
        return self.pack_tables(self._digits @ self._digits.T % self._states)

    def tabulate_costs(self) -> Array:
        """Tabulate the cost of each code plus each key, with one row for each byte of a cost, lowest first.

        With `button_costs`, each key index has its own tables.
        """
        button_costs = np.array(self._costs.button_costs or [1] * self.digits_per_key, np.uint32)
        padding = -len(button_costs) % self.digits_per_key
        costs_by_key = np.pad(button_costs, (0, padding)).reshape(-1, self.digits_per_key)
        press_counts = np.take(self._costs.press_counts, self._sums).astype(np.uint32)
        key_costs = np.einsum("ckd,id->ick", press_counts, costs_by_key)
        shifts = range(0, max(int(key_costs.max()).bit_length(), 1), 8)
        return np.stack([self.pack_tables((key_costs >> shift) & 255) for shift in shifts])

    def tabulate_results(self, output: Output) -> tuple[Array, Array]:
        """Tabulate the result key of each code plus each key, and each digit of each result key.

        For `Output.MOVES`, a result key holds direction bits: 1 per digit if presses only go forward, otherwise 2.
        """
        if output is Output.MOVES:
            directions = self._costs.move_directions
            direction_bits = max(directions).bit_length()
            shifts = direction_bits * np.arange(self.digits_per_key)
            result_keys = np.arange(1 << (direction_bits * self.digits_per_key))
            moves = np.take(self._costs.move_digits, (result_keys >> shifts[:, None]) % (1 << direction_bits))
            return self.pack_tables(np.take(directions, self._sums) @ (1 << shifts)), self.pack_tables(moves)
        return self.pack_tables(self._sums @ self._place_values), self.pack_tables(self._digits.T)

    def tabulate_shifted_keys(self) -> Array:
        """Tabulate `key * states`, which shifts the key left by one digit."""
        return self.pack_tables(np.arange(len(self._digits)) * self._states % 256)

    def tabulate_remainders(self) -> Array:
        """Tabulate the values of a byte's low nibble and of its high nibble, modulo `states`."""
        return self.pack_tables(np.outer([1, 16], np.arange(16)) % self._states)

    def tabulate_quotients(self, divisors: Array) -> Array:
        """Tabulate each digit's quotient by each of `divisors`, or 255 if the remainder is nonzero."""
        quotients, remainders = np.divmod(np.arange(self._states), divisors[:, None])
        return self.pack_tables(np.where(remainders, 255, quotients))
