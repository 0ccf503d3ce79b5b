"""Shared type aliases. This module does not import NumPy at run time."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Protocol, SupportsIndex, TypeAlias

if TYPE_CHECKING:
    import numpy as np


class LazyModule:
    """A proxy that imports `module_name` on attribute access, so that `typing.get_type_hints` resolves its types."""

    def __init__(self, module_name: str) -> None:
        self._module_name = module_name

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self._module_name), name)


Array: TypeAlias = "np.ndarray[Any, Any]"
Buffer: TypeAlias = Any  # Any object that supports the buffer protocol.
# One text format of a board. Item s is the board with every cell in state s, as (b"0/0", b"1/1").
Template: TypeAlias = tuple[bytes, ...]
ErrorMode: TypeAlias = Literal["raise", "coerce"]
MaskFormat: TypeAlias = Literal["auto", "buttons"]


class ArrayLike(Protocol):
    def __array__(self) -> Any: ...


UnpackedBoard: TypeAlias = str | bytes | bytearray | Sequence[Any] | ArrayLike  # Text or cells.
Board: TypeAlias = SupportsIndex | UnpackedBoard
CostsLike: TypeAlias = Sequence[int] | Sequence[Sequence[int]] | ArrayLike
Positions: TypeAlias = Iterable[Iterable[int]]  # (row, col) pairs.
PressesLike: TypeAlias = SupportsIndex | ArrayLike | Positions | Iterable[int]


class SparseMatrix(Protocol):
    def tocsr(self) -> Any: ...


Matrix: TypeAlias = ArrayLike | SparseMatrix | Sequence[Sequence[float]]


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> Any: ...


class ArrowArray(Protocol):
    def __arrow_c_array__(self) -> Any: ...


ArrayOrIterable: TypeAlias = ArrayLike | Iterable[Board | float | None]
Boards: TypeAlias = ArrayOrIterable | ArrowArray | ArrowStream
