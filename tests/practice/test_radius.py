"""The certified radius of a row."""

import pickle
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from attacks import attack
from numpy.testing import assert_allclose, assert_array_equal
from oracles import unit
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from uoslib import SparseCodeClassifier
from uoslib.practice.radius import TILTS, _feasible_scales
from uoslib.solver.coder import Coder


def random_problem(seed, width=None):
    rng = np.random.default_rng(seed)
    width, n_classes = width or rng.integers(3, 9), rng.integers(2, 5)
    y = np.arange(n_classes * rng.integers(1, 5)) % n_classes
    model = SparseCodeClassifier(alpha=rng.choice([0.01, 0.1, 0.3, 0.6]))
    model.fit(rng.normal(size=(len(y), width)), y)
    return model, rng.normal(size=(20, width)) * 10 ** rng.uniform(-3, 3, (20, 1))


def radii_in_the_plane(model):
    """The certified radii of some unit rows, and the true ones, from a fine scan."""
    angles = np.linspace(0, np.pi, 4000, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    labels = model.predict(circle)
    sines = abs(np.sin(angles[::20, None] - angles))
    true = np.where(labels[::20, None] == labels, 1, sines).min(axis=1)
    return model.certified_radius(circle[::20]), true


@pytest.mark.parametrize("seed", range(8))
def test_in_a_plane_no_disc_crosses_the_boundary(seed):
    radii, true = radii_in_the_plane(random_problem(seed, width=2)[0])

    assert (radii <= true).all()
    assert (4 * radii > true).any()


@pytest.mark.parametrize("seed", range(4))
def test_a_poor_solver_only_shrinks_the_radius(seed, monkeypatch):
    model, rng = random_problem(seed, width=2)[0], np.random.default_rng(seed)
    true, solve = radii_in_the_plane(model)[1], Coder.lasso

    def poorly(*args, **options):
        codes = solve(*args, **options)
        if len(args) > 4:  # with tilted penalties
            codes.data *= rng.uniform(0.7, 1.05, codes.nnz)
        return codes

    monkeypatch.setattr(Coder, "lasso", poorly)
    radii = radii_in_the_plane(model)[0]

    assert (radii <= true).all() and radii.any()


@pytest.mark.parametrize("seed", range(6))
def test_no_attack_succeeds_inside_the_radius_but_some_do_at_a_few_times_it(seed):
    model, X = random_problem(seed)

    radii, steps = model.certified_radius(X), attack(model, X, rounds=5)

    lengths = np.linalg.norm(steps, axis=1)
    assert (model.predict(X + 1.000001 * steps) != model.predict(X)).all()
    assert (lengths > radii).all()
    assert (lengths < (4 if model.alpha > 0.01 else 20) * radii).any()


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_radius_is_at_least_the_theorems_with_every_rival_and_tilt(n_classes):
    rng = np.random.default_rng(0)
    atoms, y = unit(rng.normal(size=(12, 6))), np.arange(12) % n_classes
    X = unit(atoms[:3] + 0.1 * rng.normal(size=(3, 6)))
    model = SparseCodeClassifier(alpha=0.3).fit(atoms, y)
    c, prices = cp.Variable((3, 12)), cp.Parameter((3, 12), nonneg=True)
    cost = cp.sum_squares(c @ atoms - X) / 2 + cp.sum(cp.multiply(prices, cp.abs(c)))
    problem = cp.Problem(cp.Minimize(cost))

    def fits(tilts):
        prices.value = 0.3 * (1 + tilts)
        problem.solve(cp.CLARABEL)
        assert problem.status == cp.OPTIMAL
        return c.value @ atoms

    plain, winners = fits(np.zeros((3, 12))), model.predict(X)[:, None]
    bounds = np.zeros((n_classes - 1, 3))
    for shift, bound in enumerate(bounds, start=1):
        for t in TILTS:
            fit = fits(t * (y == winners) - t * (y == (winners + shift) % n_classes))
            gain = np.sum(plain**2 - fit**2, axis=1).clip(0)
            moved = np.linalg.norm(plain - fit, axis=1)
            np.maximum(bound, np.sqrt(moved**2 + gain) - moved, out=bound)
    expected = np.sin(2 * np.arcsin(bounds.min(axis=0) / 2))

    assert expected.min() > 0.05
    assert (model.certified_radius(X) > expected - 1e-4).all()
    # With more rivals, one's solve may happen to bound another better than the grid.
    assert_allclose(model.certified_radius(X), expected, 0.05 * (n_classes > 2), 1e-4)


def test_a_rescaled_vector_is_feasible_for_some_tilt_against_each_rival():
    peaks = np.random.default_rng(0).uniform(0, 2, size=(200, 3))

    scales = _feasible_scales(peaks, np.zeros(200, int))

    for rival, other in [(1, 2), (2, 1)]:
        scaled = scales[:, [rival]] * peaks
        t = np.maximum(scaled[:, 0] - 1, 0)
        assert (scaled[:, rival] < 1 - t + 1e-12).all()
        assert (scaled[:, other] < 1 + 1e-12).all()


def test_empty_codes_ties_and_zero_rows_get_nothing():
    rows = np.vstack([np.eye(4)[[0, 1, 2, 2]], np.zeros(4)])
    model = SparseCodeClassifier(alpha=0.3).fit(rows, [*"abcde"])  # e has no atom.
    points = [[0.1, 0, 0, 1], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0], [1, 0, 0, 0]]

    assert (model.certified_radius(points) > 0).tolist() == [0, 0, 0, 0, 1]
    assert_array_equal(model.certified_radius(points[:1]), [0])


