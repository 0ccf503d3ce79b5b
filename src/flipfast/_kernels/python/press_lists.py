"""Conversion between packed masks and concatenated lists of button indices."""

from ..._types import Array, Buffer
from .base import as_words
from .write import pack_cells, unpack_cells


def list_buttons(masks: Buffer, width: int, button_count: int, states: int, buttons: Array) -> None:
    import numpy as np

    digits = unpack_cells(as_words(masks, width), button_count, states).ravel()
    pressed_indices = np.flatnonzero(digits)
    buttons[:] = np.repeat(pressed_indices % button_count, digits[pressed_indices])


def pack_presses(offsets: Array, buttons: Array, width: int, button_count: int, states: int, masks: Buffer) -> bool:
    import numpy as np

    if buttons.view(np.uint32).max(initial=0) >= button_count:
        return False
    digits = np.zeros((len(offsets) - 1, button_count), np.uint8)
    first_indices = np.arange(0, digits.size, button_count).repeat(np.diff(offsets).astype(np.intp))
    indices, press_counts = np.unique(first_indices + buttons, return_counts=True)
    digits.put(indices, press_counts % states)
    pack_cells(digits, width, states, masks)
    return True
