"""Test edge cases of input columns: nulls, dictionaries, inferred dtypes and reused buffers."""

import array
import io

import nanoarrow
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import flipfast
from flipfast import BoardError, LimitError, Puzzle

from oracle.boards import unpack_bits
from oracle.flip_game import draw_flip_game_boards, tabulate_flip_game
from processes import run_python

pytestmark = pytest.mark.io

VALID_BOARD = "bwwbbbwbbwwbbwww"


def to_list(result):
    return pa.array(result).to_pylist() if not isinstance(result, pa.ChunkedArray) else result.to_pylist()


@pytest.mark.parametrize("row_count", [0, 3])
def test_min_flips_many_accepts_null_typed_column(flip_game, row_count):
    nulls = [None] * row_count
    for column in pa.array(nulls), pl.Series(nulls), pd.Series(nulls), pa.chunked_array([nulls], pa.null()):
        assert to_list(flip_game.min_flips_many(column)) == nulls
    assert to_list(flip_game.min_flips_many(pa.chunked_array([], pa.string()))) == []


def test_min_flips_many_ignores_data_in_null_slots(flip_game, bind_backend):
    validity_bitmap = pa.py_buffer(bytes([0b101]))
    numbers = pa.Array.from_buffers(pa.int64(), 3, [validity_bitmap, pa.py_buffer(np.array([0, -99, 0x9D98]))])
    assert to_list(flip_game.min_flips_many(numbers)) == [0, None, 4]
    texts = pa.Array.from_buffers(
        pa.string(), 3, [validity_bitmap, *pa.array([VALID_BOARD, "invalid", VALID_BOARD]).buffers()[1:]]
    )
    assert to_list(flip_game.min_flips_many(texts)) == [4, None, 4]

    pytest.importorskip("pyarrow", "19")  # `from_buffers` needs this version for string views.
    _, views, data = pa.array([VALID_BOARD] * 3, pa.string_view()).buffers()
    for invalid_view in (16, 0, 7, 0), (16, 0, 0, 2**31 - 1), (16, 0, -1, -1), (-1, 0, 0, 0):
        corrupt_views = np.frombuffer(views, np.int32).reshape(3, 4).copy()
        corrupt_views[1] = invalid_view
        column = pa.Array.from_buffers(pa.string_view(), 3, [validity_bitmap, pa.py_buffer(corrupt_views), data])
        assert to_list(flip_game.min_flips_many(column)) == [4, None, 4]

    # A solvable board in a masked slot must not raise LimitError.
    zero_budget_puzzle = bind_backend(Puzzle(4, 4, target="off", max_nullity=0))
    assert zero_budget_puzzle.min_flips_many(np.ma.array([1, 0xC800], mask=[0, 1])).tolist() == [-1, None]


def test_min_flips_many_ignores_invalid_unused_categories(flip_game):
    categorical_column = pd.Series(pd.Categorical([VALID_BOARD, None], ["invalid", VALID_BOARD]))
    for column in (
        categorical_column,
        pa.array(categorical_column),
        pl.Series([VALID_BOARD, None], dtype=pl.Enum(["invalid", VALID_BOARD])),
    ):
        assert to_list(flip_game.min_flips_many(column)) == [4, None]


def test_min_flips_many_finds_nulls_in_dictionary_values(flip_game):
    column = pa.DictionaryArray.from_arrays([0, 1, 0], [VALID_BOARD, None])
    assert column.null_count == 0
    assert to_list(flip_game.min_flips_many(column)) == [4, None, 4]


def test_min_flips_many_reads_chunks_with_different_dictionaries(flip_game):
    chunks = [pa.array(boards).dictionary_encode() for boards in ([VALID_BOARD], ["b" * 16], ["w" * 15 + "b"])]
    assert to_list(flip_game.min_flips_many(pa.chunked_array(chunks))) == [4, 0, -1]


def test_min_flips_many_treats_pandas_nan_as_missing(flip_game):
    assert to_list(flip_game.min_flips_many(pd.Series([0x9D98, 1, 0]).shift())) == [None, 4, -1]


@pytest.mark.parametrize("boards", [[0, None], [0, np.nan], np.array([0, np.nan]), pa.array([0, np.nan])], ids=type)
def test_min_flips_many_rejects_none_and_nan_that_are_not_nulls(flip_game, boards):
    with pytest.raises(BoardError, match="board 1: "):
        flip_game.min_flips_many(boards)


