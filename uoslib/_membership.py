"""Which subspace each atom belongs to, whether or not the input was rounded."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._utils.checks import Floats, Mask
from ._utils.linalg import span, unit_rows
from ._utils.tolerances import ROUND_OFF, doubt, member_tolerance, precision_of
from .subspaces import UnionOfSubspaces, as_rows_beside


class Reading(NamedTuple):
    """A dictionary and its subspaces, with errors up to a tolerance taken as zero."""

    atoms: Floats
    union: UnionOfSubspaces
    inside: Mask  # of shape (n_atoms, n_subspaces)
    tolerance: float


def locate_atoms(atoms: ArrayLike, union: UnionOfSubspaces) -> Reading:
    """Read the input as exact. An atom may miss its subspace by a rounding error."""
    rows = as_rows_beside(atoms, "atoms", union)
    precision = max(precision_of(atoms), union._precision)
    gaps = union.distances(unit_rows(rows)[0])
    inside = gaps <= member_tolerance(precision)
    rounded = ~inside.any(axis=1)
    inside[rounded] = gaps[rounded] <= doubt(rows.shape[1], precision)
    if (strays := np.flatnonzero(~inside.any(axis=1))).size:
        raise ValueError(
            f"Atom {strays[0]} lies in no subspace: it misses the nearest by "
            f"{gaps[strays[0]].min():.1e} of its length. Remove it or, if it was "
            "rounded before the eighth digit, put it back with Subspace.project."
        )
    return Reading(rows, union, inside, precision)


def locate_spanning_atoms(atoms: ArrayLike, union: UnionOfSubspaces) -> Reading:
    """As `locate_atoms`. To code all its points, a subspace's atoms must span it."""
    reading = locate_atoms(atoms, union)
    for i, subspace in enumerate(union):
        units, _ = unit_rows(reading.atoms[reading.inside[:, i]] @ subspace.basis.T)
        rank = len(span(units, reading.tolerance)[0])
        if rank < subspace.dim:
            raise ValueError(
                f"The atoms in subspace {i} do not span it: they reach {rank} of its "
                f"{subspace.dim} dimensions. Add atoms, for instance its basis."
            )
    return reading


def without_doubtful_digits(reading: Reading) -> Reading:
    """Read the input as rounded: put atoms back into their subspaces, and drop the
    dimensions that only rounding made. What needs no change stays the same object.
    """
    atoms, union, _, precision = reading
    units, tolerance = unit_rows(atoms)[0], doubt(atoms.shape[1], precision)
    if any(subspace._firm for subspace in union):
        firm = UnionOfSubspaces(subspace._firm or subspace for subspace in union)
        if firm.distances(units).min(axis=1).max() <= tolerance:  # No atom needs more.
            union = firm
    gaps = union.distances(units)
    if (lifted := gaps.min(axis=1) > ROUND_OFF).any():
        atoms = atoms.copy()
        for i, subspace in enumerate(union):
            nearest = lifted & (gaps.argmin(axis=1) == i)
            atoms[nearest] = subspace.project(atoms[nearest])
    return Reading(atoms, union, gaps <= tolerance, tolerance)
