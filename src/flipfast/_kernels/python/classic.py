"""The three classic searches of the Flip Game, in which a press XORs `effects[button]` into a 16-bit board."""

from collections.abc import Sequence

from ..._linalg.gf2 import enumerate_span

_UNIFORM_BOARDS = (0, 0xFFFF)
_UNSOLVED_FLIPS = 17  # Exceeds the press count of every mask.


def enumerate_masks(board: int, effects: Sequence[int]) -> int | None:
    mask_effects = enumerate(enumerate_span(effects))
    return min((mask.bit_count() for mask, effect in mask_effects if (board ^ effect) in _UNIFORM_BOARDS), default=None)


def backtrack(board: int, effects: Sequence[int]) -> int | None:
    def search_presses(board: int, first_button: int, press_count: int, min_flips: int) -> int:
        if board in _UNIFORM_BOARDS:
            return press_count
        for button in range(first_button, 16):
            if press_count + 1 >= min_flips:
                break
            min_flips = search_presses(board ^ effects[button], button + 1, press_count + 1, min_flips)
        return min_flips

    min_flips = search_presses(board, 0, 0, _UNSOLVED_FLIPS)
    return min_flips if min_flips < _UNSOLVED_FLIPS else None


def chase_rows(board: int, effects: Sequence[int]) -> int | None:
    press_counts = []
    for target in _UNIFORM_BOARDS:
        for first_row in range(16):
            residue = board ^ target
            press_count = 0
            for button in range(16):
                source_bits = (first_row >> button) if button < 4 else (residue >> (button - 4))
                if source_bits & 1:
                    residue ^= effects[button]
                    press_count += 1
            if not residue:
                press_counts.append(press_count)
    return min(press_counts, default=None)
