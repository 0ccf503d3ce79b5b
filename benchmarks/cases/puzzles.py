"""`min_flips_many` on solvable boards of other sizes and rules."""

from baselines import compiled
from baselines.rules import build_grid_matrix, tabulate_min_flips
from inputs import BOARD_COUNT, draw_solvable_boards, make_lights_out, make_min_flips_case


def iter_cases():
    yield make_min_flips_case(
        "4×4",
        make_lights_out(4),
        make_lights_out(4).random(BOARD_COUNT),
        compiled.build_lookup_solver(tabulate_min_flips(4)),
        "C table",
    )
    for side, board_count in (
        (5, BOARD_COUNT),
        (8, BOARD_COUNT),
        (10, BOARD_COUNT // 10),
        (16, BOARD_COUNT // 10),
        (19, BOARD_COUNT // 1000),
    ):
        yield make_min_flips_case(
            f"{side}×{side}",
            make_lights_out(side),
            make_lights_out(side).random(board_count),
            compiled.build_two_state_solver(build_grid_matrix(side, side)),
        )
    for side, states, name in (5, 3, "three"), (7, 4, "four"):
        puzzle = make_lights_out(side, states=states)
        baseline = compiled.build_multi_state_solver(build_grid_matrix(side, side), states)
        yield make_min_flips_case(
            f"{side}×{side}, {name} states", puzzle, draw_solvable_boards(BOARD_COUNT // 10, puzzle), baseline
        )
