/* Applies packed `masks` to `boards` on a square grid, by shifting each mask one cell in each direction. */
#include "common.h"

void run_kernel(const WORD_TYPE *boards, const WORD_TYPE *masks, WORD_TYPE *results, size_t board_count) {
    const WORD_TYPE cell_mask = (WORD_TYPE)-1 >> (8 * sizeof(WORD_TYPE) - SIDE * SIDE);
    const WORD_TYPE last_column = cell_mask / ((1 << SIDE) - 1);
    const WORD_TYPE first_column = last_column << (SIDE - 1);
    for (size_t i = 0; i < board_count; i++) {
        WORD_TYPE mask = masks[i];
        WORD_TYPE horizontal = ((mask & ~first_column) << 1) ^ ((mask & ~last_column) >> 1);
        results[i] = ((boards ? boards[i] : 0) ^ mask ^ horizontal ^ (mask << SIDE) ^ (mask >> SIDE)) & cell_mask;
    }
}
