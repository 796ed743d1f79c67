import numpy as np
import pytest

from oddsift import Review

SIZES = [60, 40, 6, 5, 4]


@pytest.fixture(scope="module")
def faults():
    """Five kinds of fault, each in its own three columns; the commonest is the most glaring."""
    rng = np.random.default_rng(0)
    X, kinds = rng.normal(size=(3000, 15)), np.zeros(3000, int)
    kinds[: sum(SIZES)] = np.repeat(np.arange(1, 6), SIZES)
    for kind in range(1, 6):
        X[kinds == kind, 3 * kind - 3 : 3 * kind] += 10 - kind
    order = rng.permutation(3000)
    return X[order], kinds[order]


def kinds_seen(faults, answers, **options):
    X, kinds = faults
    review = Review(**options)
    review.ingest(X)
    for _ in range(answers):
        (query,) = review.ask()
        review.tell({query: "anomaly" if kinds[query.row] else "normal"})
    return set(kinds[list(review.labels)]) - {0}


@pytest.mark.parametrize(
    ("detector", "learner"), [("auto", "auto"), ("iforest", "aad"), ("kmeans", "none")]
)
def test_it_finds_every_kind(faults, detector, learner):
    assert len(kinds_seen(faults, 10, detector=detector, learner=learner, strategy="discover")) == 5


def test_the_oddest_rows_alone_would_not(faults):
    assert len(kinds_seen(faults, 10)) <= 3


def test_one_batch_is_varied_too(faults):
    review = Review(strategy="discover")
    review.ingest(faults[0])
    assert len({faults[1][query.row] for query in review.ask(10)} - {0}) == 5


def test_a_kind_stays_known_after_its_rows_have_left_the_window():
    X = np.random.default_rng(0).normal(size=(1500, 6))
    X[[100, 1400], :3] += 9
    asked = []
    for label in ("anomaly", "unsure"):
        review = Review(strategy="discover", window=500)
        review.ingest(X[:500])
        review.tell({100: label})
        review.ingest(X[500:])
        asked.append(review.ask()[0].row)
    assert asked[0] != 1400 == asked[1]
