"""Reading and writing of Parquet, with column types preserved."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from inspect import signature
from operator import add
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..._io.messages import format_value
from ..terminal import track_progress
from .batches import Batch, LabelledBatches, LabelRequest, TableError, concat_batches
from .formatting import EXTENSION_NAME
from .timestamps import TimeConverter, correct_int96_signs, detect_int96_encoding

_READ_BUFFER_BYTES = 1 << 20
_BATCH_BYTES = 1 << 24
_MAX_READ_ROWS = 1 << 12
_SPARK_SCHEMA_KEY = b"org.apache.spark.sql.parquet.row.metadata"
_SPARK_TYPE_BY_BIT_WIDTH = {8: "byte", 16: "short", 32: "integer", 64: "long"}
_UTC_TIME = "TIME WITH TIME ZONE"
# Maps compression names in pyarrow's metadata to its writer's names. pyarrow cannot write Hadoop's LZ4.
_WRITER_CODEC_NAMES = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "LZ4_HADOOP": "LZ4", "UNKNOWN": "LZ4"}


def read_batches(path: str, request: LabelRequest, show_progress: bool) -> Iterator[Batch]:
    with _open_file(path, "us") as microsecond_file, _open_file(path, "ns") as nanosecond_file:
        int96_leaves = [leaf for leaf in microsecond_file.schema if leaf.physical_type == "INT96"]
        int96_columns = {_get_column_name(leaf, microsecond_file) for leaf in int96_leaves}
        encoding = detect_int96_encoding(microsecond_file, nanosecond_file, int96_columns)
        file = nanosecond_file if encoding.unit == "ns" else microsecond_file
        if variant := re.search(r"group field_id=\S+ (.*) \(Variant", str(file.schema)):
            raise TableError(f"pyarrow cannot preserve the type of {format_value(variant[1])}, VARIANT")
        is_parquet_output = request.output_format.is_parquet
        total_row_count = file.metadata.num_rows
        # pyarrow writes either all timestamps as INT96, or none. Spark reads nanoseconds only from INT96.
        has_int64_timestamps = "TIMESTAMP" in map(_get_logical_type, file.schema)
        should_keep_int96 = bool(int96_columns) and (encoding.unit == "ns" or not has_int64_timestamps)
        options = _choose_writer_options(file, should_keep_int96) if is_parquet_output else {}
        converter = TimeConverter(file, is_parquet_output, should_keep_int96)
        schema = converter.convert_schema(file.schema_arrow) if is_parquet_output else _make_text_schema(file)
        schema, index = _add_range_index_field(schema, total_row_count, request)
        column_names = request.find_columns(schema.names, None)
        sized_batches = _read_row_groups(
            file, nanosecond_file if encoding.needs_sign_correction else None, request.max_rows
        )
        record_batches = _concat_small_batches(sized_batches, request.max_rows, file.schema_arrow)
        if show_progress:
            record_batches = track_progress(record_batches, total_row_count, " rows", len)
        row_offset = 0
        for record_batch in record_batches:
            columns = converter.convert_rows(record_batch).columns
            if index is not None:
                columns.append(index.start + index.step * np.arange(row_offset, row_offset + len(record_batch)))
            converted_batch = pa.record_batch(columns, schema=schema)
            yield Batch(
                converted_batch,
                column_names,
                converted_batch.column,
                partial(add, row_offset + 1),
                writer_options=options,
            )
            row_offset += len(converted_batch)


def _open_file(path: str, int96_unit: str) -> pq.ParquetFile:
    # With `pre_buffer=True`, pyarrow prefetches whole row groups and retains them.
    return pq.ParquetFile(
        pa.OSFile(path), pre_buffer=False, buffer_size=_READ_BUFFER_BYTES, coerce_int96_timestamp_unit=int96_unit
    )


def _read_row_groups(
    file: pq.ParquetFile, nanosecond_file: pq.ParquetFile | None, max_rows: int
) -> Iterator[tuple[pa.RecordBatch, int]]:
    """Yield `(record_batch, size_in_bytes)` for all rows of `file`. `nanosecond_file` corrects INT96 signs.

    Dictionary encoding makes the footer understate the decoded size, so `batch_size` is based on the previous batch.
    """
    # Every read of a categorical column copies its whole dictionary, so a small `batch_size` would be slow.
    max_read_rows = max_rows if any(map(pa.types.is_dictionary, file.schema_arrow.types)) else _MAX_READ_ROWS
    files = [file, nanosecond_file] if nanosecond_file else [file]
    batch_size = 1
    for row_group in range(file.num_row_groups):
        row_count = 0
        expected_row_count = file.metadata.row_group(row_group).num_rows
        readers = [parquet_file.iter_batches(batch_size, [row_group], use_threads=False) for parquet_file in files]
        for record_batches in zip(*readers, strict=True):
            record_batch = correct_int96_signs(*record_batches) if nanosecond_file else record_batches[0]
            read_size = sum(map(_estimate_decoded_size, record_batch.columns))
            yield record_batch, read_size
            row_count += len(record_batch)
            max_fitting_rows = _BATCH_BYTES * len(record_batch) // max(read_size, 1)
            batch_size = max(min(max_fitting_rows, 8 * len(record_batch), max_read_rows, max_rows), 1)
            for parquet_file in files:
                parquet_file.reader.set_batch_size(batch_size)
        if row_count != expected_row_count:  # pyarrow treats an empty data page as the end of the row group.
            raise TableError(
                f"pyarrow {pa.__version__} read {row_count} of the {expected_row_count} rows in row group {row_group}; "
                "rewrite the file with another Parquet library"
            )


def _concat_small_batches(
    sized_batches: Iterator[tuple[pa.RecordBatch, int]], max_rows: int, schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    """Concatenate `sized_batches` up to `max_rows` rows or about `_BATCH_BYTES` bytes, for speed."""
    record_batches: list[pa.RecordBatch] = []
    row_count = total_size = 0
    for record_batch, read_size in sized_batches:
        if record_batches and (row_count + len(record_batch) > max_rows or total_size >= _BATCH_BYTES):
            yield from _try_concat_batches(record_batches)
            record_batches = []
            row_count = total_size = 0
        record_batches.append(record_batch)
        row_count += len(record_batch)
        total_size += read_size
    yield from _try_concat_batches(record_batches or [pa.RecordBatch.from_pylist([], schema)])


def _try_concat_batches(record_batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    try:
        return [concat_batches(record_batches)]
    except pa.ArrowInvalid:  # The union of the batches' dictionaries overflows their index type.
        return record_batches


def _estimate_decoded_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return len(column) * _estimate_decoded_size(column.dictionary) // max(len(column.dictionary), 1)
    return int(column.get_total_buffer_size())


def _get_column_name(leaf: Any, file: pq.ParquetFile) -> str:
    """Return the name of the top-level column of `file` that contains `leaf`."""
    return str(max((name for name in file.schema_arrow.names if f"{leaf.path}.".startswith(f"{name}.")), key=len))


def _get_logical_type(leaf: Any) -> str | None:
    """Return the name of the logical type of `leaf`, or None if that type does not affect the values."""
    logical_type = json.loads(leaf.logical_type.to_json())
    type_name: str = logical_type["Type"].upper()
    if type_name == "TIME" and logical_type["isAdjustedToUTC"]:
        return _UTC_TIME
    return None if type_name in ("NONE", "NULL", "INT", "ENUM") else type_name


def _choose_writer_options(file: pq.ParquetFile, should_keep_int96: bool) -> dict[str, Any]:
    """Return the writer options for `file`. Raise TableError if a leaf would lose its logical type."""
    options: dict[str, Any] = {"use_deprecated_int96_timestamps": should_keep_int96}
    if "write_time_adjusted_to_utc" in signature(pq.ParquetWriter).parameters:
        options["write_time_adjusted_to_utc"] = _UTC_TIME in map(_get_logical_type, file.schema)
    for leaf, written_leaf in zip(file.schema, _get_written_leaves(file.schema_arrow, options), strict=True):
        if (type_name := _get_logical_type(leaf)) and type_name != _get_logical_type(written_leaf):
            raise TableError(
                f"pyarrow {pa.__version__} cannot preserve the type of "
                f"{format_value(_get_column_name(leaf, file))}, {type_name}"
            )
    if file.num_row_groups:
        codecs = [file.metadata.row_group(0).column(index).compression for index in range(len(file.schema))]
        options["compression"] = [_WRITER_CODEC_NAMES.get(codec, codec) for codec in codecs]
    return options


def _get_written_leaves(schema: pa.Schema, options: dict[str, Any]) -> list[Any]:
    """Return the leaf columns that pyarrow writes for `schema` and `options`, by writing an empty file."""
    pq.ParquetWriter(sink := pa.BufferOutputStream(), schema, **options).close()
    return list(pq.ParquetFile(sink.getvalue()).schema)


def _open_writer(output: BinaryIO, schema: pa.Schema, options: dict[str, Any]) -> pq.ParquetWriter:
    """Open a writer. `options["compression"]` has a codec per input leaf; added columns use the most frequent one."""
    if codecs := options.pop("compression", None):
        paths = [leaf.path for leaf in _get_written_leaves(schema, options)]
        default_codec = Counter(codecs).most_common(1)[0][0]
        options["compression"] = dict.fromkeys(paths, default_codec) | dict(zip(paths, codecs, strict=False))
    return pq.ParquetWriter(output, schema, **options)


def _make_text_schema(file: pq.ParquetFile) -> pa.Schema:
    """Return the schema of `file`, with an extension name on each column whose Arrow type omits its logical type.

    The text formatters then do not write such a column as its raw storage values.
    """
    schema = file.schema_arrow
    footer = file.metadata.metadata or {}
    if b"ARROW:schema" in footer:  # The stored Arrow schema is complete, and old pyarrow marks all TIME columns UTC.
        return schema
    annotated_leaves = [leaf for leaf in file.schema if _get_logical_type(leaf) in ("INTERVAL", "UUID", _UTC_TIME)]
    extension_by_column = {
        _get_column_name(leaf, file): f"Parquet {_get_logical_type(leaf)}" for leaf in annotated_leaves
    }
    for column in json.loads(footer.get(_SPARK_SCHEMA_KEY, "{}")).get("fields", []):
        # Spark stores an interval as an unannotated integer.
        if re.search(r'(^|[tT]ype": )"interval ', json.dumps(column["type"])):
            extension_by_column[column["name"]] = "Parquet INTERVAL"
    for name, extension_name in extension_by_column.items():
        schema = schema.set(
            schema.get_field_index(name), schema.field(name).with_metadata({EXTENSION_NAME: extension_name})
        )
    return schema


def _add_range_index_field(schema: pa.Schema, row_count: int, request: LabelRequest) -> tuple[pa.Schema, range | None]:
    """If the output would lose a pandas RangeIndex, return `schema` with an index field, and the index values.

    pandas stores a RangeIndex only in the metadata, so it needs its own column. Otherwise return `(schema, None)`.
    """
    pandas_metadata = schema.pandas_metadata or {}
    if len(indexes := pandas_metadata.get("index_columns", [])) != 1 or not isinstance(index := indexes[0], dict):
        return schema, None
    labels = range(index["start"], index["stop"], index["step"])
    name = index["name"]
    is_index_lost = request.check_column is not None if request.output_format.is_parquet else labels != range(row_count)
    if len(labels) != row_count or (name is None and not is_index_lost):  # pandas ignores a range of the wrong length.
        return schema, None
    field_name = "__index_level_0__" if name is None or str(name) in schema.names else str(name)
    pandas_metadata["index_columns"] = [field_name]
    pandas_metadata["columns"].append(
        {"name": name, "field_name": field_name, "pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    )
    metadata = schema.metadata | {b"pandas": json.dumps(pandas_metadata)}
    return schema.append(pa.field(field_name, pa.int64())).with_metadata(metadata), labels


def write_batches(labelled_batches: LabelledBatches, output: BinaryIO) -> None:
    """Write `labelled_batches` to `output`. A worker thread writes each batch while the next is read."""
    with ExitStack() as stack, ThreadPoolExecutor(1) as executor:
        writer = None
        pending_write = executor.submit(bool)  # A no-op future, so that `pending_write` is never None.
        for batch, added_columns in labelled_batches:
            table = pa.Table.from_batches([batch.record_batch])
            for name, column in added_columns.items():
                table = table.append_column(name, column)
            if not writer:
                schema = _update_metadata(table.schema, added_columns)
                writer = stack.enter_context(_open_writer(output, schema, dict(batch.writer_options)))
            if len(table):
                columns = list(map(_cast_losslessly, table.columns, writer.schema))
                pending_write.result()
                pending_write = executor.submit(writer.write_table, pa.table(columns, schema=writer.schema))
        pending_write.result()


def _update_metadata(schema: pa.Schema, added_columns: dict[str, pa.Array]) -> pa.Schema:
    """Return `schema` with `added_columns` reflected in the Spark and pandas metadata, which those readers rely on."""
    metadata = dict(schema.metadata or {})
    if _SPARK_SCHEMA_KEY in metadata:
        spark_schema = json.loads(metadata[_SPARK_SCHEMA_KEY])
        for name, column in added_columns.items():
            spark_schema["fields"].append(
                {"name": name, "type": _to_spark_type(column.type), "nullable": True, "metadata": {}}
            )
        metadata[_SPARK_SCHEMA_KEY] = json.dumps(spark_schema)
    if pandas_metadata := schema.pandas_metadata:
        levels = pandas_metadata.get("column_indexes", [])
        if len(levels) > 1 or any(level["numpy_type"] not in ("object", "str") for level in levels):
            # An added column's name is a string, so it does not fit a numeric, date or multi-level column index.
            metadata[b"pandas"] = json.dumps(pandas_metadata | {"column_indexes": []})
    return schema.with_metadata(metadata)


def _to_spark_type(data_type: pa.DataType) -> object:
    if pa.types.is_list(data_type):
        return {"type": "array", "elementType": _to_spark_type(data_type.value_type), "containsNull": True}
    return "string" if pa.types.is_string(data_type) else _SPARK_TYPE_BY_BIT_WIDTH[data_type.bit_width]


def _cast_losslessly(column: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
    """Cast `column` to `field.type`, or raise TableError if lossy. Types inferred from JSON can vary by batch."""
    if column.type == field.type:
        return column
    with suppress(pa.ArrowException):
        schemas = [pa.schema([field]), pa.schema([field.with_type(column.type)])]
        is_integer_cast = pa.types.is_integer(field.type) and pa.types.is_integer(column.type)
        if is_integer_cast or pa.unify_schemas(schemas, promote_options="permissive") == schemas[0]:
            return column.cast(field.type)
    raise TableError(f"{format_value(field.name)} changes type from {field.type} to {column.type}; write JSON or CSV")
