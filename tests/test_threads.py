import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest

import flipfast
from flipfast._threads import run_in_threads

from oracle.flip_game import draw_flip_game_boards, tabulate_flip_game
from processes import press_ctrl_c, run_python, start_process

pytestmark = pytest.mark.threads

IMPORT_THREAD_COUNT = "from flipfast._threads import get_default_thread_count\n"
EXPECTED_FLIPS, EXPECTED_MASKS = tabulate_flip_game()


def test_solve_many_is_thread_safe_on_first_use(bind_backend, use_small_blocks):
    puzzle = bind_backend(flipfast.FLIP_GAME)
    barrier = threading.Barrier(8)

    def run_task(seed):
        boards = draw_flip_game_boards(2000, seed)
        texts = [format(board, "016b") for board in boards]
        barrier.wait()
        flips, masks = puzzle.solve_many(texts, threads=3)
        return (
            (flips == EXPECTED_FLIPS[boards]).all()
            and (masks == EXPECTED_MASKS[boards]).all()
            and puzzle.min_flips(0x9D98) == 4
        )

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(run_task, range(8)))


def count_solvable_boards(puzzle):
    return int((puzzle.min_flips_many(np.arange(2**16).repeat(40), threads=2) >= 0).sum())


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_min_flips_many_runs_in_worker_processes(method):
    assert count_solvable_boards(flipfast.FLIP_GAME) == 4096 * 40
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(count_solvable_boards, [flipfast.FLIP_GAME] * 4).get(timeout=120) == [4096 * 40] * 4


def test_run_in_threads_raises_error_of_earliest_task():
    later_task_failed = threading.Event()

    def run_task(task):
        if task == 0:
            assert later_task_failed.wait(60)
        later_task_failed.set()
        raise ValueError(task)

    with pytest.raises(ValueError, match=r"^0$"):
        run_in_threads(run_task, range(10), 3)


@pytest.mark.parametrize(("setting", "expected"), [("1", 1), ("2,4", 2), ("9999", 5), ("", 5), ("many", 5), ("0", 5)])
def test_default_thread_count_follows_environment(setting, expected):
    assert (
        run_python(
            IMPORT_THREAD_COUNT + "print(get_default_thread_count())", PYTHON_CPU_COUNT="5", OMP_NUM_THREADS=setting
        ).stdout
        == f"{expected}\n"
    )


@pytest.mark.skipif(not find_spec("distributed"), reason="needs Dask's distributed scheduler")
def test_default_thread_count_is_one_only_in_dask_workers():
    program = """
import os; del os.environ["OMP_NUM_THREADS"]
from distributed import Client
with Client(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
    print(get_default_thread_count(), client.submit(get_default_thread_count).result())
"""
    assert run_python(IMPORT_THREAD_COUNT + program, PYTHON_CPU_COUNT="5", OMP_NUM_THREADS="").stdout == "5 1\n"


def test_solve_many_starts_no_thread_for_small_input():
    program = "import threading, flipfast; threading.Thread = None; print(len(flipfast.solve_many([0] * 9999).mask))"
    assert run_python(program).stdout == "9999\n"


@pytest.mark.parametrize(
    "call",
    [
        "Puzzle(123, 123, target='on', max_nullity=50).solve(0)",
        "Puzzle.from_matrix(np.random.default_rng(0).random((450, 400)) < 0.5, target='on', max_nullity=50).solve(0)",
        "Puzzle(62, 62, target='on').min_flips_many(np.zeros(10**6, int))",
        "Puzzle(19, 19, target='on').min_flips_many(np.zeros(10**8, np.uint8))",
        "p = Puzzle(12, 60, target='off', toggle='square'); p.solve_many(np.tile(p.random(1), (10**6, 1, 1)))",
        "p = Puzzle(39, 39, target='off', states=4, max_nullity=50); p.solve(p.apply(0, buttons=range(0, 1521, 9)))",
    ],
)
def test_ctrl_c_interrupts_long_call(call, kernels):
    program = f"""
import threading, numpy as np
from flipfast import Puzzle
threading.Timer(0.3, lambda: print(flush=True)).start()
{call}
"""
    with start_process(
        [sys.executable, "-c", program], FLIPFAST_BACKEND=kernels.__name__.rpartition(".")[2]
    ) as process:
        process.stdout.readline()
        press_ctrl_c(process)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]


@pytest.mark.skipif(getattr(sys, "_is_gil_enabled", lambda: True)(), reason="needs a Python without the GIL")
@pytest.mark.parametrize(("states", "puzzle_count", "call_count"), [(2, 10, 20_000), (3, 300, 100)])
def test_solve_is_thread_safe_without_gil(kernels, states, puzzle_count, call_count):
    program = f"""
import threading
from concurrent.futures import ThreadPoolExecutor
from flipfast import Puzzle
def solve_repeatedly(puzzle):
    barrier.wait()
    return {{puzzle.solve(board).mask for board in ["000000001", 1] * {call_count}}}
barrier = threading.Barrier(4)
with ThreadPoolExecutor(4) as pool:
    puzzles = (Puzzle(3, 3, states={states}, target="off") for _ in range({puzzle_count}))
    print(*set.union(*(masks for puzzle in puzzles for masks in pool.map(solve_repeatedly, [puzzle] * 4))))
"""
    expected = flipfast.Puzzle(3, 3, states=states, target="off").solve(1).mask
    assert run_python(program, FLIPFAST_BACKEND=kernels.__name__.rpartition(".")[2]).stdout == f"{expected}\n"
