"""Test `BoardStream` on arbitrarily chunked input. FUZZ_EXAMPLES sets the example count of each property test."""

import gzip
import itertools
import os
import random
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from flipfast import BoardError, Puzzle, _kernels
from flipfast._io.files.lines import LineReader, PackedLineReader
from flipfast._io.files.stream import BoardStream
from flipfast._kernels.codec import BitCodec, DigitCodec
from flipfast._model.grid import Grid

from text_formats import SINGLE_LINE_FORMATS, TEXT_FORMATS, format_rows

pytestmark = pytest.mark.core

fuzz_settings = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "100")))
SHAPES = st.sampled_from([(4, 4), (4, 4), (3, 3), (2, 5), (5, 5), (9, 9), (1, 6), (3, 2)])
SEEDS = st.integers(0, 2**32)
LETTER_BOARD = "bwwb\nbbwb\nbwwb\nbwww\n"
DIGIT_BOARD = "1001\n1101\n1001\n1000\n"
MUTATION_TOKENS = [*(bytes([byte]) for byte in b"\n\r /;,.01bwBx2\0\xff"), b"\r\n", "\N{BLACK SQUARE}".encode(), b""]


def read_stream(chunks, kernels, shape=(4, 4), skip=0, reader_class=LineReader):
    """Parse `chunks`; return (boards, diagnostics, error), where error is (line_number, message) or None."""
    grid = Grid(*shape)
    boards = []
    diagnostics = []
    codec = (BitCodec if grid.states == 2 else DigitCodec)(
        grid, grid.packed_width if grid.states == 2 else grid.cell_count, kernels
    )
    line_reader = reader_class(grid, skip, lambda *diagnostic: diagnostics.append(diagnostic))
    try:
        for packed_boards in BoardStream(codec, line_reader).iter_boards(chunks):
            boards += codec.to_integers(packed_boards)
    except BoardError as error:
        return boards, diagnostics, (line_reader.line_number, str(error))
    return boards, diagnostics, None


def generate_file(rng, shape):
    boards = [rng.getrandbits(shape[0] * shape[1]) for _ in range(rng.choice([1, 2, 50, 150]))]
    row_separator = rng.choice(["\n", "\n", "\n\n"])
    board_separator = row_separator + rng.choice(["", "\n", " \n,,,\n"])
    format_names = rng.sample(list(TEXT_FORMATS), rng.choice([1, 1, 2]))
    texts = [
        TEXT_FORMATS[rng.choice(format_names)](format_rows(board, shape)).replace("\n", row_separator)
        for board in boards
    ]
    text = (
        rng.choice(["", "My favourite puzzles, easy to hard\n"]) + board_separator.join(texts) + rng.choice(["", "\n"])
    )
    return boards, text.replace("\n", rng.choice(["\n", "\r\n", "\r"])).encode(rng.choice(["utf-8", "utf-8-sig"]))


def split_randomly(rng, data):
    offsets = sorted({0, len(data), *(rng.randint(0, len(data)) for _ in range(rng.choice([0, 3, 200])))})
    return [data[start:stop] for start, stop in itertools.pairwise(offsets)]


def mutate_bytes(rng, data):
    for _ in range(rng.randint(1, 3)):
        offset = rng.randint(0, len(data))
        data = data[:offset] + rng.choice(MUTATION_TOKENS) + data[offset + rng.choice([0, 1, 1, 5]) :]
    return data


@fuzz_settings
@given(SHAPES, SEEDS)
def test_iter_boards_reads_any_text_format_and_chunking(kernels, shape, seed):
    rng = random.Random(seed)
    boards, data = generate_file(rng, shape)
    parsed_boards, diagnostics, error = read_stream(split_randomly(rng, data), kernels, shape)
    assert (parsed_boards, len(diagnostics), error) == (boards, b"puzzles" in data, None)


@fuzz_settings
@given(SHAPES, SEEDS)
@example((1, 6), 250380)
@example((2, 5), 717)
@example((1, 6), 503)
def test_iter_boards_parses_mutated_file_exactly_or_raises(kernels, shape, seed):
    rng = random.Random(seed)
    data = mutate_bytes(rng, generate_file(rng, shape)[1])
    parsed_boards, diagnostics, error = result = read_stream(split_randomly(rng, data), kernels, shape)
    # With one line per chunk, the reader uses no kernel, so that result is the reference.
    assert result == read_stream(data.splitlines(keepends=True), _kernels.load_backend("python"), shape)

    if error:
        assert 1 <= error[0] <= max(len(data.splitlines()), 1)
    else:
        # The boards contain every input cell in order, except those on a count line or a reported title line.
        lines = re.sub(rb"\.0*(e\+?0+)?", b"", data).splitlines()
        title_line_count = max(
            (index + 1 for index, line in enumerate(lines) if re.search(b"[adefhilMoprstuvyz]", line)), default=0
        )
        cells = "".join("01"[byte in b"1bB"] for byte in b"".join(lines[title_line_count:]) if byte in b"01bwBW")
        parsed_cells = "".join("".join(format_rows(board, shape)) for board in parsed_boards)
        assert cells in (parsed_cells, f"{len(parsed_boards)}{parsed_cells}")
        assert diagnostics or not title_line_count


