import numpy as np
import pytest
from scipy.spatial import cKDTree

from oddsift.errors import InputError
from oddsift.streams.generator import DRIFT_PERIOD, KINDS, drift, inject, inject_table, synthetic
from oddsift.tables import Role, as_table


@pytest.mark.parametrize("kind", KINDS)
def test_injected_rows_lie_apart_and_the_others_are_untouched(kind):
    X = synthetic(1000, seed=1)
    changed, truth = inject(X, 0.1, [kind])
    odd = truth == kind
    assert 50 <= odd.sum() <= 150
    assert np.array_equal(changed[~odd], X[~odd])
    tree = cKDTree(X / X.std(axis=0))
    usual = np.quantile(tree.query(tree.data, 2)[0][:, 1], 0.95)
    assert tree.query(changed[odd] / X.std(axis=0))[0].min() > usual


def test_a_seed_repeats_the_run_and_all_kinds_appear():
    X = synthetic(5000, seed=0)
    (first, truth), (again, _), (other, _) = (inject(X, 0.05, seed=seed) for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert set(truth) == {"normal", *KINDS}


def test_a_small_cluster_gets_as_many_anomalies_as_a_large_one():
    X = np.random.default_rng(0).normal(size=(4000, 3))
    X[:400] += 40
    changed, truth = inject(X, 0.1, ["local"])
    assert np.mean(changed[truth == "local", 0] > 20) == pytest.approx(0.5, abs=0.1)


def test_a_table_gets_the_truth_as_a_label_and_keeps_its_known_anomalies(payments):
    table = inject_table(as_table(payments), 0.1)
    assert table.schema.label.name == "injected"
    assert table.column("label").role is Role.IGNORE
    assert table.truth[:20].all()
    changed = (table.numbers != as_table(payments).numbers).any(axis=1)
    assert np.array_equal(changed[20:], table.truth[20:])


def test_blanks_and_constant_columns_are_no_obstacle():
    X = synthetic(500, seed=0)
    X[::7, 0], X[:, 1] = np.nan, 7
    changed, truth = inject(X, 0.2)
    assert np.isfinite(changed[truth != "normal"]).all()
    assert (changed[:, 1] == 7).all()
    with pytest.raises(InputError, match="no column of numbers varies"):
        inject(np.ones((50, 2)))


def test_drift_is_a_step_or_a_ramp_to_the_same_level():
    rows = np.arange(DRIFT_PERIOD + 1)
    sudden, gradual = (drift(rows, 4, 0, gradual=gradual) for gradual in (False, True))
    assert not sudden[:-1].any()
    assert np.count_nonzero(sudden[-1]) == 2
    assert np.allclose(gradual, sudden[-1] * rows[:, None] / DRIFT_PERIOD)
