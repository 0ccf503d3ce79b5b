"""The solver for more than two states. Boards and masks have one byte per digit, and a press adds modulo `states`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from .._cached_property import cached_property
from .._kernels import ACTIVE_BACKEND
from .._kernels.codec import DigitCodec
from .._linalg.components import DigitComponent, pack_bits
from .._linalg.costs import Costs
from .._linalg.modular import MAX_KERNEL_COMBINATIONS, DigitMap, ModularSystem, add_mod, multiply_mod, scatter_columns
from .._linalg.outputs import IMPOSSIBLE, Output
from .._model.rules import Rules
from .._types import Array
from .solver import Solver

if TYPE_CHECKING:
    from .._decoding.selection import Methods
    from .._kernels.interface import Backend, Kernel


class MultiStateSolver(Solver):
    max_fused_nullity = MAX_KERNEL_COMBINATIONS.bit_length()

    def __init__(self, rules: Rules, kernels: "Backend" = ACTIVE_BACKEND, methods: "Methods | None" = None) -> None:
        super().__init__(rules, kernels, methods)
        self._states = self.grid.states
        self.codec = DigitCodec(self.grid, self.grid.cell_count, kernels)
        self.mask_codec = DigitCodec(self.button_grid, self.button_grid.cell_count, kernels)
        self._button_indices = self.button_grid.get_non_hole_indices()
        self._cell_indices = self.grid.get_non_hole_indices()

    @cached_property
    def _matrix(self) -> Array:
        self.check_null_space_size()
        return self.rules.build_matrix()

    @cached_property
    def _button_system(self) -> ModularSystem:
        """The linear system of the buttons, without the holes of `button_grid`."""
        return ModularSystem(self._matrix[self._button_indices], self._states)

    @cached_property
    def _system(self) -> ModularSystem:
        """`_button_system`, extended if `is_either_target` by a free button, which increments every cell at no cost.

        The free button is row 0, so the solution of a uniform board presses no other button.
        """
        if not self.rules.is_either_target:
            return self._button_system
        free_button_row = _to_array(self.grid.to_digits(self.grid.make_uniform_board(1)))
        return ModularSystem(np.vstack([free_button_row, self._matrix[self._button_indices]]), self._states)

    def _expand_to_masks(self, rows: Array) -> Array:
        """Convert `rows` to masks: drop the free button's column, and insert zeros for holes in `button_grid`."""
        return scatter_columns(
            rows[:, rows.shape[1] - len(self._button_indices) :], self._button_indices, self.button_grid.cell_count
        )

    @cached_property
    def _target_cells(self) -> Array:
        return _to_array(self.grid.to_digits(self.rules.target))

    @cached_property
    def _particular_solution_map(self) -> DigitMap:
        """The map from a board to one mask that solves it, which need not be minimal."""
        digit_map = self._system.build_digit_map(self._target_cells)
        return digit_map._replace(image_matrix=self._expand_to_masks(digit_map.image_matrix))

    @cached_property
    def nullity(self) -> int:
        return self._button_system.nullity

    @cached_property
    def solutions_per_board(self) -> int:
        return self._system.null_space.combination_count

    @cached_property
    def is_fused(self) -> bool:
        if self.forced_methods or not self.can_be_fused:
            return False
        return self.solutions_per_board <= min(MAX_KERNEL_COMBINATIONS, self.work_limit)

    def iter_parity_checks(self) -> Iterator[Array]:
        effects = np.vstack([self._matrix, np.full(self.grid.cell_count, self.rules.is_either_target, np.uint8)])
        transposed_system = ModularSystem(effects.take(self._cell_indices, axis=1).T, self._states)
        for coefficients in transposed_system.iter_minimal_generators():
            check = np.zeros(self.grid.cell_count, np.uint8)
            check[self._cell_indices] = coefficients
            yield check

    @cached_property
    def button_supports(self) -> list[int] | None:
        return [pack_bits(row != 0) for row in self._matrix]

    @cached_property
    def flips_upper_bound(self) -> int:
        return self.rules.max_cost

    def iter_quiet_patterns(self) -> Iterator[int]:
        return (
            self.button_grid.from_digits(self._expand_to_masks(row[None]).tobytes())
            for row in self._button_system.iter_minimal_generators()
        )

    def iter_coset(self, mask: int) -> Iterator[int]:
        digits = _to_array(self.button_grid.to_digits(mask))
        for index in range(self.solutions_per_board):
            pattern = self._expand_to_masks(self._system.null_space.compute_combination(index, self._states)[None])
            yield self.button_grid.from_digits(add_mod(digits, pattern, self._states).tobytes())

    def _apply_dense_mask(self, board: int, mask: int) -> int:
        press_counts = _to_array(self.button_grid.to_digits(mask))
        effect = multiply_mod(press_counts[press_counts > 0], self._matrix[press_counts > 0], self._states)
        return self.grid.from_digits(add_mod(_to_array(self.grid.to_digits(board)), effect, self._states).tobytes())

    @cached_property
    def press_kernel(self) -> "Kernel":
        images = np.pad(self._matrix, ((0, 1), (0, 0)))
        press_map = DigitMap(images[:, :0], np.zeros(0, np.uint8), images)
        return self.kernels.DigitSolver(Costs(self._states), press_map, images[-1:], Output.MASKS, 4)

    def _estimate_kernel_nanoseconds(self, minimal: bool) -> float:
        return self.button_grid.cell_count * (self.grid.cell_count + (self.solutions_per_board if minimal else 1)) / 100

    def build_full_component(self) -> DigitComponent:
        null_space = self._system.null_space
        effects = self._matrix[self._button_indices].take(self._cell_indices, axis=1)
        if self.rules.is_either_target:
            # Drop column 0, the free button. It is always a pivot column.
            generator_indices = list(range(len(null_space.orders)))
            null_space = null_space.select_submatrix(generator_indices, np.arange(1, null_space.column_count))
            # Every uniform board is a target, so subtract cell 0 from each cell.
            effects = add_mod(effects, (self._states - effects[:, :1]) % self._states, self._states)
        return DigitComponent(self._button_indices, len(self._button_indices), null_space, effects)

    def _make_kernel(self, output: Output, minimal: bool) -> "Kernel":
        combinations = np.zeros((1, self.button_grid.cell_count), np.uint8)
        if minimal:
            combinations = self._expand_to_masks(self._system.null_space.patterns.enumerate_combinations(self._states))
        equations = None if self.rules.is_either_target else (self._matrix, self._target_cells)
        return self.kernels.DigitSolver(
            self.rules.costs, self._particular_solution_map, combinations, output, self.flips_itemsize, equations
        )

    def _solve_with_kernel(self, board: int, output: Output, minimal: bool) -> int | None:
        flips = bytearray(self.flips_itemsize)
        mask = bytearray(self.button_grid.cell_count)
        self.get_kernel(output, minimal).run(self.codec.make_source(self.grid.to_digits(board)), flips, mask)
        is_impossible = int.from_bytes(flips, "little", signed=True) == IMPOSSIBLE
        return None if is_impossible else self.button_grid.from_digits(bytes(mask))


def _to_array(digits: bytes) -> Array:
    return np.frombuffer(digits, np.uint8)