@fuzz_settings
@given(SHAPES, SEEDS)
def test_min_flips_many_matches_solve_on_mutated_text(bind_backend, shape, seed):
    rng = random.Random(seed)
    reference_puzzle = Puzzle(*shape, target="off")
    formatter = rng.choice([*TEXT_FORMATS.values(), "/".join, "\n".join])
    texts = [formatter(format_rows(rng.getrandbits(shape[0] * shape[1]), shape)).encode() for _ in range(40)]
    texts = [mutate_bytes(rng, text) if rng.random() < 0.3 else text for text in texts]
    puzzle = bind_backend(reference_puzzle)
    for text, bulk_flips in zip(texts, puzzle.min_flips_many(texts, errors="coerce").tolist(), strict=True):
        try:
            solution = reference_puzzle.solve(text)
        except BoardError:
            assert bulk_flips is None
            with pytest.raises(BoardError):
                puzzle.min_flips(text)
        else:
            expected = (solution.flips, solution.flips) if solution else (-1, None)
            assert (bulk_flips, puzzle.min_flips(text)) == expected


@pytest.mark.parametrize("format_name", TEXT_FORMATS)
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_iter_boards_uses_kernel_for_consistent_format(kernels, format_name, line_break, monkeypatch):
    text = "".join(TEXT_FORMATS[format_name](format_rows(board, (4, 4))) + "\n" for board in range(1000))
    lines = []
    read_line = LineReader.read_line
    monkeypatch.setattr(LineReader, "read_line", lambda self, line: lines.append(line) or read_line(self, line))
    assert read_stream([text.replace("\n", line_break).encode()], kernels)[0] == list(range(1000))
    assert len(lines) == 2 * (1 if format_name in SINGLE_LINE_FORMATS else 4)


PACKED_GRIDS = [Grid(4, 4), Grid(8, 8), Grid(9, 9), Grid(3, 3, states=3), Grid(3, 3, hole_mask=0b1000)]


@pytest.mark.parametrize("grid", PACKED_GRIDS, ids=repr)
@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_iter_boards_parses_packed_decimals_in_bulk(kernels, grid, line_break, monkeypatch):
    boards = [0, 1, 7, 256, min(grid.make_uniform_board(grid.states - 1), 2**64 - 2)] * 5000
    text = "".join(f"{board}{line_break}" for board in ["board", *boards])
    lines = []
    read_line = LineReader.read_line
    monkeypatch.setattr(LineReader, "read_line", lambda self, line: lines.append(line) or read_line(self, line))
    parsed_boards, _, error = read_stream([text.encode()], kernels, grid, reader_class=PackedLineReader)
    assert (parsed_boards, error, len(lines)) == (boards, None, 2)


@pytest.mark.parametrize("grid", PACKED_GRIDS, ids=repr)
def test_iter_boards_parses_packed_chunks_like_single_lines(kernels, grid, monkeypatch):
    monkeypatch.setattr("flipfast._io.files.stream._MIN_LINES_FOR_NUMPY", 1)
    board_count = grid.states**grid.cell_count
    cells = "1".zfill(grid.cell_count)
    for edge_case in (
        8,
        board_count - 1,
        board_count,
        2**64 - 1,
        2**64,
        10**20,
        cells,
        "",
        "-1",
        "+1",
        "1 2",
        "1\r2",
        "0x1",
        "1.0",
        "007",
    ):
        data = f"1\n2\n{edge_case}\n3\r\n4\nend".encode()
        expected = read_stream(data.splitlines(keepends=True), kernels, grid, reader_class=PackedLineReader)
        for offset in range(len(data)):
            assert read_stream([data[:offset], data[offset:]], kernels, grid, reader_class=PackedLineReader) == expected


