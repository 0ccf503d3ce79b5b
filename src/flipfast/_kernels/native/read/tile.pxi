# Defines a tile of records, and the base class of the parsers that pack one. A record is the bytes of one board, as
# text or cells. A tile holds only the addresses of its records, so parsers are independent of the column layout.

cdef struct Tile:
    const u8* start  # The first record if all are `stride` bytes apart; otherwise NULL, and `records` is used.
    Py_ssize_t stride
    (const u8*)[TILE_BOARDS] records
    u8[TILE_BOARDS][16] copies  # A record is copied here if a load of 16 bytes would overrun its buffer.
    u8* boards
    u8* rejected
    Py_ssize_t record_count


cdef class TilePacker:
    """Packs records of `record_size` bytes into boards of `width` bytes."""

    cdef Buffer placeholder  # A valid record that replaces any record of the wrong length.
    cdef Py_ssize_t record_size, width
    cdef IntegerReader integer_reader

    def __init__(self, grid, width, bytes placeholder):
        self.record_size = len(placeholder)
        self.width = width
        self.placeholder = borrow_buffer(placeholder.ljust(16))
        self.integer_reader = IntegerReader(grid, width)

    cdef void pack_tile(self, Tile* tile) noexcept nogil:
        pass

    cdef inline void set_record(
        self, Tile* tile, Py_ssize_t i, const u8* record, i64 length, i64 readable_size
    ) noexcept nogil:
        """Set record `i` of `tile`, or reject it. `readable_size` is the number of accessible bytes from `record`."""
        if length != self.record_size or readable_size < length:
            tile.rejected[i] = True
            record = self.placeholder.start
        elif readable_size < 16:
            memcpy(tile.copies[i], self.placeholder.start, 16)
            record = <u8*>memcpy(tile.copies[i], record, length)
        tile.records[i] = record

    cdef inline void set_strided_records(
        self, Tile* tile, const u8* start, Py_ssize_t stride, i64 readable_size
    ) noexcept nogil:
        """Set the records of `tile`, `stride` bytes apart. `readable_size` bytes are accessible from the last one."""
        cdef Py_ssize_t i
        if readable_size >= max(self.record_size, 16) and tile.record_count % SEGMENTS == 0:
            tile.start = start
            tile.stride = stride
        else:
            for i in range(tile.record_count):
                self.set_record(tile, i, start + i * stride, self.record_size, self.record_size)


cdef inline void init_tile(Tile* tile, Py_ssize_t record_count, u8* boards, u8* rejected) noexcept nogil:
    tile.record_count = record_count
    tile.boards = boards
    tile.rejected = rejected
    tile.start = NULL
    memset(rejected, 0, record_count)
