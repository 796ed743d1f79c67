"""Stand-ins for the analyst. Each says of a query whether it is an anomaly."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.stats import multivariate_normal
from sklearn.metrics import cohen_kappa_score, matthews_corrcoef
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from oddsift.detectors import NeighborIndex, SVDDNeg, shifted_rows

from ..errors import InputError
from ..labels import Label
from ..review import Query
from ..tables import Preparation, Table
from .design import Experiment

Oracle = Callable[[Query], bool]
Classifier = Callable[[np.ndarray], np.ndarray]
Trainer = Callable[[np.ndarray, np.ndarray, float], Classifier]

GAMMAS = np.logspace(-2, 2, 20)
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

    return train(X, y, max(GAMMAS, key=merit))


def _classifier(design: Experiment, X: np.ndarray, y: np.ndarray) -> Classifier:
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
        fits = (_svm(X, y, gamma) for gamma in GAMMAS)
        return max(fits, key=lambda predict: cohen_kappa_score(y, predict(X)))
    return _cross_validated(_svm if design.oracle == "cv-svm" else _one_class, X, y, design.seed)


def _mixture(options: Mapping[str, Any], width: int) -> Oracle:
    """An anomaly is a row of low density, in the units of the table's number columns."""
    try:
        pairs = zip(options["means"], options["covariances"], strict=True)
        parts = [multivariate_normal(mean, covariance) for mean, covariance in pairs]
        weights = np.array(options.get("weights", [1] * len(parts)), float).reshape(len(parts))
        threshold = float(options.get("threshold", 0.1))
    except (TypeError, ValueError) as error:
        raise InputError(f"The oracle's mixture cannot be used: {error}") from error
    if {part.dim for part in parts} != {width} or not (weights > 0).all():
        raise InputError(f"The mixture needs positive weights, and means of {width} numbers each.")

    def answer(query: Query) -> bool:
        densities = [part.pdf(query.table.numbers[0]) for part in parts]
        return bool(np.average(densities, weights=weights) < threshold)

    return answer


def _function(function: Callable[[Query], Any]) -> Oracle:
    def answer(query: Query) -> bool:
        said = function(query)
        if isinstance(said, bool | np.bool_):
            return bool(said)
        if Label.parse(said) is Label.UNSURE:
            raise InputError("An oracle must answer anomaly or normal, or True for an anomaly.")
        return said == Label.ANOMALY

    return answer


def oracle_for(
    design: Experiment, table: Table, preparation: Preparation, held: np.ndarray
) -> Oracle:
    """The design's oracle, noise included. `held` are the table's rows that the review holds."""
    truth, rng = table.truth, np.random.default_rng([design.seed, 2])
    assert truth is not None
    exact: Oracle
    if callable(design.oracle):
        exact = _function(design.oracle)
    elif design.oracle == "pool":
        exact = lambda query: bool(truth[held[query.key]])  # noqa: E731
    elif design.oracle == "mixture":
        exact = _mixture(design.options["oracle"], table.numbers.shape[1])
    else:
        predict = _classifier(design, preparation.transform(table), truth)
        exact = lambda query: bool(predict(preparation.transform(query.table))[0])  # noqa: E731
    return lambda query: exact(query) != (rng.random() < design.noise)
