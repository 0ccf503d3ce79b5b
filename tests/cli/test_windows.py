"""Test the CLI with Windows consoles, file locks and file names."""

import os
import sys
from pathlib import Path

import pytest

from processes import COMMAND, IS_WINDOWS, run_console_action, run_flipfast, start_process

pytestmark = pytest.mark.skipif(not IS_WINDOWS, reason="needs Windows")
BOARD = "bwwb/bbwb/bwwb/bwww\n"
UNICODE_SYMBOL_OPTIONS = ["--size", "1x1", "--target", "off", "--symbols", "□■"]
END_OF_INPUT = "\x1a\r"  # Ctrl-Z, then Enter.


def test_solve_reads_and_writes_unicode_on_console():
    """`parent_program` attaches the command's stdin and stdout to the console, then keeps the console open."""
    parent_program = """
import subprocess, sys
with open("CONIN$", "rb") as keyboard, open("CONOUT$", "wb") as screen:
    print(flush=True)
    print(subprocess.run(sys.argv[1:], stdin=keyboard, stdout=screen, timeout=60).returncode, flush=True)
sys.stdin.read()
"""
    with start_process(
        [sys.executable, "-c", parent_program, *COMMAND, "solve", "--format", "grid", *UNICODE_SYMBOL_OPTIONS]
    ) as process:
        process.stdout.readline()
        run_console_action(process, "type", "■\r" + END_OF_INPUT)
        assert process.stdout.readline().strip() == b"0"
        assert run_console_action(process, "read").split()[:4] == ["■", "1", "press", "(■)"]


def test_solve_does_not_replace_locked_file():
    Path("out").write_text("kept")
    with open("out"):
        result = run_flipfast("solve", "-o", "out", stdin=BOARD)
    assert (result.returncode, os.listdir(), Path("out").read_text()) == (1, ["out"], "kept")
    assert result.stderr.startswith("out: cannot be written: ")


def test_solve_does_not_report_invalid_file_name_as_broken_pipe():
    result = run_flipfast("solve", "-o", "what?", stdin=BOARD)
    assert (result.returncode, os.listdir()) == (1, [])
    assert result.stderr.startswith("what?: cannot be written: ")
