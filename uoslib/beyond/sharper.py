"""A sharper Theorem 2: nets whose inradius is just above κ."""

import math

import numpy as np

from .._utils.checks import Floats, as_count
from .._utils.tolerances import TIE, doubt
from ..nets import MAX_ATOMS, MAX_FACETS, cover_each
from ..subspaces import UnionLike, as_disjoint_union
from ..theorems import as_kappa


def inradius_bound(*, kappa: float, max_dim: int, n_subspaces: int) -> float:
    r"""A sharper bound on the unit atoms that the detection property needs.

    :math:`L \sqrt{\pi\delta/2}\,(2/(1 - \kappa))^{(\delta - 1)/2}`, with the arguments
    and the result of `theorem2_bound`.

    Examples
    --------
    >>> import uoslib as uos
    >>> round(uos.inradius_bound(kappa=0.9, max_dim=3, n_subspaces=1))
    43
    """
    dim = as_count(max_dim, "max_dim")
    with np.errstate(over="ignore"):
        caps = float(np.power(2 / (1 - as_kappa(kappa)), (dim - 1) / 2))
    return as_count(n_subspaces, "n_subspaces") * math.sqrt(math.pi * dim / 2) * caps


def inradius_dictionary(
    union: UnionLike, *, max_atoms: int = MAX_ATOMS, max_facets: int = MAX_FACETS
) -> Floats:
    """Unit atoms whose covering radius is just below the smallest principal angle.

    That is enough for the ℓ₁ detection property, with far fewer atoms than
    `theorem2_dictionary`: see `inradius_bound`. The subspaces must be disjoint, and
    the budgets are those of `net_dictionary`.

    Examples
    --------
    >>> import uoslib as uos
    >>> len(uos.inradius_dictionary(uos.fan_union(dim=2, kappa=0.8, rng=0)))
    9
    """
    union = as_disjoint_union(union)
    dim, n_features = max(subspace.basis.shape for subspace in union)
    # Pass κ by more than the inradius test's margin for rounding, if there is room.
    margin = 2 * doubt(n_features, union._precision) * math.sqrt(dim)
    wanted = max(1.01 * margin, 2 * TIE)
    cosine = union.kappa + min(wanted, (1 - union.kappa) / 2)
    return np.vstack(cover_each(union, cosine, max_atoms, max_facets))
