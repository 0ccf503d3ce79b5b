"""Checks puzzles for which dense elimination is infeasible or slow."""

import json
import sys

import numpy as np
import pytest

from flipfast import BoardError, LimitError, Puzzle

from processes import run_flipfast, run_python

pytestmark = pytest.mark.core

CELL_COUNT = 10_001


def list_path_buttons(cell_count):
    """Return a button for each adjacent pair of cells, and then one for each cell."""
    return [[cell, cell + 1] for cell in range(cell_count - 1)] + [[cell] for cell in range(cell_count)]


def make_path_puzzle(cell_count=CELL_COUNT, target="off", **options):
    return Puzzle.from_buttons(list_path_buttons(cell_count), cell_count=cell_count, target=target, **options)


def press_buttons(buttons, board, press_counts, states):
    cells = np.ravel(board).astype(int)
    for button in np.flatnonzero(press_counts):
        np.add.at(cells, buttons[button], int(np.ravel(press_counts)[button]))
    return cells % states


def make_board(states_by_cell, cell_count=CELL_COUNT):
    board = np.zeros(cell_count, np.uint8)
    board[list(states_by_cell)] = list(states_by_cell.values())
    return board


@pytest.fixture
def forbid_dense_matrix(monkeypatch):
    for name in ("build_matrix", "compute_effects"):
        monkeypatch.setattr(f"flipfast._model.rules.Rules.{name}", lambda _: pytest.fail("built a dense matrix"))


@pytest.mark.parametrize("states", [2, 3, 6])
def test_solve_finds_minimum_above_dense_limits(bind_backend, states):
    puzzle = bind_backend(make_path_puzzle(states=states))
    # Cells 7 to 9 need a two-cell button, and the one-cell button of cell 7 or 9. Cell 900 needs its one-cell button.
    board = make_board(dict.fromkeys([7, 8, 9, 900], states - 1))
    first_one_cell_button = CELL_COUNT - 1
    solution = puzzle.solve(board)
    assert (solution.buttons, solution.minimal) == ((8, first_one_cell_button + 7, first_one_cell_button + 900), True)
    assert puzzle.closest(board) == solution
    expected_moves = (7, 8, first_one_cell_button + 7, first_one_cell_button + 9, first_one_cell_button + 900)
    assert puzzle.buttons_of(puzzle.best_moves(board)) == expected_moves
    assert puzzle.buttons_of(puzzle.best_moves_many([board])[0]) == expected_moves

    goal = np.arange(CELL_COUNT) % states
    shifted_board = (board + goal) % states
    assert puzzle.solve(shifted_board, goal=goal).buttons == solution.buttons
    flips, masks = puzzle.solve_many([shifted_board, goal], goals=[goal, goal])
    assert (flips.tolist(), list(map(puzzle.buttons_of, masks))) == ([3, 0], [solution.buttons, ()])
    assert "the top-left 1×48 of 1×10001" in solution.to_svg()


@pytest.mark.parametrize("states", [2, 3])
def test_solve_reaches_nearest_uniform_board_above_dense_limits(bind_backend, states):
    puzzle = bind_backend(make_path_puzzle(target="either", states=states, holes=[(0, 0)]))
    solution = puzzle.solve(".11" + "00" + "1" * (CELL_COUNT - 5))
    assert (solution.buttons, puzzle.format(solution.target)) == ((3,), "." + "1" * (CELL_COUNT - 1))


@pytest.mark.parametrize("states", [2, 3, 36])
@pytest.mark.heavy
def test_apply_many_adds_buttons_above_dense_limits(bind_backend, states):
    rng = np.random.default_rng(states)
    buttons = [[cell, cell, cell, (7 * cell + 1) % CELL_COUNT] for cell in range(CELL_COUNT)] + [[0] * 35]
    puzzle = bind_backend(Puzzle.from_buttons(buttons, cell_count=CELL_COUNT, target="off", states=states))
    boards = rng.integers(0, states, (2, CELL_COUNT), np.uint8)
    masks = rng.integers(0, states, (2, len(buttons)), np.uint8)
    expected = [press_buttons(buttons, *pair, states).tolist() for pair in zip(boards, masks, strict=True)]
    assert puzzle.apply_many(boards, masks).tolist() == expected
    pressed_board = puzzle.apply(boards[0], masks[0].astype(bool if states == 2 else np.uint8))
    assert puzzle.unpack([pressed_board]).ravel().tolist() == expected[0]

    masks[0, 5] = states
    assert puzzle.apply_many(boards, masks, errors="coerce").mask.all(axis=1).tolist() == [True, False]
    with pytest.raises(BoardError):
        puzzle.apply_many(boards, masks)


