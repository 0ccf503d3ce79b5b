"""Memory layouts of boards in the kernels: one bit per cell for two states, otherwise one byte per cell.

Bulk code accesses boards through a `Codec`, so it is independent of the number of states.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from .._cached_property import cached_property
from .._model.grid import Grid
from .._types import Array, Buffer, Template

if TYPE_CHECKING:
    from numpy.random import Generator

    from .interface import Backend, BoardSource, Kernel, TemplateParser


class Codec:
    """Layout of the boards of `grid`, in `width` bytes each. Subclasses set the attributes declared below."""

    dtype: str
    cell_writer: "Kernel"
    integer_writer: "Kernel"
    _parser_type: "Callable[[Grid, int, Template], TemplateParser]"

    def __init__(self, grid: Grid, width: int, kernels: "Backend") -> None:
        self.grid = grid
        self.width = width
        self.kernels = kernels
        self.copy_kernel = kernels.CopyKernel(width, width)

    def to_bytes(self, board: int) -> bytes:
        """Convert the packed integer `board` to `width` bytes."""
        raise NotImplementedError

    def from_bytes(self, data: bytes) -> int:
        """Convert the `width` bytes of `data` to a packed integer."""
        raise NotImplementedError

    def to_digits(self, boards: Buffer) -> Array:
        """Return a (board_count, cell_count) uint8 array, which may be a view of `boards`."""
        raise NotImplementedError

    def from_digits(self, digits: Array) -> Array:
        """Pack a (board_count, cell_count) array of `digits` into a 1-D array of `dtype`."""
        raise NotImplementedError

    def add_boards(self, board: int, other: int, multiplier: int = 1) -> int:
        """Return `board + multiplier * other` for packed integers, cell by cell modulo the number of states."""
        raise NotImplementedError

    def draw_boards(self, board_count: int, random: "Generator") -> Array:
        """Sample `board_count` boards uniformly, including unsolvable ones."""
        raise NotImplementedError

    def with_grid_type(self, grid_type: type[Grid]) -> Self:
        """Return this codec with its grid converted to `grid_type`, such as the grid type of goals."""
        return type(self)(grid_type(*self.grid), self.width, self.kernels)

    @cached_property
    def read_integers(self) -> "Callable[[Array], BoardSource]":
        """The function that converts a 1-D integer array to a `BoardSource`."""
        return self.kernels.IntegerReader(self.grid, self.width).read

    @cached_property
    def cell_parser(self) -> "TemplateParser":
        """The parser for records with one byte per cell."""
        return self.make_parser(self.grid.make_cell_template())

    @cached_property
    def null_parser(self) -> "TemplateParser":
        """The parser that rejects all text and reads only the integers of a list."""
        return self.kernels.NullParser(self.grid, self.width)

    def make_parser(self, template: Template) -> "TemplateParser":
        """Return a parser for the records that match `template`."""
        return self._parser_type(self.grid, self.width, template)

    def make_source(self, boards: Buffer, rejected: "Array | None" = None) -> "BoardSource":
        """Wrap packed `boards` as a source. `rejected` flags the invalid ones."""
        return self.kernels.make_packed_source(boards, self.width, rejected)

    def allocate_boards(self, board_count: int) -> Array:
        import numpy as np

        return np.empty(board_count, self.dtype)

    def read_source(self, source: "BoardSource") -> tuple[Array, "Array | None"]:
        """Return the boards of `source`, and a bool array that flags the rejected ones (None if there are none)."""
        import numpy as np

        boards = self.allocate_boards(source.board_count)
        rejected = self.copy_kernel.run(source, None, boards)
        return boards, None if rejected is None else np.frombuffer(rejected, bool)

    def from_integers(self, boards: list[int]) -> Array:
        import numpy as np

        return np.frombuffer(bytearray().join(map(self.to_bytes, boards)), self.dtype)

    def to_integers(self, boards: Buffer) -> list[int]:
        data = bytes(boards)
        return [self.from_bytes(data[start : start + self.width]) for start in range(0, len(data), self.width)]


class BitCodec(Codec):
    """Two states: a board is its packed integer, little-endian."""

    def __init__(self, grid: Grid, width: int, kernels: "Backend") -> None:
        super().__init__(grid, width, kernels)
        self.dtype = f"u{width}" if width <= 8 else f"V{width}"
        self._parser_type = kernels.BitParser
        self.cell_writer = kernels.BitsToCells(width, grid.cell_count)
        self.integer_writer = (
            self.copy_kernel if width == grid.packed_width else kernels.CopyKernel(width, grid.packed_width)
        )

    def to_bytes(self, board: int) -> bytes:
        return board.to_bytes(self.width, "little")

    def from_bytes(self, data: bytes) -> int:
        return int.from_bytes(data, "little")

    def to_digits(self, boards: Buffer) -> Array:
        import numpy as np

        digits = np.empty((len(boards), self.grid.cell_count), np.uint8)
        self.cell_writer.run(self.make_source(boards), None, digits)
        return digits

    def from_digits(self, digits: Array) -> Array:
        return self.read_source(self.cell_parser.parse_rows(digits.astype("u1", "C", copy=False)))[0]

    def add_boards(self, board: int, other: int, multiplier: int = 1) -> int:
        return board ^ (other * (multiplier % 2))

    def draw_boards(self, board_count: int, random: "Generator") -> Array:
        words = random.integers(0, 1 << 64, -(-board_count * self.width // 8), "u8").view(f"u{min(self.width, 8)}")
        cell_mask_words = self.from_integers([self.grid.cell_mask]).view(words.dtype)
        boards: Array = words[: board_count * len(cell_mask_words)].reshape(board_count, len(cell_mask_words))
        boards &= cell_mask_words
        return boards.view(self.dtype)[:, 0]


class DigitCodec(Codec):
    """More than two states: a board has one byte per cell, in reading order."""

    def __init__(self, grid: Grid, width: int, kernels: "Backend") -> None:
        super().__init__(grid, width, kernels)
        self.dtype = f"V{width}"
        self._parser_type = kernels.DigitParser
        self.cell_writer = self.copy_kernel
        self.integer_writer = kernels.DigitsToNumbers(grid)

    def to_bytes(self, board: int) -> bytes:
        return self.grid.to_digits(board)

    def from_bytes(self, data: bytes) -> int:
        return self.grid.from_digits(data)

    def to_digits(self, boards: Buffer) -> Array:
        import numpy as np

        return np.frombuffer(boards, np.uint8).reshape(-1, self.width)

    def from_digits(self, digits: Array) -> Array:
        return digits.astype("u1", "C", copy=False).view(self.dtype)[:, 0]

    def add_boards(self, board: int, other: int, multiplier: int = 1) -> int:
        pairs = zip(self.to_bytes(board), self.to_bytes(other), strict=True)
        return self.from_bytes(bytes((digit + multiplier * addend) % self.grid.states for digit, addend in pairs))

    def draw_boards(self, board_count: int, random: "Generator") -> Array:
        digits = random.integers(0, self.grid.states, (board_count, self.width), "u1")
        digits[:, self.grid.get_hole_indices()] = 0
        return self.from_digits(digits)
