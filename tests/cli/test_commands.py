import io
import json
import subprocess
import sys

import numba
import numpy as np
import pandas as pd
import pytest

from oddsift import Review, read_table
from oddsift.tables import Preparation

ADDED = ["oddsift_score", "oddsift_rank", "oddsift_flagged", "oddsift_reason"]


def test_score_writes_the_rows_in_order_with_the_scores_of_a_review(run, payments, payments_csv):
    result = run("score", payments_csv, "--detector", "lof", "--ignore", "hour", "--seed", 3)
    table = pd.read_csv(io.StringIO(result.stdout), dtype={"id": str})
    review = Review("lof", random_state=3)
    assert list(table) == [*payments, *ADDED]
    pd.testing.assert_frame_equal(table[payments.columns], payments)
    expected = review.ingest(read_table(payments_csv, ignore=["hour"]))
    np.testing.assert_allclose(table["oddsift_score"], expected)
    assert "600 rows" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--detector", "magic"], "no detector 'magic'"),
        (["--label", "lable"], "Did you mean “label”"),
        (["--detector", "lof", "--set", "n_neighbors=0"], "at least 1"),
        (["-o", "/no/such/folder/out.csv"], "no folder /no/such/folder"),
        (["-o", "same", "--save", "same"], "file of their own"),
    ],
)
def test_bad_input_exits_with_its_cause(run, payments_csv, arguments, cause):
    result = run("score", payments_csv, *arguments)
    assert result.exit_code != 0
    assert cause in result.stderr
    assert result.stdout == ""


def test_score_never_overwrites_its_input(run, payments_csv):
    before = payments_csv.read_bytes()
    assert run("score", payments_csv, "-o", payments_csv).exit_code != 0
    assert payments_csv.read_bytes() == before


def test_one_row_can_be_judged_by_other_rows(run, payments, payments_csv, tmp_path):
    payments[:1].assign(amount=1e6).to_csv(one := tmp_path / "one.csv", index=False)
    run("score", payments_csv, "--save", saved := tmp_path / "saved.oddsift")
    for basis in ("--fit-on", payments_csv), ("--model", saved):
        result = run("score", one, *basis, "--report", tmp_path / "report.html")
        assert pd.read_csv(io.StringIO(result.stdout))["oddsift_flagged"].tolist() == [True]
    assert "only one row" in run("score", one).stderr


def test_fit_on_names_a_column_that_only_the_clean_table_has(run, payments, payments_csv, tmp_path):
    payments.drop(columns="hour").to_csv(less := tmp_path / "less.csv", index=False)
    assert "not used: “hour”" in run("score", less, "--fit-on", payments_csv).stderr


def test_list_names_the_catalog(run):
    names = json.loads(run("list", "--json").stdout)
    assert {"iforest", "kmeans", "lof"} <= set(names["detectors"])
    assert "aad" in names["learners"]
    assert names["strategies"][0] == "top"
    assert "Isolation forest" in run("list").stdout


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("oddsift.cli", "numpy"), ("oddsift.components", "sklearn"), ("oddsift.service.desk", "dash")],
)
def test_each_process_imports_only_what_it_needs(module, heavy):
    code = f"import sys, {module}; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_score_starts_without_pandas_and_statistics_and_leaves_both_usable(payments_csv):
    code = f"""
import sys, oddsift.cli
oddsift.cli.main(["score", {str(payments_csv)!r}], standalone_mode=False)
assert not {{"pandas", "scipy.stats", "scipy.optimize", "sklearn.svm"}} & set(sys.modules)
from sklearn.neighbors import KNeighborsClassifier
import pandas
rows = pandas.DataFrame({{"a": [0, 1, 2, 9]}})
model = KNeighborsClassifier(3).fit(rows, [1, 1, 1, 0])
assert model.predict(rows).tolist() == [1] * 4 and list(model.feature_names_in_) == ["a"]
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("command", ["score", "stream", "compare", "simulate"])
def test_a_command_that_compiles_says_so_once(run, payments_csv, monkeypatch, command):
    transform = Preparation.transform
    kernel = numba.njit(lambda: 0)
    monkeypatch.setattr(Preparation, "transform", lambda *given: kernel() or transform(*given))
    assert run(command, payments_csv).stderr.count("Compiling for this machine") == 1
    assert "Compiling" not in run(command, payments_csv).stderr


def test_fit_on_flags_by_false_alarm_rate(run, payments, payments_csv, tmp_path):
    payments[40:].drop(columns=["id", "label"]).to_csv(tmp_path / "clean.csv", index=False)
    run("score", payments_csv, "--fit-on", tmp_path / "clean.csv", "-o", tmp_path / "out.parquet")
    table = pd.read_parquet(tmp_path / "out.parquet")
    assert list(table) == [*payments, *ADDED]
    assert table["oddsift_flagged"][20:40].all()
    assert table["oddsift_flagged"][40:].mean() < 0.03


def test_a_saved_review_given_as_a_table_is_pointed_to_its_use(run, tmp_path):
    (saved := tmp_path / "march.oddsift").write_bytes(b"PK")
    result = run("score", saved)
    assert result.exit_code == 1
    assert "--model march.oddsift" in result.stderr
