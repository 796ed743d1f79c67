"""A comparison as someone would write it with scikit-learn alone."""

import time

import numpy as np
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import IsolationForest
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDOneClassSVM
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale


def plain_loop(X: np.ndarray, y: np.ndarray) -> list[float]:
    """The seconds of each detector."""
    X = scale(X)
    svm = make_pipeline(Nystroem(random_state=0), SGDOneClassSVM(nu=0.1, random_state=0))
    times = []
    for score in (
        lambda: -IsolationForest(random_state=0, n_jobs=-1).fit(X).score_samples(X),
        lambda: KMeans(random_state=0).fit_transform(X).min(axis=1),
        lambda: -EllipticEnvelope(random_state=0).fit(X).score_samples(X),
        lambda: -svm.fit(X).score_samples(X),
        lambda: -LocalOutlierFactor(n_jobs=-1).fit(X).negative_outlier_factor_,
    ):
        start, scores = time.perf_counter(), score()
        metrics.roc_auc_score(y, scores), metrics.average_precision_score(y, scores)
        times.append(time.perf_counter() - start)
    return times
