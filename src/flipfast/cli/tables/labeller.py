"""Computation of the added columns for each batch of a table, and selection of the rows that fail `--check`."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ... import IMPOSSIBLE, BoardError, LimitError, Puzzle
from ..._io.messages import format_value
from ..._io.text import is_missing_marker
from ..._model.grid import Grid
from ..._types import Array
from ..options import SIZE_EACH
from ..sizes import PuzzleCache, group_rows
from .batches import Batch, LabelledBatches, LabelRequest, TableError, concat_batches
from .boards import (
    compute_shape_keys,
    convert_decimals,
    get_null_mask,
    join_cells,
    parse_packed,
    replace_empty_with_null,
    set_nulls,
)
from .formatting import format_as_text

_MAX_ROWS = 1 << 16
_MAX_CELLS = 1 << 21  # Bounds the memory of a batch: every cell may be pressed, at tens of bytes for each press.
_INVALID_CHECK_VALUE = float("inf")  # The value of a non-numeric entry in the check column. It equals no minimum.

_Result = tuple[list[pa.Array], Array]  # The added columns, and a bool array that marks the invalid rows.


class Labeller:
    def __init__(self, puzzle: Puzzle, arguments: Namespace) -> None:
        sys.set_int_max_str_digits(0)  # A large packed board exceeds Python's default limit on decimal digits.
        self._puzzle = puzzle
        self._has_packed_boards = arguments.packed and not arguments.cells
        self._has_packed_goals = arguments.packed
        self._should_coerce = arguments.errors == "coerce"
        self._should_add_presses = arguments.presses
        self._should_add_bounds = arguments.bounds
        self._should_add_reasons = arguments.error_column is not None
        self._puzzles = PuzzleCache(arguments) if arguments.size == SIZE_EACH else None
        grid = Grid(*puzzle.shape, states=puzzle.states)
        # A field holds a whole board, never one row of it, so NA can only be a board of two cells.
        fits_two_cells = not arguments.cells and (self._puzzles is not None or grid.cell_count == 2)
        board_column, last_cell_column = arguments.cells or (arguments.column, None)
        flips_column = arguments.name or ("flips" if arguments.check is None else "minimum")
        optional_columns = [arguments.bounds and "lower_bound", arguments.presses and "presses", arguments.error_column]
        self.request = LabelRequest(
            board_column=board_column,
            last_cell_column=last_cell_column,
            goal_column=arguments.goal,
            check_column=arguments.check,
            added_columns=[flips_column, *filter(None, optional_columns)],
            max_rows=min(max(_MAX_CELLS // (grid.cell_count * (puzzle.states - 1)), 1), _MAX_ROWS),
            grid=grid,
            is_na_valid_board=fits_two_cells
            and not is_missing_marker("NA", Grid(1, 2, puzzle.to_dict().get("symbols"), puzzle.states)),
        )
        self.input_row_count = 0
        self.output_row_count = 0
        self.invalid_row_count = 0
        self.first_board_error: TableError | None = None
        self.first_error_message = ""  # `first_board_error` with the path of its table.

    def detect_packed_goals(self, integer_goals: list[str]) -> None:
        """Parse all goals as packed boards if any of the partition values `integer_goals` is invalid as cells."""
        if integer_goals and not self._puzzles:
            flips = self._puzzle.min_flips_many(integer_goals, goals=integer_goals, errors="coerce")
            self._has_packed_goals |= get_null_mask(flips).any()

    def label_batches(self, batches: Iterable[Batch], request: LabelRequest) -> LabelledBatches:
        for batch in batches:
            board_columns = list(map(batch.get_column, batch.column_names.board_columns))
            goals = _get_column(batch, batch.column_names.goal_column, request)
            check_values = _get_column(batch, batch.column_names.check_column, request)
            # An empty batch is yielded too, because the writer needs its schema for the header.
            for start in range(0, max(len(batch.record_batch), 1), request.max_rows):
                span = slice(start, start + request.max_rows)
                record_batch = batch.record_batch.slice(start, request.max_rows)
                boards = (
                    board_columns[0][span]
                    if request.last_cell_column is None
                    else join_cells([column[span] for column in board_columns])
                )
                inputs = [boards] if goals is None else [boards, goals[span]]
                inputs = [convert_decimals(replace_empty_with_null(column)) for column in inputs]
                added_columns, is_invalid = self._solve_or_raise(inputs, batch, start)
                self.input_row_count += len(record_batch)
                self.invalid_row_count += int(np.count_nonzero(is_invalid))
                if check_values is not None:
                    is_mismatch = pc.or_(_find_mismatches(check_values[span], minima=added_columns[0]), is_invalid)
                    record_batch = _filter_rows(record_batch, is_mismatch)
                    added_columns = [column.filter(is_mismatch) for column in added_columns]
                self.output_row_count += len(record_batch)
                yield (
                    batch._replace(record_batch=record_batch),
                    dict(zip(request.added_columns, added_columns, strict=True)),
                )

    def _solve_or_raise(self, inputs: list[Any], batch: Batch, start: int) -> _Result:
        """Solve `inputs`, which is `[boards]` or `[boards, goals]`, from row `start` of `batch`.

        With `--errors coerce`, record the first invalid row in `first_board_error`, and treat invalid rows as missing.
        """
        try:
            if self._puzzles:
                return self._solve_mixed_sizes(self._puzzles, inputs)
            return self._solve_columns(self._puzzle, inputs)
        except BoardError as error:
            row = error.index
            reason = error.format_reason("label")
            can_coerce = self._should_coerce and not self.first_board_error
            if error.argument == "goal":
                reason = f"the goal in {format_value(batch.column_names.goal_column)} is invalid: {reason}"
            if row:  # Rows are not validated in order, so an earlier row may also be invalid.
                self._solve_or_raise([column[:row] for column in inputs], batch, start)
        except LimitError as error:
            row = error.index
            reason = error.format_reason("label")
            can_coerce = False
        except TypeError:
            names = filter(None, [batch.column_names.board_columns[0], batch.column_names.goal_column])
            types = " and ".join(
                f"{getattr(column, 'type', 'object')} in {format_value(name)}"
                for column, name in zip(inputs, names, strict=True)
            )
            raise TableError(f"a board must be a number, text or a list of cells, not of type {types}") from None
        table_error = TableError(reason, None if row is None else batch.get_line_number(start + row))
        if not can_coerce:
            raise table_error
        self.first_board_error = self.first_board_error or table_error
        return self._solve_or_raise(inputs, batch, start)

    def _solve_mixed_sizes(self, puzzles: PuzzleCache, inputs: list[Any]) -> _Result:
        """Solve `inputs` in groups of equal shape key, and return the result in input order."""
        shape_keys = compute_shape_keys(inputs[0], puzzles).dictionary_encode()
        groups = group_rows(np.asarray(shape_keys.indices))
        results = []
        for shape_key, indices in zip(shape_keys.dictionary.to_pylist() or [""], groups, strict=True):
            try:
                results.append(
                    self._solve_shape_group(puzzles, shape_key.encode(), [column.take(indices) for column in inputs])
                )
            except (BoardError, LimitError) as error:
                error.index = indices[error.index or 0]
                raise
        inverse_order = np.empty(len(shape_keys), np.intp)
        inverse_order[np.concatenate(groups)] = np.arange(len(shape_keys))
        # The dtype of `flips` and `lower_bound` depends on the puzzle, so every group is cast to the widest, int32.
        widened_columns = (
            [column.cast(pa.int32()) if column.type == pa.int8() else column for column in columns]
            for columns, _ in results
        )
        added_columns = [pa.concat_arrays(arrays).take(inverse_order) for arrays in zip(*widened_columns, strict=True)]
        return added_columns, np.concatenate([is_invalid for _, is_invalid in results])[inverse_order]

    def _solve_shape_group(self, puzzles: PuzzleCache, shape_key: bytes, inputs: list[Any]) -> _Result:
        try:
            puzzle = puzzles.get_puzzle(shape_key, inputs[0][:1].tolist()[0] if shape_key else None)
        except BoardError:
            if shape_key and not self.first_board_error:
                raise
            null_columns, _ = self._solve_columns(self._puzzle, [pa.nulls(len(inputs[0]))])
            if self._should_add_reasons and shape_key:
                null_columns[-1] = pa.array(
                    [_get_shape_error_reason(puzzles, shape_key, board) for board in inputs[0].tolist()], pa.string()
                )
            return null_columns, np.full(len(inputs[0]), bool(shape_key))
        return self._solve_columns(puzzle, inputs)

    def _solve_columns(self, puzzle: Puzzle, inputs: list[Any]) -> _Result:
        boards, is_invalid, reasons = self._parse_column(puzzle, inputs[0], "board")
        goals = None
        if len(inputs) > 1:
            goals, is_invalid_goal, goal_reasons = self._parse_column(puzzle, inputs[1], "goal")
            is_invalid |= is_invalid_goal
            reasons = {row: f"the goal is invalid: {reason}" for row, reason in goal_reasons.items()} | reasons
        added_columns = self._compute_results(puzzle, boards, goals)
        if self._should_add_reasons:
            added_columns.append(pa.array(map(reasons.get, range(len(boards))), pa.string()))
        return added_columns, is_invalid

    def _compute_results(self, puzzle: Puzzle, boards: Any, goals: Any) -> list[pa.Array]:
        """Return the column `flips` for `boards` and `goals`, and then `lower_bound` and `presses` if requested."""
        if not (self._should_add_bounds or self._should_add_presses):
            return [_to_arrow(puzzle.min_flips_many(boards, goals=goals))]
        solve = puzzle.solve_bounded_many if self._should_add_bounds else puzzle.solve_many
        flips, buttons, *lower_bounds = solve(boards, goals=goals, mask_format="buttons")
        columns = list(map(_to_arrow, [flips, *lower_bounds]))
        if self._should_add_presses:
            col_count = puzzle.unpack_masks([]).shape[-1]  # The button grid may differ in shape from the board.
            columns.append(_build_press_lists(columns[0], _to_arrow(buttons), col_count))
        return columns

    def _parse_column(self, puzzle: Puzzle, column: Any, argument_name: str) -> tuple[Any, Array, dict[int, str]]:
        """Return `column` with coerced values set to null, a bool array that marks them, and their reasons by row.

        The reasons are empty without `--error-column`.
        """
        boards = column
        reasons: dict[int, str] = {}
        # Coercion starts after the first invalid row, because `_solve_or_raise` needs that row's error.
        should_coerce = self.first_board_error is not None
        is_packed = self._has_packed_goals if argument_name == "goal" else self._has_packed_boards
        if is_packed:
            try:
                boards = parse_packed(
                    column, self.request.grid, should_coerce, reasons if self._should_add_reasons else None
                )
            except BoardError as error:
                error.argument = argument_name
                raise
        if not should_coerce:
            return boards, np.zeros(len(column), bool), reasons
        if self._should_add_reasons:
            reasons |= {row: reason for row, reason in enumerate(puzzle.validate_many(boards).tolist()) if reason}
        # With `goals=boards`, each board is parsed but needs no search.
        is_unparsed = get_null_mask(puzzle.min_flips_many(boards, goals=boards, errors="coerce"))
        return set_nulls(boards, is_unparsed), is_unparsed & ~get_null_mask(column), reasons


def _get_shape_error_reason(puzzles: PuzzleCache, shape_key: bytes, board: object) -> str | None:
    """Return the reason why no puzzle has the `shape_key` of `board`, or None if one has."""
    try:
        puzzles.get_puzzle(shape_key, board)
    except BoardError as error:
        return error.reason
    return None


def _get_column(batch: Batch, name: str | None, request: LabelRequest) -> Any:
    if name is None:
        return None
    if name in request.partition_values:
        return pa.repeat(request.partition_values[name], len(batch.record_batch))
    return batch.get_column(name)


def _filter_rows(record_batch: pa.RecordBatch, should_keep: pa.Array) -> pa.RecordBatch:
    try:
        return record_batch.filter(should_keep)
    except pa.ArrowNotImplementedError:  # Arrow cannot filter string views, but can slice any type.
        return concat_batches(
            [record_batch.slice(0, 0), *(record_batch.slice(row, 1) for row in np.flatnonzero(should_keep))]
        )


def _to_arrow(column: Any) -> pa.Array:
    """Return `column` as an Arrow array. An object array must hold lists of button indices."""
    if isinstance(column, pa.Array):
        return column
    return pa.array(column, pa.large_list(pa.int32()) if column.dtype == object else None)


def _build_press_lists(flips: pa.Array, buttons: pa.Array, col_count: int) -> pa.Array:
    """Return `buttons` with each index as [row, col]. A list is null where `flips` is null or IMPOSSIBLE."""
    positions = np.column_stack(np.divmod(np.asarray(buttons.values), col_count)).ravel()
    pairs = pa.ListArray.from_arrays(np.arange(0, len(positions) + 1, 2), positions)
    has_no_solution = pc.equal(flips, IMPOSSIBLE).fill_null(True)
    return pa.ListArray.from_arrays(np.asarray(buttons.offsets), pairs, mask=has_no_solution)


def _find_mismatches(check_values: Any, minima: pa.Array) -> pa.Array:
    """Return a bool array of where `check_values` differ from `minima`. A null is correct if no minimum exists."""
    if not isinstance(check_values, pa.Array):
        check_values = pa.array([None if value is None else str(value) for value in check_values.tolist()], pa.string())
    texts = format_as_text(check_values).fill_null("").dictionary_encode()
    expected = pa.array(map(_parse_check_value, texts.dictionary.to_pylist()), pa.float64()).take(texts.indices)
    has_no_minimum = pc.equal(minima, IMPOSSIBLE).fill_null(True)
    is_correct = pc.if_else(expected.is_null(), has_no_minimum, pc.equal(expected, minima).fill_null(False))
    return pc.invert(is_correct)


def _parse_check_value(text: str) -> float | None:
    """Return the number in `text`, None if it is blank, or `_INVALID_CHECK_VALUE` if it is not a number."""
    if text.strip().lower() == "impossible":
        return IMPOSSIBLE
    try:
        return float(text) if text.strip() else None
    except ValueError:
        return _INVALID_CHECK_VALUE
