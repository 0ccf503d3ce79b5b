"""Reading and writing of JSON Lines and JSON arrays. Each record keeps its source text, so no value changes."""

import json
import pickle
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from math import log2
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

import pyarrow as pa

from ..._io.files.line_breaks import count_lines
from ..._io.messages import format_value
from ..._types import Array
from .batches import DELIMITER_BY_SUFFIX, Batch, ColumnNames, LabelledBatches, LabelRequest, TableError, is_same_name
from .boards import make_object_column
from .formatting import format_as_json, format_columns, format_json_members, get_bytes, join_strings
from .text import ROW_TOO_LONG_MESSAGE, TextBuffer

_decode_json = json.JSONDecoder().raw_decode
_MAX_SPOOL_MEMORY_BYTES = 1 << 24
_SEPARATOR = re.compile(r"[ \t\r\n]*")
_LIST_SEPARATOR = re.compile(r"[ \t\r\n]*,?[ \t\r\n]*")
_MEMBER_SEPARATOR = re.compile(r"[ \t\r\n,:]*")
_LINE_BREAK = re.compile(r"[\r\n][ \t\r\n]*")  # Cannot match inside a JSON string.


class _Record(NamedTuple):
    values: dict[str, Any]
    text: str
    chunk: tuple[str, int]  # The text that contains the record, and the number of its first line.
    start: int

    @property
    def line_number(self) -> int:
        text, first_line_number = self.chunk
        return first_line_number + count_lines(text[: self.start])


def read_batches(buffer: TextBuffer, request: LabelRequest, allow_empty: bool) -> Iterator[Batch]:
    _skip_whitespace(buffer)
    if not (buffer.text or allow_empty):
        raise TableError("the file is empty")
    chunks = _iter_record_chunks(buffer)
    with SpooledTemporaryFile(_MAX_SPOOL_MEMORY_BYTES) as spool:
        samples, first_chunks = _scan_keys(chunks, request, spool)
        column_names = None
        checked_keys: set[str] = set()
        for records in chain(first_chunks, chunks):
            for record in records:
                if not record.values.keys() <= checked_keys:
                    request.check_name_conflicts(record.values, record.line_number)
                    checked_keys.update(record.values)
            column_names = column_names or _find_columns(list(samples), request, records[0].line_number)
            yield _make_batch(records, samples, column_names, request)
    if column_names is None:
        samples = dict.fromkeys(request.column_names)
        yield _make_batch(
            [], samples, ColumnNames([request.board_column], request.goal_column, request.check_column), request
        )


def _scan_keys(
    chunks: Iterator[list[_Record]], request: LabelRequest, spool: IO[bytes]
) -> tuple[dict[str, Any], Iterator[list[_Record]]]:
    """Read `chunks` until every key in `request` has appeared: Spark and BigQuery omit keys whose value is null.

    Return a sample value for each key, and the chunks that were read. All but the last are stored in `spool`.
    """
    samples: dict[str, Any] = {}
    spooled_count = 0
    last_chunks = []
    for records in chunks:
        for record in records:
            if record.values.keys() <= samples.keys():
                continue
            # The record with the most keys defines the order of the cell keys, because other records may omit some.
            if request.last_cell_column is not None:
                samples = max(samples, record.values, key=len) | samples
            samples |= {key: value for key, value in record.values.items() if samples.get(key) is None}
        if not _find_absent_keys([*samples, *request.partition_values], request):
            last_chunks = [records]
            break
        pickle.dump(records, spool)
        spooled_count += 1
    spool.seek(0)
    return samples, chain((pickle.load(spool) for _ in range(spooled_count)), last_chunks)


def _find_absent_keys(names: list[str], request: LabelRequest) -> list[str]:
    return [key for key in request.column_names if not any(is_same_name(key, name) for name in names)]


