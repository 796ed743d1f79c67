"""Other libraries' detectors. Each fits a table with a seed and scores it; higher is odder.

A docstring here is the peer's name in the printed table.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import erf
from sklearn import cluster, covariance, kernel_approximation, linear_model, neighbors, svm
from sklearn.preprocessing import minmax_scale


def coniferest(X: np.ndarray, seed: int) -> np.ndarray:
    """coniferest"""
    from coniferest.isoforest import IsolationForest

    return -IsolationForest(random_seed=seed, n_jobs=-1).fit(X).score_samples(X)


def sklearn_kmeans_elbow(X: np.ndarray, seed: int) -> np.ndarray:
    """scikit-learn, k from 1 to 14"""
    # The published method takes the knee of the inertias.
    fits = [cluster.KMeans(k, n_init=1, random_state=seed).fit(X) for k in range(1, 15)]
    inertias = np.array([fit.inertia_ for fit in fits])
    knee = np.argmax(-inertias / np.ptp(inertias) - np.linspace(0, 1, len(fits)))
    return fits[knee].transform(X).min(axis=1)


def sklearn_lof(X: np.ndarray, seed: int) -> np.ndarray:
    """scikit-learn"""
    return -neighbors.LocalOutlierFactor(n_jobs=-1).fit(X).negative_outlier_factor_


def sklearn_loop(X: np.ndarray, seed: int) -> np.ndarray:
    """The formula on scikit-learn's search"""
    # Neither scikit-learn nor PyOD has LoOP.
    distances, found = neighbors.NearestNeighbors(n_neighbors=20, n_jobs=-1).fit(X).kneighbors()
    spreads = np.sqrt(np.mean(distances**2, axis=1)) + 1e-10
    factors = spreads / spreads[found].mean(axis=1) - 1
    return erf(factors / (3 * np.sqrt(2 * np.mean(factors**2)))).clip(0)


def pyod_knn(X: np.ndarray, seed: int) -> np.ndarray:
    """PyOD"""
    from pyod.models.knn import KNN

    return KNN(n_jobs=-1).fit(X).decision_scores_


def sklearn_envelope(X: np.ndarray, seed: int) -> np.ndarray:
    """scikit-learn"""
    return covariance.EllipticEnvelope(random_state=seed).fit(X).dist_


def sklearn_ocsvm(X: np.ndarray, seed: int) -> np.ndarray:
    """scikit-learn"""
    return -svm.OneClassSVM().fit(X).score_samples(X)


def sklearn_sgd_ocsvm(X: np.ndarray, seed: int) -> np.ndarray:
    """scikit-learn with Nystroem"""
    features = kernel_approximation.Nystroem(random_state=seed).fit_transform(X)
    return -linear_model.SGDOneClassSVM(random_state=seed).fit(features).score_samples(features)


def pyod_loda(X: np.ndarray, seed: int) -> np.ndarray:
    """PyOD"""
    from pyod.models.loda import LODA

    return LODA(random_state=seed).fit(X).decision_scores_


def river_half_space_trees(X: np.ndarray, seed: int) -> np.ndarray:
    """River's half-space trees"""
    # As many trees as ours, with the whole table as their window.
    from river.anomaly import HalfSpaceTrees

    rows = [dict(enumerate(row)) for row in minmax_scale(X).tolist()]
    trees = HalfSpaceTrees(n_trees=50, window_size=len(rows), seed=seed)
    for row in rows:
        trees.learn_one(row)
    return np.array([trees.score_one(row) for row in rows])


def pyod_bagging(X: np.ndarray, seed: int) -> np.ndarray:
    """PyOD"""
    from pyod.models.feature_bagging import FeatureBagging

    return FeatureBagging(n_jobs=-1, random_state=seed).fit(X).decision_scores_


def numpy_hampel(X: np.ndarray, seed: int) -> np.ndarray:
    """NumPy sliding medians"""
    # No peer has a Hampel filter; this is the usual one, without CUSUM.
    scores, starts = np.zeros(len(X)), np.maximum(np.arange(len(X)) - 300, 0)
    for column in X.T:
        windows = sliding_window_view(column, 300)
        medians = np.median(windows, axis=1)
        gaps = np.abs(windows - medians[:, np.newaxis])
        spreads = 1.4826 * np.median(gaps, axis=1)
        spreads = np.where(spreads > 0, spreads, 1.2533 * gaps.mean(axis=1)) + 1e-12
        scores = np.maximum(scores, np.abs(column - medians[starts]) / spreads[starts])
    return scores
