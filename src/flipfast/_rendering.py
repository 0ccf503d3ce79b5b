"""Rendering of boards and their presses as text and as SVG."""

from collections.abc import Sequence
from math import isqrt
from typing import NamedTuple

from ._linalg.costs import Costs
from ._model.grid import Grid, Notation

_MAX_RENDERED_SIDE = 48
_CELL_PIXELS = 32
_CAPTION_PIXELS = 24
_MARGIN_PIXELS = 6
_MAX_CAPTION_BUTTONS = 24
# Every colour is explicit and drawn over the panel, so contrast does not depend on the page's theme.
_PANEL_COLOUR = "#66707c"
_OFF_COLOUR = "#f4f1ea"
_ON_COLOUR = "#1b1f24"
_PRESS_COLOUR = "#f0592b"
_TEXT_COLOUR = "#ffffff"


class SvgFragment(NamedTuple):
    width: float
    height: float
    shapes: str


def get_state_colour(state: int, states: int) -> str:
    """Return the hex colour of `state`: white for 0, black for 1, otherwise a hue unlike `_PRESS_COLOUR`."""
    if state < 2:
        return (_OFF_COLOUR, _ON_COLOUR)[state]
    from colorsys import hls_to_rgb

    hue = 0.12 + (0.46 + 0.8 * (state - 2) / (states - 2)) % 0.8
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in hls_to_rgb(hue, 0.74 - 0.12 * (state % 2), 0.65))


def format_caption(flips: int, minimal: bool, costs: Costs) -> str:
    """Return the caption of a solution of cost `flips`, with a qualifier unless it is `minimal`."""
    if costs.button_costs:
        return f"cost {flips}" + ("" if minimal else ", maybe not the least")
    return f"{flips} press{'' if flips == 1 else 'es'}" + ("" if minimal else ", maybe not the fewest")


def format_cell(symbol: str, amount: int, signed_amounts: list[int]) -> str:
    """Format `symbol`, in parentheses if `amount` is nonzero, padded to fit any of `signed_amounts`."""
    width = 3 if len(signed_amounts) == 2 else 4 + max(len(str(signed_amount)) for signed_amount in signed_amounts)
    return (f"({symbol}){amount if amount != 1 else ''}" if amount else f" {symbol}").ljust(width)


def render_text(notation: Notation, board: int, mask: int) -> str:
    """Return `board` as lines of text, with the presses of `mask` marked or listed."""
    grid, button_grid, costs = notation
    has_button_per_cell = button_grid.cell_count == grid.cell_count
    signed_amounts = costs.signed_amounts
    symbols = grid.to_symbols(board)
    digits = button_grid.to_digits(mask) if has_button_per_cell else bytes(grid.cell_count)
    cell_texts = {
        (symbol, digit): format_cell(symbol, signed_amounts[digit], signed_amounts)
        for symbol in set(symbols)
        for digit in set(digits)
    }
    lines = []
    for start in range(0, grid.cell_count, grid.col_count):
        row = zip(symbols[start : start + grid.col_count], digits[start : start + grid.col_count], strict=True)
        lines.append("".join(map(cell_texts.__getitem__, row)).rstrip())
    if mask and not has_button_per_cell:
        lines.append(_format_buttons(notation, mask))
    return "\n".join(lines)


def _format_buttons(notation: Notation, mask: int, max_count: int | None = None) -> str:
    """Return the indices and amounts of the first `max_count` buttons that `mask` presses."""
    amounts = enumerate(map(notation.costs.signed_amounts.__getitem__, notation.button_grid.to_digits(mask)))
    labels = [f"{index}" + f"×{amount}" * (amount != 1) for index, amount in amounts if amount]
    return "buttons " + ", ".join(labels[:max_count]) + ", ..." * (len(labels[:max_count]) < len(labels))


