"""Forces each method of proof on puzzles small enough to enumerate every solution."""

import functools
import itertools
import random

import numpy as np
import pytest

from flipfast import LimitError, Puzzle
from flipfast._decoding.budget import Budget
from flipfast._decoding.method import Incumbent, SearchOptions
from flipfast._decoding.methods import information_sets, quarters, scan, sweep
from flipfast._decoding.methods.general_sets import GeneralSets
from flipfast._decoding.methods.sweep_planner import make_trellis
from flipfast._decoding.methods.table import MinimaTable
from flipfast._decoding.problem import ComponentProblem
from flipfast._decoding.selection import METHODS, Methods
from flipfast._linalg.components import BitComponent, DigitComponent
from flipfast._linalg.costs import Costs
from flipfast._linalg.gf2 import compute_reduced_basis
from flipfast._linalg.modular import NullSpace
from flipfast._linalg.outputs import Output

from oracle.boards import build_grid_matrix, pack_bits, press_cross, unpack_bits
from oracle.breadth_first import draw_puzzle
from oracle.brute_force import draw_small_puzzles
from oracle.elimination import EliminationOracle

pytestmark = [pytest.mark.core, pytest.mark.heavy]

UNLIMITED_BUDGET = 1 << 60
MOVES_OPTIONS = SearchOptions(Output.MOVES, threads=1)


class WalshOracle:
    """Computes the weight of a mask XOR each combination of `patterns`, by a Walsh-Hadamard transform."""

    def __init__(self, patterns, button_count):
        self.patterns = np.array([unpack_bits(pattern, button_count) for pattern in patterns]).reshape(-1, button_count)
        self.bits = 1 << np.arange(len(patterns))
        self.signatures = self.bits @ self.patterns

    def find_mask_and_moves(self, mask):
        """Return the smallest minimum-weight member of the coset of `mask`, and the union of all such members."""
        scores = np.bincount(self.signatures, 1 - 2 * mask, 1 << len(self.bits)).astype(np.int16)
        for _ in self.bits:
            even = scores[::2]
            odd = scores[1::2]
            scores = np.concatenate([even + odd, even - odd])
        best_coefficients = (np.flatnonzero(scores == scores.max())[:, None] & self.bits) > 0
        ties = mask ^ (best_coefficients.astype(np.float32) @ self.patterns % 2 > 0)
        return min(ties.tolist()), ties.any(axis=0).tolist()

    def generate_edge_case_masks(self, shape, board_count, seed=0):
        """Yield `board_count` masks, cycling through random, symmetric, sparse and tied cases."""
        rng = np.random.default_rng(seed)
        for index in range(board_count):
            mask = rng.random(shape) < rng.choice([0.5, 0.5, 0.3, 0.1])
            quiet_pattern = (rng.integers(0, 2, len(self.patterns)) @ self.patterns % 2 > 0).reshape(shape)
            if index % 6 in (1, 2):
                mask = mask ^ mask[::-1] ^ mask[:, ::-1] ^ mask[::-1, ::-1]
            if index % 6 in (2, 3):
                mask = mask | (mask.T if shape[0] == shape[1] else mask[::-1, ::-1])
            if index % 6 == 4:
                mask = rng.random(shape) < 3 / mask.size
            if index % 6 == 5:  # Half of a quiet pattern ties with the other half.
                mask = np.zeros(shape, bool)
                mask.flat[rng.permutation(np.flatnonzero(quiet_pattern))[::2]] = True
            yield mask.ravel()


@functools.cache
def make_grid_cases(rows, cols, target="off", wrap=False, toggle="cross", *, board_count):
    """Return `board_count` boards, their optimal masks and their best moves."""
    oracle = EliminationOracle(build_grid_matrix(rows, cols, toggle, wrap), target)
    target_swapping_masks = [mask for mask in oracle.iter_particular_solutions(oracle.targets[0]) if mask]
    walsh_oracle = WalshOracle(oracle.quiet_patterns + target_swapping_masks, oracle.cell_count)
    masks = np.array(list(walsh_oracle.generate_edge_case_masks((rows, cols), board_count)))
    goals = np.resize([unpack_bits(goal, oracle.cell_count) for goal in oracle.targets], masks.shape)
    boards = goals ^ (masks.astype(np.float32) @ oracle.matrix % 2 > 0)
    return boards, *zip(*map(walsh_oracle.find_mask_and_moves, masks), strict=True)


