import numpy as np
import pytest
from scipy.stats import kstest
from sklearn import ensemble
from sklearn.datasets import load_wine

from oddsift.detectors import IsolationForest


@pytest.mark.parametrize("options", [{}, {"max_samples": 0.3}, {"max_features": 2}], ids=str)
def test_scores_converge_to_scikit_learns(options):
    X = np.column_stack([load_wine().data[:, :5].round(), np.ones(178)])
    ours = IsolationForest(n_estimators=5000, random_state=0, **options).fit(X)
    theirs = ensemble.IsolationForest(n_estimators=600, random_state=0, **options).fit(X)
    assert np.abs(ours.score_samples(X) - theirs.score_samples(X)).mean() < 0.006


def test_splits_are_uniform_over_varying_columns_and_their_range():
    X = np.random.default_rng(0).exponential(size=(50, 4))
    X[:, 1] = 7
    trees = IsolationForest(n_estimators=3000, random_state=0).fit(X).trees_
    columns, cuts = trees.columns[:, 1], trees.cuts[:, 1]
    assert np.bincount(columns) == pytest.approx([1000, 0, 1000, 1000], rel=0.1)
    places = (cuts - X.min(axis=0)[columns]) / np.ptp(X, axis=0)[columns]
    assert kstest(places, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    ("rows", "columns", "dtype"),
    [
        (2, 1, np.uint8),
        (20, 3, np.uint8),
        (256, 5, np.uint8),
        (130, 600, np.uint8),
        (900, 3, np.uint16),
    ],
)
def test_leaves_follow_the_documented_arrays(rows, columns, dtype):
    X = np.random.default_rng(0).standard_normal((rows, columns), dtype=np.float32)
    forest = IsolationForest(n_estimators=9, max_samples=1.0, random_state=0).fit(X)
    leaves, trees = forest.leaves(X), forest.trees_
    slots = trees.cuts.shape[1]
    assert leaves.dtype == dtype
    assert leaves.flags.c_contiguous
    for tree in range(9):
        nodes, depths = np.ones(rows, int), np.zeros(rows, int)
        while nodes[0] < slots:
            cuts = trees.cuts[tree, nodes]
            depths += np.isfinite(cuts)
            nodes = 2 * nodes + (X[np.arange(rows), trees.columns[tree, nodes]] > cuts)
        assert np.array_equal(leaves[:, tree], nodes - slots)
        assert np.array_equal(forest.leaf_depths_[tree, leaves[:, tree]], depths)
        assert np.array_equal(trees.counts[tree], np.bincount(leaves[:, tree], minlength=slots))
    assert np.array_equal(forest.leaf_depths_ > 0, trees.counts > 0)


@pytest.mark.parametrize(("bootstrap", "share"), [(False, 0.5), (True, 1 - 0.9**5)])
def test_every_row_is_sampled_equally_often(bootstrap, share):
    for row in (0, 9):
        X = np.eye(10)[:, [row]]
        forest = IsolationForest(
            n_estimators=4000, max_samples=5, bootstrap=bootstrap, random_state=0
        )
        split = np.isfinite(forest.fit(X).trees_.cuts[:, 1])
        assert split.mean() == pytest.approx(share, abs=0.03)
