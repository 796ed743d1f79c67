"""Pool strategies that read only the scores."""

from dataclasses import dataclass

import numpy as np

from .base import Pool, Utility


@dataclass(frozen=True)
class Random(Utility):
    """Any row, each as likely as the next."""

    def utility(self, pool: Pool) -> np.ndarray:
        return pool.rng.random(len(pool.X))


@dataclass(frozen=True)
class RandomOutlier(Utility):
    """Any row above the threshold; when none is left, any other row, again at random."""

    def utility(self, pool: Pool) -> np.ndarray:
        return pool.rng.random(len(pool.X)) - (pool.scores <= pool.threshold)


@dataclass(frozen=True)
class DecisionBoundary(Utility):
    """Prefer the rows scored closest to the threshold."""

    def utility(self, pool: Pool) -> np.ndarray:
        return -np.abs(pool.scores - pool.threshold)
