import io
import json

import pandas as pd
import pytest
from sklearn import metrics

import oddsift


def test_figures_are_those_of_score_and_of_python(run, payments_csv):
    chosen = ["--detectors", "lof,iforest", "--set", "lof.n_neighbors=30", "--seed", 5]
    rows = json.loads(run("compare", payments_csv, "--label", "label", *chosen, "--json").stdout)
    assert [row["detector"] for row in rows] == ["lof", "iforest"]
    scored = run("score", payments_csv, "--detector", "iforest", "--seed", 5).stdout
    table = pd.read_csv(io.StringIO(scored))
    truth, scores = table["label"], table["oddsift_score"]
    assert rows[1]["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, scores))
    expected = metrics.average_precision_score(truth, scores)
    assert rows[1]["average_precision"] == pytest.approx(expected)
    settings = {"lof": {"n_neighbors": 30}}
    python = oddsift.compare(payments_csv, ["lof", "iforest"], settings=settings, random_state=5)
    for ours, theirs in zip(rows, python.rows, strict=True):
        assert all(ours[k] == theirs[k] for k in ours if "seconds" not in k and k != "runs")


def test_without_labels_it_prints_a_verdict_and_a_board(run, payments_csv):
    printed = run("compare", payments_csv, "--ignore", "label", "--detectors", "lof,kmeans").stdout
    assert "planted" in printed.splitlines()[0]
    assert "Stability" in printed


def test_the_chosen_anomaly_value_holds(run, payments_csv):
    def auc(*more):
        asked = ("--label", "label", "--detectors", "lof", "--json", *more)
        return json.loads(run("compare", payments_csv, *asked).stdout)[0]["roc_auc"]

    assert auc("--anomaly", "0") == pytest.approx(1 - auc())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--detectors", "forest"], "no detector 'forest'"),
        (["--label", "truth"], "no column"),
        (["--set", "n_neighbors=3"], "with its detector"),
        (["--top", "0"], "number of top rows"),
    ],
)
def test_bad_input_exits_with_its_cause(run, payments_csv, arguments, cause):
    result = run("compare", payments_csv, *arguments)
    assert result.exit_code == 1
    assert cause in result.stderr
    assert result.stdout == ""


def test_answers_come_from_an_export(run, payments, tmp_path):
    table = payments.drop(columns="label")
    table.to_csv(path := tmp_path / "table.csv", index=False)
    review = oddsift.Review("lof")
    scores = review.ingest(oddsift.read_table(path))
    review.tell({row: "anomaly" if row < 20 else "normal" for row in range(15, 60)})
    review.export(answers := tmp_path / "export.csv")
    printed = run("compare", path, "--detectors", "lof", "--answers", answers, "--json").stdout
    expected = metrics.roc_auc_score(payments["label"][15:60], scores[15:60])
    assert json.loads(printed)[0]["answers_auc"] == pytest.approx(expected)