@pytest.mark.usefixtures("forbid_dense_matrix")
@pytest.mark.parametrize(
    ("cell_count", "states", "step"), [(4096, 3, 1), (4096, 3, -1), (10_000, 2, 1), (CELL_COUNT, 6, 1)]
)
def test_solve_non_minimal_builds_no_dense_matrix(bind_backend, cell_count, states, step):
    buttons = list_path_buttons(cell_count)[::step]
    puzzle = bind_backend(Puzzle.from_buttons(buttons, cell_count=cell_count, target="off", states=states))
    board = puzzle.random(1, seed=1)[0]
    flips, masks = puzzle.solve_many([board], minimal=False)
    assert not press_buttons(buttons, board, masks[0], states).any()
    solution = puzzle.solve(board, minimal=False)
    assert (solution.flips, solution.minimal) == (masks.sum(), False)
    assert flips.tolist() == [solution.flips]
    assert puzzle.apply(board, solution.mask) == 0


@pytest.mark.parametrize("states", [2, 4])
def test_random_and_is_solvable_respect_parity_check_above_dense_limits(bind_backend, states):
    """A button that increments two adjacent cells preserves the alternating sum of the cells."""
    pairs = list_path_buttons(CELL_COUNT)[: CELL_COUNT - 1]
    puzzle = bind_backend(
        Puzzle.from_buttons(pairs, cell_count=CELL_COUNT, target="off", states=states), max_nullity=20
    )
    boards = puzzle.random(3, seed=1, distinct=True)[:, 0].astype(int)
    assert (boards @ (-1) ** np.arange(CELL_COUNT) % states).tolist() == [0, 0, 0]
    assert np.abs((boards == 1).mean(axis=1) - 1 / states).max() < 0.03
    assert puzzle.is_solvable(boards[0])
    impossible_board = make_board({5: 1})
    assert (puzzle.is_solvable(impossible_board), puzzle.solve(impossible_board)) == (False, None)
    assert puzzle.solve_many([impossible_board, None], minimal=False, errors="coerce").flips.tolist() == [-1, None]
    with pytest.raises(LimitError, match="null space"):
        puzzle.closest(impossible_board)


@pytest.mark.usefixtures("forbid_dense_matrix")
@pytest.mark.parametrize("states", [2, 3])
@pytest.mark.parametrize(
    "call",
    [
        lambda puzzle: puzzle.nullity,
        lambda puzzle: puzzle.quiet_patterns,
        lambda puzzle: puzzle.solvable_boards,
        lambda puzzle: puzzle.obstruction(0),
        lambda puzzle: puzzle.count_solutions(1),
        lambda puzzle: puzzle.solutions(1),
        lambda puzzle: puzzle.distribution(),
        lambda puzzle: puzzle.random(1, flips=1),
        lambda puzzle: puzzle.random(1, distinct="symmetry"),
    ],
)
def test_calls_that_need_null_space_raise_above_dense_limits(call, states):
    with pytest.raises(LimitError, match=r"requires the (null space|dense matrix)"):
        call(Puzzle.from_buttons([[0], [1]], cell_count=CELL_COUNT, target="off", states=states))


