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
_SCORED_AT_ONCE = 32_768
_TINY = 1e-140


@njit(nogil=True, cache=True)
def _find_radii(distances: Rows, neighbors: Indices, copies: Indices, k: int, out: Scores) -> None:
    """Write each distinct row's distance to its k-th neighbour, counting every copy."""
    for row in range(len(neighbors)):
        passed, place = copies[row] - 1, -1
        while passed < k:
            place += 1
            passed += copies[neighbors[row, place]]
        median = distances[row, (distances.shape[1] - 1) // 2]
        out[row] = max(distances[row, place] if place >= 0 else median / 2, _TINY)


@njit(nogil=True, cache=True)
def _mean_over_neighbors(
    floors: Rows, neighbors: Indices, copies: Indices, k: int, values: Scores, fitted: bool
) -> Scores:
    """Average `values` over each row's k neighbours, counting every copy.

    A value is first raised to its entry in `floors`, unless that is empty. If the rows are the
    `fitted` ones, their own copies come first.
    """
    means = np.empty(len(neighbors))
    for row in range(len(neighbors)):
        own = min(copies[row] - 1, k) if fitted else 0
        total, left = (own * values[row] if own else 0.0), k - own
        for place in range(neighbors.shape[1]):
            other = neighbors[row, place]
            count = min(left, copies[other])
            total += count * max(values[other], floors[row, place] if len(floors) else 0.0)
            left -= count
        means[row] = total / k
    return means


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
        self._radii = np.empty(n)
        _find_radii(distances, neighbors, self._copies, k, self._radii)
        reaches = _mean_over_neighbors(distances, neighbors, self._copies, k, self._radii, True)
        self._densities = 1 / reaches
        return self._factors(reaches, neighbors, fitted=True)

    def _score(self, X: Rows) -> Scores:
        k, radii = self.n_neighbors_, self._radii
        scores = np.empty(len(X))

        def work(start: int, stop: int) -> None:
            distances, neighbors = self._index.query(X[start:stop], min(k, len(radii)))
            reaches = _mean_over_neighbors(distances, neighbors, self._copies, k, radii, False)
            scores[start:stop] = self._factors(reaches, neighbors, fitted=False)

        in_blocks(work, len(X), _SCORED_AT_ONCE)
        return scores

    def _factors(self, reaches: Scores, neighbors: Indices, *, fitted: bool) -> Scores:
        return reaches * _mean_over_neighbors(
            np.empty((0, 0)), neighbors, self._copies, self.n_neighbors_, self._densities, fitted
        )

    def _auto_threshold(self, scores: Scores) -> float:
        return 1.5
