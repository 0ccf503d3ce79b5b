"""Timing: verifies that results agree, then takes the minimum of several interleaved runs."""

from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

import numpy as np

SECONDS_PER_CASE = 0.4
SMALL_BOARD_COUNT = 100
REPEAT_COUNT = 10


def is_equal(subject, baseline):
    if isinstance(baseline, tuple):
        return all(np.array_equal(*pair) for pair in zip(subject, baseline, strict=True))
    return np.array_equal(subject, baseline)


class Case(NamedTuple):
    name: str
    board_count: int
    subject: Callable
    baseline: Callable | None = None
    baseline_name: str = ""
    memory_bound: Callable | None = None
    small_call: Callable | None = None  # `subject` on SMALL_BOARD_COUNT boards.
    check_agreement: Callable = is_equal
    peak_bytes: int | None = None
    baseline_board_count: int | None = None  # A slow baseline runs on this many boards, and its time is scaled.


class Result(NamedTuple):
    name: str
    board_count: int
    baseline_name: str
    peak_bytes: int | None
    small_call_seconds: float | None
    subject_seconds: float
    baseline_seconds: float | None
    memory_bound_seconds: float | None


def make_memory_bound(input_bytes, output_bytes):
    """Return a function that reads `input_bytes` once and fills a new array of `output_bytes`."""
    source = np.ones(max(input_bytes // 8, 1), np.uint64)
    return lambda: (np.bitwise_or.reduce(source), np.empty(output_bytes, np.uint8).fill(1))


def time_call(call):
    start_time = perf_counter()
    result = call()
    return perf_counter() - start_time, result


def measure_min_times(calls, seconds, check_results=lambda results: None):
    """Return the minimum time of each of `calls` over `seconds`, extended up to fivefold to complete three rounds."""
    start_time = perf_counter()
    min_times, results = zip(*map(time_call, calls), strict=True)
    check_seconds, _ = time_call(lambda results=results: check_results(results))
    del results
    round_count = 1
    while perf_counter() - start_time - check_seconds < (5 * seconds if round_count < 3 else seconds):
        min_times = [min(min_time, time_call(call)[0]) for min_time, call in zip(min_times, calls, strict=True)]
        round_count += 1
    return min_times


def time_small_call(call):
    """Return the seconds per `call`, repeating it because reading the clock takes as long as the fastest calls."""
    [seconds] = measure_min_times([lambda: [call() for _ in range(REPEAT_COUNT)]], SECONDS_PER_CASE / 10)
    return seconds / REPEAT_COUNT


def measure_case(case):
    def check_results(results):
        if case.baseline and not case.check_agreement(*results[:2]):
            raise AssertionError(f"{case.name}: the results of flipfast and the baseline differ")

    calls = case.subject, case.baseline, case.memory_bound
    defined_calls = list(filter(None, calls))
    min_times = measure_min_times(defined_calls, SECONDS_PER_CASE, check_results)
    subject, baseline, memory_bound = map(dict(zip(defined_calls, min_times, strict=True)).get, calls)
    baseline = baseline and baseline * case.board_count / (case.baseline_board_count or case.board_count)
    return Result(
        case.name,
        case.board_count,
        case.baseline_name,
        case.peak_bytes,
        case.small_call and time_small_call(case.small_call),
        subject,
        baseline,
        memory_bound,
    )
