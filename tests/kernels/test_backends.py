import shutil
import sys
import sysconfig

import pytest

from flipfast import _kernels

from processes import COMMAND, IS_WINDOWS, run_process, run_python

pytestmark = pytest.mark.wheel

SOLVE_PROGRAM = (
    "import flipfast; print(flipfast.backend(), flipfast.min_flips(0x9D98), flipfast.min_flips_many([0, 1]))"
)
DISABLE_EXTENSION = "import sys; sys.modules['flipfast._kernels.cpu'] = None; "
SCRIPT = shutil.which("flipfast", path=sysconfig.get_path("scripts"))


def test_list_backends_includes_all_compiled_kernels():
    names = _kernels.list_backends()
    assert names[0] != "python"
    assert ("generic" in names) == (not IS_WINDOWS)
    assert [_kernels.load_backend(name).__name__.rpartition(".")[2] for name in names] == names


def test_backend_defaults_to_fastest():
    assert run_python(SOLVE_PROGRAM, FLIPFAST_BACKEND="").stdout == f"{_kernels.list_backends()[0]} 4 [ 0 -1]\n"


@pytest.mark.parametrize("name", _kernels.list_backends())
def test_backend_follows_environment_variable(name):
    result = run_python(SOLVE_PROGRAM, FLIPFAST_BACKEND=name)
    assert (result.stdout, result.stderr) == (f"{name} 4 [ 0 -1]\n", "")


@pytest.mark.parametrize("name", ["fast", "cpu", "avx2" if "neon" in _kernels.list_backends() else "neon"])
def test_import_rejects_unavailable_backend(name):
    result = run_process([sys.executable, "-c", SOLVE_PROGRAM], FLIPFAST_BACKEND=name)
    assert f"ImportError: FLIPFAST_BACKEND is '{name}'" in result.stderr


@pytest.mark.parametrize("command", [COMMAND, [SCRIPT]], ids=["module", "script"])
def test_command_reports_unavailable_backend_in_one_line(command):
    if None in command:
        pytest.skip("needs the installed script")
    result = run_process([*command, "solve", "--any"], FLIPFAST_BACKEND="fast")
    message = (
        f"flipfast: FLIPFAST_BACKEND is 'fast'; the available backends are {', '.join(_kernels.list_backends())}\n"
    )
    assert (result.returncode, result.stdout, result.stderr) == (1, "", message)


def test_import_error_is_catchable_in_other_main_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text("try: import flipfast\nexcept ImportError as error: print(error)")
    (tmp_path / "app/__main__.py").touch()
    result = run_process([sys.executable, "-m", "app", "flipfast"], FLIPFAST_BACKEND="fast")
    assert (result.returncode, result.stdout.partition(";")[0]) == (0, "FLIPFAST_BACKEND is 'fast'")


def test_import_warns_once_without_extension():
    result = run_python(DISABLE_EXTENSION + SOLVE_PROGRAM, FLIPFAST_BACKEND="")
    assert result.stdout == "python 4 [ 0 -1]\n"
    assert result.stderr.count("RuntimeWarning") == 1
    assert run_python(DISABLE_EXTENSION + SOLVE_PROGRAM, FLIPFAST_BACKEND="python").stderr == ""


def test_import_warns_when_kernel_fails_to_load():
    fastest_backend, next_backend = _kernels.list_backends()[:2]
    result = run_python(
        f"import sys; sys.modules['flipfast._kernels.{fastest_backend}'] = None; {SOLVE_PROGRAM}", FLIPFAST_BACKEND=""
    )
    assert result.stdout.startswith(next_backend)
    assert f"its {fastest_backend} kernels do not load" in result.stderr


@pytest.mark.parametrize("name", _kernels.list_backends())
def test_solve_imports_no_third_party_library(name):
    program = """
import sys, flipfast
flipfast.solve("bwwb/bbwb/bwwb/bwww"), flipfast.Puzzle(5, 5, target="on").min_flips([[0] * 5] * 5)
print({"numpy", "nanoarrow", "tqdm"} & set(sys.modules))
flipfast.min_flips_many([0])
print({"nanoarrow", "pandas", "polars", "pyarrow", "dask"} & set(sys.modules))
"""
    assert run_python(program, FLIPFAST_BACKEND=name).stdout.split() == ["set()", "set()"]


def test_solve_command_reads_plain_file_without_numpy(tmp_path):
    if _kernels.list_backends() == ["python"]:
        pytest.skip("the fallback needs NumPy")
    (boards := tmp_path / "boards").write_text("bwwb\nbbwb\nbwwb\nbwww\n")
    program = (
        f"import sys; from flipfast.cli import main; main(['solve', {str(boards)!r}]); print('numpy' in sys.modules)"
    )
    assert run_python(program, FLIPFAST_BACKEND="").stdout.split() == ["4", "False"]


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded Python")
def test_import_keeps_gil_disabled():
    assert run_python(SOLVE_PROGRAM + "; import sys; print(sys._is_gil_enabled())").stdout.endswith("False\n")
