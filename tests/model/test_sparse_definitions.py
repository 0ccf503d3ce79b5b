import itertools
import json
import pickle

import numpy as np
import pytest

from flipfast import LimitError, Puzzle

from oracle.boards import build_grid_matrix
from processes import run_python

pytestmark = [pytest.mark.core, pytest.mark.heavy]


def expand_sparse_matrix(puzzle):
    sparse = pytest.importorskip("scipy.sparse")
    matrix = puzzle._solver.rules.build_sparse_matrix()
    csr = sparse.csr_matrix((matrix.values, matrix.columns, matrix.row_starts), (matrix.row_count, matrix.column_count))
    assert csr.has_canonical_format
    assert matrix.values.all()
    return csr.toarray()


# The four matrices are: small; large and sparse; large and dense; above the limits of dense elimination.
@pytest.mark.parametrize(
    ("button_count", "cell_count", "index_count"), [(5, 4, 6), (1100, 1000, 4), (1100, 1000, 300), (3, 10_001, 9)]
)
@pytest.mark.parametrize("states", [2, 3, 36])
@pytest.mark.heavy
def test_from_buttons_equals_from_matrix(button_count, cell_count, index_count, states):
    sparse = pytest.importorskip("scipy.sparse")
    buttons = np.random.default_rng(states).integers(0, cell_count, (button_count, index_count)).tolist()
    buttons[0] = [1] * states + [2] * (states + 1) + [3] * (states - 1)
    buttons[-1] = []
    matrix = np.array([np.bincount(np.array(cells, int), minlength=cell_count) % states for cells in buttons])
    options = {"target": "off", "states": states, "holes": [(0, 3)], "locked": [(0, 1)]}
    puzzle = Puzzle.from_buttons(buttons, cell_count=cell_count, **options)
    equivalent_puzzles = [
        Puzzle.from_matrix(sparse.coo_matrix(matrix), **options),
        Puzzle.from_buttons(map(iter, buttons), cell_count=cell_count, **options),
        Puzzle.from_dict(json.loads(json.dumps(puzzle.to_dict()))),
        pickle.loads(pickle.dumps(puzzle)),
    ]
    if cell_count <= 4096:
        equivalent_puzzles.append(Puzzle.from_matrix(matrix, **options))
        assert puzzle.to_dict()["matrix"] == matrix.tolist()
    assert {puzzle, *equivalent_puzzles} == {puzzle}
    assert puzzle != Puzzle.from_buttons([*buttons[:-1], [0]], cell_count=cell_count, **options)

    matrix[1] = matrix[:, 3] = 0
    assert np.array_equal(puzzle.matrix, matrix)
    assert np.array_equal(expand_sparse_matrix(puzzle), matrix)
    assert np.array_equal(puzzle.unpack([puzzle.apply(0, buttons=[2])]).ravel(), matrix[2])


@pytest.mark.parametrize(("node_count", "repeat_count"), [(5, 1), (1100, 1), (1100, 40), (10_001, 1)])
@pytest.mark.parametrize("is_directed", [False, True])
@pytest.mark.parametrize("states", [2, 3])
@pytest.mark.heavy
def test_from_edges_equals_from_buttons(node_count, repeat_count, is_directed, states):
    edges = [(node, node * node % node_count) for node in range(node_count)]
    buttons = [{node} for node in range(node_count)]
    for tail, head in edges if is_directed else edges + [edge[::-1] for edge in edges]:
        buttons[tail].add(head)
    graph = Puzzle.from_edges(node_count, edges * repeat_count, target="off", directed=is_directed, states=states)
    assert graph == Puzzle.from_buttons(buttons, cell_count=node_count, target="off", states=states)
    assert graph == Puzzle.from_dict(graph.to_dict()) == pickle.loads(pickle.dumps(graph))
    assert graph.to_dict().get("directed", False) == is_directed


