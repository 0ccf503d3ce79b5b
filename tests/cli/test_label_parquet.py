"""Test that `label` preserves the rows, codecs, dates and timestamps of Parquet files."""

import datetime
import json
import struct
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from table_helpers import (
    FOUR_FLIP_BOARD,
    read_records,
)

pytestmark = pytest.mark.oldest


PLAIN_WRITE_OPTIONS = {
    "compression": "none",
    "use_dictionary": False,
    "write_statistics": False,
    "data_page_version": "1.0",
}
SPARK_3_FOOTER = {"org.apache.spark.version": "3.5.0"}
SPARK_LEGACY_FOOTER = SPARK_3_FOOTER | {"org.apache.spark.legacyDateTime": "", "org.apache.spark.legacyINT96": ""}
EPOCH_JULIAN_DAY = 2_440_588
MICROSECONDS_PER_DAY = 86_400_000_000


def replace_bytes(path, old, new):
    data = Path(path).read_bytes()
    assert old in data
    Path(path).write_bytes(data.replace(old, new, 1))


def write_int96_file(day, nanoseconds, footer=None, wrap=lambda array: array):
    """Write t.parquet with the raw INT96 value (`day`, `nanoseconds`), by overwriting a placeholder."""
    table = pa.table({"board": [FOUR_FLIP_BOARD], "x": wrap(pa.array([7], pa.timestamp("ns")))}, metadata=footer)
    pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=True, **PLAIN_WRITE_OPTIONS)
    replace_bytes("t.parquet", struct.pack("<qi", 7, EPOCH_JULIAN_DAY), struct.pack("<qi", nanoseconds, day))


def write_mixed_timestamp_file(microseconds, footer=None):
    """Write t.parquet with both of Spark's timestamp types: INT96 `microseconds` in the list `x`, INT64 in `local`."""
    days, time_of_day = divmod(microseconds, MICROSECONDS_PER_DAY)
    int96_bytes = struct.pack("<qi", time_of_day * 1000, days + EPOCH_JULIAN_DAY)
    columns = {
        "board": [FOUR_FLIP_BOARD],
        "x": pa.array([[int96_bytes]], pa.list_(pa.binary(12))),
        "local": pa.array([5], "timestamp[us]"),
    }
    pq.write_table(pa.table(columns, metadata=footer), "t.parquet", **PLAIN_WRITE_OPTIONS)
    # Patch the footer: 0x15 starts the Thrift field `type`, 0x0e is FIXED_LEN_BYTE_ARRAY and 0x06 is INT96.
    replace_bytes("t.parquet", b"\x15\x0e\x15\x18", b"\x15\x06\x15\x18")
    replace_bytes("t.parquet", b"\x1c\x15\x0e\x19", b"\x1c\x15\x06\x19")
    replace_bytes("t.parquet", b"ARROW:schema", b"OTHER:schema")


def get_physical_types(path):
    return [column.physical_type for column in pq.ParquetFile(path).schema]


@pytest.mark.parametrize("column_names", [["board"], ["board", "id"], ["id", "board"]])
def test_label_never_drops_the_rows_after_an_empty_data_page(run_label, column_names):
    columns = {"board": [0x9D98, 0, 0x9D98], "id": ["a", "b", "c"]}
    schema = pa.schema([pa.field(name, pa.array(columns[name]).type, nullable=False) for name in column_names])
    pq.write_table(pa.table(columns, schema), "t.parquet", data_page_size=1, write_batch_size=1, **PLAIN_WRITE_OPTIONS)
    # Set `num_values` to 0 in the header of the first column's first page.
    replace_bytes("t.parquet", b"\x2c\x15\x02\x15\x00", b"\x2c\x15\x00\x15\x00")
    original_bytes = Path("t.parquet").read_bytes()
    status, _, error = run_label("t.parquet", None, "-o", "t.parquet")
    assert (status, Path("t.parquet").read_bytes()) == (1, original_bytes)
    assert error.startswith("t.parquet: ")


