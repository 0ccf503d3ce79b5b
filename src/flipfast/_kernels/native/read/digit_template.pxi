# Packs records that share a template into one byte per cell, for more than two states. The cells are the bytes where
# the template's records differ, and `symbol_digits` maps their symbols to digits. All other bytes must equal the
# template.

cdef enum:
    NO_STATE = 255

cdef struct CellOffset:
    Py_ssize_t cell, offset


@cython.final
cdef class DigitParser(TemplateParser):
    cdef Buffer cell_offsets, min_bytes, spans
    cdef Py_ssize_t cell_count
    cdef u8[256] symbol_digits
    cdef bint has_consecutive_symbols

    def __init__(self, grid, width, template):
        TemplateParser.__init__(self, grid, width, template[0])
        offsets = [offset for offset, (off, on) in enumerate(zip(template[0], template[1])) if off != on]
        cell_indices = sorted(set(range(grid.cell_count)) - set(grid.get_hole_indices()))
        self.cell_count = len(cell_indices)
        self.cell_offsets = allocate_zeros(len(cell_indices) * sizeof(CellOffset))
        cdef CellOffset* cell_offsets = <CellOffset*>self.cell_offsets.start
        for i, (cell, offset) in enumerate(zip(cell_indices, offsets)):
            cell_offsets[i] = CellOffset(cell, offset)

        symbols = [record[offsets[0]] for record in template] if offsets else list(range(grid.states))
        memset(self.symbol_digits, NO_STATE, 256)
        for digit, symbol in enumerate(symbols):
            self.symbol_digits[symbol] = digit
        self.has_consecutive_symbols = symbols == list(range(symbols[0], symbols[0] + grid.states))

        # With consecutive symbols, byte i is valid if it is in [min_bytes[i], min_bytes[i] + spans[i]]. Both arrays
        # repeat, so that a vector can be loaded at any offset of a record.
        repeat_count = 1 + ceil_div(LANES, self.record_size)
        spans = bytes([(grid.states - 1) * (off != on) for off, on in zip(template[0], template[1])])
        self.min_bytes = borrow_buffer(template[0] * repeat_count)
        self.spans = borrow_buffer(spans * repeat_count)

    cdef void pack_tile(self, Tile* tile) noexcept nogil:
        cdef Py_ssize_t i
        cdef const u8* record
        cdef bint is_dense = tile.start != NULL and tile.stride == self.record_size == self.width
        if is_dense and self.has_consecutive_symbols and self.pack_by_subtraction(tile):
            return
        for i in range(tile.record_count):
            record = tile.start + i * tile.stride if tile.start else tile.records[i]
            if not self.pack_record(record, tile.boards + i * self.width):
                memset(tile.boards + i * self.width, 0, self.width)
                tile.rejected[i] = True

    cdef inline bint pack_by_subtraction(self, Tile* tile) noexcept nogil:
        """Pack `tile` as `records - min_bytes`; return False if it is shorter than a vector or has an invalid byte.

        Requires contiguous records in which every byte is a cell, and consecutive symbols.
        """
        cdef Py_ssize_t vector, offset
        cdef Py_ssize_t phase = 0
        cdef Py_ssize_t record_size = self.record_size
        cdef Py_ssize_t total_size = tile.record_count * record_size
        cdef Py_ssize_t phase_step = LANES % record_size
        cdef Py_ssize_t last_offset = total_size - LANES
        cdef const u8* min_bytes = self.min_bytes.start
        cdef const u8* spans = self.spans.start
        cdef const u8* records = tile.start
        cdef u8* boards = tile.boards
        cdef vec digits
        cdef vec out_of_range_bits = splat(0)
        if last_offset < 0:
            return False
        for vector in range(ceil_div(total_size, LANES)):
            offset = vector * LANES
            if offset > last_offset:  # The last vector overlaps the one before it.
                offset = last_offset
                phase = last_offset % record_size
            prefetch_ahead(records + offset, 1)
            digits = subtract_signed(load(records + offset), load(min_bytes + phase), 1)
            out_of_range_bits = bit_or(out_of_range_bits, bit_xor(min_u8(digits, load(spans + phase)), digits))
            store(boards + offset, digits)
            phase += phase_step if phase + phase_step < record_size else phase_step - record_size
        return all_true(equal_u8(out_of_range_bits, splat(0)))

    cdef inline bint pack_record(self, const u8* record, u8* board) noexcept nogil:
        """Pack one `record` into `board`; return whether it is valid."""
        cdef const CellOffset* cell_offsets = <CellOffset*>self.cell_offsets.start
        cdef const u8* min_bytes = self.min_bytes.start
        cdef const u8* spans = self.spans.start
        cdef Py_ssize_t i
        cdef u8 digit
        cdef u8 mismatches = 0
        cdef u8 digit_union = 0
        for i in range(self.record_size):
            mismatches |= (record[i] ^ min_bytes[i]) * (spans[i] == 0)
        memset(board, 0, self.width)
        for i in range(self.cell_count):
            board[cell_offsets[i].cell] = digit = self.symbol_digits[record[cell_offsets[i].offset]]
            digit_union |= digit
        return not mismatches and digit_union != NO_STATE
