"""Expected results of linear algebra by enumeration, and Hypothesis strategies for its inputs."""

from itertools import product

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

BIT_COUNT = 9
bit_vectors = st.integers(0, 2**BIT_COUNT - 1)
bit_matrices = st.lists(bit_vectors, max_size=7)


@st.composite
def draw_modular_matrix(draw):
    """Draw a matrix and its modulus, with few enough masks and boards to enumerate. Zero divisors are frequent."""
    states = draw(st.sampled_from([2, 3, 4, 6, 8, 9, 12, 30, 36]))
    sides = st.integers(1, max(side for side in range(1, 6) if states**side <= 2000))
    digits = st.integers(0, states - 1) | st.sampled_from(
        [divisor for divisor in range(1, states) if not states % divisor]
    )
    return draw(arrays(np.uint8, (draw(sides), draw(sides)), elements=digits, fill=st.nothing())), states


def xor_selected(vectors, selector):
    total = 0
    for index, vector in enumerate(vectors):
        if (selector >> index) & 1:
            total ^= vector
    return total


def enumerate_span(vectors):
    return {xor_selected(vectors, selector) for selector in range(2 ** len(vectors))}


def find_reduced_basis(vectors):
    """Return the smallest member of the span for each bit length, in ascending order."""
    members = enumerate_span(vectors) - {0}
    lengths = sorted({member.bit_length() for member in members})
    return [min(member for member in members if member.bit_length() == length) for length in lengths]


def enumerate_digits(radices):
    rows = list(product(*map(range, radices)))
    return np.array(rows, int).reshape(len(rows), len(radices))


def sort_rows(rows):
    return sorted(map(tuple, np.asarray(rows).tolist()))


def enumerate_sums(rows, radices, states):
    """Return all `coefficients @ rows % states` with `coefficients[i] < radices[i]`, sorted, including duplicates."""
    return sort_rows(enumerate_digits(radices) @ np.asarray(rows, int) % states)


def enumerate_null_space(matrix, states):
    masks = enumerate_digits([states] * len(matrix))
    return sort_rows(masks[~(masks @ matrix % states).any(axis=1)])


def enumerate_row_space(matrix, states):
    return sorted(set(enumerate_sums(matrix, [states] * len(matrix), states)))


def press_cross_packed(mask, rows, cols):
    """Return the cells that `mask` flips on a plain cross."""
    board = 0
    for row, col in product(range(rows), range(cols)):
        if (mask >> (row * cols + col)) & 1:
            for cell_row, cell_col in (row, col), (row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1):
                if 0 <= cell_row < rows and 0 <= cell_col < cols:
                    board ^= 1 << (cell_row * cols + cell_col)
    return board
