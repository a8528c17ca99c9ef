"""The compiled dual method: exact codes, and the lasso with few features.

For a unit point x and unit atoms d_j with prices w_j, it solves the dual problem

    maximise <x, v> - (alpha / 2) |v|^2   subject to   |<d_j, v>| <= w_j,

whose multipliers are the code; alpha = 0 is basis pursuit. From v = 0 it repeats:

1. move v along the residual until a constraint blocks (`_blocker`);
2. make that atom active (`_add`);
3. fit x - alpha v by the active atoms, keeping every coefficient's sign (`_refit`).

The residual shrinks in every round, even when a tie makes the move empty, so no active
set comes back and ties need no special rule.

Step 1 needs the product of a vector with every atom, and is most of the work. A block
of points therefore advances in lockstep, so that one matrix product serves them all,
and that product is first taken in single precision. It only nominates the atom: all
else is in double precision. A point whose answer then fails `_check` starts again with
double-precision products.
"""

from typing import Any, NamedTuple

import numpy as np

from .._utils.checks import Floats
from .compiling import compiled

RUNNING, CHECKING, OPTIMAL, UNVERIFIED = range(4)

# For a quick and a careful run: the final check allows an error of a * price + b * |v|.
# Single precision may nominate the wrong one of two nearly tied atoms, so a quick run's
# check allows nothing but round-off.
QUICK_SLACK, CAREFUL_SLACK = (0.0, 1e-14), (1e-10, 1e-13)
# An atom that nears its price this slowly lies in the span of the active ones.
STILL = {np.float32: 1e-6, np.float64: 3e-14}
# Single precision loses terms below this altogether, however small the others are.
UNDERFLOW = 1e-37
# Prices are kept within this range there, so that their quotients stay finite.
SINGLE_RANGE = (1e-30, 1e30)
# `_prune` does not test an atom whose weight is about this many times the round-off.
PLAINLY_NEEDED = 2e4


class _Screen(NamedTuple):
    """All that is held in the precision of the products, with a row for each point.

    Only the few short functions that take a screen are compiled for both precisions.
    """

    atoms: Any
    prices: Any
    eps: Any
    still: Any
    vectors: Any  # what the atoms are multiplied by
    products: Any  # the results
    scores: Any  # the atoms' products with v, kept up to date
    speeds: Any  # scratch space, one number for each atom
    keys: Any  # the same memory, read as integers


class _Path(NamedTuple):
    """The state of one point."""

    dual: Floats  # v
    code: Floats  # the coefficients of the signed active atoms, all positive
    active: Any  # their indices, plus 1, times their signs
    residual: Floats  # the part of x - alpha v orthogonal to the active atoms
    fit: Floats  # the rest of it, in the coordinates q
    q: Floats  # orthonormal rows that span the active atoms
    r: Floats  # lower triangular: r @ q holds the active atoms, with their signs


class _Batch(NamedTuple):
    """A problem, and the arrays that receive its answer."""

    X: Floats
    alphas: Floats
    atoms: Floats
    prices: Floats
    noise: tuple[float, float]  # round-off leaves a residual of [0] + [1] * sum|code|
    careful: bool  # whether products are taken in double precision
    sizes: Any
    status: Any
    work: Floats  # scratch space, one number for each coordinate
    stop: Any  # one flag, which another thread raises to abandon the batch


@compiled(inline=True)
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled(inline=True)
def _add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@compiled(inline=True)
def _scale(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] = factor * source[i]


@compiled(inline=True)
def _clear(target: Floats) -> None:
    for i in range(len(target)):
        target[i] = 0


@compiled()
def _sweep(vector: Floats, q: Floats, k: int, parts: Floats) -> None:
    """One Gram-Schmidt pass: move the components along q[:k] from vector to parts."""
    for i in range(0, k - 3, 4):  # Four rows at a time, to pass over vector less often.
        a = b = c = d = 0.0
        for j in range(len(vector)):
            a += q[i, j] * vector[j]
            b += q[i + 1, j] * vector[j]
            c += q[i + 2, j] * vector[j]
            d += q[i + 3, j] * vector[j]
        for j in range(len(vector)):
            vector[j] -= (
                a * q[i, j] + b * q[i + 1, j] + c * q[i + 2, j] + d * q[i + 3, j]
            )
        for j, part in enumerate((a, b, c, d)):
            parts[i + j] += part
    for i in range(k - k % 4, k):
        part = _dot(q[i], vector)
        _add_multiple(vector, -part, q[i])
        parts[i] += part


