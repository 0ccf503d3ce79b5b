"""Builds the tables of each C kernel from a puzzle's matrix, and returns a function to time. The target is all off."""

from functools import partial
from itertools import count

import numpy as np

from .compiler import compile_kernel, get_c_type
from .rules import eliminate_matrix, enumerate_span, pack_words

L1_CACHE_BYTES = 2**15


def run_flips_kernel(kernel, dtype, boards):
    flips = np.empty(len(boards), dtype)
    kernel(boards, flips, len(boards))
    return flips


def build_lookup_solver(table, dtype=np.uint16):
    kernel = compile_kernel(
        "lookup", {"table": table}, BOARD_TYPE=get_c_type(dtype), FLIPS_TYPE=get_c_type(f"u{table.itemsize}")
    )

    return partial(run_flips_kernel, kernel, table.dtype)


def build_group_tables(rows, group_bits, mask_bytes):
    """Return the span of each group of `group_bits` consecutive `rows`, with entries of `mask_bytes` bytes."""
    rows = np.pad(rows, ((0, -len(rows) % group_bits), (0, 0)))
    return np.array(
        [pack_words(enumerate_span(group_rows), mask_bytes) for group_rows in np.split(rows, len(rows) // group_bits)]
    )


def build_packed_solver(matrix, output="FLIPS"):
    """Return a solver for packed boards of 17 to 64 cells. `output` is "FLIPS", "MASKS" (with flips) or "MOVES"."""
    cell_count = len(matrix)
    mask_bytes = 4 if len(matrix) <= 32 else 8
    press_matrix, check_matrix, quiet_patterns = eliminate_matrix(matrix[::-1, ::-1])  # Cell 0 is the highest bit.
    syndrome_bits = np.flatnonzero(~press_matrix.any(axis=0))[: check_matrix.shape[1]]
    press_matrix[:, syndrome_bits] = check_matrix
    group_count = next(
        group_count
        for group_count in count(1)
        if (group_count * mask_bytes) << -(-cell_count // group_count) <= L1_CACHE_BYTES
    )
    group_bits = -(-cell_count // group_count)
    word_dtype = f"u{mask_bytes}"
    tables = {
        "tables": build_group_tables(press_matrix, group_bits, mask_bytes),
        "quiet_patterns": pack_words(enumerate_span(quiet_patterns), mask_bytes),
    }
    constants = {
        "CELL_COUNT": cell_count,
        "GROUP_COUNT": group_count,
        "GROUP_BITS": group_bits,
        "NULLITY": len(quiet_patterns),
        "WORD_TYPE": get_c_type(word_dtype),
    }
    kernel = compile_kernel(
        "packed",
        tables,
        **constants,
        OUTPUT=output,
        SYNDROME_MASK=f"{sum(1 << bit for bit in syndrome_bits.tolist())}U",
    )

    def run_kernel(boards):
        flips = np.empty(len(boards), np.int8)
        masks = np.empty(len(boards) * (output != "FLIPS"), word_dtype)
        kernel(boards, flips, masks, len(boards))
        return {"FLIPS": flips, "MASKS": (flips, masks), "MOVES": masks}[output]

    return run_kernel


def build_cell_solver(matrix):
    """Return a solver for two-state boards of more than 64 cells, given as one byte per cell."""
    press_matrix, check_matrix, quiet_patterns = eliminate_matrix(matrix)
    word_count = -(-len(matrix) // 64)
    dtype = np.int8 if len(matrix) < 128 else np.int32
    mask_bytes = 8 << (word_count - 1).bit_length()
    tables = {
        "tables": build_group_tables(press_matrix, 8, mask_bytes),
        "syndrome_tables": build_group_tables(check_matrix, 8, 4),
        "inner_patterns": pack_words(enumerate_span(quiet_patterns[:8]), 8 * word_count).T,
        "outer_patterns": pack_words(quiet_patterns[8:], mask_bytes),
    }
    constants = {
        "CELL_COUNT": len(matrix),
        "NULLITY": len(quiet_patterns),
        "MASK_BYTES": mask_bytes,
        "FLIPS_TYPE": get_c_type(dtype),
    }
    kernel = compile_kernel("cells", tables, **constants)

    return partial(run_flips_kernel, kernel, dtype)


def build_multi_state_solver(matrix, states):
    """Return a solver for boards given as cells, with at most 32 solutions of at most 255 presses each."""
    press_matrix, check_matrix, quiet_patterns = eliminate_matrix(matrix, states)
    cell_count = len(matrix)
    rows = np.hstack([press_matrix, check_matrix])
    mask_bytes = 32 if rows.shape[1] <= 32 else 64
    group_length = max(group_length for group_length in range(8) if states**group_length <= 256)
    tables = np.zeros((-(-cell_count // group_length), 256, mask_bytes), np.uint8)
    for table, group_rows in zip(tables, np.split(rows, range(group_length, cell_count, group_length)), strict=True):
        table[: states**group_length, : rows.shape[1]] = enumerate_span(
            np.pad(group_rows, ((group_length - len(group_rows), 0), (0, 0))), states
        )
    patterns = np.resize(enumerate_span(quiet_patterns, states), (32, cell_count))
    press_counts = (patterns.T[:, None] + np.arange(states, dtype=np.uint8)[:, None]) % states
    dtype = np.int8 if cell_count * (states - 1) < 128 else np.int32
    multiplier = sum(
        (states**digit_index) << (8 * (group_length - 1 - digit_index)) for digit_index in range(group_length)
    )
    constants = {
        "CELL_COUNT": cell_count,
        "STATES": states,
        "GROUP_LENGTH": group_length,
        "CHECK_COUNT": check_matrix.shape[1],
        "MASK_BYTES": mask_bytes,
    }
    kernel = compile_kernel(
        "multi_state",
        {"tables": tables, "press_counts": press_counts},
        **constants,
        INDEX_MULTIPLIER=multiplier,
        FLIPS_TYPE=get_c_type(dtype),
    )

    return partial(run_flips_kernel, kernel, dtype)


def build_two_state_solver(matrix):
    return build_packed_solver(matrix) if len(matrix) <= 64 else build_cell_solver(matrix)


def build_mask_applier(side, dtype):
    """Return a function that applies one mask to each board. Its `boards` may be None for all-off boards."""
    kernel = compile_kernel("apply_masks", {}, SIDE=side, WORD_TYPE=get_c_type(dtype))

    def run_kernel(boards, masks):
        results = np.empty_like(masks)
        kernel(boards, masks, results, len(masks))
        return results

    return run_kernel


def build_distribution_counter(matrix, low_bits=7):
    press_matrix, _, quiet_patterns = eliminate_matrix(matrix)
    patterns = pack_words(enumerate_span(quiet_patterns[:, np.argsort(~press_matrix.any(axis=0))]), 8)
    low_counts = np.bitwise_count((patterns % 2**low_bits) ^ np.arange(2**low_bits, dtype=np.uint64))
    constants = {"NULLITY": len(quiet_patterns), "RANK": len(matrix) - len(quiet_patterns), "LOW_BITS": low_bits}
    kernel = compile_kernel(
        "distribution", {"low_counts": low_counts, "high_patterns": patterns >> low_bits}, **constants
    )

    def run_kernel():
        counts = np.zeros((8, 64), np.uint64)
        kernel(counts)
        return np.trim_zeros(counts.sum(axis=0))

    return run_kernel
