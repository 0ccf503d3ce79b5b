"""Fallback kernels in Python and NumPy. The files follow the layout of ../native.

NumPy is imported inside the functions that use it, so that solving one board avoids its import time.
"""

from .base import make_fast_path, make_packed_source
from .canonicalize import Canonicalizer
from .classic import backtrack, chase_rows, enumerate_masks
from .draw import draw_random_bits
from .press_lists import list_buttons, pack_presses
from .read import BitParser, DigitParser, IntegerReader, NullParser
from .search import QuarterJoin, WalshTransform, make_information_set, relax_table
from .solve import CrossPresser, DigitSolver, combine_sources, make_bit_solver, wrap_one_board
from .sparse import SparseEchelon, SparseSearch, SparseSystem
from .sweep import SweepKernel
from .write import BitsToCells, CopyKernel, DigitsToNumbers, format_digits, join_fragments

RELEASES_GIL = False  # These kernels hold the GIL for most of their time.

__all__ = [
    "BitParser",
    "BitsToCells",
    "Canonicalizer",
    "CopyKernel",
    "CrossPresser",
    "DigitParser",
    "DigitSolver",
    "DigitsToNumbers",
    "IntegerReader",
    "NullParser",
    "QuarterJoin",
    "SparseEchelon",
    "SparseSearch",
    "SparseSystem",
    "SweepKernel",
    "WalshTransform",
    "backtrack",
    "chase_rows",
    "combine_sources",
    "draw_random_bits",
    "enumerate_masks",
    "format_digits",
    "join_fragments",
    "list_buttons",
    "make_bit_solver",
    "make_fast_path",
    "make_information_set",
    "make_packed_source",
    "pack_presses",
    "relax_table",
    "wrap_one_board",
]
