# Packs two-state records that share a template. The template holds the records of the all-off and all-on boards, such
# as "ww/ww" and "bb/bb". The bytes where they differ are the cells. A record is valid if each of its bytes equals the
# corresponding byte of one of the two template records.
#
# A record is read in 16-byte segments. Each segment is compared with both template records, and a shuffle moves its
# cells to their bit positions in one 16-bit limb of the packed board. A template is dense if every byte is a cell, the
# all-off record repeats one byte, and the all-on record differs from that byte in the single bit `on_bit`. A dense
# record needs no shuffle, so LANES cells are compared at once.

cdef struct TemplateSegment:
    u8[16] off, on, order
    Py_ssize_t offset, limb


@cython.final
cdef class BitParser(TemplateParser):
    cdef Buffer segments, hole_mask
    cdef Py_ssize_t segment_count
    cdef bint is_dense, has_holes
    cdef u8 on_bit
    cdef u8[16] past_end

    def __init__(self, grid, width, template):
        cdef const u8* off_record = <bytes?>template[0]
        cdef const u8* on_record = <bytes?>template[1]
        cdef Py_ssize_t offset
        cdef Py_ssize_t start = 0
        cdef Py_ssize_t cell_count = grid.cell_count
        cdef Py_ssize_t bit = cell_count - 1
        cdef TemplateSegment* segment = NULL
        cdef bint is_cell
        TemplateParser.__init__(self, grid, width, template[0])
        self.hole_mask = from_integer(grid.hole_mask, 8 * ceil_div(cell_count, 64))
        self.has_holes = grid.hole_mask != 0
        if self.record_size == cell_count >= max(LANES, 33) and template[0].count(off_record[0]) == cell_count:
            for offset in range(cell_count):
                self.on_bit |= off_record[offset] ^ on_record[offset]
        self.is_dense = popcount(self.on_bit) == 1
        for offset in range(16):
            self.past_end[offset] = 255 * (offset >= self.record_size)

        self.segments = allocate_zeros((self.record_size // 16 + cell_count // 16 + 2) * sizeof(TemplateSegment))
        for offset in range(self.record_size):
            while bit >= 0 and get_bit(<u64*>self.hole_mask.start, bit):
                bit -= 1
            is_cell = off_record[offset] != on_record[offset]
            if not segment or offset == start + 16 or (is_cell and bit // 16 != segment.limb):
                segment = <TemplateSegment*>self.segments.start + self.segment_count
                self.segment_count += 1
                segment.offset = start = max(min(offset, self.record_size - 16), 0)
                segment.limb = max(bit, 0) // 16
                memcpy(segment.off, off_record + start, min(self.record_size, 16))
                memcpy(segment.on, on_record + start, min(self.record_size, 16))
                memset(segment.order, 255, 16)
            if is_cell:
                segment.order[bit % 16] = offset - start
                bit -= 1

    cdef void pack_tile(self, Tile* tile) noexcept nogil:
        if not (self.is_dense and tile.start and self.pack_dense(tile)):
            self.pack_segments(tile)

    cdef inline bint pack_dense(self, Tile* tile) noexcept nogil:
        """Pack the dense records of `tile`; return whether all are valid."""
        cdef Py_ssize_t vector_count = ceil_div(self.record_size, LANES)
        cdef bint is_valid
        if vector_count * LANES < 8 * self.width:
            memset(tile.boards, 0, tile.record_count * self.width)
        if vector_count == 2:  # A constant `vector_count` unrolls the loop over a record.
            is_valid = self.pack_records(tile, 2)
        elif vector_count == 3:
            is_valid = self.pack_records(tile, 3)
        elif vector_count == 4:
            is_valid = self.pack_records(tile, 4)
        else:
            is_valid = self.pack_records(tile, vector_count)
        return is_valid and not (self.has_holes and self.has_hole_bits(tile))

    cdef inline bint pack_records(self, Tile* tile, Py_ssize_t vector_count) noexcept nogil:
        """Pack each record from `vector_count` vectors; return whether every byte is off or on."""
        cdef Py_ssize_t vector
        cdef Py_ssize_t width = self.width
        cdef Py_ssize_t stride = tile.stride
        cdef Py_ssize_t overlap = vector_count * LANES - self.record_size  # The bytes that the first two vectors share.
        cdef const u8* record = tile.start
        cdef u8* board = tile.boards
        cdef vec off = splat(self.placeholder.start[0])
        cdef vec on_bit = splat(self.on_bit)
        cdef vec difference
        cdef vec difference_union = splat(0)
        cdef u64 bits
        for _ in range(tile.record_count):
            prefetch_ahead(record, vector_count * LANES)
            difference = bit_xor(load(record), off)
            difference_union = bit_or(difference_union, difference)
            bits = equal_bitmask(reverse_lanes(difference), on_bit)
            write_word(board + (vector_count - 1) * (LANES // 8), LANES // 8, bits >> overlap)
            for vector in range(1, vector_count):
                difference = bit_xor(load(record + vector * LANES - overlap), off)
                difference_union = bit_or(difference_union, difference)
                bits = equal_bitmask(reverse_lanes(difference), on_bit)
                write_word(board + (vector_count - 1 - vector) * (LANES // 8), LANES // 8, bits)
            record = record + stride
            board = board + width
        return all_true(equal_u8(bit_or(difference_union, on_bit), on_bit))

    cdef bint has_hole_bits(self, const Tile* tile) noexcept nogil:
        """Return whether any board of `tile` has a bit set in a hole."""
        cdef Py_ssize_t i, word
        cdef u64 hole_bits = 0
        for word in range(self.hole_mask.size // 8):
            for i in range(tile.record_count):
                hole_bits |= read_word(tile.boards + i * self.width + 8 * word, 8) & (<u64*>self.hole_mask.start)[word]
        return hole_bits != 0

    cdef inline void pack_segments(self, Tile* tile) noexcept nogil:
        """Pack the records of `tile` one limb at a time, highest first, and flag the invalid ones."""
        cdef Py_ssize_t i
        cdef Py_ssize_t record_count = tile.record_count
        cdef Py_ssize_t width = self.width
        cdef Py_ssize_t limb = width // 2
        cdef const TemplateSegment* segment = <TemplateSegment*>self.segments.start
        cdef const TemplateSegment* end = segment + self.segment_count
        cdef u8* boards = tile.boards
        cdef u16[TILE_BOARDS] bits, extra_bits
        for i in range(record_count, ceil_div(record_count, SEGMENTS) * SEGMENTS):
            tile.records[i] = self.placeholder.start
        while limb:
            limb -= 1
            if segment < end and segment.limb == limb:
                read_segment(segment, self.past_end, tile, bits)
                segment += 1
            else:
                memset(bits, 0, 2 * record_count)
            while segment < end and segment.limb == limb:
                read_segment(segment, self.past_end, tile, extra_bits)
                for i in range(record_count):
                    bits[i] |= extra_bits[i]
                segment += 1
            if width == 2:
                memcpy(boards, bits, 2 * record_count)
            else:
                for i in range(record_count):
                    write_word(boards + i * width + 2 * limb, 2, bits[i])


cdef void read_segment(const TemplateSegment* segment, const u8* past_end, Tile* tile, u16* bits) noexcept nogil:
    """Call `read_segment_inline` with a constant `is_strided`, so that the compiler specialises it."""
    if tile.start:
        read_segment_inline(segment, past_end, tile, <u8*>bits, True)
    else:
        read_segment_inline(segment, past_end, tile, <u8*>bits, False)


cdef inline void read_segment_inline(
    const TemplateSegment* segment, const u8* past_end, Tile* tile, u8* bits, bint is_strided
) noexcept nogil:
    """Write each record's 16-bit limb for `segment` to `bits`, and flag mismatching records in `tile.rejected`."""
    cdef vec off = broadcast_segment(segment.off)
    cdef vec on = broadcast_segment(segment.on)
    cdef vec order = broadcast_segment(segment.order)
    cdef vec text
    cdef vec mismatches = splat(0)
    cdef Py_ssize_t i, group
    cdef Py_ssize_t offset = segment.offset
    cdef Py_ssize_t group_bytes = 2 * SEGMENTS
    cdef Py_ssize_t stride = tile.stride
    cdef Py_ssize_t group_count = ceil_div(tile.record_count, SEGMENTS)
    cdef const u8* start = tile.start
    cdef vec shuffled_on = shuffle_segments(on, order)
    cdef u64 valid_lanes
    cdef u64 cell_lanes = ~equal_bitmask(order, splat(255))
    for group in range(group_count):
        text = load_group(tile, start, stride, group, offset, is_strided)
        mismatches = bit_or(mismatches, min_u8(bit_xor(text, on), bit_xor(text, off)))
        write_word(bits, group_bytes, equal_bitmask(shuffle_segments(text, order), shuffled_on) & cell_lanes)
        bits += group_bytes
    if all_true(bit_or(equal_u8(mismatches, splat(0)), broadcast_segment(past_end))):
        return
    for group in range(group_count):
        text = load_group(tile, start, stride, group, offset, is_strided)
        valid_lanes = to_bitmask(bit_or(bit_or(equal_u8(text, on), equal_u8(text, off)), broadcast_segment(past_end)))
        for i in range(SEGMENTS):
            if <u16>(valid_lanes >> (16 * i)) != 0xFFFF:
                tile.rejected[group * SEGMENTS + i] = True


cdef inline vec load_group(
    Tile* tile, const u8* start, Py_ssize_t stride, Py_ssize_t group, Py_ssize_t offset, bint is_strided
) noexcept nogil:
    """Load 16 bytes at `offset` from each of the SEGMENTS records of `group`."""
    cdef (const u8*)[SEGMENTS] records
    cdef Py_ssize_t i
    cdef Py_ssize_t first = group * SEGMENTS
    for i in range(SEGMENTS):
        records[i] = start + (first + i) * stride if is_strided else tile.records[first + i]
    prefetch_ahead(records[0] + offset, 16)
    return load_segments(records, offset)
