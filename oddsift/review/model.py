"""One fit of a detector, and what a learner makes of it."""

import copy
from collections.abc import Callable

import numpy as np
from sklearn.base import clone

from oddsift.detectors import Detector

from ..errors import InputError
from ..history import History
from ..learners.base import Codes, Ground, Learner, Lesson, Student, join, take
from ..memo import Recent, once
from ..tables import Preparation, Table
from .twins import Twins, in_place
from .window import Chunk

_MOST_RUNS = 32


def fitted(detector: Detector, X: np.ndarray) -> Detector:
    """The features are always valid, so what an estimator refuses is its settings for them."""
    try:
        return detector.fit(X)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"The detector cannot be fitted. {error}") from error


def awaits_seed(detector: Detector) -> bool:
    return detector.get_params().get("random_state", 0) is None


def seeded(detector: Detector, seed: int) -> Detector:
    """An unfitted copy, with `seed` unless it has a seed of its own."""
    copy = clone(detector)
    return copy.set_params(random_state=seed) if awaits_seed(copy) else copy


class Model:
    """Scores rows under any history of answers.

    `first` is the id of the ground's first row, and `look_up` gives the values of answered rows
    that lie outside the ground.
    """

    def __init__(
        self,
        preparation: Preparation,
        ground: Ground,
        learner: Learner,
        first: int,
        look_up: Callable[[np.ndarray], Table],
    ) -> None:
        self.preparation, self.ground, self.first = preparation, ground, first
        self._start, self._look_up = lambda: learner.start(ground), look_up
        self._prior = History()
        self._twins: Twins | None = None
        self._lessons: Recent[Lesson] = Recent(4)
        self._runs: list[tuple[int, Codes]] = []
        """The latest rows read from past the ground: each run's first id, and its codes."""

    def freeze(self, prior: History) -> None:
        """Serve for other tables from now on, taught `prior` before any of their answers."""
        self._prior, self._twins = prior, Twins(self.ground.X)

    def fixed(self, history: History) -> "Model":
        """A copy that keeps the lesson of `history`, whatever this model learns meanwhile."""
        self.lesson(history)
        other = copy.copy(self)
        other._lessons, other._start = self._lessons.copy(), lambda: self.student
        return other

    @once
    def student(self) -> Student | None:
        return self._start()

    @property
    def end(self) -> int:
        return self.first + len(self.ground.X)

    def read(self, table: Table) -> Chunk:
        """New rows, as the detector sees them."""
        X, ground = self.preparation.transform(table), self.ground
        (scores,) = self._unless_fitted(
            X, (ground.scores,), lambda rows: (ground.detector.oddness(X[rows]),)
        )
        return Chunk(table, X, scores)

    def lesson(self, history: History) -> Lesson | None:
        """None while the detector's own scores stand."""
        history = self._prior.followed_by(history)
        if len(history.taught) == 0 or (student := self.student) is None:
            return None
        return self._lessons.fetch(
            history.key, lambda: student.learn(history, self._answered(student, history.rows))
        )

    def score(self, chunk: Chunk, history: History, first: int | None = None) -> np.ndarray:
        """Scores of consecutive rows from id `first`, or of rows that have no id."""
        lesson = self.lesson(history)
        return chunk.scores if lesson is None else lesson.score(self.codes(chunk, first))

    def judge(self, history: History) -> Callable[[np.ndarray], np.ndarray]:
        """A function that scores any rows of features under `history`."""
        lesson = self.lesson(history)

        def score(X: np.ndarray) -> np.ndarray:
            scores = self.ground.detector.oddness(X)
            return lesson.score(self.student.read(X, scores)) if lesson and self.student else scores

        return score

    def codes(self, chunk: Chunk, first: int | None = None) -> Codes:
        """Such rows as the student sees them."""
        student = self.student
        assert student
        if first is None:
            return self._read_codes(student, chunk.X, chunk.scores)
        parts, done, count = [], 0, len(chunk.X)

        def read_up_to(stop: int) -> None:
            if done < stop:
                parts.append(self._read_codes(student, chunk.X[done:stop], chunk.scores[done:stop]))

        # Most rows of a sliding window were read on arrival, or the last time that it was ranked.
        for since, known in ((self.first, student.codes), *self._runs):
            offset = since - first
            start, stop = max(offset, done), min(offset + len(known[0]), count)
            if start < stop:
                read_up_to(start)
                parts.append(take(known, slice(start - offset, stop - offset)))
                done = stop
        read_up_to(count)
        codes = join(*parts) if len(parts) > 1 else parts[0]
        if first + count > self.end:
            oldest = first + count - len(self.ground.X)
            earlier = [run for run in self._runs if oldest < run[0] + len(run[1][0]) <= first]
            self._runs = [*earlier[-_MOST_RUNS:], (first, codes)]
        return codes

    def _read_codes(self, student: Student, X: np.ndarray, scores: np.ndarray) -> Codes:
        return self._unless_fitted(
            X, student.codes, lambda rows: student.read(X[rows], scores[rows])
        )

    def _unless_fitted(
        self, X: np.ndarray, known: Codes, compute: Callable[[np.ndarray | slice], Codes]
    ) -> Codes:
        return self._twins.values(X, known, compute) if self._twins else compute(slice(None))

    def _answered(self, student: Student, rows: np.ndarray) -> Codes:
        inside = (rows >= self.first) & (rows < self.end)
        codes = take(student.codes, rows[inside] - self.first)
        if inside.all():
            return codes
        others = self.read(self._look_up(rows[~inside]))
        codes = join(codes, self._read_codes(student, others.X, others.scores))
        return in_place(codes, ~inside)
