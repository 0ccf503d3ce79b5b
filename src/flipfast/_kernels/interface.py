"""Protocols that every backend implements. A test checks each backend against them.

Buffers hold packed boards and masks contiguously, `width` bytes each, in the layouts of codec.py.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from .._linalg.costs import Costs
from .._linalg.elimination import BitProblem
from .._linalg.modular import DigitMap
from .._linalg.outputs import BestMasks, Output
from .._linalg.sparse import SparseMatrix
from .._model.grid import Grid
from .._types import Array, Buffer, Template
from .plans import QuarterPair, SparseSettings, TracebackLimits, TracebackStatus, TrellisPlan

T = TypeVar("T")


class BoardSource(Protocol):
    """Input boards for a kernel of the same backend."""

    board_count: int


class Kernel(Protocol):
    def run(self, source: BoardSource, flips: Buffer, results: Buffer) -> Buffer:
        """Fill this kernel's outputs for `source`. `flips` may be None if the kernel produces `results`.

        Return None if no board is rejected, or else one byte per board, which is 1 where `source` rejected it.
        """


class BitSolver(Kernel, Protocol):
    def solve_board(self, board: int) -> int | None:
        """Return the mask that solves `board`, or None if it is unsolvable. Requires a solver that outputs masks."""


class IntegerReader(Protocol):
    def read(self, values: Array) -> BoardSource:
        """Read `values`, a 1-D integer array in native byte order."""


class TemplateParser(Protocol):
    """Parser that packs the records that match one template and rejects all others."""

    def parse_rows(self, rows: Buffer) -> BoardSource:
        """Read one record per index of the first axis of `rows`."""

    def parse_arrow_strings(self, offsets: Array, data: Array) -> BoardSource:
        """Read Arrow strings: record i is `data[offsets[i] : offsets[i + 1]]`."""

    def parse_string_views(self, views: Array, buffers: Sequence[Array]) -> BoardSource:
        """Read Arrow string `views`, which are rows of four int32 that may refer to `buffers`."""

    def parse_objects(self, items: list[Any], start: int = 0, item_count: int | None = None) -> BoardSource:
        """Read `item_count` str, bytes or int `items` from index `start`. Valid items may also be rejected."""

    def parse_numpy_strings(self, strings: Array) -> BoardSource:
        """Read `strings`, a 1-D array of NumPy's StringDType."""


class WalshTransform(Protocol):
    def find_best_masks(self, mask: int, start: int, stop: int, include_ties: bool) -> BestMasks:
        """Return the best of the solutions `start:stop` in the coset of `mask`, indexed in ascending mask order.

        The union of the tied masks is complete only with `include_ties`. The range is either the whole coset or bounded
        by multiples of `_decoding.method.TASK_WORK`.
        """

    def compute_mean_square(self, mask: int) -> int:
        """Return the mean squared score over the coset of `mask`."""

    def list_scores(self, mask: int, start: int, stop: int, score_threshold: int) -> tuple[Array, Array]:
        """Return the uint64 indices in `start:stop` that score at least `score_threshold`, and their int32 scores."""


class QuarterJoin(Protocol):
    def find_best_masks(
        self,
        mask: int,
        left_indices: Array,
        left_scores: Array,
        right_indices: Array,
        upper_bounds: Sequence[Array],
        max_right_score: int,
        score_threshold: int,
        best_score: int,
    ) -> tuple[int, BestMasks | None]:
        """Evaluate each (left, right) pair that can reach `best_score`. Return their number and the best masks.

        `upper_bounds` holds the coarse and fine tables of the third quarter, then those of the fourth. No right entry
        scores above `max_right_score`.
        """


class InformationSet(Protocol):
    rank_deficit: int  # The number of pivots shared with earlier sets.

    def make_next_set(self) -> "InformationSet":
        """Return the next information set, with as many pivots as possible on buttons that no set has used."""

    def find_best_masks(
        self, mask: int, fixed_pivots: Sequence[int], extra_count: int, max_presses: int
    ) -> BestMasks | None:
        """Return the best solutions with at most `max_presses` presses in the coset of `mask`, or None.

        Search the solutions whose pressed pivots are `fixed_pivots` and `extra_count` more with lower indices.
        """


