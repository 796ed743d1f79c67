"""Feature bagging: copies of one detector, each on some of the columns."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .arrays import Rows, Scores, Seed
from .base import Detector
from .blocks import in_blocks
from .lof import LocalOutlierFactor
from .parameters import draw_rows, require_count
from .repeats import row_keys

# Rows x fitted rows that max_samples='auto' allows each member.
_PAIRS = 10**9
_FEWEST_SAMPLES = 1000
_FEWEST_NEIGHBORS = 8
_SCORED_AT_ONCE = 65_536


class FeatureBagging(Detector):
    """Rows that are odd in many subsets of the columns are odd (Lazarevic and Kumar 2005).

    Each member is a copy of `estimator`, by default LOF, on ⌊d/2⌋ to d - 1 random columns, and
    oddness is the mean of theirs. Members learn at most `max_samples` rows. 'auto' allows 1e9 /
    rows, and at least 1,000: that is every row up to 31,000. A row equal to one that they learnt
    gets that row's score, so it is never its own neighbour.

    Attributes:
        estimators_, estimators_features_: each member, and its columns.
        member_scores_: (n, n_estimators) each member's oddness of each fitted row.
        n_samples_fit_: the rows that the members learnt.
    """

    def __init__(
        self,
        estimator: Detector | None = None,
        *,
        n_estimators: int = 10,
        max_samples: int | float | str = "auto",
        contamination: float | str = 0.01,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.contamination = contamination
        self.random_state = random_state

    def member_scores(self, X: ArrayLike) -> Rows:
        """Each member's oddness of each row: (n, n_estimators)."""
        return self._member_scores(self._rows(X))

    def _fit(self, X: Rows) -> Scores:
        count, width = require_count("n_estimators", self.n_estimators), X.shape[1]
        if not isinstance(self.estimator, Detector | None):
            raise ValueError(f"estimator must be an oddsift detector, not {self.estimator!r}.")
        rng = np.random.default_rng(self.random_state)
        # Drawn first, the members depend on the seed and the width alone, whatever the rows.
        self.estimators_, self.estimators_features_ = [], []
        for _ in range(count):
            member = LocalOutlierFactor() if self.estimator is None else clone(self.estimator)
            if "random_state" in member.get_params():
                member.set_params(random_state=int(rng.integers(2**31)))
            taken = rng.integers(max(1, width // 2), max(2, width))
            self.estimators_.append(member)
            self.estimators_features_.append(np.sort(rng.choice(width, taken, replace=False)))
        most = max(_FEWEST_SAMPLES, _PAIRS // len(X))
        sample = X[draw_rows(len(X), self.max_samples, most, rng)]
        size = self.n_samples_fit_ = len(sample)
        scores = np.empty((size, count))

        def fit_member(at: int, _: int) -> None:
            member = self.estimators_[at]
            if (k := member.get_params().get("n_neighbors") or 0) > _FEWEST_NEIGHBORS:
                # In a thinner sample, fewer neighbours span the same region, and are found sooner.
                member.set_params(n_neighbors=max(_FEWEST_NEIGHBORS, k * size // len(X)))
            member.fit(sample.take(self.estimators_features_[at], axis=1))
            scores[:, at] = member.training_scores_

        in_blocks(fit_member, count, 1)
        self._learnt, firsts = np.unique(row_keys(sample), return_index=True)
        self._learnt_scores = scores[firsts]
        self.member_scores_ = scores if size == len(X) else self._member_scores(X)
        return self.member_scores_.mean(axis=1)

    def _member_scores(self, X: Rows) -> Rows:
        scores = np.empty((len(X), len(self.estimators_)))

        def work(start: int, stop: int) -> None:
            keys = row_keys(X[start:stop])
            nearest = np.searchsorted(self._learnt, keys).clip(max=len(self._learnt) - 1)
            scores[start:stop] = self._learnt_scores[nearest]
            new = start + np.flatnonzero(self._learnt[nearest] != keys)
            rows = X[new]
            for at, member in enumerate(self.estimators_ if len(new) else ()):
                scores[new, at] = member.oddness(rows.take(self.estimators_features_[at], axis=1))

        in_blocks(work, len(X), _SCORED_AT_ONCE)
        return scores

    def _score(self, X: Rows) -> Scores:
        return self._member_scores(X).mean(axis=1)
