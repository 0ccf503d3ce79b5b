"""Progress reporting for long searches. Only the CLI sets `PROGRESS_BAR`, so library calls print nothing."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

PROGRESS_BAR: ContextVar[Callable[..., Iterable[Any]] | None] = ContextVar("PROGRESS_BAR", default=None)


def report_progress(items: Iterable[T], total: int | None, unit: str, get_increment: Callable[[T], int]) -> Iterable[T]:
    """Return `items`. If `PROGRESS_BAR` is set, each item advances it by `get_increment(item)` towards `total`."""
    progress_bar = PROGRESS_BAR.get()
    return items if progress_bar is None else progress_bar(items, total, unit, get_increment)
