"""Checks the SQL functions of `register_duckdb_functions` against the calls on one board."""

import duckdb
import pyarrow as pa
import pytest

from flipfast import FLIP_GAME, Puzzle, register_duckdb_functions


@pytest.fixture
def connection():
    with duckdb.connect() as connection:
        yield connection


def get_expected_row(puzzle, board):
    if board is None:
        return None, None, None
    solution = puzzle.solve(board)
    flips, buttons = (solution.flips, list(solution.buttons)) if solution else (-1, [])
    return flips, {"flips": flips, "buttons": buttons}, None


@pytest.mark.parametrize(
    ("side", "sql_type"), [(5, "VARCHAR"), (5, "INTEGER"), (8, "UBIGINT"), (9, "VARCHAR"), (9, "HUGEINT")]
)
def test_sql_functions_equal_the_calls_on_one_board(connection, side, sql_type):
    puzzle = Puzzle(side, side, target="off")
    boards = [0, 1, None, *(puzzle.apply(0, buttons=[0, button]) for button in range(side * side))]
    format_board = puzzle.format if sql_type == "VARCHAR" else str
    texts = [None if board is None else format_board(board) for board in boards]
    connection.register("texts", pa.table({"text": texts * 100}))  # A DuckDB vector has only 2,048 rows.
    register_duckdb_functions(connection, puzzle, prefix="lights_")
    rows = connection.sql(
        "SELECT lights_min_flips(board), lights_solve(board), lights_validate_board(board) "
        f"FROM (SELECT text::{sql_type} AS board FROM texts)"
    ).fetchall()
    assert rows == [get_expected_row(puzzle, board) for board in boards] * 100


def test_sql_functions_accept_literals(connection):
    register_duckdb_functions(connection)
    rows = connection.sql("SELECT min_flips(40344), solve('bwwb/bbwb/bwwb/bwww'), validate_board(NULL)").fetchall()
    assert rows == [get_expected_row(FLIP_GAME, 40344)]


def test_validate_board_identifies_the_rows_for_which_min_flips_raises(connection):
    register_duckdb_functions(connection)
    connection.sql("CREATE TABLE levels AS FROM (VALUES (0), (-5)) AS boards(board)")
    with pytest.raises(duckdb.Error, match="must be from 0 to 2"):
        connection.sql("SELECT min_flips(board) FROM levels").fetchall()
    reasons = connection.sql("SELECT validate_board(board) FROM levels").fetchall()
    assert reasons == [(None,), ("a packed 4x4 board must be from 0 to 2**16 - 1: -5",)]
    assert connection.sql("SELECT min_flips(board) FROM levels WHERE validate_board(board) IS NULL").fetchall() == [
        (0,)
    ]


def test_register_duckdb_functions_rejects_prefix_passed_as_puzzle(connection):
    with pytest.raises(TypeError, match="puzzle must be a Puzzle, not str"):
        register_duckdb_functions(connection, "lights_")