@pytest.mark.parametrize("codec", ["zstd", "gzip", "none", "lz4", {"board": "zstd", "id": "gzip", "n": "zstd"}])
def test_label_keeps_the_codec_of_each_column(run_label, codec):
    def get_codecs(path):
        row_group = pq.read_metadata(path).row_group(0)
        return [row_group.column(index).compression for index in range(row_group.num_columns)]

    pq.write_table(pa.table({"board": [FOUR_FLIP_BOARD], "id": [1], "n": [2]}), "t.parquet", compression=codec)
    assert run_label("t.parquet", None, "--presses", "-o", "o.parquet") == (0, "", "")
    codecs = get_codecs("t.parquet")
    assert get_codecs("o.parquet") == codecs + codecs[:1] * 2


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("output", ["jsonl", "parquet"])
def test_label_reads_row_groups_whose_int8_dictionaries_differ(run_label, monkeypatch, output, is_nested):
    monkeypatch.setattr("flipfast.cli.tables.labeller._MAX_ROWS", 1000)
    data_type = pa.dictionary(pa.int8(), pa.string())
    schema = pa.schema({"board": pa.string(), "x": pa.list_(data_type) if is_nested else data_type})
    rows = [{"board": FOUR_FLIP_BOARD, "x": [str(index)] if is_nested else str(index)} for index in range(300)]
    with pq.ParquetWriter("t.parquet", schema) as writer:
        for start in range(0, 300, 100):
            writer.write_table(pa.Table.from_pylist(rows[start : start + 100], schema))
    assert run_label("t.parquet", None, "-o", "o.parquet") == (0, "", "")
    assert pq.read_schema("o.parquet").field("x").type == pq.read_schema("t.parquet").field("x").type
    assert run_label("t.parquet", None, "-o", f"o.{output}")[0] == 0
    if output == "parquet":
        file = pq.ParquetFile("o.parquet")
        actual = [
            row for group_index in range(file.num_row_groups) for row in file.read_row_group(group_index).to_pylist()
        ]
    else:
        actual = read_records("o.jsonl")
    assert actual == [row | {"flips": 4} for row in rows]


@pytest.mark.parametrize("footer", [None, SPARK_LEGACY_FOOTER])
def test_label_keeps_int96_and_its_calendar(run_label, footer):
    write_int96_file(EPOCH_JULIAN_DAY + 1, 5000, footer)
    assert run_label("t.parquet", None, "-o", "o.parquet") == (0, "", "")
    assert get_physical_types("o.parquet")[1] == "INT96"
    assert pq.read_table("o.parquet")["x"].to_pylist() == [datetime.datetime(1970, 1, 2, 0, 0, 0, 5)]
    assert {key.encode() for key in footer or {}} <= pq.read_metadata("o.parquet").metadata.keys()


def test_label_writes_int96_as_utc_beside_an_int64_timestamp(run_label):
    write_mixed_timestamp_file(123)
    assert get_physical_types("t.parquet") == ["BYTE_ARRAY", "INT96", "INT64"]
    assert run_label("t.parquet", None, "-o", "o.parquet") == (0, "", "")
    timestamp_columns = list(pq.ParquetFile("o.parquet").schema)[1:3]
    assert [json.loads(column.logical_type.to_json())["isAdjustedToUTC"] for column in timestamp_columns] == [
        True,
        False,
    ]
    assert pq.read_table("o.parquet")["x"].cast(pa.list_(pa.int64())).to_pylist() == [[123]]


def test_label_rejects_calendar_change_of_early_timestamp(run_label):
    write_mixed_timestamp_file(-200_000 * MICROSECONDS_PER_DAY, SPARK_3_FOOTER | {"org.apache.spark.legacyINT96": ""})
    status, _, error = run_label("t.parquet", None, "-o", "o.parquet")
    assert (status, "'x' has INT96 timestamps before 1900" in error) == (1, True)


