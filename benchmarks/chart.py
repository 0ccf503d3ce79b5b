"""Renders docs/speed.svg from the tables of docs/performance.md, so that the two stay consistent."""

from matplotlib import rcParams
from matplotlib.figure import Figure
from report import PAGE_PATH, read_table

CHARTED_CASES = {  # Bar label: (table name, case name). The first matching row is used.
    "Flip Game, packed, AVX-512": ("flip-game", "`avx512`"),
    "Flip Game, packed, AVX2": ("flip-game", "`avx2`"),
    "Flip Game, cells": ("columns", "NumPy `(N, 4, 4)` bool"),
    "Flip Game, pandas int64": ("columns", "pandas `int64`"),
    "Flip Game, Arrow strings": ("columns", "Arrow string"),
    "Flip Game, polars strings": ("columns", "polars string"),
    "5×5 Lights Out": ("puzzles", "5×5"),
    "5×5, three states": ("puzzles", "5×5, three states"),
    "16×16": ("puzzles", "16×16"),
}
TITLE = "Speed-up over a hand-written baseline, on one thread"
NOTE = "The value in parentheses is flipfast's time per board."


def render_chart():
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "flipfast"})
    rows_by_label = {
        label: [row for row in read_table(table) if row["Case"] == case]
        for label, (table, case) in CHARTED_CASES.items()
    }
    labels, rows = zip(*((label, rows[0]) for label, rows in rows_by_label.items() if rows), strict=True)
    speedups = [float(row["Speed-up"].strip("*×").replace(",", "")) for row in rows]
    figure = Figure((8, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.barh(labels, [speedup - 1 for speedup in speedups], left=1, color="#f0592b")
    for bar_index, (speedup, row) in enumerate(zip(speedups, rows, strict=True)):
        label = f"{speedup:g}× {row['Baseline'].strip('`')}  ({row['Time per board']})"
        axes.annotate(label, (max(speedup, 1), bar_index), (4, 0), textcoords="offset points", va="center", fontsize=9)
    axes.set(xscale="log", xlim=(min(1, *speedups), max(50, 6 * max(speedups))), title=TITLE)
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1×", "2×", "5×", "10×", "20×", "50×"])
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel(NOTE, fontsize=9)
    figure.savefig(PAGE_PATH.with_name("speed.svg"), metadata={"Date": None})
