"""From a history of answers to a belief about every row."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddsift.detectors import report_progress

from ...history import History
from ...memo import Recent
from ..base import Codes, Ground, Learner, Lesson, Student, take
from .calibration import Curve
from .inference import solve
from .kernel import Kernel, Mean, prior
from .traits import Reader, Traits

# All but the latest answers are settled, a batch at a time, so that no step weighs over 768.
_LATEST, _BATCH = 256, 512
_ROUNDS, _ROUND_SIZE = 6, 256
_MOST_FINDS = 1024
_DOUBTED_FROM = 6.0


@dataclass(frozen=True, eq=False)
class Belief(Lesson):
    mean: Mean
    restless: Mean
    """What ranks the rows."""
    typical: Traits
    """A few rows of the ground, drawn at random."""
    rows: np.ndarray
    """The id of each taught row, in the order answered."""
    signs: np.ndarray
    left_out: np.ndarray
    """The score of each of those rows if its own answer is left out."""

    def score(self, codes: Codes) -> np.ndarray:
        return self.restless(Traits(*codes))

    def chances(self, scores: np.ndarray) -> np.ndarray:
        curve, floor = self._calibration
        return curve(scores - floor)

    def doubts(self) -> list[int]:
        against = -self.signs * self.left_out
        doubted = np.flatnonzero(against > _DOUBTED_FROM)
        return self.rows[doubted[np.argsort(-against[doubted], kind="stable")]].tolist()

    @cached_property
    def _calibration(self) -> tuple[Curve, float]:
        heights = self.left_out - np.median(self.mean(self.typical))
        return Curve.fit(heights, self.signs > 0), float(np.median(self.restless(self.typical)))


class AutoStudent(Student):
    def __init__(self, ground: Ground) -> None:
        self.reader = Reader(ground)
        self.codes = self.reader.own
        self._kernel = Kernel(self.reader)
        self._typical = Traits(*take(self.codes, ground.sample(128)))
        self._settled: Recent[np.ndarray] = Recent(4)

    def read(self, X: np.ndarray, scores: np.ndarray) -> Codes:
        return self.reader.read(X, scores)

    def learn(self, history: History, answered: Codes) -> Belief:
        taught, results = history.taught, np.zeros((2, len(history.rows)))
        weights, left_out = results
        due = (len(history.rows) - _LATEST) // _BATCH * _BATCH
        past = history.first(bisect_left(history.ends, due))
        old, new = np.split(taught, [taught.searchsorted(len(past.rows))])
        rows = Traits(*take(answered, new))
        means, relevance = prior(rows.surprise), self._relevance(history, answered)
        if len(old):
            settled = self._settled.fetch(past.key, lambda: self._settle(past, answered))
            results[:, old] = settled[:, old]
            means = self._mean(answered, relevance, weights)(rows)
        if len(new):
            results[:, new] = solve(self._kernel.among(rows, relevance), means, history.signs[new])
        mean, signs = self._mean(answered, relevance, weights), history.signs[taught]
        misses = rows.leaves[history.signs[new] < 0]
        restless = mean.restless(misses, int((signs > 0).sum()))
        return Belief(mean, restless, self._typical, history.rows[taught], signs, left_out[taught])

    def _relevance(self, history: History, answered: Codes) -> np.ndarray:
        finds = history.taught[history.signs[history.taught] > 0]
        return self._kernel.relevance(Traits(*take(answered, finds[-_MOST_FINDS:])))

    def _mean(self, answered: Codes, relevance: np.ndarray, weights: np.ndarray) -> Mean:
        used = np.flatnonzero(weights)
        return self._kernel.mean(Traits(*take(answered, used)), relevance, weights[used])

    def _settle(self, history: History, answered: Codes) -> np.ndarray:
        """Weights and left-out scores for any number of answers: (2, answers).

        Each round takes in those that the rounds before predict worst. The rest get no weight.
        """
        waiting, results = history.taught, np.zeros((2, len(history.rows)))
        chosen, relevance = waiting[:0], self._relevance(history, answered)
        for done in range(_ROUNDS):
            report_progress(done / _ROUNDS)
            margins = history.signs[waiting] * results[1, waiting]
            # Half are spread evenly, so that wrong answers cannot crowd out the right ones.
            margins[:: max(1, 2 * len(waiting) // _ROUND_SIZE)] = -np.inf
            shuffled = np.random.default_rng(done).permutation(len(waiting))
            order = waiting[shuffled[margins[shuffled].argsort(kind="stable")]]
            chosen, waiting = np.append(chosen, order[:_ROUND_SIZE]), order[_ROUND_SIZE:]
            rows = Traits(*take(answered, chosen))
            matrix = self._kernel.among(rows, relevance)
            results[:, chosen] = solve(matrix, prior(rows.surprise), history.signs[chosen])
            if not len(waiting):
                break
            mean = self._mean(answered, relevance, results[0])
            results[1, waiting] = mean(Traits(*take(answered, waiting)))
        return results


@dataclass(frozen=True)
class Auto(Learner):
    """Learn which detectors to trust, which directions and regions matter, and which neighbours."""

    def start(self, ground: Ground) -> Student:
        return AutoStudent(ground)