@pytest.mark.parametrize("is_nested", [False, True])
def test_label_reads_int96_that_overflowed_in_spark(run_label, is_nested):
    microseconds = 9_089_380_393_200_000_000  # A timestamp in the year 290000.
    days, time_of_day = divmod(2**64 - microseconds - EPOCH_JULIAN_DAY * MICROSECONDS_PER_DAY, MICROSECONDS_PER_DAY)

    def wrap_array(array):
        return pa.MapArray.from_arrays([0, 1], ["key"], array) if is_nested else array

    write_int96_file(-days, -time_of_day * 1000, SPARK_3_FOOTER, wrap_array)
    assert run_label("t.parquet", None, "-o", "o.parquet") == (0, "", "")
    column = pq.read_table("o.parquet", coerce_int96_timestamp_unit="us")["x"].chunk(0)
    assert (column.items if is_nested else column).cast(pa.int64()).to_pylist() == [microseconds]


@pytest.mark.parametrize(
    ("day", "nanoseconds", "expected"),
    [
        (EPOCH_JULIAN_DAY, -1000, "1969-12-31 23:59:59.999999"),
        (EPOCH_JULIAN_DAY, -1, "1969-12-31 23:59:59.999999999"),
        (EPOCH_JULIAN_DAY - 719_161, -1000, "0001-01-01 23:59:59.999999"),
    ],
)
def test_label_reads_int96_with_a_negative_time_of_day(run_label, day, nanoseconds, expected):
    write_int96_file(day, nanoseconds)
    assert run_label("t.parquet", None) == (0, f"board,x,flips\n{FOUR_FLIP_BOARD},{expected},4\n", "")


@pytest.mark.parametrize("footer", [SPARK_LEGACY_FOOTER, {"org.apache.spark.version": "2.4.8"}])
def test_label_rebases_legacy_dates_for_text(run_label, footer):
    # The keys are Julian day numbers. The last date is the first Gregorian date; the others are Julian dates.
    expected = {1_721_424: "0001-01-01", 2_086_366: "1000-02-28", 2_086_368: "1000-03-01"}
    expected |= {2_299_160: "1582-10-04", 2_299_161: "1582-10-15"}
    dates = pa.array([[day - EPOCH_JULIAN_DAY, None] for day in expected], pa.list_(pa.date32()))
    pq.write_table(pa.table({"board": [FOUR_FLIP_BOARD] * len(dates), "x": dates}, metadata=footer), "t.parquet")
    assert run_label("t.parquet", None, "-o", "o.jsonl") == (0, "", "")
    assert [row["x"] for row in read_records("o.jsonl")] == [[text, None] for text in expected.values()]
    assert run_label("t.parquet", None, "-o", "o.parquet") == (0, "", "")
    assert pq.read_table("o.parquet")["x"].combine_chunks().flatten() == dates.flatten()


def test_label_rebases_a_legacy_timestamp_only_if_its_time_zone_is_utc(run_label):
    write_int96_file(2_086_368, 1000, SPARK_LEGACY_FOOTER | {"org.apache.spark.timeZone": "UTC"})
    assert ",1000-03-01 00:00:00.000001," in run_label("t.parquet", None)[1]
    write_int96_file(2_086_368, 1000, SPARK_3_FOOTER)
    assert ",1000-03-07 00:00:00.000001," in run_label("t.parquet", None)[1]
    write_int96_file(2_086_368, 1000, SPARK_LEGACY_FOOTER | {"org.apache.spark.timeZone": "Europe/Paris"})
    assert "'x' has timestamps before 1900" in run_label("t.parquet", None)[2]


def test_label_writes_decimals_without_exponents(run_label):
    texts = ["0.000000000000000000", "-0.000000000000000001", "1.500000000000000000"]
    values = pa.array([*map(Decimal, texts), None], pa.decimal128(38, 18))
    pq.write_table(pa.table({"board": [FOUR_FLIP_BOARD] * 4, "x": values}), "t.parquet")
    assert run_label("t.parquet", None, "-o", "o.jsonl") == (0, "", "")
    actual = [json.loads(line, parse_float=str)["x"] for line in Path("o.jsonl").read_text().splitlines()]
    assert actual == [*texts, None]