class Traceback(Protocol):
    def trace_paths(self, result: Array, zero_prefix: int, limits: TracebackLimits) -> TracebackStatus:
        """Fill `result` from the minimum-cost solutions that press none of the first `zero_prefix` buttons."""


class SweepKernel(Protocol):
    def minimize_masks(self, masks: Array, results: Array, output: Output, limits: TracebackLimits) -> list[int]:
        """Fill a row of `results` for each row of `masks`. Return the rows whose traceback exceeded `limits`.

        For `Output.FLIPS`, a result is any minimum-cost mask.
        """

    def sweep_forward(self, mask: Array, output: Output) -> Traceback:
        """Run the forward pass for one `mask`, so that its traceback can be repeated."""


class SparseSystem(Protocol):
    """A backend's read-only copy of a matrix and its costs."""

    modulus: int


class SparseSearch(Protocol):
    """The workspace of one thread."""

    def search_boards(
        self, residues: Array, masks: Array, bounds: Array, statuses: Array, settings: SparseSettings
    ) -> int:
        """For each row of `residues`, find a minimum-cost mask that adds it to the cells.

        Return the number of operations performed.

        The int64 `bounds` hold the highest cost of interest, and receive lower bounds. A solved row's bound is its
        cost, and for MOVES its mask holds directions. An unfinished row has the mask of its last solved relaxation.
        """

    def plan_whole_puzzle(self) -> int | None:
        """Make `search_boards` eliminate all cells by one plan.

        Return the plan's operation count, or None if the plan is too wide.
        """

    def write_reduced_costs(self, costs: Array) -> None:
        """Fill the uint32 `costs` of each digit of each button, minus the multipliers of the last board searched."""


class SparseEchelon(Protocol):
    def insert_buttons(self, buttons: Array) -> bool:
        """Insert the int32 `buttons` in order. If a limit is exceeded, return False: `self` is then unusable."""

    def solve_residue(self, residue: Array, mask: Array) -> bool:
        """Fill `mask` with inserted buttons that add `residue` to the cells, or with zeros and return False."""

    def get_operation_count(self) -> int: ...


