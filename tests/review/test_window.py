import numpy as np
import pytest

from oddsift import Label, Review
from oddsift.catalog import CATALOG


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, 3))


@pytest.mark.parametrize("detector", list(CATALOG["detector"]))
def test_rows_warm_up_and_are_then_scored_before_they_are_learnt(detector):
    review = Review(detector, window=300)
    assert np.isnan(review.ingest(noise(1))).all()
    assert review.ask() == []
    assert not review.flagged().any()
    ordinary = review.ingest(noise(499, 1))
    assert np.isfinite(ordinary[299:]).all()
    # Learnt first, 100 equal rows would pass for a cluster of their own.
    burst = review.ingest(np.full((100, 3), 12.0))
    assert burst.min() > np.nanquantile(ordinary, 0.98)
    assert review.rows == range(300, 600)
    assert len(review.scores()) == 300


def test_a_row_can_be_answered_after_it_has_left_the_window():
    review = Review(window=100)
    review.ingest(noise(100))
    (query,) = review.ask()
    review.ingest(noise(500, 1))
    review.tell({query.row: Label.ANOMALY})
    assert review.labels == {query.row: Label.ANOMALY}
    assert np.isfinite(review.scores()).all()


def test_answers_go_on_teaching_after_their_rows_have_left():
    probes = np.array([[3.5, 0, 0], [-3.5, 0, 0]])
    gaps = []
    for first, second in [("anomaly", "normal"), ("normal", "anomaly")]:
        review = Review(window=300)
        review.ingest(np.vstack([noise(298), probes]))
        review.tell({298: first, 299: second})
        review.ingest(noise(2000, 1))
        gaps.append(np.subtract(*review.ingest(probes)))
    assert gaps[0] > 0 > gaps[1]


def test_looking_at_a_stream_does_not_change_its_scores():
    watched, unwatched = Review(window=300), Review(window=300)
    for review in (watched, unwatched):
        review.ingest(noise(300))
        review.tell({1: "anomaly", 2: "normal"})
        for seed in range(1, 20):
            review.ingest(noise(23, seed))
            if review is watched:
                review.scores()
    np.testing.assert_allclose(watched.scores(), unwatched.scores(), rtol=1e-5)
