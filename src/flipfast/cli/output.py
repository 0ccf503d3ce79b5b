"""Output streams, and atomic creation of output files and directories."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from .signals import raise_if_signalled, trap_termination_signals
from .terminal import CommandError

_WRITE_PERMISSION_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextmanager
def open_output(path: str = "-", new_file_mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yield stdout if `path` is "-", or else a file that replaces `path` only if the `with` body succeeds.

    A replaced file keeps its permissions. A new file gets `new_file_mode`, masked by the umask.
    """
    if path == "-":
        with open(sys.stdout.fileno(), "wb", closefd=False) as output:
            yield output
        return
    try:
        if os.path.basename(path) in ("", os.curdir, os.pardir):  # Windows would open "name/." as the file "name".
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        existing_stat = None
        with suppress(FileNotFoundError):
            existing_stat = os.stat(path)
        # Reopening `path` would truncate a file that the shell opened with `>>`.
        if (descriptor := _find_descriptor(path)) is not None:
            with open(descriptor, "wb", closefd=False) as output:
                yield output
        # Only a regular file can be replaced by a rename.
        elif existing_stat and not stat.S_ISREG(existing_stat.st_mode):
            with open(path, "wb") as output:
                yield output
        else:
            yield from _replace_file(os.path.realpath(path), existing_stat, new_file_mode)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(f"{path}: cannot be written: {error.strerror}") from None


@contextmanager
def create_output_directory(path: str) -> Iterator[str]:
    """Yield a hidden temporary directory of mode 0o700, and rename it to `path` if the `with` body succeeds."""
    import shutil

    if os.path.lexists(final_path := os.path.abspath(path)):
        raise CommandError(f"{path}: already exists, but -o must name a new directory")
    temporary_path = _make_temporary_path(final_path)
    try:
        os.mkdir(temporary_path, stat.S_IRWXU)
        yield temporary_path
        raise_if_signalled()
        os.rename(temporary_path, final_path)
    except OSError as error:
        raise CommandError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        shutil.rmtree(temporary_path, ignore_errors=True)


def copy_permissions(source: os.stat_result, path: str | os.PathLike[str]) -> None:
    """Set the mode of `path` to that of `source`, and also its group and owner where permitted."""
    if sys.platform != "win32":
        with suppress(OSError):  # A member of the group may set the group, but only root may set the owner.
            os.chown(path, -1, source.st_gid)
            os.chown(path, source.st_uid, -1)
    os.chmod(path, stat.S_IMODE(source.st_mode))


def is_closed_pipe(error: OSError) -> bool:
    is_windows = sys.platform == "win32"  # Windows reports a closed pipe as EINVAL.
    return isinstance(error, BrokenPipeError) or (is_windows and error.errno == errno.EINVAL)


def _find_descriptor(path: str) -> int | None:
    """Return the file descriptor that `path` refers to, as /dev/stdout and /dev/fd/3 do, or None."""
    directory, name = os.path.split(path)
    if name.isdecimal() and os.path.realpath(directory) == os.path.realpath("/dev/fd") and os.path.exists(path):
        return int(name)
    return _find_descriptor(os.path.join(directory, os.readlink(path))) if os.path.islink(path) else None


def _replace_file(path: str, existing_stat: os.stat_result | None, new_file_mode: int) -> Iterator[BinaryIO]:
    """Yield a temporary file, then rename it to `path`. `existing_stat` is None if `path` does not exist."""
    # A rename checks only the directory's permissions, and `os.access` is true for root at any mode.
    if existing_stat and not ((existing_stat.st_mode & _WRITE_PERMISSION_BITS) and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only")
    temporary_path = _make_temporary_path(path)
    mode = 0o600 if existing_stat else new_file_mode
    try:
        with open(temporary_path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as output:
            if existing_stat:
                copy_permissions(existing_stat, temporary_path)
            yield output
        raise_if_signalled()
        os.replace(temporary_path, path)
    finally:
        if os.path.exists(temporary_path):
            os.remove(temporary_path)


def _make_temporary_path(path: str) -> str:
    """Return a random path in the directory of `path`, and trap termination signals so that cleanup runs."""
    trap_termination_signals()
    return os.path.join(os.path.dirname(path), f".flipfast-{os.urandom(6).hex()}.partial")
