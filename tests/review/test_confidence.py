import numpy as np
import pytest

from oddsift import Review
from oddsift.review.confidence import chances, doubts, outlook


def bunched(anomalies, seed=0):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(3000, 5)), np.arange(3000) < anomalies
    X[y] = rng.normal(3, 0.5, (anomalies, 5))
    review = Review(random_state=seed)
    review.ingest(X)
    return review, y


def answer(review, y, count):
    for _ in range(count):
        row = review.ask()[0].row
        review.tell({row: "anomaly" if y[row] else "normal"})


@pytest.mark.parametrize(("learner", "answers"), [("auto", {}), ("none", {0: "anomaly"})])
def test_nothing_is_claimed_without_grounds(payments, learner, answers):
    review = Review(learner=learner)
    review.ingest(payments)
    review.tell(answers)
    assert (chances(review, [0]), doubts(review), outlook(review)) == (None, [], None)


def test_chances_follow_the_scores_and_the_truth():
    review, y = bunched(100)
    answer(review, y, 30)
    every = chances(review, np.arange(3000))
    assert (np.diff(every[review.scores().argsort()]) >= 0).all()
    assert every[y].mean() > 0.7
    assert np.median(every[~y]) < 0.05


def test_chances_stay_middling_where_answers_are_a_coin_toss():
    said = found = 0
    for seed in range(3):
        review, y = bunched(400, seed)
        y &= np.random.default_rng(seed).random(3000) < 0.5
        answer(review, y, 10)
        for _ in range(80):
            row = review.ask()[0].row
            said, found = said + chances(review, [row])[0], found + y[row]
            answer(review, y, 1)
    assert said / 240 == pytest.approx(found / 240, abs=0.15)


def test_a_slip_is_doubted_until_it_is_corrected():
    review, y = bunched(100)
    answer(review, y, 3)
    slip = review.ask()[0].row
    review.tell({slip: "normal"})
    answer(review, y, 30)
    assert doubts(review) == [slip]
    review.tell({slip: "anomaly"})
    assert doubts(review) == []


def test_the_outlook_falls_when_all_are_found():
    review, y = bunched(50)
    answer(review, y, 20)
    assert outlook(review).finds > 14
    assert not outlook(review).exhausted
    answer(review, y, 60)
    assert outlook(review).exhausted


def test_a_review_with_no_open_row_is_exhausted():
    review = Review()
    review.ingest(np.arange(4.0)[:, None])
    review.tell(dict.fromkeys(range(4), "normal"))
    assert (outlook(review).answers, outlook(review).exhausted) == (0, True)
