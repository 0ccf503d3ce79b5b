"""Checks the public annotations, with and without the container libraries installed."""

import inspect
import json
import re
import shutil
import sys
import typing
import venv
from pathlib import Path

import numpy as np
import pytest

import flipfast

from processes import run_process

pytestmark = pytest.mark.type_checkers

BASE_PROGRAM = """
from typing import Any, assert_type
import numpy as np
import flipfast
from flipfast import FLIP_GAME as game, Puzzle, Solution

Array = np.ndarray[Any, Any]
assert_type(flipfast.min_flips("bwwb/bbwb/bwwb/bwww"), int | None)
assert_type(game.solve(np.uint16(5)), Solution | None)
assert_type(Puzzle(2, 2, target=[[0, 1], [1, 0]]).apply([0, 0, 0, 1], [(0, 1)]), int)
assert_type(flipfast.min_flips_many([1, 2]), Array)
assert_type(flipfast.min_flips_many(np.arange(3), threads=2), Array)
assert_type(game.pack(text for text in ["bwwb/bbwb/bwwb/bwww"]), Array)
assert_type(flipfast.solve_many(["bwwb/bbwb/bwwb/bwww"], minimal=False).mask, Array)
assert_type(game.unpack(game.random(3)), Array)
assert_type(game.solve_bounded_many([1], mask_format="buttons").lower_bound, Array)
game.solve_many([1], mask_format="cells")  # type error
game.validate_many([1], errors="coerce")  # type error
flipfast.min_flips(None)  # type error
flipfast.solve(1.5)  # type error
flipfast.min_flips_many(None)  # type error
flipfast.solve_many(5)  # type error
flipfast.min_flips_many([1], errors="ignore")  # type error
Puzzle(4, 4, target=1)  # type error
"""
CONTAINER_PROGRAM = """
import pandas as pd, polars as pl, pyarrow as pa
assert_type(flipfast.min_flips_many(pd.Series(["a"])), "pd.Series[Any]")
assert_type(flipfast.solve_many(pd.DataFrame([[1]])).flips, "pd.Series[Any]")
assert_type(flipfast.min_flips_many(pl.Series([1])), pl.Series)
assert_type(flipfast.solve_many(pl.col("board")).mask, pl.Expr)
assert_type(game.solve_bounded_many(pl.col("board")).lower_bound, pl.Expr)
assert_type(game.format_many(pl.Series([1])), pl.Series)
assert_type(game.pack(pa.array([1])), "pa.Array[Any]")
assert_type(game.pack(pa.chunked_array([[1]])), "pa.ChunkedArray[Any]")
"""


def run_mypy(python):
    output = run_process([sys.executable, "-m", "mypy", "--python-executable", python, "user.py"]).stdout
    return {int(line) for line in re.findall(r"^user.py:(\d+): error", output, re.M)}, output


def run_pyright(python):
    arguments = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", python, "user.py"]
    output = run_process(arguments, PYRIGHT_PYTHON_IGNORE_WARNINGS="1").stdout
    diagnostics = json.loads(output)["generalDiagnostics"]
    return {
        diagnostic["range"]["start"]["line"] + 1 for diagnostic in diagnostics if diagnostic["severity"] == "error"
    }, output


def create_numpy_only_environment(directory):
    venv.create(directory)
    [site_packages_directory] = directory.glob("[lL]ib/**/site-packages")
    for module in np, flipfast:
        ignore_filter = shutil.ignore_patterns("*.so", "*.pyd", "tests", "__pycache__")
        shutil.copytree(Path(module.__file__).parent, site_packages_directory / module.__name__, ignore=ignore_filter)
    return shutil.which("python", path=directory / ("Scripts" if sys.platform == "win32" else "bin"))


@pytest.mark.parametrize("checker", [run_mypy, run_pyright])
@pytest.mark.parametrize("with_libraries", [True, False])
def test_type_checker_flags_only_marked_lines(checker, with_libraries, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = BASE_PROGRAM + CONTAINER_PROGRAM * with_libraries
    Path("user.py").write_text(program)
    error_lines, output = checker(
        sys.executable if with_libraries else create_numpy_only_environment(tmp_path / "bare")
    )
    assert error_lines == {
        line_number for line_number, line in enumerate(program.splitlines(), 1) if "# type error" in line
    }, output


def iter_public_callables():
    for owner in flipfast, flipfast.searches:
        for name in owner.__all__:
            value = getattr(owner, name)
            if callable(value):
                yield pytest.param(value, id=name)
            if inspect.isclass(value):
                for member_name, member in inspect.getmembers(value):
                    function = member.fget if isinstance(member, property) else member
                    is_public = not member_name.startswith("_") or member_name == "__init__"
                    if is_public and getattr(function, "__module__", "").startswith("flipfast"):
                        yield pytest.param(function, id=f"{name}.{member_name}")


@pytest.mark.parametrize("public_callable", list(iter_public_callables()))
def test_get_type_hints_resolves_every_annotation(public_callable):
    assert typing.get_type_hints(public_callable).keys() >= getattr(public_callable, "__annotations__", {}).keys()


def test_get_type_hints_returns_numpy_types():
    hints = typing.get_type_hints(flipfast.Puzzle.random)
    assert hints["seed"] == int | np.random.Generator | None
    assert typing.get_origin(hints["return"]) is np.ndarray
