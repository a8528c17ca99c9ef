"""How far a point can move before the mass rule changes its class.

Let V be the lasso's least cost, and V_t the same with the penalty of class k raised by
the share t and that of class j lowered by it. Wherever V_t > V, every code has more
mass on k than on j. Any code c of x, with residual r and cost P, and any vector ν that
meets the tilted problem's dual constraints, give

    V(x + z) ≤ P + ⟨r, z⟩ + |z|²/2,      V_t(x + z) ≥ ⟨ν, x + z⟩ - |ν|²/2.

Neither needs to be optimal, so an error of the solver can only shrink the radius.
Atoms of no class keep their penalty, like those of the other classes.
"""

from dataclasses import replace

import numpy as np

from .._utils.checks import Floats, Ints, Rows
from .._utils.linalg import blocks, products, row_size
from .._utils.running import one_thread, progress
from .._utils.tolerances import NEGLIGIBLE, ORDER_DIGITS, SOLVER_SLACK
from ..solver.coder import Coder
from .rules import Labelled

# The shares t to try. Any is sound. The first are usually the best, and a good
# radius found early lets other rivals be skipped.
TILTS = np.array([0.18, 0.27, 0.1, 0.4, 0.05, 0.55, 0.025])
# Rows are cut into blocks as if they were this wide, so that the progress bar moves.
LEAST_WIDTH = 8000


@one_thread()
def certify_rows(
    X: Rows, coder: Coder, labelled: Labelled, alpha: float, n_threads: int
) -> Floats:
    """For each unit row, the length of step that leaves its class as it is.

    The coder's atoms are the labelled ones, and then perhaps some of no class.
    """
    radii, n, n_atoms = np.zeros(X.shape[0]), labelled.n_classes, coder.atoms.shape[0]
    owners = np.append(labelled.owners, np.full(n_atoms - len(labelled.owners), n))
    every = Labelled(coder.atoms, owners, n + 1)  # The last class is "none".
    width = max(n_atoms, n, row_size(coder.atoms), LEAST_WIDTH)
    for block in progress(blocks(len(radii), width), "Certifying"):
        radii[block] = _radii(X[block], coder, every, alpha, n_threads)
    # These are distances between unit vectors. Convert them to steps before scaling.
    return radii * np.sqrt(1 - radii**2 / 4)


def _radii(
    X: Rows, coder: Coder, every: Labelled, alpha: float, n_threads: int
) -> Floats:
    """Try the tilts on the rival that limits each row's radius, until none is left."""
    points = coder.prepare(X)
    X, atoms, owners = points.rows, every.atoms, every.owners  # in the coder's columns
    codes = coder.lasso(points, alpha, n_threads)
    shares, mass = every.shares(codes), abs(codes).sum(axis=1)
    winners, misses = shares[:, :-1].argmax(axis=1), X - codes @ atoms
    squares = products(misses, misses)
    # The slack covers the round-off of these sums, and the solver's at the moved point.
    costs = squares / 2 + alpha * mass + SOLVER_SLACK * (1 + mass)
    threats = (shares + every.peaks(misses)).round(ORDER_DIGITS)
    radii = np.where(np.arange(every.n_classes) == winners[:, None], np.inf, 0.0)
    radii[:, -1] = np.inf  # "None" is no rival.
    tries, rows = np.zeros(radii.shape, np.intp), np.flatnonzero(shares[:, :-1].any(1))
    while True:
        worst = radii[rows] == radii[rows].min(axis=1, keepdims=True)
        rivals = np.where(worst, threats[rows], -1).argmax(axis=1)
        going = tries[rows, rivals] < len(TILTS)
        rows, rivals = rows[going], rivals[going]
        if not rows.size:
            return radii.min(axis=1)
        tasks = np.column_stack([winners[rows], rivals, tries[rows, rivals]])
        tries[rows, rivals] += 1
        kinds, which = np.unique(tasks, axis=0, return_inverse=True)
        sides = 1.0 * (owners == kinds[:, :1]) - (owners == kinds[:, 1:2])
        some = replace(points[rows], which=which.ravel(), start=codes[rows])
        tilted = coder.lasso(some, alpha, n_threads, 1 + TILTS[kinds[:, 2:]] * sides)
        duals = X[rows] - tilted @ atoms
        peaks = every.peaks(duals) + NEGLIGIBLE
        s = _feasible_scales(peaks / alpha, winners[rows])
        size, on_x, on_miss = (
            products(duals, other)[:, None] for other in (duals, X[rows], misses[rows])
        )
        gap = np.maximum(s * on_x - s**2 * size / 2 - costs[rows, None], 0)
        slope = s**2 * size - 2 * s * on_miss + squares[rows, None] + NEGLIGIBLE
        # The positive root of gap - |sν - r| R - R²/2.
        found = 2 * gap / (np.sqrt(slope + 2 * gap) + np.sqrt(slope))
        radii[rows] = np.maximum(radii[rows], found)


def _feasible_scales(peaks: Floats, winners: Ints) -> Floats:
    """For each rival, a factor that makes ν dual feasible for some tilt against it.

    ``peaks`` holds ν's largest product with each class, over alpha. The winner's may be
    1 + t if the rival's is 1 - t, and the rest 1. So one solve bounds every rival.
    """
    own = np.arange(peaks.shape[1]) == winners[:, None]
    foreign = np.where(own, 1, peaks).max(axis=1, keepdims=True)
    return 1 / np.maximum(foreign, (peaks[own][:, None] + peaks) / 2)