class Backend(Protocol):
    __name__: str
    RELEASES_GIL: bool

    def make_packed_source(self, boards: Buffer, width: int, rejected: "Array | None" = None) -> BoardSource: ...

    def combine_sources(
        self, boards: BoardSource, others: BoardSource, press_kernel: Kernel | None, states: int
    ) -> BoardSource:
        """Return a source of `boards + press_kernel(others)`, or `boards - others` if `press_kernel` is None."""

    def make_fast_path(
        self,
        examples: list[Any],
        max_rows: int,
        readers: list[Any],
        runner: Any,
        dtypes: list[Any],
        has_flips_output: bool,
    ) -> Callable[[tuple[Any, ...]], list[Array] | None] | None:
        """Return a function that processes inputs like `examples`, or None if the backend has no fast path.

        An input matches if it and its example are lists, or arrays that differ only in length. The function converts
        the inputs to sources with `readers`, allocates one field per entry of `dtypes`, and returns the fields that
        `runner` fills. `runner` is a kernel or a function of (sources, fields). The result is None if an input does not
        match, is empty or has more than `max_rows` rows, or if a row is rejected.
        """

    def IntegerReader(self, grid: Grid, width: int) -> IntegerReader: ...

    def BitParser(self, grid: Grid, width: int, template: Template) -> TemplateParser: ...

    def DigitParser(self, grid: Grid, width: int, template: Template) -> TemplateParser:
        """Return a parser for boards with more than two states."""

    def NullParser(self, grid: Grid, width: int) -> TemplateParser:
        """Return a parser that rejects every record and reads only the integers of a list."""

    def CopyKernel(self, width: int, result_size: int) -> Kernel:
        """Return a kernel that outputs the first `result_size` bytes of each board. `result_size` may be 0."""

    def BitsToCells(self, width: int, cell_count: int) -> Kernel:
        """Return a kernel that outputs one byte per cell, in reading order."""

    def DigitsToNumbers(self, grid: Grid) -> Kernel:
        """Return a kernel that converts boards with more than two states to packed integers."""

    def Canonicalizer(self, width: int, states: int, permutations: Array) -> Kernel:
        """Return a kernel that outputs the smallest image of each board under the group of int32 `permutations`.

        Its int32 `flips` output is the number of permutations that leave the board unchanged.
        """

    def DigitSolver(
        self,
        costs: Costs,
        digit_map: DigitMap | None,
        patterns: Array,
        output: Output,
        flips_itemsize: int,
        equations: tuple[Array, Array] | None = None,
    ) -> Kernel:
        """Return a kernel that finds the minimum-cost sum of a board's initial mask and a row of `patterns`.

        `digit_map` maps a board to its initial mask; if it is None, the inputs are masks. `equations` holds the
        puzzle's matrix and target, from which the backend may compute the same initial mask faster.
        """

    def make_bit_solver(self, problem: BitProblem) -> BitSolver: ...

    def CrossPresser(self, row_count: int, col_count: int) -> Kernel:
        """Return a kernel that applies masks of the standard cross toggle to the all-off board."""

    def WalshTransform(
        self, basis: Sequence[int], button_count: int, bit_costs: Sequence[int] | None = None
    ) -> WalshTransform:
        """Return the transform for `basis`. `bit_costs` is in mask-bit order, lowest bit first."""

    def SparseEchelon(
        self,
        system: SparseSystem,
        units: Sequence[int],
        prefers_short_rows: bool,
        max_operations: int,
        check_interrupt: Callable[[], None],
    ) -> SparseEchelon:
        """Create an empty echelon form. `units[v] * v` must divide the modulus.

        Unless `prefers_short_rows`, a solution uses only buttons that enlarged the span when they were inserted.
        """

    def SparseSearch(self, system: SparseSystem, check_interrupt: Callable[[], None]) -> SparseSearch:
        """Create a workspace, which calls `check_interrupt` every few milliseconds if it runs without the GIL."""

    def SparseSystem(self, matrix: SparseMatrix, costs: Costs) -> SparseSystem: ...

    def SweepKernel(self, trellis: TrellisPlan) -> SweepKernel: ...

    def QuarterJoin(self, pair: QuarterPair, is_swapped: bool, button_count: int) -> QuarterJoin: ...

    def make_information_set(self, basis: Sequence[int], button_count: int, preferred_buttons: int) -> InformationSet:
        """Return an information set of `basis`, with pivots in the bit set `preferred_buttons` where possible."""

    def relax_table(
        self, table: Array, source_rows: Array, source_cols: Array, first_row: int, cost: int, rank: int
    ) -> None:
        """Relax the rows of `table` from `first_row` with one press, as _decoding/methods/table.py describes.

        The int32 arrays `source_rows` and `source_cols` index the entry that the press leads to.
        """

    def wrap_one_board(self, fallback: T, solution_type: type) -> T:
        """Return a compiled replacement for the `OneBoard` `fallback`, or `fallback` itself."""

    def join_fragments(self, fragments: Sequence[bytes], codes: Buffer) -> bytes:
        """Concatenate `fragments[code]` for each integer in the 1-D buffer `codes`. Code -1 selects the last."""

    def format_digits(
        self, digits: Array, symbols: Array, row_count: int, col_count: int, ending: bytes, text: Array
    ) -> None:
        """Fill a row of `text` for each board in `digits`: its rows joined by "/", then `ending`, of at most one byte.

        Row d of the 2-D `symbols` holds the bytes of digit d.
        """

    def list_buttons(self, masks: Buffer, width: int, button_count: int, states: int, buttons: Array) -> None:
        """Fill the int32 `buttons` with the ascending index of each press of each of `masks`.

        The length of `buttons` must equal the total number of presses.
        """

    def pack_presses(
        self, offsets: Array, buttons: Array, width: int, button_count: int, states: int, masks: Buffer
    ) -> bool:
        """Fill `masks` from the int32 `buttons`, or return False if one is outside `range(button_count)`.

        The int64 `offsets` divide `buttons` into a list for each mask. `offsets[0]` is the offset of `buttons[0]`.
        """

    def draw_random_bits(
        self, random_words: Array, masks: Array, button_count: int, press_count: int, choices_per_word: int
    ) -> None:
        """Set `press_count` of the low `button_count` bits of each zeroed mask, from rows of uint64 `random_words`."""

    def enumerate_masks(self, board: int, effects: Sequence[int]) -> int | None: ...

    def backtrack(self, board: int, effects: Sequence[int]) -> int | None: ...

    def chase_rows(self, board: int, effects: Sequence[int]) -> int | None: ...
