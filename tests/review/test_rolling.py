import gc

import numpy as np
import pytest

from oddsift import Review
from oddsift.detectors import DETECTORS, RollingDetector
from oddsift.learners.base import Ground

ROLLING = [name for name, make in DETECTORS.items() if issubclass(make, RollingDetector)]


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, 5))


def taught(detector):
    """A stream with a full window, just after a fit, and two answers."""
    review = Review(detector, "aad", "top", window=512)
    for seed, rows in enumerate([300, 150, 225, 256]):
        review.ingest(noise(rows, seed))
    first, second = review.ask(2)
    review.tell({first: "normal", second: "anomaly"})
    return review


@pytest.mark.parametrize("detector", ["iforest", "loda", "hstrees", "rsforest"])
def test_without_drift_the_weights_stay(detector):
    review = taught(detector)
    before = review.pool()
    review.ingest(noise(1024, 9))
    review.learn(now=True)
    assert review.model.ground is not before.ground
    assert review.drifts == []
    np.testing.assert_allclose(review.pool().lesson.w, before.lesson.w)


def test_bags_learn_the_answers_again_at_each_fit():
    review = Review("knn", "aad", window=300)
    rows = noise(300, 1)
    rows[-2:, 0] = 8, -8
    review.ingest(rows)
    review.tell({298: "anomaly", 299: "normal"})
    review.ingest(noise(600, 2))
    high, low = review.ingest(rows[-2:])
    assert high > low


def test_after_drift_surviving_leaves_keep_their_ratios_and_new_ones_start_uniform():
    review = taught("iforest")
    old = review.pool().lesson
    review.ingest(noise(512, 9) + 0.9)
    assert review.drifts == [review.rows[-1]]
    forest, members = review.model.ground.detector, review.model.student.members
    assert 10 <= len(forest.replaced_) < 100
    w = members.inherit(old.bequest(), forest.replaced_)
    new = np.isin(np.arange(100), forest.replaced_)[:, None]
    used, laid_out = forest.leaf_depths_ > 0, members.laid_out(w)
    (fresh,) = np.unique(laid_out[used & new])
    np.testing.assert_allclose(
        laid_out[used & ~new], old.bequest()[used & ~new] * fresh * np.sqrt(used.sum())
    )
    assert np.linalg.norm(w) == pytest.approx(1)
    # The answers are then learnt again from there.
    assert not np.allclose(review.pool().lesson.w, w)


@pytest.mark.parametrize("detector", ["iforest", *ROLLING])
def test_rolling_leaves_the_earlier_model_alone_and_scores_every_row(detector):
    review = taught(detector)
    earlier, probes = review.model.ground.detector, noise(20, 8).astype(np.float32)
    scores = earlier.oddness(probes)
    review.ingest(noise(700, 9) + 1)
    np.testing.assert_array_equal(earlier.oddness(probes), scores)
    assert np.isfinite(review.scores()).sum() == 512


def test_undo_reaches_back_past_a_fit_whatever_was_looked_at_between():
    review, other = taught("iforest"), taught("iforest")
    for one in review, other:
        one.tell({one.ask()[0]: "normal"})
        one.tell({one.ask()[0]: "anomaly"})
        one.ingest(noise(512, 9) + 1)
    history, before = review.history, review.scores()
    for one in review, other:
        one.undo()
    review.history = history.first(1)
    review.scores()
    review.undo()
    np.testing.assert_array_equal(review.scores(), review.held.scores)
    review.history = other.history
    np.testing.assert_array_equal(review.scores(), other.scores())
    review.history = history
    np.testing.assert_array_equal(review.scores(), before)


def test_a_change_of_scale_is_a_drift_for_any_detector():
    review = taught("lof")
    review.ingest(noise(256, 9) + 100)
    assert review.drifts == [review.rows[-1]]


def test_old_fits_are_let_go():
    def grounds():
        gc.collect()
        return sum(type(thing) is Ground for thing in gc.get_objects())

    review = taught("kmeans")
    review.ingest(noise(512, 8))
    before = grounds()
    review.ingest(noise(2048, 9))
    assert grounds() <= before
