"""Labelling of the tables in a partitioned directory, as written by Spark, Hive or Dask."""

import gzip
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from ..output import copy_permissions, create_output_directory
from ..terminal import CommandError
from . import UNTYPED_SUFFIXES, get_file_format, get_format_suffix, label_table
from .batches import FileFormat, is_same_name
from .labeller import Labeller
from .table_logs import check_no_table_log

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_GZIP_MAGIC = b"\x1f\x8b"
_SAMPLE_BYTES = 1024
_INTEGER = re.compile(r"(0|[1-9][0-9]*)(\.0)?")  # pandas stores integers as floats if any is missing.
_SUFFIX_BY_PREFIX = {b"PAR1": ".parquet", b"{": ".jsonl", b"[": ".json", b"": ".csv"}


def label_directory(labeller: Labeller, directory: str, output_path: str) -> None:
    """Label each table under `directory`, and write it to the same relative path under `output_path`."""
    format_by_path = {path.relative_to(directory): file_format for path, file_format in _find_tables(Path(directory))}
    if not format_by_path:
        raise CommandError(f"{directory}: the directory contains no tables")
    labeller.detect_packed_goals(_get_integer_partition_values(labeller.request.goal_column or "", format_by_path))
    key_presence: dict[str, bool] = {}
    with create_output_directory(output_path) as output_directory:
        for relative_path, file_format in format_by_path.items():
            source = Path(directory, relative_path)
            destination = Path(output_directory, relative_path)
            destination.parent.mkdir(parents=True, exist_ok=True)
            if file_format:
                request = labeller.request._replace(
                    output_format=file_format,
                    partition_values=_parse_partition_values(relative_path),
                    key_presence=key_presence,
                )
                label_table(labeller, str(source), file_format, str(destination), request)
            else:
                shutil.copyfile(source, destination)
        for key, is_present in key_presence.items():
            if not is_present:
                raise CommandError(f"{directory}: no record has the key {key!r}")
        # A directory's mode may forbid changes to its entries, so children are processed before parents.
        parents = {parent for relative_path in format_by_path for parent in relative_path.parents}
        for relative_path in [*format_by_path, *sorted(parents, reverse=True)]:
            copy_permissions(Path(directory, relative_path).stat(), Path(output_directory, relative_path))


def _find_tables(directory: Path) -> Iterator[tuple[Path, FileFormat | None]]:
    """Yield `(path, file_format)` for each table under `directory`. The format of an empty file is None."""
    path = directory  # The path that an error message names.
    try:
        check_no_table_log(directory)
        for path in sorted(directory.iterdir()):
            is_partition = "=" in path.name and path.is_dir()  # A partition key may start with an underscore.
            if not path.name.startswith("." if is_partition else (".", "_")):
                yield from _find_tables(path) if path.is_dir() else [(path, _detect_part_format(path))]
    except (OSError, EOFError, zlib.error) as error:
        raise _make_read_error(path, error) from None


def detect_file_format(path: Path) -> FileFormat | None:
    """Return the format of `path` from its content if it is a regular file with an untyped suffix, or else None."""
    try:
        if get_format_suffix(path) not in UNTYPED_SUFFIXES or not path.is_file():
            return None
        return _detect_part_format(path) or FileFormat(".csv")
    except (OSError, EOFError, zlib.error) as error:
        raise _make_read_error(path, error) from None


def _make_read_error(path: Path, error: Exception) -> CommandError:
    return CommandError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}")


def _detect_part_format(path: Path) -> FileFormat | None:
    """Return the format of `path` from its suffix and first bytes, or None if it is empty.

    The suffix is not sufficient: Hive writes none, Dask writes .part, and Spark's .json is JSON Lines.
    """
    suffix = get_format_suffix(path)
    named_suffix = None if suffix in (*UNTYPED_SUFFIXES, ".json") else get_file_format(str(path)).suffix
    with path.open("rb") as file:
        is_gzipped = file.peek().startswith(_GZIP_MAGIC)  # Dask compresses a part without renaming it.
        sample = (gzip.GzipFile(fileobj=file) if is_gzipped else file).read(_SAMPLE_BYTES)
    content = sample.removeprefix("\N{BYTE ORDER MARK}".encode()).lstrip()
    if not content and len(sample) < _SAMPLE_BYTES and suffix != ".parquet":
        return None
    detected_suffix = next(candidate for prefix, candidate in _SUFFIX_BY_PREFIX.items() if content.startswith(prefix))
    return FileFormat(named_suffix or detected_suffix, is_gzipped)


def _get_integer_partition_values(key: str, table_paths: Iterable[Path]) -> list[str]:
    """Return the sorted values of the partition `key` in `table_paths` if all are integers, or else []."""
    pairs = (pair for table_path in table_paths for pair in _parse_partition_values(table_path).items())
    values = {value for name, value in pairs if value and is_same_name(name, key)}
    return sorted(values) if all(map(_INTEGER.fullmatch, values)) else []


def _parse_partition_values(table_path: Path) -> dict[str, str]:
    """Return the column values that the `key=value` directory names in `table_path` define."""
    pairs = (name.split("=", 1) for name in table_path.parent.parts if "=" in name)
    return {unquote(key): "" if value == _NULL_PARTITION else unquote(value) for key, value in pairs}
