import re

import pytest
from hypothesis import HealthCheck, settings

from flipfast import FLIP_GAME, Puzzle, _kernels
from flipfast._solver import make_solver

CI_MARKERS = {"core", "io", "oldest", "threads", "wheel"}
# Matches "a", "a or b" and "(a or b) and not c". Every test that such an expression selects has marker a or b.
MARKER_UNION = re.compile(r"(\w+|\(\w+(?: or \w+)*\))(?: and not \w+)*|\w+(?: or \w+)+")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--backends", help="comma-separated names, or 'native' for all but python (default: all available)"
    )


def pytest_ignore_collect(collection_path, config):
    """Ignore a test file with none of the selected `CI_MARKERS`, because its dependencies may not be installed."""
    match = MARKER_UNION.fullmatch(config.getoption("markexpr"))
    if not match or not collection_path.match("test_*.py"):
        return None
    selected_markers = set(re.findall(r"\w+", match[1] or match[0])) - {"or"}
    file_markers = set(re.findall(r"\bmark\.(\w+)", collection_path.read_text(encoding="utf-8")))
    if selected_markers <= CI_MARKERS and selected_markers.isdisjoint(file_markers):
        return True
    return None  # False would override --ignore.


def pytest_generate_tests(metafunc):
    if "kernels" in metafunc.fixturenames:
        backends_option = metafunc.config.getoption("backends")
        backend_names = _kernels.list_backends()
        if backends_option == "native":
            backend_names = backend_names[:-1] or backend_names
        elif backends_option:
            backend_names = backends_option.split(",")
        # Coverage tracing would triple the run time of the python backend.
        backends = [pytest.param(name, marks=[pytest.mark.no_cover] * (name == "python")) for name in backend_names]
        metafunc.parametrize("kernels", backends, indirect=True, scope="session")


@pytest.fixture(scope="session")
def kernels(request):
    """Return each backend module that --backends selects."""
    return _kernels.load_backend(request.param)


@pytest.fixture(scope="session")
def bind_backend(kernels):
    """Return a function that copies a puzzle onto the backend `kernels`, with optional methods and changed rules."""

    def copy_puzzle(puzzle, methods=None, **changed_rules):
        copy = Puzzle.__new__(Puzzle)
        vars(copy)["_solver"] = make_solver(puzzle._solver.rules._replace(**changed_rules), kernels, methods)
        return copy

    return copy_puzzle


@pytest.fixture
def require_native_backend(kernels):
    if not kernels.RELEASES_GIL:
        pytest.skip("the fallback would take many minutes")


@pytest.fixture(scope="session")
def flip_game(bind_backend):
    return bind_backend(FLIP_GAME)


@pytest.fixture
def use_small_blocks(monkeypatch):
    """Reduce `BLOCK_BYTES` so that a few hundred boards span several blocks."""
    monkeypatch.setattr("flipfast._io.columns.BLOCK_BYTES", 1100)
