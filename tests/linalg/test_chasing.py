from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flipfast._linalg.chasing import RowChaser, compute_cross_effect

from oracle.linear_algebra import enumerate_span, press_cross_packed

pytestmark = [pytest.mark.core, pytest.mark.heavy]

sides = st.integers(1, 20)
masks = st.integers(0, 2**400 - 1)


@given(sides, sides, masks)
def test_compute_cross_effect_flips_each_button_and_its_neighbours(rows, cols, mask):
    mask %= 2 ** (rows * cols)
    assert compute_cross_effect(mask, rows, cols) == press_cross_packed(mask, rows, cols)


@given(sides, sides, masks)
def test_solve_board_clears_solvable_board(rows, cols, mask):
    board = press_cross_packed(mask, rows, cols)
    assert press_cross_packed(RowChaser(rows, cols).solve_board(board), rows, cols) == board


@pytest.mark.parametrize(("rows", "cols"), [(1, 2), (2, 3), (5, 1), (2, 5), (3, 3)])
def test_solve_board_returns_none_exactly_for_impossible_boards(rows, cols):
    vectors = range(2 ** (rows * cols))
    chaser = RowChaser(rows, cols)
    solvable_boards = {board for board in vectors if chaser.solve_board(board) is not None}
    assert solvable_boards == {press_cross_packed(mask, rows, cols) for mask in vectors}


@pytest.mark.parametrize(("rows", "cols"), list(product([1, 2, 4, 5, 9], [1, 3, 4, 5, 8])))
def test_iter_quiet_patterns_spans_null_space(rows, cols):
    expected = set()
    for mask in range(2**cols):  # The first row of a quiet pattern determines its other rows.
        for row in range(1, rows):
            mask |= ((press_cross_packed(mask, rows, cols) >> ((row - 1) * cols)) % 2**cols) << (row * cols)
        if not press_cross_packed(mask, rows, cols):
            expected.add(mask)
    chaser = RowChaser(rows, cols)
    assert enumerate_span(list(chaser.iter_quiet_patterns())) == expected
    assert 2**chaser.nullity == len(expected)
