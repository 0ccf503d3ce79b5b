/* Counts the boards by minimum. Each solvable board has exactly one solution in the first RANK buttons. A block holds
   the masks that differ only in LOW_BITS, and `low_counts` has the popcount of those bits for each quiet pattern. */
#include "common.h"

enum { PATTERN_COUNT = 1 << NULLITY, BLOCK_LENGTH = 1 << LOW_BITS };
uint8_t low_counts[PATTERN_COUNT][BLOCK_LENGTH] ALIGNED;
uint64_t high_patterns[PATTERN_COUNT] ALIGNED;

void run_kernel(uint64_t (*restrict histograms)[64]) {
    for (uint64_t mask = 0; mask < 1ULL << (RANK - LOW_BITS); mask++) {
        uint8_t min_flips[BLOCK_LENGTH] ALIGNED;
        memset(min_flips, 255, BLOCK_LENGTH);
        for (int k = 0; k < PATTERN_COUNT; k++) {
            uint8_t high_count = POPCOUNT(mask ^ high_patterns[k]);
            for (int j = 0; j < BLOCK_LENGTH; j++)
                min_flips[j] = MIN(min_flips[j], (uint8_t)(high_count + low_counts[k][j]));
        }
        /* Eight histograms avoid store-to-load dependencies between consecutive increments. */
        UNROLLED for (int j = 0; j < BLOCK_LENGTH; j++) histograms[j % 8][min_flips[j]]++;
    }
}
