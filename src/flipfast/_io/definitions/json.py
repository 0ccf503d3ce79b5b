"""Converts a puzzle to and from its constructor's arguments as plain JSON values. This is a stored format."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from ..._linalg.gf2 import iter_set_bits
from ..._linalg.numerals import from_digits
from ..._model.grid import Grid
from ..._model.matrix_rows import MatrixRows, SparseRows, to_sparse_matrix
from ..._model.pickles import check_version
from ..._model.rules import DEFAULT_MAX_NULLITY, Rules
from ..messages import format_value
from .construct import (
    TARGET_NAMES,
    PuzzleOptions,
    build_button_rules,
    build_graph_rules,
    build_grid_rules,
    build_matrix_rules,
)

VERSION = 1


class _Constructor(NamedTuple):
    build_rules: Callable[..., Rules]
    required_keys: tuple[str, ...]
    optional_keys: tuple[str, ...]


_MATRIX = _Constructor(build_matrix_rules, ("matrix",), ("shape",))
_BUTTONS = _Constructor(build_button_rules, ("buttons", "cell_count"), ("shape",))
_GRAPH = _Constructor(build_graph_rules, ("nodes", "edges"), ("directed", "shape"))
_GRID = _Constructor(build_grid_rules, ("rows", "cols"), ("toggle", "wrap"))


def from_dict(data: Mapping[str, Any]) -> Rules:
    if not isinstance(data, Mapping):
        raise TypeError(f"a puzzle definition must be a dict of constructor arguments, not {format_value(data)}")
    check_version(data.get("version", VERSION), VERSION)
    constructors = (
        constructor
        for constructor in (_MATRIX, _BUTTONS, _GRAPH)
        if any(key in data for key in constructor.required_keys)
    )
    build_rules, required_keys, optional_keys = next(constructors, _GRID)
    known_keys = (*required_keys, "target", *optional_keys, *PuzzleOptions._field_defaults, "version")
    for key in data:
        if key not in known_keys:
            raise ValueError(
                f"unknown key {format_value(key)}: the valid keys for this kind of puzzle are {', '.join(known_keys)}"
            )
    for key in (*required_keys, "target"):
        if key not in data:
            raise ValueError(f"the key {key!r} is missing")
    options = PuzzleOptions(**{key: data[key] for key in PuzzleOptions._fields if key in data})
    return build_rules(options, **{key: data[key] for key in required_keys + optional_keys if key in data})


def to_dict(rules: Rules) -> dict[str, Any]:
    if rules.matrix_rows is None:
        arguments: dict[str, Any] = {"rows": rules.grid.row_count, "cols": rules.grid.col_count}
    elif rules.is_graph:
        arguments = _serialize_graph(_list_button_cells(rules.matrix_rows, rules.grid))
    elif not rules.can_compute_null_space:  # Smaller puzzles use "matrix", which older releases can read.
        arguments = {"buttons": _list_button_cells(rules.matrix_rows, rules.grid), "cell_count": rules.grid.cell_count}
    else:
        grid = rules.grid._replace(hole_mask=0)
        button_grid = rules.button_grid._replace(hole_mask=0)
        rules_without_holes = rules._replace(grid=grid, button_grid=button_grid)
        arguments = {"matrix": rules_without_holes.build_matrix().tolist()}
    return {
        "version": VERSION,
        **arguments,
        **{key: _convert_tuples_to_lists(value) for key, value in _collect_options(rules).items()},
    }


def format_repr(rules: Rules) -> str:
    """Return the constructor call for `rules`, abbreviated to one line."""
    options = ", ".join(f"{name}={format_value(value)}" for name, value in _collect_options(rules).items())
    if rules.matrix_rows is None:
        return f"Puzzle({rules.grid.row_count}, {rules.grid.col_count}, {options})"
    if rules.is_graph:
        return f"Puzzle.from_edges(..., {options})"
    if rules.can_compute_null_space:
        return f"Puzzle.from_matrix(..., {options})"
    return f"Puzzle.from_buttons(..., cell_count={rules.grid.cell_count}, {options})"


def _collect_options(rules: Rules) -> dict[str, Any]:
    """Return the target of `rules`, and each option that differs from its default."""
    grid = rules.grid
    button_grid = rules.button_grid
    locked_mask = button_grid.hole_mask ^ (grid.hole_mask if button_grid.cell_count == grid.cell_count else 0)
    options: list[tuple[str, object, object]] = [
        ("shape", grid.shape if rules.matrix_rows is not None and grid.row_count > 1 else None, None),
        ("toggle", "cross" if rules.toggle is None else rules.toggle, "cross"),
        ("wrap", rules.wrap if rules.wrap[0] != rules.wrap[1] else rules.wrap[0], False),
        ("states", grid.states, 2),
        ("holes", _list_hole_positions(grid), []),
        ("locked", _list_hole_positions(button_grid._replace(hole_mask=locked_mask)), []),
        ("symbols", grid.symbols, None),
        ("max_nullity", rules.max_nullity, DEFAULT_MAX_NULLITY),
        ("costs", rules.costs.button_costs and [cost or 1 for cost in rules.costs.button_costs], None),
        ("reversible", rules.costs.is_reversible, False),
    ]
    return {"target": _format_target(rules)} | {name: value for name, value, default in options if value != default}


def _format_target(rules: Rules) -> str:
    if not rules.target:
        return "either" if rules.is_either_target else "off"
    if rules.grid.states == 2 and rules.target == rules.grid.cell_mask:
        return "on"
    text = rules.grid.format_board(rules.target)
    return f"[{text}]" if text.lower() in TARGET_NAMES else text  # A row of letter symbols may equal a target name.


def _list_hole_positions(grid: Grid) -> list[tuple[int, int]]:
    return [divmod(index, grid.col_count) for index in grid.get_hole_indices()]


def _list_button_cells(rows: MatrixRows, grid: Grid) -> list[list[int]]:
    """Return the `buttons` argument that reproduces `rows`. If `rows` is dense, its entries must be 0 or 1."""
    if isinstance(rows, SparseRows):
        matrix = to_sparse_matrix(rows, grid)
        cells = matrix.columns.repeat(matrix.values)
        entry_ends = matrix.values.cumsum(dtype=int)
        starts = [int(entry_ends[entry - 1]) if entry else 0 for entry in matrix.row_starts.tolist()]
        return [cells[start:stop].tolist() for start, stop in pairwise(starts)]
    bit_rows = (row if isinstance(row, int) else from_digits(row, 2) for row in rows)
    return [[grid.cell_count - 1 - bit for bit in iter_set_bits(row)] for row in bit_rows]


def _serialize_graph(button_cells: list[list[int]]) -> dict[str, Any]:
    """Return the `nodes`, `edges` and `directed` arguments of the graph whose node i changes `button_cells[i]`."""
    node_count = len(button_cells)
    arcs = {(tail, head) for tail, heads in enumerate(button_cells) for head in heads}
    is_directed = any((head, tail) not in arcs for tail, head in arcs)
    edges = [[tail, head] for tail, head in sorted(arcs) if tail < head or (is_directed and tail > head)]
    return {"nodes": node_count, "edges": edges} | ({"directed": True} if is_directed else {})


def _convert_tuples_to_lists(value: Any) -> Any:
    return list(map(_convert_tuples_to_lists, value)) if isinstance(value, tuple | list) else value
