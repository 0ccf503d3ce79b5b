"""Board generators and case constructors that the benchmark tables share."""

import os
from functools import partial

import numpy as np
from baselines.arrays import unpack_boards
from timing import Case, make_memory_bound

from flipfast import FLIP_GAME, Puzzle

IS_TRIAL = bool(os.environ.get("BENCH_TRIAL"))
BOARD_COUNT = 10**5 if IS_TRIAL else 10**7
RNG = np.random.default_rng()


def make_lights_out(side, **options):
    return Puzzle(side, side, target="off", **options)


def draw_uniform_boards(board_count, puzzle=FLIP_GAME):
    """Draw boards, solvable or not: packed if `puzzle` has two states and at most 64 cells, and otherwise cells."""
    cell_count = puzzle.shape[0] * puzzle.shape[1]
    if puzzle.states > 2 or cell_count > 64:
        return RNG.integers(0, puzzle.states, (board_count, *puzzle.shape), np.uint8 if puzzle.states > 2 else bool)
    return RNG.integers(
        0, 2**cell_count, board_count, np.uint16 if cell_count <= 16 else np.uint32 if cell_count <= 32 else np.uint64
    )


def draw_solvable_boards(board_count, puzzle):
    """Draw `board_count` solvable boards, in the format of `draw_uniform_boards`."""
    boards = puzzle.random(board_count)
    return puzzle.unpack(boards) if puzzle.states > 2 else boards


def to_letters(boards):
    """Convert packed Flip Game `boards` to one byte per cell, "b" or "w"."""
    return np.uint8(ord("w")) - unpack_boards(boards) * np.uint8(ord("w") - ord("b"))


def to_strings(boards):
    return to_letters(boards).reshape(-1, 16).view("S16").ravel()


def make_bulk_case(name, function, boards, input_bytes, output_bytes, baseline=None, baseline_name=""):
    """Return the case for `function(boards)`. `input_bytes` and `output_bytes` are per board."""
    board_count = len(boards)
    memory_bound = make_memory_bound(board_count * input_bytes, board_count * output_bytes)
    return Case(
        name,
        board_count,
        partial(function, boards),
        baseline and partial(baseline, boards),
        baseline_name,
        memory_bound,
    )


def make_min_flips_case(name, puzzle, boards, baseline=None, baseline_name="C tables"):
    """Return the case for `puzzle.min_flips_many` on the NumPy array `boards`."""
    result = puzzle.min_flips_many(boards[:1])
    return make_bulk_case(
        name, puzzle.min_flips_many, boards, boards[:1].nbytes, result.nbytes, baseline, baseline_name
    )
