"""Print the minimum number of presses for each board, or Impossible."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

from .. import FLIP_GAME, Puzzle, searches
from .._batch.blocks import fill_fields
from .._batch.operation import MIN_FLIPS, SOLVE
from .._batch.plan import Plan
from .._io.columns import make_packed_column
from .._types import Buffer
from .formats import ExplanationWriter, FlipsWriter, SvgWriter, Writer, format_flips_line
from .input_files import read_file
from .options import SIZE_EACH, add_input_options, read_puzzle
from .output import open_output

_METHODS = {"enumerate": searches.enumerate_masks, "backtrack": searches.backtrack, "chase": searches.chase_rows}
_FORMATS = ("count", "grid", "jsonl", "matrix", "svg")
_BLOCKS_PER_WRITE = 64


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="files of boards (default: standard input)")
    parser.add_argument("--format", choices=_FORMATS, default="count", help="output format (default: count)")
    parser.add_argument(
        "--explain", action="store_true", help="print as --format grid, and explain each impossible board"
    )
    parser.add_argument(
        "--method", choices=_METHODS, help="use a classic search algorithm; requires the Flip Game and --format count"
    )
    parser.add_argument("--any", action="store_true", help="accept any solution, without proving that it is minimal")
    add_input_options(parser)
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="FILE",
        help="output file, replaced only on success (default: standard output)",
    )


def run(arguments: Namespace) -> None:
    puzzle = read_puzzle(arguments, allow_size_each=True)
    if arguments.explain:
        if arguments.format not in ("count", "grid"):
            arguments.usage_error(
                f"--explain implies --format grid, so it cannot be combined with --format {arguments.format}"
            )
        arguments.format = "explain"
    if arguments.method and not (_is_flip_game(puzzle) and arguments.size != SIZE_EACH and arguments.format == "count"):
        arguments.usage_error("--method requires the Flip Game and --format count")

    writer, plan = _make_writer_and_plan(puzzle, arguments)
    with open_output(arguments.output) as output:
        for path in arguments.files or ["-"]:
            if arguments.size == SIZE_EACH:
                # Imported here because it loads NumPy, which the default path avoids.
                from .mixed_sizes import MixedSizeFile

                mixed_file = MixedSizeFile(path, puzzle, arguments, partial(_solve_texts, arguments))
                for records in mixed_file.iter_records(show_progress=not output.isatty()):
                    output.write(writer.join_records(records))
                    output.flush()
                continue
            for packed_boards in read_file(path, puzzle, arguments, show_progress=not output.isatty()):
                for boards in _split_boards(packed_boards, plan):
                    if arguments.method:
                        flip_counts = map(_METHODS[arguments.method], puzzle._solver.codec.to_integers(boards))
                        output.writelines(format_flips_line(flips).encode() for flips in flip_counts)
                    else:
                        output.writelines(writer.format_boards(boards, *_solve_boards(boards, plan)))
                    output.flush()
        output.write(writer.format_footer())


def _make_writer_and_plan(puzzle: Puzzle, arguments: Namespace) -> tuple[Writer, Plan]:
    solver = puzzle._solver
    writer = _get_writer_type(arguments.format)(solver, minimal=not arguments.any)
    operation = SOLVE if writer.needs_masks else MIN_FLIPS
    return writer, Plan(solver, operation._replace(uses_codec_layout=True, is_minimal=not arguments.any))


def _solve_texts(arguments: Namespace, puzzle: Puzzle, texts: list[str]) -> list[Any]:
    """Solve the boards in `texts`, and return one output record for each."""
    from .._io.columns.objects import ObjectBlock
    from .._io.columns.reparse import parse_block

    writer, plan = _make_writer_and_plan(puzzle, arguments)
    packed_boards, _, first_error, _ = parse_block(ObjectBlock(texts), plan.codecs[0], coerce=False)
    if first_error:
        raise first_error
    boards = _view_as_rows(bytearray(packed_boards.tobytes()), plan.codecs[0].width)
    return writer.split_records(writer.format_boards(boards, *_solve_boards(boards, plan)))


def _get_writer_type(format_name: str) -> type[Writer]:
    if writer_type := {"count": FlipsWriter, "explain": ExplanationWriter, "svg": SvgWriter}.get(format_name):
        return writer_type
    from .fragments import GridWriter, JsonLinesWriter, MatrixWriter  # Imported here because it loads NumPy.

    return {"grid": GridWriter, "jsonl": JsonLinesWriter, "matrix": MatrixWriter}[format_name]


def _is_flip_game(puzzle: Puzzle) -> bool:
    """Return whether `puzzle` equals `FLIP_GAME`, ignoring `symbols` and `max_nullity`."""
    ignored_fields = {"symbols": None, "max_nullity": None}
    return puzzle.to_dict() | ignored_fields == FLIP_GAME.to_dict() | ignored_fields


def _split_boards(packed: bytearray, plan: Plan) -> Iterator[Buffer]:
    """Split `packed` into slices that are solved quickly, so that each slow result is written without delay."""
    boards = _view_as_rows(packed, plan.codecs[0].width)
    boards_per_write = plan.boards_per_block * (1 if plan.has_own_threads else _BLOCKS_PER_WRITE)
    return (boards[start : start + boards_per_write] for start in range(0, len(boards), boards_per_write))


def _solve_boards(boards: Buffer, plan: Plan) -> list[Buffer]:
    """Return the flips and any masks of `boards` as memoryviews. Importing NumPy is slower than solving most files."""
    itemsize = plan.solver.flips_itemsize
    width = plan.result_codec.width
    fields: list[Buffer] = [memoryview(bytearray(len(boards) * itemsize)).cast("b" if itemsize == 1 else "i")]
    if plan.operation.has_board_output:
        fields.append(_view_as_rows(bytearray(len(boards) * width), width))
    fill_fields(plan, [make_packed_column(boards, plan.codecs[0].width)], fields, None, False)
    return fields


def _view_as_rows(data: bytearray, width: int) -> Buffer:
    """Return a two-dimensional view of `data` with `width` bytes in each row."""
    return memoryview(data).cast("B", (len(data) // width, width))
