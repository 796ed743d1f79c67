"""Strategies that vary their picks among the oddest rows (Das, Islam, Jayakodi and Doppa 2024)."""

from dataclasses import dataclass

import numpy as np

from oddsift.detectors import IsolationForest

from ..errors import InputError
from ..learners.aad import Weights
from ..learners.descriptions import Forest, describe, inside_each
from ..learners.members import Nodes
from .base import Pool, Strategy

_SAMPLE = 5000
_ROUND = 3
# The cover takes seconds beyond this; a larger batch is filled up by score.
_MOST_DESCRIBED = 100


@dataclass(frozen=True)
class _AmongTop(Strategy):
    candidates: int = 10
    """How many of the oddest rows are in the running; twice the batch if that is more."""

    def __post_init__(self) -> None:
        if not (isinstance(self.candidates, int) and self.candidates >= 1):
            raise InputError(f"candidates must be a whole number from 1, not {self.candidates!r}.")

    def _top(self, pool: Pool, count: int) -> np.ndarray:
        return pool.best(pool.scores, max(self.candidates, 2 * count))


@dataclass(frozen=True)
class TopRandom(_AmongTop):
    """Draw at random from the oddest rows."""

    def select(self, pool: Pool, count: int) -> np.ndarray:
        top = self._top(pool, count)
        return top[np.sort(pool.rng.permutation(len(top))[:count])]


@dataclass(frozen=True)
class Diverse(_AmongTop):
    """Take the oddest rows that share the fewest boxes of their compact description.

    The boxes are leaves of the detector if it is a forest, and else of a forest grown on a sample.
    The authors ask in batches of three. So that single queries vary too, we count the answers
    since the last multiple of three as picks already made.
    """

    def select(self, pool: Pool, count: int) -> np.ndarray:
        top = self._top(pool, count)
        earlier = pool.closed[len(pool.closed) // _ROUND * _ROUND :] if count == 1 else top[:0]
        if len(top) <= 1 or count + len(earlier) <= 1:
            return top[:count]
        described, rest = np.split(top, [_MOST_DESCRIBED])
        X, rows = pool.ground.X[pool.ground.sample(_SAMPLE)], pool.X[np.append(described, earlier)]
        forest, weights = _forest(pool, X)
        inside = inside_each(describe(forest, X, rows, weights), rows)
        picks = spread_over_boxes(inside[: len(described)], inside[len(described) :].sum(0), count)
        return np.append(described[picks], rest)[:count]


def _forest(pool: Pool, sample: np.ndarray) -> tuple[Forest, np.ndarray | None]:
    """A forest, and the weights of its leaves if they have been learnt."""
    detector, lesson = pool.ground.detector, pool.lesson
    if not isinstance(detector, Forest):
        return IsolationForest(random_state=pool.ground.seed).fit(sample), None
    if isinstance(lesson, Weights) and not isinstance(lesson.members, Nodes):
        return detector, lesson.members.laid_out(lesson.w)
    return detector, None


def spread_over_boxes(inside: np.ndarray, used: np.ndarray, count: int) -> list[int]:
    """Pick rows of `inside`, (rows, boxes), each time the first whose boxes are least `used`."""
    crowding, picks = (inside @ used).astype(float), []
    for _ in range(min(count, len(inside))):
        picks.append(pick := int(crowding.argmin()))
        crowding += inside[:, inside[pick]].sum(axis=1)
        crowding[pick] = np.inf
    return picks
