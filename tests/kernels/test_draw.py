"""Checks the duplicate detection of `random`."""

import numpy as np
import pytest

from flipfast._generate.distinct import mark_first_occurrences

pytestmark = pytest.mark.core


@pytest.mark.parametrize("dtype", ["u2", "u4", "u8", "S3", "S9", "V24"])
def test_mark_first_occurrences_matches_list_index(dtype):
    key_size = np.dtype(dtype).itemsize
    rows = (np.random.default_rng(0).random((500, key_size)) < 2 / key_size) * np.uint8(255)
    rows[250:] = 0
    rows[250:, -1] = np.arange(250) ** 2 % 251  # These keys differ only in their last byte.
    keys = [row.tobytes() for row in rows]
    expected = [keys.index(key) == index for index, key in enumerate(keys)]
    assert mark_first_occurrences(rows.view(dtype)[:, 0]).tolist() == expected
