"""Defines the input of the methods of proof: a matrix, a modulus and a cost table."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from .._cached_property import cached_property
from .._kernels.codec import Codec
from .._linalg.components import Component
from .._linalg.costs import Costs
from .._linalg.sparse import SparseMatrix
from .._model.rules import Rules
from .._types import Array

if TYPE_CHECKING:
    from .._kernels.interface import Backend, SparseSystem

_CELLS_PER_CROSS = 5


class LinearSystem(Protocol):
    """The linear algebra of one puzzle. _solver/solver.py implements it and documents each member."""

    rules: Rules
    kernels: "Backend"
    codec: Codec
    mask_codec: Codec
    button_supports: list[int] | None

    @property
    def target_digits(self) -> Array: ...

    @property
    def syndrome_count(self) -> int: ...

    def estimate_setup_work(self) -> float: ...

    def can_build_basis(self) -> bool: ...

    def build_full_component(self) -> Component: ...

    def find_solutions(self, boards: Array) -> tuple[Array, Array]: ...


class ComponentProblem(NamedTuple):
    """One component of the null space. `costs` and `button_supports` cover only its buttons."""

    component: Component
    costs: Costs
    button_supports: list[int] | None  # For each button, the bit set of the cells that it changes.
    button_shape: tuple[int, int]  # The shape of all the puzzle's buttons.
    work_limit: int
    kernels: "Backend"


class DecodingProblem:
    """Find the `mask` of minimum cost with `board + mask @ matrix == target (mod modulus)`.

    The sparse matrix and the null-space basis are each computed on first use.
    """

    def __init__(self, system: LinearSystem, work_limit: int) -> None:
        self.system = system
        self.rules = system.rules
        self.modulus = system.rules.grid.states
        self.costs = system.rules.costs
        self.work_limit = work_limit

    @cached_property
    def _optional_matrix(self) -> SparseMatrix | None:
        return self.rules.build_sparse_matrix()

    @property
    def has_matrix(self) -> bool:
        """False if the matrix has too many nonzero entries to be stored in sparse form."""
        return self._optional_matrix is not None

    @property
    def matrix(self) -> SparseMatrix:
        """The matrix of buttons × cells. It requires `has_matrix`."""
        assert self._optional_matrix is not None
        return self._optional_matrix

    @cached_property
    def sparse_system(self) -> "SparseSystem":
        """The kernels' copy of `matrix`."""
        return self.system.kernels.SparseSystem(self.matrix, self.costs)

    @cached_property
    def components(self) -> list[ComponentProblem] | None:
        """The components of the null space, or None if computing its basis would exceed `work_limit`."""
        if not self.system.can_build_basis():
            return None
        components = self.system.build_full_component().split_independent()
        return list(map(self._build_component_problem, components))

    @cached_property
    def setup_work(self) -> float:
        """An estimate of the work of computing `components` and planning their methods."""
        return self.system.estimate_setup_work()

    @cached_property
    def has_impossible_boards(self) -> bool:
        return self.system.syndrome_count > 1

    @cached_property
    def max_cost(self) -> int:
        return self.rules.max_cost

    @cached_property
    def mean_support(self) -> float:
        """The mean number of cells that a button changes. It requires `has_matrix`."""
        return len(self.matrix.columns) / max(self.rules.button_count, 1)

    @cached_property
    def _max_support(self) -> int:
        if self.has_matrix:
            return max(int(self.matrix.count_row_entries().max()), 1)
        supports = self.system.button_supports
        return max(map(int.bit_count, supports)) if supports else _CELLS_PER_CROSS

    @cached_property
    def _min_button_cost(self) -> int:
        return min(filter(None, self.costs.button_costs or ()), default=1)

    def iter_residues(self, boards: Array) -> Iterator[Array]:
        """Yield the residues of the packed `boards` once per target. Each board's targets are ordered nearest first."""
        cells = self.system.codec.to_digits(boards)
        targets = self.system.target_digits
        target_order = np.zeros((1, 1), np.intp)
        if len(targets) > 1:
            wrong_counts = [self.count_wrong_cells(cells != target) for target in targets]
            target_order = np.argsort(wrong_counts, axis=0, kind="stable")
        for indices in target_order:
            if self.modulus == 2:
                yield targets[indices] ^ cells
            else:
                yield (targets[indices] + self.modulus - cells) % self.modulus

    def count_wrong_cells(self, residues: Array) -> Array:
        counts: Array = np.einsum("ij->i", (residues != 0).view(np.uint8), dtype=np.int32)
        return counts

    def bound_by_support(self, residues: Array) -> Array:
        """Return a lower bound for each row of `residues`: each wrong cell needs a press that changes it."""
        press_counts = -(-self.count_wrong_cells(residues) // self._max_support)
        return press_counts.astype(np.int64) * self._min_button_cost

    def _build_component_problem(self, component: Component) -> ComponentProblem:
        supports = self.system.button_supports
        buttons = []
        if supports or self.costs.button_costs:
            buttons = np.arange(self.rules.button_grid.cell_count)[component.button_indices].tolist()
        return ComponentProblem(
            component,
            self.costs.select_buttons(buttons),
            [supports[button] for button in buttons] if supports else None,
            self.rules.button_grid.shape,
            self.work_limit,
            self.system.kernels,
        )
