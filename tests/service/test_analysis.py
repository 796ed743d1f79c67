import threading

import numpy as np

from oddsift import Label
from oddsift.detectors import LocalOutlierFactor
from oddsift.history import History
from oddsift.memo import Recent
from oddsift.service.analysis import analyse
from oddsift.service.settings import Settings
from oddsift.tables import as_table


def test_a_cached_review_opens_without_waiting_for_its_detector(payments, monkeypatch):
    table, memo = as_table(payments), Recent(99)
    history = History().then({3: Label.ANOMALY, 25: Label.NORMAL})

    def opened():
        return analyse(table, Settings("lof"), lambda r: r.adopt(history, table.take), memo=memo)

    first, allowed, fit = opened(), threading.Event(), LocalOutlierFactor.fit
    monkeypatch.setattr(LocalOutlierFactor, "fit", lambda *given: allowed.wait(60) and fit(*given))
    again = opened()
    np.testing.assert_array_equal(again.review.scores(), first.review.scores())
    assert again.explainer.sentences(table.take([3]))[0].startswith("hour is low")
    assert again.refit.running
    allowed.set()
    rows = table.take(slice(40))
    assert again.review.explainer.sentences(rows) == first.explainer.sentences(rows)
