import pytest
from hypothesis import given
from hypothesis import strategies as st

from flipfast._linalg.key_layout import plan_key_layout

from oracle.linear_algebra import BIT_COUNT, bit_vectors, enumerate_span, find_reduced_basis

pytestmark = [pytest.mark.core, pytest.mark.heavy]

UNIT_VECTORS = [1 << bit for bit in range(BIT_COUNT)]
generators = st.lists(bit_vectors, max_size=4)
cost_lists = st.lists(st.integers(1, 5), min_size=BIT_COUNT, max_size=BIT_COUNT)


def sum_costs(mask, cells, costs):
    return sum(cost for cell, cost in zip(cells, costs, strict=True) if (mask >> cell) & 1)


@given(generators, bit_vectors, st.integers(2, 6))
def test_plan_key_layout_partitions_cells_and_clears_pivots(vectors, mask, key_bits):
    layout = plan_key_layout(UNIT_VECTORS, find_reduced_basis(vectors), key_bits, False, [1] * BIT_COUNT)
    assert sorted(cell for key in layout.keys for cell in key.cells) == list(range(BIT_COUNT))
    for key in layout.keys:
        assert key.free_count <= key_bits
        assert set(key.cells[key.free_count :]) == set(key.cells) & set(layout.pivots)
    coset = [mask ^ member for member in enumerate_span(vectors)]
    assert [layout.clear_pivots(mask)] == [
        pattern for pattern in coset if not any((pattern >> cell) & 1 for cell in layout.pivots)
    ]


@given(generators, bit_vectors, cost_lists, st.booleans())
def test_plan_key_layout_returns_candidates_that_attain_minimum(vectors, mask, bit_costs, break_ties):
    layout = plan_key_layout(UNIT_VECTORS, find_reduced_basis(vectors), 4, break_ties, bit_costs)

    def sum_key_costs(solution):
        return sum(
            min(sum_costs(solution ^ pattern, key.cells, key.cell_costs) for pattern in key.folded_patterns)
            for key in layout.keys
        )

    minimum = min(sum_key_costs(layout.clear_pivots(mask) ^ candidate) for candidate in layout.candidates)
    expected = min(sum_costs(mask ^ member, range(BIT_COUNT), bit_costs) for member in enumerate_span(vectors))
    assert minimum >> layout.tie_bits == expected