def assert_solutions(puzzle, boards, masks, moves, threads=1):
    flips, actual_masks = puzzle.solve_many(boards, threads=threads)
    assert np.array_equal(actual_masks.reshape(len(boards), -1), masks)
    assert np.array_equal(flips, np.sum(masks, axis=1))
    assert np.array_equal(puzzle.best_moves_many(boards, threads=threads).reshape(len(boards), -1), moves)


def make_incumbent(mask):
    return Incumbent((int(mask.sum()), pack_bits(mask), pack_bits(mask)))


class SweepInRandomOrder(sweep.Sweep):
    @classmethod
    def plan_search(cls, problem, max_work):
        order = np.random.default_rng(0).permutation(problem.component.button_count).tolist()
        return cls(make_trellis(problem.component.get_pattern_rows(), order, problem.costs), problem)


class GeneralSetsForAnyPuzzle(GeneralSets):
    @classmethod
    def plan_search(cls, problem):
        return cls(problem.component, problem.costs)


FORCED_METHODS = {
    "scan": Methods(exhaustive=(scan.BitScan, scan.DigitScan)),
    "table": Methods(exhaustive=(MinimaTable,)),
    "sweep": Methods(exhaustive=(SweepInRandomOrder,)),
    "general sets": Methods(bounding=(GeneralSetsForAnyPuzzle,)),
    "sets": Methods(bounding=(information_sets.InformationSets,)),
    "quarters": Methods(bounding=(quarters.Quarters,)),
}


@pytest.fixture
def force_method(bind_backend):
    """Return a function that copies a puzzle with one of `FORCED_METHODS` and a budget that always suffices."""
    return lambda method, puzzle: bind_backend(puzzle, FORCED_METHODS[method], max_nullity=60)


def plan_quarters(kernels, side, wrap=False):
    component = make_grid_puzzle(side, side, "off", wrap)._solver.build_full_component()
    return quarters.Quarters.plan_search(
        ComponentProblem(component, Costs(), None, (side, side), UNLIMITED_BUDGET, kernels)
    )


def make_grid_puzzle(rows, cols, target="off", wrap=False, toggle="cross"):
    return Puzzle(rows, cols, target=target, wrap=wrap, toggle=toggle)


SYMMETRIC_GRIDS = [(4, 4), (9, 9), (9, 9, "either"), (16, 16, "on"), (9, 14), (11, 17), (6, 6, "off", True)]
SYMMETRIC_GRIDS += [(6, 12, "either", True), (10, 10, "on", True), (19, 19)]
OTHER_GRIDS = [(5, 5, "either"), (5, 5, "on", True), (8, 8, "off", False, "square"), (6, 6, "either", True, "diagonal")]
OTHER_GRIDS += [(5, 5, "off", False, "row-column")]


@pytest.mark.parametrize("rules", SYMMETRIC_GRIDS + OTHER_GRIDS, ids=str)
@pytest.mark.parametrize("method", ["scan", "sets", "sweep"])
def test_method_matches_oracle_on_grids(force_method, method, rules):
    selection = slice(12 if rules[0] * rules[1] >= 100 else 36)
    assert_solutions(
        force_method(method, make_grid_puzzle(*rules)),
        *(column[selection] for column in make_grid_cases(*rules, board_count=60)),
    )


@pytest.mark.parametrize("rules", SYMMETRIC_GRIDS, ids=str)
def test_quarters_matches_oracle_on_grids(force_method, kernels, rules):
    selection = slice(None if kernels.RELEASES_GIL else 12)
    assert_solutions(
        force_method("quarters", make_grid_puzzle(*rules)),
        *(column[selection] for column in make_grid_cases(*rules, board_count=60)),
    )


