"""Uniform sampling of the masks that have a given total cost, by dynamic programming instead of rejection.

Entry c of a button's *prefix table* counts the masks of the preceding buttons that cost c. The counts overflow a float,
so the tables hold their logarithms. Digits are drawn from the last button to the first. The probability of a digit is
proportional to the table's count for the cost that remains after that digit.
"""

from collections.abc import Iterator

import numpy as np

from .._types import Array


def draw_exact_cost(
    button_costs: Array, press_counts: list[int], total_cost: int, count: int, rng: np.random.Generator
) -> "Array | None":
    """Return `count` uniformly drawn rows of digits that cost `total_cost`, or None if there is no such row.

    Digit d of button b costs `press_counts[d] * button_costs[b]`.
    """
    order = button_costs.argsort(kind="stable")  # With the cheapest buttons first, the tables stay short.
    digits = np.empty((count, len(button_costs)), np.uint8)
    remaining_costs = np.full(count, total_cost)
    tables = _iter_prefix_tables(np.zeros(1), np.outer(button_costs[order], press_counts), total_cost)
    for button, table in zip(order[::-1], tables, strict=True):
        prefix_costs = remaining_costs[:, None] - button_costs[button] * np.array(press_counts)
        is_in_range = (prefix_costs >= 0) & (prefix_costs < len(table))
        log_counts = np.where(is_in_range, table.take(prefix_costs, mode="clip"), -np.inf)
        max_log_counts = log_counts.max(axis=1, keepdims=True)
        if np.isinf(max_log_counts).any():
            return None
        thresholds = np.exp(log_counts - max_log_counts).cumsum(axis=1)
        drawn_digits = (thresholds <= rng.random((count, 1)) * thresholds[:, -1:]).sum(axis=1)
        digits[:, button] = drawn_digits
        remaining_costs = prefix_costs[np.arange(count), drawn_digits]
    return digits


def _iter_prefix_tables(table: Array, digit_costs: Array, total_cost: int) -> Iterator[Array]:
    """Yield the prefix table of each row of `digit_costs`, in reverse order. `table` is that of row 0.

    The recursion recomputes tables, so that only O(log(len(digit_costs))) of them are in memory.
    """
    if len(digit_costs) == 1:
        yield table
        return
    middle_index = len(digit_costs) // 2
    middle_table = table
    for costs in digit_costs[:middle_index].tolist():
        middle_table = _add_button(middle_table, costs, total_cost)
    yield from _iter_prefix_tables(middle_table, digit_costs[middle_index:], total_cost)
    yield from _iter_prefix_tables(table, digit_costs[:middle_index], total_cost)


def _add_button(table: Array, costs: list[int], total_cost: int) -> Array:
    """Return `table` extended by a button whose digit d costs `costs[d]`. Omit entries above `total_cost`."""
    result = np.full(min(len(table) + max(costs), total_cost + 1), -np.inf)
    for cost in costs:
        result_slice = result[cost : cost + len(table)]
        np.logaddexp(result_slice, table[: len(result_slice)], out=result_slice)
    return result
