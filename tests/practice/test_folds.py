"""Held-out codes, and the choice of alpha."""

import nbformat
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracles import unit
from scipy.ndimage import gaussian_filter
from sklearn.preprocessing import normalize

from tools.contents import ROOT
from uoslib import SparseCodeClassifier, diagnose, twisted_union
from uoslib._utils.copies import find_originals
from uoslib.practice.training import assign_folds, held_out_codes
from uoslib.solver.coder import Coder


def test_no_row_is_coded_by_itself_or_by_a_copy():
    rows = unit(np.random.default_rng(0).normal(size=(23, 4)))
    X, origin = np.vstack([rows, rows, -rows]), np.tile(np.arange(23), 3)

    codes = held_out_codes(Coder(X), assign_folds(find_originals(X), origin % 2), 0.01)

    coded, used = codes.nonzero()
    assert (origin[coded] != origin[used]).all()
    assert np.linalg.norm(codes @ X - X, axis=1).max() < 0.1


ROUNDINGS = {
    "single": lambda X: X.astype(np.float32),
    "eight decimals": lambda X: X.round(8),
    "eight digits": np.vectorize(lambda value: float(f"{value:.8g}")),
    "scaled": lambda X: (-3.7 * X).astype(np.float32),
}


@pytest.mark.parametrize("width", [2, 30, 400])
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounded_copies_are_found_and_near_neighbours_are_not(rounding, width):
    rng = np.random.default_rng(0)
    rows = unit(rng.normal(size=(40, width)))
    aside = rng.normal(size=rows.shape)
    aside = unit(aside - np.sum(aside * rows, axis=1, keepdims=True) * rows)
    X = np.vstack([rows, ROUNDINGS[rounding](rows), rows + 1e-5 * aside])

    assert_array_equal(find_originals(unit(X)), np.r_[:40, :40, 80:120])


def test_rounded_copies_change_no_more_than_exact_ones():
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(60, 20)), np.tile(rng.integers(2, size=60), 2)
    exact, rounded = (np.vstack([rows, rows.astype(t)]) for t in ("f8", "f4"))

    assert diagnose(rounded, y).detected == diagnose(exact, y).detected < 0.1
    for dictionary in ("samples", "kmeans"):
        model = SparseCodeClassifier(dictionary=dictionary, atoms_per_class=50)
        assert len(model.fit(rounded, y).atoms_) == 60


@pytest.mark.parametrize("norm", ["lasso", "l1"])
@pytest.mark.parametrize("atoms_per_class", [None, 90, 100])
def test_the_linear_rule_never_trains_on_a_rows_own_atom(atoms_per_class, norm):
    # With random labels, only a row that codes itself could show the weights a class.
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(200, 10)), np.arange(600) % 2
    X = np.vstack([rows, rows.astype(np.float32), -rows])
    model = SparseCodeClassifier(norm=norm, alpha=0.1, rule="linear", random_state=0)

    model.set_params(atoms_per_class=atoms_per_class).fit(X, y)

    own = model.atom_classes_[None]
    leaning = np.take_along_axis(model.coef_, np.tile(own, 2), axis=0).mean()
    assert leaning < 0.8


def test_each_class_is_spread_over_the_folds():
    y = np.arange(100) % 10
    folds = assign_folds(np.arange(100), y)

    assert len(set(zip(y, folds, strict=True))) == 100


def test_alpha_falls_when_the_classes_differ_only_faintly():
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    shared = rng.normal(size=(120, 8))
    telling = rng.normal(size=(120, 6)) * np.repeat(np.eye(2)[y], 3, axis=1)
    noisy = np.hstack([0.3 * shared, np.eye(2)[y]])

    faint = SparseCodeClassifier().fit(np.hstack([shared, 0.1 * telling]), y)

    assert faint.alpha_ <= 0.01 < SparseCodeClassifier().fit(noisy, y).alpha_


def test_the_search_for_alpha_stops_before_codes_grow_too_long(monkeypatch):
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    telling = rng.normal(size=(120, 6)) * np.repeat(np.eye(2)[y], 3, axis=1)
    X = np.hstack([rng.normal(size=(120, 8)), 0.1 * telling])

    def support():
        return SparseCodeClassifier().fit(X[20:], y[20:]).encode(X[:20]).nnz / 20

    unlimited = support()
    monkeypatch.setattr("uoslib.practice.alpha_search.SUPPORT_LIMITS", (4, 9))
    assert support() < 9 < unlimited


def test_the_search_for_alpha_crosses_a_plateau():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    telling = rng.normal(size=(400, 6)) * np.repeat(np.eye(2)[y], 3, axis=1)
    X = np.hstack([rng.normal(size=(400, 8)), 0.02 * telling])

    def accuracy(alpha):
        model = SparseCodeClassifier(alpha=alpha).fit(X[:200], y[:200])
        return model.score(X[200:], y[200:])

    assert max(map(accuracy, [0.2, 0.1, 0.03])) < 0.6 and accuracy("auto") > 0.8


def lit_heads(seed):
    """Twelve people under 24 lights, as the chapter on robustness draws them."""
    cells = nbformat.read(ROOT / "book/practice/robustness.ipynb", as_version=4).cells
    page = {"np": np, "normalize": normalize, "gaussian_filter": gaussian_filter}
    exec(next(c.source for c in cells if c.source.startswith("def portraits")), page)
    rng = np.random.default_rng(seed)
    album = np.stack([page["portraits"](24, rng) for _ in range(12)], axis=1)
    return album.reshape(-1, 576), np.tile(np.arange(12), 24)


@pytest.mark.parametrize("seed", range(4))
def test_the_automatic_alpha_withstands_noise_that_training_never_showed(seed):
    (X, y), rng = lit_heads(seed), np.random.default_rng(0)
    model = SparseCodeClassifier().fit(X[:180], y[:180])
    clean, truth = X[180:], y[180:]
    noisy = unit(clean) + 0.3 * unit(rng.normal(size=clean.shape))
    hit = rng.random(clean.shape) < 0.3
    damaged = np.where(hit, rng.random(clean.shape), clean)

    assert model.score(noisy, truth) >= model.score(clean, truth) - 0.05 > 0.85
    assert model.score(damaged, truth) >= 0.7


@pytest.mark.parametrize("seed", range(4))
def test_chance_errors_on_the_noisy_rows_do_not_lower_alpha(seed):
    X, homes = twisted_union(dim=4, kappa=0.8, rng=seed).sample(100, rng=seed)

    assert SparseCodeClassifier().fit(X, homes % 2).alpha_ == 0.2
