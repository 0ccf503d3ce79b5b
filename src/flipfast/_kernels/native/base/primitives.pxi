# Declares the vector operations that the kernels use. Each header in _kernels/vector defines them for one CPU.

cimport cython
from libc.stdint cimport int16_t as i16, int32_t as i32, int64_t as i64, int8_t as i8
from libc.stdint cimport uint16_t as u16, uint32_t as u32, uint64_t as u64, uint8_t as u8


cdef extern from * nogil:
    enum:
        LANES  # Bytes per vector.
        KEY_BITS  # Bits in a key of look_up.
        TABLE_SIZE  # Bytes in a table of look_up. The entries repeat if they would not fill a vector.
        SHORT_KEY_BITS  # Bits in a key of look_up_short, whose table is one vector.

    ctypedef struct vec:
        pass

    # A linear map of bytes over GF(2). Zero it, then call set_image once per input bit.
    ctypedef struct ByteMap:
        pass
    void set_image(ByteMap* byte_map, int bit, u8 image)

    int popcount(u64 word)
    int find_lowest_bit(u64 word)
    void prefetch(const void* address)

    vec load(const u8* source)
    void store(u8* destination, vec a)
    vec splat(u8 byte)

    # Operations on unsigned byte lanes. True is 255 and false is 0.
    vec bit_and(vec a, vec b)
    vec bit_or(vec a, vec b)
    vec bit_xor(vec a, vec b)
    vec shift_right(vec a, int bits)
    vec add_u8(vec a, vec b)
    vec add_saturating(vec a, vec b)
    vec min_u8(vec a, vec b)
    vec popcount_u8(vec a)
    vec equal_u8(vec a, vec b)
    vec look_up(const u8* table, vec key)
    vec look_up_short(const u8* table, vec key)
    vec map_bytes(const ByteMap* byte_map, vec a)
    vec map_key(const ByteMap* byte_map, vec key)  # map_bytes for a `key` of KEY_BITS bits.
    u64 to_bitmask(vec conditions)
    vec from_bitmask(u64 bits)  # The inverse of to_bitmask.
    u64 equal_bitmask(vec a, vec b)  # Equals to_bitmask(equal_u8(a, b)).
    vec reverse_lanes(vec a)
    bint all_true(vec conditions)

    # A segment is 16 bytes of a vector. The index 255 in `order` selects zero.
    vec broadcast_segment(const u8* segment)
    vec load_segments(const u8** sources, size_t offset)
    vec shuffle_segments(vec a, vec order)
    vec zip_segments_low(vec a, vec b)  # Interleaves the first 8 bytes of each segment of `a` and `b`.
    vec zip_segments_high(vec a, vec b)

    # LANES `words` of `width` bytes fill `width` vectors, arranged so that unzip_even and unzip_odd preserve the word
    # order. `index` selects one vector. zip_low and zip_high invert unzip_even and unzip_odd.
    vec load_interleaved(const u8* words, int index, int width)
    void store_interleaved(u8* words, int index, int width, vec a)
    vec unzip_even(vec a, vec b)
    vec unzip_odd(vec a, vec b)
    vec zip_low(vec a, vec b)
    vec zip_high(vec a, vec b)

    # Operations on signed integers of `size` bytes: 1, 2 or 4. multiply_signed requires 2 or 4.
    vec splat_signed(int value, int size)
    vec add_signed(vec a, vec b, int size)
    vec subtract_signed(vec a, vec b, int size)
    vec multiply_signed(vec a, vec b, int size)
    vec max_signed(vec a, vec b, int size)
