"""l1_code and lasso_code on the inputs that defeat other solvers."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from oracles import (
    assert_lasso_optimal,
    assert_rebuilds,
    case_arrays,
    least_l1_cost,
    load_cases,
    rotation,
    unit,
)

from uoslib import l1_code, lasso_code

CASES = load_cases("l1.json")
MESSAGES = {"outside span": "outside the span", "not finite": "not finite"}
SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=200)


def costs(codes):
    return abs(codes).sum(axis=1)


def check_lasso_path(X, atoms):
    """From nearly empty codes down to nearly basis pursuit."""
    largest = np.abs(X @ atoms.T).max()
    for share in (0.9, 0.3, 1e-3, 1e-9):
        codes = lasso_code(X, atoms, alpha=share * largest)
        assert codes.nnz > 0
        assert_lasso_optimal(codes, X, atoms, share * largest)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_l1_code_solves_the_stored_case(case):
    X, atoms = case_arrays(case)
    if "error" in case["expect"]:
        with pytest.raises(ValueError, match=MESSAGES[case["expect"]["error"]]):
            l1_code(X, atoms)
        return

    codes = l1_code(X, atoms)

    assert codes.shape == (len(X), len(atoms))
    assert_allclose(abs(codes).sum(), case["expect"]["cost"], rtol=1e-7)
    assert set(codes.indices) <= set(case.get("support", range(len(atoms))))
    assert_rebuilds(codes, X, atoms)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_lasso_code_solves_the_stored_case(case):
    X, atoms = case_arrays(case)
    if case["expect"].get("error") == "not finite":
        with pytest.raises(ValueError, match="not finite"):
            lasso_code(X, atoms, alpha=0.1)
    elif (X @ atoms.T).any():
        check_lasso_path(X, atoms)
    else:
        codes = lasso_code(X, atoms, alpha=0.1)
        assert (codes.shape, codes.nnz) == ((len(X), len(atoms)), 0)


def test_both_coders_agree_with_cvxpy():
    rng = np.random.default_rng(0)
    X, atoms = rng.normal(size=(4, 10)), rng.normal(size=(40, 10))
    c = cp.Variable((4, 40))
    cost = cp.sum(cp.abs(c))

    cp.Problem(cp.Minimize(cost), [c @ atoms == X]).solve(cp.HIGHS)
    assert_allclose(l1_code(X, atoms).toarray(), c.value, atol=1e-8)
    loss = cp.sum_squares(X - c @ atoms) / 2 + 0.5 * cost
    cp.Problem(cp.Minimize(loss)).solve(cp.CLARABEL)
    assert_allclose(lasso_code(X, atoms, alpha=0.5).toarray(), c.value, atol=1e-4)


@st.composite
def integer_problems(draw):
    n_atoms, n = draw(st.integers(1, 12)), draw(st.integers(1, 5))
    table = arrays(
        int, (n_atoms + 1, n), elements=st.integers(-2, 2), fill=st.nothing()
    )
    return np.split(draw(table), [1])


@SEEDED
@given(integer_problems())
def test_l1_code_agrees_with_highs_on_ties(problem):
    X, atoms = problem
    optimum = least_l1_cost(X[0], atoms)
    if optimum == np.inf:
        with pytest.raises(ValueError, match="outside the span"):
            l1_code(X, atoms)
    else:
        codes = l1_code(X, atoms)
        assert_rebuilds(codes, X, atoms)
        assert_allclose(costs(codes), optimum, rtol=1e-9)
        assert (abs(codes.data) > 1e-6).all()  # True weights are simple fractions.


@SEEDED
@given(integer_problems(), st.sampled_from([0.01, 0.5, 1, 2]))
def test_lasso_code_is_optimal_on_ties(problem, alpha):
    codes = lasso_code(*problem, alpha=alpha)

    assert_lasso_optimal(codes, *problem, alpha)
    assert (abs(codes.data) > 1e-11).all()


@pytest.mark.parametrize("twins", [True, False])
@pytest.mark.parametrize("angle", [1e-2, 1e-4, 1e-6, 1e-7])
def test_no_weight_leaks_to_a_nearly_parallel_subspace(angle, twins):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        dim, n_own = rng.integers(1, 6), rng.choice([6, 50])
        axes = rotation(2 * dim + rng.choice([0, 1, 30]), rng)
        tilted = np.cos(angle) * axes[:dim] + np.sin(angle) * axes[dim : 2 * dim]
        own, other = unit(rng.normal(size=(2, n_own, dim)))
        atoms = np.vstack([own @ axes[:dim], (own if twins else other) @ tilted])
        points = rng.normal(size=(20, dim))

        codes = l1_code(points @ axes[:dim], atoms)

        # The subspaces are independent, so foreign atoms cannot help.
        assert codes.indices.max() < n_own
        assert_rebuilds(codes, points @ axes[:dim], atoms)
        assert_allclose(costs(codes)[0], least_l1_cost(points[0], own), rtol=1e-7)
        check_lasso_path(points @ axes[:dim], atoms)
        across = rng.normal(size=(5, 2 * n_own)) @ atoms
        assert_rebuilds(l1_code(across, atoms), across, atoms)


@pytest.mark.parametrize("n_lines", [3, 64, 1000, 20_000])
def test_mid_edge_points_of_a_dense_net_use_their_two_neighbours(n_lines):
    step, plane = np.pi / n_lines, rotation(5, np.random.default_rng(0))[:2]
    angles = step * np.arange(n_lines)
    atoms = np.column_stack([np.cos(angles), np.sin(angles)]) @ plane
    left = np.unique(np.linspace(0, n_lines - 2, 20).astype(int))
    X = unit(atoms[left] + atoms[left + 1])

    codes = l1_code(X, atoms)

    assert_array_equal(codes.indices, np.column_stack([left, left + 1]).ravel())
    assert_allclose(costs(codes), 1 / np.cos(step / 2), rtol=1e-12)
    check_lasso_path(X, atoms)


def repeated(rng):
    atoms = rng.normal(size=(8, 4))
    return rng.permutation(np.vstack([atoms, atoms, -atoms, 0 * atoms]))


def nearly_repeated(rng):
    atoms = np.tile(rng.normal(size=(12, 5)), (3, 1))
    return atoms + 10.0 ** -rng.integers(5, 16) * rng.normal(size=atoms.shape)


def rank_deficient(rng):
    return rng.normal(size=(25, 4)) @ rng.normal(size=(4, 30))


def ternary(rng):
    return rng.integers(-1, 2, (150, 10)).astype(float)


def uneven(rng):
    return rng.normal(size=(30, 5)) * 10 ** rng.uniform(-2, 2, (30, 1))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "kind", [repeated, nearly_repeated, rank_deficient, ternary, uneven]
)
def test_degenerate_dictionaries_get_optimal_codes(kind, seed):
    rng = np.random.default_rng(seed)
    atoms = kind(rng)
    mixtures = rng.integers(-1, 2, (3, len(atoms))) @ atoms
    X = np.vstack([mixtures, atoms[:2], atoms[:2] + atoms[2:4]])

    codes = l1_code(X, atoms)

    assert_rebuilds(codes, X, atoms)
    assert_allclose(costs(codes), [least_l1_cost(x, atoms) for x in X], rtol=1e-6)
    assert atoms[codes.indices].any(axis=1).all()
    check_lasso_path(X, atoms)


@pytest.mark.parametrize("n_powers", range(3, 25))
def test_vandermonde_atoms_are_coded_despite_their_conditioning(n_powers):
    atoms = np.vander(np.linspace(-1, 1, 60), n_powers)
    weights = np.random.default_rng(n_powers).dirichlet(np.ones(60), size=8)
    X = np.vstack([weights @ atoms, atoms[::7]])

    codes = l1_code(X, atoms)

    # The last coordinate of every atom is 1, so no code of an average costs less.
    assert_allclose(costs(codes), 1, rtol=1e-7)
    assert_rebuilds(codes, X, atoms)
    check_lasso_path(X, atoms)
    mixtures = np.random.default_rng(0).normal(size=(10, 60)) @ atoms
    assert_rebuilds(l1_code(mixtures, atoms), mixtures, atoms)


@pytest.mark.parametrize(
    ("x_scale", "atom_scale"),
    [
        (1e-300, 1),
        (1e300, 1),
        (1, 1e-200),
        (1, 1e200),
        (1e-150, 1e-150),
        (1e150, 1e150),
    ],
)
def test_codes_follow_extreme_scales(x_scale, atom_scale):
    rng = np.random.default_rng(0)
    X, atoms = rng.normal(size=(5, 4)), rng.normal(size=(12, 4))
    scaled, factor = (x_scale * X, atom_scale * atoms), x_scale / atom_scale

    exact = l1_code(*scaled) / factor
    lasso = lasso_code(*scaled, alpha=0.3 * x_scale * atom_scale) / factor

    assert_allclose(exact.toarray(), l1_code(X, atoms).toarray(), rtol=1e-9)
    assert_lasso_optimal(lasso, X, atoms, 0.3)


@pytest.mark.parametrize("decades", [4, 8, 30, 80])
def test_the_longest_atom_of_each_line_wins(decades):
    rng = np.random.default_rng(decades)
    axes, lengths = rotation(4, rng), 10 ** rng.uniform(-decades, decades, (5, 4))
    atoms = (lengths[:, :, None] * np.eye(4)).reshape(-1, 4)
    X = rng.normal(size=(6, 4))

    codes = l1_code(X @ axes, atoms @ axes)

    assert_allclose(costs(codes), (abs(X) / lengths.max(axis=0)).sum(1), rtol=1e-7)
    assert_rebuilds(codes, X @ axes, atoms @ axes)
    check_lasso_path(X @ axes, atoms @ axes)


@pytest.mark.parametrize("length", [1e30, 1e44, 1e60, 1e90])
def test_a_dual_vector_too_small_for_single_precision_is_still_checked(length):
    X, atoms = np.array([[3, 0], [1, 1]]), np.diag([length, 1 / length])

    codes = lasso_code(X, atoms, alpha=length / 2)

    assert_allclose(codes.toarray() * length, [[2.5, 0], [0.5, 0]])


@pytest.mark.parametrize("weight", [1e-6, 1e-9, 1e-12])
def test_a_tiny_true_weight_is_kept_and_no_other_appears(weight):
    atoms = unit(np.random.default_rng(0).normal(size=(6, 6)))
    axes = rotation(6, np.random.default_rng(0))

    exact = l1_code([atoms[1] - weight * atoms[4]], atoms)
    lasso = lasso_code([axes[1] - (0.25 + weight) * axes[4]], axes, alpha=0.25)

    assert exact.indices.tolist() == lasso.indices.tolist() == [1, 4]
    assert_allclose(exact.data, [1, -weight], rtol=1e-2)
    assert_allclose(lasso.data, [0.75, -weight], rtol=1e-2)


def test_a_planted_sparse_code_comes_back_with_exactly_its_support():
    rng = np.random.default_rng(0)
    atoms = unit(rng.normal(size=(120, 60)))
    planted = rng.permuted(np.tile([1, 1, -1, *117 * [0]], (50, 1)), axis=1)

    codes = l1_code(planted @ atoms, atoms)

    assert codes.nnz == 150
    assert_allclose(codes.toarray(), planted, rtol=1e-10)


@pytest.mark.parametrize("alpha", [1, 2, 1e300])
def test_the_lasso_is_empty_from_the_largest_correlation_upwards(alpha):
    assert lasso_code([[1, 0], [0.6, 0.8]], np.eye(2), alpha=alpha).nnz == 0


def test_the_lasso_tends_to_basis_pursuit():
    rng = np.random.default_rng(0)
    X, atoms = rng.normal(size=(5, 4)), rng.normal(size=(12, 4))

    codes = lasso_code(X, atoms, alpha=1e-300)

    assert_allclose(codes.toarray(), l1_code(X, atoms).toarray(), rtol=1e-9)


@pytest.mark.parametrize("alpha", [0, -1, np.nan, np.inf, "auto", None])
def test_the_lasso_refuses_a_bad_alpha(alpha):
    with pytest.raises(ValueError, match="alpha must be a positive"):
        lasso_code([[1]], [[1]], alpha=alpha)


def test_codes_beyond_double_precision_are_refused():
    for scale in (1e-200, 1e200):
        with pytest.raises(ValueError, match="range of double precision"):
            l1_code([[scale]], [[1 / scale]])
    with pytest.raises(ValueError, match="lengths differ"):
        l1_code([[1, 1]], [[1e-150, 0], [0, 1e150]])
