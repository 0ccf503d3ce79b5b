/* Definitions shared by all instruction sets. primitives.pxi specifies each primitive. */
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;

#ifdef _MSC_VER
#include <intrin.h>
#define PRIMITIVE static __forceinline
#ifdef _M_ARM64
#define prefetch(address) __prefetch((void *)(address))
#else
#define prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#endif
PRIMITIVE int find_lowest_bit(uint64_t word) {
    unsigned long bit;
    _BitScanForward64(&bit, word);
    return (int)bit;
}
#else
#define PRIMITIVE static inline __attribute__((always_inline))
#define prefetch __builtin_prefetch
#define find_lowest_bit __builtin_ctzll
#endif

/* Permutation indices: lane i takes byte SOURCE(i) of the concatenation of two vectors. */
#define INDICES_4(SOURCE, i) SOURCE(i), SOURCE(i + 1), SOURCE(i + 2), SOURCE(i + 3)
#define INDICES_16(SOURCE, i) \
    INDICES_4(SOURCE, i), INDICES_4(SOURCE, i + 4), INDICES_4(SOURCE, i + 8), INDICES_4(SOURCE, i + 12)
#define UNZIPPED(i) ((i) % LANES * 2 + (i) / LANES)
#define ZIPPED(i) ((i) % 2 * LANES + (i) / 2)
#define REVERSED(i) (LANES - 1 - (i))

#ifndef IS_AVX512
#define look_up_short look_up
#define zip_segments_low zip_low
#define zip_segments_high zip_high
enum { SHORT_KEY_BITS = 4 };

/* Maps a byte to the XOR of two table entries, one for each of its nibbles. */
typedef struct {
    u8 low[16], high[16];
} ByteMap;
PRIMITIVE void set_image(ByteMap *map, int bit, u8 image) {
    for (int i = 0; i < 16; i++) (bit < 4 ? map->low : map->high)[i] ^= image * ((i >> (bit % 4)) & 1);
}
#endif
