import numpy as np
import pytest

from flipfast._linalg.elimination import BitProblem, Elimination
from flipfast._linalg.flip_game import build_closed_form

from oracle.linear_algebra import find_reduced_basis, press_cross_packed

pytestmark = [pytest.mark.core, pytest.mark.heavy]


def tabulate_images(images):
    table = np.zeros(1, int)
    for image in images:
        table = np.concatenate([table, table ^ image])
    return table


@pytest.mark.parametrize("targets", [(0, 0xFFFF), (0,)])
def test_build_closed_form_gives_minimum_of_every_board(targets):
    effects = [press_cross_packed(1 << bit, 4, 4) for bit in range(16)]
    mask_effects = tabulate_images(effects)
    expected = np.full(2**16, 255)
    for target in targets:
        np.minimum.at(expected, mask_effects ^ target, np.bitwise_count(np.arange(2**16)))

    patterns = np.flatnonzero(np.isin(mask_effects, targets))
    basis = find_reduced_basis(patterns[1 << np.arange(3 + len(targets))].tolist())
    system = Elimination(dict(enumerate(effects)), 0xFFFF, 16, len(targets) == 2)
    form = build_closed_form(BitProblem(system, basis=basis))
    inverted_ones, twice_ones, corners_of_d, cost_of_d, far_costs, d_flags, *flag_tables = np.array(form.tables)
    d_keys, k_keys = np.divmod(tabulate_images(form.press_images), 16)
    syndromes, pairs = np.divmod(tabulate_images(form.pair_images), 16)
    corner_costs = [twice_ones[corners & ~pairs] for corners in (k_keys, k_keys ^ corners_of_d[d_keys])]
    near_minima = (corner_costs[1] if form.has_one_target else np.minimum(*corner_costs)) + cost_of_d[d_keys]
    flags = flag_tables[0][k_keys] & flag_tables[1][pairs]
    if form.has_one_target:
        flags |= flag_tables[2][k_keys] & flag_tables[3][pairs]
        far_minima = far_costs[d_keys] + 2 * (flags & d_flags[d_keys] > 0)
    else:
        far_minima = far_costs[flags & d_flags[d_keys]]
    minima = 255 - inverted_ones[pairs] + np.minimum(near_minima, far_minima)
    np.testing.assert_array_equal(np.where(syndromes, 255, minima), expected)
    assert not any(form.press_images[:4])
