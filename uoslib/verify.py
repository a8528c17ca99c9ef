"""Section II: the subspace detection property (SDP), and the hyperplane that it gives.

A dictionary *detects* a point of a subspace if the point's code uses only atoms of that
subspace: the paper's Property 1. Weights of ±1 then separate the classes' codes.
"""

from dataclasses import dataclass
from itertools import compress, product

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import betaincinv

from ._membership import locate_atoms, without_doubtful_digits
from ._utils.checks import Floats, Seed, as_count, as_labels, as_table, check_choice
from ._utils.linalg import span, unit_rows
from ._utils.tolerances import doubt
from .codes import MAX_SUPPORTS, l0_code, l1_code
from .solver.margin import widest_margin
from .subspaces import UnionLike, UnionOfSubspaces, as_union, meet
from .tower import TowerDictionary


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """What `estimate_sdp` found.

    Attributes
    ----------
    n_points, n_failures : int
    failure_rate : float
    interval : (float, float)
        The exact (Clopper-Pearson) two-sided 95% interval for the rate.
    failing_point : ndarray of shape (n_features,), or None
    """

    n_points: int
    n_failures: int
    failure_rate: float
    interval: tuple[float, float]
    failing_point: Floats | None

    def __repr__(self) -> str:
        return (
            f"{self.n_failures:,} of {self.n_points:,} sampled points use a foreign "
            f"atom (95% interval: {self.interval[0]:.2g} to {self.interval[1]:.2g})"
        )

    def __bool__(self) -> bool:
        raise TypeError("An estimate is not true or false. Test .n_failures == 0.")


def estimate_sdp(
    atoms: ArrayLike | TowerDictionary,
    union: UnionLike,
    *,
    norm: str = "l1",
    n_per_subspace: int = 1000,
    max_supports: int = MAX_SUPPORTS,
    rng: Seed = None,
) -> Estimate:
    """Count the random points whose code uses an atom from outside their subspace.

    A sample can miss a small failing region, and sees one minimiser of a tie. For a
    verdict on every point, use `certify_l1_sdp`. Inputs are trusted to eight digits,
    so their rounding neither makes a failure nor hides one.

    Parameters
    ----------
    atoms : array-like of shape (n_atoms, n_features), or TowerDictionary
        Each must lie in a subspace, and together they must span the subspaces. With a
        tower, each point's ℓ₁ code is certified as optimal, in floating point.
    union : UnionOfSubspaces
    norm : {"l1", "l0"}
    n_per_subspace : int
        Points drawn uniformly from each subspace's unit sphere.
    max_supports : int
        The budget of `l0_code`.
    rng : seed or Generator, optional

    Examples
    --------
    >>> import uoslib as uos
    >>> uos.estimate_sdp([[1, 0], [3, 4]], [[[1, 0]], [[3, 4]]], rng=0)
    0 of 2,000 sampled points use a foreign atom (95% interval: 0 to 0.0018)
    """
    check_choice(norm, "norm", ("l1", "l0"))
    union, n = as_union(union), as_count(n_per_subspace, "n_per_subspace")
    if isinstance(atoms, TowerDictionary) and norm == "l1":
        X, homes = union.sample(n, rng=rng)
        inside, mass = match_subspaces(atoms, union), sparse.coo_array(atoms.masses(X))
        tolerance = doubt(X.shape[1], union._precision)
    else:
        listed = atoms.toarray() if isinstance(atoms, TowerDictionary) else atoms
        reading = without_doubtful_digits(locate_atoms(listed, union))
        rows, union, inside, tolerance = reading
        X, homes = union.sample(n, rng=rng)
        mass = _masses(X, rows, tolerance, norm, max_supports).tocoo()
    # Column j of mass is an atom, or a whole tower. inside[j] marks its subspaces.
    foreign = ~inside[mass.col, homes[mass.row]]
    failed = np.unique(mass.row[foreign & (mass.data > tolerance)])
    k, n = len(failed), len(X)
    low = betaincinv(k, n - k + 1, 0.025) if k else 0
    high = betaincinv(k + 1, n - k, 0.975) if k < n else 1
    point = X[failed[0]].copy() if failed.size else None
    return Estimate(n, k, k / n, (float(low), float(high)), point)


