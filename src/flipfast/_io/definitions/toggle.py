"""Parses the `toggle` and `wrap` arguments of a grid."""

from typing import Any

from ..._model.grid import Grid
from ..._model.toggles import NEIGHBOURHOOD_OFFSETS, TOGGLE_NAMES, Offsets
from ..arguments import check_bool, read_integer_pairs
from ..messages import format_value
from ..text import split_rows

_TOGGLE_FORMATS = f"{', '.join(map(repr, TOGGLE_NAMES))}, a stencil such as '010/111/010', or (drow, dcol) offsets"


def read_toggle(toggle: Any) -> str | Offsets:
    """Return `toggle` in canonical form: its name if it has one, and otherwise its sorted offsets."""
    rows = toggle.tolist() if hasattr(toggle, "tolist") else toggle
    if isinstance(toggle, str):
        if toggle in TOGGLE_NAMES:
            return toggle
        toggle = _read_stencil(toggle)
    elif _is_stencil(rows):
        digits = {0: "0", 1: "1"}
        toggle = _read_stencil("/".join("".join(digits.get(cell, "?") for cell in row) for row in rows))
    offsets = tuple(sorted(set(read_integer_pairs(toggle, f"toggle must be {_TOGGLE_FORMATS}"))))
    return next((name for name, named_offsets in NEIGHBOURHOOD_OFFSETS.items() if named_offsets == offsets), offsets)


def _is_stencil(rows: Any) -> bool:
    """Return whether `rows` is a stencil. Its rows have odd lengths, whereas offset pairs have length 2."""
    return isinstance(rows, list) and bool(rows) and all(isinstance(row, list) and len(row) % 2 for row in rows)


def _read_stencil(stencil: str) -> list[tuple[int, int]]:
    """Return the (drow, dcol) offset from the centre of each 1 in `stencil`."""
    # Spaces may separate rows ("010 111 010") or cells ("1 1 1"). The length of the first token distinguishes them.
    rows = split_rows(stencil, Grid(1, 1))
    if len(rows) == 1 and len(words := stencil.split()) > 1 and len(words[0]) > 1 and "," not in stencil:
        rows = words
    if not rows or "".join(rows).strip("01"):
        raise ValueError(f"toggle must be {_TOGGLE_FORMATS}, not {format_value(stencil)}")
    row_count = len(rows)
    col_count = len(rows[0])
    if any(len(row) != col_count for row in rows) or not (row_count % 2 and col_count % 2):
        raise ValueError(
            "a toggle stencil must be a rectangle with odd side lengths (so that it has a centre), not "
            f"{format_value(stencil)}"
        )
    return [
        (row_index - row_count // 2, col_index - col_count // 2)
        for row_index, row in enumerate(rows)
        for col_index, cell in enumerate(row)
        if cell == "1"
    ]


def read_wrap(wrap: Any) -> tuple[bool, bool]:
    if not isinstance(wrap, tuple | list) and getattr(wrap, "shape", ()) == ():
        wrap = wrap, wrap
    if len(wrap) != 2:
        raise TypeError(f"wrap must be True, False or a pair of bools, one for each axis, not {format_value(wrap)}")
    return check_bool("wrap", wrap[0]), check_bool("wrap", wrap[1])
