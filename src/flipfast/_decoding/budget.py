"""Counts the work of a proof. `work` always means computation, and `cost` the cost of presses.

Work is counted and never timed, so every machine gives the same result. The unit is one solution visited by the scan.
"""

from _thread import allocate_lock
from typing import NamedTuple

NANOSECONDS_PER_UNIT = 0.07
WORK_PER_OPERATION = 16  # The sparse kernels count operations of about a nanosecond.
MAX_OPERATIONS = 1 << 56  # Those kernels count in 64 bits.
MAX_SCANNED_BITS = 62  # The width of a scan's index. The target "either" may add one bit.
INFEASIBLE_WORK = 1 << 66  # This much work takes one core more than a century.


class Budget:
    """The work that may still be done for one board."""

    def __init__(self, remaining: int) -> None:
        self.remaining = remaining
        self._lock = allocate_lock()

    @property
    def is_exceeded(self) -> bool:
        return self.remaining < 0

    def try_reserve_work(self, work: int) -> bool:
        """Subtract `work` before it is done. Return False, and subtract nothing, if it exceeds `remaining`."""
        if work > self.remaining:
            return False
        self.remaining -= work
        return True

    def record_work(self, work: int) -> None:
        """Subtract `work` after it is done. This is thread-safe."""
        with self._lock:
            self.remaining -= work


class WorkEstimate(NamedTuple):
    """The work and the budget needed to finish a proof that exceeded its budget."""

    work: int = INFEASIBLE_WORK
    required_budget: int = 0
