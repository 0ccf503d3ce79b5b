"""Caches compiled fast paths for small calls, in which selecting readers and kernels takes longer than solving.

A fast path handles one operation on one format of arrays or lists. It returns exactly what the general path would, or
None if the inputs have another format or a kernel rejects any row. The cache therefore never affects a result.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

import numpy as np

from .._io.columns import Column, iter_aligned_blocks
from .._io.columns.objects import estimate_object_bytes
from .._model.grid import PressListGrid
from .._types import Array
from .operation import Operation
from .plan import Plan

FastPath: TypeAlias = Callable[[tuple[Any, ...]], "list[Array] | None"]

# Fast paths are limited to small calls, because the driver repeats the whole call if a fast path returns None.
_MAX_INPUT_BYTES = 1 << 20
_MAX_NANOSECONDS = 2e5
_MAX_FORMATS = 8


class FastPathCache:
    def __init__(self) -> None:
        # The driver iterates over these tuples itself, because a method call would add 10% to a small call.
        self.by_operation: dict[Operation, tuple[FastPath, ...]] = {}
        self._by_format: dict[Operation, dict[Hashable, FastPath]] = {}

    def add_fast_path(self, operation: Operation, plan: Plan, inputs: tuple[Any, ...], columns: list[Column]) -> None:
        """Cache a fast path for the format of `inputs`, which the general path has just solved with `plan`."""
        if fast_path := _make_fast_path(plan, inputs, columns):
            input_format = tuple(
                list if type(container) is list else (container.dtype, container.shape[1:]) for container in inputs
            )
            # Other threads may be reading the previous dict, so it is replaced and not mutated.
            previous_paths = self._by_format.get(operation, {})
            fast_paths = (previous_paths if len(previous_paths) < _MAX_FORMATS else {}) | {input_format: fast_path}
            self._by_format[operation] = fast_paths
            self.by_operation[operation] = tuple(fast_paths.values())


def _make_fast_path(plan: Plan, inputs: tuple[Any, ...], columns: list[Column]) -> "FastPath | None":
    """Compile `plan` for the format of `inputs`. Return None unless `inputs` are small, plain arrays or lists."""
    if plan.has_own_threads or plan.solver.grid.has_digit_symbols:
        return None
    if plan.operation.encoding or plan.operation.operand_type is PressListGrid:
        return None
    row_bytes = 0
    for container, codec in zip(inputs, plan.codecs, strict=True):
        if type(container) is list:
            row_bytes += estimate_object_bytes(codec.grid)
        elif type(container) is np.ndarray and container.dtype.kind != "O" and container.ndim:
            row_bytes += container[:1].nbytes
        else:
            return None
    max_rows = min(_MAX_INPUT_BYTES // max(row_bytes, 1), int(_MAX_NANOSECONDS / plan.nanoseconds_per_board))
    if len(inputs[0]) > max_rows:
        return None
    blocks = next(iter_aligned_blocks(columns, max_rows))
    readers = [block.get_reader(codec) for block, codec in zip(blocks, plan.codecs, strict=True)]
    if not all(readers):
        return None
    empty_inputs = [container[:0].copy() for container in inputs]
    runner = plan.get_single_kernel() or plan.run
    return plan.solver.kernels.make_fast_path(
        empty_inputs, max_rows, readers, runner, plan.dtypes, plan.operation.has_flips_output
    )
