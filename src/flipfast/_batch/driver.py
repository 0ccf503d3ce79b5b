"""Reads the input containers of one call as columns, runs its operation, and returns the same container type."""

from functools import partial
from typing import Any

import numpy as np

from .._io.arguments import check_integer, check_masks
from .._io.board import is_integer, read_board
from .._io.columns import Column, make_constant_column, make_packed_column
from .._io.libraries import DeferredCall, get_adapter, numpy
from .._io.messages import format_value, make_length_error
from .._io.variable_fields import encode_buttons, encode_reasons, encode_text
from .._linalg.outputs import Encoding
from .._model.grid import ButtonGrid, Grid, PressListGrid
from .._solver import Solver
from .._types import Array
from ..errors import Advice, BoardError, LimitError
from .blocks import fill_fields
from .fast_paths import FastPathCache
from .operation import Operation
from .plan import Plan

_WIDE_MASK_ADVICE = Advice(python='Pass mask_format="buttons", or pass a NumPy array or a list to get masks as cells')


class Driver:
    """Runs one puzzle's calls on many boards. Caches the plan and the fast paths of each operation."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self._plans: dict[Operation, Plan] = {}
        self._fast_paths = FastPathCache()

    def __reduce__(self) -> tuple[Any, ...]:
        return Driver, (self.solver,)

    def get_plan(self, operation: Operation) -> Plan:
        return self._plans.get(operation) or self._plans.setdefault(operation, Plan(self.solver, operation))

    def run_operation(
        self,
        operation: Operation,
        inputs: tuple[Any, ...],
        threads: int | None = None,
        errors: str = "raise",
        out: Any = None,
    ) -> list[Any]:
        """Return a container for each of `operation.field_names`. `inputs` are the boards and an optional operand."""
        if threads is not None:
            threads = check_integer("threads", threads, 1)
        if errors == "raise" and out is None:
            for fast_path in self._fast_paths.by_operation.get(operation, ()):
                if fields := fast_path(inputs):
                    return fields
        if errors not in ("raise", "coerce"):
            raise ValueError(f"errors must be 'raise' or 'coerce', not {format_value(errors)}")

        plan = self.get_plan(operation)
        adapters = list(map(get_adapter, inputs))
        # Only NumPy containers hold arrays of cells, so an operation with `cell_shape` always returns NumPy.
        adapter = numpy if operation.cell_shape else adapters[0]
        if adapter is numpy:
            return self._run_on_numpy(plan, inputs, adapters, threads, errors == "coerce", out)
        if out is not None:
            raise TypeError(f"out= requires boards as a NumPy array or a list, not {type(inputs[0]).__name__}")
        if operation.has_board_output and not (operation.encoding or plan.result_codec.grid.fits_uint64):
            if operation.output:
                raise LimitError("a result column is limited to masks of up to 64 bits", advice=(_WIDE_MASK_ADVICE,))
            plan = self.get_plan(operation.with_encoding(Encoding.TEXT))
        if isinstance(inputs[0], adapter.DEFERRED_TYPES):
            return self._defer_call(plan, inputs, adapters, threads, errors)
        columns = _read_columns(plan, inputs, adapters)
        fields = plan.allocate_fields(columns[0].length or 0)
        null_mask = _compute_fields(plan, columns, fields, threads, errors == "coerce")
        return [
            adapter.wrap_field(inputs[0], field, null_mask, name)
            for name, field in zip(operation.field_names, fields, strict=True)
        ]

    def run_packed(self, operation: Operation, boards: Array) -> list[Array]:
        """Return the fields of `operation` for `boards`, which are in the layout of the solver's codec."""
        plan = self.get_plan(operation)
        fields = plan.allocate_fields(len(boards))
        fill_fields(plan, [make_packed_column(boards, boards.itemsize)], fields, None, False)
        return fields

    def _run_on_numpy(
        self,
        requested_plan: Plan,
        inputs: tuple[Any, ...],
        adapters: list[Any],
        threads: int | None,
        should_coerce: bool,
        out: Any,
    ) -> list[Any]:
        """Return the fields of `requested_plan` as NumPy arrays, or `[out]`. Cache a fast path if one applies."""
        columns = _read_columns(requested_plan, inputs, adapters)
        board_column = columns[0]
        plan = self._select_output_plan(board_column, requested_plan)
        is_masked = should_coerce or any(map(numpy.is_masked, inputs))
        if out is not None:
            if is_masked or any(adapter is not numpy for adapter in adapters):
                raise TypeError('out= cannot hold missing results, so it requires unmasked arrays and errors="raise"')
            numpy.check_out_array(out, plan.dtypes[0], board_column, inputs)
        is_in_place = out is not None and out.flags.c_contiguous
        fields = [out.reshape(-1)] if is_in_place else plan.allocate_fields(board_column.length or 0)
        first_field = fields[0]  # `_compute_fields` may resize this array in place, and replace `fields[0]`.
        null_mask = _compute_fields(plan, columns, fields, threads, should_coerce)

        if out is not None:
            if null_mask is not None:
                index = int(null_mask.argmax())
                raise BoardError(f"row {index} is empty text, and out= cannot hold a missing result", index)
            if not is_in_place:
                out[:] = fields[0]
            return [out]
        if null_mask is None and is_masked:
            null_mask = np.zeros(len(first_field), bool)
        elif null_mask is None and board_column.length and not board_column.shape:
            self._fast_paths.add_fast_path(requested_plan.operation, plan, inputs, columns)
        fields = [numpy.wrap_field(inputs[0], field, null_mask, "") for field in fields]
        if board_column.shape:
            return [field.reshape(*board_column.shape, *field.shape[1:]) for field in fields]
        return fields

    def _select_output_plan(self, column: Column, plan: Plan) -> Plan:
        """Return `plan`, or its variant that outputs cells if `column` holds cells or a result exceeds 64 bits."""
        operation = plan.operation
        grid = plan.result_codec.grid
        shape = column.cell_shape if operation.uses_input_layout else None
        if operation.cell_shape or operation.encoding or not operation.has_board_output:
            return plan
        if shape is None and grid.fits_uint64:
            return plan
        cell_shape = (grid.cell_count,) if shape and len(shape) == 1 else grid.shape
        return self.get_plan(operation._replace(cell_shape=cell_shape))

    def _defer_call(
        self, plan: Plan, inputs: tuple[Any, ...], adapters: list[Any], threads: int | None, errors: str
    ) -> list[Any]:
        """Return a deferred polars or Dask column for each field of `plan`."""
        adapter = adapters[0]
        constants = tuple(filter(is_integer, inputs[1:]))
        deferred_inputs = inputs[: len(inputs) - len(constants)]
        if not (
            adapters[len(deferred_inputs) - 1] is adapter and isinstance(deferred_inputs[-1], adapter.DEFERRED_TYPES)
        ):
            argument_name = plan.codecs[1].grid.argument_name
            type_name = type(deferred_inputs[-1]).__name__
            raise TypeError(
                f"boards is a deferred column, so {argument_name}s must be a deferred column or one integer, not "
                f"{type_name}"
            )
        for constant in constants:
            _make_constant_operand(plan, constant)  # Raise for an invalid constant now, not when the query runs.
        operation = plan.operation._replace(uses_input_layout=False)
        run_eagerly = partial(self._run_on_partition, operation, constants, threads, errors)
        grids = [codec.grid for codec in plan.codecs[: len(deferred_inputs)]]
        dtypes = list(plan.dtypes)
        if operation.encoding:
            dtypes[operation.board_field_index] = operation.encoding
        fields: list[Any] = adapter.defer_call(
            DeferredCall(run_eagerly, grids, operation.field_names, dtypes), list(deferred_inputs)
        )
        return fields

    def _run_on_partition(
        self,
        operation: Operation,
        constants: tuple[int, ...],
        threads: int | None,
        errors: str,
        *columns: Any,
        default_thread_count: int | None = None,
    ) -> list[Any]:
        """Run `operation` on one materialised partition of the deferred `columns`, followed by `constants`."""
        return self.run_operation(operation, columns + constants, threads or default_thread_count, errors)


