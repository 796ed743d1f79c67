import sqlite3

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsift import read_table
from oddsift.tables import as_table
from oddsift.workbench.rules import find_rules, rules_for


def test_a_plain_pattern_becomes_one_short_rule(opened, payments):
    answers = dict.fromkeys(range(12), "anomaly") | dict.fromkeys(range(20, 30), "normal")
    review = opened(payments, answers)
    (rule,) = find_rules(review)
    assert rule.words().startswith("hour ≤ ")
    assert (rule.coverage, rule.precision) == (1, 1)
    assert 15 <= rule.rows <= 26


def test_the_few_columns_that_matter_are_found_among_many():
    X = np.random.default_rng(0).normal(size=(1000, 300))
    X[:10, 250], X[10:20, 170], X[20:30, 299] = 9, -9, np.nan
    rules = rules_for(as_table(X), np.arange(30), np.arange(30, 40), np.arange(40, 1000))
    assert sorted(rule.words() for rule in rules) == ["x171 ≤ -8", "x251 ≥ 8", "x300 is blank"]


def test_without_anomalies_there_is_no_rule(opened, payments):
    assert find_rules(opened(payments, {25: "normal"})) == []


def test_a_category_that_pandas_takes_for_a_blank_is_still_selected(opened, payments, tmp_path):
    damage = np.where(np.arange(600) % 50 == 7, "None", "Minor")
    payments.assign(damage=damage).to_csv(path := tmp_path / "table.csv", index=False)
    table, rows = read_table(path), list(range(7, 600, 50))
    (rule,) = find_rules(opened(table, dict.fromkeys(rows, "anomaly")))
    for df in (pd.read_csv(path), table.to_pandas()):
        assert eval(rule.pandas(), {"df": df}).index.tolist() == rows


def test_an_imprecise_rule_is_dropped_unless_it_is_the_best():
    table = as_table({"kind": [*"aaaabbbbbb", *"c" * 90]})
    rows = np.arange(100)
    for normals, kept in [([3, 5, 6, 7, 8], "a"), ([1, 2, 3, 5, 6, 7, 8], "a"), ([], "ab")]:
        anomalies = np.setdiff1d([0, 1, 2, 4], normals)
        rules = rules_for(table, anomalies, rows[normals], rows[10:])
        assert [rule.words() for rule in rules] == [f"kind is “{kind}”" for kind in kept]


@settings(max_examples=15)
@given(seed=st.integers(0, 1000), count=st.integers(1, 40))
def test_sql_and_pandas_select_exactly_the_rows_of_a_rule(opened, tmp_path_factory, seed, count):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            'a "b"': rng.normal(size=300).round(3) * 10.0 ** rng.integers(-6, 9),
            "select": np.where(rng.random(300) < 0.1, np.nan, rng.integers(50, size=300)),
            "it's": rng.choice(
                ["x", "o'clock", "o'clock ", 'a\\"b'], 300, p=[0.85, 0.05, 0.05, 0.05]
            ),
        }
    )
    frame.to_csv(path := tmp_path_factory.mktemp("rules") / "table.csv", index=False)
    table = read_table(path)
    review = opened(table, detector="iforest", learner="none")
    review.tell({query.row: "anomaly" for query in review.ask(count)})
    pd.read_csv(path).to_sql("data", database := sqlite3.connect(":memory:"))
    rules = find_rules(review)
    assert rules
    for rule in rules:
        rows = np.flatnonzero(rule.holds(table)).tolist()
        assert [row[0] for row in database.execute(rule.sql())] == rows
        for df in (pd.read_csv(path), table.to_pandas()):
            assert eval(rule.pandas(), {"df": df}).index.tolist() == rows
        assert (rule.rows, rule.anomalies) == (len(rows), len(set(rows) & set(review.labels)))
    database.close()
