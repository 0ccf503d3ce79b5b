"""Grades proposed solutions to 5×5 Lights Out, and prints the table with the grades added.

    python examples/grade_solutions.py examples/proposals.csv

Requires pandas. A proposal is a JSON list of presses: all [row, col] pairs, or all button indices.
"""

import argparse
import json
import sys

import pandas as pd

from flipfast import IMPOSSIBLE, Puzzle

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("path")
arguments = parser.parse_args()

PUZZLE = Puzzle(5, 5, target="off")


def parse_proposal(text):
    """Return the list in the JSON `text`, or None if it holds none."""
    try:
        proposal = json.loads(text)
    except ValueError:
        return None
    return proposal if isinstance(proposal, list) else None


table = pd.read_csv(arguments.path, dtype=str, keep_default_na=False)  # dtype=str keeps leading zeros.
table["minimum"] = PUZZLE.min_flips_many(table["board"])

# errors="coerce" makes an invalid proposal missing. An invalid board has already raised BoardError above.
press_lists = table["proposal"].map(parse_proposal).astype(object)
final_boards = PUZZLE.apply_many(table["board"], press_lists=press_lists, errors="coerce")
is_solved = final_boards.eq(0).fillna(False)
is_minimal = press_lists.map(len, na_action="ignore") == table["minimum"]

table["grade"] = "incorrect"
table.loc[is_solved, "grade"] = "suboptimal"
table.loc[is_solved & is_minimal, "grade"] = "optimal"
table.loc[final_boards.isna(), "grade"] = "invalid"
table.loc[table["minimum"] == IMPOSSIBLE, "grade"] = "impossible board"
table.to_csv(sys.stdout, index=False, lineterminator="\n")
