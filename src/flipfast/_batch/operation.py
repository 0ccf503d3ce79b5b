"""Defines what a call on many boards computes, as an immutable value that can be sent to another process."""

from typing import NamedTuple

from .._io.messages import format_value
from .._linalg.outputs import Encoding, Output
from .._model.grid import ButtonGrid, ButtonIndexGrid, GoalGrid, Grid, PressListGrid


class Operation(NamedTuple):
    field_names: tuple[str, ...]  # One name for each field of the result.
    output: Output | None = None  # If None, the result is the boards, and no solver runs.
    is_minimal: bool = True
    operand_type: type[Grid] | None = None  # The grid type of the second column, or None if there is no such column.
    has_mask_input: bool = False  # Whether the first column holds masks instead of boards.
    has_bounds: bool = False  # Whether the last field is a lower bound, and an unproven row does not raise.
    is_canonical: bool = False  # Whether each output board is replaced by its smallest symmetric image.

    # Output boards and masks are integers by default, cells if `cell_shape` is set, and in the codec's packed layout if
    # `uses_codec_layout` is set.
    cell_shape: tuple[int, ...] | None = None
    uses_input_layout: bool = True  # Whether an input of NumPy cells produces an output of cells.
    uses_codec_layout: bool = False
    encoding: Encoding | None = None  # If set, the output boards or masks are then converted to a `VariableField`.

    @property
    def has_flips_output(self) -> bool:
        return self.output in (Output.FLIPS, Output.MASKS)

    @property
    def has_board_output(self) -> bool:
        return self.output is not Output.FLIPS

    @property
    def board_field_index(self) -> int:
        """The index of the field that holds boards or masks, if `has_board_output`."""
        return int(self.has_flips_output)

    def with_goals(self) -> "Operation":
        return self._replace(operand_type=GoalGrid)

    def with_encoding(self, encoding: Encoding) -> "Operation":
        return self._replace(encoding=encoding, uses_codec_layout=True, uses_input_layout=False)

    def with_mask_format(self, mask_format: str) -> "Operation":
        """Return this operation with masks in `mask_format`, which is not the default, "auto"."""
        if mask_format != "buttons":
            raise ValueError(f"mask_format must be 'auto' or 'buttons', not {format_value(mask_format)}")
        return self.with_encoding(Encoding.BUTTONS)


MIN_FLIPS = Operation(("flips",), Output.FLIPS, uses_input_layout=False)
SOLVE = Operation(("flips", "mask"), Output.MASKS)
SOLVE_ANY = SOLVE._replace(is_minimal=False)
SOLVE_BOUNDED = Operation(("flips", "mask", "lower_bound"), Output.MASKS, has_bounds=True)
BEST_MOVES = Operation(("moves",), Output.MOVES)
APPLY_MASKS = Operation(("board",), operand_type=ButtonGrid)
APPLY_BUTTONS = Operation(("board",), operand_type=ButtonIndexGrid)
APPLY_PRESS_LISTS = Operation(("board",), operand_type=PressListGrid)
CANONICALIZE = Operation(("board",), is_canonical=True)
PACK = Operation(("board",), uses_input_layout=False)
FORMAT = PACK.with_encoding(Encoding.TEXT)
VALIDATE = Operation(("error",)).with_encoding(Encoding.REASONS)
