"""What every detector in the catalog promises."""

import inspect
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from oddsift.detectors import CATALOG, DETECTORS, watch_progress

each_detector = pytest.mark.parametrize("make", DETECTORS.values(), ids=DETECTORS)


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


def run_python(code, **env):
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=root, env=os.environ | env, text=True)


@pytest.mark.parametrize(
    "detector",
    [make() for make in DETECTORS.values()]
    + [DETECTORS[name](novelty=True) for name in ("lof", "loop")],
    ids=str,
)
def test_scikit_learn_checks(detector):
    check_estimator(detector, on_skip=None)


@pytest.mark.parametrize("name", CATALOG)
def test_settings_match_the_constructor(name):
    parameters = inspect.signature(DETECTORS[name]).parameters
    for setting in CATALOG[name].settings:
        assert setting.default == parameters[setting.name].default
        switch = setting.kind == "bool"
        for value in (True, False) if switch else setting.choices or [setting.low]:
            model = DETECTORS[name](**{setting.name: value}).fit(noise(50, 2))
            assert np.isfinite(model.training_scores_).all()
        if not switch:
            with pytest.raises(ValueError, match=setting.name):
                DETECTORS[name](**{setting.name: 0}).fit(noise(50, 2))


def test_the_catalog_imports_nothing_heavy():
    code = "import sys; from oddsift.detectors import CATALOG; print(*sys.modules)"
    assert not {"numpy", "sklearn", "numba"} & set(run_python(code).split())


def test_thread_count_changes_nothing():
    code = """
import hashlib, numpy as np
from oddsift.detectors import DETECTORS
X = np.random.default_rng(0).standard_normal((21_000, 12), dtype=np.float32)
for make in DETECTORS.values():
    print(hashlib.sha1(make(random_state=3).fit(X).training_scores_).hexdigest())
"""
    one, many = (run_python(code, NUMBA_NUM_THREADS=n, OPENBLAS_NUM_THREADS=n) for n in "15")
    assert one == many


@each_detector
@pytest.mark.parametrize("far", [30, 1e30])
def test_a_far_row_ranks_first(make, far):
    X = noise(501, 2)
    X[77] = far
    model = make(random_state=0)
    assert model.fit_predict(X)[77] == -1
    assert model.training_scores_.argmax() == 77


@pytest.mark.parametrize("name", DETECTORS)
@pytest.mark.parametrize("shape", [(6, 2), (20, 600)])
def test_a_far_row_ranks_first_among_few(name, shape):
    X = noise(*shape)
    X[3] += 30
    assert DETECTORS[name](random_state=0).fit(X).training_scores_.argmax() == 3


@each_detector
def test_the_one_row_that_differs_ranks_first(make):
    X = np.full((101, 3), 4, np.float32)
    X[60, 1] = 90
    assert np.flatnonzero(make(random_state=0).fit_predict(X) == -1).tolist() == [60]


@each_detector
@pytest.mark.parametrize("rows", [1, 2, 100])
def test_equal_rows_are_not_flagged(make, rows):
    assert (make().fit_predict(np.full((rows, 3), 0.1)) == 1).all()


@each_detector
@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    arrays(
        np.float32,
        st.tuples(st.integers(1, 60), st.integers(1, 8)),
        elements=st.floats(width=32, allow_nan=False, allow_infinity=False),
    )
)
def test_any_table_gets_finite_scores_that_copies_share(make, X):
    model = make(random_state=0).fit(np.concatenate([X, X[:1]]))
    assert np.isfinite(model.training_scores_).all()
    assert np.isfinite(model.oddness(-X)).all()
    if make is not DETECTORS["hampel"]:  # for which a row's place matters
        assert model.training_scores_[0] == model.training_scores_[-1]


@each_detector
def test_a_row_scores_the_same_alone_in_a_batch_and_after_pickling(make):
    X = noise(3200, 14).round()
    model = make(random_state=0).fit(X[:3000])
    together = model.oddness(X[3000:])
    assert [model.oddness(row[None])[0] for row in X[3000:]] == together.tolist()
    assert pickle.loads(pickle.dumps(model)).oddness(X[3000:]).tolist() == together.tolist()


@each_detector
def test_contamination_is_a_quantile(make):
    model = make(contamination=0.07, random_state=0)
    assert (model.fit_predict(noise(333, 3)) == -1).sum() == np.ceil(0.07 * 332)


@pytest.mark.parametrize("name", ["kmeans", "knn", "envelope", "ocsvm", "sgd-ocsvm", "hampel"])
def test_a_small_wide_table_does_not_flatter_its_own_rows(name):
    alarms = []
    for X in noise(8, 600, 30):
        model = DETECTORS[name](random_state=0).fit(X[:300])
        alarms.append(model.oddness(X[300:]) > np.quantile(model.training_scores_, 0.9))
    assert np.mean(alarms) == pytest.approx(0.1, abs=0.03)


@each_detector
def test_a_pipeline_can_end_in_it(make):
    X = noise(300, 3) * [1, 1e4, 1e-4]
    X[7, 2] = 1e-2
    assert make_pipeline(StandardScaler(), make(random_state=0)).fit_predict(X)[7] == -1


@each_detector
def test_bad_input_names_the_cause(make):
    X = noise(40, 2)
    model = make().fit(X)
    with pytest.raises(ValueError, match="NaN"):
        model.oddness(X * np.nan)
    with pytest.raises(ValueError, match="3 features"):
        model.oddness(noise(4, 3))
    with pytest.raises(ValueError, match="contamination"):
        make(contamination=0.7).fit(X)
    with pytest.raises(ValueError, match="feature names"):
        make().fit(pd.DataFrame(X, columns=["a", "b"])).oddness(pd.DataFrame(X, columns=["b", "a"]))


@each_detector
def test_a_stopped_fit_leaves_no_model(make):
    def stop(share, stage):
        raise InterruptedError

    model = make().fit(noise(40, 2))
    with watch_progress(stop), pytest.raises(InterruptedError):
        model.fit(noise(200_000, 20))
    with pytest.raises(NotFittedError):
        model.oddness(noise(1, 20))
