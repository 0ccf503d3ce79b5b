"""Compile the kernels once per instruction set. docs/contributing.md lists the values of FLIPFAST_BUILD."""

import os
import platform
import re
import sys
import sysconfig
from glob import glob
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, PlatformError

KERNELS_DIRECTORY = "src/flipfast/_kernels"
BUILD_MODE = os.environ.get("FLIPFAST_BUILD", "auto")
if BUILD_MODE not in ("auto", "native", "checked", "pure"):
    raise SystemExit(f"FLIPFAST_BUILD must be auto, native, checked or pure, not {BUILD_MODE!r}")

if sysconfig.get_platform().endswith("universal2"):  # No kernel compiles for both architectures at once.
    os.environ.setdefault("ARCHFLAGS", f"-arch {platform.machine()}")
TARGET_PLATFORM = os.environ.get("ARCHFLAGS", "").split(" ")[-1] or sysconfig.get_platform()
IS_64_BIT = sys.maxsize > 2**32  # On Linux, TARGET_PLATFORM is that of the OS even if Python is 32-bit.
IS_X86 = IS_64_BIT and TARGET_PLATFORM.endswith(("x86_64", "amd64"))
IS_ARM64 = IS_64_BIT and TARGET_PLATFORM.endswith(("aarch64", "arm64"))

# Without -mno-mmx, GCC 12 can use an MMX register, which corrupts long double arithmetic for the whole thread.
SSE4_FLAGS = ["-msse4.1", "-mpopcnt", "-mno-mmx"]
GENERIC_FLAGS = SSE4_FLAGS if IS_X86 else []
AVX2_FLAGS = [*SSE4_FLAGS, "-mavx2", "-mbmi", "-mbmi2"]
AVX512_FLAGS = [
    *AVX2_FLAGS,
    "-mgfni",
    *(f"-mavx512{feature}" for feature in ("f", "bw", "vl", "vbmi", "vpopcntdq", "bitalg")),
]
BACKEND_FLAGS = {
    "unix": {"generic": GENERIC_FLAGS, "sparse": GENERIC_FLAGS, "avx2": AVX2_FLAGS, "avx512": AVX512_FLAGS},
    "msvc": {"avx2": ["/arch:AVX2"], "avx512": ["/arch:AVX512"]},
}
# Initialisation code is most of each module; these flags reduce its size.
CODE_SIZE_FLAGS = ["-fno-inline-functions", "-DCYTHON_USE_PYLONG_INTERNALS=0"]
SPEED_FLAGS = ["-O3", "-falign-loops=32"]  # A short loop that crosses a cache line can take twice as long.
# Kernels are specialised by calling inline functions with constants, so inlining must be forced.
COMMON_FLAGS = {
    "unix": [*SPEED_FLAGS, "-g0", *CODE_SIZE_FLAGS, "-DCYTHON_INLINE=inline __attribute__((always_inline))"],
    "msvc": ["/O2", "/DCYTHON_INLINE=__forceinline"],
}


class BuildKernels(build_ext):
    def build_extensions(self):
        if BUILD_MODE == "auto" and not self.has_compiler():
            self.extensions = []
        try:
            super().build_extensions()
        except CCompilerError as error:
            raise SystemExit(f"{error}\nThe kernels did not build. FLIPFAST_BUILD=pure does without them.") from error

    def has_compiler(self):
        """Return whether a C file that includes Python.h compiles. If so, a kernel's compile error is fatal."""
        self.mkpath(self.build_temp)
        probe = Path(self.build_temp, "probe.c")
        probe.write_text("#include <Python.h>\n")
        try:
            self.compiler.compile([str(probe)], self.build_temp)
        except (CCompilerError, PlatformError) as error:
            self.warn(f"no C compiler or no Python headers, so flipfast will run on its slower fallback: {error}")
            return False
        return True

    def build_extension(self, extension):
        family = "msvc" if self.compiler.compiler_type == "msvc" else "unix"
        module_name = extension.name.split(".")[-1]
        extension.extra_compile_args = COMMON_FLAGS[family] + BACKEND_FLAGS[family].get(module_name, [])
        if BUILD_MODE == "checked" and family == "unix":
            extension.extra_compile_args += ["-O1", "-g1"]
        elif family == "unix":
            extension.extra_link_args = ["-Wl,-x"]  # Strip local symbols.
        super().build_extension(extension)


def remove_helper_inlining(source_path):
    """Remove CYTHON_INLINE from Cython's helpers in the C file `source_path`, so that only kernels are force-inlined.

    The helpers handle Python objects, and inlining them enlarges each module by a sixth.
    """
    source = source_path.read_text(encoding="utf-8")
    edited_source = re.sub(r"static CYTHON_INLINE (?=[^(\n]*\b__Pyx_\w+\()", "CYTHON_UNUSED static ", source)
    if edited_source != source:  # An unchanged file is not compiled again.
        source_path.write_text(edited_source, encoding="utf-8")


def make_extensions():
    names = ["cpu", "sparse"]
    if IS_X86:
        names += ["avx2", "avx512"]
    elif IS_ARM64:
        names.append("neon")
    if not TARGET_PLATFORM.startswith("win"):  # MSVC lacks the vector extension that generic.h uses.
        names.append("generic")
    depends = glob(f"{KERNELS_DIRECTORY}/native/**/*.pxi", recursive=True) + glob(f"{KERNELS_DIRECTORY}/vector/*.h")
    extensions = cythonize(
        [
            Extension(
                f"flipfast._kernels.{name}",
                [f"{KERNELS_DIRECTORY}/{name}.pyx"],
                [KERNELS_DIRECTORY, numpy.get_include()],
                depends=depends,
            )
            for name in names
        ],
        build_dir=f"build/cython-{BUILD_MODE}",
        compiler_directives={
            "language_level": 3,
            "auto_pickle": False,
            "boundscheck": BUILD_MODE == "checked",
            "cdivision": True,
            "freethreading_compatible": True,
            "wraparound": False,
        },
    )
    for extension in extensions:
        remove_helper_inlining(Path(extension.sources[0]))
    return extensions


def build_description():
    """Return README.md without images and with relative links as file names, since they break on a package index."""
    text = re.sub(r"<img [^>]*>\n*", "", Path("README.md").read_text(encoding="utf-8"))
    return re.sub(r"!?\[([^][]+)\]\(([\w./#-]+)\)", r"\1 (`\2`)", text)


setup(
    long_description=build_description(),
    long_description_content_type="text/markdown",
    ext_modules=[] if BUILD_MODE == "pure" else make_extensions(),
    cmdclass={"build_ext": BuildKernels},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
