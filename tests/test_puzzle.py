import inspect
import pickle

import numpy as np
import pytest

import flipfast
from flipfast import FLIP_GAME, BoardError, LimitError, Puzzle

PUZZLES = [
    FLIP_GAME,
    Puzzle(4, 4, target="off"),
    Puzzle(2, 3, target="#O#/OOO", toggle=[(0, 0), (1, 2)], wrap=True, symbols="#O", max_nullity=9),
    Puzzle(300, 300, target="on"),
    Puzzle.from_edges(3, [(0, 1)], target="on", directed=True),
]


@pytest.mark.parametrize("puzzle", PUZZLES, ids=repr)
def test_pickle_stores_only_parameters(puzzle):
    solution = puzzle.solve(0)
    puzzle_copy, method, solution_copy = pickle.loads(pickle.dumps((puzzle, puzzle.min_flips, solution)))
    assert (puzzle_copy, hash(puzzle_copy), puzzle_copy.solve(0), solution_copy) == (
        puzzle,
        hash(puzzle),
        solution,
        solution,
    )
    assert method(0) == puzzle.min_flips(0)
    assert sum(puzzle == other_puzzle for other_puzzle in PUZZLES) == 1
    assert b"_solver" not in pickle.dumps((puzzle, solution))


def test_setattr_and_delattr_raise():
    for name in "min_flips", "shape", "new":
        with pytest.raises(AttributeError):
            setattr(FLIP_GAME, name, None)
        with pytest.raises(AttributeError):
            delattr(FLIP_GAME, name)
    with pytest.raises(AttributeError):
        flipfast.solve(0).mask = 1


def test_puzzle_equality_compares_rules():
    cross_offsets = [(1, 0), (0, 0), (0, 1), (-1, 0), (0, -1), (0, 0)]
    assert Puzzle(2, 2, target="white") == Puzzle(2, 2, target="00/00", toggle=cross_offsets)


def test_repr_evaluates_to_equal_puzzle():
    assert [eval(repr(puzzle)) for puzzle in PUZZLES[:4]] == PUZZLES[:4]


def test_min_flips_has_signature_and_docstring(flip_game):
    assert list(inspect.signature(flip_game.min_flips).parameters) == ["board", "goal"]
    assert flip_game.min_flips(board=0) == 0
    assert flip_game.min_flips.__doc__ == Puzzle.min_flips.__doc__


@pytest.mark.parametrize(
    ("overrides", "error"),
    [
        ({"rows": 0}, ValueError),
        ({"rows": 2.0}, TypeError),
        ({"cols": True}, TypeError),
        ({"target": 1}, TypeError),
        ({"target": np.uint8(0)}, TypeError),
        ({"target": None}, TypeError),
        ({"target": "dark"}, BoardError),
        ({"target": "000"}, BoardError),
        ({"toggle": "knight"}, ValueError),
        ({"toggle": [(0, 0.5)]}, TypeError),
        ({"toggle": [1, 2]}, TypeError),
        ({"wrap": "no"}, TypeError),
        ({"symbols": "xx"}, ValueError),
        ({"symbols": "x/"}, ValueError),
        ({"symbols": "x\x1b"}, ValueError),
        ({"symbols": 10}, TypeError),
        ({"max_nullity": -1}, ValueError),
    ],
    ids=str,
)
def test_puzzle_rejects_invalid_parameters(overrides, error):
    with pytest.raises(error, match=next(iter(overrides))):
        Puzzle(**{"rows": 2, "cols": 2, "target": "off"} | overrides)


def test_from_matrix_and_from_edges_reject_invalid_input():
    with pytest.raises(TypeError, match="a row for each button"):
        Puzzle.from_matrix([1, 0], target="off")
    with pytest.raises(ValueError, match=r"matrix\[1\]\[0\] is 2"):
        Puzzle.from_matrix([[1, 0], [2, 1]], target="off")
    with pytest.raises(ValueError, match="has 6 cells"):
        Puzzle.from_matrix(np.eye(4), shape=(2, 3), target="off")
    for edge in (0, 3), (-1, 0):
        with pytest.raises(ValueError, match="not in nodes"):
            Puzzle.from_edges(3, [edge], target="off")


def test_constructors_accept_equivalent_definitions():
    sparse = pytest.importorskip("scipy.sparse")
    networkx = pytest.importorskip("networkx")
    grid = Puzzle(2, 3, target="on")
    graph = networkx.grid_2d_graph(2, 3)
    assert Puzzle(2, 3, target="on", toggle="010/111/010", wrap=(False, False)) == grid
    assert Puzzle(2, 3, target="on", toggle="001/010/000") == Puzzle(2, 3, target="on", toggle=[(0, 0), (-1, 1)])
    assert Puzzle(2, 3, target="on", toggle=np.ones((3, 3), bool)) == Puzzle(2, 3, target="on", toggle="square")
    assert Puzzle(2, 3, target="on", holes=np.eye(2, 3, dtype=bool)) == Puzzle(
        2, 3, target="on", holes=[(0, 0), (1, 1)]
    )
    graph_puzzle = Puzzle.from_edges(graph.nodes, graph.edges, shape=(2, 3), target="on")
    for matrix in grid.matrix, sparse.coo_array(grid.matrix), sparse.csc_matrix(grid.matrix.astype(float)):
        assert Puzzle.from_matrix(matrix, shape=(2, 3), target="on") == graph_puzzle


@pytest.mark.parametrize("puzzle", [*PUZZLES, Puzzle(1, 2, target="[on]", symbols="no")], ids=repr)
def test_from_dict_inverts_to_dict(puzzle):
    assert Puzzle.from_dict(puzzle.to_dict()) == puzzle


@pytest.mark.parametrize("kind", ["DiGraph", "MultiDiGraph"])
def test_from_edges_rejects_directed_views_by_default(kind):
    graph = getattr(pytest.importorskip("networkx"), kind)([(0, 1)])
    for edges in graph.edges, graph.edges(), graph.edges([0]), graph.in_edges, graph.in_edges([1]):
        with pytest.raises(ValueError, match="directed=True"):
            Puzzle.from_edges(graph.nodes, edges, target="on")
    assert Puzzle.from_edges(2, graph.edges([0]), target="on", directed=True).matrix.tolist() == [[1, 1], [0, 1]]
    assert Puzzle.from_edges(2, graph.to_undirected().edges([0]), target="on").matrix.all()


def test_matrix_raises_limit_error_above_4_gib():
    with pytest.raises(LimitError, match="4 GiB"):
        _ = Puzzle(1000, 1000, target="off").matrix


def test_getmembers_accepts_puzzle_class():
    assert {"closest", "_driver"} <= set(dict(inspect.getmembers(Puzzle)))