@pytest.mark.slow
@pytest.mark.parametrize("rules", SYMMETRIC_GRIDS, ids=str)
@pytest.mark.parametrize("method", ["sets", "quarters"])
def test_bounding_method_matches_oracle_on_600_boards(force_method, method, rules):
    assert_solutions(force_method(method, make_grid_puzzle(*rules)), *make_grid_cases(*rules, board_count=600))


@pytest.mark.parametrize("rules", [(4, 4), (4, 4, "either"), (5, 5, "on", True), (5, 5, "off", False, "row-column")])
def test_table_matches_oracle_on_grids(force_method, rules):
    assert_solutions(force_method("table", make_grid_puzzle(*rules)), *make_grid_cases(*rules, board_count=60))


@pytest.mark.parametrize("states", [2, 3, 4, 6, 12])
@pytest.mark.parametrize("method", ["scan", "table", "sweep", "general sets"])
def test_method_matches_oracle_on_random_puzzles(force_method, monkeypatch, method, states):
    monkeypatch.setattr(scan, "MAX_KERNEL_COMBINATIONS", states**2)  # Split even a small scan into several tasks.
    monkeypatch.setattr(scan, "_MAX_MASKS_PER_CALL", 3)
    for options, boards, masks, moves in make_random_cases(states):
        puzzle = force_method(method, Puzzle.from_matrix(**options) if "matrix" in options else Puzzle(**options))
        assert_solutions(puzzle, boards, masks, moves)


@pytest.mark.parametrize("states", [2, 3, 4, 5, 6, 12])
@pytest.mark.parametrize("method", ["scan", "table", "sweep", "general sets"])
def test_method_matches_oracle_with_costs(force_method, method, states):
    oracles = draw_small_puzzles(states, with_costs=True)
    assert len(oracles) >= 6
    for oracle in oracles:
        puzzle = force_method(method, oracle.make_puzzle())
        boards = oracle.draw_boards(8)
        flips, masks = zip(*map(oracle.find_optimum, boards), strict=True)
        assert puzzle.min_flips_many(boards).tolist() == list(flips)
        assert np.array_equal(puzzle.solve_many(boards).mask, masks)
        assert np.array_equal(puzzle.best_moves_many(boards), list(map(oracle.find_best_moves, boards)))


@functools.cache
def make_random_cases(states):
    rng = random.Random(states)
    cases = []
    for _ in range(14):
        options, oracle, _ = draw_puzzle(
            rng, states, max_board_count=600, max_button_count={6: 7, 12: 5}.get(states, 9)
        )
        boards = np.array(rng.choices(sorted(oracle.flips), k=8), np.uint8)
        cases.append(
            (options, boards, list(map(oracle.find_smallest_mask, boards)), list(map(oracle.find_best_moves, boards)))
        )
    return cases


