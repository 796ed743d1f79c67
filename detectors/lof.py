"""Local outlier factor."""

import numpy as np

from .arrays import Indices, Rows, Scores, Seed
from .neighborhood import NeighborDetector, mean_of


class LocalOutlierFactor(NeighborDetector):
    """Rows in a sparser spot than their neighbours are odd (Breunig et al. 2000).

    Oddness is near 1 for ordinary rows, and 'auto' flags rows above 1.5. Distances are Euclidean.
    Scores are scikit-learn's, except where a row has `n_neighbors` or more copies. Its radius
    would then be 0 and its neighbours' scores unbounded, so we give it half the median distance
    to its nearest distinct rows.

    See `NeighborDetector` for `max_samples` and further attributes.

    Attributes:
        negative_outlier_factor_: `-training_scores_`; a row is not its own neighbour.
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

    def _learn(self, distances: Rows, neighbors: Indices, floors: Scores) -> Scores:
        self._radii = np.maximum(distances[:, -1], floors)
        reaches = self._reaches(distances, neighbors)
        self._densities = 1 / reaches
        return reaches * mean_of(self._densities[neighbors])

    def _judge(self, distances: Rows, neighbors: Indices) -> Scores:
        return self._reaches(distances, neighbors) * mean_of(self._densities[neighbors])

    def _reaches(self, distances: Rows, neighbors: Indices) -> Scores:
        radii = self._radii[neighbors]
        return mean_of(np.maximum(radii, distances, out=radii))

    def _auto_threshold(self, scores: Scores) -> float:
        return 1.5
