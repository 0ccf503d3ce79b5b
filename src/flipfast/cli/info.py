"""Print the version, the backend and the properties of the puzzle."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from math import log, prod

from .. import LimitError, Puzzle, __version__, backend
from .options import read_puzzle
from .output import open_output

_MAX_BARS = 24
_BAR_WIDTH = 40
_MAX_CHART_PRESSES = 10_000
_MAX_TABLE_ENTRIES = 1 << 28


def add_arguments(parser: ArgumentParser) -> None:
    """Add nothing to `parser`: `info` takes only the puzzle options."""


def run(arguments: Namespace) -> None:
    puzzle = read_puzzle(arguments)
    fields = {"version": __version__, "backend": backend(), "puzzle": repr(puzzle)}
    try:
        nullity = puzzle.nullity
    except LimitError:
        fields["nullity"] = fields["solvable boards"] = "unknown (the puzzle is too large for its null space)"
    else:
        definition = puzzle.to_dict()
        cell_count = prod(puzzle.shape) - len(definition.get("holes", ()))
        if _is_distribution_fast(puzzle, cell_count):
            with suppress(LimitError):  # With large costs, the number of distinct totals exceeds the limit.
                fields |= _render_histogram(puzzle.distribution(), "costs" in definition)
        fields |= {"nullity": str(nullity), "solvable boards": _format_solvable_fraction(puzzle, cell_count)}
    with open_output() as output:
        output.writelines(f"{name}: {value}\n".encode() for name, value in fields.items())


def _is_distribution_fast(puzzle: Puzzle, cell_count: int) -> bool:
    """Return whether `puzzle.distribution()` takes at most about a second, by formula or by a table of all boards."""
    max_presses = cell_count * (puzzle.states - 1)
    if max_presses > _MAX_CHART_PRESSES:
        return False
    max_entries = _MAX_TABLE_ENTRIES if puzzle.states == 2 else _MAX_TABLE_ENTRIES // max_presses
    return puzzle.solvable_boards <= max_entries or puzzle.count_solutions(puzzle.random(1, flips=0)[0]) == 1


def _format_solvable_fraction(puzzle: Puzzle, cell_count: int) -> str:
    exponent = cell_count - log(puzzle.solvable_boards, puzzle.states)
    if exponent > log(1 << 32, puzzle.states) + 1e-6:
        return f"1 in {puzzle.states}^{exponent:.6g}"
    syndrome_count = puzzle.states**cell_count // puzzle.solvable_boards
    return "all" if syndrome_count == 1 else f"1 in {syndrome_count:,}"


def _render_histogram(distribution: tuple[int, ...], has_costs: bool) -> dict[str, str]:
    """Return the worst case and at most `_MAX_BARS` bars of `distribution`, keyed by their labels."""
    max_flips = len(distribution) - 1
    bin_width = -(-len(distribution) // _MAX_BARS)
    count_by_bin = {start: sum(distribution[start : start + bin_width]) for start in range(0, max_flips + 1, bin_width)}
    histogram = {"worst case": f"cost {max_flips}" if has_costs else f"{max_flips} press{'es' * (max_flips != 1)}"}
    for start, board_count in count_by_bin.items():
        bin_end = min(start + bin_width - 1, max_flips)
        bar = "#" * -(-_BAR_WIDTH * board_count // max(count_by_bin.values()))
        count_text = f"{board_count:,}" if board_count < 10**12 else f"10^{log(board_count, 10):.1f}"
        bin_label = f"{start}-{bin_end}" if bin_end > start else str(start)
        histogram[bin_label.rjust(10)] = f"{bar} {count_text}"
    return histogram