def test_min_flips_many_stores_sentinel_in_masked_slots(flip_game):
    flips = flip_game.min_flips_many(np.ma.array([0, 1], mask=[0, 1]))
    assert flips.filled().tolist() == np.asarray(flips).tolist() == [0, -128]


@pytest.mark.parametrize("errors", ["raise", "coerce"])
def test_min_flips_many_detects_digit_text_parsed_as_numbers(flip_game, errors):
    text = "board\n0000000000001011\n1001110110011000\n"
    numbers = pd.read_csv(io.StringIO(text))["board"]
    lists = [None, *numbers], [np.nan, *numbers], iter([1011] * 20_000 + [*numbers])
    for column in numbers, numbers.shift(-1), numbers.to_numpy(), *lists, pl.read_csv(text.encode())["board"]:
        with pytest.raises(BoardError, match="Read the column as text"):
            flip_game.min_flips_many(column, errors=errors)


@pytest.mark.parametrize("outlier", [-1, 999, 2**40, 0.5, "n/a"])
def test_min_flips_many_detects_parsed_digit_text_despite_outlier(outlier):
    text = '[{"board": "0000000000001011"}, {"board": "1001110110011000"}, {"board": "1100100000000000"}]'
    numbers = pd.read_json(io.StringIO(text))["board"].tolist()
    for column in [outlier, *numbers], pd.Series([*numbers, outlier]), [-1] * 5000 + numbers:
        with pytest.raises(BoardError, match=r"JSON reader.*Read the column as text"):
            flipfast.min_flips_many(column, errors="coerce")


def test_min_flips_many_coerces_isolated_digit_like_numbers(flip_game):
    assert to_list(flip_game.min_flips_many(pa.chunked_array([[100000], [0x9D98]]), errors="coerce")) == [None, 4]
    for boards in [2] * 2**14 + [100000], [100000] * 20 + [0] * 2**14 + [2] * 21:
        assert flip_game.min_flips_many(iter(boards), errors="coerce").count() == len(boards) - boards.count(100000)


@pytest.mark.parametrize("make_column", [list, np.array, pa.array, pl.Series])
def test_min_flips_many_coerces_adjacent_short_and_long_texts(flip_game, make_column):
    column = make_column([VALID_BOARD] * 300 + [VALID_BOARD[:15], VALID_BOARD + "w"] + [VALID_BOARD] * 300)
    assert to_list(flip_game.min_flips_many(column, errors="coerce")) == [4] * 300 + [None] * 2 + [4] * 300


def test_min_flips_many_coerces_lists_of_wrong_shape(flip_game):
    cells = [[0] * 4] * 4
    column = pa.array(
        [cells, [[0] * 3, [0] * 5, [0] * 4, [0] * 4], [[0] * 8] * 2, [*cells[1:], [0, None, 0, 0]], cells]
    )
    assert to_list(flip_game.min_flips_many(column, errors="coerce")) == [0, None, None, None, 0]


def test_min_flips_many_reads_bool_lists_and_fixed_size_binary(flip_game):
    cells = unpack_bits(0x9D98, 16).tolist()
    for column in (
        pa.array([cells, None, cells] * 2)[3:],
        pa.array([VALID_BOARD, None, VALID_BOARD] * 2, pa.binary(16))[3:],
    ):
        assert to_list(flip_game.min_flips_many(column)) == [4, None, 4]


@pytest.mark.parametrize(
    "wrap_buffer", [np.asarray, memoryview, lambda cells: cells, lambda cells: tuple(np.asarray(cells).reshape(4, 4))]
)
def test_min_flips_many_copies_reused_generator_buffer(flip_game, wrap_buffer):
    def iter_boards():
        cells = array.array("b", [0] * 16)
        board = wrap_buffer(cells)
        yield board
        cells[0] = 1
        yield board

    assert flip_game.min_flips_many(iter_boards()).tolist() == [0, -1]


def test_min_flips_many_honours_masked_arrays_in_list(flip_game):
    rows = list(np.ma.masked_equal(np.eye(4, dtype=int), 1))
    assert flip_game.min_flips_many([rows, rows], errors="coerce").tolist() == [None, None]
    assert flip_game.min_flips_many([0, np.ma.array(0, mask=True)], errors="coerce").tolist() == [0, None]


def test_solve_many_infers_mask_shape_despite_invalid_first_row(flip_game):
    for invalid_board in None, np.nan, "invalid":
        assert flip_game.solve_many([invalid_board, [0] * 16], errors="coerce").mask.shape == (2, 16)


