"""Runs a plan on aligned columns, block by block and optionally on threads, and reparses the rows that kernels reject.

The command line computes flips without NumPy, so only the slow paths import NumPy.
"""

from collections.abc import Iterator
from time import perf_counter
from typing import TYPE_CHECKING

from .._io.columns import Block, Column, iter_aligned_blocks
from .._io.columns.misparsed_text import MisparsedTextDetector, reject_press_lists
from .._io.messages import add_error_index
from .._model.grid import ButtonGrid
from .._threads import run_in_threads
from .._types import Array, Buffer
from ..errors import BoardError, LimitError
from .plan import Plan

if TYPE_CHECKING:
    from .._kernels.interface import BoardSource

_MIN_SECONDS_PER_THREAD = 5e-4


def fill_fields(
    plan: Plan,
    columns: list[Column],
    fields: list[Array],
    threads: int | None,
    should_coerce: bool,
    reasons: dict[int, str] | None = None,
) -> "Array | None":
    """Write the results of `plan` on `columns` into `fields`. Return the null mask, or None if no row is null.

    If `columns[0]` is an iterator, `fields` are resized as it is read. If `reasons` is given, it receives the
    reason for each invalid board, keyed by row.
    """
    runner = _BlockRunner(plan, columns, fields, threads, should_coerce, reasons)
    tasks = runner.iter_tasks()
    start_time = perf_counter()
    if first_task := next(tasks, None):
        runner.process_block(first_task)
    if first_task and len(first_task[0]) != columns[0].length:
        # The duration of the first block determines the thread count for the remaining blocks.
        remaining_block_count = (columns[0].length or 0) // len(first_task[0]) - 1
        thread_count = runner.choose_thread_count(remaining_block_count, perf_counter() - start_time)
        run_in_threads(runner.process_block, tasks, thread_count)
    return runner.collect_null_mask()