def _find_columns(names: list[str], request: LabelRequest, line_number: int) -> ColumnNames:
    """Resolve `request` against `names`. In a directory, an absent key is a null column; update `key_presence`."""
    if request.key_presence is None:
        return request.find_columns(names, line_number)
    absent_keys = _find_absent_keys([*names, *request.partition_values], request)
    for key in request.column_names:
        request.key_presence[key] = request.key_presence.get(key, False) or key not in absent_keys
    if request.board_column in absent_keys and request.last_cell_column in absent_keys:
        request = request._replace(last_cell_column=None)
    return request.find_columns(names + absent_keys, line_number)


def _iter_record_chunks(buffer: TextBuffer) -> Iterator[list[_Record]]:
    is_array = buffer.text.startswith("[")
    buffer.take_text(int(is_array))
    while True:
        records, pending_error = _take_records(buffer, _LIST_SEPARATOR if is_array else _SEPARATOR)
        if records:
            yield records
        elif not buffer.read_more():
            break
    if is_array and buffer.text.lstrip().startswith("]"):
        buffer.take_text(buffer.text.index("]") + 1)
        pending_error = TableError("unexpected text after the list of records", buffer.line_number)
    elif is_array:
        raise pending_error
    _skip_whitespace(buffer)
    if buffer.text:
        raise pending_error


def _skip_whitespace(buffer: TextBuffer) -> None:
    while not buffer.text.strip() and buffer.read_more():
        pass
    buffer.take_text(len(buffer.text) - len(buffer.text.lstrip()))


def _skip_separator(separator: re.Pattern[str], text: str, start: int) -> int:
    """Return the offset in `text` after the match of `separator` at `start`."""
    match = separator.match(text, start)
    return match.end() if match else start


def _take_records(buffer: TextBuffer, separator: re.Pattern[str]) -> tuple[list[_Record], TableError]:
    """Remove and return the complete records of `buffer`, and the error to raise if the rest stays unparsable."""
    text = buffer.text
    chunk = (text, buffer.line_number)
    end = 0
    records: list[_Record] = []
    while True:
        start = _skip_separator(separator, text, end)
        try:
            values, stop = _decode_json(text, start)
        except json.JSONDecodeError as error:
            excerpt = text[error.pos : error.pos + 20]
            detail = (
                f"{error.msg.removesuffix(' at').lower()} at {format_value(excerpt)}"
                if excerpt
                else "unexpected end of file"
            )
            reason = f"the record that starts here is not JSON: {detail}"
            if not buffer.is_at_end and (error.msg.startswith("Unterminated") or len(excerpt) < 20):
                # The record is truncated, which is an error only if `buffer` cannot grow.
                reason = ROW_TOO_LONG_MESSAGE
            break
        except RecursionError:
            raise TableError("the record is nested too deeply", buffer.get_line_number(start)) from None
        if not isinstance(values, dict):
            reason = f'expected a record such as {{"board": ...}}, not {format_value(values)}'
            break
        records.append(_Record(values, text[start:stop], chunk, start))
        end = stop
    line_number = buffer.get_line_number(start)
    buffer.take_text(end)
    return records, TableError(reason, line_number)


def _to_csv_fields(record: _Record) -> dict[str, str | None]:
    """Return the values of `record` as CSV fields. Only strings and nulls are decoded, so 1.10 stays 1.10."""
    text = record.text
    end = 1
    fields = {}
    while text[start := _skip_separator(_MEMBER_SEPARATOR, text, end)] != "}":
        name, end = _decode_json(text, start)
        start = _skip_separator(_MEMBER_SEPARATOR, text, end)
        value, end = _decode_json(text, start)
        fields[name] = value if isinstance(value, str | None) else _LINE_BREAK.sub("", text[start:end])
    return fields


