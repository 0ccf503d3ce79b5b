"""Runs Python and the flipfast command as subprocesses."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

COMMAND = [sys.executable, "-m", "flipfast"]
IS_WINDOWS = sys.platform == "win32"


def run_process(arguments, stdin="", **environment):
    result = subprocess.run(
        [str(argument) for argument in arguments],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env=os.environ | environment,
        timeout=300,
    )
    result.stdout, result.stderr = (data.decode().replace("\r\n", "\n") for data in (result.stdout, result.stderr))
    return result


def run_python(program, **environment):
    result = run_process([sys.executable, "-c", program], **environment)
    assert result.returncode == 0, result.stderr
    return result


def run_flipfast(*arguments, stdin="", **environment):
    return run_process([*COMMAND, *arguments], stdin, **environment)


@contextmanager
def start_process(arguments, **environment):
    """Yield a process with piped streams. It receives Ctrl-C even if the pytest process ignores that signal."""
    if IS_WINDOWS:
        import ctypes

        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
        options = {"creationflags": subprocess.CREATE_NO_WINDOW}  # The process gets its own hidden console.
    else:
        options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(arguments, bufsize=0, env=os.environ | environment, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def run_console_action(process, *action):
    """Run `action` of windows_console.py on the console of `process`, which `start_process` must have created."""
    result = run_process([sys.executable, Path(__file__).with_name("windows_console.py"), process.pid, *action])
    assert result.returncode == 0, result.stderr
    return result.stdout


def press_ctrl_c(process):
    if IS_WINDOWS:
        run_console_action(process, "ctrl-c")
    else:
        process.send_signal(signal.SIGINT)
