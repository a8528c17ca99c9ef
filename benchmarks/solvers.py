"""Each solver as a function from points to codes, and one measure of their error."""

import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np
import spams
from scipy import sparse
from scipy.optimize import linprog
from sklearn.decomposition import sparse_encode

import uoslib as uos

Solver = Callable[[np.ndarray], Any]
# SPAMS and scikit-learn have no exact mode, and go wrong at smaller penalties.
NEARLY_ZERO = 1e-6


def seconds(
    *jobs: tuple[Solver, np.ndarray],
    repeats: int = 5,
    clock: Callable[[], float] = time.process_time,
) -> np.ndarray:
    """The best time of each job, taking turns so that all meet the same machine."""
    timers = [timeit.Timer(partial(solver, X), timer=clock) for solver, X in jobs]
    return np.min([[t.timeit(1) for t in timers] for _ in range(repeats)], axis=0)


def paired_seconds(
    *jobs: tuple[Solver, np.ndarray], rounds: int, **options: Any
) -> np.ndarray:
    """Typical times, with ratios that survive a machine whose speed drifts.

    Each is the first job's median time, times the median ratio to it within a round.
    """
    times = np.array([seconds(*jobs, repeats=1, **options) for _ in range(rounds)])
    return np.median(times[:, 0]) * np.median(times / times[:, :1], axis=0)


def ours(atoms: np.ndarray, alpha: float, n_jobs: int = 1) -> Solver:
    if alpha:
        return lambda X: uos.lasso_code(X, atoms, alpha=alpha, n_jobs=n_jobs)
    return lambda X: uos.l1_code(X, atoms, n_jobs=n_jobs)


def peers(atoms: np.ndarray, alpha: float) -> dict[str, Solver]:
    penalty = alpha or NEARLY_ZERO
    x, c = cp.Parameter(atoms.shape[1]), cp.Variable(len(atoms))
    problem = cp.Problem(cp.Minimize(cp.norm1(c)), [c @ atoms == x])
    if alpha:
        misfit = cp.sum_squares(c @ atoms - x) / 2
        problem = cp.Problem(cp.Minimize(misfit + alpha * cp.norm1(c)))
    both_signs = np.hstack([atoms.T, -atoms.T])

    def by_cvxpy(point: np.ndarray) -> Any:
        x.value = point
        problem.solve(solver=cp.CLARABEL)
        return c.value

    def by_highs(point: np.ndarray) -> Any:
        parts = linprog(np.ones(2 * len(atoms)), A_eq=both_signs, b_eq=point).x
        return parts[: len(atoms)] - parts[len(atoms) :]

    solvers: dict[str, Solver] = {
        "SPAMS": lambda X: (
            spams.lasso(X.T, D=atoms.T, mode=2, lambda1=penalty, numThreads=1).T
        ),
        "scikit-learn": lambda X: sparse_encode(X, atoms, alpha=penalty),
        "cvxpy": lambda X: np.array([by_cvxpy(point) for point in X]),
    }
    if not alpha:
        solvers["HiGHS"] = lambda X: np.array([by_highs(point) for point in X])
    return solvers


def errors(
    answers: dict[str, Any], X: np.ndarray, atoms: np.ndarray, alpha: float
) -> dict[str, float]:
    """Each answer's worst error over the points, judged without uoslib.

    For the lasso it is the relative duality gap. For basis pursuit it is the residual
    or the relative distance from the cost that HiGHS finds, whichever is larger.
    """
    least = None if alpha else np.abs(peers(atoms, 0)["HiGHS"](X)).sum(axis=1)

    def error(codes: Any) -> float:
        codes = codes.toarray() if sparse.issparse(codes) else codes
        residuals, costs = X - codes @ atoms, np.abs(codes).sum(axis=1)
        if least is not None:
            return max(
                np.abs(costs / least - 1).max(), np.linalg.norm(residuals, axis=1).max()
            )
        primal = np.sum(residuals**2, axis=1) / 2 + alpha * costs
        excess = np.abs(residuals @ atoms.T).max(axis=1, keepdims=True) / alpha
        feasible = residuals / np.maximum(excess, 1)
        dual = np.sum(feasible * (X - feasible / 2), axis=1)
        return np.abs(1 - dual / primal).max()

    return {name: error(codes) for name, codes in answers.items()}