@pytest.mark.parametrize(
    ("text", "board_count", "diagnostic_count"),
    [
        ("2\n" + LETTER_BOARD + "\n" + LETTER_BOARD, 2, 0),
        ("10\n" + DIGIT_BOARD * 10, 10, 0),
        ("1,,,\n" + DIGIT_BOARD, 1, 0),
        ("Level pack\n\nboard\n1\n" + LETTER_BOARD, 1, 1),
        (",".join(f"c{cell}" for cell in range(16)) + "\n" + ",".join(DIGIT_BOARD.replace("\n", "")), 1, 1),
        (",".join(map(str, range(16))) + "\n" + ",".join(DIGIT_BOARD.replace("\n", "")), 1, 1),
        ("bwwb/bbwb\nbwwb/bwww\n", 1, 0),
        ("sep=,\n" + DIGIT_BOARD, 1, 1),
        ('"sep=;"\n' + DIGIT_BOARD, 1, 1),
        ("Sixteen long,,,,\n" + DIGIT_BOARD, 1, 1),
        ("0,1,2,3\n" + DIGIT_BOARD, 1, 1),
        ("Exported 10/01/2024,,see https://example.org\n" + DIGIT_BOARD, 1, 1),
        (',,,\n"","",""\n[\n' + DIGIT_BOARD.replace("\n", ",,\n") + "],\n", 1, 0),
    ],
)
def test_iter_boards_skips_titles_headers_and_count_lines(kernels, text, board_count, diagnostic_count):
    parsed_boards, diagnostics, error = read_stream([text.encode()], kernels)
    assert (parsed_boards, len(diagnostics), error) == ([0x9D98] * board_count, diagnostic_count, None)


