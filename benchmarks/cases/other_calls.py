"""Calls other than plain `min_flips_many`, on solvable boards of 5×5 Lights Out."""

from functools import partial

import numpy as np
from baselines import compiled
from baselines.rules import build_grid_matrix
from inputs import BOARD_COUNT, RNG, draw_uniform_boards, make_bulk_case, make_lights_out
from timing import Case


def iter_cases():
    puzzle = make_lights_out(5)
    matrix = build_grid_matrix(5, 5)
    boards = puzzle.random(BOARD_COUNT)
    goals = puzzle.random(BOARD_COUNT)
    masks = draw_uniform_boards(BOARD_COUNT, puzzle)
    buttons = RNG.integers(0, 25, BOARD_COUNT)
    min_flips = compiled.build_packed_solver(matrix)
    apply_masks = compiled.build_mask_applier(5, np.uint32)
    effects = apply_masks(None, (1 << np.arange(25, dtype=np.uint32))[::-1].copy())
    for name, function, *case_arguments in [
        ("`solve_many`", puzzle.solve_many, 4, 5, compiled.build_packed_solver(matrix, "MASKS"), "C tables"),
        ("`best_moves_many`", puzzle.best_moves_many, 4, 4, compiled.build_packed_solver(matrix, "MOVES"), "C tables"),
        (
            "`min_flips_many(goals=)`",
            partial(puzzle.min_flips_many, goals=goals),
            8,
            1,
            lambda boards: min_flips(boards ^ goals),
            "C tables",
        ),
        ("`apply_many`", partial(puzzle.apply_many, masks=masks), 8, 4, partial(apply_masks, masks=masks), "C shifts"),
        (
            "`apply_many(buttons=)`",
            partial(puzzle.apply_many, buttons=buttons),
            12,
            4,
            lambda boards: boards ^ effects.take(buttons),
            "NumPy",
        ),
    ]:
        yield make_bulk_case(name, function, boards, *case_arguments)
    weighted_puzzle = make_lights_out(5, costs=RNG.integers(1, 10, 25))
    yield make_bulk_case(
        "`min_flips_many`, costs of 1 to 9",
        weighted_puzzle.min_flips_many,
        boards,
        4,
        weighted_puzzle.min_flips_many([0]).nbytes,
    )
    yield Case("`random`", BOARD_COUNT, partial(puzzle.random, BOARD_COUNT))
    yield Case("`random(flips=12)`", BOARD_COUNT, partial(puzzle.random, BOARD_COUNT, flips=12))
    # A puzzle caches its distribution, so each run constructs a new puzzle and includes that set-up.
    yield Case(
        "`distribution`",
        2**23,
        lambda: make_lights_out(5).distribution(),
        compiled.build_distribution_counter(matrix),
        "C scan",
    )
    sample_boards = boards[:1000].tolist()
    yield Case("`min_flips` in a loop", len(sample_boards), lambda: list(map(puzzle.min_flips, sample_boards)))
    yield Case("`solve` in a loop", len(sample_boards), lambda: list(map(puzzle.solve, sample_boards)))
