# Computes the effects of masks, adds them to boards, and subtracts goals from boards. Presses are linear modulo
# `states`, so a pressed board is the board plus the mask's effect, and a goal is equivalent to an offset of the board.

from flipfast._linalg.chasing import make_left_neighbour_mask
from flipfast._linalg.numerals import get_packed_width


cdef enum:
    MAX_TABULATED_BUTTONS = 128  # A negative index of any dtype is at least this when read as unsigned.
    MIN_BOARDS_PER_TABULATED_BUTTON = 16  # Fewer boards do not amortise the table of button effects.
    COMBINED_TILE_BOARDS = 256  # Two sources prefetch for each tile, so TILE_BOARDS would stall the CPU.

cdef struct ButtonTable:
    u64[MAX_TABULATED_BUTTONS + 1] effects
    u64[MAX_TABULATED_BUTTONS + 1] is_invalid  # True for holes and for the entry after the last button.


@cython.final
cdef class CrossPresser(Kernel):
    """Computes the cross toggle's effect without a matrix: the mask XOR its four one-cell shifts."""

    cdef Buffer left_neighbour_mask
    cdef Py_ssize_t col_count, cell_count, word_count, margin_words

    def __init__(self, row_count, col_count):
        self.col_count = col_count
        self.cell_count = row_count * col_count
        self.width = self.result_size = get_packed_width(self.cell_count)
        self.word_count = ceil_div(self.width, 8)
        self.margin_words = ceil_div(col_count, 64) + 1  # Zero words on each side of the mask, for the row shifts.
        self.left_neighbour_mask = from_integer(make_left_neighbour_mask(row_count, col_count), 8 * self.word_count)
        self.scratch_size = 8 * (self.word_count + 2 * self.margin_words)

    cdef void process_boards(
        self, const u8* boards, Py_ssize_t board_count, u8* flips, u8* results, u8* scratch
    ) noexcept nogil:
        cdef const u64* left_neighbour_mask = <u64*>self.left_neighbour_mask.start
        cdef u64* mask = <u64*>scratch + self.margin_words
        cdef Py_ssize_t i, word
        cdef Py_ssize_t col_count = self.col_count
        cdef Py_ssize_t row_words = self.margin_words - 1
        cdef u64 left_source, carry
        cdef u64 effect = 0
        if self.word_count == 1:
            self.press_words(NULL, boards, board_count, results)
            return
        for i in range(board_count):
            memcpy(mask, boards + i * self.width, self.width)
            carry = 0
            for word in range(self.word_count):
                left_source = mask[word] & left_neighbour_mask[word]
                effect = mask[word] ^ (left_source << 1) ^ carry
                effect ^= extract_word(mask + word, 1) & left_neighbour_mask[word]
                effect ^= extract_word(mask + word + col_count // 64, col_count % 64)
                effect ^= extract_word(mask + word - row_words, 64 * row_words - col_count)
                carry = left_source >> 63
                write_word(results + i * self.width + 8 * word, 8, effect)
            effect &= ~<u64>0 >> (64 * self.word_count - self.cell_count)
            write_word(results + (i + 1) * self.width - 8, 8, effect)

    cdef u64 press_words(self, const u8* boards, const u8* masks, Py_ssize_t board_count, u8* results) noexcept nogil:
        """Call `press_crosses` for a `width` of at most 8 bytes."""
        if self.width == 2:
            return press_crosses(self, boards, masks, board_count, results, <u16>0)
        if self.width == 4:
            return press_crosses(self, boards, masks, board_count, results, <u32>0)
        return press_crosses(self, boards, masks, board_count, results, <u64>0)


cdef inline u64 press_crosses(
    CrossPresser presser, const u8* boards, const u8* masks, Py_ssize_t board_count, u8* results, BoardWord input_union
) noexcept nogil:
    """Apply `masks` to `boards`, which are all off if NULL. Return the OR of all inputs and `input_union`."""
    cdef BoardWord left_neighbour_mask = <BoardWord>read_word(presser.left_neighbour_mask.start, 8)
    cdef BoardWord cell_mask = <BoardWord>(~<u64>0 >> (64 - presser.cell_count))
    cdef int shift = presser.col_count - 1  # A row shift takes two steps, because a row may fill the word.
    cdef BoardWord mask, result
    cdef BoardWord board = 0
    cdef Py_ssize_t i
    for i in range(board_count):
        memcpy(&mask, masks + i * sizeof(BoardWord), sizeof(BoardWord))
        if boards:
            memcpy(&board, boards + i * sizeof(BoardWord), sizeof(BoardWord))
        input_union |= board | mask
        result = board ^ mask ^ ((mask >> 1) & left_neighbour_mask) ^ ((mask >> 1) >> shift)
        result ^= (((mask & left_neighbour_mask) ^ <BoardWord>(mask << shift)) << 1) & cell_mask
        memcpy(results + i * sizeof(BoardWord), &result, sizeof(BoardWord))
    return input_union


cdef inline bint press_buttons(
    IntegerSource boards, IntegerSource buttons, ButtonTable* table, u8* results, Py_ssize_t width, Py_ssize_t itemsize
) noexcept nogil:
    """Set `results` to `boards` XOR the effects of `buttons` in `table`; return whether all inputs are valid."""
    cdef const u8* board_start = boards.memory.start
    cdef const u8* button_start = buttons.memory.start
    cdef u64 button_count = buttons.reader.cell_count
    cdef u64 board, button
    cdef u64 board_union = 0
    cdef u64 has_invalid_button = False
    cdef Py_ssize_t i
    for i in range(boards.board_count):
        board = read_word(board_start + i * width, width)
        button = min(read_word(button_start + i * itemsize, itemsize), button_count)
        board_union |= board
        has_invalid_button |= table.is_invalid[button]
        write_word(results + i * width, width, board ^ table.effects[button])
    return not (has_invalid_button or board_union & boards.invalid_bits)


cdef inline bint can_read_directly(BoardSource source, Buffer output) noexcept:
    """Return whether `source` is a contiguous array of integers that does not overlap `output`."""
    if not isinstance(source, IntegerSource) or (<IntegerSource>source).stride != (<IntegerSource>source).itemsize:
        return False
    cdef const u8* start = source.memory.start
    return start >= output.start + output.size or output.start >= start + source.memory.size


def combine_sources(BoardSource boards not None, BoardSource others not None, Kernel press_kernel, int states):
    cdef Py_ssize_t other_width = boards.width if press_kernel is None else press_kernel.width
    if (others.board_count, others.width) != (boards.board_count, other_width):
        raise ValueError("the two sources do not match")
    cdef CombinedSource source = CombinedSource.__new__(CombinedSource)
    source.set_dimensions(boards.board_count, boards.width)
    source.tile_size = min(source.tile_size, get_tile_size(other_width), COMBINED_TILE_BOARDS)
    source.boards = boards
    source.others = others
    source.press_kernel = press_kernel
    source.states = states
    source.memory = allocate_zeros(source.tile_size * boards.width)
    source.other_tile = allocate_zeros(source.tile_size * other_width)
    source.scratch = EMPTY_BUFFER if press_kernel is None else allocate_zeros(press_kernel.scratch_size)
    return source


@cython.final
cdef class CombinedSource(BoardSource):
    """Supplies `boards` plus the effects of `others`, or minus `others` if `press_kernel` is None, tile by tile."""

    cdef BoardSource boards, others
    cdef Kernel press_kernel
    cdef Buffer other_tile, scratch
    cdef u8 states

    cdef bint press_in_one_pass(self, results) except -1:
        """Write all pressed boards to `results` without tiles, so that computation overlaps the memory accesses.

        Return False if the inputs are not arrays of valid one-word boards, with cross masks or button indices.
        """
        cdef Buffer output = borrow_writable(results, self.board_count * self.width)
        if not (can_read_directly(self.boards, output) and can_read_directly(self.others, output)):
            return False
        cdef IntegerSource boards = <IntegerSource>self.boards
        cdef IntegerSource others = <IntegerSource>self.others
        cdef u64 input_union
        if self.press_kernel is None or not boards.reader.is_copy or boards.itemsize != self.width:
            return False
        if type(others) is OneHotSource:
            return self.press_tabulated_buttons(boards, others, output.start)
        if type(self.press_kernel) is not CrossPresser or others.itemsize != self.width:
            return False
        with nogil:
            input_union = (<CrossPresser>self.press_kernel).press_words(
                boards.memory.start, others.memory.start, self.board_count, output.start
            )
        return not input_union & (boards.invalid_bits | others.invalid_bits)

    cdef bint press_tabulated_buttons(self, IntegerSource boards, IntegerSource buttons, u8* results) noexcept:
        """Tabulate the effect of each button, and call `press_buttons`. Return False if the table is too costly."""
        cdef ButtonTable table
        cdef u8* mask = self.other_tile.start
        cdef Py_ssize_t button
        cdef Py_ssize_t button_count = buttons.reader.cell_count
        if button_count > min(MAX_TABULATED_BUTTONS, self.board_count // MIN_BOARDS_PER_TABULATED_BUTTON):
            return False
        with nogil:
            for button in range(button_count + 1):
                table.is_invalid[button] = not buttons.reader.pack_integer(button, mask)
                self.press_kernel.process_boards(mask, 1, NULL, self.memory.start, self.scratch.start)
                table.effects[button] = read_word(self.memory.start, self.width)
            # Constant sizes remove the branches of read_word.
            if buttons.itemsize == 8 and self.width == 2:
                return press_buttons(boards, buttons, &table, results, 2, 8)
            if buttons.itemsize == 8 and self.width == 4:
                return press_buttons(boards, buttons, &table, results, 4, 8)
            return press_buttons(boards, buttons, &table, results, self.width, buttons.itemsize)

    cdef bint read_tile(self, Py_ssize_t start, Py_ssize_t board_count, u8** boards, u8* rejected) noexcept nogil:
        cdef u8* tile = self.memory.start
        cdef u8* others = self.other_tile.start
        cdef u8[TILE_BOARDS] others_rejected
        cdef bint has_rejected_boards = self.boards.read_tile(start, board_count, &tile, rejected)
        cdef bint has_rejected_others = self.others.read_tile(start, board_count, &others, others_rejected)
        cdef Py_ssize_t i
        if self.press_kernel is None:
            add_boards(boards[0], tile, others, board_count * self.width, self.states, True)
        else:
            self.press_kernel.process_boards(others, board_count, NULL, boards[0], self.scratch.start)
            add_boards(boards[0], tile, boards[0], board_count * self.width, self.states, False)
        if has_rejected_others:
            for i in range(board_count):
                rejected[i] = others_rejected[i] or (has_rejected_boards and rejected[i])
        return has_rejected_boards or has_rejected_others


cdef inline void add_boards(
    u8* totals, const u8* boards, const u8* others, Py_ssize_t byte_count, u8 states, bint should_subtract
) noexcept nogil:
    """Set `totals` to `boards + others` modulo `states`, or to `boards - others` if `should_subtract`."""
    cdef Py_ssize_t i
    cdef u8 total
    if states == 2:
        for i in range(byte_count // LANES):
            store(totals + i * LANES, bit_xor(load(boards + i * LANES), load(others + i * LANES)))
        for i in range(byte_count - byte_count % LANES, byte_count):
            totals[i] = boards[i] ^ others[i]
    else:
        for i in range(byte_count):
            total = boards[i] + (states - others[i] if should_subtract else others[i])
            totals[i] = min(total, <u8>(total - states))
