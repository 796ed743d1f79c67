"""Pool and batch strategies against their definitions, computed the slow way."""

from itertools import combinations

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.spatial.distance import cdist
from scipy.stats import gaussian_kde, spearmanr

from oddsift.strategies import batch, density, neighborhood
from oddsift.strategies.committee import Ensemble

DATA = np.random.default_rng(1).normal(size=(120, 3))
NORMAL, ANOMALIES, OPEN = range(20), [20, 21, 22], slice(23, None)


@pytest.fixture
def pool(answered):
    return answered(DATA, "top", NORMAL, ANOMALIES).pool()


@pytest.fixture
def asked(answered):
    return lambda strategy, count=6: [
        query.row for query in answered(DATA, strategy, NORMAL, ANOMALIES).ask(count)
    ]


def test_the_minimum_margin_uses_scipys_densities(pool):
    X = pool.X.astype(float)
    r = gaussian_kde(X[NORMAL].T)(X.T) / gaussian_kde(X.T)(X.T)
    utility = density.MinimumMargin(0.8).utility(pool)
    np.testing.assert_allclose(utility[OPEN], -abs(1.6 * r - 1)[OPEN], atol=1e-9)


@pytest.mark.parametrize("r", [0.01, 0.3, 0.5, 0.8, 3])
def test_the_expected_margin_is_the_mean_over_priors(r):
    mean = quad(lambda prior: -abs(2 * prior * r - 1), 0, 1, points=[min(0.5 / r, 1)])[0]
    assert density.ExpectedMinimumMargin().of_ratio(np.array(r)) == pytest.approx(mean)


def test_entropy():
    values = density.ExpectedMaximumEntropy().of_ratio(np.array([0, 0.3, 1, 2]))
    np.testing.assert_allclose(values, [0, 0.389311, -np.inf, -np.inf], atol=1e-6)


def test_minimum_loss_orders_rows_as_its_definition_does(pool):
    X = pool.X.astype(float)
    inverse = np.linalg.inv(gaussian_kde(X[NORMAL].T).covariance)
    K = np.exp(-(cdist(X, X, "mahalanobis", VI=inverse) ** 2) / 2)

    def Q(A, B):
        return (K[np.ix_(A, A)].sum() - len(A)) / len(A) / (len(A) - 1) - K[np.ix_(A, B)].mean()

    loss = [
        0.7 * Q([*NORMAL, x], ANOMALIES) + 0.3 * Q([*NORMAL], [*ANOMALIES, x])
        for x in range(23, 120)
    ]
    assert spearmanr(density.MinimumLoss(0.7).utility(pool)[OPEN], loss)[0] > 0.9999


def test_neighbourhood_utilities(pool):
    apart = cdist(pool.X, pool.X) + np.diag(np.full(120, np.inf))
    near, f = apart.argsort(axis=1)[OPEN, :5], abs(pool.scores - pool.threshold)[OPEN]
    b = (near < 20).sum(axis=1) - np.isin(near, ANOMALIES).sum(axis=1)
    utility = neighborhood.Neighborhood().utility(pool)[OPEN]
    np.testing.assert_allclose(utility, -0.5 * f - 0.5 * (0.5 + b / 10))
    gap = apart.min(axis=1)[OPEN]
    expected = -0.7 * (f - f.min()) / f.max() - 0.3 * (gap - gap.min()) / gap.max()
    utility = neighborhood.BoundaryNeighbor(random_share=0).utility(pool)[OPEN]
    np.testing.assert_allclose(utility, expected, atol=1e-9)


def test_strategies_that_reduce_to_simpler_ones(asked):
    assert asked(neighborhood.Neighborhood(eta=1)) == asked("decision-boundary")
    assert asked(neighborhood.BoundaryNeighbor(1, 0)) == asked("decision-boundary")
    assert asked(batch.GappedTopK(gap=0)) == asked("batch-top-k") == asked("top")
    assert asked(batch.Iterative("top", 1, 0, 0)) == asked("top")
    assert set(asked("batch-gapped")) < set(asked("top", 12))
    assert set(asked("batch-cluster", 3)) < set(asked("top", 30))


def test_random_outliers_come_first_and_the_rest_in_no_order(asked, pool):
    outside = np.flatnonzero(pool.open & (pool.scores > pool.threshold))
    rows = asked("random-outlier", 97)
    assert sorted(rows[: len(outside)]) == outside.tolist()
    assert rows[len(outside) :] != sorted(rows[len(outside) :])


def test_filter_similar_drops_the_lesser_of_each_closest_pair(asked, pool):
    rows, apart = asked("top", 97), cdist(pool.X, pool.X)
    while len(rows) > 6:
        rows.remove(min(combinations(rows, 2), key=lambda pair: apart[pair])[1])
    assert asked("batch-filter-similar") == rows
    assert rows[0] == asked("top")[0]


def test_filter_hierarchical_stays_in_its_shortlist(asked, pool):
    typical = 23 + np.argsort(-gaussian_kde(pool.X.T)(pool.X[OPEN].T))[:24]
    useful = typical[np.argsort(-pool.scores[typical])[:12]]
    rows = asked("batch-filter-hierarchical")
    assert rows[0] == useful[0]
    assert set(rows) < set(useful)


@pytest.mark.parametrize("distance", ["euclidean", "angle"])
def test_diversity_alone_picks_the_farthest_row(asked, pool, distance):
    first, second = asked(batch.Iterative("top", 0, 0, 1, distance), 2)
    assert second == 23 + cdist(pool.X[[first]], pool.X[OPEN]).argmax()


def test_cluster_batches_take_a_row_of_each_group(answered):
    X = np.repeat([[0.0, 0], [9, 0], [0, 9]], 10, axis=0) + DATA[:30, :2] / 10
    assert sorted(query.row // 10 for query in answered(X, "batch-cluster").ask(3)) == [0, 1, 2]


def test_the_committee_is_not_the_main_model(asked):
    assert set(asked(Ensemble("decision-boundary"))) != set(asked("decision-boundary"))
