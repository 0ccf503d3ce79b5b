"""Random generation of solvable boards, for games and training data."""

from collections.abc import Iterable
from typing import Any

from numpy.random import default_rng

from .._batch.driver import Driver
from .._batch.operation import PACK
from .._io.arguments import check_integer
from .._io.messages import format_value
from .._solver.symmetry import find_symmetries
from .._types import Array
from ..errors import LimitError
from .distinct import draw_distinct_batches
from .distribution import Distribution
from .sampling import BoardSampler


def draw_batches(
    distribution: Distribution, driver: Driver, count: int, flips: int | None, seed: Any, distinct: object
) -> Iterable[Array]:
    """Validate `flips` and `distinct`, and return batches of packed boards, `count` boards in total."""
    flips = None if flips is None else check_integer("flips", flips, 0)
    if distinct not in (False, True, "symmetry"):
        raise ValueError(f"distinct must be False, True or 'symmetry', not {format_value(distinct)}")
    rng = default_rng(seed)
    sampler = BoardSampler(distribution, driver, flips)
    if not (distinct and count):
        return sampler.draw_batches(count, rng)
    symmetries = None
    if distinct == "symmetry":
        solver = driver.solver
        if not solver.rules.can_compute_null_space:
            raise LimitError(
                f"distinct='symmetry' requires the dense matrix, which is too large for a {solver.grid} puzzle with "
                f"{solver.button_grid.cell_count:,} buttons"
            )
        symmetries = find_symmetries(solver.rules, solver.uses_row_chasing)
    return draw_distinct_batches(sampler, count, rng, symmetries)


def draw_boards(
    distribution: Distribution, driver: Driver, count: int, flips: int | None, seed: Any, distinct: object
) -> Array:
    """Return `count` boards: packed integers if they fit in 64 bits, otherwise arrays of cells."""
    count = check_integer("count", count, 0)
    codec = driver.solver.codec
    batches = draw_batches(distribution, driver, count, flips, seed, distinct)
    plan = driver.get_plan(PACK if codec.grid.fits_uint64 else PACK._replace(cell_shape=codec.grid.shape))
    (result,) = plan.allocate_fields(count)
    start = 0
    for boards in batches:
        plan.run([codec.make_source(boards)], [result[start : start + len(boards)]])
        start += len(boards)
    return result
