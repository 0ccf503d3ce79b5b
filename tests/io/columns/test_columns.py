"""Test randomly generated columns in every container type, on every backend."""

import functools
import itertools
import random

import nanoarrow
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from flipfast import BoardError, Puzzle

from oracle.boards import build_grid_matrix, pack_bits, unpack_bits
from oracle.elimination import EliminationOracle
from text_formats import TEXT_FORMATS, format_rows

pytestmark = pytest.mark.io

SHAPES = [(4, 4), (3, 3), (5, 5), (5, 7), (9, 9)]


def make_masked_array(values, dtype=None, masked_value=None):
    """Return a masked array of `values`, with the invalid board `masked_value` stored for each None."""
    data = np.array([masked_value if value is None else value for value in values], dtype)
    is_masked = np.zeros(data.shape, bool)
    is_masked[np.array([value is None for value in values], bool)] = True
    return np.ma.array(data, mask=is_masked)


def make_sliced_array(values, data_type):
    return pa.array([*values[:3], *values, *values[:2]], data_type).slice(len(values[:3]), len(values))


def make_chunked_array(values, data_type):
    offsets = [0, 0, 1, 14, 14, 90, len(values) + 90]
    return pa.chunked_array(
        [make_sliced_array(values[start:stop], data_type) for start, stop in itertools.pairwise(offsets)], data_type
    )


def make_polars_series(values, dtype):
    chunked_series = pl.concat(
        [pl.Series("b", values[:3] + values[:50], dtype), pl.Series("b", values[50:], dtype)], rechunk=False
    )
    return chunked_series[len(values[:3]) :]


def make_pandas_series(values, dtype):
    return pd.Series(values, np.arange(len(values))[::-1] * 2, dtype, "b")


def make_pandas_frame(values, cell_count, dtype):
    return pd.DataFrame([row or [None] * cell_count for row in values], columns=range(cell_count)).astype(dtype)


