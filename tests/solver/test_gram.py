"""The Gram kernel, forced on problems of every shape, whole and in working sets."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import test_l1 as hard
from numpy.testing import assert_allclose, assert_array_equal
from oracles import assert_lasso_optimal, case_arrays, unit
from scipy import sparse

from uoslib import l1_code, lasso_code
from uoslib.solver import coder, gram, gram_kernel, standard_form
from uoslib.solver.coder import Coder


@pytest.fixture(params=["whole", "working sets"])
def forced(request, monkeypatch):
    """Send every lasso to one mode, and count the points that each kernel finishes."""
    for name in ("MANY_FEATURES", "WORKING_SET_SIZE"):
        monkeypatch.setattr(coder, name, 0)
    monkeypatch.setattr(coder, "ATOMS_PER_POINT", 10**9)
    monkeypatch.setattr(gram, "NEW_ATOMS", 3)
    if request.param != "whole":
        monkeypatch.setattr(coder, "MAX_GRAM_ATOMS", 0)
    counts, dual = Counter(), standard_form.solve_in_chunks

    def count(points, *rest):
        counts["handed back"] += len(points)
        return dual(points, *rest)

    monkeypatch.setattr(standard_form, "solve_in_chunks", count)
    return counts


def images(n_rows, seed=0, n_features=80):
    """Correlated nonnegative rows."""
    rng = np.random.default_rng(seed)
    return unit(
        rng.random((n_rows, 12)) ** 4 @ rng.random((12, n_features)) ** 4
        + 0.05 * rng.random((n_rows, n_features))
    )


@pytest.mark.parametrize("alpha", [0.1, 1e-3, 2e-5])
def test_images_get_the_dual_kernels_codes_without_its_help(forced, alpha):
    X, atoms = np.split(images(230), [30])

    codes = lasso_code(X, atoms, alpha=alpha)

    assert forced["handed back"] == 0
    assert_lasso_optimal(codes, X, atoms, alpha)
    form = standard_form.StandardForm.of(atoms)
    expected = form.solve(*form.place(X, exact=False), alpha, 1)
    assert_array_equal(codes.indices, expected.indices)
    assert_allclose(codes.data, expected.data, atol=1e-9)


@pytest.mark.parametrize("case", hard.CASES, ids=lambda case: case["name"])
def test_the_stored_cases_are_solved(forced, case):
    X, atoms = case_arrays(case)
    if np.isfinite(X).all() and np.isfinite(atoms).all() and (X @ atoms.T).any():
        hard.check_lasso_path(X, atoms)
    else:
        hard.test_lasso_code_solves_the_stored_case(case)


@pytest.mark.parametrize(
    "kind",
    [
        hard.repeated,
        hard.nearly_repeated,
        hard.rank_deficient,
        hard.ternary,
        hard.uneven,
    ],
)
def test_degenerate_dictionaries_are_solved(forced, kind):
    for rng in map(np.random.default_rng, range(6)):
        atoms = kind(rng)
        mixtures = rng.integers(-1, 2, (3, len(atoms))) @ atoms
        hard.check_lasso_path(np.vstack([mixtures, atoms[:2], 0 * atoms[0]]), atoms)


def test_ill_conditioned_atoms_and_extreme_scales_are_solved(forced):
    hard.test_vandermonde_atoms_are_coded_despite_their_conditioning(20)
    hard.test_no_weight_leaks_to_a_nearly_parallel_subspace(1e-6, True)
    hard.test_mid_edge_points_of_a_dense_net_use_their_two_neighbours(1000)
    hard.test_the_longest_atom_of_each_line_wins(30)
    hard.test_codes_follow_extreme_scales(1e-150, 1e-150)
    hard.test_a_tiny_true_weight_is_kept_and_no_other_appears(1e-12)


def test_ties_leave_no_dust_and_are_seldom_handed_back(forced):
    rng = np.random.default_rng(0)
    for _ in range(60):
        X, atoms = rng.integers(-3, 4, (5, 4)), rng.integers(-1, 2, (14, 4))
        codes = lasso_code(X, atoms, alpha=0.5)
        assert_lasso_optimal(codes, X, atoms, 0.5)
        assert (abs(codes.data) > 1e-11).all()
    assert 0 < forced["handed back"] < 60


def test_a_violation_too_fine_for_single_precision_is_found(forced):
    X, atoms = np.split(images(60), [20])
    twins = np.vstack([atoms, atoms * (1 + 1e-8)])

    codes = lasso_code(X, twins, alpha=0.01)

    assert codes.indices.min() >= len(atoms)


def test_what_the_gram_kernel_cannot_verify_goes_to_the_dual_one(forced, monkeypatch):
    solve = gram_kernel.solve

    def spoil(*problem):
        sizes, support, weights, optimal = solve(*problem)
        return sizes, support, 2 * weights, optimal & False

    monkeypatch.setattr(gram_kernel, "solve", spoil)
    X, atoms = np.split(images(45), [5])

    assert_lasso_optimal(lasso_code(X, atoms, alpha=0.01), X, atoms, 0.01)
    assert forced["handed back"] >= 5


@pytest.mark.parametrize("alpha", [0.02, 1e-8])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_penalties_and_warm_starts_give_the_rescaled_atoms_codes(forced, alpha, form):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(52, 200)) * (rng.random((52, 200)) < 0.08)
    X, atoms = rows[:12], rows[12:]
    penalties, which = (
        rng.choice([0.5, 1, 2, np.inf], (3, 40)),
        rng.integers(3, size=12),
    )
    prepared = Coder(form(atoms))
    points, order = prepared.prepare(form(X)), rng.integers(12, size=12)
    start = prepared.lasso(points, 0.005)

    some = replace(points[order], which=which, start=-start[order])
    codes = prepared.lasso(some, alpha, penalties=penalties)

    for x, code, factors in zip(
        X[order], codes.toarray(), penalties[which], strict=True
    ):
        kept = np.isfinite(factors)
        assert not code[~kept].any()
        rescaled = sparse.csr_array([code[kept] * factors[kept]])
        assert_lasso_optimal(
            rescaled, x[None], atoms[kept] / factors[kept, None], alpha
        )


def test_sparse_rows_of_any_width_get_the_dense_codes(forced):
    rng = np.random.default_rng(0)
    rows = rng.random((70, 300)) * (rng.random((70, 300)) < 0.05)
    rows[3] = rows[20] = 0
    wide = sparse.csr_array(rows)
    wide = sparse.csr_array((wide.data, 3000 * wide.indices, wide.indptr), (70, 2**20))

    codes = lasso_code(wide[:10], wide[10:], alpha=0.01)

    assert_lasso_optimal(codes, rows[:10], rows[10:], 0.01)
    for X, atoms in [(rows, sparse.coo_matrix(rows)), (sparse.csc_array(rows), rows)]:
        assert_lasso_optimal(lasso_code(X, atoms, alpha=0.01), rows, rows, 0.01)


def test_an_exact_code_notices_a_column_that_no_sparse_atom_uses():
    atoms = sparse.csr_array([[0, 2, 0, 0], [0, 0, 0, 1]])

    assert_allclose(l1_code([[0, 4, 0, 1]], atoms).toarray(), [[2, 1]])
    with pytest.raises(ValueError, match="Row 1 of X is outside the span"):
        l1_code([[0, 4, 0, 1], [0, 4, 1e-6, 1]], atoms)


def test_threads_do_not_change_a_bit(forced):
    X, atoms = np.split(images(700), [150])

    serial, shared = (lasso_code(X, atoms, alpha=0.05, n_jobs=n) for n in (1, 3))

    assert_array_equal(serial.indices, shared.indices)
    assert_array_equal(serial.data, shared.data)
