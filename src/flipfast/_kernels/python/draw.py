"""Random masks with `press_count` bits set, by Floyd's algorithm. ../native/draw.pxi documents the algorithm."""

from ..._types import Array


def draw_random_bits(
    random_words: Array, masks: Array, button_count: int, press_count: int, choices_per_word: int
) -> None:
    import numpy as np

    is_set = np.zeros((len(masks), 8 * masks.itemsize), bool)
    rows = np.arange(len(masks))
    choice_bits = button_count.bit_length()
    for step, max_bit in enumerate(range(button_count - press_count, button_count)):
        fractions = random_words[step // choices_per_word]
        products = (fractions >> choice_bits) * (max_bit + 1)
        bits = (products >> (64 - choice_bits)).astype(np.intp)
        fractions[:] = products << choice_bits
        is_set[rows, np.where(is_set[rows, bits], max_bit, bits)] = True
    masks.view(np.uint8)[:] = np.packbits(is_set, bitorder="little")
