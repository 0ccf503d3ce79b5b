"""The exceptions for invalid boards and exceeded limits.

Each message is built from the exception's fields. Code that reports an error in another form reads those fields.
"""

from typing import Any, NamedTuple, Self

from .solution import Solution

PYTHON = "python"  # Every other interface is the name of a subcommand.


class Advice(NamedTuple):
    """One sentence on how to avoid an error, for the Python API and for the CLI. An empty string means no advice."""

    python: str = ""
    command: str = ""
    subcommands: tuple[str, ...] | None = None  # The subcommands to which `command` applies, or None for all.

    def get_text(self, interface: str) -> str:
        """Return the sentence for `interface`, which is `PYTHON` or the name of a subcommand."""
        if interface == PYTHON:
            return self.python
        return self.command if self.subcommands is None or interface in self.subcommands else ""


class StructuredError(ValueError):
    """The base of BoardError and LimitError. Pickling preserves every field, because they are instance attributes."""

    def __init__(self, reason: str, index: int | None, advice: tuple[Advice, ...]) -> None:
        self.reason = reason
        self.index = index
        self.advice = advice
        super().__init__(self._format_message())

    def format_reason(self, interface: str) -> str:
        """Return `reason`, followed by the advice that applies to `interface`."""
        sentences = [advice.get_text(interface) for advice in self.advice]
        return ". ".join(filter(None, [self.reason, *sentences]))

    def replace_fields(self, **fields: Any) -> Self:
        """Return a copy with `fields` replaced and the message rebuilt."""
        error = type(self).__new__(type(self))  # After Dask is imported, `copy.copy` would share the fields.
        vars(error).update(vars(self), **fields)
        error.args = (error._format_message(),)
        return error

    def _format_message(self) -> str:
        return self.format_reason(PYTHON)


class BoardError(StructuredError):
    """The ValueError raised when a board, goal, mask, button index or target is invalid.

    Parameters
    ----------
    reason, index, argument, advice, location
        The values of the attributes.

    Attributes
    ----------
    reason : str
        The message without `location` and `advice`.
    index : int or None
        In a call on many boards, the flat index of the first invalid row.
    argument : {"board", "goal", "mask", "button", "press list", "target"}
        The kind of value that is invalid.
    advice : tuple
        Internal records of the suggestions that end the message.
    location : str
        The prefix of the message that identifies the value, such as ``"goal 3: "``.

    Examples
    --------
    >>> from flipfast import BoardError
    >>> try:
    ...     Puzzle(2, 2, target="off").min_flips_many(["10/00", "invalid"])
    ... except BoardError as error:
    ...     print(error.argument, error.index)
    board 1
    """

    def __init__(
        self,
        reason: str,
        index: int | None = None,
        *,
        argument: str = "board",
        advice: tuple[Advice, ...] = (),
        location: str = "",
    ) -> None:
        self.argument = argument
        self.location = location
        super().__init__(reason, index, advice)

    def _format_message(self) -> str:
        return self.location + super()._format_message()


class LimitError(StructuredError):
    """The ValueError raised when a size exceeds its limit, or a proof exceeds the budget that `max_nullity` sets.

    Parameters
    ----------
    reason, best, lower_bound, index, suggested_max_nullity, advice
        The values of the attributes.

    Attributes
    ----------
    reason : str
        The message without `advice`.
    best : Solution or None
        After a search for a minimum, the solution of lowest cost that was found.
    lower_bound : int or None
        After a search for a minimum, a proven lower bound on the `flips` of every solution.
    index : int or None
        In a call on many boards, the flat index of the board that exceeded the budget.
    suggested_max_nullity : int or None
        After a search, a `max_nullity` that allows the proof, or None if none is feasible.
    advice : tuple
        Internal records of the suggestions that end the message.

    Examples
    --------
    >>> from flipfast import LimitError
    >>> try:
    ...     Puzzle(39, 39, target="on", max_nullity=10).solve(0)
    ... except LimitError as error:
    ...     print(error.lower_bound < error.best.flips, error.best.minimal)
    True False
    """

    def __init__(
        self,
        reason: str,
        best: Solution | None = None,
        lower_bound: int | None = None,
        *,
        index: int | None = None,
        suggested_max_nullity: int | None = None,
        advice: tuple[Advice, ...] = (),
    ) -> None:
        self.best = best
        self.lower_bound = lower_bound
        self.suggested_max_nullity = suggested_max_nullity
        super().__init__(reason, index, advice)


def format_error(error: Exception, interface: str) -> str:
    """Return the message of `error` for `interface`, without the `location` prefix of a BoardError."""
    return error.format_reason(interface) if isinstance(error, StructuredError) else str(error)
