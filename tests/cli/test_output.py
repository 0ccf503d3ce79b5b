"""Test the CLI's output files, standard streams, and cleanup after errors and signals."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from processes import COMMAND, press_ctrl_c, run_flipfast, run_process, start_process

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and signals")
requires_dev_full = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
BOARD = "bwwb\nbbwb\nbwwb\nbwww\n"


@pytest.fixture(autouse=True)
def buffered_streams(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)


def run_in_shell(arguments, stdin=BOARD):
    result = run_process(["sh", "-c", f"{shlex.join(COMMAND)} {arguments}"], stdin)
    return result.returncode, result.stdout, result.stderr


def wait_for_partial_file(process):
    while process.poll() is None and not any(map(os.path.getsize, os.listdir())):
        time.sleep(0.01)


@requires_posix
@pytest.mark.parametrize(
    "redirection", ["/dev/stdout >> log", "/dev/stderr 2>> log", "/dev/fd/3 3>> log", "link >> log"]
)
def test_solve_appends_to_open_descriptor(redirection):
    Path("log").write_text("before\n")
    os.symlink("/dev/stdout", "link")
    assert run_in_shell(f"solve -o {redirection}") == (0, "", "")
    assert Path("log").read_text() == "before\n4\n"


def test_solve_does_not_replace_read_only_file():
    Path("out").write_text("kept")
    Path("out").chmod(0o444)
    result = run_flipfast("solve", "-o", "out", stdin=BOARD)
    assert (result.returncode, result.stderr) == (1, "out: cannot be written: the file is read-only\n")
    assert (os.listdir(), Path("out").read_text()) == (["out"], "kept")


@requires_posix
def test_solve_keeps_output_symlink_mode_and_owner():
    Path("out").touch(0o600)
    os.symlink("out", "link")
    if os.geteuid() == 0:
        os.chown("out", 1234, 1234)
    old_stat = os.stat("out")
    assert run_in_shell("solve -o link") == (0, "", "")
    new_stat = os.stat("out")
    expected = (old_stat.st_mode, old_stat.st_uid, old_stat.st_gid, "4\n")
    assert (new_stat.st_mode, new_stat.st_uid, new_stat.st_gid, Path("out").read_text()) == expected


@pytest.mark.parametrize("path", ["newdir/", "newdir/.", "newdir/sub/..", "file/", "file/.", "."])
def test_solve_rejects_directory_as_output(path):
    Path("file").write_text("kept")
    result = run_flipfast("solve", "-o", path, stdin=BOARD)
    assert (result.returncode, os.listdir(), Path("file").read_text()) == (1, ["file"], "kept")
    assert result.stderr.startswith(f"{path}: cannot be written: ")


@requires_posix
@pytest.mark.parametrize(
    ("signal_name", "is_ignored"), [("SIGHUP", False), ("SIGTERM", False), ("SIGQUIT", False), ("SIGHUP", True)]
)
def test_solve_removes_partial_file_on_signal(signal_name, is_ignored):
    signal_number = getattr(signal, signal_name)

    def set_signal_handler():
        signal.signal(signal_number, signal.SIG_IGN if is_ignored else signal.SIG_DFL)

    popen_options = {"stdin": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*COMMAND, "solve", "-o", "out"], preexec_fn=set_signal_handler, **popen_options) as process:
        process.stdin.write(BOARD.encode())
        wait_for_partial_file(process)
        process.send_signal(signal_number)
        if is_ignored:
            process.stdin.close()
        assert (process.wait(60), os.listdir()) == ((0, ["out"]) if is_ignored else (128 + signal_number, []))


def test_solve_removes_partial_file_on_ctrl_c():
    """The first board equals the target, so output starts immediately. Solving the second board takes hours."""
    arguments = ["solve", "-o", "out", "--size", "123x123", "--target", "on", "--max-nullity", "50"]
    with start_process([*COMMAND, *arguments]) as process:
        process.stdin.write(b"1" * 123**2 + b"\n" + b"0" * 123**2 + b"\n")
        wait_for_partial_file(process)
        press_ctrl_c(process)
        assert (process.wait(60), process.stderr.read(), os.listdir()) == (130, b"", [])


@pytest.mark.parametrize("command", ["solve", "label -"])
def test_main_exits_silently_if_pipe_closes_before_output(command):
    with start_process([*COMMAND, *command.split()]) as process:
        process.stdout.close()
        process.stdin.write(b"board\n" * (command == "label -") + b"bwwb/bbwb/bwwb/bwww\n")
        process.stdin.close()
        assert (process.wait(60), process.stderr.read()) == (141, b"")


def test_solve_writes_to_null_device():
    result = run_flipfast("solve", "-o", os.devnull, stdin=BOARD)
    assert (result.returncode, result.stdout, result.stderr, os.listdir()) == (0, "", "", [])


@pytest.mark.parametrize(
    ("command", "text", "expected"),
    [("solve", BOARD, "4\n"), ("label", "board\n" + "0" * 16, "board,flips\n" + "0" * 16 + ",0\n")],
    ids=["solve", "label"],
)
def test_main_replaces_input_file_with_output(command, text, expected):
    Path("file.csv").write_bytes(text.encode())  # `label` keeps line breaks; `write_text` changes them on Windows.
    assert run_flipfast(command, "file.csv", "-o", "file.csv").returncode == 0
    assert (os.listdir(), Path("file.csv").read_bytes()) == (["file.csv"], expected.encode())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_solve_writes_utf8_and_lf_for_any_stdio_encoding(encoding):
    arguments = ["solve", "--format", "grid", "--size", "1x1", "--target", "off", "--symbols", "□■"]
    with start_process([*COMMAND, *arguments], PYTHONIOENCODING=encoding) as process:
        assert process.communicate("■\r\n".encode(), timeout=60) == ("1 press\n(■)\n\n".encode(), b"")


def test_solve_escapes_unencodable_characters_on_stderr():
    result = run_flipfast("solve", stdin="Доски\n" + BOARD, PYTHONIOENCODING="cp1252")
    assert (result.stdout, result.stderr) == ("4\n", f"<stdin>:1: skipped the title {'Доски'!a}\n")


@requires_posix
@pytest.mark.parametrize("redirection", ["2>&-", pytest.param("2>/dev/full", marks=requires_dev_full)])
def test_solve_output_is_unaffected_by_unwritable_stderr(redirection):
    assert run_in_shell(f"solve {redirection}", "Some boards\n" + BOARD) == (0, "4\n", "")
    assert run_in_shell(f"solve {redirection}", BOARD + "oops") == (1, "4\n", "")
    assert run_in_shell(f"solve --oops {redirection}")[1] == ""


@requires_posix
@pytest.mark.parametrize("redirection", [">&-", pytest.param(">/dev/full", marks=requires_dev_full)])
@pytest.mark.parametrize("command", ["solve", "solve -o /dev/stdout", "random 3", "info", "play", "--version"])
def test_main_reports_unwritable_stdout_in_one_line(command, redirection):
    status, _, message = run_in_shell(f"{command} {redirection}")
    assert (status, message.count("\n")) == (1, 1)


@requires_posix
def test_solve_ignores_closed_unused_streams():
    Path("boards").write_text("Some boards\n" + BOARD)
    assert run_in_shell("solve boards -o out <&- >&- 2>&-") == (0, "", "")
    assert Path("out").read_text() == "4\n"


@pytest.mark.parametrize(
    ("error", "message"),
    [
        ("MemoryError", "flipfast: out of memory\n"),
        pytest.param(
            "OSError(errno.EINVAL, 'Invalid')", "flipfast: cannot write the output: Invalid\n", marks=requires_posix
        ),
    ],
)
def test_main_reports_memory_and_os_errors(error, message):
    program = f"""
