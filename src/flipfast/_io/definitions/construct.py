"""Validates the arguments of each constructor, and builds `Rules`. Sizes are checked before any allocation."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import islice
from typing import Any, NamedTuple

from ..._linalg.costs import Costs
from ..._linalg.numerals import DIGIT_SYMBOLS, from_digits
from ..._model.grid import IGNORED_CHARACTERS, ROW_SEPARATORS, ROW_TERMINATORS, ButtonGrid, GraphGrid, Grid, MatrixGrid
from ..._model.matrix_rows import (
    MAX_ELIMINATED_CELLS,
    MAX_MULTISTATE_CELLS,
    MAX_SPARSE_BUTTONS,
    MAX_SPARSE_CELLS,
    MatrixRows,
    fits_dense_limits,
    get_max_eliminated_cells,
)
from ..._model.rules import DEFAULT_MAX_NULLITY, MAX_CHASED_SIDE, Rules, supports_row_chasing
from ...errors import Advice, BoardError, LimitError
from ..arguments import check_bool, check_integer, contains_bools, read_integer_pairs
from ..board import is_integer, read_board
from ..messages import PACKED_OPTION_ADVICE, format_value
from .effects import get_matrix_shape, read_button_cells, read_graph, read_matrix
from .toggle import read_toggle, read_wrap

TARGET_NAMES = ("off", "white", "on", "black", "either")

_MAX_TOTAL_COST = (1 << 31) - 1
_SCALE_COSTS_HINT = (
    ". Scale fractional costs to integers, for example with np.rint(1000 * costs); "
    f"the maximum total of costs must not exceed {_MAX_TOTAL_COST} (int32)"
)
_SPARSE_ADVICE = Advice(
    python=f"from_buttons and sparse matrices accept {MAX_SPARSE_CELLS:,} cells and {MAX_SPARSE_BUTTONS:,} buttons"
)
_NO_WRAP = (False, False)


class PuzzleOptions(NamedTuple):
    """The unvalidated arguments that every constructor accepts."""

    target: Any
    states: int = 2
    holes: Any = ()
    locked: Any = ()
    symbols: str | None = None
    max_nullity: int = DEFAULT_MAX_NULLITY
    costs: Any = None
    reversible: bool = False


def build_grid_rules(options: PuzzleOptions, rows: int, cols: int, toggle: Any = "cross", wrap: Any = False) -> Rules:
    grid = _build_grid(options, rows, cols)
    toggle = read_toggle(toggle)
    wrap = read_wrap(wrap)
    holes = _read_positions("holes", options.holes, grid)
    locked = _read_positions("locked", options.locked, grid)
    if holes or locked or options.costs is not None or not supports_row_chasing(grid, toggle, wrap):
        _check_dense_size(grid, grid.cell_count)
    options = options._replace(holes=holes, locked=locked)  # An iterator can be read only once.
    return _build_rules(options, grid, grid.cell_count, None)._replace(toggle=toggle, wrap=wrap)


def build_matrix_rules(options: PuzzleOptions, matrix: Any, shape: Any = None) -> Rules:
    button_count, cell_count = get_matrix_shape(matrix)
    grid = _build_shaped_grid(options, shape, cell_count, f"the matrix has {cell_count} columns")
    check_size = _check_sparse_size if hasattr(matrix, "tocsr") else _check_dense_size
    check_size(grid, button_count)
    return _build_rules(options, MatrixGrid(*grid), button_count, read_matrix(matrix, grid))


def build_button_rules(options: PuzzleOptions, buttons: Any, cell_count: int, shape: Any = None) -> Rules:
    if isinstance(buttons, str | bytes | set | frozenset | Mapping) or not isinstance(buttons, Iterable):
        raise TypeError(
            f"buttons must be a sequence with a list of cell indices for each button, not {format_value(buttons)}"
        )
    if hasattr(buttons, "tocsr"):
        raise TypeError("buttons must be lists of cell indices, not a sparse matrix; call from_matrix")
    cell_count = check_integer("cell_count", cell_count, 1)
    grid = _build_shaped_grid(options, shape, cell_count, f"cell_count is {format_value(cell_count)}")
    if not isinstance(buttons, Sized):
        # Advancing `itertools.groupby` invalidates its previous group, so copy each iterator to a list immediately.
        buttons = [
            list(cells) if isinstance(cells, Iterator) else cells for cells in islice(buttons, MAX_SPARSE_BUTTONS + 1)
        ]
    button_count = check_integer("the number of buttons", len(buttons), 1)
    _check_sparse_size(grid, button_count)
    return _build_rules(options, MatrixGrid(*grid), button_count, read_button_cells(buttons, button_count, grid))


def build_graph_rules(
    options: PuzzleOptions, nodes: Any, edges: Any, directed: bool = False, shape: Any = None
) -> Rules:
    if isinstance(nodes, set | frozenset):
        raise TypeError("nodes must be ordered, not a set; pass sorted(nodes)")
    if _is_directed_view(edges) and not directed:
        raise ValueError(
            "edges is a directed view, but directed=False; pass directed=True, or the edges of graph.to_undirected()"
        )
    if isinstance(nodes, Iterable) and not is_integer(nodes):
        nodes = nodes if isinstance(nodes, Sized) else list(islice(nodes, MAX_SPARSE_CELLS + 1))
        node_count = check_integer("the number of nodes", len(nodes), 1)
    else:
        node_count = check_integer("nodes", nodes, 1)
        nodes = None
    grid = _build_shaped_grid(options, shape, node_count, f"the graph has {format_value(node_count)} nodes")
    _check_sparse_size(grid, node_count)
    matrix_rows = read_graph(nodes, edges, check_bool("directed", directed), grid)
    return _build_rules(options, GraphGrid(*grid), node_count, matrix_rows)


def _is_directed_view(edges: Any) -> bool:
    """Return whether `edges` is a networkx view of directed edges, whose class names start with Out or In."""
    return type(edges).__module__.startswith("networkx") and type(edges).__name__.startswith(("Out", "In"))


def _build_grid(options: PuzzleOptions, rows: int, cols: int) -> Grid:
    states = check_integer("states", options.states, 2)
    if states > len(DIGIT_SYMBOLS):
        raise LimitError(f"states must be at most {len(DIGIT_SYMBOLS)}, not {format_value(states)}")
    rows = check_integer("rows", rows, 1)
    cols = check_integer("cols", cols, 1)
    return Grid(rows, cols, _read_symbols(options.symbols, states), states)


def _read_symbols(symbols: object, states: int) -> str | None:
    if symbols is None:
        return None
    if not isinstance(symbols, str):
        raise TypeError(f"symbols must be a str such as '#O', not {type(symbols).__name__}")
    if not len(symbols) == len(set(symbols)) == states:
        raise ValueError(
            f"symbols must be {states} distinct characters, one for each state from 0 (off), not {symbols!r}"
        )
    if not symbols.isprintable() or set(symbols) & set(ROW_SEPARATORS + ROW_TERMINATORS + IGNORED_CHARACTERS):
        raise ValueError(f"symbols must be printable, and none may be a separator: {symbols!r}")
    return symbols


def _build_shaped_grid(options: PuzzleOptions, shape: Any, cell_count: int, reason: str) -> Grid:
    """Return a grid of `shape`, or of one row if `shape` is None.

    If the grid does not have `cell_count` cells, raise a ValueError that ends with `reason`.
    """
    [(rows, cols)] = read_integer_pairs([(1, cell_count) if shape is None else shape], "shape must be (rows, cols)")
    grid = _build_grid(options, rows, cols)
    if grid.cell_count != cell_count:
        raise ValueError(f"shape {format_value(shape)} has {format_value(grid.cell_count)} cells, but {reason}")
    return grid


def _check_dense_size(grid: Grid, button_count: int) -> None:
    """Raise LimitError if `grid.cell_count` or `button_count` exceeds the limit for dense elimination."""
    if fits_dense_limits(grid, button_count):
        return
    max_cell_count = get_max_eliminated_cells(grid.states)
    if grid.cell_count > max_cell_count:
        reason = (
            f"a {format_value(grid.row_count)}x{format_value(grid.col_count)} board is too large: the limit is "
            f"{MAX_ELIMINATED_CELLS:,} cells with two states, or {MAX_CHASED_SIDE} rows and columns for the "
            f"unmodified cross toggle, and {MAX_MULTISTATE_CELLS:,} cells with more states"
        )
    else:
        reason = f"the matrix is too large: it has {button_count:,} buttons, and the limit is {2 * max_cell_count:,}"
    raise LimitError(reason, advice=(_SPARSE_ADVICE,))


def _check_sparse_size(grid: Grid, button_count: int) -> None:
    """Raise LimitError if `grid.cell_count` or `button_count` exceeds the limit for a sparse definition."""
    if grid.cell_count > MAX_SPARSE_CELLS:
        raise LimitError(
            f"the puzzle is too large: it has at least {format_value(grid.cell_count)} cells, and the limit is "
            f"{MAX_SPARSE_CELLS}"
        )
    if button_count > MAX_SPARSE_BUTTONS:
        raise LimitError(
            f"the puzzle is too large: it has at least {button_count} buttons, and the limit is {MAX_SPARSE_BUTTONS}"
        )


def _build_rules(options: PuzzleOptions, grid: Grid, button_count: int, matrix_rows: MatrixRows | None) -> Rules:
    """Validate the remaining `options`, and return rules for `grid` and `matrix_rows`, with no toggle or wrap."""
    grid = grid._replace(hole_mask=_read_position_mask("holes", options.holes, grid))
    if grid.hole_mask and not grid.cell_mask:
        raise ValueError("holes must leave at least one cell")
    # With one button for each cell, `button_grid` has the shape of `grid`. Otherwise it has one row.
    has_button_per_cell = button_count == grid.cell_count
    button_grid = ButtonGrid(*(grid.shape if has_button_per_cell else (1, button_count)), None, grid.states)
    locked_mask = _read_position_mask("locked", options.locked, button_grid)
    button_grid = button_grid._replace(hole_mask=locked_mask | (grid.hole_mask if has_button_per_cell else 0))
    max_nullity = check_integer("max_nullity", options.max_nullity, 0)
    target, is_either_target = _read_target(options.target, grid)
    costs = Costs(grid.states, _read_costs(options.costs, button_grid), check_bool("reversible", options.reversible))
    rules = Rules(grid, button_grid, None, _NO_WRAP, matrix_rows, target, is_either_target, max_nullity, costs)
    if rules.max_cost > _MAX_TOTAL_COST:
        raise LimitError(
            f"the maximum total of costs is {format_value(rules.max_cost)}, which exceeds {_MAX_TOTAL_COST} (int32)"
        )
    return rules


def _read_costs(costs: Any, button_grid: ButtonGrid) -> tuple[int, ...] | None:
    """Return the cost of each button, with 0 for a hole of `button_grid`. Return None if no cost exceeds 1."""
    if costs is None:
        return None
    import numpy as np

    values: Any = np.ma.filled(np.ma.array(costs, object), "masked")
    if values.shape not in ((button_grid.cell_count,), button_grid.shape):
        actual = f"in the shape {values.shape}" if values.ndim else format_value(costs)
        raise ValueError(
            f"costs must be {button_grid.cell_count} numbers, flat or in the shape {button_grid.shape}, not {actual}"
        )
    button_costs = []
    hole_indices = set(button_grid.get_hole_indices())
    for button, cost in enumerate(values.flat):
        is_integral = is_integer(cost) or (isinstance(cost, float | np.floating) and cost.is_integer())
        min_cost = 0 if button in hole_indices else 1
        if not is_integral or cost < min_cost:
            reason = f"costs must be integers of at least 1, but the cost of button {button} is {format_value(cost)}"
            is_fractional = isinstance(cost, float | np.floating) and 0 < cost < np.inf and not is_integral
            raise ValueError(reason + (_SCALE_COSTS_HINT if is_fractional else ""))
        button_costs.append(0 if button in hole_indices else int(cost))
    return tuple(button_costs) if max(button_costs) > 1 else None


def _read_positions(name: str, positions: Any, grid: Grid) -> list[tuple[int, int]]:
    """Return `positions`, which are pairs or bool cells, as (row, col) pairs. `name` is the argument's name."""
    if contains_bools(positions):
        mask_grid = ButtonGrid(*grid.shape)
        return [divmod(index, grid.col_count) for index in mask_grid.iter_presses(read_board(positions, mask_grid))]
    return read_integer_pairs(positions, f"{name} must be (row, col) pairs, or bool cells")


