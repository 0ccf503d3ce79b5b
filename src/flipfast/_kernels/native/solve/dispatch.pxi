# Selects the fastest two-state solver that supports the problem's bit width, nullity and total cost.

from flipfast._linalg.outputs import Output
from flipfast._linalg.chasing import RowChaser
from flipfast._linalg.elimination import Elimination


def make_bit_solver(problem):
    system = problem.system
    basis = problem.basis
    if problem.output is Output.MOVES and not basis:
        problem = problem._replace(output=Output.MASKS)
    if problem.has_closed_form and problem.output is Output.FLIPS:
        return ClosedFormSolver(problem)
    max_cost = sum(problem.bit_costs) if problem.bit_costs else system.bit_width
    has_linear_map = not isinstance(system, RowChaser)
    # VectorisedSolver needs len(basis) unused bits beside the images, which only an Elimination guarantees.
    fits_keys = has_linear_map and len(basis) <= MAX_LANE_NULLITY and (isinstance(system, Elimination) or not basis)
    fits_uint8 = max_cost < 255 and not (problem.bit_costs and problem.output is Output.MOVES)
    fits_int16 = max_cost < (1 << 15)
    if system.bit_width <= MAX_LANE_CELLS and fits_keys and fits_uint8:
        solver = VectorisedSolver(problem)
    elif system.bit_width <= MAX_MID_CELLS and len(basis) <= MAX_DIRECT_NULLITY and has_linear_map and fits_int16:
        solver = MidSizeSolver(problem)
    elif basis or problem.bit_costs:
        particular_solver = make_bit_solver(problem._replace(basis=(), output=Output.MASKS, bit_costs=None))
        return TransformSolver(problem, particular_solver)
    else:
        return ChasingSolver(problem) if isinstance(system, RowChaser) else EliminationSolver(problem)
    return TableSolver(problem, solver) if should_tabulate(problem, solver) else solver
