"""Helpers that run a bulk call on each container type. They take and return Python lists."""

import dask.array as da
import dask.dataframe as dd
import nanoarrow
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


def to_masked_array(values):
    return np.ma.masked_array(np.fromiter(values, object, len(values)), [value is None for value in values])


def to_arrow(values):
    """Return `values` as an Arrow array that has a nonzero offset."""
    return pa.array([None, *values])[1:]


def to_chunked_array(values):
    array = to_arrow(values)
    return pa.chunked_array([array[:3], array[3:3], array[3:]])


def to_arrow_series(values):
    return pd.Series(pd.arrays.ArrowExtensionArray(to_arrow(values)))


def read_numpy(array):
    assert isinstance(array, np.ndarray)
    return [value.tolist() if isinstance(value, np.ndarray) else value for value in array.tolist()]


def read_pandas(series):
    assert isinstance(series, pd.Series)
    return pa.array(series).to_pylist()


def read_dask_series(series):
    computed_series = series.compute(scheduler="sync")
    assert computed_series.dtype == series.dtype
    return read_pandas(computed_series)


# container: (make_column, read_column), which convert a list to the container, and a result back to a list.
CONVERTERS = {
    "numpy": (to_masked_array, read_numpy),
    "pandas": (lambda values: pd.Series(values, dtype=object), read_pandas),
    "pandas-arrow": (to_arrow_series, read_pandas),
    "polars": (lambda values: pl.Series(to_arrow(values)), pl.Series.to_list),
    "pyarrow": (to_arrow, pa.Array.to_pylist),
    "pyarrow-chunked": (to_chunked_array, pa.ChunkedArray.to_pylist),
    "nanoarrow": (lambda values: nanoarrow.Array(to_arrow(values)), nanoarrow.Array.to_pylist),
    "dask-array": (
        lambda values: da.from_array(to_masked_array(values), chunks=20, asarray=False),
        lambda array: read_numpy(array.compute(scheduler="sync")),
    ),
    "dask-series": (lambda values: dd.from_pandas(to_arrow_series(values), npartitions=2), read_dask_series),
}
CONTAINERS = [*CONVERTERS, "polars-lazy"]


def call_in_container(container, call, *columns):
    """Return a list for each field of `call(*columns)`, with the lists `columns` converted to `container`."""
    if container == "polars-lazy":
        frame = pl.LazyFrame({f"column_{index}": to_arrow(column) for index, column in enumerate(columns)})
        result = call(*map(pl.col, frame.collect_schema()))
        query = frame.select(*result if isinstance(result, tuple) else [result])
        result_frame = query.collect(engine="streaming")
        assert result_frame.schema == query.collect_schema()
        return [column.to_list() for column in result_frame]
    make_column, read_column = CONVERTERS[container]
    result = call(*map(make_column, columns))
    return list(map(read_column, result if isinstance(result, tuple) else [result]))
