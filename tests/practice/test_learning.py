"""Fitted atoms, and the gradient that trains them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import unit
from scipy.special import log_softmax

from uoslib import SparseCodeTransformer, lasso_code
from uoslib.practice.learning import SHARPNESS, loss_gradient


@pytest.mark.parametrize("alpha", [0.05, 0.3, 0.7])
def test_the_gradient_matches_finite_differences(alpha):
    rng = np.random.default_rng(0)
    X, atoms = unit(rng.normal(size=(12, 5))), unit(rng.normal(size=(9, 5)))
    y, owners = np.arange(12) % 3, np.arange(9) % 3

    def loss(atoms):
        masses = abs(lasso_code(X, atoms, alpha=alpha)) @ np.eye(3)[owners]
        return -log_softmax(SHARPNESS * masses, axis=1)[np.arange(12), y].sum()

    gradient = loss_gradient(X, y, atoms, owners, lasso_code(X, atoms, alpha=alpha))

    nudges = 1e-6 * np.eye(atoms.size).reshape(-1, *atoms.shape)
    slopes = [(loss(atoms + nudge) - loss(atoms - nudge)) / 2e-6 for nudge in nudges]
    assert np.abs(slopes).max() > 0.1
    assert_allclose(gradient.ravel(), slopes, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("dictionary", ["kmeans", "pca"])
def test_opposite_rows_reinforce_an_atom_rather_than_cancel(dictionary):
    rows = [[1, 0.1], [1, -0.1], [-1, 0.1], [-1, -0.1]]

    coder = SparseCodeTransformer(dictionary=dictionary, atoms_per_class=1).fit(rows)

    assert_allclose(abs(coder.atoms_), [[1, 0]], atol=1e-12)
