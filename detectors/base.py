"""The contract that every detector keeps: validation, the sign of scores and the threshold."""

from abc import ABC, abstractmethod
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from .arrays import Indices, Rows, Scores, read_only

# Sums of squares of larger numbers overflow.
_LARGEST = 1e150


def _quantile(values: Scores, share: float) -> float:
    """np.quantile at a tenth of its overhead, which a stream pays at every step."""
    below, weight = divmod(share * (len(values) - 1), 1)
    rest = np.partition(values, int(below))[int(below) :]
    return float(rest[0] + weight * (rest[1:].min() - rest[0]) if weight else rest[0])


def _judges_new_rows(detector: "Detector") -> bool:
    if not getattr(detector, "novelty", True):
        raise AttributeError("Set novelty=True to judge new rows, or use fit_predict.")
    return True


def _judges_fitted_rows(detector: "Detector") -> bool:
    if getattr(detector, "novelty", False):
        raise AttributeError("Set novelty=False to judge the fitted rows, or use predict.")
    return True


class Detector(OutlierMixin, BaseEstimator, ABC):
    """A scikit-learn outlier detector. Subclasses write `_fit` and `_score`; higher is odder.

    A subclass with a `novelty` parameter gets scikit-learn's rule for which methods exist.

    Attributes:
        training_scores_: (n,) oddness of each fitted row, comparable with that of new rows.
        offset_: `score_samples` below this marks an outlier.
    """

    contamination: float | str
    _dtypes: ClassVar[tuple[type, ...]] = (np.float64, np.float32)
    """What the kernels take. Other input becomes the first."""

    @abstractmethod
    def _fit(self, X: Rows) -> Scores:
        """Check the settings, learn `X`, and return the oddness of its rows."""

    @abstractmethod
    def _score(self, X: Rows) -> Scores:
        """Return the oddness of new rows, each as if it came alone. Changes nothing."""

    def _as_if_new(self, X: Rows, scores: Scores) -> Scores:
        """Turn the result of `_fit` into `training_scores_`, for a model that flatters its rows.

        scikit-learn wants `fit_predict` to equal `predict`, so the threshold cannot use these.
        """
        return scores

    def _auto_threshold(self, scores: Scores) -> float:
        """The cut-off for contamination='auto': 3.5 robust deviations above the median."""
        median = _quantile(scores, 0.5)
        deviations = np.abs(scores - median)
        spread = 1.4826 * _quantile(deviations, 0.5) or 1.2533 * float(deviations.mean())
        return median + 3.5 * spread

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the rows of `X`, shape (n, d), from scratch. `y` is ignored."""
        self._check_contamination()
        # A fit that fails or is stopped must not leave half a model that passes for a whole one.
        self.__dict__.pop("offset_", None)
        rows = self._rows(X, reset=True)
        scores = self._fit(rows)
        fair = self._as_if_new(rows, scores)
        self._set_threshold(scores)
        self.training_scores_ = fair
        return self

    def oddness(self, X: ArrayLike) -> Scores:
        """Score new rows; higher is odder."""
        return self._score(self._rows(X))

    @available_if(_judges_fitted_rows)
    def fit_predict(self, X: ArrayLike, y: object = None) -> Indices:
        """Fit, then return -1 for each outlier in `X` and 1 for each other row."""
        self.fit(X)
        return np.where(-self._fitted_scores < self.offset_, -1, 1)

    @available_if(_judges_new_rows)
    def score_samples(self, X: ArrayLike) -> Scores:
        """Score new rows with scikit-learn's sign; lower is odder."""
        return -self.oddness(X)

    @available_if(_judges_new_rows)
    def decision_function(self, X: ArrayLike) -> Scores:
        """Score new rows so that outliers are negative."""
        return -self.oddness(X) - self.offset_

    @available_if(_judges_new_rows)
    def predict(self, X: ArrayLike) -> Indices:
        """Return -1 for each outlier and 1 for each other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "offset_")

    def _check_contamination(self) -> None:
        share = self.contamination
        if share != "auto" and not (isinstance(share, Real) and 0 < float(share) <= 0.5):
            raise ValueError(f"contamination must be 'auto' or a share in (0, 0.5], not {share!r}.")

    def _set_threshold(self, scores: Scores) -> None:
        self.training_scores_ = self._fitted_scores = scores
        if self.contamination == "auto":
            self.offset_ = -self._auto_threshold(scores)
        else:
            self.offset_ = _quantile(-scores, float(self.contamination))

    def _rows(self, X: Any, *, reset: bool = False) -> Rows:
        """Validate input. A matrix that is ready skips scikit-learn's checks, which take 50 µs."""
        if not (reset or self.__sklearn_is_fitted__()):
            check_is_fitted(self)
        if (
            type(X) is np.ndarray
            and X.ndim == 2
            and X.size
            and X.dtype in self._dtypes
            and X.flags.c_contiguous
            and (reset or X.shape[1] == self.n_features_in_)
            and not hasattr(self, "feature_names_in_")
            and np.isfinite(X).all()
        ):
            self.n_features_in_: int = X.shape[1]
        else:
            X = validate_data(self, X, reset=reset, dtype=self._dtypes, order="C")
        if X.itemsize == 8 and max(X.max(), -X.min()) > _LARGEST:
            raise ValueError(f"X holds a value beyond ±{_LARGEST:g}. Rescale that column.")
        return read_only(X)


class RollingDetector(Detector):
    """A detector that follows a stream. Subclasses also write `_update`."""

    @abstractmethod
    def _update(self, X: Rows) -> Scores:
        """Learn further rows, and return the oddness of the rows now held, oldest first."""

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn further rows. Score them first, or they shape the model that judges them."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X)
        self._check_contamination()
        self._set_threshold(self._update(self._rows(X)))
        return self
