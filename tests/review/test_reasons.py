import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes

from benchmarks.reasons import broken_correlation, single_column
from oddsift import Review
from oddsift.catalog import CATALOG
from oddsift.streams.examples import EXAMPLES
from oddsift.tables import as_table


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
    assert said == "No value is extreme. Least usual: a is b (in 20% of rows)"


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


def named(findings):
    return {name for each in findings for name in (each.column, *each.partners)}


def test_every_overload_of_the_pump_names_its_power():
    pump = EXAMPLES["pump"].make()
    review = opened(pump)
    overloads = review.held.table.take(np.flatnonzero(pump["label"] == "overload"))
    sentences = review.explainer.sentences(overloads)
    assert len(sentences) == 18
    assert all("power_kw is high" in sentence for sentence in sentences)


def test_a_value_between_two_clusters_is_in_a_gap():
    level = np.r_[50, np.linspace(10, 20, 300), np.linspace(80, 90, 300)]
    table = {"level": level, "noise": np.r_[0, np.random.default_rng(0).normal(size=600)]}
    assert reason(opened(table), 0) == "level is in a gap: 50 (seldom between 20 and 80)"


@pytest.fixture(scope="module")
def orders():
    """Each shop has one country, and each channel its own size of amount. The rest is chance."""
    rng = np.random.default_rng(0)
    shops, channels = rng.integers(300, size=5000), rng.choice(3, 5000, p=[0.6, 0.35, 0.05])
    return pd.DataFrame(
        {
            "shop": [f"shop-{shop}" for shop in shops],
            "country": np.array(["FR", "DE", "IT", "ES", "PL"])[shops % 5],
            "channel": np.array(["till", "web", "wire"])[channels],
            "amount": (np.array([20, 60, 900])[channels] * rng.lognormal(0, 0.2, 5000)).round(2),
            "clerk": rng.choice(list("abcdefgh"), 5000),
        }
    )


@pytest.mark.parametrize(
    ("row", "start", "end"),
    [
        (
            ("shop-5", "DE", "web", 60),
            "country is rare for its shop: DE (when shop is shop-5, 9",
            "are “FR”)",
        ),
        (("shop-5", "FR", "till", 60), "amount is high for its channel: 60 (usually 1", "is till)"),
        (("shop-5", "FR", "wire", 60), "amount is low for its channel: 60 (usually ", "is wire)"),
    ],
)
def test_an_odd_combination_with_a_category_is_named(orders, row, start, end):
    changed = orders.copy()
    changed.loc[0] = *row, "a"
    review = opened(changed)
    first, *_ = review.explainer.explain(review.held.table.take([0]))[0]
    assert first.sentence.startswith(start)
    assert first.sentence.endswith(end)


def test_a_small_amount_is_odd_among_large_ones_however_widely_they_scatter():
    rng, wired = np.random.default_rng(0), np.arange(2000) % 3 == 0
    amounts = np.where(wired, 2000, 10) * rng.lognormal(0, 1, 2000)
    table = {"amount": np.r_[10, amounts[1:]], "channel": np.where(wired, "wire", "till")}
    assert reason(opened(table), 0).startswith("amount is low for its channel: 10 (usually ")


def test_columns_that_are_unrelated_are_never_told_as_a_combination(orders):
    review = opened(orders)
    combined = [f for row in review.explainer.explain(review.held.table) for f in row if f.partners]
    assert named(combined) <= {"amount", "channel"}
    assert len(combined) < 0.03 * len(orders)


def test_later_rows_with_new_values_and_new_combinations(orders):
    review = opened(orders)
    later = orders[:3].assign(shop=["new", "shop-5", "shop-5"], country=["FR", "NZ", "IT"])
    sentences = review.explainer.sentences(as_table(later, review.held.table))
    assert sentences[0].startswith("shop is rare: new (not seen before)")
    assert sentences[1].startswith("country is rare: NZ (not seen before)")
    assert sentences[2].startswith("country is rare for its shop: IT (when shop is ")


CELLS = st.sampled_from([0, 1, 1, 2.5, -9999, 1e300, -1e-300, np.inf, np.nan])


@settings(max_examples=25)
@given(st.lists(st.tuples(CELLS, CELLS, *[st.sampled_from(["", "x", "y"])] * 2), min_size=2))
def test_any_row_has_a_reason_that_can_be_drawn(rows):
    table = pd.DataFrame([(3, 4, "x", "y"), *rows * 12], columns=list("abcd"))
    review = opened(table, "iforest", "none")
    for findings in review.explainer.explain(review.held.table):
        assert findings
        assert all(0 <= each.at <= 120 and "nan" not in each.sentence for each in findings)
