"""Converts a large integer to digits in O(n log² n) time. Python's integer division is quadratic.

A *limb* is a group of digits. Adjacent parts of the integer, each already in limbs, are merged pairwise as
`low + high * place_value`. One FFT computes all the products of a level.
"""

import numpy as np

from .._types import Array

# Coefficients of a product stay below 2^42 for 2^18 limbs, so rounding a float64 FFT recovers them exactly.
_MAX_LIMB_BASE = 1 << 12


def to_digits_by_fft(number: int, base: int) -> bytes:
    """Return the digits of `number` in `base`, most significant first and without leading zeros."""
    exponents = range(_MAX_LIMB_BASE.bit_length())
    digit_place_values = [base**exponent for exponent in exponents if base ** (exponent + 1) <= _MAX_LIMB_BASE]
    limb_base = base ** len(digit_place_values)
    words = np.frombuffer(number.to_bytes(number.bit_length() // 16 * 2 + 2, "little"), "<u2")

    # Each row is a numeral in `limb_base`, lowest limb first. `limb_base` exceeds 2^8, so two limbs hold a word.
    parts = _reduce_limbs(np.outer(words, np.array([1, 0], np.int64)), limb_base)
    place_value = _reduce_limbs(np.array([[1 << 16, 0]], np.int64), limb_base)
    while len(parts) > 1:
        parts = np.pad(parts, ((0, len(parts) % 2), (0, 0)))
        products = _multiply_rows(np.vstack([parts[1::2], place_value]), place_value)
        products[:-1, : parts.shape[1]] += parts[::2]
        products = _reduce_limbs(products, limb_base)
        products = products[:, : np.flatnonzero(products[-1])[-1] + 2]  # No part exceeds the new place value.
        parts = products[:-1]
        place_value = products[-1:]

    limbs = parts[0].tolist()
    carry = 0
    for index, limb in enumerate(limbs):
        carry, limbs[index] = divmod(limb + carry, limb_base)
    digits: Array = np.array(limbs)[:, None] // digit_place_values % base
    return digits.astype(np.uint8).tobytes()[::-1].lstrip(b"\0")


def _multiply_rows(rows: Array, factor: Array) -> Array:
    """Return the convolution of each of `rows` with the one row of `factor`, in at least twice as many columns."""
    column_count = 2 * rows.shape[1]
    # Round `fft_length` up to 3 significant bits, so that it has only small prime factors.
    length_multiple = 1 << max(column_count.bit_length() - 3, 0)
    fft_length = -(-column_count // length_multiple) * length_multiple
    products = np.fft.irfft(np.fft.rfft(rows, fft_length) * np.fft.rfft(factor, fft_length), fft_length)
    return np.asarray(np.rint(products), np.int64)


def _reduce_limbs(rows: Array, limb_base: int) -> Array:
    """Propagate carries in place until no limb of `rows` exceeds `limb_base`.

    A limb may equal `limb_base`, because propagating those last carries could take one pass for each limb.
    """
    while rows.max() > limb_base:
        carries = rows // limb_base
        rows -= carries * limb_base
        rows[:, 1:] += carries[:, :-1]
    return rows
