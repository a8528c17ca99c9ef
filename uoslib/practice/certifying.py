"""From labelled rows to their subspaces, and on to atoms with a certificate."""

from contextlib import suppress

import numpy as np

from .._utils.checks import Floats, Ints, OverBudget, as_rows
from .._utils.running import progress
from ..beyond.certified import robust
from ..beyond.noise import NoiseCertificate
from ..subspaces import UnionOfSubspaces, meet
from .clustering import find_groups, fit_subspaces
from .training import Training

NO_CERTIFICATE = NoiseCertificate(0.0, 0.0, projection=np.inf, inradius=0.0)


def class_subspaces(
    data: Training, count: int | None, dim: int | None, rng: np.random.Generator
) -> tuple[UnionOfSubspaces, Ints, Floats]:
    """Cluster each class. Return all the subspaces, and the class of each.

    Also return each row's distance from the unit spheres of its class's subspaces.
    """
    table, sines = as_rows(data.X, "X"), np.empty(len(data.y))
    subspaces, classes = [], []
    for label in progress(np.unique(data.y), "Finding subspaces"):
        rows = table[data.y == label]
        groups = find_groups(rows, count, dim, rng, data.precision)
        found = fit_subspaces(rows, groups, dim, data.precision, table)
        sines[data.y == label] = found.distances(rows).min(axis=1).clip(0, 1)
        subspaces += list(found)
        classes += [label] * len(found)
    gaps = 2 * np.sin(np.arcsin(sines) / 2)
    return UnionOfSubspaces(subspaces), np.array(classes), gaps


def certified_atoms(union: UnionOfSubspaces) -> tuple[Floats | None, NoiseCertificate]:
    """Atoms and their certificate, unless the subspaces meet or are too hard."""
    with suppress(OverBudget):
        if not meet(union):
            return robust(union)
    return None, NO_CERTIFICATE
