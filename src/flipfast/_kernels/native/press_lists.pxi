# Converts between packed masks and lists of int32 button indices. The lists are concatenated, as in Arrow. Their
# lengths vary unpredictably, so the loops for small masks do not branch on a length.

cdef enum:
    LISTS_PER_GROUP = 32
    MAX_PREFIX_ITEMS = 2048

# Row `byte` holds `7 - bit` for each set bit of `byte`, highest bit first.
cdef i32[256][8] BUTTONS_BY_BYTE


cdef void fill_buttons_by_byte() noexcept:
    cdef int byte, bit
    for byte in range(256):
        for bit in range(8):
            if (byte >> bit) & 1:
                BUTTONS_BY_BYTE[byte][popcount(byte >> (bit + 1))] = 7 - bit


fill_buttons_by_byte()


def list_buttons(masks, Py_ssize_t width, Py_ssize_t button_count, int states, buttons):
    cdef Buffer mask_memory = borrow_buffer(masks)
    cdef Buffer button_memory = borrow_buffer(buttons, PyBUF_WRITABLE)
    cdef Py_ssize_t mask_count = mask_memory.size // width
    cdef i32* out = <i32*>button_memory.start
    cdef i32* end = out + button_memory.size // sizeof(i32)
    with nogil:
        if states > 2:
            list_digit_buttons(mask_memory.start, mask_count, width, out, end)
        elif width == 4:
            list_bit_buttons(mask_memory.start, mask_count, 4, button_count, out, end)
        else:
            list_bit_buttons(mask_memory.start, mask_count, width, button_count, out, end)


cdef inline void list_bit_buttons(
    const u8* masks, Py_ssize_t mask_count, Py_ssize_t width, Py_ssize_t button_count, i32* out, i32* end
) noexcept nogil:
    """Write the indices of the set bits of `masks` to `out`.

    Each mask byte stores 8 indices, and the next byte overwrites those beyond the popcount.
    """
    cdef Py_ssize_t i, offset, item
    cdef i32[8] indices
    cdef i32 first_button
    cdef u8 byte
    for i in range(mask_count):
        for offset in reversed(range(width)):
            byte = masks[i * width + offset]
            if width > 16 and not byte:
                continue
            first_button = <i32>(button_count - 8 * (offset + 1))
            if end - out >= 8:
                memcpy(indices, BUTTONS_BY_BYTE[byte], sizeof(indices))
                for item in range(8):
                    out[item] = first_button + indices[item]
                out += popcount(byte)
            else:
                for item in range(min(popcount(byte), end - out)):
                    out[0] = first_button + BUTTONS_BY_BYTE[byte][item]
                    out += 1


cdef void list_digit_buttons(
    const u8* masks, Py_ssize_t mask_count, Py_ssize_t width, i32* out, i32* end
) noexcept nogil:
    cdef Py_ssize_t i, button
    for i in range(mask_count):
        for button in range(width):
            for _ in range(min(masks[i * width + button], end - out)):
                out[0] = <i32>button
                out += 1


def pack_presses(offsets, buttons, Py_ssize_t width, Py_ssize_t button_count, int states, masks):
    cdef Buffer offset_memory = borrow_buffer(offsets)
    cdef Buffer button_memory = borrow_buffer(buttons)
    cdef Py_ssize_t list_count = offset_memory.size // sizeof(i64) - 1
    cdef Buffer mask_memory = borrow_writable(masks, list_count * width)
    cdef const i64* starts = <i64*>offset_memory.start
    cdef const i32* indices = <i32*>button_memory.start
    cdef Py_ssize_t first_list = 0
    cdef Py_ssize_t group_size, item_count
    cdef u8* mask
    with nogil:
        while first_list < list_count:
            mask = mask_memory.start + first_list * width
            group_size = min(LISTS_PER_GROUP, list_count - first_list)
            item_count = starts[first_list + group_size] - starts[first_list]
            prefetch_ahead(<u8*>indices, item_count * sizeof(i32))
            if find_max_index(<u32*>indices, item_count) >= button_count:
                break
            if states == 2 and width <= 8 and item_count <= MAX_PREFIX_ITEMS:
                pack_short_lists(starts + first_list, group_size, indices, width, button_count, mask)
            else:
                pack_long_lists(starts + first_list, group_size, indices, width, button_count, states, mask)
            first_list += group_size
            indices += item_count
    return first_list == list_count


cdef inline i64 find_max_index(const u32* indices, Py_ssize_t index_count) noexcept nogil:
    """Return the maximum of `indices`, or 0. Read as unsigned, a negative index exceeds every valid index."""
    cdef Py_ssize_t i
    cdef u32 max_index = 0
    for i in range(index_count):
        max_index = max(max_index, indices[i])
    return max_index


cdef inline void pack_short_lists(
    const i64* starts, Py_ssize_t list_count, const i32* indices, Py_ssize_t width, Py_ssize_t button_count, u8* masks
) noexcept nogil:
    """Pack each list as the XOR of `prefixes` at its start and end. `prefixes[i]` is the mask of `indices[:i]`."""
    cdef u64[MAX_PREFIX_ITEMS + 1] prefixes
    cdef u64 prefix = 0
    cdef u64 first_button_bit = <u64>1 << (button_count - 1)
    cdef i64 first_item = starts[0]
    cdef Py_ssize_t i
    prefixes[0] = 0
    for i in range(starts[list_count] - first_item):
        prefix ^= first_button_bit >> indices[i]
        prefixes[i + 1] = prefix
    for i in range(list_count):
        write_word(masks + i * width, width, prefixes[starts[i] - first_item] ^ prefixes[starts[i + 1] - first_item])


cdef void pack_long_lists(
    const i64* starts,
    Py_ssize_t list_count,
    const i32* indices,
    Py_ssize_t width,
    Py_ssize_t button_count,
    int states,
    u8* masks,
) noexcept nogil:
    cdef Py_ssize_t i, item
    cdef size_t bit
    cdef u8* mask
    memset(masks, 0, list_count * width)
    for i in range(list_count):
        mask = masks + i * width
        for item in range(starts[i] - starts[0], starts[i + 1] - starts[0]):
            if states == 2:
                bit = button_count - 1 - indices[item]
                mask[bit // 8] ^= 1 << (bit % 8)
            else:
                mask[indices[item]] = (mask[indices[item]] + 1) % states
