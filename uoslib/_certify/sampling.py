"""The subspace detection property, tested on random points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from .._coding.l0 import l0_code
from .._coding.l1 import l1_code
from .._subspaces.geometry import UnionLike, as_union
from .._subspaces.membership import locate_atoms, without_doubtful_digits
from .._utils.checks import Floats, Seed, as_count, check_choice
from .._utils.linalg import span, unit_rows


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
    atoms: ArrayLike,
    union: UnionLike,
    *,
    norm: str = "l1",
    n_per_subspace: int = 1000,
    rng: Seed = None,
) -> Estimate:
    """Count the random points whose code uses an atom from outside their subspace.

    A sample can miss a small failing region, and sees one minimiser of a tie. For a
    verdict on every point, use `certify_l1_sdp`. What rounding at the eighth digit
    could have caused is taken as an error: it neither makes a failure nor hides one.

    Parameters
    ----------
    atoms : array-like of shape (n_atoms, n_features)
        Each must lie in a subspace, and those in each subspace must span it.
    union : UnionOfSubspaces
    norm : {"l1", "l0"}
    n_per_subspace : int
        Points drawn uniformly from each subspace's unit sphere.
    rng : seed or Generator, optional

    Examples
    --------
    >>> import uoslib as uos
    >>> uos.estimate_sdp([[1, 0], [3, 4]], [[[1, 0]], [[3, 4]]], rng=0)
    0 of 2,000 sampled points use a foreign atom (95% interval: 0 to 0.0018)
    """
    check_choice(norm, "norm", ("l1", "l0"))
    union, n = as_union(union), as_count(n_per_subspace, "n_per_subspace")
    atoms, union, inside, level = without_doubtful_digits(locate_atoms(atoms, union))
    X, labels = union.sample(n, rng=rng)
    units, lengths = unit_rows(atoms)
    firm, points = span(units, level)[0], X
    if len(firm) < len(span(units)[0]):
        points, atoms = X @ firm.T, atoms @ firm.T
    codes = (l1_code if norm == "l1" else l0_code)(points, atoms).tocoo()
    real = np.abs(codes.data) * lengths[codes.col] > level
    failed = np.unique(codes.row[real & ~inside[codes.col, labels[codes.row]]])
    k, n = len(failed), len(X)
    low = betaincinv(k, n - k + 1, 0.025) if k else 0
    high = betaincinv(k + 1, n - k, 0.975) if k < n else 1
    point = X[failed[0]].copy() if failed.size else None
    return Estimate(n, k, k / n, (float(low), float(high)), point)
