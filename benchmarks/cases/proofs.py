"""Puzzle construction plus the proof of one minimum. The boards are fixed, because the time depends on them."""

from functools import partial

import numpy as np
from baselines.libraries import solve_with_cp_sat
from baselines.rules import build_grid_matrix
from inputs import make_lights_out
from timing import Case


def prove_minimum(side, cells, threads=1):
    return make_lights_out(side).min_flips_many(cells[None], threads=threads)[0]


def make_scrambled_board(side, press_count):
    mask = np.random.default_rng(side).permutation(side * side).reshape(side, side) < press_count
    puzzle = make_lights_out(side)
    return puzzle.unpack([puzzle.apply(0, mask)])[0]


def iter_cases():
    cells = make_scrambled_board(9, 40)
    yield Case(
        "9×9, nullity 8",
        1,
        partial(prove_minimum, 9, cells),
        partial(solve_with_cp_sat, build_grid_matrix(9, 9), cells),
        "OR-Tools CP-SAT",
    )
    for side in 39, 61, 79:
        yield Case(
            f"{side}×{side}, nullity {make_lights_out(side).nullity}, all on",
            1,
            partial(prove_minimum, side, np.ones((side, side), bool)),
        )
    yield Case("159×159, nullity 128, 300 presses", 1, partial(prove_minimum, 159, make_scrambled_board(159, 300)))
    make_torus = partial(make_lights_out, 15, states=3, wrap=True)
    board = make_torus().apply(0, buttons=np.arange(0, 225, 19).repeat(2))
    yield Case("15×15 torus, three states, 12 presses", 1, lambda: make_torus().solve(board))
    yield Case("1000×1000, nullity 0", 1, partial(prove_minimum, 1000, make_scrambled_board(1000, 500_000)))
