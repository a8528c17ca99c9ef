"""From codes to class scores."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._utils.checks import Floats, Ints, Rows, dense
from .._utils.linalg import blocks, products, row_size
from ..solver.coder import Coder


def encode(
    X: Rows, coder: Coder, norm: str, alpha: float, n_threads: int
) -> sparse.csr_array:
    """Solve the problem that ``norm`` names."""
    if norm == "lasso":
        return coder.lasso(X, alpha, n_threads)
    return coder.l1(X, n_threads) if norm == "l1" else coder.l0(X)


def membership(owners: Ints, n_classes: int) -> sparse.csr_array:
    """The matrix with a 1 in each atom's row and its class's column."""
    return sparse.eye_array(n_classes, format="csr")[owners]


@dataclass(frozen=True)
class Labelled:
    """Atoms with their classes. Each method gives a row of scores for each point."""

    atoms: Rows
    owners: Ints  # each atom's class: 0, 1, ...
    n_classes: int
    chosen: Ints | None = None  # if the atoms are training rows, their positions

    def shares(self, codes: sparse.csr_array) -> Floats:
        """Each class's share of the l1 mass. An empty code has none."""
        mass = (abs(codes) @ membership(self.owners, self.n_classes)).toarray()
        total = mass.sum(axis=1, keepdims=True)
        return np.divide(mass, total, out=mass, where=total > 0)

    def residuals(self, X: Rows, codes: sparse.csr_array) -> Floats:
        """The distance to the part of the code that each class supplies."""
        entries, n = codes.tocoo(), self.n_classes
        keys = entries.row.astype(np.intp) * n + self.owners[entries.col]
        pairs, places = np.unique(keys, return_inverse=True)
        shape = (len(pairs), codes.shape[1])
        parts = sparse.csr_array((entries.data, (places, entries.col)), shape=shape)
        squares = np.repeat(products(X, X), n)
        for block in blocks(len(pairs), row_size(self.atoms)):
            misses = X[pairs[block] // n] - parts[block] @ self.atoms
            squares[pairs[block]] = products(misses, misses)
        return np.sqrt(squares).reshape(-1, n)

    def peaks(self, X: Rows) -> Floats:
        """The largest product, in size, with an atom of each class."""
        order, peaks = np.argsort(self.owners), np.zeros((X.shape[0], self.n_classes))
        present, starts = np.unique(self.owners[order], return_index=True)
        sizes = abs(dense(X @ self.atoms.T)).take(order, axis=1)
        peaks[:, present] = np.maximum.reduceat(sizes, starts, axis=1)
        return peaks