def test_from_buttons_reads_groupby_iterators():
    groups = (cells for _, cells in itertools.groupby(range(4), lambda cell: cell // 2))
    assert Puzzle.from_buttons(groups, cell_count=4, target="off").matrix.tolist() == [[1, 1, 0, 0], [0, 0, 1, 1]]


def test_from_matrix_sums_duplicates_without_changing_sparse_input():
    sparse = pytest.importorskip("scipy.sparse")
    matrix = sparse.csr_matrix(([1, 1, 0, -1], [1, 1, 0, 0], [0, 3, 4]))
    assert Puzzle.from_matrix(matrix, target="off", states=3) == Puzzle.from_matrix(
        [[0, 2], [2, 0]], target="off", states=3
    )
    assert matrix.data.tolist() == [1, 1, 0, -1]
    with pytest.raises(ValueError, match=r"matrix\[1\]\[0\] is 0.5, not an integer from -1 to 1"):
        Puzzle.from_matrix(sparse.csr_matrix([[1, 1], [0.5, 0]]), target="off")


def test_from_matrix_locates_invalid_entry_of_large_dense_matrix():
    matrix = np.zeros((700, 600), order="F")
    matrix[650, 7] = 2
    with pytest.raises(ValueError, match=r"matrix\[650\]\[7\] is 2.0"):
        Puzzle.from_matrix(matrix, target="off")


@pytest.mark.parametrize(
    ("buttons", "error_type", "message"),
    [
        ([[0], [3]], ValueError, r"buttons\[1\] contains 3, not a cell index from 0 to 2"),
        ([[-1]], ValueError, r"buttons\[0\] contains -1"),
        ([[1.0]], TypeError, r"buttons\[0\] must contain integer cell indices, not 1.0"),
        (np.eye(3, dtype=bool), TypeError, "integer cell indices, not True"),
        ([0, 1], TypeError, r"buttons\[0\] must be a list of cell indices, not 0"),
        ([b"\0"], TypeError, "must be a list of cell indices"),
        ([{0: 2}], TypeError, "must be a list of cell indices"),
        ({(0,), (1,)}, TypeError, "buttons must be a sequence"),
        ([], ValueError, "the number of buttons must be at least 1"),
        (itertools.repeat([0]), LimitError, "at least 400001 buttons, and the limit is 400000"),
    ],
)
def test_from_buttons_rejects_invalid_buttons(buttons, error_type, message):
    with pytest.raises(error_type, match=message):
        Puzzle.from_buttons(buttons, cell_count=3, target="off")


def test_from_buttons_rejects_sparse_matrix():
    sparse = pytest.importorskip("scipy.sparse")
    with pytest.raises(TypeError, match="call from_matrix"):
        Puzzle.from_buttons(sparse.identity(3).tocsr(), cell_count=3, target="off")


def test_constructors_enforce_sparse_limits():
    sparse = pytest.importorskip("scipy.sparse")
    assert Puzzle.from_matrix(sparse.eye(400_000, 200_000), target="off").shape == (1, 200_000)
    for create_puzzle in (
        lambda: Puzzle.from_buttons([[0]], cell_count=200_001, target="off"),
        lambda: Puzzle.from_edges(itertools.count(), [], target="off"),
        lambda: Puzzle.from_matrix(sparse.eye(1, 200_001), target="off"),
    ):
        with pytest.raises(LimitError, match="200001 cells, and the limit is 200000"):
            create_puzzle()


@pytest.mark.slow
def test_constructors_limit_nonzero_entries_only_above_dense_limits():
    sparse = pytest.importorskip("scipy.sparse")
    matrix = np.ones((401, 10_001), bool)
    edges = itertools.product(range(201), range(10_201))
    for create_puzzle in (
        lambda: Puzzle.from_buttons([range(10_001)] * 400_000, cell_count=10_001, target="off"),
        lambda: Puzzle.from_matrix(sparse.csr_matrix(matrix), target="off"),
        lambda: Puzzle.from_edges(range(10_201), edges, target="off"),
    ):
        with pytest.raises(LimitError, match=r"nonzero entries, and the limit for .* is 4,000,000"):
            create_puzzle()
    puzzle = Puzzle.from_buttons([range(10_000)] * 401, cell_count=10_000, target="off")
    assert puzzle == Puzzle.from_matrix(matrix[:, 1:], target="off")
    assert puzzle._solver.rules.build_sparse_matrix() is None


@pytest.mark.parametrize("toggle", ["cross", "square", "row-column", [(0, 1), (0, -3), (3, 0), (-1, 9)], [(9, 9)]])
@pytest.mark.parametrize("wrap", [False, True, (True, False)])
@pytest.mark.parametrize("shape", [(1, 2), (3, 4)])
def test_build_sparse_matrix_matches_grid(toggle, wrap, shape):
    puzzle = Puzzle(*shape, target="off", toggle=toggle, wrap=wrap, locked=[(0, 1)])
    expected = build_grid_matrix(*shape, toggle, wrap)
    expected[1] = False
    assert np.array_equal(expand_sparse_matrix(puzzle), expected)


def test_build_sparse_matrix_limits_entries_of_cross():
    assert len(Puzzle(894, 895, target="off")._solver.rules.build_sparse_matrix().values) == 5 * 894 * 895 - 2 * 1789
    assert Puzzle(895, 895, target="off")._solver.rules.build_sparse_matrix() is None


@pytest.mark.heavy
def test_small_graph_does_not_import_numpy():
    program = """
import pickle, sys
from flipfast import Puzzle
graph = Puzzle.from_edges(100, [(node, node + 1) for node in range(99)], target="on")
print(pickle.loads(pickle.dumps(Puzzle.from_dict(graph.to_dict()))).min_flips(0), "numpy" in sys.modules)
"""
    assert run_python(program).stdout == "34 False\n"
