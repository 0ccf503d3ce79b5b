"""Reading and writing of CSV and TSV. Every value is a string; no types are inferred.

This module splits the text into rows, and pyarrow parses their fields. Each row keeps its source text, which is
written unchanged if the output has the same delimiter.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..._io.files.line_breaks import LINE_BREAK, find_line_ends
from ..._io.messages import format_count, format_value
from ..._types import Array
from .batches import DELIMITER_BY_SUFFIX, Batch, LabelledBatches, LabelRequest, TableError, is_same_name
from .formatting import (
    fill_null,
    format_as_text,
    format_columns,
    get_bytes,
    get_lengths,
    join_strings,
    make_string_array,
    split_at_offsets,
)
from .text import ROW_TOO_LONG_MESSAGE, TextBuffer

_DELIMITERS = ",;\t"
_MAX_HEADER_SEARCH_ROWS = 1000
_INVALID_QUOTE_MESSAGE = "a quoted field in this row does not end with its closing quote"
_LINE_BREAK = f"(?:{LINE_BREAK.pattern.decode()})"
_BACKSLASH_QUOTED = r'"(?:[^"\\]++|\\(?s:.))*+"'


class _Header(NamedTuple):
    names: list[str]
    delimiter: str
    line_number: int
    end: int  # The offset in the text at which the header ends.


def read_batches(
    buffer: TextBuffer, request: LabelRequest, print_note: Callable[[str], None], suffix: str
) -> Iterator[Batch]:
    csv.field_size_limit(2**31 - 1)
    pa.enable_signal_handlers(False)  # pyarrow's handlers can lose a signal that arrives as the parser returns.
    header = _find_header(buffer.text, request.board_column, DELIMITER_BY_SUFFIX[suffix])
    leading_lines = io.StringIO(buffer.take_text(header.end), newline="").readlines()
    preamble_lines = leading_lines[: header.line_number - 1]
    header_text = "".join(leading_lines[header.line_number - 1 :]).rstrip("\r\n")
    if not re.fullmatch(_make_quoted_row_pattern(header.delimiter), header_text + "\n"):
        if header.delimiter != "\t" or len(leading_lines) > header.line_number:
            raise TableError(_INVALID_QUOTE_MESSAGE, header.line_number)
        header = header._replace(names=header_text.split("\t"))
    names = request.find_columns(header.names, header.line_number)

    # A .csv or .tsv output keeps the input's layout. stdout uses the default layout, for use in pipelines.
    layout = {}
    delimiter = DELIMITER_BY_SUFFIX.get(request.output_format.suffix)
    if delimiter and not request.output_format.is_default:
        delimiter = header.delimiter if request.output_format.suffix == suffix else delimiter
        newline = leading_lines[-1].removeprefix(leading_lines[-1].rstrip("\r\n")) or "\n"
        layout = {
            "delimiter": delimiter,
            "newline": newline,
            "preamble": buffer.byte_order_mark + "".join(preamble_lines),
        }
    elif titles := [title for line in preamble_lines if (title := line.strip(_DELIMITERS + " \r\n"))]:
        print_note(f"skipped {format_count(len(titles), 'line')} above the header: {format_value(titles[0])}")

    is_verbatim = delimiter == header.delimiter
    empty_row_count = 0
    for texts, first_line_number, uses_backslashes in _iter_row_chunks(buffer, header):
        get_line_number = partial(_get_line_number, texts, first_line_number)
        fields, kept_indices = _parse_rows(
            _convert_escapes(texts, header) if uses_backslashes else texts, header, get_line_number
        )
        if len(header.names) == 1:
            empty_row_count += int(np.count_nonzero(get_lengths(fields[0]) == 0))
        record_batch = pa.record_batch([texts], [header_text]) if is_verbatim else fields
        if len(record_batch) > len(kept_indices):
            record_batch = record_batch.take(kept_indices)
        yield Batch(
            record_batch,
            names,
            partial(_read_column, fields, request),
            partial(get_line_number, kept_indices),
            is_verbatim,
            layout,
        )
    if empty_row_count:
        print_note(
            f"kept {format_count(empty_row_count, 'empty line')}: in a table of one column, each is a missing board"
        )


def _read_column(fields: pa.RecordBatch, request: LabelRequest, name: str) -> pa.Array:
    """Return the column `name` of `fields`, with "" for each blank field, and for R's NA unless it is a board."""
    column = fields.column(name)
    data = get_bytes(column)
    if b" " not in data and b"NA" not in data:
        return column
    is_missing = pc.match_substring_regex(column, "^ *$" if request.is_na_valid_board else "^ *(NA)? *$")
    return pc.if_else(is_missing, make_string_array("")[0], column)


