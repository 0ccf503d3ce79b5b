# Converts Python buffers to pointers, and reads and writes words through them. A caller's memory may be unaligned, so
# words are accessed with memcpy.

from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdlib cimport calloc, free
from libc.string cimport memchr, memcpy, memset


cdef enum:
    PREFETCH_BYTES = 8192


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Buffer:
    """Holds `size` bytes at the fixed address `start` for its lifetime. The memory is borrowed or owned."""

    cdef u8* start
    cdef Py_ssize_t size
    cdef Py_buffer view
    cdef object array
    cdef void* allocation

    def __dealloc__(self):
        PyBuffer_Release(&self.view)
        free(self.allocation)


cdef Buffer EMPTY_BUFFER = Buffer()


cdef Buffer borrow_array(array):
    """Borrow the memory of `array` directly, because NumPy's buffer protocol first builds a format string."""
    cdef Buffer memory = Buffer.__new__(Buffer)
    memory.array = array
    memory.start = <u8*>PyArray_DATA(<PyArrayObject*>array)
    memory.size = PyArray_NBYTES(<PyArrayObject*>array)
    return memory


cdef Buffer borrow_buffer(buffer, int flags=PyBUF_SIMPLE):
    """Borrow the memory of `buffer`, with the buffer-protocol `flags`."""
    cdef PyArrayObject* array = <PyArrayObject*>buffer
    if flags != PyBUF_STRIDES and PyArray_API and PyArray_Check(buffer) and PyArray_IS_C_CONTIGUOUS(array):
        if flags == PyBUF_SIMPLE or PyArray_ISWRITEABLE(array):
            return borrow_array(buffer)
    cdef Buffer memory = Buffer.__new__(Buffer)
    PyObject_GetBuffer(buffer, &memory.view, flags)
    memory.start = <u8*>memory.view.buf
    memory.size = memory.view.len
    return memory


cdef Buffer borrow_writable(buffer, Py_ssize_t size):
    """Borrow `buffer` for writing. Raise ValueError unless it has `size` bytes."""
    cdef Buffer memory = borrow_buffer(buffer, PyBUF_WRITABLE)
    if memory.size != size:
        raise ValueError(f"expected a buffer of {size} bytes, not {memory.size}")
    return memory


cdef Buffer allocate_zeros(Py_ssize_t size):
    """Allocate `size` zeroed bytes, aligned to a cache line."""
    cdef Buffer memory = Buffer.__new__(Buffer)
    memory.allocation = calloc(size + 63, 1)
    if not memory.allocation:
        raise MemoryError
    memory.start = <u8*>((<size_t>memory.allocation + 63) & ~<size_t>63)
    memory.size = size
    return memory


cdef Buffer grow_buffer(Buffer memory):
    """Return a copy of `memory`, zero-padded to twice its size."""
    cdef Buffer new_memory = allocate_zeros(2 * memory.size)
    memcpy(new_memory.start, memory.start, memory.size)
    return new_memory


cdef Buffer from_integer(value, Py_ssize_t size):
    """Return the int `value` as `size` little-endian bytes."""
    cdef Buffer memory = allocate_zeros(size)
    cdef bytes data = value.to_bytes(size, "little")
    memcpy(memory.start, <char*>data, size)
    return memory


cdef to_integer(const u8* start, Py_ssize_t size):
    return int.from_bytes(start[:size], "little")


cdef inline Py_ssize_t ceil_div(Py_ssize_t dividend, Py_ssize_t divisor) noexcept nogil:
    return (dividend + divisor - 1) // divisor


cdef inline Py_ssize_t round_to_cache_lines(Py_ssize_t size) noexcept nogil:
    return ceil_div(size, 64) * 64


cdef inline void prefetch_ahead(const u8* start, Py_ssize_t size) noexcept nogil:
    """Prefetch `size` bytes at `start + PREFETCH_BYTES`."""
    cdef Py_ssize_t cache_line
    for cache_line in range(ceil_div(size, 64)):
        prefetch(<void*>(<size_t>start + PREFETCH_BYTES + 64 * cache_line))


cdef inline u64 read_word(const u8* source, Py_ssize_t size) noexcept nogil:
    """Read `size` bytes if that is 1, 2 or 4, and otherwise 8. A memcpy of constant size is a single instruction."""
    cdef u16 word16
    cdef u32 word32
    cdef u64 word64
    if size == 1:
        return source[0]
    if size == 2:
        memcpy(&word16, source, 2)
        return word16
    if size == 4:
        memcpy(&word32, source, 4)
        return word32
    memcpy(&word64, source, 8)
    return word64


cdef inline void write_word(u8* destination, Py_ssize_t size, u64 word) noexcept nogil:
    """Write the low `size` bytes of `word` if `size` is 1, 2 or 4, and otherwise all 8."""
    cdef u16 word16 = <u16>word
    cdef u32 word32 = <u32>word
    if size == 1:
        destination[0] = <u8>word
    elif size == 2:
        memcpy(destination, &word16, 2)
    elif size == 4:
        memcpy(destination, &word32, 4)
    else:
        memcpy(destination, &word, 8)


cdef inline void copy_board(u8* destination, const u8* source, Py_ssize_t width) noexcept nogil:
    if width <= 8:
        write_word(destination, width, read_word(source, width))
    else:
        memcpy(destination, source, width)


cdef inline u64 get_bit(const u64* words, Py_ssize_t bit) noexcept nogil:
    return (words[bit // 64] >> (bit % 64)) & 1


cdef inline u64 extract_word(const u64* words, int bit_offset) noexcept nogil:
    """Return the 64 bits of `words` from `bit_offset` (0 to 63). Two shifts avoid an undefined shift by 64."""
    return (words[0] >> bit_offset) | (words[1] << 1 << (63 - bit_offset))


cdef inline bint has_any_flag(const u8* flags, Py_ssize_t flag_count) noexcept nogil:
    return memchr(flags, True, flag_count) != NULL
