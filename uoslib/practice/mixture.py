"""Score and improve a grouping of rows, as a mixture of noisy subspaces.

Each group is Gaussian about the origin, with its own variances along a few axes and
one noise variance of its own along the others (probabilistic PCA). The cost is minus
twice the log-likelihood, plus a price for each axis in the manner of BIC.
Only a row's direction matters, so rows that fit badly may be shortened. The product of
the lengths is held fixed, which keeps the costs comparable.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._utils.checks import Floats, Ints

# The noise variances to try. The least lies above single precision's rounding, and
# above the round-off in the eigenvalues of a scatter matrix.
NOISES = np.geomspace(1e-12, 1, 25)
# The most rounds of refitting, and the most pairs that are considered for a merger.
MAX_ROUNDS, MAX_PAIRS = 10, 15
# A round that lowers the cost by less than this, for each row, is the last.
LEAST_GAIN = 0.02
# An axis is faint or firm if its energy is this many times the most that noise gives.
# Both count as dimensions. But a faint one may be a group's own noise, so another
# subspace is said to lie inside a group only if it lies along firm axes.
FAINT, FIRM = 2, 25


@dataclass(frozen=True)
class Mixture:
    """Groups 0, 1, ... of some rows, and the model that fits them best."""

    labels: Ints
    sizes: Ints
    scatters: Floats
    axes: list[Floats]
    strengths: list[Floats]  # the variance along each axis, over that of the noise
    width: int
    cost: float

    def assign(self, rows: Floats) -> tuple[Ints, Floats]:
        """Each row's likeliest group, and its squared Mahalanobis length there."""
        pairs = zip(self.axes, self.strengths, strict=True)
        explained = np.array([(rows @ axes) ** 2 @ (1 - 1 / s) for axes, s in pairs])
        misfits = ((rows**2).sum(axis=1) - explained).clip(NOISES[0] ** 2)
        prices = [np.log(s).sum() for s in self.strengths] - 2 * np.log(self.sizes)
        labels = np.argmin(self.width * np.log(misfits).T + prices, axis=1)
        return labels, misfits[labels, np.arange(len(rows))]

    def closest_pairs(self) -> tuple[Ints, Ints]:
        """The pairs of groups in which one subspace lies most nearly in the other."""
        flat = np.array([(axes @ axes.T).ravel() for axes in self.axes])
        overlaps, (a, b) = flat @ flat.T, np.triu_indices(len(flat), 1)
        shares = overlaps[a, b] / np.minimum(overlaps[a, a], overlaps[b, b])
        order = np.argsort(-shares)[:MAX_PAIRS]
        return a[order], b[order]


@dataclass(frozen=True)
class Sample:
    """Unit rows to group, in their leading coordinates. Noise fills ``width``."""

    rows: Floats
    width: int
    max_dim: int

    def merge_down(self, labels: Ints, least: int) -> Iterator[tuple[Mixture, bool]]:
        """Refine, merge the cheapest pair, and repeat, down to ``least`` groups.

        Yields each stage, and whether one of its subspaces lies inside another.
        """
        now, rows = self._refine(labels, self.rows, least)
        while len(now.sizes) > least:
            a, b = now.closest_pairs()
            scatters = np.vstack([now.scatters, now.scatters[a] + now.scatters[b]])
            sizes = np.append(now.sizes, now.sizes[a] + now.sizes[b])
            energies = np.linalg.eigvalsh(scatters)
            costs, _, noises = self._best(energies, sizes)
            # Judge a merged pair by the noise of its two groups. Its own estimate could
            # count a whole subspace as noise.
            noises[-len(a) :] = np.maximum(noises[a], noises[b])
            ceilings = noises * (sizes**0.5 + self.width**0.5) ** 2
            ratios = energies / ceilings[:, None]
            dims, firm = (ratios > FAINT).sum(axis=1), (ratios > FIRM).sum(axis=1)
            room = np.max([firm[a], firm[b], np.minimum(dims[a], dims[b])], axis=0)
            yield now, bool((dims[-len(a) :] <= room).any())
            pair = np.argmin(costs[-len(a) :] - costs[a] - costs[b])
            labels = np.where(now.labels == b[pair], a[pair], now.labels)
            now, rows = self._refine(labels, rows, least)
        yield now, False

    def _refine(self, labels: Ints, rows: Floats, least: int) -> tuple[Mixture, Floats]:
        """Reassign, rescale and refit while that pays, keeping ``least`` groups."""
        mixture = self._fit(labels, rows)
        for _ in range(MAX_ROUNDS):
            labels, misfits = mixture.assign(self.rows)
            if len(np.unique(labels)) < least:
                break
            logs = np.log(misfits.clip(np.median(misfits))) / 2
            rows = self.rows * np.exp(logs.mean() - logs)[:, None]
            before, mixture = mixture.cost, self._fit(labels, rows)
            if mixture.cost > before - LEAST_GAIN * len(rows):
                break
        return mixture, rows

    def _fit(self, labels: Ints, rows: Floats) -> Mixture:
        """Choose each group's noise and axes, for a fixed grouping."""
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        groups = (rows[labels == k] for k in range(len(sizes)))
        scatters = np.array([group.T @ group for group in groups])
        energies, vectors = np.linalg.eigh(scatters)
        costs, dims, noises = self._best(energies, sizes)
        ratios = (energies / (sizes * noises)[:, None]).clip(1)
        axes = [v[:, -d:] for v, d in zip(vectors, dims, strict=True)]
        strengths = [r[-d:] for r, d in zip(ratios, dims, strict=True)]
        cost = costs.sum()
        return Mixture(labels, sizes, scatters, axes, strengths, self.width, cost)

    def _best(self, energies: Floats, sizes: Ints) -> tuple[Floats, Ints, Floats]:
        """Each group's least cost, with the dimension and the noise that give it."""
        costs, dims = self._costs(energies, sizes, NOISES[:, None, None])
        best = costs.argmin(axis=0)
        dims = dims[best, np.arange(len(sizes))]
        beyond = np.arange(energies.shape[1])[::-1] >= dims[:, None]
        # The grid's value counts as one observation, in case no direction is left.
        rest = energies.sum(axis=1, where=beyond) + NOISES[best]
        noises = (rest / (sizes * (self.width - dims) + 1)).clip(NOISES[0])
        return *self._costs(energies, sizes, noises[:, None]), noises

    def _costs(
        self, energies: Floats, sizes: Ints, noise: Floats
    ) -> tuple[Floats, Ints]:
        """Each group's least cost and its dimension, from its ascending eigenvalues."""
        m, place = sizes[:, None], np.arange(1, energies.shape[1] + 1)
        as_noise = energies[:, ::-1].clip(0) / noise
        logs = np.log(np.maximum(as_noise, m))
        as_axis = m * (1 + logs - np.log(m)) + (self.width + 1 - place) * logs
        kept = (place == 1) | (as_axis < as_noise) & (place <= self.max_dim)
        costs = np.where(kept, as_axis, as_noise).sum(axis=-1, keepdims=True)
        costs += m * (self.width * np.log(noise) - 2 * np.log(m / len(self.rows)))
        return costs[..., 0], kept.sum(axis=-1)
