import pytest

from oddsift import Review


@pytest.fixture
def opened():
    def open_review(table, answers=(), **options):
        review = Review(**options)
        review.ingest(table)
        review.tell(dict(answers))
        return review

    return open_review
