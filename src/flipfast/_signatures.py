"""Overloads that tell type checkers that a call on many boards returns the container type of its input.

Protocols identify the containers by their methods, because a class from an uninstalled library resolves to `Any` and
matches every argument. This module is never imported at run time.
"""

from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, Self, cast, overload

import pandas as pd
import polars as pl
import pyarrow as pa

from ._types import Array, ArrayOrIterable, ArrowArray, ArrowStream
from .solution import BoundedSolutions, Solutions

P = ParamSpec("P")


class DaskCollection(Protocol):
    def __dask_graph__(self) -> Any: ...


class PandasColumn(Protocol):
    def __array__(self) -> Any: ...
    def drop_duplicates(self) -> Any: ...


class PolarsColumn(Protocol):
    def estimated_size(self) -> Any: ...


class PolarsExpression(Protocol):
    def pipe(self, function: Any) -> Any: ...
    def over(self, partition_by: Any) -> Any: ...


class PyarrowChunkedArray(Protocol):
    def combine_chunks(self) -> Any: ...


class PyarrowArray(Protocol):
    def buffers(self) -> Any: ...
    def to_pandas(self) -> Any: ...


class ColumnMethod(Protocol[P]):
    @overload
    def __call__(self, boards: DaskCollection, *args: P.args, **kwargs: P.kwargs) -> Any: ...
    @overload
    def __call__(self, boards: PandasColumn, *args: P.args, **kwargs: P.kwargs) -> pd.Series[Any]: ...
    @overload
    def __call__(self, boards: PolarsColumn, *args: P.args, **kwargs: P.kwargs) -> pl.Series: ...
    @overload
    def __call__(self, boards: PolarsExpression, *args: P.args, **kwargs: P.kwargs) -> pl.Expr: ...
    @overload
    def __call__(self, boards: PyarrowChunkedArray, *args: P.args, **kwargs: P.kwargs) -> pa.ChunkedArray[Any]: ...
    @overload
    def __call__(self, boards: PyarrowArray, *args: P.args, **kwargs: P.kwargs) -> pa.Array[Any]: ...
    @overload
    def __call__(self, boards: ArrowStream | ArrowArray, *args: P.args, **kwargs: P.kwargs) -> Any: ...
    @overload
    def __call__(self, boards: ArrayOrIterable, *args: P.args, **kwargs: P.kwargs) -> Array: ...
    def __get__(self, instance: object, owner: type | None = None) -> Self: ...


class SolutionsMethod(Protocol[P]):
    @overload
    def __call__(self, boards: DaskCollection, *args: P.args, **kwargs: P.kwargs) -> Solutions[Any]: ...
    @overload
    def __call__(self, boards: PandasColumn, *args: P.args, **kwargs: P.kwargs) -> Solutions[pd.Series[Any]]: ...
    @overload
    def __call__(self, boards: PolarsColumn, *args: P.args, **kwargs: P.kwargs) -> Solutions[pl.Series]: ...
    @overload
    def __call__(self, boards: PolarsExpression, *args: P.args, **kwargs: P.kwargs) -> Solutions[pl.Expr]: ...
    @overload
    def __call__(
        self, boards: PyarrowChunkedArray, *args: P.args, **kwargs: P.kwargs
    ) -> Solutions[pa.ChunkedArray[Any]]: ...
    @overload
    def __call__(self, boards: PyarrowArray, *args: P.args, **kwargs: P.kwargs) -> Solutions[pa.Array[Any]]: ...
    @overload
    def __call__(self, boards: ArrowStream | ArrowArray, *args: P.args, **kwargs: P.kwargs) -> Solutions[Any]: ...
    @overload
    def __call__(self, boards: ArrayOrIterable, *args: P.args, **kwargs: P.kwargs) -> Solutions[Array]: ...
    def __get__(self, instance: object, owner: type | None = None) -> Self: ...


class BoundedSolutionsMethod(Protocol[P]):
    @overload
    def __call__(self, boards: DaskCollection, *args: P.args, **kwargs: P.kwargs) -> BoundedSolutions[Any]: ...
    @overload
    def __call__(self, boards: PandasColumn, *args: P.args, **kwargs: P.kwargs) -> BoundedSolutions[pd.Series[Any]]: ...
    @overload
    def __call__(self, boards: PolarsColumn, *args: P.args, **kwargs: P.kwargs) -> BoundedSolutions[pl.Series]: ...
    @overload
    def __call__(self, boards: PolarsExpression, *args: P.args, **kwargs: P.kwargs) -> BoundedSolutions[pl.Expr]: ...
    @overload
    def __call__(
        self, boards: PyarrowChunkedArray, *args: P.args, **kwargs: P.kwargs
    ) -> BoundedSolutions[pa.ChunkedArray[Any]]: ...
    @overload
    def __call__(self, boards: PyarrowArray, *args: P.args, **kwargs: P.kwargs) -> BoundedSolutions[pa.Array[Any]]: ...
    @overload
    def __call__(
        self, boards: ArrowStream | ArrowArray, *args: P.args, **kwargs: P.kwargs
    ) -> BoundedSolutions[Any]: ...
    @overload
    def __call__(self, boards: ArrayOrIterable, *args: P.args, **kwargs: P.kwargs) -> BoundedSolutions[Array]: ...
    def __get__(self, instance: object, owner: type | None = None) -> Self: ...


def as_column_method(method: Callable[Concatenate[Any, Any, P], Any]) -> ColumnMethod[P]:
    return cast(ColumnMethod[P], method)


def as_solutions_method(method: Callable[Concatenate[Any, Any, P], Any]) -> SolutionsMethod[P]:
    return cast(SolutionsMethod[P], method)


def as_bounded_solutions_method(method: Callable[Concatenate[Any, Any, P], Any]) -> BoundedSolutionsMethod[P]:
    return cast(BoundedSolutionsMethod[P], method)
