import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import neighbors

from oddsift.detectors import LocalOutlierFactor, NeighborIndex

KINDS = {
    "plain": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "ties": lambda X: (2 * X).round(),
    "huge": lambda X: X * 1e100,
    "tiny": lambda X: X * 1e-22,
    "finer than float32": lambda X: X * 1e-2 + 1e6 * (X[:, :1] > 0) - 1e6 * (X[:, -1:] > 1),
    "correlated": lambda X: X.cumsum(axis=1),
    "heavy tails": lambda X: X**9,
}


@pytest.mark.parametrize("kind", KINDS)
@settings(derandomize=True, deadline=None, max_examples=12)
@given(
    rows=st.sampled_from([2, 63, 64, 65, 500, 2100]),
    columns=st.sampled_from([1, 3, 13, 32, 100]),
    k=st.integers(1, 80),
)
def test_the_search_equals_brute_force(kind, rows, columns, k):
    X = KINDS[kind](np.random.default_rng(k).standard_normal((rows + 70, columns)))
    X, new, k = X[:rows], X[rows:], min(k, rows - 1)
    index = NeighborIndex(X)
    own = cdist(X, X)
    np.fill_diagonal(own, np.inf)
    for (distances, found), truth in (
        (index.among_themselves(k), own),
        (index.query(new, k), cdist(new, X)),
    ):
        np.testing.assert_allclose(distances, np.sort(truth)[:, :k], rtol=1e-12)
        np.testing.assert_allclose(np.take_along_axis(truth, found, 1), distances, rtol=1e-12)
        assert np.diff(np.sort(found)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_comparing_all_pairs_gives_what_the_tree_gives(kind, monkeypatch):
    X = KINDS[kind](np.random.default_rng(0).standard_normal((1300, 21)))
    X[:40] = X[0]
    index, answers = NeighborIndex(X), []
    for dense in (False, True):
        monkeypatch.setattr(index, "_prunes_badly", lambda k, dense=dense: dense)
        answers.append(index.among_themselves(7))
    assert np.array_equal(answers[0][0], answers[1][0])
    assert np.array_equal(answers[0][1][40:], answers[1][1][40:])


def test_of_rows_equally_far_the_earlier_wins():
    X = np.random.default_rng(0).permutation(np.indices((20, 20)).reshape(2, -1).T).astype(float)
    expected = cdist(X, X).argsort(kind="stable")[:, 1:7]
    assert np.array_equal(NeighborIndex(X).among_themselves(6)[1], expected)


def test_the_search_refuses_what_it_cannot_answer():
    index = NeighborIndex(np.eye(3))
    with pytest.raises(ValueError, match="between 1 and 2"):
        index.among_themselves(3)
    with pytest.raises(ValueError, match="3 columns"):
        index.query(np.eye(2), 1)


@pytest.mark.parametrize("shape", [(10, 2), (900, 3), (2500, 70)])
@pytest.mark.parametrize("copies", [1, 3])
def test_scores_equal_scikit_learns(shape, copies):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=shape), rng.normal(size=(50, shape[1]))
    X = np.concatenate([X, *[X[::3]] * (copies - 1)])
    ours = LocalOutlierFactor(novelty=True).fit(X)
    theirs = neighbors.LocalOutlierFactor(20 if len(X) > 21 else len(X) // 2, novelty=True).fit(X)
    assert ours.negative_outlier_factor_ == pytest.approx(theirs.negative_outlier_factor_)
    assert ours.decision_function(new) == pytest.approx(theirs.decision_function(new), abs=1e-6)


def test_repeated_rows_do_not_blow_up_their_neighbours():
    X = np.concatenate([np.full(30, 5.0), np.linspace(5.01, 6, 40), [50]])[:, None]
    model = LocalOutlierFactor().fit(X)
    scores = model.training_scores_
    assert scores[-1] > 20 * scores[:-1].max()
    assert scores[:30] == pytest.approx(1)
    assert model.n_repeats_ == 29


def test_a_sampled_fit_scores_every_row():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    X[::500] += 12 * np.concatenate([np.eye(4), -np.eye(4)[:2]])
    X = np.concatenate([X, X[1:100]])
    model = LocalOutlierFactor(max_samples=1000).fit(X)
    assert model.n_samples_fit_ == 1000
    assert set(model.training_scores_.argsort()[-6:]) == set(range(0, 3000, 500))
    assert np.array_equal(model.training_scores_[1:100], model.training_scores_[3000:])


def test_novelty_decides_which_methods_exist():
    for name in ("predict", "score_samples", "decision_function", "fit_predict"):
        assert hasattr(LocalOutlierFactor(), name) == (name == "fit_predict")
        assert hasattr(LocalOutlierFactor(novelty=True), name) == (name != "fit_predict")
