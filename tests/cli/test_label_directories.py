"""Test that `label` copies a data set's directory tree and labels each table in it."""

import gzip
import os
import stat
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import pytest
from table_helpers import (
    FOUR_FLIP_BOARD,
)

pytestmark = pytest.mark.oldest


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())


def read_files(directory):
    files = {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in Path(directory).rglob("*")
        if path.is_file()
    }
    return {name: (gzip.decompress(data) if name.endswith(".gz") else data).decode() for name, data in files.items()}


def test_label_directory_keeps_relative_paths_and_formats(run_label):
    csv_pair = f"board\n{FOUR_FLIP_BOARD}\n", f"board,flips\n{FOUR_FLIP_BOARD},4\n"
    json_pair = f'{{"board": "{FOUR_FLIP_BOARD}"}}\n', f'{{"board": "{FOUR_FLIP_BOARD}", "flips": 4}}\n'
    tables = {"a=1/b=x%2Fy/p.csv.gz": csv_pair, "_day=2/0.part": csv_pair, "1.part": json_pair, "p.json": json_pair}
    tables |= {"000000_0": csv_pair, "empty.json": ("", ""), "empty.csv.gz": ("", "")}
    write_files({f"in/{name}": content for name, (content, _) in tables.items()})
    write_files(dict.fromkeys(["in/_SUCCESS", "in/.p.json.crc", "in/_temporary/0/p.csv"], "no table"))
    assert run_label("in/", None, "-o", "out/") == (0, "", "")
    assert read_files("out") == {name: expected for name, (_, expected) in tables.items()}


def test_label_directory_supports_dask_partitions_and_check(run_label):
    frame = dd.from_pandas(pd.DataFrame({"board": [FOUR_FLIP_BOARD] * 4, "par": [4, 4, 5, 4]}), npartitions=2)
    frame.to_parquet("x.parquet", partition_on="par", write_metadata_file=True)
    assert run_label("x.parquet", None, "-o", "y.parquet") == (0, "", "")
    result = dd.read_parquet("y.parquet").compute().sort_index()
    assert (list(result.par), list(result.flips)) == ([4, 4, 5, 4], [4] * 4)
    expected = (3, "", "par is not the minimum in 1 of 4 rows\n")
    assert run_label("x.parquet", None, "--check", "par", "-o", "z") == expected
    assert list(pd.read_parquet("z").index) == [2]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"in/a.csv": "board\n", "in/b/c.csv": "board\noops\n"}, "c.csv:2: 'o'"),
        ({"in/a.csv": "board\n", "in/b.orc": "ORC"}, "b.orc' must end in .csv"),
        ({"in/a.parquet": ""}, "a.parquet: cannot be read"),
        ({"in/flips=1/a.csv": "board\n"}, "already has a column 'flips'"),
        ({"in/_SUCCESS": ""}, "in: the directory contains no tables"),
        ({"in/a.csv": "board\n", "out/old": "old"}, "out: already exists"),
    ],
)
def test_label_directory_error_creates_no_files(run_label, files, message):
    write_files(files)
    original_paths = set(Path().rglob("*"))
    status, _, error = run_label("in", None, "-o", "out")
    assert (status, set(Path().rglob("*"))) == (1, original_paths)
    assert message in error


def test_label_directory_requires_output_option(run_label):
    write_files({"in/a.csv": "board\n"})
    assert run_label("in", None)[0] == 2


def test_label_directory_removes_output_on_interrupt(run_label, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    write_files({"in/a.csv": "board\n", "in/b.csv": ""})
    monkeypatch.setattr("shutil.copyfile", raise_interrupt)
    assert (run_label("in", None, "-o", "out")[0], list(Path().iterdir())) == (130, [Path("in")])


def test_label_directory_counts_coerced_errors_across_files(run_label):
    write_files({"in/a.csv": f"board\n{FOUR_FLIP_BOARD}\n", "in/b.csv": "board\noops\n", "in/c.csv": "board\noops\n"})
    error = run_label("in", None, "--errors", "coerce", "-o", "out")[2]
    assert error.startswith(f"the board is invalid in 2 of 3 rows; the first is at {Path('in/b.csv')}:2:")


@pytest.mark.parametrize("directory", ["lake", "lake/in", "lake/in/data", "lake/in/data/day=1"])
@pytest.mark.parametrize(
    ("log_file", "table_format"),
    [
        ("_delta_log/00000000000000000000.json", "Delta Lake"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_spark_metadata/0", "Spark streaming"),
        ("metadata/v1.metadata.json", "Iceberg"),
        ("metadata/00001-9c12d441-03fe-4693-9a96-a0705ddf69c1.gz.metadata.json", "Iceberg"),
    ],
)
def test_label_rejects_table_with_transaction_log(run_label, monkeypatch, directory, log_file, table_format):
    write_files({"lake/in/data/day=1/0.csv": f"board\n{FOUR_FLIP_BOARD}\n", f"lake/in/{log_file}": "{}"})
    output = Path("out").absolute()
    monkeypatch.chdir(directory)
    status, _, error = run_label(".", None, "-o", str(output))
    assert (status, f"belongs to the {table_format} table" in error, output.exists()) == (1, True, False)


def test_label_accepts_metadata_directory_that_is_not_an_iceberg_log(run_label):
    write_files({"in/metadata/levels.metadata.json": '{"board": 0}'})
    assert run_label("in", None, "-o", "out") == (0, "", "")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_label_keeps_permissions(run_label):
    write_files({"in/a=1/0.csv": "board\n", "in/a=1/empty.csv": "", "in/1.csv": "board\n"})
    modes = {".": 0o700, "a=1": 0o770, "a=1/0.csv": 0o600, "a=1/empty.csv": 0o400, "1.csv": 0o666}
    for name, mode in modes.items():
        Path("in", name).chmod(mode)
    assert run_label("in", None, "-o", "out") == (0, "", "")
    assert {name: stat.S_IMODE(Path("out", name).stat().st_mode) for name in modes} == modes
    assert run_label("in/a=1/0.csv", None, "-o", "o.csv") == (0, "", "")
    assert stat.S_IMODE(Path("o.csv").stat().st_mode) == 0o600


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_label_reads_the_json_parts_of_dask(run_label, compression):
    frame = dd.from_pandas(pd.DataFrame({"id": [0, 1], "board": FOUR_FLIP_BOARD}), npartitions=2)
    frame[frame.id == 1].to_json("in", compression=compression)
    assert run_label("in", None, "-o", "out") == (0, "", "")
    result = pd.read_json("out/1.part", lines=True, compression=compression)
    assert result.to_dict("records") == [{"id": 1, "board": FOUR_FLIP_BOARD, "flips": 4}]
    assert Path("out/0.part").read_bytes() == Path("in/0.part").read_bytes()


@pytest.mark.parametrize(
    "expected",
    [
        {"0": "1", "14": "0", "__HIVE_DEFAULT_PARTITION__": ""},
        {"0.0": "1", "14.0": "0"},
        {"0000": "1", "1110": "0"},
        {"1110": "0"},
    ],
)
def test_label_reads_goal_in_partition_key_as_packed_integer_or_board_text(run_label, expected):
    write_files({f"in/goal={goal}/0.csv": "board\n11/10\n" for goal in expected})
    assert run_label("in", None, "--goal", "goal", "--size", "2x2", "--target", "on", "-o", "out") == (0, "", "")
    actual = read_files("out")
    assert actual == {f"goal={goal}/0.csv": f"board,flips\n11/10,{flips}\n" for goal, flips in expected.items()}
