# Locates the records in each column layout. The offsets of an Arrow null may be arbitrary, so every offset is
# bounds-checked.

ctypedef fused Offset:
    u32
    u64

cdef struct Extent:
    const u8* start
    u64 size


cdef class RecordSource(BoardSource):
    """Packs records with `parser`. Each subclass implements `locate_records` for one column layout."""

    cdef TilePacker parser

    cdef RecordSource init_records(self, TilePacker parser, Buffer memory, Py_ssize_t record_count):
        self.parser = parser
        self.memory = memory
        self.set_dimensions(record_count, parser.width)
        return self

    cdef bint read_tile(self, Py_ssize_t first, Py_ssize_t record_count, u8** boards, u8* rejected) noexcept nogil:
        cdef Tile tile
        cdef Py_ssize_t done_count = 0
        cdef Py_ssize_t max_record_count = get_tile_size(self.parser.record_size)  # This many records fit in cache.
        while done_count < record_count:
            init_tile(
                &tile,
                min(max_record_count, record_count - done_count),
                boards[0] + done_count * self.width,
                rejected + done_count,
            )
            self.locate_records(self.parser, &tile, first + done_count)
            self.parser.pack_tile(&tile)
            done_count += max_record_count
        return has_any_flag(rejected, record_count)

    cdef void locate_records(self, TilePacker parser, Tile* tile, Py_ssize_t first) noexcept nogil:
        """Store the addresses of `tile.record_count` records, from index `first`, in `tile`."""


@cython.final
cdef class RowMajorSource(RecordSource):
    """Reads one record per index of an array's first axis. Copies the array if a record is not contiguous."""

    cdef Py_ssize_t row_size

    cdef RecordSource init_source(self, TilePacker parser, Buffer memory, rows):
        cdef Py_buffer* view = &memory.view
        cdef int axis
        self.row_size = view.itemsize
        for axis in reversed(range(1, view.ndim)):
            if view.shape[axis] > 1 and view.strides[axis] != self.row_size:
                return self.init_source(parser, borrow_buffer(rows.copy(), PyBUF_STRIDES), None)
            self.row_size *= view.shape[axis]
        return self.init_records(parser, memory, view.shape[0])

    cdef void locate_records(self, TilePacker parser, Tile* tile, Py_ssize_t first) noexcept nogil:
        cdef Py_ssize_t i
        cdef Py_ssize_t stride = self.memory.view.strides[0]
        cdef Py_ssize_t remaining_count = self.board_count - first - tile.record_count
        if self.row_size == parser.record_size:
            parser.set_strided_records(
                tile, self.memory.start + first * stride, stride, self.row_size + remaining_count * max(stride, 0)
            )
        else:
            for i in range(tile.record_count):
                parser.set_record(tile, i, NULL, self.row_size, 0)


@cython.final
cdef class ColumnMajorSource(RecordSource):
    """Reads column-major bytes, as in a DataFrame. `store_rows` transposes them from one plane per cell."""

    cdef Buffer planes, rows

    cdef RecordSource init_source(self, TilePacker parser, Buffer memory):
        self.planes = allocate_zeros((parser.record_size + 16) * LANES)
        self.rows = allocate_zeros(min(memory.view.shape[0], TILE_BOARDS) * parser.record_size + 16)
        return self.init_records(parser, memory, memory.view.shape[0])

    cdef void locate_records(self, TilePacker parser, Tile* tile, Py_ssize_t first) noexcept nogil:
        cdef Py_ssize_t cell, row_count
        cdef Py_ssize_t done_count = 0
        cdef Py_ssize_t record_size = parser.record_size
        cdef Py_ssize_t stride = self.memory.view.strides[1]
        cdef vec* planes = <vec*>self.planes.start
        cdef const u8* cells
        while done_count < tile.record_count:
            row_count = min(LANES, tile.record_count - done_count)
            for cell in range(record_size):
                cells = self.memory.start + cell * stride + first + done_count
                prefetch(cells + 2 * TILE_BOARDS)
                if row_count == LANES:
                    planes[cell] = load(cells)
                else:
                    memcpy(planes + cell, cells, row_count)
            store_rows(self.rows.start + done_count * record_size, record_size, row_count, planes)
            done_count += row_count
        parser.set_strided_records(tile, self.rows.start, record_size, record_size + 16)


@cython.final
cdef class ArrowStringSource(RecordSource):
    """Reads Arrow strings: record i is `data[offsets[i] : offsets[i + 1]]`."""

    cdef Buffer data
    cdef bint has_64_bit_offsets

    cdef RecordSource init_source(self, TilePacker parser, offsets, data):
        self.data = borrow_buffer(data)
        self.has_64_bit_offsets = offsets.itemsize == 8
        return self.init_records(parser, borrow_buffer(offsets), len(offsets) - 1)

    cdef void locate_records(self, TilePacker parser, Tile* tile, Py_ssize_t first) noexcept nogil:
        if self.has_64_bit_offsets:
            locate_by_offsets(parser, tile, self.memory.start + 8 * first, self.data, <u64>0)
        else:
            locate_by_offsets(parser, tile, self.memory.start + 4 * first, self.data, <u32>0)


