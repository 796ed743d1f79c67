"""Local outlier factor."""

import numpy as np
from numba import njit

from .arrays import Indices, Rows, Scores, Seed
from .base import Detector, count_or_share, require_count
from .blocks import in_blocks
from .neighbors import NeighborIndex
from .repeats import distinct_rows

# Rows x fitted rows x columns that max_samples='auto' allows.
_WORK = 2 * 10**12
_FEWEST_SAMPLES = 10_000
_SCORED_AT_ONCE = 131_072
_TINY = 1e-140


@njit(nogil=True, cache=True)
def _keep_k(neighbors: Indices, copies: Indices, own: Indices, k: int, weights: Indices) -> None:
    """Write how many copies of each neighbour are among the k nearest, after a row's `own`."""
    for row in range(len(neighbors)):
        left = k - own[row]
        for place in range(neighbors.shape[1]):
            weights[row, place] = min(left, copies[neighbors[row, place]])
            left -= weights[row, place]


class LocalOutlierFactor(Detector):
    """Rows in a sparser spot than their neighbours are odd (Breunig et al. 2000).

    Oddness is near 1 for ordinary rows, and 'auto' flags rows above 1.5. Distances are Euclidean.
    Scores are scikit-learn's, except where a row has `n_neighbors` or more copies. Its radius
    would then be 0 and its neighbours' scores unbounded, so we give it half the median distance
    to its nearest distinct rows.

    `max_samples` bounds the rows that can be neighbours; the rest are scored as new rows. 'auto'
    allows 2e12 / (rows x columns), and at least 10,000: with 20 columns that is every row up to
    316,000, and 100,000 of a million. `random_state` only draws that sample.

    Attributes:
        negative_outlier_factor_: `-training_scores_`; a row is not its own neighbour.
        n_neighbors_: the neighbours used, fewer than asked if rows are few.
        n_samples_fit_: the rows that can be neighbours.
        n_repeats_: how many of those are copies of an earlier one.
    """

    def __init__(
        self,
        n_neighbors: int = 20,
        *,
        max_samples: int | float | str = "auto",
        contamination: float | str = "auto",
        novelty: bool = False,
        random_state: Seed = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.max_samples = max_samples
        self.contamination = contamination
        self.novelty = novelty
        self.random_state = random_state

    @property
    def negative_outlier_factor_(self) -> Scores:
        return -self.training_scores_

    def _fit(self, X: Rows) -> Scores:
        wanted = self.max_samples
        if wanted == "auto":
            wanted = max(_FEWEST_SAMPLES, _WORK // X.size)
        size = self.n_samples_fit_ = count_or_share("max_samples", wanted, len(X))
        self.n_neighbors_ = max(1, min(require_count("n_neighbors", self.n_neighbors), size - 1))
        firsts, kinds = distinct_rows(X)
        sampled = kinds
        if size < len(X):
            sampled = np.random.default_rng(self.random_state).choice(kinds, size, replace=False)
        copies = np.bincount(sampled, minlength=len(firsts))
        fitted = copies > 0
        self._copies = copies[fitted]
        self.n_repeats_ = size - len(self._copies)
        self._index = NeighborIndex(X[firsts[fitted]])
        scores = np.empty(len(firsts))
        scores[fitted] = self._fit_densities()
        scores[~fitted] = self._score(X[firsts[~fitted]])
        return scores[kinds]

    def _fit_densities(self) -> Scores:
        """Find each distinct row's radius and density, and return its score."""
        k, n = self.n_neighbors_, len(self._index)
        if n == 1:
            # Nothing varied, so there is no scale: anything else is far away.
            self._radii, self._densities = np.array([1e-10]), np.array([1e10])
            return np.ones(1)
        distances, neighbors = self._index.among_themselves(min(k, n - 1))
        own = np.minimum(self._copies - 1, k)
        weights = self._weights(neighbors, own)
        radii = distances[np.arange(n), np.count_nonzero(weights, axis=1) - 1]
        crowded = own == k
        radii[crowded] = distances[crowded, (distances.shape[1] - 1) // 2] / 2
        self._radii = np.maximum(radii, _TINY)
        reaches = (own * self._radii + self._reaches(distances, neighbors, weights)) / k
        self._densities = 1 / reaches
        return (own + reaches * np.einsum("ij,ij->i", weights, self._densities[neighbors])) / k

    def _score(self, X: Rows) -> Scores:
        k = self.n_neighbors_
        scores = np.empty(len(X))

        def work(start: int, stop: int) -> None:
            distances, neighbors = self._index.query(X[start:stop], min(k, len(self._index)))
            weights = self._weights(neighbors, np.zeros(stop - start, np.intp))
            around = np.einsum("ij,ij->i", weights, self._densities[neighbors])
            scores[start:stop] = self._reaches(distances, neighbors, weights) * around / k**2

        in_blocks(work, len(X), _SCORED_AT_ONCE)
        return scores

    def _weights(self, neighbors: Indices, own: Indices) -> Indices:
        weights = np.empty(neighbors.shape, np.int32)
        _keep_k(neighbors, self._copies, own, self.n_neighbors_, weights)
        return weights

    def _reaches(self, distances: Rows, neighbors: Indices, weights: Indices) -> Scores:
        """Each row's summed reachability distance. Overwrites `distances`."""
        np.maximum(distances, self._radii[neighbors], out=distances)
        return np.einsum("ij,ij->i", weights, distances)

    def _auto_threshold(self, scores: Scores) -> float:
        return 1.5
