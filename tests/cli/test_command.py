import json
import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest

from flipfast import Puzzle, _kernels

from oracle.boards import build_grid_matrix, unpack_bits
from oracle.elimination import EliminationOracle
from oracle.flip_game import draw_flip_game_boards, tabulate_flip_game
from processes import COMMAND, run_flipfast
from text_formats import TEXT_FORMATS, format_rows

pytestmark = pytest.mark.oldest

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")
EXAMPLE_PATH = Path(__file__).parents[2] / "examples" / "flip-game.txt"
BOARD = "bwwb\nbbwb\nbwwb\nbwww\n"
LIGHTS_OUT_OPTIONS = ["--size", "5x5", "--target", "off"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def format_counts(flips_values):
    return "".join("Impossible\n" if flips < 0 else f"{flips}\n" for flips in flips_values)


@pytest.mark.parametrize("method_options", [[], *(["--method", name] for name in ("enumerate", "backtrack", "chase"))])
def test_solve_reads_files_and_stdin(method_options):
    result = run_flipfast("solve", EXAMPLE_PATH, "-", *method_options, stdin=BOARD)
    assert (result.returncode, result.stdout, result.stderr) == (0, "4\nImpossible\n0\n4\n", "")


@pytest.mark.parametrize("backend", _kernels.list_backends())
def test_solve_reads_long_file_with_mixed_text_formats(backend, tmp_path):
    boards = draw_flip_game_boards(65_000).tolist()
    formatters = list(TEXT_FORMATS.values())
    text = "\r\n".join(formatters[index // 5000](format_rows(board, (4, 4))) for index, board in enumerate(boards))
    (tmp_path / "boards").write_bytes(text.encode("utf-8-sig"))
    result = run_flipfast("solve", tmp_path / "boards", FLIPFAST_BACKEND=backend)
    assert result.stdout == format_counts(tabulate_flip_game()[0][boards])


@pytest.mark.parametrize("board_count", [3, 5000])
@pytest.mark.parametrize(
    ("shape", "target", "symbols"), [((4, 4), "either", "01"), ((5, 3), "on", "-\\"), ((9, 9), "either", "□■")]
)
def test_solve_jsonl_output_matches_oracle(shape, target, symbols, board_count):
    def format_board(board):
        return "/".join(format_rows(board, shape)).translate(str.maketrans("01", symbols))

    reference = EliminationOracle(build_grid_matrix(*shape), target)
    expected = []
    for board in reference.draw_boards(random.Random(0), 50):
        flips, mask = reference.find_optimum(board)
        presses = [list(divmod(int(cell), shape[1])) for cell in unpack_bits(mask, reference.cell_count).nonzero()[0]]
        result_fields = {"flips": flips, "presses": presses, "target": format_board(reference.apply_mask(board, mask))}
        expected.append(
            {"board": format_board(board)} | (result_fields if flips >= 0 else dict.fromkeys(result_fields))
        )
    expected = (expected * 100)[:board_count]
    options = ["--size", "{}x{}".format(*shape), "--target", target, "--symbols", symbols, "--format", "jsonl"]
    Path("boards").write_bytes("\n".join(record["board"] for record in expected).encode())
    actual = run_flipfast("solve", "boards", *options).stdout
    assert actual == "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in expected)


def test_solve_grid_output_marks_presses():
    result = run_flipfast("solve", "--format", "grid", "--size", "2x3", "--target", "off", stdin="010/111\n100/000")
    assert result.stdout == "1 press\n 0  1  0\n 1 (1) 1\n\nImpossible\n 1  0  0\n 0  0  0\n\n"


@pytest.mark.parametrize(("size", "flips"), [("1x1", 1), ("5x5", 12), ("4x1", 2), ("12x12", 70), ("30x30", 4)])
def test_random_output_has_requested_flips(size, flips):
    options = ["--size", size, "--target", "on", "--symbols", "-2"]
    boards = run_flipfast("random", 40, "--flips", flips, "--seed", 1, *options).stdout
    assert run_flipfast("solve", *options, stdin=boards).stdout == f"{flips}\n" * 40
    puzzle = Puzzle(*map(int, size.split("x")), target="on", symbols="-2")
    assert boards.split() == [puzzle.format(board) for board in puzzle.random(40, flips=flips, seed=1)]


@pytest.mark.parametrize(
    ("options", "nullity", "solvable_fraction"),
    [
        ([], 4, "1 in 16"),
        (["--size", "3x3", "--target", "on"], 0, "all"),
        (["--size", "4096x4096", "--target", "off"], 2072, "1 in 2^2072"),
    ],
)
def test_info_prints_nullity_and_solvable_fraction(options, nullity, solvable_fraction):
    fields = dict(line.split(": ") for line in run_flipfast("info", *options).stdout.splitlines())
    assert (fields["nullity"], fields["solvable boards"]) == (str(nullity), solvable_fraction)
    assert fields["backend"] in _kernels.list_backends()


def test_solve_with_any_option_marks_unproven_results():
    boards = "bbbb/bbbb/bbbb/bbbb\n" + BOARD
    assert run_flipfast("solve", "--any", stdin=boards).stdout.startswith("0\n")
    records = run_flipfast("solve", "--any", "--format", "jsonl", stdin=boards * 3000).stdout.splitlines()
    assert [json.loads(record).get("minimal", True) for record in records] == [True, False] * 3000
    proven_output, unproven_output, _ = run_flipfast("solve", "--any", "--format", "grid", stdin=boards).stdout.split(
        "\n\n"
    )
    assert (proven_output.startswith("0 presses\n"), "maybe not the fewest" in unproven_output) == (True, True)


def test_solve_suggests_max_nullity_and_any_options_on_limit_error():
    options = ["solve", "--size", "4x4", "--target", "off", "--max-nullity", "2"]
    result = run_flipfast(*options, stdin=BOARD * 50)
    assert (result.returncode, result.stdout) == (1, "")
    assert "--max-nullity 4" in result.stderr
    assert "--any" in result.stderr
    assert len(run_flipfast(*options, "--any", stdin=BOARD * 50).stdout.split()) == 50


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["solve", "--size", "5x5"],
        ["solve", "--wrap"],
        ["solve", "--size", "5", "--target", "off"],
        ["solve", "--size", "0x5", "--target", "off"],
        ["solve", "--size", "5000x5000", "--target", "off"],
        ["solve", "--size", "5x5", "--target", "grey"],
        ["solve", "--method", "chase", *LIGHTS_OUT_OPTIONS],
        ["solve", "--method", "chase", "--format", "grid"],
        ["random", "-1"],
    ],
    ids=" ".join,
)
def test_main_exits_2_on_usage_error(arguments):
    result = run_flipfast(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert "error:" in result.stderr


def test_solve_input_error_is_one_printable_line():
    Path("invalid").write_text(BOARD + "bw\x1b[31m\n")
    for arguments, expected_prefix in (
        (["invalid"], "invalid:5: "),
        (["absent"], "absent:1: "),
        (["."], ".:1: "),
        ([], "<stdin>:1: "),
    ):
        result = run_flipfast("solve", *arguments)
        assert result.returncode == 1
        assert result.stderr.startswith(expected_prefix)
        assert result.stderr[:-1].isprintable()


def test_solve_reports_skipped_title_on_stderr():
    result = run_flipfast("solve", stdin="Some boards\n" + BOARD)
    expected = (0, "4\n", "<stdin>:1: skipped the title 'Some boards'\n")
    assert (result.returncode, result.stdout, result.stderr) == expected


def test_solve_replaces_output_file_only_on_success():
    Path("out").write_text(BOARD)
    assert run_flipfast("solve", "-o", "out", stdin=BOARD + "oops").returncode == 1
    assert (os.listdir(), Path("out").read_text()) == (["out"], BOARD)
    assert run_flipfast("solve", "-o", "out", stdin=BOARD).stdout == ""
    assert (os.listdir(), Path("out").read_text()) == (["out"], "4\n")
    assert "cannot be written" in run_flipfast("solve", "-o", "no/such/directory", stdin=BOARD).stderr


@requires_posix
def test_solve_streams_results_until_sigint():
    def reset_sigint_handler():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen([*COMMAND, "solve"], bufsize=0, preexec_fn=reset_sigint_handler, **PIPES) as process:
        for line_break in "\n", "\r":
            process.stdin.write(BOARD.replace("\n", line_break).encode())
            assert process.stdout.readline() == b"4\n"
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, b"")


def test_random_exits_silently_on_broken_pipe():
    with subprocess.Popen([*COMMAND, "random", str(10**12)], **PIPES) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, b"")


@requires_posix
def test_solve_shows_progress_on_terminal():
    import termios

    master_fd, slave_fd = os.openpty()
    termios.tcsetwinsize(slave_fd, (24, 80))
    Path("board").write_text("0" * 123 * 123)
    arguments = ["solve", "board", "--size", "123x123", "--target", "on", "--max-nullity", "50"]
    with subprocess.Popen([*COMMAND, *arguments], stderr=slave_fd) as process:
        os.close(slave_fd)
        terminal_output = os.read(master_fd, 1000)
        process.kill()
    os.close(master_fd)
    assert re.search(rb"(steps|scores)/s", terminal_output)


def test_help_includes_examples():
    for command in [], ["solve"], ["random"], ["info"], ["play"]:
        assert "examples:\n  " in run_flipfast(*command, "--help").stdout


def test_solve_applies_max_nullity_to_the_flip_game():
    assert run_flipfast("solve", "--max-nullity", "40", stdin=BOARD).stdout == "4\n"
    assert "target='either', max_nullity=40" in run_flipfast("info", "--max-nullity", "40").stdout
