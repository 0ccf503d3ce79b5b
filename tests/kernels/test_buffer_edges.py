"""Runs the kernels on buffers adjacent to a guard page. An out-of-bounds access crashes the test process."""

import ctypes
import mmap
import os
import random

import numpy as np
import pytest

from flipfast import Puzzle
from flipfast._linalg.outputs import Output

from oracle.boards import unpack_bits

pytestmark = [pytest.mark.core, pytest.mark.skipif(os.name != "posix", reason="needs mprotect")]
BOARD_COUNTS = range(1, 2 * 64 + 3)
PAGE_COUNT = 40


class GuardedBuffer:
    """Holds one array at a time. A guard page directly follows the array if `is_at_end`, and otherwise precedes it."""

    def __init__(self, is_at_end):
        page_size = mmap.PAGESIZE
        mapping = np.frombuffer(mmap.mmap(-1, (PAGE_COUNT + 2) * page_size), np.uint8)
        for guard in mapping[:page_size], mapping[-page_size:]:
            assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard.ctypes.data), ctypes.c_size_t(page_size), 0) == 0
        self._usable_bytes = mapping[page_size:-page_size]
        self._is_at_end = is_at_end

    def __call__(self, array):
        array = np.asarray(array)
        start = len(self._usable_bytes) - array.nbytes if self._is_at_end else 0
        copy = self._usable_bytes[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        copy[...] = array
        return copy


@pytest.fixture(params=[True, False], ids=["end", "start"])
def buffers(request, kernels):
    if not kernels.RELEASES_GIL:
        pytest.skip("the fallback uses NumPy, which checks bounds")
    return [GuardedBuffer(request.param) for _ in range(4)]


@pytest.mark.parametrize(
    "shape", [(1, 3), (4, 4), (5, 5), (5, 7), (7, 7), (8, 8), (9, 9), (11, 11), (16, 16), (24, 24), (8, 64)], ids=str
)
@pytest.mark.parametrize("target", ["off", "either"])
def test_solve_and_unpack_stay_in_bounds(bind_backend, kernels, buffers, shape, target):
    puzzle = bind_backend(Puzzle(*shape, target=target))
    rng = random.Random(0)
    solver = puzzle._solver
    cell_count = shape[0] * shape[1]
    presses = [rng.getrandbits(cell_count) for _ in BOARD_COUNTS]
    boards = [puzzle.apply(0, mask) for mask in presses]
    best_masks = [puzzle.solve(board).mask for board in boards]
    cells = np.array([unpack_bits(board, cell_count) for board in boards])
    all_boards, all_best_masks = map(solver.codec.from_integers, (boards, best_masks))
    for board_count in BOARD_COUNTS:
        source = buffers[0](all_boards[:board_count])
        masks = buffers[1](np.zeros_like(all_boards[:board_count]))
        for output in Output.FLIPS, Output.MASKS:
            flips = buffers[2](np.zeros(board_count, "i1" if cell_count <= 127 else "i4"))
            solver.get_kernel(output, True).run(solver.codec.make_source(source), flips, masks)
            assert flips.tolist() == [mask.bit_count() for mask in best_masks[:board_count]]
        assert masks.tobytes() == all_best_masks[:board_count].tobytes()

        solver.codec.cell_writer.run(
            solver.codec.make_source(source), None, unpacked_cells := buffers[3](~cells[:board_count])
        )
        assert (unpacked_cells == cells[:board_count]).all()


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "u4", "i8"])
@pytest.mark.parametrize("side", [4, 5, 8])
def test_integer_readers_stay_in_bounds(bind_backend, kernels, buffers, dtype, side):
    puzzle = bind_backend(Puzzle(side, side, target="off"))
    expected = [-1 if (flips := puzzle.min_flips(board)) is None else flips for board in BOARD_COUNTS]
    for board_count in BOARD_COUNTS:
        values = buffers[0](np.array(BOARD_COUNTS[:board_count], dtype))
        assert (
            puzzle.min_flips_many(values, out=buffers[1](np.zeros(board_count, "i1"))).tolist()
            == expected[:board_count]
        )
        assert puzzle.pack(values[::-1]).tolist() == values[::-1].tolist()


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (1, 12), (2, 7), (1, 16), (4, 4), (5, 5), (9, 9)], ids=str)
def test_record_parsers_stay_in_bounds(bind_backend, buffers, shape):
    puzzle = bind_backend(Puzzle(*shape, target="off"))
    rng = random.Random(0)
    cell_count = shape[0] * shape[1]
    boards = [rng.getrandbits(cell_count) for _ in BOARD_COUNTS]
    codec = puzzle._solver.codec
    expected = codec.from_integers(boards)
    rows = np.array([list(puzzle.format(board).encode()) for board in boards], np.uint8)
    parser = codec.make_parser((puzzle.format(0).encode(), puzzle.format(2**cell_count - 1).encode()))
    record_size = rows.shape[1]
    views = np.zeros((len(rows), 4), np.int32)
    views[:, 0] = record_size
    views[:, 3] = record_size * np.arange(len(rows))
    if record_size <= 12:
        views.view(np.uint8)[:, 4 : 4 + record_size] = rows

    def assert_parsed(board_count, parse, *source, step=1):
        out = buffers[2](np.zeros_like(expected[:board_count]))
        assert codec.copy_kernel.run(parse(*source), None, out) is None
        assert out[::step].tobytes() == expected[:board_count].tobytes()

    for board_count in BOARD_COUNTS:
        data = buffers[0](rows[:board_count])
        assert_parsed(board_count, parser.parse_rows, data)
        assert_parsed(board_count, parser.parse_rows, data[::-1], step=-1)
        assert_parsed(board_count, parser.parse_string_views, buffers[1](views[:board_count]), [data.ravel()])
        for dtype in np.int32, np.int64:
            assert_parsed(
                board_count,
                parser.parse_arrow_strings,
                buffers[1](record_size * np.arange(board_count + 1, dtype=dtype)),
                data.ravel(),
            )


@pytest.mark.parametrize("side", [3, 4, 5, 9])
def test_fused_read_and_solve_stays_in_bounds(bind_backend, buffers, side):
    puzzle = bind_backend(Puzzle(side, side, target="off"))
    cells = np.random.default_rng(0).integers(0, 2, (520, side, side), bool)
    expected = puzzle.solve_many(cells).flips.tolist()
    for board_count in *BOARD_COUNTS, *range(250, 260), 512, 520:
        out = buffers[1](np.zeros(board_count, "i1"))
        assert puzzle.min_flips_many(buffers[0](cells[:board_count]), out=out).tolist() == expected[:board_count]


def test_join_fragments_stays_in_bounds(kernels, buffers):
    fragments = [b"", b"a", b"b" * 32, b"c" * 33, b"last"]
    for code_count in BOARD_COUNTS:
        codes = buffers[0](np.arange(code_count, dtype=np.int8) % 5 - 1)
        assert kernels.join_fragments(fragments, codes) == b"".join(fragments[code] for code in codes)
