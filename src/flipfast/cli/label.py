"""Add the minimum number of presses to each row of a table, or verify an existing column."""

import os
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path

from .options import read_puzzle
from .terminal import CommandError, print_diagnostic

_EXIT_CHECK_FAILED = 3


def add_arguments(parser: ArgumentParser) -> None:
    add_argument = parser.add_argument
    add_argument(
        "table",
        metavar="TABLE",
        help="a .csv, .tsv, .jsonl, .json or .parquet file, a directory, or - for standard input",
    )
    add_board_argument = parser.add_mutually_exclusive_group().add_argument
    add_board_argument(
        "--column", default="board", metavar="NAME", help="column that contains the boards (default: board)"
    )
    add_board_argument(
        "--cells",
        nargs=2,
        metavar=("FIRST", "LAST"),
        help="read each board from the columns FIRST to LAST, one cell per column",
    )
    add_argument("--goal", metavar="COLUMN", help="column that contains each row's goal, which replaces the target")
    add_argument("--name", metavar="NAME", help="name of the added column (default: flips, or minimum with --check)")
    add_argument(
        "--packed",
        action="store_true",
        help="parse text boards and goals as packed integers (decimal, or hexadecimal with 0x)",
    )
    add_argument("--presses", action="store_true", help="also add a column of presses, as [[row, col], ...]")
    add_mode_argument = parser.add_mutually_exclusive_group().add_argument
    add_mode_argument(
        "--bounds",
        action="store_true",
        help="where a proof exceeds the budget, use the best solution found; adds the column lower_bound",
    )
    add_mode_argument("--check", metavar="COLUMN", help="write only the rows where COLUMN differs from the minimum")
    add_argument(
        "--errors",
        choices=["raise", "coerce"],
        default="raise",
        help="on an invalid board, stop (raise, the default) or treat it as missing (coerce)",
    )
    add_argument(
        "--error-column",
        metavar="NAME",
        help="with --errors coerce, add a column of the reason why each row is invalid",
    )
    add_argument(
        "-o",
        "--output",
        default="-",
        metavar="FILE",
        help=(
            "output file, whose suffix selects the format; a new directory if TABLE is a directory (default: "
            "standard output)"
        ),
    )


def run(arguments: Namespace) -> None:
    if not find_spec("pyarrow"):
        raise CommandError(
            'flipfast: label requires pyarrow. In the flipfast source directory, run: pip install ".[tables]"'
        )
    from .tables import choose_formats, label_table
    from .tables.batches import is_same_name
    from .tables.directories import detect_file_format, label_directory
    from .tables.labeller import Labeller

    if "" in (arguments.name, arguments.error_column):
        arguments.usage_error("--name and --error-column must not be empty")
    if arguments.error_column is not None and arguments.errors != "coerce":
        arguments.usage_error("--error-column requires --errors coerce")
    labeller = Labeller(read_puzzle(arguments, allow_size_each=True), arguments)
    for name, other_name in combinations(labeller.request.added_columns, 2):
        if is_same_name(name, other_name):
            arguments.usage_error(f"two added columns are named {name!r}; change --name or --error-column")

    if arguments.table != "-" and os.path.isdir(arguments.table):
        if arguments.output == "-":
            arguments.usage_error(f"{arguments.table!r} is a directory, so -o must name a new directory")
        label_directory(labeller, arguments.table, arguments.output)
    else:
        detected_format = None if arguments.table == "-" else detect_file_format(Path(arguments.table))
        try:
            input_format, output_format = choose_formats(arguments.table, arguments.output, detected_format)
        except ValueError as error:
            arguments.usage_error(str(error))
        request = labeller.request._replace(output_format=output_format)
        label_table(labeller, arguments.table, input_format, arguments.output, request)

    if labeller.first_error_message:
        argument_name = "board" if arguments.goal is None else "board or goal"
        print_diagnostic(
            f"the {argument_name} is invalid in {labeller.invalid_row_count} of {labeller.input_row_count} rows; "
            f"the first is at {labeller.first_error_message}"
        )
    if arguments.check is not None:
        print_diagnostic(
            f"{arguments.check} is not the minimum in {labeller.output_row_count} of {labeller.input_row_count} rows"
        )
        if labeller.output_row_count:
            sys.exit(_EXIT_CHECK_FAILED)
