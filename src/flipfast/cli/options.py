"""Command-line options that several subcommands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from typing import Any

from .. import Puzzle
from .._io.definitions.construct import TARGET_NAMES
from .._model.rules import DEFAULT_MAX_NULLITY
from .._model.toggles import TOGGLE_NAMES
from ..errors import format_error
from .terminal import CommandError

_FLIP_GAME_DEFINITION = {"rows": 4, "cols": 4, "target": "either"}
SIZE_EACH = "each"

_POSITION_PATTERN = r"(\d+), ?(\d+)"
_PUZZLE_OPTION_NAMES = ("target", "toggle", "wrap", "states", "holes", "locked", "symbols", "max_nullity", "reversible")


def add_puzzle_options(parser: ArgumentParser) -> None:
    description = (
        "The default puzzle is the Flip Game (--size 4x4 --target either).\n"
        "For another puzzle, pass both --size and --target, or pass --puzzle FILE.\n"
        "--toggle, --wrap, --states, --reversible, --holes and --locked require --size and --target."
    )
    add_argument = parser.add_argument_group("puzzle", description).add_argument
    add_argument(
        "--size",
        type=_parse_size,
        metavar="ROWSxCOLS",
        help=(
            "grid size, such as 5x5; solve and label also accept 'each', which infers the size of each board "
            "from its rows"
        ),
    )
    add_argument(
        "--target",
        metavar="TARGET",
        help="solved state: off (or white), on (or black), either (all cells equal), or a board",
    )
    add_argument(
        "--toggle",
        metavar="TOGGLE",
        help=(
            f"cells that a press changes: {', '.join(TOGGLE_NAMES)}, or a stencil such as 010/111/010 (default: cross)"
        ),
    )
    add_argument("--wrap", action="store_true", default=None, help="make opposite edges of the grid adjacent")
    add_argument("--states", type=parse_natural_number, metavar="N", help="number of states of each cell (default: 2)")
    add_argument(
        "--reversible", action="store_true", default=None, help="allow backward presses, which decrement the state"
    )
    add_argument(
        "--holes",
        type=_parse_position,
        action="extend",
        nargs=1,
        metavar="R,C ...",
        help="zero-based row,column positions with no cell and no button",
    )
    add_argument(
        "--locked",
        type=_parse_position,
        action="extend",
        nargs=1,
        metavar="R,C ...",
        help="zero-based row,column positions with a cell but no button",
    )
    add_argument("--symbols", metavar="XY", help="one character for each state, starting with off")
    add_argument("--puzzle", metavar="FILE", help="read the puzzle from a JSON file in the format of Puzzle.to_dict")
    max_nullity_help = (
        f"limit the search for a minimum to the work of scanning 2^N solutions (default: {DEFAULT_MAX_NULLITY})"
    )
    add_argument("--max-nullity", type=parse_natural_number, metavar="N", help=max_nullity_help)


def add_random_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--flips", type=parse_natural_number, metavar="K", help="generate only boards whose minimum is exactly K"
    )
    parser.add_argument("--seed", type=parse_natural_number, metavar="S", help="random seed, for reproducible boards")


def add_input_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--packed", action="store_true", help="parse each line as a packed integer (decimal, or hexadecimal with 0x)"
    )
    parser.add_argument(
        "--skip", type=parse_natural_number, default=0, metavar="N", help="ignore the first N lines of each file"
    )
    parser.add_argument(
        "--no-header", action="store_true", help="parse the first line as board data, never as a count or a title"
    )


def get_puzzle_options(arguments: Namespace) -> dict[str, Any]:
    return {name: value for name in _PUZZLE_OPTION_NAMES if (value := getattr(arguments, name)) is not None}


def read_puzzle(arguments: Namespace, allow_size_each: bool = False) -> Puzzle:
    """Return the puzzle that `arguments` define.

    With `--size each`, return a 4x4 puzzle, which validates the other options before any board is read.
    """
    options = get_puzzle_options(arguments)
    if arguments.size == SIZE_EACH:
        if not allow_size_each:
            arguments.usage_error("--size each is supported only by solve and label")
        if options.keys() & {"holes", "locked"} or options.get("target", "off").lower() not in TARGET_NAMES:
            arguments.usage_error(
                "--size each requires --target off, on or either, and cannot be combined with --holes or --locked"
            )
        options["rows"] = options["cols"] = 4
    elif arguments.size:
        options["rows"], options["cols"] = arguments.size
    if path := arguments.puzzle:
        if set(options) - {"max_nullity"}:
            arguments.usage_error("--puzzle cannot be combined with any puzzle option except --max-nullity")
        try:
            return Puzzle.from_dict(_load_definition(path) | options)
        except (ValueError, TypeError) as error:
            raise CommandError(f"{path}: {format_error(error, arguments.subcommand)}") from None
    if set(options) <= {"symbols", "max_nullity"}:
        options |= _FLIP_GAME_DEFINITION
    if not {"rows", "target"} <= set(options):
        arguments.usage_error(
            "a puzzle other than the Flip Game requires both --size and --target, for example --size 5x5 --target off"
        )
    try:
        return Puzzle.from_dict(options)
    except ValueError as error:
        raise arguments.usage_error(format_error(error, arguments.subcommand)) from None


def _load_definition(path: str) -> dict[str, Any]:
    import json

    def reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = {}
        for key, value in pairs:
            if key in members:
                raise ValueError(f"the key {key!r} is given twice")
            members[key] = value
        return members

    try:
        with open(path, encoding="utf-8-sig") as file:
            definition = json.load(file, object_pairs_hook=reject_duplicate_keys)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError("the file is not UTF-8 text; save it as plain UTF-8") from None
    except json.JSONDecodeError as error:
        raise CommandError(f"{path}:{error.lineno}: invalid JSON: {error.msg}") from None
    if not isinstance(definition, dict):
        raise ValueError('a puzzle definition must be a JSON object, such as {"rows": 5, "cols": 5, "target": "off"}')
    return definition


def join_option_values(argv: Sequence[str]) -> list[str]:
    """Return `argv` with ambiguous option values rewritten as `--option=value`, and COUNT before `--distinct`.

    Otherwise argparse would parse a value that starts with a dash as an option, and a file name after `--holes` or
    `--locked` as another position.
    """
    joined_argv: list[str] = []
    for argument in argv:
        option, equals_sign, _ = joined_argv[-1].partition("=") if joined_argv else ("", "", "")
        if option in ("--symbols", "--target", "--holes", "--locked") and not equals_sign:
            joined_argv[-1] += f"={argument}"
        elif option in ("--holes", "--locked") and re.fullmatch(_POSITION_PATTERN, argument):
            joined_argv.append(f"{option}={argument}")
        elif joined_argv[-1:] == ["--distinct"] and argument.isdecimal():
            joined_argv.insert(-1, argument)
        else:
            joined_argv.append(argument)
    return joined_argv


def parse_natural_number(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a non-negative integer, not {text!r}")
    return int(text)


def _parse_size(text: str) -> tuple[int, int] | str:
    if text == SIZE_EACH:
        return text
    if not (match := re.fullmatch(r"(\d+)[xX×](\d+)", text)):
        raise ArgumentTypeError(f"expected ROWSxCOLS, such as 5x5, or each, not {text!r}")
    return int(match[1]), int(match[2])


def _parse_position(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(_POSITION_PATTERN, text)):
        raise ArgumentTypeError(f"expected ROW,COL counted from 0, such as 1,2, not {text!r}")
    return int(match[1]), int(match[2])
