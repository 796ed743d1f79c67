import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from scipy.stats import norm, spearmanr
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from oddsift import Label, Review
from oddsift.learners.auto import inference, nearness
from oddsift.learners.auto.kernel import Kernel, prior
from oddsift.learners.auto.neighbors import Neighborhood
from oddsift.learners.auto.traits import Surprise, Traits
from oddsift.learners.base import take
from oddsift.memo import Recent


def hidden(rows=3000, seed=0):
    """A bunch of anomalies that is less odd than the heavy tails of the normal rows."""
    rng = np.random.default_rng(seed)
    X, y = rng.standard_t(3, (rows, 6)), rng.random(rows) < 0.03
    X[y] = rng.normal((2.5, -2.5, 2.5, 0, 0, 0), 0.5, (y.sum(), 6))
    return X, y


def opened(X, **options):
    review = Review(**options)
    review.ingest(X)
    return review


def said(rows, answers):
    return {int(row): Label.ANOMALY if answers[row] else Label.NORMAL for row in rows}


def asked(review, answers, count):
    for _ in range(count):
        review.tell(said([review.ask()[0].row], answers))
    return list(review.labels)


@pytest.mark.parametrize("detector", ["auto", "iforest"])
def test_it_finds_what_the_detector_buries(detector):
    X, y = hidden()
    assert y[asked(opened(X, detector=detector), y, 80)].sum() >= 45
    assert y[asked(opened(X, detector=detector, learner="none"), y, 80)].sum() <= 20


def test_it_recovers_from_wrong_answers():
    X, y = hidden()
    answers = y ^ (np.random.default_rng(1).random(len(y)) < 0.1)
    assert y[asked(opened(X), answers, 80)].sum() >= 40


@pytest.mark.parametrize("detector", ["auto", "iforest", "lof"])
def test_it_sets_out_from_the_chosen_detector(detector):
    review = opened(hidden()[0], detector=detector)
    before = review.scores()
    assert spearmanr(prior(review.model.student.codes.surprise), before).statistic > 1 - 1e-12
    top = review.ranking.top(300)
    review.tell({review.ask()[0]: "normal"})
    assert np.isin(review.ranking.top(300), top).mean() > 0.6


@given(arrays(np.float64, st.integers(2, 50), elements=st.integers(-20, 20)))
def test_surprise_rises_strictly_also_past_the_scores_seen(scores):
    assert (np.diff(Surprise(scores)(np.linspace(-100, 100, 801))) > 0).all()


def test_undo_and_reopening_are_exact_whatever_was_cached():
    X, y = hidden(6000)
    memo = Recent(8)
    review = opened(X, memo=memo)
    rows = asked(review, y, 30)
    scores = review.scores()
    asked(review, ~y, 8)
    for _ in range(8):
        review.undo()
    np.testing.assert_array_equal(review.scores(), scores)
    for fresh in opened(X), opened(X, memo=memo):
        for row in rows:
            fresh.tell(said([row], y))
        np.testing.assert_array_equal(fresh.scores(), scores)


def test_a_bulk_of_labels_teaches_and_can_be_corrected():
    X, y = hidden(8000)
    review = opened(X)
    # Sorted by label, as imported files often are.
    review.tell(said(np.argsort(y[:5000], kind="stable"), y))
    before = review.scores()
    assert roc_auc_score(y[5000:], before[5000:]) > 0.995
    row = int(y.argmax())
    review.tell({row: "normal"})
    assert review.scores()[row] < before[row]
    fresh = opened(X)
    fresh.history = review.history
    np.testing.assert_array_equal(fresh.scores(), review.scores())


def test_rows_from_outside_score_as_they_would_inside():
    X, y = hidden(1000)
    review = opened(X)
    asked(review, y, 20)
    outside = review.model.judge(review.history)(review.held.X[::-1].copy())[::-1]
    np.testing.assert_allclose(outside, review.scores(), atol=0.02)


def test_it_learns_on_a_stream_and_against_a_clean_table():
    X, y = hidden(4000)
    answers = said([*np.flatnonzero(y)[:5], *np.flatnonzero(~y)[:20]], y)
    stream, checked = Review(window=1000), Review()
    checked.fit_on(hidden(2000, 1)[0][~hidden(2000, 1)[1]])
    for review in stream, checked:
        review.ingest(X[:1000])
        review.tell(answers)
        assert roc_auc_score(y[1000:], review.ingest(X[1000:])) > 0.99


