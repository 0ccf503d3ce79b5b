/* Reads the minimum of each board from `table`, and stores eight bytes of `flips` at a time. */
#include "common.h"

enum { UNROLL_COUNT = 8 / sizeof(FLIPS_TYPE) };
FLIPS_TYPE table[1 << 16] ALIGNED;

void run_kernel(const BOARD_TYPE *restrict boards, FLIPS_TYPE *restrict flips, size_t board_count) {
    size_t i = 0;
    for (; i + UNROLL_COUNT <= board_count; i += UNROLL_COUNT) {
        uint64_t flips_word = 0;
        PREFETCH(boards + i);
        PREFETCH(flips + i);
        UNROLLED for (int k = 0; k < UNROLL_COUNT; k++) {
            flips_word |= (uint64_t)table[boards[i + k]] << (64 / UNROLL_COUNT * k);
            KEEP_SCALAR(flips_word);
        }
        memcpy(flips + i, &flips_word, 8);
    }
    for (; i < board_count; i++) flips[i] = table[boards[i]];
}
