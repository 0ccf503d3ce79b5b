import os

import numpy as np
import pytest

from flipfast import FLIP_GAME, LimitError, Puzzle, backend
from flipfast._decoding.methods.scan import BitScan

from oracle.flip_game import tabulate_flip_game
from processes import run_python


def assert_uniform(boards, population):
    """Assert that `boards` is uniform over `population`, by a chi-squared test at five sigma."""
    unique_boards, counts = np.unique(boards, return_counts=True)
    assert unique_boards.tolist() == sorted(population)
    assert ((counts - counts.mean()) ** 2 / counts.mean()).sum() < len(unique_boards) + 5 * (
        2 * len(unique_boards)
    ) ** 0.5


@pytest.mark.parametrize("flips", [None, 0, 2, 4, 6])
@pytest.mark.parametrize("max_table_boards", [2**30, 0], ids=["from a list", "by rejection"])
def test_random_is_uniform_on_flip_game(bind_backend, flips, max_table_boards, monkeypatch):
    monkeypatch.setattr("flipfast._generate.distribution.MAX_TABLE_BOARDS", max_table_boards)
    flip_game = bind_backend(FLIP_GAME)
    all_flips = tabulate_flip_game()[0]
    population = np.flatnonzero(all_flips >= 0 if flips is None else all_flips == flips)
    assert_uniform(flip_game.random(30 * len(population), flips=flips, seed=1), population)


def test_random_is_uniform_with_duplicate_buttons():
    # Buttons 0 and 1 have the same effect, so uniform masks would give non-uniform boards.
    matrix = np.eye(30)
    matrix[0] = matrix[1]
    population = [(1 << high_bit) | (1 << low_bit) for high_bit in range(29) for low_bit in range(high_bit)]
    assert_uniform(Puzzle.from_matrix(matrix, target="off").random(15_000, flips=2, seed=1), population)


@pytest.mark.parametrize(
    ("puzzle", "flips"),
    [
        (Puzzle(3, 3, target="on"), 9),
        (Puzzle(6, 6, target="off"), 36),
        (Puzzle(6, 6, target="either", wrap=True), 9),
        (Puzzle(9, 9, target="off"), 30),
        (Puzzle(10, 10, target="off"), 41),
        (Puzzle(24, 24, target="either"), 7),
    ],
    ids=repr,
)
def test_random_is_exact_and_equal_on_all_backends(bind_backend, puzzle, flips):
    boards = bind_backend(puzzle).random(20, flips=flips, seed=3)
    assert puzzle.min_flips_many(boards).tolist() == [flips] * 20
    np.testing.assert_array_equal(boards, puzzle.random(20, flips=flips, seed=3), strict=True)
    boards = bind_backend(puzzle).random(20, seed=3)
    assert boards.shape == ((20,) if np.prod(puzzle.shape) <= 64 else (20, *puzzle.shape))
    assert puzzle.min_flips_many(boards).min() >= 0
    np.testing.assert_array_equal(boards, puzzle.random(20, seed=3))
    assert len(puzzle.random(0)) == 0


def test_random_reaches_all_hardest_5x5_boards():
    puzzle = Puzzle(5, 5, target="off")
    assert len(np.unique(puzzle.random(200_000, flips=15, seed=0))) == 7350


@pytest.mark.parametrize(("side", "flips"), [(4, 8), (5, 16), (6, 37), (9, 10**9)])
def test_random_rejects_unattainable_flips(side, flips):
    with pytest.raises(ValueError, match="no board"):
        Puzzle(side, side, target="off").random(1, flips=flips)


def test_random_raises_limit_error_for_rare_flips(monkeypatch):
    monkeypatch.setattr("flipfast._generate.sampling._MAX_REJECTION_NANOSECONDS", 1e7)
    with pytest.raises(LimitError, match="too rare"):
        Puzzle(9, 9, target="off").random(1, flips=40, seed=0)
    with pytest.raises(LimitError, match="the search exceeds its budget"):
        Puzzle(61, 61, target="off", max_nullity=20).random(1, flips=1500, seed=0)


@pytest.mark.parametrize(("cols", "locked"), [(13, []), (31, [(0, 0)]), (64, []), (70, [(0, 9), (0, 69)])])
def test_random_chooses_buttons_uniformly(bind_backend, cols, locked):
    puzzle = bind_backend(Puzzle(1, cols, target="off", toggle="1", locked=locked))
    buttons = [col for col in range(cols) if (0, col) not in locked]
    for flips in 2, len(buttons) - 2:
        cells = puzzle.unpack(puzzle.random(15 * cols**2, flips=flips, seed=0))[:, 0, buttons]
        pairs = np.nonzero(cells == (flips == 2))[1].reshape(len(cells), 2)
        assert_uniform(pairs @ [cols, 1], [low * cols + high for high in range(len(buttons)) for low in range(high)])


def test_random_with_seed_is_independent_of_previous_draws():
    puzzle = Puzzle(5, 5, target="off")
    first_boards = puzzle.random(10, flips=12, seed=0)
    puzzle.random(100_000, flips=12)
    assert puzzle.random(10, flips=12, seed=0).tolist() == first_boards.tolist()
    assert set(puzzle.min_flips_many(puzzle.random(100_000, flips=11)).tolist()) == {11}


