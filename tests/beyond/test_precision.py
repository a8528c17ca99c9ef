"""Rounding never changes a verdict, except to make it borderline."""

import copy
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from arrangements import SEEDED, arrangement
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import figure2, own_rows, rotation

import uoslib as uos

ROUNDINGS = {
    **{f"{d} digits": lambda rows, d=d: rows.round(d) for d in (8, 9, 10, 12, 13)},
    "float32": lambda rows: rows.astype("f4"),
    "through float32": lambda rows: rows.astype("f4").astype(float),
}
each_rounding = pytest.mark.parametrize("rounded", ROUNDINGS.values(), ids=ROUNDINGS)


def turned(atoms, union, n, seed=0):
    """The same dictionary and subspaces in a space of n dimensions."""
    turn = rotation(n, np.random.default_rng(seed))[: atoms.shape[1]]
    return atoms @ turn, [s.basis @ turn for s in uos.UnionOfSubspaces(union)]


def presentations(atoms, bases, rounded):
    """Rounded atoms with exact bases, with rounded ones, and spanning their own."""
    yield rounded(atoms), bases
    yield rounded(atoms), [rounded(basis) for basis in bases]
    yield rounded(atoms), [rounded(atoms[own_rows(atoms, basis)]) for basis in bases]


def foreign_mass(X, atoms, own):
    return abs(uos.l1_code(X, atoms))[:, ~own].sum(axis=1)


@each_rounding
@pytest.mark.parametrize("n", [3, 50, 600])
@pytest.mark.parametrize(
    ("eta", "allowed"),
    [(30, {"fails", "borderline"}), (45, {"borderline"}), (50, {"holds"})],
)
def test_figure_2_keeps_its_verdict(eta, allowed, n, rounded):
    for atoms, union in presentations(*turned(*figure2(90, 45, eta), n), rounded):
        assert uos.certify_l1_sdp(atoms, union).verdict in allowed


def test_a_verdict_that_hangs_on_digits_says_so():
    atoms, _ = turned(*figure2(90, 45, 30), 50)
    atoms = atoms.round(12)

    found = uos.certify_l1_sdp(atoms, [atoms[:2], atoms[2:3], atoms[3:]])

    assert found.verdict == "borderline" and "digits" in repr(found)
    assert_allclose([found.rho_low, found.rho_high], [0, 1.5**0.5], atol=1e-9)


@pytest.mark.parametrize("phi", [1, 0.1, 0.01, 1e-4])
def test_nearly_parallel_atoms_do_not_magnify_rounding_into_a_pass(phi):
    atoms = turned(*figure2(phi, 90, 30), 50)[0].round(8)

    found = uos.certify_l1_sdp(atoms, [atoms[:2], atoms[2:3], atoms[3:]])

    assert found.verdict == "borderline"


def test_nor_do_they_magnify_it_into_a_doubt_about_a_clear_pass():
    rows = [[1, 1e-3, 0], [1, -1e-3, 0], [0.8, 0.3, 0.5], [0.8, -0.3, -0.5]]
    atoms = (rows @ rotation(50, np.random.default_rng(0))[:3]).round(8)

    found = uos.certify_l1_sdp(atoms, [atoms[:2], atoms[2:3], atoms[3:]])

    assert found.verdict == "holds"


@each_rounding
@pytest.mark.parametrize("n", [8, 50])
def test_twisted_bases_never_pass_and_their_closure_always_does(n, rounded):
    union = uos.twisted_union(dim=4, kappa=0.8, rng=0)
    bases = turned(uos.basis_dictionary(union), union, n)
    closure, subspaces = turned(uos.closure_dictionary(union), union, n)

    for atoms, given_union in presentations(*bases, rounded):
        assert uos.certify_l1_sdp(atoms, given_union).verdict in ("fails", "borderline")
        assert uos.estimate_sdp(atoms, given_union, n_per_subspace=50, rng=0).n_failures
    assert uos.certify_l1_sdp(rounded(closure), subspaces).verdict == "holds"
    sample = uos.estimate_sdp(rounded(closure), subspaces, n_per_subspace=50, rng=0)
    assert sample.n_failures == 0


@each_rounding
def test_a_pass_that_needs_the_exact_test_survives_too(rounded):
    rows = np.array([[1, 0, 0], [0, 1, 0], [0.9, 0.3, 0.3], [0.2, 0.1, -0.4]])
    atoms, bases = turned(rows, [rows[:2], rows[2:3], rows[3:]], 50)

    for shown in presentations(atoms, bases, rounded):
        found = uos.certify_l1_sdp(*shown)
        assert (found.verdict, found.method) == ("holds", "exact")


