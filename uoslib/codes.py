"""Section II: the sparse coding mappings f_ℓ₀ and f_ℓ₁, and their nonnegative form f⁺.

A *code* of x is a row of weights c with ``c @ atoms == x``. The ℓ₀ code has the fewest
nonzero weights, and the ℓ₁ code the least sum of their sizes.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ._utils.checks import as_count, as_points_and_atoms, as_table, as_threads
from ._utils.tolerances import precision_of
from .solver.coder import Coder
from .solver.sparsest import MAX_SUPPORTS


def l0_code(
    X: ArrayLike, atoms: ArrayLike, *, max_supports: int = MAX_SUPPORTS
) -> sparse.csr_array:
    """Code each point exactly, with the fewest atoms.

    Parameters
    ----------
    X : array-like of shape (n_points, n_features)
    atoms : array-like of shape (n_atoms, n_features)
    max_supports : int
        The most sets of atoms to try. Their number grows exponentially with sparsity.

    Returns
    -------
    csr_array of shape (n_points, n_atoms)
        The stored entries are the support. When minimisers tie, any one of them.

    Examples
    --------
    Greedy pursuit would start with the third atom here, and need all three.

    >>> import uoslib as uos
    >>> uos.l0_code([[1, 0.9, 0]], [[1, 0, 0], [0, 1, 0], [2, 2, 1]]).toarray()
    array([[1. , 0.9, 0. ]])
    """
    points, rows = as_points_and_atoms(X, atoms)
    max_supports = as_count(max_supports, "max_supports")
    return Coder(rows, precision_of(X, atoms)).l0(points, max_supports)


def l1_code(
    X: ArrayLike, atoms: ArrayLike, *, n_jobs: int | None = None
) -> sparse.csr_array:
    r"""Code each point exactly, at the least ℓ₁ cost (basis pursuit).

    Solves :math:`\min_c \|c\|_1` subject to ``c @ atoms == x`` for each row x, and
    checks the optimality conditions of every code before returning it.

    Parameters
    ----------
    X : array-like of shape (n_points, n_features)
    atoms : array-like of shape (n_atoms, n_features)
        Any lengths; repeated and zero atoms are allowed. Longer atoms are cheaper.
        If X or the atoms are float32, spans and supports are judged at that precision.
    n_jobs : int, optional
        Threads, as in scikit-learn: -1 for all cores, and by default one, or what
        ``joblib.parallel_config`` says. The result does not depend on it.

    Returns
    -------
    csr_array of shape (n_points, n_atoms)
        The stored entries are the support. When minimisers tie, any one of them.

    Raises
    ------
    ValueError
        If a point is outside the span of the atoms, or the input is malformed.
    ArithmeticError
        If a code fails its optimality check. No unchecked code is ever returned.

    Examples
    --------
    >>> import uoslib as uos
    >>> uos.l1_code([[3, 4]], [[1, 0], [0, 1], [0.6, 0.8]]).toarray().round(9)
    array([[0., 0., 5.]])
    """
    points, rows = as_points_and_atoms(X, atoms)
    return Coder(rows, precision_of(X, atoms)).l1(points, as_threads(n_jobs))


def split_signs(codes: ArrayLike | sparse.sparray) -> sparse.csr_array:
    """Rewrite signed codes as nonnegative codes over the atoms and their negatives.

    Parameters
    ----------
    codes : array-like or sparse array of shape (n_points, n_atoms)

    Returns
    -------
    csr_array of shape (n_points, 2 * n_atoms)
        Positive parts, then negative parts: the paper's order [D, -D].

    Examples
    --------
    >>> import uoslib as uos
    >>> uos.split_signs([[2, -3]]).toarray()
    array([[2., 0., 0., 3.]])
    """
    signed = sparse.csr_array(as_table(codes, "codes"))
    n_points, n_atoms = signed.shape
    columns = (signed.indices + n_atoms * (signed.data < 0)).astype(np.int32)
    parts = (np.abs(signed.data), columns, signed.indptr.astype(np.int32))
    return sparse.csr_array(parts, shape=(n_points, 2 * n_atoms)).sorted_indices()
