"""certified_dictionary, with its results confirmed by cvxpy and by noisy points."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import cube_of_lines, own_rows, rotation, unit, worst_cost_ratio
from scipy.optimize import check_grad

from uoslib import (
    UnionOfSubspaces,
    basis_dictionary,
    certified_dictionary,
    certify_l1_sdp,
    certify_noise,
    closure_dictionary,
    inradius_dictionary,
    lasso_code,
    random_union,
    twisted_union,
)
from uoslib.beyond import blocks, certified, moving


@pytest.mark.parametrize("seed", range(3))
def test_robust_atoms_withstand_noise_of_a_tenth(seed):
    union = twisted_union(dim=4, kappa=0.8, rng=seed)
    X, labels = union.sample(100, rng=seed)
    noise = unit(np.random.default_rng(seed).normal(size=X.shape))
    fitted = UnionOfSubspaces.from_data(X + 0.05 * noise, labels, dim=4)

    atoms = certified_dictionary(union)

    found = certify_noise(atoms, union)
    assert len(atoms) <= 100 and found.radius >= 0.1
    mass = abs(lasso_code(X + 0.1 * noise, atoms, alpha=found.alpha)).toarray()
    own = np.array([own_rows(atoms, subspace.basis) for subspace in union])[labels]
    assert ((mass * own).sum(axis=1) > (mass * ~own).sum(axis=1)).all()
    assert len(certified_dictionary(fitted)) <= 120


@pytest.mark.parametrize(
    ("dim", "kappa", "max_atoms", "builder"),
    [
        (4, 0.8, 96, inradius_dictionary),
        (4, 0.8, 95, closure_dictionary),
        (4, 0.853, 10_000, closure_dictionary),  # The net only just covers.
        (10, 0.8, 10_000, closure_dictionary),  # No net is quick.
    ],
)
def test_robust_takes_the_larger_radius_that_fits(dim, kappa, max_atoms, builder):
    union = twisted_union(dim=dim, kappa=kappa, rng=0)

    assert_array_equal(certified_dictionary(union, max_atoms=max_atoms), builder(union))


def test_robust_gives_up_on_a_slow_closure(monkeypatch):
    monkeypatch.setattr(certified, "QUICK_EFFORT", 1e8)

    with pytest.raises(ValueError, match="aim=.small."):
        certified_dictionary(twisted_union(dim=10, kappa=0.8, rng=0))


@pytest.mark.parametrize(
    ("union", "options", "message"),
    [
        (twisted_union(dim=4, kappa=0.8, rng=0), {"max_atoms": 40}, "max_atoms=40"),
        (twisted_union(dim=4, kappa=0.8, rng=0), {"max_atoms": 15}, "16 atoms just"),
        (random_union([2, 2], ambient_dim=3, rng=0), {}, "meet"),
        ([[[1, 0]], [[1, 1e-5]]], {}, "0 and 1 are only 1.0e-05 radians"),
        (random_union([2] * 30, ambient_dim=4, rng=0), {}, "only 5.6e-05 radians"),
        (cube_of_lines(3, 0.9), {"aim": "small", "max_atoms": 11}, "max_atoms=11"),
        ([[[1, 0]], [[1, 2e-7]], [[0, 1]]], {"aim": "small"}, "too close"),
        ([[[1, 0]]], {"aim": "fast"}, "aim must be"),
        ([[[1, 0]]], {"max_atoms": 0}, "max_atoms must be"),
    ],
)
def test_refusals_name_the_cause(union, options, message):
    with pytest.raises(ValueError, match=message):
        certified_dictionary(union, **options)


def small(union, *, rho=None):
    """The size of the small dictionary, once cvxpy has confirmed it."""
    union = UnionOfSubspaces(union)
    atoms = certified_dictionary(union, aim="small")
    assert_allclose(np.linalg.norm(atoms, axis=1), 1)
    owners = [own_rows(atoms, subspace.basis) for subspace in union]
    assert np.any(owners, axis=0).all()
    assert [np.linalg.matrix_rank(atoms[own]) for own in owners] == [
        s.dim for s in union
    ]
    if len(union) > 1:
        assert worst_cost_ratio(atoms, union) < (1 if rho is None else rho + 1e-9)
    return len(atoms)


def graphs(*maps):
    """Two axes, the diagonal and the graph of each map, in a skewed frame."""
    one, rng = np.eye(len(maps[0])), np.random.default_rng(3)
    frame = rotation(2 * len(one), rng) + 0.1 * rng.normal(size=(2 * len(one),) * 2)
    pairs = [(one, 0 * one), (0 * one, one), (one, one), *((one, m) for m in maps)]
    return [np.hstack(pair) @ frame for pair in pairs]


@pytest.mark.parametrize("seed", range(12))
def test_up_to_three_subspaces_get_bases_with_rho_at_most_kappa(seed):
    rng = np.random.default_rng(seed)
    dims = rng.integers(1, 5, size=min(3, 1 + seed))
    ambient_dim = np.sort(dims)[-2:].sum() + seed % 3
    union = random_union(dims, ambient_dim=ambient_dim, rng=rng)

    assert small(union, rho=union.kappa) == dims.sum()


def test_independent_subspaces_keep_their_bases():
    union = random_union([1, 2, 3, 4], ambient_dim=11, rng=0)

    assert_allclose(certified_dictionary(union, aim="small"), basis_dictionary(union))


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("gap", [1e-2, 1e-4])
def test_subspaces_that_nearly_meet(count, gap):
    bases = [s.basis.copy() for s in random_union([3] * count, ambient_dim=6, rng=0)]
    bases[1][0] = bases[0][0] + gap * np.arange(6)

    assert small(bases) == 3 * count


@pytest.mark.parametrize(
    "maps",
    [
        *([[[-1, 1, 0], [gap, -1, 0], [0, 0, -2]]] for gap in (0, 1e-12, -1e-8, 1e-4)),
        [np.eye(3, k=1) - np.eye(3)],
        [np.diag([-1, -1, -1 - 1e-9])],
        [-np.eye(3), 3 * np.eye(3)],
    ],
)
def test_repeated_eigenvalues_spoil_nothing(maps):
    assert small(graphs(*map(np.array, maps))) == 3 * (3 + len(maps))


def test_five_subspaces_split_if_their_maps_allow_it():
    twist = np.array([[0, 2, 0], [-1, 0, 0], [0, 0, -1]])
    union = UnionOfSubspaces(graphs(twist, np.diag([-2, -3, 3])))

    found = blocks.split([subspace.basis for subspace in union], 1e-9)

    assert sorted(len(block.frame) for block in found) == [2, 4]
    assert small(union) == 15


@pytest.mark.parametrize(
    ("dims", "ambient_dim"), [([1, 2, 3, 4], 7), ([3] * 4, 10), ([1] * 7, 3)]
)
def test_mixed_dimensions_in_part_of_a_larger_space(dims, ambient_dim):
    into = rotation(20, np.random.default_rng(1))[:ambient_dim]
    union = random_union(dims, ambient_dim=ambient_dim, rng=0)

    assert small(subspace.basis @ into for subspace in union) == sum(dims)


def test_rounding_does_not_pass_for_independence():
    into = rotation(12, np.random.default_rng(1))[:8]
    union = twisted_union(dim=4, kappa=0.8, rng=0)
    rounded = [(subspace.basis @ into).round(9) for subspace in union]

    atoms = certified_dictionary(rounded, aim="small")

    assert certify_l1_sdp(basis_dictionary(rounded), rounded).verdict != "holds"
    assert certify_l1_sdp(atoms, rounded).verdict == "holds"


@pytest.mark.parametrize("kappa", [0.8, 0.9])
def test_five_twisted_subspaces_stay_near_the_floor(kappa):
    assert small(twisted_union(dim=4, kappa=kappa, n_subspaces=5, rng=1)) <= 25


@pytest.mark.parametrize(("dim", "count", "most"), [(16, 4, 64), (8, 5, 50)])
def test_larger_dictionaries_are_confirmed(dim, count, most):
    union = twisted_union(dim=dim, kappa=0.8, n_subspaces=count, rng=0)

    atoms = certified_dictionary(union, aim="small")

    assert len(atoms) <= most and certify_l1_sdp(atoms, union).verdict == "holds"


def test_atoms_are_added_where_no_basis_can_pass():
    assert 11 < small(cube_of_lines(3, 0.9)) <= 13


def test_a_wrong_split_is_caught(monkeypatch):
    union = twisted_union(dim=4, kappa=0.9, n_subspaces=5, rng=0)
    halves = (2, np.array([0, 0, 1, 1]))
    monkeypatch.setattr(blocks, "connected_components", lambda *_, **__: halves)

    assert len(blocks.split([subspace.basis for subspace in union], 1e-9)) == 2
    assert small(union) <= 25


def test_the_closure_stands_in_when_moving_is_too_slow(monkeypatch):
    union = twisted_union(dim=4, kappa=0.8, n_subspaces=5, rng=0)
    monkeypatch.setattr(moving, "STEP_OVERHEAD", 1e12)

    assert_allclose(
        certified_dictionary(union, aim="small"), closure_dictionary(union), atol=1e-9
    )


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    bases = [s.basis for s in random_union([2, 2, 1], ambient_dim=4, rng=rng)]
    shapes = [(3, 2), (4, 2), (6, 3), (2, 2), (4, 2), (6, 0), (1, 1), (4, 1), (6, 0)]
    cuts = np.cumsum(np.prod(shapes, axis=1))

    def loss(x):
        parts = [
            p.reshape(s) for p, s in zip(np.split(x, cuts[:-1]), shapes, strict=True)
        ]
        maps = [b.T + q - b.T @ b @ q for b, q in zip(bases, parts[1::3], strict=True)]
        return moving._loss(
            list(map(moving.Side, bases, parts[::3], maps)), parts[2::3], 2
        )

    x = rng.normal(size=cuts[-1])
    assert check_grad(lambda x: loss(x)[0], lambda x: loss(x)[1], x) < 1e-4


def test_the_checker_confirms_a_small_dictionary_of_mixed_dimensions():
    r = np.random.default_rng(0)
    V = [r.normal(size=(d, 120)) for d in (3, 20, 30, 35, 40, 40)]
    V[0] = V[5][:3] + 0.2 * r.normal(size=(3, 120))
    V[1] = V[4][:20] + 0.3 * r.normal(size=(20, 120))

    assert certify_l1_sdp(certified_dictionary(V, aim="small"), V).verdict == "holds"
    with pytest.raises(ValueError, match='aim="small"'):
        closure_dictionary(V, max_atoms=200)
