"""Atoms from labelled rows: chosen, clustered, or trained to discriminate."""

from functools import partial

import numpy as np
from scipy import sparse

from .._utils.checks import Floats, Ints
from .._utils.linalg import leading_axes, on_used_columns, span, unit_rows
from .._utils.running import progress
from .graph import k_means_labels
from .learning import train_atoms
from .rules import Labelled, membership
from .training import Training

DICTIONARIES = ("samples", "kmeans", "pca", "learned")
DEFAULT_ATOMS_PER_CLASS = 10


def fit_atoms(
    data: Training,
    dictionary: str,
    atoms_per_class: int | None,
    alpha: float,
    rng: np.random.Generator,
) -> Labelled:
    """Make unit atoms for each class."""
    if atoms_per_class is None and dictionary == "samples":
        return Labelled(data.X, data.y, data.n_classes, np.arange(len(data.y)))
    budget, classes = int(atoms_per_class or DEFAULT_ATOMS_PER_CLASS), np.unique(data.y)
    groups = [np.flatnonzero(data.y == label) for label in classes]
    if dictionary == "samples":
        chosen = np.concatenate([_draw(data, rows, budget, rng) for rows in groups])
        return Labelled(data.X[chosen], data.y[chosen], data.n_classes, chosen)
    parts = []
    for rows in progress(groups, "Making atoms"):
        if dictionary == "pca":
            make = partial(leading_axes, count=budget, precision=data.precision)
        elif len(np.unique(data.originals[rows])) > budget:
            make = partial(_centres, budget=budget, rng=rng)
        else:  # So few distinct rows are their own centres.
            make, rows = partial(np.copy), _draw(data, rows, budget, rng)
        parts.append(on_used_columns(make, data.X[rows]))
    stack = sparse.vstack if sparse.issparse(data.X) else np.vstack
    atoms, owners = stack(parts), np.repeat(classes, [part.shape[0] for part in parts])
    if dictionary == "learned":
        train = partial(train_atoms, y=data.y, owners=owners, alpha=alpha, rng=rng)
        atoms = on_used_columns(train, stack([atoms, data.X]))
    return Labelled(atoms, owners, data.n_classes)


def _draw(data: Training, rows: Ints, budget: int, rng: np.random.Generator) -> Ints:
    """At most ``budget`` of these rows, no two of which are copies."""
    first = np.sort(np.unique(data.originals[rows], return_index=True)[1])
    return rows[first[np.sort(rng.permutation(len(first))[:budget])]]


def _centres(X: Floats, budget: int, rng: np.random.Generator) -> Floats:
    """At most ``budget`` k-means centres."""
    # A subspace holds both x and -x, and their mean would be no atom at all.
    signs = np.where(X @ span(X)[0][0] < 0, -1.0, 1.0)
    aligned = X * (signs if signs.sum() >= 0 else -signs)[:, None]
    # k-means' own centres depend, in their last digits, on the machine.
    labels = k_means_labels(aligned, budget, int(rng.integers(2**31)), n_init=3)
    sums = membership(labels, budget).T @ aligned
    return unit_rows(sums[sums.any(axis=1)])[0]
