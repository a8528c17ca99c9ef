"""SparseCodeClassifier(occlusion=True): each feature is an atom of no class."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import assert_lasso_optimal, unit
from scipy import sparse

from uoslib import SparseCodeClassifier, random_union

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

WIDTH = 150
UNION = random_union([3] * 4, ambient_dim=WIDTH, rng=0)
(X, Y), (CLEAN, TRUTH) = UNION.sample(15, rng=1), UNION.sample(5, rng=2)
RNG = np.random.default_rng(0)
HIT = RNG.random(CLEAN.shape) < 0.2
DAMAGED = np.where(HIT, RNG.normal(0, 3, CLEAN.shape), CLEAN)


def fit(form=np.array, **options):
    model = SparseCodeClassifier(occlusion=True, random_state=0, **options)
    return model.fit(form(X), Y)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "options",
    [{}, {"rule": "residual"}, {"dictionary": "pca"}, {"dictionary": "kmeans"}],
)
def test_damaged_rows_are_recognised(options, form):
    model = pickle.loads(pickle.dumps(fit(form, **options)))
    control = SparseCodeClassifier(alpha=model.alpha_, **options).fit(X, Y)

    assert (
        model.score(form(DAMAGED), TRUTH) >= 0.95 > 0.7 > control.score(DAMAGED, TRUTH)
    )
    assert model.score(form(CLEAN), TRUTH) == 1


def test_the_code_is_the_lassos_and_its_last_columns_blame_the_damage():
    model = fit()

    codes = model.encode(DAMAGED)

    atoms = np.vstack([model.atoms_, np.eye(WIDTH)])
    assert_lasso_optimal(codes, unit(DAMAGED), atoms, model.alpha_)
    blamed = codes.toarray()[:, len(X) :] != 0
    assert blamed[HIT].mean() > 0.9 and blamed[~HIT].mean() < 0.01


def test_the_rules_ignore_or_subtract_the_blamed_part():
    mass, residual = fit(), fit(rule="residual")
    codes, blamed = np.hsplit(mass.encode(DAMAGED).toarray(), [len(X)])
    masses = abs(codes) @ np.eye(4)[Y]
    misses = [unit(DAMAGED) - blamed - (codes * (k == Y)) @ X for k in range(4)]

    assert_allclose(mass.decision_function(DAMAGED), masses / masses.sum(1)[:, None])
    assert_allclose(
        residual.decision_function(DAMAGED), 1 - np.linalg.norm(misses, axis=2).T
    )


def test_a_code_with_no_labelled_atom_counts_as_empty():
    model, spike = fit(), np.eye(1, WIDTH)

    assert model.encode(spike).indices.tolist() == [len(X)]
    with pytest.warns(UserWarning, match="blame features alone"):
        assert model.predict(spike) == Y[abs(X[:, 0]).argmax()]
    assert model.certified_radius(spike) == 0


def test_no_step_within_the_radius_changes_the_class():
    rng = np.random.default_rng(0)
    model = SparseCodeClassifier(occlusion=True, alpha=0.2)
    model.fit(rng.normal(size=(8, 3)), np.arange(8) % 3)
    points, steps = unit(rng.normal(size=(40, 3))), unit(rng.normal(size=(300, 3)))

    radii, classes = model.certified_radius(points), model.predict(points)

    def changes(factor):
        moved = points + factor * radii[:, None] * steps[:, None]
        return (model.predict(moved.reshape(-1, 3)).reshape(300, 40) != classes).any()

    assert np.mean(radii > 0) > 0.7
    assert not changes(1) and changes(4)


def test_auto_is_small_where_clean_rows_prefer_a_large_alpha():
    assert SparseCodeClassifier().fit(X, Y).alpha_ == 0.2
    assert fit().alpha_ == pytest.approx(0.1 / np.sqrt(WIDTH))
    assert fit(alpha=0.2).alpha_ == 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"norm": "l1"}, 'needs norm="lasso"'),
        ({"norm": "l0"}, 'needs norm="lasso"'),
        ({"rule": "linear"}, "clean rows"),
        ({"occlusion": "no"}, "True or False"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(options, message):
    with pytest.raises(ValueError, match=message):
        SparseCodeClassifier(**{"occlusion": True} | options).fit(X, Y)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_identity_is_never_dense_for_wide_rows(form):
    rows = np.random.default_rng(0).normal(size=(4, 20_000))
    rows[:, 50:] *= form is np.array
    model = SparseCodeClassifier(occlusion=True, rule="residual")

    tracemalloc.start()
    found = model.fit(form(rows), [0, 1, 2, 3]).predict(form(rows))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert_array_equal(found, [0, 1, 2, 3])
    assert peak < 1e8  # A dense identity takes 3.2e9 bytes.
