"""One policy for precision, and the tolerances that several modules must agree on.

The *precision* of some input is what its type cannot tell from zero, relative to a
row's length. It is read once, where the input enters, and ranks and codes use it.
`doubt` is larger: it is the error of numbers that were saved with eight digits.
Verdicts and the search for copies use that.
"""

import math
from typing import Any

import numpy as np

# A direction that unit float64 vectors reach by less than this, in root mean square, is
# round-off (a few times 1e-16) and not part of their span.
ROUND_OFF = 1e-13
# For float32, round-off is this many times the type's machine epsilon.
SHORT_FLOAT_BITS = 8
# For float16 that would be almost 1%, so there it is the error of a single rounding.
MAX_ROUND_OFF = 2.0**-11
# The largest relative error of a number rounded to eight significant digits.
EIGHTH_DIGIT = 5e-8
# Costs that differ by less than this share could swap places under such rounding.
TIE = 2 * EIGHTH_DIGIT

# A cosine this close to 1 differs from it in its last bits only.
LAST_BITS = 1e-15
# The round-off of a long sum. It is also added to denominators that could be zero.
NEGLIGIBLE = 1e-12
# Two solves that are this close count as equal: ten times the solver's own slack.
SOLVER_SLACK = 1e-9
# Values are rounded to these digits before sorting, so that position breaks a tie,
# and not a round-off that differs between machines.
ORDER_DIGITS = 10
# Up to this size, and down to its reciprocal, sums of squares stay within double range.
SAFE_SIZE = 1e140


def precision_of(*tables: Any) -> float:
    """The round-off of the least precise type in these arrays, frames or lists."""
    precision = ROUND_OFF
    for table in tables:
        typed: Any = table if hasattr(table, "shape") else np.asarray(table)
        dtypes = set(typed.dtypes) if hasattr(typed, "columns") else {typed.dtype}
        for dtype in dtypes:
            dtype = getattr(dtype, "subtype", dtype)  # that of a sparse column's values
            if getattr(dtype, "kind", None) == "f":
                eps = float(np.finfo(f"f{dtype.itemsize}").eps)
                precision = max(precision, min(SHORT_FLOAT_BITS * eps, MAX_ROUND_OFF))
    return precision


def doubt(n_features: int, precision: float = ROUND_OFF) -> float:
    """The error of a row with every entry off at the eighth digit, or the round-off."""
    return max(EIGHTH_DIGIT * math.sqrt(n_features), precision)


def member_tolerance(precision: float) -> float:
    """How far round-off may put a point from its subspace, whose basis errs as well."""
    return max(100 * ROUND_OFF, precision)


def row_error(precision: float) -> float:
    """The error of one stored unit row, without the safety factor of its precision."""
    return LAST_BITS if precision <= ROUND_OFF else precision / SHORT_FLOAT_BITS


def residual_noise(precision: float) -> tuple[float, float]:
    """(a, b) such that round-off alone leaves a residual of a + b * sum|code|."""
    return precision / 2, max(2 * LAST_BITS, row_error(precision))


def apart_from_one(value: float, style: str = ".4f") -> str:
    """Format a number, with more decimals if it would wrongly look like 1."""
    if float(format(value, style)) == 1 and abs(1 - value) > LAST_BITS:
        style = f".{1 + math.ceil(-math.log10(abs(1 - value)))}f"
    return format(value, style)
