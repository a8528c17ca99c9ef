"""l0_code against ranks and planted codes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from oracles import (
    assert_rebuilds,
    case_arrays,
    fewest_atoms,
    load_cases,
    rotation,
    unit,
)

from uoslib import l0_code


@pytest.mark.parametrize("case", load_cases("l1.json"), ids=lambda case: case["name"])
def test_l0_code_solves_the_stored_case(case):
    X, atoms = case_arrays(case)
    if error := case["expect"].get("error"):
        with pytest.raises(ValueError, match=error.replace(" span", " the span")):
            l0_code(X, atoms)
        return

    codes = l0_code(X, atoms)

    assert_rebuilds(codes, X, atoms)
    assert codes.nnz <= len(case.get("support", atoms.T))


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(arrays(int, (7, 4), elements=st.integers(-1, 1), fill=st.nothing()))
def test_l0_code_is_the_sparsest_on_ties(table):
    X, atoms = table[:1], table[1:]
    size = fewest_atoms(X[0], atoms)
    if size == np.inf:
        with pytest.raises(ValueError, match="outside the span"):
            l0_code(X, atoms)
    else:
        codes = l0_code(X, atoms)
        assert codes.nnz == size
        assert_rebuilds(codes, X, atoms)


@pytest.mark.parametrize("angle", [1e-2, 1e-4, 1e-7])
@pytest.mark.parametrize("dim", [1, 2, 3])
def test_bases_detect_nearly_parallel_subspaces(dim, angle):
    rng = np.random.default_rng(dim)
    axes = rotation(2 * dim + 1, rng)
    bases = [
        rotation(dim, rng) @ (np.cos(t) * axes[:dim] + np.sin(t) * axes[dim:-1])
        for t in (0, angle, 2 * angle)
    ]
    weights = rng.normal(size=(50, dim))

    codes = l0_code(weights @ bases[1], np.vstack(bases))

    assert_array_equal(codes.indices, np.tile(np.arange(dim, 2 * dim), 50))
    assert_allclose(codes.data, weights.ravel(), atol=1e-9)


@pytest.mark.parametrize("decades", [0, 8, 100])
def test_planted_codes_of_every_size_survive_uneven_norms(decades):
    rng = np.random.default_rng(0)
    units = unit(rng.normal(size=(10, 6)) @ rng.normal(size=(6, 20)))
    lengths = 10 ** rng.uniform(-decades, decades, 10)
    planted = rng.permuted(np.tri(6, 10, -1) * rng.normal(size=(6, 10)), axis=1)

    codes = l0_code(planted @ units, lengths[:, None] * units)

    assert_allclose(codes.toarray() * lengths, planted, rtol=1e-8)


@pytest.mark.parametrize("weight", [1e-6, 1e-9, 1e-12])
def test_a_tiny_true_weight_is_kept(weight):
    atoms = unit(np.random.default_rng(0).normal(size=(8, 5)))

    codes = l0_code([atoms[2] + weight * atoms[6]], atoms)

    assert codes.indices.tolist() == [2, 6]
    assert_allclose(codes.data, [1, weight], rtol=1e-2)


@pytest.mark.parametrize("n_atoms", [200, 50_000])
def test_too_many_supports_are_refused(n_atoms):
    rng = np.random.default_rng(0)
    X, atoms = rng.normal(size=(10_000, 10)), rng.normal(size=(n_atoms, 10))
    with pytest.raises(ValueError, match="Row 0 .* max_supports=200,000. Use l1_code"):
        l0_code(X, atoms)
