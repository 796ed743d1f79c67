import numpy as np
import pytest
from sklearn.decomposition import PCA

from oddsift.review.projection import EDGE, Projection


def blobs(rows, seed=0):
    rng = np.random.default_rng(seed)
    angles = rng.integers(3, size=rows) * 2 * np.pi / 3
    # The two main directions have equal variance, where a fresh PCA would spin and mirror.
    centres = 2 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles, 0 * angles])
    return (centres + rng.normal(0, 0.2, (rows, 4))).astype(np.float32), angles


def test_the_map_is_the_principal_plane():
    X = (np.random.default_rng(0).normal(size=(2000, 5)) * [1, 0.6, 0.3, 0.2, 0.1]).astype("f4")
    projection, pca = Projection(X, seed=0), PCA(2).fit(X)
    assert projection.variance_shown == pytest.approx(pca.explained_variance_ratio_.sum(), 1e-3)
    for ours, theirs in zip(projection.points.T, pca.transform(X).T, strict=True):
        assert abs(np.corrcoef(ours, theirs)[0, 1]) > 0.999


def test_one_extreme_value_does_not_squash_the_map():
    X, _ = blobs(500)
    X[0, 0] = 1e9
    points = Projection(X, seed=0).points
    assert np.abs(points).max() <= EDGE
    assert points[1:].std(axis=0).min() > 0.3


def test_a_sliding_map_never_jumps_and_clusters_keep_their_colours():
    X, angles = blobs(2000)
    projection = Projection(X[:300], seed=0)
    colours = set(zip(angles[:300], projection.colours, strict=True))
    for start in range(5, 1700, 5):
        before = projection.points[5:]
        projection.follow(X[start : start + 300], range(start, start + 300), rescaled=False)
        assert np.abs(projection.points[:-5] - before).max() < 0.05
        colours |= set(zip(angles[start : start + 300], projection.colours, strict=True))
    assert len(colours) == 3


def test_a_single_column_is_spread_out_to_be_seen():
    projection = Projection(np.linspace(-2, 2, 50, dtype=np.float32)[:, None], seed=0)
    assert projection.flat
    assert np.ptp(projection.drawn(np.arange(50)), axis=0).min() > 1
