"""Vectorised text writers. NumPy computes an index (code) into a table of text fragments, and a kernel joins them."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from .._linalg.outputs import IMPOSSIBLE
from .._model.grid import Grid
from .._rendering import format_cell
from .._solver import Solver
from .._types import Array, Buffer
from .formats import Writer

_MAX_BLOCK_CELLS = 1 << 16
_MAX_SINGLE_FRAGMENT_BUTTONS = 256  # With more buttons, a position is two fragments, which keeps the table small.


class FragmentWriter(Writer):
    def __init__(self, solver: Solver, minimal: bool) -> None:
        super().__init__(solver, minimal)
        self._grid = solver.grid
        self._button_grid = solver.button_grid
        self._symbols = [*self._grid.state_symbols, *self._grid.hole_symbol]
        self._marked_holes = self._grid.get_hole_indices() if self._grid.hole_symbol else []
        self._fragments = [b""]  # Code 0 is the empty string, so multiplying a code by False omits its fragment.

    def _add_fragments(self, fragments: Iterable[str]) -> Array:
        """Append `fragments` to the table, and return their codes."""
        first_code = len(self._fragments)
        self._fragments += [fragment.encode() for fragment in fragments]
        return np.arange(first_code, len(self._fragments), dtype=np.min_scalar_type(max(len(self._fragments), 256)))

    def _add_flips_fragments(self, flips: Array, format_flips: Callable[[int], str]) -> Array:
        """Return a column of codes for `format_flips` of each of `flips`. They are valid for the current block only."""
        distinct_flips, inverse_indices = np.unique(flips, return_inverse=True)
        codes: Array = self._add_fragments(map(format_flips, distinct_flips.tolist()))[inverse_indices, None]
        return codes

    def _add_grid_fragments(
        self, grid: Grid, inner_fragments: Iterable[str], row_end_fragments: Iterable[str]
    ) -> Array:
        """Append both lists. For each cell of `grid`, return the first code of the list that applies to its column."""
        codes = np.full(grid.cell_count, self._add_fragments(inner_fragments)[0])
        codes[grid.col_count - 1 :: grid.col_count] = self._add_fragments(row_end_fragments)[0]
        return codes

    def _make_list_codes(self, is_present: Array, item_codes: Array) -> Array:
        """Return `item_codes` where `is_present`, and 0 elsewhere.

        The first code in each row is incremented, which selects the next fragment: the variant with no comma.
        """
        item_size = item_codes.shape[-1]
        if item_size > 1:
            is_present = is_present.repeat(item_size, axis=1)
        codes: Array = is_present * item_codes.reshape(*item_codes.shape[:-2], -1)
        first_items = np.arange(len(codes)), is_present.argmax(axis=1)
        codes[first_items] += is_present[first_items]
        return codes

    def _compute_codes(self, boards: Array, flips: Array, masks: Array) -> list[Array]:
        """Return arrays with one row for each of `boards`. A board's rows, joined, are the codes of its record."""
        raise NotImplementedError

    def format_boards(self, boards: Buffer, flips: Buffer, masks: Buffer = b"") -> Iterator[bytes]:
        solver = self._solver
        permanent_fragment_count = len(self._fragments)
        boards_per_block = max(_MAX_BLOCK_CELLS // max(self._grid.cell_count, self._button_grid.cell_count), 1)
        boards = np.frombuffer(boards, solver.codec.dtype)
        masks = np.frombuffer(masks, solver.mask_codec.dtype)
        for start in range(0, len(boards), boards_per_block):
            block = slice(start, start + boards_per_block)
            codes = np.hstack(self._compute_codes(boards[block], np.asarray(flips[block]), masks[block]))
            yield solver.kernels.join_fragments(self._fragments, codes.ravel())
            del self._fragments[permanent_fragment_count:]


class MatrixWriter(FragmentWriter):
    """Writes the press count of each button as a matrix, in the format of online judges."""

    def __init__(self, solver: Solver, minimal: bool) -> None:
        super().__init__(solver, minimal)
        self.record_pattern = rb"Impossible\n|(?:.*\n){%d}" % self._button_grid.row_count
        self._impossible_code = self._add_fragments(["Impossible\n"])
        press_counts = range(self._grid.states)
        self._digit_codes = self._add_grid_fragments(
            self._button_grid, (f"{count} " for count in press_counts), (f"{count}\n" for count in press_counts)
        )

    def _compute_codes(self, boards: Array, flips: Array, masks: Array) -> list[Array]:
        is_solvable = flips[:, None] != IMPOSSIBLE
        return [
            self._impossible_code * ~is_solvable,
            (self._solver.mask_codec.to_digits(masks) + self._digit_codes) * is_solvable,
        ]


class GridWriter(FragmentWriter):
    """Writes each board's caption, and then the board as `str(Solution)` renders it."""

    record_pattern = rb"(?:.+\n)+\n"

    def __init__(self, solver: Solver, minimal: bool) -> None:
        super().__init__(solver, minimal)
        grid = self._grid
        signed_amounts = solver.rules.costs.signed_amounts
        cell_texts = [
            format_cell(symbol, amount, signed_amounts) for amount in signed_amounts for symbol in self._symbols
        ]
        self._cell_codes = self._add_grid_fragments(grid, cell_texts, (f"{text.rstrip()}\n" for text in cell_texts))
        self._cell_codes[self._marked_holes] += grid.states
        self._newline_code = self._add_fragments("\n")
        # Buttons that do not correspond to cells are listed by index below the board.
        listed_buttons = range(self._button_grid.cell_count if self._button_grid.cell_count != grid.cell_count else 0)
        self._separator_codes = self._add_fragments([", ", "buttons "])
        self._button_codes = self._add_fragments(map(str, listed_buttons))
        self._amount_codes = self._add_fragments(f"×{amount}" * (amount != 1) for amount in signed_amounts)

    def _compute_codes(self, boards: Array, flips: Array, masks: Array) -> list[Array]:
        cell_codes = self._solver.codec.to_digits(boards) + self._cell_codes
        digits = self._solver.mask_codec.to_digits(masks)
        caption_codes = self._add_flips_fragments(flips, lambda flip_count: f"{self._format_caption(flip_count)}\n")
        newline_codes = self._newline_code.repeat(len(boards))[:, None]
        if not len(self._button_codes):
            return [caption_codes, cell_codes + digits * np.uint16(len(self._symbols)), newline_codes]
        item_codes = np.stack(
            np.broadcast_arrays(self._separator_codes[0], self._button_codes, self._amount_codes[digits]), axis=-1
        )
        return [
            caption_codes,
            cell_codes,
            self._make_list_codes(digits > 0, item_codes),
            newline_codes * digits.any(axis=1, keepdims=True),
            newline_codes,
        ]


class JsonLinesWriter(FragmentWriter):
    """Writes one line of JSON for each board, with the keys of `Solution.to_dict`."""

    record_pattern = rb".*\n"

    def __init__(self, solver: Solver, minimal: bool) -> None:
        super().__init__(solver, minimal)
        button_grid = self._button_grid
        self._start_code = self._add_fragments(['{"board": "'])
        self._cell_codes = self._make_cell_codes()
        row_codes = self._add_fragments(
            f"{comma}[{row}, " for row in range(button_grid.row_count) for comma in (", ", "")
        )[::2]
        self._row_codes = row_codes.repeat(button_grid.col_count)
        self._press_codes = self._make_position_codes().repeat(self._grid.states - 1, axis=0)
        self._turns_key_code = self._add_fragments(['], "turns": ['])
        self._turn_col_codes = np.tile(
            self._add_fragments(f"{col}, " for col in range(button_grid.col_count)), button_grid.row_count
        )
        self._amount_codes = self._add_fragments(f"{amount}]" for amount in solver.rules.costs.signed_amounts)
        null_turns = ', "turns": null' if solver.rules.costs.is_reversible else ""
        self._end_codes = self._add_fragments([null_turns + ', "target": null}\n', "}\n", ', "minimal": false}\n'])
        self._target_codes = self._add_fragments(
            '], "target": "' + solver.kernels.join_fragments(self._fragments, codes).decode()
            for codes in solver.target_digits + self._cell_codes
        )

    def _make_cell_codes(self) -> Array:
        """Return the code of state 0 for each cell of a JSON string; add the cell's state to it."""
        # No symbol can be a quote, so only a backslash needs escaping.
        symbols = [symbol.replace("\\", "\\\\") for symbol in self._symbols]
        codes = self._add_grid_fragments(self._grid, symbols, (f"{symbol}/" for symbol in symbols))
        codes[-1] = self._add_fragments(f'{symbol}"' for symbol in symbols)[0]
        codes[self._marked_holes] += self._grid.states
        return codes

    def _make_position_codes(self) -> Array:
        """Return a row of codes for each button, which spell `, [row, col]`."""
        row_count, col_count = self._button_grid.shape
        if row_count * col_count <= _MAX_SINGLE_FRAGMENT_BUTTONS:
            positions = np.ndindex(row_count, col_count)
            fragments = (f"{comma}[{row}, {col}]" for row, col in positions for comma in (", ", ""))
            return self._add_fragments(fragments)[::2, None]
        col_codes = self._add_fragments(f"{col}]" for col in range(col_count))
        return np.column_stack([self._row_codes, np.tile(col_codes, row_count)])

    def _compute_codes(self, boards: Array, flips: Array, masks: Array) -> list[Array]:
        solver = self._solver
        is_solvable = flips[:, None] != IMPOSSIBLE
        digits = solver.mask_codec.to_digits(masks)
        is_pressed = (digits[:, :, None] > np.arange(self._grid.states - 1, dtype=np.uint8)).reshape(len(masks), -1)
        turn_codes = []
        if solver.rules.costs.is_reversible:
            item_codes = np.stack(
                np.broadcast_arrays(self._row_codes, self._turn_col_codes, self._amount_codes[digits]),
                axis=-1,
            )
            turn_codes = [self._turns_key_code * is_solvable, self._make_list_codes(digits > 0, item_codes)]
        return [
            self._start_code.repeat(len(boards))[:, None],
            solver.codec.to_digits(boards) + self._cell_codes,
            self._add_flips_fragments(flips, _format_flips_field),
            self._make_list_codes(is_pressed, self._press_codes),
            *turn_codes,
            self._target_codes[self._find_target_indices(boards, masks), None] * is_solvable,
            self._end_codes[is_solvable * (1 + ((flips[:, None] > 0) & (not self._is_proven)))],
        ]

    def _find_target_indices(self, boards: Array, masks: Array) -> Array:
        """Return the index in `target_digits` that each of `masks` reaches: the final state of any non-hole cell."""
        solver = self._solver
        codec = solver.codec
        if not solver.rules.is_either_target:
            return np.zeros(len(boards), np.intp)
        solved_boards = solver.apply_masks(codec.make_source(boards), solver.mask_codec.make_source(masks))
        first_cell_index = self._grid.cell_count - self._grid.cell_mask.bit_length()
        return codec.to_digits(codec.read_source(solved_boards)[0])[:, first_cell_index]


def _format_flips_field(flips: int) -> str:
    return ', "flips": null, "presses": null' if flips == IMPOSSIBLE else f', "flips": {flips}, "presses": ['
