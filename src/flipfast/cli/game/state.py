"""The state of a game, independent of its user interface."""

import numpy as np

from ... import Puzzle


class Game:
    """A level in progress. A cell or a button is identified by its index in reading order."""

    def __init__(self, puzzle: Puzzle, flips: int | None, seed: int | None, levels: list[int] | None) -> None:
        self.puzzle = puzzle
        self._flips = flips
        self._rng = np.random.default_rng(seed)
        self.levels = levels
        self.level_number = 0  # 1-based; 0 if there are no levels.
        self.definition = puzzle.to_dict()
        self._matrix = puzzle.matrix
        self.holes, self.locked = (
            {self._to_index(*position) for position in self.definition.get(key, ())} for key in ("holes", "locked")
        )
        self.button_count, cell_count = self._matrix.shape
        self.has_cell_buttons = self.button_count == cell_count
        self.costs: list[int] | None = self.definition.get("costs")
        self.is_reversible = "reversible" in self.definition
        self.advance_level()

    def _to_index(self, row: int, col: int) -> int:
        """Return the index of a cell or a button. Buttons that do not correspond to cells are all in row 0."""
        return row * self.puzzle.shape[1] + col

    def advance_level(self, step: int = 1) -> None:
        """Advance by `step` levels, or draw a random board if there are no `levels`."""
        if self.levels:
            self.level_number = min(max(self.level_number + step, 1), len(self.levels))
            self._start_level(self.levels[self.level_number - 1])
            return
        for _ in range(32):  # Retry if the random board is already solved.
            self._start_level(self.puzzle.apply(self.puzzle.random(1, flips=self._flips, seed=self._rng)[0], 0))
            if self.min_flips:
                break

    def _start_level(self, board: int) -> None:
        self.min_flips = self.puzzle.min_flips(board)
        self._board_history = [board]
        self.press_history = list[int]()

    def restart_level(self) -> None:
        del self._board_history[1:], self.press_history[:]

    @property
    def board(self) -> int:
        return self._board_history[-1]

    def find_solution(self) -> dict[int, int]:
        """Return the signed amount of each button in a minimal solution of `board`, or {} if it is impossible."""
        solution = self.puzzle.solve(self.board)
        return {self._to_index(row, col): amount for row, col, amount in solution.turns} if solution else {}

    @property
    def total_cost(self) -> int:
        return sum(self.costs[button] if self.costs else 1 for button in self.press_history)

    @property
    def is_solved(self) -> bool:
        any_solution = self.puzzle.solve(self.board, minimal=False)
        return any_solution is not None and not any_solution.flips

    def get_cell_states(self, board: int | str) -> list[int]:
        return list(map(int, self.puzzle.unpack([board]).flat))

    def has_button(self, button: int) -> bool:
        return button not in self.locked and not (self.has_cell_buttons and button in self.holes)

    def get_support(self, button: int) -> set[int]:
        """Return the cells that `button` changes."""
        return set(np.flatnonzero(self._matrix[button]).tolist())

    def press_button(self, button: int, backward: bool) -> None:
        if self.has_button(button) and not self.is_solved:
            press_count = self.puzzle.states - 1 if backward and self.is_reversible else 1
            self._board_history.append(self.puzzle.apply(self.board, buttons=[button] * press_count))
            self.press_history.append(button)

    def undo_press(self) -> None:
        if self.press_history:
            del self._board_history[-1], self.press_history[-1]
