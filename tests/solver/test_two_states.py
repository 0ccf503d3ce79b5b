import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flipfast import BoardError, LimitError, Puzzle
from flipfast._decoding.methods.scan import BitScan
from flipfast._decoding.selection import Methods

from oracle.boards import TOGGLE_PREDICATES, build_grid_matrix, pack_bits, unpack_bits
from oracle.elimination import EliminationOracle

pytestmark = pytest.mark.core

SEEDS = st.integers(0, 2**32)
OFFSETS = st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), max_size=5)
MAX_ENUMERATED_NULLITY = 14


def draw_target(rng, cell_count):
    """Return one random target twice: as the argument of `EliminationOracle`, and as that of `Puzzle`."""
    target = rng.choice(["off", "on", "either", "either", rng.getrandbits(cell_count)])
    return target, target if isinstance(target, str) else unpack_bits(target, cell_count)


def find_local_minimum(oracle, board, mask):
    """Return the best (flips, mask) within two quiet patterns of `mask` or of the oracle's particular solutions."""
    start_masks = list(oracle.iter_particular_solutions(board))
    if oracle.apply_mask(board, mask) in oracle.targets:
        start_masks.append(mask)
    offsets = {first ^ second for first, second in product([0, *oracle.quiet_patterns], repeat=2)}
    candidates = (start ^ offset for start, offset in product(start_masks, offsets))
    return min(((candidate.bit_count(), candidate) for candidate in candidates), default=(-1, 0))


def assert_matches_oracle(puzzle, oracle, rng, board_count=7):
    """Compare the solving calls of `puzzle` with `oracle`, whose nullity must allow enumeration."""
    assert len(oracle.quiet_patterns) <= MAX_ENUMERATED_NULLITY
    assert_matches_oracle_or_local_minimum(puzzle, oracle, rng, board_count)


def assert_matches_oracle_or_local_minimum(puzzle, oracle, rng, board_count=7):
    """Compare `puzzle` with `oracle`. Above `MAX_ENUMERATED_NULLITY`, check only that minima are local minima."""
    assert puzzle.nullity == len(oracle.quiet_patterns)
    boards = oracle.draw_boards(rng, board_count)
    cells = np.array([unpack_bits(board, oracle.cell_count) for board in boards])

    solvable_flags = [any(True for _ in oracle.iter_particular_solutions(board)) for board in boards]
    assert [puzzle.is_solvable(board) for board in boards] == solvable_flags
    for board, is_solvable, flips, mask in zip(
        boards, solvable_flags, *puzzle.solve_many(cells, minimal=False), strict=True
    ):
        assert flips == (mask.sum() if is_solvable else -1)
        assert oracle.apply_mask(board, pack_bits(mask)) in oracle.targets if is_solvable else not mask.any()
        assert not is_solvable or puzzle.solve(board, minimal=False).mask == pack_bits(mask)

    flips, masks = puzzle.solve_many(cells)
    if len(oracle.quiet_patterns) <= MAX_ENUMERATED_NULLITY:
        expected = [oracle.find_optimum(board) for board in boards]
    else:
        expected = [
            find_local_minimum(oracle, board, pack_bits(mask)) for board, mask in zip(boards, masks, strict=True)
        ]
    assert list(zip(flips.tolist(), map(pack_bits, masks), strict=True)) == expected
    assert puzzle.min_flips_many(boards).tolist() == flips.tolist()
    assert flips.dtype == (np.int8 if oracle.cell_count <= 127 else np.int32)
    for board, (minimum, mask) in zip(boards, expected, strict=True):
        solution = puzzle.solve(board)
        assert ((solution.flips, solution.mask) if solution else (-1, 0)) == (minimum, mask)
        assert puzzle.min_flips(board) == puzzle.min_flips(puzzle.format(board)) == (minimum if solution else None)
        assert not solution or solution.target == puzzle.apply(board, solution.presses) == oracle.apply_mask(
            board, mask
        )


@given(st.integers(1, 12), st.integers(1, 12), st.sampled_from(list(TOGGLE_PREDICATES)) | OFFSETS, st.booleans(), SEEDS)
def test_solve_matches_oracle_on_grids(bind_backend, rows, cols, toggle, wrap, seed):
    rng = random.Random(seed)
    target, target_argument = draw_target(rng, rows * cols)
    puzzle = Puzzle(rows, cols, target=target_argument, toggle=toggle, wrap=wrap)
    assert_matches_oracle_or_local_minimum(
        bind_backend(puzzle), EliminationOracle(build_grid_matrix(rows, cols, toggle, wrap), target), rng
    )


