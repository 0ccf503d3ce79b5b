"""Adapters that convert each library's containers to columns, and results back. Each is imported on first use.

An adapter has `read_column(boards, grid)`, which returns a `Column`, and `wrap_field(boards, field, null_mask, name)`,
which returns one result field, an array or a `VariableField`, in the container type of `boards`. For an adapter's
`DEFERRED_TYPES`, `defer_call(call, columns)` replaces both functions. `duckdb.py` is not an adapter: it registers SQL
functions.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from ..._model.grid import Grid

# polars before 1.35.1 pairs the rows of two expressions wrongly inside `group_by` and `over`.
MIN_VERSIONS = {"dask": "2023.12.1", "pandas": "2.2.2", "polars": "1.35.1", "pyarrow": "16.0.0"}


class DeferredCall(NamedTuple):
    """A call on deferred columns. `run` takes a materialised partition of each, and can be sent to another process."""

    run: Callable[..., list[Any]]
    grids: list[Grid]  # One for each column.
    field_names: tuple[str, ...]  # `field_names` and `dtypes` have one entry for each result field.
    dtypes: list[Any]  # A NumPy dtype, or an `Encoding`.


def get_adapter(container: Any) -> Any:
    """Return the adapter module for the type of `container`."""
    container_type: Any = type(container)
    return _get_adapter_for_type(container_type)


@lru_cache(256)
def _get_adapter_for_type(container_type: type) -> Any:
    package_names = (ancestor.__module__.partition(".")[0] for ancestor in container_type.__mro__)
    if name := next((package_name for package_name in package_names if package_name in MIN_VERSIONS), None):
        version = import_module(name).__version__
        min_version = MIN_VERSIONS[name]
        if _parse_version(version) < _parse_version(min_version):
            raise ImportError(
                f"flipfast requires {name} {min_version} or later, but {name} {version} is installed; upgrade it"
            )
    else:
        is_arrow = hasattr(container_type, "__arrow_c_stream__") or hasattr(container_type, "__arrow_c_array__")
        name = "arrow" if is_arrow else "numpy"
    return import_module(f"{__name__}.{name}")


def _parse_version(version: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", version)))