@compiled(inline=True)
def _add(path: _Path, k: int, atom: Floats, sign: float, careful: bool) -> None:
    """Append a signed atom to the factorisation of the k active ones."""
    new, row = path.q[k], path.r[k]
    _scale(new, sign, atom)
    _clear(row[:k])
    _sweep(new, path.q, k, row)
    if careful or _dot(new, new) < 0.25:  # Cancellation leaves one pass unorthogonal.
        _sweep(new, path.q, k, row)
    row[k] = np.sqrt(_dot(new, new))
    _scale(new, 1 / row[k], new)
    path.fit[k] = _dot(new, path.residual)
    _add_multiple(path.residual, -path.fit[k], new)
    path.code[k] = 0.0


@compiled()
def _drop(path: _Path, k: int, position: int) -> None:
    """Remove one of k active atoms, and restore the triangle by plane rotations."""
    q, r, fit = path.q, path.r, path.fit
    for i in range(position, k - 1):
        path.active[i], path.code[i] = path.active[i + 1], path.code[i + 1]
        length = np.sqrt(r[i + 1, i] ** 2 + r[i + 1, i + 1] ** 2)
        c, s = r[i + 1, i] / length, r[i + 1, i + 1] / length
        for j in range(i + 1, k):
            a, b = r[j, i], r[j, i + 1]
            r[j, i], r[j, i + 1] = c * a + s * b, c * b - s * a
        _scale(r[i, : i + 1], 1.0, r[i + 1])
        upper, lower = q[i], q[i + 1]
        for j in range(len(upper)):
            a, b = upper[j], lower[j]
            upper[j], lower[j] = c * a + s * b, c * b - s * a
        fit[i], fit[i + 1] = c * fit[i] + s * fit[i + 1], c * fit[i + 1] - s * fit[i]
    _add_multiple(path.residual, fit[k - 1], q[k - 1])


@compiled(inline=True)
def _least_squares(path: _Path, k: int, out: Floats) -> None:
    """Back-substitute for the coefficients of the k active atoms."""
    _scale(out[:k], 1.0, path.fit)
    for i in range(k - 1, -1, -1):
        out[i] /= path.r[i, i]
        _add_multiple(out[:i], -out[i], path.r[i])


@compiled(inline=True)
def _refit(path: _Path, k: int, work: Floats) -> int:
    """Walk the code towards least squares, dropping each atom that reaches zero.

    This is the inner loop of nonnegative least squares. Returns the atoms left.
    """
    code = path.code
    while True:
        _least_squares(path, k, work)
        first, share = -1, 1.0
        for i in range(k):
            if work[i] < 0 and code[i] <= share * (code[i] - work[i]):
                first, share = i, code[i] / (code[i] - work[i])
        if first < 0:
            _scale(code[:k], 1.0, work)
            return k
        for i in range(k):
            code[i] = max(code[i] + share * (work[i] - code[i]), 0.0)
        _drop(path, k, np.intp(first))  # The literal -1 would compile it twice.
        k -= 1


@compiled(inline=True)
def _noise(code: Floats, k: int, noise: tuple[float, float]) -> float:
    """The largest residual that round-off explains."""
    total = 0.0
    for i in range(k):
        total += code[i]
    return noise[0] + noise[1] * total


@compiled()
def _distance_to_others(r: Floats, k: int, position: int, work: Floats) -> float:
    """The distance from one active atom to the span of the rest."""
    work[position] = 1 / r[position, position]
    for i in range(position + 1, k):
        work[i] = -_dot(r[i, position:i], work[position:i]) / r[i, i]
    return 1 / np.sqrt(_dot(work[position:k], work[position:k]))


@compiled()
def _prune(path: _Path, k: int, work: Floats, noise: tuple[float, float]) -> int:
    """Drop the atoms whose loss would leave the residual at round-off.

    A threshold on the weights could not do this: beside a nearly parallel atom a
    weight of 1e-8 may be noise, while elsewhere one of 1e-12 is real.
    """
    while k:
        thinnest = 1.0
        for i in range(k):
            thinnest = min(thinnest, path.r[i, i])
        idlest, least = -1, _noise(path.code, k, noise)
        for i in range(k):
            if path.code[i] * thinnest < PLAINLY_NEEDED * noise[0]:
                loss = path.code[i] * _distance_to_others(path.r, k, i, work)
                if loss <= least:
                    idlest, least = i, loss
        if idlest < 0:
            break
        _drop(path, k, np.intp(idlest))
        k = _refit(path, k - 1, work)
    return k


@compiled(counted=True)
def _multiply(screen: _Screen, vectors: Floats, count: int) -> None:
    for lane in range(count):
        _scale(screen.vectors[lane], 1.0, vectors[lane])
    np.dot(screen.vectors[:count], screen.atoms.T, screen.products[:count])


