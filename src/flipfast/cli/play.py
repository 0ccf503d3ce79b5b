"""Play in the terminal, on random boards or on the levels in a file."""

import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec

from .input_files import read_boards
from .options import add_input_options, add_random_options, read_puzzle
from .terminal import CommandError

_MAX_SIDE_LENGTH = 40
_MAX_BUTTONS = 1600


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="file of boards to play in order, in any format that solve reads (default: random boards)",
    )
    add_input_options(parser)
    add_random_options(parser)


def run(arguments: Namespace) -> None:
    puzzle = read_puzzle(arguments)
    levels = None
    if max(puzzle.shape) > _MAX_SIDE_LENGTH or len(puzzle.matrix) > _MAX_BUTTONS:
        arguments.usage_error(f"play supports at most {_MAX_SIDE_LENGTH} rows or columns, and {_MAX_BUTTONS} buttons")
    if arguments.file:
        if arguments.flips is not None or arguments.seed is not None:
            arguments.usage_error("--flips and --seed apply only to random boards, and cannot be combined with FILE")
        levels = read_boards(arguments.file, puzzle, arguments)
    if find_spec("textual") is None:
        raise CommandError(
            'flipfast: play requires Textual. In the flipfast source directory, run: pip install ".[play]"'
        )
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise CommandError("flipfast: play requires a terminal on standard input and output")

    from .game.app import FlipApp
    from .game.state import Game

    app = FlipApp(Game(puzzle, arguments.flips, arguments.seed, levels))
    app.run()
    if app.return_code:
        raise CommandError("flipfast: the game exited with an error")