def test_the_errors_of_long_atoms_can_undercut_a_short_one():
    axes = np.eye(2)[:, None]
    undercut = uos.certify_l1_sdp([[1, 0], [0, 1e9], [10, 1e9]], axes)

    assert undercut.verdict == "borderline"
    assert_allclose(undercut.rho_high, 5)
    assert uos.certify_l1_sdp([[1, 0], [0, 1e9]], axes).verdict == "holds"


def test_a_pass_warns_when_rounding_gave_the_atoms_new_directions():
    union = uos.twisted_union(dim=4, kappa=0.8, rng=0)
    for n, warned in [(8, False), (50, True)]:
        atoms, bases = turned(uos.closure_dictionary(union), union, n)
        assert (
            "put them back" in uos.certify_l1_sdp(atoms.round(9), bases).reason
        ) == warned


@settings(SEEDED, max_examples=30)
@given(
    st.integers(0, 10**6), st.sampled_from(list(ROUNDINGS)), st.sampled_from([5, 12])
)
def test_verdicts_survive_rotation_scale_order_and_rounding(seed, rounding, most):
    atoms, union = arrangement(seed, most)
    rng = np.random.default_rng(seed)
    verdict = uos.certify_l1_sdp(atoms, union).verdict
    n = atoms.shape[1] + rng.choice([0, 2, 30])
    moved, bases = turned(rng.permutation(atoms), union[::-1], n, seed)

    assert (
        uos.certify_l1_sdp(moved * 10.0 ** rng.integers(-99, 99), bases).verdict
        == verdict
    )
    for shown in presentations(moved, bases, ROUNDINGS[rounding]):
        assert uos.certify_l1_sdp(*shown).verdict in (verdict, "borderline")


@SEEDED
@given(st.integers(0, 10**6), st.sampled_from([8, 12, 17]), st.sampled_from([5, 40]))
def test_the_coder_bears_the_verdict_out(seed, digits, most):
    exact, union = arrangement(seed, most)
    atoms = exact.round(digits)

    found = uos.certify_l1_sdp(atoms, union)

    for subspace in union:
        own = own_rows(exact, subspace.basis)
        if found.verdict == "holds":
            mass = foreign_mass(subspace.sample(30, rng=seed), atoms, own)
            assert mass.max() <= 5e-8 * np.sqrt(atoms.shape[1])
        elif found.verdict == "fails" and own_rows(found.witness[None], subspace.basis):
            assert foreign_mass([found.witness], atoms, own) > 1e-3


def test_an_angle_within_the_doubt_is_borderline_only_if_it_matters():
    floor, lines = np.eye(2, 4), np.array([[0.6, 0.6, 0.5, 0], [0.6, 0.6, -0.5, 0]])
    for lift, height, verdict in [
        (1e-3, 1, "holds"),
        (1e-9, 1, "borderline"),
        (1e-9, 2, "holds"),
    ]:
        pair = lines * [1 / height, 1 / height, 1, 1] + [0, 0, 0, lift]
        found = uos.certify_l1_sdp([*floor, *pair], [floor, pair[:1], pair[1:]])
        assert found.verdict == verdict


@pytest.mark.parametrize("form", [np.asarray, list, pd.DataFrame])
def test_float32_points_span_their_plane(form):
    union = uos.random_union([2, 2], ambient_dim=8, rng=0)
    first, second = (form(s.sample(40, rng=0).astype("f4")) for s in union)

    assert uos.Subspace(first).dim == 2
    assert union.contains(first).tolist() == 40 * [[True, False]]
    assert_allclose(
        uos.principal_angles(first, second), uos.principal_angles(*union), atol=1e-6
    )


def test_float32_subspaces_that_meet_are_seen_to():
    axes = rotation(5, np.random.default_rng(0))
    mix = np.array([[1, 2], [3, 1]])
    planes = [(mix @ axes[i : i + 2]).astype("f4") for i in (0, 1)]

    with pytest.raises(ValueError, match="meet"):
        uos.closure_dictionary(planes)


@pytest.mark.parametrize(
    "again", [copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))]
)
def test_a_copied_basis_is_read_only(again):
    with pytest.raises(ValueError, match="read-only"):
        again(uos.fan_union(dim=2, kappa=0.8))[0].basis[0, 0] = 1


@pytest.mark.parametrize("angle", [1e-2, 5e-3, 1e-3])
def test_printed_digits_show_the_verdict(angle):
    lines = np.array([[1, 0], [np.cos(angle), np.sin(angle)]])
    union = uos.UnionOfSubspaces(lines[:, None])

    printed = [uos.certify_l1_sdp(lines, union), uos.certify_noise(lines, union), union]

    assert printed[0].verdict == "holds" and printed[1].radius > 0
    for shown, name in zip(printed, ["rho <=", "projection =", "kappa="], strict=True):
        value = float(re.search(f"{name} ?([0-9.]+)", repr(shown))[1])
        assert 1 - value == pytest.approx(1 - np.cos(angle), rel=0.1)
