"""Proves the minimum press count of an all-on n×n board, and verifies each solution by applying it.

python benchmarks/all_on.py                n from 79 to 158, with the default max_nullity
python benchmarks/all_on.py 123 131        the given values of n, with max_nullity=n
"""

import sys
from time import perf_counter

import numpy as np

from flipfast import LimitError, Puzzle


def count_lit_cells(side, presses):
    """Count the cells that remain on after `presses`, using only NumPy so that no solver code is shared."""
    is_pressed = np.zeros((side + 2, side + 2), bool)
    is_pressed[1:-1, 1:-1][tuple(np.transpose(presses))] = True
    is_toggled = (
        is_pressed[1:-1, 1:-1]
        ^ is_pressed[:-2, 1:-1]
        ^ is_pressed[2:, 1:-1]
        ^ is_pressed[1:-1, :-2]
        ^ is_pressed[1:-1, 2:]
    )
    return np.count_nonzero(~is_toggled)


def main(sides):
    print("| n | Nullity | Presses | Seconds |\n|--:|--:|--:|--:|")
    for side in sides or range(79, 159):
        start_time = perf_counter()
        puzzle = Puzzle(side, side, target="off", **({"max_nullity": side} if sides else {}))
        try:
            solution = puzzle.solve(2 ** (side * side) - 1)
        except LimitError:
            print(f"| {side} | {puzzle.nullity} | exceeds max_nullity | |", flush=True)
            continue
        if count_lit_cells(side, solution.presses) or not solution.minimal:
            sys.exit(f"the solution for n = {side} is incorrect or not minimal")
        print(f"| {side} | {puzzle.nullity} | {solution.flips} | {perf_counter() - start_time:.2g} |", flush=True)


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])))
