"""The dual that all support vector descriptions share, and its solver.

    minimise ½βᵀKβ + pᵀβ   subject to   Σβ = 1,  low ≤ β ≤ high

Sequential minimal optimisation, with the second-order choice of pairs of Fan, Chen and Lin (2005).
Its steps run on a working set of the free coefficients and the worst offenders, so that after a
warm start their cost does not depend on the number of rows.
"""

from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from .arrays import Indices, Rows, Scores
from .jit import allocating_kernel
from .rbf import Gram

TOLERANCE = 1e-10
"""Looser, and rows on the boundary would flicker across the 1e-7 at which they are flagged."""
_MOST_WORKING = 1024
_LOOSEST = 1e-3
_MOST_SOLVED_AT_ONCE = 400
_STIFFNESS = 10.0
_STUCK = "The solver did not converge. Try another kernel width."


class SolverError(RuntimeError):
    """The solver did not reach the optimum."""


class Dual(NamedTuple):
    gram: Gram
    low: Scores
    high: Scores
    p: Scores


class Solution(NamedTuple):
    beta: Scores
    g: Scores
    """Kβ."""


@allocating_kernel
def _steps(
    K: Rows, G: Scores, beta: Scores, low: Scores, high: Scores, tolerance: float, most: int
) -> bool:
    """Improve `beta` and its gradient `G` in place. Returns whether they are optimal."""
    diagonal = np.empty(len(G))
    for at in range(len(G)):
        diagonal[at] = K[at, at]
    for _ in range(most):
        i, least, largest = -1, np.inf, -np.inf
        for at in range(len(G)):
            if G[at] < least and beta[at] < high[at]:
                i, least = at, G[at]
            if G[at] > largest and beta[at] > low[at]:
                largest = G[at]
        if largest - least < tolerance:
            return True
        j, gain, curve = -1, -1.0, 1.0
        for at in range(len(G)):
            slope, q = G[at] - least, max(K[i, i] + diagonal[at] - 2 * K[i, at], 1e-12)
            if slope * slope * curve > gain * q and slope > 0 and beta[at] > low[at]:
                j, gain, curve = at, slope * slope, q
        rise, fall = high[i] - beta[i], beta[j] - low[j]
        t = min((G[j] - least) / curve, rise, fall)
        # A coefficient that reaches its bound must equal it, or it would count as free.
        beta[i] = high[i] if t == rise else beta[i] + t
        beta[j] = low[j] if t == fall else beta[j] - t
        for at in range(len(G)):
            G[at] += t * (K[i, at] - K[j, at])
    return False


@register_jitable(fastmath={"reassoc", "contract"})
def _direction(K: Rows, G: Scores, free: Indices) -> Scores:
    """The step that levels `G` over the `free` coefficients and keeps their sum.

    A Cholesky solve of our own: LAPACK's starts threads, which cost more than this work.
    """
    n = len(free)
    # The two right-hand sides ride along as further rows, which does the forward substitution.
    L = np.empty((n + 2, n))
    for j in range(n):
        L[n, j], L[n + 1, j] = G[free[j]] - G[free[0]], 1.0
        for i in range(j, n + 2):
            value = K[free[j], free[i]] if i < n else L[i, j]
            for k in range(j):
                value -= L[i, k] * L[j, k]
            L[i, j] = np.sqrt(max(value, 0.0) + 1e-11) if i == j else value / L[j, j]
    along = length = 0.0
    for j in range(n):
        along += L[n, j] * L[n + 1, j]
        length += L[n + 1, j] ** 2
    step = np.empty(n)
    for j in range(n):
        step[j] = L[n + 1, j] * along / length - L[n, j]
    for j in range(n - 1, -1, -1):
        step[j] /= L[j, j]
        for k in range(j):
            step[k] -= step[j] * L[j, k]
    return step


@allocating_kernel
def _newton(K: Rows, G: Scores, beta: Scores, low: Scores, high: Scores) -> None:
    """Move all free coefficients towards their joint optimum, as far as the bounds allow.

    Pairs alone crawl where the kernel matrix is nearly singular, as it is in few columns.
    """
    free = np.empty(len(G), np.intp)
    for _ in range(8):
        n = 0
        for at in range(len(G)):
            free[n] = at
            n += low[at] < beta[at] < high[at]
        if not 2 < n <= _MOST_SOLVED_AT_ONCE:
            return
        step = _direction(K, G, free[:n])
        drift, share, first, edge = step.sum() / n, 1.0, -1, 0.0
        if not np.isfinite(drift):
            return
        for i in range(n):
            step[i] -= drift
            bound = high[free[i]] if step[i] > 0 else low[free[i]]
            if step[i] != 0 and (bound - beta[free[i]]) / step[i] < share:
                share, first, edge = (bound - beta[free[i]]) / step[i], i, bound
        for i in range(n):
            row = free[i]
            moved = (
                edge if i == first else min(max(beta[row] + share * step[i], low[row]), high[row])
            )
            change, beta[row] = moved - beta[row], moved
            for at in range(len(G)):
                G[at] += change * K[row, at]
        if first < 0:
            return