# container_name: (form, is_nullable, build_container)
CONTAINERS = {
    "list of int": ("int", False, lambda values, shape: values),
    "list of float": ("int", False, lambda values, shape: [float(value) for value in values]),
    "list of numpy int": ("int", False, lambda values, shape: list(np.array(values, np.int64))),
    "list of str": ("text", False, lambda values, shape: values),
    "list of bytes": ("text", False, lambda values, shape: [value.encode() for value in values]),
    "list of grids": ("grid", False, lambda values, shape: values),
    "list of rows": ("rows", False, lambda values, shape: values),
    "generator": ("text", False, lambda values, shape: (value for value in values)),
    "tuple": ("flat", False, lambda values, shape: tuple(values)),
    "S": ("text", False, lambda values, shape: np.array(values, "S")),
    "U": ("text", False, lambda values, shape: np.array(values, "U")),
    "swapped strided U": ("text", False, lambda values, shape: np.array(values, ">U400").repeat(2)[::2]),
    "StringDType": ("text", False, lambda values, shape: np.array(values, np.dtypes.StringDType())),
    "object": ("text", False, lambda values, shape: np.array(values, object)),
    "2-D row strings": ("rows", False, lambda values, shape: np.array(values, "U").reshape(-1, shape[0])),
    "2-D symbols": ("flat", False, lambda values, shape: np.array(values, "S1").reshape(-1, shape[0] * shape[1])),
    "uint8 grids": ("grid", False, lambda values, shape: np.array(values, "u1").reshape(-1, *shape)),
    "swapped grids": ("grid", False, lambda values, shape: np.array(values, ">i4").reshape(-1, *shape)),
    "float grids": ("grid", False, lambda values, shape: np.array(values, "f4").reshape(-1, *shape)),
    "object grids": ("grid", False, lambda values, shape: np.array(values, object).reshape(-1, *shape)),
    "Fortran cells": (
        "flat",
        False,
        lambda values, shape: np.asfortranarray(np.reshape(values, (-1, shape[0] * shape[1]))),
    ),
    "masked int": ("int", True, lambda values, shape: make_masked_array(values, np.int64, -7)),
    "masked str": ("text", True, lambda values, shape: make_masked_array(values, "U", "invalid")),
    "masked cells": (
        "flat",
        True,
        lambda values, shape: make_masked_array(values, "i2", [9] * shape[0] * shape[1]).reshape(
            -1, shape[0] * shape[1]
        ),
    ),
    "arrow int": ("int", True, lambda values, shape: make_sliced_array(values, pa.int64())),
    "arrow float": ("int", True, lambda values, shape: make_chunked_array(values, pa.float64())),
    "arrow string": ("text", True, lambda values, shape: make_sliced_array(values, pa.string())),
    "arrow large string": ("text", True, lambda values, shape: make_chunked_array(values, pa.large_string())),
    "arrow string view": ("text", True, lambda values, shape: make_chunked_array(values, pa.string_view())),
    "arrow binary": ("text", True, lambda values, shape: make_sliced_array(values, pa.binary())),
    "arrow binary view": ("text", True, lambda values, shape: make_sliced_array(values, pa.binary_view())),
    "arrow dictionary": (
        "text",
        True,
        lambda values, shape: make_chunked_array(values, pa.string()).dictionary_encode(),
    ),
    "arrow null entry": (
        "int",
        True,
        lambda values, shape: make_sliced_array(values, pa.int64()).dictionary_encode("encode"),
    ),
    "arrow list": ("flat", True, lambda values, shape: make_chunked_array(values, pa.list_(pa.int8()))),
    "arrow list of lists": (
        "grid",
        True,
        lambda values, shape: make_sliced_array(values, pa.large_list(pa.list_(pa.float64()))),
    ),
    "arrow fixed list": (
        "flat",
        True,
        lambda values, shape: make_sliced_array(values, pa.list_(pa.int32(), shape[0] * shape[1])),
    ),
    "arrow list of rows": ("rows", True, lambda values, shape: make_sliced_array(values, pa.list_(pa.string()))),
    "nanoarrow": ("text", True, lambda values, shape: nanoarrow.Array(make_chunked_array(values, pa.string()))),
    "polars int": ("int", True, lambda values, shape: make_polars_series(values, pl.Int64)),
    "polars str": ("text", True, lambda values, shape: make_polars_series(values, pl.String)),
    "polars categorical": ("text", True, lambda values, shape: make_polars_series(values, pl.Categorical)),
    "polars list": ("flat", True, lambda values, shape: make_polars_series(values, pl.List(pl.Int64))),
    "polars array": ("grid", True, lambda values, shape: make_polars_series(values, pl.Array(pl.UInt8, shape))),
    "pandas int": ("int", False, lambda values, shape: make_pandas_series(values, "int64")),
    "pandas float": ("int", True, lambda values, shape: make_pandas_series(values, "float64")),
    "pandas nullable": ("int", True, lambda values, shape: make_pandas_series(values, "Int64")),
    "pandas arrow": ("int", True, lambda values, shape: make_pandas_series(values, "int64[pyarrow]")),
    "pandas object": ("text", True, lambda values, shape: make_pandas_series(values, object)),
    "pandas lists": ("grid", True, lambda values, shape: make_pandas_series(values, object)),
    "pandas python str": ("text", True, lambda values, shape: make_pandas_series(values, "string[python]")),
    "pandas arrow str": ("text", True, lambda values, shape: make_pandas_series(values, "string[pyarrow]")),
    "pandas category": ("text", True, lambda values, shape: make_pandas_series(values, "category")),
    "pandas index": ("text", True, lambda values, shape: pd.Index(values, name="b")),
    "frame": ("flat", False, lambda values, shape: make_pandas_frame(values, shape[0] * shape[1], "int64")),
    "float frame": ("flat", True, lambda values, shape: make_pandas_frame(values, shape[0] * shape[1], "float64")),
    "nullable frame": ("flat", True, lambda values, shape: make_pandas_frame(values, shape[0] * shape[1], "Int8")),
}


@functools.cache
def compute_expected_results(shape):
    oracle = EliminationOracle(build_grid_matrix(*shape), "either")
    return {board: oracle.find_optimum(board) for board in oracle.draw_boards(random.Random(0), 60)}


def convert_board(board, shape, form, formatter, invalid_suffix=None):
    rows = format_rows(board, shape)
    if invalid_suffix is not None:
        rows[-1] = rows[-1][:-1] + (invalid_suffix if form == "text" else "2")
    if form == "int":
        return board if invalid_suffix is None else -5
    if form in ("text", "rows"):
        return formatter(rows) if form == "text" else rows
    return [list(map(int, row)) for row in rows] if form == "grid" else list(map(int, "".join(rows)))


