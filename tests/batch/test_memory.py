"""Upper bounds on the memory of a call, measured as the growth of a new process's peak resident size in MiB."""

import sys

import pytest

from processes import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")

MEASURE_PROGRAM = """
import re, numpy as np, flipfast
def read_mib(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
TEXT = "bwwb/bbwb/bwwb/bwww"
{imports}
make_input = lambda n: {make}
call = {call}
call(make_input(100))
boards = make_input({count})
open("/proc/self/clear_refs", "w").write("5")
before = read_mib("VmRSS")
result = call(boards)
print(read_mib("VmHWM") - before)
"""


def measure_peak_growth(input_expression, count, call="flipfast.min_flips_many", **environment):
    imports = "\n".join(f"import {name}" for name in ("pandas", "polars", "pyarrow") if name in input_expression)
    program = MEASURE_PROGRAM.format(imports=imports, make=input_expression, count=count, call=call)
    return float(run_python(program, **environment).stdout)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "i4", "i8", ">i8"])
def test_min_flips_many_memory_is_bounded_for_integers(dtype, kernels):
    backend = kernels.__name__.rpartition(".")[2]
    assert measure_peak_growth(f"np.full(n, 7, {dtype!r})", 10**8, FLIPFAST_BACKEND=backend) < 10**8 / 2**20 + 16


@pytest.mark.slow
@pytest.mark.parametrize(
    "input_expression",
    [
        "np.ones((n, 4, 4), np.float32)",
        "np.ones((4, 4, n), bool).T",
        "np.full(n, TEXT)",
        "np.full(n, TEXT, np.dtypes.StringDType())",
        "np.ma.masked_equal(np.arange(n) % 9, 3)",
        "[TEXT] * n",
        "(TEXT for _ in range(n))",
        "pandas.Series([TEXT, None] * (n // 2), dtype=object)",
        "pandas.Series([TEXT, None] * (n // 2), dtype='category')",
        "pandas.Series(np.arange(n) % 9, dtype='Int64').shift()",
        "pandas.DataFrame(np.ones((n, 16), np.int8)).astype('Int8')",
        "polars.Series([TEXT, None] * (n // 2))",
        "polars.Series([TEXT, None] * (n // 2), dtype=polars.Categorical)",
        "polars.Series(np.ones((n, 16), np.uint8))",
        "pyarrow.chunked_array([pyarrow.array([TEXT, None] * 50)] * (n // 100))",
    ],
)
def test_min_flips_many_memory_is_bounded_for_columns(input_expression):
    assert measure_peak_growth(input_expression, 10**7) < 2 * 10**7 / 2**20 + 64


@pytest.mark.slow
@pytest.mark.parametrize(
    ("input_expression", "result_bytes"), [("np.ones((n, 25), np.uint8)", 26), ("np.full(n, 7)", 9)]
)
def test_solve_many_memory_is_bounded_for_three_states(input_expression, result_bytes):
    call = "flipfast.Puzzle(5, 5, target='off', states=3).solve_many"
    assert measure_peak_growth(input_expression, 10**7, call) < result_bytes * 10**7 / 2**20 + 64


@pytest.mark.slow
@pytest.mark.parametrize(
    "expression",
    [
        "game.solve_many(board, mask_format='buttons').mask.list.len()",
        "game.apply_many(board, press_lists=game.best_moves_many(board, mask_format='buttons'))",
        "game.format_many(board).str.len_bytes()",
        "game.canonicalize_many(board)",
    ],
)
def test_pipeline_calls_stream_in_polars(expression):
    # Unless the query streams, its intermediate column has at least 200 MB.
    input_expression = "polars.DataFrame({'board': np.full(n, 0x9D98, np.uint16)})"
    query = f"frame.lazy().select({expression}.max()).collect(engine='streaming')"
    call = f"lambda frame, game=flipfast.FLIP_GAME, board=polars.col('board'): {query}"
    assert measure_peak_growth(input_expression, 10**8, call, POLARS_MAX_THREADS="2") < 96


@pytest.mark.slow
def test_distribution_memory_is_bounded_for_6x6_torus():
    call = "lambda side: flipfast.Puzzle(side, side, target='off', wrap=True).distribution()"
    assert measure_peak_growth("4 if n == 100 else n", 6, call) < 512


def test_solve_memory_is_bounded_for_largest_board():
    call = "lambda cells: flipfast.Puzzle(*cells.shape, target='on').solve(cells, minimal=False).flips"
    assert measure_peak_growth("np.full((n, n), False)", 4096, call) < 200


@pytest.mark.parametrize(
    "expression",
    [
        "puzzle.solve([[1, 1, 1]]).flips",
        "puzzle.nullity",
        "puzzle.distribution()",
        "list(zip(range(3), puzzle.solutions([[1, 1, 1]])))",
    ],
)
def test_from_matrix_needs_no_dense_null_space_for_few_cells(expression):
    # The dense basis has 24,567 rows of 8,192 digits, which is 192 MiB.
    input_expression = (
        "flipfast.Puzzle.from_matrix(np.random.default_rng(0).integers(0, 30, (n, 3)), states=30, target='off')"
    )
    assert measure_peak_growth(input_expression, 8192, f"lambda puzzle: {expression}") < 128
