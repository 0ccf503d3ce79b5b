"""Conversion of Parquet's legacy dates and times: INT96 timestamps, and Spark's hybrid Julian-Gregorian calendar."""

import re
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..._io.messages import format_value
from ..._types import Array
from .batches import TableError
from .leaves import iter_leaves, map_leaves

_SPARK_VERSION_KEY = b"org.apache.spark.version"
_MICROSECONDS_PER_DAY = 86_400_000_000
_MAX_MICROSECONDS_AS_NANOSECONDS = 2**63 // 1000
# Days since 1970-01-01.
_JULIAN_DAY_ZERO = -2_440_588
_JULIAN_MARCH_1_YEAR_0 = -719_470
_GREGORIAN_START = -141_427  # 1582-10-15
_YEAR_1900 = -25_567  # Before this day, Spark's two calendars also have different time zone offsets.


class Int96Encoding(NamedTuple):
    unit: str  # "us" or "ns": a unit that represents every INT96 value of the file.
    needs_sign_correction: bool


def detect_int96_encoding(
    microsecond_file: pq.ParquetFile, nanosecond_file: pq.ParquetFile, column_names: set[str]
) -> Int96Encoding:
    """Return the encoding of the INT96 columns `column_names`, by comparing their values in both units.

    INT96 has nanosecond precision in any year, but Arrow's nanosecond timestamps range only from 1677 to 2262.
    """
    metadata = microsecond_file.metadata
    is_from_pyarrow = (metadata.created_by or "").startswith("parquet-cpp")
    can_be_negative = is_from_pyarrow or _SPARK_VERSION_KEY in (metadata.metadata or {})
    column_by_unit = {}
    has_negative_values = False
    for name in sorted(column_names):
        readers = (file.iter_batches(columns=[name]) for file in (microsecond_file, nanosecond_file))
        for microsecond_batch, nanosecond_batch in zip(*readers, strict=True):
            for microsecond_leaf, nanosecond_leaf in zip(
                iter_leaves(microsecond_batch[0]), iter_leaves(nanosecond_batch[0]), strict=True
            ):
                if microsecond_leaf.type == nanosecond_leaf.type:
                    continue
                microseconds = _to_integers(microsecond_leaf)
                nanoseconds = _to_integers(nanosecond_leaf)
                remainders = nanoseconds - microseconds * 1000
                if can_be_negative and remainders.any():
                    signed_microseconds = _compute_signed_microseconds(microseconds, nanoseconds)
                    is_negative = signed_microseconds != microseconds
                    microseconds = signed_microseconds
                    has_negative_values |= bool(is_negative.any())
                    remainders -= is_negative * (2**64 % 1000)
                if remainders.any():
                    column_by_unit["ns"] = format_value(name)
                if _is_outside_nanosecond_range(microseconds).any():
                    column_by_unit["us"] = format_value(name)
    if len(column_by_unit) > 1:
        raise TableError(
            f"{column_by_unit['ns']} has nanoseconds, but {column_by_unit['us']} has years outside the nanosecond range"
        )
    unit = next(iter(column_by_unit), "us")
    return Int96Encoding(unit, has_negative_values and unit == "us")


def _is_outside_nanosecond_range(microseconds: Array) -> Array:
    return np.abs(microseconds) > _MAX_MICROSECONDS_AS_NANOSECONDS


def _compute_signed_microseconds(microseconds: Array, nanoseconds: Array) -> Array:
    """Return the signed microseconds of INT96 values that pyarrow read as `microseconds` and `nanoseconds`.

    Both arrays are modulo 2**64, and pyarrow reads the day and the time of day as unsigned. Older pyarrow writes a
    negative time before 1970, and Spark makes the day and the time negative when its Julian microseconds overflow.
    A negative time gains 2**64 ns, so it appears to have nanoseconds in a year after 2262, which neither writer can
    produce.
    """
    remainders = nanoseconds - microseconds * 1000
    has_negative_time = (remainders != 0) & _is_outside_nanosecond_range(microseconds)
    signed_microseconds = microseconds - 2**64 // 1000 - (remainders < 2**64 % 1000)
    has_negative_day = (signed_microseconds >= 0) | (signed_microseconds < _JULIAN_DAY_ZERO * _MICROSECONDS_PER_DAY)
    signed_microseconds -= has_negative_day * (2**32 * _MICROSECONDS_PER_DAY % 2**64)
    return np.where(has_negative_time, signed_microseconds, microseconds)


