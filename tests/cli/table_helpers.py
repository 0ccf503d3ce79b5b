"""Boards, table files and expected results that the tests of `label` share."""

import csv
import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq

from oracle.boards import unpack_bits

FOUR_FLIP_BOARD = "bwwb/bbwb/bwwb/bwww"
UNSOLVABLE_BOARD = "bbbb/bbbb/bbbb/wwww"
SUFFIXES = ["csv", "tsv.gz", "jsonl", "json", "parquet"]
OPTIONS_2X2 = ["--size", "2x2", "--target", "off"]


def write_records(path, records):
    if path.endswith("parquet"):
        pq.write_table(pa.Table.from_pylist(records), path)
        return
    with (gzip.open if path.endswith("gz") else open)(path, "wt", newline="", encoding="utf-8") as file:
        if "json" in path:
            file.write(json.dumps(records, indent=1) if path.endswith("json") else "\n".join(map(json.dumps, records)))
        else:
            writer = csv.DictWriter(file, records[0], delimiter="\t" if "tsv" in path else ",")
            writer.writeheader()
            writer.writerows(records)


def read_records(path):
    if path.endswith("parquet"):
        return pq.read_table(path).to_pylist()
    with (gzip.open if path.endswith("gz") else open)(path, "rt", newline="", encoding="utf-8") as file:
        if "json" in path:
            return json.load(file) if path.endswith("json") else list(map(json.loads, file))
        records = list(csv.DictReader(file, delimiter="\t" if "tsv" in path else ","))
    return [row | {key: json.loads(row[key] or "null") for key in ("flips", "presses")} for row in records]


def compute_expected_result(reference, board, col_count):
    flips, mask = reference.find_optimum(board)
    presses = [list(divmod(int(cell), col_count)) for cell in unpack_bits(mask, reference.cell_count).nonzero()[0]]
    return {"flips": flips, "presses": presses if flips >= 0 else None}
