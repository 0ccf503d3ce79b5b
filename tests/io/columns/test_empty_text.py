"""Test that empty text is a missing board in every container, and that invalid text raises BoardError."""

import dask.array as da
import dask.dataframe as dd
import nanoarrow
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from flipfast import BoardError, Puzzle

pytestmark = pytest.mark.io

TEXT_CONTAINERS = {
    "list": list,
    "iterator": iter,
    "bytes": lambda texts: [text.encode() for text in texts],
    **{f"numpy {dtype}": lambda texts, dtype=dtype: np.array(texts, dtype) for dtype in ("S", "U", ">U9", "T", "O")},
    **{
        f"pandas {dtype}": lambda texts, dtype=dtype: pd.Series(texts, dtype=dtype)
        for dtype in ("object", "string[python]", "string[pyarrow]", "category")
    },
    **{
        f"arrow {dtype}": lambda texts, dtype=dtype: pa.array(texts, dtype)
        for dtype in (pa.string(), pa.large_binary(), pa.string_view(), pa.dictionary(pa.int8(), pa.string()))
    },
    "polars": pl.Series,
    "nanoarrow": lambda texts: nanoarrow.Array(pa.array(texts)),
}
CELL_CONTAINERS = {
    "list": list,
    "list of arrays": lambda rows: list(np.array(rows)),
    "numpy": np.array,
    "numpy grids": lambda rows: np.array(rows).reshape(-1, 2, 2),
    "pandas": pd.DataFrame,
    "polars": lambda rows: pl.DataFrame(rows, orient="row"),
    "arrow": pa.array,
}


def to_list(result):
    if isinstance(result, pd.Series):
        return [None if value is pd.NA else value for value in result]
    if isinstance(result, pl.Series):
        return result.to_list()
    return result.tolist() if isinstance(result, np.ndarray) else result.to_pylist()


@pytest.fixture
def puzzle(bind_backend):
    return bind_backend(Puzzle(2, 2, target="off"))


@pytest.mark.parametrize("make_column", TEXT_CONTAINERS.values(), ids=TEXT_CONTAINERS)
def test_min_flips_many_treats_empty_text_as_missing(puzzle, make_column):
    assert to_list(puzzle.min_flips_many(make_column(["11/10"] * 3))) == [1] * 3
    assert to_list(puzzle.min_flips_many(make_column(["11/10", "", "00/00"]))) == [1, None, 0]
    assert to_list(puzzle.min_flips_many(make_column([""] * 20 + ["11/10"]))) == [None] * 20 + [1]
    assert to_list(puzzle.min_flips_many(make_column([""]))) == [None]
    assert to_list(puzzle.min_flips_many([0, 0], goals=make_column(["", "11/10"]))) == [None, 1]
    assert to_list(puzzle.apply_many([0, 0], make_column(["", "10/00"]))) == [None, 0b1110]
    with pytest.raises(BoardError, match=r"^board 2: "):
        puzzle.min_flips_many(make_column(["", "11/10", " "]))


@pytest.mark.parametrize("make_column", CELL_CONTAINERS.values(), ids=CELL_CONTAINERS)
def test_min_flips_many_treats_all_empty_cells_as_missing(puzzle, make_column):
    assert to_list(puzzle.min_flips_many(make_column([[""] * 4, list("1110"), [""] * 4]))) == [None, 1, None]
    with pytest.raises(BoardError, match=r"^board 1: "):
        puzzle.min_flips_many(make_column([[""] * 4, ["1", "", "1", "0"], list("1110")]))


def test_min_flips_many_treats_empty_text_as_missing_in_deferred_columns(puzzle):
    texts = ["11/10", "00/00", "", "11/10", "11/10"]
    expected = [1, 0, None, 1, 1]
    assert pl.DataFrame({"board": texts}).select(puzzle.min_flips_many(pl.col("board")))["flips"].to_list() == expected
    for boards in da.from_array(np.array(texts), 2), dd.from_pandas(pd.Series(texts), npartitions=3):
        assert to_list(puzzle.min_flips_many(boards).compute(scheduler="synchronous")) == expected


def test_min_flips_many_rejects_empty_text_with_out(puzzle):
    with pytest.raises(BoardError, match="out= cannot hold a missing result") as caught:
        puzzle.min_flips_many(["11/10", ""], out=np.zeros(2, np.int8))
    assert caught.value.index == 1


@pytest.mark.parametrize("states", [2, 3])
@pytest.mark.parametrize("record", [bytes(16) + b"\xff", b"\1" * 16 + b"\xff", b"\1" * 16, b" "], ids=repr)
def test_min_flips_many_rejects_bytes_that_are_not_text(bind_backend, states, record):
    puzzle = bind_backend(Puzzle(4, 4, target="off", states=states))
    for boards in [record], np.array([record]), pa.array([record]), pl.Series([record]), pd.Series([record]):
        with pytest.raises(BoardError, match=r"^board 0: "):
            puzzle.min_flips_many(boards)
    assert puzzle.min_flips_many([0]).tolist() == [0]
    with pytest.raises(BoardError, match=r"^board 1: "):
        puzzle.min_flips_many([0, record])
    assert puzzle.min_flips_many([0, record] * 40, errors="coerce").tolist() == [0, None] * 40
