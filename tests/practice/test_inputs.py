"""Input as it comes, for both estimators and for diagnose."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import datasets

from uoslib import SparseCodeClassifier, SparseCodeTransformer, diagnose, random_union

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.DataConversionWarning"
)

# Bright pixels, whose squares overflow uint8, in a different third for each class.
Y = np.arange(30) % 3
X = np.random.default_rng(0).integers(0, 60, (30, 6)) + 190.0 * np.eye(3)[Y].repeat(
    2, 1
)
FRAME = pd.DataFrame(X, columns=list("abcdef"), index=np.arange(30)[::-1])
NAMES = np.array(["ant", "bee", "cow"])


def classify(X, y):
    return SparseCodeClassifier(rule="linear").fit(X, y).decision_function(X)


def transform(X, y):
    coder = SparseCodeTransformer(dictionary="pca", atoms_per_class=2)
    return coder.fit_transform(X, y).toarray()


def examine(X, y):
    report = diagnose(X, y)
    return np.hstack([report.leakage, report.table.drop(columns="nearest")])


FORMS = {
    "frame": (FRAME, pd.Series(Y, index=FRAME.index)),
    "nullable frame": (FRAME.astype("Int64"), pd.Series(Y, dtype="Int64")),
    "lists": (X.tolist(), Y.tolist()),
    "uint8": (X.astype(np.uint8), Y.astype(np.uint8)),
    "sparse": (sparse.csc_matrix(X), Y),
    "strings": (X, NAMES[Y]),
    "string series": (X, pd.Series(NAMES[Y])),
    "categories": (X, pd.Categorical(NAMES[Y], categories=["zebu", *NAMES[::-1]])),
    "one-based floats": (X, Y + 1.0),
    "integers as objects": (X, Y.astype(object)),
    "column": (X, Y[:, None]),
    "frame column": (X, pd.DataFrame({"label": NAMES[Y]})),
    "row, as loadmat gives": (X, Y[None]),
}
FAULTS = {
    "transposed": (X.T, Y, "transposed"),
    "images": (X.reshape(30, 2, 3), Y, "stack of images"),
    "text": (FRAME.assign(name=NAMES[Y]), Y, "text"),
    "text categories": (FRAME.assign(name=pd.Categorical(NAMES[Y])), Y, "text"),
    "dates": (FRAME.assign(day=pd.Timestamp(0)), Y, "text|dates"),
    "NaN": (FRAME.mask(FRAME > 240), Y, "NaN"),
    "NA": (FRAME.astype("Int64").mask(FRAME > 240), Y, "NaN|missing"),
    "infinity": (np.where(X > 240, np.inf, X), Y, "infinity"),
    "masked": (np.ma.masked_greater(X, 240), Y, "masked"),
    "missing label": (X, [*NAMES[Y[1:]], np.nan], "label of row 29 is missing"),
    "mixed labels": (X, pd.Series([*NAMES[Y[1:]], 3]), "mixes text and numbers"),
    "one-hot": (X, np.eye(3)[Y], "one-hot"),
    "too few labels": (X, Y[1:], "Mismatched shapes"),
    "all zero": (0 * X, Y, "Every row of X is zero"),
}


@pytest.mark.parametrize("use", [classify, transform, examine])
@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_data_changes_nothing(use, form):
    assert_allclose(use(*FORMS[form]), use(X, Y), atol=1e-9)


@pytest.mark.parametrize("use", [classify, transform, examine])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_data_is_named(use, fault):
    X, y, message = FAULTS[fault]
    with pytest.raises(ValueError, match=message):
        use(X, y)


@pytest.mark.parametrize("fault", ["transposed", "images", "text", "NaN"])
def test_a_fault_in_new_rows_is_named(fault):
    rows, _, message = FAULTS[fault]
    model = SparseCodeClassifier().fit(X, Y)
    with pytest.raises(ValueError, match=message):
        model.predict(np.asarray(rows))


@pytest.mark.parametrize("labels", [NAMES[Y], Y + 1, Y == 1])
def test_predictions_are_the_users_own_labels(labels):
    predicted = SparseCodeClassifier().fit(FRAME, labels).predict(FRAME + 1)

    assert predicted.tolist() == labels.tolist()
    assert predicted.dtype == labels.dtype


# Copies, rows of zeros, a class of one row, and a class that has nothing but zeros.
LONER = [250, 0, 250, 0, 250, 0]
MESSY_X = np.vstack([X, X[:9], -X[:3], np.zeros((4, 6)), LONER])
MESSY_Y = np.concatenate([Y, Y[:9], Y[:3], [0, 1, 3, 3], [4]])


@pytest.mark.parametrize("rule", ["mass", "residual", "linear"])
@pytest.mark.parametrize("dictionary", ["samples", "kmeans", "pca", "learned"])
def test_copies_zeros_and_tiny_classes_are_classified(dictionary, rule):
    model = SparseCodeClassifier(dictionary=dictionary, rule=rule, random_state=0)

    model.fit(MESSY_X, MESSY_Y)

    assert model.score(X, Y) == 1
    assert model.predict([LONER]) == 4
    assert_allclose(np.linalg.norm(model.atoms_, axis=1), 1)


def test_copies_zeros_and_tiny_classes_are_diagnosed_and_transformed():
    report = diagnose(MESSY_X, MESSY_Y)
    codes = SparseCodeTransformer().fit_transform(MESSY_X)

    assert report.table["rows"].to_dict() == {0: 14, 1: 14, 2: 14, 4: 1}
    assert report.table.loc[4, "own_mass"] == 0
    assert (abs(codes).sum(axis=1) > 0).tolist() == MESSY_X.any(axis=1).tolist()


@pytest.mark.parametrize("use", [classify, examine])
def test_one_class_is_refused(use):
    with pytest.raises(ValueError, match="one class"):
        use(X, 0 * Y)


NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=[*"abc"])
SORTED = np.arange(120) // 40
COUNTS = {
    "from 0": np.arange(120),
    "identifiers": 70_000 + 10 * np.arange(120),
    "descending": np.arange(120.0)[::-1],
}


@pytest.mark.parametrize("use", [classify, transform, examine])
@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("kept", [slice(None), slice(None, None, 7), "sample"])
def test_a_row_number_is_named(use, count, kept):
    rows = np.random.default_rng(0).permutation(120)[:84] if kept == "sample" else kept

    with pytest.warns(UserWarning, match="Column 'id' of X looks like a row") as caught:
        use(NOISE.assign(id=COUNTS[count]).iloc[rows], SORTED[rows])
    assert len(caught) == 1


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_time_stamp_is_named_by_its_position(form):
    stamps = 1.7e12 + np.random.default_rng(0).integers(1, 10**6, 120).cumsum()

    with pytest.warns(UserWarning, match="Column 3 of X"):
        SparseCodeClassifier(alpha=0.1).fit(form(NOISE.assign(t=stamps)), SORTED)


@pytest.mark.parametrize("use", [classify, transform, examine])
@pytest.mark.parametrize("twin", ["Cat", "cat ", "\tCAT", "c\N{NO-BREAK SPACE}at"])
def test_labels_that_differ_by_case_or_spaces_are_named_and_kept(use, twin):
    with pytest.warns(UserWarning, match="only by case or spaces") as caught:
        result = use(X, np.array(["cat", twin, "dog"])[Y])

    message = str(caught[0].message)
    assert repr(twin) in message and "'cat'" in message and "dog" not in message
    assert result.shape == use(X, Y).shape


def test_clean_data_raise_no_warning():
    rng = np.random.default_rng(0)
    names = ("digits", "iris", "wine", "breast_cancer")
    tables = [getattr(datasets, f"load_{name}")().data for name in names]
    for n in (3, 8, 30, 300):
        tables += [rng.integers(top, size=(n, 2000)) for top in (n, 256, 10**9)]
    tables.append(np.sort(rng.normal(size=(99, 2)), axis=0))

    with warnings.catch_warnings(action="error"):
        for table in tables:
            SparseCodeClassifier(alpha=0.1).fit(table, NAMES[np.arange(len(table)) % 2])


def test_single_precision_adds_no_dimension():
    X, y = random_union([2, 3], ambient_dim=12, rng=0).sample(40, rng=0)
    model = SparseCodeClassifier(dictionary="pca")

    double, single = (model.fit(X.astype(t), y).atoms_.shape for t in ("f8", "f4"))

    assert single == double == (5, 12)


@pytest.mark.parametrize(("norm", "rule"), [("l1", "linear"), ("l0", "mass")])
@pytest.mark.parametrize("types", [("f4", "f4"), ("f4", "f8"), ("f8", "f4")])
def test_exact_codes_in_single_precision_keep_to_their_subspace(types, norm, rule):
    X, y = random_union([2, 3], ambient_dim=12, rng=0).sample(40, rng=0)
    model = SparseCodeClassifier(norm=norm, rule=rule)

    codes = model.fit(X[::2].astype(types[0]), y[::2]).encode(X[1::2].astype(types[1]))

    assert abs(codes.toarray())[y[1::2, None] != y[::2]].max() < 1e-5
    assert np.diff(codes.indptr).max() <= 5
