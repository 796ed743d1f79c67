"""What a strategy may read, and the picking that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..learners.base import Codes, Ground, Lesson, Student


def best_first(values: np.ndarray, count: int) -> np.ndarray:
    """Positions of the `count` largest values, largest first; ties go to the earlier position."""
    count = min(count, len(values))
    if count == 0:
        return np.empty(0, np.int64)
    least = np.partition(values, -count)[-count]
    above = np.flatnonzero(values > least)
    tied = np.flatnonzero(values == least)[: count - len(above)]
    return np.concatenate([above[np.argsort(-values[above], kind="stable")], tied])


@dataclass(frozen=True, eq=False)
class Pool:
    """The rows held at one moment. Positions count from the first of them."""

    X: np.ndarray
    scores: np.ndarray
    """Higher is odder."""
    closed: np.ndarray
    """Positions that must not be asked about, because they have an answer."""
    signs: np.ndarray
    """`Label.sign` of the answer at each closed position."""
    ground: Ground
    lesson: Lesson | None
    """What the learner makes of the answers; None while the detector's own scores stand."""
    student: Callable[[], Student | None]
    codes: Callable[[], Codes]
    """The rows as the student sees them, if there is one."""
    rng: np.random.Generator
    """Seeded by the state of the review, so that asking twice gives the same rows."""

    def best(self, utility: np.ndarray, count: int) -> np.ndarray:
        """The `count` open positions of highest utility, best first."""
        ranked = best_first(utility, count + len(self.closed))
        return ranked[~np.isin(ranked, self.closed)][:count]


class Strategy(ABC):
    @abstractmethod
    def select(self, pool: Pool, count: int) -> np.ndarray:
        """Up to `count` distinct open positions."""


class Utility(Strategy):
    """A strategy that only states how much it would like an answer for each row."""

    @abstractmethod
    def utility(self, pool: Pool) -> np.ndarray: ...

    def select(self, pool: Pool, count: int) -> np.ndarray:
        return pool.best(self.utility(pool), count)


@dataclass(frozen=True)
class Top(Utility):
    """Prefer the oddest rows."""

    def utility(self, pool: Pool) -> np.ndarray:
        return pool.scores
