"""Checks holes, locked buttons, custom matrices and multiple states against breadth-first search."""

import json
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flipfast import BoardError, LimitError, Puzzle

from oracle.boards import build_grid_matrix, pack_digits, unpack_digits
from oracle.breadth_first import draw_puzzle

pytestmark = pytest.mark.core

STATES = [2, 3, 4, 6, 8, 9, 12, 17, 36]
SEEDS = st.integers(0, 2**32)
use_fewer_examples = settings(max_examples=settings().max_examples // 3)


def draw_boards(rng, oracle, cell_mask, board_count):
    solvable_boards = rng.choices(list(oracle.flips), k=board_count)
    random_boards = [cell_mask * rng.choices(range(oracle.states), k=len(cell_mask)) for _ in range(board_count // 3)]
    return np.array([*solvable_boards, *random_boards], np.uint8)


@pytest.mark.parametrize("states", STATES)
@use_fewer_examples
@given(SEEDS)
def test_solve_and_best_moves_match_oracle(bind_backend, states, seed):
    rng = random.Random(seed)
    options, oracle, cell_mask = draw_puzzle(rng, states)
    puzzle = bind_backend(Puzzle.from_dict(options))
    boards = draw_boards(rng, oracle, cell_mask, 54)
    np.testing.assert_array_equal(puzzle.matrix, oracle.matrix)

    flips, masks = puzzle.solve_many(boards)
    moves = puzzle.best_moves_many(boards)
    assert flips.tolist() == puzzle.min_flips_many(boards).tolist() == [oracle.get_flips(board) for board in boards]
    assert masks.dtype == moves.dtype == (bool if states == 2 else np.uint8)
    for board, minimum, mask, board_moves in list(zip(boards, flips, masks, moves, strict=True))[::6]:
        assert mask.tolist() == oracle.find_smallest_mask(board).tolist()
        assert board_moves.tolist() == oracle.find_best_moves(board).tolist()
        best_solution = puzzle.solve(puzzle.format(board))
        packed_board = pack_digits(board, states)
        assert puzzle.best_moves(packed_board) == (pack_digits(board_moves, states) if best_solution else None)
        assert (
            puzzle.min_flips(packed_board)
            == (best_solution and best_solution.flips)
            == (minimum if minimum >= 0 else None)
        )
        if best_solution:
            assert (best_solution.board, best_solution.mask) == (packed_board, pack_digits(mask, states))
            assert best_solution.buttons == tuple(np.arange(len(mask)).repeat(mask))
            expected_target = pack_digits(oracle.apply_mask(board, mask), states)
            assert best_solution.target == puzzle.apply(board, best_solution.presses) == expected_target

    unproven_flips, unproven_masks = puzzle.solve_many(boards, minimal=False)
    assert (np.sign(unproven_flips) == np.sign(flips)).all()
    assert all(
        row in oracle.targets for row in puzzle.apply_many(boards, unproven_masks)[flips >= 0].astype(int).tolist()
    )


@pytest.mark.parametrize("states", STATES)
@use_fewer_examples
@given(SEEDS)
def test_pack_accepts_every_board_format(bind_backend, states, seed):
    rng = random.Random(seed)
    options, oracle, cell_mask = draw_puzzle(rng, states)
    puzzle = bind_backend(Puzzle.from_dict(options))
    cells = draw_boards(rng, oracle, cell_mask, 201)
    packed_boards = [pack_digits(board, states) for board in cells]
    texts = [puzzle.format(board) for board in packed_boards]
    compact_texts = [text.replace(".", "0").replace("/", "").upper() for text in texts]
    inputs = [cells, cells.astype(">i4"), cells.astype(float), np.asfortranarray(cells), cells.tolist(), packed_boards]
    for boards_input in (
        *inputs,
        np.array(packed_boards),
        texts,
        np.array(texts),
        np.array(compact_texts, "S"),
        [*texts[:99], *compact_texts[99:]],
    ):
        assert puzzle.pack(boards_input).tolist() == packed_boards
    np.testing.assert_array_equal(puzzle.unpack(packed_boards).reshape(cells.shape), cells)

    cells[77, rng.randrange(len(cell_mask))] = states
    cells[170, np.flatnonzero(cell_mask == 0)[:1]] = 1
    invalid_rows = [77, 170] if not cell_mask.all() else [77]
    assert np.flatnonzero(puzzle.pack(cells, errors="coerce").mask).tolist() == invalid_rows
    with pytest.raises(BoardError):
        puzzle.pack(np.array([states ** len(cell_mask)]))
    integers = np.array([0, -1, 10**15, pack_digits(1 - cell_mask, states)])
    assert puzzle.pack(integers, errors="coerce").mask.tolist() == [False, True, True, not cell_mask.all()]


@pytest.mark.parametrize("states", STATES)
@use_fewer_examples
@given(SEEDS)
def test_quiet_patterns_solutions_and_serialisation_match_oracle(states, seed):
    rng = random.Random(seed)
    options, oracle, cell_mask = draw_puzzle(
        rng, states, max_button_count=max(count for count in range(10) if states**count < 5000)
    )
    puzzle = Puzzle.from_dict(options)
    masks = oracle.enumerate_masks()
    null_space = {tuple(mask) for mask in masks[~oracle.apply_mask(0, masks).any(axis=1)].tolist()}
    spanned_masks = {(0,) * masks.shape[1]}
    for pattern in puzzle.quiet_patterns:
        digits = unpack_digits(pattern, masks.shape[1], states)
        spanned_masks = {
            tuple((mask + multiplier * digits) % states) for mask in spanned_masks for multiplier in range(states)
        }
    assert spanned_masks == null_space
    # An abelian group needs k generators if, for some prime p, p^k of its elements vanish when multiplied by p.
    primes = [prime for prime in (2, 3, 17) if states % prime == 0]
    torsion_counts = [
        (prime, sum(not (np.array(mask) * prime % states).any() for mask in null_space)) for prime in primes
    ]
    assert (
        puzzle.nullity
        == len(puzzle.quiet_patterns)
        == max(round(np.log(count) / np.log(prime)) for prime, count in torsion_counts)
    )

    board = draw_boards(rng, oracle, cell_mask, 1)[0]
    expected_masks = [
        pack_digits(mask, states) for mask in masks if oracle.apply_mask(board, mask).tolist() in oracle.targets
    ]
    assert sorted(solution.mask for solution in puzzle.solutions(board)) == expected_masks
    assert puzzle.distribution() == oracle.compute_distribution()
    assert Puzzle.from_dict(json.loads(json.dumps(puzzle.to_dict()))) == puzzle
    assert pickle.loads(pickle.dumps((puzzle, puzzle.solve(board)))) == (puzzle, puzzle.solve(board))


@pytest.mark.parametrize(("side", "states"), [(5, 3), (7, 4), (9, 6), (14, 3), (11, 36), (30, 3)])
def test_solve_many_handles_large_multi_state_grids(bind_backend, side, states):
    puzzle = bind_backend(Puzzle(side, side, target="off", states=states))
    matrix = build_grid_matrix(side, side).astype(int)
    presses = np.random.default_rng(side).integers(0, states, (70, side * side))
    boards = (-presses @ matrix % states).astype(np.uint8)
    flips, masks = puzzle.solve_many(boards, minimal=False)
    assert not ((boards + masks @ matrix) % states).any()
    assert (flips.tolist(), flips.dtype) == (masks.sum(axis=1).tolist(), np.int8 if side == 5 else np.int32)

    null_space = np.zeros((1, side * side), int)
    for pattern in puzzle.quiet_patterns if states**puzzle.nullity < 5000 else ():
        multiples = np.outer(range(states), unpack_digits(pattern, side * side, states))
        null_space = ((null_space[:, None] + multiples) % states).reshape(-1, side * side)
    if len(null_space) > 1 or not puzzle.nullity:
        expected = [min((sum(mask), mask) for mask in ((row + null_space) % states).tolist())[1] for row in presses[:5]]
        assert puzzle.solve_many(boards[:5]).mask.tolist() == expected


@pytest.mark.parametrize("states", [3, 5, 8, 36])
@pytest.mark.parametrize("wrap", [False, (False, True), True])
def test_solve_many_back_substitutes_with_holes_and_wrap(bind_backend, states, wrap):
    rng = np.random.default_rng(states)
    matrix = build_grid_matrix(9, 7, "cross", wrap).astype(int)
    matrix[1] = 0
    matrix[:, 1] = 0
    matrix[57] = 0
    target = rng.integers(0, states, 63) * matrix.any(axis=0)
    puzzle = Puzzle(9, 7, target=target, states=states, wrap=wrap, holes=[(0, 1)], locked=[(8, 1)])
    presses = np.vstack([rng.integers(0, states, (70, 63)), np.full(63, states - 1)])
    boards = (target - presses @ matrix) % states
    masks = bind_backend(puzzle).solve_many(boards, minimal=False).mask
    assert ((boards + masks @ matrix) % states == target).all()
    np.testing.assert_array_equal(masks, puzzle.solve_many(boards, minimal=False).mask)
    assert not masks[:, [1, 57]].any()


CLOCK_BUTTONS = ["ABDE", "ABC", "BCEF", "ADG", "BDEFH", "CFI", "DEGH", "GHI", "EFHI"]
CLOCK_MATRIX = [[int(cell in support) for cell in "ABCDEFGHI"] for support in CLOCK_BUTTONS]
LOCKED_AFTER_FIRST_NINE = [divmod(cell, 7) for cell in range(9, 49)]


@pytest.mark.parametrize(
    ("puzzle", "board", "buttons"),
    [
        (Puzzle(3, 3, target="off", states=3), "020/222/020", (4,)),
        (Puzzle(3, 3, target="off", states=3), "010/111/010", (4, 4)),
        (Puzzle.from_matrix(CLOCK_MATRIX, shape=(3, 3), states=4, target="off"), "330/222/212", (3, 4, 7, 8)),
        (Puzzle(3, 3, target="on", holes=[(1, 1)]), "001/0.1/111", (0,)),
        (Puzzle.from_matrix([[1, 0], [0, 1], [1, 1]], target="off"), "11", (2,)),
        (Puzzle(7, 7, target="off", locked=LOCKED_AFTER_FIRST_NINE), 0b11000001 << 41, (0,)),
    ],
)
def test_solve_matches_published_solutions(bind_backend, puzzle, board, buttons):
    assert bind_backend(puzzle).solve(board).buttons == buttons


@pytest.mark.parametrize(
    ("cell_count", "button_count"), [(10, 100), (100, 10), (70, 140), (200, 60), (600, 30), (5, 600)]
)
def test_bulk_calls_handle_rectangular_matrices(bind_backend, cell_count, button_count):
    rng = np.random.default_rng(cell_count)
    matrix = rng.integers(0, 2, (button_count, cell_count))
    presses = rng.integers(0, 2, (130, button_count))
    puzzle = bind_backend(Puzzle.from_matrix(matrix, target="off"))
    boards = presses @ matrix % 2
    np.testing.assert_array_equal(puzzle.apply_many(0 * boards, presses), boards)
    for boards_input in boards, [pack_digits(board, 2) for board in boards]:
        masks = puzzle.solve_many(boards_input, minimal=False).mask
        masks = (
            masks.reshape(130, -1) if masks.ndim > 1 else [unpack_digits(int(mask), button_count, 2) for mask in masks]
        )
        np.testing.assert_array_equal(masks @ matrix % 2, boards)


@pytest.mark.parametrize("shape", [(23, 23), (8, 64), (5, 129), (515, 1), (1, 600), (9, 128)], ids=str)
def test_apply_many_matches_matrix_on_large_grids(bind_backend, shape):
    presses = np.random.default_rng(0).integers(0, 2, (3, shape[0] * shape[1]))
    boards = bind_backend(Puzzle(*shape, target="off")).apply_many(0 * presses, presses)
    np.testing.assert_array_equal(boards, presses @ build_grid_matrix(*shape) % 2)


def get_result_or_error(call, *arguments):
    try:
        return call(*arguments)
    except BoardError as error:
        return str(error)


@pytest.mark.parametrize("options", [{}, {"holes": [(0, 1)]}, {"symbols": "1é"}, {"symbols": ".0"}])
@given(st.text("0123bB./\n", min_size=4, max_size=6) | st.text("01", min_size=4, max_size=4) | st.integers(-1, 2**64))
def test_fast_path_matches_python_parser(bind_backend, options, board):
    puzzle = bind_backend(Puzzle(2, 2, target="either", **options))
    for name in "min_flips", "solve", "best_moves", "is_solvable":
        assert get_result_or_error(getattr(puzzle, name), board) == get_result_or_error(
            getattr(Puzzle, name), puzzle, board
        )


def test_pack_handles_largest_64_bit_boards(bind_backend):
    for shape, states in ((5, 8), 3), ((4, 8), 4), ((3, 4), 36):
        puzzle = bind_backend(Puzzle(*shape, target="off", states=states))
        for board in *puzzle.random(5, seed=0).tolist(), states ** (shape[0] * shape[1]) - 1:
            assert puzzle.pack([puzzle.format(board), board]).tolist() == [board] * 2


def test_pack_validates_multi_state_separator(bind_backend):
    texts = np.array(["01/21"] * 9 + ["01221", "01x21"])
    puzzle = bind_backend(Puzzle(2, 2, target="off", states=3))
    assert puzzle.pack(texts, errors="coerce").tolist() == [16] * 9 + [None] * 2


RING_PUZZLE = Puzzle(3, 3, target="on", holes=[(1, 1)], locked=[(0, 0)])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Puzzle(2, 2, target="off", states=3).min_flips("01/23"), BoardError, "'3', after 3 cells.* 0 to 2"),
        (lambda: Puzzle(2, 2, target="off", states=3).min_flips([0, 1, 2, 3]), BoardError, "is 3, not 0 to 2"),
        (lambda: Puzzle(2, 2, target="off", states=3).min_flips(81), BoardError, r"3\*\*4 - 1"),
        (lambda: RING_PUZZLE.min_flips("000/010/000"), BoardError, r"\(1, 1\) is a hole"),
        (lambda: RING_PUZZLE.min_flips(16), BoardError, r"\(1, 1\) is a hole"),
        (lambda: RING_PUZZLE.min_flips_many(np.array([0, 16])), BoardError, r"board 1: .*\(1, 1\) is a hole"),
        (lambda: RING_PUZZLE.min_flips("0.0/0.0/000"), BoardError, r"\(0, 1\) has the hole symbol"),
        (lambda: RING_PUZZLE.apply(0, [(1, 1)]), BoardError, r"\(1, 1\) has no button"),
        (lambda: RING_PUZZLE.apply_many([0, 0], [0, 256]), BoardError, r"mask 1: .*\(0, 0\) has no button"),
        (lambda: RING_PUZZLE.apply_many([0, 0], "000/000/001"), TypeError, "a single mask for all"),
        (lambda: RING_PUZZLE.apply_many([0, 0], [0]), ValueError, "one for each board"),
        (lambda: Puzzle(3, 3, target="off", holes=[(3, 0)]), ValueError, r"holes: \(3, 0\) is outside"),
        (lambda: Puzzle(3, 3, target="off", locked=[(0, -1)]), ValueError, r"locked: \(0, -1\) is outside"),
        (lambda: Puzzle(3, 3, target="on", holes=np.nonzero(np.eye(3, k=1))), TypeError, "nonzero"),
        (lambda: Puzzle(3, 3, target="on", toggle=np.nonzero(np.eye(3, k=1))), TypeError, "nonzero"),
        (lambda: Puzzle(2, 2, target="on").apply_many([0], [[(0, 0), (1, 1)]]), TypeError, "2-tuples are ambiguous"),
        (lambda: Puzzle.from_edges({"a", "b"}, [], target="on"), TypeError, "must be ordered"),
        (lambda: Puzzle(3, 3, target="on", states=3), ValueError, "ambiguous among 2 nonzero states"),
        (lambda: Puzzle(3, 3, target="off", states=37), LimitError, "at most 36"),
        (lambda: Puzzle(3, 3, target="off", toggle="11/11"), ValueError, "odd side lengths"),
        (lambda: Puzzle(3, 3, target="off", wrap=(True,) * 3), TypeError, "one for each axis"),
        (lambda: Puzzle(65, 64, target="off", states=3), LimitError, "4,096 cells"),
        (lambda: Puzzle(4000, 4000, target="off", holes=[(0, 0)]), LimitError, "too large"),
        (lambda: Puzzle.from_matrix(np.broadcast_to(False, (5 * 10**8, 3)), target="off"), LimitError, "buttons"),
        (lambda: Puzzle.from_edges(iter(range(10**12)), [], target="on"), LimitError, "too large"),
        (lambda: Puzzle.from_edges("ab", [("a", "c")], target="on"), ValueError, "'c', which is not in nodes"),
        (lambda: Puzzle.from_matrix([[1, 0], [1]], target="off"), ValueError, "equal lengths, but row 1"),
        (lambda: Puzzle.from_dict({"rows": 3, "cols": 3, "target": "on", "hole": []}), ValueError, "key 'hole'"),
        (lambda: Puzzle.from_dict({"rows": 3, "target": "on"}), ValueError, "'cols' is missing"),
        (lambda: Puzzle.from_dict(RING_PUZZLE.to_dict() | {"version": 2}), ValueError, "version 2"),
    ],
)
def test_invalid_input_raises_error_that_states_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(("cell_count", "states"), [(24, 6), (13, 30), (12, 36), (16, 16)])
def test_min_flips_handles_max_parity_check_count_and_press_count(bind_backend, cell_count, states):
    one_button_puzzle = bind_backend(
        Puzzle.from_matrix(np.eye(1, cell_count, dtype=int) * (states // 2), target="off", states=states)
    )
    assert [
        one_button_puzzle.min_flips(states ** (cell_count - 1) * first_state) for first_state in (0, 1, states // 2)
    ] == [
        0,
        None,
        1,
    ]
    identity_puzzle = bind_backend(Puzzle(1, cell_count, target="off", states=states, toggle="1"))
    assert (
        identity_puzzle.min_flips("1" * cell_count)
        == identity_puzzle.solve("1" * cell_count).flips
        == cell_count * (states - 1)
    )
