"""Learning by fitting a support vector description again, with the answers as constraints."""

from dataclasses import dataclass

import numpy as np

from oddsift.detectors import SVDD, Description, Problem, kernel_sums

from ..errors import InputError
from ..history import History
from .base import Codes, Ground, Learner, Lesson, Student, take


@dataclass(frozen=True, eq=False)
class Boundary(Lesson):
    """A refitted description. Its scores are the decision value: positive outside."""

    description: Description
    trusting: bool
    """Whether the answers were taken as binding, or as the model was published."""
    moved: tuple[np.ndarray, np.ndarray] | None = None
    """The points whose coefficients differ from the unlabelled fit's, and by how much."""

    def score(self, codes: Codes) -> np.ndarray:
        X, support, _ = codes
        if self.moved is None:
            return self.description.decision(X)
        shift = kernel_sums(*self.moved, self.description.gamma, X)
        return self.description.decision(X, support + shift)


class _Student(Student):
    """A row's codes are its features, its unlabelled support g, and its place in the sample."""

    def __init__(self, ground: Ground, settings: "Refit") -> None:
        detector = ground.detector
        assert isinstance(detector, SVDD)
        self._detector, self._settings = detector, settings
        self._problem = detector.problem()
        self.codes = self.read(ground.X, ground.scores)
        self.codes[2][detector.sample_] = np.arange(len(detector.sample_))

    def read(self, X: np.ndarray, scores: np.ndarray) -> Codes:
        return X, self._detector.description_.support(X), np.full(len(X), -1)

    def learn(self, history: History, answered: Codes) -> Boundary:
        detector, settings = self._detector, self._settings
        # In the order of their ids, so that the order of answering leaves no trace.
        taught = history.taught[np.argsort(history.rows[history.taught])]
        X, _, places = take(answered, taught)
        signs, trust = history.signs[taught], not settings.published or detector.trust_labels
        if settings.rows != "all" and (signs < 0).any():
            used = signs < 0 if settings.rows == "normal" else signs != 0
            terms = detector.terms(detector.cost_for(int(used.sum())), trust=trust)
            return Boundary(
                Problem.cold(X[used], detector.gamma_).solve(signs[used], terms)[0], trust
            )
        inside = places >= 0
        problem = self._problem.with_rows(X[~inside])
        every = np.concatenate([np.zeros(len(detector.sample_), np.int8), signs[~inside]])
        every[places[inside]] = signs[inside]
        description, beta = problem.solve(every, detector.terms(detector.C_, trust=trust))
        # Most coefficients stay at their bound, so the change is quicker to score than the whole.
        change = beta - problem.start.beta
        moved = np.flatnonzero(change)
        if len(moved) >= len(description.vectors):
            return Boundary(description, trust)
        return Boundary(description, trust, (problem.gram.points[moved], change[moved]))


@dataclass(frozen=True)
class Refit(Learner):
    """Solve the detector's problem again for each set of answers, from its unlabelled optimum.

    Normal rows must lie inside the boundary and anomalies never support it, whichever the model,
    unless `published` asks for the model as its paper has it. `rows` is what it is fitted on once
    there is a normal answer: 'all', only the 'labelled' rows, or only the 'normal' ones.
    """

    published: bool = False
    rows: str = "all"

    def __post_init__(self) -> None:
        if self.rows not in ("all", "labelled", "normal"):
            raise InputError(f"rows is all, labelled or normal, not {self.rows!r}.")

    def start(self, ground: Ground) -> Student:
        return _Student(ground, self)
