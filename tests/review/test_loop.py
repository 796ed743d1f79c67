import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata

from oddsift import InputError, Label, Review
from oddsift.catalog import CATALOG
from oddsift.review.ranking import Ranking

DETECTORS = list(CATALOG["detector"])


def opened(data, **options):
    review = Review(**options)
    review.ingest(data)
    return review


def finds(review, truth, answers):
    for _ in range(answers):
        (query,) = review.ask()
        review.tell({query: Label.ANOMALY if truth[query.row] else Label.NORMAL})
    return sum(label is Label.ANOMALY for label in review.labels.values())


@pytest.mark.parametrize("detector", DETECTORS)
def test_higher_is_odder(detector):
    X = np.vstack([np.random.default_rng(0).normal(size=(500, 2)), [[30, 30]]])
    review = opened(X, detector=detector)
    assert review.scores().argmax() == review.ask()[0].row == 500
    assert review.flagged()[500]


@pytest.mark.parametrize("detector", DETECTORS)
def test_no_detector_ignores_the_analyst(detector, payments):
    review = opened(payments, detector=detector)
    before = review.ranking.ranks
    review.tell(dict.fromkeys(range(10), "anomaly") | dict.fromkeys(range(20, 30), "normal"))
    after = review.ranking.ranks
    assert after[10:20].mean() - after[30:40].mean() < before[10:20].mean() - before[30:40].mean()


def test_answers_lead_to_the_anomalies_that_matter(payments):
    truth = payments["label"]
    assert finds(opened(payments), truth, 40) > finds(opened(payments, learner="none"), truth, 40)


def test_a_known_label_is_neither_a_feature_nor_an_answer(payments):
    review = opened(payments)
    np.testing.assert_array_equal(review.scores(), opened(payments.drop(columns="label")).scores())
    assert review.labels == {}


@settings(max_examples=15)
@given(st.lists(st.none() | st.tuples(st.integers(0, 45), st.sampled_from(Label)), max_size=12))
def test_undo_leaves_the_scores_of_the_answers_that_stand(payments, events):
    review, standing = opened(payments), []
    for event in events:
        if event is None:
            assert review.undo() == [row for row, _ in standing[-1:]]
            del standing[-1:]
        else:
            review.tell(dict([event]))
            standing.append(event)
        review.scores()
    fresh = opened(payments)
    for event in standing:
        fresh.tell(dict([event]))
    assert review.labels == dict(standing)
    np.testing.assert_array_equal(review.scores(), fresh.scores())


def test_unsure_teaches_nothing_but_is_not_asked_again(payments):
    review = opened(payments)
    before, (query,) = review.scores(), review.ask()
    review.tell({query: Label.UNSURE})
    np.testing.assert_array_equal(review.scores(), before)
    assert query.row not in [other.row for other in review.ask(600)]
    assert len(review.ask(600)) == 599


@pytest.mark.parametrize("answers", [{600: "normal"}, {-1: "normal"}, {1.5: "normal"}, {1: "yes"}])
def test_a_bad_answer_changes_nothing(payments, answers):
    review = opened(payments)
    with pytest.raises(InputError):
        review.tell({0: Label.ANOMALY} | answers)
    assert review.labels == {}


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'iforest'"):
        Review("iforst")


def test_two_ingests_rank_as_one(payments):
    review = opened(payments[:250])
    assert len(review.ingest(payments[250:])) == 350
    np.testing.assert_array_equal(review.scores(), opened(payments).scores())


def test_export_has_every_row_as_written_with_its_findings(payments):
    review, out = opened(payments, budget=0.05), io.BytesIO()
    review.tell({3: Label.ANOMALY, 25: Label.NORMAL})
    review.export(out)
    table = pd.read_csv(io.BytesIO(out.getvalue()), dtype={"id": str})
    pd.testing.assert_frame_equal(table[payments.columns], payments)
    np.testing.assert_array_equal(table["oddsift_score"], review.scores())
    np.testing.assert_array_equal(table["oddsift_rank"], rankdata(-review.scores(), "min"))
    assert table["oddsift_flagged"].sum() == 30
    assert (table["oddsift_reason"].notna() == table["oddsift_flagged"]).all()
    assert table["oddsift_label"].dropna().to_dict() == {3: "anomaly", 25: "normal"}


@given(st.lists(st.integers(0, 9), min_size=2, max_size=60), st.floats(0.001, 0.5))
def test_tied_rows_are_treated_alike(values, budget):
    scores = np.array(values, float)
    ranking = Ranking(scores)
    flagged = ranking.flagged(budget)
    assert scores[flagged].min(initial=np.inf) > scores[~flagged].max()
    np.testing.assert_array_equal(ranking.ranks, rankdata(-scores, "min"))
    np.testing.assert_array_equal(ranking.ranks_of(np.arange(len(scores))), ranking.ranks)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"learner": 3}, "Learner"),
        ({"strategy": 3}, "Strategy"),
        ({"random_state": -1}, "seed"),
        ({"budget": "1%"}, "budget"),
    ],
)
def test_an_unusable_argument_is_named_at_once(wrong, cause):
    with pytest.raises(InputError, match=cause):
        Review(**wrong)


def test_a_snapshot_stays_as_it_was_while_the_review_learns(payments):
    review = Review()
    review.ingest(payments)
    review.tell({0: "anomaly", 30: "normal"})
    before, lesson, snapshot = review.scores(), review.lesson, review.snapshot()
    for row in range(1, 9):
        review.tell({row: "normal"})
        review.ask()
    assert snapshot.lesson is lesson and len(snapshot.labels) == 2
    np.testing.assert_array_equal(snapshot.scores(), before)
    assert not np.array_equal(review.scores(), before)
