"""Dimensions that from_data reads from a spectrum."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from uoslib import UnionOfSubspaces, random_union, twisted_union

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
DIMS = [1, 2, 5, 7]


def dims_of(X, labels=None):
    labels = np.zeros(len(X)) if labels is None else labels
    return [subspace.dim for subspace in UnionOfSubspaces.from_data(X, labels)]


@pytest.mark.parametrize("width", [8, 30, 400])
@pytest.mark.parametrize("noise", [0, 1e-5, 0.05])
@pytest.mark.parametrize(
    "change",
    [
        np.asarray,
        np.float32,
        lambda X: X.round(8),
        lambda X: X * np.geomspace(1e-9, 1e9, len(X))[:, None],
        lambda X: X * (np.arange(len(X)) % 10 > 0)[:, None],
        lambda X: X[np.arange(len(X)) // 2 * 2],
        lambda X: np.hstack([X, X[:, :1]]),
        lambda X: np.hstack([X, X, -X]),
    ],
    ids=["plain", "single", "rounded", "lengths", "zeros", "copies", "column", "all"],
)
def test_each_dimension_is_found(width, noise, change):
    rng = np.random.default_rng(width)
    X, homes = random_union(DIMS, ambient_dim=width, rng=rng).sample(60, rng=rng)
    X += rng.normal(0, noise / np.sqrt(width), X.shape)
    assert dims_of(change(X), homes) == DIMS


def test_weak_directions_count_when_they_stand_above_the_noise():
    rng = np.random.default_rng(0)
    X = np.ones((100, 20)) + rng.normal(0, 1e-4, (100, 20))
    X[:, :3] += rng.normal(0, [0.1, 0.1, 0.01], (100, 3))
    assert dims_of(X) == [4]


def test_one_label_cannot_tell_noise_from_weak_directions_in_a_larger_space():
    X = np.random.default_rng(0).normal(0, [1, 1, 1] + 9 * [0.01], (100, 12))
    assert dims_of(X) == [3]
    with pytest.warns(UserWarning, match="no clear dimension"):
        dims_of(np.hstack([X, X]))


def test_weak_directions_count_if_other_rows_leave_their_span():
    X = np.random.default_rng(0).normal(0, [1, 1, 1] + 9 * [0.01], (100, 12))
    both = np.block([[X, X, 0 * X], [0 * X, X, X]])
    assert dims_of(both, np.repeat([0, 1], 100)) == [12, 12]


def test_one_stray_row_adds_no_dimension():
    rng = np.random.default_rng(0)
    X = rng.normal(0, [1, 1, 1] + 17 * [0.01], (100, 20))
    X[0] = rng.normal(size=20)
    assert dims_of(X) == [3]


@pytest.mark.parametrize(
    "shape", [(1, 5), (3, 3), (4, 50), (20, 20), (200, 2), (99, 9)]
)
def test_noise_has_no_clear_dimension(shape):
    for seed in range(20):
        with pytest.warns(UserWarning, match="no clear dimension"):
            dims_of(np.random.default_rng(seed).normal(size=shape))


@pytest.mark.parametrize("kappa", [0.8, 0.9])
def test_two_close_subspaces_do_not_pass_for_one(kappa):
    X, _ = twisted_union(dim=4, kappa=kappa, rng=0)[:2].sample(100, rng=0)
    with pytest.warns(UserWarning, match="split them with cluster_subspaces"):
        dims_of(X)


def test_images_get_one_warning_and_most_of_their_energy():
    X, y = load_digits(return_X_y=True)
    with pytest.warns(UserWarning, match="0, 1, 2, 3, 4, 5, 6, 7, 8, 9 show") as caught:
        union = UnionOfSubspaces.from_data(X, y)

    misses = union.distances(X)[np.arange(len(X)), y] / np.linalg.norm(X, axis=1)
    assert len(caught) == 1
    assert 0.04 < np.mean(misses**2) < 0.05