import errno, sys
from flipfast import cli
import flipfast.cli.info

def fail(*_):
    raise {error}

cli.info.run = fail
sys.exit(cli.main(["info"]))
"""
    result = run_process([sys.executable, "-c", program])
    assert (result.returncode, result.stderr) == (1, message)


SUPPRESSING_PROGRAM = """
import signal, sys, time
from importlib import import_module
from flipfast import cli

signal.signal(signal.SIGINT, signal.default_int_handler)
suppressed = []

def run_and_suppress(*arguments, **keywords):
    try:
        signal.raise_signal(signal.{signal_name})
    except BaseException as error:
        {action}
    time.sleep({sleep_seconds})
    return original(*arguments, **keywords)

module = import_module("flipfast.cli.{module}")
original, module.{function} = module.{function}, run_and_suppress
sys.exit(cli.main({arguments}))
"""


@pytest.mark.parametrize(
    ("action", "sleep_seconds"), [("suppressed.append(error)", 0), ("raise ImportError", 0), ("pass", 600)]
)
@pytest.mark.parametrize(
    ("signal_name", "module", "function", "arguments"),
    [
        ("SIGINT", "tables", "write_table", "label in/t.csv -o in/t.csv"),
        ("SIGTERM", "tables", "write_table", "label in/t.csv -o in/t.csv"),
        ("SIGTERM", "tables.directories", "copy_permissions", "label in -o out"),
        ("SIGINT", "solve", "run", "solve in/t.csv -o in/t.csv"),
        ("SIGINT", "info", "run", "info"),
    ],
)
def test_main_exits_on_signal_even_if_exception_is_suppressed(
    signal_name, module, function, arguments, action, sleep_seconds
):
    Path("in").mkdir()
    Path("in/t.csv").write_text(table := "board\n" + "0" * 16 + "\n")
    program = SUPPRESSING_PROGRAM.format(
        signal_name=signal_name,
        module=module,
        function=function,
        arguments=arguments.split(),
        action=action,
        sleep_seconds=sleep_seconds,
    )
    result = run_process([sys.executable, "-c", program])
    assert (result.returncode, "Traceback" in result.stderr) == (128 + getattr(signal, signal_name), False)
    assert (os.listdir(), os.listdir("in"), Path("in/t.csv").read_text()) == (["in"], ["t.csv"], table)
