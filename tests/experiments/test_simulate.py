import json

import numpy as np
import pytest

from oddsift import InputError, load_results, simulate
from oddsift.detectors import watch_progress
from oddsift.experiments import METRICS, save_results
from oddsift.strategies.base import Utility

RNG = np.random.default_rng(0)
X = np.vstack([RNG.normal(size=(135, 2)), RNG.normal(6, 0.7, (15, 2))])
Y = np.arange(150) >= 135


def run(data=X, **settings):
    usual = {"detector": "svdd-neg", "learner": "refit", "iterations": 4, "metrics": ["auc", "cm"]}
    return simulate(data, Y, **(usual | settings))


def values(result, name):
    return result["al_history"]["mvhistory"][name]["values"]


def pools(result):
    return np.array(result["experiment"]["param"]["initial_pools"])


def test_a_result_has_every_measure_and_survives_json(tmp_path):
    result = run(strategy="batch-top-k", metrics=METRICS)
    history = result["al_history"]["mvhistory"]
    assert result["status"] == {"exit_code": "success"}
    assert history.keys() == {*METRICS, "query_history", "query_labels"}
    assert history["auc"]["iterations"] == [0, 1, 2, 3, 4]
    assert history["query_history"]["iterations"] == history["mem_qs"]["iterations"] == [1, 2, 3, 4]
    asked = np.array(values(result, "query_history")) - 1
    assert values(result, "finds") == [0, *Y[asked].sum(axis=1).cumsum()]
    assert values(result, "query_labels") == np.where(Y[asked], "outlier", "inlier").tolist()
    assert min(values(result, "mem_fit")) > 0
    save_results(result, tmp_path / "r.json")
    assert load_results(tmp_path / "r.json") == [result]


def test_only_chosen_metrics_are_kept_and_undefined_values_are_null():
    result = run(metrics=["finds"], iterations=0)
    assert result["al_history"]["mvhistory"].keys() == {"finds"}
    assert result["al_summary"]["finds"]["ratio_of_outlier_queries"] is None


def test_the_external_check(shared_data):
    class Row27(Utility):
        def utility(self, pool):
            return 1.0 * (np.arange(180) == 26)

    options = {"gamma_rule": "scott", "cost_rule": "bounded-tax", "nu": 0.05}
    result = simulate(
        shared_data / "ocal-dummy.csv",
        "column 8",
        detector="svdd-neg",
        learner="refit",
        strategy=Row27(),
        options={"detector": options, "learner": {"published": True}},
        scaling="none",
        iterations=1,
    )
    fitted = result["experiment"]["model"]["fitted"]
    assert fitted == pytest.approx({"gamma": 1.2853445212434, "C": 1 / 9})
    assert values(result, "auc") == pytest.approx([0.3131903834, 0.3365821962])
    assert values(result, "auc_fpr_0.1") == pytest.approx([0.0104613385, 0.0111111111])
    assert values(result, "auc_fpr_normalized_0.1") == pytest.approx([0.5287438870, 0.5321637427])
    assert values(result, "cm")[0] == {"tp": 1, "fp": 4, "tn": 167, "fn": 8}


def test_held_out_rows_are_never_fitted_or_queried():
    result = run(split="Sh", initial="Pp", strategy="decision-boundary", iterations=999, batch=20)
    test = np.array(result["data_stats"]["test_indices"]) - 1
    assert (len(test), Y[test].sum()) == (30, 3)
    assert result["status"]["exit_code"] == "early_abort"
    asked = [row - 1 for rows in values(result, "query_history") for row in rows]
    assert sorted([*asked, *np.flatnonzero(pools(result) != "U"), *test]) == list(range(150))
    moved = X.copy()
    moved[test] *= 50
    again = run(moved, split="Sh", initial="Pp", strategy="decision-boundary", batch=20)
    assert values(again, "query_history") == values(result, "query_history")[:4]


