"""LoOP and kNN distance against brute force."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import erf

from oddsift.detectors import KNNDistance, LocalOutlierProbabilities


def table(rows, copies):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    return np.concatenate([X, *[X[::3]] * (copies - 1)]), rng.normal(size=(50, 3))


def nearest(X, k, new=None):
    distances = cdist(X if new is None else new, X)
    if new is None:
        np.fill_diagonal(distances, np.inf)
    order = distances.argsort()[:, :k]
    return np.take_along_axis(distances, order, 1), order


@pytest.mark.parametrize(("rows", "copies"), [(400, 1), (400, 3), (9, 5)])
def test_loop_follows_the_paper(rows, copies):
    X, new = table(rows, copies)
    model = LocalOutlierProbabilities(12, extent=2).fit(X)
    own, later = nearest(X, 12), nearest(X, 12, new)
    spreads = [np.sqrt(np.mean(distances**2, axis=1)) for distances, _ in (own, later)]
    factors = [
        spread / spreads[0][found[1]].mean(axis=1) - 1
        for spread, found in zip(spreads, (own, later), strict=True)
    ]
    unit = 2 * np.sqrt(2 * np.mean(factors[0] ** 2))
    for scores, factor in zip((model.training_scores_, model.oddness(new)), factors, strict=True):
        assert scores == pytest.approx(erf(factor / unit).clip(0), abs=1e-8)


def test_loop_keeps_the_wildest_rows_in_order():
    model = LocalOutlierProbabilities().fit(table(400, 1)[0])
    scores = model.oddness([[30, 0, 0], [300, 0, 0], [1e9, 0, 0]])
    assert 0.999 < scores[0] < scores[1] < scores[2] <= 1


def test_loop_is_not_blown_up_by_repeats():
    X = np.concatenate([np.full(30, 5.0), np.linspace(5.01, 6, 40), [50]])[:, None]
    assert np.flatnonzero(LocalOutlierProbabilities().fit_predict(X) < 0).tolist() == [70]


@pytest.mark.parametrize(("rows", "copies"), [(400, 1), (400, 9), (4, 5)])
@pytest.mark.parametrize("method", ["largest", "mean", "median"])
def test_knn_equals_brute_force(rows, copies, method):
    X, new = table(rows, copies)
    model = KNNDistance(6, method=method).fit(X)
    combine = {"largest": np.max, "mean": np.mean, "median": np.median}[method]
    assert model.training_scores_ == pytest.approx(combine(nearest(X, 6)[0], axis=1))
    assert model.oddness(new) == pytest.approx(combine(nearest(X, 6, new)[0], axis=1))


@pytest.mark.parametrize("max_samples", [1.0, 100])
def test_knn_scores_its_own_table_again_as_it_did(max_samples):
    X, _ = table(400, 3)
    model = KNNDistance(max_samples=max_samples).fit(X)
    assert np.array_equal(model.oddness(X), model.training_scores_)


def test_zero_and_minus_zero_are_one_row():
    X = np.array([[0.0, 1], [-0.0, 1], [0, -1], [1, 0]])
    assert KNNDistance(1).fit(X).n_repeats_ == 1
