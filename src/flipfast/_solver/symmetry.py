"""The rotations, reflections and cyclic shifts of a grid that preserve a puzzle's rules and target.

Each is an affine map of (row, col) on a torus that contains the grid. Its linear part belongs to the point group of the
square lattice, or of a hexagonal lattice that is sheared in either direction to fit the grid.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._kernels.codec import Codec
from .._linalg.sparse import SparseMatrix
from .._model.rules import Rules
from .._types import Array
from ..errors import LimitError

if TYPE_CHECKING:
    from .._kernels.interface import Kernel

_MAX_ENTRIES = 1 << 27  # The limit on the number of symmetries times `cell_count`.
_MAX_ENTRIES_PER_CALL = 1 << 27  # Bounds the duration of one kernel call, and so the latency of Ctrl-C.
_MATRICES = np.array(list(product((1, 0, -1), repeat=4))).reshape(-1, 2, 2)
# The quadratic form of each lattice's squared distance. The point group is the `_MATRICES` that preserve the form.
_RECTANGULAR = [[2, 0], [0, 1]]
_SQUARE = [[1, 0], [0, 1]]
_HEXAGONAL = ([[2, 1], [1, 2]], [[2, -1], [-1, 2]])


class Symmetries(NamedTuple):
    lattice: str
    permutations: Array  # Under symmetry s, cell i takes its state from cell permutations[s, i].

    def __str__(self) -> str:
        return f"{len(self.permutations):,} symmetries of a {self.lattice} grid"

    def make_kernel(self, codec: Codec) -> "Kernel":
        """Return the kernel that outputs the smallest image of each board of `codec`."""
        return codec.kernels.Canonicalizer(codec.width, codec.grid.states, self.permutations.astype(np.int32, "C"))

    def canonicalize_boards(self, boards: Array, codec: Codec) -> tuple[Array, Array]:
        """Return the smallest image of each of the packed `boards`, and the size of each board's orbit."""
        images = codec.allocate_boards(len(boards))
        stabiliser_sizes = np.empty(len(boards), np.int32)
        kernel = self.make_kernel(codec)
        boards_per_call = max(_MAX_ENTRIES_PER_CALL // self.permutations.size, 1)
        for rows in (slice(start, start + boards_per_call) for start in range(0, len(boards), boards_per_call)):
            kernel.run(codec.make_source(boards[rows]), stabiliser_sizes[rows], images[rows])
        return images, len(self.permutations) // stabiliser_sizes


def find_symmetries(rules: Rules, is_plain_cross: bool) -> Symmetries:
    """Return the largest symmetry group of `rules` on any one lattice."""
    grid = rules.grid
    target = np.frombuffer(grid.to_digits(rules.target), np.uint8)
    if is_plain_cross:
        # The matrix may be too large to build. Every rotation and reflection preserves it, and no shift does.
        cell_indices = np.arange(grid.cell_count, dtype=np.int32).reshape(grid.shape)
        orientations = [cell_indices, cell_indices.T] if grid.row_count == grid.col_count else [cell_indices]
        views = (
            view[::row_step, ::col_step].ravel()
            for view in orientations
            for row_step in (1, -1)
            for col_step in (1, -1)
        )
        return Symmetries("square", np.array([view for view in views if (target[view] == target).all()]))

    hashes = _ButtonHashes(rules, target)
    square_shape = (max(grid.shape),) * 2
    lattices = [
        ("square", _SQUARE, square_shape),
        *(("hexagonal", quadratic_form, square_shape) for quadratic_form in _HEXAGONAL),
    ]
    if grid.row_count != grid.col_count:
        lattices.insert(0, ("square", _RECTANGULAR, grid.shape))
    groups = (
        Symmetries(name, _SymmetrySearch(rules, torus_shape, hashes).find_group(np.array(quadratic_form)))
        for name, quadratic_form, torus_shape in lattices
    )
    return max(groups, key=lambda group: len(group.permutations))


class _ButtonHashes:
    """A 64-bit hash of each button, from its cost and the dot product of its matrix row with random words."""

    def __init__(self, rules: Rules, target: Array) -> None:
        self._matrix = rules.build_sparse_matrix()
        if self._matrix is None:
            dense_matrix = rules.build_matrix()
            self._multiply = partial(np.einsum, "ij,j->i", dense_matrix)
            multiply_transposed = partial(np.einsum, "ij,i->j", dense_matrix)
        else:
            self._multiply = partial(_multiply_sparse, self._matrix)
            multiply_transposed = partial(_multiply_sparse, self._matrix.build_transpose())
        self._words = np.random.default_rng(0).bit_generator.random_raw(rules.grid.cell_count + rules.grid.states)
        button_costs = np.array(rules.costs.button_costs or [0], np.uint64)
        self._cost_hashes = np.broadcast_to(button_costs * self._words[-2], rules.button_grid.cell_count)
        target_words = self._words[target]
        # Every symmetry preserves the label of each cell.
        self.cell_labels = target_words + multiply_transposed(self._hash_buttons(target_words))
        self._sorted_hashes = np.sort(self._hash_buttons(self._words[: len(target)]))

    def _mix_bits(self, sums: Array) -> Array:
        return np.asarray((sums ^ (sums >> 29)) * self._words[-1])

    def _hash_buttons(self, cell_hashes: Array) -> Array:
        return self._mix_bits(self._multiply(cell_hashes) + self._cost_hashes)

    def is_preserved_by(self, permutation: Array) -> bool:
        """Return whether the `permutation` of the cells maps the buttons onto the buttons."""
        return np.array_equal(np.sort(self._hash_buttons(self._words[permutation])), self._sorted_hashes)

    def filter_candidates(self, candidates: Array, map_cell: Callable[[int], Array]) -> Array:
        """Return the `candidates` that map one sample button to a button. `map_cell` gives a cell's image under each.

        A regular graph has a candidate for each cell, so `is_preserved_by` alone would take quadratic time.
        """
        if (matrix := self._matrix) is None:
            return candidates
        support_sizes = matrix.count_row_entries()
        button = int(np.where(support_sizes > 1, support_sizes, matrix.column_count + 1).argmin())
        sums = np.full(len(candidates), self._cost_hashes[button])
        for entry in range(matrix.row_starts[button], matrix.row_starts[button + 1]):
            sums += matrix.values[entry] * self._words.take(map_cell(matrix.columns[entry]), mode="clip")
        hashes = self._mix_bits(sums)
        nearest_hashes = self._sorted_hashes.take(self._sorted_hashes.searchsorted(hashes), mode="clip")
        return np.asarray(candidates[nearest_hashes == hashes])


def _multiply_sparse(matrix: SparseMatrix, vector: Array) -> Array:
    """Return `matrix @ vector` modulo 2**64."""
    prefix_sums = np.zeros(len(matrix.values) + 1, np.uint64)
    np.cumsum(vector[matrix.columns] * matrix.values, out=prefix_sums[1:])
    return np.diff(prefix_sums[matrix.row_starts])


class _SymmetrySearch:
    """The search on one torus. A symmetry is determined by its linear part and the image of one anchor cell."""

    def __init__(self, rules: Rules, torus_shape: tuple[int, int], hashes: _ButtonHashes) -> None:
        self._grid = rules.grid
        self._torus_shape = torus_shape
        self._hashes = hashes
        self._cell_indices = rules.grid.get_non_hole_indices()
        self._positions = np.column_stack(np.divmod(np.arange(rules.grid.cell_count), rules.grid.col_count))
        _, class_indices, class_sizes = np.unique(
            hashes.cell_labels[self._cell_indices], return_inverse=True, return_counts=True
        )
        # The cells with the rarest label. The first is the anchor.
        self._anchor_candidates = self._cell_indices[class_indices == class_sizes.argmin()].tolist()

    def find_group(self, quadratic_form: Array) -> Array:
        """Return the permutations of all symmetries whose linear part preserves `quadratic_form`."""
        shifts = self._find_shifts()
        # Images of the anchor that differ by a shift give the same symmetries, so only one of them is tried.
        images = np.unique(shifts[:, self._anchor_candidates].min(axis=0))
        point_group = (
            linear_part
            for linear_part in _MATRICES
            if (linear_part.T @ quadratic_form @ linear_part == quadratic_form).all()
        )
        representatives = (
            next(self._iter_symmetries(linear_part, self._filter_images(linear_part, images)), None)
            for linear_part in point_group
        )
        return np.vstack(
            [shifts[:, representative] for representative in representatives if representative is not None]
        )

    def _find_shifts(self) -> Array:
        """Return the permutations of the shift symmetries. They form a group, so only generators are tested."""
        anchor = self._anchor_candidates[0]
        shifts = {anchor: np.arange(self._grid.cell_count, dtype=np.int32)}  # The key is the image of the anchor.
        identity = np.eye(2, dtype=int)
        images = self._filter_images(identity, np.array(self._anchor_candidates))
        for generator in self._iter_symmetries(identity, (cell for cell in images if cell not in shifts)):
            coset = list(shifts.values())
            while generator[coset[0][anchor]] not in shifts:
                if 8 * (len(shifts) + len(coset)) * self._grid.cell_count > _MAX_ENTRIES:
                    raise LimitError(
                        f"this puzzle has too many symmetries to compare: over {len(shifts):,} translations of "
                        f"{self._grid.cell_count:,} cells, and their product must not exceed {_MAX_ENTRIES // 8:,}"
                    )
                coset = [generator[shift] for shift in coset]
                shifts.update((int(shift[anchor]), shift) for shift in coset)
        return np.array(list(shifts.values()))

    def _filter_images(self, linear_part: Array, images: Array) -> list[int]:
        """Return the `images` of the anchor that pass a quick, necessary test for a symmetry with `linear_part`."""
        image_positions = self._positions[images]

        def map_cell(cell: int) -> Array:
            offset = linear_part @ (self._positions[cell] - self._positions[self._anchor_candidates[0]])
            rows, cols = ((image_positions + offset) % self._torus_shape).T
            return np.asarray(rows * self._grid.col_count + cols)

        return list(self._hashes.filter_candidates(images, map_cell).tolist())

    def _iter_symmetries(self, linear_part: Array, images: Iterable[int]) -> Iterator[Array]:
        """Yield the symmetries with `linear_part` that map the anchor to one of `images`. Holes map to themselves."""
        grid = self._grid
        cell_indices = self._cell_indices
        positions = self._positions
        offsets = (positions[cell_indices] - positions[self._anchor_candidates[0]]) @ linear_part.T
        for image in images:
            rows, cols = ((offsets + positions[image]) % self._torus_shape).T
            if rows.max() < grid.row_count and cols.max() < grid.col_count:
                permutation = np.arange(grid.cell_count, dtype=np.int32)
                permutation[cell_indices] = rows * grid.col_count + cols
                preserves_holes = np.array_equal(np.sort(permutation[cell_indices]), cell_indices)
                preserves_labels = np.array_equal(self._hashes.cell_labels[permutation], self._hashes.cell_labels)
                if preserves_holes and preserves_labels and self._hashes.is_preserved_by(permutation):
                    yield permutation
