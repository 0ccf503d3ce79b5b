"""A small call caches a fast path for inputs of its format. No result may depend on previous calls."""

import weakref
from itertools import product

import numpy as np
import pytest

from flipfast import FLIP_GAME, BoardError, Puzzle

from oracle.flip_game import draw_flip_game_boards, tabulate_flip_game

pytestmark = pytest.mark.core

BOARDS = draw_flip_game_boards(70)
CELLS = ((BOARDS[:, None] >> np.arange(15, -1, -1)) & 1).astype(bool)
TEXTS = [f"{board:016b}" for board in BOARDS]
FAST_PATH_INPUTS = [BOARDS, BOARDS[::2], *map(BOARDS.astype, ("i8", ">u2", "f4")), CELLS, CELLS.reshape(-1, 4, 4)]
FAST_PATH_INPUTS += [CELLS.astype("f8"), TEXTS, BOARDS.tolist(), *(np.array(TEXTS, kind) for kind in "SUT")]
OTHER_INPUTS = [
    BOARDS[:0],
    BOARDS.view("i2"),
    BOARDS[:16].reshape(4, 4),
    np.array(BOARDS[0]),
    np.ma.masked_less(BOARDS, 9999),
]
OTHER_INPUTS += [
    np.asfortranarray(CELLS),
    CELLS.reshape(-1, 2, 8),
    CELLS[:, :15],
    CELLS.tolist(),
    CELLS / 2,
    [],
    [True],
]
OTHER_INPUTS += [
    [text.replace("1", "b").replace("0", "w") for text in TEXTS],
    [*TEXTS, "x"],
    ["0110"] * 4,
    tuple(TEXTS),
]
OTHER_INPUTS += [[*TEXTS, ""], [bytes(16) + b"\xff"], [0, bytes(16) + b"\xff"]]


def get_result_or_error(call, *arguments):
    try:
        result = call(*arguments)
    except (TypeError, ValueError) as error:
        return type(error), str(error)
    return [(type(field), field.dtype, field.tolist()) for field in (result if isinstance(result, tuple) else [result])]


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["min_flips_many", "solve_many", "best_moves_many", "pack", "unpack"])
def test_bulk_call_is_independent_of_previous_call(bind_backend, name):
    call = getattr(bind_backend(FLIP_GAME), name)
    expected_results = [
        get_result_or_error(getattr(bind_backend(FLIP_GAME), name), boards)
        for boards in OTHER_INPUTS + FAST_PATH_INPUTS
    ]
    for previous_boards, (boards, expected) in product(
        FAST_PATH_INPUTS, zip(OTHER_INPUTS + FAST_PATH_INPUTS, expected_results, strict=True)
    ):
        call(previous_boards)
        assert get_result_or_error(call, boards) == expected


@pytest.mark.parametrize("boards", FAST_PATH_INPUTS, ids=lambda boards: str(getattr(boards, "dtype", "list")))
def test_min_flips_many_uses_fast_path_when_repeated(bind_backend, kernels, boards, monkeypatch):
    if not kernels.RELEASES_GIL:
        pytest.skip("the fallback has only the general path")
    flip_game = bind_backend(FLIP_GAME)
    packed_boards = BOARDS[:: len(BOARDS) // len(boards)]
    flip_game.min_flips_many(boards[:1])
    monkeypatch.setattr("flipfast._batch.driver.fill_fields", None)
    assert flip_game.min_flips_many(boards).tolist() == tabulate_flip_game()[0][packed_boards].tolist()


def test_fast_path_stays_cached_after_calls_on_other_formats(bind_backend, kernels, monkeypatch):
    if not kernels.RELEASES_GIL:
        pytest.skip("the fallback has only the general path")
    flip_game = bind_backend(FLIP_GAME)
    formats = BOARDS, BOARDS.astype("i8"), CELLS, TEXTS
    for boards in formats:
        flip_game.min_flips_many(boards)
    monkeypatch.setattr("flipfast._batch.driver.fill_fields", None)
    for boards in formats:
        assert flip_game.min_flips_many(boards).tolist() == tabulate_flip_game()[0][BOARDS].tolist()


def test_cached_parser_is_not_shared_between_array_shapes(bind_backend):
    puzzle = bind_backend(Puzzle(2, 2, target="off"))
    padded_rows = np.array([["11", "10"]], "S3")
    assert puzzle.min_flips_many(padded_rows).tolist() == [1]
    with pytest.raises(BoardError, match="board 0: "):
        puzzle.min_flips_many(padded_rows.view("S6").ravel())


def test_apply_many_is_independent_of_previous_call(bind_backend):
    puzzle = bind_backend(Puzzle(3, 3, target="off", locked=[(0, 0)]))
    boards = BOARDS % 512
    masks = BOARDS >> 8
    mask_inputs = [
        masks,
        masks.astype("i8"),
        masks.astype(">u2"),
        masks.astype(float),
        masks.tolist(),
        masks[1:],
        masks[:1],
    ]
    mask_inputs += [
        masks + 1000,
        masks | 256,
        -masks.astype("i2"),
        np.ma.masked_less(masks, 9),
        masks > 9,
        masks[:, None],
    ]
    for arguments in product([boards, boards + 400, boards[:0]], [*mask_inputs, 5, 256, -1, 2**64, True, None]):
        puzzle.apply_many(boards, masks)
        new_puzzle = bind_backend(puzzle)  # A new puzzle has no fast path, so its first call takes the general path.
        assert get_result_or_error(puzzle.apply_many, *arguments) == get_result_or_error(
            new_puzzle.apply_many, *arguments
        )


def test_fast_path_keeps_no_reference_to_input(flip_game):
    boards = BOARDS.copy()
    masks = BOARDS.copy()
    flip_game.min_flips_many(boards)
    flip_game.apply_many(boards.astype("i4"), masks)
    references = weakref.ref(boards), weakref.ref(masks)
    del boards, masks
    assert [reference() for reference in references] == [None, None]
