"""Gaussian kernel densities, in logarithms, that survive singular and wide data.

Where `scipy.stats.gaussian_kde` with Scott's bandwidth has an answer in at most 50 columns, ratios
of these densities equal ratios of its own. Otherwise rows are first projected on the directions in
which they vary most, and a singular covariance is shrunk towards that of all rows.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from oddsift.detectors import kernel_sums

from .base import CANDIDATES, Pool

_MOST_DIRECTIONS = 50


@dataclass(frozen=True, eq=False)
class Bandwidth:
    """A kernel shaped like the covariance of some whitened rows."""

    turn: np.ndarray
    log_peak: float

    @classmethod
    def of(cls, Z: np.ndarray) -> "Bandwidth":
        n, d = Z.shape
        centred = Z - Z.mean(axis=0)
        variances, axes = np.linalg.eigh(centred.T @ centred / max(n - 1, 1))
        if variances[0] <= 1e-9 * max(variances[-1], 1e-9):
            variances = (n * variances.clip(0) + d) / (n + d)
        widths = np.sqrt(variances) * n ** (-1 / (d + 4))
        return cls(axes / widths, -float(np.log(widths * np.sqrt(2 * np.pi)).sum()))

    def log_sums(self, points: np.ndarray, Z: np.ndarray) -> np.ndarray:
        """log Σ k(point, z) for each row z."""
        points, Z = points @ self.turn, Z @ self.turn
        powers = Z @ points.T - (points**2).sum(axis=1) / 2
        largest = powers.max(axis=1)
        powers -= largest[:, None]
        sums = np.exp(powers.clip(-100, out=powers), out=powers).sum(axis=1)
        return self.log_peak + largest + np.log(sums) - (Z**2).sum(axis=1) / 2


class Densities:
    """The density p of all rows held, estimated from a fixed sample of them."""

    def __init__(self, pool: Pool) -> None:
        self._X, self._sample = pool.X, pool.shuffled[:CANDIDATES]
        sample = pool.X[self._sample].astype(np.float64)
        self._center = sample.mean(axis=0)
        sample -= self._center
        if min(sample.shape) > _MOST_DIRECTIONS:
            _, sizes, axes = randomized_svd(sample, _MOST_DIRECTIONS, n_iter=1, random_state=0)
        else:
            _, sizes, axes = np.linalg.svd(sample, full_matrices=False)
        # Features are float32, so a direction much thinner than this is their rounding.
        rank = max(int((sizes > 1e-6 * sizes[0]).sum()), 1)
        self._axes = axes[:rank].T * np.sqrt(len(sample)) / (sizes[:rank] if sizes[0] else 1)
        whitened = sample @ self._axes
        self._bandwidth = Bandwidth.of(whitened)
        self._points = whitened @ self._bandwidth.turn
        self._known = np.full(len(pool.X), np.nan)

    @classmethod
    def of(cls, pool: Pool) -> "Densities":
        return pool.cache.fetch("densities", lambda: cls(pool))

    def whiten(self, X: np.ndarray) -> np.ndarray:
        # einsum, unlike BLAS, gives a row the same bits in any company.
        return np.einsum("ij,jk->ik", X - self._center, self._axes)

    def log_density(self, positions: np.ndarray) -> np.ndarray:
        """log p at these rows. Each counts itself, so p never underflows."""
        new = positions[np.isnan(self._known[positions])]
        Z = np.einsum("ij,jk->ik", self.whiten(self._X[new]), self._bandwidth.turn)
        count = len(self._points)
        sums = kernel_sums(self._points, np.ones(count), 0.5, Z) + ~np.isin(new, self._sample)
        self._known[new] = self._bandwidth.log_peak + np.log(sums / count)
        return self._known[positions]
