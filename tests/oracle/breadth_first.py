"""Expected results for small puzzles with any number of states, by breadth-first search over boards."""

import itertools

import numpy as np

from oracle.boards import build_grid_matrix


class BreadthFirstOracle:
    """Boards, masks and each of `targets` are arrays of digits. `absent_buttons` indexes rows of `matrix`."""

    def __init__(self, matrix, states, targets, absent_buttons=()):
        self.matrix = np.array(matrix, int)
        self.states = states
        self.targets = targets
        self.buttons = [button for button in range(len(matrix)) if button not in absent_buttons]
        self.flips = {}
        frontier = {tuple(target) for target in targets}
        depth = 0
        while frontier:
            self.flips |= dict.fromkeys(frontier, depth)
            predecessors = (np.array(list(frontier))[:, None] - self.matrix[self.buttons]) % states
            frontier = set(map(tuple, predecessors.reshape(-1, len(targets[0])).tolist())) - set(self.flips)
            depth += 1

    def apply_mask(self, board, mask):
        return (np.asarray(board) + np.asarray(mask) @ self.matrix) % self.states

    def get_flips(self, board):
        return self.flips.get(tuple(np.ravel(board).tolist()), -1)

    def find_best_moves(self, board):
        next_flips = self.get_flips(board) - 1
        moves = np.zeros(len(self.matrix), int)
        for button in self.buttons if next_flips >= 0 else ():
            moves[button] = self.get_flips((board + self.matrix[button]) % self.states) == next_flips
        return moves

    def find_smallest_mask(self, board):
        """Return the lexicographically smallest optimal mask of `board`."""

        def find_presses(board, min_button):
            if self.get_flips(board) <= 0:
                return []
            for button in reversed(np.flatnonzero(self.find_best_moves(board)).tolist()):
                node = (*board.tolist(), button)
                if button >= min_button and node not in failed_nodes:
                    if (presses := find_presses((board + self.matrix[button]) % self.states, button)) is not None:
                        return [button, *presses]
                    failed_nodes.add(node)
            return None

        failed_nodes = set()
        return np.bincount(find_presses(np.asarray(board), 0), minlength=len(self.matrix))

    def compute_distribution(self):
        return tuple(np.bincount(list(self.flips.values())).tolist())

    def enumerate_masks(self):
        masks = np.zeros((self.states ** len(self.buttons), len(self.matrix)), int)
        masks[:, self.buttons] = list(itertools.product(range(self.states), repeat=len(self.buttons)))
        return masks


def draw_puzzle(rng, states, max_board_count=3000, max_button_count=9):
    """Return `(options, oracle, cell_mask)`. `options` is for `Puzzle.from_dict`. `cell_mask` is 0 at holes."""
    shapes = [(rows, cols) for rows in range(1, 5) for cols in range(1, 6)]
    shapes = [(rows, cols) for rows, cols in shapes if states ** (rows * cols) <= max_board_count]
    rows, cols = shape = rng.choice(shapes[len(shapes) // 3 :])
    cell_count = rows * cols
    options = {"states": states}
    if matrix_kind := rng.choice([None, "square", "rectangular", "rectangular"]):
        button_count = cell_count if matrix_kind == "square" else rng.randint(1, max_button_count)
        divisors = [divisor for divisor in range(1, states) if states % divisor == 0]
        entries = rng.choice([[0, 1], range(states), [0, 0, *divisors]])
        matrix = np.array([rng.choices(entries, k=cell_count) for _ in range(button_count)])
        options |= {"matrix": matrix.tolist(), "shape": shape}
    else:
        toggle = [(rng.randint(-2, 2), rng.randint(-2, 2)) for _ in range(rng.randint(1, 5))]
        options |= {"rows": rows, "cols": cols, "toggle": toggle, "wrap": (rng.random() < 0.5, rng.random() < 0.5)}
        matrix = build_grid_matrix(rows, cols, toggle, options["wrap"]).astype(int)

    holes = rng.sample(range(cell_count), min(rng.choice([0, 0, 1, 2]), cell_count - 1))
    locked_buttons = rng.sample(range(len(matrix)), min(rng.choice([0, 0, 1]), len(matrix)))
    is_square = len(matrix) == cell_count
    options["holes"] = [divmod(hole, cols) for hole in holes]
    options["locked"] = [divmod(button, cols) if is_square else (0, button) for button in locked_buttons]
    absent_buttons = {*locked_buttons, *(holes if is_square else ())}
    matrix[:, holes] = matrix[list(absent_buttons)] = 0

    cell_mask = np.array([cell not in holes for cell in range(cell_count)], int)
    random_board = cell_mask * rng.choices(range(states), k=cell_count)
    target_choices = [
        ("off", [0 * cell_mask]),
        ("either", [state * cell_mask for state in range(states)]),
        (random_board.tolist(), [random_board]),
    ]
    if states == 2:
        target_choices.append(("on", [cell_mask]))
    options["target"], targets = rng.choice(target_choices)
    oracle = BreadthFirstOracle(matrix, states, [target.tolist() for target in targets], absent_buttons)
    return options, oracle, cell_mask