def test_information_sets_handle_rank_deficits(kernels):
    """Sparse bases give the later information sets a rank deficit, and produce many ties."""
    rng = np.random.default_rng(0)
    rank_deficits = set()
    for _ in range(60):
        rank = int(rng.integers(3, 11))
        button_count = int(rng.integers(rank + 2, 4 * rank))
        basis = compute_reduced_basis(map(pack_bits, rng.random((rank, button_count)) < rng.choice([0.2, 0.5])))
        sets = information_sets.InformationSets(BitComponent(None, button_count, basis), kernels)
        walsh_oracle = WalshOracle(basis, button_count)
        for mask in walsh_oracle.generate_edge_case_masks((1, button_count), 12):
            incumbent = make_incumbent(mask)
            assert sets.prove_minimum(incumbent, MOVES_OPTIONS, Budget(UNLIMITED_BUDGET))
            assert (incumbent.mask, incumbent.moves) == tuple(map(pack_bits, walsh_oracle.find_mask_and_moves(mask)))
        rank_deficits |= {information_set.rank_deficit for information_set in sets._sets.values()}
    assert rank_deficits >= {0, 1, 2, 3}


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("last_set", range(5))
def test_information_sets_find_tie_in_last_set(kernels, monkeypatch, last_set, level):
    """Each set is 14 adjacent buttons. `best_mask` has more than `level` presses in every set before `last_set`."""
    monkeypatch.setattr(information_sets, "TASK_WORK", 100)  # Split each level into many tasks.
    rng = np.random.default_rng([last_set, level])
    rank = 14
    set_count = 5
    set_masks = [rng.permutation(rank) < level + (set_index < last_set) for set_index in range(set_count)]
    best_mask = np.concatenate(set_masks[::-1])
    tied_mask = np.zeros_like(best_mask)  # It has no presses in the first set, so level 0 finds it.
    tied_mask[rng.choice(np.flatnonzero(~best_mask[:-rank]), best_mask.sum(), replace=False)] = True
    columns = []
    for difference in (best_mask ^ tied_mask).reshape(set_count, rank):
        while EliminationOracle(
            basis_columns := np.vstack([difference, rng.random((rank - 1, rank)) < 0.5])
        ).quiet_patterns:
            pass
        columns.append(basis_columns)
    basis = compute_reduced_basis(map(pack_bits, np.hstack(columns)))
    expected = tuple(map(pack_bits, WalshOracle(basis, len(best_mask)).find_mask_and_moves(best_mask)))
    assert expected[1] == pack_bits(best_mask | tied_mask)

    incumbent = make_incumbent(tied_mask)
    sets = information_sets.InformationSets(BitComponent(None, 70, basis), kernels)
    assert sets.prove_minimum(incumbent, SearchOptions(Output.MOVES, threads=2), Budget(UNLIMITED_BUDGET))
    assert (incumbent.mask, incumbent.moves) == expected
    assert incumbent.lower_bound == best_mask.sum() + 1


@pytest.mark.parametrize("press_count", range(8))
def test_information_sets_tasks_cover_each_pivot_combination(kernels, monkeypatch, press_count):
    monkeypatch.setattr(information_sets, "TASK_WORK", 20)
    sets = information_sets.InformationSets(BitComponent(None, 7, [1 << bit for bit in range(7)]), kernels)
    tasks = list(sets.iter_tasks((), press_count))
    combinations_by_task = [
        (task, itertools.combinations(range(min(task.pressed_pivots, default=7)), task.extra_count)) for task in tasks
    ]
    covered = [
        tuple(sorted(task.pressed_pivots + extra_pivots))
        for task, choices in combinations_by_task
        for extra_pivots in choices
    ]
    assert sorted(covered) == list(itertools.combinations(range(7), press_count))
    assert np.bitwise_or.reduce([sets.get_set(0).find_best_masks(0, *task[:2], 7)[2] for task in tasks]) == (
        127 if press_count else 0
    )


@pytest.mark.parametrize("states", [3, 4, 6])
def test_digit_scan_finds_minimum_at_each_index(kernels, monkeypatch, states):
    monkeypatch.setattr(scan, "MAX_KERNEL_COMBINATIONS", states)
    monkeypatch.setattr(scan, "_MAX_MASKS_PER_CALL", 2)
    patterns = np.hstack([np.eye(3, dtype=int), np.random.default_rng(states).integers(0, states, (3, 20))])
    null_space = NullSpace(23, np.arange(3), np.ones(3, np.uint8), np.arange(3, 23), patterns[:, 3:], [states] * 3)
    method = scan.DigitScan(DigitComponent(None, 23, null_space, None), Costs(states), kernels)
    best_mask = np.arange(23) == 7
    masks = (best_mask + np.array(list(itertools.product(range(states), repeat=3))) @ patterns) % states
    for output in Output.MASKS, Output.MOVES:
        assert (method.minimize_masks(masks.astype(np.uint8), SearchOptions(output, threads=1)) == best_mask).all()