@pytest.mark.parametrize(
    ("initial", "size", "normal", "anomalies"),
    [("Pu", None, 0, 0), ("Pp", None, 13, 2), ("Pn", None, 18, 2), ("Pnin", None, 20, 0),
     ("Pnin", 999, 135, 0), ("Pa", None, 2, 0), ("Pa", 10, 12, 0)],
)  # fmt: skip
def test_initial_pools(initial, size, normal, anomalies):
    start = pools(run(initial=initial, initial_size=size, iterations=0))
    assert ((start == "Lin") & ~Y).sum() == normal
    assert ((start == "Lout") & Y).sum() == anomalies
    assert (start != "U").sum() == normal + anomalies


@pytest.mark.parametrize("split", ["Si", "Sl"])
@pytest.mark.parametrize("model", [("svdd-neg", "refit"), ("knn", "none")], ids=str)
def test_fitting_on_labelled_rows_leaves_the_unlabelled_cluster_out(split, model):
    settings = {"detector": model[0], "learner": model[1], "initial": "Pnin"}
    result = run(split=split, **settings)
    assert len(values(result, "query_history")) == 4
    assert values(result, "auc")[0] > 0.99 > values(run(**settings), "auc")[0]


@pytest.mark.parametrize("oracle", ["knn", "one-class", "svm", "cv-svm", "cv-one-class", "mixture"])
def test_oracles_judge_made_up_rows(oracle):
    mixture = {"means": [[0, 0]], "covariances": [1], "threshold": 0.001}
    options = {"oracle": mixture if oracle == "mixture" else {}}
    result = run(strategy="synth-random", oracle=oracle, options=options, iterations=1, batch=150)
    points, said = (np.array(values(result, name)[0]) for name in ("query_history", "query_labels"))
    for center, word in (([0, 0], "inlier"), ([6, 6], "outlier")):
        assert said[np.linalg.norm(points - center, axis=1).argmin()] == word
    assert sum(values(result, "cm")[-1].values()) == 150
    assert values(result, "finds") == [0, 0]


def test_synthesis_explores_from_the_labelled_rows_alone():
    result = run(
        strategy="synth-margin",
        split="Sl",
        initial="Pnin",
        oracle=lambda query: np.linalg.norm(query.table.numbers) > 3,
        iterations=2,
    )
    assert np.abs(values(result, "query_history")).max() < 4


def test_noise_of_0_keeps_and_of_1_inverts_the_answers():
    for noise in (0, 1):
        result = run(noise=noise, strategy="random", batch=10)
        said = np.array(values(result, "query_labels")) == "outlier"
        assert ((said != Y[np.array(values(result, "query_history")) - 1]) == noise).all()


def test_a_fallback_is_recorded():
    result = run(strategy="min-loss", iterations=40)
    assert 2 <= len(values(result, "fallback")) < 40


def test_a_failing_strategy_leaves_what_was_measured():
    class Broken(Utility):
        def utility(self, pool):
            return pool.scores[:, 1]

    result = run(strategy=Broken())
    assert result["status"]["exit_code"] == "unknown_qs_error"
    assert len(values(result, "auc")) == 1


def test_progress_only_rises():
    shares = []
    with watch_progress(lambda share, stage: shares.append(share)):
        run()
    assert shares == sorted(shares)
    assert set(shares) == {0, 0.2, 0.4, 0.6, 0.8}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"split": "Si"}, "Pu has none"),
        ({"split": "Sl"}, "Pu has none"),
        ({"detector": "lof", "learner": "refit"}, "svdd-neg"),
        ({"strategy": "synth-random", "oracle": "pool"}, "makes up"),
        ({"oracle": "knn", "options": {"oracle": {"k": 2}}}, "odd"),
        ({"metrics": ["acu"]}, "no metric"),
        ({"noise": 2}, "noise"),
        ({"iteration": 2}, "no setting"),
    ],
)
def test_the_impossible_is_refused_before_the_file_is_read(settings, reason):
    with pytest.raises(InputError, match=reason):
        simulate("no such file.csv", "label", **settings)


def test_files_that_are_not_results_are_refused(tmp_path):
    damaged = run()
    values(damaged, "auc")[0] = "<b>"
    for text in ("", "[]", "[" * 99_999, '{"id": "a"}', json.dumps(damaged)):
        (tmp_path / "r.json").write_text(text)
        with pytest.raises(InputError, match=r"r\.json"):
            load_results(tmp_path / "r.json")
