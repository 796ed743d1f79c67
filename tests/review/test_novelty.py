import numpy as np
import pytest

from oddsift import Label, Review
from oddsift.catalog import CATALOG


@pytest.mark.parametrize("detector", list(CATALOG["detector"]))
def test_the_cut_off_is_a_false_alarm_rate(detector):
    rng = np.random.default_rng(0)
    review = Review(detector, budget=0.05)
    review.fit_on(rng.normal(size=(2000, 3)))
    # A third of the new table is odd: too much for an outlier detector, and for a budget.
    review.ingest(np.vstack([rng.normal(size=(2000, 3)), rng.normal(9, 0.3, (1000, 3))]))
    flagged = review.flagged()
    assert flagged[2000:].all()
    assert flagged[:2000].mean() == pytest.approx(0.05, abs=0.025)


def test_answers_teach_a_model_of_a_clean_table(payments):
    review = Review()
    review.fit_on(payments[300:])
    review.ingest(payments[:300])
    assert len(review.ask(999)) == 300
    before = review.ranking.ranks[10:20].mean()
    review.tell(
        dict.fromkeys(range(10), Label.ANOMALY) | dict.fromkeys(range(20, 30), Label.NORMAL)
    )
    assert review.ranking.ranks[10:20].mean() < before
