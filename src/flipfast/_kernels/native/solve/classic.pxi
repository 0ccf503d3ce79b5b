# Computes the Flip Game's minimum by backtracking and by row chasing. `effects` holds the cells that each of the 16
# buttons flips. Presses commute and are self-inverse, so backtracking visits each subset of buttons at most once.
# In row chasing, the first row of presses determines the other rows, so 16 candidates per target are exhaustive.

def backtrack(u16 board, effects):
    cdef u16[16] effect_table = effects
    cdef int min_flips
    with nogil:
        min_flips = search_presses(effect_table, board, 0, 0, UNSOLVED_FLIPS)
    return min_flips if min_flips < UNSOLVED_FLIPS else None


cdef int search_presses(
    const u16* effect_table, u16 board, int first_button, int press_count, int min_flips
) noexcept nogil:
    """Solve `board` with buttons from `first_button` on, after `press_count` earlier presses.

    Return the lowest total number of presses, or `min_flips` if no total is lower.
    """
    cdef int button
    if is_uniform(board):
        return press_count
    for button in range(first_button, 16):
        if press_count + 1 >= min_flips:
            break
        min_flips = search_presses(effect_table, board ^ effect_table[button], button + 1, press_count + 1, min_flips)
    return min_flips


def chase_rows(u16 board, effects):
    cdef u16[16] effect_table = effects
    cdef int target_state, first_row, button, press_count, is_pressed
    cdef int min_flips = UNSOLVED_FLIPS
    cdef u16 residual
    for target_state in range(2):
        for first_row in range(16):
            residual = board ^ (0xFFFF * target_state)
            press_count = 0
            for button in range(16):
                is_pressed = ((first_row >> button) if button < 4 else (residual >> (button - 4))) & 1
                residual ^= effect_table[button] * is_pressed
                press_count += is_pressed
            if not residual:
                min_flips = min(min_flips, press_count)
    return min_flips if min_flips < UNSOLVED_FLIPS else None
