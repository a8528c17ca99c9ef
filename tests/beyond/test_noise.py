"""certify_noise against reference values, HiGHS, Qhull and an attack."""

import numpy as np
import pytest
from arrangements import SEEDED, arrangement
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import figure2, hull_inradius, least_l1_cost, own_rows, unit

import uoslib as uos

TWISTED = uos.twisted_union(dim=4, kappa=0.8, rng=0)
TWINS = np.eye(1, 100) + 3e-7 * np.eye(2, 100, 1)


def least_lead(atoms, union, alpha, length):
    """The own atoms' least lead in mass that an attack finds, with noise this long.

    It descends on the lead, moving both the point within its subspace and the noise.
    """
    rng, least = np.random.default_rng(0), np.inf
    for subspace in union:
        sides = np.where(own_rows(atoms, subspace.basis), 1.0, -1.0)
        X = subspace.sample(10, rng=rng)
        Z = length * unit(atoms[rng.choice(np.flatnonzero(sides < 0), 10)])
        for _ in range(12):
            codes = uos.lasso_code(X + Z, atoms, alpha=alpha).toarray()
            least = min(least, (np.abs(codes) @ sides).min())
            slopes = np.array(
                [
                    np.linalg.pinv(atoms[c != 0]) @ (sides * np.sign(c))[c != 0]
                    for c in codes
                ]
            )
            Z = length * unit(Z - 0.3 * slopes)
            X = unit(X - 0.03 * subspace.project(slopes))
    return least


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (uos.closure_dictionary, [0.0578, 0.2696, 0.9730, 0.6006]),
        (uos.inradius_dictionary, [0.1035, 0.3689, 0.9360, 0.8535]),
    ],
)
def test_the_twisted_family_has_its_reference_values_and_resists(build, expected):
    atoms = build(TWISTED)

    found = uos.certify_noise(atoms, TWISTED)

    assert_allclose(list(vars(found).values()), expected, atol=1e-4)
    assert least_lead(atoms, TWISTED, found.alpha, found.radius) > 0
    assert least_lead(atoms, TWISTED, found.alpha, 0.3) < 0


@settings(SEEDED, max_examples=15)
@given(st.integers(0, 10**6))
def test_the_measurements_agree_with_highs_and_qhull(seed):
    atoms, union = arrangement(seed)
    tau = max(
        least_l1_cost(shadow @ s.basis.T, atoms[own_rows(atoms, s.basis)] @ s.basis.T)
        for s in union
        for shadow in atoms[~own_rows(atoms, s.basis)]
    )
    r = min(hull_inradius(atoms, s.basis) for s in union)

    found = uos.certify_noise(atoms, union)

    assert_allclose([found.projection, found.inradius], [tau, r], rtol=1e-6)
    assert (found.radius > 0) == (tau < 1)


@pytest.mark.parametrize("degrees", [5, 30, 60, 90])
@pytest.mark.parametrize("scale", [1e-100, 1, 7])
def test_two_lines_stay_below_the_ceiling_at_any_scale(degrees, scale):
    angle = np.radians(degrees)
    lines = np.array([[1, 0], [np.cos(angle), np.sin(angle)]])

    found = uos.certify_noise(scale * lines, lines[:, None])

    assert 0.4 < found.radius / np.sin(angle / 2) < 1
    assert (
        least_lead(
            scale * lines,
            uos.UnionOfSubspaces(lines[:, None]),
            found.alpha,
            found.radius,
        )
        > 0
    )


def test_past_the_budget_the_radius_is_smaller_and_still_positive():
    atoms = uos.inradius_dictionary(TWISTED)

    cheap = uos.certify_noise(atoms, TWISTED, max_facets=1)

    assert_allclose(cheap.inradius, 0.5)
    assert 0 < cheap.radius < uos.certify_noise(atoms, TWISTED).radius


def test_float32_atoms_get_the_same_radius():
    found = uos.certify_noise(uos.closure_dictionary(TWISTED).astype("f4"), TWISTED)
    assert_allclose(found.radius, 0.0578, atol=1e-4)


@pytest.mark.parametrize(
    "arguments",
    [
        figure2(90, 45, 45),  # a tie
        (uos.basis_dictionary(TWISTED), TWISTED),
        (np.eye(3), [np.eye(3)[:2], np.eye(3)[1:]]),  # They meet in an atom.
        (TWINS, TWINS[:, None]),  # They meet as far as rounding can tell.
    ],
)
def test_there_is_no_radius_without_a_margin(arguments):
    found = uos.certify_noise(*arguments)

    assert (found.radius, found.alpha) == (0, 0) and "no radius certified" in repr(
        found
    )
    assert found.projection > 1 - 1e-6
    with pytest.raises(TypeError, match="radius"):
        bool(found)
