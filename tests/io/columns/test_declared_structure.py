"""Test that Arrow extension types and frame column labels are applied or rejected, never ignored."""

import nanoarrow
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import flipfast
from flipfast import BoardError, Puzzle

from oracle.boards import pack_bits

pytestmark = pytest.mark.io

CELLS = np.random.default_rng(0).integers(0, 2, (40, 3, 5), np.uint8)
PACKED = [pack_bits(board) for board in CELLS]
PUZZLE_3X5 = Puzzle(3, 5, target="off")
make_tensor_array = pa.FixedShapeTensorArray.from_numpy_ndarray


@pytest.mark.parametrize("cells", [CELLS, CELLS.transpose(0, 2, 1).copy().transpose(0, 2, 1), CELLS.reshape(40, 15)])
def test_pack_applies_tensor_axis_order(bind_backend, cells):
    puzzle = bind_backend(PUZZLE_3X5)
    column = make_tensor_array(cells)
    assert puzzle.pack(column[7:]).to_pylist() == puzzle.pack(nanoarrow.Array(column[7:])).to_pylist() == PACKED[7:]
    assert puzzle.pack(pd.Series(pd.arrays.ArrowExtensionArray(column))).tolist() == PACKED


def test_pack_handles_nulls_in_tensors():
    storage = pa.array([[0] * 15, None, [None] + [0] * 14], pa.list_(pa.uint8(), 15))
    column = pa.ExtensionArray.from_storage(make_tensor_array(CELLS).type, storage)
    assert PUZZLE_3X5.pack(column, errors="coerce").to_pylist() == [0, None, None]
    with pytest.raises(BoardError, match="board 2: "):
        PUZZLE_3X5.pack(column)


def test_min_flips_many_rejects_tensor_of_wrong_shape():
    with pytest.raises(BoardError, match=r"shape \(5, 3\)"):
        PUZZLE_3X5.min_flips_many(make_tensor_array(CELLS.reshape(40, 5, 3)), errors="coerce")


requires_bool8 = pytest.mark.skipif(not hasattr(pa, "bool8"), reason="bool8 came with pyarrow 18")


@requires_bool8
def test_min_flips_many_rejects_unsupported_extension_types():
    periods = pa.array(pd.Series(pd.period_range("2020", periods=2, freq="M")))
    nested_columns = pa.DictionaryArray.from_arrays([0], periods), pa.ListArray.from_arrays([0, 2], periods)
    for column in pa.array([1], pa.bool8()), periods, *nested_columns:
        with pytest.raises(TypeError, match=r"arrow\.bool8|pandas\.period"):
            flipfast.min_flips_many(column, errors="coerce")


@requires_bool8
def test_pack_reads_nonzero_bool8_as_on():
    cells = pa.ExtensionArray.from_storage(pa.bool8(), pa.array(CELLS.ravel().view(np.int8) * -3))
    assert PUZZLE_3X5.pack(pa.FixedSizeListArray.from_arrays(cells, 15)).to_pylist() == PACKED


@pytest.mark.parametrize("label_format", ["c{}", "{}", "cell_{}_lit"])
def test_min_flips_rejects_numbered_columns_out_of_order(label_format):
    frame = pd.DataFrame(CELLS.reshape(40, 15), columns=[label_format.format(cell) for cell in range(15)])
    assert PUZZLE_3X5.pack(frame).tolist() == PACKED
    assert PUZZLE_3X5.apply(frame.iloc[0], []) == PACKED[0]
    with pytest.raises(BoardError, match="out of order"):
        PUZZLE_3X5.min_flips_many(frame.sort_index(axis=1), errors="coerce")
    with pytest.raises(BoardError, match="out of order"):
        PUZZLE_3X5.min_flips(frame.sort_index(axis=1).iloc[0])


def test_pack_checks_column_order_only_if_labels_are_positions():
    position_frame = pd.DataFrame(
        CELLS.reshape(40, 15), columns=[f"r{row}c{col}" for row in range(3) for col in range(5)]
    )
    named_frame = position_frame.set_axis(list("onmlkjihgfedcba"), axis=1)
    assert PUZZLE_3X5.pack(position_frame).tolist() == PUZZLE_3X5.pack(named_frame).tolist() == PACKED
    with pytest.raises(BoardError, match="'r2c0' precedes 'r0c1'"):
        PUZZLE_3X5.pack(position_frame[sorted(position_frame, key=lambda label: label[::-1])])
