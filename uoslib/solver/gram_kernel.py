"""The compiled lasso for many features, which sees the atoms through products alone.

For a unit point x and unit atoms D with prices w, let G = D D' and b = D x. A code c is
optimal when each atom's *pull*, b - G c, is at most its price in size, and on the
support equals it with the sign of c. Each pass:

1. takes every pull in single precision, and lists the worst violators (`_nominate`);
2. admits the worst nominee, again and again, while one is worth it (`_admit_nominees`).

An atom enters by Goldfarb and Idnani's step (`_admit`), in double precision. A pass
that admits nobody becomes the check: it tests the support's equations (`_settle`), and
then each atom that single precision cannot clear. G squares the condition number, so
an answer that it leaves in doubt is reported as unverified.
"""

from typing import Any, NamedTuple

import numpy as np

from .._utils.checks import Floats
from .compiling import compiled

NOMINEES = 32
# A nominee whose violation is below this share of the worst waits for the next pass.
WORTHWHILE = 0.15
# A pull may pass its price by ROUNDING * (1 + sum|code|).
ROUNDING = 4e-15
# An atom whose squared distance from the support's span is below this lies in it.
DEPENDENT = 1e-11
# A weight is trusted only if it is this many times its possible round-off error.
SURE = 10
# A violation below this may be accumulated round-off, so it is left to the final check.
DRIFT = 1e-9
SINGLE_EPS = 2.0**-23


class _State(NamedTuple):
    """One point's problem and code, and scratch space."""

    gram: Floats
    singles: Any  # the same in float32
    b: Floats
    prices: Floats
    active: Any  # the support
    code: Floats
    signs: Floats  # kept apart, as a weight may be zero on its way in or out
    column: Floats  # the entering atom's column of r
    step: Floats  # the direction in which the code moves
    r: Floats  # upper triangular: r.T @ r is the support's Gram matrix
    pulls: Any
    excess: Any  # how far each pull passes its price
    nominees: Any
    near: Any  # the nominees' pulls
    block: Any  # products of the support with the nominees
    slots: Any  # each active atom's row of that block


@compiled()
def _subtract(out: Any, table: Any, rows: Any, weights: Floats, k: int) -> None:
    """out -= weights[:k] @ table[rows[:k]], in single precision."""
    for i in range(0, k - 3, 4):  # Four rows at a time, to pass over out less often.
        a, b = np.float32(weights[i]), np.float32(weights[i + 1])
        c, d = np.float32(weights[i + 2]), np.float32(weights[i + 3])
        s, t = table[rows[i]], table[rows[i + 1]]
        u, v = table[rows[i + 2]], table[rows[i + 3]]
        for j in range(len(out)):
            out[j] -= a * s[j] + b * t[j] + c * u[j] + d * v[j]
    for i in range(k - k % 4, k):
        a, s = np.float32(weights[i]), table[rows[i]]
        for j in range(len(out)):
            out[j] -= a * s[j]


@compiled()
def _forward(r: Floats, k: int, z: Floats) -> None:
    """Solve r.T @ out = z, for the first k entries, in place."""
    for i in range(0, k - 3, 4):
        s, t, u, v = r[i, i:k], r[i + 1, i:k], r[i + 2, i:k], r[i + 3, i:k]
        a = z[i] / s[0]
        b = (z[i + 1] - a * s[1]) / t[1]
        c = (z[i + 2] - a * s[2] - b * t[2]) / u[2]
        d = (z[i + 3] - a * s[3] - b * t[3] - c * u[3]) / v[3]
        z[i], z[i + 1], z[i + 2], z[i + 3] = a, b, c, d
        rest = z[i + 4 : k]
        for j in range(len(rest)):
            rest[j] -= a * s[j + 4] + b * t[j + 4] + c * u[j + 4] + d * v[j + 4]
    for i in range(k - k % 4, k):
        z[i] /= r[i, i]
        for j in range(i + 1, k):
            z[j] -= z[i] * r[i, j]


@compiled()
def _backward(r: Floats, k: int, z: Floats, out: Floats) -> None:
    """Solve r @ out = z, for the first k entries."""
    for i in range(k - 1, k - k % 4 - 1, -1):
        a = z[i]
        for j in range(i + 1, k):
            a -= r[i, j] * out[j]
        out[i] = a / r[i, i]
    for i in range(k - k % 4 - 4, -1, -4):
        s, t, u, v = r[i, i:k], r[i + 1, i:k], r[i + 2, i:k], r[i + 3, i:k]
        a, b, c, d, rest = z[i], z[i + 1], z[i + 2], z[i + 3], out[i + 4 : k]
        for j in range(len(rest)):
            a -= s[j + 4] * rest[j]
            b -= t[j + 4] * rest[j]
            c -= u[j + 4] * rest[j]
            d -= v[j + 4] * rest[j]
        d /= v[3]
        c = (c - u[3] * d) / u[2]
        b = (b - t[3] * d - t[2] * c) / t[1]
        a = (a - s[3] * d - s[2] * c - s[1] * b) / s[0]
        out[i], out[i + 1], out[i + 2], out[i + 3] = a, b, c, d


