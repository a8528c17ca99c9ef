"""Refit groups of rows as subspaces, if that predicts held-out rows better.

The graph of codes follows chains of similar rows, whatever their shape. A refit assumes
more: that each group fills a subspace. If so, the subspace of a group's other rows
predicts a row far better than its nearest neighbour does. If not, as with few rows or
views on a curve, a refit would ruin the graph's groups.
"""

import copy

import numpy as np
from numpy.random import Generator

from .._utils.checks import Floats, Ints
from .._utils.linalg import span

# A refit's squared error must be below this share of the neighbour's, or of the cut's.
GAIN = 0.55
FOLDS, ROUNDS = 5, 6


def refit_is_better(
    rows: Floats, refit: Ints, cut: Ints, dim: int, rng: Generator
) -> bool:
    """Whether these groups' subspaces predict held-out rows better than the cut's."""

    def error(labels: Ints) -> float:
        misses = _held_out_misses(rows, labels, dim, copy.deepcopy(rng))
        return float(np.median(misses[np.arange(len(rows)), labels]))

    # A row's largest cosine is with itself, so its neighbour's is the second largest.
    neighbour = np.median(1 - np.partition(abs(rows @ rows.T), -2)[:, -2] ** 2)
    # With a large dim any groups beat the neighbour, so the cut must be beaten too.
    unrefitted = error(cut)
    return error(refit) < min(unrefitted, GAIN * max(neighbour, unrefitted))


def reassign(units: Floats, labels: Ints, dim: int, rng: Generator) -> Ints:
    """Move each row to its nearest subspace, a few times over, but empty no group."""
    for _ in range(ROUNDS):
        moved = _held_out_misses(units, labels, dim, rng).argmin(axis=1)
        if (moved == labels).all() or set(moved) != set(labels):
            break
        labels = moved
    return labels


def _held_out_misses(units: Floats, labels: Ints, dim: int, rng: Generator) -> Floats:
    """Each row's squared distance from each group's subspace, fitted without it."""
    folds = rng.permutation(len(units)) % FOLDS
    misses = np.ones((len(units), labels.max() + 1))
    for held in folds == np.arange(FOLDS)[:, None]:
        for k in np.unique(labels[~held]):
            axes = span(units[~held & (labels == k)])[0][:dim]
            misses[held, k] -= ((units[held] @ axes.T) ** 2).sum(axis=1)
    return misses
