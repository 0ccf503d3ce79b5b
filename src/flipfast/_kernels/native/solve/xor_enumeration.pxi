# Computes the Flip Game's minimum by testing all 2^16 masks on a uint16 board. The effect of a mask is linear, so it
# is the XOR of two look-ups in 256-entry tables, one for each byte of the mask. The inner loop therefore vectorises.

cdef enum:
    UNSOLVED_FLIPS = 17  # Exceeds the press count of every mask.


cdef inline bint is_uniform(u16 board) noexcept nogil:
    """Return whether `board` is 0 or 0xFFFF."""
    return <u16>(board + 1) <= 1


def enumerate_masks(u16 board, effects):
    cdef u16[16] effect_table = effects
    cdef u16[256] low_effects, high_effects, popcounts, min_high_counts
    cdef u16 partial_board, high_count, flips
    cdef int i, j
    low_effects[0] = high_effects[0] = popcounts[0] = 0
    for i in range(8):
        for j in range(1 << i):
            low_effects[(1 << i) + j] = low_effects[j] ^ effect_table[i]
            high_effects[(1 << i) + j] = high_effects[j] ^ effect_table[8 + i]
            popcounts[(1 << i) + j] = popcounts[j] + 1
    for j in range(256):
        min_high_counts[j] = UNSOLVED_FLIPS
    for i in range(256):
        partial_board = board ^ high_effects[i]
        high_count = popcounts[i]
        for j in range(256):
            flips = high_count if is_uniform(partial_board ^ low_effects[j]) else <u16>UNSOLVED_FLIPS
            min_high_counts[j] = flips if flips < min_high_counts[j] else min_high_counts[j]
    cdef int min_flips = UNSOLVED_FLIPS
    for j in range(256):
        min_flips = min(min_flips, min_high_counts[j] + popcounts[j])
    return min_flips if min_flips < UNSOLVED_FLIPS else None
