"""Spans and supports are judged at the precision of the input's type."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import rotation, unit
from scipy import sparse

from uoslib import l0_code, l1_code, lasso_code

CODERS = [l0_code, l1_code, partial(lasso_code, alpha=1e-9)]


def planes(n_features, seed):
    """Points of one plane; five atoms in it, then five in each of two others."""
    rng = np.random.default_rng(seed)
    bases = rng.normal(size=(3, 2, 6)) @ rotation(n_features, rng)[:6]
    atoms = np.vstack([rng.normal(size=(5, 2)) @ basis for basis in bases])
    return rng.normal(size=(40, 2)) @ bases[0], unit(atoms)


@pytest.mark.parametrize("coder", CODERS)
@pytest.mark.parametrize("n_features", [6, 8, 100])
@pytest.mark.parametrize("types", ["ff", "fd", "df"])
def test_float32_points_of_a_plane_use_two_of_its_atoms(coder, n_features, types):
    for seed in range(8):
        X, atoms = planes(n_features, seed)
        for some in (atoms, atoms[:5]):
            codes = coder(X.astype(types[0]), some.astype(types[1]))

            assert codes.indices.max() < 5 and codes.nnz == 2 * len(X)
            assert_allclose(codes @ some, X, atol=1e-4)


@pytest.mark.parametrize("form", [pd.DataFrame, sparse.csr_array])
def test_the_type_is_read_from_frames_and_sparse_rows(form):
    X, atoms = (form(rows.astype(np.float32)) for rows in planes(8, 0))

    assert l1_code(X, atoms).indices.max() < 5


@pytest.mark.parametrize("coder", CODERS[:2])
def test_the_same_digits_in_float64_are_taken_at_their_word(coder):
    X, atoms = (rows.astype(np.float32) for rows in planes(8, 0))

    with pytest.raises(ValueError, match="outside the span"):
        coder(X.astype(float), atoms[:2].astype(float))
    with pytest.raises(ValueError, match="outside the span"):
        coder(X + np.float32(1e-3), atoms)


@pytest.mark.parametrize("n_features", [30, 300])
def test_a_weight_that_only_rounding_made_is_left_out_of_the_lasso(n_features):
    axes = rotation(n_features, np.random.default_rng(0))[:30].astype(np.float32)
    X = axes[0] + np.float32(0.25) * axes[1:]

    assert_array_equal(lasso_code(X, axes, alpha=0.25).indices, 29 * [0])
    assert lasso_code(X.astype(float), axes.astype(float), alpha=0.25).nnz > 29