def _infer_type(values: list[Any], prefer_unsigned: bool = False) -> pa.DataType:
    """Return an Arrow type that holds all JSON `values`. pyarrow's inference would convert true to 1.0."""
    values = [value for value in values if value is not None]
    value_types = set(map(type, values))
    if value_types == {int}:
        return pa.uint64() if min(values) >= 0 and (prefer_unsigned or max(values) >= 2**63) else pa.int64()
    if value_types == {list}:
        return pa.list_(_infer_type(list(chain.from_iterable(values))))
    if value_types == {dict}:
        keys = dict.fromkeys(chain.from_iterable(values))
        if not keys:
            raise ValueError("Parquet cannot represent an empty object")
        return pa.struct({key: _infer_type([value.get(key) for value in values]) for key in keys})
    if len(value_types) > 1 and value_types != {int, float}:
        raise ValueError(f"it mixes {' and '.join(sorted(value_type.__name__ for value_type in value_types))}")
    return pa.float64() if float in value_types else pa.infer_type(values[:1])


def _make_batch(
    records: list[_Record], samples: dict[str, Any], column_names: ColumnNames, request: LabelRequest
) -> Batch:
    is_verbatim = request.output_format.suffix not in (*DELIMITER_BY_SUFFIX, ".parquet")
    if is_verbatim:  # Omit the closing brace so that members can be appended, as in `{"id": 7, `.
        unclosed_texts = (record.text[:-1].rstrip() + ", " if record.values else "{" for record in records)
        record_batch = pa.record_batch(
            [pa.array([_LINE_BREAK.sub(" ", text) for text in unclosed_texts], pa.string())], ["record"]
        )
    else:
        record_batch = pa.record_batch(
            list(_iter_output_columns(records, samples, column_names, request)), list(samples)
        )
    return Batch(
        record_batch, column_names, partial(_extract_column, records), lambda row: records[row].line_number, is_verbatim
    )


def _extract_column(records: list[_Record], name: str) -> Array:
    return make_object_column([record.values.get(name) for record in records])


def _iter_output_columns(
    records: list[_Record], samples: dict[str, Any], column_names: ColumnNames, request: LabelRequest
) -> Iterator[pa.Array]:
    known_keys = set(samples)
    is_typed = request.output_format.is_parquet
    for record in records:
        if new_keys := record.values.keys() - known_keys:
            raise TableError(
                f"the first records define the columns, and lack the key {format_value(min(new_keys))}; write JSON",
                record.line_number,
            )
    rows = [record.values if is_typed else _to_csv_fields(record) for record in records]
    for name, sample in samples.items():
        values = [row.get(name) for row in rows]
        inference_values = values if any(value is not None for value in values) else [sample]
        has_boards = [name] == column_names.board_columns or name == column_names.goal_column
        # A packed board in a later batch may reach 2**63, even if none in `values` does.
        prefer_unsigned = has_boards and request.grid.cell_count * log2(request.grid.states) > 63
        try:
            yield pa.array(values, _infer_type(inference_values, prefer_unsigned) if is_typed else pa.string())
        except (pa.ArrowException, OverflowError, ValueError) as error:
            raise TableError(
                f"the values of {format_value(name)} have no common type ({error}); write JSON instead"
            ) from None


def write_json_lines(labelled: LabelledBatches, write_bytes: Callable[[bytes], object]) -> None:
    for batch, added_columns in labelled:
        record_batch = batch.record_batch
        members = format_json_members(added_columns, map(format_as_json, added_columns.values()))
        if batch.is_verbatim:
            prefix_parts = [record_batch[0]]
        else:
            values = format_columns(record_batch, format_as_json)
            prefix_parts = ["{", format_json_members(record_batch.schema.names, values), ", "]
        write_bytes(get_bytes(join_strings(*prefix_parts, members, "}\n")))


def write_json_array(labelled: LabelledBatches, write_bytes: Callable[[bytes], object]) -> None:
    separator = b"\n"

    def write_items(lines: bytes) -> None:
        nonlocal separator
        if lines:
            write_bytes(separator + lines.rstrip().replace(b"\n", b",\n"))
            separator = b",\n"

    write_bytes(b"[")
    write_json_lines(labelled, write_items)
    write_bytes(b"\n]\n")
