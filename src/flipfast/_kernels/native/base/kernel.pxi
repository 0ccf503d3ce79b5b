# The main loop of every bulk call. A source packs one tile of boards, and a kernel processes the tile while it is in
# the L1 cache. The source prefetches the next tile meanwhile.

cdef enum:
    TILE_BOARDS = 512  # The maximum number of boards that a source packs at a time.
    TILE_WORDS = 2048
    TILE_BYTES = 8 * TILE_WORDS


cdef inline Py_ssize_t get_tile_size(Py_ssize_t board_bytes) noexcept nogil:
    """Return the number of boards per tile: a multiple of 64 (whole vectors), or 1 if `board_bytes` > TILE_BYTES."""
    return 1 if board_bytes > TILE_BYTES else min(max(TILE_BYTES // board_bytes // 64 * 64, 64), TILE_BOARDS)


cdef class BoardSource:
    """Supplies boards to a kernel. The base class reads boards that are already packed."""

    cdef readonly Py_ssize_t board_count
    cdef Py_ssize_t width, tile_size
    # If nonzero, the board count of a first tile that aligns later tiles to cache lines.
    cdef Py_ssize_t first_tile_size
    cdef Buffer memory, rejected_flags

    cdef void set_dimensions(self, Py_ssize_t board_count, Py_ssize_t width) noexcept:
        self.board_count = board_count
        self.width = width
        self.tile_size = get_tile_size(width)

    cdef bint read_tile(self, Py_ssize_t first, Py_ssize_t board_count, u8** boards, u8* rejected) noexcept nogil:
        """Pack `board_count` boards from index `first` into `boards[0]`, or point `boards[0]` at packed boards.

        If any board is invalid, fill `rejected` and return True. A rejected board is replaced by a valid one, so
        kernels need no special case for it.
        """
        boards[0] = self.memory.start + first * self.width
        if self.rejected_flags is None:
            return False
        memcpy(rejected, self.rejected_flags.start + first, board_count)
        return has_any_flag(rejected, board_count)


def make_packed_source(boards, Py_ssize_t width, rejected=None):
    cdef BoardSource source = BoardSource.__new__(BoardSource)
    source.memory = borrow_buffer(boards)
    source.set_dimensions(source.memory.size // width, width)
    if rejected is None:
        source.tile_size = source.board_count
    else:
        source.rejected_flags = borrow_writable(rejected, source.board_count)
    return source


cdef class Kernel:
    """Computes `flips_itemsize` bytes of flips and `result_size` bytes of results for each board."""

    cdef Py_ssize_t width, flips_itemsize, result_size, scratch_size  # All are in bytes.

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* results, u8* scratch
    ) noexcept nogil:
        """Process one tile. `results` is NULL if `result_size` is 0; otherwise `flips` may be NULL."""

    cpdef run(self, BoardSource source, flips, results):
        cdef Py_ssize_t tile_size
        cdef Py_ssize_t first = 0
        cdef Py_ssize_t board_count = source.board_count
        cdef Py_ssize_t flips_itemsize = 0 if flips is None else self.flips_itemsize
        cdef Py_ssize_t tile_bytes = min(board_count, get_tile_size(self.width)) * self.width
        cdef Buffer flips_memory = (
            borrow_writable(flips, board_count * flips_itemsize) if flips_itemsize else EMPTY_BUFFER
        )
        cdef Buffer result_memory = (
            borrow_writable(results, board_count * self.result_size) if self.result_size else EMPTY_BUFFER
        )
        cdef Buffer scratch = allocate_zeros(self.scratch_size) if self.scratch_size else EMPTY_BUFFER
        cdef Buffer heap_tile = allocate_zeros(tile_bytes) if tile_bytes > TILE_BYTES else EMPTY_BUFFER
        cdef u64[TILE_WORDS] stack_tile
        cdef u8* tile = heap_tile.start if heap_tile.start else <u8*>stack_tile
        cdef u8[TILE_BYTES] tile_rejected
        cdef u8* boards
        cdef u8* tile_flips
        cdef u8* tile_results
        cdef u8* rejected_flags = NULL
        if source.width != self.width:
            raise ValueError(f"expected boards of {self.width} bytes, not {source.width}")

        rejected = None
        with nogil:
            while first < board_count:
                tile_size = source.first_tile_size if first < source.first_tile_size else source.tile_size
                tile_size = min(tile_size, board_count - first)
                tile_results = result_memory.start + first * self.result_size if self.result_size else NULL
                boards = tile
                if source.read_tile(first, tile_size, &boards, tile_rejected):
                    if not rejected_flags:
                        with gil:
                            rejected = bytearray(board_count)
                            rejected_flags = rejected
                    memcpy(rejected_flags + first, tile_rejected, tile_size)
                tile_flips = flips_memory.start + first * flips_itemsize if flips_itemsize else NULL
                self.process_boards(boards, tile_size, tile_flips, tile_results, scratch.start)
                first += tile_size
        return rejected
