"""One fit of a detector, and what a learner makes of it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone

from oddsift.detectors import Detector, as_detector

from ..errors import InputError
from ..history import History
from ..learners.base import Codes, Ground, Learner, Lesson, Student, join, take
from ..memo import Recent, once
from ..tables import Preparation, Table
from .basis import Twins
from .window import Chunk


def usable(estimator: Any) -> Detector:
    """`estimator` as a detector. The detectors know nothing of InputError."""
    try:
        return as_detector(estimator)
    except ValueError as error:
        raise InputError(str(error)) from error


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
        self._learner, self._look_up = learner, look_up
        self._prior = History()
        self._twins: Twins | None = None
        self._lessons: Recent[Lesson] = Recent(4)
        self._last_read: tuple[int, Codes] = 0, ()

    def freeze(self, prior: History) -> None:
        """Serve for other tables from now on, taught `prior` before any of their answers."""
        self._prior, self._twins = prior, Twins(self.ground.X)

    @once
    def student(self) -> Student | None:
        return self._learner.start(self.ground)

    @property
    def end(self) -> int:
        return self.first + len(self.ground.X)

    def read(self, table: Table) -> Chunk:
        """New rows, as the detector sees them."""
        X = self.preparation.transform(table)
        if self._twins is None:
            return Chunk(table, X, self.ground.detector.oddness(X))
        # As a new row, a fitted row would be its own nearest neighbour and pass for ordinary.
        (rows, twins), scores = self._twins.of(X), np.empty(len(X))
        scores[rows] = self.ground.scores[twins]
        if len(rows) < len(X):
            new = np.delete(np.arange(len(X)), rows)
            scores[new] = self.ground.detector.oddness(X[new] if len(rows) else X)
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
        known = take(student.codes, slice(first - self.first, None))
        since, last = self._last_read
        if last and since <= first and len(known[0]) < len(chunk.X):
            # A sliding window has few rows that it did not have the last time.
            again = take(last, slice(first - since, first - since + len(chunk.X)))
            known = max(known, again, key=lambda codes: len(codes[0]))
        later = slice(len(known[0]), None)
        if later.start < len(chunk.X):
            new = self._read_codes(student, chunk.X[later], chunk.scores[later])
            known = join(known, new) if later.start else new
            self._last_read = first, known
        return known

    def _read_codes(self, student: Student, X: np.ndarray, scores: np.ndarray) -> Codes:
        if self._twins is None:
            return student.read(X, scores)
        rows, twins = self._twins.of(X)
        codes, new = take(student.codes, twins), np.delete(np.arange(len(X)), rows)
        if len(new) == 0:
            return codes
        codes = join(codes, student.read(X[new], scores[new]))
        return take(codes, np.argsort(np.concatenate([rows, new])))

    def _answered(self, student: Student, rows: np.ndarray) -> Codes:
        inside = (rows >= self.first) & (rows < self.end)
        codes = take(student.codes, rows[inside] - self.first)
        if inside.all():
            return codes
        others = self.read(self._look_up(rows[~inside]))
        codes = join(codes, self._read_codes(student, others.X, others.scores))
        return take(codes, np.argsort(np.argsort(~inside, kind="stable")))
