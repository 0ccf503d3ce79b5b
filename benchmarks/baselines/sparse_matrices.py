"""Large puzzle matrices in CSR format, with a row for each button and a column for each cell."""

import numpy as np
from scipy import sparse

NOISE_PARAMETERS = (
    "after_clifford_depolarization",
    "after_reset_flip_probability",
    "before_measure_flip_probability",
    "before_round_data_depolarization",
)


def build_band(row_count, col_count, offsets):
    return sparse.diags_array([1] * len(offsets), offsets=offsets, shape=(row_count, col_count), dtype=int)


def build_square_toggle(side):
    line = build_band(side, side, [-1, 0, 1])
    return sparse.kron(line, line, format="csr")


def build_cross_toggle(side):
    return sparse.kronsum(build_band(side, side, [-1, 0, 1]), build_band(side, side, [-1, 1]), format="csr")


def build_dominoes(side):
    """Return the matrix with a button for each pair of adjacent cells of a `side`×`side` grid."""
    identity = build_band(side, side, [0])
    pairs = build_band(side - 1, side, [0, 1])
    return sparse.vstack([sparse.kron(identity, pairs, format="csr"), sparse.kron(pairs, identity, format="csr")])


def build_ternary_tree(node_count):
    """Return the matrix in which a button changes its own node, its parent and its three children."""
    children = np.arange(1, node_count)
    edges = sparse.csr_array((np.ones_like(children), (children, (children - 1) // 3)), (node_count, node_count))
    return edges + edges.T + build_band(node_count, node_count, [0])


def build_surface_circuit(distance, noise_rate):
    """Return the matrix of a surface-code memory, whose buttons are errors and cells detectors, and the error rates."""
    import stim

    noise = dict.fromkeys(NOISE_PARAMETERS, noise_rate)
    circuit = stim.Circuit.generated("surface_code:rotated_memory_z", distance=distance, rounds=distance, **noise)
    errors = [item for item in circuit.detector_error_model(flatten_loops=True) if item.type == "error"]
    matrix = sparse.lil_array((len(errors), circuit.num_detectors), dtype=int)
    for button, error in enumerate(errors):
        matrix[button, [target.val for target in error.targets_copy() if target.is_relative_detector_id()]] = 1
    return matrix.tocsr(), np.concatenate([error.args_copy() for error in errors])
