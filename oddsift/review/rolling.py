"""How a stream gets its next fit, and what that keeps of the last."""

from copy import deepcopy

import numpy as np

from oddsift.detectors import (
    Committee,
    Detector,
    IsolationForest,
    RollingDetector,
    RollingForest,
    StreamingKMeans,
    WindowedEnsemble,
)

from ..history import History
from ..learners.base import Ground, Legacy
from ..memo import Memo
from .model import Model
from .window import Chunk

_SMALL_WINDOW = 4096


def for_stream(detector: Detector, window: int) -> Detector:
    """An unfitted detector, set to follow a window of that many rows if it can."""
    if type(detector) is IsolationForest:
        detector = RollingForest(**detector.get_params())
    if isinstance(detector, Committee):
        # A window of a few thousand rows ranks as well with half the members' usual size.
        usual = Committee()
        for name in ("n_landmarks", "n_estimators"):
            if window <= _SMALL_WINDOW and getattr(detector, name) == getattr(usual, name):
                detector.set_params(**{name: getattr(usual, name) // 2})
    # Elsewhere, as in the Hampel filter, the window is a setting that the user chooses.
    if isinstance(detector, WindowedEnsemble | StreamingKMeans):
        detector.set_params(window=window)
    return detector


def next_ground(
    model: Model,
    unfitted: Detector,
    held: Chunk,
    first: int,
    history: History,
    memo: Memo[np.ndarray],
) -> Ground:
    """The ground after `model`'s, for the rows `held` from id `first` under the same preparation.

    A rolling detector learns the new rows in a copy, so that `model` stays as it is.
    """
    before, lesson, X = model.ground, model.lesson(history), held.X
    if isinstance(before.detector, RollingDetector):
        rolled = deepcopy(before.detector)
        detector: Detector = rolled.partial_fit(X[max(0, model.end - first) :])
        # Rows that the detector's own window no longer covers keep the scores that they had.
        latest = detector.training_scores_[-len(X) :]
        scores = np.concatenate([held.scores[: len(X) - len(latest)], latest])
        memo.set("scores", scores)
    else:
        detector = unfitted.fit(X)
    bequest = lesson.bequest() if lesson else None
    legacy = None if bequest is None else Legacy(history.key, bequest)
    return Ground(X, lambda: detector, before.seed, memo, history.steps, legacy)
