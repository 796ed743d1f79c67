import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as truth

from oddsift.experiments import METRICS
from oddsift.experiments.metrics import diversity, from_counts, quality, summarise


@settings(max_examples=25)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 9)), max_size=80))
def test_quality_agrees_with_scikit_learn(rows):
    y, scores = map(np.array, zip((True, 7), (False, 2), *rows, strict=True))
    values = quality(y, scores, 4.5, METRICS)
    assert values["auc"] == pytest.approx(truth.roc_auc_score(y, scores))
    for limit in (0.01, 0.2):
        partial = truth.roc_auc_score(y, scores, max_fpr=limit)
        assert values[f"auc_fpr_normalized_{limit}"] == pytest.approx(partial)
    assert values["matthews_corr"] == pytest.approx(truth.matthews_corrcoef(y, scores > 4.5))
    assert values["cohens_kappa"] == pytest.approx(truth.cohen_kappa_score(y, scores > 4.5))
    assert values["f1_score"] == pytest.approx(truth.f1_score(y, scores > 4.5))


def test_recorded_arithmetic():
    values = from_counts(1, 3, 168, 8)
    measured = [values[name] for name in ("matthews_corr", "cohens_kappa", "f1_score")]
    assert measured == pytest.approx([0.138343, 0.126984, 0.153846], abs=1e-6)
    assert from_counts(0, 0, 9, 1)["matthews_corr"] == 0


def test_recorded_diversity(shared_data):
    X = np.loadtxt(shared_data / "ocal-dummy.csv", delimiter=",", usecols=range(7))
    values = diversity(X[np.array([65, 84, 156, 57, 149, 6, 26, 32]) - 1], 1.2853445212434)
    assert list(values.values()) == pytest.approx([0.1188657745, -0.9820031865])


def test_summaries_of_a_curve_worked_by_hand():
    assert summarise([0, 4, 2, 3], [True, False, False, False]) == {
        "start_quality": 0,
        "end_quality": 3,
        "maximum": 4,
        "quality_range": 3,
        "total_quality_range": 4,
        "ramp_up": [4, 2, 3],
        "average_end_quality": [2.25, 3, 2.5, 3],
        "learning_stability": [1, -0.5, 1],
        "average_quality_change": 1,
        "average_gain": 2.5,
        "average_loss": -2,
        "ratio_of_outlier_queries": 0.25,
        "aulc": 7.5,
        "reyes_paulc": 4.5,
        "reyes_naulc": 3,
        "reyes_tpr": 5,
        "reyes_tnr": -2,
        "reyes_tp": 16.5,
    }


@given(st.lists(st.integers(-99, 99).map(lambda n: n / 99), min_size=1, max_size=30))
def test_summaries_of_any_curve(curve):
    summary = summarise(curve, [])
    assert summary["reyes_paulc"] + summary["reyes_naulc"] == pytest.approx(np.trapezoid(curve))
    stability = summary["learning_stability"]
    assert len(stability) == len(curve) - 1
    assert stability[-1] == pytest.approx(1) if curve[-1] > curve[0] else not any(stability)
