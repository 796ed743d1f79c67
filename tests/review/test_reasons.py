import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

from benchmarks.reasons import broken_correlation, single_column
from oddsift import Review
from oddsift.catalog import CATALOG


def reason(review, row):
    return review.explainer.sentences(review.held.table.take([row]))[0]


def opened(table, *choices):
    review = Review(*choices)
    review.ingest(table)
    return review


@pytest.mark.parametrize(
    ("column", "value", "start"),
    [
        ("amount", 9000.0, "amount is high: 9,000 (usually "),
        ("hour", -3.0, "hour is low: -3 (usually "),
        ("channel", "phone", "channel is rare: phone (in 0.17% of rows)"),
        ("distance", np.nan, "distance has no number"),
        ("distance", -9999, "distance is -9999, a code for no reading (missing in 0.17% of rows)"),
    ],
)
def test_a_planted_value_is_named_first_in_its_own_units(payments, column, value, start):
    changed = payments.copy()
    changed.loc[100, column] = value
    assert reason(opened(changed), 100).startswith(start)


@pytest.mark.parametrize("detector", list(CATALOG["detector"]))
def test_an_odd_combination_of_ordinary_values_is_told_as_one(detector):
    rng = np.random.default_rng(0)
    speed = rng.uniform(1000, 2000, 400)
    table = pd.DataFrame({"speed": speed, "power": speed**2 / 1e5 + rng.normal(0, 0.5, 400)})
    table["room"] = rng.normal(20, 2, 400)
    table.loc[0] = 1200, 35, 20
    review = opened(table, detector, "none")
    ((finding,),) = review.explainer.explain(review.held.table.take([0]))
    assert {finding.column, *finding.partners} == {"speed", "power"}
    assert " when " in finding.typical


def test_a_common_code_for_no_reading_is_no_part_of_what_is_usual():
    level = np.r_[90, [-9999] * 30, np.linspace(10, 20, 69)]
    assert reason(opened({"level": level}), 0).startswith("level is high: 90 (usually 1")


def test_in_a_tiny_table_the_odd_value_is_no_part_of_what_is_usual():
    assert reason(opened({"a": [10, 11, 12, 11.5, 900]}), 4) == "a is high: 900 (usually 11 to 12)"


def test_a_category_is_not_called_rare_where_nothing_is_unusual():
    said = reason(opened({"a": [*"aaaab"]}), 4)
    assert said == "No one value is unusual: a is b (in 20% of rows)"


def test_planted_causes_are_found_in_real_rows():
    X, rng = load_diabetes().data, np.random.default_rng(1)
    assert np.mean([single_column(X, rng, None) for _ in range(5)]) >= 0.95
    assert np.mean([broken_correlation(X, rng, None) for _ in range(5)]) >= 0.8


def test_of_two_odd_values_the_one_that_the_model_minds_comes_first():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 2)), columns=["a", "b"])
    table.loc[:19, "a"] += 6
    table.loc[20:39, "b"] += 6
    table.loc[40] = 6, 6
    for name, odd, usual in [("a", range(20), range(20, 40)), ("b", range(20, 40), range(20))]:
        review = opened(table)
        review.tell(dict.fromkeys(odd, "anomaly") | dict.fromkeys(usual, "normal"))
        assert reason(review, 40).startswith(name)


def test_the_value_that_most_rows_share_is_not_called_odd_where_it_is_usual():
    rng = np.random.default_rng(0)
    total = np.where(rng.random(3000) < 0.03, rng.lognormal(9, 1, 3000), 0).round()
    table = pd.DataFrame({"total": total, "other": total * (rng.random(3000) < 0.4) / 2})
    review = opened(table, "iforest", "none")
    sentences = review.explainer.sentences(review.held.table.take(np.flatnonzero(total)))
    assert not [each for each in sentences if ": 0 (usually 0" in each and "for its" in each]
