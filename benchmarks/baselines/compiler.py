"""Compiles a C kernel of this directory for the host CPU, with constant sizes and initialised tables."""

import ctypes
import os
import platform
import subprocess
import sysconfig
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

COMPILER = os.environ.get("CC", "gcc")
FLAGS = ["-O3", "-shared", "-fPIC", "-Wno-psabi", f"-I{sysconfig.get_path('include')}", f"-I{np.get_include()}"]
IS_X86 = platform.machine() == "x86_64"
CPU_FLAGS = ContextVar(
    "CPU_FLAGS", default=("-march=native", "-mprefer-vector-width=512") if IS_X86 else ("-march=native",)
)


@contextmanager
def set_backend_flags(name):
    """Restrict kernels compiled in this context to the instruction set of the CPUs that select backend `name`."""
    level = {"avx2": "v3", "generic": "v2"}.get(name) if IS_X86 else None
    token = CPU_FLAGS.set([f"-march=x86-64-{level}", "-mtune=native"] if level else CPU_FLAGS.get())
    yield
    CPU_FLAGS.reset(token)


def compile_kernel(name, tables, **constants):
    """Compile `name`.c with `constants`, copy `tables` into its globals, and return its `run_kernel`."""
    defines = [f"-D{constant}={value}" for constant, value in constants.items()]
    with TemporaryDirectory() as build_directory:
        sources = [Path(__file__).with_name(f"{stem}.c") for stem in (name, "binding")]
        library_path = f"{build_directory}/{name}.so"
        subprocess.run([COMPILER, *FLAGS, *CPU_FLAGS.get(), *defines, *sources, "-o", library_path], check=True)
        library = ctypes.PyDLL(library_path)
    for symbol, table in tables.items():
        ctypes.memmove(ctypes.addressof(ctypes.c_char.in_dll(library, symbol)), table.tobytes(), table.nbytes)
    library.make_function.restype = ctypes.py_object
    return library.make_function()


def get_c_type(dtype):
    return f"{np.dtype(dtype).name}_t"
