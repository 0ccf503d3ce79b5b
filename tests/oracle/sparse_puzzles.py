"""Builds sparse puzzles as lists of the cells that each button changes, and solves trees by dynamic programming."""

import itertools

import numpy as np


def to_matrix(buttons, cell_count):
    matrix = np.zeros((len(buttons), cell_count), np.int8)
    for button, cells in enumerate(buttons):
        matrix[button, list(cells)] = 1
    return matrix


def build_dominoes(row_count, col_count):
    """Return the matrix with a button for each pair of adjacent cells. The horizontal pairs have the lowest indices."""
    cells = np.arange(row_count * col_count).reshape(row_count, col_count)
    horizontal_pairs = zip(cells[:, :-1].flat, cells[:, 1:].flat, strict=True)
    vertical_pairs = zip(cells[:-1].flat, cells[1:].flat, strict=True)
    return to_matrix([*horizontal_pairs, *vertical_pairs], cells.size)


def build_colour_code(distance):
    """Return the matrix of a triangular colour code. Each cell is a hexagonal face, and each button is a vertex."""
    points = np.array([(row, col) for row in range(3 * (distance - 1) // 2 + 1) for col in range(row + 1)])
    is_face = points.sum(axis=1) % 3 == 1
    row_offsets, col_offsets = (points[is_face] - points[~is_face][:, None]).transpose(2, 0, 1)
    return (row_offsets**2 - row_offsets * col_offsets + col_offsets**2 == 1).astype(np.int8)


def build_complete_graph(cell_count):
    return to_matrix(list(itertools.combinations(range(cell_count), 2)), cell_count)


def build_bicycle_code():
    """Return the X checks and the Z checks of the [[144, 12, 12]] bivariate bicycle code, with a row for each qubit."""

    def build_shift_matrix(x_power, y_power):
        return np.kron(np.roll(np.eye(12, dtype=int), x_power, 1), np.roll(np.eye(6, dtype=int), y_power, 1))

    left_matrix = build_shift_matrix(3, 0) + build_shift_matrix(0, 1) + build_shift_matrix(0, 2)
    right_matrix = build_shift_matrix(0, 3) + build_shift_matrix(1, 0) + build_shift_matrix(2, 0)
    return np.vstack([left_matrix.T, right_matrix.T]), np.vstack([right_matrix, left_matrix])


def solve_tree(parents, board):
    """Return the fewest presses that clear `board`, or -1. The parent of node i is `parents[i - 1] < i`."""
    infinite_cost = 1 << 40
    # costs[node][own_press][parity] is the minimum cost of the subtree at `node` that clears all of its descendants.
    # `own_press` is 1 if `node` is pressed, and `parity` is the number of its pressed children modulo 2.
    costs = [[[own_press, infinite_cost] for own_press in (0, 1)] for _ in board]
    for node in range(len(board) - 1, 0, -1):
        for parent_press, parent_costs in enumerate(costs[parents[node - 1]]):
            unpressed_cost, pressed_cost = (
                costs[node][own_press][(board[node] + own_press + parent_press) % 2] for own_press in (0, 1)
            )
            even_cost, odd_cost = parent_costs
            parent_costs[:] = (
                min(even_cost + unpressed_cost, odd_cost + pressed_cost),
                min(even_cost + pressed_cost, odd_cost + unpressed_cost),
            )
    minimum = min(costs[0][own_press][(board[0] + own_press) % 2] for own_press in (0, 1))
    return minimum if minimum < infinite_cost else -1
