"""The automatic penalty: the one that serves held-out rows best, some of them noisy."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from .._utils.checks import Floats, Ints, Rows
from .._utils.linalg import blocks, directions
from .._utils.running import progress
from .._utils.tolerances import NEGLIGIBLE
from ..solver.coder import Coder
from .rules import Labelled
from .training import Training, assign_folds, fold_penalties

ALPHAS = (0.2, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003, 0.0001)
# A smaller alpha must raise the held-out score by this much to be worth its cost.
LEAST_GAIN = 1e-4
# Clean rows alone would favour a tiny alpha, which fits noise by huge weights that
# cancel. So in one held-out row of ten, each entry is off by about half its size.
NOISY_EVERY, NOISE = 10, 0.5
# The search stops short of slow codes. Each atom of a code costs a pass over the
# dictionary, so a smaller dictionary is allowed longer codes, within these limits.
MAX_WORK, SUPPORT_LIMITS = 1.5e8, (100, 200)
# Each held-out row is compared with every row, so a large table holds out fewer: enough
# to make this many pairs, within these limits.
MAX_PAIRS, HELD_OUT_LIMITS = 7e6, (350, 1000)
# Until the held-out score is this good, the search goes on: a faint difference between
# the classes shows only once alpha is smaller than it.
GOOD_SCORE = 0.9
# To keep that cheap, after two steps with no clear gain each alpha is first tried on
# only this many rows.
SCOUTS = 120

Builder = Callable[[Training], Labelled]  # makes atoms from some of the rows


def _noisy(n_rows: int) -> NDArray[np.bool_]:
    return np.arange(1, n_rows + 1) % NOISY_EVERY == 0


def _with_noise(X: Rows, rng: np.random.Generator) -> Rows:
    """Disturb some rows' nonzero entries in place, alike if X is sparse or dense."""
    noisy = _noisy(X.shape[0])
    if isinstance(X, sparse.csr_array):
        entries, noisy = X.data, noisy.repeat(np.diff(X.indptr))
    else:
        entries, noisy = X, noisy[:, None]
    hit = noisy & (entries != 0)
    entries[hit] *= 1 + NOISE * rng.standard_normal(hit.sum())
    return X


class _Trial:
    """Held-out rows in random order, and the atoms that they are coded over."""

    def __init__(self, data: Training, rows: Ints, folds: Ints, build: Builder | None):
        rng = np.random.default_rng(0)
        rows, self.masks = rng.permutation(rows), None
        if build is None:  # Every row is an atom, and a fold is only a mask.
            self.labelled = Labelled(data.X, data.y, data.n_classes)
            self.coder, self.masks = data.coder, fold_penalties(folds)
        else:
            self.labelled = build(data.take(folds != folds[rows[0]]))
            self.coder = Coder(self.labelled.atoms)
        self.X = directions(_with_noise(data.X[rows], rng))[0]
        self.y, which = data.y[rows], None if build else folds[rows]
        start = sparse.csr_array((len(rows), len(self.labelled.owners)))
        self.points = replace(self.coder.prepare(self.X), which=which, start=start)

    def code(self, n: int, alpha: float, n_threads: int) -> sparse.csr_array:
        """Code the first n rows, and keep their codes to start the next alpha."""
        codes = self.coder.lasso(self.points[:n], alpha, n_threads, self.masks)
        start = sparse.vstack([codes, self.points.start[n:]], format="csr")
        self.points = replace(self.points, start=start)
        return codes

    def grade(self, n: int, alpha: float, rule: str, n_threads: int) -> Floats:
        """A score from 0 to 1 for each. It is smooth, so that no single row decides."""
        codes, margins = self.code(n, alpha, n_threads), []
        for block in blocks(codes.shape[0], self.labelled.n_classes):
            if rule == "residual":
                far = self.labelled.residuals(self.X[:n][block], codes[block])
                scores = 1 / (far + NEGLIGIBLE)
            else:
                scores = self.labelled.shares(codes[block])
            true = np.arange(scores.shape[1]) == self.y[:n][block, None]
            own, rival = scores[true], np.where(true, 0, scores).max(axis=1)
            margins.append((own - rival) / np.maximum(own + rival, NEGLIGIBLE))
        return expit(20 * np.concatenate(margins))


def choose_alpha(
    data: Training, build: Builder | None, rule: str, n_threads: int, n_folds: int
) -> float:
    """Lower alpha until a good held-out score has twice failed to improve."""
    folds = assign_folds(data.originals, data.y, n_folds)
    if not folds.any():  # All rows are copies of one, so none can be held out.
        return ALPHAS[0]
    held: list[Ints] = []
    most = int(np.clip(MAX_PAIRS / len(folds), *HELD_OUT_LIMITS))
    for fold in np.unique(folds):
        if sum(map(len, held)) < most:
            rows = np.random.default_rng(0).permutation(np.flatnonzero(folds == fold))
            held.append(rows[:most])
    held = held if build else [np.concatenate(held)]
    trials = [_Trial(data, rows, folds, build) for rows in held]
    size = np.prod(trials[0].labelled.atoms.shape)
    longest, few = np.clip(MAX_WORK / size, *SUPPORT_LIMITS), SCOUTS // len(trials)
    scouts = np.concatenate([np.arange(len(rows)) < few for rows in held])
    clean = ~np.concatenate([_noisy(len(rows)) for rows in held])

    def grades(n: int, alpha: float) -> Floats:
        return np.concatenate([t.grade(n, alpha, rule, n_threads) for t in trials])

    best, record, misses, stalls = ALPHAS[0], np.full(len(scouts), -1.0), 0, 0
    for alpha in progress(ALPHAS, "Choosing alpha"):
        probe, good = trials[0].code(16, alpha, n_threads), record.mean() > GOOD_SCORE
        if probe.nnz / probe.shape[0] > longest:
            break
        scouting = stalls >= 2 and not good and not scouts.all()
        if scouting and not _clear(grades(few, alpha) - record[scouts]):
            continue
        found = grades(len(scouts), alpha)
        stalls = 0 if _clear(found - record) else stalls + 1
        # The noisy rows can refuse a smaller alpha, but are too few to ask for one.
        if min((found - record).mean(), (found - record)[clean].mean()) > LEAST_GAIN:
            best, record, misses = alpha, found, 0
        elif good:
            misses += 1
        if misses == 2 or record[clean].mean() > 1 - LEAST_GAIN:
            break
    return best


def _clear(gains: Floats) -> bool:
    """Whether the mean gain is above two standard errors."""
    return gains.mean() > 2 * gains.std() / np.sqrt(len(gains))