def test_bulk_calls_read_int128_and_sparse_columns(flip_game):
    column = pl.Series([0x9D98, None, 2**100], dtype=pl.Int128)
    assert flip_game.min_flips_many(column, errors="coerce").to_list() == [4, None, None]
    sparse_column = pd.Series([0, np.nan, 2**24], dtype=pd.SparseDtype("float32"))
    assert to_list(Puzzle(5, 5, target="off").pack(sparse_column, errors="coerce")) == [0, None, None]


def test_min_flips_many_reads_long_iterator(flip_game):
    boards = draw_flip_game_boards(40_000)
    flips = flip_game.min_flips_many(iter([None, *boards.tolist(), None]), errors="coerce")
    assert flips.tolist() == [None, *tabulate_flip_game()[0][boards].tolist(), None]


def test_bulk_calls_return_streaming_polars_expressions(tmp_path):
    boards = draw_flip_game_boards(50_000)
    pl.DataFrame({"board": [None, *boards.tolist()]}).write_parquet(tmp_path / "in", row_group_size=7000)
    solve_expressions = flipfast.solve_many(pl.col("board"))
    query = pl.scan_parquet(tmp_path / "in").select(
        flipfast.min_flips_many(pl.col("board")).alias("minimum"), *solve_expressions
    )
    assert query.collect_schema() == {"minimum": pl.Int8, "flips": pl.Int8, "mask": pl.UInt16}
    plan = query.show_graph(raw_output=True, engine="streaming", plan_stage="physical")
    assert "in-memory-map" not in plan
    assert "columnar-function" not in plan
    query.sink_parquet(tmp_path / "out")
    expected = [[None, *column[boards].tolist()] for column in tabulate_flip_game()]
    assert list(pl.read_parquet(tmp_path / "out").to_dict(as_series=False).values()) == [expected[0], *expected]


@pytest.mark.parametrize(
    "boards",
    [
        pa.array([True]),
        pa.array([1], pa.timestamp("s")),
        pa.table({"board": [1]}),
        nanoarrow.Array(pa.table({"board": [1]})),
        pl.Series([True]),
        pl.Series([[None] * 16, []]),
        pl.LazyFrame({"board": [1]}),
        pd.Series([True]),
        pd.Series(pd.to_datetime([1])),
        np.array([1], "M8[s]"),
        np.array([1j]),
        {0: 1},
        None,
    ],
    ids=type,
)
def test_min_flips_many_rejects_unsupported_column_types(boards):
    with pytest.raises(TypeError):
        flipfast.min_flips_many(boards, errors="coerce")


def test_bulk_calls_require_numpy_for_out_and_wide_masks():
    with pytest.raises(TypeError, match="out="):
        flipfast.min_flips_many(pd.Series([0]), out=np.zeros(1, np.int8))
    with pytest.raises(LimitError, match="64 bits"):
        Puzzle(9, 9, target="off").solve_many(pa.array(["0" * 81]))
    assert Puzzle(12, 12, target="off").min_flips_many(pd.Series(["0" * 144])).dtype == "Int32"


@pytest.mark.parametrize(("library", "class_name"), [("pandas", "Series"), ("polars", "Series")])
def test_min_flips_many_works_without_pyarrow(library, class_name):
    program = f"""
import sys; sys.modules["pyarrow"] = None
import flipfast, {library}
print(*map(str, flipfast.min_flips_many({library}.{class_name}([{VALID_BOARD!r}, None]))))
"""
    assert run_python(program).stdout.split() in (["4", "<NA>"], ["4", "None"])


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_bulk_call_expressions_skip_filtered_rows(engine):
    filtered_frame = pl.LazyFrame({"b": [-1, 0x9D98]}).filter(pl.col("b") >= 0)
    puzzle_8x8 = Puzzle(8, 8, target="off")
    for expression in flipfast.min_flips_many(pl.col("b")), *puzzle_8x8.solve_many(pl.col("b")):
        assert filtered_frame.filter(expression > 0).collect(engine=engine)["b"].to_list() == [0x9D98]


def test_bulk_calls_revalidate_input_after_cached_call(bind_backend):
    puzzle = bind_backend(Puzzle(2, 8, target="off"))
    cells = np.zeros((3, 2, 8), bool)
    assert puzzle.solve_many(cells).mask.shape == (3, 2, 8)
    with pytest.raises(BoardError, match="is 8x2"):
        puzzle.solve_many(cells.reshape(3, 8, 2))
    assert puzzle.pack(np.array(["0" * 16], "S20")).tolist() == [0]
    with pytest.raises(BoardError):
        puzzle.pack([b"0" * 16 + bytes(4)])


