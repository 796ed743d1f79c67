import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

from oddsift import InputError, Review, compare
from oddsift.catalog import CATALOG
from oddsift.experiments.comparison import runs
from oddsift.experiments.comparison.answers import PER_ROUND
from oddsift.experiments.comparison.plan import Task, contenders
from oddsift.experiments.comparison.subject import Subject
from oddsift.memo import Recent
from oddsift.streams.shapes import SHAPES, shape
from oddsift.tables import as_table

THREE = ["iforest", "kmeans", "lof"]


class Broken(IsolationForest):
    def fit(self, X, y=None):
        raise RuntimeError("out of tea")


@pytest.fixture(scope="module")
def unlabelled(payments):
    return payments.drop(columns="label")


def assert_measured(figures, truth, scores, top):
    assert figures["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, scores))
    expected = metrics.average_precision_score(truth, scores)
    assert figures["average_precision"] == pytest.approx(expected)
    assert figures["hits"] == np.asarray(truth)[np.argsort(-scores)[:top]].sum()


@pytest.mark.parametrize("name", CATALOG["detector"])
def test_every_detector_scores_as_a_review_would(name, payments):
    result = compare(payments, [name], random_state=3, seeds=2)
    scores = Review(name, random_state=3).ingest(payments)
    np.testing.assert_array_equal(result.scores(name), scores)
    second = metrics.roc_auc_score(payments["label"], Review(name, random_state=4).ingest(payments))
    assert result.rows[0]["runs"][1]["roc_auc"] == pytest.approx(second)


def test_every_seed_is_measured_as_scikit_learn_would(payments):
    result = compare(payments, THREE, top=30)
    for row in result.rows:
        for run in row["runs"]:
            scores = Review(row["detector"], random_state=run["seed"]).ingest(payments)
            assert_measured(run, payments["label"], scores, 30)
        aucs = [run["roc_auc"] for run in row["runs"]]
        spread = [row[f"roc_auc{end}"] for end in ("", "_mean", "_min", "_max")]
        assert spread == pytest.approx([aucs[0], np.mean(aucs), min(aucs), max(aucs)])
    assert result.to_pandas()["average_precision"].is_monotonic_decreasing


def test_novelty_mode_never_tests_a_row_that_it_fitted_on(payments):
    result = compare(payments, ["lof"], mode="novelty", top=20)
    scores = result.scores("lof")
    fitted = np.isnan(scores)
    assert fitted.sum() == 290
    assert not payments["label"][fitted].any()
    review = Review("lof")
    review.fit_on(payments[fitted])
    np.testing.assert_allclose(scores[~fitted], review.ingest(payments[~fitted]))
    assert_measured(result.rows[0], payments["label"][~fitted], scores[~fitted], 20)


def test_a_clean_table_is_fitted_on_as_in_a_review(payments):
    review = Review("iforest")
    review.fit_on(payments[40:])
    scores = compare(payments, "iforest", fit_on=payments[40:], seeds=1).scores("iforest")
    np.testing.assert_allclose(scores, review.ingest(payments))


def test_a_replay_scores_rows_on_arrival_and_skips_the_warm_up(payments):
    table = payments.sample(frac=1, random_state=0)
    result = compare(table, ["iforest"], mode="stream", window=150, seeds=1, top=10)
    review = Review("iforest", window=150)
    scores = np.concatenate([review.ingest(table[at : at + 50]) for at in range(0, 600, 50)])
    np.testing.assert_array_equal(result.scores("iforest"), scores)
    warm = review.warm_up
    assert_measured(result.rows[0], table["label"][warm:], scores[warm:], 10)


def test_rows_with_a_blank_label_are_not_taken_for_normal(payments):
    labels = payments["label"].astype(float).mask(payments.index % 3 == 0)
    result, known = compare(payments.assign(label=labels), ["lof"], top=25), labels.notna()
    assert_measured(result.rows[0], labels[known], result.scores("lof")[known], 25)


def test_labels_and_estimators_may_be_objects(payments):
    X, y = payments[["amount", "hour", "distance"]].to_numpy(), payments["label"].to_numpy()
    chosen = {"theirs": LocalOutlierFactor(n_neighbors=30), "ours": "lof"}
    theirs, ours = compare(X, chosen, label=y, settings={"ours": {"n_neighbors": 30}}).rows
    assert theirs["roc_auc"] == pytest.approx(ours["roc_auc"], abs=1e-4)
    assert ours["roc_auc"] > 0.8


def test_a_failing_detector_says_why_and_the_rest_carry_on(payments):
    result = compare(payments, [Broken(), "lof"])
    assert [row["detector"] for row in result.board] == ["lof", "Broken"]
    assert result.board[0]["roc_auc"] > 0
    assert "Broken failed: RuntimeError: out of tea" in str(result)
    assert compare(payments, [Broken()]).verdict.headline.startswith("No detector")


def test_agreement_without_labels(unlabelled):
    result = compare(unlabelled, THREE, top=40, seeds=2)
    tops = {name: set(np.argsort(-result.scores(name))[:40]) for name in THREE}
    for pair in result.agreement():
        a, b = pair["detector"], pair["other"]
        assert pair["overlap"] == len(tops[a] & tops[b]) / 40
        rho = stats.spearmanr(result.scores(a), result.scores(b)).statistic
        assert pair["rank_correlation"] == pytest.approx(rho)
    second = set(np.argsort(-Review("iforest", random_state=1).ingest(unlabelled))[:40])
    assert result.rows[0]["stability"] == len(tops["iforest"] & second) / 40
    assert result.disputed()
    for each in result.disputed():
        assert min(each["ranks"].values()) <= 40 < max(each["ranks"].values())


def test_planted_anomalies_expose_a_detector_that_ignores_correlation():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 1)) + rng.normal(0, 0.05, (2000, 4))
    result = compare(X, ["hampel", "envelope"])
    by_column, envelope = (row["recovery_by_kind"]["dependency"] for row in result.rows)
    assert by_column < 0.3 < 0.9 < envelope
    assert result.verdict.headline == "Elliptic envelope finds the most planted anomalies."
    made = runs.run(result.subject, Task(result.plan.contenders[0], 0, "planted")).arrays
    planted, scores = made["kinds"] >= 0, made["scores"]
    rate, recall, _ = metrics.roc_curve(planted, scores, drop_intermediate=False)
    found = result.standings["hampel"].planted[0]["all"]
    assert recall[rate < 0.049].max() <= found <= recall[rate < 0.051].max()


