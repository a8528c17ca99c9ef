"""The dual kernel and the l0 search want unit atoms that span their whole space.

This module rewrites a problem in that form, and turns the answer back.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.checks import Floats, Ints, check_memory
from .._utils.linalg import span, unit_rows
from .._utils.tolerances import ROUND_OFF, SAFE_SIZE, row_error
from .batches import solve_in_chunks

# A float64 point this close to the atoms' span, relative to its length, is inside it.
SPAN_TOLERANCE = 1e-10
# Nearly dependent atoms make their span uncertain, and so widen that tolerance. They
# widen it by at most this much, or by this many times the round-off of float32 input.
MAX_SPAN_ERROR, MAX_SPAN_FACTOR = 1e-6, 30
# Unit atoms surely span if their mean square is above this along every direction.
PLAIN_RANK = 1e-10
# Beyond this ratio between atom lengths, squares inside a kernel would overflow.
MAX_LENGTH_RATIO = 1e200


@dataclass(frozen=True)
class StandardForm:
    """The nonzero atoms as unit vectors, in coordinates of their own span."""

    units: Floats
    lengths: Floats
    rows: np.ndarray  # where each of them stands among all n_atoms
    n_atoms: int
    basis: Floats | None  # None when the atoms span everything
    spread: Floats | None  # the singular value along each row of the basis
    precision: float  # the input's round-off

    @classmethod
    def of(cls, atoms: Floats, precision: float = ROUND_OFF) -> "StandardForm":
        units, lengths = unit_rows(atoms)
        rows = np.flatnonzero(lengths).astype(np.int32)
        if len(rows) < len(atoms):
            units, lengths = units[rows], lengths[rows]
        basis = spread = None
        if not _plainly_spans(units, precision):
            size = f"Finding the span of {len(units):,} atoms"
            check_memory(4 * units.nbytes, size, "Use the lasso, with a larger alpha.")
            axes, values = span(units, precision)
            if len(axes) < atoms.shape[1]:
                basis, spread, units = axes, values, units @ axes.T
        return cls(units, lengths, rows, len(atoms), basis, spread, precision)

    def place(
        self, X: Floats, *, exact: bool, outside: Any = 0.0
    ) -> tuple[Floats, Floats]:
        """Return unit points in the form's coordinates, and their lengths there.

        ``outside`` is the share of each point that lay in columns already dropped.
        """
        points, lengths = unit_rows(X)
        misses, allowed = outside, max(SPAN_TOLERANCE, self.precision)
        if self.basis is not None and self.spread is not None:
            inside = points @ self.basis.T
            if exact:
                across = np.linalg.norm(points - inside @ self.basis, axis=1)
                # Along a direction that the atoms barely reach, the span is less sure.
                unsure = np.linalg.norm(inside / self.spread, axis=1)
                most = max(MAX_SPAN_ERROR, MAX_SPAN_FACTOR * self.precision)
                allowed += (row_error(self.precision) * unsure).clip(0, most)
                misses = np.hypot(misses, across)
            points, shares = unit_rows(inside)
            lengths = lengths * shares
        if (far := np.flatnonzero(misses > allowed)).size:
            raise ValueError(
                f"Row {far[0]} of X is outside the span of the atoms, by "
                f"{misses[far[0]]:.1e} of its length, so it has no exact code "
                f"({far.size} of {len(X)} rows are outside). Project it onto the "
                "span, add atoms, or use the lasso, which allows a residual."
            )
        return points, lengths

    def solve(
        self,
        points: Floats,
        lengths: Floats,
        alpha: float,
        n_threads: int,
        penalties: Floats | None = None,
    ) -> sparse.csr_array:
        """Code what `place` returned. ``penalties`` multiply each atom's price."""
        if self.units.size == 0 or len(points) == 0:
            return sparse.csr_array((len(points), self.n_atoms))
        alphas, prices = unit_penalties(alpha, lengths, self.lengths)
        if penalties is not None:
            prices *= penalties[self.rows]
        sizes, support, weights, _ = solve_in_chunks(
            points, alphas, self.units, prices, n_threads, self.precision
        )
        return self.restore(sizes, support, weights, lengths)

    def restore(
        self, sizes: Ints, support: Ints, weights: Floats, lengths: Floats
    ) -> sparse.csr_array:
        """Turn codes over the form's atoms into codes of the originals."""
        atom_lengths = np.zeros(self.n_atoms)
        atom_lengths[self.rows] = self.lengths
        return as_codes(sizes, self.rows[support], weights, lengths, atom_lengths)


def as_codes(
    sizes: Ints, support: Ints, weights: Floats, lengths: Floats, atom_lengths: Floats
) -> sparse.csr_array:
    """Turn codes of unit points over unit atoms into codes of rows of these lengths."""
    if len(weights) > np.iinfo(np.int32).max:
        raise ValueError("The codes need over 2**31 entries. Code X in parts.")
    with np.errstate(over="ignore", invalid="ignore"):
        values = weights * (np.repeat(lengths, sizes) / atom_lengths[support])
    lost = np.count_nonzero(values) < np.count_nonzero(weights)
    if lost or not np.isfinite(values).all():
        raise ValueError(
            "The codes leave the range of double precision. "
            "Rescale X or the atoms so that their sizes are closer."
        )
    starts = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=starts[1:])
    parts = (values, support.astype(np.int32, copy=False), starts)
    codes = sparse.csr_array(parts, shape=(len(sizes), len(atom_lengths)))
    codes.eliminate_zeros()
    codes.sort_indices()
    return codes


def unit_penalties(
    alpha: float, lengths: Floats, atom_lengths: Floats
) -> tuple[Floats, Floats]:
    """Once all have length 1, point i pays ``alphas[i] * prices[j]`` for atom j."""
    real = atom_lengths[atom_lengths > 0] if atom_lengths.any() else np.ones(1)
    shortest, longest = np.sqrt([real.min(), real.max()])
    if longest > shortest * np.sqrt(MAX_LENGTH_RATIO):
        raise ValueError(
            f"The atoms' lengths differ by a factor above {MAX_LENGTH_RATIO:.0e}. "
            "Drop the shortest atoms, or rescale them."
        )
    typical, alphas = shortest * longest, np.zeros(len(lengths))
    with np.errstate(over="ignore", divide="ignore"):
        if alpha:
            logs = np.log(alpha) - np.log(typical) - np.log(lengths)
            # Past these ends the code is that of basis pursuit, or empty.
            alphas = np.exp(logs).clip(1 / SAFE_SIZE, SAFE_SIZE)
        return alphas, typical / atom_lengths


def _plainly_spans(units: Floats, precision: float) -> bool:
    """Recognise the usual case, full rank by a wide margin, far faster than an SVD."""
    n_atoms, n = units.shape
    if n_atoms < n:
        return False
    margin = max(PLAIN_RANK, 2 * precision**2)
    try:
        np.linalg.cholesky(units.T @ units - margin * n_atoms * np.eye(n))
    except np.linalg.LinAlgError:
        return False
    return True
