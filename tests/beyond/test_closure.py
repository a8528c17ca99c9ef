"""The three closure rules."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import least_l1_cost, own_rows

from uoslib import (
    basis_dictionary,
    certify_l1_sdp,
    closure_dictionary,
    fan_union,
    random_union,
    twisted_union,
)

RULES = ["normalised", "short", "lifted"]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "union",
    [
        fan_union(dim=3, kappa=0.8, rng=0),
        twisted_union(dim=4, kappa=0.7, rng=0),
        random_union([1, 1, 2, 2, 3], ambient_dim=6, rng=0),
    ],
    ids=["fan", "twisted", "mixed"],
)
def test_every_foreign_projection_ends_up_cheap(union, rule):
    atoms = closure_dictionary(union, rule=rule)

    assert len(atoms) > len(basis_dictionary(union))
    lengths = np.linalg.norm(atoms, axis=1)
    assert_allclose(lengths.max(), 1)
    assert (lengths.min() < 1 - 1e-12) == (rule == "short")
    for basis in (subspace.basis for subspace in union):
        own, flat = own_rows(atoms, basis), atoms @ basis.T
        dearest = max(least_l1_cost(shadow, flat[own]) for shadow in flat[~own])
        assert dearest <= max(0.99, (1 + union.kappa) / 2) + 1e-7


def test_sixteen_dimensions_need_under_2500_atoms():
    union = twisted_union(dim=16, kappa=0.8, rng=0)

    atoms = closure_dictionary(union)

    assert len(atoms) < 2500
    certificate = certify_l1_sdp(atoms, union)
    assert (certificate.verdict, certificate.method) == ("holds", "projection")


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("union", [[np.eye(3)], [np.eye(3)[:2], np.eye(3)[2:]]])
def test_bases_with_no_near_neighbour_are_left_alone(union, rule):
    assert_array_equal(closure_dictionary(union, rule=rule), np.eye(3))


def test_a_closure_past_its_budget_is_refused():
    with pytest.raises(ValueError, match="max_atoms=100"):
        closure_dictionary(twisted_union(dim=16, kappa=0.9, rng=0), max_atoms=100)


def test_an_unknown_rule_is_refused():
    with pytest.raises(ValueError, match="rule must be one of"):
        closure_dictionary([np.eye(2)], rule="long")


def test_no_child_is_added_that_the_earlier_atoms_made_needless():
    union = twisted_union(dim=4, kappa=0.9, n_subspaces=5, rng=0)
    atoms = closure_dictionary(union, rule="short")
    own = atoms[union.contains(atoms)[:, 4]]

    # A short child is its shadow over μ, so it was needed if it cost more than 1.
    costs = [least_l1_cost(own[k], own[:k]) for k in range(4, len(own))]

    assert len(costs) > 10 and min(costs) > 1
