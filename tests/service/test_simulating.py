import io
import json

import numpy as np
import pandas as pd
import pytest

from oddsift import InputError, simulate
from oddsift.experiments.comparison import learning_curves

QUICK = {"iterations": 8, "metrics": ["finds", "auc", "matthews_corr"]}


def finished(review):
    shown = review.ask("simulation")
    while shown["job"]["state"] == "running":
        shown = review.ask("simulation", seen=shown["job"]["version"])
    return shown


def opened(review, content):
    upload = {"id": review.workspace.receive(io.BytesIO(content.encode())), "name": "runs.json"}
    review.ask("open_results", upload=upload)
    return finished(review)


def values(result, measure):
    return result["al_history"]["mvhistory"][measure]["values"]


def test_curves_are_those_of_simulate_on_held_out_rows(review, payments_csv):
    review.configure(detector="iforest")
    review.ask("start_simulation", learners=["aad"], strategies=["top"], labels=8, seeds=2)
    baseline, learnt = finished(review)["lines"]
    assert (baseline["title"], baseline["held_out"]) == ("No feedback", True)
    assert len(set(baseline["curves"]["auc"]["mean"])) == 1
    design = {"detector": "iforest", "learner": "aad", "strategy": "top", "split": "Sh"} | QUICK
    results = [simulate(payments_csv, seed=seed, **design) for seed in range(2)]
    for measure in QUICK["metrics"]:
        runs, band = [values(each, measure) for each in results], learnt["curves"][measure]
        assert band["labels"] == list(range(9))
        assert band["mean"] == pytest.approx(np.mean(runs, axis=0))
        assert band["min"] == pytest.approx(np.min(runs, axis=0))
    summary = pd.read_csv(io.BytesIO(review.ask("simulation_csv", name="summary")))
    areas = summary.query("learner == 'aad' and measure == 'auc'")["aulc"]
    assert areas.item() == pytest.approx(np.mean([r["al_summary"]["auc"]["aulc"] for r in results]))


def test_saved_results_are_grouped_by_design_and_named_by_what_differs(review, payments_csv):
    results = [
        simulate(payments_csv, detector="iforest", learner="aad", batch=batch, seed=seed, **QUICK)
        for batch in (1, 3)
        for seed in (0, 1)
    ]
    shown = opened(review, json.dumps(results))
    assert shown["lines"] == learning_curves(results)
    one, three = shown["lines"]
    assert (one["seeds"], one["held_out"], shown["file"]) == (2, False, "runs.json")
    assert three["title"].endswith("batch 3")
    assert three["curves"]["finds"]["labels"][-1] == 24


def test_bad_requests_name_their_cause(review, open_file, payments):
    with pytest.raises(InputError, match=r"runs\.json is not a result"):
        opened(review, '{"id": 1}')
    bare = open_file(payments.drop(columns="label").to_csv(index=False).encode())
    with pytest.raises(InputError, match="No column is a known label"):
        bare.ask("start_simulation", learners=["aad"], strategies=["top"], labels=5, seeds=1)


def test_an_impossible_pair_fails_alone(review):
    review.configure(detector="iforest")
    review.ask("start_simulation", learners=["refit", "aad"], strategies=["top"], labels=2, seeds=2)
    shown = finished(review)
    assert [line["learner"] for line in shown["lines"]] == ["none", "aad"]
    assert len(shown["failures"]) == 1
