import pytest

from oddsift import Review


@pytest.fixture(scope="session")
def answered():
    """Opens a review of `data` in which the given rows have their answers."""

    def open_review(data, strategy, normal=(), anomalies=(), model=("svdd-neg", "refit"), **more):
        review = Review(*model, strategy, **more)
        review.ingest(data)
        review.tell(dict.fromkeys(normal, "normal") | dict.fromkeys(anomalies, "anomaly"))
        return review

    return open_review
