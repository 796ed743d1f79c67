"""What each strategy of one-class active learning promises, whatever the model and the data."""

import re
from pathlib import Path

import numpy as np
import pytest

from oddsift import InputError, Review, catalog
from oddsift.detectors import Entry, IsolationForest
from oddsift.strategies.one_class import ONE_CLASS

each_strategy = pytest.mark.parametrize("name", [entry.name for entry in ONE_CLASS])
RNG = np.random.default_rng(0)
AWKWARD = {
    "collinear": RNG.normal(size=(80, 2)) @ RNG.normal(size=(2, 6)),
    "wide": RNG.normal(size=(40, 70)),
    "repeated": RNG.integers(2, size=(80, 2)).astype(float),
    "constant": np.ones((30, 3)),
    "short": RNG.normal(size=(6, 1)),
}


def keys(review, count):
    return [query.key for query in review.ask(count)]


def build(name):
    searches = any(
        setting.name == "iterations" for setting in catalog.entry_of("strategy", name).settings
    )
    return catalog.build("strategy", name, {"iterations": 3} if searches else {})


@each_strategy
@pytest.mark.parametrize(
    "model", [("ssad", "refit"), ("svdd", "aad"), ("iforest", "none")], ids=str
)
def test_queries_are_new_distinct_and_repeatable(answered, payments, name, model):
    if reason := catalog.obstacle(*model, name):
        with pytest.raises(InputError, match=re.escape(reason)):
            Review(*model, name)
        return
    review = answered(payments[:200], build(name), range(50, 60), [0], model)
    first = review.ask(3)
    assert keys(review, 3) == [query.key for query in first]
    review.tell(dict(zip(first, ["normal", "anomaly", "unsure"], strict=True)))
    second = keys(review, 3)
    assert len(set(second)) == 3
    assert review.labels.keys().isdisjoint(second)
    review.undo()
    assert keys(review, 3) == [query.key for query in first]


@each_strategy
def test_awkward_tables_still_get_queries(answered, name):
    for X in AWKWARD.values():
        review = answered(X, build(name), [0, 1], [2])
        assert review.fallback is None
        asked = keys(review, 2)
        assert 0 < len(asked) == len(set(asked) - {0, 1, 2})


@each_strategy
def test_a_stream_is_asked_about_its_window(answered, payments, name):
    review = answered(payments[:100], build(name), range(50, 60), [0], window=100)
    review.tell({review.ask(1)[0]: "normal"})
    review.ingest(payments[100:330])
    queries = review.ask(2)
    assert review.fallback is None
    assert len(queries) == 2
    assert all(query.row is None or query.row in review.rows for query in queries)


@pytest.mark.parametrize("name", [e.name for e in ONE_CLASS if e.family != "synthesis"])
def test_the_last_rows_are_offered_and_then_none(answered, name):
    review = answered(AWKWARD["short"], name, [0, 1, 2])
    assert sorted(keys(review, 10)) == [3, 4, 5]
    review.tell(dict.fromkeys([3, 4, 5], "normal"))
    assert review.ask(1) == []


@pytest.mark.parametrize("name", ["min-loss", "min-margin"])
def test_top_stands_in_until_there_are_normal_answers(answered, payments, name):
    for strategy in (name, catalog.build("strategy", "batch-top-k", {"informativeness": name})):
        review = answered(payments, strategy, [100])
        assert "2 normal answers" in review.fallback
        assert keys(review, 5) == keys(answered(payments, "top", [100]), 5)
        review.tell({101: "normal"})
        assert review.fallback is None


@pytest.mark.parametrize(
    ("kind", "name", "bad"),
    [
        ("strategy", "neighborhood", {"k": 0}),
        ("strategy", "batch-iterative", {"distance": "manhattan"}),
        ("strategy", "batch-gapped", {"gap": -1}),
        ("strategy", "synth-boundary", {"optimiser": "annealing"}),
        ("learner", "refit", {"rows": "labeled"}),
    ],
)
def test_a_bad_setting_given_in_python_is_refused(kind, name, bad):
    with pytest.raises(InputError, match=repr(*bad.values())):
        catalog.entry(kind, name).load()(**bad)


def test_an_obstacle_names_the_detectors_that_would_do():
    assert catalog.obstacle("ssad", "refit", "synth-margin") is None
    assert "svdd, svdd-neg, ssad" in catalog.obstacle("lof", "none", "synth-margin")
    with pytest.raises(InputError, match=r"'iforest'.*svdd, svdd-neg, ssad"):
        Review(IsolationForest(), "refit")


def test_the_example_in_the_docs_runs(answered, payments, monkeypatch, tmp_path):
    text = (Path(__file__).parents[2] / "docs" / "strategies.md").read_text()
    module, entry = re.findall(r"```python\n(.*?)```", text.split("## Adding a strategy")[1], re.S)
    (tmp_path / "far_from_answers.py").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    entry = eval(entry.partition("\n\n")[2], {"Entry": Entry})
    monkeypatch.setitem(catalog.CATALOG["strategy"], entry.name, entry)
    review = answered(np.arange(50.0)[:, None] ** 1.1, entry.name, [45, 3])
    assert keys(review, 1) == [25]
