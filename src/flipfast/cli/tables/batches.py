"""The types that the readers, `Labeller` and the writers exchange."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ... import BoardError
from ..._io.board import check_label_order
from ..._io.messages import format_count, format_value
from ..._model.grid import Grid

DELIMITER_BY_SUFFIX = {".csv": ",", ".tsv": "\t"}


class TableError(Exception):
    """An invalid table. `line_number` is None if unknown, and is the row number in Parquet."""

    def __init__(self, reason: str, line_number: int | None = None) -> None:
        super().__init__(reason)
        self.line_number = line_number


class FileFormat(NamedTuple):
    suffix: str
    is_gzipped: bool = False
    is_default: bool = False  # True if no file suffix selected the format, as for stdout.

    @property
    def is_parquet(self) -> bool:
        return self.suffix == ".parquet"


class ColumnNames(NamedTuple):
    """The names of the input columns, as the table spells them."""

    board_columns: list[str]  # One column of boards, or one column for each cell.
    goal_column: str | None
    check_column: str | None


class LabelRequest(NamedTuple):
    """The options of `label` that the readers need."""

    board_column: str  # With --cells, the column of the first cell.
    last_cell_column: str | None
    goal_column: str | None
    check_column: str | None
    added_columns: list[str]
    max_rows: int  # The maximum number of rows in one solver call.
    grid: Grid
    is_na_valid_board: bool  # If False, NA is a missing value in CSV and TSV.
    output_format: FileFormat = FileFormat(".csv")
    partition_values: Mapping[str, str] = {}  # Columns from `key=value` directory names.
    key_presence: dict[str, bool] | None = None  # For a directory: whether any part has each requested JSON key.

    @property
    def column_names(self) -> list[str]:
        return list(
            dict.fromkeys(filter(None, [self.board_column, self.last_cell_column, self.goal_column, self.check_column]))
        )

    def check_name_conflicts(self, names: Iterable[str], line_number: int | None) -> None:
        """Raise TableError if any of the table's column `names` is also in `added_columns`."""
        for name in names:
            if any(is_same_name(name, added_name) for added_name in self.added_columns):
                hint = ""
                if is_same_name(name, self.added_columns[0]):
                    hint = "; pass --name to choose another name for the added column"
                    if self.check_column is None:
                        hint += f", or --check {name} to verify it"
                raise TableError(f"the table already has a column {format_value(name)}{hint}", line_number)

    def find_columns(self, names: Sequence[str], line_number: int | None) -> ColumnNames:
        known_names = [*names, *(key for key in self.partition_values if key not in names)]
        if self.last_cell_column is None:
            board_columns = [_find_column(self.board_column, names, "--column or --cells", line_number)]
        else:
            first_index, last_index = (
                names.index(_find_column(name, names, "--cells", line_number))
                for name in (self.board_column, self.last_cell_column)
            )
            board_columns = [
                _find_column(name, names, "--cells", line_number) for name in names[first_index : last_index + 1]
            ]
            self._check_cell_columns(board_columns, line_number)
        goal_column, check_column = (
            None if name is None else _find_column(name, known_names, option, line_number)
            for name, option in [(self.goal_column, "--goal"), (self.check_column, "--check")]
        )
        self.check_name_conflicts(known_names, line_number)
        if len(set(names)) < len(names) and self.output_format.suffix not in DELIMITER_BY_SUFFIX:
            duplicate_name = max(names, key=names.count)
            raise TableError(
                f"several columns are named {format_value(duplicate_name)}, which only CSV and TSV support"
            )
        return ColumnNames(board_columns, goal_column, check_column)

    def _check_cell_columns(self, names: list[str], line_number: int | None) -> None:
        if len(names) != self.grid.cell_count:
            span = (
                f"{format_count(len(names), 'column')} from {format_value(self.board_column)} "
                f"to {format_value(self.last_cell_column)}"
            )
            raise TableError(
                f"the table has {span}, but a {self.grid} board has {self.grid.cell_count} cells", line_number
            )
        try:
            check_label_order(names)
        except BoardError as error:
            raise TableError(error.format_reason("label"), line_number) from None


def is_same_name(name: str, other: str) -> bool:
    return name.strip().casefold() == other.strip().casefold()


def _find_column(requested_name: str, names: Sequence[str], option: str, line_number: int | None) -> str:
    """Return the one item of `names` that equals `requested_name`, exactly or else by `is_same_name`."""
    matches = [name for name in names if name == requested_name] or [
        name for name in names if is_same_name(name, requested_name)
    ]
    if len(matches) > 1:
        raise TableError(f"{len(matches)} columns are named {format_value(requested_name)}", line_number)
    if not matches:
        raise TableError(
            f"no column is named {format_value(requested_name)}; {option} must be one of {format_value(names)}",
            line_number,
        )
    return matches[0]


class Batch(NamedTuple):
    """Consecutive rows of a table. Every reader yields at least one batch, which may be empty."""

    record_batch: pa.RecordBatch
    column_names: ColumnNames
    get_column: Callable[[str], Any]  # Returns an Arrow array, or a masked object array of JSON values.
    get_line_number: Callable[[int], int]
    # If True, `record_batch` is one column of source text that is already in the output format.
    is_verbatim: bool = False
    writer_options: Mapping[str, Any] = {}  # Set by the reader to preserve the layout of the input.


LabelledBatches = Iterator[tuple[Batch, dict[str, pa.Array]]]  # Each batch, and its added columns by name.


def concat_batches(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    columns = [pa.concat_arrays(parts) for parts in zip(*(batch.columns for batch in batches), strict=True)]
    return pa.record_batch(columns, schema=batches[0].schema)