@pytest.mark.parametrize(
    "cell_count", [1, 2, 9, 12, 14, 15, 16, 17, 28, 32, 33, 40, 41, 56, 57, 63, 64, 65, 104, 105, 127, 128, 129]
)
def test_solve_matches_oracle_for_each_size_and_nullity(bind_backend, cell_count):
    rng = random.Random(cell_count)
    numpy_rng = np.random.default_rng(cell_count)
    for nullity in {min(nullity, cell_count) for nullity in (0, 1, 3, 5, 6, 7, 8, 9, 12)}:
        # Dependent rows may be sums of few rows, which gives low-weight quiet patterns and many ties.
        basis = numpy_rng.integers(0, 2, (cell_count - nullity, cell_count))
        combinations = numpy_rng.random((nullity, cell_count - nullity)) < rng.choice([0.5, 2 / cell_count])
        matrix = numpy_rng.permutation(np.vstack([basis, combinations @ basis % 2]))
        target, target_argument = draw_target(rng, cell_count)
        puzzle = bind_backend(Puzzle.from_matrix(matrix, target=target_argument))
        assert_matches_oracle(
            puzzle, EliminationOracle(matrix, target), rng, board_count=70 if nullity in (1, 5) else 7
        )


@given(st.integers(1, 30), st.booleans(), SEEDS)
def test_solve_matches_oracle_on_graphs(bind_backend, node_count, directed, seed):
    rng = random.Random(seed)
    edges = [(rng.randrange(node_count), rng.randrange(node_count)) for _ in range(rng.randrange(3 * node_count))]
    matrix = np.eye(node_count, dtype=bool)
    for tail, head in edges:
        matrix[tail, head] = True
        matrix[head, tail] |= not directed
    target, target_argument = draw_target(rng, node_count)
    puzzle = Puzzle.from_edges(node_count, edges, target=target_argument, directed=directed)
    assert_matches_oracle_or_local_minimum(bind_backend(puzzle), EliminationOracle(matrix, target), rng)


@pytest.mark.parametrize(
    "shape", [(23, 23), (24, 24), (1, 512), (515, 1), (8, 64), (5, 129), (65, 9), (4, 128), (29, 29)]
)
@pytest.mark.parametrize("target", ["on", "either"])
@pytest.mark.heavy
def test_solve_matches_oracle_with_row_chasing(bind_backend, shape, target):
    assert_matches_oracle(
        bind_backend(Puzzle(*shape, target=target)),
        EliminationOracle(build_grid_matrix(*shape), target),
        random.Random(0),
        board_count=4,
    )


@pytest.mark.parametrize(
    ("shape", "target"), [((4, 4), "either"), ((5, 5), "off"), ((2, 2), "either"), ((1, 515), "on")]
)
def test_solutions_yields_each_mask_once(bind_backend, shape, target):
    puzzle = bind_backend(Puzzle(*shape, target=target))
    oracle = EliminationOracle(build_grid_matrix(*shape), target)
    for board in oracle.draw_boards(random.Random(0), 6):
        solutions = list(puzzle.solutions(board))
        assert sorted(solution.mask for solution in solutions) == sorted(oracle.list_solutions(board))
        assert all(solution.minimal == (solution.flips == oracle.find_optimum(board)[0]) for solution in solutions)
        assert all(solution.target == oracle.apply_mask(board, solution.mask) for solution in solutions)


@pytest.mark.parametrize("shape", [(4, 4), (9, 9), (30, 30), (23, 35)])
def test_quiet_patterns_form_a_basis(shape):
    patterns = Puzzle(*shape, target="either").quiet_patterns
    oracle = EliminationOracle(build_grid_matrix(*shape))
    assert {oracle.apply_mask(0, pattern) for pattern in patterns} == {0}
    padded_patterns = [
        unpack_bits(pattern, oracle.cell_count) for pattern in [*patterns, *[0] * (oracle.cell_count - len(patterns))]
    ]
    assert len(patterns) == len(EliminationOracle(padded_patterns).pivots) == len(oracle.quiet_patterns)


@pytest.mark.parametrize("threads", [1, 3])
def test_solve_many_applies_tie_rule_across_components(bind_backend, threads):
    # The buttons form 25 identical pairs, so 2^25 masks tie. The tie rule selects the second button of each pair.
    puzzle = bind_backend(Puzzle.from_matrix(np.kron(np.eye(25), np.ones((2, 2))), target="off"))
    flips, masks = puzzle.solve_many([2**50 - 1, 1], threads=threads)
    assert (flips.tolist(), masks.tolist()) == ([25, -1], [int("01" * 25, 2), 0])


