"""Solvers, which bind a puzzle's rules to a backend's kernels: one for two states, and one for more."""

from typing import TYPE_CHECKING

from .._kernels import ACTIVE_BACKEND
from .._model.rules import Rules
from .solver import Solver
from .two_states import TwoStateSolver

__all__ = ["Solver", "make_solver"]

if TYPE_CHECKING:
    from .._decoding.selection import Methods
    from .._kernels.interface import Backend


def make_solver(rules: Rules, kernels: "Backend" = ACTIVE_BACKEND, methods: "Methods | None" = None) -> Solver:
    """Return the solver for `rules`. If `methods` is given, the decoder uses only those methods."""
    if rules.grid.states == 2:
        return TwoStateSolver(rules, kernels, methods)
    from .multi_state import MultiStateSolver  # Deferred, because it imports NumPy.

    return MultiStateSolver(rules, kernels, methods)
