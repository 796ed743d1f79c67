import numpy as np
import pandas as pd
import pytest
from oddsift.detectors.landmarks import as_landmarks, measure
from oddsift.detectors.whitening import Whitening
from scipy.spatial.distance import cdist
from scipy.stats import norm, rankdata
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from oddsift import Review
from oddsift.detectors import Committee


def table(rows, columns, shape):
    rng = np.random.default_rng(rows + columns)
    X = getattr(rng, shape)(size=(rows, columns)) ** (0.5 if shape == "lognormal" else 1)
    X[:, 1] = X[:, 0] + 0.07 * X[:, 0].std() * rng.normal(size=rows)
    frame = pd.DataFrame(X).add_prefix("x")
    frame["shop"] = rng.choice(list("abc"), rows, p=[0.6, 0.3, 0.1])
    frame["day"] = rng.choice(list("mtwhfsu"), rows)
    return frame


@pytest.mark.parametrize("shape", ["normal", "lognormal", "uniform"])
@pytest.mark.parametrize(("rows", "columns"), [(300, 3), (300, 20), (4000, 10)])
@pytest.mark.parametrize("fault", ["wild value", "one-off category", "broken correlation"])
def test_what_a_person_would_spot_comes_first(fault, rows, columns, shape):
    frame = table(rows, columns, shape)
    if fault == "wild value":
        frame.loc[7, "x2"] = frame.x2.max() + 8 * frame.x2.std()
    elif fault == "one-off category":
        frame.loc[7, "shop"] = "z"
    else:
        frame.loc[7, ["x0", "x1"]] = frame.x0.quantile([0.1, 0.9]).to_numpy()
    assert Review("auto").ingest(frame).argmax() == 7


def test_a_tight_bunch_of_anomalies_does_not_hide_itself():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(4, 0.05, (100, 5)), rng.normal(size=(1900, 5))])
    assert roc_auc_score(np.arange(2000) < 100, Committee().fit(X).training_scores_) > 0.999


def test_units_of_columns_do_not_matter():
    X = np.random.default_rng(0).gamma(2, size=(500, 4))
    plain, scaled = (
        Committee(random_state=0).fit(rows).training_scores_
        for rows in (X, X * [1e-9, 1, 64, 1e12] + [0, 1e6, -3, 0])
    )
    np.testing.assert_allclose(scaled, plain, rtol=1e-3)


def test_views_are_what_their_names_say():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 3)) @ [[1, 0.9, 0], [0, 0.4, 0.5], [0, 0, 1]]
    whitened = Committee(random_state=0).fit(X).views(X)[2]
    # Not exactly 0: the oddest rows hardly count in the fit.
    assert np.corrcoef(X.T)[0, 1] > 0.9
    np.testing.assert_allclose(np.corrcoef(whitened.T), np.eye(3), atol=0.25)
    X = np.exp(X)
    ranked = Committee(random_state=0).fit(X).views(X)[1]
    assert np.abs(ranked - norm.ppf((rankdata(X, axis=0) - 0.5) / len(X))).mean() < 0.01


@pytest.mark.parametrize("columns", [1, 5, 33, 64])
def test_whitening_leaves_the_same_variance_in_every_direction(columns):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(999, columns)) @ (3 * np.eye(columns) + rng.random((columns, 1)))
    rows = rows.astype(np.float32)
    whitening = Whitening.of(rows / np.sqrt(999), 999)
    whitening.apply(rows)
    covariance = rows.T @ rows / 999 / whitening.deviation**2
    np.testing.assert_allclose(covariance, np.eye(columns), atol=1e-3)


@pytest.mark.parametrize("columns", [7, 600])
def test_distances_match_scipy(columns):
    rows = np.random.default_rng(0).standard_normal((1, 201, columns), dtype=np.float32)
    found = np.empty((201, 4), np.float32)
    measure(rows, as_landmarks(rows[:, :96]), found)
    distances = cdist(rows[0], rows[0, :96])
    np.fill_diagonal(distances, np.inf)
    nearest = np.sort(distances.reshape(201, 3, 32).min(axis=1))
    lengths = [np.linalg.norm(rows[0], order, axis=1) for order in (2, np.inf)]
    expected = [nearest.mean(axis=1), nearest[:, :3].mean(axis=1), *lengths]
    np.testing.assert_allclose(found.T, expected, rtol=1e-5)


@pytest.mark.parametrize("shape", [(30, 100), (400, 300)])
def test_wide_tables(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    X += 0.1 * rng.normal(size=shape)
    X[7] = rng.permutation(X[7] / X[7].std() * X.std())
    model = Committee(random_state=0).fit(X)
    assert model.training_scores_.argmax() == 7
    np.testing.assert_array_equal(model.opinions(X), model.training_opinions_)


def test_the_threads_of_blas_do_not_change_a_wide_tables_scores():
    X, scores = np.random.default_rng(0).standard_normal((1500, 400), dtype=np.float32), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            scores.append(Committee(random_state=0).fit(X).training_scores_)
    np.testing.assert_array_equal(*scores)


def test_a_change_in_a_constant_column_stands_out():
    X = np.random.default_rng(0).normal(size=(500, 6))
    X[:, 2] = 5
    model = Committee(random_state=0).fit(X)
    assert model.oddness([[0, 0, 6, 0, 0, 0]])[0] > model.training_scores_.max()


@pytest.mark.parametrize("share", [0.03, 0.1, 0.25])
def test_a_mostly_zero_column_does_not_hide_a_broken_correlation(share):
    rng = np.random.default_rng(5)
    weight = rng.lognormal(2, 0.5, 1500)
    refund = np.where(rng.random(1500) < share, rng.gamma(2, 10, 1500), 0)
    X = np.column_stack([weight, 3 * weight + rng.normal(size=1500), refund])
    X[7] = 4.5, 38, 0
    assert 7 in np.argsort(-Committee(random_state=0).fit(X).training_scores_)[:3]
