"""Information-set decoding (Brouwer and Zimmermann), which is fast for boards whose minimum is small.

An information set is `rank` buttons whose presses determine a solution. For t = 0, 1, ..., the search enumerates, in
each of several disjoint sets, the solutions that press exactly t of its buttons. Any other solution presses more than t
buttons in every set, so it has at least set_count * (t + 1) presses. Once that bound exceeds the best cost, every
minimal solution has been visited.

The last sets may share buttons with earlier ones. A set with rank deficit d adds only t + 1 - d to the bound.
"""

from collections.abc import Iterator, Sequence
from hashlib import shake_128
from math import comb, inf
from typing import TYPE_CHECKING, NamedTuple, Self

from ..._linalg.components import BitComponent
from ..._linalg.gf2 import or_vectors
from ..._progress import report_progress
from ..budget import Budget
from ..method import TASK_WORK, Incumbent, SearchOptions
from ..problem import ComponentProblem

if TYPE_CHECKING:
    from ..._kernels.interface import Backend, InformationSet

_MAX_BYTES = 1 << 28  # The limit on the total size of all sets.
_WORK_PER_CALL = 1 << 15
_MAX_SETS_FOR_SEEDING = 3
_MAX_SET_WORK_FOR_SEEDING = 1 << 20
_SEED_COUNT = 32
_SETS_FOR_PREDICTION = 4
_MIN_PROBE_WORK = 1 << 20
_PROBE_DIVISOR = 64
_MAX_ESTIMATE = 1 << 80  # An estimate stops accumulating at this work, which is already infeasible.


class Step(NamedTuple):
    """A unit of search. Completing it raises the lower bound by 1."""

    set_index: int
    levels: range  # The press counts to enumerate in that set.


class Task(NamedTuple):
    """The solutions that press `pressed_pivots`, and `extra_count` pivots with lower indices."""

    pressed_pivots: tuple[int, ...]
    extra_count: int
    work: int


