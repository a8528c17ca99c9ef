"""From labels alone to a certified classifier."""

import pickle

import numpy as np
import pytest
from attacks import attack
from numpy.testing import assert_allclose, assert_array_equal
from oracles import unit
from scipy import sparse
from sklearn.datasets import load_digits, load_wine

import uoslib as uos

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TWISTED = uos.twisted_union(dim=4, kappa=0.8, rng=0)
NAMES = np.array(["odd", "even"])
SMALL = uos.random_union([1, 2, 2], ambient_dim=7, rng=0)


def draw(union, n, seed, noise=0.0):
    X, homes = union.sample(n, rng=seed)
    X += noise * unit(np.random.default_rng(seed + 99).normal(size=X.shape))
    return X, NAMES[homes % 2]


def fit(X, y, **options):
    model = uos.SparseCodeClassifier(dictionary="subspaces", random_state=0, **options)
    return model.fit(X, y)


@pytest.fixture(scope="module")
def model():
    return pickle.loads(pickle.dumps(fit(*draw(TWISTED, 100, 0, noise=0.05))))


def test_the_twisted_subspaces_are_found_and_new_rows_are_certified(model):
    X, y = draw(TWISTED, 25, 1, noise=0.05)

    angles = [[uos.principal_angles(a, b)[-1] for b in TWISTED] for a in model.union_]
    assert np.degrees(np.min(angles, axis=0)).max() < 2 and len(model.union_) == 4
    assert_array_equal(model.subspace_classes_, NAMES[np.argmin(angles, axis=1) % 2])
    assert len(model.atoms_) <= 120 and model.coverage_ > 0.99
    assert np.mean((model.predict(X) == y) & (model.certified_radius(X) >= 0.1)) >= 0.97


def test_the_certificate_holds_on_the_fitted_subspaces(model):
    X, homes = model.union_.sample(5, rng=0)
    radius = model.certificate_.radius

    lengths = np.linalg.norm(attack(model, X, rounds=4), axis=1)

    assert model.alpha_ == model.certificate_.alpha
    assert radius == pytest.approx(uos.certify_noise(model.atoms_, model.union_).radius)
    assert_array_equal(model.predict(X), model.subspace_classes_[homes])
    assert radius < lengths.min() < 8 * radius


@pytest.mark.parametrize("form", [np.float32, sparse.csr_array, list])
def test_the_form_of_the_rows_and_rows_of_zeros_change_nothing(form):
    X, y = draw(SMALL, 20, 0)

    with pytest.warns(UserWarning, match=r"\['none'\] cannot be told apart"):
        model = fit(form(np.vstack([0 * X[:2], X])), np.r_[["odd", "none"], y])

    assert [subspace.dim for subspace in model.union_] == [2, 1, 2]
    assert model.subspace_classes_.tolist() == ["even", "odd", "odd"]
    assert model.certificate_.radius > 0 and model.score(X, y) == 1


def test_a_fault_in_the_builder_is_not_taken_for_a_small_budget(monkeypatch):
    def fail(*_):
        raise np.linalg.LinAlgError("did not converge")

    monkeypatch.setattr("uoslib.beyond.certified.close", fail)
    with pytest.raises(np.linalg.LinAlgError):
        fit(*draw(SMALL, 20, 0))


@pytest.mark.parametrize(
    "options",
    [
        {"dictionary": "subspaces", "atoms_per_class": 5},
        {"dictionary": "subspaces", "subspace_dim": 0},
        {"dictionary": "subspaces", "subspaces_per_class": 1.5},
        {"dictionary": "kmeans", "subspace_dim": 2},
    ],
)
def test_counts_that_do_not_suit_the_dictionary_are_refused(options):
    with pytest.raises(ValueError, match=f"{list(options)[1]} must be"):
        uos.SparseCodeClassifier(**options).fit(*draw(SMALL, 5, 0))


def test_the_transformer_does_not_take_this_dictionary():
    with pytest.raises(ValueError, match="dictionary must be"):
        uos.SparseCodeTransformer(dictionary="subspaces").fit(*draw(SMALL, 5, 0))


@pytest.mark.parametrize("count", [2, 4])
def test_copied_columns_add_no_dimension(count):
    X, y = draw(TWISTED[:count], 60, 0, noise=0.05)
    found = fit(np.hstack([X, X]), y)
    assert [subspace.dim for subspace in found.union_] == count * [4]


@pytest.mark.parametrize(
    "options",
    [{"alpha": 0.001}, {"norm": "l1"}, {"rule": "residual"}, {"occlusion": True}],
)
def test_a_radius_for_other_settings_is_not_shown(options):
    X, y = draw(uos.random_union([2] * 4, ambient_dim=9, rng=0), 12, 0)
    given = {"subspaces_per_class": 1, "subspace_dim": 4.0}

    model, plain = fit(X, y, **given, **options), fit(X, y, **given)

    assert model.certificate_.radius == model.coverage_ == 0 < plain.certificate_.radius
    assert_allclose(model.atoms_, plain.atoms_)
    assert model.score(X, y) == 1


def test_coverage_is_the_share_of_rows_within_the_radius():
    X, y = draw(TWISTED, 100, 0, noise=0.13)
    model = fit(X, y, subspaces_per_class=2, subspace_dim=4)

    nearest = np.array([unit(subspace.project(X)) for subspace in model.union_])
    gaps = np.linalg.norm(nearest - unit(X), axis=2)
    gaps[model.subspace_classes_[:, None] != y] = np.inf

    assert model.coverage_ == np.mean(gaps.min(axis=0) < model.certificate_.radius)
    assert 0.5 < model.coverage_ < 1


@pytest.mark.parametrize(
    ("X", "y"),
    [
        load_wine(return_X_y=True),
        load_digits(n_class=3, return_X_y=True),
        uos.random_union([3, 3, 3], ambient_dim=5, rng=0).sample(40, rng=0),
    ],
    ids=["wine", "digits", "meeting"],
)
def test_a_certificate_that_covers_few_rows_gives_way_to_the_default_model(X, y):
    with pytest.warns(UserWarning, match="rows serve as atoms") as caught:
        model = fit(X[::2], y[::2])

    default = uos.SparseCodeClassifier().fit(X[::2], y[::2])
    assert [warning.filename for warning in caught] == [__file__]
    assert model.certificate_.radius == model.coverage_ == 0
    assert_allclose(model.decision_function(X), default.decision_function(X))
