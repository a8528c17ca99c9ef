"""Split a union into independent blocks. The caller checks the result."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from .._utils.checks import Floats
from .._utils.linalg import span

# Noise of this relative size gives a repeated eigenvalue well-spread eigenvectors.
JITTER = 1e-11
# Two eigenvectors share a block if a map sends this much of one along the other, or if
# they are parallel to within this.
LINK = 1e-5


class Block(NamedTuple):
    """Orthonormal rows for a block, and for the part of each subspace that meets it."""

    frame: Floats
    parts: dict[int, Floats]


def split(bases: list[Floats], tolerance: float) -> list[Block]:
    """Make a block of each part that is independent of the others; split the rest."""
    rows = np.vstack(bases)
    independent = span(rows.T, tolerance / np.sqrt(rows.shape[1]))[0]
    # This projects on the relations: weights with which the rows add up to zero.
    relations = np.eye(len(rows)) - independent.T @ independent
    cuts = np.cumsum([len(basis) for basis in bases])[:-1]
    blocks, core = [], {}
    for i, share in enumerate(np.split(relations, cuts)):
        directions, values, _ = np.linalg.svd(share, full_matrices=False)
        tied = values > tolerance
        if tied.all():
            core[i] = bases[i]
        elif tied.any():
            core[i] = directions.T[tied] @ bases[i]
        if not tied.all():
            free = directions.T[~tied] @ bases[i] if tied.any() else bases[i]
            blocks.append(Block(free, {i: free}))
    if not core:
        return blocks
    frame = span(np.vstack(list(core.values())), tolerance)[0]
    halves = len(core) > 2 and all(
        2 * len(part) == len(frame) for part in core.values()
    )
    pieces = _split_halves(core) if halves else []
    return blocks + (pieces if len(pieces) > 1 else [Block(frame, core)])


def _split_halves(core: dict[int, Floats]) -> list[Block]:
    """Split subspaces that each have half the dimension of their sum.

    Each after the second is the graph of a map from the first to the second. One such
    map, followed by the inverse of another, is a *loop*: a map of the first subspace
    to itself. The blocks come from the subspaces that all loops preserve.
    """
    first, second, *rest = core.values()
    dim, coordinates = len(first), np.linalg.pinv(np.vstack([first, second]))
    halves = [np.hsplit(part @ coordinates, 2) for part in rest]
    graphs = [np.linalg.solve(x, y) for x, y in halves]
    # Each lift takes a point of the first subspace to its partner in another.
    lifts = [first, graphs[0] @ second]
    lifts += [
        np.linalg.solve(x, part) for (x, _), part in zip(halves, rest, strict=True)
    ]
    loops = [np.linalg.solve(graphs[0].T, graph.T).T for graph in graphs[1:]]
    loops = [loop / np.linalg.norm(loop, 2) for loop in loops]
    if loops:
        rng = np.random.default_rng(0)
        noise = rng.normal(size=(dim, dim))
        mixture = np.tensordot(rng.uniform(1, 2, len(loops)), loops, 1)
        vectors = np.linalg.eig(mixture.T + JITTER * (noise + noise.T))[1].T
    else:  # Any basis splits three. This one is orthogonal in two of them.
        vectors = np.linalg.svd(graphs[0])[0].T
    cosines = np.maximum(abs(vectors @ vectors.T), abs(vectors @ vectors.conj().T))
    links = cosines > 1 - LINK
    for loop in loops:
        links |= abs(vectors @ loop @ np.linalg.pinv(vectors)) > LINK
    count, groups = connected_components(links, directed=False)
    blocks = []
    for chosen in (vectors[groups == group] for group in range(count)):
        seed = _leading(np.vstack([chosen.real, chosen.imag]), len(chosen))
        parts = [_leading(seed @ lift, len(seed)) for lift in lifts]
        frame = _leading(np.vstack(parts), 2 * len(seed))
        blocks.append(Block(frame, dict(zip(core, parts, strict=True))))
    return blocks


def _leading(rows: Floats, dim: int) -> Floats:
    return np.linalg.svd(rows, full_matrices=False)[2][:dim]
