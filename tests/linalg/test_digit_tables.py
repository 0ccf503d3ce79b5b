import numpy as np
import pytest

from flipfast._linalg.costs import Costs
from flipfast._linalg.digit_tables import DigitTables

from oracle.linear_algebra import enumerate_digits

pytestmark = [pytest.mark.core, pytest.mark.heavy, pytest.mark.parametrize("states", [3, 4, 6, 17, 36])]


def make_tables(costs):
    """Return tables of 16 entries, and the digits of each key."""
    tables = DigitTables(costs, key_bits=4, table_size=16)
    return tables, enumerate_digits([costs.states] * tables.digits_per_key)


def join_subtables(array, tables, key_count):
    return array.reshape(-1, 16 * tables.subtable_count)[:, :key_count]


def test_encode_rows_assigns_ascending_codes_to_keys(states):
    tables, digits = make_tables(Costs(states))
    assert tables.encode_rows(digits.astype(np.uint8).reshape(1, -1)).tolist() == [list(range(len(digits)))]


def test_tabulate_dot_products_covers_every_code_and_key(states):
    tables, digits = make_tables(Costs(states))
    expected = [[sum(code * key) % states for key in digits] for code in digits]
    assert join_subtables(tables.tabulate_dot_products(), tables, len(digits)).tolist() == expected


@pytest.mark.parametrize("reversible", [False, True])
def test_tabulate_costs_covers_each_sum(states, reversible):
    tables, digits = make_tables(Costs(states, is_reversible=reversible))
    sums = (digits[:, None] + digits) % states
    expected = (np.minimum(sums, states - sums) if reversible else sums).sum(axis=2)
    np.testing.assert_array_equal(join_subtables(tables.tabulate_costs(), tables, len(digits)), expected)


def test_tabulate_quotients_marks_non_multiples(states):
    tables, _ = make_tables(Costs(states))
    expected = [[255 if digit % divisor else digit // divisor for digit in range(states)] for divisor in (2, 3)]
    assert join_subtables(tables.tabulate_quotients(np.array([2, 3])), tables, states).tolist() == expected


def test_build_sparse_rows_recovers_last_buttons_of_mask(states):
    tables, _ = make_tables(Costs(states))
    matrix = sum(np.eye(6, k=offset, dtype=np.uint8) for offset in (-1, 0, 1))
    mask, target = np.random.default_rng(states).integers(0, states, (2, 6))
    planes = np.concatenate([(target - mask @ matrix) % states, [0], mask])
    sums = tables.build_sparse_rows((matrix, target), max_terms=3, offset=7)
    assert [(constant - planes[terms].sum()) % states for constant, *terms in sums.tolist()] == mask[1:].tolist()
