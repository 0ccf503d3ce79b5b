"""Solves a subproblem by bucket elimination: fills the tables of a plan, and traces the optimal masks back."""

from typing import TypeAlias

from ...._linalg.outputs import Output
from ...._types import Array
from ...plans import SparseStatus
from .plan import EliminationPlan, EliminationStep, StepKind
from .subproblem import INFINITE, UNREACHABLE, OperationCounter, Subproblem

_MAX_EDGES = 1 << 23
_OPERATIONS_PER_EDGE = 8

_Edge: TypeAlias = tuple[int, int]  # An index of the source table, and a digit or an index of the joined table.


class BucketElimination:
    def __init__(self, problem: Subproblem, plan: EliminationPlan, counter: OperationCounter) -> None:
        self._problem = problem
        self._plan = plan
        self._steps = plan.steps
        self._counter = counter
        self._tables: list[Array] = []
        # For each step, the edges of each table index that lies on an optimal mask. The chosen edge is the first.
        self._nodes: list[dict[int, list[_Edge]]] = [{} for _ in plan.steps]

    def solve_subproblem(self, output: Output) -> SparseStatus:
        if self._plan.work > self._counter.limit - self._counter.count or self._plan.work == INFINITE:
            return SparseStatus.UNFINISHED
        self._fill_tables()
        self._problem.cost = sum(int(self._tables[root][0]) for root in self._plan.root_steps)
        if self._problem.cost >= UNREACHABLE:
            return SparseStatus.INFEASIBLE
        if not self._trace_nodes(output) or (output is Output.MASKS and not self._choose_smallest_edges()):
            return SparseStatus.UNFINISHED
        self._read_digits()
        return SparseStatus.SOLVED

    def _add_indices(self, indices: "Array | int", others: "Array | int", sign: int, size: int) -> Array:
        """Return `indices + sign * others`, computed digit by digit without carries, for a table of `size` entries."""
        import numpy as np

        modulus = self._problem.modulus
        if modulus == 2:
            return np.asarray(indices ^ others)
        total = np.zeros(np.broadcast(indices, others).shape, np.intp)
        stride = 1
        while stride < size:
            total += (indices // stride + sign * (others // stride)) % modulus * stride
            stride *= modulus
        return total

    def _list_choices(self, step: EliminationStep) -> tuple[Array, Array]:
        """Return the effect and the cost of each digit of a button, or of each entry of a joined table."""
        import numpy as np

        digits = np.arange(self._problem.modulus)
        if step.kind is StepKind.APPLY_BUTTON:
            values = [value for _, value in self._problem.buttons[step.operand]]
            return digits[:, None] * values % len(digits) @ step.strides, np.array(self._problem.costs[step.operand])
        effects = np.zeros(1, np.intp)
        for stride in step.strides:
            effects = (stride * digits[:, None] + effects).ravel()
        return effects, self._tables[step.operand].astype(np.int64)

    def _fill_tables(self) -> None:
        import numpy as np

        self._counter.count += self._plan.work
        self._tables.append(np.zeros(1, np.uint32))
        for step in self._steps[1:]:
            source = self._tables[step.source_step]
            if step.kind is StepKind.FIX_CELL:
                slices = source.reshape(-1, self._problem.modulus, step.strides[0])
                self._tables.append(slices[:, self._problem.residues[step.operand]].ravel())
                continue
            table = np.full(step.table_size, UNREACHABLE, np.uint32)
            source_indices = np.arange(len(source))
            for effect, cost in zip(*(column.tolist() for column in self._list_choices(step)), strict=True):
                if cost < UNREACHABLE:
                    indices = self._add_indices(source_indices, effect, 1, step.table_size)
                    table[indices] = np.minimum(table[indices], source + np.uint32(cost))
            self._tables.append(table)

    def _trace_nodes(self, output: Output) -> bool:
        """Fill `_nodes`, with only one edge per step if `output` is FLIPS.

        Return False if `_counter.limit` or `_MAX_EDGES` is exceeded.
        """
        self._problem.digit_sets = [set() for _ in self._problem.buttons]
        edge_count = 0
        for step_index, step in reversed(list(enumerate(self._steps))[1:]):
            nodes = self._nodes[step_index] = (
                {0: []} if step_index in self._plan.root_steps else self._nodes[step_index]
            )
            choices = None if step.kind is StepKind.FIX_CELL else self._list_choices(step)
            for index, edges in nodes.items():
                edges += self._find_edges(step_index, index, choices)[: 1 if output is Output.FLIPS else None]
                edge_count += len(edges)
                if choices:
                    self._counter.count += len(choices[0]) + _OPERATIONS_PER_EDGE * len(edges)
                    if self._counter.is_exceeded or edge_count > _MAX_EDGES:
                        return False
                for source_index, choice in edges:
                    self._nodes[step.source_step].setdefault(source_index, [])
                    if step.kind is StepKind.JOIN_TABLE:
                        self._nodes[step.operand].setdefault(choice, [])
                    elif step.kind is StepKind.APPLY_BUTTON:
                        self._problem.digit_sets[step.operand].add(choice)
        return True

    def _find_edges(self, step_number: int, index: int, choices: tuple[Array, Array] | None) -> list[_Edge]:
        step = self._steps[step_number]
        if choices is None:
            high, low = divmod(index, step.strides[0])
            return [((high * self._problem.modulus + self._problem.residues[step.operand]) * step.strides[0] + low, 0)]
        effects, costs = choices
        source = self._tables[step.source_step]
        source_indices = self._add_indices(index, effects, -1, step.table_size)
        is_optimal = source.take(source_indices, mode="clip") + costs == self._tables[step_number][index]
        [optimal_choices] = (is_optimal & (source_indices < len(source))).nonzero()
        return list(zip(source_indices[optimal_choices].tolist(), optimal_choices.tolist(), strict=True))

    def _choose_smallest_edges(self) -> bool:
        for step_index, nodes in enumerate(self._nodes):
            for edges in nodes.values():
                for edge in edges[1:]:
                    if self._is_edge_smaller(step_index, edge, edges[0]):
                        edges[0] = edge
                    if self._counter.is_exceeded:
                        return False
        return True

    def _is_edge_smaller(self, step_number: int, first: _Edge, second: _Edge) -> bool:
        """Return whether the partial mask of `first` is below that of `second` at the lowest button that differs."""
        stack = [(step_number, first, second)]
        lowest_id = INFINITE
        is_smaller = False

        def push_nodes(number: int, left_index: int, right_index: int) -> None:
            if left_index != right_index:
                stack.append((number, self._nodes[number][left_index][0], self._nodes[number][right_index][0]))

        while stack:
            number, (left_source, left_choice), (right_source, right_choice) = stack.pop()
            self._counter.count += _OPERATIONS_PER_EDGE
            step = self._steps[number]
            if step.min_button_id >= lowest_id:
                continue
            push_nodes(step.source_step, left_source, right_source)
            if step.kind is StepKind.JOIN_TABLE:
                push_nodes(step.operand, left_choice, right_choice)
            elif left_choice != right_choice and self._problem.button_ids[step.operand] < lowest_id:
                lowest_id = self._problem.button_ids[step.operand]
                is_smaller = left_choice < right_choice
        return is_smaller

    def _read_digits(self) -> None:
        self._problem.digits = [0] * len(self._problem.buttons)
        indices = [0] * len(self._steps)
        for step_index, step in reversed(list(enumerate(self._steps))[1:]):
            indices[step.source_step], choice = self._nodes[step_index][indices[step_index]][0]
            if step.kind is StepKind.JOIN_TABLE:
                indices[step.operand] = choice
            elif step.kind is StepKind.APPLY_BUTTON:
                self._problem.digits[step.operand] = choice
