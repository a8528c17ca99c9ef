"""The oblique test against cvxpy, and its place among the other tests."""

import cvxpy as cp
import numpy as np
import pytest
from arrangements import arrangement
from numpy.testing import assert_allclose
from oracles import own_rows, unit

import uoslib as uos
from uoslib.beyond.oblique import oblique_ratio
from uoslib.beyond.rivals import Rivals


@pytest.mark.parametrize("seed", range(8))
def test_the_best_map_is_that_of_cvxpy(seed):
    atoms, union = arrangement(seed)
    basis = max(union, key=lambda subspace: subspace.dim).basis
    own, foreign = atoms[own_rows(atoms, basis)], atoms[~own_rows(atoms, basis)]
    onto, codes = cp.Variable(basis.T.shape), cp.Variable((len(foreign), len(own)))
    fixes = [
        basis @ onto == np.eye(len(basis)),
        foreign @ onto == codes @ own @ basis.T,
    ]
    problem = cp.Problem(cp.Minimize(cp.max(cp.norm1(codes, axis=1))), fixes)
    problem.solve(solver=cp.CLARABEL)

    found = oblique_ratio(own @ basis.T, Rivals(foreign, basis))

    assert problem.status == cp.OPTIMAL
    assert_allclose(found, problem.value, rtol=1e-3, atol=1e-7)
    assert found > problem.value - 1e-7


@pytest.mark.parametrize(("dim", "method"), [(6, "exact"), (14, "oblique")])
def test_it_certifies_only_what_has_too_many_facets(dim, method):
    # The atoms come in triples that sum to zero, and each triple is a triangle.
    first, second = np.random.default_rng(0).normal(size=(2, dim, 2 * dim))
    bases = [first, second, -first - second]
    sides = np.linalg.norm(bases, axis=2)

    found = uos.certify_l1_sdp(unit(np.vstack(bases)), bases)

    assert (found.verdict, found.method) == ("holds", method)
    rho = (sides / (sides.sum(0) - sides)).max()
    assert found.rho_low - 1e-9 <= rho <= found.rho_high + 1e-9 < 1


@pytest.mark.parametrize("dim", [40, 100])
def test_a_dictionary_made_of_blocks_is_confirmed_at_any_size(dim):
    union = uos.twisted_union(dim=dim, kappa=0.8, rng=0)

    found = uos.certify_l1_sdp(uos.certified_dictionary(union, aim="small"), union)

    assert (found.verdict, found.method) == ("holds", "oblique")
