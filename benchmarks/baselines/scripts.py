"""Scripts that run as subprocesses, for comparison with the `flipfast` command."""

SOLVE_SCRIPT = """
import sys, numpy as np
table = np.load(sys.argv[1])
text = np.fromfile(sys.argv[2], np.uint8)
cells = text[text > ord("A")]
assert ((cells == ord("b")) | (cells == ord("w"))).all()
lines = np.array([b"%d\\n" % flips for flips in range(7)] + [b"Impossible\\n"])
padded = lines[table[np.packbits(cells == ord("b")).view(">u2")]].view(np.uint8)
sys.stdout.buffer.write(padded[padded != 0])
"""

# Memory bounds: these scripts read sys.argv[1] and write output, without solving any board.
COPY_BYTES_SCRIPT = """
import sys
with open(sys.argv[1], "rb") as file:
    while file.read(1 << 20): pass
for remaining in range(int(sys.argv[2]), 0, -(1 << 20)): sys.stdout.buffer.write(bytes(min(remaining, 1 << 20)))
"""
COPY_TABLE_SCRIPTS = {
    "csv": """
import sys, pyarrow as pa, pyarrow.csv as csv
options = csv.ConvertOptions(column_types=dict.fromkeys(["id", "board"], pa.string()))
with csv.open_csv(sys.argv[1], convert_options=options) as reader, csv.CSVWriter(sys.argv[2], reader.schema) as writer:
    for batch in reader:
        writer.write_batch(batch)
""",
    "parquet": """
import sys, pyarrow.parquet as pq
with pq.ParquetFile(sys.argv[1]) as reader, pq.ParquetWriter(sys.argv[2], reader.schema_arrow) as writer:
    for batch in reader.iter_batches():
        writer.write_batch(batch)
""",
}
