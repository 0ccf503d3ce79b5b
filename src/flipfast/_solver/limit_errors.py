"""The LimitError for a board whose proof exceeded the budget."""

from math import log10

from .._decoding.budget import INFEASIBLE_WORK, NANOSECONDS_PER_UNIT, WorkEstimate
from .._linalg.outputs import Output
from .._model.rules import Rules
from ..errors import Advice, LimitError
from ..solution import Solution

_BOUNDS_ADVICE = "To get the best solution and a lower bound for every board, call solve_bounded_many"
_NON_MINIMAL_ADVICE = "To take any solution, call solve or solve_many with minimal=False"


def make_search_error(
    rules: Rules, output: Output, best: Solution | None, lower_bound: int, estimate: WorkEstimate, index: int
) -> LimitError:
    """Return the error for the board at `index`, in a call that requested `output`. `best` may be None."""
    reason = f"the search exceeds its budget of 2^{rules.max_nullity} steps"
    if best is None:
        reason += f": no solution was found, and any solution costs at least {lower_bound}"
        return LimitError(reason, None, lower_bound, index=index)
    if lower_bound == best.flips:
        reason += f": the minimum is {lower_bound}, but not all of its tied solutions were compared"
    else:
        reason += f": the minimum is from {lower_bound} to {best.flips}"
    max_nullity = None
    if estimate.work < INFEASIBLE_WORK:
        reason += f". A complete proof would take {_format_duration(estimate.work)} of one core"
        budget_per_target = -(-estimate.required_budget // rules.target_count)
        max_nullity = (budget_per_target - 1).bit_length()
    advice = (
        *make_max_nullity_advice(max_nullity),
        Advice(_BOUNDS_ADVICE, "To write bounds for such boards, pass --bounds", subcommands=("label",)),
        Advice(python=_NON_MINIMAL_ADVICE if output == Output.MASKS else ""),
        Advice(command="To take any solution, pass --any", subcommands=("solve",)),
    )
    return LimitError(reason, best, lower_bound, index=index, suggested_max_nullity=max_nullity, advice=advice)


def make_max_nullity_advice(max_nullity: int | None) -> tuple[Advice, ...]:
    """Return the advice to retry with `max_nullity`, or an empty tuple if `max_nullity` is None."""
    if max_nullity is None:
        return ()
    python_advice = f"To search anyway, construct the puzzle with max_nullity={max_nullity}"
    return (Advice(python_advice, f"To search anyway, pass --max-nullity {max_nullity}"),)


def _format_duration(work: int) -> str:
    seconds = work * NANOSECONDS_PER_UNIT / 1e9
    if seconds < 1:
        return "under a second"
    return f"about {float(f'{seconds:.2g}'):,g} seconds" if seconds < 1e5 else f"about 10^{log10(seconds):.0f} seconds"
