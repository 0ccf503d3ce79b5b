"""The shape, states, holes and symbols of a puzzle's boards and masks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .._linalg.costs import Costs
from .._linalg.gf2 import iter_set_bits
from .._linalg.numerals import DIGIT_SYMBOLS, from_digits, get_packed_width, to_digits
from .._types import Array, Template

ROW_SEPARATORS = "/|;"
ROW_TERMINATORS = "\r\n[](){}"
IGNORED_CHARACTERS = " \t,\"'"
HOLE_SYMBOL = "."
STATES_METADATA = {"flipfast": "states"}


class Grid(NamedTuple):
    row_count: int
    col_count: int
    symbols: str | None = None
    states: int = 2
    hole_mask: int = 0  # One bit per cell, set for a hole. The top-left cell is the highest bit.

    @property
    def cell_count(self) -> int:
        return self.row_count * self.col_count

    @property
    def shape(self) -> tuple[int, int]:
        return self.row_count, self.col_count

    @property
    def cell_mask(self) -> int:
        """A bit set of the cells that are not holes. With two states, it equals the all-on board."""
        return ((1 << self.cell_count) - 1) ^ self.hole_mask

    @property
    def bit_width(self) -> int:
        """The bit length of the largest packed board."""
        return self.cell_count if self.states == 2 else int(self.states**self.cell_count - 1).bit_length()

    @property
    def fits_uint64(self) -> bool:
        return self.cell_count <= 64 and self.bit_width <= 64

    @property
    def packed_width(self) -> int:
        """The number of bytes in a packed board."""
        return get_packed_width(self.bit_width)

    @property
    def alphabets(self) -> tuple[tuple[str, ...], ...]:
        """The accepted alphabets, where `alphabet[s]` has the characters of state s."""
        if self.symbols:
            return (tuple(self.symbols),)
        if self.states == 2:
            return ("wW", "bB"), ("0", "1")
        return (tuple(digit + digit.upper() * digit.isalpha() for digit in DIGIT_SYMBOLS[: self.states]),)

    @property
    def state_symbols(self) -> str:
        """The character that represents each state in output."""
        return self.symbols or DIGIT_SYMBOLS[: self.states]

    @property
    def hole_symbol(self) -> str:
        """The character that marks a hole in text, or "" if there is none. The off symbol is also accepted."""
        return HOLE_SYMBOL if self.hole_mask and HOLE_SYMBOL not in (self.symbols or "") else ""

    @property
    def has_digit_symbols(self) -> bool:
        """True if a symbol is the digit of another state. With `symbols="1234"`, the symbol "1" means state 0."""
        digits = DIGIT_SYMBOLS[: min(self.states, 10)]
        return any(symbol in digits and int(symbol) != state for state, symbol in enumerate(self.symbols or ""))

    @property
    def cell_dtype(self) -> Any:
        """The dtype of output cells. If `has_digit_symbols`, its metadata marks the values as states."""
        import numpy as np

        if self.states == 2:
            return np.dtype(bool)
        return np.dtype(np.uint8, metadata=STATES_METADATA) if self.has_digit_symbols else np.dtype(np.uint8)

    def __str__(self) -> str:
        return f"{self.row_count}x{self.col_count}"

    def get_hole_indices(self) -> list[int]:
        """Return the flat indices of the holes, in ascending order."""
        return [self.cell_count - 1 - bit for bit in iter_set_bits(self.hole_mask)]

    def get_non_hole_indices(self) -> Array:
        """Return the flat indices of the cells that are not holes, in ascending order."""
        import numpy as np

        return np.delete(np.arange(self.cell_count), self.get_hole_indices())

    @property
    def argument_name(self) -> str:
        """The term for a value of this grid in error messages."""
        return "board"

    def format_hole_error(self, index: int) -> str:
        return f"cell {divmod(index, self.col_count)} is a hole, so it must be off"

    def to_digits(self, board: int) -> bytes:
        return to_digits(board, self.cell_count, self.states)

    def from_digits(self, digits: bytes) -> int:
        return from_digits(digits, self.states)

    def to_symbols(self, board: int) -> str:
        """Return one symbol for each cell of `board`, in reading order."""
        cells = self.to_digits(board).decode().translate(self.state_symbols)
        if not (hole_symbol := self.hole_symbol):
            return cells
        hole_flags = to_digits(self.hole_mask, self.cell_count, 2)
        return "".join(hole_symbol if is_hole else cell for cell, is_hole in zip(cells, hole_flags, strict=True))

    def make_uniform_board(self, state: int) -> int:
        """Return the packed board in which every cell except the holes has `state`."""
        return self.from_digits(to_digits(self.cell_mask, self.cell_count, 2).replace(b"\1", bytes([state])))

    def format_board(self, board: int) -> str:
        cells = self.to_symbols(board)
        return "/".join(cells[start : start + self.col_count] for start in range(0, self.cell_count, self.col_count))

    def make_cell_template(self) -> Template:
        """Return the template of an array with one byte for each cell. Holes are 0 in every record."""
        cell_flags = to_digits(self.cell_mask, self.cell_count, 2)
        return tuple(cell_flags.replace(b"\1", bytes([state])) for state in range(self.states))


class MatrixGrid(Grid):
    """The grid of a puzzle defined by a matrix. Errors for this type give advice about the matrix."""

    __slots__ = ()


class GraphGrid(Grid):
    """The grid of a puzzle defined by a graph. Errors for this type do not suggest another grid size."""

    __slots__ = ()


class ButtonGrid(Grid):
    """The grid of a puzzle's masks. Its holes are the positions that have no button."""

    __slots__ = ()
    argument_name = "mask"

    def format_hole_error(self, index: int) -> str:
        return f"position {divmod(index, self.col_count)} has no button, so it cannot be pressed"

    def iter_presses(self, mask: int) -> Iterator[int]:
        """Yield the flat button index of each press in `mask`, in reading order."""
        if self.states == 2:
            return (self.cell_count - 1 - bit for bit in iter_set_bits(mask))
        return (index for index, press_count in enumerate(self.to_digits(mask)) for _ in range(press_count))


class GoalGrid(Grid):
    """The grid of boards that are passed as goals."""

    __slots__ = ()
    argument_name = "goal"


class ButtonIndexGrid(ButtonGrid):
    """The grid of single-press masks that are passed as button indices."""

    __slots__ = ()
    argument_name = "button"


class PressListGrid(ButtonGrid):
    """The grid of masks that are passed as lists of button indices or of (row, col) pairs."""

    __slots__ = ()
    argument_name = "press list"


class Notation(NamedTuple):
    """The parts of a puzzle that a Solution needs to compute its cost and to format its presses."""

    grid: Grid
    button_grid: ButtonGrid
    costs: Costs

    def compute_cost(self, mask: int) -> int:
        if self.costs.states == 2 and not self.costs.button_costs:
            return mask.bit_count()
        return self.costs.compute_total(self.button_grid.to_digits(mask))
