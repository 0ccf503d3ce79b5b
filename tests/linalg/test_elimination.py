import pytest
from hypothesis import given
from hypothesis import strategies as st

from flipfast._linalg.back_substitution import build_sparse_rows
from flipfast._linalg.elimination import Elimination

from oracle.linear_algebra import (
    BIT_COUNT,
    bit_matrices,
    bit_vectors,
    enumerate_span,
    find_reduced_basis,
    press_cross_packed,
    xor_selected,
)

pytestmark = [pytest.mark.core, pytest.mark.heavy]

ALL_CELLS = 2**BIT_COUNT - 1


def eliminate_effects(effects, cell_mask=ALL_CELLS, is_either_target=False, cell_count=BIT_COUNT):
    return Elimination(dict(enumerate(effects)), cell_mask, cell_count, is_either_target)


@given(bit_matrices, bit_vectors, st.booleans())
def test_solve_board_clears_exactly_the_solvable_boards(vectors, hole_mask, is_either_target):
    cell_mask = ALL_CELLS & ~hole_mask
    effects = [vector & cell_mask for vector in vectors]
    targets = {0, cell_mask} if is_either_target else {0}
    solvable_boards = enumerate_span([*effects, max(targets)])
    system = eliminate_effects(effects, cell_mask, is_either_target)
    for board in {board & cell_mask for board in range(2**BIT_COUNT)}:
        mask = system.solve_board(board)
        assert (mask is not None) == (board in solvable_boards)
        assert mask is None or board ^ xor_selected(effects, mask) in targets


@given(bit_matrices)
def test_iter_quiet_patterns_yields_reduced_basis(effects):
    null_space = {mask for mask in range(2 ** len(effects)) if not xor_selected(effects, mask)}
    system = eliminate_effects(effects)
    patterns = list(system.iter_quiet_patterns())
    assert enumerate_span(patterns) == null_space
    assert patterns == find_reduced_basis(patterns)
    assert 2**system.nullity == len(null_space)


@given(bit_matrices, bit_matrices)
def test_compute_reduced_images_gives_smallest_mask_of_coset(effects, vectors):
    vectors = [vector % 2 ** len(effects) for vector in vectors]
    system = eliminate_effects(effects)
    vectors = [vector & ~system.syndrome_mask for vector in vectors]
    images = system.compute_reduced_images(find_reduced_basis(vectors))
    members = enumerate_span(vectors)
    for board in enumerate_span(effects):
        assert xor_selected(images, board) == min(system.solve_board(board) ^ member for member in members)


@given(st.integers(1, 6), st.integers(1, 6), st.integers(0, 2**36 - 1))
def test_build_sparse_rows_depends_only_on_lower_bytes(rows, cols, presses):
    cell_count = rows * cols
    effects = [press_cross_packed(1 << bit, rows, cols) for bit in range(cell_count)]
    system = eliminate_effects(effects, 2**cell_count - 1, cell_count=cell_count)
    board = xor_selected(effects, presses)
    mask = 0
    for bit, terms in enumerate(build_sparse_rows(system.images, system.syndrome_mask, effects, cell_count)):
        assert terms >> (cell_count + bit - bit % 8) == 0
        mask |= ((terms & (board | (mask << cell_count))).bit_count() % 2) << bit
    assert xor_selected(effects, mask) == board
