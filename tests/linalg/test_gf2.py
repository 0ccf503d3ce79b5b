from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flipfast._linalg import gf2

from oracle.linear_algebra import BIT_COUNT, bit_matrices, bit_vectors, enumerate_span, find_reduced_basis, xor_selected

pytestmark = [pytest.mark.core, pytest.mark.heavy]


@given(st.sets(st.integers(0, 300)))
def test_iter_set_bits_yields_highest_first(bits):
    assert list(gf2.iter_set_bits(sum(1 << bit for bit in bits))) == sorted(bits, reverse=True)


@given(bit_matrices)
def test_enumerate_span_and_xor_selected_follow_selector(vectors):
    selectors = range(2 ** len(vectors))
    expected = [xor_selected(vectors, selector) for selector in selectors]
    assert gf2.enumerate_span(vectors) == expected
    assert [gf2.xor_selected(vectors, selector) for selector in selectors] == expected


@given(bit_matrices.filter(len))
def test_transpose_bits_swaps_rows_and_columns(vectors):
    matrix = (np.array(vectors)[:, None] >> np.arange(BIT_COUNT)) & 1
    assert gf2.transpose_bits(vectors, BIT_COUNT) == (matrix.T @ 2 ** np.arange(len(vectors))).tolist()


@given(bit_matrices, bit_vectors)
def test_clear_pivots_returns_smallest_member_of_coset(vectors, vector):
    expected = min(vector ^ member for member in enumerate_span(vectors))
    assert gf2.clear_pivots(vector, find_reduced_basis(vectors)) == expected


@given(bit_matrices)
def test_compute_reduced_basis_returns_canonical_basis(vectors):
    assert gf2.compute_reduced_basis(vectors) == find_reduced_basis(vectors)


@given(bit_matrices, bit_vectors)
def test_extend_basis_returns_canonical_basis(vectors, vector):
    assert gf2.extend_basis(find_reduced_basis(vectors), vector) == find_reduced_basis([*vectors, vector])


@given(bit_matrices, st.permutations(range(BIT_COUNT)))
def test_compute_pivot_rows_follows_given_bit_order(vectors, order):
    def find_first_bit(row):
        return next((bit for bit in order if (row >> bit) & 1), -1)

    rows = gf2.compute_pivot_rows(vectors, lambda row: find_first_bit(row) + 1)
    members = enumerate_span(vectors)
    assert set(rows) == {find_first_bit(member) for member in members - {0}}
    for pivot, row in rows.items():
        assert row in members
        assert [bit for bit in rows if (row >> bit) & 1] == [pivot]


@given(bit_matrices)
def test_insert_row_returns_the_dependency_of_a_dependent_row(vectors):
    basis = gf2.EchelonBasis(augmented_bits=len(vectors))
    for index, vector in enumerate(vectors):
        dependency = basis.insert_row((vector << len(vectors)) | (1 << index))
        assert dependency >> index == (vector in enumerate_span(vectors[:index]))
        assert xor_selected(vectors, dependency) == 0
    assert 2**basis.rank == len(enumerate_span(vectors))


@given(bit_matrices)
def test_solve_unit_vectors_inverts_the_span_and_marks_other_vectors(vectors):
    vector_count = len(vectors)
    basis = gf2.EchelonBasis(augmented_bits=vector_count)
    for index, vector in enumerate(vectors):
        basis.insert_row((vector << vector_count) | (1 << index))
    images = basis.solve_unit_vectors(
        range(BIT_COUNT), BIT_COUNT, (1 << (vector_count + bit) for bit in range(BIT_COUNT))
    )
    members = enumerate_span(vectors)
    for vector in range(2**BIT_COUNT):
        image = xor_selected(images, vector)
        assert (image >> vector_count == 0) == (vector in members)
        assert vector not in members or xor_selected(vectors, image) == vector


@given(st.lists(st.sets(st.integers(0, 11), min_size=1, max_size=3), min_size=1, max_size=8))
def test_find_components_groups_by_transitive_overlap(bit_sets):
    overlaps = np.array([[bool(first & second) for first in bit_sets] for second in bit_sets])
    expected = {tuple(np.flatnonzero(row)) for row in np.linalg.matrix_power(overlaps, len(bit_sets))}
    components = gf2.find_components([sum(1 << bit for bit in bits) for bits in bit_sets])
    assert sorted(map(tuple, components)) == sorted(expected)


@given(bit_matrices, bit_vectors)
def test_bound_covering_radius_bounds_every_coset(vectors, vector):
    members = enumerate_span(vectors)
    total_weight = sum((vector ^ member).bit_count() for member in members)
    assert total_weight // len(members) <= gf2.bound_covering_radius(BIT_COUNT, vectors)


def test_bound_covering_radius_is_exact_for_repetition_code():
    assert gf2.bound_covering_radius(7, [0b11111]) == 4


@given(bit_matrices, bit_vectors)
def test_iter_coset_visits_each_member_once(vectors, start):
    basis = find_reduced_basis(vectors)
    assert sorted(gf2.iter_coset(start, basis)) == sorted(start ^ member for member in enumerate_span(vectors))


def test_iter_coset_reads_basis_lazily():
    basis = iter([1, 2, 4, 8])
    assert list(islice(gf2.iter_coset(0, basis), 4)) == [0, 1, 3, 2]
    assert list(basis) == [4, 8]