@compiled(inline=True)
def _blocker(screen: _Screen, b: int, lane: int) -> int:
    """Nominate the atom whose score reaches its price first, or -1 if none does.

    Positive floats sort as their bits do. Comparing those as integers, in loops that
    never branch, is what lets the compiler vectorise the search.
    """
    scores, rates = screen.scores[b], screen.products[lane]
    prices, speeds, keys = screen.prices, screen.speeds, screen.keys
    for j in range(len(scores)):
        score, rate, price = scores[j], rates[j], prices[j]
        room = price - (score if rate > 0 else -score)
        floor = screen.eps * price
        speeds[j] = (abs(rate) - screen.still) / (room if room > floor else floor)
    fastest = keys[0]
    for j in range(len(keys)):
        fastest = max(fastest, keys[j])
    atom = np.int32(-1)
    for j in range(len(keys)):
        atom = max(atom, np.int32(j if keys[j] == fastest else -1))
    return int(atom) if fastest > 0 else -1


@compiled(inline=True)
def _step(
    path: _Path, p: int, b: int, lane: int, batch: _Batch, single: Any, double: Any
) -> int:
    """Take one round. Returns the number of active atoms, or -1 on a dead end."""
    residual, k, alpha = path.residual, batch.sizes[p], batch.alphas[p]
    length, careful = np.sqrt(_dot(residual, residual)), batch.careful
    j = _blocker(double, b, lane) if careful else _blocker(single, b, lane)
    distance, sign = np.inf, 1.0
    if j >= 0:
        if careful:  # Computed again, these could round so as to pass the runner-up.
            rate, score = double.products[lane, j], double.scores[b, j]
        else:
            rate = _dot(batch.atoms[j], residual) / length
            score = _dot(batch.atoms[j], path.dual)
        sign = 1.0 if rate > 0 else -1.0
        distance = max(batch.prices[j] - sign * score, 0.0) / abs(rate)
    if not alpha * distance < length:  # Nothing blocks before the lasso's optimum.
        if alpha == 0:
            return -1
        _add_multiple(path.dual, 1 / alpha, residual)
        _clear(residual)
        return k
    _add_multiple(path.dual, distance / length, residual)
    if careful:
        _add_multiple(double.scores[b], distance, double.products[lane])
    else:
        _add_multiple(single.scores[b], np.float32(distance), single.products[lane])
    _scale(residual, 1 - alpha * distance / length, residual)
    path.active[k] = sign * (j + 1)
    _add(path, k, batch.atoms[j], sign, careful)
    k = _refit(path, k + 1, batch.work)
    # Remove the round-off that has built up, before it is large beside the residual.
    if careful or k % 8 == 0 or _dot(residual, residual) < 0.1 * length**2:
        _sweep(residual, path.q, k, path.fit)
    return k


@compiled()
def _check(path: _Path, p: int, scores: Floats, eps: float, batch: _Batch) -> bool:
    """Test point p's optimality conditions, from the problem and its answer alone.

    The code rebuilds x - alpha v; v meets the support's constraints with equality; and
    it meets all others. Together these close the duality gap. ``scores`` are the atoms'
    products with v, at the precision ``eps``. Any that are too near their price to be
    sure of are computed again. NaN fails every comparison.
    """
    atoms, prices, k, v = batch.atoms, batch.prices, batch.sizes[p], path.dual
    size, error = np.sqrt(_dot(v, v)), path.residual
    slack, rounding = CAREFUL_SLACK if batch.careful else QUICK_SLACK
    _scale(error, 1.0, batch.X[p])
    _add_multiple(error, -batch.alphas[p], v)
    for i in range(k):
        j, sign = abs(path.active[i]) - 1, np.sign(path.active[i])
        miss = abs(sign * _dot(atoms[j], v) - prices[j])
        if not (path.code[i] > 0 and miss <= slack * prices[j] + rounding * size):
            return False
        _add_multiple(error, -sign * path.code[i], atoms[j])
        scores[j] = 0
    unsure, cleared = (len(v) + 4) * (eps * size + UNDERFLOW), 0
    for j in range(len(scores)):
        cleared += abs(scores[j]) + unsure <= prices[j]
    for j in range(len(scores) if cleared < len(scores) else 0):
        if not abs(scores[j]) + unsure <= prices[j]:
            excess = abs(_dot(atoms[j], v)) - prices[j]
            if not excess <= slack * prices[j] + rounding * size:
                return False
    return np.sqrt(_dot(error, error)) <= 20 * _noise(path.code, k, batch.noise)


