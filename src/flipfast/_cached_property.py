"""A decorator for attributes that are computed on first use."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

T = TypeVar("T")


class cached_property(Generic[T]):
    """`functools.cached_property` without its Python 3.11 lock, which can remain held in a forked child process."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:  # Tools such as `inspect.getmembers` look the attribute up on the class.
            return cast(T, self)
        value: T = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value
