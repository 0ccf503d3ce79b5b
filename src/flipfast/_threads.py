"""The default thread count, and parallel execution of tasks.

Each call starts its own threads, because a persistent pool would deadlock after a fork.
"""

import os
import sys
from collections.abc import Callable, Iterable
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")


_OMP_NUM_THREADS_AT_IMPORT = os.environ.get("OMP_NUM_THREADS", "")

# In a worker thread, the `errors` dict of the `run_in_threads` call that started it, keyed by task index.
_TASK_ERRORS: ContextVar[dict[float, BaseException] | None] = ContextVar("_TASK_ERRORS", default=None)
_INTERRUPT_INDEX = -1


def get_default_thread_count() -> int:
    """Return the number of cores available to this process, capped by OMP_NUM_THREADS."""
    core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    core_count = _parse_thread_count(os.environ.get("PYTHON_CPU_COUNT", "")) or core_count
    # A Dask Client sets OMP_NUM_THREADS for its workers, and leaves it set in the process that started them.
    omp_setting = _OMP_NUM_THREADS_AT_IMPORT if "distributed" in sys.modules else os.environ.get("OMP_NUM_THREADS", "")
    return min(core_count, _parse_thread_count(omp_setting) or core_count)


def _parse_thread_count(setting: str) -> int:
    """Return the first comma-separated integer in `setting`, or 0 if it is invalid."""
    first_value = setting.partition(",")[0].strip()
    return int(first_value) if first_value.isdecimal() else 0


def raise_if_cancelled() -> None:
    """Raise InterruptedError in a worker thread after Ctrl-C.

    In the main thread, the call itself runs the pending signal handlers, which raise KeyboardInterrupt.
    """
    if _INTERRUPT_INDEX in (_TASK_ERRORS.get() or ()):
        raise InterruptedError


def run_in_threads(function: Callable[[T], None], tasks: Iterable[T], thread_count: int) -> None:
    """Call `function` on `tasks` in `thread_count` threads, including this one; raise the earliest task's error."""
    if thread_count == 1:
        for task in tasks:
            function(task)
        return

    import threading

    indexed_tasks = enumerate(tasks)
    lock = threading.Lock()
    errors: dict[float, BaseException] = {}

    def run_tasks() -> None:
        try:
            while not errors:
                task_index = float("inf")  # An error from iterating `tasks` sorts after every task's error.
                with lock:
                    if (indexed_task := next(indexed_tasks, None)) is None:
                        return
                task_index, task = indexed_task
                function(task)
        except Exception as error:
            errors[task_index] = error

    def run_worker() -> None:
        _TASK_ERRORS.set(errors)
        run_tasks()

    workers = [
        threading.Thread(target=copy_context().run, args=[run_worker], daemon=True) for _ in range(thread_count - 1)
    ]
    try:
        for worker in workers:
            worker.start()
        run_tasks()
        for worker in workers:
            worker.join()
    except BaseException as interrupt:  # Each worker stops after its current task, so no join is needed.
        errors[_INTERRUPT_INDEX] = interrupt
    if errors:
        raise errors[min(errors)]
