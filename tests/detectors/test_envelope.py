from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn import covariance
from threadpoolctl import threadpool_info, threadpool_limits

from oddsift.detectors import EllipticEnvelope


def cloud(rows, columns):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, columns)) @ (rng.normal(size=(columns, columns)) + 2) + 5


def fitted(X, **settings):
    return EllipticEnvelope(random_state=0, **settings).fit(X)


@pytest.mark.parametrize("columns", [1, 6])
def test_without_a_search_it_equals_scikit_learns(columns):
    X = cloud(400, columns)
    ours = fitted(X, support_fraction=1)
    theirs = covariance.EllipticEnvelope(support_fraction=1, random_state=0).fit(X)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-6)
    for name in ("location_", "covariance_", "precision_", "support_"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name))


def test_a_third_of_the_rows_cannot_capture_it():
    X = cloud(480, 4)
    X[:160] += [9, -9, 0, 0]
    ours, theirs = fitted(X), covariance.EllipticEnvelope(random_state=0).fit(X)
    assert not ours.support_[:160].any()
    assert ours.mahalanobis(X) == pytest.approx(theirs.mahalanobis(X), rel=0.15)


def test_the_units_of_a_column_change_nothing():
    X = cloud(300, 3)
    assert fitted(X * [1e-9, 1, 1e12]).training_scores_ == pytest.approx(fitted(X).training_scores_)


def test_a_common_flag_does_not_drown_a_real_outlier():
    X = np.column_stack([cloud(1000, 2), np.arange(1000) % 4 == 0, np.full(1000, 7)])
    X[1, 0] += 15
    model = fitted(X, contamination="auto")
    assert model.training_scores_.argmax() == 1
    assert (model.predict(X) < 0).mean() < 0.01
    assert model.predict([X[2], X[2] + [0, 0, 0, 1]]).tolist() == [1, -1]


def test_a_row_that_breaks_an_exact_sum_ranks_first():
    X = cloud(500, 3)
    X[:, 2] = X[:, 0] + X[:, 1]
    X[9, 2] += 0.1
    assert fitted(X).training_scores_.argmax() == 9


@pytest.mark.parametrize("columns", [15, 60, 700])
def test_more_columns_than_rows(columns):
    X = np.random.default_rng(0).normal(size=(20, columns))
    X[3] *= 3
    assert fitted(X).training_scores_.argmax() == 3


def test_a_fit_leaves_the_threads_of_blas_as_they_were():
    with threadpool_limits(2):
        before = threadpool_info()
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(fitted, [cloud(300, 4)] * 6))
        assert threadpool_info() == before