def _feasible(dual: Dual, start: Solution) -> Solution:
    """Clip `start` to the bounds, then restore Σβ = 1 where that costs least."""
    beta = np.clip(start.beta, dual.low, dual.high)
    if abs(missing := 1 - beta.sum()) > 1e-13:
        bound = dual.high if missing > 0 else dual.low
        movable = np.flatnonzero(beta != bound)
        order = movable[np.argsort(np.sign(missing) * (start.g + dual.p)[movable], kind="stable")]
        reach = np.cumsum(np.abs(bound - beta)[order])
        whole = np.searchsorted(reach, abs(missing) + 1e-13)
        beta[order[:whole]] = bound[order[:whole]]
        if abs(rest := 1 - beta.sum()) > 1e-12:
            if whole == len(order):
                raise SolverError("The costs add up to less than 1, so there is no solution.")
            beta[order[whole]] += rest
    return Solution(beta, start.g + dual.gram.times(beta - start.beta))


def _lowest(values: Scores, limit: float, count: int) -> Indices:
    places = np.flatnonzero(values < limit)
    if len(places) <= count:
        return places
    return places[np.argpartition(values[places], count)[:count]]


def _tolerances(rows: int) -> Iterator[float]:
    """The tolerance for each round. It widens once there have been more than a sound problem needs.

    Anomalies amid normal rows in a column or two make the optimum so flat that pairs would go on
    for minutes without changing the order of the scores.
    """
    yield from repeat(TOLERANCE, 20 + rows // 40)
    tolerance = TOLERANCE
    while (tolerance := tolerance * (2 if tolerance < 1e-6 else 1.05)) < _LOOSEST:
        yield tolerance


def _round(
    dual: Dual, now: Solution, G: Scores, tolerance: float, sides: Scores | None = None
) -> Solution | None:
    """Improve `now`, whose gradient is `G`, on one working set. None if it is optimal already.

    With `sides`, the objective also holds the augmented Lagrangian's square of sidesᵀβ.
    """
    (gram, low, high, _), beta = dual, now.beta
    rising, falling = np.where(beta < high, G, np.inf), np.where(beta > low, G, -np.inf)
    least, largest = rising.min(), falling.max()
    if largest - least < tolerance:
        return None
    working = (beta > low) & (beta < high)
    offenders = 48 + int(working.sum()) // 2
    if 4 * offenders > _MOST_WORKING:
        offenders = _MOST_WORKING // 2
        working[:] = False
    # Rows that are about to offend cost little here, and save a round.
    slack = max(largest - least, 0.02 * abs(least))
    working[_lowest(rising, largest + slack, offenders)] = True
    working[_lowest(-falling, slack - least, offenders)] = True
    at = np.flatnonzero(working)
    K = gram.among(at)
    if sides is not None:
        K += _STIFFNESS * np.outer(sides[at], sides[at])
    part = K, G[at], beta[at], low[at], high[at]
    aim = max(
        tolerance / (2 if sides is None else 10),
        (largest - least) * (1e-6 if len(at) < 256 else 0.03),
    )
    for _ in range(8):
        if _steps(*part, aim, 2 * len(at)):
            break
        _newton(*part)
    better = beta.copy()
    better[at] = part[2]
    return Solution(better, now.g + gram.times(better - beta))


def solve(dual: Dual, start: Solution | None = None) -> Solution:
    """The optimum, from `start` if there is one: any β with its Kβ, feasible or not."""
    now = _feasible(dual, start or Solution(np.zeros(len(dual.p)), np.zeros(len(dual.p))))
    for tolerance in _tolerances(len(dual.p)):
        if (better := _round(dual, now, now.g + dual.p, tolerance)) is None:
            return now
        now = better
    raise SolverError(_STUCK)


def level(dual: Dual, solution: Solution) -> float:
    """ρ, the multiplier of Σβ = 1: the gradient at the free coefficients."""
    beta, G = solution.beta, solution.g + dual.p
    above, below = beta > dual.low + 1e-12, beta < dual.high - 1e-12
    if (free := above & below).any():
        return float(G[free].mean())
    largest = G[above].max()
    return float((largest + G[below].min()) / 2 if below.any() else largest)


def solve_with_margin(
    dual: Dual, sides: Scores, kappa: float, start: Solution
) -> tuple[Dual, Solution]:
    """Solve with the further constraint sidesᵀβ ≥ kappa, which is dropped if it cannot be met.

    Its multiplier m enters as p = -m·sides, and is found along with β by the augmented Lagrangian
    method. Returns the dual at that m.
    """
    inliers = dual.high[sides > 0].sum()
    outliers = min(-dual.low[sides < 0].sum(), dual.high.sum() - 1)
    if kappa > outliers + min(inliers, 1 + outliers) + 1e-12:
        return dual, solve(dual, start)
    now, m, binding = _feasible(dual, start), 0.0, False
    last = (0.0, 0.0)
    for tolerance in _tolerances(len(dual.p) + 1000):
        pull = _STIFFNESS * (kappa - float((sides * now.beta).sum()))
        tilted = dual._replace(p=dual.p - (m + pull) * sides)
        if better := _round(dual, now, now.g + tilted.p, max(tolerance, abs(pull) / 10), sides):
            now = better
            continue
        m += pull
        if m <= 0 and not binding:
            # The constraint seems to hold by itself.
            now, binding = solve(dual, now), True
            if (sides * now.beta).sum() >= kappa - 1e-9:
                return dual, now
        elif abs(pull) < 10 * tolerance:
            return tilted, now
        else:
            # The pull is piecewise linear in m, so a secant step saves rounds.
            before, last = last, (m, pull)
            if abs(pull) < abs(before[1]) / 2:
                m += pull * float(np.clip((m - before[0]) / (before[1] - pull), 0, 1))
    raise SolverError(_STUCK)