class _BlockRunner:
    """The state of one `fill_fields` call: the null masks and errors of the processed blocks."""

    def __init__(
        self,
        plan: Plan,
        columns: list[Column],
        fields: list[Array],
        threads: int | None,
        should_coerce: bool,
        reasons: dict[int, str] | None,
    ) -> None:
        self._plan = plan
        self._columns = columns
        self._fields = fields
        self._threads = threads
        self._should_coerce = should_coerce
        self._reasons = reasons
        self._null_masks: list[tuple[range, Array]] = []
        self._errors: dict[tuple[int, int], BoardError] = {}  # The key is (row, column index).
        # An iterator cannot be read twice, so `iter_tasks` scans each of its blocks for misparsed text.
        self._detector = MisparsedTextDetector(plan.codecs[0].grid) if columns[0].length is None else None

    def iter_tasks(self) -> Iterator[tuple[range, list[Block]]]:
        """Yield `(rows, blocks)`, with a block for each column. Stop after an error, unless `should_coerce` is set."""
        start = 0
        for blocks in iter_aligned_blocks(self._columns, self._plan.boards_per_block):
            stop = start + blocks[0].length
            if self._detector:
                self._detector.scan_block(blocks[0])
                for field in self._fields:
                    field.resize((stop, *field.shape[1:]), refcheck=False)
            yield range(start, stop), blocks
            if self._errors and not self._should_coerce:
                return
            start = stop

    def choose_thread_count(self, block_count: int, seconds_per_block: float) -> int:
        """Return the number of threads for `block_count` blocks that each take `seconds_per_block`."""
        if block_count <= 1 or self._plan.has_own_threads:
            return 1
        max_thread_count = (
            block_count if self._threads else int(block_count * seconds_per_block / _MIN_SECONDS_PER_THREAD)
        )
        return max(min(self._plan.solver.get_thread_count(self._threads), max_thread_count, block_count), 1)

    def process_block(self, task: tuple[range, list[Block]]) -> None:
        """Write the results for the rows of `task` into the fields, and record their null mask."""
        rows, blocks = task
        fields = [field[rows.start : rows.stop] for field in self._fields]
        sources = [blocks[index].make_source(codec) for index, codec in enumerate(self._plan.codecs)]
        null_mask = _merge_null_masks(blocks[0].is_missing, blocks[-1].is_missing)
        if (rejected := self._run_plan(sources, fields, null_mask, rows)) is not None:
            null_mask = self._reparse_rejected(rows, blocks, fields, rejected)
        if null_mask is not None and null_mask.any():
            self._null_masks.append((rows, null_mask))

    def _reparse_rejected(
        self, rows: range, blocks: list[Block], fields: list[Array], rejected: Buffer
    ) -> "Array | None":
        """Parse the `rejected` rows in Python, and write their results into `fields`. Return the block's null mask."""
        import numpy as np

        from .._io.columns.reparse import parse_block

        codecs = self._plan.codecs
        rejected = np.frombuffer(rejected, bool)
        if len(blocks) == 1 and blocks[0].is_missing is not None and not (rejected > blocks[0].is_missing).any():
            return blocks[0].is_missing  # Only null rows were rejected.
        has_reasons = self._reasons is not None
        parsed_blocks = [
            parse_block(block, codec, self._should_coerce, has_reasons)
            for block, codec in zip(blocks, codecs, strict=True)
        ]
        if self._reasons is not None:
            self._reasons.update({rows[row]: reason for row, reason in parsed_blocks[0].reasons.items()})
        for index, parsed_block in enumerate(parsed_blocks):
            if parsed_block.first_error:
                self._errors[rows[parsed_block.first_error.index or 0], index] = parsed_block.first_error
        null_mask = parsed_blocks[0].null_mask | parsed_blocks[-1].null_mask
        retry_rows = np.flatnonzero(rejected > null_mask)
        if len(retry_rows) and (self._should_coerce or not self._errors):
            retry_fields = self._plan.allocate_fields(len(retry_rows))
            sources = [
                codec.make_source(parsed_block.boards[retry_rows])
                for parsed_block, codec in zip(parsed_blocks, codecs, strict=True)
            ]
            self._run_plan(sources, retry_fields, None, retry_rows + rows.start)
            for field, retry_field in zip(fields, retry_fields, strict=True):
                field[retry_rows] = retry_field
        return null_mask

    def _run_plan(
        self, sources: "list[BoardSource]", fields: list[Array], is_skipped: "Array | None", rows: "range | Array"
    ) -> Buffer:
        """Return the result of `Plan.run`. Replace the `index` of a LimitError with `rows[index]`."""
        try:
            return self._plan.run(sources, fields, is_skipped, self._threads)
        except LimitError as error:
            error.index = int(rows[error.index or 0])
            raise

    def collect_null_mask(self) -> "Array | None":
        """Return the column's null mask, or None if no row is null.

        Raise BoardError for misparsed text and for press lists passed as masks. Unless `should_coerce` is set, raise
        BoardError for the first invalid row too.
        """
        if self._errors:
            grids = [codec.grid for codec in self._plan.codecs]
            for column_index in sorted({column_index for _, column_index in self._errors}):
                (self._detector or MisparsedTextDetector(grids[column_index])).check_column(self._columns[column_index])
                if column_index and type(grids[column_index]) is ButtonGrid:
                    reject_press_lists(self._columns[column_index], grids[column_index])
            if not self._should_coerce:
                row, column_index = min(self._errors)
                raise add_error_index(self._errors[row, column_index], row, grids[column_index].argument_name)
        if not self._null_masks:
            return None
        import numpy as np

        null_mask = np.zeros(len(self._fields[0]), bool)
        for rows, block_null_mask in self._null_masks:
            null_mask[rows.start : rows.stop] = block_null_mask
        return null_mask


def _merge_null_masks(first: "Array | None", second: "Array | None") -> "Array | None":
    """Return the union of `first` and `second`, where None means that no row is null."""
    if first is None or second is None or first is second:
        return second if first is None else first
    merged_mask: Array = first | second
    return merged_mask
