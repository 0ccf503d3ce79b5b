"""Finds the smallest image of each board under a group of permutations of its cells."""

from ..._types import Array, Buffer
from .base import Kernel
from .write import pack_cells, unpack_cells


class Canonicalizer(Kernel):
    def __init__(self, width: int, states: int, permutations: Array) -> None:
        self._width = width
        self._states = states
        self._permutations = permutations

    def process_boards(self, boards: Array, flips: Buffer, results: Buffer) -> None:
        import numpy as np

        cell_count = self._permutations.shape[1]
        cells = np.ascontiguousarray(unpack_cells(boards, cell_count, self._states))
        min_image = identity_image = cells.view(f"S{cell_count}")[:, 0]
        stabiliser_sizes = np.zeros(len(boards), np.int32)
        for permutation in self._permutations:
            image = cells.take(permutation, axis=1).view(identity_image.dtype)[:, 0]
            min_image = np.where(image < min_image, image, min_image)
            stabiliser_sizes += image == identity_image
        pack_cells(min_image.view(np.uint8).reshape(cells.shape), self._width, self._states, results)
        if flips is not None:
            np.frombuffer(flips, np.int32)[:] = stabiliser_sizes
