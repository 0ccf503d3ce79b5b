# Draws uniform random masks with `press_count` bits set, by Floyd's sampling algorithm. For `max_bit` from
# `button_count - press_count` to `button_count - 1`, choose a bit in [0, max_bit] and set it; if it is already set, set
# `max_bit` instead.
#
# Each random word is a fixed-point fraction in [0, 1). The integer part of its product with `max_bit + 1` is the
# choice, and the fractional part is reused, for `choices_per_word` choices in total.

def draw_random_bits(random_words, masks, Py_ssize_t button_count, Py_ssize_t press_count, Py_ssize_t choices_per_word):
    cdef Py_ssize_t i, step
    cdef Py_ssize_t mask_count = len(masks)
    cdef Py_ssize_t width = masks.itemsize
    cdef Buffer mask_memory = borrow_buffer(masks, PyBUF_WRITABLE)
    cdef Buffer random_memory = borrow_writable(random_words, 8 * mask_count * ceil_div(press_count, choices_per_word))
    cdef int choice_bits = (<object>button_count).bit_length()
    cdef u64 max_bit, bit, product, is_set
    cdef u64* fractions
    cdef u8* masks_start = mask_memory.start
    if button_count > 8 * width:
        raise ValueError("the masks are too short")
    with nogil:
        for step in range(press_count):
            fractions = <u64*>random_memory.start + step // choices_per_word * mask_count
            max_bit = button_count - press_count + step
            for i in range(mask_count):
                product = (fractions[i] >> choice_bits) * (max_bit + 1)
                bit = product >> (64 - choice_bits)
                fractions[i] = product << choice_bits
                is_set = (masks_start[i * width + bit // 8] >> (bit % 8)) & 1
                bit += (max_bit - bit) & -is_set  # Branchless, because `is_set` is unpredictable.
                masks_start[i * width + bit // 8] |= 1 << (bit % 8)