def generate_column(rng, shape, form, null_probability, invalid_count):
    """Return (boards, values, invalid_indices); `boards` has None for each null or invalid item of `values`."""
    boards = rng.choices(list(compute_expected_results(shape)), k=invalid_count + rng.choice([0, 1, 33, 140, 140]))
    formatters = rng.sample(list(TEXT_FORMATS.values()), rng.choice([1, 1, 3]))
    values = [convert_board(board, shape, form, rng.choice(formatters)) for board in boards]
    invalid_indices = sorted(rng.sample(range(len(boards)), invalid_count))
    for index, board in enumerate(boards):
        if index in invalid_indices:
            boards[index] = None
            values[index] = convert_board(board, shape, form, formatters[0], rng.choice(["x", "", "11"]))
        elif rng.random() < null_probability:
            boards[index] = values[index] = None
    return boards, values, invalid_indices


def to_list(result, source):
    """Assert that `result` has the container type that matches `source`, and return its values as a list."""
    if isinstance(source, pd.Series | pd.Index | pd.DataFrame):
        assert result.index.equals(getattr(source, "index", source))
        assert result.name == getattr(source, "name", None)
        assert isinstance(result.array, pd.arrays.IntegerArray)
        return [None if value is pd.NA else value for value in result.tolist()]
    if isinstance(source, pl.Series):
        return result.to_list()
    if isinstance(source, pa.Array | pa.ChunkedArray | nanoarrow.Array):
        assert isinstance(result, pa.Array if isinstance(source, pa.Array) else type(source))
        return result.to_pylist()
    assert isinstance(result, np.ndarray)
    if result.dtype == bool:
        return [None if np.ma.is_masked(cells) else pack_bits(cells) for cells in result]
    return result.tolist()


@pytest.mark.parametrize("container_name", CONTAINERS)
def test_bulk_calls_match_oracle_and_keep_container_type(bind_backend, container_name, monkeypatch):
    form, is_nullable, build_container = CONTAINERS[container_name]
    rng = random.Random(container_name)
    for shape in SHAPES[: 4 if form == "int" else None]:
        puzzle = bind_backend(Puzzle(*shape, target="either"))
        optimum_by_board = compute_expected_results(shape)
        for null_probability, invalid_count in (0, 0), (0.2 * is_nullable, 0), (0.2 * is_nullable, 2):
            monkeypatch.setattr("flipfast._io.columns.BLOCK_BYTES", rng.choice([5000, 2**22]))
            boards, values, invalid_indices = generate_column(rng, shape, form, null_probability, invalid_count)
            make_column = functools.partial(build_container, values, shape)
            options = {"errors": "coerce" if invalid_count else "raise", "threads": rng.choice([None, 2])}
            flips, masks = (
                [None if board is None else optimum_by_board[board][field_index] for board in boards]
                for field_index in (0, 1)
            )

            assert to_list(puzzle.min_flips_many(make_column(), **options), make_column()) == flips
            if shape != (9, 9):
                assert to_list(puzzle.pack(make_column(), **options), make_column()) == boards
            if shape != (9, 9) or isinstance(make_column(), np.ndarray | list):
                actual = [to_list(field, make_column()) for field in puzzle.solve_many(make_column(), **options)]
                assert actual == [flips, masks]
            if invalid_count:
                with pytest.raises(BoardError, match=f"board {invalid_indices[0]}: ") as caught:
                    puzzle.min_flips_many(make_column())
                assert caught.value.index == invalid_indices[0]


@pytest.mark.parametrize("shape", [(4, 4), (1, 1), (2, 3), (5, 5), (8, 8), (9, 9), (30, 30)], ids=str)
@pytest.mark.parametrize("format_name", TEXT_FORMATS)
def test_bulk_calls_do_not_reparse_consistent_text_format(bind_backend, shape, format_name, monkeypatch):
    puzzle = bind_backend(Puzzle(*shape, target="off"))
    rng = random.Random(0)
    cell_count = shape[0] * shape[1]
    boards = [rng.getrandbits(cell_count) for _ in range(300)]
    texts = [TEXT_FORMATS[format_name](format_rows(board, shape)) for board in boards]
    expected = [-1 if (flips := puzzle.min_flips(board)) is None else flips for board in boards]
    if cell_count > 1:  # A one-cell board shows the symbol of only one state.
        monkeypatch.setattr("flipfast._io.columns.reparse.read_item", lambda *_: pytest.fail("read_item was called"))
    for column in texts, np.array(texts), np.array(texts, "S"), pa.array(texts), pl.Series(texts):
        assert np.array_equal(puzzle.min_flips_many(column), expected)
        assert (puzzle.unpack(column).reshape(300, -1) == [unpack_bits(board, cell_count) for board in boards]).all()
