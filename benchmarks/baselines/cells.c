/* Solves boards stored as one byte per cell. Cells are packed in groups of 32, and a table for each byte gives the
   syndrome and one solution. `inner_patterns` are scanned with vectors, inside a Gray code over `outer_patterns`. */
#include "common.h"
#ifdef __SSE2__
#include <immintrin.h>
#endif

enum { GROUP_COUNT = (CELL_COUNT + 31) / 32, BYTE_COUNT = (CELL_COUNT + 7) / 8 };
enum { WORD_COUNT = (CELL_COUNT + 63) / 64, INNER_BITS = MIN(NULLITY, 8) };
/* Unrolling shortens the dependency chain of `min_flips`. */
enum { UNROLL_COUNT = MIN(1 << INNER_BITS, 4), UNROLL_STRIDE = (1 << INNER_BITS) / UNROLL_COUNT };
typedef uint64_t mask_vector __attribute__((vector_size(MASK_BYTES)));

mask_vector tables[BYTE_COUNT][256] ALIGNED, outer_patterns[NULLITY - INNER_BITS + 1] ALIGNED;
uint32_t syndrome_tables[BYTE_COUNT][256] ALIGNED;
uint64_t inner_patterns[WORD_COUNT][1 << INNER_BITS] ALIGNED;

static inline uint32_t pack_cells(const uint8_t *cells) {
#ifdef __AVX2__
    return _mm256_movemask_epi8(_mm256_slli_epi16(_mm256_loadu_si256((const void *)cells), 7));
#elif defined(__SSE2__)
    uint32_t low = _mm_movemask_epi8(_mm_slli_epi16(_mm_loadu_si128((const void *)cells), 7));
    return low | ((uint32_t)_mm_movemask_epi8(_mm_slli_epi16(_mm_loadu_si128((const void *)(cells + 16)), 7)) << 16);
#else
    uint32_t bits = 0;
    for (int k = 0; k < 4; k++) {
        uint64_t cell_bytes;
        memcpy(&cell_bytes, cells + 8 * k, 8);
        bits |= ((cell_bytes * 0x0102040810204080) >> 56) << (8 * k);
    }
    return bits;
#endif
}

static inline int find_min_flips(mask_vector solution) {
    uint64_t min_flips = CELL_COUNT;
    for (uint64_t step = 1; step <= 1ULL << (NULLITY - INNER_BITS); step++) {
        for (int k = 0; k < UNROLL_STRIDE; k++) {
            uint64_t partial_min = -1;
            UNROLLED for (int j = 0; j < UNROLL_COUNT; j++) {
                uint64_t press_count = 0;
                UNROLLED for (int w = 0; w < WORD_COUNT; w++)
                    press_count += POPCOUNT(solution[w] ^ inner_patterns[w][k + j * UNROLL_STRIDE]);
                partial_min = MIN(partial_min, press_count);
            }
            min_flips = MIN(min_flips, partial_min);
        }
        solution ^= outer_patterns[__builtin_ctzll(step)];
    }
    return min_flips;
}

void run_kernel(const uint8_t *restrict cells, FLIPS_TYPE *restrict flips, size_t board_count) {
    for (size_t i = 0; i < board_count; i++, cells += CELL_COUNT) {
        uint32_t bits[GROUP_COUNT];
        uint32_t syndrome = 0;
        UNROLLED for (int k = 0; k < CELL_COUNT; k += 64) PREFETCH(cells + k);
        UNROLLED for (int k = 0; k < GROUP_COUNT - 1; k++) bits[k] = pack_cells(cells + 32 * k);
        bits[GROUP_COUNT - 1] = pack_cells(cells + CELL_COUNT - 32) >> (32 * GROUP_COUNT - CELL_COUNT);
#define GET_BYTE(k) ((uint8_t)(bits[k / 4] >> (k % 4 * 8)))
        if (NULLITY) UNROLLED for (int k = 0; k < BYTE_COUNT; k++) syndrome ^= syndrome_tables[k][GET_BYTE(k)];
        if (syndrome) {
            flips[i] = -1;
            continue;
        }
        mask_vector solution = {0};
        UNROLLED for (int k = 0; k < BYTE_COUNT; k++) solution ^= tables[k][GET_BYTE(k)];
        flips[i] = find_min_flips(solution);
    }
}
