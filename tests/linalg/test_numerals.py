import numpy as np
import pytest

from flipfast._linalg.numerals import from_digits, get_packed_width, to_digits

pytestmark = [pytest.mark.core, pytest.mark.heavy]


@pytest.mark.parametrize("base", [2, 3, 10, 36])
@pytest.mark.parametrize("length", [1, 32, 33, 512, 513, 5001])
def test_to_digits_and_from_digits_match_horners_rule(base, length):
    digits = np.random.default_rng(length).integers(0, base, length, np.uint8).tobytes()
    number = 0
    for digit in digits:
        number = number * base + digit
    assert from_digits(digits, base) == number
    assert to_digits(number, length, base) == digits
    assert to_digits(number, length + 2, base) == bytes(2) + digits


@pytest.mark.parametrize("base", [3, 4, 7, 17, 36])
@pytest.mark.parametrize("length", [20_001, 65_536, pytest.param(400_000, marks=pytest.mark.slow)])
def test_to_digits_inverts_from_digits_for_long_numerals(base, length):
    random_digits = np.random.default_rng(length).integers(0, base, length, np.uint8).tobytes()
    power_of_base_digits = b"\1" + bytes(length - 1)
    for digits in (
        random_digits,
        power_of_base_digits,
        bytes([base - 1]) * length,
        power_of_base_digits[::-1],
        bytes(length),
    ):
        assert to_digits(from_digits(digits, base), length, base) == digits


def test_get_packed_width_rounds_up_to_integer_type():
    assert [get_packed_width(bits) for bits in (1, 16, 17, 32, 33, 64, 65, 129)] == [2, 2, 4, 4, 8, 8, 16, 24]
