"""certify_l1_sdp against cvxpy and closed forms."""

import numpy as np
import pytest
from arrangements import SEEDED, arrangement
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import (
    cube_of_lines,
    figure2,
    least_l1_cost,
    own_rows,
    rotation,
    unit,
    worst_cost_ratio,
)

from uoslib import (
    UnionOfSubspaces,
    basis_dictionary,
    certify_l1_sdp,
    estimate_sdp,
    fan_union,
    l1_code,
    random_dictionary,
    twisted_union,
)
from uoslib.beyond.rivals import Rivals


def assert_witnessed(certificate, atoms, union):
    """The witness has the stated ratio, and its code does use a foreign atom."""
    x = certificate.witness
    (own,) = (own_rows(atoms, s.basis) for s in union if own_rows(x[None], s.basis)[0])
    ratio = least_l1_cost(x, atoms[own]) / least_l1_cost(x, atoms[~own])
    assert_allclose([np.linalg.norm(x), ratio], [1, certificate.rho_low], rtol=1e-6)
    assert not own[l1_code([x], atoms).indices].all()


@pytest.mark.parametrize("seed", range(16))
def test_the_exact_test_agrees_with_cvxpy(seed):
    atoms, union = arrangement(seed)
    rho = worst_cost_ratio(atoms, union)

    found = certify_l1_sdp(atoms, union, exact=True)

    assert found.rho_low == found.rho_high == pytest.approx(rho, rel=1e-6, abs=1e-9)
    assert (found.verdict, found.method) == ("holds" if rho < 1 else "fails", "exact")


@pytest.mark.parametrize(
    ("phi", "turn", "eta", "rho"),
    [
        (90, 45, 10, 1.39273),
        (90, 45, 44, 1.01730),
        (90, 45, 46, 0.98240),
        (60, 120, 20, 1.87939),
        (60, 30, 20, 1.08506),
        (70, 100, 15, 1.52626),
    ],
)
def test_figure_2_has_its_closed_form(phi, turn, eta, rho):
    found = certify_l1_sdp(*figure2(phi, turn, eta), exact=True)

    assert_allclose(found.rho_low, rho, atol=1e-5)
    if rho < 1:
        assert (found.verdict, found.witness) == ("holds", None)
    else:
        direction = [np.cos(np.radians(turn)), np.sin(np.radians(turn)), 0]
        assert found.verdict == "fails"
        assert_allclose(abs(found.witness @ direction), 1)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    ("eta", "verdict"), [(44.9999, "fails"), (45, "borderline"), (45.0001, "holds")]
)
def test_only_a_tie_is_borderline(eta, verdict, exact):
    found = certify_l1_sdp(*figure2(90, 45, eta), exact=exact)

    assert found.verdict == verdict
    assert (found.witness is None) == (verdict == "holds")


@SEEDED
@given(st.integers(0, 10**6), st.sampled_from([1e-200, 1, 1e200]))
def test_rho_ignores_rotation_scale_order_signs_and_copies(seed, scale):
    atoms, union = arrangement(seed)
    rng = np.random.default_rng(seed)
    turn = rotation(atoms.shape[1] + 2, rng)[2:]
    padded = scale * rng.permutation(np.vstack([-atoms, atoms[:2], 0 * atoms[:1]]))

    moved = certify_l1_sdp(padded @ turn, [s.basis @ turn for s in union], exact=True)

    rho = certify_l1_sdp(atoms, union, exact=True).rho_low
    assert_allclose(moved.rho_low, rho, rtol=1e-7, atol=1e-9)


@SEEDED
@given(st.integers(0, 10**6), st.sampled_from([5, 40]), st.sampled_from([1, 10_000]))
def test_cheap_tests_never_contradict_the_exact_one(seed, most_atoms, max_facets):
    atoms, union = arrangement(seed, most_atoms)

    exact = certify_l1_sdp(atoms, union, exact=True)
    cheap = certify_l1_sdp(atoms, union, max_facets=max_facets)

    assert cheap.rho_low - 1e-8 <= exact.rho_low <= cheap.rho_high + 1e-8
    assert cheap.verdict == exact.verdict or max_facets == 1
    assert cheap.verdict in (exact.verdict, "undecided")
    if cheap.verdict == "fails":
        assert_witnessed(cheap, atoms, union)


@pytest.mark.parametrize("angle", [0.1, 1e-4])
def test_independent_subspaces_pass_with_any_bases(angle):
    rng = np.random.default_rng(0)
    axes = rotation(7, rng)
    bases = [axes[:3], np.cos(angle) * axes[:3] + np.sin(angle) * axes[3:6]]
    atoms = np.vstack([rng.normal(size=(4, 3)) @ basis for basis in bases])

    found = certify_l1_sdp(atoms, bases, exact=True)

    assert (found.verdict, found.rho_high) == ("holds", 0)


@pytest.mark.parametrize("angle", [0.1, 1e-3, 1e-5])
def test_a_narrow_fan_with_twin_atoms_has_its_closed_form(angle):
    axes = rotation(4, np.random.default_rng(0))
    bases = [np.cos(t) * axes[:2] + np.sin(t) * axes[2:] for t in (-angle, 0, angle)]

    found = certify_l1_sdp(np.vstack(bases), bases, exact=True)

    assert_allclose(found.rho_low, np.cos(angle), rtol=1e-9)


