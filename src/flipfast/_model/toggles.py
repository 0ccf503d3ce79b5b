"""The named toggles, and the effect of each button on a grid."""

from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from .._linalg.sparse import SparseMatrix

Offsets: TypeAlias = tuple[tuple[int, int], ...]

# The offsets of each toggle are sorted, so that they equal the canonical form of the same stencil.
NEIGHBOURHOOD_OFFSETS = {
    "cross": ((-1, 0), (0, -1), (0, 0), (0, 1), (1, 0)),
    "diagonal": ((-1, -1), (-1, 1), (0, 0), (1, -1), (1, 1)),
    "square": ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 0), (0, 1), (1, -1), (1, 0), (1, 1)),
}
TOGGLE_NAMES = (*NEIGHBOURHOOD_OFFSETS, "row-column")


def compute_grid_effects(row_count: int, col_count: int, toggle: str | Offsets, wrap: tuple[bool, bool]) -> list[int]:
    """Return `effects`, where `effects[i]` is a bit set of the cells that the button at mask bit i changes."""
    if toggle == "row-column":
        first_row = (1 << col_count) - 1
        first_column = sum(1 << (row * col_count) for row in range(row_count))
        return [
            (first_row << (row * col_count)) | (first_column << col)
            for row in range(row_count)
            for col in range(col_count)
        ]

    # Bit 0 is the last cell, so `row` and `col` count from the bottom right, and offsets are subtracted.
    # `supports_by_offset[row_offset][col]` is a bit set of the columns that a button in `col` changes.
    supports_by_offset: dict[int, list[int]] = {}
    for row_offset, col_offset in NEIGHBOURHOOD_OFFSETS[toggle] if isinstance(toggle, str) else toggle:
        supports = supports_by_offset.setdefault(row_offset, [0] * col_count)
        for col in range(col_count):
            if wrap[1] or 0 <= col - col_offset < col_count:
                supports[col] |= 1 << ((col - col_offset) % col_count)

    effects = []
    for row in range(row_count):
        row_effects = [0] * col_count
        for row_offset, supports in supports_by_offset.items():
            if wrap[0] or 0 <= row - row_offset < row_count:
                shift = ((row - row_offset) % row_count) * col_count
                row_effects = [
                    effect | (support << shift) for effect, support in zip(row_effects, supports, strict=True)
                ]
        effects += row_effects
    return effects


def build_sparse_grid_matrix(
    row_count: int, col_count: int, toggle: str | Offsets, wrap: tuple[bool, bool], max_entry_count: int
) -> "SparseMatrix | None":
    """Return the buttons × cells matrix of `toggle`, or None if it has over `max_entry_count` nonzero entries."""
    import numpy as np

    from .._linalg.sparse import SparseMatrix

    if toggle == "row-column":
        toggle = (*((row, 0) for row in range(row_count)), *((0, col) for col in range(col_count)))
        wrap = True, True

    def get_button_range(offset: int, length: int, is_wrapped: bool) -> range:
        """Return each coordinate c on an axis of `length` cells for which `c + offset` is on the grid."""
        return range(length) if is_wrapped else range(max(-offset, 0), length - max(offset, 0))

    button_rectangles = {
        (rows, cols, row_offset % row_count, col_offset % col_count)
        for row_offset, col_offset in (NEIGHBOURHOOD_OFFSETS[toggle] if isinstance(toggle, str) else toggle)
        if (rows := get_button_range(row_offset, row_count, wrap[0]))
        and (cols := get_button_range(col_offset, col_count, wrap[1]))
    }
    if sum(len(rows) * len(cols) for rows, cols, _, _ in button_rectangles) > max_entry_count:
        return None

    cell_count = row_count * col_count
    flat_indices = [np.zeros(0, np.int64)]
    for rows, cols, row_offset, col_offset in button_rectangles:
        button_rows, button_cols = np.ogrid[rows.start : rows.stop, cols.start : cols.stop]
        buttons = button_rows.astype(np.int64) * col_count + button_cols
        cells = (button_rows + row_offset) % row_count * col_count + (button_cols + col_offset) % col_count
        flat_indices.append((buttons * cell_count + cells).ravel())
    return SparseMatrix.from_flat_indices(np.concatenate(flat_indices), (cell_count, cell_count))
