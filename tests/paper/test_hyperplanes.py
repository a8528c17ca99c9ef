"""The widest-margin hyperplane, and the paper's."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import figure2, rotation
from scipy import sparse
from sklearn.svm import SVC

from uoslib import (
    UnionOfSubspaces,
    fan_union,
    inradius_dictionary,
    l1_code,
    paper_hyperplane,
    separating_hyperplane,
    split_signs,
)


def slabs(gap):
    """Two classes whose hulls are ``gap`` apart, and the normal of that gap."""
    rng = np.random.default_rng(0)
    face = [[0, 1, 1], [0, -1, 1], [0, 0, -1]]
    side = np.vstack([face, rng.uniform([0, -1, -1], 1, (20, 3))]) + [gap / 2, 0, 0]
    axes = rotation(3, rng)
    return np.vstack([-side, side]) @ axes, np.repeat([-1, 1], 23), axes[0]


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize(
    ("gap", "scale", "offset"),
    [
        (1, 1, 0),
        (1e-3, 1, 0),
        (1e-6, 1, 0),
        (1e-8, 1, 0),
        (1e-6, 1, 100),
        (0.1, 1, 1e9),
        (0.1, 1e-100, 0),
        (0.1, 1e100, 1e100),
    ],
)
def test_a_planted_margin_is_found(gap, scale, offset):
    X, y, normal = slabs(gap)
    X = scale * X + offset

    w, b = separating_hyperplane(X, y)

    assert_allclose(w * gap * scale / 2, normal, atol=1e-4)
    assert_allclose((y * (X @ w - b)).min(), 1, rtol=1e-4)


@pytest.mark.parametrize("gap", [0, -1e-7, -0.5])
def test_classes_that_touch_or_overlap_have_no_hyperplane(gap):
    assert separating_hyperplane(*slabs(gap)[:2]) is None


@pytest.mark.parametrize("X", [[[1, 2], [1, 2]], [[0], [0]], sparse.csr_array((2, 3))])
def test_one_point_with_both_labels_has_no_hyperplane(X):
    assert separating_hyperplane(X, [0, 1]) is None


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix])
def test_the_hyperplane_is_that_of_a_hard_margin_svm(form):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 30)) * (rng.random((40, 30)) < 0.3)
    X[:, ::7] = 0
    y = np.where(X @ rng.normal(size=30) > 0.5, "yes", "no")
    svm = SVC(kernel="linear", C=1e6, tol=1e-8).fit(X, y)

    w, b = separating_hyperplane(form(X), y)

    assert_allclose([*w, b], [*svm.coef_[0], -svm.intercept_[0]], atol=1e-4)


def test_wide_sparse_codes_are_not_made_dense():
    n_points, n_atoms = 20_000, 2_000_000  # 320 GB if dense
    y = np.arange(n_points) % 2
    entries = (np.ones(n_points), (np.arange(n_points), y * (n_atoms - 1)))
    codes = sparse.csr_array(entries, shape=(n_points, n_atoms))

    w, b = separating_hyperplane(codes, y)

    assert_allclose(codes @ w - b, 2 * y - 1)


@pytest.mark.parametrize(
    ("y", "message"),
    [([1, 1, 1], "two classes"), ([1, 2, 3], "two classes"), ([1, 2], "Mismatched")],
)
def test_bad_labels_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        separating_hyperplane([[0], [1], [2]], y)


def test_the_papers_hyperplane_labels_every_point_under_a_good_dictionary():
    union, classes = fan_union(dim=3, kappa=0.9, rng=0), np.array(["b", "a", "b"])
    atoms = inradius_dictionary(union)
    X, homes = union.sample(300, rng=0)

    w, b = paper_hyperplane(atoms, union, classes)

    first = split_signs(l1_code(X, atoms)) @ w <= b
    assert_array_equal(np.where(first, "a", "b"), classes[homes])


def test_the_papers_hyperplane_errs_on_figure_2_as_the_closed_form_says():
    atoms, union = figure2(90, 45, 30)
    turns = np.pi * (np.arange(4000) + 0.5) / 4000
    X = np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])

    w, b = paper_hyperplane(atoms, union, [1, 2, 2])

    wrong = split_signs(l1_code(X, atoms)) @ w > b
    assert_allclose(wrong.mean(), 0.2689, atol=5e-4)


def test_only_subspaces_of_one_class_may_meet():
    axes = np.eye(4)
    union = UnionOfSubspaces([axes[:2], axes[1:3], axes[3:]])

    assert paper_hyperplane(axes, union, [1, 1, 2])[0].tolist() == 2 * [-1, -1, -1, 1]
    with pytest.raises(ValueError, match="different classes meet"):
        paper_hyperplane(axes, union, [1, 2, 2])
    with pytest.raises(ValueError, match="one label per subspace"):
        paper_hyperplane(axes, union, [1, 2])


def test_timestamps_do_not_hide_a_column_that_separates():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=100)
    X = np.column_stack([1.7e12 + rng.integers(3e10, size=100), y])

    w, b = separating_hyperplane(X, y)

    assert_allclose(X @ w - b, 2 * y - 1, atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("gap", [0.1, -0.1])
def test_units_do_not_decide_whether_there_is_a_hyperplane(seed, gap):
    X, y, _ = slabs(gap)
    X = X * 10.0 ** np.random.default_rng(seed).integers(-12, 13, 3)

    found = separating_hyperplane(X, y)

    assert (found is None) == (gap < 0)
    if found:
        assert_allclose((y * (X @ found[0] - found[1])).min(), 1)


@pytest.mark.parametrize("unit", [1e3, 1e9, 1e30])
def test_the_margin_is_widest_in_the_units_given(unit):
    X = np.array([[-unit, -1], [unit, 1], [3 * unit, 1]])

    w, _ = separating_hyperplane(X, [0, 1, 1])

    assert_allclose(w * unit, X[1] * unit / (X[1] @ X[1]), atol=1e-4)


def test_the_last_bit_of_a_constant_column_separates_nothing():
    assert separating_hyperplane([[0.3], [0.1 + 0.2]], [0, 1]) is None


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("error", [None, cp.SolverError, ValueError])
def test_a_plane_that_cannot_be_widened_is_returned(monkeypatch, error):
    solve, (X, y, *_) = cp.Problem.solve, slabs(0.1)

    def hurried(problem, solver, **options):
        if solver == cp.CLARABEL and error:
            raise error("gave up")
        limit = {"max_iter": 1} if solver == cp.CLARABEL else options
        return solve(problem, solver=solver, **limit)

    monkeypatch.setattr(cp.Problem, "solve", hurried)
    w, b = separating_hyperplane(X, y)

    assert (np.where(y == max(y), 1, -1) * (X @ w - b) >= 1 - 1e-9).all()


def test_a_status_that_cvxpy_does_not_list_is_not_read_as_an_answer(monkeypatch):
    def unknown(*_, **__):
        raise ValueError("Cannot unpack invalid solution")

    monkeypatch.setattr(cp.Problem, "solve", unknown)
    with pytest.raises(ArithmeticError, match="solver failed"):
        separating_hyperplane(*slabs(0.1)[:2])