def test_random_with_seed_is_independent_of_cached_table(monkeypatch):
    monkeypatch.setattr("flipfast._generate.distribution._MAX_CACHED_ENTRIES", 1)
    puzzle = Puzzle(5, 5, target="off")
    first_boards = puzzle.random(10, flips=12, seed=0)
    puzzle.random(2_000_000, flips=12)
    assert puzzle.random(10, flips=12, seed=0).tolist() == first_boards.tolist()


@pytest.mark.parametrize("flips", [None, 1])
def test_random_distinct_shuffles_boards(flips):
    puzzle = Puzzle(2, 3, target="off")
    rng = np.random.default_rng(0)
    population = [board for board in range(64) if puzzle.min_flips(board) in ((flips,) if flips else range(7))]
    draws = np.array([puzzle.random(len(population), flips=flips, seed=rng, distinct=True) for _ in range(400)])
    for index in 0, -1:
        assert_uniform(draws[:, index], population)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_random_differs_after_fork():
    program = """
import os, flipfast
draw = flipfast.FLIP_GAME.random
draw(1)
if os.fork():
    os.wait()
print(draw(20).tolist())
"""
    child_output, parent_output = run_python(program).stdout.splitlines()
    assert child_output != parent_output


def test_random_fills_64_bits_from_32_bit_generator():
    rng = np.random.Generator(np.random.MT19937(0))
    assert np.bitwise_or.reduce(Puzzle(8, 8, target="off").random(50, seed=rng)) == 2**64 - 1


def test_random_draws_the_only_board_with_given_minimum(bind_backend):
    puzzle = bind_backend(Puzzle(6, 6, target="off", costs=[35] + [2] * 35))
    corner_cross = 0b110000_100000 << 24
    assert puzzle.distribution()[35] == 1
    assert puzzle.random(3, flips=35, seed=0).tolist() == [corner_cross] * 3
    with pytest.raises(ValueError, match="no board of this puzzle has a minimum of 33"):
        puzzle.random(1, flips=33, seed=0)


@pytest.mark.parametrize(
    ("states", "reversible", "flips"), [(2, False, 9), (3, False, 11), (4, True, 8), (5, True, 20)]
)
@pytest.mark.parametrize("method", ["unranking", "rejection", "counting"])
def test_random_is_uniform_with_each_mask_sampler(states, reversible, flips, method, monkeypatch):
    if method != "unranking":
        monkeypatch.setattr("flipfast._generate.mask_ranks._MAX_TOTAL_COST", 0)
    if method == "counting":
        monkeypatch.setattr("flipfast._generate.masks.MaskSampler._draw_by_rejection", lambda *arguments: None)
    costs = [5, 1, 2, 7, 1, 2]
    puzzle = Puzzle.from_matrix(np.eye(6), target="off", states=states, costs=costs, reversible=reversible)
    boards = np.indices([states] * 6).reshape(6, -1).T
    press_counts = np.minimum(boards, states - boards) if reversible else -boards % states
    population = np.flatnonzero(press_counts @ costs == flips)
    assert_uniform(puzzle.random(200 * len(population), flips=flips, seed=0), population)


def test_random_distinct_accepts_costs_above_counting_limit():
    puzzle = Puzzle(6, 6, target="off", costs=[10**6] * 36)
    boards = puzzle.random(36, flips=10**6, seed=0, distinct=True)
    assert sorted(boards.tolist()) == sorted(puzzle.apply(0, [divmod(cell, 6)]) for cell in range(36))


def test_random_uses_table_if_proof_exceeds_budget(monkeypatch):
    monkeypatch.setattr("flipfast._generate.distribution._MAX_CACHED_ENTRIES", 1)
    matrix = np.random.default_rng(0).integers(0, 2, (60, 16))
    boards = Puzzle.from_matrix(matrix, target="off", max_nullity=0).random(5, flips=4, seed=0)
    assert Puzzle.from_matrix(matrix, target="off").min_flips_many(boards).tolist() == [4] * 5


@pytest.mark.skipif(backend() == "python", reason="the fallback takes minutes for these scans")
@pytest.mark.parametrize("board_count", [1, 1000])
def test_random_counts_search_work_toward_rejection_limit(board_count, monkeypatch):
    # Each board needs a scan of 2^31 solutions, so 16 rejected boards exceed `_MAX_REJECTION_NANOSECONDS`.
    scanned_counts = []
    minimize_masks = BitScan.minimize_masks

    def count_scans(scan, masks, options):
        scanned_counts.append(len(masks))
        assert sum(scanned_counts) <= 16
        return minimize_masks(scan, masks, options)

    monkeypatch.setattr(BitScan, "minimize_masks", count_scans)
    monkeypatch.setattr("flipfast._generate.sampling._MAX_REJECTION_NANOSECONDS", 7e8)
    puzzle = Puzzle.from_matrix(np.random.default_rng(0).integers(0, 2, (331, 300)), target="off")
    with pytest.raises(LimitError, match="too rare"):
        puzzle.random(board_count, flips=200, seed=0)