def render_board(notation: Notation, board: int, mask: int = 0, caption: str = "") -> SvgFragment:
    """Render `board`, cropped to `_MAX_RENDERED_SIDE` and without its holes, with a dot on each press of `mask`."""
    from html import escape

    grid, button_grid, costs = notation
    row_count = min(grid.row_count, _MAX_RENDERED_SIDE)
    col_count = min(grid.col_count, _MAX_RENDERED_SIDE)
    has_button_per_cell = button_grid.cell_count == grid.cell_count
    caption_parts = [caption] if caption else []
    if mask and not has_button_per_cell:
        caption_parts.append(_format_buttons(notation, mask, _MAX_CAPTION_BUTTONS))
    if (row_count, col_count) != grid.shape:
        caption_parts.append(f"the top-left {row_count}×{col_count} of {grid.row_count}×{grid.col_count}")
    caption = "; ".join(caption_parts)

    cell_digits = grid.to_digits(board)
    mask_digits = button_grid.to_digits(mask) if has_button_per_cell else bytes(grid.cell_count)
    hole_indices = set(grid.get_hole_indices())
    locked_indices = set(button_grid.get_hole_indices() if has_button_per_cell else ())
    signed_amounts = costs.signed_amounts
    cell_shapes = "".join(
        _render_cell(
            col * _CELL_PIXELS,
            row * _CELL_PIXELS,
            cell_digits[cell_index],
            signed_amounts[mask_digits[cell_index]],
            cell_index in locked_indices,
            grid,
        )
        for row in range(row_count)
        for col in range(col_count)
        if (cell_index := row * grid.col_count + col) not in hole_indices
    )
    scale = min(1, 20 / max(row_count, col_count))
    grid_width = col_count * _CELL_PIXELS * scale
    width = max(grid_width, 7.5 * len(caption)) + 2 * _MARGIN_PIXELS
    height = row_count * _CELL_PIXELS * scale + 2 * _MARGIN_PIXELS + _CAPTION_PIXELS * bool(caption)
    shapes = (
        f"<title>{escape(caption or f'a {grid} board')}</title>"
        f'<rect width="{width:g}" height="{height:g}" rx="8" fill="{_PANEL_COLOUR}"/>'
        f'<g transform="translate({(width - grid_width) / 2:g} {_MARGIN_PIXELS}) scale({scale:g})">{cell_shapes}</g>'
    )
    if caption:
        shapes += _render_label(width / 2, height - 11, 13, _TEXT_COLOUR, escape(caption))
    return SvgFragment(width, height, shapes)


def _render_cell(x: int, y: int, state: int, amount: int, is_locked: bool, grid: Grid) -> str:
    """Return the SVG elements of a cell in `state` whose top-left corner is (`x`, `y`)."""
    from html import escape

    shapes = (
        f'<rect x="{x + 1}" y="{y + 1}" width="30" height="30" rx="4" fill="{get_state_colour(state, grid.states)}"/>'
    )
    if is_locked:
        shapes += f'<path d="M{x + 11} {y + 11}l10 10m0 -10l-10 10" stroke="{_PANEL_COLOUR}" stroke-width="2"/>'
    if grid.states > 2:
        shapes += _render_label(
            x + 6, y + 10, 9, _TEXT_COLOUR if state == 1 else _ON_COLOUR, escape(grid.state_symbols[state])
        )
    if amount:
        shapes += f'<circle cx="{x + 16}" cy="{y + 16}" r="8" fill="{_PRESS_COLOUR}"/>'
    if amount not in (0, 1):
        shapes += _render_label(x + 16, y + 20, 11, _TEXT_COLOUR, str(amount))
    return shapes


def _render_label(x: float, y: float, font_size: int, fill: str, text: str) -> str:
    """Return an SVG element that centres the already escaped `text` at `x`, on the baseline `y`."""
    font_attributes = f'text-anchor="middle" font-family="sans-serif" font-size="{font_size}"'
    return f'<text x="{x:g}" y="{y:g}" {font_attributes} fill="{fill}">{text}</text>'


def to_svg(fragment: SvgFragment) -> str:
    """Wrap `fragment` in an `<svg>` element."""
    width, height, shapes = fragment
    size_attributes = f'width="{width:.10g}" height="{height:.10g}" viewBox="0 0 {width:.10g} {height:.10g}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size_attributes} role="img">{shapes}</svg>'


def render_sheet(fragments: Sequence[SvgFragment]) -> SvgFragment:
    """Arrange `fragments` in reading order on an approximately square grid."""
    width = max(fragment.width for fragment in fragments) + _MARGIN_PIXELS
    height = max(fragment.height for fragment in fragments) + _MARGIN_PIXELS
    col_count = isqrt(len(fragments) - 1) + 1
    row_count = -(-len(fragments) // col_count)
    groups = [
        f'<g transform="translate({index % col_count * width:.10g} {index // col_count * height:.10g})">'
        f"{fragment.shapes}</g>"
        for index, fragment in enumerate(fragments)
    ]
    return SvgFragment(col_count * width - _MARGIN_PIXELS, row_count * height - _MARGIN_PIXELS, "".join(groups))
