"""The twins of ../../native/sparse, which documents the algorithms.

Each twin makes the same choices and counts the same operations, so all backends exceed a budget on the same boards.
"""

from .echelon import SparseEchelon
from .lazy import SparseSearch
from .subproblem import SparseSystem

__all__ = ["SparseEchelon", "SparseSearch", "SparseSystem"]
