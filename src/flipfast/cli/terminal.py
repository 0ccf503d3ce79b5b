"""Diagnostics, progress bars, and handling of closed or broken standard streams."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from time import monotonic
from typing import TextIO, TypeVar

T = TypeVar("T")

_PROGRESS_DELAY_SECONDS = 0.5


class CommandError(Exception):
    """An error that the command prints before it exits with status 1."""


def replace_closed_streams() -> None:
    """Open the null device for each closed standard stream, so that no later file reuses its descriptor.

    stdin is opened write-only and stdout read-only, so reading stdin or writing stdout still raises OSError.
    """
    for name, mode, access in ("stdin", "r", os.O_WRONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def discard_stream(stream: TextIO) -> None:
    """Redirect the failed `stream` to the null device, so that Python's flush at exit cannot fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def get_display_name(path: str) -> str:
    return "<stdin>" if path == "-" else path


def print_diagnostic(message: str) -> None:
    """Print `message` to stderr, with non-printable characters escaped."""
    try:
        print("".join(char if char.isprintable() else repr(char)[1:-1] for char in message), file=sys.stderr)
    except OSError:  # A failure of stderr must not interrupt the results on stdout.
        discard_stream(sys.stderr)


def track_progress(items: Iterable[T], total: int | None, unit: str, get_size: Callable[[T], int]) -> Iterator[T]:
    """Yield `items`. After `_PROGRESS_DELAY_SECONDS`, show a progress bar if stderr is a terminal."""
    items = iter(items)
    completed_count = 0
    deadline = monotonic() + _PROGRESS_DELAY_SECONDS
    for item in items:
        yield item
        completed_count += get_size(item)
        if monotonic() > deadline and sys.stderr.isatty():
            from tqdm import tqdm

            with tqdm(total=total, initial=completed_count, unit=unit, unit_scale=True, leave=False) as bar:
                for item in items:
                    yield item
                    bar.update(get_size(item))
