"""The echelon form of patterns modulo `states`, for the methods that fix one button's digit at a time.

The lead of a row is the pair (first nonzero column, gcd of that digit and `states`). The rows of the form have distinct
leads. Each row has a prime radix, and every combination of the patterns has exactly one representation with
coefficients below the radices. For example, a pattern of order 4 becomes two rows of radix 2.
"""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .modular import add_mod, compute_multiples


class EchelonForm(NamedTuple):
    rows: Array
    pivot_columns: list[int]  # In ascending order.
    radices: list[int]


def compute_echelon_form(patterns: Array, states: int, should_keep_ends: bool = False) -> EchelonForm:
    """Return the echelon form of `patterns`, each of which must have a prime power as its order.

    Of the rows that share a lead, each is reduced by the next shorter one. That cancels a long common prefix at once,
    whereas a single pivot would take a pass for each column of the prefix. With `should_keep_ends`, `patterns` must be
    an echelon form with its columns reversed, and the last nonzero column of each row is preserved.
    """
    rows = patterns.copy()
    column_count = patterns.shape[1]
    products = compute_multiples(np.arange(states), states, states)
    leads = _compute_leads(rows, states)
    pivot_rows = []
    pivot_columns = []
    radices = []
    while (lead := int(leads.min())) < column_count * states:
        row_indices = np.flatnonzero(leads == lead)
        if len(row_indices) > 1 and not should_keep_ends:
            trailing_zero_counts = (rows[row_indices] != 0)[:, ::-1].argmax(axis=1)
            row_indices = row_indices[trailing_zero_counts.argsort(kind="stable")]
        column, divisor = divmod(lead, states)
        radix = next(prime for prime in range(2, states + 1) if states // divisor % prime == 0)
        group = rows[row_indices]
        pivot_rows.append(group[-1].copy())
        pivot_columns.append(column)
        radices.append(radix)
        if states == 2:
            group[:-1] ^= group[1:]
        else:
            factors = (add_mod(group[:-1, column, None], products[group[1:, column]], states) == 0).argmax(axis=1)
            group[:-1] = add_mod(group[:-1], products[factors[:, None], group[1:]], states)
        group[-1] = 0 if should_keep_ends or radix == states else products[radix].take(group[-1])
        rows[row_indices] = group
        leads[row_indices] = _compute_leads(group, states)
    return EchelonForm(np.array(pivot_rows), pivot_columns, radices)


def _compute_leads(rows: Array, states: int) -> Array:
    """Return each row's lead as `column * states + gcd`. A zero row gets a value above every lead."""
    first_columns = (rows != 0).argmax(axis=1)
    digits = rows[np.arange(len(rows)), first_columns]
    return np.asarray(np.where(digits, first_columns * states + np.gcd(digits, states), rows.shape[1] * states))
