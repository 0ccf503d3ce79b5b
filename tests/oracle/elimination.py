"""Expected results for two-state puzzles with a square matrix, by Gauss-Jordan elimination."""

import numpy as np

from oracle.boards import pack_bits, unpack_bits


class EliminationOracle:
    """Boards and masks are packed integers. `target` is "off", "on", "either" or a board."""

    def __init__(self, matrix, target="off"):
        self.matrix = np.array(matrix, bool)
        self.cell_count = cell_count = len(self.matrix)
        cell_mask = 2**cell_count - 1
        self.targets = {"off": [0], "on": [cell_mask], "either": [0, cell_mask]}.get(target, [target])

        # Each cell has one equation. The right half of `equations` accumulates the row operations.
        equations = np.hstack([self.matrix.T, np.eye(cell_count, dtype=bool)])
        self.pivots = []
        for button in range(cell_count):
            rank = len(self.pivots)
            if len(candidates := np.flatnonzero(equations[rank:, button])):
                pivot_row = rank + candidates[0]
                equations[[rank, pivot_row]] = equations[[pivot_row, rank]]
                equations[(np.arange(cell_count) != rank) & equations[:, button]] ^= equations[rank]
                self.pivots.append(button)
        self.row_transform = equations[:, cell_count:]
        self.quiet_patterns = []
        for button in sorted(set(range(cell_count)) - set(self.pivots)):
            pattern = np.arange(cell_count) == button
            pattern[self.pivots] = equations[: len(self.pivots), button]
            self.quiet_patterns.append(pack_bits(pattern))

    def apply_mask(self, board, mask):
        return board ^ pack_bits(self.matrix[unpack_bits(mask, self.cell_count)].sum(axis=0) % 2)

    def iter_particular_solutions(self, board):
        """Yield one mask for each target that `board` can reach."""
        rank = len(self.pivots)
        for target in self.targets:
            reduced_board = self.row_transform[:, unpack_bits(board ^ target, self.cell_count)].sum(axis=1) % 2
            if not reduced_board[rank:].any():
                mask = np.zeros(self.cell_count, bool)
                mask[self.pivots] = reduced_board[:rank]
                yield pack_bits(mask)

    def list_solutions(self, board):
        masks = list(self.iter_particular_solutions(board))
        for pattern in self.quiet_patterns:
            masks += [mask ^ pattern for mask in masks]
        return masks

    def find_optimum(self, board):
        """Return `(flips, smallest optimal mask)`, or `(-1, 0)` if `board` is impossible."""
        return min(((mask.bit_count(), mask) for mask in self.list_solutions(board)), default=(-1, 0))

    def draw_boards(self, rng, board_count):
        """Return `board_count` boards. Every third is uniformly random, and the others are solvable."""
        random_bits = [rng.getrandbits(self.cell_count) for _ in range(board_count)]
        return [
            bits if index % 3 == 2 else self.apply_mask(rng.choice(self.targets), bits)
            for index, bits in enumerate(random_bits)
        ]
