"""The Gaussian kernel exp(-gamma |x - z|²): its matrices and its weighted sums."""

from copy import copy
from math import factorial
from typing import Any

import numpy as np
from numba.extending import register_jitable

from .arrays import Indices, Rows, Scores
from .blocks import in_blocks
from .jit import greater, kernel
from .parameters import require_positive

MOST_HELD_ROWS = 6000
"""The largest square matrix to hold: 288 MB."""
# A panel, (d, lanes) with one row in each lane, stays in the processor's first cache.
_PANEL_VALUES, _FEWEST_LANES, _MOST_LANES = 3584, 64, 256
_TAYLOR = tuple(1 / factorial(power) for power in range(12, -1, -1))
# Adding this rounds to a whole number, and leaves it, biased as an exponent, in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10


def kernel_width(gamma: Any, X: Rows) -> float:
    """The number that scikit-learn's `gamma` stands for; None is 'scale'."""
    if gamma is None or gamma == "scale":
        varies = (X[0] != X).any()
        return 1 / max(X.shape[1] * float(X.var(dtype=np.float64)), 1e-300) if varies else 1.0
    return 1 / X.shape[1] if gamma == "auto" else require_positive("gamma", gamma)


@register_jitable(fastmath={"contract"})
def _kernel_row(point: Scores, panel: Rows, gamma: float, out: Scores) -> None:
    """The kernel between `point` and the first lanes of `panel`; never below exp(-600)."""
    for lane in range(len(out)):
        out[lane] = 0.0
    # Four columns a pass, since the running sums live in memory.
    for quad in range(len(point) // 4):
        at = 4 * quad
        a, b, c, d = point[at], point[at + 1], point[at + 2], point[at + 3]
        for lane in range(len(out)):
            p, q = a - panel[at, lane], b - panel[at + 1, lane]
            r, s = c - panel[at + 2, lane], d - panel[at + 3, lane]
            out[lane] += (p * p + q * q) + (r * r + s * s)
    for at in range(len(point) // 4 * 4, len(point)):
        a = point[at]
        for lane in range(len(out)):
            p = a - panel[at, lane]
            out[lane] += p * p
    # The C library's exp takes one value at a time; written out, it is vectorised.
    for lane in range(len(out)):
        power = greater(-gamma * out[lane], -600.0)
        rounded = power * 1.4426950408889634 + _ROUNDER
        twos = rounded - _ROUNDER
        rest = power - twos * _LN2_HIGH - twos * _LN2_LOW
        value = 0.0
        for term in _TAYLOR:
            value = value * rest + term
        out[lane] = value * np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)


@register_jitable
def _lay_panel(rows: Rows, panel: Rows) -> None:
    for lane in range(len(rows)):
        for column in range(len(panel)):
            panel[column, lane] = rows[lane, column]


@kernel
def _fill_rows(
    points: Rows, places: Indices, gamma: float, X: Rows, panel: Rows, out: Rows
) -> None:
    """Write the kernel between `points[i]` and all of `X` to `out[i]`, for each i in `places`."""
    for start in range(0, len(X), panel.shape[1]):
        stop = start + panel.shape[1]
        _lay_panel(X[start:stop], panel)
        for place in places:
            _kernel_row(points[place], panel, gamma, out[place][start:stop])


@kernel
def _sum_kernels(
    points: Rows, weights: Scores, gamma: float, X: Rows, panel: Rows, row: Scores, out: Scores
) -> None:
    for start in range(0, len(X), len(row)):
        sums = out[start : start + len(row)]
        _lay_panel(X[start : start + len(row)], panel)
        # Whole vectors only: a row then scores the same wherever it stands in a batch.
        padded = row[: (len(sums) + 31) // 32 * 32]
        for point in range(len(points)):
            _kernel_row(points[point], panel, gamma, padded)
            weight = weights[point]
            for at in range(len(sums)):
                sums[at] += weight * padded[at]


@kernel
def _sum_rows(matrix: Rows, places: Indices, weights: Scores, out: Scores) -> None:
    for entry in range(len(places)):
        row, weight = matrix[places[entry]], weights[entry]
        for at in range(len(out)):
            out[at] += weight * row[at]


def _own(array: np.ndarray) -> np.ndarray:
    """One array type for the kernels, so that each compiles once."""
    return np.require(array, np.float64, ["C", "W", "E"])


def _lanes(width: int) -> int:
    return min(_MOST_LANES, max(_FEWEST_LANES, _PANEL_VALUES // width // 32 * 32))


def _fill(points: Rows, places: Indices, gamma: float, X: Rows, out: Rows) -> None:
    shape = X.shape[1], _lanes(X.shape[1])

    def work(start: int, stop: int) -> None:
        _fill_rows(points, places[start:stop], float(gamma), X, np.empty(shape), out)

    in_blocks(work, len(places), max(64, 2**17 // max(len(X), 1)))


def kernel_matrix(points: Rows, gamma: float, X: Rows) -> Rows:
    """k(points[i], X[j]) at [i, j]."""
    out = np.empty((len(points), len(X)))
    _fill(_own(points), np.arange(len(points)), gamma, _own(X), out)
    return out


def kernel_sums(points: Rows, weights: Scores, gamma: float, X: Rows) -> Scores:
    """Σ weights[i] k(points[i], x) for each row x of `X`."""
    points, weights, out = _own(points), _own(weights), np.zeros(len(X))
    lanes = _lanes(X.shape[1])

    def work(start: int, stop: int) -> None:
        space = np.zeros((X.shape[1], lanes)), np.empty(lanes)
        _sum_kernels(points, weights, float(gamma), _own(X[start:stop]), *space, out[start:stop])

    if len(points):
        in_blocks(work, len(X), lanes * min(32, 1 + 2**16 // points.size))
    return out


class Gram:
    """The kernel matrix of `points`, shape (n, d), whose rows are computed when first used."""

    def __init__(self, points: Rows, gamma: float) -> None:
        self.points, self.gamma = np.array(points, np.float64, order="C"), float(gamma)
        self._cached = len(points) if len(points) <= MOST_HELD_ROWS else 0
        self._matrix = np.empty((self._cached, self._cached))
        self._known = np.zeros(self._cached, bool)

    def __len__(self) -> int:
        return len(self.points)

    def extended(self, more: Rows) -> "Gram":
        """The matrix with further points at the end. It shares this one's cache."""
        wider = copy(self)
        wider.points = np.vstack([self.points, more])
        return wider

    def among(self, places: Indices) -> Rows:
        """The square part for these points."""
        points = self.points[places]
        return kernel_matrix(points, self.gamma, points)

    def times(self, weights: Scores) -> Scores:
        """K @ weights, in time proportional to the weights that are not zero."""
        places, edge = np.flatnonzero(weights != 0), self._cached
        early, late = places[places < edge], places[places >= edge]
        out = np.empty(len(self))
        out[:edge] = kernel_sums(self.points[late], weights[late], self.gamma, self.points[:edge])
        new = early[~self._known[early]]
        _fill(self.points, new, self.gamma, self.points[:edge], self._matrix)
        self._known[new] = True
        _sum_rows(self._matrix, early, weights[early], out[:edge])
        if edge < len(self):
            rest = self.points[edge:]
            out[edge:] = kernel_sums(self.points[places], weights[places], self.gamma, rest)
        return out
