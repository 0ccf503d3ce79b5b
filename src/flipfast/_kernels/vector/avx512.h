/* Implements primitives.pxi for AVX-512, in vectors of 64 bytes. */
#include <immintrin.h>

#define IS_AVX512
#include "common.h"

typedef __m512i vec;
enum { LANES = 64, KEY_BITS = 7, TABLE_SIZE = 128, SHORT_KEY_BITS = 6 };
#define popcount(word) ((int)_mm_popcnt_u64(word))

PRIMITIVE __m128i load_segment(const u8 *address) { return _mm_loadu_si128((const __m128i *)address); }

PRIMITIVE vec load(const u8 *address) { return _mm512_loadu_si512(address); }
PRIMITIVE void store(u8 *address, vec a) { _mm512_storeu_si512(address, a); }
PRIMITIVE vec splat(u8 byte) { return _mm512_set1_epi8((char)byte); }

PRIMITIVE vec bit_and(vec a, vec b) { return _mm512_and_si512(a, b); }
PRIMITIVE vec bit_or(vec a, vec b) { return _mm512_or_si512(a, b); }
PRIMITIVE vec bit_xor(vec a, vec b) { return _mm512_xor_si512(a, b); }
PRIMITIVE vec shift_right(vec a, int bits) { return bit_and(_mm512_srli_epi16(a, bits), splat(255 >> bits)); }
PRIMITIVE vec add_u8(vec a, vec b) { return _mm512_add_epi8(a, b); }
PRIMITIVE vec add_saturating(vec a, vec b) { return _mm512_adds_epu8(a, b); }
PRIMITIVE vec min_u8(vec a, vec b) { return _mm512_min_epu8(a, b); }
PRIMITIVE vec popcount_u8(vec a) { return _mm512_popcnt_epi8(a); }
PRIMITIVE vec equal_u8(vec a, vec b) { return _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b)); }
PRIMITIVE uint64_t to_bitmask(vec a) { return _mm512_movepi8_mask(a); }
PRIMITIVE vec from_bitmask(uint64_t bits) { return _mm512_movm_epi8(bits); }
PRIMITIVE int all_true(vec a) { return to_bitmask(a) == UINT64_MAX; }

PRIMITIVE vec broadcast_segment(const u8 *address) { return _mm512_broadcast_i32x4(load_segment(address)); }
PRIMITIVE vec load_segments(const u8 **sources, size_t offset) {
    vec a = _mm512_castsi128_si512(load_segment(sources[0] + offset));
    a = _mm512_inserti32x4(a, load_segment(sources[1] + offset), 1);
    a = _mm512_inserti32x4(a, load_segment(sources[2] + offset), 2);
    return _mm512_inserti32x4(a, load_segment(sources[3] + offset), 3);
}
PRIMITIVE vec shuffle_segments(vec a, vec order) { return _mm512_shuffle_epi8(a, order); }
PRIMITIVE vec zip_segments_low(vec a, vec b) { return _mm512_unpacklo_epi8(a, b); }
PRIMITIVE vec zip_segments_high(vec a, vec b) { return _mm512_unpackhi_epi8(a, b); }
PRIMITIVE uint64_t equal_bitmask(vec a, vec b) { return _mm512_cmpeq_epi8_mask(a, b); }

PRIMITIVE vec look_up(const u8 *table, vec key) {
    return _mm512_permutex2var_epi8(load(table), key, load(table + 64));
}
PRIMITIVE vec look_up_short(const u8 *table, vec key) { return _mm512_permutexvar_epi8(key, load(table)); }
typedef struct {
    uint64_t matrix;
} ByteMap;
PRIMITIVE void set_image(ByteMap *map, int bit, u8 image) {
    for (int i = 0; i < 8; i++) map->matrix |= (uint64_t)((image >> i) & 1) << (8 * (7 - i) + bit);
}
PRIMITIVE vec map_bytes(const ByteMap *map, vec a) {
    vec matrix = _mm512_set1_epi64((long long)map->matrix);
#if defined(__clang__) && defined(__GFNI__)
    /* Forces `matrix` into a register: Clang 14 encodes the wrong offset for a broadcast from memory here. */
    __asm__("" : "+v"(matrix));
#endif
    return _mm512_gf2p8affine_epi64_epi8(a, matrix, 0);
}
PRIMITIVE vec map_key(const ByteMap *map, vec key) { return map_bytes(map, key); }

PRIMITIVE vec load_interleaved(const u8 *words, int part, int part_count) { return load(words + LANES * part); }
PRIMITIVE void store_interleaved(u8 *words, int part, int part_count, vec a) { store(words + LANES * part, a); }

#define DEFINE_PERMUTATION(name, SOURCE, i) \
    PRIMITIVE vec name(vec a, vec b) { \
        static const u8 order[] = {INDICES_16(SOURCE, i), INDICES_16(SOURCE, i + 16), INDICES_16(SOURCE, i + 32), \
                                   INDICES_16(SOURCE, i + 48)}; \
        return _mm512_permutex2var_epi8(a, load(order), b); \
    }
DEFINE_PERMUTATION(unzip_even, UNZIPPED, 0)
DEFINE_PERMUTATION(unzip_odd, UNZIPPED, 64)
DEFINE_PERMUTATION(zip_low, ZIPPED, 0)
DEFINE_PERMUTATION(zip_high, ZIPPED, 64)
DEFINE_PERMUTATION(reverse_first_operand, REVERSED, 0)
PRIMITIVE vec reverse_lanes(vec a) { return reverse_first_operand(a, a); }

#define DEFINE_SIGNED(name, operation) \
    PRIMITIVE vec name(vec a, vec b, int size) { \
        if (size == 1) return _mm512_##operation##_epi8(a, b); \
        return size == 2 ? _mm512_##operation##_epi16(a, b) : _mm512_##operation##_epi32(a, b); \
    }
DEFINE_SIGNED(add_signed, add)
DEFINE_SIGNED(subtract_signed, sub)
DEFINE_SIGNED(max_signed, max)
PRIMITIVE vec multiply_signed(vec a, vec b, int size) {
    return size == 2 ? _mm512_mullo_epi16(a, b) : _mm512_mullo_epi32(a, b);
}
PRIMITIVE vec splat_signed(int value, int size) {
    return size == 1 ? splat((u8)value) : size == 2 ? _mm512_set1_epi16((short)value) : _mm512_set1_epi32(value);
}
