"""`min_flips_many` on the Flip Game, for each container type."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from baselines import compiled
from baselines.arrays import (
    FLIPS_TABLE,
    solve_arrow_strings,
    solve_cell_columns,
    solve_cells,
    solve_integers,
    solve_letters,
    unpack_boards,
)
from inputs import BOARD_COUNT, draw_uniform_boards, make_bulk_case, to_strings
from timing import SMALL_BOARD_COUNT

from flipfast import min_flips_many


def make_column_case(name, boards, input_bytes, baseline, baseline_name="NumPy"):
    case = make_bulk_case(name, min_flips_many, boards, input_bytes, 1, baseline, baseline_name)
    return case._replace(small_call=partial(min_flips_many, boards[:SMALL_BOARD_COUNT]))


def make_wrapped_case(name, boards, input_bytes, baseline):
    """Return a case that converts the result of `baseline` to the container type of `boards`, as flipfast does."""
    if isinstance(boards, pd.Series | pd.DataFrame):
        return make_column_case(
            name, boards, input_bytes, lambda boards: pd.Series(baseline(boards), boards.index, copy=False)
        )
    make_column = pl.Series if isinstance(boards, pl.Series) else pa.array
    return make_column_case(name, boards, input_bytes, lambda boards: make_column(baseline(boards)))


def iter_cases():
    packed = draw_uniform_boards(BOARD_COUNT)
    cells = unpack_boards(packed)
    strings = to_strings(packed)
    offsets = np.arange(0, 16 * BOARD_COUNT + 1, 16, np.int32)
    arrow_strings = pa.StringArray.from_buffers(BOARD_COUNT, pa.py_buffer(offsets), pa.py_buffer(strings))

    yield make_column_case(
        "NumPy `int64`", packed.astype(np.int64), 8, compiled.build_lookup_solver(FLIPS_TABLE, np.int64), "C table"
    )
    yield make_column_case("NumPy `(N, 4, 4)` bool", cells, 16, solve_cells)
    yield make_column_case("NumPy `S16`", strings, 16, solve_letters)
    yield make_column_case(
        "list of `str`",
        arrow_strings[: BOARD_COUNT // 10].to_pylist(),
        88,
        lambda arrow_strings: solve_letters("".join(arrow_strings).encode()),
    )
    yield make_wrapped_case(
        "pandas `int64`", pd.Series(packed, dtype="int64"), 8, lambda column: solve_integers(column.values)
    )
    yield make_wrapped_case(
        "pandas `str`", arrow_strings.to_pandas(), 24, lambda column: solve_arrow_strings(pa.array(column))
    )
    frame = pd.DataFrame(cells.reshape(-1, 16).astype("i1"))
    yield make_wrapped_case(
        "pandas, 16 columns", frame, 16, lambda frame: solve_cell_columns(frame[name].to_numpy() for name in frame)
    )
    yield make_wrapped_case(
        "Arrow `int64`", pa.array(packed, pa.int64()), 8, lambda column: solve_integers(column.to_numpy())
    )
    yield make_wrapped_case("Arrow string", arrow_strings, 20, solve_arrow_strings)
    yield make_wrapped_case(
        "polars `Int64`", pl.Series(packed, dtype=pl.Int64), 8, lambda column: solve_integers(column.to_numpy())
    )
    all_strings = pl.Series(to_strings(np.arange(2**16)).astype(str))
    replace = partial(pl.Series.replace_strict, old=all_strings, new=pl.Series(FLIPS_TABLE))
    yield make_column_case("polars string", pl.Series(arrow_strings), 32, replace, "`replace_strict`")
