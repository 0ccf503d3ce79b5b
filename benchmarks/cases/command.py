"""The `flipfast` command as a subprocess, with file input and output."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from baselines.arrays import FLIPS_TABLE
from baselines.scripts import COPY_BYTES_SCRIPT, COPY_TABLE_SCRIPTS, SOLVE_SCRIPT
from inputs import BOARD_COUNT, draw_uniform_boards, to_letters
from pyarrow import csv, parquet
from timing import Case

from flipfast import FLIP_GAME

from processes import make_process_runner, measure_peak_memory


def has_same_bytes(subject, baseline):
    return subject.read_bytes() == baseline.read_bytes()


def iter_solve_cases(directory):
    boards_path = directory / "boards"
    table_path = directory / "table.npy"
    np.save(table_path, FLIPS_TABLE)

    def write_boards(board_count):
        newlines = np.full((board_count, 4, 1), ord("\n"), np.uint8)
        np.concatenate([to_letters(draw_uniform_boards(board_count)), newlines], axis=2).tofile(boards_path)

    def make_solve_case(name, board_count, *arguments, baseline=None):
        subject = make_process_runner(directory / "subject", "-m", "flipfast", *arguments)
        memory_bound = make_process_runner(
            directory / "memory_bound", "-c", COPY_BYTES_SCRIPT, boards_path, str(subject().stat().st_size)
        )
        return Case(name, board_count, subject, baseline, "NumPy script", memory_bound, check_agreement=has_same_bytes)

    run_script = make_process_runner(directory / "baseline", "-c", SOLVE_SCRIPT, table_path, boards_path)
    for board_count in 1, BOARD_COUNT:
        write_boards(board_count)
        yield make_solve_case("`solve`", board_count, "solve", boards_path, baseline=run_script)
    write_boards(BOARD_COUNT // 10)
    for name in "jsonl", "grid":
        yield make_solve_case(f"`solve --format {name}`", BOARD_COUNT // 10, "solve", boards_path, "--format", name)


def iter_label_cases(directory):
    all_boards = pa.array(map(FLIP_GAME.format, range(2**16)))
    table = pa.table({"id": np.arange(BOARD_COUNT), "board": all_boards.take(draw_uniform_boards(BOARD_COUNT))})
    csv.write_csv(table, directory / "table.csv", csv.WriteOptions(quoting_style="none"))
    parquet.write_table(table, directory / "table.parquet")
    for suffix, copy_script in COPY_TABLE_SCRIPTS.items():
        input_path = directory / f"table.{suffix}"
        output_path = directory / f"result.{suffix}"
        stdout_path = directory / "stdout"
        label_arguments = "-m", "flipfast", "label", input_path, "-o", output_path
        subject = make_process_runner(stdout_path, *label_arguments, written_paths=[output_path])
        run_copy = make_process_runner(
            stdout_path, "-c", copy_script, input_path, output_path, written_paths=[output_path]
        )
        yield Case(
            f"`label`, `.{suffix}`",
            BOARD_COUNT,
            subject,
            memory_bound=run_copy,
            peak_bytes=measure_peak_memory(*label_arguments),
        )


def iter_cases():
    with TemporaryDirectory() as directory:
        yield from iter_solve_cases(Path(directory))
        yield from iter_label_cases(Path(directory))
