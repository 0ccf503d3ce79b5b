"""Conversion between a packed board and its digits in base `states`: one byte per digit, most significant first."""

DIGIT_SYMBOLS = "0123456789abcdefghijklmnopqrstuvwxyz"

_TO_CHARACTERS = DIGIT_SYMBOLS.encode().ljust(256)
_FROM_BITS = bytes.maketrans(b"01", b"\0\1")
_MAX_UNSPLIT_DIGITS = 32  # Longer numbers are split in halves, which is faster and avoids the digit limit of `int`.
_MAX_DIGITS_WITHOUT_FFT = 20_000  # Above this, `to_digits_by_fft` is faster than division.


def to_digits(number: int, digit_count: int, base: int) -> bytes:
    if base == 2:
        return f"{number:0{digit_count}b}".encode().translate(_FROM_BITS)
    if digit_count > _MAX_DIGITS_WITHOUT_FFT:
        from .long_numerals import to_digits_by_fft

        return to_digits_by_fft(number, base).rjust(digit_count, b"\0")
    if digit_count > _MAX_UNSPLIT_DIGITS:
        high, low = divmod(number, base ** (digit_count // 2))
        return to_digits(high, digit_count - digit_count // 2, base) + to_digits(low, digit_count // 2, base)
    digits = bytearray(digit_count)
    for index in reversed(range(digit_count)):
        number, digits[index] = divmod(number, base)
    return bytes(digits)


def from_digits(digits: bytes, base: int) -> int:
    if base == 2 or len(digits) <= 16 * _MAX_UNSPLIT_DIGITS:
        return int(digits.translate(_TO_CHARACTERS) or b"0", base)
    high = digits[: len(digits) // 2]
    low = digits[len(digits) // 2 :]
    place_value: int = base ** len(low)
    return from_digits(high, base) * place_value + from_digits(low, base)


def get_packed_width(bit_width: int) -> int:
    """Return the size in bytes of a little-endian packed board of `bit_width` bits: 2, 4 or a multiple of 8."""
    return 2 if bit_width <= 16 else 4 if bit_width <= 32 else -(-bit_width // 64) * 8
