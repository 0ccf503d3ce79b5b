"""Table input and output for `flipfast label`. Batches pass from a reader, through `Labeller`, to a writer.

This module selects the reader and the writer by file suffix, and adds the path to their errors.
"""

import gzip
import os
import re
import stat
import zlib
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import PurePath
from typing import Any, BinaryIO

import pyarrow as pa

from ..output import open_output
from ..terminal import CommandError, get_display_name, print_diagnostic, track_progress
from . import delimited, parquet, records
from .batches import DELIMITER_BY_SUFFIX, Batch, FileFormat, LabelledBatches, LabelRequest, TableError
from .labeller import Labeller
from .text import TextBuffer

UNTYPED_SUFFIXES = ("", ".part")
_JSON_WRITERS = {
    ".jsonl": records.write_json_lines,
    ".ndjson": records.write_json_lines,
    ".json": records.write_json_array,
}
_READ_BYTES = 1 << 20
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # Excludes tab and newline.


def choose_formats(
    table_path: str, output_path: str, detected_format: FileFormat | None
) -> tuple[FileFormat, FileFormat]:
    """Return the input and output formats.

    `detected_format` is the format of a `table_path` with no known suffix. It is also the output format if the suffix
    of `output_path` is in `UNTYPED_SUFFIXES`.
    """
    output_suffix = PurePath(output_path).suffix.lower()
    if detected_format and output_path != "-" and output_suffix in UNTYPED_SUFFIXES:
        return detected_format, detected_format
    input_format = FileFormat(".csv") if table_path == "-" else detected_format or get_file_format(table_path)
    if output_suffix:
        return input_format, get_file_format(output_path)
    return input_format, FileFormat(".jsonl" if input_format.suffix in _JSON_WRITERS else ".csv", is_default=True)


def get_format_suffix(path: str | PurePath) -> str:
    return PurePath(str(path).lower().removesuffix(".gz")).suffix


def get_file_format(path: str) -> FileFormat:
    file_format = FileFormat(get_format_suffix(path), path.lower().endswith(".gz"))
    if file_format.suffix not in DELIMITER_BY_SUFFIX | _JSON_WRITERS and file_format != FileFormat(".parquet"):
        raise ValueError(
            f"{path!r} must end in .csv, .tsv, .jsonl, .ndjson or .json (perhaps with .gz), or in .parquet"
        )
    return file_format


def format_table_error(error: TableError, path: str, file_format: FileFormat) -> str:
    location = f": row {error.line_number}" if file_format.is_parquet else f":{error.line_number}"
    return f"{get_display_name(path)}{location if error.line_number else ''}: {error}"


def label_table(
    labeller: Labeller, path: str, file_format: FileFormat, output_path: str, request: LabelRequest
) -> None:
    """Label the table at `path`. Convert errors in reading, labelling or writing to CommandError with `path`."""
    try:
        with (
            open_output(output_path, _get_output_mode(path)) as output,
            closing(_read_batches(path, file_format, request, show_progress=not output.isatty())) as batches,
        ):
            write_table(labeller.label_batches(batches, request), request.output_format, output)
    except TableError as error:
        raise CommandError(format_table_error(error, path, file_format)) from None
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, UnicodeError) as error:
        raise CommandError(
            format_table_error(TableError(f"the output format cannot represent a value: {error}"), path, file_format)
        ) from None
    if labeller.first_board_error and not labeller.first_error_message:
        labeller.first_error_message = format_table_error(labeller.first_board_error, path, file_format)


def _get_output_mode(table_path: str) -> int:
    """Return the mode for a new output file, which grants group and others no more than `table_path` does."""
    if table_path == "-" or not os.path.isfile(table_path):
        return 0o666
    return (os.stat(table_path).st_mode & 0o666) | stat.S_IRUSR | stat.S_IWUSR


def _read_batches(path: str, file_format: FileFormat, request: LabelRequest, show_progress: bool) -> Generator[Batch]:
    def print_note(message: str) -> None:
        print_diagnostic(format_table_error(TableError(message), path, file_format))

    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            if file_format.is_parquet:
                yield from parquet.read_batches(path, request, show_progress)
                return
            stream = gzip.GzipFile(fileobj=file) if file_format.is_gzipped else file
            chunks: Iterable[bytes] = iter(partial(stream.read, _READ_BYTES), b"")
            if show_progress and not file.isatty():
                size = 0 if file_format.is_gzipped else os.fstat(file.fileno()).st_size
                chunks = track_progress(chunks, size or None, "B", len)
            if file_format.suffix in DELIMITER_BY_SUFFIX:
                yield from delimited.read_batches(TextBuffer(chunks), request, print_note, file_format.suffix)
            else:
                yield from records.read_batches(TextBuffer(chunks), request, allow_empty=file_format.suffix != ".json")
    except (OSError, EOFError, zlib.error, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise TableError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None


def write_table(labelled: LabelledBatches, file_format: FileFormat, output: BinaryIO) -> None:
    if file_format.is_parquet:
        parquet.write_batches(labelled, output)
        return
    with ExitStack() as stack:
        write_bytes: Any = output.write
        if file_format.is_gzipped:
            write_bytes = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=6, fileobj=output, mtime=0)).write
        elif output.isatty():
            write_bytes = partial(_write_escaped, output)
        if delimiter := DELIMITER_BY_SUFFIX.get(file_format.suffix):
            delimited.write_batches(labelled, write_bytes, delimiter)
        else:
            _JSON_WRITERS[file_format.suffix](labelled, write_bytes)


def _write_escaped(terminal: BinaryIO, lines: bytes) -> None:
    """Write `lines` to `terminal`, with control characters escaped."""
    escaped_text = _CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], lines.decode())
    terminal.write(escaped_text.encode())
    terminal.flush()