@pytest.mark.parametrize("detector", ["auto", "iforest"])
@pytest.mark.parametrize(("seed", "width"), list(enumerate([8, 8, 8, 8, 40, 100])))
def test_a_few_old_answers_tell_equally_odd_rows_apart_by_their_column(detector, seed, width):
    rng, review = np.random.default_rng(seed), Review(detector, window=1000, random_state=seed)
    X, new = rng.normal(size=(1000, width)), rng.normal(size=(2, width))
    X[:3, 0] = X[3:6, 1] = new[0, 0] = new[1, 1] = 7
    review.ingest(X)
    review.tell(said(range(6), np.arange(6) >= 3))
    review.ingest(rng.normal(size=(3000, width)))
    review.learn(now=True)
    # The last two are typical in every other column, unlike any answered row.
    review.ingest(np.vstack([new, 7 * np.eye(2, width)]), learn=False)
    ranks = review.ranking.ranks[-4:]
    assert ranks[1::2].max() <= 5
    assert ranks[::2].min() > 100


@pytest.mark.parametrize("rows", [11, 200, 3000])
def test_neighbours_match_scikit_learns_and_closely_so_for_odd_rows(rows):
    X = np.random.default_rng(0).standard_t(4, (rows, 8)).astype(np.float32)
    exact = NearestNeighbors(n_neighbors=10).fit(X).kneighbors()[0]
    errors = Neighborhood(X, rows)(X)[1] / exact[:, :2].mean(axis=1) - 1
    assert -0.005 < errors.min() <= np.median(errors) < 0.005
    assert np.mean(errors[exact[:, 1] >= np.quantile(exact[:, 1], 0.97)] < 0.005) > 0.9


def test_a_stream_reads_each_new_row_once(monkeypatch):
    X, y = hidden(1400)
    review = Review(window=1000)
    review.ingest(X[:1000])
    review.learn(now=True)
    review.tell(said(range(20), y))
    student, counts = review.model.student, []
    read = student.read
    monkeypatch.setattr(student, "read", lambda X, s: counts.append(len(X)) or read(X, s))
    arrived = []
    for start in range(1000, 1400, 50):
        arrived += [*review.ingest(X[start : start + 50], learn=False)]
        if start % 150 == 0:
            np.testing.assert_allclose(review.scores()[-len(arrived) :], arrived, atol=1e-5)
    assert sum(counts) == 400


@settings(max_examples=40)
@given(
    arrays(
        np.float64,
        st.tuples(st.integers(2, 30), st.integers(1, 70)),
        elements=st.floats(-1e30, 1e30) | st.integers(0, 2),
    )
)
def test_any_table_keeps_finite_scores_that_copies_share(X):
    review = opened(np.vstack([X, X[:1]]))
    review.tell({0: "anomaly", 1: "normal"})
    scores = review.scores()
    assert np.isfinite(scores).all()
    assert scores[0] == pytest.approx(scores[-1], abs=0.02)


def test_the_quick_mean_is_the_prior_plus_the_weighted_kernel():
    student = opened(hidden(500)[0]).model.student
    kernel, rows = Kernel(student.reader), Traits(*take(student.codes, slice(200)))
    relevance = kernel.relevance(Traits(*take(rows, np.argsort(rows.surprise)[-3:])))
    matrix = kernel.among(rows, relevance)
    weights = np.random.default_rng(0).integers(-4, 5, 200) / 16
    np.testing.assert_allclose(matrix, matrix.T, atol=0.02)
    np.testing.assert_allclose(
        kernel.mean(rows, relevance, weights)(rows),
        prior(rows.surprise) + weights @ matrix,
        atol=0.02,
    )


def test_nearness_matches_its_formula():
    rng = np.random.default_rng(0)
    places, radii = rng.random((300, 2, 8), np.float32), rng.random((300, 2), np.float32) + 0.1
    expected = 0
    for view, (share, width) in enumerate(zip(nearness.SHARES, nearness.WIDTHS, strict=True)):
        lengths = width * np.add.outer(radii[:, view] ** 2, radii[:, view] ** 2)
        squares = cdist(places[:, view], places[:, view], "sqeuclidean")
        alike = 2 * width * np.outer(radii[:, view], radii[:, view]) / lengths
        expected += share * alike**2 * (1 + squares / lengths) ** -2
    np.testing.assert_allclose(
        nearness.nearness(places, radii), nearness.FULL * expected, atol=0.51
    )


def test_the_weights_solve_the_mean_field_equations():
    rng = np.random.default_rng(0)
    features, means = rng.normal(size=(60, 8)), rng.normal(size=60)
    matrix = (features @ features.T + 4 * np.eye(60)).astype(np.float32)
    signs = np.sign(features[:, 0]).astype(np.int8)
    weights, left_out = inference.solve(matrix, means, signs)
    others = matrix - np.diag(matrix.diagonal())
    np.testing.assert_allclose(left_out, means + others @ weights, atol=1e-4)

    def log_likelihood(scores):
        slips = np.where(signs > 0, inference.FALSE_ANOMALY, inference.FALSE_NORMAL)
        spreads = np.sqrt(1 + matrix.diagonal())
        return np.log(slips + norm.cdf(signs * scores / spreads))

    slopes = (log_likelihood(left_out + 1e-4) - log_likelihood(left_out - 1e-4)) / 2e-4
    np.testing.assert_allclose(weights, slopes, atol=2e-3)
