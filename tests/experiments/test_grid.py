import json

import pytest

from oddsift import InputError, load_results
from oddsift.experiments import plan_grid, run_grid, run_job

FIXED = {"detector": "svdd", "learner": "refit", "iterations": 3, "metrics": ["auc"]}


def test_an_interrupted_grid_resumes_and_processes_change_nothing(payments_csv, tmp_path):
    jobs = plan_grid(payments_csv, {"seed": range(2), "detector.nu": [0.1, 0.3]}, **FIXED)
    assert json.loads(json.dumps(jobs)) == jobs

    def interrupt(done, total):
        if done == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_grid(jobs, tmp_path, workers=1, progress=interrupt)
    (tmp_path / f"{jobs[1]['id']}.json").write_text('{"half": ')
    counts = []
    results = run_grid(jobs, tmp_path, workers=2, progress=lambda done, _: counts.append(done))
    assert counts == [1, 2, 3, 4]
    assert len(load_results(tmp_path)) == 4
    assert [r["al_history"] for r in results] == [run_job(job)["al_history"] for job in jobs]
    assert results[0]["al_history"] != results[1]["al_history"]


def test_one_impossible_combination_stops_the_plan(payments_csv):
    with pytest.raises(InputError, match="'lof' cannot"):
        plan_grid(payments_csv, {"detector": ["svdd", "lof"]}, learner="refit")


def test_the_command(run, payments_csv, tmp_path):
    def invoke(arguments):
        common = f"--label label --iterations 3 --jobs 2 --detector ssad {arguments}"
        return run("simulate", payments_csv, *common.split())

    one = invoke("--learner refit --set kappa=0.5 --set learner.published=true")
    experiment = json.loads(one.stdout)["experiment"]
    assert experiment["model"]["param"]["kappa"] == 0.5
    assert experiment["learner"]["param"]["published"] is True
    grid = invoke(f"--learner none --strategy top,random --seeds 2 -o {tmp_path / 'runs'}")
    assert "4/4" in grid.stderr
    assert len(load_results(tmp_path / "runs")) == 4
    refused = invoke("--split Si")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "Pnin" in refused.stderr
