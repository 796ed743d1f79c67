import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit
from scipy.stats import spearmanr

from benchmarks.published import answer
from oddsift import InputError, Review
from oddsift.learners import network
from oddsift.learners.glad import GLAD


def opened(data, detector="loda", learner="glad", **options):
    review = Review(detector, learner, "top", **options)
    review.ingest(data)
    return review


def test_the_network_and_its_gradient_follow_the_formula():
    rng = np.random.default_rng(0)
    X, scores = rng.normal(size=(9, 3)).astype("f4"), rng.random((9, 4)).astype("f4")
    y, q, vector = np.array([1, -1, 0, 1, 0, -1, 0, 0, 0.0]), 1.0, rng.normal(size=44).astype("f4")

    def layers(vector):
        return vector[:20].reshape(4, 5), vector[20:].reshape(6, 4)

    def relevances(vector):
        first, second = layers(vector)
        return expit(expit(X @ first[:-1] + first[-1]) @ second[:-1] + second[-1])

    def formula(vector):
        p = relevances(vector)
        totals = (p * scores).sum(axis=1)
        hinges = sum(np.maximum(0, y * (bar - totals)) for bar in (q, totals[-1]))
        squares = sum((layer[:-1] ** 2).sum() for layer in layers(vector))
        return hinges[y != 0].mean() - np.log(p * (1 - p))[:-1].mean() / 2 + 0.001 * squares

    exact, gradient = vector.astype(float), np.empty(44, "f4")
    np.testing.assert_allclose(network.relevances(vector, X, 4), relevances(exact), atol=2e-5)
    loss = network.batch_loss(vector, X, scores, y, np.arange(9), q, 0.001, gradient)
    assert loss == pytest.approx(formula(exact), abs=1e-4)
    np.testing.assert_allclose(gradient, approx_fprime(exact, formula), atol=1e-4)


def test_after_priming_all_members_are_trusted_alike(payments):
    student = opened(payments).model.student
    primed = student.primed()
    assert np.abs(primed.relevances(student.codes) - 0.5).max() < 0.05
    assert spearmanr(primed.score(student.codes), student.codes[1].mean(axis=1))[0] > 0.99


def test_false_alarms_lower_trust_in_their_own_region(payments):
    review = opened(payments)
    review.tell(dict.fromkeys(range(20, 30), "normal"))
    codes = review.model.student.codes
    responsible = codes[1][20:30].mean(axis=0).argmax()
    trust = review.pool().lesson.relevances(codes)[:, responsible]
    assert trust[30:40].mean() < min(0.5, trust[40:].mean()) - 0.05


@pytest.mark.parametrize("detector", ["loda", "iforest"])
def test_answers_lead_to_more_finds(detector, payments):
    truth = payments["label"].to_numpy()
    without = answer(opened(payments, detector, "none"), truth, 30)
    assert answer(opened(payments, detector), truth, 30) > without


def test_undo_and_reopening_are_exact_and_copies_tie(payments):
    table = payments.drop(columns="id").iloc[[*range(600), 7]]
    review, fresh = opened(table), opened(table)
    for step in {3: "anomaly"}, {22: "normal", 23: "normal"}:
        review.tell({40: "anomaly"})
        review.scores()
        review.undo()
        review.tell(step)
        fresh.tell(step)
    np.testing.assert_array_equal(review.scores(), fresh.scores())
    assert review.scores()[7] == review.scores()[600]


def test_it_follows_a_stream():
    rng, probes = np.random.default_rng(0), np.array([[3.5, 0, 0], [-3.5, 0, 0]])
    review = opened(np.vstack([rng.normal(size=(298, 3)), probes]), window=300)
    review.tell({298: "anomaly", 299: "normal"})
    review.ingest(rng.normal(size=(900, 3)))
    assert np.subtract(*review.ingest(probes)) > 0


@pytest.mark.parametrize("rows", [np.ones((2, 1)), np.ones((30, 3)), np.eye(3)])
def test_tiny_and_constant_tables_keep_finite_scores(rows):
    review = opened(rows)
    review.tell({0: "anomaly", 1: "normal"})
    assert np.isfinite(review.scores()).all()


def test_a_bad_setting_is_named():
    with pytest.raises(InputError, match="n_projections"):
        GLAD(n_projections=1)
