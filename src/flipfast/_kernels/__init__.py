"""Backend selection: the kernels compiled for one instruction set, or the Python fallback."""

import os
import sys
import warnings
from importlib import import_module
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from .interface import Backend


def load_backend(name: str) -> "Backend":
    """Import and return the backend module `name`."""
    return cast("Backend", import_module(f"{__name__}.{name}"))


def list_backends() -> list[str]:
    """Return the names of the backends that this CPU can run, fastest first."""
    try:
        cpu = import_module(f"{__name__}.cpu")
    except ImportError:
        return ["python"]
    return [*cpu.list_native_backends(), "python"]


def _is_command() -> bool:
    """Return whether this process is the `flipfast` command, which cannot catch an error raised during import."""
    # While `python -m NAME` imports a package, sys.argv holds "-m" in place of NAME.
    argv = sys.orig_argv[-len(sys.argv) :] if sys.argv[:1] == ["-m"] else sys.argv
    return bool(argv) and os.path.basename(argv[0]) in ("flipfast", "flipfast.exe", "-mflipfast")


def _select_backend() -> "Backend":
    """Load the backend that FLIPFAST_BACKEND names, or else the fastest one that imports."""
    if sys.byteorder != "little":
        raise ImportError("flipfast requires a little-endian CPU")
    names = list_backends()
    if requested_name := os.environ.get("FLIPFAST_BACKEND"):
        if requested_name not in names:
            message = f"FLIPFAST_BACKEND is {requested_name!r}; the available backends are {', '.join(names)}"
            raise SystemExit(f"flipfast: {message}") if _is_command() else ImportError(message)
        return load_backend(requested_name)
    reason = "no compiled kernels for this CPU are installed" if names == ["python"] else None
    for name in names:
        try:
            kernels = load_backend(name)
            break
        except ImportError as error:
            reason = reason or f"its {name} kernels do not load ({error})"
    if reason:
        warnings.warn(
            f"flipfast runs on the slower {name} backend, because {reason}. "
            f"Install a wheel or build with a C compiler, or set FLIPFAST_BACKEND={name} to suppress this warning.",
            RuntimeWarning,
            stacklevel=2,
        )
    return kernels


ACTIVE_BACKEND = _select_backend()


def backend() -> str:
    """Return the name of the active backend.

    Returns
    -------
    str
        ``"avx512"``, ``"avx2"``, ``"neon"``, ``"generic"`` or ``"python"``. The environment variable
        ``FLIPFAST_BACKEND``, read at import, overrides the default, which is the fastest that the CPU supports.

    Examples
    --------
    >>> import flipfast
    >>> flipfast.backend() in {"avx512", "avx2", "neon", "generic", "python"}
    True
    """
    return ACTIVE_BACKEND.__name__.rpartition(".")[2]