@pytest.mark.parametrize("high_bits", range(4))
def test_solve_finds_minimum_in_each_scan_range(bind_backend, high_bits):
    # The highest pivots determine the scan range. `best_mask` is sparse enough to be the unique minimum.
    numpy_rng = np.random.default_rng(high_bits)
    independent_rows = numpy_rng.integers(0, 2, (174, 200))
    matrix = np.vstack([numpy_rng.integers(0, 2, (26, 174)) @ independent_rows % 2, independent_rows])
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="off"), Methods(exhaustive=(BitScan,)))
    best_mask = (high_bits << 198) | 0b1011
    assert puzzle.solve(EliminationOracle(matrix).apply_mask(0, best_mask)).mask == best_mask


def test_solve_non_minimal_returns_empty_mask_for_solved_board(bind_backend):
    for side in 4, 6, 25:
        puzzle = bind_backend(Puzzle(side, side, target="either"))
        cell_mask = 2 ** (side * side) - 1
        assert puzzle.solve_many([0, cell_mask], minimal=False).flips.tolist() == [0, 0]
        assert puzzle.solve(cell_mask, minimal=False) == puzzle.solve(cell_mask)


def test_solve_raises_limit_error_above_max_nullity(bind_backend):
    puzzle = bind_backend(Puzzle(61, 61, target="off", max_nullity=20))
    all_on_board = 2 ** (61 * 61) - 1
    for call in puzzle.min_flips, puzzle.solve, lambda board: puzzle.min_flips_many([1, board]):
        with pytest.raises(LimitError, match=r"budget of 2\^20 steps.*second.*max_nullity=40") as error_info:
            call(all_on_board)
        assert 61 * 61 / 5 <= error_info.value.lower_bound <= 1629 <= error_info.value.best.flips
        assert puzzle.apply(all_on_board, error_info.value.best.mask) == 0
    assert puzzle.min_flips(1) is None
    assert puzzle.min_flips_many([1, None], errors="coerce").tolist() == [-1, None]
    assert not puzzle.solve(all_on_board, minimal=False).minimal
    assert puzzle.apply(all_on_board, next(puzzle.solutions(all_on_board)).mask) == 0
    with pytest.raises(LimitError):
        bind_backend(Puzzle(4, 4, target="off", max_nullity=3)).min_flips(0xC800)
    assert bind_backend(Puzzle(4, 4, target="either", max_nullity=4)).min_flips(0xC800) == 1


@pytest.mark.parametrize("shape", [(1, 1), (4, 4), (1, 17), (5, 5), (4, 8), (2, 32), (8, 8)])
@pytest.mark.parametrize("wrap", [False, True])
def test_apply_many_matches_oracle_on_single_word_boards(bind_backend, shape, wrap):
    puzzle = bind_backend(Puzzle(*shape, target="off", wrap=wrap))
    oracle = EliminationOracle(build_grid_matrix(*shape, wrap=wrap))
    rng = random.Random(1)
    boards, masks = ([rng.getrandbits(shape[0] * shape[1]) for _ in range(300)] for _ in range(2))
    packed_masks = puzzle.pack(masks)
    unaligned_masks = np.frombuffer(b"\0" + packed_masks.tobytes(), packed_masks.dtype, offset=1)
    assert puzzle.apply_many(boards, unaligned_masks).tolist() == list(map(oracle.apply_mask, boards, masks))


@pytest.mark.parametrize(("side", "dtype"), [(3, "u2"), (3, "i2"), (5, "u4"), (5, "i8"), (7, "u8")])
def test_bulk_calls_reject_out_of_range_bit_in_any_row(bind_backend, side, dtype):
    puzzle = bind_backend(Puzzle(side, side, target="off"))
    valid_boards = np.ones(263, dtype)
    for row in *range(9), *range(250, 263):
        invalid_boards = valid_boards.copy()
        invalid_boards[row] = 1 << (side * side)
        with pytest.raises(BoardError, match=f"board {row}: "):
            puzzle.min_flips_many(invalid_boards)
        with pytest.raises(BoardError, match=f"mask {row}: "):
            puzzle.apply_many(valid_boards, invalid_boards)
        assert np.flatnonzero(puzzle.apply_many(valid_boards, invalid_boards, errors="coerce").mask).tolist() == [row]
