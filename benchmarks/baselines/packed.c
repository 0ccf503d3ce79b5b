/* Solves packed boards. A table for each group of GROUP_BITS cells gives one solution, with the syndrome in the bits
   of buttons that it never presses. The other solutions add `quiet_patterns`, which are scanned with vectors. */
#include "common.h"

enum { FLIPS, MASKS, MOVES, BLOCK_LENGTH = 256, PATTERN_COUNT = 1 << NULLITY };
enum { UNROLL_COUNT = MIN(PATTERN_COUNT, 8) }; /* Unrolling shortens the dependency chain of `min_key`. */
WORD_TYPE tables[GROUP_COUNT][1 << GROUP_BITS] ALIGNED, quiet_patterns[PATTERN_COUNT] ALIGNED;

static inline void scan_coset(WORD_TYPE solution, int8_t *restrict flips, WORD_TYPE *restrict mask) {
    WORD_TYPE min_key = -1;
    WORD_TYPE moves = 0;
    for (int k = 0; k < PATTERN_COUNT / UNROLL_COUNT; k++) {
        WORD_TYPE partial_min = -1;
        UNROLLED for (int j = 0; j < UNROLL_COUNT; j++) {
            WORD_TYPE candidate = solution ^ quiet_patterns[k + j * (PATTERN_COUNT / UNROLL_COUNT)];
            WORD_TYPE press_count = POPCOUNT(candidate);
            WORD_TYPE key = OUTPUT == MASKS ? (press_count << CELL_COUNT) | candidate : press_count;
            partial_min = MIN(partial_min, key);
        }
        min_key = MIN(min_key, partial_min);
    }
    for (int k = 0; k < PATTERN_COUNT; k++) {
        WORD_TYPE candidate = solution ^ quiet_patterns[k];
        moves |= candidate & -(WORD_TYPE)((WORD_TYPE)POPCOUNT(candidate) == min_key);
    }
    WORD_TYPE impossible_mask = -(WORD_TYPE)((solution & SYNDROME_MASK) != 0);
    WORD_TYPE press_count = OUTPUT == MASKS ? min_key >> CELL_COUNT : min_key;
    if (OUTPUT != MOVES) *flips = press_count | impossible_mask;
    if (OUTPUT != FLIPS) *mask = (OUTPUT == MASKS ? min_key ^ (press_count << CELL_COUNT) : moves) & ~impossible_mask;
}

void run_kernel(const WORD_TYPE *restrict boards, int8_t *restrict flips, WORD_TYPE *restrict masks,
                size_t board_count) {
    for (size_t start = 0; start < board_count; start += BLOCK_LENGTH) {
        WORD_TYPE solutions[BLOCK_LENGTH] ALIGNED;
        size_t length = MIN(board_count - start, BLOCK_LENGTH);
        for (size_t i = 0; i < length; i += 64 / sizeof(WORD_TYPE)) PREFETCH(boards + start + i);
        _Pragma("GCC unroll 4") for (size_t i = 0; i < length; i++) {
            WORD_TYPE board = boards[start + i];
            WORD_TYPE solution = 0;
            UNROLLED for (int k = 0; k < GROUP_COUNT; k++)
                solution ^= tables[k][(board >> (GROUP_BITS * k)) % (1 << GROUP_BITS)];
            KEEP_SCALAR(solution);
            solutions[i] = solution;
        }
        for (size_t i = 0; i < length; i++) {
            if (NULLITY > 4 && (solutions[i] & SYNDROME_MASK) && OUTPUT == FLIPS) flips[start + i] = -1;
            else scan_coset(solutions[i], flips + start + i, masks + start + i);
        }
    }
}
