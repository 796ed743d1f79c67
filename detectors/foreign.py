"""Lets an estimator from scikit-learn or PyOD stand where a detector is expected."""

from typing import Any

import numpy as np
from sklearn.base import clone

from .arrays import Rows, Scores, Seed
from .base import Detector
from .progress import report_progress

_SCORED_AT_ONCE = 65_536


def as_detector(estimator: Any) -> Detector:
    """`estimator` if it is one of ours, and otherwise an adapter around it."""
    if isinstance(estimator, Detector):
        return estimator
    _check(estimator)
    return ForeignDetector(estimator)


def _split(estimator: Any) -> tuple[list[Any], Any]:
    """The transformers of a pipeline, nested or not, and the estimator at its end."""
    heads = []
    while isinstance(getattr(estimator, "steps", None), list):
        if len(estimator) > 1:
            heads.append(estimator[:-1])
        estimator = estimator[-1]
    return heads, estimator


def _is_pyod(estimator: Any) -> bool:
    return any(kind.__module__.startswith("pyod.") for kind in type(estimator).__mro__)


def _check(estimator: Any) -> None:
    if isinstance(estimator, type):
        raise ValueError(f"Pass an instance, such as {estimator.__name__}(), not the class.")
    last = _split(estimator)[1]
    scores = any(hasattr(last, name) for name in ("score_samples", "decision_function", "novelty"))
    # A classifier has a decision_function too, but needs labels.
    if not (hasattr(last, "fit") and hasattr(last, "get_params") and scores) or (
        hasattr(last, "__sklearn_tags__") and last.__sklearn_tags__().target_tags.required
    ):
        raise ValueError(
            f"{type(last).__name__} cannot serve as a detector. That takes an estimator that fits "
            "without labels and has score_samples or decision_function, alone or in a Pipeline."
        )


class ForeignDetector(Detector):
    """A copy of `estimator`, fitted and scored so that higher is odder.

    PyOD's scores keep their sign. Any other estimator's `score_samples`, or else its
    `decision_function`, is negated. One with a `novelty` switch has it turned on, and its fitted
    rows keep the scores that leave each row out. `random_state` goes to every part of `estimator`
    that has no seed of its own. The estimator's `fit` sees all rows, and cannot be stopped.

    Attributes:
        estimator_: the fitted copy.
    """

    def __init__(
        self, estimator: Any, *, contamination: float | str = "auto", random_state: Seed = None
    ) -> None:
        self.estimator = estimator
        self.contamination = contamination
        self.random_state = random_state

    def _fit(self, X: Rows) -> Scores:
        _check(self.estimator)
        self.estimator_ = clone(self.estimator)
        seed = self.random_state
        if isinstance(seed, np.random.Generator):
            seed = int(seed.integers(2**31))
        for name, value in self.estimator_.get_params().items():
            if value is None and name.rpartition("__")[2] == "random_state":
                self.estimator_.set_params(**{name: seed})
        last = _split(self.estimator_)[1]
        if "novelty" in last.get_params(deep=False):
            last.set_params(novelty=True)
        report_progress(0)
        self.estimator_.fit(X.astype(np.float64))
        last = _split(self.estimator_)[1]
        if isinstance(last, Detector):
            return self._checked(last.training_scores_, X)
        if _is_pyod(last):
            return self._checked(last.decision_scores_, X)
        if hasattr(last, "negative_outlier_factor_"):
            return self._checked(-last.negative_outlier_factor_, X)
        return self._score(X)

    def _score(self, X: Rows) -> Scores:
        heads, last = _split(self.estimator_)
        sign, judge = 1, getattr(last, "decision_function", None)
        if not _is_pyod(last):
            sign, judge = -1, getattr(last, "score_samples", judge)
        assert judge
        scores = []
        # One block after another: a user's estimator need not be safe in threads.
        for start in range(0, len(X), _SCORED_AT_ONCE):
            if start:
                report_progress(start / len(X))
            rows = block = X[start : start + _SCORED_AT_ONCE].astype(np.float64)
            for head in heads:
                rows = head.transform(rows)
            scores.append(sign * self._checked(judge(rows), block))
        return np.concatenate(scores)

    def _checked(self, scores: Any, X: Rows) -> Scores:
        scores = np.asarray(scores, np.float64).ravel()
        if len(scores) != len(X) or np.isnan(scores).any():
            name = type(_split(self.estimator_)[1]).__name__
            raise ValueError(f"{name} did not give a number for each of the {len(X):,} rows.")
        # A density of 0 has a logarithm of -inf.
        return scores.clip(-1e150, 1e150)