def test_answers_are_measured_with_a_warning_and_teach_no_detector(unlabelled, payments):
    answers = {row: "anomaly" if row < 20 else "normal" for row in range(10, 40)} | {50: "unsure"}
    result = compare(unlabelled, THREE, answers=answers, seeds=1)
    for row in result.rows:
        scores = Review(row["detector"]).ingest(unlabelled)
        auc = metrics.roc_auc_score(payments["label"][10:40], scores[10:40])
        assert row["answers_auc_low"] <= row["answers_auc"] == pytest.approx(auc)
        assert row["anomaly_median_rank"] == np.median(stats.rankdata(-scores)[10:20])
    assert "one model chose" in result.verdict.detail


def test_blind_rounds_draw_evenly_and_find_the_better_detector():
    table, answers = shape("moons"), {}
    truth = table.pop("label").to_numpy()
    for done in range(8):
        result = compare(table, ["envelope", "lof"], answers=answers, seeds=1)
        assert result.blind.finished == done
        if done:
            assert {row["blind_rows"] for row in result.rows} == {min(done * PER_ROUND, 50)}
        if result.basis == "blind" and len(result.close) == 1:
            break
        answers |= {row: truth[row] for row in result.blind.waiting()}
    assert result.verdict.headline == "Local outlier factor wins the blind round."
    for row in result.rows:
        top = np.argsort(-result.scores(row["detector"]))[:50]
        share = np.mean(truth[top] == "anomaly")
        assert row["blind_precision_low"] <= share <= row["blind_precision_high"]


def test_the_verdict_claims_only_a_lead_that_is_there():
    clear = compare(shape("moons"), ["envelope", "lof"])
    assert clear.verdict.headline == "Local outlier factor ranks the known anomalies best."
    twins = compare(shape("moons"), {"a": "lof", "b": "lof"}, settings={"b": {"n_neighbors": 24}})
    assert len(twins.close) == 2
    chance = compare(shape("noise"), THREE, label=np.arange(500) % 5 == 0)
    assert "hardly better than chance" in chance.verdict.headline


@pytest.mark.parametrize("name", SHAPES)
def test_the_surface_of_a_shape_is_the_detectors_score(name):
    table = shape(name)
    result = compare(table, ["knn"], seeds=1)
    review = Review("knn")
    review.fit_on(table)
    x, y = result.subject.axes
    expected = review.ingest(pd.DataFrame({"x1": x[[3, 60]], "x2": y[[40, 9]]}))
    np.testing.assert_allclose(result.standings["knn"].surface[[40, 9], [3, 60]], expected, 1e-5)


@pytest.mark.parametrize(
    "table",
    [np.ones((200, 2)), np.eye(2), np.arange(150.0), pd.DataFrame({"kind": [*"aab" * 50, "c"]})],
    ids=["constant", "two rows", "one column", "categories"],
)
def test_degenerate_tables_give_valid_json(table):
    result = compare(table, THREE)
    assert len(result.ranked) == 3
    json.dumps([result.rows, result.agreement(), result.disputed()], allow_nan=False)
    assert str(result).startswith(result.verdict.headline)


def test_a_run_is_plain_data_and_is_remembered(payments):
    subject, memo = Subject.prepare(as_table(payments)), Recent(10)
    task = Task(contenders(["lof"], {"lof": {"n_neighbors": 7}})[0], 0, "outlier")
    first = runs.remembered_run(subject, task, memo)
    assert json.loads(json.dumps([asdict(task), first.facts]))[1] == first.facts
    again = runs.remembered_run(subject, task, memo, perform=None)
    assert again.facts == first.facts
    np.testing.assert_array_equal(again.arrays["scores"], first.arrays["scores"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"detectors": ["lfo"]}, "Did you mean 'lof'"),
        ({"detectors": []}, "at least one"),
        ({"detectors": ["lof", "lof"]}, "listed twice"),
        ({"settings": {"knn": {"n_neighbors": 3}}}, "not being compared"),
        ({"mode": "novelty"}, "needs known anomalies"),
        ({"mode": "quick"}, "no mode"),
        ({"seeds": 0}, "number of seeds"),
        ({"label": [0, 1]}, "600 values"),
        ({"label": np.zeros(600)}, "no row is an anomaly"),
        ({"answers": {600: "normal"}}, "no row 600"),
    ],
)
def test_bad_requests_name_their_cause(unlabelled, options, cause):
    with pytest.raises(InputError, match=cause):
        compare(unlabelled, **options)
