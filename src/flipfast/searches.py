"""The classic search algorithms for the 4×4 Flip Game, which use no precomputed results.

Each returns the same value as `flipfast.min_flips`, which is much faster.

Examples
--------
>>> from flipfast import searches
>>> searches.enumerate_masks(0x9D98), searches.backtrack(0x9D98), searches.chase_rows(0x9D98)
(4, 4, 4)
"""

from ._io.board import read_board
from ._kernels import ACTIVE_BACKEND
from ._model.grid import Grid
from ._model.toggles import compute_grid_effects
from ._types import Board

__all__ = ["backtrack", "chase_rows", "enumerate_masks"]

_GRID = Grid(4, 4)
_EFFECTS = compute_grid_effects(4, 4, "cross", wrap=(False, False))


def enumerate_masks(board: Board) -> int | None:
    """Solve `board` by evaluating all ``2**16`` masks.

    Parameters
    ----------
    board : int, str or array_like
        A packed integer whose highest bit is the top-left cell, text such as ``"bwwb/bbwb/bwwb/bwww"``, or cells.

    Returns
    -------
    int or None
        The minimum number of presses that makes every cell one colour, or None if no solution exists.

    Raises
    ------
    BoardError
        If `board` cannot be parsed as a 4×4 board.

    Examples
    --------
    >>> from flipfast import searches
    >>> searches.enumerate_masks("bwwb/bbwb/bwwb/bwww")
    4
    """
    return ACTIVE_BACKEND.enumerate_masks(read_board(board, _GRID), _EFFECTS)


def backtrack(board: Board) -> int | None:
    """Solve `board` by depth-first search, pruning branches that cannot improve on the best solution found.

    Parameters
    ----------
    board : int, str or array_like
        A packed integer whose highest bit is the top-left cell, text such as ``"bwwb/bbwb/bwwb/bwww"``, or cells.

    Returns
    -------
    int or None
        The minimum number of presses that makes every cell one colour, or None if no solution exists.

    Raises
    ------
    BoardError
        If `board` cannot be parsed as a 4×4 board.

    Examples
    --------
    >>> from flipfast import searches
    >>> searches.backtrack("bwwb/bbwb/bwwb/bwww")
    4
    """
    return ACTIVE_BACKEND.backtrack(read_board(board, _GRID), _EFFECTS)


def chase_rows(board: Board) -> int | None:
    """Solve `board` by trying the 16 first-row masks for each colour. Each row determines the presses of the next.

    Parameters
    ----------
    board : int, str or array_like
        A packed integer whose highest bit is the top-left cell, text such as ``"bwwb/bbwb/bwwb/bwww"``, or cells.

    Returns
    -------
    int or None
        The minimum number of presses that makes every cell one colour, or None if no solution exists.

    Raises
    ------
    BoardError
        If `board` cannot be parsed as a 4×4 board.

    Examples
    --------
    >>> from flipfast import searches
    >>> searches.chase_rows("bwwb/bbwb/bwwb/bwww")
    4
    """
    return ACTIVE_BACKEND.chase_rows(read_board(board, _GRID), _EFFECTS)
