from functools import partial

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn import neighbors
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from benchmarks import peers
from benchmarks.common import suite
from oddsift.detectors import (
    LODA,
    DriftTest,
    FeatureBagging,
    HalfSpaceTrees,
    IsolationForest,
    RollingForest,
    RSForest,
)

COUNTING = [LODA, HalfSpaceTrees, RSForest]


def noise(rows, columns=5, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def projected(model, X):
    centre, columns, weights = model.projections_
    return ((X - centre)[:, columns] * weights).sum(axis=2).T


@pytest.mark.parametrize(("columns", "mixed"), [(1, 1), (2, 2), (9, 3), (10, 4), (100, 10)])
def test_loda_projections_are_sparse_unit_vectors_on_standardised_columns(columns, mixed):
    X = noise(50, columns) * np.arange(1, columns + 1)
    _, taken, weights = LODA(random_state=0).fit(X).projections_
    assert {len(set(row)) for row in taken.tolist()} == {mixed}
    np.testing.assert_allclose(np.linalg.norm(weights * X.std(axis=0)[taken], axis=1), 1)


@pytest.mark.parametrize("bins", [None, 7])
def test_loda_scores_are_those_of_numpys_histograms(bins):
    X = noise(700) ** 3
    model, densities = LODA(n_projections=20, n_bins=bins, random_state=0).fit(X), []
    for values, size in zip(projected(model, X), model.n_bins_, strict=True):
        density, edges = np.histogram(values, size, density=True)
        densities.append(density[np.digitize(values, edges[1:-1])])
    np.testing.assert_allclose(model.oddness(X), -np.log(densities).mean(axis=0))


def test_loda_tells_a_far_row_among_very_few():
    scores = LODA(random_state=0).fit([[10], [11], [12], [11.5], [900]]).training_scores_
    assert scores[4] > scores[:4].max()


def test_loda_bins_maximise_the_penalised_likelihood():
    X = noise(900)
    model = LODA(n_projections=10, random_state=0).fit(X)

    def fit(values, size):
        counts = np.histogram(values, size)[0].clip(1e-300)
        return counts @ np.log(counts * size / 900) - size - np.log(size) ** 2.5

    sizes = [size for size in range(2, 133) if 720 % size == 0]
    best = [max(sizes, key=lambda size: fit(values, size)) for values in projected(model, X)]
    assert model.n_bins_.tolist() == best


@pytest.mark.parametrize("make", [HalfSpaceTrees, RSForest])
def test_space_trees_score_volume_over_mass(make):
    X = noise(400, 2).astype(np.float32)
    model = make(n_estimators=3, random_state=0).fit(X)
    rng = model._rng = np.random.default_rng(0)
    centres, reaches = (np.broadcast_to(side, (3, 2)) for side in model._box(X))
    for row in rng.choice(400, 20):
        scores = []
        for columns, cuts, centre, reach in zip(*model.trees_[:2], centres, reaches, strict=True):
            box, inside, node = np.array([centre + reach, centre - reach]), np.ones(400, bool), 1
            while node < 256 and inside.sum() > 4:
                column, cut = columns[node], cuts[node]
                right = int(X[row, column] > cut)
                box[right, column], node = cut, 2 * node + right
                inside &= (X[:, column] > cut) == right
            scores.append(np.log(np.prod((box[0] - box[1]) / reach / 2) / inside.mean()))
        assert model.oddness(X[[row]])[0] == pytest.approx(np.mean(scores), abs=1e-3)


# The counted rows also set the ends of LODA's histograms, which still flatters a few hundred.
@pytest.mark.parametrize(("make", "rows"), [(LODA, 2000), (HalfSpaceTrees, 300), (RSForest, 300)])
def test_new_rows_pass_a_cut_off_as_often_as_the_counted_ones(make, rows):
    rates = []
    for seed in range(8):
        model = make(random_state=seed).fit(noise(rows, seed=seed))
        cut_off = np.quantile(model.training_scores_, 0.95)
        rates.append(np.mean(model.oddness(noise(2000, seed=99)) > cut_off))
    assert np.mean(rates) == pytest.approx(0.05, abs=0.015)


def test_bagging_is_the_mean_of_scikit_learns_lof_on_subsets():
    X, new = noise(300, 8), noise(20, 8, seed=1)
    model = FeatureBagging(random_state=0).fit(X)
    assert {len(columns) for columns in model.estimators_features_} <= {4, 5, 6, 7}
    fitted, later = [], []
    for columns in model.estimators_features_:
        lof = neighbors.LocalOutlierFactor(novelty=True).fit(X[:, columns])
        fitted.append(-lof.negative_outlier_factor_)
        later.append(-lof.score_samples(new[:, columns]))
    np.testing.assert_allclose(model.training_scores_, np.mean(fitted, axis=0))
    np.testing.assert_allclose(model.oddness(new), np.mean(later, axis=0))


def test_bagging_on_a_sample_scores_every_row_and_copies_alike():
    X = np.tile(np.vstack([noise(400), [[9] * 5]]), (2, 1))
    scores = FeatureBagging(max_samples=200, random_state=0).fit(X).training_scores_
    assert scores.argmax() == 400
    np.testing.assert_array_equal(scores[:401], scores[401:])


@pytest.mark.parametrize("make", COUNTING)
def test_rolling_keeps_the_members_and_forgets_old_rows(make):
    model = make(window=300, random_state=0).fit(noise(300))
    crowd = np.full((1, 5), 1.5) + noise(100, seed=1) / 10
    before = model.oddness(crowd).mean()
    assert model.partial_fit(crowd).oddness(crowd).mean() < before - 1
    model.partial_fit(noise(300))
    assert len(model.replaced_) == 0
    assert model.oddness(crowd).mean() == pytest.approx(before)


@pytest.mark.parametrize("make", [*COUNTING, RollingForest])
@pytest.mark.parametrize("shift", [0, 50])
def test_a_stream_from_one_row_or_to_a_far_place_still_finds_an_outlier(make, shift):
    model = make(window=200, random_state=0)
    for row in noise(40):
        model.partial_fit(row[None])
    for seed in range(1, 9):
        model.partial_fit(noise(100, seed=seed) + shift * (seed > 3))
    assert len(model.training_scores_) == 200
    assert model.oddness([[shift + 4] * 5])[0] > np.quantile(model.training_scores_, 0.99)


@pytest.mark.parametrize("make", [*COUNTING, FeatureBagging])
def test_after_constant_rows_only_a_different_one_is_flagged(make):
    model = make(random_state=0).fit(np.full((100, 3), 4.0))
    assert model.predict([[4, 4, 4], [4, 90, 4]]).tolist() == [1, -1]


def test_trees_are_marked_by_their_kl_divergence():
    old, new = noise(512), noise(512, seed=1) + 0.6
    forest = IsolationForest(random_state=0).fit(old)
    test = DriftTest(forest, old)
    p, q = (
        np.array([np.bincount(tree, minlength=256) + 1e-16 / 512 for tree in forest.leaves(X).T])
        for X in (old, new)
    )
    expected = np.flatnonzero(entropy(p, q, axis=1) > test.threshold)
    assert 0 < len(expected) < 100
    np.testing.assert_array_equal(test.marked(new), expected)


@pytest.mark.parametrize("window", [100, 300, 512, 2048])
def test_steady_rows_rarely_drift_and_a_shift_of_one_sigma_does(window):
    forest = RollingForest(window=window, random_state=0).fit(noise(window))
    steady = [forest.partial_fit(noise(window // 2, seed=s)).drifted_ for s in range(1, 41)]
    assert sum(steady) <= 2
    before = forest.trees_.cuts.copy()
    assert any(forest.partial_fit(noise(window // 2, seed=s) + 1).drifted_ for s in (50, 51))
    changed = np.flatnonzero((forest.trees_.cuts != before).any(axis=1))
    np.testing.assert_array_equal(changed, forest.replaced_)


def test_the_rolling_forest_fits_as_a_plain_one():
    check_estimator(RollingForest(), on_skip=None)
    plain, rolling = (
        make(random_state=0).fit(noise(600)) for make in (IsolationForest, RollingForest)
    )
    np.testing.assert_array_equal(plain.training_scores_, rolling.training_scores_)


@pytest.mark.parametrize(
    ("make", "peer", "package"),
    [
        (partial(LODA, n_bins=10), peers.pyod_loda, "pyod"),
        (HalfSpaceTrees, peers.river_half_space_trees, "river"),
    ],
)
def test_roc_auc_is_no_worse_than_the_references(make, peer, package, shared_data):
    pytest.importorskip(package)
    sets = [
        (scale(X), y) for name, X, y in suite(shared_data, 1000) if name in ("cardio", "vowels")
    ]
    gains = [
        roc_auc_score(y, make(random_state=seed).fit(X).training_scores_)
        - roc_auc_score(y, peer(X, seed))
        for X, y in sets
        for seed in range(3)
    ]
    assert np.mean(gains) > -0.03
