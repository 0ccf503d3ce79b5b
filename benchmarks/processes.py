"""Runs Python subprocesses, so that measurements include interpreter start-up."""

import subprocess
import sys

PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def make_process_runner(stdout_path, *arguments, written_paths=()):
    """Return a function that runs Python with `arguments`, redirects to `stdout_path` and returns that path."""

    def run_process():
        for path in stdout_path, *written_paths:
            path.unlink(missing_ok=True)  # Overwriting a file can make the file system flush it.
        with open(stdout_path, "wb") as file:
            subprocess.run([sys.executable, *arguments], stdout=file, check=True)
        return stdout_path

    return run_process


def measure_peak_memory(*arguments):
    """Return the peak resident bytes of Python run with `arguments`."""
    # A child inherits its parent's peak, so a small intermediate process starts it.
    return int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY_SCRIPT, *arguments]))
