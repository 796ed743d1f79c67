"""The Gaussian kernel exp(-gamma |x - c|²) between rows and a set of centres."""

from math import factorial
from typing import Any

import numpy as np
from numba import njit

from .arrays import Rows, Scores, read_only
from .base import require_positive
from .blocks import in_blocks

# A tile of centres stays in the processor's first cache while rows pass by.
_TILE_VALUES, _FEWEST_LANES, _MOST_LANES = 3584, 64, 256
_TAYLOR = tuple(1 / factorial(power) for power in range(12, -1, -1))
# Adding this rounds to a whole number, and leaves it, biased as an exponent, in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10


def kernel_width(gamma: Any, X: Rows) -> float:
    """The number that a `gamma` setting stands for; None is scikit-learn's 'scale'."""
    if gamma is None or gamma == "scale":
        varies = (X[0] != X).any()
        return 1 / max(X.shape[1] * float(X.var(dtype=np.float64)), 1e-300) if varies else 1.0
    return 1 / X.shape[1] if gamma == "auto" else require_positive("gamma", gamma)


@njit(nogil=True, cache=True, fastmath={"contract"})
def _fill(X: Rows, tiles: Rows, gamma: float, out: Rows) -> None:
    """Write the kernel to `out`, (n, tiles x lanes). `tiles` is (tiles, d, lanes); 4 divides d."""
    squares = np.empty(tiles.shape[2])
    for tile in range(len(tiles)):
        centers, offset = tiles[tile], np.uint64(tile * tiles.shape[2])
        for row in range(len(X)):
            for lane in range(tiles.shape[2]):
                squares[lane] = 0.0
            for quad in range(X.shape[1] // 4):
                at = 4 * quad
                a, b, c, d = X[row, at], X[row, at + 1], X[row, at + 2], X[row, at + 3]
                for lane in range(tiles.shape[2]):
                    p, q = a - centers[at, lane], b - centers[at + 1, lane]
                    r, s = c - centers[at + 2, lane], d - centers[at + 3, lane]
                    squares[lane] += (p * p + q * q) + (r * r + s * s)
            # The C library's exp takes one value at a time; written out, it is vectorised.
            for lane in range(tiles.shape[2]):
                power = -gamma * squares[lane]
                power = power if power > -600.0 else -600.0
                rounded = power * 1.4426950408889634 + _ROUNDER
                twos = rounded - _ROUNDER
                rest = power - twos * _LN2_HIGH - twos * _LN2_LOW
                value = 0.0
                for term in _TAYLOR:
                    value = value * rest + term
                scale = np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)
                out[row, offset + np.uint64(lane)] = value * scale


class Gaussians:
    """Bumps of width `gamma` around `centers`, (m, d). Values never fall below exp(-600)."""

    def __init__(self, centers: Rows, gamma: float) -> None:
        self.size, self.gamma = len(centers), gamma
        width = -(-centers.shape[1] // 4) * 4
        count = -(-self.size // min(_MOST_LANES, max(_FEWEST_LANES, _TILE_VALUES // width)))
        lanes = -(-self.size // (8 * count)) * 8
        padded = np.zeros((count * lanes, width))
        padded[: self.size, : centers.shape[1]] = centers
        self._tiles = padded.reshape(count, lanes, width).transpose(0, 2, 1).copy()
        self._block = max(16, 2**16 // len(padded))

    def at(self, X: Rows) -> Rows:
        """The value of each bump at each row: (n, m)."""
        count, width, lanes = self._tiles.shape
        out = np.empty((len(X), count * lanes))

        def work(start: int, stop: int) -> None:
            rows = np.zeros((stop - start, width))
            rows[:, : X.shape[1]] = X[start:stop]
            _fill(rows, read_only(self._tiles), self.gamma, out[start:stop])

        in_blocks(work, len(X), self._block)
        return out[:, : self.size]

    def sums(self, X: Rows, weights: Scores) -> Scores:
        """The weighted sum of the bumps at each row."""
        sums = np.empty(len(X))
        in_blocks(
            lambda a, b: np.copyto(sums[a:b], weigh(self.at(X[a:b]), weights)), len(X), self._block
        )
        return sums


def weigh(values: Rows, weights: Scores) -> Scores:
    """`values @ weights`. Unlike BLAS, it adds a row up the same way in a batch of any size."""
    return np.einsum("ij,j->i", values, weights)
