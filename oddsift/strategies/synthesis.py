"""Strategies that make up the row to ask about (Englhardt and Böhm 2020)."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from oddsift.detectors import SVDD, Problem, Terms, kernel_sums, shifted_rows

from .base import Pool, Top
from .optimise import OPTIMISERS, Box, Objective

Snap = Callable[[np.ndarray], np.ndarray]
"""Moves points to the features of the nearest rows that could be written down."""

_SAMPLE = 1000
_MOST_DRAWS = 100_000
_MOST_DRAWN_CELLS = 2_000_000


@dataclass(frozen=True)
class Synthesis(Top):
    """Proposes points. `select`, the oddest rows, serves once every proposal has an answer.

    The search box spans the rows not known as anomalies, plus `padding` times its width on each
    side. With `plausible`, values are rounded like their column and keep its sign.
    """

    padding: float = 0.1
    plausible: bool = True

    @abstractmethod
    def propose(self, pool: Pool, snap: Snap) -> np.ndarray:
        """Points in feature space, shape (m, d), best first."""

    def box(self, pool: Pool) -> Box:
        anomalies = pool.closed[pool.signs > 0]
        taught, signs = pool.taught()
        X = np.delete(pool.X, anomalies, axis=0) if len(anomalies) < len(pool.X) else pool.X
        corners = np.vstack([X.min(axis=0), X.max(axis=0), taught[signs < 0]], dtype=np.float64)
        low, high = corners.min(axis=0), corners.max(axis=0)
        return low - self.padding * (high - low), high + self.padding * (high - low)


@dataclass(frozen=True)
class RandomSynthesis(Synthesis):
    """Anywhere in the box."""

    def propose(self, pool: Pool, snap: Snap) -> np.ndarray:
        return pool.rng.uniform(*self.box(pool), (100, pool.X.shape[1]))


@dataclass(frozen=True)
class RandomOutlierSynthesis(Synthesis):
    """Anywhere in the box above the threshold; if 100,000 draws find no such place, anywhere."""

    def propose(self, pool: Pool, snap: Snap) -> np.ndarray:
        box, width, drawn, size = self.box(pool), pool.X.shape[1], 0, 100
        while True:
            points = pool.rng.uniform(*box, (size, width))
            outside = pool.judge(snap(points)) > pool.threshold
            drawn += size
            size = min(4 * size, min(_MOST_DRAWS, _MOST_DRAWN_CELLS // width) - drawn)
            if outside.any() or size <= 0:
                return points[outside if outside.any() else slice(None)][:100]


@dataclass(frozen=True)
class BoundarySynthesis(Synthesis):
    """On the threshold: maximises -|f|."""

    optimiser: str = "swarm"
    particles: int = 100
    iterations: int = 100

    def objective(self, pool: Pool) -> Objective:
        return lambda X: -np.abs(pool.judge(X) - pool.threshold)

    def propose(self, pool: Pool, snap: Snap) -> np.ndarray:
        objective, search = self.objective(pool), OPTIMISERS[self.optimiser]
        return search(
            lambda X: objective(snap(X)), self.box(pool), pool.rng, self.particles, self.iterations
        )


@dataclass(frozen=True)
class NaiveMarginSynthesis(BoundarySynthesis):
    """A margin ε past the threshold, away from known anomalies: maximises -|f - ε| - penalty.

    ε is `margin` times the largest f of rows shifted just past the edge of the data.
    """

    margin: float = 1.0
    penalty: bool = True

    def objective(self, pool: Pool) -> Objective:
        miss, penalty = self._miss(pool, self.epsilon(pool)), self._penalty(pool)
        return lambda X: -np.abs(miss(X)) - penalty(X)

    def epsilon(self, pool: Pool) -> float:
        def shifted() -> np.ndarray:
            return shifted_rows(pool.X[pool.shuffled[:_SAMPLE]])[0].astype(pool.X.dtype)

        if not len(outliers := pool.cache.fetch("pseudo-outliers", shifted)):
            return 0.0
        return max(0.0, self.margin * float(self._opening(pool, outliers).max()))

    def _opening(self, pool: Pool, X: np.ndarray) -> np.ndarray:
        """f before any answer, unless the learner has since changed the scale of the scores."""
        if pool.own_boundary:
            return pool.ground.detector.oddness(X)
        return pool.judge(X) - pool.threshold

    def _miss(self, pool: Pool, epsilon: float) -> Objective:
        return lambda X: pool.judge(X) - pool.threshold - epsilon

    def _penalty(self, pool: Pool) -> Objective:
        """How far a binary SVM places a point on the anomalies' side."""
        taught, signs = (part[-_SAMPLE:] for part in pool.taught())
        others = pool.shuffled[: _SAMPLE // 2]
        X = np.vstack([taught, pool.X[others[~np.isin(others, pool.closed[pool.signs != 0])]]])
        y = np.pad(signs > 0, (0, len(X) - len(taught)))
        if not self.penalty or y.all() or not y.any():
            return lambda X: np.zeros(len(X))
        from sklearn.svm import SVC  # Slow to import, and every review imports this file.

        with warnings.catch_warnings():
            # An anomaly amid normal rows can take long to separate; a rough penalty does as well.
            warnings.simplefilter("ignore", ConvergenceWarning)
            svm = SVC(C=100_000, gamma=pool.gamma, max_iter=20_000).fit(X, y)
        parts = svm.support_vectors_, svm.dual_coef_[0], pool.gamma
        return lambda X: (kernel_sums(*parts, X) + svm.intercept_[0]).clip(0)


@dataclass(frozen=True)
class MarginSynthesis(NaiveMarginSynthesis):
    """On the boundary of a second SVDDneg, which keeps all rows but anomalies a margin inside.

    That boundary passes between the rows and the known anomalies where ε would overshoot them.
    """

    def _opening(self, pool: Pool, X: np.ndarray) -> np.ndarray:
        return pool.ground.detector.oddness(X)

    def _miss(self, pool: Pool, epsilon: float) -> Objective:
        detector = pool.ground.detector
        assert isinstance(detector, SVDD)
        sample = pool.shuffled[:_SAMPLE]
        sample = sample[~np.isin(sample, pool.closed[pool.signs != 0])]
        taught, signs = (part[-_SAMPLE:] for part in pool.taught())
        problem = Problem.cold(np.vstack([taught, pool.X[sample]]), detector.gamma_)
        cost = detector.C_ * max(1.0, len(detector.sample_) / _SAMPLE)
        terms = Terms(cost, cost, (-cost, 0.0), slack=epsilon)
        return problem.solve(np.pad(signs, (0, len(sample))), terms)[0].decision