def _masses(
    X: Floats, atoms: Floats, tolerance: float, norm: str, max_supports: int
) -> sparse.csr_array:
    """The length that each atom adds to each point."""
    units, lengths = unit_rows(atoms)
    firm = span(units, tolerance)[0]
    spanned = np.abs(X - X @ firm.T @ firm).max() < np.sqrt(tolerance)
    if spanned and len(firm) < len(span(units)[0]):  # Drop what only rounding added.
        X, atoms = X @ firm.T, atoms @ firm.T
    if norm == "l0":
        return abs(l0_code(X, atoms, max_supports=max_supports)) * lengths
    return abs(l1_code(X, atoms)) * lengths


def match_subspaces(tower: TowerDictionary, union: UnionOfSubspaces) -> np.ndarray:
    """Mark which of the union's subspaces each of the tower's is."""
    same = np.array([union.contains(own.basis).all(axis=0) for own in tower.union])
    same &= np.equal.outer([s.dim for s in tower.union], [s.dim for s in union])
    if not (same.any(axis=0).all() and same.any(axis=1).all()):
        raise ValueError("The tower was built for other subspaces. Pass tower.union.")
    return same


def paper_hyperplane(
    atoms: ArrayLike, union: UnionLike, classes: ArrayLike
) -> tuple[Floats, float]:
    """The paper's classifier (w, b), which needs no training.

    A point gets the class that sorts first when ``split_signs(code) @ w <= b``.
    That is the paper's rule. It needs the opposite signs to those printed there.

    Parameters
    ----------
    atoms : array-like of shape (n_atoms, n_features)
        Each must lie in a subspace. For a tower, pass those that its ``code`` returns.
    union : UnionOfSubspaces
    classes : array-like of shape (n_subspaces,)
        The class of each subspace: exactly two distinct labels.

    Returns
    -------
    w : ndarray of shape (2 * n_atoms,)
        -1 on the first class's atoms and their negatives, and +1 on the second's.
    b : float
        Zero.

    Examples
    --------
    >>> import uoslib as uos
    >>> uos.paper_hyperplane([[1, 0], [0, 1]], [[[1, 0]], [[0, 1]]], [1, 2])
    (array([-1.,  1., -1.,  1.]), 0.0)
    """
    union = as_union(union)
    if np.size(classes) != len(union):
        raise ValueError(
            f"Mismatched shapes: classes has {np.size(classes)} labels for "
            f"{len(union)} subspaces. Give one label per subspace."
        )
    signs = _signs(as_labels(classes, "classes", (len(union), 0)), "classes")
    pairs = product(compress(union, signs < 0), compress(union, signs > 0))
    if any(meet(as_union(pair)) for pair in pairs):
        raise ValueError(
            "Two subspaces of different classes meet outside the origin, so some "
            "points belong to both. The classes must be disjoint: lower the dimensions."
        )
    inside = locate_atoms(atoms, union).inside
    return np.tile(np.sign(inside @ signs), 2), 0.0


def separating_hyperplane(
    X: ArrayLike | sparse.sparray, y: ArrayLike
) -> tuple[Floats, float] | None:
    """Find the hyperplane with the widest margin between two classes, if there is one.

    A linear program decides whether the classes can be separated at all. If the columns
    are too nearly dependent to widen its hyperplane, that one is returned.

    Parameters
    ----------
    X : array-like or sparse array of shape (n_points, n_features)
    y : array-like of shape (n_points,)
        Exactly two distinct labels.

    Returns
    -------
    (w, b), or None
        ``X @ w - b`` is at most -1 on the label that sorts first and at least 1 on the
        other, so the margin is ``1 / |w|``. None if the classes' convex hulls meet, or
        come within 1e-9 when each column is measured by its own spread: the columns'
        units change the hyperplane, but not whether there is one.

    Examples
    --------
    >>> import uoslib as uos
    >>> w, b = uos.separating_hyperplane([[0, 0], [4, 0]], ["no", "yes"])
    >>> float(w[0].round(6)), round(b, 6)
    (0.5, 1.0)
    >>> uos.separating_hyperplane([[0], [1], [2]], [1, 2, 1]) is None
    True
    """
    rows = sparse.csr_array(as_table(X, "X"))
    return widest_margin(rows, _signs(as_labels(y, "y", rows.shape), "y"))


def _signs(labels: np.ndarray, name: str) -> Floats:
    names, positions = np.unique(labels, return_inverse=True)
    if len(names) != 2:
        raise ValueError(
            f"{name} must hold exactly two classes, not {len(names)}. "
            "Compare one class with the rest."
        )
    return 2.0 * positions - 1
