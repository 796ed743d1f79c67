"""Drift, as the trees of a forest see it (Das, Islam, Jayakodi and Doppa 2024)."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Indices, Rows, Scores, Seed
from .cells import count_cells
from .iforest import IsolationForest
from .windowed import WindowedEnsemble

_HALVINGS = 10


def _shares(counts: Indices) -> Rows:
    smoothed = counts + 1e-16 / counts[0].sum().clip(1)
    return smoothed / smoothed.sum(axis=1, keepdims=True)


def _divergences(old: Indices, new: Indices) -> Scores:
    """KL(old ‖ new) for each tree, from its counts by leaf."""
    p, q = _shares(old), _shares(new)
    return (p * np.log(p / q)).sum(axis=1)


class DriftTest:
    """Tells whether new rows spread over a fitted forest's leaves as the rows of `X` do.

    A tree is marked if its KL divergence passes the 1 - `alpha` quantile, across trees, of the mean
    divergence between random halves of `X`. Test about as many rows as `X` has: fewer
    leave more leaves empty, which passes for drift.
    """

    def __init__(
        self, forest: IsolationForest, X: ArrayLike, alpha: float = 0.05, random_state: Seed = 0
    ) -> None:
        self.forest, self.alpha = forest, alpha
        rng, leaves = np.random.default_rng(random_state), forest.leaves(X)
        self._counts = self._count(leaves)
        halves = (self._count(rng.permutation(leaves)[::2].copy()) for _ in range(_HALVINGS))
        usual = np.mean([_divergences(half, self._counts - half) for half in halves], axis=0)
        self.threshold = float(np.quantile(usual, 1 - alpha))

    def marked(self, X: ArrayLike) -> Indices:
        """The trees to which these rows look different."""
        divergences = _divergences(self._counts, self._count(self.forest.leaves(X)))
        return np.flatnonzero(divergences > self.threshold + 1e-9)

    def stale(self, X: ArrayLike) -> Indices:
        """The marked trees if there is drift, which takes a share of 2 `alpha`; otherwise none."""
        marked = self.marked(X)
        return marked if len(marked) >= 2 * self.alpha * len(self._counts) else marked[:0]

    def _count(self, leaves: Indices) -> Indices:
        return count_cells(leaves, self.forest.leaf_depths_.shape[1])


class RollingForest(WindowedEnsemble, IsolationForest):
    """An isolation forest that regrows, on its window, the trees that a stream has drifted from.

    It runs `DriftTest` on the whole window each time half of it is new, against the window on
    which trees were last grown. `drift_alpha=0` never replaces a tree.
    """

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: int | float | str = "auto",
        contamination: float | str = "auto",
        max_features: int | float = 1.0,
        bootstrap: bool = False,
        window: int = 512,
        drift_alpha: float = 0.05,
        random_state: Seed = None,
    ) -> None:
        self.window = window
        self.drift_alpha = drift_alpha
        super().__init__(
            n_estimators=n_estimators,
            max_samples=max_samples,
            contamination=contamination,
            max_features=max_features,
            bootstrap=bootstrap,
            random_state=random_state,
        )

    def _build(self, X: Rows) -> Scores:
        if not 0 <= self.drift_alpha < 0.5:
            raise ValueError(f"drift_alpha must be in [0, 0.5), not {self.drift_alpha!r}.")
        scores = IsolationForest._fit(self, X)
        self.replaced_, self._untested = np.arange(self.n_estimators), 0
        # Calibrating waits for the first test, so that `fit` costs no more than a plain forest.
        self._test: DriftTest | None = None
        self._reference = self._held
        return scores

    def _roll(self, held: Rows, fresh: int) -> Scores:
        self._untested += fresh
        if self.drift_alpha and self._untested >= self.window // 2:
            test = self._test or DriftTest(self, self._reference, self.drift_alpha, self._rng)
            stale = test.stale(held)
            self._test, self._untested, self.drifted_ = test, 0, len(stale) > 0
            if self.drifted_:
                return self._regrow(held, stale)
        return self._score(held)

    def _regrow(self, held: Rows, stale: Indices) -> Scores:
        if len(held) < self.max_samples_:
            # Trees of fewer rows are lower, and would not fit beside the others.
            return self._build(held)
        donor = IsolationForest(
            n_estimators=len(stale),
            max_samples=self.max_samples_,
            max_features=self.max_features,
            bootstrap=self.bootstrap,
            random_state=self._rng,
        ).fit(held)
        for name in self.trees_._fields:
            getattr(self.trees_, name)[stale] = getattr(donor.trees_, name)
        self._path_lengths[stale] = donor._path_lengths
        self.replaced_, self._test, self._reference = stale, None, self._held
        return self._score(held)
