"""Formats results, and reads and writes the marked blocks of docs/performance.md."""

import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

from baselines.compiler import COMPILER
from timing import SMALL_BOARD_COUNT

import flipfast

PAGE_PATH = Path(__file__).parent.parent / "docs" / "performance.md"
DATA_LIBRARIES = "numpy", "pandas", "polars", "pyarrow"
SOLVER_LIBRARIES = "ortools", "scipy", "mqt.qecc", "mwpf", "pymatching", "tesseract-decoder"


def format_number(number):
    return f"{float(f'{number:.2g}'):,g}" if number < 100 else f"{float(f'{number:.2g}'):,.0f}"


def format_duration(seconds):
    seconds = float(f"{seconds:.2g}")  # Round first, because rounding can change the unit.
    scale, unit = next(pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (0, "ns")) if seconds >= pair[0])
    return f"{format_number(seconds / (scale or 1e-9))} {unit}"


def format_speedup(subject, baseline):
    ratio = format_number(baseline / subject)
    return f"{ratio}×" if float(ratio.replace(",", "")) >= 1 else f"**{ratio}×**"


COLUMN_FORMATTERS = {
    "Case": lambda result: result.name,
    "Boards": lambda result: f"{result.board_count:,}",
    "Time per board": lambda result: format_duration(result.subject_seconds / result.board_count),
    "Time / memory bound": lambda result: (
        result.memory_bound_seconds and f"{format_number(result.subject_seconds / result.memory_bound_seconds)}×"
    ),
    "Baseline": lambda result: result.baseline_seconds and result.baseline_name,
    "Speed-up": lambda result: (
        result.baseline_seconds and format_speedup(result.subject_seconds, result.baseline_seconds)
    ),
    f"Time for {SMALL_BOARD_COUNT} boards": lambda result: (
        result.small_call_seconds and format_duration(result.small_call_seconds)
    ),
    "Peak memory": lambda result: result.peak_bytes and f"{result.peak_bytes >> 20} MiB",
}


def format_table(results):
    columns = {title: format_cell for title, format_cell in COLUMN_FORMATTERS.items() if any(map(format_cell, results))}
    rows = [
        columns,
        ["---"] * len(columns),
        *([format_cell(result) or "" for format_cell in columns.values()] for result in results),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def describe_machine():
    cpuinfo_path = Path("/proc/cpuinfo")
    model = cpuinfo_path.exists() and re.search(
        r"cpu family\s*: (\d+)[\s\S]*?model name\s*: (.*)", cpuinfo_path.read_text()
    )
    cpu = f"{model[2]} (family {model[1]})" if model else platform.machine()
    versions = ", ".join(f"{name} {version(name)}" for name in (*DATA_LIBRARIES, *SOLVER_LIBRARIES))
    compiler = subprocess.check_output([COMPILER, "--version"], text=True).splitlines()[0]
    software = f"Python {platform.python_version()}, {versions}, {compiler}"
    return f"{cpu}, {platform.system()}, backend `{flipfast.backend()}`. {software}."


def split_page(name):
    """Return the page's text before, inside and after the block `name`."""
    before, start, rest = PAGE_PATH.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    block, end, after = rest.partition(f"<!-- /{name} -->")
    if not end:
        raise SystemExit(f"{PAGE_PATH} has no block for {name}")
    return before + start, block, end + after


def write_block(name, text):
    before, _, after = split_page(name)
    PAGE_PATH.write_text(f"{before}{text}\n{after}", encoding="utf-8")


def read_table(name):
    """Return the rows of the table `name`, each as a dict from column title to value."""
    titles, _, *rows = ([value.strip() for value in line.split("|")[1:-1]] for line in split_page(name)[1].splitlines())
    return [dict(zip(titles, row, strict=True)) for row in rows]