@pytest.mark.parametrize("scale", [0, 18])
def test_label_reads_integral_decimals_as_boards_goals_cells_and_check_values(run_label, scale):
    columns = {"board": [0b1110, None, 0], "goal": [0, 0, 0], "par": [1, None, 0]}
    columns |= dict.fromkeys("abc", (1, None, 0)) | {"d": [0, None, 0]}
    arrays = {name: pa.array(values, pa.decimal128(38, scale)) for name, values in columns.items()}
    arrays["cells"] = pa.array([[1, 1, 1, 0], None, [0] * 4], pa.list_(pa.decimal128(38, scale)))
    pq.write_table(pa.table(arrays), "t.parquet")
    for options in [], ["--cells", "a", "d"], ["--column", "cells"]:
        options += ["--size", "2x2", "--target", "on", "--goal", "goal", "-o", "o.jsonl"]
        assert run_label("t.parquet", None, *options) == (0, "", "")
        assert [row["flips"] for row in read_records("o.jsonl")] == [1, None, 0]
        assert run_label("t.parquet", None, *options, "--check", "par")[0] == 0


@pytest.mark.parametrize("text", ["1.000000000000000001", "-1"])
def test_label_rejects_fractional_or_negative_decimal(run_label, text):
    pq.write_table(pa.table({"board": pa.array([0, Decimal(text)], pa.decimal128(38, 18))}), "t.parquet")
    assert run_label("t.parquet", None)[2].startswith("t.parquet: row 2: ")
    assert run_label("t.parquet", None, "--errors", "coerce", "-o", "o.jsonl")[0] == 0
    assert [row["flips"] for row in read_records("o.jsonl")] == [0, None]


def test_label_reads_a_decimal_of_more_than_64_bits(run_label):
    board = (0b11 << 79) | (1 << 71)  # The result of pressing (0, 0) on a 9x9 grid.
    pq.write_table(pa.table({"board": pa.array([board], pa.decimal128(38))}), "t.parquet")
    assert run_label("t.parquet", None, "--size", "9x9", "--target", "off")[1] == f"board,flips\n{board},1\n"


@pytest.mark.parametrize("path", ["000000_0", "0.part"])
def test_label_detects_parquet_in_a_file_with_no_suffix(run_label, path):
    pq.write_table(pa.table({"board": [FOUR_FLIP_BOARD]}), path)
    assert run_label(path, None) == (0, f"board,flips\n{FOUR_FLIP_BOARD},4\n", "")
    assert run_label(path, None, "-o", path) == (0, "", "")
    assert pq.read_table(path).to_pylist() == [{"board": FOUR_FLIP_BOARD, "flips": 4}]


@pytest.mark.spark
def test_label_preserves_legacy_dates_and_timestamps_for_spark(run_label):
    from pyspark.sql import SparkSession

    config = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
    spark = SparkSession.builder.master("local[1]").config(map=config).getOrCreate()

    def read_with_spark(path):
        return spark.read.parquet(str(Path(path).absolute())).drop("flips").selectExpr("to_json(struct(*))").collect()

    try:
        spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
        spark.conf.set("spark.sql.parquet.int96RebaseModeInWrite", "LEGACY")
        write_int96_file(EPOCH_JULIAN_DAY + 20_000, 5000)
        spark.sql(f"select '{FOUR_FLIP_BOARD}' board, timestamp'1000-01-01 01:02:03' x").write.parquet(
            str(Path("times").absolute())
        )
        spark.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY")
        spark.sql(f"select '{FOUR_FLIP_BOARD}' board, date'1000-01-01' x").write.parquet(str(Path("dates").absolute()))
        for path in "t.parquet", "times", "dates":
            assert run_label(path, None, "-o", f"labelled-{path}")[0] == 0
            assert read_with_spark(f"labelled-{path}") == read_with_spark(path)
        expected = f"board,x,flips\n{FOUR_FLIP_BOARD},1000-01-01,4\n"
        assert run_label(str(next(Path("dates").glob("*.parquet"))), None)[1] == expected
    finally:
        spark.stop()