def test_the_cube_of_lines_has_its_reference_ratios():
    floor, *lines = union = cube_of_lines(4, 0.8)
    lines = np.vstack(lines)
    diagonals = unit(lines @ floor.T @ floor)

    dictionaries = [floor, lines], [floor, 0.1 * lines], [floor, lines, diagonals]
    found = [certify_l1_sdp(np.vstack(d), union, exact=True) for d in dictionaries]

    assert_allclose([c.rho_low for c in found], [1.6, 0.7576, 0.8], atol=1e-4)


@pytest.mark.parametrize(("shared", "verdict"), [(1, "holds"), (0, "fails")])
def test_subspaces_may_meet(shared, verdict):
    axes = np.eye(3)
    union = UnionOfSubspaces([axes[[0, 1]], axes[[0, 2]]])
    atoms = unit([[1, 1, 0], [1, -1, 0], [2, 0, 1], [2, 0, -1], *shared * [[1, 0, 0]]])

    found = certify_l1_sdp(atoms, union, exact=True)

    assert found.verdict == verdict
    assert_allclose(found.rho_low, worst_cost_ratio(atoms, union))


def test_a_single_subspace_has_no_rival():
    assert certify_l1_sdp(np.eye(3), [np.eye(3)], exact=True).verdict == "holds"


def test_a_failure_that_samples_miss_is_found():
    plane = np.append(np.radians(np.arange(0, 180, 10)), 2e-3)
    floor = np.column_stack([np.cos(plane), np.sin(plane), 0 * plane])
    # The lines' mean is a unit vector in the one narrow gap between the floor's atoms.
    lines = np.array([[np.cos(1e-3), np.sin(1e-3), height] for height in (1, -1)])
    atoms, union = np.vstack([floor, lines]), UnionOfSubspaces([floor, *lines[:, None]])

    assert estimate_sdp(atoms, union, n_per_subspace=200, rng=0).n_failures == 0
    assert_witnessed(certify_l1_sdp(atoms, union), atoms, union)


def test_past_the_budget_a_search_still_finds_a_witness():
    union = twisted_union(dim=32, kappa=0.8, rng=0)
    atoms = basis_dictionary(union)

    found = certify_l1_sdp(atoms, union)

    assert (found.verdict, found.method) == ("fails", "search")
    assert_witnessed(found, atoms, union)


def test_an_exact_test_past_its_budget_is_undecided():
    union = fan_union(dim=10, kappa=0.5, rng=0)
    atoms = random_dictionary(union, n_per_subspace=100, rng=0)

    found = certify_l1_sdp(atoms, union, exact=True, max_facets=5000)

    assert found.verdict == "undecided"
    assert 0 < found.rho_low < found.rho_high


@pytest.mark.parametrize("test", [certify_l1_sdp, estimate_sdp])
def test_atoms_must_lie_in_the_subspaces(test):
    atoms, union = figure2(90, 45, 30)
    with pytest.raises(ValueError, match="Atom 4 lies in no subspace"):
        test([*atoms, [0, 0, 1]], union)


def test_a_certificate_needs_atoms_that_span_each_subspace():
    atoms, union = figure2(90, 45, 30)
    with pytest.raises(ValueError, match="subspace 0 do not span"):
        certify_l1_sdp(atoms[1:], union)
    with pytest.raises(ValueError, match="subspace 2 do not span"):
        certify_l1_sdp(atoms[:3], union)


def test_a_certificate_cannot_be_asserted_idly():
    with pytest.raises(TypeError, match="verdict"):
        bool(certify_l1_sdp(*figure2(90, 45, 30)))


def test_a_narrow_failure_survives_the_pruning_of_facets():
    union = twisted_union(dim=4, kappa=0.8, rng=82)
    atoms = random_dictionary(union, n_per_subspace=24, rng=82)

    found = certify_l1_sdp(atoms, union)

    assert found.verdict == "fails"
    assert_allclose(found.rho_low, 1.0076, atol=1e-4)
    assert_witnessed(found, atoms, union)


@pytest.mark.parametrize("seed", range(8))
def test_no_ceiling_is_below_its_reach(seed):
    atoms, union = arrangement(seed)
    basis = max(union, key=lambda subspace: subspace.dim).basis
    rivals = Rivals(atoms[~own_rows(atoms, basis)], basis)
    normals = np.random.default_rng(seed).normal(size=(50, len(basis)))

    reaches = [rivals.reach(normal)[0] for normal in normals]

    assert (rivals.ceilings(normals) >= np.array(reaches) - 1e-9).all()


def test_bases_with_many_facets_fail_without_listing_them(monkeypatch):
    monkeypatch.setattr(Rivals, "furthest", None)
    union = twisted_union(dim=16, kappa=0.8, rng=0)

    found = certify_l1_sdp(basis_dictionary(union), union)

    assert (found.verdict, found.method) == ("fails", "search")
    assert_witnessed(found, basis_dictionary(union), union)


def test_a_printed_certificate_says_why():
    atoms = np.random.default_rng(0).normal(size=(4, 9))
    independent = repr(certify_l1_sdp(atoms, [atoms[:2], atoms[2:]]))
    dependent = repr(certify_l1_sdp(*figure2(90, 45, 50)))

    assert all(word in independent for word in ("independent", "shuffled", "noise"))
    assert "independent" not in dependent and "lasso" in dependent
