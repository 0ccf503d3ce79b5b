"""Checks that each backend implements the protocols of _kernels/interface.py, with the same parameter names."""

import inspect

import numpy as np
import pytest

from flipfast import Puzzle
from flipfast._decoding.methods.quarters_planner import split_quarters
from flipfast._decoding.methods.sweep_planner import make_trellis
from flipfast._kernels import interface
from flipfast._linalg.costs import Costs
from flipfast._linalg.elimination import BitProblem
from flipfast._linalg.outputs import Output

pytestmark = pytest.mark.core


def get_member_names(protocol):
    functions = {name for name, _ in inspect.getmembers(protocol, inspect.isfunction) if name[0] != "_"}
    return functions | set(protocol.__annotations__)


def get_parameter_names(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def assert_conforms(implementation, protocol):
    assert get_member_names(protocol)
    for name in get_member_names(protocol):
        member = getattr(implementation, name)
        # A compiled class has no signature, so `test_backend_factories_match_protocols` calls it by keyword instead.
        if inspect.isroutine(member):
            assert get_parameter_names(member) == get_parameter_names(getattr(protocol, name)), name


def test_backend_module_matches_protocol(kernels):
    assert_conforms(kernels, interface.Backend)
    if not kernels.RELEASES_GIL:
        assert set(kernels.__all__) | {"__name__", "RELEASES_GIL"} == get_member_names(interface.Backend)


@pytest.mark.parametrize("side", [4, 9, 16, 19, 30])
def test_backend_factories_match_protocols(kernels, bind_backend, side):
    solver = bind_backend(Puzzle(side, side, target="off"))._solver
    grid = solver.grid
    width = solver.codec.width
    basis = solver.basis
    arguments = {
        "grid": grid,
        "width": width,
        "button_count": 8 * width,
        "result_size": width,
        "cell_count": grid.cell_count,
        "template": grid.make_cell_template(),
        "boards": np.zeros(width, np.uint8),
        "rejected": None,
        "problem": BitProblem(solver.system, 0, basis, Output.MASKS, solver.flips_itemsize),
        "costs": Costs(3),
        "bit_costs": None,
        "trellis": make_trellis(np.ones((1, 2), np.uint8), [0, 1], Costs()),
        "basis": basis,
        "states": 3,
        "permutations": np.zeros((1, 1), np.int32),
        "digit_map": None,
        "equations": None,
        "patterns": np.zeros((1, 4), np.uint8),
        "flips_itemsize": 1,
        "row_count": side,
        "col_count": side,
        "preferred_buttons": 0,
        "pair": split_quarters(basis, side, side).pairs[0],
        "is_swapped": False,
        "output": Output.MASKS,
        "matrix": solver.rules.build_sparse_matrix(),
        "units": [1, 1, 2],
        "prefers_short_rows": True,
        "max_operations": 1,
        "check_interrupt": lambda: None,
    }
    arguments["system"] = kernels.SparseSystem(arguments["matrix"], arguments["costs"])
    factory_count = 0
    source = solver.codec.make_source(arguments["boards"])
    for name, factory in inspect.getmembers(interface.Backend, inspect.isfunction):
        protocol = factory.__annotations__.get("return")
        if getattr(protocol, "__module__", None) == interface.__name__ and name != "wrap_one_board":
            # From Python 3.14, the annotation resolves to the factory if the factory has the name of the protocol.
            protocol = getattr(interface, protocol.__name__)
            factory_arguments = arguments | (
                {"boards": source, "others": source, "press_kernel": solver.press_kernel}
                if name == "combine_sources"
                else {}
            )
            assert_conforms(
                getattr(kernels, name)(**{key: factory_arguments[key] for key in get_parameter_names(factory)}),
                protocol,
            )
            factory_count += 1
    assert factory_count >= 7
