"""Rows that repeat one another, up to sign and rounding."""

import numpy as np
from scipy.spatial import KDTree

from .checks import Floats, Ints, Rows
from .linalg import products, random_directions
from .tolerances import ROUND_OFF, doubt

# Only rows that agree along this many random directions are compared in full.
N_KEYS = 6
# Where subspaces are sought, this many copies of a row count as one row. A few copies
# are an accident of sampling, but many are evidence of a line.
COPIES_PER_ROW = 4


def find_originals(X: Rows, precision: float = ROUND_OFF) -> Ints:
    """For each unit row, the first row that it copies, up to sign and rounding."""
    X = X if isinstance(X, np.ndarray) else X[:, np.unique(X.indices)]
    reach = 2 * doubt(X.shape[1], precision)  # Both rows may have been rounded.
    keys = abs(X @ random_directions(N_KEYS, X.shape[1], np.random.default_rng(0)).T)
    tree, originals = KDTree(keys), np.full(len(keys), -1)
    # Equal keys share one leaf of the tree, so a search from each would be quadratic.
    distinct, places = np.unique(keys, axis=0, return_inverse=True)
    crowds = tree.query_ball_point(distinct, reach, p=np.inf, return_length=True)
    for row in np.flatnonzero(crowds[places.ravel()] > 1):
        if originals[row] < 0:
            near = np.array(tree.query_ball_point(keys[row], reach, p=np.inf))
            near = near[originals[near] < 0]
            rows, first = X[near], X[np.full(len(near), row)]
            apart, opposite = (products(d, d) for d in (rows - first, rows + first))
            originals[near[np.minimum(apart, opposite) <= reach**2]] = row
    return np.where(originals < 0, np.arange(len(keys)), originals)


def thin_copies(units: Floats, precision: float) -> Ints:
    """The positions of the rows to keep, so that copies do not pass for a subspace."""
    first, counts = np.unique(find_originals(units, precision), return_counts=True)
    return np.repeat(first, np.maximum(1, counts // COPIES_PER_ROW))
