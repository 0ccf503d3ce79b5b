"""Packed Flip Game boards, on each backend that this CPU supports."""

from baselines import compiled
from baselines.arrays import FLIPS_TABLE
from baselines.compiler import set_backend_flags
from inputs import BOARD_COUNT, draw_uniform_boards, make_min_flips_case

from flipfast import FLIP_GAME, Puzzle, _kernels
from flipfast._solver import make_solver


def iter_cases():
    for backend in _kernels.list_backends():
        puzzle = Puzzle.__new__(Puzzle)
        vars(puzzle)["_solver"] = make_solver(FLIP_GAME._solver.rules, _kernels.load_backend(backend))
        if backend != "python":  # Users of the Python backend have no C compiler.
            with set_backend_flags(backend):
                lookup_solver = compiled.build_lookup_solver(FLIPS_TABLE)
            yield make_min_flips_case(
                f"`{backend}`", puzzle, draw_uniform_boards(BOARD_COUNT), lookup_solver, "C table"
            )
        yield make_min_flips_case(
            f"`{backend}`", puzzle, draw_uniform_boards(BOARD_COUNT), FLIPS_TABLE.take, "NumPy `take`"
        )
