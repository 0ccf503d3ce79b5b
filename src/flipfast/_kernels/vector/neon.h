/* Implements primitives.pxi for NEON on 64-bit Arm, in vectors of 16 bytes. */
#include <arm_neon.h>

#include "common.h"

typedef uint8x16_t vec;
enum { LANES = 16, KEY_BITS = 4, TABLE_SIZE = 16 };
#define popcount(word) ((int)vaddv_u8(vcnt_u8(vcreate_u8(word))))

PRIMITIVE vec load(const u8 *address) { return vld1q_u8(address); }
PRIMITIVE void store(u8 *address, vec a) { vst1q_u8(address, a); }
PRIMITIVE vec splat(u8 byte) { return vdupq_n_u8(byte); }

PRIMITIVE vec bit_and(vec a, vec b) { return vandq_u8(a, b); }
PRIMITIVE vec bit_or(vec a, vec b) { return vorrq_u8(a, b); }
PRIMITIVE vec bit_xor(vec a, vec b) { return veorq_u8(a, b); }
PRIMITIVE vec shift_right(vec a, int bits) { return vshlq_u8(a, vdupq_n_s8((int8_t)-bits)); }
PRIMITIVE vec add_u8(vec a, vec b) { return vaddq_u8(a, b); }
PRIMITIVE vec add_saturating(vec a, vec b) { return vqaddq_u8(a, b); }
PRIMITIVE vec min_u8(vec a, vec b) { return vminq_u8(a, b); }
PRIMITIVE vec popcount_u8(vec a) { return vcntq_u8(a); }
PRIMITIVE vec equal_u8(vec a, vec b) { return vceqq_u8(a, b); }
PRIMITIVE uint64_t to_bitmask(vec a) {
    vec bits = vandq_u8(a, vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)));
    return vaddvq_u16(vreinterpretq_u16_u8(vzip1q_u8(bits, vextq_u8(bits, bits, 8))));
}
PRIMITIVE vec from_bitmask(uint64_t bits) {
    vec bytes = vcombine_u8(vdup_n_u8((u8)bits), vdup_n_u8((u8)(bits >> 8)));
    return vtstq_u8(bytes, vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)));
}
PRIMITIVE int all_true(vec a) {
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(a), 4)), 0) == UINT64_MAX;
}

PRIMITIVE vec broadcast_segment(const u8 *address) { return load(address); }
PRIMITIVE vec load_segments(const u8 **sources, size_t offset) { return load(sources[0] + offset); }
PRIMITIVE vec shuffle_segments(vec a, vec order) { return vqtbl1q_u8(a, order); }
PRIMITIVE uint64_t equal_bitmask(vec a, vec b) { return to_bitmask(equal_u8(a, b)); }
PRIMITIVE vec reverse_lanes(vec a) { return vrev64q_u8(vextq_u8(a, a, 8)); }

PRIMITIVE vec look_up(const u8 *table, vec key) { return vqtbl1q_u8(load(table), key); }
PRIMITIVE vec map_bytes(const ByteMap *map, vec a) {
    return bit_xor(look_up(map->low, bit_and(a, splat(15))), look_up(map->high, vshrq_n_u8(a, 4)));
}
PRIMITIVE vec map_key(const ByteMap *map, vec key) { return look_up(map->low, key); }

PRIMITIVE vec load_interleaved(const u8 *words, int part, int part_count) { return load(words + LANES * part); }
PRIMITIVE void store_interleaved(u8 *words, int part, int part_count, vec a) { store(words + LANES * part, a); }
PRIMITIVE vec unzip_even(vec a, vec b) { return vuzp1q_u8(a, b); }
PRIMITIVE vec unzip_odd(vec a, vec b) { return vuzp2q_u8(a, b); }
PRIMITIVE vec zip_low(vec a, vec b) { return vzip1q_u8(a, b); }
PRIMITIVE vec zip_high(vec a, vec b) { return vzip2q_u8(a, b); }

#define APPLY_AS(type, operation, a, b) \
    vreinterpretq_u8_##type(operation##_##type(vreinterpretq_##type##_u8(a), vreinterpretq_##type##_u8(b)))
#define DEFINE_SIGNED(name, operation) \
    PRIMITIVE vec name(vec a, vec b, int size) { \
        if (size == 1) return APPLY_AS(s8, operation, a, b); \
        return size == 2 ? APPLY_AS(s16, operation, a, b) : APPLY_AS(s32, operation, a, b); \
    }
DEFINE_SIGNED(add_signed, vaddq)
DEFINE_SIGNED(subtract_signed, vsubq)
DEFINE_SIGNED(multiply_signed, vmulq)
DEFINE_SIGNED(max_signed, vmaxq)
PRIMITIVE vec splat_signed(int value, int size) {
    if (size == 1) return splat((u8)value);
    return size == 2 ? vreinterpretq_u8_s16(vdupq_n_s16((int16_t)value)) : vreinterpretq_u8_s32(vdupq_n_s32(value));
}