@pytest.mark.parametrize(
    ("text", "parsed_count", "expected_line_number", "message"),
    [
        ("", 0, 1, "no board"),
        ("just words\n\n", 0, 1, "no board"),
        ("some text\n" * 500, 0, 1, "no board"),
        ("3\n" + LETTER_BOARD * 2, 2, 1, "declares 3 boards, but the file has 2"),
        ("1000\n" + DIGIT_BOARD * 1000, 1000, 4001, "--skip 1"),
        ("1000\n" + LETTER_BOARD, 0, 4, "--skip 1"),
        ("1000\n" + "1" * 16, 0, 2, "--skip 1"),
        ("xoox\n" + LETTER_BOARD, 0, 1, "--skip 1.*--symbols"),
        ("id\n" + LETTER_BOARD, 0, 1, "--skip 1"),
        ("x . x .\n" + LETTER_BOARD, 0, 1, "--symbols"),
        ("level one is bwwb\n" + LETTER_BOARD, 0, 1, "--skip 1"),
        ("the first level: 1, 0, 0, 1\n" + LETTER_BOARD, 0, 1, "--skip 1"),
        ("0x9D98\n" + LETTER_BOARD, 0, 1, "never as a packed integer"),
        ("40344\n", 0, 1, "only a count"),
        ("Easy: xoox/oxxo/xoox/oxxo\n" + LETTER_BOARD, 0, 1, "--skip 1"),
        ("A title run into the first board[[1, 0, 0, 1], [1, 1]]\n" + LETTER_BOARD, 0, 1, "--skip 1"),
        ("10 01 # the top row, as I recall\n" + LETTER_BOARD, 0, 1, "--skip 1"),
        (DIGIT_BOARD * 100 + "1,,0,0,1\n", 100, 401, "field is empty, after 1 cell"),
        *(
            (LETTER_BOARD * 100 + f"{empty_value}\n" + LETTER_BOARD, 100, 401, "empty value")
            for empty_value in ('""', "''", "[]", '  "",')
        ),
        ('board\n""\n' + LETTER_BOARD, 0, 2, "empty value"),
        (LETTER_BOARD * 100 + "The end\n", 100, 401, "'T'"),
        (LETTER_BOARD * 100 + "bwwb\nbww\n", 100, 402, "found 3 cells"),
        (LETTER_BOARD + "bwwb\nbbwb", 1, 6, "only 2 of its 4 rows"),
        ((LETTER_BOARD + "\n") * 100 + (LETTER_BOARD[5:] + "\n") * 4, 100, 504, "only 3 of its 4 rows"),
        ((LETTER_BOARD + "\n") * 100 + "bwwb\n\n" * 4, 100, 502, "only 1 of its 4 rows"),
        ("bwwb\n\n" + LETTER_BOARD, 0, 4, "unevenly spaced"),
        ("bwwbw\n" * 5, 0, 1, "--size"),
        ("/".join(["bwwbw"] * 5), 0, 1, "is 5x5"),
        (LETTER_BOARD + "\udcff\n", 1, 5, "not UTF-8"),
        (LETTER_BOARD + "b" * 100_000, 1, 5, "too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_iter_boards_error_reports_line_number(kernels, text, parsed_count, expected_line_number, message):
    parsed_boards, _, (line_number, reason) = read_stream([text.encode(errors="surrogateescape")], kernels)
    assert (len(parsed_boards), line_number) == (parsed_count, expected_line_number)
    assert re.search(message, reason)


@pytest.mark.parametrize(
    ("shape", "line"),
    [((3, 3), b" , 1, 1], [1, 1, 0], [1, 0, 1]]"), ((1, 6), b" 0 0 0 0 1]]"), ((1, 6), b'1";"0";"1b";"0";"0";"0"')],
)
def test_iter_boards_rejects_corrupt_board_joined_to_title(kernels, shape, line):
    reason = read_stream([b"My favourite puzzles, easy to hard" + line], kernels, shape)[2][1]
    assert reason.startswith("'M', after 0 cells")


@pytest.mark.parametrize(
    "board",
    ["01101 00101 01101 00101", "01101-00101-01101-00101", "01201 00121 01201 00121", "1.0 0.0 " * 10, "011 x " * 7],
)
def test_iter_boards_does_not_skip_board_with_trailing_comment_as_title(kernels, board):
    text = f"{board} # first day, as written down by me\n{'0' * 20}\n"
    parsed_boards, diagnostics, (line_number, reason) = read_stream([text.encode()], kernels, (1, 20))
    assert (parsed_boards, diagnostics, line_number, "--skip" in reason) == ([], [], 1, False)


@pytest.mark.parametrize(
    ("shape", "count_line", "board", "board_count", "parsed_count"),
    [((1, 3), 100, "bwb", 100, 1), ((1, 3), 100, "bwb", 7, 1), ((1, 3), 100, "101", 100, 101),
     ((2, 2), 1000, "10\n01", 1000, 1001), ((1, 1), 1, "0", 1, 2)],
)  # fmt: skip
def test_iter_boards_rejects_count_line_that_is_valid_board(
    kernels, shape, count_line, board, board_count, parsed_count
):
    board_lines = f"{board}\n" * board_count
    parsed_boards, _, (line_number, reason) = read_stream([f"{count_line}\n{board_lines}".encode()], kernels, shape)
    assert (len(parsed_boards), line_number) == (parsed_count, 1)
    assert re.search("--skip 1.*--no-header", reason)
    # The first line is unambiguous with `--skip 1`, or if brackets mark it as a board.
    for first_line, skip, expected_count in (
        (count_line, 1, board_count),
        ([count_line], 0, board_count + 1),
    ):
        parsed_boards, _, error = read_stream([f"{first_line}\n{board_lines}".encode()], kernels, shape, skip)
        assert (len(parsed_boards), error) == (expected_count, None)


def test_iter_boards_reads_numeric_first_line_as_board_if_not_count(kernels):
    assert read_stream([b"100\n101\n"], kernels, (1, 3)) == ([0b100, 0b101], [], None)
    assert read_stream([b"696\n3a9\n"], kernels, Grid(1, 3, states=16)) == ([0x696, 0x3A9], [], None)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"id,board\na,bwwb/bbwb/bwwb/bwww\n", "flipfast label TABLE"),
        (b"1\t1001110110011000\n", "flipfast label TABLE"),
        (b"id,board\n" + b"first,40344\n" * 30, "flipfast label TABLE"),
        (b"id,a,b,c,d\n0,1,0,0,1\n", "flipfast label TABLE"),
        (b"40344\n41177\n", "--packed"),
        (b"40344\n", "--packed"),
        (b"0x9D98\n", "--packed"),
        (b"board\n40344.0\n", "--packed"),
        (b"1021\n1101\n1001\n1000\n", "'2', after 2 cells"),
        (b"1021110110011000\n1001110110011000\n", "'2', after 2 cells"),
        (b"1021/1101/1001/1000\n", "'2', after 2 cells"),
        (b"#DIV/0!,0,0,1\n" + DIGIT_BOARD.encode(), "'#', after 0 cells"),
        (b"2,2,0,2\n", "'2', after 0 cells"),
        (b"0.5,0.25,0.5,0.75\n" + DIGIT_BOARD.encode(), "'.', after 1 cell"),
        (b"bwxb\n" + LETTER_BOARD.encode(), "'x', after 2 cells"),
        (b"board\nNaN\n" + LETTER_BOARD.encode(), "'NaN'"),
        (gzip.compress(LETTER_BOARD.encode(), mtime=0), "save it as plain UTF-8"),
        (LETTER_BOARD.encode("utf-16"), "save it as plain UTF-8"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_iter_boards_omits_skip_hint_from_error_for_invalid_data(kernels, data, cause):
    reason = read_stream([data], kernels)[2][1]
    assert cause in reason
    assert "--skip" not in reason


def test_iter_boards_rejects_unterminated_line(kernels):
    assert "too long" in read_stream(itertools.repeat(b"b "), kernels)[2][1]


def test_iter_boards_does_not_decode_skipped_lines(kernels):
    assert read_stream([b"\xff\nbbbb\n" + LETTER_BOARD.encode()], kernels, skip=2) == ([0x9D98], [], None)
