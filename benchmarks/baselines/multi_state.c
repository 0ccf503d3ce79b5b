/* Solves multi-state boards stored as one byte per cell. A table for each group of cells gives one solution, one byte
   per button, followed by the syndrome. A row of `press_counts` has one button's presses in every solution, so the sum
   of the rows gives all totals. */
#include "common.h"

enum { GROUP_COUNT = (CELL_COUNT + GROUP_LENGTH - 1) / GROUP_LENGTH };
typedef uint8_t digit_vector __attribute__((vector_size(MASK_BYTES)));
typedef uint8_t total_vector __attribute__((vector_size(32)));

digit_vector tables[GROUP_COUNT][256] ALIGNED;
total_vector press_counts[CELL_COUNT][STATES] ALIGNED;

/* Returns the cells of `group` as a base-STATES number, which one multiplication accumulates in the group's last byte.
   The last group overlaps the previous one. */
static inline uint8_t get_table_index(const uint8_t *cells, int group) {
    int start = MIN(group * GROUP_LENGTH, CELL_COUNT - GROUP_LENGTH);
    int load_offset = MIN(start, CELL_COUNT - 8);
    uint64_t digits;
    memcpy(&digits, cells + load_offset, 8);
    return ((digits >> (8 * (start - load_offset))) * INDEX_MULTIPLIER) >> (8 * (GROUP_LENGTH - 1));
}

void run_kernel(const uint8_t *restrict cells, FLIPS_TYPE *restrict flips, size_t board_count) {
    for (size_t i = 0; i < board_count; i++, cells += CELL_COUNT) {
        digit_vector solution = {0};
        PREFETCH(cells);
        UNROLLED for (int k = 0; k < GROUP_COUNT; k++) solution += tables[k][get_table_index(cells, k)];
        solution %= STATES;
        uint8_t digits[MASK_BYTES] ALIGNED;
        uint8_t syndrome = 0;
        uint8_t min_flips = 0;
        memcpy(digits, &solution, MASK_BYTES);
        if (CHECK_COUNT) {
            __asm__("" : "+m"(digits)); /* Loading a byte is faster than extracting it from a vector. */
            total_vector totals = {0};
            UNROLLED for (int k = 0; k < CHECK_COUNT; k++) syndrome |= digits[CELL_COUNT + k];
            UNROLLED for (int k = 0; k < CELL_COUNT; k++) totals += press_counts[k][digits[k]];
            memcpy(digits, &totals, 32);
            min_flips = 255;
            for (int k = 0; k < 32; k++) min_flips = MIN(min_flips, digits[k]);
        } else {
            for (int k = 0; k < MASK_BYTES; k++) min_flips += digits[k];
        }
        flips[i] = min_flips | -(syndrome != 0);
    }
}