def _find_header(text: str, board_column: str, default_delimiter: str) -> _Header:
    """Return the first row of `text` that contains `board_column`, split by the delimiter that gives most fields."""
    candidates = []
    for delimiter in dict.fromkeys(default_delimiter + _DELIMITERS):
        file = io.StringIO(text, newline="")
        reader = csv.reader(file, delimiter=delimiter)
        line_number = 1
        for names in islice(reader, _MAX_HEADER_SEARCH_ROWS):
            if any(is_same_name(name, board_column) for name in names):
                candidates.append(_Header(names, delimiter, line_number, file.tell()))
                break
            line_number = reader.line_num + 1
    if not candidates:
        detail = f"it starts {format_value(text.lstrip().splitlines()[0])}" if text.strip() else "it is empty"
        raise TableError(
            f"no header names a column {format_value(board_column)} ({detail}); add one, or pass --column or --cells", 1
        )
    return min(candidates, key=lambda header: (header.line_number, -len(header.names)))


def _make_quoted_row_pattern(delimiter: str, inside_quotes: str = '[^"]*+', escape: str = '""') -> str:
    """Return a regex for one row. It validates quotes, because a parser would merge rows after an unmatched one."""
    inside_field = rf"[^{delimiter}\r\n]"
    quoted_field = rf'(?<!{inside_field})"{inside_quotes}(?:{escape}{inside_quotes})*"(?!{inside_field})'
    literal_quote = rf'(?<={inside_field})"'
    unquoted_text = r'[^"\r\n]*+'
    return rf"{unquoted_text}(?:(?:{quoted_field}|{literal_quote}){unquoted_text})*{_LINE_BREAK}"


def _detect_backslash_escapes(buffer: TextBuffer, header: _Header) -> bool | None:
    """Return True if `buffer` escapes quotes with a backslash, as Spark does, or False if it doubles them.

    The convention that parses more rows with the field count of `header` is chosen. Return None on a tie.
    """
    if '\\"' not in buffer.text:
        return None
    delimiter = header.delimiter
    match_ends = []
    for quoted_field in r'"(?:[^"]++|"")*+"', _BACKSLASH_QUOTED:
        field = rf'(?:{quoted_field}|[^"{delimiter}\r\n][^{delimiter}\r\n]*+)?+'
        row_pattern = rf"(?:{field}(?:{delimiter}{field}){{{len(header.names) - 1}}}|[{delimiter} \t]*){_LINE_BREAK}"
        match_ends.append(re.compile(f"(?:{row_pattern})*+").match(buffer.text).end())  # type: ignore[union-attr]
    if match_ends[0] == match_ends[1]:
        return None
    if match_ends[1] > match_ends[0] and buffer.can_read_more:
        remaining_text = buffer.text[match_ends[0] :]
        row_pattern = _make_quoted_row_pattern(delimiter)
        # The unread text may complete the row in `remaining_text`.
        if re.fullmatch(row_pattern, remaining_text + "\n") or re.fullmatch(row_pattern, remaining_text + '"\n'):
            return None
    return match_ends[1] > match_ends[0]


def _convert_escapes(texts: pa.Array, header: _Header) -> pa.Array:
    """Return `texts` with backslash escapes as standard CSV. pyarrow's `escape_char` would alter unquoted fields."""
    quoted_field = re.compile(f"(?<![^{header.delimiter}]){_BACKSLASH_QUOTED}", re.DOTALL)

    def convert_field(field: re.Match[str]) -> str:
        parts = field[0][1:-1].split("\\\\")
        return '"' + "\\".join(part.replace('\\"', '""') for part in parts) + '"'

    rows = (quoted_field.sub(convert_field, text) if "\\" in text else text for text in texts.to_pylist())
    return make_string_array(*rows)


