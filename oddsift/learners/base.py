"""What a learner is given, and what it gives back.

A `Learner` holds settings. Started on one fitted detector it becomes a `Student`, which turns any
history of answers into a `Lesson`, which scores rows. A lesson depends on nothing but the ground
and the history, so undo is exact and a reopened review ranks as it did.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddsift.detectors import Detector

from ..history import History
from ..memo import Memo, once

Codes = tuple[np.ndarray, ...]
"""Rows as a student sees them: arrays of its own choosing, each with one entry per row."""


def take(codes: Codes, positions: np.ndarray | slice) -> Codes:
    return tuple(array[positions] for array in codes)


def join(*parts: Codes) -> Codes:
    return tuple(np.concatenate(arrays) for arrays in zip(*parts, strict=True))


@dataclass(frozen=True, eq=False)
class Legacy:
    """What a stream's previous fit had learnt from the history with this `key`."""

    key: str
    bequest: np.ndarray


@dataclass(frozen=True, eq=False)
class Ground:
    """The rows that a detector is fitted on. What `memo` holds already is not fitted again."""

    X: np.ndarray
    fit: Callable[[], Detector]
    seed: int
    memo: Memo[np.ndarray]
    earlier_steps: int = 0
    """Steps of a stream's history that came before this fit, and may be learnt as one."""
    legacy: Legacy | None = None
    """What those steps had taught, if the features are still the same."""
    kind: type[Detector] | None = None
    """The detector's class, if that is known before it is fitted."""

    def is_a(self, kind: type[Detector]) -> bool:
        return issubclass(self.kind or type(self.detector), kind)

    @property
    def is_fitted(self) -> bool:
        return "detector" in vars(self)

    @once
    def detector(self) -> Detector:
        return self.fit()

    @once
    def scores(self) -> np.ndarray:
        """The detector's own score of each row; higher is odder."""
        return self.memo.fetch("scores", lambda: self.detector.training_scores_)

    def sample(self, size: int) -> np.ndarray:
        """Sorted positions of at most `size` rows, the same for every call."""
        if len(self.X) <= size:
            return np.arange(len(self.X))
        return np.sort(np.random.default_rng(self.seed).choice(len(self.X), size, replace=False))


class Lesson(ABC):
    """What a student makes of one history."""

    @abstractmethod
    def score(self, codes: Codes) -> np.ndarray:
        """One float64 per row; higher is odder."""

    def chances(self, scores: np.ndarray) -> np.ndarray | None:
        """The chance that a row with each of these scores is an anomaly, if the lesson knows."""
        return None

    def doubts(self) -> list[int]:
        """The rows whose answers look like slips, most doubtful first."""
        return []

    def bequest(self) -> np.ndarray | None:
        """What a stream's next student should start from; None to learn the answers again."""
        return None


class Student(ABC):
    """A learner at work on one ground."""

    codes: Codes
    """The ground's own rows."""

    @abstractmethod
    def read(self, X: np.ndarray, scores: np.ndarray) -> Codes:
        """Rows from outside the ground, given the detector's scores for them."""

    @abstractmethod
    def learn(self, history: History, answered: Codes) -> Lesson:
        """`answered` has an entry for each of `history.rows`; at least one is not unsure."""


class Learner(ABC):
    """A way of learning from labels, with its settings."""

    @abstractmethod
    def start(self, ground: Ground) -> Student | None:
        """None keeps the detector's scores whatever the answers."""


class NoLearning(Learner):
    def start(self, ground: Ground) -> None:
        return None