@pytest.mark.parametrize("best_range_index", range(4))
@pytest.mark.parametrize("threads", [1, 3])
def test_bit_scan_finds_minimum_and_tie_in_each_range(kernels, monkeypatch, best_range_index, threads):
    """The two highest pivots determine the range that contains a solution."""
    monkeypatch.setattr(scan, "TASK_WORK", 1 << 16)
    monkeypatch.setattr("flipfast._decoding.method.TASK_WORK", 1 << 16)
    rng = random.Random(best_range_index)

    def make_five_press_mask(high_bits, shift):
        return (high_bits << 198) | ((2 ** (5 - high_bits.bit_count()) - 1) << shift)

    best_mask = make_five_press_mask(best_range_index, 0)
    tied_mask = make_five_press_mask(3, 10)
    basis = compute_reduced_basis([best_mask ^ tied_mask, *(rng.getrandbits(200) for _ in range(17))])
    walsh_oracle = WalshOracle(basis, 200)
    initial_mask = unpack_bits(best_mask ^ basis[-1] ^ basis[-3], 200)
    mask, moves = walsh_oracle.find_mask_and_moves(initial_mask)
    assert pack_bits(moves) == best_mask | tied_mask

    method = scan.BitScan(BitComponent(None, 200, basis), Costs(), kernels)
    for output, expected in (Output.MASKS, mask), (Output.MOVES, moves):
        assert (
            method.minimize_masks(initial_mask[None].view(np.uint8), SearchOptions(output, threads))[0].tolist()
            == expected
        )


@pytest.fixture
def score_list_results(monkeypatch):
    """Record whether each call of `build_score_lists` stayed within `_MAX_ENTRIES`."""
    results = []
    build_score_lists = quarters.Quarters.build_score_lists

    def record_result(*arguments):
        lists = build_score_lists(*arguments)
        results.append(bool(lists))
        return lists

    monkeypatch.setattr(quarters.Quarters, "build_score_lists", record_result)
    return results


def make_quarters_and_oracle(kernels, z_score, side=19, wrap=False):
    component = make_grid_puzzle(side, side, "off", wrap)._solver.build_full_component()
    plan = plan_quarters(kernels, side, wrap).split._replace(threshold_z_score=z_score)
    return quarters.Quarters(component, plan, kernels), WalshOracle(component.basis, component.button_count)