def _make_row_pattern(header: _Header) -> str:
    """Return a regex for one row of a table with `header`.

    Some TSV writers never quote fields. A line with as many tabs as `header` is therefore one unquoted row if its
    quotes are malformed, or would enclose one of those tabs or another such line.
    """
    if header.delimiter != "\t" or len(header.names) == 1:
        return _make_quoted_row_pattern(header.delimiter)
    full_line = rf"(?:[^\t\r\n]*+\t){{{len(header.names) - 1}}}[^\t\r\n]*+{_LINE_BREAK}"
    single_line_row = _make_quoted_row_pattern("\t", r'[^"\r\n]*+')
    multiline_row = _make_quoted_row_pattern("\t", rf'(?:[^"\r\n]++|[\r\n](?!{full_line}))*')
    unquoted_row = rf"{full_line}(?=[ \r\n]*(?:{full_line}|\Z))"
    return "|".join([single_line_row, multiline_row, f"(?!{full_line})" + _make_quoted_row_pattern("\t"), unquoted_row])


def _is_each_line_one_row(texts: pa.Array, delimiter: str) -> bool:
    """Return whether all quotes in `texts` are valid and enclose no tab or line break. Arrow is faster than `re`."""
    field = rf'("([^"\t\r\n]|"")*"|[^"{delimiter}\r\n][^{delimiter}\r\n]*)?'
    return not pc.match_substring_regex(texts, rf"^({field}[{delimiter}\r\n])*$").false_count


def _iter_row_chunks(buffer: TextBuffer, header: _Header) -> Iterator[tuple[pa.Array, int, bool]]:
    """Yield `(row_texts, first_line_number, uses_backslashes)` for each chunk of complete rows in `buffer`."""
    row_pattern = _make_row_pattern(header)
    uses_backslashes = False if header.delimiter == "\t" else None  # In TSV, malformed quotes are literal.
    while True:
        if buffer.is_at_end and buffer.text and not buffer.text.endswith(("\r", "\n")):
            buffer.text += "\n"
        if uses_backslashes is None and (uses_backslashes := _detect_backslash_escapes(buffer, header)):
            row_pattern = _make_quoted_row_pattern(header.delimiter, r'[^"\\]*+', r"\\(?s:.)")
        data = buffer.text.encode()
        line_number = buffer.line_number
        line_end_offsets = find_line_ends(data)
        row_end_offsets = line_end_offsets
        if b'"' in data and (
            uses_backslashes
            or not _is_each_line_one_row(split_at_offsets(data, row_end_offsets[-1:]), header.delimiter)
        ):
            # Before the end of the file, "?" represents the unread text. An incomplete row gives an empty group.
            rows = re.findall(rf"({row_pattern})|(?s:.+)".encode(), data if buffer.is_at_end else data + b"?")
            row_end_offsets = np.cumsum(np.fromiter(map(len, filter(None, rows)), np.int64))
        texts = split_at_offsets(data, row_end_offsets)
        end = int(row_end_offsets[-1]) if len(row_end_offsets) else 0
        buffer.take_text(len(buffer.text) - len(data[end:].decode()), int(line_end_offsets.searchsorted(end, "right")))
        yield texts, line_number, bool(uses_backslashes)
        if not buffer.read_more():
            break
    if not buffer.is_at_end and re.fullmatch(row_pattern, buffer.text + "\n"):
        raise TableError(ROW_TOO_LONG_MESSAGE, buffer.line_number)
    if not buffer.is_at_end and re.fullmatch(row_pattern, buffer.text + '"\n'):
        raise TableError(
            ROW_TOO_LONG_MESSAGE + (", or never closes a quote" if "\n" in buffer.text else ""), buffer.line_number
        )
    if buffer.text:
        raise TableError(_INVALID_QUOTE_MESSAGE, buffer.line_number)


