from math import gcd

import numpy as np
import pytest
from hypothesis import assume, given

from flipfast._linalg.echelon import compute_echelon_form

from oracle.linear_algebra import draw_modular_matrix, enumerate_row_space, enumerate_sums

pytestmark = [pytest.mark.core, pytest.mark.heavy]


def split_prime_powers(matrix, states):
    """Return generators of the same row space, each of prime-power order."""
    powers = [gcd(states, prime**5) for prime in (2, 3, 5)]
    return np.vstack([matrix.astype(int) * (states // power) % states for power in powers]).astype(np.uint8)


@given(draw_modular_matrix())
def test_compute_echelon_form_generates_each_sum_once_with_prime_radices(system):
    matrix, states = system
    assume(matrix.any())
    form = compute_echelon_form(split_prime_powers(matrix, states), states)
    assert enumerate_sums(form.rows, form.radices, states) == enumerate_row_space(matrix, states)
    assert set(form.radices) <= {2, 3, 5}
    assert form.pivot_columns == sorted(form.pivot_columns) == [np.flatnonzero(row)[0] for row in form.rows]


@given(draw_modular_matrix())
def test_compute_echelon_form_preserves_ends_of_reversed_form(system):
    matrix, states = system
    assume(matrix.any())
    forward_form = compute_echelon_form(split_prime_powers(matrix, states), states)
    backward_form = compute_echelon_form(forward_form.rows[:, ::-1], states, should_keep_ends=True)
    rows = backward_form.rows[:, ::-1]
    assert enumerate_sums(rows, backward_form.radices, states) == enumerate_row_space(matrix, states)
    assert sorted(np.flatnonzero(row)[0] for row in rows) == forward_form.pivot_columns


def test_compute_echelon_form_cancels_common_prefixes():
    prefixes = np.random.default_rng(0).permutation(np.tri(6, dtype=np.uint8))
    assert np.array_equal(compute_echelon_form(prefixes, 3).rows, np.eye(6))
