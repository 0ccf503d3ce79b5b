"""Calls that list, apply, format, validate and canonicalize, on solvable boards of 5×5 Lights Out in polars."""

from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
from baselines.rules import build_grid_matrix
from inputs import BOARD_COUNT, make_lights_out
from timing import Case

_BLOCK_ROWS = 1 << 13  # NumPy is fastest on blocks whose temporaries stay in cache.
_CELL_BITS = (1 << np.arange(25, dtype=np.uint32))[::-1]
_HALF_BITS = 13


def make_copy_case(name, call):
    """Return a case whose baseline copies as many bytes as polars holds for the result of `call`."""
    result = call()
    view_bytes = 16 * len(result) if result.dtype == pl.String else 0  # `estimated_size` omits the string views.
    source = np.ones(result.estimated_size() + view_bytes, np.uint8)
    return Case(name, len(result), call, source.copy, "Copy of the result", check_agreement=lambda *results: True)


def apply_press_lists(effects, boards, press_lists):
    """Return `boards` after `press_lists`, as differences of prefix XORs. It is faster than `reduceat`."""
    offsets = press_lists.offsets.to_numpy()
    buttons = press_lists.values.to_numpy()
    results = np.empty_like(boards)
    for start in range(0, len(boards), _BLOCK_ROWS):
        bounds = offsets[start : start + _BLOCK_ROWS + 1]
        prefixes = np.zeros(bounds[-1] - bounds[0] + 1, effects.dtype)
        np.bitwise_xor.accumulate(effects.take(buttons[bounds[0] : bounds[-1]]), out=prefixes[1:])
        totals = prefixes.take(bounds - bounds[0])
        rows = slice(start, start + _BLOCK_ROWS)
        np.bitwise_xor(boards[rows], totals[:-1] ^ totals[1:], out=results[rows])
    return results


def build_image_tables():
    """Return a pair of tables for each rotation or reflection, which map the low and the high bits of a board."""
    cells = np.arange(25).reshape(5, 5)
    permutations = [np.rot90(view, turns).ravel() for view in (cells, cells.T) for turns in range(4)][1:]
    halves = np.arange(1 << _HALF_BITS, dtype=np.uint32)[:, None]
    half_cells = [((half & _CELL_BITS) != 0).astype(np.uint32) for half in (halves, halves << _HALF_BITS)]
    return [[bits[:, permutation] @ _CELL_BITS for bits in half_cells] for permutation in permutations]


def canonicalize_boards(tables, boards):
    results = boards.copy()
    for start in range(0, len(boards), 4 * _BLOCK_ROWS):
        smallest = results[start : start + 4 * _BLOCK_ROWS]
        low = (smallest & ((1 << _HALF_BITS) - 1)).astype(np.intp)
        high = (smallest >> _HALF_BITS).astype(np.intp)
        for low_table, high_table in tables:
            np.minimum(smallest, low_table.take(low, mode="wrap") | high_table.take(high, mode="wrap"), out=smallest)
    return results


def iter_cases():
    puzzle = make_lights_out(5)
    packed = puzzle.random(BOARD_COUNT)
    boards = pl.Series(packed)
    yield make_copy_case(
        '`solve_many(mask_format="buttons")`', lambda: puzzle.solve_many(boards, mask_format="buttons").mask
    )
    yield make_copy_case("`format_many`", partial(puzzle.format_many, boards))

    press_lists = puzzle.solve_many(pa.array(puzzle.random(BOARD_COUNT)), mask_format="buttons").mask
    effects = np.asarray(build_grid_matrix(5, 5), np.uint32) @ _CELL_BITS
    yield Case(
        "`apply_many(press_lists=)`",
        BOARD_COUNT,
        partial(puzzle.apply_many, boards, press_lists=press_lists),
        partial(apply_press_lists, effects, packed, press_lists),
        "NumPy",
    )
    yield Case(
        "`canonicalize_many`",
        BOARD_COUNT,
        partial(puzzle.canonicalize_many, boards),
        partial(canonicalize_boards, build_image_tables(), packed),
        "NumPy",
    )
    for name, column in [("integers", boards), ("text", puzzle.format_many(boards))]:
        yield Case(
            f"`validate_many`, {name}",
            BOARD_COUNT,
            partial(puzzle.validate_many, column),
            partial(puzzle.min_flips_many, column),
            "`min_flips_many`",
            check_agreement=lambda reasons, flips: reasons.null_count() == flips.count(),
        )
