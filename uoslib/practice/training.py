"""The training rows, and codes of them that their own atoms take no part in."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.checks import Floats, Ints, Mask, Rows
from .._utils.copies import find_originals
from .._utils.linalg import directions, products
from ..solver.coder import Coder, Points

N_FOLDS = 10


@dataclass(frozen=True)
class Training:
    """The nonzero training rows, scaled to length 1."""

    X: Rows
    y: Ints  # classes 0, 1, ...
    n_classes: int
    rows: Ints  # where each row stood in the user's table
    precision: float  # the round-off of that table

    @classmethod
    def of(cls, X: Rows, labels: Any, precision: float) -> "Training":
        """Number the labels in their sorted order. Without any, there is one class."""
        labels = np.zeros(X.shape[0]) if labels is None else labels
        y = np.unique(labels, return_inverse=True)[1]
        units, lengths = directions(X)
        if not lengths.any():
            raise ValueError("Every row of X is zero, so there are no atoms to choose.")
        data = cls(units, y, y.max() + 1, np.arange(len(y)), precision)
        return data if lengths.all() else data.take(lengths > 0)

    def take(self, rows: Ints | Mask) -> "Training":
        return replace(self, X=self.X[rows], y=self.y[rows], rows=self.rows[rows])

    @cached_property
    def originals(self) -> Ints:
        return find_originals(self.X, self.precision)

    @cached_property
    def coder(self) -> Coder:
        """A lasso coder that has all these rows as atoms."""
        return Coder(self.X)

    def votes(self, *, signed: bool) -> tuple[Mask, Mask]:
        """Whether each row's class is commonest among its copies, and alone in that.

        If ``signed``, a row's negative is no copy of it.
        """
        if (self.y == self.y[self.originals]).all():
            return np.ones(len(self.y), bool), np.ones(len(self.y), bool)
        opposite = signed & (products(self.X, self.X[self.originals]) < 0)
        groups, most = 2 * self.originals + opposite, np.zeros(2 * len(self.y), int)
        pairs = groups * self.n_classes + self.y
        _, places, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        np.maximum.at(most, groups, counts[places])
        leading = counts[places] == most[groups]
        return leading, leading & (np.bincount(groups, leading)[groups] == most[groups])


def assign_folds(originals: Ints, y: Ints, n_folds: int = N_FOLDS) -> Ints:
    """Deal each class's rows out in turn. Copies of a row stay in one fold."""
    first, copies = np.unique(originals, return_inverse=True)
    turn = np.argsort(np.lexsort((first, y[first])))
    return (turn % n_folds)[copies]


def fold_penalties(folds: Ints) -> Floats:
    """For each fold, the lasso penalties that bar its rows from serving as atoms."""
    return np.where(folds == np.arange(folds.max() + 1)[:, None], np.inf, 1.0)


def held_out_codes(
    coder: Coder, folds: Ints, alpha: float, n_threads: int = 1, rows: Any = slice(None)
) -> sparse.csr_array:
    """The lasso code of each of these atoms, over the coder's atoms in other folds."""
    points = Points(coder.atoms[rows], which=folds[rows])
    return coder.lasso(points, alpha, n_threads, fold_penalties(folds))