@pytest.mark.parametrize(("states", "max_cell_count"), [(2, 10_000), (3, 4096)])
def test_nullity_is_computed_up_to_dense_limits(states, max_cell_count):
    def get_nullity(button_count, cell_count):
        return Puzzle.from_buttons([[0]] * button_count, cell_count=cell_count, target="off", states=states).nullity

    assert get_nullity(3, max_cell_count) == 2
    assert get_nullity(2 * max_cell_count, 2) == 2 * max_cell_count - 1
    for shape in (3, max_cell_count + 1), (2 * max_cell_count + 1, 2):
        with pytest.raises(LimitError, match=f"limited to {max_cell_count:,} cells and {2 * max_cell_count:,} buttons"):
            get_nullity(*shape)


@pytest.mark.usefixtures("forbid_dense_matrix")
def test_limit_error_has_best_solution_above_dense_limits():
    puzzle = make_path_puzzle(target="either", max_nullity=0)
    board = puzzle.random(1, seed=1)[0]
    with pytest.raises(LimitError) as error_info:
        puzzle.solve(board)
    best_solution = error_info.value.best
    assert puzzle.apply(board, best_solution.mask) == best_solution.target
    assert best_solution.target in (0, (1 << CELL_COUNT) - 1)
    assert not best_solution.minimal


def test_solve_raises_if_no_solution_is_found(monkeypatch):
    monkeypatch.setattr("flipfast._decoding.sparse_elimination.SparseElimination.find_solutions", lambda *_: None)
    puzzle = make_path_puzzle(max_nullity=0)
    for call in puzzle.solve, puzzle.is_solvable, lambda board: puzzle.solve_many([board], minimal=False):
        with pytest.raises(LimitError, match="no solution was found") as error_info:
            call(1)
        assert error_info.value.best is None
    with pytest.raises(LimitError, match="no solution was found") as error_info:
        puzzle.solve_bounded_many(["", 1])
    assert error_info.value.index == 1


@pytest.mark.heavy
def test_command_reads_puzzle_above_dense_limits(tmp_path):
    path = tmp_path / "puzzle.json"
    path.write_text(json.dumps(make_path_puzzle(target="either").to_dict()))
    output = run_flipfast("info", "--puzzle", path).stdout
    assert "puzzle: Puzzle.from_buttons(..., cell_count=10001, target='either')\nnullity: unknown" in output
    board = "0011".ljust(CELL_COUNT, "0")
    record = json.loads(run_flipfast("solve", "--puzzle", path, "--format", "jsonl", stdin=board).stdout)
    assert (record["presses"], record["target"]) == ([[0, 2]], "0" * CELL_COUNT)
    record = json.loads(run_flipfast("solve", "--puzzle", path, "--format", "jsonl", "--any", stdin=board).stdout)
    assert record["minimal"] is False


def test_from_matrix_solves_sparse_matrix_above_dense_limits():
    sparse = pytest.importorskip("scipy.sparse")
    puzzle = Puzzle.from_matrix(-sparse.identity(CELL_COUNT), target="off", states=5)
    assert puzzle.solve(make_board({3: 2})).buttons == (3, 3)


def measure_peak_memory_mib(program):
    imports = "import re, numpy as np\nfrom flipfast import Puzzle\n"
    print_statement = '\nprint(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])'
    return int(run_python(imports + program + print_statement).stdout) / 1024


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("parents", ["(nodes - 1) // 2", "np.random.default_rng(0).integers(nodes)", "0 * nodes"])
def test_solve_memory_is_bounded_for_large_tree(parents):
    program = f"""
nodes = np.arange(1, 100_000)
puzzle = Puzzle.from_edges(100_000, zip({parents}, nodes), target="on")
assert puzzle.apply(0, puzzle.solve(0).mask) == (1 << 100_000) - 1
"""
    assert measure_peak_memory_mib(program) < 500


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("states", [2, 36])
def test_solve_memory_is_bounded_at_size_limits(states):
    program = f"""
buttons = (np.arange(400_000)[:, None] // 2 + np.arange(10) * (1 + np.arange(400_000)[:, None] % 2)) % 200_000
puzzle = Puzzle.from_buttons(buttons, cell_count=200_000, target="off", states={states})
assert puzzle.solve(puzzle.apply(0, buttons=[77] * {states - 1})).buttons == (77,)
"""
    assert measure_peak_memory_mib(program) < 500
