"""A batch chosen by a committee of models, each fitted to its own share of the rows."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from oddsift.detectors import OUTSIDE, SVDD, Detector

from ..learners.refit import Boundary
from ..memo import Recent
from .base import CANDIDATES, Pool
from .batch import SHORTLIST, Batch, shortlist

_MOST_MEMBERS = 16
_FEWEST_ROWS = 20
_MOST_LABELS = 200


def _members(pool: Pool, count: int) -> list[Detector]:
    ground = pool.ground
    sample, rng = ground.sample(CANDIDATES), np.random.default_rng(ground.seed)
    size = min(max(-(-len(sample) // count), _FEWEST_ROWS), len(sample))
    model = clone(fitted := ground.detector)
    if isinstance(fitted, SVDD):
        # With the same cost, fewer rows could not carry Σβ = 1.
        model.set_params(gamma=fitted.gamma_, C=fitted.C_ * len(fitted.sample_) / size)
    return [clone(model).fit(ground.X[rng.choice(sample, size, False)]) for _ in range(count)]


def _view(pool: Pool, member: Detector, X: np.ndarray) -> Pool:
    """The candidates `X` as one member scores them."""
    if isinstance(member, SVDD) and isinstance(pool.lesson, Boundary):
        answered, signs = (part[-_MOST_LABELS:] for part in pool.taught())
        problem = member.problem()
        signs = np.concatenate([np.zeros(len(problem.gram), np.int8), signs])
        terms = member.terms(member.C_, trust=pool.lesson.trusting)
        scores = problem.with_rows(answered).solve(signs, terms)[0].decision(X)
    else:
        scores = member.oddness(X)
    edge = OUTSIDE
    if not pool.own_boundary:
        edge = float(np.quantile(member.training_scores_, np.mean(pool.scores <= pool.threshold)))
    none = pool.closed[:0]
    return replace(
        pool, X=X, scores=scores, closed=none, signs=none, cut_off=lambda: edge, cache=Recent(4)
    )


@dataclass(frozen=True)
class Ensemble(Batch):
    """Each of k models, fitted to a fixed k-th of the rows, names its best of 1,000 candidates.

    Under the refit learner each is solved again with the answers. With other learners the answers
    act through the choice of candidates. Beyond 16 rows, members take further turns.
    """

    def choose(self, pool: Pool, utility: np.ndarray, count: int) -> np.ndarray:
        rows, size = shortlist(utility, SHORTLIST), min(count, _MOST_MEMBERS)
        members = pool.cache.fetch(f"committee/{size}", lambda: _members(pool, size))
        X, base = pool.X[rows], self.base
        votes = np.array([base.utility(_view(pool, member, X)) for member in members])
        left, picks = np.arange(len(rows)), []
        for turn in range(count):
            picks.append(pick := left[votes[turn % size, left].argmax()])
            left = left[left != pick]
        return rows[picks]
