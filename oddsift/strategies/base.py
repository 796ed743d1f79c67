"""What a strategy may read, and the picking that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddsift.detectors import choose_gamma

from .. import catalog
from ..learners.base import Codes, Ground, Lesson, Student
from ..memo import Memo

CANDIDATES = 2000
"""How many rows a costly strategy weighs. Up to this many, every strategy is exact."""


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
    cut_off: Callable[[], float]
    own_boundary: bool
    """Whether the scores are a support vector description's, which has its boundary at 0."""
    judge: Callable[[np.ndarray], np.ndarray]
    """Scores any rows of features as the model stands."""
    taught: Callable[[], tuple[np.ndarray, np.ndarray]]
    """Features and signs of all rows called normal or anomalous, whether held or not."""
    cache: Memo[Any]
    """For what depends on the rows but not on the answers."""

    @cached_property
    def threshold(self) -> float:
        """Rows that score above this count as outliers."""
        return self.cut_off()

    @cached_property
    def open(self) -> np.ndarray:
        """Whether each row may be asked about."""
        mask = np.ones(len(self.X), bool)
        mask[self.closed] = False
        return mask

    @property
    def shuffled(self) -> np.ndarray:
        """All positions in a random order that answers do not change."""
        rng = np.random.default_rng(self.ground.seed)
        return self.cache.fetch("shuffled", lambda: rng.permutation(len(self.X)))

    @property
    def gamma(self) -> float:
        """The detector's kernel width, or for one without a kernel a width that suits the rows."""
        if self.own_boundary:
            return self.ground.detector.gamma_
        sample = self.shuffled[:CANDIDATES]
        return self.cache.fetch("gamma", lambda: choose_gamma("scale", self.X[sample]))

    def sample(self, among: np.ndarray) -> np.ndarray:
        """Sorted positions of at most `CANDIDATES` of the rows marked in `among`."""
        order = self.shuffled
        return np.sort(order[among[order]][:CANDIDATES])

    def spread(self, positions: np.ndarray, values: np.ndarray) -> np.ndarray:
        """A utility for every row that puts all but `positions` last."""
        utility = np.full(len(self.X), -np.inf)
        utility[positions] = values
        return utility

    def best(self, utility: np.ndarray, count: int) -> np.ndarray:
        """The `count` open positions of highest utility, best first."""
        ranked = best_first(utility, count + len(self.closed))
        return ranked[~np.isin(ranked, self.closed)][:count]


def unit_range(values: np.ndarray) -> np.ndarray:
    """Min-max scaled; all zeros if the values are equal."""
    return (values - values.min()) / (np.ptp(values) or 1.0) if len(values) else values


class Strategy(ABC):
    def __post_init__(self) -> None:
        """Hold a built-in strategy that is made in Python to the ranges of the catalog."""
        entry = catalog.entry_of("strategy", self)
        for setting in entry.settings if entry else ():
            if not isinstance(value := getattr(self, setting.name), Strategy):
                object.__setattr__(self, setting.name, catalog.parsed(setting, value))

    def lacks(self, normal: int, anomalies: int) -> str | None:
        """The answers that it still waits for, as in '2 normal answers', given how many it has."""
        return None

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