def correct_int96_signs(microsecond_batch: pa.RecordBatch, nanosecond_batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return `microsecond_batch` with signed INT96 values. `nanosecond_batch` is the same rows in nanoseconds."""
    nanosecond_leaves = (leaf for column in nanosecond_batch.columns for leaf in iter_leaves(column))

    def correct_signs(leaf: pa.Array) -> pa.Array:
        nanosecond_leaf = next(nanosecond_leaves)
        if leaf.type == nanosecond_leaf.type:
            return leaf
        return _replace_values(leaf, _compute_signed_microseconds(_to_integers(leaf), _to_integers(nanosecond_leaf)))

    columns = [map_leaves(correct_signs, column) for column in microsecond_batch.columns]
    return pa.record_batch(columns, schema=microsecond_batch.schema)


class TimeConverter:
    """Converts the dates and timestamps whose meaning depends on metadata that the output will not have."""

    def __init__(self, file: pq.ParquetFile, is_parquet_output: bool, should_keep_int96: bool) -> None:
        footer = file.metadata.metadata or {}
        version = [int(part) for part in re.findall(rb"\d+", footer.get(_SPARK_VERSION_KEY, b""))]
        self._is_legacy_date = bool(version) and (version < [3, 0] or b"org.apache.spark.legacyDateTime" in footer)
        self._is_legacy_int96 = bool(version) and (version < [3, 1] or b"org.apache.spark.legacyINT96" in footer)
        self._is_utc = footer.get(b"org.apache.spark.timeZone") in (b"UTC", b"Etc/UTC", b"GMT", b"Z")
        self._is_parquet_output = is_parquet_output
        self._is_int96 = [leaf.physical_type == "INT96" for leaf in file.schema]
        if is_parquet_output:
            self._needs_conversion = any(self._is_int96) and not should_keep_int96
        else:
            self._needs_conversion = self._is_legacy_date or self._is_legacy_int96

    def convert_schema(self, schema: pa.Schema) -> pa.Schema:
        return self.convert_rows(pa.RecordBatch.from_pylist([], schema)).schema if self._needs_conversion else schema

    def convert_rows(self, record_batch: pa.RecordBatch) -> pa.RecordBatch:
        if not self._needs_conversion:
            return record_batch
        int96_flags = iter(self._is_int96)

        def convert_leaf(name: str, leaf: pa.Array) -> pa.Array:
            convert = self._convert_for_parquet if self._is_parquet_output else self._convert_for_text
            return convert(leaf, next(int96_flags), name)

        columns = [
            map_leaves(partial(convert_leaf, field.name), record_batch[index])
            for index, field in enumerate(record_batch.schema)
        ]
        fields = [field.with_type(column.type) for field, column in zip(record_batch.schema, columns, strict=True)]
        return pa.record_batch(columns, schema=pa.schema(fields, record_batch.schema.metadata))

    def _convert_for_parquet(self, leaf: pa.Array, is_int96: bool, name: str) -> pa.Array:
        """Return an INT96 `leaf` with the time zone UTC, which an INT64 instant requires.

        Spark then reads `leaf` in the calendar of the file's dates, so raise TableError if that would change a value.
        """
        if not is_int96:
            return leaf
        if self._is_legacy_int96 != self._is_legacy_date and (_to_days(leaf) < _YEAR_1900).any():
            raise TableError(
                f"{format_value(name)} has INT96 timestamps before 1900 in another calendar than the file's INT64 "
                "timestamps, and pyarrow cannot write both types; write the input with "
                "spark.sql.parquet.int96RebaseModeInWrite equal to spark.sql.parquet.datetimeRebaseModeInWrite"
            )
        return leaf.view(pa.timestamp(leaf.type.unit, "UTC"))

    def _convert_for_text(self, leaf: pa.Array, is_int96: bool, name: str) -> pa.Array:
        is_instant = is_int96 or (pa.types.is_timestamp(leaf.type) and leaf.type.tz is not None)
        is_legacy = self._is_legacy_int96 if is_int96 else self._is_legacy_date
        if not (is_legacy and (is_instant or pa.types.is_date32(leaf.type))):
            return leaf
        days = _to_days(leaf)
        if is_instant and not self._is_utc and (days < _YEAR_1900).any():
            raise TableError(
                f"{format_value(name)} has timestamps before 1900 in Spark's legacy calendar, which depend on the "
                "writer's time zone; write Parquet instead"
            )
        return _replace_values(leaf, _to_integers(leaf) + _get_calendar_shifts(days) * _get_units_per_day(leaf.type))


def _get_calendar_shifts(days: Array) -> Array:
    """Return the offsets from hybrid `days` to the proleptic Gregorian dates of the same year, month and day."""
    years = (4 * (days - _JULIAN_MARCH_1_YEAR_0) + 3) // 1461  # These Julian years start on 1 March.
    return np.where(days < _GREGORIAN_START, 2 - years // 100 + years // 400, 0)


def _get_units_per_day(data_type: Any) -> int:
    if pa.types.is_date32(data_type):
        return 1
    return 86_400 * {"ms": 10**3, "us": 10**6, "ns": 10**9}[data_type.unit]


def _to_days(leaf: pa.Array) -> Array:
    return _to_integers(leaf) // _get_units_per_day(leaf.type)


def _to_integers(leaf: pa.Array) -> Array:
    """Return the stored values of the date or timestamp array `leaf` as int64, with 0 for null.

    Read the buffers directly: pyarrow's conversions import pandas, which takes as long as labelling a large table.
    """
    validity, data = leaf.buffers()
    span = slice(leaf.offset, leaf.offset + len(leaf))
    values = np.frombuffer(data or b"", f"int{leaf.type.bit_width}", span.stop)[span].astype(np.int64)
    if leaf.null_count:
        values *= np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[span]
    return values


def _replace_values(leaf: pa.Array, values: Array) -> pa.Array:
    return pa.array(values, f"int{leaf.type.bit_width}", mask=np.asarray(leaf.is_null())).view(leaf.type)
