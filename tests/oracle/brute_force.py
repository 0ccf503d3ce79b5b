"""Expected results for small puzzles with any costs, by enumeration of all masks."""

import functools
import random

import numpy as np

from flipfast import Puzzle

from oracle.boards import pack_digits
from oracle.breadth_first import draw_puzzle

MAX_BUTTON_COUNTS = {2: 11, 3: 7, 4: 6, 5: 5, 6: 5, 12: 3}


class BruteForceOracle:
    """The constructor takes the results of `draw_puzzle`. Boards, goals and masks are arrays of digits."""

    def __init__(self, options, breadth_first, cell_mask):
        self.options = options
        self.cell_mask = cell_mask
        self.states = breadth_first.states
        self.matrix = breadth_first.matrix
        self.buttons = breadth_first.buttons
        self.targets = np.array(breadth_first.targets)
        self.masks = breadth_first.enumerate_masks()
        self.button_costs = np.array(options.get("costs") or [1] * len(self.matrix))
        press_counts = np.minimum(self.masks, self.states - self.masks) if options.get("reversible") else self.masks
        self.costs = press_counts @ self.button_costs
        self.changes = self.masks @ self.matrix % self.states

    def make_puzzle(self):
        return Puzzle.from_dict(self.options)

    def pack_digits(self, digits):
        return pack_digits(digits, self.states)

    def mark_solutions(self, board, goal=None):
        """Return a bool array that is True for each of `masks` that solves `board`."""
        targets = self.targets if goal is None else np.array([goal])
        return ((board + self.changes)[:, None] % self.states == targets).all(axis=2).any(axis=1)

    def find_optimum(self, board, goal=None):
        """Return `(flips, smallest optimal mask)`, or -1 and a zero mask if `board` is impossible."""
        indices = np.flatnonzero(self.mark_solutions(board, goal))
        if not len(indices):
            return -1, 0 * self.masks[0]
        index = indices[self.costs[indices].argmin()]  # `masks` is in ascending order.
        return int(self.costs[index]), self.masks[index]

    def find_best_moves(self, board, goal=None):
        flips, _ = self.find_optimum(board, goal)
        amounts = [-1, 1] if self.options.get("reversible") else [1]
        moves = np.zeros(len(self.matrix), int)
        for button in self.buttons if flips > 0 else ():
            for amount in amounts:
                next_flips, _ = self.find_optimum(board + amount * self.matrix[button], goal)
                if next_flips == flips - self.button_costs[button]:
                    moves[button] = amount % self.states
        return moves

    def compute_distribution(self):
        min_costs = {}
        for target in self.targets:
            for board, cost in zip(map(tuple, (target - self.changes) % self.states), self.costs, strict=True):
                min_costs[board] = min(cost, min_costs.get(board, cost))
        return tuple(np.bincount(list(min_costs.values())).tolist())

    def draw_boards(self, board_count, seed=0):
        """Return `board_count` boards. Those at even indices are solvable, and the others are uniformly random."""
        rng = np.random.default_rng(seed)
        solvable_boards = (rng.choice(self.targets, board_count) - rng.choice(self.changes, board_count)) % self.states
        random_boards = rng.integers(0, self.states, solvable_boards.shape) * self.cell_mask
        return np.where(np.arange(board_count)[:, None] % 2, random_boards, solvable_boards).astype(np.uint8)


@functools.cache
def draw_small_puzzles(states, puzzle_count=12, with_costs=False):
    """Return an oracle for each of `puzzle_count` puzzles. `with_costs` adds button costs, backward presses or both."""
    rng = random.Random(states + 100 * with_costs)
    oracles = []
    while len(oracles) < puzzle_count:
        options, breadth_first, cell_mask = draw_puzzle(rng, states, 1500, MAX_BUTTON_COUNTS[states])
        if len(breadth_first.buttons) > MAX_BUTTON_COUNTS[states]:
            continue
        if with_costs:
            max_cost = [3, 40, 1, 300, 2, 70_000][len(oracles) % 6]
            options["costs"] = [rng.randint(1, max_cost) for _ in breadth_first.matrix]
            options["reversible"] = max_cost == 1 or rng.random() < 0.5
        oracles.append(BruteForceOracle(options, breadth_first, cell_mask))
    return oracles