cdef inline void locate_by_offsets(
    TilePacker parser, Tile* tile, const u8* offsets, Buffer data, Offset size_differences
) noexcept nogil:
    """Store the records at `offsets` in `tile`. `size_differences` must be 0; its type selects the offset size."""
    cdef Offset start, stop
    cdef Offset length = parser.record_size
    cdef u64 record_offset = read_word(offsets, sizeof(Offset))
    cdef u64 data_size = data.size
    cdef const u8* base = data.start
    cdef Py_ssize_t i
    cdef Py_ssize_t record_count = tile.record_count
    prefetch_ahead(offsets, record_count * sizeof(Offset))
    for i in range(record_count):
        memcpy(&start, offsets + i * sizeof(Offset), sizeof(Offset))
        memcpy(&stop, offsets + (i + 1) * sizeof(Offset), sizeof(Offset))
        size_differences |= (stop - start) ^ length
    if not size_differences and record_offset <= data_size and <u64>record_count * length <= data_size - record_offset:
        parser.set_strided_records(
            tile, base + record_offset, length, data_size - record_offset - (record_count - 1) * length
        )
        return
    for i in range(record_count):
        record_offset = min(read_word(offsets + i * sizeof(Offset), sizeof(Offset)), data_size)
        length = read_word(offsets + (i + 1) * sizeof(Offset), sizeof(Offset)) - record_offset
        parser.set_record(tile, i, base + record_offset, length, data_size - record_offset)


@cython.final
cdef class StringViewSource(RecordSource):
    """Reads Arrow string views: a length, then up to 12 inline bytes, or a prefix, a buffer index and an offset."""

    cdef Buffer extents
    cdef list buffers
    cdef u64 buffer_count

    cdef RecordSource init_source(self, TilePacker parser, views, buffers):
        self.buffers = []
        self.buffer_count = len(buffers)
        self.extents = allocate_zeros((self.buffer_count + 1) * sizeof(Extent))
        cdef Extent* extents = <Extent*>self.extents.start
        cdef Buffer memory
        for index, buffer in enumerate(buffers):
            memory = borrow_buffer(buffer)
            self.buffers.append(memory)
            extents[index] = Extent(memory.start, memory.size)
        extents[self.buffer_count] = Extent(self.extents.start, 0)
        return self.init_records(parser, borrow_buffer(views), len(views))

    cdef void locate_records(self, TilePacker parser, Tile* tile, Py_ssize_t first) noexcept nogil:
        cdef const u8* view = self.memory.start + 16 * first
        cdef const Extent* extents = <Extent*>self.extents.start
        cdef Extent buffer
        cdef u64 length, offset
        cdef u64 empty_index = self.buffer_count
        cdef Py_ssize_t i
        cdef Py_ssize_t record_count = tile.record_count
        if parser.record_size >= 16 and is_contiguous(view, record_count, parser.record_size):
            buffer = extents[min(read_word(view + 8, 4), empty_index)]
            offset = read_word(view + 12, 4)
            if offset + record_count * parser.record_size <= buffer.size:
                parser.set_strided_records(tile, buffer.start + offset, parser.record_size, parser.record_size)
                return
        for i in range(record_count):
            length = read_word(view, 4)
            if length <= 12:
                parser.set_record(tile, i, view + 4, length, self.memory.start + self.memory.size - view - 4)
            else:
                buffer = extents[min(read_word(view + 8, 4), empty_index)]
                offset = min(read_word(view + 12, 4), buffer.size)
                parser.set_record(tile, i, buffer.start + offset, length, buffer.size - offset)
            view += 16


cdef inline bint is_contiguous(const u8* views, Py_ssize_t record_count, u64 length) noexcept nogil:
    """Return whether `record_count` `views` refer to adjacent strings of `length` bytes in one buffer."""
    cdef u64 expected_location = read_word(views + 8, 8)
    cdef u64 differences = 0
    cdef Py_ssize_t i
    for i in range(record_count):
        differences |= <u32>read_word(views + 16 * i, 8) ^ length
        differences |= read_word(views + 16 * i + 8, 8) ^ expected_location
        expected_location += length << 32
    return not differences


cdef class TemplateParser(TilePacker):
    def parse_rows(self, rows):
        cdef Buffer memory = borrow_buffer(rows, PyBUF_STRIDES)
        cdef const Py_buffer* view = &memory.view
        if view.ndim == 2 and view.itemsize == view.strides[0] == 1 and view.shape[1] == self.record_size <= TILE_BYTES:
            return (<ColumnMajorSource>ColumnMajorSource.__new__(ColumnMajorSource)).init_source(self, memory)
        return (<RowMajorSource>RowMajorSource.__new__(RowMajorSource)).init_source(self, memory, rows)

    def parse_arrow_strings(self, offsets, data):
        return (<ArrowStringSource>ArrowStringSource.__new__(ArrowStringSource)).init_source(self, offsets, data)

    def parse_string_views(self, views, buffers):
        return (<StringViewSource>StringViewSource.__new__(StringViewSource)).init_source(self, views, buffers)

    def parse_objects(self, list items not None, Py_ssize_t start=0, item_count=None):
        return pack_with_gil(self, pack_objects, items, start, len(items) if item_count is None else item_count)

    def parse_numpy_strings(self, strings):
        if PyArray_NDIM(as_array(strings)) != 1 or strings.dtype.kind != "T":
            raise TypeError("expected a 1-D array of StringDType")
        return pack_with_gil(self, pack_strings, strings, 0, len(strings))


@cython.final
cdef class NullParser(TemplateParser):
    """Rejects every record, because it has no template. `parse_objects` still reads the integers of a list."""

    def __init__(self, grid, width):
        TemplateParser.__init__(self, grid, width, b" ")

    cdef void pack_tile(self, Tile* tile) noexcept nogil:
        memset(tile.boards, 0, tile.record_count * self.width)
        memset(tile.rejected, True, tile.record_count)
