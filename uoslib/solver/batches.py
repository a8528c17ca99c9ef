"""Feed a batch to a kernel in chunks, on one thread or several."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from .._utils.checks import Floats, check_memory
from .._utils.linalg import unit_rows
from .._utils.running import in_threads, one_thread, progress
from .._utils.tolerances import ROUND_OFF, residual_noise
from . import kernel

# The multiplications in one chunk: some milliseconds, far above the cost of a call.
CHUNK_EFFORT = 300_000_000
# A job below this ends soon enough to need no thread that listens for Ctrl-C.
BRIEF_EFFORT = 5 * CHUNK_EFFORT


def in_chunks(
    task: Callable[..., Any], n_rows: int, chunk: int, n_threads: int, brief: bool
) -> list[Any]:
    """Run ``task(rows, stop)`` on even chunks. Ctrl-C sets ``stop[0]``, to end it.

    The chunks do not depend on the threads, so neither does any result.
    """
    stop, n_chunks = np.zeros(1, bool), max(1, -(-n_rows // chunk))
    if n_chunks == 1 and brief:
        return [task(slice(0, n_rows), stop)]
    bounds = [i * n_rows // n_chunks for i in range(n_chunks + 1)]
    limited = one_thread()(task)  # MKL's limit holds only for the thread that sets it.
    jobs = [partial(limited, slice(*ends), stop) for ends in pairwise(bounds)]
    try:
        return list(progress(in_threads(jobs, n_threads), "Coding", n_chunks))
    finally:
        stop[0] = True


def solve_in_chunks(
    points: Floats,
    alphas: Floats,
    units: Floats,
    prices: Floats,
    n_threads: int = 1,
    precision: float = ROUND_OFF,
) -> list[Any]:
    """Return the dual kernel's support sizes, supports, weights and dual vectors."""
    # Each other memory layout would have the kernel compiled once more.
    points, units = np.ascontiguousarray(points), np.ascontiguousarray(units)
    n_atoms, n = units.shape
    singles, noise = units.astype(np.float32), residual_noise(precision)
    # Wide blocks make the matrix product efficient, but their state takes memory.
    width = max(1, min(64, max(4, 2_000_000 // n_atoms), 40_000_000 // n**2))
    check_memory(
        16 * min(width, len(points)) * n**2,
        f"Exact codes in {n:,} dimensions",
        "Reduce the number of features, or use the lasso with a larger alpha.",
    )
    effort = n * (n + 8) * (n_atoms + 200)  # for one point, in rough multiplications

    def solve(rows: slice, stop: Any) -> list[Any]:
        *answer, optimal = kernel.solve(
            points[rows], alphas[rows], units, singles, prices, noise, width, stop
        )
        if not optimal.all():
            raise ArithmeticError(
                f"The code of row {rows.start + np.argmin(optimal)} failed its "
                "optimality check: the atoms are too nearly dependent for double "
                "precision. Remove near-duplicate atoms, or use the lasso with a "
                "larger alpha."
            )
        return answer

    chunk = width * max(1, CHUNK_EFFORT // (width * effort))
    brief = len(points) * effort <= BRIEF_EFFORT
    return join(in_chunks(solve, len(points), chunk, n_threads, brief))


def gauge(X: Floats, atoms: Floats) -> tuple[Floats, Floats]:
    """Return the least l1 cost of each row, and the dual vector that proves it.

    For inner loops: nothing is validated, and the atoms must span the space.
    """
    units, lengths = unit_rows(atoms[atoms.any(axis=1)])
    points, sizes = unit_rows(X)
    duals = solve_in_chunks(points, np.zeros(len(X)), units, 1 / lengths)[3]
    return sizes * np.einsum("ij,ij->i", points, duals), duals


def join(answers: list[Any]) -> list[Any]:
    """Lay the chunks' answers end to end, array by array."""
    return [np.concatenate(column) for column in zip(*answers, strict=True)]
