"""Single-board operations. A compiled backend wraps `OneBoard` with a fast path for small puzzles."""

from ._io.board import read_board
from ._linalg.outputs import Output
from ._model.grid import GoalGrid
from ._solver.solver import BoardProblem, Solver
from ._types import Board
from .errors import BoardError
from .solution import Solution


def read_problem(solver: Solver, board: Board, goal: Board | None) -> BoardProblem:
    """Parse `board` and `goal` into a problem. If `goal` is given, the problem uses `solver.goal_solver`."""
    packed_board = read_board(board, solver.grid)
    if goal is None:
        return BoardProblem(solver, packed_board)
    try:
        packed_goal = read_board(goal, GoalGrid(*solver.grid))
    except BoardError as error:
        raise error.replace_fields(location="goal: ") from None
    return BoardProblem(solver.goal_solver, solver.codec.add_boards(packed_board, packed_goal, -1), packed_goal)


class OneBoard:
    """Implements `Puzzle.min_flips`, `solve`, `best_moves` and `is_solvable` for any puzzle, without a fast path."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver

    def min_flips(self, board: Board, *, goal: Board | None = None) -> int | None:
        return read_problem(self.solver, board, goal).call_solver(Solver.min_flips)

    def solve(self, board: Board, *, minimal: bool = True, goal: Board | None = None) -> Solution | None:
        problem = read_problem(self.solver, board, goal)
        solution = problem.call_solver(Solver.solve_board, bool(minimal))
        return solution and problem.add_goal(solution)

    def best_moves(self, board: Board, *, goal: Board | None = None) -> int | None:
        return read_problem(self.solver, board, goal).call_solver(Solver.find_best_mask, Output.MOVES)

    def is_solvable(self, board: Board, *, goal: Board | None = None) -> bool:
        return self.solve(board, minimal=False, goal=goal) is not None
