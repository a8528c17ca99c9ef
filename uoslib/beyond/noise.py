"""One radius of noise that the lasso withstands, at every point of a union."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from .._membership import locate_spanning_atoms, without_doubtful_digits
from .._utils.checks import as_count
from .._utils.linalg import unit_rows
from .._utils.running import one_thread
from .._utils.tolerances import SOLVER_SLACK, apart_from_one
from ..solver.hull import facets_within, inradius_floor, nearest_facet
from ..subspaces import UnionLike, as_union, meet
from .ratio import Ratio


@dataclass(frozen=True, eq=False, repr=False)
class NoiseCertificate:
    """What `certify_noise` guarantees.

    Attributes
    ----------
    radius : float
        The length R of noise that every unit point withstands. It is 0.0 where the
        projection test fails or two subspaces meet. Then this test certifies nothing,
        though atoms that detect disjoint subspaces have some radius, if ``alpha`` is
        small enough.
    alpha : float
        The lasso's penalty for which that holds, or 0.0 if none is certified.
    projection : float
        τ, the largest own cost of a foreign atom's shadow. The test asks for τ < 1.
        It is at least 1 where two subspaces meet.
    inradius : float
        r, the smallest inradius of a subspace's own atoms, or a lower bound on it.
    """

    radius: float
    alpha: float
    projection: float
    inradius: float

    def __repr__(self) -> str:
        claim, tau = "no radius certified", f"{self.projection:.4f}"
        if self.radius:
            claim = f"radius = {self.radius:.4g} at alpha = {self.alpha:.4g}"
            tau = apart_from_one(self.projection)
        inradius = f"inradius = {self.inradius:.4f}"
        return f"NoiseCertificate({claim}, projection = {tau}, {inradius})"

    def __bool__(self) -> bool:
        raise TypeError("A noise certificate is not true or false. Test .radius > 0.")


@one_thread()
def certify_noise(
    atoms: ArrayLike, union: UnionLike, *, max_facets: int = 100_000
) -> NoiseCertificate:
    r"""Find a radius of noise within which the lasso names every point's subspace.

    For each unit point x of a subspace and each z shorter than ``radius``, every lasso
    code of x + z at ``alpha`` has more mass on that subspace's atoms than on all others
    together. If x + z is first scaled to length 1, as in `SparseCodeClassifier`, the
    radius R shrinks to :math:`R\sqrt{1 - R^2/4}`.

    Parameters
    ----------
    atoms : array-like of shape (n_atoms, n_features)
        As in `certify_l1_sdp`. Rounded atoms are first put back into their subspaces.
    union : UnionOfSubspaces
    max_facets : int
        Pairs of facets in one subspace's polytope. Past it, a cheap lower bound stands
        in for the inradius, which gives a smaller radius.

    Examples
    --------
    >>> import uoslib as uos
    >>> union = uos.twisted_union(dim=4, kappa=0.8, rng=0)
    >>> round(uos.certify_noise(uos.inradius_dictionary(union), union).radius, 2)
    0.1
    """
    max_facets = as_count(max_facets, "max_facets")
    reading = without_doubtful_digits(locate_spanning_atoms(atoms, as_union(union)))
    longest = float(unit_rows(reading.atoms)[1].max())
    # An atom that rounding could put in two subspaces would escape the test in both.
    shared = reading.inside[reading.atoms.any(axis=1)].sum(axis=1).max() > 1
    passes = not (shared or meet(reading.union))
    tau, r = 0.0 if passes else 1.0, 1.0
    for i, subspace in enumerate(reading.union):
        ratio = Ratio(reading, i)
        dearest = float(ratio.shadow_costs[0].max(initial=0))
        own = reading.atoms[reading.inside[:, i]] @ subspace.basis.T / longest
        normals = facets_within(own, max_facets)
        ball = inradius_floor(own) if normals is None else nearest_facet(normals)
        # Round-off may only shrink the radius.
        tau = max(tau, dearest * (1 + SOLVER_SLACK))
        r = min(r, ball * (1 - SOLVER_SLACK))
        passes &= bool(dearest < ratio.safe)
    if not passes:
        return NoiseCertificate(0.0, 0.0, tau, r * longest)
    s = math.sqrt((1 - tau) / (r * (3 + tau)))
    radius = r * s / (1 + s)
    alpha = (r - radius) * (1 + tau) / (3 + tau)
    return NoiseCertificate(radius, alpha * longest, tau, r * longest)
