"""The pure-Python backend's kernels that solve boards and apply presses."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from ..._cached_property import cached_property
from ..._linalg.chasing import compute_cross_effect
from ..._linalg.costs import Costs
from ..._linalg.elimination import BitProblem, LinearMap
from ..._linalg.gf2 import enumerate_span, xor_selected
from ..._linalg.numerals import get_packed_width
from ..._linalg.outputs import IMPOSSIBLE, Output
from ..._types import Array, Buffer
from .base import BoardSource, Kernel, as_words, iter_slices, to_integer, to_words
from .search import WalshTransform

if TYPE_CHECKING:
    from ..._linalg.modular import DigitMap

T = TypeVar("T")

_MAX_TABLE_CELLS = 1024  # The tables take 4 * cell_count**2 bytes.
_MAX_ENUMERATED_NULLITY = 12  # Above this nullity, a transform per board is faster than enumerating the patterns.


class ByteTableMap:
    """The linear map that sends bit i of a board to `images[i]`."""

    def __init__(self, images: Sequence[int]) -> None:
        self._images = images
        self._width = get_packed_width(len(images))
        starts = range(0, len(images), 8) if len(images) <= _MAX_TABLE_CELLS else ()
        # One table per byte of a board holds the images of that byte's 256 values.
        self._tables = [to_words(enumerate_span(images[start : start + 8]), self._width) for start in starts]

    def map_boards(self, boards: Buffer, images: Buffer) -> None:
        source = as_words(boards, self._width)
        result = as_words(images, self._width)
        result[:] = 0
        for table, byte in zip(self._tables, source.view("u1").T, strict=False):
            result ^= table.take(byte, axis=0, mode="clip")
        if not self._tables:
            result[:] = to_words([xor_selected(self._images, to_integer(board)) for board in source], self._width)


def make_bit_solver(problem: BitProblem) -> "BitSolver":
    return BitSolver(problem)


class BitSolver(Kernel):
    def __init__(self, problem: BitProblem) -> None:
        self._system, self._target, self._basis, self._output, self._flips_itemsize, self._bit_costs, _ = problem
        self._width = get_packed_width(problem.system.bit_width)

    def solve_board(self, board: int) -> int | None:
        mask = self._system.solve_board(board ^ self._target)
        return mask and self._minimize_mask(mask)

    def _minimize_mask(self, mask: int) -> int:
        """Return the best mask, or the best moves, among the solutions equivalent to `mask`."""
        outputs_moves = self._output is Output.MOVES
        _, best_mask, moves = self._transform.find_best_masks(mask, 0, 1 << len(self._basis), outputs_moves)
        return moves if outputs_moves else best_mask

    def process_boards(self, boards: Array, flips: Buffer, results: Buffer) -> None:
        import numpy as np

        flips_dtype = f"i{self._flips_itemsize}"
        flips = np.empty(len(boards), flips_dtype) if flips is None else np.frombuffer(flips, flips_dtype)
        masks = None if self._output is Output.FLIPS else as_words(results, self._width)
        for tile in iter_slices(len(boards), 2 * self._width):
            if self._width == 2:
                indices = boards[tile, 0].astype(np.intp)
                for table, result in zip(self._tables, (flips, masks), strict=True):
                    if result is not None:
                        table.take(indices, axis=0, out=result[tile], mode="wrap")
            else:
                flips[tile], tile_masks = self._solve_boards(boards[tile])
                if masks is not None:
                    masks[tile] = tile_masks

    @cached_property
    def _tables(self) -> tuple[Array, Array]:
        """The flips and the masks of all 16-bit boards, indexed by board."""
        import numpy as np

        flips, masks = self._solve_boards(np.arange(1 << self._system.bit_width, dtype="<u2")[:, None])
        return np.resize(flips.astype(f"i{self._flips_itemsize}"), 1 << 16), np.resize(masks, (1 << 16, 1))

    def _solve_boards(self, boards: Array) -> tuple[Array, Array]:
        """Return `(flips, masks)` for `boards`, with IMPOSSIBLE and a zero mask where no solution exists."""
        import numpy as np

        masks, is_solvable = self._find_particular_solutions(boards)
        masks *= is_solvable[:, None]
        flips = np.where(is_solvable, self._compute_costs(masks), IMPOSSIBLE)
        if self._basis and is_solvable.any():
            flips[is_solvable], masks[is_solvable] = self._minimize_masks(masks[is_solvable])
        return flips, masks

    def _find_particular_solutions(self, boards: Array) -> tuple[Array, Array]:
        """Return `(masks, is_solvable)` for `boards`. The masks are not minimised."""
        import numpy as np

        if isinstance(self._system, LinearMap):
            masks = np.empty_like(boards)
            self._linear_map.map_boards(boards ^ to_words([self._target], self._width), masks)
            return masks, _count_presses(masks & to_words([self._system.syndrome_mask], self._width)) == 0
        solutions = [self._system.solve_board(to_integer(board) ^ self._target) for board in boards]
        masks = to_words([mask or 0 for mask in solutions], self._width).copy()
        return masks, np.array([mask is not None for mask in solutions])

    @cached_property
    def _linear_map(self) -> ByteTableMap:
        assert isinstance(self._system, LinearMap)
        return ByteTableMap(self._system.compute_reduced_images(self._basis))

    @cached_property
    def _transform(self) -> WalshTransform:
        return WalshTransform(self._basis, self._system.bit_width, self._bit_costs)

    def _compute_costs(self, masks: Array) -> Array:
        import numpy as np

        if not self._bit_costs:
            return _count_presses(masks)
        bits = np.unpackbits(masks.view(np.uint8), axis=1, count=len(self._bit_costs), bitorder="little")
        costs: Array = bits @ np.array(self._bit_costs, np.int64)
        return costs

    def _minimize_masks(self, masks: Array) -> tuple[Array, Array]:
        """Return the minimum cost for each of `masks`, and its best mask or best moves."""
        import numpy as np

        solution_count = 1 << len(self._basis)
        outputs_moves = self._output is Output.MOVES
        if not isinstance(self._system, LinearMap) or len(self._basis) > _MAX_ENUMERATED_NULLITY:
            best_by_board = [
                self._transform.find_best_masks(to_integer(mask), 0, solution_count, outputs_moves) for mask in masks
            ]
            costs, best_masks, move_masks = zip(*best_by_board, strict=True)
            return np.array(costs), to_words(move_masks if outputs_moves else best_masks, self._width)
        # Each mask is its board's smallest solution, so solutions ascend with `index` and the minimum key breaks ties.
        patterns = to_words(enumerate_span(self._basis), self._width)
        keys = self._compute_costs(masks) * solution_count
        for index in range(1, solution_count):
            np.minimum(keys, self._compute_costs(masks ^ patterns[index]) * solution_count + index, out=keys)
        min_costs = keys // solution_count
        results = masks ^ patterns[keys % solution_count]
        for pattern in patterns if outputs_moves else ():
            results |= (masks ^ pattern) * (self._compute_costs(masks ^ pattern) == min_costs)[:, None]
        return min_costs, results


def _count_presses(masks: Array) -> Array:
    import numpy as np

    # `einsum` is faster than `sum` along a short axis.
    press_counts: Array = np.einsum("ij->i", np.bitwise_count(masks), dtype=np.int32)
    return press_counts


class DigitSolver(Kernel):
    def __init__(
        self,
        costs: Costs,
        digit_map: "DigitMap | None",
        patterns: Array,
        output: Output,
        flips_itemsize: int,
        equations: object = None,
    ) -> None:
        self._costs = costs
        self._digit_map = digit_map
        self._patterns = patterns
        self._output = output
        self._states = costs.states
        self._flips_itemsize = flips_itemsize

    def process_boards(self, boards: Array, flips: Buffer, results: Buffer) -> None:
        import numpy as np

        from ..._linalg.modular import add_mod

        for tile in iter_slices(len(boards), self._patterns.size // 16 + 1):
            masks = boards[tile].view(np.uint8)
            is_solvable = np.ones(len(masks), bool)
            if self._digit_map is not None:
                masks, is_solvable = self._digit_map.map_boards(masks, self._states)
            candidates = add_mod(masks[is_solvable, None], self._patterns, self._states)
            costs = self._costs.compute_totals(candidates.reshape(-1, masks.shape[1])).reshape(candidates.shape[:2])
            if flips is not None:
                tile_flips = np.frombuffer(flips, f"i{self._flips_itemsize}")[tile]
                tile_flips[:] = IMPOSSIBLE
                tile_flips[is_solvable] = costs.min(axis=1)
            if self._output is not Output.FLIPS:
                tile_results = np.frombuffer(results, np.uint8).reshape(len(boards), -1)[tile]
                tile_results[:] = 0
                tile_results[is_solvable] = self._select_results(candidates, costs == costs.min(axis=1, keepdims=True))

    def _select_results(self, candidates: Array, is_minimal: Array) -> Array:
        """Return each board's smallest mask, or its best moves, among the `candidates` where `is_minimal`."""
        import numpy as np

        if self._output is Output.MOVES:
            directions = np.array(self._costs.move_directions, np.uint8).take(candidates) * is_minimal[:, :, None]
            return np.asarray(np.take(self._costs.move_digits, np.bitwise_or.reduce(directions, axis=1)), np.uint8)
        # Rows of digits sort as byte strings do, and 255 exceeds every digit.
        strings = np.where(is_minimal[:, :, None], candidates, np.uint8(255)).view(f"S{candidates.shape[2]}")
        best_masks: Array = candidates[np.arange(len(candidates)), strings[:, :, 0].argmin(axis=1)]
        return best_masks


def wrap_one_board(fallback: T, solution_type: type) -> T:
    return fallback


class CrossPresser(Kernel):
    def __init__(self, row_count: int, col_count: int) -> None:
        self._shape = (row_count, col_count)
        self._width = get_packed_width(row_count * col_count)

    def process_boards(self, boards: Array, flips: Buffer, results: Buffer) -> None:
        effects = [compute_cross_effect(to_integer(mask), *self._shape) for mask in boards]
        as_words(results, self._width)[:] = to_words(effects, self._width)


def combine_sources(boards: BoardSource, others: BoardSource, press_kernel: Kernel | None, states: int) -> BoardSource:
    import numpy as np

    cells = boards.boards
    addends = others.boards
    if press_kernel:
        press_kernel.run(others, None, addends := np.empty(cells.shape, cells.dtype))
    if states == 2:
        total = cells ^ addends
    else:
        digits = addends.view("u1") if press_kernel else states - addends.view("u1")
        total = ((cells.view("u1") + digits) % states).view(cells.dtype)
    rejections = [source.rejected for source in (boards, others) if source.rejected is not None]
    return BoardSource(total, np.logical_or.reduce(rejections) if rejections else None)