def test_min_flips_many_keeps_null_with_more_categories_than_rows():
    column = pd.Series(pd.Categorical([VALID_BOARD, None], [VALID_BOARD, "invalid", "b" * 16]))
    assert to_list(flipfast.min_flips_many(column)) == [4, None]


def test_unpack_result_type_ignores_unused_categories():
    columns = [
        pd.Series(pd.Categorical([VALID_BOARD], [VALID_BOARD, *unused_categories]))
        for unused_categories in ([], ["b" * 16])
    ]
    assert len({type(flipfast.FLIP_GAME.unpack(column)) for column in columns}) == 1


def test_min_flips_many_error_formats_float_cell_as_scalar():
    column = pa.array([[[0.5] * 4] * 4], pa.list_(pa.list_(pa.float64(), 4)))
    with pytest.raises(flipfast.BoardError, match=r"(?<!\()0\.5") as caught:
        flipfast.min_flips_many(column)
    assert "array(" not in str(caught.value)


@pytest.mark.parametrize(
    "invalid_text", [VALID_BOARD + "w", VALID_BOARD + "\0w", VALID_BOARD[:15], VALID_BOARD[:15] + "é", None]
)
def test_min_flips_many_does_not_truncate_variable_width_strings(flip_game, invalid_text):
    column = np.array([VALID_BOARD, invalid_text, VALID_BOARD], np.dtypes.StringDType(na_object=None))
    assert flip_game.min_flips_many(column, errors="coerce").tolist() == [4, None, 4]


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("cells", [["", "11", "0", "1"], ["11", "0", "1", " "]])
def test_min_flips_many_rejects_long_cell_with_empty_cell(make_frame, cells):
    table = make_frame({name: ["0", cell] for name, cell in zip("abcd", cells, strict=True)})
    with pytest.raises(flipfast.BoardError, match="board 1"):
        flipfast.Puzzle(2, 2, target="off").min_flips_many(table)


def test_bulk_calls_read_multi_column_expression_as_cells():
    cells = pl.DataFrame(flipfast.FLIP_GAME.unpack([0x9D98, 1]).reshape(2, 16).astype(int))
    for selection in pl.all(), pl.col(cells.columns), pl.col("^column_.*$"), pl.all() > 0:
        assert cells.with_columns(flipfast.min_flips_many(selection)).equals(
            cells.with_columns(flips=pl.Series([4, -1]))
        )
    assert cells.select(*flipfast.solve_many(pl.all())).rows() == [(4, 0x8580), (-1, 0)]
    assert flipfast.min_flips_many(cells.to_struct()).to_list() == [4, -1]
    with pytest.raises(BoardError, match="must have 16 columns"):
        cells.select(flipfast.min_flips_many(pl.nth(0, 1)))


def test_bulk_calls_return_plain_array_without_nulls(bind_backend):
    puzzle = bind_backend(Puzzle(2, 2, target="off"))
    for boards in ["10/01", "bw/wb"], ["bw/wb"], ["10/01", "bw/wb"], pd.Series([9, 9], dtype="Int64"):
        assert type(puzzle.unpack(boards)) is type(puzzle.apply_many([0] * len(boards), boards)) is np.ndarray


def test_min_flips_many_does_not_read_empty_boards_as_rows_of_one_board():
    texts = [VALID_BOARD, "", "", ""]
    for column in texts, np.ma.masked_equal(np.array(texts, object), ""), np.ma.array(["bwwb"] * 4, mask=True):
        assert flipfast.min_flips_many(column, errors="coerce").tolist()[1:] == [None] * 3


def test_min_flips_many_reads_chunks_with_sliced_dictionaries(flip_game):
    entries = pa.array([VALID_BOARD, "b" * 16, "w" * 15 + "b"])
    chunks = [pa.DictionaryArray.from_arrays([0, 0], entries[start : start + 1]) for start in range(3)]
    assert to_list(flip_game.min_flips_many(pa.chunked_array(chunks))) == [4, 4, 0, 0, -1, -1]


def test_solve_many_fields_have_independent_null_masks():
    flips, mask = flipfast.solve_many(pd.Series([0x9D98, None], dtype="Int64"))
    flips.array[0] = pd.NA
    flips.array[1] = 7
    assert mask.tolist() == [0x8580, pd.NA]
