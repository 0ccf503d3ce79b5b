import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flipfast._linalg.modular import ModularSystem, add_mod, multiply_mod, scatter_columns

from oracle.linear_algebra import (
    draw_modular_matrix,
    enumerate_digits,
    enumerate_null_space,
    enumerate_row_space,
    enumerate_sums,
    sort_rows,
)

pytestmark = [pytest.mark.core, pytest.mark.heavy]


@pytest.mark.parametrize("states", range(2, 37))
def test_add_mod_wraps_every_pair_of_digits(states):
    digits = np.arange(states, dtype=np.uint8)
    np.testing.assert_array_equal(add_mod(digits[:, None], digits, states), (digits[:, None] + digits) % states)


def test_multiply_mod_is_exact_at_largest_size():
    digits = np.random.default_rng(0).integers(33, 36, (3, 8193), np.uint8)
    np.testing.assert_array_equal(multiply_mod(digits, digits.T, 36), digits.astype(int) @ digits.T % 36)


def test_scatter_columns_fills_other_columns_with_zeros():
    assert scatter_columns(np.array([[1, 2], [3, 4]], np.uint8), [3, 1], 4).tolist() == [[0, 2, 0, 1], [0, 4, 0, 3]]


@given(draw_modular_matrix())
def test_null_space_generates_each_quiet_pattern_once(system):
    expected = enumerate_null_space(*system)
    states = system[1]
    null_space = ModularSystem(*system).null_space
    assert null_space.combination_count == len(expected)
    assert enumerate_sums(*null_space.patterns, states) == expected
    assert sort_rows(null_space.patterns.enumerate_combinations(states)) == expected
    assert sort_rows([null_space.compute_combination(index, states) for index in range(len(expected))]) == expected


def test_null_space_expands_several_blocks_of_rows():
    matrix = np.random.default_rng(0).integers(0, 12, (300, 3), np.uint8)
    null_space = ModularSystem(matrix, 12).null_space
    rows = null_space.patterns.rows
    assert len(set(sort_rows(rows))) == 2 * 297
    assert not (rows.astype(int) @ matrix % 12).any()
    np.testing.assert_array_equal(list(null_space.iter_rows()), rows)


@given(draw_modular_matrix(), st.data())
def test_select_submatrix_equals_indexing_the_rows(system, data):
    null_space = ModularSystem(*system).null_space
    rows, orders = null_space.patterns
    indices = [index for index in range(len(rows)) if data.draw(st.booleans())]
    columns = null_space.find_columns(indices)
    assert columns.tolist() == np.flatnonzero(rows[indices].any(axis=0)).tolist()
    selected_patterns = null_space.select_submatrix(indices, columns).patterns
    assert selected_patterns.rows.tolist() == rows[indices][:, columns].tolist()
    assert selected_patterns.orders == [orders[index] for index in indices]


@given(draw_modular_matrix())
def test_compute_row_space_generates_each_change_once(system):
    assert enumerate_sums(*ModularSystem(*system).compute_row_space(), system[1]) == enumerate_row_space(*system)


@given(draw_modular_matrix())
def test_iter_minimal_generators_yields_smallest_generating_set(system):
    matrix, states = system
    modular_system = ModularSystem(matrix, states)
    expected = enumerate_null_space(matrix, states)
    generators = np.array(list(modular_system.iter_minimal_generators()), int).reshape(-1, len(matrix))
    assert enumerate_row_space(generators, states) == expected
    # An abelian group needs k generators if, for some prime p, p^k of its elements vanish when multiplied by p.
    torsion_counts = {prime: (~(np.array(expected) * prime % states).any(axis=1)).sum() for prime in (2, 3, 5)}
    min_generator_count = max(round(np.log(count) / np.log(prime)) for prime, count in torsion_counts.items())
    assert len(generators) == modular_system.nullity == min_generator_count


@given(draw_modular_matrix(), st.integers(0, 2000))
def test_build_digit_map_solves_exactly_the_solvable_boards(system, target_index):
    matrix, states = system
    boards = enumerate_digits([states] * matrix.shape[1])
    target = boards[target_index % len(boards)]
    masks, is_solvable = (
        ModularSystem(matrix, states)
        .build_digit_map(target.astype(np.uint8))
        .map_boards(boards.astype(np.uint8), states)
    )
    assert sort_rows((target - boards[is_solvable]) % states) == enumerate_row_space(matrix, states)
    assert ((boards + masks.astype(int) @ matrix) % states == target)[is_solvable].all()
