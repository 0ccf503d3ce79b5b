"""Entry point of the `flipfast` command. Each subcommand module defines `add_arguments` and `run`."""

import argparse
import gc
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module

from .. import __version__
from .._progress import PROGRESS_BAR
from ..errors import format_error
from . import options
from .output import is_closed_pipe
from .signals import trap_signals
from .terminal import CommandError, discard_stream, print_diagnostic, replace_closed_streams, track_progress

_SUBCOMMANDS = ["solve", "label", "random", "info", "play"]
_EXAMPLES = """\
examples:
  echo bwwb/bbwb/bwwb/bwww | flipfast solve
  flipfast solve boards.txt --format grid
  flipfast random 100 --flips 12 --size 5x5 --target off > hard.txt
  flipfast solve hard.txt --size 5x5 --target off --format jsonl -o solutions.jsonl
  flipfast label levels.csv --presses -o labelled.parquet
  flipfast label pack.tsv --packed --check par --size 5x5 --target off
  flipfast info --size 39x39 --target off
  flipfast play --flips 4

exit status:
  0  every board was processed
  1  invalid input, or another error
  2  invalid command-line arguments
  3  label --check found incorrect rows
"""
_EXIT_INTERRUPTED = 130  # 128 + SIGINT, as a shell reports it.
_EXIT_PIPE_CLOSED = 141  # 128 + SIGPIPE.


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with `argv` (default: `sys.argv[1:]`), and return its exit status."""
    replace_closed_streams()
    progress_token = PROGRESS_BAR.set(track_progress)
    try:
        with trap_signals():
            try:
                _run_subcommand(argv)
            finally:
                sys.stdout.flush()  # Flushing the text of --help or --version can also raise OSError.
    except CommandError as error:
        print_diagnostic(str(error))
        return 1
    except MemoryError:
        print_diagnostic("flipfast: out of memory")
        return 1
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except OSError as error:
        discard_stream(sys.stdout)
        if is_closed_pipe(error):
            return _EXIT_PIPE_CLOSED
        print_diagnostic(f"flipfast: cannot write the output: {error.strerror}")
        return 1
    finally:
        PROGRESS_BAR.reset(progress_token)
        if argv is None:
            gc.freeze()  # Skip the garbage collection at exit, which takes longer than solving one board.
    return 0


def _run_subcommand(argv: Sequence[str] | None) -> None:
    """Parse `argv` and run the subcommand that it names."""
    parser = argparse.ArgumentParser(
        prog="flipfast",
        description="Exact solver for the Flip Game and the Lights Out family.",
        epilog=_EXAMPLES,
        # A fixed `width` avoids a slow query of the terminal size.
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=100),
    )
    parser.add_argument("--version", action="version", version=f"flipfast {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    joined_argv = options.join_option_values(sys.argv[1:] if argv is None else argv)
    # Imports dominate the run time for one board, so only the requested subcommand is loaded.
    requested_names = [name for name in joined_argv[:1] if name in _SUBCOMMANDS]
    for name in requested_names or _SUBCOMMANDS:
        module = import_module(f"{__name__}.{name}")
        examples = [line for line in _EXAMPLES.splitlines() if f"flipfast {name}" in line]
        subparser = subparsers.add_parser(
            name,
            help=module.__doc__,
            description=module.__doc__,
            epilog="\n".join(["examples:", *examples]),
            formatter_class=parser.formatter_class,
        )
        module.add_arguments(subparser)
        options.add_puzzle_options(subparser)
        subparser.set_defaults(run=module.run, usage_error=subparser.error, subcommand=name)

    arguments = parser.parse_args(joined_argv)
    try:
        arguments.run(arguments)
    except ValueError as error:
        raise CommandError(f"flipfast: {format_error(error, arguments.subcommand)}") from None
