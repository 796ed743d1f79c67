import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import median_abs_deviation
from sklearn.cluster import KMeans

from oddsift.detectors import StreamingKMeans


def blobs(n, k, seed=0):
    """Rows that take turns among k groups."""
    noise = np.random.default_rng(seed).normal(size=(n, 6))
    return (noise + 20 * np.eye(6)[np.arange(n) % k]).astype(np.float32)


@pytest.mark.parametrize("k", [2, 3, 5])
@pytest.mark.parametrize("rows", [600, 25_000])
def test_finds_the_groups_that_scikit_learn_finds(k, rows):
    X = blobs(rows, k)
    model = StreamingKMeans(random_state=0).fit(X)
    theirs = KMeans(k, n_init=3, random_state=0).fit(X).cluster_centers_
    assert len(model.cluster_centers_) == k
    assert cdist(theirs, model.cluster_centers_).min(axis=1).max() < 0.2
    distances = cdist(X, model.cluster_centers_)
    assert np.array_equal(model.assign(X), distances.argmin(axis=1))
    np.testing.assert_allclose(model.oddness(X), distances.min(axis=1))


def test_a_wild_value_does_not_decide_k():
    X = blobs(300, 4)
    X[5, 0] = 1e9
    assert len(StreamingKMeans(random_state=0).fit(X).cluster_centers_) == 4


def test_a_small_cluster_is_scored_against_the_large_ones():
    X = blobs(500, 2)
    X[:20] = X[:20] / 100 - 50
    model = StreamingKMeans(3, contamination="auto", random_state=0)
    assert (model.fit_predict(X)[:20] == -1).all()
    assert model.cluster_centers_.min() < -49
    assert np.array_equal(model.oddness(X[:20]), model.training_scores_[:20])


def test_the_robust_threshold_flags_little_clean_data():
    model = StreamingKMeans(contamination="auto", random_state=0)
    assert (model.fit_predict(blobs(3000, 3)) == -1).mean() < 0.005
    scores = model.oddness(blobs(3000, 3))
    expected = np.median(scores) + 3.5 * median_abs_deviation(scores, scale="normal")
    assert -model.offset_ == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_k_changes_only_when_two_checks_agree_and_centres_keep_their_order(seed):
    model = StreamingKMeans(window=200, random_state=seed).fit(blobs(200, 2))
    for groups in (4, 2, 4):
        assert len(model.partial_fit(blobs(200, groups, seed=groups)).cluster_centers_) == 2
    before = model.cluster_centers_
    assert len(model.partial_fit(blobs(200, 4)).cluster_centers_) == 4
    # Each old centre lay amid the groups that it covered, and is now on one of those.
    assert (cdist(model.cluster_centers_[:2], before).argmin(axis=1) == [0, 1]).all()


def test_centres_follow_drift_smoothly_in_bounded_memory():
    X = blobs(4000, 3) + np.linspace(0, 30, 4000, dtype=np.float32)[:, None]
    model = StreamingKMeans(random_state=0).fit(X[:300])
    size = len(pickle.dumps(model))
    for start in range(300, 4000, 10):
        before = model.cluster_centers_
        model.partial_fit(X[start : start + 10])
        assert np.abs(model.cluster_centers_ - before).max() < 0.5
    truth = [X[-300:][group::3].mean(axis=0) for group in range(3)]
    assert cdist(truth, model.cluster_centers_).min(axis=1).max() < 0.5
    assert len(model.training_scores_) == 300
    assert len(pickle.dumps(model)) < 1.1 * size


@pytest.mark.parametrize("k", [None, 3])
def test_a_stream_may_begin_with_single_equal_rows(k):
    model = StreamingKMeans(k, random_state=0)
    for row in np.concatenate([np.full((5, 6), 3, np.float32), blobs(150, 3)]):
        assert np.isfinite(model.partial_fit(row[None]).training_scores_).all()
    assert len(set(model.assign(blobs(3, 3)))) == 3


def test_after_constant_rows_only_a_different_one_is_flagged():
    model = StreamingKMeans().fit(np.full((100, 3), 4.0))
    assert model.predict([[4, 4, 4], [4, 90, 4]]).tolist() == [1, -1]


def test_the_window_is_not_the_callers_buffer():
    X = blobs(300, 3)
    model = StreamingKMeans(random_state=0).fit(X)
    X[:] = 1000
    assert model.partial_fit(blobs(1, 3)).cluster_centers_.max() < 25