def _parse_rows(
    texts: pa.Array, header: _Header, get_line_number: Callable[[Array, int], int]
) -> tuple[pa.RecordBatch, Array]:
    """Return the fields and indices of the non-blank rows of `texts`. A one-column table keeps every row."""
    names = header.names
    field_count = len(names)
    kept_indices = np.arange(len(texts))
    data = get_bytes(_quote_unquoted_tsv(texts, field_count) if header.delimiter == "\t" else texts)
    if not data:
        return pa.record_batch([texts] * field_count, names), kept_indices
    invalid_rows: list[Any] = []

    def skip_invalid_row(row: Any) -> str:
        invalid_rows.append(row)
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=header.delimiter,
            newlines_in_values=True,
            ignore_empty_lines=field_count > 1,
            invalid_row_handler=skip_invalid_row,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    if len(table) < len(texts):
        if field_count > 1:  # pyarrow skips empty lines, and excludes them from `row.number`.
            kept_indices = np.flatnonzero(pc.binary_length(pc.ascii_rtrim(texts, "\r\n")))
        if row := next((row for row in invalid_rows if row.text.strip(header.delimiter + '" \t')), None):
            reason = f"the row has {format_count(row.actual_columns, 'field')}, but the header has {field_count}"
            raise TableError(reason, get_line_number(kept_indices, row.number - 1))
        kept_indices = np.delete(kept_indices, [row.number - 1 for row in invalid_rows])
    return pa.record_batch([column.combine_chunks() for column in table.columns], names), kept_indices


def _quote_unquoted_tsv(texts: pa.Array, field_count: int) -> pa.Array:
    """Quote every field of the rows of `texts` whose quotes are literal, so that the parser preserves them."""
    if b'"' not in get_bytes(texts) or _is_each_line_one_row(texts, "\t"):
        return texts
    # In a row with exactly `field_count - 1` tabs, quotes that enclose a tab must be literal.
    field = r'("([^"\t]|"")*"|[^"\t][^\t]*)?'
    is_well_formed = pc.match_substring_regex(texts, rf"^{field}(\t{field})*[\r\n]*$")
    is_quoted = pc.or_(is_well_formed, pc.not_equal(pc.count_substring(texts, "\t"), field_count - 1))
    escaped_texts = pc.replace_substring(pc.ascii_rtrim(texts, "\r\n"), '"', '""')
    return pc.if_else(is_quoted, texts, join_strings('"', pc.replace_substring(escaped_texts, "\t", '"\t"'), '"\n'))


def _get_line_number(texts: pa.Array, first_line_number: int, indices: Array, row: int) -> int:
    """Return the line number at which `texts[indices[row]]` starts."""
    return first_line_number + len(find_line_ends(get_bytes(texts[: indices[row]])))


def write_batches(labelled: LabelledBatches, write_bytes: Callable[[bytes], object], delimiter: str) -> None:
    """Write `labelled`. A worker thread formats; the main thread writes, so SIGINT can interrupt a blocked write."""
    with ThreadPoolExecutor(1) as formatter:
        pending_future = None
        for batch, added_columns in labelled:
            layout = {"delimiter": delimiter, "newline": "\n", "preamble": "", **batch.writer_options}
            format_rows = partial(_format_rows, batch.is_verbatim, layout["delimiter"], layout["newline"])
            if not pending_future:
                write_bytes(layout["preamble"].encode())
                names = batch.record_batch.schema.names
                header = pa.record_batch(list(map(make_string_array, names)), names)
                pending_future = formatter.submit(format_rows, header, map(make_string_array, added_columns))
            previous_future = pending_future
            pending_future = formatter.submit(format_rows, batch.record_batch, added_columns.values())
            write_bytes(previous_future.result())
        if pending_future:
            write_bytes(pending_future.result())


def _format_rows(
    is_verbatim: bool, delimiter: str, newline: str, record_batch: pa.RecordBatch, added_columns: Iterable[pa.Array]
) -> bytes:
    quote = partial(_quote_fields, delimiter)
    fields = (
        [pc.ascii_rtrim(record_batch[0], "\r\n")]
        if is_verbatim
        else list(map(quote, format_columns(record_batch, format_as_text)))
    )
    *leading_fields, last_field = fields + [quote(format_as_text(column)) for column in added_columns]
    return get_bytes(join_strings(*leading_fields, join_strings(last_field, newline), separator=delimiter))


def _quote_fields(delimiter: str, column: pa.Array) -> pa.Array:
    """Return `column` with quotes around each field that contains `delimiter`, a quote or a line break."""
    column = fill_null(column, "")
    special_characters = f'{delimiter}"\r\n'
    data = get_bytes(column)
    if not any(byte in data for byte in special_characters.encode()):
        return column
    needs_quotes = pc.match_substring_regex(column, f"[{special_characters}]")
    return pc.if_else(needs_quotes, join_strings('"', pc.replace_substring(column, '"', '""'), '"'), column)
