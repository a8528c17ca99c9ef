"""Unions to try Sections III and IV on. The paper itself draws only Figs. 1 and 2."""

import math
from collections.abc import Iterable
from numbers import Real

import numpy as np
from scipy.linalg import expm

from ._utils.checks import Floats, Seed, as_count
from ._utils.linalg import orthonormalise
from ._utils.tolerances import LAST_BITS
from .subspaces import UnionOfSubspaces


def random_union(
    dims: Iterable[int], *, ambient_dim: int, rng: Seed = None
) -> UnionOfSubspaces:
    """Uniformly random subspaces, one for each of ``dims``.

    Examples
    --------
    >>> import uoslib as uos
    >>> [subspace.dim for subspace in uos.random_union([1, 2], ambient_dim=5, rng=0)]
    [1, 2]
    """
    if not isinstance(dims, Iterable):
        raise ValueError(f"dims must list each subspace's dimension, as in [{dims}].")
    sizes = [as_count(dim, "Each of dims") for dim in dims]
    n = as_count(ambient_dim, "ambient_dim", least=max(sizes, default=1))
    generator = np.random.default_rng(rng)
    return UnionOfSubspaces(generator.standard_normal((dim, n)) for dim in sizes)


def fan_union(*, dim: int, kappa: float, rng: Seed = None) -> UnionOfSubspaces:
    """Three subspaces of a space of twice their dimension, opened like a fan.

    All principal angles between neighbours are ``arccos(kappa)``, for ``kappa`` in
    [1/2, 1). ``rng`` turns each basis at random inside its subspace.

    Examples
    --------
    >>> import uoslib as uos
    >>> uos.fan_union(dim=3, kappa=0.8, rng=0)
    UnionOfSubspaces(dims=[3, 3, 3], ambient_dim=6, kappa=0.8)
    """
    dim, angle = as_count(dim, "dim"), math.acos(_as_kappa(kappa, 0.5))
    blades = [(math.cos(j * angle), math.sin(j * angle)) for j in range(3)]
    axes = np.eye(dim)
    return _turned([np.hstack([c * axes, s * axes]) for c, s in blades], rng)


def twisted_union(
    *, dim: int, kappa: float, n_subspaces: int = 4, rng: Seed = None
) -> UnionOfSubspaces:
    """Four to six subspaces of a space of twice their dimension, twisted at random.

    All principal angles between the first and each other one are ``arccos(kappa)``,
    and the others stay at least that far apart. Four such subspaces *split* into
    small independent problems, an easy case for `certified_dictionary`. Five or six
    have not split in any draw tried, with ``dim >= 4`` and ``kappa`` above its minimum,
    though five come close.

    Parameters
    ----------
    dim : int
        Even.
    kappa : float
        Below 1, and at least 1/√3 for four subspaces, 1/√2 for five, 0.8507 for six.
    n_subspaces : {4, 5, 6}
    rng : seed or Generator, optional

    Examples
    --------
    >>> import uoslib as uos
    >>> uos.twisted_union(dim=4, kappa=0.9, n_subspaces=5, rng=0)
    UnionOfSubspaces(dims=[4, 4, 4, 4, 4], ambient_dim=8, kappa=0.9)
    """
    if n_subspaces not in (4, 5, 6):
        raise ValueError(
            f"n_subspaces must be 4, 5 or 6, not {n_subspaces!r}. fan_union gives "
            "three subspaces, and random_union any number."
        )
    dim, blades = as_count(dim, "dim", least=2), int(n_subspaces) - 1
    kappa = _as_kappa(kappa, 1 / (2 * math.sin(math.pi / blades)))
    if dim % 2:
        raise ValueError(f"dim must be even, not {dim}. fan_union takes odd ones.")
    generator = np.random.default_rng(rng)
    quarter_turn = np.kron(np.eye(dim // 2), [[0, -1], [1, 0]])
    # Two blades are far enough apart if their rotations differ by this angle.
    needed = math.acos(1 - 1 / (2 * kappa**2))
    twist = (2 * math.pi / blades - needed) / 2
    bases = [np.eye(dim, 2 * dim)]
    for k in range(blades):
        noise = generator.standard_normal((dim, dim))
        skew = (noise - noise.T) / np.linalg.norm(noise - noise.T, 2)
        rotation = expm(2 * math.pi * k / blades * quarter_turn) @ expm(twist * skew)
        sine = math.sqrt(1 - kappa**2)
        bases.append(np.hstack([kappa * np.eye(dim), sine * rotation.T]))
    return _turned(bases, generator)


def _as_kappa(kappa: float, least: float) -> float:
    if not isinstance(kappa, Real) or not least - LAST_BITS <= float(kappa) < 1:
        shown = math.ceil(1e4 * least) / 1e4
        raise ValueError(f"kappa must be in [{shown:g}, 1) here, not {kappa!r}.")
    return float(kappa)


def _turned(bases: list[Floats], rng: Seed) -> UnionOfSubspaces:
    generator, dim = np.random.default_rng(rng), len(bases[0])
    return UnionOfSubspaces(
        orthonormalise(generator.standard_normal((dim, dim))) @ basis for basis in bases
    )