@compiled(inline=True)
def _pull(at: _State, k: int, j: int, products: Floats) -> float:
    """Atom j's pull in double precision. Its products with the support are kept."""
    row, pull = at.gram[j], at.b[j]
    for i in range(k):
        products[i] = row[np.uintp(at.active[i])]
        pull -= products[i] * at.code[i]
    return pull


@compiled(inline=True)
def _size(code: Floats, k: int) -> float:
    """1 + sum|code|, to which the round-off of a pull is proportional."""
    total = 1.0
    for i in range(k):
        total += abs(code[i])
    return total


@compiled(inline=True)
def _height(at: _State, k: int, j: int) -> float:
    """The entering atom's squared distance from the support's span."""
    height = at.gram[j, j]
    for i in range(k):
        height -= at.column[i] ** 2
    return height


@compiled(inline=True)
def _append(at: _State, k: int, j: int, weight: float, height: float) -> None:
    for i in range(k):
        at.r[i, k] = at.column[i]
    at.r[k, k], at.active[k] = np.sqrt(height), j
    at.code[k], at.signs[k] = weight, np.copysign(1.0, weight)


@compiled()
def _move(at: _State, k: int, rate: float, most: float) -> tuple[float, int]:
    """Move the code by rate * step, for at most this long; returns how long, and k.

    An atom whose weight reaches zero ends the move, and leaves. Plane rotations then
    restore the triangle, and carry ``column`` along.
    """
    r, code, z, first = at.r, at.code, at.column, k
    for i in range(k):
        fall = -rate * at.step[i] * at.signs[i]
        if fall * most > abs(code[i]):
            first, most = i, abs(code[i]) / fall
    for i in range(k):
        code[i] += most * rate * at.step[i]
    for i in range(first if first < k else 0):
        row = r[i, first:k]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(first, k - 1):
        at.active[i], at.slots[i] = at.active[i + 1], at.slots[i + 1]
        code[i], at.signs[i] = code[i + 1], at.signs[i + 1]
        upper, lower = r[i, i:k], r[i + 1, i + 1 : k]
        length = np.sqrt(upper[1] ** 2 + lower[0] ** 2)
        c, s = upper[1] / length, lower[0] / length
        for j in range(len(lower)):
            a, b = upper[j + 1], lower[j]
            upper[j], lower[j] = c * a + s * b, c * b - s * a
        z[i], z[i + 1] = c * z[i] + s * z[i + 1], c * z[i + 1] - s * z[i]
    return most, k - (first < k)


@compiled()
def _admit(at: _State, k: int, j: int, allowed: float) -> int:
    """Raise atom j's weight until its pull falls to its price, keeping the others'.

    Returns the size of the new support, 0 if j passes its price by no more than is
    allowed, or -1 at a dead end. An atom in the support's span takes another's place.
    """
    pull = _pull(at, k, j, at.column)
    sign, excess, weight = np.copysign(1.0, pull), abs(pull) - at.prices[j], 0.0
    if excess <= allowed:
        return 0
    _forward(at.r, k, at.column)
    while True:
        height = _height(at, k, j)
        _backward(at.r, k, at.column, at.step)
        free = height > DEPENDENT and k < len(at.code)
        moved, left = _move(at, k, -sign, excess / height if free else np.inf)
        weight += moved
        if left == k:
            if not free:
                return -1
            _append(at, k, j, sign * weight, height)
            return k + 1
        k, excess = left, max(excess - moved * height, 0.0)


@compiled()
def _settle(at: _State, k: int, allowed: float) -> int:
    """Restore the support's equations. Returns its size, or -1 if they already hold."""
    hold = True
    for i in range(k):
        j = at.active[i]
        at.column[i] = _pull(at, k, j, at.step) - at.signs[i] * at.prices[j]
        hold &= abs(at.column[i]) <= allowed / 2
    if hold:
        return -1
    _forward(at.r, k, at.column)
    remaining = 1.0
    while True:
        _backward(at.r, k, at.column, at.step)
        moved, left = _move(at, k, 1.0, remaining)
        if left == k:
            return k
        k, remaining = left, remaining - moved


@compiled()
def _nominate(at: _State, k: int) -> int:
    """Take fresh pulls, and list the worst violators in order. Returns how many."""
    pulls, excess, nominees, worst = at.pulls, at.excess, at.nominees, at.near
    for j in range(len(pulls)):
        pulls[j] = at.b[j]
    _subtract(pulls, at.singles, at.active, at.code, k)
    for j in range(len(pulls)):
        excess[j] = abs(pulls[j]) - at.prices[j]
    for i in range(k):
        excess[at.active[i]] = -np.inf
    count, most, floor = 0, min(NOMINEES, 4 + k), np.float32(0)
    for j in range(len(excess)):
        if excess[j] > floor:
            count = min(count + 1, most)
            i = count - 1
            while i and worst[i - 1] < excess[j]:
                worst[i], nominees[i] = worst[i - 1], nominees[i - 1]
                i -= 1
            worst[i], nominees[i] = excess[j], j
            if count == most:
                floor = worst[count - 1]
    return count


