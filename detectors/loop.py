"""Local outlier probabilities."""

import numpy as np
from scipy.special import erf

from .arrays import Indices, Rows, Scores, Seed
from .neighborhood import NeighborDetector, mean_of
from .parameters import require_positive

_TIE_BREAK = 1e-9


class LocalOutlierProbabilities(NeighborDetector):
    """LOF's idea on a scale from 0 to 1 (Kriegel, Kröger, Schubert and Zimek 2009).

    A row's spread is the root mean square distance to its neighbours, and its factor F is that
    over their mean spread, less 1. Oddness is max(0, erf(F / (√2 · extent · rms of the fitted F))),
    and 'auto' flags rows above 0.5. `extent` is the paper's λ; it never reorders rows.

    We depart from the paper twice. A row with `n_neighbors` or more copies gets LOF's stand-in
    radius as its spread. And since erf soon rounds to 1, a term below 1e-9 keeps the oddest rows in
    order. See `NeighborDetector` for `max_samples` and the attributes.
    """

    def __init__(
        self,
        n_neighbors: int = 20,
        *,
        extent: float = 3.0,
        max_samples: int | float | str = "auto",
        contamination: float | str = "auto",
        novelty: bool = False,
        random_state: Seed = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.extent = extent
        self.max_samples = max_samples
        self.contamination = contamination
        self.novelty = novelty
        self.random_state = random_state

    def _fit(self, X: Rows) -> Scores:
        require_positive("extent", self.extent)
        return super()._fit(X)

    def _learn(self, distances: Rows, neighbors: Indices, floors: Scores) -> Scores:
        self._spreads = np.maximum(_spreads(distances), floors)
        factors = self._factors(self._spreads, neighbors)
        typical = np.sqrt(np.average(factors**2, weights=self._copies))
        # On a regular grid the factors are all rounding error, which must not set the scale.
        self._unit = np.sqrt(2) * self.extent * max(typical, 1e-6)
        return self._probabilities(factors)

    def _judge(self, distances: Rows, neighbors: Indices) -> Scores:
        return self._probabilities(self._factors(_spreads(distances), neighbors))

    def _factors(self, spreads: Scores, neighbors: Indices) -> Scores:
        return np.minimum(spreads / mean_of(self._spreads[neighbors]) - 1, 1e140)

    def _probabilities(self, factors: Scores) -> Scores:
        sizes = np.maximum(factors, 0) / self._unit
        return (1 - _TIE_BREAK) * erf(sizes) + _TIE_BREAK * (1 - 1 / (1 + np.log1p(sizes)))

    def _auto_threshold(self, scores: Scores) -> float:
        return 0.5


def _spreads(distances: Rows) -> Scores:
    return np.sqrt(mean_of(distances**2))
