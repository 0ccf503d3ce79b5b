/* Implements primitives.pxi for any little-endian CPU, in the vector extension of GCC and Clang. */
#include "common.h"

typedef u8 vec __attribute__((vector_size(16), may_alias));
typedef int8_t i8x16 __attribute__((vector_size(16)));
typedef int16_t i16x8 __attribute__((vector_size(16)));
typedef int32_t i32x4 __attribute__((vector_size(16)));
typedef uint16_t u16x8 __attribute__((vector_size(16)));
typedef uint32_t u32x4 __attribute__((vector_size(16)));
typedef uint64_t u64x2 __attribute__((vector_size(16)));
enum { LANES = 16, KEY_BITS = 4, TABLE_SIZE = 16 };
#define popcount __builtin_popcountll

#define MAP_LANES(value) \
    { \
        vec lanes = {0}; \
        for (int i = 0; i < LANES; i++) lanes[i] = (value); \
        return lanes; \
    }

PRIMITIVE vec load(const u8 *address) { vec a; memcpy(&a, address, LANES); return a; }
PRIMITIVE void store(u8 *address, vec a) { memcpy(address, &a, LANES); }
PRIMITIVE vec splat(u8 byte) { return (vec){0} + byte; }

/* On x86-64, compilers do not reduce the portable versions in the #else branch to these instructions. */
#ifdef __SSE4_1__
#include <smmintrin.h>
PRIMITIVE vec shuffle_segments(vec a, vec order) { return (vec)_mm_shuffle_epi8((__m128i)a, (__m128i)order); }
PRIMITIVE vec min_u8(vec a, vec b) { return (vec)_mm_min_epu8((__m128i)a, (__m128i)b); }
PRIMITIVE uint64_t to_bitmask(vec a) { return (uint16_t)_mm_movemask_epi8((__m128i)a); }
#else
PRIMITIVE vec shuffle_segments(vec a, vec order) MAP_LANES(order[i] < 16 ? a[order[i] & 15] : 0)
PRIMITIVE vec min_u8(vec a, vec b) MAP_LANES(a[i] < b[i] ? a[i] : b[i])
PRIMITIVE uint64_t to_bitmask(vec a) {
    u64x2 bits = (((u64x2)a & 0x8040201008040201) * 0x0101010101010101) >> 56;
    return bits[0] | (bits[1] << 8);
}
#endif

PRIMITIVE vec bit_and(vec a, vec b) { return a & b; }
PRIMITIVE vec bit_or(vec a, vec b) { return a | b; }
PRIMITIVE vec bit_xor(vec a, vec b) { return a ^ b; }
PRIMITIVE vec shift_right(vec a, int bits) { return (vec)((u64x2)a >> bits) & splat(255 >> bits); }
PRIMITIVE vec add_u8(vec a, vec b) { return a + b; }
PRIMITIVE vec add_saturating(vec a, vec b) { return a + min_u8(b, ~a); }
PRIMITIVE vec equal_u8(vec a, vec b) { return (vec)(a == b); }
PRIMITIVE int all_true(vec a) { return to_bitmask(a) == 0xFFFF; }
PRIMITIVE vec from_bitmask(uint64_t bits) {
    u64x2 bytes = {(bits & 255) * 0x0101010101010101, ((bits >> 8) & 255) * 0x0101010101010101};
    return (vec)((vec)(bytes & 0x8040201008040201) != 0);
}

PRIMITIVE vec broadcast_segment(const u8 *address) { return load(address); }
PRIMITIVE vec load_segments(const u8 **sources, size_t offset) { return load(sources[0] + offset); }
PRIMITIVE uint64_t equal_bitmask(vec a, vec b) { return to_bitmask(equal_u8(a, b)); }

PRIMITIVE vec look_up(const u8 *table, vec key) { return shuffle_segments(load(table), key); }
PRIMITIVE vec map_bytes(const ByteMap *map, vec a) {
    return look_up(map->low, a & 15) ^ look_up(map->high, shift_right(a, 4));
}
PRIMITIVE vec map_key(const ByteMap *map, vec key) { return look_up(map->low, key); }
PRIMITIVE vec popcount_u8(vec a) {
    static const u8 popcounts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return look_up(popcounts, a & 15) + look_up(popcounts, shift_right(a, 4));
}

PRIMITIVE vec load_interleaved(const u8 *words, int part, int part_count) { return load(words + LANES * part); }
PRIMITIVE void store_interleaved(u8 *words, int part, int part_count, vec a) { store(words + LANES * part, a); }

#ifdef __clang__
#define PERMUTE(a, b, SOURCE, i) __builtin_shufflevector(a, b, INDICES_16(SOURCE, i))
#else
#define PERMUTE(a, b, SOURCE, i) __builtin_shuffle(a, b, (vec){INDICES_16(SOURCE, i)})
#endif
PRIMITIVE vec unzip_even(vec a, vec b) { return PERMUTE(a, b, UNZIPPED, 0); }
PRIMITIVE vec unzip_odd(vec a, vec b) { return PERMUTE(a, b, UNZIPPED, 16); }
PRIMITIVE vec zip_low(vec a, vec b) { return PERMUTE(a, b, ZIPPED, 0); }
PRIMITIVE vec zip_high(vec a, vec b) { return PERMUTE(a, b, ZIPPED, 16); }
PRIMITIVE vec reverse_lanes(vec a) { return PERMUTE(a, a, REVERSED, 0); }

#define ADD_LANES(type, a, b) (vec)((type)a + (type)b)
#define SUBTRACT_LANES(type, a, b) (vec)((type)a - (type)b)
#define MULTIPLY_LANES(type, a, b) (vec)((type)a * (type)b)
#define MAX_LANES(type, a, b) (a ^ ((a ^ b) & (vec)((type)a < (type)b)))
#define DEFINE_SIGNED(name, OPERATION, type8, type16, type32) \
    PRIMITIVE vec name(vec a, vec b, int size) { \
        return size == 1 ? OPERATION(type8, a, b) : size == 2 ? OPERATION(type16, a, b) : OPERATION(type32, a, b); \
    }
/* The arithmetic can overflow, which C defines only for unsigned integers. */
DEFINE_SIGNED(add_signed, ADD_LANES, vec, u16x8, u32x4)
DEFINE_SIGNED(subtract_signed, SUBTRACT_LANES, vec, u16x8, u32x4)
DEFINE_SIGNED(multiply_signed, MULTIPLY_LANES, vec, u16x8, u32x4)
DEFINE_SIGNED(max_signed, MAX_LANES, i8x16, i16x8, i32x4)
PRIMITIVE vec splat_signed(int value, int size) {
    return size == 1 ? splat((u8)value) : size == 2 ? (vec)((i16x8){0} + (int16_t)value) : (vec)((i32x4){0} + value);
}
