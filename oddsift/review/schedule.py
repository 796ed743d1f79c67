"""When a stream's model is fitted again."""

import numpy as np

from oddsift.detectors import RollingDetector, StreamingKMeans

from .model import Model
from .window import Window

_LONGEST_LIFE = 8
"""A model judges so many times the rows that it was fitted on, even if they all look the same."""
_CHANCE = 4.5
"""Standard errors by which two samples of the same rows may differ."""
_DRIFT = 0.5
"""Standard deviations by which a column must move for that to be called drift."""
_SAMPLE_CELLS = 500_000


def _profile(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The mean and variance of each feature and of its size, and the rows that they are from."""
    near = X[:: 1 + X.size // _SAMPLE_CELLS].clip(-10, 10)
    both = np.hstack([near, np.abs(near)])
    share = np.full(len(both), 1 / len(both), np.float32)
    mean = share @ both
    return mean, share @ np.square(both - mean), len(both)


def _rolls(model: Model) -> bool:
    """Whether the detector must see every row, to keep counts or to run a drift test of its own."""
    detector = model.ground.detector
    return isinstance(detector, RollingDetector) and not isinstance(detector, StreamingKMeans)


class Schedule:
    """Looks at the new rows every half window, and asks for a fit unless they are as before.

    Fitting costs far more than scoring, and teaches a stationary stream nothing. The test is on
    each feature's level and spread, and on the scores, which also see relations between features.
    """

    def __init__(self) -> None:
        self._model: Model | None = None
        self._looked_at = 0
        self._moved = False

    def next_look(self, model: Model) -> int:
        """No fit is due until the stream has had this many rows."""
        return max(model.end, self._looked_at) + (len(model.ground.X) + 1) // 2

    def is_due(self, model: Model, window: Window) -> bool:
        size, fitted = window.size or 0, len(model.ground.X)
        fresh = window.seen - max(model.end, self._looked_at)
        if window.seen < self.next_look(model):
            return False
        self._looked_at, self._moved = window.seen, False
        if fitted < 0.45 * size:
            return True
        if self._model is not model:
            self._model, self._before = model, _profile(model.ground.X)
            self._high = np.partition(model.ground.scores, -1 - fitted // 10)[-1 - fitted // 10]
        X, scores = window.latest(fresh)
        (mean, variance, count), (old_mean, old_variance, old_count) = _profile(X), self._before
        gap = np.abs(mean - old_mean) - 1e-4
        differs = gap > _CHANCE * np.sqrt(variance / count + old_variance / old_count)
        self._moved = bool((differs & (gap > _DRIFT * np.sqrt(old_variance))).any())
        odder = np.count_nonzero(scores > self._high) > 0.2 * len(scores)
        # The test is too weak to go by in a small window, where a fit is cheap anyway.
        old = window.seen - model.end >= _LONGEST_LIFE * fitted or size < 512
        return bool(old or odder or differs.any() or _rolls(model))

    def drifted(self, before: Model, after: Model) -> bool:
        """Whether the rows changed between two fits, by the detector's own test if it has one."""
        moved, self._moved = self._moved, False
        rescaled = after.preparation is not before.preparation
        return rescaled or getattr(after.ground.detector, "drifted_", moved)
