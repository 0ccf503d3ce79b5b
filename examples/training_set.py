"""Writes a training set for 5×5 Lights Out: starts and goals, each with its minimum and all of its best moves.

    python examples/training_set.py training.parquet

Requires pyarrow. `start`, `goal` and `best_moves` each hold 25 bools, in reading order. `split` is "train" or "test".
No test row is a rotation or reflection of a training row, even with another start.
"""

import argparse

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from flipfast import Puzzle

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("path")
arguments = parser.parse_args()

PUZZLE = Puzzle(5, 5, target="off")
BOARDS_PER_MINIMUM = 5000
TEST_FRACTION = 0.1


def to_list_array(cells):
    return pa.FixedSizeListArray.from_arrays(cells.ravel(), cells[0].size)


# Nearly all uniform boards need 7 to 13 presses, so draw up to BOARDS_PER_MINIMUM boards for each minimum.
rng = np.random.default_rng(0)
groups = [
    PUZZLE.random(min(board_count, BOARDS_PER_MINIMUM), flips=minimum, seed=rng, distinct=True)
    for minimum, board_count in enumerate(PUZZLE.distribution())
]
differences = rng.permutation(np.concatenate(groups))

# Symmetric boards share a canonical form, so assigning each form to one split keeps the splits disjoint.
canonical_forms, form_indices = np.unique(PUZZLE.canonicalize_many(differences), return_inverse=True)
is_test = (rng.random(len(canonical_forms)) < TEST_FRACTION)[form_indices]

# The presses that solve a difference take any start to the goal `start ^ difference`.
starts = rng.random((len(differences), 5, 5)) < 0.5
goals = starts ^ PUZZLE.unpack(differences)

columns = {
    "split": np.where(is_test, "test", "train"),
    "start": to_list_array(starts),
    "goal": to_list_array(goals),
    "minimum": PUZZLE.min_flips_many(starts, goals=goals),
    "best_moves": to_list_array(PUZZLE.best_moves_many(starts, goals=goals)),
}
pq.write_table(pa.table(columns), arguments.path)
