"""Conversion of termination signals to exceptions. Each signal is recorded, in case its exception is suppressed.

Python raises a handler's exception in whatever code is running. That may be an optional import, a `__del__` method
or a callback from C, all of which discard the exception.
"""

import _thread
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_TERMINATION_SIGNALS = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")  # No platform defines all four.
_RESEND_DELAY_SECONDS = 0.1

_received_signals: list[int] = []
_previous_handlers: dict[int, Any] = {}


class _SignalInterrupt(KeyboardInterrupt):
    def __del__(self) -> None:
        # Inside `trap_signals`, this exception is finalised only if it was suppressed. The signal is sent again from
        # another thread, because an exception raised in this method would be discarded too.
        if _received_signals:
            _thread.start_new_thread(_resend_signal, (_thread.get_ident(),))


@contextmanager
def trap_signals() -> Iterator[None]:
    """Trap SIGINT. If a trapped signal arrives in the `with` body, raise `SystemExit(128 + signal_number)` on exit."""
    try:
        _install_handler(signal.SIGINT)
        yield
    finally:
        while _previous_handlers:
            signal.signal(*_previous_handlers.popitem())
        if _received_signals:
            status = 128 + _received_signals[0]
            _received_signals.clear()
            raise SystemExit(status)


def trap_termination_signals() -> None:
    """Trap `_TERMINATION_SIGNALS`, whose default action would leave temporary files, until `trap_signals` exits."""
    for name in _TERMINATION_SIGNALS:
        if hasattr(signal, name):
            _install_handler(getattr(signal, name))


def raise_if_signalled() -> None:
    if _received_signals:
        raise _SignalInterrupt


def _install_handler(signal_number: int) -> None:
    """Handle `signal_number` only if it has the default handler, so that an ignored signal stays ignored."""
    if signal.getsignal(signal_number) in (signal.SIG_DFL, signal.default_int_handler):
        with suppress(ValueError):  # Only the main thread can install a handler.
            _previous_handlers[signal_number] = signal.signal(signal_number, _handle_signal)


def _handle_signal(signal_number: int, _frame: object) -> None:
    _received_signals.append(signal_number)
    raise _SignalInterrupt


def _resend_signal(thread_id: int) -> None:
    """Send the first received signal to `thread_id` after `_RESEND_DELAY_SECONDS`."""
    time.sleep(_RESEND_DELAY_SECONDS)
    for signal_number in _received_signals[:1]:
        if sys.platform == "win32":  # Only SIGINT interrupts a blocking call. The first signal still sets the status.
            signal.raise_signal(signal.SIGINT if signal.SIGINT in _previous_handlers else signal_number)
        else:  # A blocking system call is interrupted only by a signal to its own thread.
            signal.pthread_kill(thread_id, signal_number)
