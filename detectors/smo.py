"""The dual that all support vector descriptions share, and its solver.

    minimise ½βᵀKβ + pᵀβ   subject to   Σβ = 1,  low ≤ β ≤ high

Sequential minimal optimisation, with the second-order choice of pairs of Fan, Chen and Lin (2005).
Its steps run on a working set of the free coefficients and the worst offenders, so that after a
warm start their cost does not depend on the number of rows.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from .arrays import Indices, Rows, Scores
from .rbf import Gram

TOLERANCE = 1e-10
"""Looser, and rows on the boundary would flicker across the 1e-7 at which they are flagged."""
_MOST_WORKING = 1024
_MOST_ROUNDS = 2000
_MOST_SOLVED_AT_ONCE = 400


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


@njit(nogil=True, cache=True, error_model="numpy")
def _steps(
    K: Rows, G: Scores, beta: Scores, low: Scores, high: Scores, tolerance: float, most: int
) -> bool:
    """Improve `beta` and its gradient `G` in place. Returns whether they are optimal."""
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
            slope, q = G[at] - least, max(2 - 2 * K[i, at], 1e-12)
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


def _newton(K: Rows, G: Scores, beta: Scores, low: Scores, high: Scores) -> None:
    """Move all free coefficients towards their joint optimum, as far as the bounds allow.

    Pairs alone crawl where the kernel matrix is nearly singular, as it is in few columns.
    """
    for _ in range(8):
        free = np.flatnonzero((beta > low) & (beta < high))
        if not 2 < len(free) <= _MOST_SOLVED_AT_ONCE:
            return
        rows = K[free]
        system = rows[:, free] + 1e-11 * np.eye(len(free))
        sides = np.column_stack([G[free] - G[free].mean(), np.ones(len(free))])
        slope, level = np.linalg.solve(system, sides).T
        step = level * (slope.sum() / level.sum()) - slope
        step -= step.mean()
        bound = np.where(step > 0, high[free], low[free])
        room = np.divide(bound - beta[free], step, out=np.ones(len(free)), where=step != 0)
        share = min(1.0, room.min())
        moved = np.where((room == share) & (step != 0), bound, beta[free] + share * step)
        G += (moved - beta[free]) @ rows
        beta[free] = moved
        if share == 1:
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


def solve(dual: Dual, start: Solution | None = None) -> Solution:
    """The optimum, from `start` if there is one: any β with its Kβ, feasible or not."""
    gram, low, high, p = dual
    beta, g = _feasible(dual, start or Solution(np.zeros(len(gram)), np.zeros(len(gram))))
    for _ in range(_MOST_ROUNDS):
        G = g + p
        rising, falling = np.where(beta < high, G, np.inf), np.where(beta > low, G, -np.inf)
        least, largest = rising.min(), falling.max()
        if largest - least < TOLERANCE:
            return Solution(beta, g)
        working = (beta > low) & (beta < high)
        offenders = 32 + int(working.sum()) // 2
        if 4 * offenders > _MOST_WORKING:
            offenders = _MOST_WORKING // 2
            working[:] = False
        # Rows that are about to offend cost little here, and save a round.
        slack = max(largest - least, 0.02 * abs(least))
        working[_lowest(rising, largest + slack, offenders)] = True
        working[_lowest(-falling, slack - least, offenders)] = True
        at = np.flatnonzero(working)
        part = gram.among(at), G[at], beta[at], low[at], high[at]
        aim = max(TOLERANCE / 2, (largest - least) * (1e-3 if len(at) < 256 else 0.03))
        for _ in range(20):
            if _steps(*part, aim, 2 * len(at)):
                break
            _newton(*part)
        change = np.zeros(len(beta))
        change[at] = part[2] - beta[at]
        beta[at] = part[2]
        g += gram.times(change)
    raise SolverError("The solver did not converge. Try another kernel width.")


def level(dual: Dual, solution: Solution) -> float:
    """ρ, the multiplier of Σβ = 1: the gradient at the free coefficients."""
    beta, G = solution.beta, solution.g + dual.p
    above, below = beta > dual.low + 1e-12, beta < dual.high - 1e-12
    if (free := above & below).any():
        return float(G[free].mean())
    largest = G[above].max()
    return float((largest + G[below].min()) / 2 if below.any() else largest)


def solve_with_margin(
    dual: Dual, sides: Scores, kappa: float, start: Solution | None = None
) -> tuple[Dual, Solution]:
    """Solve with the further constraint sidesᵀβ ≥ kappa, which is dropped if it cannot be met.

    Its multiplier m enters as p = -m·sides, and sidesᵀβ rises with m, piecewise linearly. So the
    root is found by false position, each solve starting from the last. Returns the dual at that m.
    """
    inliers = dual.high[sides > 0].sum()
    outliers = min(-dual.low[sides < 0].sum(), dual.high.sum() - 1)
    below = solve(dual, start)
    short = kappa - float(sides @ below.beta)
    if short <= 1e-9 or kappa > outliers + min(inliers, 1 + outliers) + 1e-12:
        return dual, below

    def at(m: float) -> Dual:
        return dual._replace(p=dual.p - m * sides)

    least, most = 0.0, 1 / 64
    while (over := float(sides @ (above := solve(at(most), below)).beta) - kappa) < -1e-9:
        least, most, below, short = most, 2 * most, above, -over
    pulls, last = [short, over], -1
    for _ in range(100):
        if min(short, over) <= 1e-9 or most - least < TOLERANCE:
            break
        share = pulls[0] / (pulls[0] + pulls[1])
        m = least + share * (most - least)
        found = solve(at(m), _between(below, above, share))
        excess = float(sides @ found.beta) - kappa
        if side := int(excess >= 0):
            most, above, over = m, found, excess
        else:
            least, below, short = m, found, -excess
        # The Illinois rule: an end that stays put pulls half as hard.
        pulls[side] = abs(excess)
        pulls[1 - side] /= 2 if side == last else 1
        last = side
    if min(short, over) <= 1e-9:
        return (at(least), below) if short < over else (at(most), above)
    # Copies of a labelled row make sidesᵀβ jump at the root; any point of the jump is optimal.
    return at(most), _between(below, above, short / (short + over))


def _between(first: Solution, second: Solution, share: float) -> Solution:
    return Solution(*(a + share * (b - a) for a, b in zip(first, second, strict=True)))
