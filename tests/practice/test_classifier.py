"""SparseCodeClassifier."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.decomposition import TruncatedSVD
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from uoslib import (
    SparseCodeClassifier,
    SparseCodeTransformer,
    random_union,
    split_signs,
)

DICTIONARIES = ["samples", "kmeans", "pca", "learned"]
RULES = ["mass", "residual", "linear"]
UNION = random_union([2, 3, 2], ambient_dim=12, rng=0)
X, Y = UNION.sample(20, rng=1)
NEW_X, NEW_Y = UNION.sample(20, rng=2)


@parametrize_with_checks(
    [
        SparseCodeClassifier(),
        SparseCodeClassifier(dictionary="kmeans", alpha=0.1, rule="residual"),
        SparseCodeClassifier(dictionary="pca", norm="l1", rule="linear"),
        SparseCodeClassifier(atoms_per_class=5, alpha=0.1, rule="linear"),
        SparseCodeClassifier(dictionary="learned", atoms_per_class=2, alpha=0.1),
    ]
)
@pytest.mark.usefixtures("brief_learning")
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.fixture
def brief_learning(monkeypatch):
    monkeypatch.setattr("uoslib.practice.learning.EPOCHS", 2)
    monkeypatch.setattr("uoslib.practice.learning.MIN_STEPS", 2)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("dictionary", DICTIONARIES)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_every_dictionary_and_rule_learns_subspaces(n_classes, dictionary, rule):
    model = SparseCodeClassifier(
        dictionary=dictionary, atoms_per_class=6, rule=rule, random_state=0
    ).fit(X, Y % n_classes)

    assert model.score(-1e-9 * NEW_X, NEW_Y % n_classes) >= 0.95
    assert_allclose(np.linalg.norm(model.atoms_, axis=1), 1)
    assert np.bincount(model.atom_classes_).max() <= 6
    restored = pickle.loads(pickle.dumps(model))
    assert_array_equal(restored.decision_function(X), model.decision_function(X))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("norm", ["l1", "l0"])
def test_exact_codes_classify_the_span_and_refuse_the_rest(norm, rule):
    model = SparseCodeClassifier(norm=norm, rule=rule).fit(X[::4], Y[::4])

    assert_array_equal(model.predict(NEW_X), NEW_Y)
    with pytest.raises(ValueError, match="outside the span.*lasso"):
        model.predict(np.ones((1, 12)))


def test_scores_are_what_the_rules_say():
    model = SparseCodeClassifier(alpha=0.1)
    point, code = np.array([2, -3, 6]) / 7, np.array([2, -3, 6]) / 7 - [0.1, -0.1, 0.1]
    residuals = np.linalg.norm(point - np.diag(code), axis=1)

    def scores(rule):
        model.set_params(rule=rule).fit(np.eye(3), [0, 1, 2])
        return model.decision_function([7 * point])[0]

    assert_allclose(scores("mass"), abs(code) / abs(code).sum())
    assert_allclose(scores("residual"), 1 - residuals)
    logits = scores("linear")
    assert_allclose(logits, (split_signs([code]) @ model.coef_.T)[0] + model.intercept_)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("dictionary", DICTIONARIES)
def test_an_empty_code_gets_the_nearest_atom_or_else_the_commonest_class(
    dictionary, rule
):
    model = SparseCodeClassifier(dictionary=dictionary, alpha=2, rule=rule)
    model.fit(np.eye(4)[[0, 1, 1, 2]], ["a", "b", "b", "c"])
    points = [[1, 0, -2, 0], [2, 1, 0, 9], [0, 0, 0, 1], [0, 0, 0, 0]]

    assert model.encode(points).nnz == 0
    assert model.predict(points).tolist() == ["c", "a", "b", "b"]


def test_refitting_leaves_nothing_of_the_earlier_fit():
    model = SparseCodeClassifier(rule="linear").fit(X, Y)

    model.set_params(rule="mass").fit(X, Y % 2)

    assert vars(model).keys() == vars(clone(model).fit(X, Y % 2)).keys()


def test_the_atoms_do_not_share_memory_with_the_training_rows():
    assert not np.shares_memory(SparseCodeClassifier().fit(X, Y).atoms_, X)


@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
@pytest.mark.parametrize("dictionary", ["samples", "learned"])
@pytest.mark.usefixtures("brief_learning")
def test_random_state_decides_the_atoms(dictionary, seed):
    model = SparseCodeClassifier(dictionary=dictionary, atoms_per_class=4)

    first, again, other = (
        model.set_params(random_state=seed(n)).fit(X, Y).atoms_ for n in (0, 0, 1)
    )

    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("estimator", [SparseCodeClassifier, SparseCodeTransformer])
def test_without_a_seed_the_atoms_follow_numpys(estimator):
    def atoms(seed, **options):
        np.random.seed(seed)  # noqa: NPY002
        return estimator(**options).fit(X, Y).atoms_, np.random.rand()  # noqa: NPY002

    first, again, other = (atoms(seed, atoms_per_class=4)[0] for seed in (0, 0, 1))

    assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert atoms(0)[1] == np.random.RandomState(0).rand()  # The default draws nothing.


@pytest.mark.parametrize("atoms_per_class", [None, 4])
def test_each_atom_is_traced_to_its_training_row(atoms_per_class):
    rows, labels = np.vstack([0 * X[:3], X[::-1], X[:5]]), np.r_[Y[:3], Y[::-1], Y[:5]]
    model = SparseCodeClassifier(atoms_per_class=atoms_per_class).fit(3 * rows, labels)

    assert_allclose(model.atoms_, rows[model.atom_rows_])
    assert_array_equal(model.atom_classes_, labels[model.atom_rows_])
    assert not hasattr(model.set_params(dictionary="pca").fit(X, Y), "atom_rows_")


def test_a_grid_search_over_a_pipeline_finds_the_better_setting():
    pipeline = make_pipeline(TruncatedSVD(7, random_state=0), SparseCodeClassifier())
    grid = {"truncatedsvd__n_components": [1, 7], "sparsecodeclassifier__rule": RULES}

    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, Y)

    assert search.best_params_["truncatedsvd__n_components"] == 7
    assert search.score(NEW_X, NEW_Y) == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("dictionary", "svd"),
        ("norm", "l2"),
        ("rule", "vote"),
        ("alpha", 0),
        ("alpha", "best"),
        ("atoms_per_class", 0),
        ("n_jobs", 0),
    ],
)
def test_a_bad_parameter_is_named_by_fit(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        SparseCodeClassifier(**{"alpha": 0.1, name: value}).fit(X, Y)


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    return train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)


def test_the_defaults_read_digits_but_not_shuffled_labels(digits):
    train, test, y_train, y_test = digits
    shuffled = np.random.default_rng(0).permutation(y_train)

    assert SparseCodeClassifier().fit(train, y_train).score(test, y_test) > 0.975
    assert SparseCodeClassifier().fit(train, shuffled).score(test, y_test) < 0.15


def test_learned_atoms_beat_their_kmeans_start_on_digits(digits):
    train, test, y_train, y_test = digits

    kmeans, learned = (
        SparseCodeClassifier(dictionary=name, atoms_per_class=10, random_state=0)
        .fit(train, y_train % 2)
        .score(test, y_test % 2)
        for name in ("kmeans", "learned")
    )

    assert learned > max(kmeans, 0.975)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("form", [np.array, np.float32, sparse.csr_array])
@pytest.mark.parametrize(
    "options", [{}, {"rule": "residual"}, {"norm": "l1"}, {"dictionary": "kmeans"}]
)
def test_one_mislabelled_copy_does_not_outvote_nine(options, form, order):
    points = np.eye(3) + 0.2
    X, y = points.repeat(10, 0), np.repeat([0, 1, 2], 10)
    y[[9, 19, 29]] = 1, 2, 0

    model = SparseCodeClassifier(alpha=0.1, **options).fit(form(X[::order]), y[::order])

    assert model.predict(points).tolist() == [0, 1, 2]


def test_under_the_linear_rule_a_negative_is_no_copy():
    X, y = [[1, 0], [2, 0], [-1, 0], [0, 1]], [0, 0, 1, 1]

    assert len(SparseCodeClassifier(rule="linear").fit(X, y).atoms_) == 4
    assert SparseCodeClassifier().fit(X, y).atom_rows_.tolist() == [0, 1, 3]


@pytest.mark.parametrize("larger", [20, 21])
def test_classes_that_differ_only_in_size_get_one_message(larger):
    sizes = np.r_[np.linspace(1, 2, 20), np.linspace(8, 9, larger)]

    with pytest.warns(UserWarning, match="by direction alone") as caught:
        SparseCodeClassifier().fit(sizes[:, None] * [1, 2, 3], sizes > 5)

    assert [warning.filename for warning in caught] == [__file__]
