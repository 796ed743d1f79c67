"""Active Anomaly Discovery (Das, Wong, Dietterich, Fern and Emmott 2016; Das et al. 2024).

A row scores w·z, where z holds its member scores and w starts uniform, at u. After each answer w
minimises, by RMSProp from where it stood,

    mean over anomalies of l + mean over normal rows of l + |w - u|² / (number of labels),
    l = max(0, y(q - w·z)) + max(0, y(w·z_tau - w·z)),

where q is the score at the top `tau` quantile and z_tau the row there. We depart from the authors
in two ways: on large tables both are read off a fixed sample, and an update stops after 3,000
batches, so that thousands of labels do not take minutes.
"""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numba import njit

from oddsift.detectors import WindowedEnsemble

from ..errors import InputError
from .base import Codes, Ground, Learner, Lesson, Student, join, take
from .members import Bags, Members, PlacedBags, members_of
from .stepwise import BULK_UPDATES, Stepwise

QUANTILE_SAMPLE = 20_000
UPDATES_AFTER_DRIFT = 10
BATCH = 100
MAX_EPOCHS = 1000
MAX_BATCHES = 3000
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
    batches = -(-labels // BATCH)
    for epoch in range(max(1, min(MAX_EPOCHS, MAX_BATCHES // batches))):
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
            losses[epoch] += (loss + prior * distance) / batches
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

    def bequest(self) -> np.ndarray:
        return self.members.laid_out(self.w)


def at_quantile(scores: np.ndarray, tau: float) -> tuple[float, np.ndarray]:
    """The score that a share `tau` of the rows pass, and the position of the row there."""
    above = min(round(tau * len(scores)), len(scores) - 1)
    q = float(np.quantile(scores, 1 - above / len(scores)))
    return q, np.argpartition(-scores, above)[above : above + 1]


def check_tau(tau: float) -> None:
    if not (isinstance(tau, Real) and 0 < tau < 1):
        raise InputError(f"tau must be a share above 0 and below 1, not {tau!r}.")


class Reweighter(Stepwise):
    def __init__(self, ground: Ground, settings: "AAD") -> None:
        super().__init__(ground, repr(settings))
        self._ground, self._tau = ground, settings.tau
        self.members = members_of(ground, nodes=settings.forest_members == "nodes")
        if isinstance(self.members, Bags):
            self.members = PlacedBags(self.members, ground)
        self.codes = self.members.codes
        self._sample = take(self.codes, ground.sample(QUANTILE_SAMPLE))

    def read(self, X: np.ndarray, scores: np.ndarray) -> Codes:
        return self.members.read(X, scores)

    def _untaught(self) -> np.ndarray:
        return self.members.uniform()

    def _inherit(self, bequest: np.ndarray) -> tuple[np.ndarray, int]:
        detector = self._ground.detector
        if not isinstance(detector, WindowedEnsemble):
            # The trees of a refitted forest are all new.
            return self._untaught(), BULK_UPDATES
        updates = UPDATES_AFTER_DRIFT if len(detector.replaced_) else 0
        return self.members.inherit(bequest, detector.replaced_), updates

    def _update(self, state: np.ndarray, rows: Codes, signs: np.ndarray, times: int) -> np.ndarray:
        # The row that is appended makes room for z_tau.
        places, values = self.members.vectors(join(rows, take(rows, slice(1))))
        places, values = places.astype(np.uint32, order="C"), np.array(values, order="C")
        w = state
        for _ in range(times):
            q, row = at_quantile(self.members.weigh(self._sample, w), self._tau)
            places[-1:], values[-1:] = self.members.vectors(take(self._sample, row))
            w = _descend(w.copy(), places, values, signs, q)
            w /= np.linalg.norm(w)
        return w

    def _lesson(self, state: np.ndarray) -> Weights:
        return Weights(self.members, state)


@dataclass(frozen=True)
class AAD(Learner):
    """Reweight an ensemble so that anomalies, and no normal rows, score in the top `tau`.

    The members of an isolation forest are its "leaves" or its "nodes".
    """

    tau: float = 0.03
    forest_members: str = "leaves"

    def __post_init__(self) -> None:
        check_tau(self.tau)
        if self.forest_members not in ("leaves", "nodes"):
            raise InputError(f"forest_members is leaves or nodes, not {self.forest_members!r}.")

    def start(self, ground: Ground) -> Student:
        return Reweighter(ground, self)
