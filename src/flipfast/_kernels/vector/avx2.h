/* Implements primitives.pxi for AVX2, in vectors of 32 bytes. */
#include <immintrin.h>

#include "common.h"

typedef __m256i vec;
enum { LANES = 32, KEY_BITS = 4, TABLE_SIZE = 32 };
#define popcount(word) ((int)_mm_popcnt_u64(word))

PRIMITIVE __m128i load_segment(const u8 *address) { return _mm_loadu_si128((const __m128i *)address); }
PRIMITIVE vec load_two_segments(const u8 *low, const u8 *high) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(load_segment(low)), load_segment(high), 1);
}

PRIMITIVE vec load(const u8 *address) { return _mm256_loadu_si256((const vec *)address); }
PRIMITIVE void store(u8 *address, vec a) { _mm256_storeu_si256((vec *)address, a); }
PRIMITIVE vec splat(u8 byte) { return _mm256_set1_epi8((char)byte); }

PRIMITIVE vec bit_and(vec a, vec b) { return _mm256_and_si256(a, b); }
PRIMITIVE vec bit_or(vec a, vec b) { return _mm256_or_si256(a, b); }
PRIMITIVE vec bit_xor(vec a, vec b) { return _mm256_xor_si256(a, b); }
PRIMITIVE vec shift_right(vec a, int bits) { return bit_and(_mm256_srli_epi16(a, bits), splat(255 >> bits)); }
PRIMITIVE vec add_u8(vec a, vec b) { return _mm256_add_epi8(a, b); }
PRIMITIVE vec add_saturating(vec a, vec b) { return _mm256_adds_epu8(a, b); }
PRIMITIVE vec min_u8(vec a, vec b) { return _mm256_min_epu8(a, b); }
PRIMITIVE vec equal_u8(vec a, vec b) { return _mm256_cmpeq_epi8(a, b); }
PRIMITIVE uint64_t to_bitmask(vec a) { return (uint32_t)_mm256_movemask_epi8(a); }
PRIMITIVE vec from_bitmask(uint64_t bits) {
    const long long byte_ones = 0x0101010101010101;
    vec order = _mm256_setr_epi64x(0, byte_ones, 2 * byte_ones, 3 * byte_ones);
    vec bytes = _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits), order);
    vec lane_bits = _mm256_set1_epi64x((long long)0x8040201008040201);
    return equal_u8(bit_and(bytes, lane_bits), lane_bits);
}
PRIMITIVE int all_true(vec a) { return _mm256_movemask_epi8(a) == -1; }

PRIMITIVE vec broadcast_segment(const u8 *address) { return _mm256_broadcastsi128_si256(load_segment(address)); }
PRIMITIVE vec load_segments(const u8 **sources, size_t offset) {
    return load_two_segments(sources[0] + offset, sources[1] + offset);
}
PRIMITIVE vec shuffle_segments(vec a, vec order) { return _mm256_shuffle_epi8(a, order); }
PRIMITIVE uint64_t equal_bitmask(vec a, vec b) { return to_bitmask(equal_u8(a, b)); }
PRIMITIVE vec reverse_lanes(vec a) {
    static const u8 order[16] = {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
    return _mm256_permute4x64_epi64(shuffle_segments(a, broadcast_segment(order)), 0x4E);
}

PRIMITIVE vec look_up(const u8 *table, vec key) { return shuffle_segments(load(table), key); }
PRIMITIVE vec look_up_low_nibbles(const u8 *table, vec a) {
    return shuffle_segments(broadcast_segment(table), bit_and(a, splat(15)));
}
PRIMITIVE vec look_up_high_nibbles(const u8 *table, vec a) {
    return shuffle_segments(broadcast_segment(table), shift_right(a, 4));
}
PRIMITIVE vec map_bytes(const ByteMap *map, vec a) {
    return bit_xor(look_up_low_nibbles(map->low, a), look_up_high_nibbles(map->high, a));
}
PRIMITIVE vec map_key(const ByteMap *map, vec key) { return shuffle_segments(broadcast_segment(map->low), key); }
PRIMITIVE vec popcount_u8(vec a) {
    static const u8 popcounts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return add_u8(look_up_low_nibbles(popcounts, a), look_up_high_nibbles(popcounts, a));
}

/* AVX2 shuffles do not cross 16-byte segments, so each segment loads from its own half of `words`. */
PRIMITIVE vec load_interleaved(const u8 *words, int part, int part_count) {
    return load_two_segments(words + 16 * part, words + 16 * (part_count + part));
}
PRIMITIVE void store_interleaved(u8 *words, int part, int part_count, vec a) {
    _mm_storeu_si128((__m128i *)words + part, _mm256_castsi256_si128(a));
    _mm_storeu_si128((__m128i *)words + part_count + part, _mm256_extracti128_si256(a, 1));
}
PRIMITIVE vec group_even_bytes(vec a) {
    static const u8 order[16] = {0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15};
    return shuffle_segments(a, broadcast_segment(order));
}
PRIMITIVE vec unzip_even(vec a, vec b) { return _mm256_unpacklo_epi64(group_even_bytes(a), group_even_bytes(b)); }
PRIMITIVE vec unzip_odd(vec a, vec b) { return _mm256_unpackhi_epi64(group_even_bytes(a), group_even_bytes(b)); }
PRIMITIVE vec zip_low(vec a, vec b) { return _mm256_unpacklo_epi8(a, b); }
PRIMITIVE vec zip_high(vec a, vec b) { return _mm256_unpackhi_epi8(a, b); }

#define DEFINE_SIGNED(name, operation) \
    PRIMITIVE vec name(vec a, vec b, int size) { \
        if (size == 1) return _mm256_##operation##_epi8(a, b); \
        return size == 2 ? _mm256_##operation##_epi16(a, b) : _mm256_##operation##_epi32(a, b); \
    }
DEFINE_SIGNED(add_signed, add)
DEFINE_SIGNED(subtract_signed, sub)
DEFINE_SIGNED(max_signed, max)
PRIMITIVE vec multiply_signed(vec a, vec b, int size) {
    return size == 2 ? _mm256_mullo_epi16(a, b) : _mm256_mullo_epi32(a, b);
}
PRIMITIVE vec splat_signed(int value, int size) {
    return size == 1 ? splat((u8)value) : size == 2 ? _mm256_set1_epi16((short)value) : _mm256_set1_epi32(value);
}
