"""Rewrites the linear map from boards to masks as sparse rows, where back substitution is possible.

Each cell gives an equation: its state is the sum of the buttons that change it. The highest of those buttons is
therefore determined by the cell and by lower buttons, as in row chasing. Only a button that is the highest in no
equation needs its row of the dense map.
"""

from collections.abc import Sequence

from .gf2 import transpose_bits, xor_selected


def build_sparse_rows(
    images: Sequence[int], syndrome_mask: int, effects: Sequence[int] | None, offset: int
) -> list[int]:
    """Return, for each bit of a mask, the set of bits whose XOR equals it.

    Bits below `offset` select bits of the board. Bits from `offset` up select bits of the mask, in lower bytes only.
    """
    rows = transpose_bits(images, len(images))
    for cell, button_mask in enumerate(transpose_bits(effects, len(images)) if effects else ()):
        last_button = button_mask.bit_length() - 1
        if button_mask and not (syndrome_mask >> last_button) & 1:
            rows[last_button] = (1 << cell) | ((button_mask ^ (1 << last_button)) << offset)
    for bit in range(len(rows)):
        byte_start = bit - bit % 8
        if same_byte_terms := rows[bit] >> (offset + byte_start):
            rows[bit] ^= (same_byte_terms << (offset + byte_start)) ^ xor_selected(
                rows[byte_start:bit], same_byte_terms
            )
    return rows
