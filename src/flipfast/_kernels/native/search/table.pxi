# Relaxes a table of minimum costs with one press: entry = min(entry, source entry + cost), where the source entry is
# the one that the press leads to. _decoding/methods/table.py defines the entries.

ctypedef fused RankedEntry:
    u32
    u64


def relax_table(table, source_rows, source_cols, Py_ssize_t first_row, u64 cost, u32 rank):
    cdef Buffer entries = borrow_buffer(table, PyBUF_WRITABLE)
    cdef Buffer rows = borrow_buffer(source_rows)
    cdef Buffer cols = borrow_buffer(source_cols)
    cdef const i32* col_order = <i32*>cols.start
    cdef Py_ssize_t i
    cdef Py_ssize_t itemsize = table.itemsize
    cdef Py_ssize_t col_count = len(source_cols)
    cdef Py_ssize_t row_count = len(source_rows)
    cdef bint is_xor_permutation = itemsize == 1 and col_count % LANES == 0
    cdef u8* row
    cdef const u8* source
    with nogil:
        for i in range(col_count):
            is_xor_permutation &= col_order[i] == (i ^ col_order[0])
        for i in range(row_count):
            row = entries.start + (first_row + i) * col_count * itemsize
            source = entries.start + (<i32*>rows.start)[i] * col_count * itemsize
            if is_xor_permutation:
                relax_by_xor(row, source, col_order[0], col_count, cost)
            elif itemsize == 1:
                relax_costs(row, source, col_order, col_count, cost)
            elif itemsize == 4:
                relax_ranked(<u32*>row, <u32*>source, col_order, col_count, cost, rank)
            else:
                relax_ranked(<u64*>row, <u64*>source, col_order, col_count, cost, rank)


cdef inline void relax_by_xor(
    u8* row, const u8* source, Py_ssize_t xor_mask, Py_ssize_t col_count, u8 cost
) noexcept nogil:
    """Relax `row` when column i reads `source[i ^ xor_mask]`, as it does with two states.

    The low 4 bits of `xor_mask` shuffle each segment, and the higher bits select the segment.
    """
    cdef (const u8*)[SEGMENTS] segments
    cdef u8[16] order
    cdef Py_ssize_t i, vector, start
    cdef vec neighbours
    for i in range(16):
        order[i] = i ^ (xor_mask % 16)
    for vector in range(col_count // LANES):
        start = vector * LANES
        for i in range(SEGMENTS):
            segments[i] = source + ((start + 16 * i) ^ (xor_mask - xor_mask % 16))
        neighbours = shuffle_segments(load_segments(segments, 0), broadcast_segment(order))
        store(row + start, min_u8(load(row + start), add_saturating(neighbours, splat(cost))))


cdef inline void relax_costs(
    u8* row, const u8* source, const i32* order, Py_ssize_t col_count, int cost
) noexcept nogil:
    """Relax the one-byte costs of `row`, where column i reads `source[order[i]]`."""
    cdef Py_ssize_t i
    for i in range(col_count):
        row[i] = min(<int>row[i], source[order[i]] + cost)


cdef inline void relax_ranked(
    RankedEntry* row, const RankedEntry* source, const i32* order, Py_ssize_t col_count, u64 cost, u32 rank
) noexcept nogil:
    """Relax `row`, whose entries hold a cost above bit 16 and the maximum `rank` of their presses below it."""
    cdef Py_ssize_t i
    cdef RankedEntry entry
    for i in range(col_count):
        entry = source[order[i]]
        entry = (((entry >> 16) + <RankedEntry>cost) << 16) | max(<u32>(entry & 0xFFFF), rank)
        row[i] = min(row[i], entry)
