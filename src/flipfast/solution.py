"""The result types: `Solution` for one board, and `Solutions` and `BoundedSolutions` for many."""

from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

from ._model.grid import Notation

T = TypeVar("T")

_MAX_REPR_PRESSES = 32


class Solution:
    """An immutable set of presses that takes a board to a target.

    `Puzzle.solve`, `Puzzle.solutions` and `Puzzle.closest` create instances; the constructor is internal.
    ``str(solution)`` is the board with each press in parentheses, and a notebook displays `to_svg`.

    Examples
    --------
    >>> print(Puzzle(3, 3, target="off").solve("010/111/010"))
     0  1  0
     1 (1) 1
     0  1  0
    """

    # The kernel in one_board.pxi assigns these slots too, without calling `__init__`.
    __slots__ = ("_board", "_flips", "_mask", "_minimal", "_notation", "_target")

    def __init__(self, notation: Notation, board: int, mask: int, target: int, minimal: bool) -> None:
        self._notation = notation
        self._board = board
        self._mask = mask
        self._target = target
        self._minimal = minimal
        self._flips = notation.compute_cost(mask)

    def _get_init_arguments(self) -> tuple[Notation, int, int, int, bool]:
        return self._notation, self._board, self._mask, self._target, self._minimal

    @property
    def board(self) -> int:
        """The board before the presses.

        Returns
        -------
        int
            The packed board, with the top-left cell as its highest digit.

        Examples
        --------
        >>> bin(Puzzle(1, 3, target="off").solve("110").board)
        '0b110'
        """
        return self._board

    @property
    def mask(self) -> int:
        """The number of forward presses of each button.

        Returns
        -------
        int
            The packed mask, with button 0 as its highest base-`states` digit.

        Examples
        --------
        >>> bin(Puzzle(1, 3, target="off").solve("110").mask)
        '0b100'
        """
        return self._mask

    @property
    def target(self) -> int:
        """The board after the presses.

        Returns
        -------
        int
            The packed board. From `Puzzle.closest`, it may differ from the puzzle's target.

        Examples
        --------
        >>> bin(Puzzle(1, 3, target="on").solve("001").target)
        '0b111'
        """
        return self._target

    @property
    def minimal(self) -> bool:
        """Whether the solution is proven to have the minimum cost.

        Returns
        -------
        bool
            False does not imply that a solution of lower cost exists.

        Examples
        --------
        >>> Puzzle(3, 3, target="off").solve("010/111/010").minimal
        True
        """
        return self._minimal

    @property
    def flips(self) -> int:
        """The number of presses, or their total cost if the puzzle has `costs`.

        Returns
        -------
        int
            In a reversible puzzle, each button counts in the direction that requires fewer presses.

        Examples
        --------
        >>> Puzzle(1, 2, target="off", costs=[5, 3]).solve("11").flips
        3
        """
        return self._flips

    @property
    def presses(self) -> tuple[tuple[int, int], ...]:
        """The position of each forward press, in reading order.

        Returns
        -------
        tuple of (int, int)
            Zero-based ``(row, col)`` pairs. A button that is pressed twice appears twice.

        Examples
        --------
        >>> Puzzle(1, 3, target="off", states=3).solve("110").presses
        ((0, 0), (0, 0))
        """
        button_grid = self._notation.button_grid
        return tuple(divmod(index, button_grid.col_count) for index in button_grid.iter_presses(self.mask))

    @property
    def buttons(self) -> tuple[int, ...]:
        """The button index of each forward press, in ascending order.

        Returns
        -------
        tuple of int
            Row indices of `Puzzle.matrix`; on a grid, ``row * cols + col``. Repeated presses repeat the index.

        Examples
        --------
        >>> Puzzle(3, 3, target="off").solve("010/111/010").buttons
        (4,)
        """
        return tuple(self._notation.button_grid.iter_presses(self.mask))

    @property
    def turns(self) -> tuple[tuple[int, int, int], ...]:
        """The position and the signed press count of each pressed button, in reading order.

        Returns
        -------
        tuple of (int, int, int)
            ``(row, col, amount)``. In a reversible puzzle, ``amount`` is negative if fewer backward presses suffice.

        Examples
        --------
        >>> Puzzle(1, 3, target="off", states=3, reversible=True).solve("110").turns
        ((0, 0, -1),)
        """
        _, button_grid, costs = self._notation
        amounts = costs.signed_amounts
        digits = button_grid.to_digits(self.mask)
        return tuple(
            (*divmod(index, button_grid.col_count), amounts[digit]) for index, digit in enumerate(digits) if digit
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the solution as JSON values.

        Returns
        -------
        dict
            The keys "board", "flips", "presses" and "target"; "turns" if the puzzle is reversible; and "minimal" only
            if it is False. Boards are text, because JavaScript rounds large integers.

        Examples
        --------
        >>> Puzzle(3, 3, target="off").solve("010/111/010").to_dict()
        {'board': '010/111/010', 'flips': 1, 'presses': [[1, 1]], 'target': '000/000/000'}
        """
        grid = self._notation.grid
        presses = list(map(list, self.presses))
        record = {"board": grid.format_board(self.board), "flips": self.flips, "presses": presses}
        if self._notation.costs.is_reversible:
            record["turns"] = list(map(list, self.turns))
        return record | {"target": grid.format_board(self.target)} | ({} if self.minimal else {"minimal": False})

    def to_svg(self) -> str:
        """Render the board as an SVG image with a dot on each press.

        Returns
        -------
        str
            An ``<svg>`` element that shows at most the top-left 48×48 cells, with `flips` in its caption.

        Examples
        --------
        >>> "<title>1 press</title>" in Puzzle(3, 3, target="off").solve("010/111/010").to_svg()
        True
        """
        from . import _rendering

        caption = _rendering.format_caption(self.flips, self.minimal, self._notation.costs)
        return _rendering.to_svg(_rendering.render_board(self._notation, self._board, self._mask, caption))

    _repr_svg_ = to_svg

    def __getstate__(self) -> dict[str, Any]:
        """Return the fields in the versioned pickle format."""
        from ._model.pickles import pickle_solution

        return pickle_solution(self._get_init_arguments())

    def __setstate__(self, state: Any) -> None:
        """Restore the fields from `state`, as pickled by any release."""
        from ._model.pickles import unpickle_solution

        Solution.__init__(self, *unpickle_solution(state))

    def __eq__(self, other: object) -> bool:
        """Return whether `other` is a solution with the same notation, board, mask, target and `minimal`."""
        if not isinstance(other, Solution):
            return NotImplemented
        return self._get_init_arguments() == other._get_init_arguments()

    def __hash__(self) -> int:
        """Return the hash of `board` and `mask`."""
        return hash((self._board, self._mask))

    def __repr__(self) -> str:
        """Return `flips`, `minimal` and, if there are at most 32, `presses`."""
        first_presses = list(islice(self._notation.button_grid.iter_presses(self.mask), _MAX_REPR_PRESSES + 1))
        presses = f", presses={self.presses}" if len(first_presses) <= _MAX_REPR_PRESSES else ""
        return f"Solution(flips={self.flips}{presses}, minimal={self.minimal})"

    def __str__(self) -> str:
        """Return the board as rows of text, with each press in parentheses."""
        from ._rendering import render_text

        return render_text(self._notation, self._board, self._mask)


class Solutions(NamedTuple, Generic[T]):
    """The named tuple that `Puzzle.solve_many` returns. Each field has the container type of the input boards.

    Attributes
    ----------
    flips : column
        The number of presses or total cost of each solution, or `IMPOSSIBLE` (-1).
    mask : column
        The mask of each solution, or 0 for an unsolvable board. Button 0 is the highest digit of a packed mask.
        With ``mask_format="buttons"``, each mask is a list of button indices.

    Examples
    --------
    >>> Puzzle(1, 2, target="off").solve_many(["11", "10"])
    Solutions(flips=array([ 1, -1], dtype=int8), mask=array([1, 0], dtype=uint16))
    """

    flips: T
    mask: T


class BoundedSolutions(NamedTuple, Generic[T]):
    """The named tuple that `Puzzle.solve_bounded_many` returns. Each field has the container type of the input boards.

    Attributes
    ----------
    flips : column
        The number of presses or total cost of each mask, or `IMPOSSIBLE` (-1).
    mask : column
        A solution of each board, in the form of `Solutions.mask`.
    lower_bound : column
        A proven lower bound on the cost of every solution, or `IMPOSSIBLE` (-1). Where it equals `flips`, `flips` is
        the minimum.

    Examples
    --------
    >>> result = Puzzle(1, 2, target="off").solve_bounded_many(["11", "10"])
    >>> result.flips.tolist(), result.lower_bound.tolist()
    ([1, -1], [1, -1])
    """

    flips: T
    mask: T
    lower_bound: T
