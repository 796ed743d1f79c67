"""Batch strategies: sets of rows that are answered together (Englhardt et al. 2020).

Each starts from the utility of a pool strategy, its `informativeness`.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from .. import catalog
from ..errors import InputError
from .base import CANDIDATES, Pool, Strategy, Utility, best_first, unit_range
from .kde import Densities
from .simple import Random

SHORTLIST = 1000


def _distances(X: np.ndarray) -> np.ndarray:
    X = X - X[0].astype(np.float64)
    products = X @ X.T
    squares = products.diagonal()
    return np.sqrt((squares[:, None] + squares - 2 * products).clip(0))


def _greedy(
    X: np.ndarray, merit: np.ndarray, weight: float, count: int, gamma: float | None = None
) -> np.ndarray:
    """Pick by merit plus `weight` times the scaled distance to the nearest earlier pick."""
    picks, left, nearest = [], np.arange(len(X)), np.full(len(X), np.inf)
    X, value = X.astype(np.float64), merit
    for _ in range(min(count, len(X))):
        picks.append(pick := left[value.argmax()])
        left = left[left != pick]
        nearest = np.minimum(nearest, cdist(X[pick, None], X)[0])
        apart = nearest[left] if gamma is None else -np.exp(-gamma * nearest[left] ** 2)
        value = merit[left] + weight * unit_range(apart)
    return np.array(picks)


@dataclass(frozen=True)
class Batch(Strategy):
    informativeness: str | Utility = "top"

    @property
    def base(self) -> Utility:
        base = catalog.build("strategy", self.informativeness)
        if not isinstance(base, Utility):
            raise InputError(f"{self.informativeness!r} gives rows no utility to build a batch on.")
        return base

    def lacks(self, normal: int, anomalies: int) -> str | None:
        return self.base.lacks(normal, anomalies)

    @abstractmethod
    def choose(self, pool: Pool, utility: np.ndarray, count: int) -> np.ndarray:
        """`count` positions. More rows than that are open and have a finite utility."""

    def select(self, pool: Pool, count: int) -> np.ndarray:
        utility = np.where(pool.open, self.base.utility(pool), -np.inf)
        if count >= min(np.isfinite(utility).sum(), SHORTLIST):
            return pool.best(utility, count)
        return self.choose(pool, utility, count)


def shortlist(utility: np.ndarray, count: int) -> np.ndarray:
    """The `count` best candidates, best first."""
    rows = best_first(utility, count)
    return rows[np.isfinite(utility[rows])]


@dataclass(frozen=True)
class RandomBatch(Random):
    """A sample without replacement."""


@dataclass(frozen=True)
class TopK(Batch):
    """The most informative rows."""

    def choose(self, pool: Pool, utility: np.ndarray, count: int) -> np.ndarray:
        return shortlist(utility, count)


@dataclass(frozen=True)
class GappedTopK(Batch):
    """A sample of k from the best k + `gap`; by default the gap is k."""

    gap: int | None = None

    def choose(self, pool: Pool, utility: np.ndarray, count: int) -> np.ndarray:
        rows = shortlist(utility, count + (count if self.gap is None else self.gap))
        return rows[np.sort(pool.rng.choice(len(rows), count, replace=False))]


@dataclass(frozen=True)
class FilterSimilar(Batch):
    """Of the best 1,000 rows, drop the less informative of the closest pair until k remain."""

    def choose(self, pool: Pool, utility: np.ndarray, count: int) -> np.ndarray:
        rows = shortlist(utility, SHORTLIST)
        # Each row's distance to the rows that are better than it.
        apart = np.where(np.tri(len(rows), k=-1, dtype=bool), _distances(pool.X[rows]), np.inf)
        partner, gaps, kept = apart.argmin(axis=1), apart.min(axis=1), np.ones(len(rows), bool)
        for _ in range(len(rows) - count):
            # A dropped partner only widens a gap, so a gap is renewed when its turn comes.
            while not kept[partner[worse := gaps.argmin()]]:
                distances = np.where(kept, apart[worse], np.inf)
                partner[worse], gaps[worse] = distances.argmin(), distances.min()
            kept[worse], gaps[worse] = False, np.inf
        return rows[kept]


@dataclass(frozen=True)
class FilterHierarchical(Batch):
    """The 4k most typical rows, of those the 2k most informative, of those the k most unlike."""

    def choose(self, pool: Pool, utility: np.ndarray, count: int) -> np.ndarray:
        rows = pool.sample(np.isfinite(utility))
        rows = np.sort(rows[best_first(Densities.of(pool).log_density(rows), 4 * count)])
        rows = rows[best_first(utility[rows], 2 * count)]
        return rows[_greedy(pool.X[rows], np.zeros(len(rows)), 1.0, count)]


@dataclass(frozen=True)
class Iterative(Batch):
    """Greedily maximise a weighted sum of informativeness, density and distance to the batch.

    The "angle" `distance` is minus the Gaussian kernel.
    """

    informative: float = 1.0
    representative: float = 1.0
    diverse: float = 1.0
    distance: str = "euclidean"

    def choose(self, pool: Pool, utility: np.ndarray, count: int) -> np.ndarray:
        rows = shortlist(utility, CANDIDATES)
        merit = self.informative * unit_range(utility[rows])
        if self.representative:
            log_p = Densities.of(pool).log_density(rows)
            merit += self.representative * unit_range(np.exp(log_p - log_p.max()))
        gamma = pool.gamma if self.distance == "angle" else None
        return rows[_greedy(pool.X[rows], merit, self.diverse, count, gamma)]


@dataclass(frozen=True)
class ClusterTopK(Batch):
    """The medoids of k clusters among the 10k most informative rows."""

    def choose(self, pool: Pool, utility: np.ndarray, count: int) -> np.ndarray:
        rows = shortlist(utility, min(10 * count, CANDIDATES))
        apart = _distances(pool.X[rows])
        medoids = _greedy(pool.X[rows], np.zeros(len(rows)), 1.0, count)
        for _ in range(100):
            homes = apart[medoids].argmin(axis=0)
            homes[medoids] = np.arange(count)
            members = homes == np.arange(count)[:, None]
            central = np.where(members, members @ apart, np.inf).argmin(axis=1)
            if (central == medoids).all():
                break
            medoids = central
        return rows[np.sort(medoids)]
