"""Train the weights of the linear rule."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from .._utils.checks import Floats, Ints, check_memory, dense
from .._utils.copies import find_originals
from .._utils.linalg import span
from ..codes import split_signs
from ..solver.coder import Coder
from .rules import Labelled, encode, membership
from .training import Training, assign_folds, held_out_codes

# A class's mass enters the regression at this scale, so its weight is penalised less.
POOLED_SCALE = 3.0
# L-BFGS holds about this many arrays of the size of the weights.
WEIGHT_COPIES = 30


def fit_weights(
    data: Training, labelled: Labelled, norm: str, alpha: float, n_threads: int
) -> tuple[Floats, Floats]:
    """Regress the classes on codes, none of which uses the row that it codes."""
    atoms, owners, n = labelled.atoms, labelled.owners, labelled.n_classes
    size = 8 * n * (WEIGHT_COPIES * (2 * len(owners) + n) + 3 * len(data.y))
    check_memory(size, "Training the linear rule", 'Use rule="mass", or fewer atoms.')
    spare, coder = data, data.coder if atoms is data.X else Coder(atoms, data.precision)
    if labelled.chosen is not None:
        spare = data.take(~np.isin(data.originals, data.originals[labelled.chosen]))
    if set(spare.y) == set(data.y):  # Every class has rows that are not atoms.
        codes = encode(spare.X, coder, norm, alpha, n_threads)
        return _regress(codes, spare.y, owners, n)
    folds = assign_folds(find_originals(atoms, data.precision), owners)
    if norm == "lasso":
        codes = held_out_codes(coder, folds, alpha, n_threads)
        return _regress(codes, owners, owners, n)
    identity = sparse.eye_array(len(owners), format="csr")
    codes = sparse.csr_array(identity.shape)
    for fold in np.unique(folds) if folds.any() else ():
        held, others = folds == fold, dense(atoms[folds != fold])
        basis = span(others, data.precision)[0]  # Only a projection has an exact code.
        inside, coder = atoms[held] @ basis.T @ basis, Coder(others, data.precision)
        found = encode(inside, coder, norm, alpha, n_threads)
        codes += identity[:, held] @ found @ identity[~held]
    return _regress(codes, owners, owners, n)


def _regress(
    codes: sparse.csr_array, y: Ints, owners: Ints, n: int
) -> tuple[Floats, Floats]:
    # Beside the code itself the features hold each class's mass. A weight that a class
    # shares is then cheap, and atoms that no training code used still get a sound one.
    pooled = POOLED_SCALE * membership(np.tile(owners, 2), n)
    lift = sparse.hstack([sparse.eye_array(pooled.shape[0]), pooled], format="csr")
    # Each class also gets the code that the paper's theory predicts for it: all
    # mass on its own atoms. That gives a class of one row something to learn from.
    ideal = POOLED_SCALE * sparse.eye_array(n, lift.shape[1], k=lift.shape[0])
    rows = sparse.vstack([split_signs(codes) @ lift, ideal])
    labels = np.r_[y, np.arange(n)]
    # Weights of 10 act as C=10 would, in every version of scikit-learn.
    weights = np.full(len(labels), 10.0)
    model = LogisticRegression(max_iter=2000).fit(rows, labels, sample_weight=weights)
    coef, intercept = (lift @ model.coef_.T).T, model.intercept_
    if n == 2:
        return np.vstack([-coef, coef]) / 2, np.r_[-intercept, intercept] / 2
    return coef, intercept
