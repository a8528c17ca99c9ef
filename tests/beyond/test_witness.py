"""witness_dictionary, with every result confirmed by cvxpy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import cube_of_lines, own_rows, worst_cost_ratio

from uoslib import (
    UnionOfSubspaces,
    basis_dictionary,
    certify_l1_sdp,
    random_union,
    twisted_union,
    witness_dictionary,
)


def assert_certified(atoms, union):
    assert_allclose(np.linalg.norm(atoms, axis=1), 1)
    for subspace in union:
        own = atoms[own_rows(atoms, subspace.basis)]
        assert np.linalg.matrix_rank(own, tol=1e-6) == subspace.dim
    assert worst_cost_ratio(atoms, union) <= max(0.99, (1 + union.kappa) / 2) + 1e-7


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("dim", "kappa"), [(4, 0.8), (4, 0.9), (6, 0.8)])
def test_the_twisted_family_stays_near_the_floor(dim, kappa, seed):
    union = twisted_union(dim=dim, kappa=kappa, rng=seed)
    assert certify_l1_sdp(basis_dictionary(union), union).verdict == "fails"

    atoms = witness_dictionary(union)

    # The path depends on round-off, so leave room above the usual 4 * dim.
    assert len(atoms) <= 1.25 * 4 * dim
    assert_certified(atoms, union)


def test_atoms_are_added_where_no_basis_can_pass():
    # Each of three atoms is within arccos(0.9) of at most one of the four diagonals.
    union = UnionOfSubspaces(cube_of_lines(3, 0.9))

    atoms = witness_dictionary(union)

    assert own_rows(atoms, union[0].basis).sum() in (4, 5, 6, 7)
    assert_certified(atoms, union)


def test_bases_that_pass_come_back_unchanged():
    union = random_union([3, 3, 3], ambient_dim=9, rng=0)
    assert_array_equal(witness_dictionary(union), basis_dictionary(union))


def test_a_search_past_its_budget_is_refused():
    with pytest.raises(ValueError, match="max_atoms=11"):
        witness_dictionary(cube_of_lines(3, 0.9), max_atoms=11)
    with pytest.raises(ValueError, match="max_facets=2,000.*certified_dictionary"):
        witness_dictionary(twisted_union(dim=16, kappa=0.8, rng=0))
