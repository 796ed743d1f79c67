import sqlite3

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsift import read_table
from oddsift.workbench.rules import find_rules


def test_a_plain_pattern_becomes_one_short_rule(opened, payments):
    answers = dict.fromkeys(range(12), "anomaly") | dict.fromkeys(range(20, 30), "normal")
    review = opened(payments, answers)
    (rule,) = find_rules(review)
    assert rule.words().startswith("hour ≤ ")
    assert (rule.coverage, rule.precision) == (1, 1)
    assert 15 <= rule.rows <= 26


def test_without_anomalies_there_is_no_rule(opened, payments):
    assert find_rules(opened(payments, {25: "normal"})) == []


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
