"""Reading of boards from a file or stdin. Errors include the path and the line number."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from functools import partial

from .. import Puzzle
from .._io.files.lines import LineReader, PackedLineReader
from .._io.files.stream import BoardStream
from ..errors import BoardError
from .terminal import CommandError, get_display_name, print_diagnostic, track_progress

_READ_BYTES = 1 << 20


def read_boards(path: str, puzzle: Puzzle, arguments: Namespace) -> list[int]:
    chunks = read_file(path, puzzle, arguments, show_progress=False)
    return [board for boards in chunks for board in puzzle._solver.codec.to_integers(boards)]


def read_file(path: str, puzzle: Puzzle, arguments: Namespace, show_progress: bool) -> Iterator[bytearray]:
    """Yield chunks of packed boards from `path`, each as soon as it is read."""
    display_name = get_display_name(path)
    codec = puzzle._solver.codec
    reader_type = PackedLineReader if arguments.packed else LineReader
    line_reader = reader_type(
        codec.grid,
        arguments.skip,
        lambda line_number, message: print_diagnostic(f"{display_name}:{line_number}: {message}"),
        arguments.no_header,
    )
    try:
        yield from BoardStream(codec, line_reader).iter_boards(read_chunks(path, show_progress))
    except OSError as error:
        raise CommandError(f"{display_name}:{line_reader.line_number + 1}: cannot be read: {error.strerror}") from None
    except BoardError as error:
        raise CommandError(
            f"{display_name}:{line_reader.line_number}: {error.format_reason(arguments.subcommand)}"
        ) from None


def read_chunks(path: str, show_progress: bool) -> Iterator[bytes]:
    with open(0 if path == "-" else path, "rb", buffering=0, closefd=path != "-") as file:
        # On Windows, only `file.read` converts console input to UTF-8.
        read_chunk = file.read if sys.platform == "win32" else partial(os.read, file.fileno())
        chunks: Iterable[bytes] = iter(partial(read_chunk, _READ_BYTES), b"")
        if show_progress and not file.isatty():
            chunks = track_progress(chunks, os.fstat(file.fileno()).st_size or None, "B", len)
        yield from chunks
