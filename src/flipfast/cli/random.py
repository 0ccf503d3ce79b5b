"""Print random solvable boards, one per line."""

from argparse import ArgumentParser, Namespace

from .options import add_random_options, parse_natural_number, read_puzzle
from .output import open_output
from .terminal import track_progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("count", type=parse_natural_number, metavar="COUNT", help="number of boards to print")
    add_random_options(parser)
    parser.add_argument(
        "--distinct",
        nargs="?",
        choices=["symmetry"],
        const=True,
        default=False,
        help="exclude duplicate boards; with 'symmetry', also exclude their rotations, reflections and translations",
    )


def run(arguments: Namespace) -> None:
    from .._generate import draw_batches
    from .._io.variable_fields import format_lines

    puzzle = read_puzzle(arguments)
    board_count = arguments.count
    batches = draw_batches(
        puzzle._distribution, puzzle._driver, board_count, arguments.flips, arguments.seed, arguments.distinct
    )
    # Each batch is written once it is generated, so memory use does not limit `board_count`.
    with open_output() as output:
        for boards in batches if output.isatty() else track_progress(batches, board_count, " boards", len):
            output.write(format_lines(boards, puzzle._solver.codec))
