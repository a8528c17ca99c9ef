"""Random dictionaries for the certificates' property tests."""

import numpy as np
from hypothesis import settings

from uoslib import random_union

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def arrangement(seed, most_atoms=5):
    """Crowded subspaces of mixed dimensions, lines among them; odd seeds are uneven."""
    rng = np.random.default_rng(seed)
    dims = rng.integers(1, 4, rng.integers(3, 6))
    union = random_union(dims, ambient_dim=np.sort(dims)[-2:].sum(), rng=rng)
    atoms = np.vstack(
        [s.sample(rng.integers(s.dim, most_atoms), rng=rng) for s in union]
    )
    return atoms * rng.uniform(0.3, 3, (len(atoms), 1)) ** (seed % 2), union