@pytest.mark.parametrize(("side", "wrap"), [(4, False), (6, True)])
@pytest.mark.parametrize("max_band_entries", [0, 12])
def test_quarters_matches_oracle_for_each_threshold(kernels, monkeypatch, side, wrap, max_band_entries):
    """One `deviation` puts the threshold just above the lowest score to join, which a symmetric board's optima have."""
    monkeypatch.setattr(quarters, "_MAX_BAND_ENTRIES", max_band_entries)
    method, walsh_oracle = make_quarters_and_oracle(kernels, 1, side, wrap)
    for mask in walsh_oracle.generate_edge_case_masks((side, side), 48 if kernels.RELEASES_GIL else 6):
        expected = tuple(map(pack_bits, walsh_oracle.find_mask_and_moves(mask)))
        for deviation in range(side * side // 4 + 2):
            monkeypatch.setattr(method, "compute_deviation", lambda _, deviation=deviation: deviation)
            incumbent = make_incumbent(mask)
            assert method.prove_minimum(incumbent, MOVES_OPTIONS, Budget(UNLIMITED_BUDGET))
            assert (incumbent.mask, incumbent.moves) == expected


def test_quarters_join_handles_more_entries_than_buffer(kernels):
    pairing = plan_quarters(kernels, 30).pairings[0]
    left_masks = np.arange(1024, dtype=np.uint64)
    scores = np.zeros(1024, np.int32)
    upper_bounds = [np.zeros(1, np.uint8)] * 4

    def count_evaluated_candidates(selection):
        return pairing.kernel.find_best_masks(
            0, left_masks[selection], scores[selection], left_masks[:2], upper_bounds, 0, 0, -900
        )[0]

    assert (
        count_evaluated_candidates(slice(None))
        == count_evaluated_candidates(slice(500)) + count_evaluated_candidates(slice(500, None))
        >= 1024
    )


def test_quarters_budget_exhaustion_is_deterministic(kernels, monkeypatch):
    """A different `tile_size` simulates threads that process the tiles in a different order."""
    method, walsh_oracle = make_quarters_and_oracle(kernels, 1, 10, wrap=True)

    def run_proof(mask, work_limit, tile_size):
        monkeypatch.setattr(quarters, "_RIGHT_TILE_LENGTH", tile_size)
        incumbent = make_incumbent(mask)
        budget = Budget(work_limit)
        return (
            method.prove_minimum(incumbent, MOVES_OPTIONS, budget),
            incumbent.best,
            work_limit - max(budget.remaining, 0),
        )

    for mask in walsh_oracle.generate_edge_case_masks((10, 10), 6 if kernels.RELEASES_GIL else 1):
        _, best, work = run_proof(mask, UNLIMITED_BUDGET, 4096)
        for work_limit in np.geomspace(method.listing_work, work - 1, 12).astype(int).tolist():
            assert run_proof(mask, work_limit, 1) == (exhausted_result := run_proof(mask, work_limit, 4096))
            assert not exhausted_result[0]
        assert run_proof(mask, work, 1) == (True, best, work)


@pytest.mark.parametrize("z_score", [2, 5])
def test_quarters_lowers_excessive_threshold(kernels, score_list_results, monkeypatch, z_score):
    monkeypatch.setattr(quarters, "_LEFT_TILE_LENGTH", 5)
    monkeypatch.setattr(quarters, "_RIGHT_TILE_LENGTH", 3)
    method, walsh_oracle = make_quarters_and_oracle(kernels, z_score)
    board_count = 60 if kernels.RELEASES_GIL else 6
    for mask in walsh_oracle.generate_edge_case_masks((19, 19), board_count):
        incumbent = make_incumbent(mask)
        assert method.prove_minimum(incumbent, MOVES_OPTIONS, Budget(UNLIMITED_BUDGET))
        assert (incumbent.mask, incumbent.moves) == tuple(map(pack_bits, walsh_oracle.find_mask_and_moves(mask)))
    assert len(score_list_results) > board_count


@pytest.mark.parametrize("z_score", [0, 5])
def test_quarters_stays_sound_on_list_overflow(kernels, score_list_results, monkeypatch, z_score):
    monkeypatch.setattr(quarters, "_MAX_ENTRIES", 24)
    method, walsh_oracle = make_quarters_and_oracle(kernels, z_score)
    observed_proven_flags = set()
    for mask in walsh_oracle.generate_edge_case_masks((19, 19), 60 if kernels.RELEASES_GIL else 18):
        incumbent = make_incumbent(mask)
        observed_proven_flags.add(is_proven := method.prove_minimum(incumbent, MOVES_OPTIONS, Budget(UNLIMITED_BUDGET)))
        assert not is_proven or (incumbent.mask, incumbent.moves) == tuple(
            map(pack_bits, walsh_oracle.find_mask_and_moves(mask))
        )
    assert observed_proven_flags == set(score_list_results) == {True, False}


def compute_mask_effects(masks, wrap):
    if not wrap:
        return np.array(list(map(press_cross, masks)))
    return masks ^ np.logical_xor.reduce([np.roll(masks, step, axis) for step in (1, -1) for axis in (1, 2)])


@pytest.mark.parametrize(
    ("side", "wrap", "nullity"),
    [(30, False, 20), *(pytest.param(*case, marks=pytest.mark.slow) for case in [(59, False, 22), (30, True, 24)])],
)
def test_default_methods_and_quarters_match_oracle_on_large_grids(force_method, bind_backend, side, wrap, nullity):
    puzzle = bind_backend(make_grid_puzzle(side, side, "off", wrap))
    assert_solutions(puzzle, *make_large_cases(side, wrap, nullity))
    assert_solutions(force_method("quarters", puzzle), *make_large_cases(side, wrap, nullity))


@functools.cache
def make_large_cases(side, wrap, nullity):
    """Return boards, optimal masks and best moves. EliminationOracle is too slow, so use verified `quiet_patterns`."""
    walsh_oracle = WalshOracle(make_grid_puzzle(side, side, "off", wrap).quiet_patterns, side * side)
    assert not compute_mask_effects(walsh_oracle.patterns.reshape(nullity, side, side), wrap).any()
    masks = np.array(list(walsh_oracle.generate_edge_case_masks((side, side), 6)))
    return compute_mask_effects(masks.reshape(-1, side, side), wrap), *zip(
        *map(walsh_oracle.find_mask_and_moves, masks), strict=True
    )


@pytest.mark.slow
@pytest.mark.parametrize(("side", "wrap"), [(47, False), (24, True), (39, False)])
def test_quarters_matches_scan_at_large_nullity(force_method, kernels, side, wrap):
    if not kernels.RELEASES_GIL:
        pytest.skip("the fallback would take many minutes to scan")
    puzzle = make_grid_puzzle(side, side, "off", wrap)
    masks = np.array(list(WalshOracle(puzzle.quiet_patterns, side * side).generate_edge_case_masks((side, side), 6)))
    boards = compute_mask_effects(masks.reshape(-1, side, side), wrap)
    scan_puzzle = force_method("scan", puzzle)
    expected = [
        result.reshape(6, -1) for result in (scan_puzzle.solve_many(boards).mask, scan_puzzle.best_moves_many(boards))
    ]
    assert_solutions(force_method("quarters", puzzle), boards, *expected, threads=2)


def get_mask_or_bounds(puzzle, board, threads):
    try:
        return pack_bits(puzzle.solve_many(board[None], threads=threads).mask)
    except LimitError as error:
        return error.suggested_max_nullity, error.best, error.lower_bound


@pytest.mark.parametrize("rules", [(19, 19), (10, 10, "either", True), (6, 6, "either", True, "diagonal")], ids=str)
def test_solve_many_returns_minimum_or_valid_bounds(bind_backend, monkeypatch, rules):
    """With minimal fixed overheads, these small budgets are exhausted at every stage of every method."""
    monkeypatch.setattr(information_sets, "_WORK_PER_CALL", 1)
    monkeypatch.setattr(quarters, "_DISPATCH_WORK", 0)
    boards, masks, _ = make_grid_cases(*rules, board_count=60)
    options = make_grid_puzzle(*rules).to_dict()
    for max_nullity in 0, 4, 11, 12, 13, 15:
        default_puzzle = Puzzle.from_dict(options | {"max_nullity": max_nullity})
        puzzle = bind_backend(default_puzzle)
        for board, mask in zip(boards[:8], masks, strict=False):
            result = get_mask_or_bounds(puzzle, board, threads=2)
            assert result == get_mask_or_bounds(default_puzzle, board, threads=1)
            if result != pack_bits(mask):
                suggested_max_nullity, best, lower_bound = result
                assert lower_bound <= sum(mask) <= best.flips
                assert puzzle.min_flips(puzzle.apply(board, best.mask)) == 0
                assert Puzzle.from_dict(options | {"max_nullity": suggested_max_nullity}).solve(
                    board
                ).mask == pack_bits(mask)


@pytest.mark.parametrize("rules", SYMMETRIC_GRIDS + OTHER_GRIDS, ids=str)
def test_solve_many_succeeds_when_max_nullity_equals_nullity(bind_backend, rules):
    puzzle = bind_backend(make_grid_puzzle(*rules), METHODS, max_nullity=make_grid_puzzle(*rules).nullity)
    assert_solutions(puzzle, *(column[:6] for column in make_grid_cases(*rules, board_count=60)))


def test_limit_error_estimate_accounts_for_skewed_costs():
    """The mean cost is 10^4, but nearly every pivot costs 1, so an estimate from the mean is far too low."""
    matrix = np.random.default_rng(0).integers(0, 2, (100, 45))
    board = np.random.default_rng(1).integers(0, 2, 45)
    with pytest.raises(LimitError, match=r"would take about .* seconds"):
        Puzzle.from_matrix(matrix, target="off", costs=[10**6] + [1] * 99, max_nullity=24).solve(board)
