"""Plans bucket elimination as a list of steps, each of which computes one table from earlier tables."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from .ordering import MAX_SCOPE, CellOrdering
from .subproblem import INFINITE, OperationCounter, Subproblem

_MAX_TABLE_SIZE = 1 << 24
_MAX_TOTAL_TABLE_SIZE = 1 << 26
_OPERATIONS_PER_TABLE = 24
_REPLANNING_RATIO = 4
_SWEEP_THRESHOLDS = MAX_SCOPE, 4, 8, 0


class StepKind(Enum):
    APPLY_BUTTON = auto()
    JOIN_TABLE = auto()
    FIX_CELL = auto()


class EliminationStep(NamedTuple):
    kind: StepKind
    source_step: int
    operand: int  # The button (APPLY_BUTTON), the step of the joined table (JOIN_TABLE) or the cell (FIX_CELL).
    strides: list[int]  # The stride of each cell of the operand.
    table_size: int
    min_button_id: int  # The lowest `button_ids` value in this step and its inputs.


class _Table(NamedTuple):
    step: int
    scope: list[int]


class EliminationPlan:
    """The elimination steps for `order`. `work` is their operation count, or INFINITE if the tables are too large."""

    def __init__(self, problem: Subproblem, counter: OperationCounter, order: Sequence[int]) -> None:
        self._problem = problem
        self.steps = [EliminationStep(StepKind.APPLY_BUTTON, 0, 0, [], 1, INFINITE)]
        self.root_steps: set[int] = set()
        self.order = order
        self.work = 0
        self._total_size = 1
        self._strides: dict[int, int] = {}
        counter.count += 8 * problem.entry_count
        self._plan_buckets()
        if self._total_size > _MAX_TOTAL_TABLE_SIZE:
            self.work = INFINITE

    def _plan_buckets(self) -> None:
        get_position = {cell: position for position, cell in enumerate(self.order)}.__getitem__
        bucket_buttons: list[list[int]] = [[] for _ in self.order]
        bucket_tables: list[list[_Table]] = [[] for _ in self.order]
        for button, row in enumerate(self._problem.buttons):
            bucket_buttons[min(get_position(cell) for cell, _ in row)].append(button)
        for cell, tables, buttons in zip(self.order, bucket_tables, bucket_buttons, strict=True):
            if not tables and not buttons:
                continue
            table = self._plan_bucket(cell, tables[::-1], buttons[::-1])
            if self._total_size > _MAX_TOTAL_TABLE_SIZE:
                return
            if table.scope:
                bucket_tables[min(map(get_position, table.scope))].append(table)
            else:
                self.root_steps.add(table.step)

    def _plan_bucket(self, cell: int, tables: list[_Table], buttons: list[int]) -> _Table:
        largest_table = max(tables, key=lambda table: len(table.scope), default=_Table(0, []))
        self._strides = {}
        self._assign_strides(largest_table.scope)
        step = largest_table.step
        for table in tables:
            if table is not largest_table:
                step = self._append_step(StepKind.JOIN_TABLE, step, table.step, self._assign_strides(table.scope))
        for button in buttons:
            strides = self._assign_strides(other_cell for other_cell, _ in self._problem.buttons[button])
            step = self._append_step(StepKind.APPLY_BUTTON, step, button, strides)
        step = self._append_step(StepKind.FIX_CELL, step, cell, [self._strides.pop(cell, 0)])
        return _Table(step, list(self._strides))

    def _assign_strides(self, cells: Iterable[int]) -> list[int]:
        """Add `cells` to the scope and return their strides. Stop once the scope has MAX_SCOPE + 1 cells."""
        strides = self._strides
        modulus = self._problem.modulus
        return [strides.setdefault(cell, modulus ** len(strides)) for cell in cells if len(strides) <= MAX_SCOPE]

    def _append_step(self, kind: StepKind, source_step: int, operand: int, strides: list[int]) -> int:
        table_size = self._problem.modulus ** len(self._strides)
        min_button_id = self.steps[source_step].min_button_id
        choice_count = 0
        if kind is StepKind.APPLY_BUTTON:
            min_button_id = min(min_button_id, self._problem.button_ids[operand])
            choice_count = self._problem.modulus
        elif kind is StepKind.JOIN_TABLE:
            min_button_id = min(min_button_id, self.steps[operand].min_button_id)
            choice_count = self.steps[operand].table_size
        self._total_size += table_size if table_size <= _MAX_TABLE_SIZE else INFINITE
        self.work += _OPERATIONS_PER_TABLE + table_size + choice_count * self.steps[source_step].table_size
        self.steps.append(EliminationStep(kind, source_step, operand, strides, table_size, min_button_id))
        return len(self.steps) - 1


def plan_reverse_order(problem: Subproblem, counter: OperationCounter) -> EliminationPlan:
    return EliminationPlan(problem, counter, range(len(problem.cell_ids))[::-1])


def improve_plan(plan: EliminationPlan, problem: Subproblem, counter: OperationCounter) -> EliminationPlan:
    """Try greedy orders while `plan.work` is large relative to the ordering work. Return the plan of least work."""
    last_plan = plan
    for attempt, sweep_threshold in enumerate(_SWEEP_THRESHOLDS, 1):
        if plan.work <= _REPLANNING_RATIO * attempt * 32 * problem.entry_count or counter.is_exceeded:
            break
        if order := CellOrdering(problem, counter).order_greedily(sweep_threshold):
            last_plan = EliminationPlan(problem, counter, order)
            plan = last_plan if last_plan.work < plan.work else plan
    # The native kernel stores one plan and must rebuild the best. Doing so here keeps the operation counts equal.
    return plan if plan is last_plan else EliminationPlan(problem, counter, plan.order)
