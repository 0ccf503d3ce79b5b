# Transposes boards into planes and back, and maps, adds and compares planes. Plane i is a vector that holds byte i of
# each board, so one vector operation processes LANES boards, one per lane.

cdef enum:
    SEGMENTS = LANES // 16
    MAX_BOARD_BYTES = 8
    KEYS_PER_PLANE = 8 // KEY_BITS
    MAX_KEYS = (8 * MAX_BOARD_BYTES + KEY_BITS - 1) // KEY_BITS
    MAX_PLANES = MAX_KEYS // KEYS_PER_PLANE

# A linear map over GF(2): output plane j is the XOR over i of byte_maps[i][j] applied to input plane i.
cdef struct PlaneMap:
    ByteMap[MAX_BOARD_BYTES + 1][MAX_PLANES] byte_maps


cdef inline void load_planes(const u8* words, vec* planes, int width) noexcept nogil:
    """Load LANES `words` of `width` bytes as `width` planes."""
    cdef int i
    for i in range(width):
        planes[i] = load_interleaved(words, i, width)
    transpose_planes(planes, width)


cdef inline void transpose_planes(vec* planes, int width) noexcept nogil:
    """Convert interleaved words to `planes` in place. Each round sorts the bytes by one bit of their byte offset."""
    cdef int i, bit, other
    for bit in range(find_lowest_bit(width)):
        for i in range(width):
            other = i ^ (1 << bit)
            if i < other:
                planes[i], planes[other] = unzip_even(planes[i], planes[other]), unzip_odd(planes[i], planes[other])


cdef inline void store_planes(u8* words, vec* planes, int width) noexcept nogil:
    """Store `width` planes as LANES `words`. This overwrites `planes`."""
    cdef int i, bit, other
    for bit in range(find_lowest_bit(width)):
        for i in range(width):
            other = i ^ (width >> (bit + 1))
            if i < other:
                planes[i], planes[other] = zip_low(planes[i], planes[other]), zip_high(planes[i], planes[other])
    for i in range(width):
        store_interleaved(words, i, width, planes[i])


cdef inline vec get_key(const vec* planes, int i) noexcept nogil:
    """Return bits `i * KEY_BITS` to `(i + 1) * KEY_BITS` of each board in `planes`, as a key for `look_up`."""
    if KEYS_PER_PLANE == 1:
        return planes[i]
    return shift_right(planes[i // 2], 4) if i % 2 else bit_and(planes[i // 2], splat(15))


cdef inline void map_planes(
    const PlaneMap* plane_map, const vec* planes, int plane_count, vec* mapped, int mapped_count
) noexcept nogil:
    cdef int i, j
    for j in range(mapped_count):
        mapped[j] = splat(0)
    for i in range(plane_count):
        for j in range(mapped_count):
            mapped[j] = bit_xor(mapped[j], map_bytes(&plane_map.byte_maps[i][j], planes[i]))


# The functions below handle rows of any width, and integers that span several planes.

cdef void load_rows(const u8* rows, Py_ssize_t width, Py_ssize_t row_count, vec* planes, u8* scratch) noexcept nogil:
    """Transpose up to LANES `rows` into `planes`, by segments. `planes` and `scratch` need 16 vectors of padding."""
    cdef (const u8*)[SEGMENTS] sources
    cdef vec[16] square
    cdef Py_ssize_t i, row, offset
    if row_count < LANES or (width % 16 and row_count * width < LANES * width + 16):  # The loads would overrun.
        memset(scratch, 0, LANES * width)
        rows = <u8*>memcpy(scratch, rows, min(row_count, LANES) * width)
    for offset in range(0, width, 16):
        for i in range(SEGMENTS):
            sources[i] = rows + 16 * i * width + offset
        for row in range(16):
            square[row] = load_segments(sources, row * width)
        transpose_segments(square)
        for i in range(16):
            planes[offset + i] = square[i]


cdef inline void transpose_segments(vec* square) noexcept nogil:
    """Transpose `square` per segment: swap byte j of vector i with byte i of vector j."""
    cdef vec[16] zipped_square
    cdef int i
    for _ in range(4):
        for i in range(8):
            zipped_square[2 * i] = zip_segments_low(square[i], square[i + 8])
            zipped_square[2 * i + 1] = zip_segments_high(square[i], square[i + 8])
        for i in range(16):
            square[i] = zipped_square[i]


cdef void store_rows(u8* rows, Py_ssize_t width, Py_ssize_t row_count, vec* planes) noexcept nogil:
    """Transpose `planes` into `row_count` rows of `width` bytes.

    Segments are written last to first, so bytes that overflow into the next row are overwritten later.
    """
    cdef vec[16] square
    cdef Py_ssize_t i, offset, segment, safe_row_count
    for segment in reversed(range(ceil_div(width, 16))):
        offset = 16 * segment
        for i in range(16):
            square[i] = planes[offset + i]
        transpose_segments(square)
        # The number of leading rows whose 16-byte store at `offset` does not overrun the end of `rows`.
        safe_row_count = min(max(row_count - (offset + 15) // width, 0), row_count)
        for i in range(safe_row_count):
            memcpy(rows + i * width + offset, get_row_segment(square, i), 16)
        for i in range(safe_row_count, row_count):
            memcpy(rows + i * width + offset, get_row_segment(square, i), min(width - offset, 16))


cdef inline const u8* get_row_segment(const vec* square, size_t row) noexcept nogil:
    """Return the address of the 16 bytes of `row` in the transposed `square`."""
    return <u8*>&square[row % 16] + row // 16 * 16


cdef inline void store_flips(u8* flips, Py_ssize_t itemsize, vec* planes, Py_ssize_t board_count) noexcept nogil:
    """Store `board_count` integers of `itemsize` (1 or 4) bytes. `planes` holds their bytes, lowest first."""
    cdef u8[LANES * 4] scratch
    cdef u8* destination = flips if board_count == LANES else &scratch[0]
    if itemsize == 1:
        store(destination, planes[0])
    else:
        store_planes(destination, planes, 4)
    if board_count < LANES:
        memcpy(flips, scratch, board_count * itemsize)


cdef inline vec select_lanes(vec condition, vec if_true, vec if_false) noexcept nogil:
    return bit_xor(if_false, bit_and(condition, bit_xor(if_true, if_false)))


cdef inline void add_with_carry(vec* planes, int plane_count, vec addend) noexcept nogil:
    """Add the byte `addend` to the little-endian integer in each lane of `planes`."""
    cdef vec total
    cdef int i
    for i in range(plane_count):
        total = add_u8(planes[i], addend)
        # equal_u8 gives -1 if the sum did not overflow, so adding 1 gives the carry.
        addend = add_u8(equal_u8(total, add_saturating(planes[i], addend)), splat(1))
        planes[i] = total


cdef inline void compare_next_byte(vec a, vec b, vec* less, vec* tied) noexcept nogil:
    """Update the lexicographic comparison `less` and `tied` with the next bytes, `a` and `b`, in the tied lanes."""
    cdef vec is_equal = equal_u8(a, b)
    less[0] = bit_or(less[0], bit_and(tied[0], bit_xor(equal_u8(min_u8(a, b), a), is_equal)))
    tied[0] = bit_and(tied[0], is_equal)
