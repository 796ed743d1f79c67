"""Pool strategies that weigh nearness to the boundary against a row's neighbours.

On a long table the candidates are the rows nearest the boundary, and their neighbours come from a
fixed sample and the answered rows.
"""

from dataclasses import dataclass

import numpy as np

from oddsift.detectors import NeighborIndex

from .base import CANDIDATES, Pool, Utility
from .simple import DecisionBoundary, Random

_MOST_ANSWERED = 2000


def _neighbors(pool: Pool, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances to, and positions of, the k nearest other rows of each of `rows`."""
    known = np.union1d(pool.shuffled[:CANDIDATES], pool.closed[-_MOST_ANSWERED:])
    k = min(k, len(known) - 1)
    distances, found = NeighborIndex(pool.X[known]).query(pool.X[rows], k + 1)
    found = known[found]
    others = np.argsort(found == rows[:, None], axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, others, 1), np.take_along_axis(found, others, 1)


@dataclass(frozen=True)
class Neighborhood(Utility):
    """Near the boundary, and not among rows known to be normal (Görnitz et al. 2013).

    The utility is -eta |f| - (1 - eta)(1/2 + b/2k), where b counts normal rows, less anomalies,
    among the k nearest.
    """

    eta: float = 0.5
    k: int = 5

    def utility(self, pool: Pool) -> np.ndarray:
        nearness = DecisionBoundary().utility(pool)
        rows = pool.best(nearness, CANDIDATES)
        signs = np.zeros(len(pool.X))
        signs[pool.closed] = pool.signs
        normal = -signs[_neighbors(pool, rows, self.k)[1]].sum(axis=1)
        explored = 0.5 + normal / (2 * self.k)
        return pool.spread(rows, self.eta * nearness[rows] - (1 - self.eta) * explored)


def _relative(values: np.ndarray) -> np.ndarray:
    return (values - values.min()) / (values.max() or 1.0)


@dataclass(frozen=True)
class BoundaryNeighbor(Utility):
    """Near the boundary and near another row; a share of rounds is random (Yin et al. 2018)."""

    eta: float = 0.7
    random_share: float = 0.15

    def utility(self, pool: Pool) -> np.ndarray:
        if pool.rng.random() < self.random_share or len(pool.X) < 2:
            return Random().utility(pool)
        nearness = DecisionBoundary().utility(pool)
        rows = pool.best(nearness, CANDIDATES)
        far = pool.spread(np.flatnonzero(pool.open), _relative(-nearness[pool.open]))[rows]
        alone = _relative(_neighbors(pool, rows, 1)[0][:, 0])
        return pool.spread(rows, -self.eta * far - (1 - self.eta) * alone)
