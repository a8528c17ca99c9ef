"""How far the foreign atoms reach into one subspace."""

import numpy as np

from .._utils.checks import Floats
from .._utils.linalg import unit_rows
from .._utils.tolerances import LAST_BITS, NEGLIGIBLE, ORDER_DIGITS, ROUND_OFF
from ..solver.batches import solve_in_chunks


class Rivals:
    """The slice of conv(±foreign atoms) by a subspace, in that subspace's coordinates.

    A combination of foreign atoms is in the slice when its parts outside the subspace
    cancel. Maximising <normal, x> there is a basis pursuit with one more equation,
    <normal, x> = 1, whose least cost is the reciprocal of the maximum.
    """

    def __init__(self, foreign: Floats, basis: Floats, cut: float = ROUND_OFF) -> None:
        """Parts outside the subspace below ``cut``, in root mean square, are zero."""
        units, self.lengths = unit_rows(foreign)
        self.inside = units @ basis.T
        vectors, values, _ = np.linalg.svd(
            units - self.inside @ basis, full_matrices=False
        )
        spreads = values / np.sqrt(len(units))
        keep = spreads > cut
        self.thinnest = spreads[keep].min(initial=1.0)
        self.ignored = bool((spreads[~keep] > ROUND_OFF).any())
        # Orthonormal equations keep nearly parallel subspaces well conditioned.
        self.outside = vectors[:, keep]
        # Subtracting multiples of them changes nothing on the slice.
        self.free = self.inside - self.outside @ (self.outside.T @ self.inside)
        smallest = values[keep].min(initial=1.0)
        self.noise = 10 * LAST_BITS * np.sqrt(len(units)) / smallest
        self.flat = np.linalg.norm(self.free) <= self.noise  # The slice is the origin.

    def ceilings(self, normals: Floats) -> Floats:
        """Quick upper bounds on the reach, from two projections onto the subspace."""
        shadows = np.stack([self.inside, self.free]) * self.lengths[:, None]
        parts = np.array_split(normals, 1 + len(normals) * len(self.lengths) // 10**6)
        return np.concatenate(
            [np.abs(shadows @ part.T).max(axis=1, initial=0).min(0) for part in parts]
        )

    def reach(self, normal: Floats) -> tuple[float, Floats]:
        """The largest product of a normal with a point of the slice, and that point."""
        row = self.free @ normal
        size = np.linalg.norm(row)
        if size <= self.noise * np.linalg.norm(normal):  # The slice is flat this way.
            return 0.0, np.zeros(len(normal))
        units, norms = unit_rows(np.column_stack([self.outside, row / size]))
        target = np.eye(1, units.shape[1], units.shape[1] - 1)
        prices = 1 / (norms * self.lengths)
        _, support, weights, dual = solve_in_chunks(target, np.zeros(1), units, prices)
        cost = dual[0, -1]
        return size / cost, weights / norms[support] @ self.inside[support] / cost

    def furthest(self, normals: Floats) -> tuple[float, Floats]:
        """The greatest reach along any normal, skipping those that cannot beat it."""
        ceilings = self.ceilings(normals)
        order = np.argsort(-ceilings.round(ORDER_DIGITS), kind="stable")
        best = self.reach(normals[order[0]])
        for f in order[1:]:
            if ceilings[f] <= best[0]:
                break
            if (found := self.reach(normals[f]))[0] > best[0] * (1 + NEGLIGIBLE):
                best = found
        return best
