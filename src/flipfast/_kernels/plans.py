"""Data structures that the planners in _decoding/methods pass to the search kernels."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple, Protocol

from .._linalg.costs import Costs
from .._linalg.outputs import Output
from .._types import Array

# From its lowest bit, a key holds HASH_BITS bits of the index in each of the other two quarters, and then the bits that
# must be equal in both joined entries.
HASH_BITS = 28


class QuarterMap(NamedTuple):
    """Linear map of a quarter's index: bit i XORs `lifts[i]` into the solution and `keys[i]` into its key."""

    lifts: list[int]
    keys: list[int]


class QuarterPair(NamedTuple):
    """Two quarters to join. A solution adds one lift from each of `quarter_maps` and any lift from `free_map`."""

    quarters: tuple[int, int]
    other_quarters: tuple[int, int]  # The key holds the indices in these two quarters.
    quarter_maps: tuple[QuarterMap, QuarterMap]
    free_map: QuarterMap


class Stage(NamedTuple):
    """One trellis section in kernel layout. A new table entry is indexed by (outer, inner, lane) choices.

    A choice is a row (offset, code): its term of the index into the old table, and the code of the digits that it adds
    to `buttons`. Each inner choice has `radix` rows, one per coefficient of the pattern that closes.
    """

    buttons: list[int]
    radix: int
    outer_choices: Array
    inner_choices: Array
    lane_choices: Array
    lane_costs: Array  # Indexed by code, then by lane.


class TrellisPlan(Protocol):
    """The part of a trellis that a sweep kernel reads. _decoding/methods/sweep_planner.py documents each member."""

    costs: Costs
    entry_size: int
    section_length: int
    table_sizes: list[int]
    code_sums: Array
    code_digits: Array
    place_values: Array

    def iter_stages(self, lane_count: int) -> Iterator[Stage]: ...


class TracebackStatus(IntEnum):
    COMPLETE = 0
    NO_PATH = 1  # Every minimum-cost solution presses one of the first `zero_prefix` buttons.
    LIMIT_EXCEEDED = 2


class TracebackLimits(NamedTuple):
    """Limits on the number of traceback paths. Each table entry on a minimum-cost solution has one path."""

    max_total_paths: int
    max_stage_paths: int


TEMPERATURE_COUNT = 11  # The number of temperatures of the multiplier sweeps, as in native/sparse/multipliers.pxi.


class SparseStatus(IntEnum):
    SOLVED = 0
    INFEASIBLE = 1
    UNFINISHED = 2  # A limit on operations, memory or cost was reached.


class SparseSettings(NamedTuple):
    output: Output
    max_operations: int  # The limit for each board.
    sweep_count: int = 0  # The sweeps of the Lagrange multipliers at each temperature, or 0 for no multipliers.
    can_eliminate: bool = True
    can_branch: bool = True
