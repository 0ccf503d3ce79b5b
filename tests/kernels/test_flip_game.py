import numpy as np
import pytest

import flipfast
from flipfast import searches

from oracle.flip_game import draw_flip_game_boards, tabulate_flip_game

pytestmark = pytest.mark.core

ALL_BOARDS = np.arange(2**16, dtype=np.uint16)
SEARCHES = ["enumerate_masks", "backtrack", "chase_rows"]


def test_bulk_calls_match_oracle_on_all_boards(flip_game):
    flips, masks = tabulate_flip_game()
    result = flip_game.solve_many(ALL_BOARDS)
    np.testing.assert_array_equal(flip_game.min_flips_many(ALL_BOARDS), flips, strict=True)
    np.testing.assert_array_equal(result.flips, flips, strict=True)
    np.testing.assert_array_equal(result.mask, masks, strict=True)


@pytest.mark.parametrize("target", [0, 0xFFFF, 0x8000, 0x5A3C], ids=hex)
def test_min_flips_many_matches_oracle_on_all_boards_for_one_target(bind_backend, target):
    puzzle = bind_backend(flipfast.Puzzle(4, 4, target=f"{target:016b}"))
    np.testing.assert_array_equal(puzzle.min_flips_many(ALL_BOARDS), tabulate_flip_game((target,))[0], strict=True)


@pytest.mark.heavy
def test_one_board_calls_match_oracle_on_all_boards(flip_game):
    flips, masks = (column.tolist() for column in tabulate_flip_game())
    assert [flip_game.min_flips(board) for board in range(2**16)] == [
        None if minimum < 0 else minimum for minimum in flips
    ]
    solvable_boards = [board for board in range(2**16) if flips[board] >= 0]
    assert [flip_game.solve(board).mask for board in solvable_boards] == [masks[board] for board in solvable_boards]


@pytest.mark.parametrize("name", SEARCHES)
def test_searches_match_oracle_on_sample(name, kernels, monkeypatch):
    monkeypatch.setattr(searches, "ACTIVE_BACKEND", kernels)
    boards = draw_flip_game_boards(12 if kernels.__name__.endswith("python") else 600).tolist()
    for board in [0, 0xFFFF, *boards]:
        minimum = tabulate_flip_game()[0][board]
        assert getattr(searches, name)(board) == (None if minimum < 0 else minimum)


@pytest.mark.slow
@pytest.mark.parametrize("name", SEARCHES)
def test_searches_match_oracle_on_all_boards(name):
    actual = [getattr(searches, name)(board) for board in range(2**16)]
    assert actual == [None if minimum < 0 else minimum for minimum in tabulate_flip_game()[0].tolist()]


def test_solve_matches_online_judge_sample():
    solution = flipfast.solve("bwwb/bbwb/bwwb/bwww")
    assert (solution.flips, solution.board, solution.target, solution.minimal) == (4, 0x9D98, 0, True)
    assert solution.presses == ((0, 0), (1, 1), (1, 3), (2, 0))
    assert flipfast.solve(0x9D98 ^ 0xFFFF).target == 0xFFFF
    assert flipfast.solve(0xA0D9) is None
    assert searches.chase_rows("bwwb/bbwb/bwwb/bwww") == 4
