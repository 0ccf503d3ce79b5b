"""The `Puzzle` class, which defines a puzzle and provides every operation on its boards."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self, SupportsIndex

from ._batch import operation
from ._batch.operation import Operation
from ._cached_property import cached_property
from ._io.arguments import read_buttons, read_presses
from ._io.board import read_board
from ._io.definitions.construct import (
    PuzzleOptions,
    build_button_rules,
    build_graph_rules,
    build_grid_rules,
    build_matrix_rules,
)
from ._model.rules import DEFAULT_MAX_NULLITY, Rules
from ._one_board import OneBoard, read_problem
from ._solver import Solver, make_solver
from ._types import (
    Array,
    Board,
    Boards,
    CostsLike,
    ErrorMode,
    LazyModule,
    MaskFormat,
    Matrix,
    Positions,
    PressesLike,
    UnpackedBoard,
)
from .errors import LimitError
from .solution import BoundedSolutions, Solution, Solutions

if TYPE_CHECKING:
    import numpy as np

    from ._batch.driver import Driver
    from ._generate.distribution import Distribution
    from ._signatures import as_bounded_solutions_method, as_column_method, as_solutions_method
    from ._solver.parity_checks import ParityChecks
else:
    as_bounded_solutions_method = as_column_method = as_solutions_method = lambda method: method
    np = LazyModule("numpy")

_MAX_MATRIX_BYTES = 1 << 32


class Puzzle:
    """A puzzle of the Lights Out family: its grid, the effect of each button, and its target.

    A puzzle is immutable, hashable, picklable and thread-safe. A *packed* board is an integer whose base-`states`
    digits are the cells in reading order, with the top-left cell highest. A *mask* packs the number of forward
    presses of each button in the same way.

    Parameters
    ----------
    rows, cols : int
        The height and width of a board.
    target : {"off", "on", "either"}, str or array_like
        The solved board, by name or as text or cells. "either" accepts any board whose cells all have one state.
        "on" requires two states. "white" and "black" are aliases of "off" and "on".
    toggle : {"cross", "diagonal", "square", "row-column"}, str or array_like, default "cross"
        The cells that a press changes: a name, a centred stencil such as ``"010/111/010"``, or ``(drow, dcol)`` pairs.
    wrap : bool or tuple of bool, default False
        Whether opposite edges are adjacent. A pair applies to (top and bottom, left and right).
    states : int, default 2
        The number of states of a cell, from 2 to 36. A press adds 1 modulo `states`.
    holes : iterable of (int, int) or array_like of bool, optional
        The ``(row, col)`` positions that have no cell and no button. A hole is always 0 in a board.
    locked : iterable of (int, int) or array_like of bool, optional
        The ``(row, col)`` positions that have a cell but no button.
    symbols : str, optional
        One character for each state in text, off first, such as ``"#O"``. The default is digits, or "w" and "b".
    max_nullity : int, default 36
        The budget of one board's proof: the work of scanning ``2**max_nullity`` solutions for each target.
    costs : array_like of int, optional
        The cost of one press of each button, at least 1, flat or in the shape of the buttons. The default is 1.
    reversible : bool, default False
        Whether a press may also subtract. A mask digit ``d`` then counts as ``min(d, states - d)`` presses.

    Raises
    ------
    TypeError, ValueError
        If an argument has an invalid type or value.
    LimitError
        If the size, `states` or the maximum total of `costs` exceeds its limit.

    Examples
    --------
    >>> from flipfast import Puzzle
    >>> Puzzle(5, 5, target="off").min_flips("11111/11111/11111/11111/11111")
    15
    """

    _solver: Solver

    def __init__(
        self,
        rows: int,
        cols: int,
        *,
        target: UnpackedBoard,
        toggle: str | Positions = "cross",
        wrap: bool | tuple[bool, bool] = False,
        states: int = 2,
        holes: Positions = (),
        locked: Positions = (),
        symbols: str | None = None,
        max_nullity: int = DEFAULT_MAX_NULLITY,
        costs: CostsLike | None = None,
        reversible: bool = False,
    ) -> None:
        options = PuzzleOptions(target, states, holes, locked, symbols, max_nullity, costs, reversible)
        vars(self)["_solver"] = make_solver(build_grid_rules(options, rows, cols, toggle, wrap))

    @classmethod
    def from_matrix(
        cls,
        matrix: Matrix,
        *,
        target: UnpackedBoard,
        shape: tuple[int, int] | None = None,
        states: int = 2,
        holes: Positions = (),
        locked: Positions = (),
        symbols: str | None = None,
        max_nullity: int = DEFAULT_MAX_NULLITY,
        costs: CostsLike | None = None,
        reversible: bool = False,
    ) -> Self:
        """Create the puzzle in which button ``i`` adds ``matrix[i][j]`` to cell ``j``.

        Parameters
        ----------
        matrix : array_like or scipy.sparse matrix
            One row for each button and one column for each cell, with entries from ``1 - states`` to ``states - 1``.
            A parity-check matrix ``H`` has one column for each error, so it must be transposed: pass ``H.T``.
        shape : tuple of int, optional
            The ``(rows, cols)`` of a board. The default is one row.
        target, states, holes, locked, symbols, max_nullity, costs, reversible
            As in `Puzzle`.

        Returns
        -------
        Puzzle
            If `matrix` is square, each button lies on its cell. Otherwise button ``i`` has the position ``(0, i)``.

        Raises
        ------
        TypeError, ValueError
            If an argument has an invalid type or value.
        LimitError
            If the size, `states` or the maximum total of `costs` exceeds its limit.

        Examples
        --------
        Decode the syndrome 11 of a repetition code:

        >>> import numpy as np
        >>> check_matrix = np.array([[1, 1, 0], [0, 1, 1]])
        >>> Puzzle.from_matrix(check_matrix.T, target="off").solve("11").buttons
        (1,)
        """
        options = PuzzleOptions(target, states, holes, locked, symbols, max_nullity, costs, reversible)
        return cls._from_rules(build_matrix_rules(options, matrix, shape))

    @classmethod
    def from_buttons(
        cls,
        buttons: Iterable[Iterable[SupportsIndex]],
        *,
        cell_count: int,
        target: UnpackedBoard,
        shape: tuple[int, int] | None = None,
        states: int = 2,
        holes: Positions = (),
        locked: Positions = (),
        symbols: str | None = None,
        max_nullity: int = DEFAULT_MAX_NULLITY,
        costs: CostsLike | None = None,
        reversible: bool = False,
    ) -> Self:
        """Create the puzzle in which button ``i`` adds 1 to each cell that ``buttons[i]`` lists.

        The limits are 200,000 cells, 400,000 buttons and 4,000,000 nonzero matrix entries. Past 10,000 cells or 20,000
        buttons (4,096 or 8,192 with more than two states), `nullity` and the other members that require the null space
        raise `LimitError`.

        Parameters
        ----------
        buttons : iterable of iterables of int
            For each button, the indices of the cells that it increments, from 0. A repeated index adds again.
        cell_count : int
            The number of cells.
        shape : tuple of int, optional
            The ``(rows, cols)`` of a board. The default is one row.
        target, states, holes, locked, symbols, max_nullity, costs, reversible
            As in `Puzzle`.

        Returns
        -------
        Puzzle
            The puzzle that `from_matrix` creates from the same matrix.

        Raises
        ------
        TypeError, ValueError
            If an argument has an invalid type or value.
        LimitError
            If the size, `states` or the maximum total of `costs` exceeds its limit.

        Examples
        --------
        >>> puzzle = Puzzle.from_buttons([[0], [0, 1], [1, 2], [2]], cell_count=3, target="off")
        >>> puzzle.solve("011").buttons
        (2,)
        >>> Puzzle.from_buttons([[0, 0, 1]], cell_count=2, target="off", states=3).matrix.tolist()
        [[2, 1]]
        """
        options = PuzzleOptions(target, states, holes, locked, symbols, max_nullity, costs, reversible)
        return cls._from_rules(build_button_rules(options, buttons, cell_count, shape))

    @classmethod
    def from_edges(
        cls,
        nodes: int | Iterable[Hashable],
        edges: Iterable[Iterable[Hashable]],
        *,
        target: UnpackedBoard,
        directed: bool = False,
        shape: tuple[int, int] | None = None,
        states: int = 2,
        holes: Positions = (),
        locked: Positions = (),
        symbols: str | None = None,
        max_nullity: int = DEFAULT_MAX_NULLITY,
        costs: CostsLike | None = None,
        reversible: bool = False,
    ) -> Self:
        """Create the puzzle in which a press changes a node of a graph and its neighbours.

        Parameters
        ----------
        nodes : int or iterable of hashable
            The number of nodes, or their labels in the order of a board's cells.
        edges : iterable of pairs
            The ``(u, v)`` edges. Repeated edges and self-loops count once.
        directed : bool, default False
            If True, the edge ``(u, v)`` makes a press of ``u`` change ``v``, but not the reverse.
        shape : tuple of int, optional
            The ``(rows, cols)`` of a board. The default is one row.
        target, states, holes, locked, symbols, max_nullity, costs, reversible
            As in `Puzzle`.

        Returns
        -------
        Puzzle
            The puzzle, with one cell and one button for each node.

        Raises
        ------
        TypeError, ValueError
            If an argument has an invalid type or value.
        LimitError
            If the size, `states` or the maximum total of `costs` exceeds its limit.

        Examples
        --------
        >>> Puzzle.from_edges("abc", [("a", "b"), ("b", "c")], target="on").solve("000").buttons
        (1,)
        """
        options = PuzzleOptions(target, states, holes, locked, symbols, max_nullity, costs, reversible)
        return cls._from_rules(build_graph_rules(options, nodes, edges, directed, shape))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Create a puzzle from a definition in JSON values.

        Parameters
        ----------
        data : mapping
            The result of `to_dict`, or the arguments of `Puzzle` or of another constructor by name.

        Returns
        -------
        Puzzle
            The puzzle that `data` defines.

        Raises
        ------
        TypeError, ValueError
            If an argument has an invalid type or value.
        LimitError
            If the size, `states` or the maximum total of `costs` exceeds its limit.

        Examples
        --------
        >>> Puzzle.from_dict({"rows": 3, "cols": 3, "target": "off"}) == Puzzle(3, 3, target="off")
        True
        """
        from ._io.definitions.json import from_dict

        return cls._from_rules(from_dict(data))

    def to_dict(self) -> dict[str, Any]:
        """Return the puzzle's definition as JSON values, which `from_dict` accepts.

        Returns
        -------
        dict
            The format version, and the constructor arguments that differ from their defaults.

        Examples
        --------
        >>> Puzzle(3, 3, target="off", states=3).to_dict()
        {'version': 1, 'rows': 3, 'cols': 3, 'target': 'off', 'states': 3}
        """
        from ._io.definitions.json import to_dict

        return to_dict(self._solver.rules)

    @classmethod
    def _from_rules(cls, rules: Rules) -> Self:
        puzzle = cls.__new__(cls)
        vars(puzzle)["_solver"] = make_solver(rules)
        return puzzle

    @cached_property
    def _one_board(self) -> OneBoard:
        return self._solver.kernels.wrap_one_board(OneBoard(self._solver), Solution)

    @cached_property
    def _driver(self) -> "Driver":
        from ._batch.driver import Driver  # Deferred: it imports NumPy, which single-board calls do not need.

        return Driver(self._solver)

    @cached_property
    def _distribution(self) -> "Distribution":
        from ._generate.distribution import Distribution

        return Distribution(self._solver)

    @cached_property
    def _parity_checks(self) -> "ParityChecks":
        from ._solver.parity_checks import ParityChecks

        return ParityChecks(self._solver)

    @cached_property
    def _goal_parity_checks(self) -> "ParityChecks":
        from ._solver.parity_checks import ParityChecks

        return ParityChecks(self._solver.goal_solver)

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width of a board.

        Returns
        -------
        tuple of int
            ``(rows, cols)``.

        Examples
        --------
        >>> Puzzle(2, 3, target="off").shape
        (2, 3)
        """
        return self._solver.grid.shape

    @property
    def states(self) -> int:
        """The number of states of a cell.

        Returns
        -------
        int
            From 2 to 36.

        Examples
        --------
        >>> Puzzle(3, 3, target="off").states
        2
        """
        return self._solver.grid.states

    @property
    def matrix(self) -> Array:
        """The amount that each button adds to each cell, built on each access.

        Returns
        -------
        numpy.ndarray
            A ``uint8`` array with a row for each button and a column for each cell. A hole or locked button has zeros.

        Raises
        ------
        LimitError
            If the array would exceed 4 GiB.

        Examples
        --------
        >>> Puzzle(1, 3, target="off").matrix.tolist()
        [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
        """
        if self._solver.button_grid.cell_count * self._solver.grid.cell_count > _MAX_MATRIX_BYTES:
            raise LimitError(
                f"the matrix of a {self._solver.grid} puzzle exceeds the memory limit of 4 GiB; apply works at any size"
            )
        return self._solver.rules.build_matrix()

    @property
    def nullity(self) -> int:
        """The number of `quiet_patterns`.

        Returns
        -------
        int
            If `states` is prime, a board that can reach a given target has ``states**nullity`` solutions for it.

        Raises
        ------
        LimitError
            If the puzzle is too large for its null space to be computed; see `from_buttons`.

        Examples
        --------
        >>> Puzzle(5, 5, target="off").nullity
        2
        """
        return self._solver.nullity

    @property
    def quiet_patterns(self) -> tuple[int, ...]:
        """A minimum generating set of the masks that change no cell, built on each access.

        Returns
        -------
        tuple of int
            The `nullity` packed masks.

        Raises
        ------
        LimitError
            If the puzzle is too large for its null space to be computed; see `from_buttons`.

        Examples
        --------
        >>> Puzzle(1, 2, target="off").quiet_patterns == (0b11,)
        True
        """
        return tuple(self._solver.iter_quiet_patterns())

    @property
    def solvable_boards(self) -> int:
        """The number of boards that can reach the target.

        Returns
        -------
        int
            The exact count, which includes the solved boards.

        Raises
        ------
        LimitError
            If the puzzle is too large for its null space to be computed; see `from_buttons`.

        Examples
        --------
        >>> Puzzle(4, 4, target="either").solvable_boards
        4096
        """
        return self._solver.solvable_board_count

    def min_flips(self, board: Board, *, goal: Board | None = None) -> int | None:
        """Return the minimum number of presses that solves `board`.

        Parameters
        ----------
        board : int, str or array_like
            A packed integer whose highest digit is the top-left cell, text such as ``"010/111/010"``, or cells.
        goal : int, str or array_like, optional
            The board to reach. The default is the puzzle's target.

        Returns
        -------
        int or None
            The number of presses, or their total cost if the puzzle has `costs`. None if no solution exists.

        Raises
        ------
        BoardError
            If `board` or `goal` cannot be parsed.
        LimitError
            If the proof exceeds the budget that `max_nullity` sets.

        Examples
        --------
        >>> Puzzle(3, 3, target="off").min_flips("010/111/010")
        1
        >>> import flipfast
        >>> flipfast.min_flips("bwwb/bbwb/bwwb/bwww")  # The 4×4 Flip Game, in which either colour wins.
        4
        """
        return self._one_board.min_flips(board, goal=goal)

    def solve(self, board: Board, *, minimal: bool = True, goal: Board | None = None) -> Solution | None:
        """Return a minimum-cost solution of `board`. Among ties, return the one with the smallest mask.

        Parameters
        ----------
        board : int, str or array_like
            A packed integer whose highest digit is the top-left cell, text such as ``"010/111/010"``, or cells.
        minimal : bool, default True
            If False, return any solution. That requires no search, so it works at any nullity.
        goal : int, str or array_like, optional
            The board to reach. The default is the puzzle's target.

        Returns
        -------
        Solution or None
            The solution, or None if none exists.

        Raises
        ------
        BoardError
            If `board` or `goal` cannot be parsed.
        LimitError
            If the proof exceeds the budget that `max_nullity` sets.

        Examples
        --------
        >>> Puzzle(3, 3, target="off").solve("010/111/010")
        Solution(flips=1, presses=((1, 1),), minimal=True)
        >>> import flipfast
        >>> flipfast.solve("bwwb/bbwb/bwwb/bwww").buttons  # The 4×4 Flip Game, in which either colour wins.
        (0, 5, 7, 8)
        """
        return self._one_board.solve(board, minimal=minimal, goal=goal)

    def best_moves(self, board: Board, *, goal: Board | None = None) -> int | None:
        """Return a mask of every press that starts a minimum-cost solution of `board`.

        All tied solutions contribute, so the mask need not be a solution. Each such press lowers `min_flips` by
        exactly its button's cost, which is 1 without `costs`. A press that lowers it by less is excluded.

        Parameters
        ----------
        board : int, str or array_like
            A packed integer whose highest digit is the top-left cell, text such as ``"010/111/010"``, or cells.
        goal : int, str or array_like, optional
            The board to reach. The default is the puzzle's target.

        Returns
        -------
        int or None
            A packed mask, 0 if `board` is solved, or None if no solution exists. A button's digit is 1 if a forward
            press qualifies, ``states - 1`` if only a backward press of a reversible puzzle does, and otherwise 0.

        Raises
        ------
        BoardError
            If `board` or `goal` cannot be parsed.
        LimitError
            If the proof exceeds the budget that `max_nullity` sets.

        Examples
        --------
        >>> bin(Puzzle(1, 2, target="off").best_moves("11"))
        '0b11'
        >>> bin(Puzzle(1, 2, target="off", costs=[3, 5]).best_moves("11"))
        '0b10'
        >>> puzzle = Puzzle(3, 3, target="off", states=3, reversible=True)
        >>> puzzle.format(puzzle.best_moves("110/100/000"))
        '200/000/000'
        """
        return self._one_board.best_moves(board, goal=goal)

    def is_solvable(self, board: Board, *, goal: Board | None = None) -> bool:
        """Return whether `board` has a solution. This requires no search, so it works at any nullity.

        Parameters
        ----------
        board : int, str or array_like
            A packed integer whose highest digit is the top-left cell, text such as ``"010/111/010"``, or cells.
        goal : int, str or array_like, optional
            The board to reach. The default is the puzzle's target.

        Returns
        -------
        bool
            True if some presses take `board` to the goal.

        Raises
        ------
        BoardError
            If `board` or `goal` cannot be parsed.
        LimitError
            If the puzzle is too large for dense elimination, and sparse elimination exceeds its budget.

        Examples
        --------
        >>> Puzzle(1, 2, target="off").is_solvable("10")
        False
        """
        return self._one_board.is_solvable(board, goal=goal)

    def solutions(self, board: Board, *, goal: Board | None = None) -> Iterator[Solution]:
        """Return a lazy iterator over every solution of `board`.

        Parameters
        ----------
        board : int, str or array_like
            A packed integer whose highest digit is the top-left cell, text such as ``"010/111/010"``, or cells.
        goal : int, str or array_like, optional
            The board to reach. The default is the puzzle's target.

        Returns
        -------
        iterator of Solution
            If there are at most ``2**20`` solutions for each target and the budget covers them, the first is the
            result of `solve`, and `minimal` is True for all of equal cost. The others are not sorted by cost.

        Raises
        ------
        BoardError
            If `board` or `goal` cannot be parsed.
        LimitError
            If the puzzle is too large for its null space to be computed; see `from_buttons`.

        Examples
        --------
        >>> [solution.buttons for solution in Puzzle(1, 2, target="off").solutions("11")]
        [(1,), (0,)]
        """
        problem = read_problem(self._solver, board, goal)
        return map(problem.add_goal, problem.call_solver(Solver.iter_solutions))

    def count_solutions(self, board: Board, *, goal: Board | None = None) -> int:
        """Return the number of masks that solve `board`. This requires no search.

        Parameters
        ----------
        board : int, str or array_like
            A packed integer whose highest digit is the top-left cell, text such as ``"010/111/010"``, or cells.
        goal : int, str or array_like, optional
            The board to reach. The default is the puzzle's target.

        Returns
        -------
        int
            The number of solutions of any cost, or 0 if `board` is unsolvable.

        Raises
        ------
        BoardError
            If `board` or `goal` cannot be parsed.
        LimitError
            If the puzzle is too large for its null space to be computed; see `from_buttons`.

        Examples
        --------
        >>> Puzzle(5, 5, target="off").count_solutions(0)
        4
        """
        solver = self._solver if goal is None else self._solver.goal_solver
        solver.check_null_space_size()
        return solver.solutions_per_board if self.is_solvable(board, goal=goal) else 0

    def obstruction(self, board: Board, *, goal: Board | None = None) -> int | None:
        """Return a parity check that proves `board` unsolvable. This requires no search.

        The check has a coefficient for each cell. No press changes the sum of the cells times their coefficients,
        modulo `states`, and that sum differs between `board` and every target.

        Parameters
        ----------
        board : int, str or array_like
            A packed integer whose highest digit is the top-left cell, text such as ``"010/111/010"``, or cells.
        goal : int, str or array_like, optional
            The board to reach. The default is the puzzle's target.

        Returns
        -------
        int or None
            The coefficients, packed like a board. None if `board` is solvable.

        Raises
        ------
        BoardError
            If `board` or `goal` cannot be parsed.
        LimitError
            If the puzzle is too large for its null space to be computed; see `from_buttons`.

        Examples
        --------
        >>> bin(Puzzle(1, 2, target="off").obstruction("10"))
        '0b11'
        """
        self._solver.check_null_space_size()
        if self.is_solvable(board, goal=goal):
            return None
        parity_checks = self._parity_checks if goal is None else self._goal_parity_checks
        return parity_checks.find_obstruction(read_problem(self._solver, board, goal).board)

    def closest(self, board: Board, *, goal: Board | None = None) -> Solution:
        """Return a solution that takes `board` to a reachable board with the fewest cells that differ from the goal.

        Among such boards, the one whose difference from the goal (cell minus goal cell, modulo `states`) has the
        smallest packed value is chosen, even if another requires fewer presses. `costs` and `reversible` do not affect
        that choice; they apply to the presses that reach it. For a solvable board, the result equals that of `solve`.

        Parameters
        ----------
        board : int, str or array_like
            A packed integer whose highest digit is the top-left cell, text such as ``"010/111/010"``, or cells.
        goal : int, str or array_like, optional
            The board to reach. The default is the puzzle's target.

        Returns
        -------
        Solution
            A minimum-cost solution whose `target` is the chosen board.

        Raises
        ------
        BoardError
            If `board` or `goal` cannot be parsed.
        LimitError
            If a proof exceeds the budget that `max_nullity` sets, or if `board` is unsolvable and either has over
            20,000 cells or belongs to a sparse puzzle that is too large for a null space.

        Examples
        --------
        "10" and "01" both have one incorrect cell, and "01" has the smaller packed value:

        >>> puzzle = Puzzle(1, 2, target="off")
        >>> solution = puzzle.closest("10")
        >>> puzzle.format(solution.target), solution.flips
        ('01', 1)
        """
        if solution := self.solve(board, goal=goal):
            return solution
        parity_checks = self._parity_checks if goal is None else self._goal_parity_checks
        problem = read_problem(self._solver, board, goal)
        return problem.add_goal(problem.call_solver(lambda _, difference: parity_checks.find_closest(difference)))

    def apply(self, board: Board, presses: PressesLike | None = None, *, buttons: Iterable[int] | None = None) -> int:
        """Return the board that results from applying `presses` or `buttons` to `board`.

        Parameters
        ----------
        board : int, str or array_like
            A packed integer whose highest digit is the top-left cell, text such as ``"010/111/010"``, or cells.
        presses : int, array_like or iterable of (int, int), optional
            A packed mask, ``(row, col)`` pairs, or an array of press counts (``bool`` with two states).
        buttons : iterable of int, optional
            Button indices, as in `Solution.buttons`. A repeated index is pressed repeatedly.

        Returns
        -------
        int
            The packed board.

        Raises
        ------
        BoardError
            If an argument cannot be parsed, or if a pressed button does not exist.
        TypeError
            Unless exactly one of `presses` and `buttons` is given, or if the form of `presses` is ambiguous.

        Examples
        --------
        >>> puzzle = Puzzle(3, 3, target="off")
        >>> puzzle.format(puzzle.apply(0, [(1, 1)])), puzzle.apply("010/111/010", buttons=[4])
        ('010/111/010', 0)
        """
        if (presses is None) == (buttons is None):
            raise TypeError("apply requires exactly one of presses and buttons=")
        solver = self._solver
        button_grid = solver.button_grid
        mask = read_presses(presses, button_grid) if buttons is None else read_buttons(buttons, button_grid)
        return solver.apply_mask(read_board(board, solver.grid), mask)

    def buttons_of(self, mask: Board) -> tuple[int, ...]:
        """Return the presses of `mask` as button indices, which are row indices of `matrix`.

        Parameters
        ----------
        mask : int, str or array_like
            The press count of each button, in any form of a board.

        Returns
        -------
        tuple of int
            The indices in ascending order, each repeated once for each forward press.

        Raises
        ------
        BoardError
            If `mask` cannot be parsed, or presses a button that does not exist.

        Examples
        --------
        >>> Puzzle(3, 3, target="off").buttons_of(0b100_010_000)
        (0, 4)
        """
        return tuple(self._solver.button_grid.iter_presses(read_board(mask, self._solver.button_grid)))

    def format(self, board: Board) -> str:
        """Return `board` as text, which every call accepts as a board.

        Parameters
        ----------
        board : int, str or array_like
            A packed integer whose highest digit is the top-left cell, text such as ``"010/111/010"``, or cells.

        Returns
        -------
        str
            The rows joined by "/", in the puzzle's `symbols` or else in digits.

        Raises
        ------
        BoardError
            If `board` cannot be parsed.

        Examples
        --------
        >>> Puzzle(2, 2, target="off").format(0b1000)
        '10/00'
        """
        return self._solver.grid.format_board(read_board(board, self._solver.grid))

    def to_svg(self, board: Board) -> str:
        """Render `board` as an SVG image.

        Parameters
        ----------
        board : int, str or array_like
            A packed integer whose highest digit is the top-left cell, text such as ``"010/111/010"``, or cells.

        Returns
        -------
        str
            An ``<svg>`` element that shows at most the top-left 48×48 cells.

        Raises
        ------
        BoardError
            If `board` cannot be parsed.

        Examples
        --------
        >>> Puzzle(3, 3, target="off").to_svg("010/111/010")[:4]
        '<svg'
        """
        from ._rendering import render_board, to_svg

        return to_svg(render_board(self._solver.notation, read_board(board, self._solver.grid)))

    @as_column_method
    def min_flips_many(
        self,
        boards: Any,
        *,
        goals: Any = None,
        out: "np.ndarray[Any, Any] | None" = None,
        threads: int | None = None,
        errors: ErrorMode = "raise",
    ) -> Any:
        """Return the minimum number of presses, or the minimum total cost, of each of `boards`.

        Parameters
        ----------
        boards : array_like, iterable, or a pandas, polars, Arrow or Dask column
            Packed integers, text or cells. The top-left cell is the highest bit (base-`states` digit) of an integer.
        goals : int or column, optional
            One packed goal for all boards, or a goal for each. The default is the puzzle's target.
        out : numpy.ndarray, optional
            An array of the result's dtype and shape to fill and return. It must not overlap `boards`, and cannot be
            combined with ``errors="coerce"``, a masked array or an iterator.
        threads : int, optional
            The maximum number of threads. The default depends on the available cores and the amount of work.
        errors : {"raise", "coerce"}, default "raise"
            Whether an invalid row raises or gives a missing result. A missing row always gives a missing result.

        Returns
        -------
        column
            Each minimum, or `IMPOSSIBLE` (-1), in the container type of `boards` (NumPy for an iterable). The dtype is
            ``int8`` if no mask costs more than 127, and otherwise ``int32``.

        Raises
        ------
        BoardError
            If a row cannot be parsed and `errors` is "raise". Its `index` identifies the row.
        LimitError
            If the proof exceeds the budget that `max_nullity` sets.

        Examples
        --------
        >>> import pandas as pd, polars as pl
        >>> puzzle = Puzzle(3, 3, target="off")
        >>> puzzle.min_flips_many([0b110_100_000, 0])
        array([1, 0], dtype=int8)
        >>> puzzle.min_flips_many(pd.Series(["110/100/000", None, "invalid"]), errors="coerce").tolist()
        [1, <NA>, <NA>]
        >>> frame = pl.DataFrame({"board": ["110/100/000", None]})
        >>> frame.with_columns(puzzle.min_flips_many(pl.col("board")))["flips"].to_list()
        [1, None]
        """
        if goals is None:
            return self._driver.run_operation(operation.MIN_FLIPS, (boards,), threads, errors, out)[0]
        return self._driver.run_operation(operation.MIN_FLIPS.with_goals(), (boards, goals), threads, errors, out)[0]

    @as_solutions_method
    def solve_many(
        self,
        boards: Any,
        *,
        goals: Any = None,
        minimal: bool = True,
        mask_format: MaskFormat = "auto",
        threads: int | None = None,
        errors: ErrorMode = "raise",
    ) -> Solutions[Any]:
        """Return the cost and the mask that `solve` gives for each of `boards`.

        Parameters
        ----------
        boards : array_like, iterable, or a pandas, polars, Arrow or Dask column
            Packed integers, text or cells. The top-left cell is the highest bit (base-`states` digit) of an integer.
        goals : int or column, optional
            One packed goal for all boards, or a goal for each. The default is the puzzle's target.
        minimal : bool, default True
            If False, return any solution of each board. That requires no search.
        mask_format : {"auto", "buttons"}, default "auto"
            "buttons" gives each mask as a list of button indices, as in `Solution.buttons`, at any board size.
        threads : int, optional
            The maximum number of threads. The default depends on the available cores and the amount of work.
        errors : {"raise", "coerce"}, default "raise"
            Whether an invalid row raises or gives a missing result. A missing row always gives a missing result.

        Returns
        -------
        Solutions
            The columns `flips`, as from `min_flips_many`, and `mask`, which is 0 for an unsolvable board. Masks are
            packed, with button 0 highest. In NumPy they are cells if `boards` is cells or if they exceed 64 bits.

        Raises
        ------
        BoardError
            If a row cannot be parsed and `errors` is "raise". Its `index` identifies the row.
        LimitError
            If a proof exceeds the budget, or if "auto" masks exceed 64 bits and the container is not NumPy.

        Examples
        --------
        >>> import pandas as pd, polars as pl
        >>> puzzle = Puzzle(3, 3, target="off")
        >>> flips, mask = puzzle.solve_many(pd.Series(["110/100/000"]))
        >>> flips.tolist(), mask.tolist() == [0b100_000_000]
        ([1], True)
        >>> pl.DataFrame({"board": ["110/100/000"]}).select(*puzzle.solve_many(pl.col("board"))).to_dicts()
        [{'flips': 1, 'mask': 256}]
        >>> puzzle.solve_many(pl.Series(["110/101/011"]), mask_format="buttons").mask.to_list()
        [[0, 8]]
        """
        solve = operation.SOLVE if minimal else operation.SOLVE_ANY
        return Solutions._make(self._find_masks(solve, boards, goals, mask_format, threads, errors))

    @as_bounded_solutions_method
    def solve_bounded_many(
        self,
        boards: Any,
        *,
        goals: Any = None,
        mask_format: MaskFormat = "auto",
        threads: int | None = None,
        errors: ErrorMode = "raise",
    ) -> BoundedSolutions[Any]:
        """Return the best solution that the budget finds for each of `boards`, with a lower bound on its minimum.

        Unlike `solve_many`, this does not raise if a proof exceeds the budget. For a board that `solve_many` solves,
        `flips` and `mask` equal its results.

        Parameters
        ----------
        boards : array_like, iterable, or a pandas, polars, Arrow or Dask column
            Packed integers, text or cells. The top-left cell is the highest bit (base-`states` digit) of an integer.
        goals : int or column, optional
            One packed goal for all boards, or a goal for each. The default is the puzzle's target.
        mask_format : {"auto", "buttons"}, default "auto"
            "buttons" gives each mask as a list of button indices, as in `Solution.buttons`, at any board size.
        threads : int, optional
            The maximum number of threads. The default depends on the available cores and the amount of work.
        errors : {"raise", "coerce"}, default "raise"
            Whether an invalid row raises or gives a missing result. A missing row always gives a missing result.

        Returns
        -------
        BoundedSolutions
            The columns `flips` and `mask`, in the form that `solve_many` returns, and `lower_bound`. The minimum is
            proven where `lower_bound` equals `flips`. Both are `IMPOSSIBLE` (-1) for an unsolvable board.

        Raises
        ------
        BoardError
            If a row cannot be parsed and `errors` is "raise". Its `index` identifies the row.
        LimitError
            If "auto" masks exceed 64 bits and the container is not NumPy, or if no solution of a board is found, which
            can happen only in a puzzle that is too large for dense elimination.

        Examples
        --------
        >>> result = Puzzle(39, 39, target="on", max_nullity=10).solve_bounded_many([0], mask_format="buttons")
        >>> bool(result.lower_bound[0] < result.flips[0] == len(result.mask[0]))
        True
        """
        fields = self._find_masks(operation.SOLVE_BOUNDED, boards, goals, mask_format, threads, errors)
        return BoundedSolutions._make(fields)

    @as_column_method
    def best_moves_many(
        self,
        boards: Any,
        *,
        goals: Any = None,
        mask_format: MaskFormat = "auto",
        threads: int | None = None,
        errors: ErrorMode = "raise",
    ) -> Any:
        """Return the mask that `best_moves` gives for each of `boards`.

        Parameters
        ----------
        boards : array_like, iterable, or a pandas, polars, Arrow or Dask column
            Packed integers, text or cells. The top-left cell is the highest bit (base-`states` digit) of an integer.
        goals : int or column, optional
            One packed goal for all boards, or a goal for each. The default is the puzzle's target.
        mask_format : {"auto", "buttons"}, default "auto"
            "buttons" gives each mask as a list of button indices, as in `Solution.buttons`, at any board size.
        threads : int, optional
            The maximum number of threads. The default depends on the available cores and the amount of work.
        errors : {"raise", "coerce"}, default "raise"
            Whether an invalid row raises or gives a missing result. A missing row always gives a missing result.

        Returns
        -------
        column
            The masks, in the form that `solve_many` returns. A solved or unsolvable board has 0, or an empty list.

        Raises
        ------
        BoardError
            If a row cannot be parsed and `errors` is "raise". Its `index` identifies the row.
        LimitError
            If a proof exceeds the budget, or if "auto" masks exceed 64 bits and the container is not NumPy.

        Examples
        --------
        >>> import pandas as pd, polars as pl
        >>> puzzle = Puzzle(1, 2, target="off")
        >>> puzzle.best_moves_many(pd.Series(["11", "10"])).tolist()
        [3, 0]
        >>> pl.DataFrame({"board": ["11"]}).select(puzzle.best_moves_many(pl.col("board"))).to_dicts()
        [{'moves': 3}]
        """
        return self._find_masks(operation.BEST_MOVES, boards, goals, mask_format, threads, errors)[0]

    def _find_masks(
        self, search: Operation, boards: Any, goals: Any, mask_format: str, threads: int | None, errors: str
    ) -> list[Any]:
        """Return the fields of `search` for `boards` and the optional `goals`, with masks in `mask_format`."""
        if mask_format != "auto":
            search = search.with_mask_format(mask_format)
        if goals is None:
            return self._driver.run_operation(search, (boards,), threads, errors)
        return self._driver.run_operation(search.with_goals(), (boards, goals), threads, errors)

    @as_column_method
    def apply_many(
        self,
        boards: Any,
        masks: Any = None,
        *,
        buttons: Any = None,
        press_lists: Any = None,
        threads: int | None = None,
        errors: ErrorMode = "raise",
    ) -> Any:
        """Return the boards that result from applying `masks`, `buttons` or `press_lists` to `boards`.

        Parameters
        ----------
        boards : array_like, iterable, or a pandas, polars, Arrow or Dask column
            Packed integers, text or cells. The top-left cell is the highest bit (base-`states` digit) of an integer.
        masks : int or column, optional
            One packed mask for all boards, or a mask for each in any form of a board.
        buttons : int or column, optional
            One button index for all boards, or an index for each.
        press_lists : column, optional
            A list for each board, of button indices or of ``(row, col)`` pairs. The lists may differ in length. A press
            of a button that does not exist makes its row invalid.
        threads : int, optional
            The maximum number of threads. The default depends on the available cores and the amount of work.
        errors : {"raise", "coerce"}, default "raise"
            Whether an invalid row raises or gives a missing result. A missing row always gives a missing result.

        Returns
        -------
        column
            Packed boards, in the container type of `boards`. In NumPy they are cells if `boards` is cells or if they
            exceed 64 bits. In other containers, boards that exceed 64 bits are text, as from `format_many`.

        Raises
        ------
        BoardError
            If a row cannot be parsed and `errors` is "raise". Its `index` identifies the row.
        TypeError
            Unless exactly one of `masks`, `buttons` and `press_lists` is given.

        Examples
        --------
        >>> import pandas as pd, polars as pl
        >>> puzzle = Puzzle(1, 3, target="off")
        >>> puzzle.apply_many(pd.Series(["110", "111"]), 0b100).tolist()
        [0, 1]
        >>> frame = pl.DataFrame({"board": ["110", "111"], "action": [0, 1]})
        >>> frame.select(puzzle.apply_many(pl.col("board"), buttons=pl.col("action")))["board"].to_list()
        [0, 0]
        >>> puzzle.apply_many(["001", "110"], press_lists=[[0, 1], [(0, 0)]]).tolist()
        [0, 0]
        """
        if (masks is not None) + (buttons is not None) + (press_lists is not None) != 1:
            raise TypeError("apply_many requires exactly one of masks, buttons= and press_lists=")
        if masks is not None:
            return self._driver.run_operation(operation.APPLY_MASKS, (boards, masks), threads, errors)[0]
        if buttons is not None:
            return self._driver.run_operation(operation.APPLY_BUTTONS, (boards, buttons), threads, errors)[0]
        return self._driver.run_operation(operation.APPLY_PRESS_LISTS, (boards, press_lists), threads, errors)[0]

    @as_column_method
    def canonicalize_many(self, boards: Any, *, threads: int | None = None, errors: ErrorMode = "raise") -> Any:
        """Return the image with the smallest packed value of each of `boards`, under the puzzle's symmetries.

        The symmetries are the rotations, reflections and shifts that preserve the rules, the costs and the target, as
        in ``random(distinct="symmetry")``. Two boards have the same result exactly if a symmetry maps one to the other.

        Parameters
        ----------
        boards : array_like, iterable, or a pandas, polars, Arrow or Dask column
            Packed integers, text or cells. The top-left cell is the highest bit (base-`states` digit) of an integer.
        threads : int, optional
            The maximum number of threads. The default depends on the available cores and the amount of work.
        errors : {"raise", "coerce"}, default "raise"
            Whether an invalid row raises or gives a missing result. A missing row always gives a missing result.

        Returns
        -------
        column
            The boards, in the form that `apply_many` returns.

        Raises
        ------
        BoardError
            If a row cannot be parsed and `errors` is "raise". Its `index` identifies the row.
        LimitError
            If the table of symmetries exceeds its limit.

        Examples
        --------
        >>> puzzle = Puzzle(3, 3, target="off")
        >>> puzzle.format_many(puzzle.canonicalize_many(["110/000/000", "001/001/000"])).tolist()
        ['000/000/011', '000/000/011']
        """
        return self._driver.run_operation(operation.CANONICALIZE, (boards,), threads, errors)[0]

    @as_column_method
    def format_many(self, boards: Any, *, threads: int | None = None, errors: ErrorMode = "raise") -> Any:
        """Return the text that `format` gives for each of `boards`.

        Parameters
        ----------
        boards : array_like, iterable, or a pandas, polars, Arrow or Dask column
            Packed integers, text or cells. The top-left cell is the highest bit (base-`states` digit) of an integer.
        threads : int, optional
            The maximum number of threads. The default depends on the available cores and the amount of work.
        errors : {"raise", "coerce"}, default "raise"
            Whether an invalid row raises or gives a missing result. A missing row always gives a missing result.

        Returns
        -------
        column
            Strings, in the container type of `boards` (NumPy for an iterable).

        Raises
        ------
        BoardError
            If a row cannot be parsed and `errors` is "raise". Its `index` identifies the row.

        Examples
        --------
        >>> import polars as pl
        >>> Puzzle(2, 2, target="off").format_many(pl.Series([0b1000, None])).to_list()
        ['10/00', None]
        """
        return self._driver.run_operation(operation.FORMAT, (boards,), threads, errors)[0]

    @as_column_method
    def validate_many(self, boards: Any, *, threads: int | None = None) -> Any:
        """Return the reason why each of `boards` is invalid. This requires no search.

        Parameters
        ----------
        boards : array_like, iterable, or a pandas, polars, Arrow or Dask column
            Packed integers, text or cells. The top-left cell is the highest bit (base-`states` digit) of an integer.
        threads : int, optional
            The maximum number of threads. The default depends on the available cores and the amount of work.

        Returns
        -------
        column
            Strings, in the container type of `boards` (a masked object array for NumPy or an iterable). A row has the
            `BoardError.reason` of its board, and is missing if the board is valid or missing. Unsolvable is valid.

        Raises
        ------
        BoardError
            If the whole column is invalid: it has the wrong shape, or holds 0/1 text that was parsed as numbers.

        Examples
        --------
        >>> Puzzle(2, 2, target="off").validate_many(["10/00", 16]).tolist()
        [None, 'a packed 2x2 board must be from 0 to 2**4 - 1: 16']
        """
        return self._driver.run_operation(operation.VALIDATE, (boards,), threads)[0]

    @as_column_method
    def pack(self, boards: Any, *, threads: int | None = None, errors: ErrorMode = "raise") -> Any:
        """Convert each of `boards` to a packed integer.

        Parameters
        ----------
        boards : array_like, iterable, or a pandas, polars, Arrow or Dask column
            Packed integers, text or cells. The top-left cell is the highest bit (base-`states` digit) of an integer.
        threads : int, optional
            The maximum number of threads. The default depends on the available cores and the amount of work.
        errors : {"raise", "coerce"}, default "raise"
            Whether an invalid row raises or gives a missing result. A missing row always gives a missing result.

        Returns
        -------
        column
            The narrowest of ``uint16``, ``uint32`` and ``uint64`` that fits a board, in the container type of `boards`.

        Raises
        ------
        BoardError
            If a row cannot be parsed and `errors` is "raise". Its `index` identifies the row.
        LimitError
            If a board exceeds 64 bits.

        Examples
        --------
        >>> import pandas as pd, polars as pl
        >>> puzzle = Puzzle(2, 2, target="off")
        >>> puzzle.pack(pd.Series(["10/00", "00/01"])).tolist(), puzzle.pack(pl.Series(["10/00", None])).to_list()
        ([8, 1], [8, None])
        """
        if not self._solver.grid.fits_uint64:
            raise LimitError(f"a {self._solver.grid} board does not pack into 64 bits; keep the boards as cells")
        return self._driver.run_operation(operation.PACK, (boards,), threads, errors)[0]

    def unpack(self, packed: Boards) -> Array:
        """Convert each board in `packed` to an array of cells.

        Parameters
        ----------
        packed : array_like, iterable, or a pandas, polars or Arrow column
            Packed integers, text or cells. The top-left cell is the highest bit (base-`states` digit) of an integer.

        Returns
        -------
        numpy.ndarray
            The cells, of shape ``(N, rows, cols)``. The dtype is ``bool`` with two states, and otherwise ``uint8``.
            The array is masked if a row is missing.

        Raises
        ------
        BoardError
            If a row cannot be parsed.

        Examples
        --------
        >>> import pandas as pd, polars as pl
        >>> puzzle = Puzzle(1, 2, target="off")
        >>> puzzle.unpack(pd.Series([0b10])).tolist(), puzzle.unpack(pl.Series([0b01])).tolist()
        ([[[True, False]]], [[[False, True]]])
        """
        cells: Array = self._driver.run_operation(Operation(("board",), cell_shape=self.shape), (packed,))[0]
        return cells

    def unpack_masks(self, masks: Boards) -> Array:
        """Convert each of `masks` to an array of press counts.

        Parameters
        ----------
        masks : array_like, iterable, or a pandas, polars or Arrow column
            Packed integers, text or cells. Button 0 is the highest bit (base-`states` digit) of an integer.

        Returns
        -------
        numpy.ndarray
            One array in the shape of the buttons for each mask: ``bool`` with two states, and otherwise ``uint8``.
            The array is masked if a row is missing.

        Raises
        ------
        BoardError
            If a row cannot be parsed.

        Examples
        --------
        >>> import pandas as pd, polars as pl
        >>> puzzle = Puzzle.from_matrix([[1, 0], [1, 1], [0, 1]], target="off")
        >>> puzzle.unpack_masks(pd.Series([0b100])).tolist(), puzzle.unpack_masks(pl.Series([0b001])).tolist()
        ([[[True, False, False]]], [[[False, False, True]]])
        """
        unpack = Operation(("mask",), has_mask_input=True, cell_shape=self._solver.button_grid.shape)
        cells: Array = self._driver.run_operation(unpack, (masks,))[0]
        return cells

    def distribution(self) -> tuple[int, ...]:
        """Count the solvable boards by their `min_flips`.

        Returns
        -------
        tuple of int
            Item ``k`` is the number of boards whose minimum is ``k``. The last index is the worst case.

        Raises
        ------
        LimitError
            If there are too many boards or total costs to count. In general, the limit is ``2**30`` solvable boards.

        Examples
        --------
        >>> Puzzle(4, 4, target="either").distribution()
        (2, 32, 228, 880, 1562, 1136, 256)
        """
        return self._distribution.board_counts

    def random(
        self,
        count: int,
        *,
        flips: int | None = None,
        seed: "int | np.random.Generator | None" = None,
        distinct: bool | Literal["symmetry"] = False,
    ) -> Array:
        """Draw solvable boards uniformly at random.

        Parameters
        ----------
        count : int
            The number of boards.
        flips : int, optional
            Draw only boards whose `min_flips` equals this value.
        seed : int or numpy.random.Generator, optional
            The same seed, arguments and versions of flipfast and NumPy give the same boards on every backend.
        distinct : bool or "symmetry", default False
            If True, no board repeats. "symmetry" also excludes rotations, reflections and shifts that preserve
            the rules and the target.

        Returns
        -------
        numpy.ndarray
            Packed boards if they fit 64 bits, and otherwise cells of shape ``(count, rows, cols)``.

        Raises
        ------
        ValueError
            If too few boards satisfy `flips` and `distinct`.
        LimitError
            If such boards are too rare to find by sampling, or if a proof or the symmetry table exceeds its limit.

        Examples
        --------
        >>> puzzle = Puzzle(5, 5, target="off")
        >>> puzzle.min_flips_many(puzzle.random(3, flips=7, seed=1)).tolist()
        [7, 7, 7]
        """
        from ._generate import draw_boards

        return draw_boards(self._distribution, self._driver, count, flips, seed, distinct)

    def __getstate__(self) -> dict[str, Any]:
        """Return the rules in the versioned pickle format."""
        from ._model.pickles import pickle_rules

        return pickle_rules(self._solver.rules)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore the rules from `state`, as pickled by any release."""
        from ._model.pickles import unpickle_rules

        vars(self)["_solver"] = make_solver(unpickle_rules(state))

    def __setattr__(self, name: str, value: object = None) -> None:
        """Raise AttributeError, because a puzzle is immutable."""
        raise AttributeError("a Puzzle is immutable")

    __delattr__ = __setattr__

    def __eq__(self, other: object) -> bool:
        """Return whether `other` is a puzzle with the same rules."""
        if not isinstance(other, Puzzle):
            return NotImplemented
        return self._solver.rules == other._solver.rules

    def __hash__(self) -> int:
        """Return the hash of the rules."""
        return hash(self._solver.rules)

    def __repr__(self) -> str:
        """Return a description in the form of a constructor call."""
        from ._io.definitions.json import format_repr

        return format_repr(self._solver.rules)