@compiled()
def _admit_nominees(at: _State, k: int, count: int) -> int:
    """Admit the worst nominee while one is worth it. Returns as `_admit` does."""
    nominees, near, block, slots = at.nominees, at.near, at.block, at.slots
    floor, known, filled, outcome = WORTHWHILE * near[0], 0, 0, 0
    for _ in range(count):
        for i in range(known, k):
            row, slots[i] = at.singles[at.active[i]], filled
            for a in range(count):
                block[filled, a] = row[np.uintp(nominees[a])]
            filled += 1
        for a in range(count):
            near[a] = at.b[nominees[a]]
        _subtract(near, block, slots, at.code, k)
        best, worst = -1, floor
        for a in range(count):
            if abs(near[a]) - at.prices[nominees[a]] > worst:
                best, worst = nominees[a], abs(near[a]) - at.prices[nominees[a]]
        size = _admit(at, k, best, DRIFT) if best >= 0 else 0
        if size <= 0:
            return size or outcome
        k, known, outcome = size, size - 1, size
    return outcome


@compiled()
def _solve(at: _State, hinted: int, stop: Any) -> int:
    """Code one point, from a hint of that many atoms. Returns k, or -1 if unsure."""
    k = int(np.intp(0))  # A literal 0 would have each helper compiled twice.
    for i in range(hinted):
        if stop[0]:
            return -1
        atom: Any = np.intp(at.active[i])
        _pull(at, k, atom, at.column)
        _forward(at.r, k, at.column)
        height = _height(at, k, atom)
        if height > DEPENDENT and at.prices[atom] < 1:  # No pull is above 1.
            _append(at, k, atom, at.code[i], height)
            k += 1
    settled = _settle(at, k, 0.0)
    k = k if settled < 0 else settled
    for _ in range(100 + 2 * len(at.code)):  # A guard: a code takes tens of passes.
        count = _nominate(at, k)
        size = _admit_nominees(at, k, count) if count else 0
        if size < 0 or stop[0]:
            return -1
        if size:
            k = size
            continue
        scale = _size(at.code, k)
        settled = _settle(at, k, ROUNDING * scale)
        if settled >= 0:
            k = settled
            continue
        error, optimal = (k + 4) * SINGLE_EPS * scale, True
        for j in range(len(at.excess)):
            if not at.excess[j] < -error:  # NaN fails every comparison.
                size = _admit(at, k, j, ROUNDING * scale)
                if size < 0 or stop[0]:
                    return -1
                k, optimal = size or k, optimal and size == 0
        if optimal:
            thinnest = 1.0
            for i in range(k):
                thinnest = min(thinnest, at.r[i, i] ** 2)
            for i in range(k):
                optimal &= at.signs[i] * at.code[i] * thinnest > SURE * ROUNDING * scale
            return k if optimal else -1
    return -1


@compiled(entry=True)
def _run(problem: Any, answer: Any, scratch: Any, stop: Any) -> None:
    gram, singles, B, alphas, prices, which = problem
    sizes, active, code = answer
    own, signs, column, step, r, pulls, excess, nominees, near, block, slots = scratch
    for p in range(len(B)):
        row = prices[which[p]]
        for j in range(len(own)):
            own[j] = alphas[p] * row[j]
        at = _State(
            gram, singles, B[p], own, active[p], code[p], signs, column, step, r,
            pulls, excess, nominees, near, block, slots,
        )  # fmt: skip
        sizes[p] = -1 if stop[0] else _solve(at, sizes[p], stop)


def solve(problem: tuple[Any, ...], hint: tuple[Any, ...], rank: int, stop: Any) -> Any:
    """Solve (G, G in float32, rows b, alphas, a table of prices, each point's row).

    ``hint`` and the answer are support sizes, with the supports and their weights laid
    end to end. The answer also says which codes are optimal; the others are left empty.
    No support exceeds ``rank``.
    """
    n_points, n_atoms = problem[2].shape
    room = max(min(rank, n_atoms), hint[0].max(initial=0))
    sizes, positions = hint[0].astype(np.intp), np.arange(room)
    active, code = np.empty((n_points, room), np.int32), np.empty((n_points, room))
    used = positions < sizes[:, None]
    active[used], code[used] = hint[1:]
    scratch = (
        np.empty(n_atoms),
        *np.empty((3, room)),
        np.empty((room, (room | 15) + 9)),  # Padded, to spread rows over the cache.
        *np.empty((2, n_atoms), np.float32),
        np.empty(NOMINEES, np.int32),
        np.zeros(NOMINEES, np.float32),
        np.zeros((room + NOMINEES, NOMINEES), np.float32),
        np.zeros(room, np.int32),
    )
    with np.errstate(all="ignore"):  # Under NUMBA_DISABLE_JIT, NumPy computes.
        _run(problem, (sizes, active, code), scratch, stop)
    used = positions < sizes[:, None]
    return sizes.clip(0), active[used], code[used], sizes >= 0
