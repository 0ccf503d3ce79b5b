"""The pickled state of puzzles and solutions: a versioned dict of built-in values.

Pickles of every release must load in all later releases, so a key is never renamed or given a new meaning.
"""

import reprlib
from typing import Any

from .._linalg.costs import Costs
from .grid import ButtonGrid, GraphGrid, Grid, MatrixGrid, Notation
from .matrix_rows import MatrixRows, SparseRows, from_dense_rows, to_dense_rows
from .rules import Rules

# A pickle uses the lowest format version that can represent it, so that older releases can load it.
_COSTS_VERSION = 2
_SPARSE_VERSION = 3  # Adds the key "sparse_matrix", for a matrix that exceeds the limits of dense elimination.

SolutionFields = tuple[Notation, int, int, int, bool]  # (notation, board, mask, target, minimal)


def pickle_rules(rules: Rules) -> dict[str, Any]:
    return {
        **_pickle_notation(Notation(rules.grid, rules.button_grid, rules.costs)),
        "toggle": rules.toggle,
        "wrap": rules.wrap,
        **_pickle_matrix(rules),
        "target": rules.target,
        "either": rules.is_either_target,
        "max_nullity": rules.max_nullity,
        "is_graph": rules.is_graph,
    }


def _pickle_matrix(rules: Rules) -> dict[str, Any]:
    rows = rules.matrix_rows
    if isinstance(rows, SparseRows) and not rules.can_compute_null_space:
        arrays = {"row_starts": rows.row_starts, "columns": rows.columns, "values": rows.values}
        return {"version": _SPARSE_VERSION, "sparse_matrix": arrays}
    return {"matrix": rows and to_dense_rows(rows, rules.grid)}


def unpickle_rules(state: dict[str, Any]) -> Rules:
    if "version" not in state:
        state = _convert_unversioned_state(state)
    grid, button_grid, costs = _unpickle_notation(state)
    rows: MatrixRows | None
    if arrays := state.get("sparse_matrix"):
        rows = SparseRows(arrays["row_starts"], arrays["columns"], arrays["values"])
    else:
        rows = state["matrix"] and from_dense_rows(state["matrix"], grid)
    if rows is not None:
        grid = GraphGrid(*grid) if state["is_graph"] else MatrixGrid(*grid)
    return Rules(
        grid,
        button_grid,
        state["toggle"],
        state["wrap"],
        rows,
        state["target"],
        state["either"],
        state["max_nullity"],
        costs,
    )


def _convert_unversioned_state(state: dict[str, Any]) -> dict[str, Any]:
    """Convert a 0.1.0 `state`, which has a button on each cell, one `wrap` flag, and matrix rows in reverse order."""
    effects = state["effects"]
    converted_fields = {"wrap": (state["wrap"],) * 2, "matrix": effects and effects[::-1], "is_graph": False}
    return state | _pickle_notation(_make_unversioned_notation(state["grid"])) | converted_fields


def _make_unversioned_notation(grid_fields: tuple[Any, ...]) -> Notation:
    grid = Grid(*grid_fields)
    return Notation(grid, ButtonGrid(*grid.shape), Costs())


def pickle_solution(fields: SolutionFields) -> dict[str, Any]:
    notation, board, mask, target, minimal = fields
    return {**_pickle_notation(notation), "board": board, "mask": mask, "target": target, "minimal": minimal}


def unpickle_solution(state: dict[str, Any] | tuple[Any, ...]) -> SolutionFields:
    if isinstance(state, tuple):  # The format of 0.1.0.
        grid_fields, board, mask, target, minimal = state
        return _make_unversioned_notation(grid_fields), board, mask, target, minimal
    return _unpickle_notation(state), state["board"], state["mask"], state["target"], state["minimal"]


def _pickle_notation(notation: Notation) -> dict[str, Any]:
    grid, button_grid, costs = notation
    state = {"version": 1, "cells": _pickle_grid(grid), "buttons": _pickle_grid(button_grid)}
    if costs != Costs(grid.states):
        state |= {"version": _COSTS_VERSION, "costs": costs.button_costs, "reversible": costs.is_reversible}
    return state


def _unpickle_notation(state: dict[str, Any]) -> Notation:
    check_version(state["version"], _SPARSE_VERSION)
    grid = _unpickle_grid(state["cells"])
    costs = Costs(grid.states, state.get("costs"), state.get("reversible", False))
    return Notation(grid, ButtonGrid(*_unpickle_grid(state["buttons"])), costs)


def _pickle_grid(grid: Grid) -> dict[str, Any]:
    return {
        "rows": grid.row_count,
        "cols": grid.col_count,
        "symbols": grid.symbols,
        "states": grid.states,
        "holes": grid.hole_mask,
    }


def _unpickle_grid(state: dict[str, Any]) -> Grid:
    return Grid(state["rows"], state["cols"], state["symbols"], state["states"], state["holes"])


def check_version(version: object, latest_version: int) -> None:
    """Raise ValueError unless `version` is an int from 1 to `latest_version`."""
    if type(version) is not int or not 1 <= version <= latest_version:
        raise ValueError(
            f"version {reprlib.repr(version)} is unknown: this release reads up to version {latest_version}"
        )
