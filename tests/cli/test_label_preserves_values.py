"""Test that `label` preserves each input value, or reports an error that names its column."""

import datetime
import os
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from table_helpers import (
    FOUR_FLIP_BOARD,
    read_records,
    write_records,
)

from processes import run_flipfast

pytestmark = pytest.mark.oldest


def write_parquet_with_pyarrow(values, **options):
    pq.write_table(pa.table({"board": [FOUR_FLIP_BOARD] * len(values), "x": values}), "t.parquet", **options)


def write_parquet_with_duckdb(sql_expression):
    duckdb = pytest.importorskip("duckdb")
    duckdb.sql(f"copy (select '{FOUR_FLIP_BOARD}' board, {sql_expression} x) to 't.parquet'")
    return duckdb


@pytest.mark.parametrize("output_suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("options", [[], ["--check", "expected"]])
def test_label_preserves_named_range_index(run_label, output_suffix, options):
    frame = pd.DataFrame({"board": FOUR_FLIP_BOARD, "expected": [4, 4, 4, 4, 9]}, pd.RangeIndex(101, 111, 2, name="id"))
    frame.to_parquet("t.parquet")
    run_label("t.parquet", None, *options, "-o", f"o.{output_suffix}")
    read_frame = {
        "csv": pd.read_csv,
        "jsonl": lambda path: pd.DataFrame(read_records(path)),
        "parquet": pd.read_parquet,
    }[output_suffix]
    result = read_frame(f"o.{output_suffix}")
    expected = [109] if options else [101, 103, 105, 107, 109]
    assert list(result.index if output_suffix == "parquet" else result["id"]) == expected


def test_label_writes_unnamed_range_index_only_if_filtered_or_non_default(run_label):
    frame = pd.DataFrame({"board": FOUR_FLIP_BOARD, "expected": [4, 9]})
    frame.to_parquet("t.parquet")
    run_label("t.parquet", None, "--check", "expected", "-o", "o.parquet")
    assert list(pd.read_parquet("o.parquet").index) == [1]
    run_label("t.parquet", None, "-o", "o.parquet")
    assert pq.read_schema("o.parquet").names == ["board", "expected", "flips"]
    assert run_label("t.parquet", None)[1].startswith("board,expected,flips\n")
    frame[1:].to_parquet("t.parquet")
    assert run_label("t.parquet", None)[1] == f"board,expected,__index_level_0__,flips\n{FOUR_FLIP_BOARD},9,1,4\n"


def test_label_output_with_integer_column_names_loads_in_pandas(run_label):
    pd.DataFrame([[FOUR_FLIP_BOARD]]).to_parquet("t.parquet")
    run_label("t.parquet", None, "--column", "0", "-o", "o.parquet")
    assert pd.read_parquet("o.parquet").to_dict("list") == {"0": [FOUR_FLIP_BOARD], "flips": [4]}


@pytest.mark.parametrize(
    ("values", "expected_text"),
    [
        (pd.period_range("2020-01", periods=1, freq="M"), "2020-01"),
        (pd.interval_range(0, 1), "(0, 1]"),
        (pd.to_timedelta([1500], unit="ms").as_unit("ms"), "1500ms"),
    ],
)
def test_label_preserves_pandas_extension_types(run_label, values, expected_text):
    pd.DataFrame({"board": FOUR_FLIP_BOARD, "x": values}).to_parquet("t.parquet")
    for output_suffix in "csv", "jsonl", "parquet":  # Run `label` in a subprocess, which has not imported pandas.
        assert run_flipfast("label", "t.parquet", "-o", f"o.{output_suffix}").returncode == 0
    assert pd.read_csv("o.csv")["x"][0] == read_records("o.jsonl")[0]["x"] == expected_text
    assert list(pd.read_parquet("o.parquet")["x"]) == list(values)
    assert expected_text in run_label("t.parquet", None)[1]


UUID = "12345678-1234-5678-1234-567812345678"


@pytest.mark.parametrize(
    ("sql_expression", "expected"),
    [
        ("'12:00:00+02'::timetz", "10:00:00.000000+00:00"),
        (f"'{UUID}'::uuid", UUID),
        ("{'a': 1.5::decimal(4, 1), 'b': [date '2020-01-02', null]}", {"a": 1.5, "b": ["2020-01-02", None]}),
        ("map {1: 'a', 2: null}", [[1, "a"], [2, None]]),
    ],
)
def test_label_converts_duckdb_types_to_json(run_label, sql_expression, expected):
    write_parquet_with_duckdb(sql_expression)
    assert run_label("t.parquet", None, "-o", "o.jsonl") == (0, "", "")
    assert read_records("o.jsonl")[0]["x"] == expected


@pytest.mark.parametrize("sql_expression", ["'12:00:00+02'::timetz", "time '12:00'", f"'{UUID}'::uuid", "'[1]'::json"])
def test_label_preserves_duckdb_types_in_parquet(run_label, sql_expression):
    duckdb = write_parquet_with_duckdb(sql_expression)
    status, _, error = run_label("t.parquet", None, "-o", "o.parquet")
    if status and int(pa.__version__.split(".")[0]) < 22:
        assert "cannot preserve the type of 'x'" in error
        return
    input_rows, output_rows = (
        duckdb.sql(f"select typeof(x), x::text from '{path}'").fetchall() for path in ("t.parquet", "o.parquet")
    )
    assert input_rows == output_rows


@pytest.mark.parametrize(
    ("sql_expression", "output_suffixes"),
    [
        ("interval 3 day", ["csv", "jsonl", "parquet"]),
        ("[interval 3 day]", ["csv", "jsonl", "parquet"]),
        ("{'t': '12:00:00+02'::timetz}", ["csv", "jsonl"]),
        ("'infinity'::date", ["csv", "jsonl"]),
        ("'nan'::double", ["jsonl"]),
        ("{'a': ['inf'::double]}", ["csv", "jsonl"]),
        ("'\\xff'::blob", ["csv", "jsonl"]),
    ],
)
def test_label_reports_column_name_for_unsupported_value(run_label, sql_expression, output_suffixes):
    write_parquet_with_duckdb(sql_expression)
    for output_suffix in output_suffixes:
        status, _, error = run_label("t.parquet", None, "-o", f"o.{output_suffix}")
        assert (status, "'x'" in error, os.listdir()) == (1, True, ["t.parquet"])


@pytest.mark.parametrize(
    "timestamps",
    [pa.array([datetime.datetime(9999, 12, 31), None]), pa.array([1_600_000_000_123_456_789], pa.timestamp("ns"))],
)
def test_label_preserves_int96_timestamp_range_and_precision(run_label, timestamps):
    write_parquet_with_pyarrow(timestamps, use_deprecated_int96_timestamps=True, store_schema=False)
    assert run_label("t.parquet", None, "-o", "o.parquet") == (0, "", "")
    actual = pq.read_table("o.parquet", coerce_int96_timestamp_unit=timestamps.type.unit)["x"].combine_chunks()
    assert actual == timestamps


@pytest.mark.parametrize("values", [[1.5, True], [[1.5], [True]], [{"a": 1.5}, {"a": False}], [0.5, 2**53 + 1], [{}]])
def test_label_rejects_lossy_json_to_parquet_conversion(run_label, values):
    write_records("t.jsonl", [{"board": 0, "x": value} for value in values])
    assert "the values of 'x' have no common type" in run_label("t.jsonl", None, "-o", "o.parquet")[2]


@pytest.mark.parametrize("boards", [[2**64 - 1, *[1] * 50], [*[1] * 50, 2**63]])
def test_label_writes_uint64_json_boards_to_parquet(run_label, boards):
    write_records("t.jsonl", [{"board": board} for board in boards])
    assert run_label("t.jsonl", None, "--size", "8x8", "--target", "off", "-o", "o.parquet") == (0, "", "")
    assert [row["board"] for row in read_records("o.parquet")] == boards


@pytest.mark.parametrize("short_text_row_count", [0, 20_000])
def test_label_limits_parquet_row_group_bytes(run_label, monkeypatch, short_text_row_count):
    """Dictionary encoding stores the repeated text once, so the footer understates the decoded row size."""
    monkeypatch.setattr("flipfast.cli.tables.labeller._MAX_ROWS", 1 << 16)
    write_parquet_with_pyarrow(["a"] * short_text_row_count + ["x" * 8192] * 12_000)
    run_label("t.parquet", None, "-o", "o.parquet")
    file = pq.ParquetFile("o.parquet")
    assert file.metadata.num_rows == short_text_row_count + 12_000
    assert max(file.read_row_group(group).nbytes for group in range(file.num_row_groups)) < 64 << 20


@pytest.mark.spark
def test_label_preserves_spark_types_and_values(run_label):
    from pyspark.sql import SparkSession

    config = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
    spark = SparkSession.builder.master("local[1]").config(map=config).getOrCreate()
    try:
        timestamp_columns = (
            "timestamp'9999-12-31 01:02:03.456789' t, array(timestamp'0001-01-02') a, timestamp_ntz'2020-01-01' n"
        )
        input_frame = spark.sql(f"select '{FOUR_FLIP_BOARD}' board, {timestamp_columns}, interval 3 day gap")
        input_frame.write.parquet(os.path.abspath("spark"))
        part_path = str(next(Path("spark").glob("*.parquet")))
        assert run_label(part_path, None, "--presses", "-o", "o.parquet")[0] == 0
        output_frame = spark.read.parquet(os.path.abspath("o.parquet"))
        assert output_frame.dtypes == [*input_frame.dtypes, ("flips", "tinyint"), ("presses", "array<array<int>>")]
        assert output_frame.drop("flips", "presses").exceptAll(input_frame).count() == 0
        assert tuple(output_frame.select("flips", "presses").first()) == (4, [[0, 0], [1, 1], [1, 3], [2, 0]])
        assert "'gap' cannot be written" in run_label(part_path, None)[2]
    finally:
        spark.stop()
