# Packs the items of a Python list or a StringDType array. Reading them requires the GIL, so all items are packed before
# a kernel runs. An invalid item is flagged as rejected and raises no exception.

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject


cdef extern from "Python.h":
    bint is_int "PyLong_CheckExact"(PyObject* item)
    bint is_bytes "PyBytes_CheckExact"(PyObject* item)
    bint is_str "PyUnicode_CheckExact"(PyObject* item)
    bint is_ascii "PyUnicode_IS_COMPACT_ASCII"(PyObject* text)
    const u8* get_ascii_data "PyUnicode_1BYTE_DATA"(PyObject* text)
    Py_ssize_t get_text_length "PyUnicode_GET_LENGTH"(PyObject* text)
    const char* get_utf8 "PyUnicode_AsUTF8AndSize"(PyObject* text, Py_ssize_t* size)
    PyObject* get_list_item "PyList_GET_ITEM"(object items, Py_ssize_t index)
    void PyErr_Clear()


cdef inline const u8* get_text(PyObject* item, Py_ssize_t* size) noexcept:
    """Return the bytes of `item` (UTF-8 for a str) and set `size`; return NULL if it is not bytes or encodable str."""
    cdef const char* utf8_text
    size[0] = 0
    if is_bytes(item):
        size[0] = PyBytes_GET_SIZE(<object>item)
        return <u8*>PyBytes_AS_STRING(<object>item)
    if not is_str(item):
        return NULL
    if is_ascii(item):
        size[0] = get_text_length(item)
        return get_ascii_data(item)
    utf8_text = get_utf8(item, size)
    if not utf8_text:
        PyErr_Clear()
    return <u8*>utf8_text


cdef inline bint read_uint64(integer, u64* number) noexcept:
    """Store the int `integer` in `number`; return whether it fits uint64."""
    cdef int overflow
    cdef long long value = PyLong_AsLongLongAndOverflow(integer, &overflow)
    if overflow > 0 and integer.bit_length() == 64:
        number[0] = integer
        return True
    number[0] = value
    return value >= 0


ctypedef void (*PackTile)(TilePacker parser, Tile* tile, object items, Py_ssize_t first) noexcept


cdef BoardSource pack_with_gil(TilePacker parser, PackTile pack_items, items, Py_ssize_t first, Py_ssize_t item_count):
    """Pack `item_count` `items` from index `first`, one tile per call of `pack_items`; return them as a source."""
    cdef BoardSource source = BoardSource.__new__(BoardSource)
    cdef Py_ssize_t packed_count = 0
    cdef Py_ssize_t width = parser.width
    cdef Tile tile
    source.set_dimensions(item_count, width)
    source.memory = allocate_zeros(item_count * width)
    source.rejected_flags = allocate_zeros(item_count)
    with cython.critical_section(items):
        if not 0 <= first <= len(items) - item_count:
            raise RuntimeError("the list changed size while it was read")
        while packed_count < item_count:
            init_tile(
                &tile,
                min(TILE_BOARDS, item_count - packed_count),
                source.memory.start + packed_count * width,
                source.rejected_flags.start + packed_count,
            )
            pack_items(parser, &tile, items, first + packed_count)
            packed_count += tile.record_count
    return source


cdef void pack_objects(TilePacker parser, Tile* tile, items, Py_ssize_t first) noexcept:
    """Pack the str, bytes and int entries of the list `items` from index `first` into `tile`."""
    cdef Py_ssize_t i, size
    cdef Py_ssize_t text_count = 0
    cdef Py_ssize_t last_index = len(items) - 1
    cdef const u8* text
    cdef PyObject* item
    cdef u64 board
    for i in range(tile.record_count):
        prefetch(get_list_item(items, min(first + i + 32, last_index)))
        text = get_text(get_list_item(items, first + i), &size)
        text_count += text != NULL
        parser.set_record(tile, i, text, size, size)
    if text_count:
        parser.pack_tile(tile)
    if text_count < tile.record_count:
        for i in range(tile.record_count):
            item = get_list_item(items, first + i)
            if is_int(item) and read_uint64(<object>item, &board):
                tile.rejected[i] = not parser.integer_reader.pack_integer(board, tile.boards + i * parser.width)


# StringDType does not support the buffer protocol. Its C API returns a pointer to each string, which is valid only
# while the allocator is locked.

cdef extern from *:
    ctypedef struct PyArray_StringDTypeObject
    ctypedef struct npy_packed_static_string
    ctypedef struct npy_string_allocator
    ctypedef struct npy_static_string:
        size_t size
        const char* buf

    void* PyArray_GETPTR1(PyArrayObject* array, Py_ssize_t index)
    npy_string_allocator* NpyString_acquire_allocator(PyArray_StringDTypeObject* dtype)
    void NpyString_release_allocator(npy_string_allocator* allocator)
    int NpyString_load(npy_string_allocator* allocator, npy_packed_static_string* packed, npy_static_string* text)


cdef void pack_strings(TilePacker parser, Tile* tile, strings, Py_ssize_t first) noexcept:
    """Pack the StringDType array `strings` from index `first` into `tile`."""
    cdef PyArrayObject* array = <PyArrayObject*>strings
    cdef npy_string_allocator* allocator = NpyString_acquire_allocator(<PyArray_StringDTypeObject*>PyArray_DESCR(array))
    cdef npy_static_string text
    cdef Py_ssize_t i
    for i in range(tile.record_count):
        if NpyString_load(allocator, <npy_packed_static_string*>PyArray_GETPTR1(array, first + i), &text):
            text.size = 0  # The string is null.
        parser.set_record(tile, i, <const u8*>text.buf, text.size, text.size)
    parser.pack_tile(tile)
    NpyString_release_allocator(allocator)
