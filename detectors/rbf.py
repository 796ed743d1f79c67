"""The Gaussian kernel exp(-gamma |x - z|²): its matrices and its weighted sums."""

import numpy as np
from numba import njit

from .arrays import Indices, Rows, Scores
from .blocks import in_blocks

_TILE = 256
_MOST_CACHED_ROWS = 6000
"""A full cache for this many rows would take 288 MB. Only the rows used are ever touched."""


@njit(nogil=True, cache=True, fastmath={"contract"})
def _kernel_row(point: Scores, columns: Rows, gamma: float, out: Scores) -> None:
    out[:] = 0.0
    for column in range(len(point)):
        value, values = point[column], columns[column]
        for at in range(len(out)):
            out[at] += (values[at] - value) ** 2
    # exp(x) = exp(x/1024)^1024 needs no branch or table, so it vectorises. Its error is 1e-13.
    for at in range(len(out)):
        x = -min(gamma * out[at], 600.0) * (1 / 1024)
        y = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040)))
        y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * y)))
        for _ in range(10):
            y *= y
        out[at] = y


@njit(nogil=True, cache=True)
def _fill_rows(points: Rows, places: Indices, columns: Rows, gamma: float, out: Rows) -> None:
    for place in places:
        _kernel_row(points[place], columns, gamma, out[place])


@njit(nogil=True, cache=True)
def _sum_kernels(points: Rows, weights: Scores, gamma: float, X: Rows, out: Scores) -> None:
    columns, row = np.zeros((X.shape[1], _TILE)), np.empty(_TILE)
    for start in range(0, len(X), _TILE):
        sums = out[start : start + _TILE]
        for at in range(len(sums)):
            for column in range(X.shape[1]):
                columns[column, at] = X[start + at, column]
        # Whole vectors only: a row then scores the same wherever it stands in a batch.
        padded = row[: (len(sums) + 31) // 32 * 32]
        for point in range(len(points)):
            _kernel_row(points[point], columns, gamma, padded)
            weight = weights[point]
            for at in range(len(sums)):
                sums[at] += weight * padded[at]


@njit(nogil=True, cache=True)
def _sum_rows(matrix: Rows, places: Indices, weights: Scores, out: Scores) -> None:
    for entry in range(len(places)):
        row, weight = matrix[places[entry]], weights[entry]
        for at in range(len(out)):
            out[at] += weight * row[at]


def _own(array: np.ndarray) -> np.ndarray:
    """One array type for the kernels, so that each compiles once."""
    return np.array(array, np.float64, order="C")


def kernel_sums(points: Rows, weights: Scores, gamma: float, X: Rows) -> Scores:
    """Σ weights[i] k(points[i], x) for each row x of `X`."""
    points, weights, out = _own(points), _own(weights), np.zeros(len(X))

    def work(start: int, stop: int) -> None:
        _sum_kernels(points, weights, float(gamma), _own(X[start:stop]), out[start:stop])

    if len(points):
        in_blocks(work, len(X), _TILE * int(np.clip(2**16 // points.size, 1, 32)))
    return out


class Gram:
    """The kernel matrix of `points`, shape (n, d), whose rows are computed when first used."""

    def __init__(self, points: Rows, gamma: float) -> None:
        self.points, self.gamma = _own(points), float(gamma)
        self._columns = _own(points.T)
        self._cached = len(points) if len(points) <= _MOST_CACHED_ROWS else 0
        self._matrix = np.empty((self._cached, self._cached))
        self._known = np.zeros(self._cached, bool)

    def __len__(self) -> int:
        return len(self.points)

    def extended(self, more: Rows) -> "Gram":
        """The matrix with further points at the end. It shares this one's cache."""
        wider = object.__new__(Gram)
        wider.__dict__.update(self.__dict__, points=np.vstack([self.points, more]))
        return wider

    def among(self, places: Indices) -> Rows:
        """The square part for these points."""
        points, out = self.points[places], np.empty((len(places), len(places)))
        _fill_rows(points, np.arange(len(places)), _own(points.T), self.gamma, out)
        return out

    def times(self, weights: Scores) -> Scores:
        """K @ weights, in time proportional to the weights that are not zero."""
        places, edge = np.flatnonzero(weights != 0), self._cached
        early, late = places[places < edge], places[places >= edge]
        out = np.empty(len(self))
        out[:edge] = kernel_sums(self.points[late], weights[late], self.gamma, self.points[:edge])
        new = early[~self._known[early]]
        _fill_rows(self.points, new, self._columns, self.gamma, self._matrix)
        self._known[new] = True
        _sum_rows(self._matrix, early, weights[early], out[:edge])
        if edge < len(self):
            rest = self.points[edge:]
            out[edge:] = kernel_sums(self.points[places], weights[places], self.gamma, rest)
        return out
