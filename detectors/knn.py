"""Distance to the nearest neighbours."""

import numpy as np

from .arrays import Indices, Rows, Scores, Seed
from .neighborhood import NeighborDetector, mean_of
from .parameters import require_choice


class KNNDistance(NeighborDetector):
    """Rows far from their nearest neighbours are odd (Ramaswamy, Rastogi and Shim 2000).

    Oddness is the 'largest', 'mean' or 'median' of the distances to `n_neighbors` rows, as in
    PyOD's KNN. Unlike there, a row that equals a fitted row is never its own neighbour, so scoring
    the fitted table again gives `training_scores_`.

    See `NeighborDetector` for `max_samples` and the attributes.
    """

    _knows_its_rows = True

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        method: str = "largest",
        max_samples: int | float | str = "auto",
        contamination: float | str = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.method = method
        self.max_samples = max_samples
        self.contamination = contamination
        self.random_state = random_state

    def _fit(self, X: Rows) -> Scores:
        require_choice("method", self.method, ("largest", "mean", "median"))
        return super()._fit(X)

    def _learn(self, distances: Rows, neighbors: Indices, floors: Scores) -> Scores:
        return self._judge(distances, neighbors)

    def _judge(self, distances: Rows, neighbors: Indices) -> Scores:
        k = distances.shape[1]
        if self.method == "largest":
            return distances[:, -1].astype(np.float64)
        if self.method == "median":
            return (distances[:, (k - 1) // 2] + distances[:, k // 2]) / 2
        return mean_of(distances)
