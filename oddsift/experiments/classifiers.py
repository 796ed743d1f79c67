"""Models of the known labels, by which an oracle judges rows that the table does not hold."""

from collections.abc import Callable

import numpy as np
from sklearn.metrics import cohen_kappa_score, matthews_corrcoef
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from oddsift.detectors import NeighborIndex, SVDDNeg, shifted_rows

from ..errors import InputError
from .design import Experiment

Classifier = Callable[[np.ndarray], np.ndarray]
Trainer = Callable[[np.ndarray, np.ndarray, float], Classifier]

_GAMMAS = np.logspace(-2, 2, 20)
_MOST_OF_A_CLASS = 500


def _svm(X: np.ndarray, y: np.ndarray, gamma: float) -> Classifier:
    return SVC(C=1, gamma=gamma).fit(X, y).predict if y.any() else lambda Z: np.zeros(len(Z), bool)


def _one_class(X: np.ndarray, y: np.ndarray, gamma: float | None = None) -> Classifier:
    model = SVDDNeg(gamma=gamma, C=1.0, random_state=0).fit(X, labels=np.where(y, 1, 0))
    return lambda Z: model.predict(Z) < 0


def _cross_validated(train: Trainer, X: np.ndarray, y: np.ndarray, seed: int) -> Classifier:
    """Add rows shifted to either side of the normal ones' edge, and choose gamma by MCC."""
    outliers, inliers = shifted_rows(X[~y])
    X = np.vstack([X, outliers, inliers])
    y = np.concatenate([y, np.ones(len(outliers), bool), np.zeros(len(inliers), bool)])
    if (count := min(5, y.sum(), (~y).sum())) < 2:
        raise InputError("The table has too few rows for a cross-validated oracle.")
    folds = list(StratifiedKFold(count, shuffle=True, random_state=seed).split(X, y))

    def merit(gamma: float) -> float:
        return sum(matthews_corrcoef(y[b], train(X[a], y[a], gamma)(X[b])) for a, b in folds)

    return train(X, y, max(_GAMMAS, key=merit))


def classifier_for(design: Experiment, X: np.ndarray, y: np.ndarray) -> Classifier:
    if design.oracle == "knn":
        if (k := design.neighbors) > len(X):
            raise InputError(f"The oracle's k is {k}, but the table has only {len(X)} rows.")
        index = NeighborIndex(X)
        return lambda Z: y[index.query(Z, k)[1]].mean(axis=1) > 0.5
    if design.oracle == "one-class":
        return _one_class(X, y)
    # The others fit up to a hundred models, each in time quadratic in the rows.
    order = np.random.default_rng(design.seed).permutation(len(y))
    rows = np.concatenate([order[y[order] == side][:_MOST_OF_A_CLASS] for side in (False, True)])
    X, y = X[rows], y[rows]
    if design.oracle == "svm":
        fits = (_svm(X, y, gamma) for gamma in _GAMMAS)
        return max(fits, key=lambda predict: cohen_kappa_score(y, predict(X)))
    return _cross_validated(_svm if design.oracle == "cv-svm" else _one_class, X, y, design.seed)
