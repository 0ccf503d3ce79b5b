"""Packs lists of button indices, or of (row, col) pairs, into masks. The Python parser reads each rejected list."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._kernels.codec import Codec
from ..._types import Array
from ..board import is_integer
from ..messages import format_value
from ..numbers import as_integers

if TYPE_CHECKING:
    from ..._kernels.interface import BoardSource

_SEQUENCE_TYPES = {list, tuple}
_LIST_TYPES = (*_SEQUENCE_TYPES, np.ndarray)
_SAMPLE_SIZE = 100


def make_press_type_error(description: str) -> TypeError:
    return TypeError(f"each row must be a list of button indices or of (row, col) pairs, not {description}")


def check_press_objects(items: Iterable[Any]) -> None:
    """Raise TypeError if the first `items` hold no list, but hold a button index or a list as unparsed text."""
    sample = list(islice(items, _SAMPLE_SIZE))
    if not any(isinstance(item, _LIST_TYPES) for item in sample):
        for item in sample:
            if is_integer(item) or (isinstance(item, str) and item.startswith(("[", "("))):
                raise make_press_type_error(f"{type(item).__name__}: {format_value(item)}")


def pack_press_lists(offsets: Array, presses: Array, is_invalid: "Array | None", codec: Codec) -> "BoardSource":
    """Return a source of the mask of each list that `offsets` delimits in `presses`, which starts at `offsets[0]`.

    `presses` holds button indices, or a (row, col) pair in each row. A list is rejected if it has a press that is not
    a button of `codec.grid`, or that is flagged in `is_invalid`.
    """
    grid = codec.grid
    if presses.dtype.kind not in "iu" or presses.shape[1:] not in ((), (2,)):
        presses = np.full(len(presses), -1)
    if presses.ndim == 2:
        rows = as_integers(presses[:, 0], grid.row_count, "i4")
        cols = as_integers(presses[:, 1], grid.col_count, "i4")
        presses = np.where((rows | cols) < 0, -1, rows * grid.col_count + cols)
    if presses.dtype != np.int32:
        presses = as_integers(presses, grid.cell_count, "i4")
    buttons = np.require(presses, requirements=["C", "A"])
    invalid_masks = [] if is_invalid is None else [is_invalid]
    if grid.hole_mask:
        invalid_masks.append(np.isin(buttons, grid.get_hole_indices()))

    offsets = np.require(offsets, np.int64, ["C", "A"])
    masks = codec.allocate_boards(len(offsets) - 1)
    if not codec.kernels.pack_presses(offsets, buttons, codec.width, grid.cell_count, grid.states, masks):
        is_outside = (buttons < 0) | (buttons >= grid.cell_count)
        invalid_masks.append(is_outside)
        codec.kernels.pack_presses(offsets, buttons * ~is_outside, codec.width, grid.cell_count, grid.states, masks)
    rejected = np.zeros(len(masks), bool)
    for invalid_mask in invalid_masks:
        rejected[find_parent_rows(offsets, invalid_mask)] = True
    return codec.make_source(masks, rejected)


def find_parent_rows(offsets: Array, is_flagged: Array) -> Array:
    """Return the index of the list that holds each flagged item. `is_flagged` starts at the item `offsets[0]`."""
    return np.asarray(offsets.searchsorted(offsets[0] + np.flatnonzero(is_flagged), side="right") - 1)


def pack_press_array(presses: Array, codec: Codec) -> "BoardSource":
    """Return a source of the masks of `presses`, an array of equal-length press lists along its first axis."""
    list_count, list_length, *pair_shape = presses.shape
    flat_presses = presses.reshape(list_count * list_length, *pair_shape)
    return pack_press_lists(np.arange(list_count + 1) * list_length, flat_presses, None, codec)


def pack_press_objects(items: list[Any], codec: Codec) -> "BoardSource":
    """Return a source of the masks of `items`. Accept either only lists of ints, or only lists of int pairs."""
    item_types = set(map(type, items))
    if item_types == {np.ndarray} and (presses := _concatenate_arrays(items)) is not None:
        return pack_press_lists(_compute_offsets(items), presses, None, codec)
    if not item_types <= _SEQUENCE_TYPES:
        items = [item.tolist() if type(item) is np.ndarray else item for item in items]
        items = [item if type(item) in _SEQUENCE_TYPES else [-1] for item in items]  # -1 is an invalid index.
    return pack_press_lists(_compute_offsets(items), _convert_presses(list(chain.from_iterable(items))), None, codec)


def _compute_offsets(lists: list[Any]) -> Array:
    return np.fromiter(chain([0], map(len, lists)), np.int64, len(lists) + 1).cumsum()


def _concatenate_arrays(arrays: list[Array]) -> "Array | None":
    """Return the concatenation of `arrays`, or None unless they have one integer dtype and matching shapes."""
    dtype = arrays[0].dtype
    try:
        return np.concatenate(arrays, dtype=dtype, casting="no") if dtype.kind in "iu" else None
    except (TypeError, ValueError):
        return None


def _convert_presses(presses: list[Any]) -> Array:
    """Return `presses` as an array of indices, or of pairs if any is a sequence. A malformed press becomes -1."""
    element_types = set(map(type, presses))
    if has_pairs := not element_types.isdisjoint(_SEQUENCE_TYPES):
        if not (element_types <= _SEQUENCE_TYPES and set(map(len, presses)) == {2}):
            presses = [press if type(press) in _SEQUENCE_TYPES and len(press) == 2 else (-1, -1) for press in presses]
        presses = list(chain.from_iterable(presses))
        element_types = set(map(type, presses))
    shape = (-1, 2) if has_pairs else (-1,)
    if element_types == {int}:
        with suppress(OverflowError):
            return np.fromiter(presses, np.int64, len(presses)).reshape(shape)
    numbers = [number if type(number) is int and 0 <= number < 2**63 else -1 for number in presses]
    return np.array(numbers, np.int64).reshape(shape)
