"""Find the subspaces that some rows lie near."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import connected_components

from .._utils.checks import Floats, Ints, Seed, as_optional_count, as_rows, warn
from .._utils.copies import find_originals, thin_copies
from .._utils.dimension import choose_dimension
from .._utils.linalg import blocks, leading_axes, span, unit_rows
from .._utils.running import one_thread
from .._utils.tolerances import doubt, precision_of
from ..subspaces import UnionOfSubspaces
from .graph import plain_cut, whitened_cuts
from .mixture import Sample
from .refit import reassign, safest_groups

# The mixture is fitted to at most this many rows, in this many principal directions.
MAX_ROWS, MAX_FEATURES = 1000, 100
MAX_GRAPH_ROWS = 5000
# Given the count and ``dim``, it keeps at most ROOM * count * dim directions.
ROOM = 3
# Directions beyond that total need this many rows each. With fewer, any group of rows
# fits a subspace about as well as the true ones do.
ROWS_PER_AXIS = 3
# A group may take this multiple of ``dim`` axes. Real subspaces bend, as under
# perspective, and a large one held to ``dim`` would be cut in two.
BEND = 2
# The mixture starts from graphs with each of these (alpha, ridge): see `whitened_cuts`.
STARTS = ((0.05, 1.0), (0.1, 0.1), (0.1, 0.01), (0.1, 0.001))
# With no count given, each graph is cut into few pieces and into more, and the pieces
# are then merged. If most of them stay apart, there may be more subspaces: cut finer.
FEW_PIECES, MORE_PIECES, MOST_PIECES = 3, 12, 36


def cluster_subspaces(
    X: ArrayLike,
    *,
    n_subspaces: int | None = None,
    dim: int | None = None,
    rng: Seed = None,
) -> Ints:
    """Group rows by the subspace that they lie near (sparse subspace clustering).

    Each row is coded over other rows, and the graph of the codes is cut into pieces.
    These are refitted as subspaces. If the count is given, the refit is kept only if it
    predicts held-out rows well, beside their neighbours and the graph's own groups.
    Nothing proves that this finds the best grouping.

    Parameters
    ----------
    X : array-like of shape (n_points, n_features)
        Only directions matter. Large tables are searched in samples of 1,000 to 5,000
        rows, and mostly in 100 principal directions, or three times ``dim``.
    n_subspaces : int, optional
        By default it is chosen, up to 24. A subspace inside another is not counted.
        That takes a gap in each subspace's spectrum, which most images lack.
    dim : int, optional
        The largest dimension of a subspace. By default each one's is chosen.
    rng : int or Generator, optional

    Returns
    -------
    ndarray of shape (n_points,)
        Labels 0, 1, ... in order of appearance, as `UnionOfSubspaces.from_data` takes
        them. A row of zeros lies in every subspace, and gets 0.

    Examples
    --------
    >>> import uoslib as uos
    >>> X, _ = uos.random_union([3, 2], ambient_dim=5, rng=0).sample(40, rng=0)
    >>> labels = uos.cluster_subspaces(X, rng=0)
    >>> [subspace.dim for subspace in uos.UnionOfSubspaces.from_data(X, labels)]
    [3, 2]
    """
    units, lengths = unit_rows(as_rows(X, "X"))
    count = as_optional_count(n_subspaces, "n_subspaces")
    dim = as_optional_count(dim, "dim")
    if np.count_nonzero(lengths) < (count or 1):
        raise ValueError(
            f"X has {np.count_nonzero(lengths)} nonzero rows, too few for "
            f"n_subspaces={count or 1}. Each subspace needs rows of its own."
        )
    labels, generator = np.zeros(len(units), np.intp), np.random.default_rng(rng)
    rows = units[lengths > 0]
    labels[lengths > 0] = find_groups(rows, count, dim, generator, precision_of(X))
    if labels.max() + 1 < (count or 1):
        warn(
            f"Only {labels.max() + 1} groups were found. Copies stay together, so X "
            f"may have too few distinct rows for n_subspaces={count}."
        )
    return labels


@one_thread()
def find_groups(
    units: Floats, count: int | None, dim: int | None, rng: Any, precision: float
) -> Ints:
    """Cluster nonzero unit rows. The labels are 0, 1, ... in order of appearance."""
    originals = find_originals(units, precision)
    distinct = len(np.unique(originals))
    count = count and min(count, distinct)
    if count == 1:
        return np.zeros(len(units), np.intp)
    n_axes = max(MAX_FEATURES, ROOM * (dim or 0))
    if count and dim:
        filled = max(count * dim, len(units) // ROWS_PER_AXIS)
        n_axes = min(n_axes, ROOM * count * dim, filled)
    task = Search(units, count, dim, n_axes, precision, rng)
    order = rng.permutation(thin_copies(units, precision))
    if count and count < distinct:
        found = task.checked(order, count)
    else:
        found = task.by_ranks(order)
    found = found[originals]
    _, first, labels = np.unique(found, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[labels]


def fit_subspaces(
    units: Floats, labels: Ints, dim: int | None, precision: float, table: Floats
) -> UnionOfSubspaces:
    """The subspace of each group of unit rows, which come from a larger table."""
    bases = []
    for rows in (units[labels == k] for k in np.unique(labels)):
        size = dim or choose_dimension(rows, precision, table)[0]
        bases.append(leading_axes(rows, size, precision))
    return UnionOfSubspaces(bases)


@dataclass(frozen=True)
class Search:
    """Unit rows, with what is known of their subspaces."""

    units: Floats
    count: int | None
    dim: int | None
    n_axes: int
    precision: float
    rng: np.random.Generator

    def checked(self, order: Ints, count: int) -> Ints:
        """As `mixture`, but checked against the graph alone on held-out rows."""
        units, dim, width = self.units, self.dim, self.units.shape[1]
        rng = copy.deepcopy(self.rng)  # The check must not change the mixture's draws.
        sample = order[np.sort(np.unique(order, return_index=True)[1])[:MAX_GRAPH_ROWS]]
        # The graph joins only the sample. Other rows follow their nearest neighbour.
        parts = blocks(len(units), len(sample))
        nearest = [abs(units[part] @ units[sample].T).argmax(axis=1) for part in parts]
        cut = plain_cut(units[sample], count, rng)[np.concatenate(nearest)]
        # The mixture is hopeless if the subspaces need twice the directions it sees.
        if dim and min(count * dim, width) > 2 * self.n_axes:
            return safest_groups(units, sample, cut, None, dim, rng)
        mixture = self.mixture(order)
        if dim and min(ROOM * count * dim, width) > MAX_FEATURES:
            mixture = reassign(units, mixture, dim, rng)  # in all directions
        if len(np.unique(cut)) < count:
            return mixture
        groups = (units[mixture == k] for k in np.unique(mixture))
        dim = dim or max(choose_dimension(g, self.precision, units)[0] for g in groups)
        return safest_groups(units, sample, cut, mixture, dim, rng)

    def by_ranks(self, order: Ints) -> Ints:
        """As `mixture`, unless few rows without noise fall into independent parts."""
        rows = self.units[order[:MAX_ROWS]]
        axes, spread = span(rows, doubt(rows.shape[1], self.precision))
        white = rows @ axes.T / spread  # This makes such parts orthogonal.
        count, parts = connected_components(abs(white @ white.T) > 1e-5)
        if len(order) > MAX_ROWS or not 1 < count <= len(rows) / 2:
            return self.mixture(order)
        labels = np.zeros(len(self.units), np.intp)
        for k, part in enumerate(parts == np.arange(count)[:, None]):
            labels[order[part]], rank = k * len(rows), np.sum(white[part] ** 2)
            # A part may be several subspaces, but it takes many rows to show that.
            if part.sum() > 2 * ROWS_PER_AXIS * rank:
                labels[order[part]] += self.mixture(order[part])[order[part]]
        return labels

    def mixture(self, order: Ints) -> Ints:
        """Each row's group in the best mixture. ``order`` lists the rows to sample."""
        sample, count = order[:MAX_ROWS], self.count
        pieces = [FEW_PIECES, MORE_PIECES]
        if count:
            pieces = [count, min(4 * count, count + MOST_PIECES)]
        labels, misfits = self.search(sample, STARTS, pieces)
        crowded = not count and labels.max() + 1 > 2 * MORE_PIECES // 3
        if crowded:
            pieces = [MORE_PIECES, MOST_PIECES]
        if len(order) > MAX_ROWS:  # The sample may have missed a small group.
            misfits[order[: 3 * MAX_ROWS // 4]] = np.inf
            sample = order[np.argsort(-misfits[order], kind="stable")[:MAX_ROWS]]
        if crowded or len(order) > MAX_ROWS:
            labels, _ = self.search(sample, STARTS, pieces)
        return labels

    def search(
        self, sample: Ints, starts: Iterable[tuple[float, float]], pieces: list[int]
    ) -> tuple[Ints, Floats]:
        """Group a sample from each start. Return all rows' best labels, and misfits."""
        width = self.units.shape[1]
        axes, spread = span(self.units[sample], doubt(width, self.precision))
        axes, spread = axes[: self.n_axes], spread[: self.n_axes] / spread[0]
        # The noise's dimension is the rows' rank. If rows are few, count all features.
        width = width if len(axes) == len(sample) else len(axes)
        rows = self.units @ axes.T
        few = Sample(rows[sample], width, BEND * (self.dim or width))
        stages = (
            mixture
            for alpha, ridge in starts
            if 10 * ridge >= spread[-1]  # A smaller ridge repeats the last graph.
            for labels in whitened_cuts(few.rows, alpha, ridge, pieces, self.rng)
            for mixture, nested in few.merge_down(labels, self.count or 1)
            if (len(mixture.sizes) <= self.count if self.count else not nested)
        )
        best = min(stages, key=lambda mixture: mixture.cost)
        labels, misfits = best.assign(rows)
        if len(np.unique(labels)) < (self.count or 1):  # No group asked for is emptied.
            labels[sample] = best.labels
        return labels, misfits + 1 - (rows**2).sum(axis=1)