@compiled(entry=True)
def _run(todo: Any, problem: Any, screens: Any, paths: Any, lanes: Any) -> None:
    """Solve the listed points a block at a time.

    Point p is number b of its block. The unfinished ones hold the first *lanes*, or
    rows of the product. The arguments are plain tuples, which numba takes fastest.
    """
    batch, single, double = _Batch(*problem), _Screen(*screens[0]), _Screen(*screens[1])
    vectors, live, scores = lanes
    v, code, active, residual, fit, q, r = paths
    for start in range(0, len(todo), len(live)):
        count = min(len(live), len(todo) - start)
        for b in range(count):
            p = todo[start + b]
            _scale(vectors[b], 1.0, batch.X[p])
            _scale(residual[b], 1.0, batch.X[p])
            _clear(v[p])
            if batch.careful:
                _clear(double.scores[b])
            else:
                _clear(single.scores[b])
            live[b], batch.sizes[p] = b, 0
            batch.status[p] = RUNNING if _dot(residual[b], residual[b]) else CHECKING
        for _ in range(1000 + 100 * v.shape[1]):  # A guard: paths take a few n rounds.
            if batch.careful:
                _multiply(double, vectors, count)
            else:
                _multiply(single, vectors, count)
            kept = 0
            for lane in range(count):
                b, p = live[lane], todo[start + live[lane]]
                path = _Path(v[p], code[p], active[p], residual[b], fit[b], q[b], r[b])
                if batch.status[p] == CHECKING:
                    if batch.careful:
                        _scale(scores, 1.0, double.products[lane])
                    else:
                        _scale(scores, 1.0, single.products[lane])
                    eps = double.eps if batch.careful else single.eps
                    passed = _check(path, p, scores, eps, batch)
                    batch.status[p] = OPTIMAL if passed else UNVERIFIED
                    continue
                k = _step(path, p, b, lane, batch, single, double)
                if k < 0:
                    continue
                # Next, multiply the unit residual, or v if only the check remains.
                length = np.sqrt(_dot(path.residual, path.residual))
                if length > _noise(path.code, k, batch.noise) and k < v.shape[1]:
                    _scale(vectors[kept], 1 / length, path.residual)
                else:
                    k = _prune(path, k, batch.work, batch.noise)
                    batch.status[p] = CHECKING
                    _scale(vectors[kept], 1.0, path.dual)
                batch.sizes[p], live[kept] = k, b
                kept += 1
            count = kept
            if count == 0 or batch.stop[0]:
                break


def _screen(atoms: Any, prices: Floats, width: int) -> tuple[Any, ...]:
    """The fields of a `_Screen`, in the type of the atoms."""
    real, (n_atoms, n) = atoms.dtype.type, atoms.shape
    prices = prices.clip(*SINGLE_RANGE).astype(real) if real is np.float32 else prices
    lanes = np.empty((width, n), real), *np.empty((2, width, n_atoms), real)
    speeds = np.empty(n_atoms, real)
    keys = speeds.view(f"i{speeds.itemsize}")
    return atoms, prices, np.finfo(real).eps, real(STILL[real]), *lanes, speeds, keys


def solve(
    X: Floats,
    alphas: Floats,
    atoms: Floats,
    singles: Any,
    prices: Floats,
    noise: tuple[float, float],
    width: int,
    stop: Any,
) -> tuple[Any, Any, Floats, Floats, Any]:
    """Code unit (or zero) rows X over unit atoms that span the space.

    ``singles`` holds the atoms in float32. Returns the support sizes, the supports and
    their coefficients laid end to end, the dual vectors, and which codes are optimal.
    """
    n_atoms, n = atoms.shape
    sizes, status = np.zeros((2, len(X)), np.int64)
    v, code, active = np.empty(X.shape), np.empty(X.shape), np.empty(X.shape, np.int32)
    for careful in (False, True):
        if (todo := np.flatnonzero(status != OPTIMAL)).size == 0 or stop[0]:
            break
        width, answer = min(width, len(todo)), (sizes, status, np.empty(n), stop)
        problem = (X, alphas, atoms, prices, noise, careful, *answer)
        screens = (
            _screen(singles, prices, width),
            _screen(atoms, prices, width * careful),
        )
        paths = (v, code, active, *np.empty((2, width, n)), *np.empty((2, width, n, n)))
        lanes = np.empty((width, n)), np.empty(width, np.intp), np.empty(n_atoms)
        with np.errstate(all="ignore"):  # Under NUMBA_DISABLE_JIT, NumPy computes.
            _run(todo, problem, screens, paths, lanes)
    used = np.arange(n) < sizes[:, None]
    signed = active[used]
    return sizes, abs(signed) - 1, np.sign(signed) * code[used], v, status == OPTIMAL
