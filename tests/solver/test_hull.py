"""Facets and inradii against closed forms and brute force."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import polar_vertices, rotation, unit
from scipy.spatial import ConvexHull, QhullError

from uoslib import inradius
from uoslib.solver import hull


@pytest.mark.parametrize("dim", [1, 2, 3, 5])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_inradius_of_a_cross_polytope_and_of_a_cube(dim, scale):
    axes = scale * rotation(7, np.random.default_rng(0))[:dim]
    corners = np.array(list(product([1, -1], repeat=dim))) @ axes

    assert_allclose(inradius(axes), scale / np.sqrt(dim))
    assert_allclose(inradius(np.vstack([corners, 0 * axes, axes])), scale)


@pytest.mark.parametrize("seed", range(5))
def test_inradius_agrees_with_brute_force(seed):
    atoms = np.random.default_rng(seed).normal(size=(9, 4)) * [1, 1, 1, 10.0**-seed]
    furthest = max(map(np.linalg.norm, polar_vertices(atoms)))

    assert_allclose(inradius(atoms), 1 / furthest)


@pytest.mark.parametrize("shape", [(200, 9), (40, 30)])
def test_a_hull_past_its_budget_is_refused(shape):
    with pytest.raises(ValueError, match="max_facets=5,000"):
        inradius(np.random.default_rng(0).normal(size=shape), max_facets=5000)


@pytest.mark.parametrize("idle", [0, 1, -1, 0.5])
def test_atoms_that_add_no_facet_do_not_count_against_the_budget(idle):
    axes = np.eye(13)
    assert_allclose(inradius(np.vstack([idle * axes[:2], axes])), 13**-0.5)


def test_copies_do_not_swell_the_forecast():
    atoms = unit(np.random.default_rng(0).normal(size=(50, 6)))
    copies = np.vstack([atoms, -atoms, 0 * atoms] * 200)

    assert_allclose(inradius(copies, max_facets=10_000), inradius(atoms))


def test_float32_atoms_keep_their_span():
    plane = rotation(8, np.random.default_rng(0))[:2]
    angles = np.pi * np.arange(6) / 6
    atoms = np.column_stack([np.cos(angles), np.sin(angles)]) @ plane

    assert_allclose(inradius(atoms.astype("f4")), np.cos(np.pi / 12), rtol=1e-6)


def test_a_hull_that_qhull_refuses_is_joggled(monkeypatch):
    def fussy(points, qhull_options=None):
        if qhull_options != "QJ":
            raise QhullError("wide merge")
        return ConvexHull(points, qhull_options=qhull_options)

    monkeypatch.setattr(hull, "ConvexHull", fussy)

    assert_allclose(inradius(list(product([1], [1, -1], [1, -1]))), 1, rtol=1e-8)


@pytest.mark.parametrize("seed", range(10))
def test_the_cheap_floor_is_below_the_inradius(seed):
    atoms = unit(np.random.default_rng(seed).normal(size=(3 + seed, 3)))

    assert 0 < hull.inradius_floor(atoms) <= inradius(atoms)
    assert_allclose(hull.inradius_floor(np.vstack([np.eye(3), atoms])), 3**-0.5)


@pytest.mark.parametrize("dim", [3, 4])
def test_no_facet_is_lost_when_an_atom_lies_along_the_tie_breaker(dim):
    atoms = unit(np.random.default_rng(1).standard_normal((dim + 2, dim)))
    assert_allclose(atoms[0], unit(hull.generic_direction(dim)))

    assert len(hull.facets(atoms)) == len(list(polar_vertices(atoms)))


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_joggle_never_makes_the_inradius_too_large(seed, monkeypatch):
    def joggling(points, qhull_options=None):
        if qhull_options != "QJ":
            raise QhullError("wide merge")
        return ConvexHull(points, qhull_options="QJ1e-6")  # as after some retries

    atoms = unit(np.random.default_rng(seed).normal(size=(12, 4)))
    true = inradius(atoms)
    monkeypatch.setattr(hull, "ConvexHull", joggling)

    assert true * (1 - 1e-4) < inradius(atoms) <= true * (1 + 1e-13)
