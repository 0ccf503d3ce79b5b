"""Exact solver for the Flip Game (POJ 1753) and the Lights Out family.

`Puzzle` defines a puzzle and solves its boards. The functions `min_flips`, `solve`, `min_flips_many` and `solve_many`
are the methods of `FLIP_GAME`. The examples in all docstrings assume ``from flipfast import Puzzle``.

Attributes
----------
FLIP_GAME : Puzzle
    ``Puzzle(4, 4, target="either")``, in which a board of either colour is solved.
IMPOSSIBLE : int
    -1, the minimum that a call on many boards returns for an impossible board.

Examples
--------
>>> import flipfast
>>> flipfast.min_flips("bwwb/bbwb/bwwb/bwww")
4
>>> flipfast.min_flips_many([0x9D98, 0xA0D9]).tolist()
[4, -1]
>>> flipfast.Puzzle(3, 3, target="off").solve("010/111/010").presses
((1, 1),)
"""

from typing import TYPE_CHECKING, Any

from . import searches
from ._kernels import backend
from ._linalg.outputs import IMPOSSIBLE
from .errors import BoardError, LimitError
from .puzzle import Puzzle
from .solution import BoundedSolutions, Solution, Solutions

__version__ = "0.4.0"

FLIP_GAME = Puzzle(4, 4, target="either")

if TYPE_CHECKING:  # Editors read the docstrings from these definitions.
    min_flips = FLIP_GAME.min_flips
    solve = FLIP_GAME.solve
else:  # Bypass the `Puzzle` methods, because one more Python call takes longer than solving the board.
    min_flips = FLIP_GAME._one_board.min_flips
    solve = FLIP_GAME._one_board.solve
    min_flips.__func__.__doc__ = Puzzle.min_flips.__doc__
    solve.__func__.__doc__ = Puzzle.solve.__doc__
min_flips_many = FLIP_GAME.min_flips_many
solve_many = FLIP_GAME.solve_many


def register_duckdb_functions(connection: Any, puzzle: Puzzle = FLIP_GAME, *, prefix: str = "") -> None:
    """Register the SQL functions ``min_flips``, ``solve`` and ``validate_board`` of `puzzle` with DuckDB.

    Each takes one board, as text or as a packed integer, and gives NULL for a missing board. They require pyarrow.

    - ``min_flips(board)`` is the minimum as an ``INTEGER``, or -1 for an impossible board.
    - ``solve(board)`` is a ``STRUCT(flips INTEGER, buttons INTEGER[])``. An impossible board has -1 and an empty list.
    - ``validate_board(board)`` is NULL for a valid board, and otherwise the reason why the board is invalid.

    Parameters
    ----------
    connection : duckdb.DuckDBPyConnection
        The connection on which to create the functions.
    puzzle : Puzzle, default FLIP_GAME
        The puzzle whose boards the functions solve.
    prefix : str, default ""
        Text that precedes each function's name, so that one connection can serve several puzzles.

    Returns
    -------
    None

    Raises
    ------
    TypeError
        If `puzzle` is not a `Puzzle`.
    duckdb.Error
        If `connection` already has a function with one of the names.

    Examples
    --------
    >>> import duckdb, flipfast
    >>> connection = duckdb.connect()
    >>> flipfast.register_duckdb_functions(connection, flipfast.Puzzle(3, 3, target="off"))
    >>> connection.sql("SELECT solve('010/111/010'), min_flips(0)").fetchall()
    [({'flips': 1, 'buttons': [4]}, 0)]
    """
    from ._io.libraries.duckdb import register_functions

    if not isinstance(puzzle, Puzzle):
        raise TypeError(f"puzzle must be a Puzzle, not {type(puzzle).__name__}")
    register_functions(connection, puzzle, prefix)


__all__ = [
    "FLIP_GAME",
    "IMPOSSIBLE",
    "BoardError",
    "BoundedSolutions",
    "LimitError",
    "Puzzle",
    "Solution",
    "Solutions",
    "backend",
    "min_flips",
    "min_flips_many",
    "register_duckdb_functions",
    "searches",
    "solve",
    "solve_many",
]
