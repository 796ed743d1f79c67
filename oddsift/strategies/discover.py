"""A strategy that looks for kinds of anomaly not seen yet."""

from dataclasses import dataclass

import numpy as np

from oddsift.detectors import Committee

from ..learners.auto.traits import Surprise, committee_of
from .base import Pool, Strategy

_CANDIDATES = _REMEMBERED = 1000
_SHARPNESS = 5
# Both in nats of surprise: what a way already seen costs, and the head start of breadth.
_AVERSION, _HEAD_START = 6.5, 3.0


@dataclass(frozen=True)
class Discover(Strategy):
    """Ask about odd rows that are odd in another way than those answered so far.

    A row's way of being odd is its direction from the typical row. The learner's scores play no
    part, since they lead back to the kinds already found.
    """

    def select(self, pool: Pool, count: int) -> np.ndarray:
        committee = committee_of(pool.ground)
        merits = pool.cache.fetch("discover", lambda: _merits(committee, pool))
        candidates = pool.best(merits, max(_CANDIDATES, count))
        if len(candidates) == 0:
            return candidates
        ways, merit = _ways(committee, pool.X[candidates]), merits[candidates]
        # An ordinary row, as in a bulk of labels, says nothing of the odd ones beyond it.
        dismissed = pool.closed[(pool.signs <= 0) & (merits[pool.closed] >= merit.min())]
        X, signs = pool.taught()
        seen = np.concatenate([X[signs > 0][-_REMEMBERED:], pool.X[dismissed[-_REMEMBERED:]]])
        likeness = np.zeros(len(ways))
        if len(seen):
            likeness = (ways @ _ways(committee, seen).T).max(axis=1, initial=0)
        picks = []
        for _ in range(min(count, len(candidates))):
            picks.append(pick := int((merit - _AVERSION * likeness**_SHARPNESS).argmax()))
            likeness = np.maximum(likeness, ways @ ways[pick])
            merit[pick] = -np.inf
        return candidates[picks]


def _merits(committee: Committee, pool: Pool) -> np.ndarray:
    """A kind tends to be odd in many columns at once, and noise to be wild in one."""
    ground = pool.ground
    own = pool.X is ground.X
    opinions = committee.training_opinions_ if own else committee.opinions(pool.X)
    scores = ground.scores if own else ground.detector.oddness(pool.X)
    breadth = opinions[:, committee.members.index("ranked length")].astype(np.float64)
    return np.maximum(Surprise(breadth)(breadth), Surprise(scores)(scores) - _HEAD_START)


def _ways(committee: Committee, X: np.ndarray) -> np.ndarray:
    """Unit vectors whose product is the mean cosine in the bent and the ranked view."""
    views = committee.views(X)[:2]
    return np.hstack(views / (2**0.5 * np.linalg.norm(views, axis=2, keepdims=True).clip(1e-9)))