def _compute_fields(
    plan: Plan, columns: list[Column], fields: list[Any], threads: int | None, should_coerce: bool
) -> "Array | None":
    """Call `fill_fields`, and then replace the field of boards or masks with its encoding, if `plan` has one."""
    encoding = plan.operation.encoding
    if encoding is Encoding.REASONS:
        reasons: dict[int, str] = {}
        fill_fields(plan, columns, fields, threads, True, reasons)
        fields[0], is_valid_or_missing = encode_reasons(reasons, len(fields[0]))
        return is_valid_or_missing
    null_mask = fill_fields(plan, columns, fields, threads, should_coerce)
    if encoding:
        index = plan.operation.board_field_index
        if null_mask is not None:  # A null row holds unspecified bytes.
            fields[index][null_mask] = np.zeros((), fields[index].dtype)
        encode = encode_buttons if encoding is Encoding.BUTTONS else encode_text
        fields[index] = encode(fields[index], plan.result_codec, plan.solver.get_thread_count(threads))
    return null_mask


def _read_columns(plan: Plan, inputs: tuple[Any, ...], adapters: list[Any]) -> list[Column]:
    """Return a column for each of `inputs`. Raise ValueError if their shapes or pandas indexes differ."""
    boards = adapters[0].read_column(inputs[0], plan.codecs[0].grid)
    if len(inputs) == 1:
        return [boards]
    if is_integer(inputs[1]):
        return [boards, _make_constant_operand(plan, inputs[1])]
    operand_grid = plan.codecs[1].grid
    columns = [boards.with_length(), _read_operand_column(inputs[1], adapters[1], operand_grid)]
    shapes = [column.shape or (column.length or 0,) for column in columns]
    if shapes[0] != shapes[1]:
        raise make_length_error(operand_grid, *shapes)
    if all(hasattr(container, "axes") for container in inputs) and not inputs[0].index.equals(inputs[1].index):
        name = operand_grid.argument_name
        raise ValueError(f"the boards and the {name}s have different indexes; align them, or pass {name}s.to_numpy()")
    return columns


def _read_operand_column(values: Any, adapter: Any, grid: Grid) -> Column:
    """Return `values`, which are goals, masks or buttons of `grid`, as a column of known length."""
    if isinstance(values, str | bytes):
        if isinstance(grid, PressListGrid):
            raise TypeError(f"press_lists must have a list for each board, not text: {format_value(values)}")
        raise TypeError(
            f"a single {grid.argument_name} for all boards must be an integer, not text: {format_value(values)}"
        )
    if type(grid) is ButtonGrid:
        check_masks(values, grid)
    try:
        column: Column = adapter.read_column(values, grid)
    except BoardError as error:  # `read_column` reports every argument as "board".
        raise error.replace_fields(argument=grid.argument_name, location=f"in the {grid.argument_name}s, ") from None
    except TypeError as error:
        raise TypeError(f"in the {grid.argument_name}s, {error}") from None
    return column.with_length()


def _make_constant_operand(plan: Plan, value: int) -> Column:
    """Validate `value` as the operand of `plan`, and return a column that repeats it."""
    codec = plan.codecs[1]
    return make_constant_column(codec.from_integers([read_board(value, codec.grid)]))