def _read_position_mask(name: str, positions: Any, grid: Grid) -> int:
    """Return the bit set of `positions`. Raise ValueError if one is outside `grid`."""
    if not (pairs := _read_positions(name, positions, grid)):
        return 0
    flags = bytearray(grid.cell_count)
    for row, col in pairs:
        if not (0 <= row < grid.row_count and 0 <= col < grid.col_count):
            raise ValueError(f"{name}: {format_value((row, col))} is outside the {grid} grid")
        flags[row * grid.col_count + col] = 1
    return from_digits(bytes(flags), 2)


def _read_target(target: Any, grid: Grid) -> tuple[int, bool]:
    """Return `(packed_target, is_either_target)`. With `is_either_target`, every uniform board is solved."""
    valid_targets = "'off', 'either'" if grid.states > 2 else "'off', 'on', 'either'"
    valid_targets += " or a board as text or cells"
    if is_integer(target) or isinstance(target, bool | None):
        raise TypeError(f"target must be {valid_targets}, not {format_value(target)}")
    name = target.lower() if isinstance(target, str) else None
    if name in ("on", "black"):
        if grid.states > 2:
            raise ValueError(
                f"target {target!r} is ambiguous among {grid.states - 1} nonzero states; it must be {valid_targets}"
            )
        return grid.cell_mask, False
    if name in TARGET_NAMES:
        return 0, name == "either"
    try:
        return read_board(target, grid), False
    except BoardError as error:
        # --packed does not apply to --target.
        advice = tuple(item for item in error.advice if item != PACKED_OPTION_ADVICE)
        reason = f"target must be {valid_targets}; {error.reason}"
        raise BoardError(reason, argument="target", advice=advice) from None
