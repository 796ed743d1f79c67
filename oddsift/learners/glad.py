"""GLocalized Anomaly Detection (Islam, Das, Doppa and Natarajan 2020).

A row scores the sum of p_j(x)·s_j(x) over a few fixed members, where a small network gives the
relevances p. It is primed to say 0.5 everywhere, and trained for one epoch after each answer.

We depart from the authors: the detector is a member beside the LODA projections, and counts as
much as all of them; an epoch covers the labelled rows and a fixed sample of at most 2,000 others;
and weight decay is a hundredth of theirs, which left the network unable to tell regions apart.
"""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from oddsift.detectors import LODA, in_blocks

from ..errors import InputError
from . import network
from .aad import QUANTILE_SAMPLE, at_quantile, check_tau
from .base import Codes, Ground, Learner, Lesson, Student, join, take
from .stepwise import Stepwise

EPOCH_SAMPLE = 2000
MOST_PROJECTIONS = 30
_BATCH = 31
"""With the row at the quantile, a batch fills whole vector registers."""
_PRIMING_EPOCHS, _PRIMING_DECAY, _DECAY = 200, 5e-6, 1e-5
_SCORE_UNIT = 4.0
"""In nats. In smaller units the hinges overrule the pull towards 0.5, and not only nearby."""


@dataclass(frozen=True, eq=False)
class Trust(Lesson):
    """Codes are the rows' features and member scores."""

    state: np.ndarray

    def relevances(self, codes: Codes) -> np.ndarray:
        """How far each member is trusted at each row: (n, members), in (0, 1)."""
        return network.relevances(self.state[0], codes[0], codes[1].shape[1])

    def score(self, codes: Codes) -> np.ndarray:
        scores = np.empty(len(codes[0]))

        def work(start: int, stop: int) -> None:
            part = take(codes, slice(start, stop))
            scores[start:stop] = np.einsum("ij,ij->i", self.relevances(part), part[1], dtype=float)

        in_blocks(work, len(scores), 8192)
        return scores

    def bequest(self) -> np.ndarray:
        return self.state


class Localiser(Stepwise):
    """Member 0 is the detector, and member j the (j - 1)-th projection of `loda`."""

    def __init__(self, ground: Ground, settings: "GLAD") -> None:
        super().__init__(ground, repr(settings))
        self._seed, self._tau = ground.seed, settings.tau
        self.loda = LODA(n_projections=settings.n_projections, random_state=ground.seed)
        views = self.loda.fit(ground.X).training_scores_ * settings.n_projections
        # Scores start at 0, so that trusting a member more never lowers a row.
        nats = self.loda.cell_scores_
        self._entries = (nats - nats.min(axis=1, keepdims=True)) / _SCORE_UNIT
        self._least = ground.scores.min()
        self._scale = views.std() / _SCORE_UNIT / max(ground.scores.std(), 1e-12) or 1.0
        self.codes = self.read(ground.X, ground.scores)
        self._ranked = take(self.codes, ground.sample(QUANTILE_SAMPLE))
        self._others = take(self.codes, ground.sample(EPOCH_SAMPLE))

    def read(self, X: np.ndarray, scores: np.ndarray) -> Codes:
        members = np.empty((len(X), len(self._entries) + 1), np.float32)
        members[:, 0] = ((scores - self._least) * self._scale).clip(0, 1e6)
        for member, cells in enumerate(self.loda.cells(X).T):
            members[:, member + 1] = self._entries[member, cells]
        # A review has standardised its features already.
        return np.ascontiguousarray(X, np.float32), members

    def primed(self) -> Trust:
        """The lesson before any answer."""
        return Trust(self._untaught())

    def _untaught(self) -> np.ndarray:
        return self._memo.fetch(f"{self._name}/primed", self._prime)

    def _prime(self) -> np.ndarray:
        (X, scores), rng = self._others, np.random.default_rng(self._seed)
        vector = network.initial(X.shape[1], max(50, 3 * scores.shape[1]), scores.shape[1], rng)
        state = np.stack([vector, np.zeros_like(vector), np.full_like(vector, 1e-4)])
        rows, signs, losses = np.arange(len(X)), np.zeros(len(X)), list[float]()
        for _ in range(_PRIMING_EPOCHS):
            batches = _batches(rows, 0, rng)
            losses.append(
                network.train_epoch(state, X, scores, signs, batches, 0.0, _PRIMING_DECAY)
            )
            if len(losses) > 20 and abs(losses[-1] - losses[-21]) < 20 * 1e-4:
                break
        return state

    def _inherit(self, bequest: np.ndarray) -> tuple[np.ndarray, int]:
        return bequest, 1

    def _update(self, state: np.ndarray, rows: Codes, signs: np.ndarray, times: int) -> np.ndarray:
        state, rng = state.copy(), np.random.default_rng([self._seed, len(signs)])
        labels, others = len(signs), len(self._others[0])
        X, scores = join(rows, self._others, take(rows, slice(1)))
        signs = np.concatenate([signs, np.zeros(others + 1)])
        repeats = 5 if labels < min(50, others / 10) else 1
        epoch = np.concatenate([np.arange(labels).repeat(repeats - 1), np.arange(labels + others)])
        for _ in range(times):
            q, row = at_quantile(Trust(state).score(self._ranked), self._tau)
            X[-1:], scores[-1:] = take(self._ranked, row)
            network.train_epoch(
                state, X, scores, signs, _batches(epoch, len(X) - 1, rng), q, _DECAY
            )
        return state

    def _lesson(self, state: np.ndarray) -> Trust:
        return Trust(state)


def _batches(rows: np.ndarray, last: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffled `rows` in batches that each end with `last`. Earlier rows fill the final one."""
    batches = np.resize(rng.permutation(rows), (-(-len(rows) // _BATCH), _BATCH))
    return np.column_stack([batches, np.full(len(batches), last)])


@dataclass(frozen=True)
class GLAD(Learner):
    """Learn where to trust the detector, and where each of `n_projections` LODA projections."""

    tau: float = 0.03
    n_projections: int = 15

    def __post_init__(self) -> None:
        check_tau(self.tau)
        count = self.n_projections
        if not (isinstance(count, Integral) and 2 <= count <= MOST_PROJECTIONS):
            raise InputError(f"n_projections must be 2 to {MOST_PROJECTIONS}, not {count!r}.")

    def start(self, ground: Ground) -> Student:
        return Localiser(ground, self)