def compute_probe_work(budget: Budget) -> int:
    """Return the work that a search may do before its estimate must fit in `budget`."""
    return max(budget.remaining // _PROBE_DIVISOR, _MIN_PROBE_WORK)


class InformationSets:
    budget_work = 0

    def __init__(self, component: BitComponent, kernels: "Backend") -> None:
        self._component = component
        self._kernels = kernels
        self.rank = component.rank
        self.support = or_vectors(component.basis)
        word_count = -(-component.button_count // 64)
        self.work_per_set = self.rank**2 * word_count + _WORK_PER_CALL
        self._work_per_combination = 16 + 2 * word_count
        self._max_full_set_count = self.support.bit_count() // self.rank  # A full set has a rank deficit of 0.
        useful_set_count = -(-self.support.bit_count() // self.rank) + 2
        self.max_set_count = min(useful_set_count, max(_MAX_BYTES // (8 * word_count * self.rank), 1))
        self._sets: dict[int, InformationSet] = {}

    @classmethod
    def plan_search(cls, problem: ComponentProblem) -> Self | None:
        if isinstance(problem.component, BitComponent) and not problem.costs.button_costs:
            return cls(problem.component, problem.kernels)
        return None

    def predict_work(self, cost: int | None) -> float:
        return inf if cost is None else self._count_steps_work(cost + 1, self._sample_rank_deficits())

    def _sample_rank_deficits(self) -> list[int]:
        """Return the rank deficits of the first sets, and of all that are built. Few sets may be full."""
        set_count = min(max(len(self._sets), _SETS_FOR_PREDICTION), self.max_set_count)
        rank_deficits = [0]
        while len(rank_deficits) < set_count and rank_deficits[-1] <= self.rank // 2:
            rank_deficits.append(self.get_set(len(rank_deficits)).rank_deficit)
        return rank_deficits

    def prove_minimum(self, incumbent: Incumbent, options: SearchOptions, budget: Budget) -> bool:
        return _Proof(self, incumbent, options, budget).run_proof()

    def get_set(self, set_index: int) -> "InformationSet":
        """Return set `set_index`. Sets are built in order and cached, but every board's budget is charged for them."""
        if set_index not in self._sets:
            self._sets[set_index] = self.get_set(set_index - 1).make_next_set() if set_index else self._make_first_set()
        return self._sets[set_index]

    def _make_first_set(self) -> "InformationSet":
        """Return set 0. If few sets fit, try `_SEED_COUNT` seeds and minimise the rank deficits of its successors."""
        basis = self._component.basis
        button_count = self._component.button_count
        make_set = self._kernels.make_information_set
        if self._max_full_set_count > _MAX_SETS_FOR_SEEDING or self.work_per_set > _MAX_SET_WORK_FOR_SEEDING:
            return make_set(basis, button_count, 0)
        candidates = (
            make_set(basis, button_count, _draw_button_mask(button_count, seed)) for seed in range(_SEED_COUNT)
        )
        return min(candidates, key=self._compute_successor_deficits)

    def _compute_successor_deficits(self, information_set: "InformationSet") -> list[int]:
        rank_deficits = []
        for _ in range(self._max_full_set_count):
            information_set = information_set.make_next_set()
            rank_deficits.append(information_set.rank_deficit)
        return rank_deficits

    def count_level_work(self, press_count: int) -> int:
        return comb(self.rank, press_count) * self._work_per_combination + _WORK_PER_CALL

    def estimate_work(self, incumbent: Incumbent, rank_deficits: Sequence[int] = ()) -> int:
        """Estimate the total work if `incumbent` is optimal. Sets beyond `rank_deficits` are assumed to be full."""
        return self._count_steps_work((incumbent.mask & self.support).bit_count() + 1, rank_deficits)

    def _count_steps_work(self, remaining_steps: int, rank_deficits: Sequence[int]) -> int:
        expected_full_count = max(self._max_full_set_count - 1, 1)
        unbuilt_count = 0 if any(rank_deficits) else max(expected_full_count - len(rank_deficits), 0)
        work = 0
        for press_count in range(self.rank + 1):
            step_count = min(
                unbuilt_count + sum(rank_deficit <= press_count for rank_deficit in rank_deficits), remaining_steps
            )
            work += step_count * (self.count_level_work(press_count) + (0 if press_count else self.work_per_set))
            remaining_steps -= step_count
            if not remaining_steps or work >= _MAX_ESTIMATE:
                break
        return work

    def iter_tasks(self, pressed_pivots: tuple[int, ...], extra_count: int) -> Iterator[Task]:
        """Yield tasks of bounded work that partition the solutions by their highest remaining pressed pivot."""
        available_count = min(pressed_pivots, default=self.rank)
        work = comb(available_count, extra_count) * self._work_per_combination
        if work <= 4 * TASK_WORK or extra_count <= 1:
            yield Task(pressed_pivots, extra_count, work)
        else:
            for pivot in range(extra_count - 1, available_count):
                yield from self.iter_tasks((*pressed_pivots, pivot), extra_count - 1)


class _Proof:
    """The state of the search for one board."""

    def __init__(self, sets: InformationSets, incumbent: Incumbent, options: SearchOptions, budget: Budget) -> None:
        self._sets = sets
        self._incumbent = incumbent
        self._options = options
        self._budget = budget
        self._mask = incumbent.mask
        self._probe_work = compute_probe_work(budget)
        self._is_probing = True
        self._reserved_work = 0
        self._rank_deficits: list[int] = []  # For each set so far, the number of buttons shared with earlier sets.

    def run_proof(self) -> bool:
        sets = self._sets
        incumbent = self._incumbent
        incumbent.lower_bound = (self._mask & ~sets.support).bit_count()
        # Progress is reported across steps, because one step may be too short to report any progress.
        for set_index, levels in report_progress(self._iter_steps(), None, " steps", self._count_step_work):
            for press_count in levels:
                if not self._try_reserve_work(sets.count_level_work(press_count)):
                    return False
                self._search_level(sets.get_set(set_index), press_count)
            incumbent.lower_bound += 1
            is_exhausted = levels[-1] == sets.rank
            if is_exhausted or incumbent.lower_bound > incumbent.cost:
                return True
        return False

    def _iter_steps(self) -> Iterator[Step]:
        """Yield the steps in order. Stop early if the work of building a set cannot be reserved.

        Level 0 of each full set is yielded as soon as the set is built, so a board with a small minimum builds few
        sets.
        """
        sets = self._sets
        for set_index in range(sets.max_set_count):
            if not self._try_reserve_work(sets.work_per_set):
                return
            rank_deficit = sets.get_set(set_index).rank_deficit
            self._rank_deficits.append(rank_deficit)
            if not rank_deficit:
                yield Step(set_index, range(1))
            elif rank_deficit > sets.rank // 2:
                break

        for press_count in range(1, sets.rank + 1):
            for set_index, rank_deficit in enumerate(self._rank_deficits):
                if rank_deficit < press_count:
                    yield Step(set_index, range(press_count, press_count + 1))
                # The set first raises the bound at this `press_count`, so its lower levels are searched too.
                elif rank_deficit == press_count:
                    yield Step(set_index, range(press_count + 1))

    def _count_step_work(self, step: Step) -> int:
        return sum(map(self._sets.count_level_work, step.levels))

    def _try_reserve_work(self, work: int) -> bool:
        """Reserve `work` from `_budget`, or return False.

        When the total first exceeds `_probe_work`, also return False if the estimated remaining work exceeds `_budget`.
        """
        if self._is_probing and self._reserved_work + work > self._probe_work:
            remaining_work = self._sets.estimate_work(self._incumbent, self._rank_deficits) - self._reserved_work
            if remaining_work > self._budget.remaining:
                return False
            self._is_probing = False
        self._reserved_work += work
        return self._budget.try_reserve_work(work)

    def _search_level(self, information_set: "InformationSet", press_count: int) -> None:
        """Update the incumbent with the solutions that press exactly `press_count` buttons of `information_set`."""

        def run_task(task: Task) -> None:
            self._incumbent.merge_solutions(
                information_set.find_best_masks(self._mask, task.pressed_pivots, task.extra_count, self._incumbent.cost)
            )

        work = self._sets.count_level_work(press_count) - _WORK_PER_CALL
        self._options.run_tasks(
            run_task, self._sets.iter_tasks((), press_count), work, " steps", lambda task: task.work
        )


def _draw_button_mask(button_count: int, seed: int) -> int:
    """Return a pseudo-random mask of about half of `button_count` bits, which `seed` fixes on every machine."""
    random_bytes = shake_128(bytes([seed])).digest(button_count // 8 + 1)
    return int.from_bytes(random_bytes) % (1 << button_count)
