"""The solver for two states. Boards and masks are bit vectors, and a press is an XOR."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, cast

from .._cached_property import cached_property
from .._decoding.budget import MAX_SCANNED_BITS, NANOSECONDS_PER_UNIT
from .._kernels import ACTIVE_BACKEND
from .._kernels.codec import BitCodec
from .._linalg.chasing import RowChaser, compute_cross_effect
from .._linalg.elimination import BitProblem, Elimination, LinearMap
from .._linalg.gf2 import (
    bound_covering_radius,
    compute_reduced_basis,
    extend_basis,
    iter_coset,
    iter_set_bits,
    xor_selected,
)
from .._linalg.numerals import get_packed_width
from .._linalg.outputs import Output
from .._model.rules import Rules
from .._types import Array
from .solver import Solver

if TYPE_CHECKING:
    from .._decoding.selection import Methods
    from .._kernels.interface import Backend, BitSolver, Kernel
    from .._linalg.components import BitComponent

_MIN_CELLS_FOR_CHASING = 512
# The maximum `len(basis)` for the fused kernel. Above it, a decoding method may be faster.
# `_MAX_FUSED_CROSS_DIMENSION` applies to toggle="cross" with no holes or locked buttons.
_MAX_FUSED_DIMENSION = 12
_MAX_FUSED_CROSS_DIMENSION = 22
_CELLS_PER_NANOSECOND = 50
_MATRIX_BITS_PER_NANOSECOND = 1000
_MAX_NEGLIGIBLE_NULLITY = 5  # Scanning a coset this small takes no longer than finding one solution.
_MAX_BASIS_BYTES = 1 << 28
_MIN_BASIS_WORK_LIMIT = 1 << 30  # The work allowed for building the basis, even if `work_limit` is lower.


class TwoStateSolver(Solver):
    max_fused_nullity = _MAX_FUSED_CROSS_DIMENSION

    def __init__(self, rules: Rules, kernels: "Backend" = ACTIVE_BACKEND, methods: "Methods | None" = None) -> None:
        super().__init__(rules, kernels, methods)
        self.uses_row_chasing = rules.supports_row_chasing and self.grid.cell_count >= _MIN_CELLS_FOR_CHASING
        # Kernels use the same width for boards and masks.
        self._bit_width = max(self.grid.cell_count, self.button_grid.cell_count)
        self.codec = BitCodec(self.grid, get_packed_width(self._bit_width), kernels)
        self.mask_codec = BitCodec(self.button_grid, get_packed_width(self._bit_width), kernels)

    @cached_property
    def effects(self) -> list[int]:
        self.check_null_space_size()
        return self.rules.compute_effects()

    @cached_property
    def system(self) -> RowChaser | Elimination:
        if self.uses_row_chasing:
            return RowChaser(*self.grid.shape)
        self.check_null_space_size()
        effects = {bit: self.effects[bit] for bit in sorted(iter_set_bits(self.button_grid.cell_mask))}
        return Elimination(effects, self.grid.cell_mask, self._bit_width, self.rules.is_either_target)

    @cached_property
    def complement_mask(self) -> int:
        """The mask that inverts every cell. It is 0 if `is_either_target` is False or no such mask exists."""
        return (self.system.solve_board(self.grid.cell_mask) or 0) if self.rules.is_either_target else 0

    @cached_property
    def basis(self) -> list[int]:
        """A reduced basis of the differences between solutions, spanning the quiet patterns and `complement_mask`."""
        quiet_patterns = self.iter_quiet_patterns()
        return extend_basis(
            compute_reduced_basis(quiet_patterns) if self.uses_row_chasing else list(quiet_patterns),
            self.complement_mask,
        )

    @cached_property
    def nullity(self) -> int:
        return self.system.nullity

    @cached_property
    def solutions_per_board(self) -> int:
        return 1 << (self.nullity + bool(self.complement_mask))

    @cached_property
    def is_fused(self) -> bool:
        if self.forced_methods or not self.can_be_fused:
            return False
        is_cross = self.rules.toggle == "cross" and not self.button_grid.hole_mask
        max_dimension = _MAX_FUSED_CROSS_DIMENSION if is_cross else _MAX_FUSED_DIMENSION
        return self.nullity <= self.rules.max_nullity and self.solutions_per_board <= 1 << max_dimension

    @cached_property
    def button_supports(self) -> list[int] | None:
        return None if self.uses_row_chasing else self.effects[::-1]

    @cached_property
    def flips_upper_bound(self) -> int:
        button_count = self.rules.button_count
        rank = button_count - self.nullity
        max_press_count = min(rank, bound_covering_radius(button_count, self.basis)) if self.is_fused else rank
        button_costs = self.rules.costs.button_costs
        return sum(sorted(button_costs, reverse=True)[:max_press_count]) if button_costs else max_press_count

    def iter_parity_checks(self) -> Iterator[Array]:
        import numpy as np

        from .._linalg.components import unpack_bits

        if isinstance(self.system, RowChaser):
            # The matrix is symmetric, so the quiet patterns are the parity checks. They are valid for both the all-off
            # and the all-on target, because the all-on board is solvable.
            yield from (unpack_bits(pattern, self.grid.cell_count) for pattern in self.iter_quiet_patterns())
            return
        images = self.codec.from_integers(list(self.system.images[: self.grid.cell_count])[::-1])
        byte_planes = np.ascontiguousarray(images.view(np.uint8).reshape(len(images), -1).T)
        for bit in iter_set_bits(self.system.syndrome_mask):
            yield (byte_planes[bit // 8] >> (bit % 8)) & 1

    def can_build_basis(self) -> bool:
        if not self.uses_row_chasing or self.nullity <= min(self.rules.max_nullity, MAX_SCANNED_BITS):
            return super().can_build_basis()
        basis_bytes = self.nullity * self.grid.cell_count // 8
        max_work = max(self.work_limit, _MIN_BASIS_WORK_LIMIT)
        return basis_bytes <= _MAX_BASIS_BYTES and self.nullity * basis_bytes <= max_work

    def iter_quiet_patterns(self) -> Iterator[int]:
        return self.system.iter_quiet_patterns()

    def iter_coset(self, mask: int) -> Iterator[int]:
        return iter_coset(mask, chain(filter(None, [self.complement_mask]), self.iter_quiet_patterns()))

    def _apply_dense_mask(self, board: int, mask: int) -> int:
        if self.uses_row_chasing:
            return board ^ compute_cross_effect(mask, *self.grid.shape)
        return board ^ xor_selected(self.effects, mask)

    @cached_property
    def press_kernel(self) -> "Kernel":
        if self.uses_row_chasing or (self.rules.supports_row_chasing and self.grid.fits_uint64):
            return self.kernels.CrossPresser(*self.grid.shape)
        padding = [0] * (self._bit_width - len(self.effects))
        return self.kernels.make_bit_solver(BitProblem(LinearMap(self.effects + padding)))

    def _estimate_kernel_nanoseconds(self, minimal: bool) -> float:
        matrix_dimension = self.grid.col_count if self.uses_row_chasing else self._bit_width
        solve_nanoseconds = (
            self._bit_width / _CELLS_PER_NANOSECOND + matrix_dimension * matrix_dimension / _MATRIX_BITS_PER_NANOSECOND
        )
        if not minimal or self.nullity <= _MAX_NEGLIGIBLE_NULLITY:
            return solve_nanoseconds
        return solve_nanoseconds + self._bit_width + self.solutions_per_board * NANOSECONDS_PER_UNIT

    def build_full_component(self) -> "BitComponent":
        from .._linalg.components import BitComponent, unpack_bits

        component = BitComponent(slice(None), self.button_grid.cell_count, self.basis)
        if not self.button_grid.hole_mask:
            return component
        return component.select_buttons(
            unpack_bits(self.button_grid.cell_mask, component.button_count).nonzero()[0], self.basis
        )

    def _make_kernel(self, output: Output, minimal: bool) -> "BitSolver":
        # Even with `minimal=False`, the basis includes `complement_mask`, so that a solved board gets the mask 0.
        basis = self.basis if minimal else extend_basis([], self.complement_mask)
        rules = self.rules
        bit_costs = rules.costs.bit_costs
        bit_costs = bit_costs and bit_costs + (0,) * (self._bit_width - len(bit_costs))
        has_closed_form = minimal and rules.supports_row_chasing and self.grid.shape == (4, 4)
        problem = BitProblem(self.system, rules.target, basis, output, self.flips_itemsize, bit_costs, has_closed_form)
        return self.kernels.make_bit_solver(problem)

    def _solve_with_kernel(self, board: int, output: Output, minimal: bool) -> int | None:
        return cast("BitSolver", self.get_kernel(output, minimal)).solve_board(board)
