"""The three families of arrangements."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import null_space

from uoslib import basis_dictionary, fan_union, random_union, twisted_union


def cosines(a, b):
    return np.linalg.svd(a.basis @ b.basis.T, compute_uv=False)


@pytest.mark.parametrize("dim", [1, 3])
@pytest.mark.parametrize("kappa", [0.5, 0.8, 0.999])
def test_a_fan_has_the_kappa_asked_for(dim, kappa):
    union = fan_union(dim=dim, kappa=kappa, rng=0)

    assert_allclose([cosines(*union[:2]), cosines(*union[1:])], kappa)
    assert_allclose(cosines(*union[::2]), abs(2 * kappa**2 - 1))
    assert_allclose(union.kappa, kappa)


@pytest.mark.parametrize("dim", [2, 4, 16])
@pytest.mark.parametrize(
    ("count", "kappa"),
    [
        (4, 3**-0.5),
        (4, 0.8),
        (4, 0.999),
        (5, 0.5**0.5),
        (5, 0.8),
        (6, 0.851),
        (6, 0.95),
    ],
)
def test_a_twisted_union_has_the_kappa_asked_for(dim, count, kappa):
    for seed in range(3):
        union = twisted_union(dim=dim, kappa=kappa, n_subspaces=count, rng=seed)
        first, *others = union

        assert len(union) == count
        assert_allclose([cosines(first, other) for other in others], kappa)
        assert max(cosines(*p)[0] for p in combinations(others, 2)) < kappa + 1e-12
        assert_allclose(union.kappa, kappa)


@pytest.mark.parametrize(
    ("dim", "kappa", "seed", "entries"),
    [
        (
            2,
            0.6,
            0,
            [-0.995601532222, -0.444115285868, -0.502706724404, 0.280192708384],
        ),
        (4, 0.8, 0, [0.703251906904, 0.283504244842, 0.04744783541, 0.261778840296]),
        (
            16,
            0.95,
            3,
            [-0.150947039391, 0.045310951064, -0.046009895063, -0.034701243266],
        ),
    ],
)
def test_the_default_twisted_draws_are_as_released(dim, kappa, seed, entries):
    bases = basis_dictionary(twisted_union(dim=dim, kappa=kappa, rng=seed))

    assert_allclose(bases[[0, dim, 2 * dim, -1], [0, -1, -1, -1]], entries, atol=1e-11)


@pytest.mark.parametrize("dim", [4, 6])
@pytest.mark.parametrize(("count", "splits"), [(4, True), (5, False), (6, False)])
def test_only_four_twisted_subspaces_split(dim, count, splits):
    # A projection onto a block would map each subspace into itself.
    union = twisted_union(dim=dim, kappa=0.9, n_subspaces=count, rng=0)
    equations = np.vstack([np.kron(s.basis, null_space(s.basis).T) for s in union])

    assert null_space(equations, rcond=1e-9).shape[1] == (dim if splits else 1)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: random_union([2, 3], ambient_dim=6, rng=rng),
        lambda rng: fan_union(dim=3, kappa=0.8, rng=rng),
        lambda rng: twisted_union(dim=4, kappa=0.8, rng=rng),
    ],
)
def test_the_seed_decides_the_draw(draw):
    bases = basis_dictionary(draw(1))

    assert_array_equal(basis_dictionary(draw(np.random.default_rng(1))), bases)
    assert not np.allclose(basis_dictionary(draw(2)), bases)


@pytest.mark.parametrize(
    ("family", "arguments", "message"),
    [
        (fan_union, {"dim": 2, "kappa": 0.4}, "kappa"),
        (fan_union, {"dim": 2, "kappa": 1}, "kappa"),
        (fan_union, {"dim": 2.5, "kappa": 0.8}, "dim"),
        (twisted_union, {"dim": 2, "kappa": 0.55}, "kappa"),
        (twisted_union, {"dim": 3, "kappa": 0.8}, "even"),
        (twisted_union, {"dim": 2, "kappa": 0.7, "n_subspaces": 5}, r"\[0.7072, 1"),
        (twisted_union, {"dim": 2, "kappa": 0.85, "n_subspaces": 6}, r"\[0.8507, 1"),
        (twisted_union, {"dim": 2, "kappa": 0.9, "n_subspaces": 7}, "4, 5 or 6"),
        (twisted_union, {"dim": 2, "kappa": 0.9, "n_subspaces": "5"}, "4, 5 or 6"),
        (random_union, {"dims": [2, 5], "ambient_dim": 4}, "ambient_dim"),
        (random_union, {"dims": 2, "ambient_dim": 4}, "dims must list"),
    ],
)
def test_impossible_arrangements_are_refused(family, arguments, message):
    with pytest.raises(ValueError, match=message):
        family(**arguments)
