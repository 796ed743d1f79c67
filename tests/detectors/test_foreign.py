import numpy as np
import pytest
from pyod.models.knn import KNN
from sklearn import cluster, ensemble, linear_model, mixture, neighbors, svm
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from oddsift import InputError, Label, Review
from oddsift.detectors import DETECTORS, ForeignDetector, LocalOutlierFactor

X = np.random.default_rng(0).normal(size=(300, 3))
X[77] = 12


def assert_serves(estimator):
    before = repr(estimator)
    review = Review(estimator)
    assert review.ingest(X).argmax() == 77
    review.tell({77: Label.ANOMALY})
    assert np.isfinite(review.scores()).all()
    review = Review(estimator)
    review.fit_on(X[100:])
    assert review.ingest(X[:100]).argmax() == 77
    assert repr(estimator) == before


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.IsolationForest(n_estimators=10),
        neighbors.LocalOutlierFactor(),
        neighbors.LocalOutlierFactor(novelty=True),
        svm.OneClassSVM(),
        mixture.GaussianMixture(),
        make_pipeline(StandardScaler(), make_pipeline(PCA(3), neighbors.LocalOutlierFactor())),
        make_pipeline(StandardScaler(), LocalOutlierFactor()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learn_estimators_serve_in_a_review(estimator):
    assert_serves(estimator)


def test_pyod_keeps_its_sign():
    assert_serves(KNN())
    assert_serves(make_pipeline(StandardScaler(), KNN()))
    ours = DETECTORS["knn"]().fit(X).training_scores_
    assert ForeignDetector(KNN()).fit(X).training_scores_ == pytest.approx(ours)


def test_a_fitted_row_is_not_its_own_neighbour():
    scores = ForeignDetector(neighbors.LocalOutlierFactor()).fit(X).training_scores_
    assert scores == pytest.approx(-neighbors.LocalOutlierFactor().fit(X).negative_outlier_factor_)


def test_the_seed_reaches_every_part_that_has_none():
    def scores(seed, own=None):
        forest = ensemble.IsolationForest(n_estimators=5, random_state=own)
        return Review(make_pipeline(StandardScaler(), forest), random_state=seed).ingest(X).tolist()

    assert scores(1) == scores(1) == scores(2, own=1) != scores(2)


@pytest.mark.parametrize(
    ("unfit", "cause"),
    [
        (ensemble.IsolationForest, "an instance"),
        (cluster.DBSCAN(), "DBSCAN cannot serve"),
        (make_pipeline(linear_model.LogisticRegression()), "LogisticRegression cannot serve"),
        (3, "int cannot serve"),
    ],
)
def test_what_cannot_score_is_refused_at_once(unfit, cause):
    with pytest.raises(InputError, match=cause):
        Review(unfit)


def test_settings_that_an_estimator_refuses_are_bad_input_and_lose_nothing():
    review = Review(svm.OneClassSVM(nu=7))
    with pytest.raises(InputError, match="'nu' parameter"):
        review.ingest(X)
    assert not review.rows
