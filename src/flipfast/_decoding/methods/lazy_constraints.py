"""Proves minima of light boards by lazy constraint generation, as _kernels/native/sparse/lazy.pxi explains."""

from ..._kernels.plans import SparseSettings
from ..._linalg.outputs import Output
from .sparse_search import SparseMethod


class LazyConstraints(SparseMethod):
    # The kernel chooses between bucket elimination and branch and bound for each component. A subclass may force one.
    can_eliminate = True
    can_branch = True

    def make_settings(self, output: Output, max_operations: int) -> SparseSettings | None:
        return SparseSettings(output, max_operations, can_eliminate=self.can_eliminate, can_branch=self.can_branch)
