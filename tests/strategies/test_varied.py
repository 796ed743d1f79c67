import numpy as np
import pytest

from oddsift import Review
from oddsift.strategies.varied import spread_over_boxes

PAIRS = [("iforest", "aad"), ("hstrees", "aad"), ("knn", "none"), ("loda", "glad")]


def opened(data, strategy, detector="iforest", learner="aad"):
    review = Review(detector, learner, strategy)
    review.ingest(data)
    return review


def rows(review, count):
    return [query.row for query in review.ask(count)]


@pytest.fixture(scope="module")
def three_groups():
    """Rows 0-2, 3-5 and 6-8 are three far groups, each odder than the next."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    X[:9] = np.diag([30, 18, 11]).repeat(3, axis=0) + rng.normal(0, 0.01, (9, 3))
    X[9] = X[8]
    return X


@pytest.mark.parametrize("strategy", ["top-random", "diverse"])
@pytest.mark.parametrize(("detector", "learner"), PAIRS)
def test_no_row_is_asked_twice_until_none_is_left(strategy, detector, learner, payments):
    review, asked = opened(payments[:25], strategy, detector, learner), []
    for count in 3, 1, 1, 12, 1, 30, 1:
        batch = rows(review, count)
        assert batch == rows(review, count)
        review.tell({row: "anomaly" if row < 20 else "normal" for row in batch})
        asked += batch
    assert sorted(asked) == list(range(25))


def test_top_random_draws_from_the_top_ten(payments):
    review, places = opened(payments, "top-random", learner="none"), set()
    for _ in range(25):
        top = review.pool().best(review.scores(), 10).tolist()
        places |= {top.index(row) for row in rows(review, 3)}
        review.tell({top[0]: "unsure"})
    assert places == set(range(10))


def test_one_diverse_query_is_the_top_one(payments):
    assert rows(opened(payments, "diverse"), 1) == rows(opened(payments, "top"), 1)


def test_three_disjoint_boxes_give_one_row_each():
    inside = np.eye(3, dtype=bool)[[0, 0, 0, 1, 1, 2, 2]]
    assert spread_over_boxes(inside, np.zeros(3, int), 4) == [0, 3, 5, 1]


@pytest.mark.parametrize("detector", ["iforest", "knn"])
def test_diverse_visits_each_group_in_a_batch_or_one_by_one(detector, three_groups):
    def groups(asked):
        return {min(row // 3, 2) for row in asked}

    assert len(groups(rows(opened(three_groups, "top", detector, "none"), 3))) < 3
    review = opened(three_groups, "diverse", detector, "none")
    assert groups(rows(review, 3)) == {0, 1, 2}
    for _ in range(3):
        review.tell({review.ask()[0]: "unsure"})
    assert groups(review.labels) == {0, 1, 2}
