"""Writers for the count, explain and SVG formats, which do not need NumPy. Other writers are in fragments.py."""

import re
from collections.abc import Iterable, Iterator
from operator import mul
from typing import Any

from .._io.messages import format_count
from .._linalg.costs import Costs
from .._linalg.outputs import IMPOSSIBLE
from .._model.grid import ButtonGrid, Notation
from .._rendering import SvgFragment, format_caption, render_board, render_sheet, render_text, to_svg
from .._solver import Solver
from .._types import Buffer
from ..errors import LimitError

_IMPOSSIBLE_CAPTION = "Impossible"


class Writer:
    """The base class of the output formats of `solve`."""

    needs_masks = True
    record_pattern = b""  # Matches one board's record. Empty if `format_boards` yields one record at a time.

    def __init__(self, solver: Solver, minimal: bool) -> None:
        self._solver = solver
        self._is_minimal = minimal

    @property
    def _is_proven(self) -> bool:
        return self._is_minimal or self._solver.has_unique_solutions

    def format_boards(self, boards: Buffer, flips: Buffer, masks: Buffer = b"") -> Iterator[bytes]:
        """Yield the formatted text of the packed `boards`, given their `flips` and `masks`."""
        raise NotImplementedError

    def split_records(self, chunks: Iterable[bytes]) -> list[Any]:
        """Split `chunks` from `format_boards` into one record for each board, so that puzzles can be interleaved."""
        if not self.record_pattern:
            return list(chunks)
        return re.findall(self.record_pattern, b"".join(chunks))

    def join_records(self, records: list[Any]) -> bytes:
        """Return the output for `records`, which may come from `split_records` of other writers of this type."""
        return b"".join(records)

    def format_footer(self) -> bytes:
        return b""

    def _iter_captioned_boards(self, boards: Buffer, flips: Buffer, masks: Buffer) -> Iterator[tuple[int, int, str]]:
        """Yield `(board, mask, caption)` for each of `boards`. The caption states its `flips`."""
        boards = self._solver.codec.to_integers(boards)
        masks = self._solver.mask_codec.to_integers(masks)
        return zip(boards, masks, map(self._format_caption, flips), strict=True)

    def _format_caption(self, flips: int) -> str:
        if flips == IMPOSSIBLE:
            return _IMPOSSIBLE_CAPTION
        return format_caption(flips, not flips or self._is_proven, self._solver.rules.costs)


def format_flips_line(flips: int | None) -> str:
    return "Impossible\n" if flips in (None, IMPOSSIBLE) else f"{flips}\n"


class FlipsWriter(Writer):
    needs_masks = False
    record_pattern = rb".*\n"

    def format_boards(self, boards: Buffer, flips: Buffer, masks: Buffer = b"") -> Iterator[bytes]:
        if flips.itemsize == 1:
            lines = [format_flips_line(flip_count).encode() for flip_count in (*range(128), IMPOSSIBLE)]
            yield self._solver.kernels.join_fragments(lines, flips)
        else:
            yield "".join(map(format_flips_line, flips)).encode()


class ExplanationWriter(Writer):
    """Renders each board. For an impossible board, it marks the cells of an obstruction and states the proof."""

    def __init__(self, solver: Solver, minimal: bool) -> None:
        from .._solver.parity_checks import ParityChecks

        super().__init__(solver, minimal)
        self._parity_checks = ParityChecks(solver)

    def format_boards(self, boards: Buffer, flips: Buffer, masks: Buffer = b"") -> Iterator[bytes]:
        for board, mask, caption in self._iter_captioned_boards(boards, flips, masks):
            board_text = (
                self._format_explanation(board)
                if caption == _IMPOSSIBLE_CAPTION
                else render_text(self._solver.notation, board, mask)
            )
            yield f"{caption}\n{board_text}\n\n".encode()

    def _format_explanation(self, board: int) -> str:
        grid = self._solver.grid
        rules = self._solver.rules
        coefficients = self._parity_checks.find_obstruction(board)
        board_syndrome, target_syndrome = (
            sum(map(mul, grid.to_digits(coefficients), grid.to_digits(packed_board))) % grid.states
            for packed_board in (board, rules.target)
        )
        target_name = "any board of one colour" if rules.is_either_target else "the target"
        if grid.states == 2:
            parities = "even", "odd"
            reason = "Every press flips an even number of the marked cells. "
            reason += f"The number of them that are on is {parities[board_syndrome]} here, "
            reason += f"but {parities[target_syndrome]} in {target_name}."
        else:
            reason = "Count each marked cell once, or as many times as the number after it. "
            reason += f"No press changes their sum modulo {grid.states}. "
            reason += f"It is {board_syndrome} here, but {target_syndrome} in {target_name}."
        try:
            wrong_cells_text = (
                f"At least {format_count(self._parity_checks.count_wrong_cells(board), 'cell')} "
                "must differ from the target."
            )
        except LimitError as error:
            wrong_cells_text = (
                f"The minimum number of cells that differ from the target is unknown: {error.format_reason('solve')}."
            )
        obstruction_text = render_text(Notation(grid, ButtonGrid(*grid), Costs(grid.states)), board, coefficients)
        return f"{obstruction_text}\n{reason}\n{wrong_cells_text}"


class SvgWriter(Writer):
    """Renders all boards in one SVG. The image size precedes the content, so only `format_footer` gives output."""

    def __init__(self, solver: Solver, minimal: bool) -> None:
        super().__init__(solver, minimal)
        self._svg_fragments: list[SvgFragment] = []

    def format_boards(self, boards: Buffer, flips: Buffer, masks: Buffer = b"") -> Iterator[bytes]:
        self._svg_fragments += (
            render_board(self._solver.notation, *captioned_board)
            for captioned_board in self._iter_captioned_boards(boards, flips, masks)
        )
        return iter(())

    def split_records(self, chunks: Iterable[bytes]) -> list[Any]:
        return self._svg_fragments

    def join_records(self, records: list[Any]) -> bytes:
        self._svg_fragments += records
        return b""

    def format_footer(self) -> bytes:
        return f"{to_svg(render_sheet(self._svg_fragments))}\n".encode()
