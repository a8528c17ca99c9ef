"""From labels alone to a certified classifier."""

import pickle

import numpy as np
import pytest
from attacks import attack
from numpy.testing import assert_allclose, assert_array_equal
from oracles import unit
from scipy import sparse

import uoslib as uos
from uoslib.practice.alpha_search import ALPHAS
from uoslib._utils.checks import OverBudget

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
    assert len(model.atoms_) <= 120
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

    with pytest.warns(UserWarning, match=r"\['none'\] get no atoms"):
        model = fit(form(np.vstack([0 * X[:2], X])), np.r_[["odd", "none"], y])

    assert [subspace.dim for subspace in model.union_] == [2, 1, 2]
    assert model.subspace_classes_.tolist() == ["even", "odd", "odd"]
    assert model.certificate_.radius > 0 and model.score(X, y) == 1


@pytest.mark.parametrize(
    "options",
    [{"alpha": 0.001}, {"norm": "l1"}, {"rule": "linear"}, {"occlusion": True}],
)
def test_given_options_are_kept_but_the_certificate_does_not_cover_them(options):
    X, y = draw(uos.random_union([2] * 4, ambient_dim=9, rng=0), 12, 0)

    with pytest.warns(UserWarning, match="does not cover") as caught:
        model = fit(X, y, subspaces_per_class=1, subspace_dim=4.0, **options)

    assert str(options)[1:-1] in str(caught[0].message).split("Its radius")[0]
    assert caught[0].filename == __file__
    assert [subspace.dim for subspace in model.union_] == [4, 4]
    assert (model.alpha_ == model.certificate_.alpha) == ("rule" in options)
    assert model.score(X, y) == 1


def test_a_fault_in_the_builder_is_not_taken_for_a_small_budget(monkeypatch):
    def fail(*_):
        raise np.linalg.LinAlgError("did not converge")

    monkeypatch.setattr("uoslib.beyond.certified.close", fail)
    with pytest.raises(np.linalg.LinAlgError):
        fit(*draw(SMALL, 20, 0))


def test_a_count_that_the_rows_cannot_meet_gets_a_warning():
    with pytest.warns(UserWarning) as caught:
        model = fit(*draw(SMALL, 4, 0), subspaces_per_class=1000, subspace_dim=1)

    assert "['even', 'odd'] have too few distinct rows" in str(caught[0].message)
    assert len(model.union_) == 4 + 1 + 4  # The first subspace is a line.


def refuse(union):
    raise OverBudget("past the budget")


@pytest.mark.parametrize("cause", ["meet", "are too close or too large"])
def test_without_a_certified_dictionary_the_bases_serve(cause, monkeypatch):
    union = uos.UnionOfSubspaces([np.eye(3)[:2], np.eye(3)[1:]])
    if cause != "meet":
        union = SMALL
        monkeypatch.setattr("uoslib.practice.certifying.robust", refuse)
    X, y = draw(union, 20, 0)

    with pytest.warns(UserWarning, match=f"fitted subspaces {cause}"):
        model = fit(X, y)

    assert_allclose(model.atoms_, np.vstack([found.basis for found in model.union_]))
    assert model.certificate_.radius == 0 and model.alpha_ in ALPHAS
    assert model.certified_radius(X).any()


def test_classes_without_clear_subspaces_are_named():
    X = np.random.default_rng(0).normal(size=(120, 12)) * 0.7 ** np.arange(12)
    X[60:] = np.outer(X[60:, 0], np.ones(12))

    with pytest.warns(UserWarning) as caught:
        fit(X, np.repeat(["cloud", "line"], 60))

    assert "classes ['cloud'] show no clear subspaces" in str(caught[0].message)
    assert caught[0].filename == __file__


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