@pytest.mark.parametrize("seed", range(5))
def test_round_off_never_certifies_a_tie(seed):
    rng = np.random.default_rng(seed)
    turn = np.linalg.qr(rng.normal(size=(5, 5)))[0]
    model = SparseCodeClassifier(alpha=0.1).fit(turn[[0, 0, 1]], [0, 1, 2])
    points = (rng.random((50, 5)) + [2, 0, 0, 0, 0]) @ turn

    assert not model.certified_radius(points).any()


def test_the_only_class_with_atoms_is_certified_until_its_code_is_empty():
    model = SparseCodeClassifier(alpha=0.6).fit([[1, 0], [0, 0], [0, 0]], [0, 1, 1])

    assert 0 < model.certified_radius([[1, 0]])[0] < 0.8


def test_the_radius_is_in_the_rows_units_whatever_their_form_or_company():
    model, X = random_problem(1)
    radii = model.certified_radius(X)

    assert_allclose(model.certified_radius(-1e200 * X), 1e200 * radii, rtol=1e-6)
    assert_allclose(model.certified_radius(sparse.csr_array(X)), radii, rtol=1e-6)
    assert_allclose(model.certified_radius(X[3:4].tolist()), radii[3:4], rtol=1e-6)


@pytest.mark.parametrize("options", [{"norm": "l1"}, {"rule": "residual"}])
def test_other_settings_are_told_what_to_use(options):
    model = SparseCodeClassifier(**options).fit(np.eye(2), [0, 1])

    with pytest.raises(ValueError, match='norm="lasso" and rule="mass"'):
        model.certified_radius(np.eye(2))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_released_model_is_certified():
    stored = Path(__file__).parents[1] / "released" / "v1" / "kmeans-mass.pickle"
    model = pickle.loads(stored.read_bytes())

    assert (model.certified_radius(model.atoms_) > 0).all()


def test_digits_are_certified_to_within_a_small_factor_of_the_attack():
    train, test, y, _ = train_test_split(*load_digits(return_X_y=True), random_state=0)
    model = SparseCodeClassifier(dictionary="kmeans", alpha=0.3, random_state=0)
    X = test[:40]

    radii = model.fit(train, y).certified_radius(X)

    lengths = np.linalg.norm(attack(model, X), axis=1)
    assert (lengths > radii).all() and np.mean(lengths < 3 * radii) > 0.7
    assert np.median(radii / np.linalg.norm(X, axis=1)) > 0.09


def test_rows_whose_length_overflows_get_a_finite_radius():
    model = SparseCodeClassifier(alpha=0.3).fit(np.eye(2), [0, 1])
    huge, tie, small = model.certified_radius(
        [[1.7e308, 1e308], [1.7e308, 1.7e308], [1.7, 1]]
    )
    assert tie == 0 and 0.9 * small < huge / 1e308 <= small
