"""PCA and k-means over a sliding window, as it was published."""

import numpy as np

from .arrays import Indices, Rows, Scores, Seed, read_only
from .base import RollingDetector
from .centers import elbow, ladder, nearest, refine
from .parameters import require_count

_MOST_CLUSTERS = 14
_PERCENTILE = 96


class WindowedPCAKMeans(RollingDetector):
    """The method of Keretchashvili, Barthe and Malishava (2021); `StreamingKMeans` improves on it.

    Every step standardises the last `window` rows, keeps two principal components and clusters
    them. k is the elbow of the inertia curve from 1 to 14, found anew every `recheck_every` rows.
    Oddness is the distance to the nearest centre over that cluster's 96th percentile, so the rows
    above 1 are those that the write-up flags.

    We depart from it in two ways: k-means starts from the last step's clusters, in place of ten
    random starts, and the farthest 2% of the rows pull no centre.

    Attributes:
        cluster_centers_: (k, 2), in the plane of the components.
        labels_: the cluster of each row that `training_scores_` covers.
    """

    labels_: Indices

    def __init__(
        self,
        *,
        window: int = 300,
        recheck_every: int = 200,
        contamination: float | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.window = window
        self.recheck_every = recheck_every
        self.contamination = contamination
        self.random_state = random_state

    def _fit(self, X: Rows) -> Scores:
        require_count("window", self.window)
        self._unchecked = require_count("recheck_every", self.recheck_every)
        self._rng = np.random.default_rng(self.random_state)
        return self._cluster(X, 0)

    def _update(self, X: Rows) -> Scores:
        self._unchecked += len(X)
        held = np.concatenate([self._held, X])[-self.window :]
        return self._cluster(held, max(len(held) - len(X), 0))

    def _score(self, X: Rows) -> Scores:
        labels, squares = nearest(self._plane(X), self.cluster_centers_)
        return np.sqrt(squares) / self._reach[labels]

    def _auto_threshold(self, scores: Scores) -> float:
        return 1.0

    def _plane(self, X: Rows) -> Rows:
        return read_only((X - self._mean) @ self._axes)

    def _cluster(self, X: Rows, kept: int) -> Scores:
        """Learn the window `X`, whose first `kept` rows were the last of the one before."""
        self._held, self._mean = X[-self.window :].copy(), X.mean(axis=0, dtype=float)
        spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0, dtype=float), 1)
        directions = np.linalg.svd((X - self._mean) / spread, full_matrices=False)[2]
        self._axes = directions[:2].T / spread[:, None]
        points = self._plane(X)
        if self._unchecked >= self.recheck_every or not kept:
            options = ladder(points, _MOST_CLUSTERS, self._rng)
            start = options[elbow([each.inertia for each in options], _MOST_CLUSTERS) - 1].centers
            self._unchecked = 0
        else:
            # The plane has moved, so the clusters are found again by their members.
            old, members = self.labels_[-kept:], points[:kept]
            start = np.array([members[old == label].mean(axis=0) for label in np.unique(old)])
        found = refine(points, start, 30)
        self.cluster_centers_, self.labels_ = found.centers, found.labels
        distances = np.sqrt(found.squares)
        self._reach = np.full(len(found.centers), 1e-9)
        for label in np.unique(found.labels):
            self._reach[label] += np.percentile(distances[found.labels == label], _PERCENTILE)
        return distances / self._reach[found.labels]
