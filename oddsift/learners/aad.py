"""Active Anomaly Discovery (Das, Wong, Dietterich, Fern and Emmott 2016; Das et al. 2024).

A row scores w·z, where z holds its member scores and w starts uniform, at u. After each answer w
minimises, by RMSProp from where it stood,

    mean over anomalies of l + mean over normal rows of l + |w - u|² / (number of labels),
    l = max(0, y(q - w·z)) + max(0, y(w·z_tau - w·z)),

where q is the score at the top `tau` quantile and z_tau the row there. We depart from the authors
in one way: on large tables both are read off a fixed sample.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ..history import History
from .base import Codes, Ground, Learner, Lesson, Student, take
from .members import Members, members_of

QUANTILE_SAMPLE = 20_000
BULK_UPDATES = 20
BATCH = 100
MAX_EPOCHS = 1000
TOLERANCE = 1e-6


@njit(nogil=True, cache=True)
def hinge_loss(
    w: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    signs: np.ndarray,
    start: int,
    stop: int,
    q: float,
    gradient: np.ndarray,
) -> float:
    """The hinge terms of labels `start:stop`, adding their subgradient to `gradient`.

    The last row of `places` and `values` is z_tau.
    """
    tau = len(places) - 1
    tau_score = 0.0
    for entry in range(places.shape[1]):
        tau_score += w[places[tau, entry]] * values[tau, entry]
    anomalies = 0
    for row in range(start, stop):
        anomalies += signs[row] > 0
    loss = tau_pull = 0.0
    for row in range(start, stop):
        y = signs[row]
        share = 1.0 / (anomalies if y > 0 else stop - start - anomalies)
        score = 0.0
        for entry in range(places.shape[1]):
            score += w[places[row, entry]] * values[row, entry]
        pull = 0.0
        if y * (q - score) > 0:
            loss += share * y * (q - score)
            pull += share * y
        if y * (tau_score - score) > 0:
            loss += share * y * (tau_score - score)
            pull += share * y
            tau_pull += share * y
        if pull:
            for entry in range(places.shape[1]):
                gradient[places[row, entry]] -= pull * values[row, entry]
    for entry in range(places.shape[1]):
        gradient[places[tau, entry]] += tau_pull * values[tau, entry]
    return loss


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc"})
def _descend(
    w: np.ndarray, places: np.ndarray, values: np.ndarray, signs: np.ndarray, q: float
) -> np.ndarray:
    """Run RMSProp on `w` in place and return its lowest-loss iterate."""
    size, labels = len(w), len(signs)
    uniform, prior = 1 / np.sqrt(size), 1 / labels
    gradient, squares, best = np.zeros(size), np.zeros(size), np.empty(size)
    losses = np.zeros(MAX_EPOCHS)
    best_loss = np.inf
    for epoch in range(MAX_EPOCHS):
        for start in range(0, labels, BATCH):
            stop = min(start + BATCH, labels)
            for i in range(size):
                gradient[i] = 2 * prior * (w[i] - uniform)
            hinge_loss(w, places, values, signs, start, stop, q, gradient)
            distance = 0.0
            for i in range(size):
                squares[i] = 0.9 * squares[i] + 0.1 * gradient[i] ** 2
                w[i] -= 0.001 * gradient[i] / np.sqrt(squares[i] + 1e-6)
                distance += (w[i] - uniform) ** 2
            loss = hinge_loss(w, places, values, signs, start, stop, q, gradient)
            losses[epoch] += (loss + prior * distance) / -(-labels // BATCH)
        if losses[epoch] < best_loss:
            best_loss = losses[epoch]
            for i in range(size):
                best[i] = w[i]
        if (
            losses[epoch] < TOLERANCE
            or (epoch >= 1 and abs(losses[epoch] - losses[epoch - 1]) < TOLERANCE)
            or (epoch >= 20 and abs(losses[epoch] - losses[epoch - 20]) < 20 * TOLERANCE)
        ):
            break
    return best


@dataclass(frozen=True)
class Weights(Lesson):
    members: Members
    w: np.ndarray

    def score(self, codes: Codes) -> np.ndarray:
        return self.members.weigh(codes, self.w)


class _Student(Student):
    def __init__(self, ground: Ground, tau: float) -> None:
        self._memo, self._earlier_steps, self._tau = ground.memo, ground.earlier_steps, tau
        self._members = members_of(ground)
        self.codes = self._members.codes
        self._sample = take(self.codes, ground.sample(QUANTILE_SAMPLE))

    def read(self, X: np.ndarray, scores: np.ndarray) -> Codes:
        return self._members.read(X)

    def learn(self, history: History, answered: Codes) -> Weights:
        done, w = self._last_known(history)
        while done < history.steps:
            then = history.first(min(max(done + 1, self._earlier_steps), history.steps))
            if len(then.taught) == 0:
                w = self._uniform()
            else:
                new = slice(then.ends[done], None)
                # An unsure answer matters only where it withdraws an earlier one.
                changed = (then.signs[new] != 0) | np.isin(then.rows[new], then.rows[: new.start])
                vectors = self._members.vectors(take(answered, then.taught))
                for _ in range(min(BULK_UPDATES, changed.sum())):
                    w = self._update(w, *vectors, then.signs[then.taught])
            self._memo.set(f"aad/{then.key}", w)
            done = then.steps
        return Weights(self._members, w)

    def _uniform(self) -> np.ndarray:
        return np.full(self._members.size, self._members.size**-0.5)

    def _last_known(self, history: History) -> tuple[int, np.ndarray]:
        for step in range(history.steps, 0, -1):
            if (w := self._memo.get(f"aad/{history.keys[step]}")) is not None:
                return step, w
        return 0, self._uniform()

    def _update(
        self, w: np.ndarray, places: np.ndarray, values: np.ndarray, signs: np.ndarray
    ) -> np.ndarray:
        scores = self._members.weigh(self._sample, w)
        above = min(round(self._tau * len(scores)), len(scores) - 1)
        q = np.quantile(scores, 1 - above / len(scores))
        row = np.argpartition(-scores, above)[above : above + 1]
        tau_places, tau_values = self._members.vectors(take(self._sample, row))
        places = np.vstack([places, tau_places]).astype(np.uint32)
        w = _descend(w.copy(), places, np.vstack([values, tau_values]), signs.astype(float), q)
        return w / np.linalg.norm(w)


@dataclass(frozen=True)
class AAD(Learner):
    """Reweight an ensemble so that anomalies, and no normal rows, score in the top `tau`."""

    tau: float = 0.03

    def start(self, ground: Ground) -> Student:
        return _Student(ground, self.tau)
