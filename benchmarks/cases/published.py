"""Colour codes with permuted buttons, compared with published solvers. Set-up is excluded from all times."""

from functools import partial

import numpy as np
from baselines.libraries import make_mqt_qecc_solver, make_tesseract_solver
from baselines.rules import build_colour_code
from inputs import RNG
from timing import Case

from flipfast import Puzzle


def has_equal_flips(subject, baseline):
    return np.array_equal(subject.flips[: len(baseline)], baseline)


def has_no_more_flips(subject, baseline):
    return (subject.flips[: len(baseline)] <= baseline).all()


def draw_boards(matrix, press_rates, board_count):
    return (RNG.random((board_count, len(matrix))) < press_rates) @ matrix % 2 == 1


def make_weighted_case(distance, board_count):
    """Return the case of the manual's recipe: each button has its own press rate, and costs the log-odds against it."""
    matrix = RNG.permutation(build_colour_code(distance))
    press_rates = RNG.uniform(0.05, 0.15, len(matrix))
    costs = np.rint(10_000 * np.log((1 - press_rates) / press_rates))
    puzzle = Puzzle.from_matrix(matrix, target="off", costs=costs)
    subject = partial(puzzle.solve_many, draw_boards(matrix, press_rates, board_count))
    subject()
    return Case(f"Distance {distance}, 10% pressed, with costs", board_count, subject)


def iter_cases():
    for distance, press_rate, board_count in (
        (11, 0.1, 512),
        (21, 0.1, 512),
        (21, 0.02, 512),
        (25, 0.1, 64),
        (31, 0.1, 4),
    ):
        matrix = RNG.permutation(build_colour_code(distance))
        boards = draw_boards(matrix, press_rate, board_count)
        subject = partial(Puzzle.from_matrix(matrix, target="off").solve_many, boards)
        subject()  # The first call sets up the methods of proof, and a slow baseline may allow only one timed run.
        case = Case(f"Distance {distance}, {press_rate:.0%} pressed", board_count, subject)
        if distance > 21:
            yield case
            continue
        for name, baseline, sample_count, check_agreement in [
            ("MQT QECC", make_mqt_qecc_solver(matrix), 16, has_equal_flips),
            ("Tesseract", make_tesseract_solver(matrix, press_rate, np.ones(len(matrix), int)), 64, has_no_more_flips),
        ]:
            yield case._replace(
                baseline=partial(baseline, boards[:sample_count]),
                baseline_name=name,
                check_agreement=check_agreement,
                baseline_board_count=sample_count,
            )
    yield make_weighted_case(21, 512)
