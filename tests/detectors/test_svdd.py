import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import OneClassSVM

from oddsift import Review
from oddsift.detectors import SSAD, SVDD, Problem, SVDDNeg, choose_gamma, kernel_sums, shifted_rows
from oddsift.learners.refit import Refit

MODELS = ["svdd", "svdd-neg", "ssad"]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def test_kernel_sums_are_exact():
    X, points, weights = noise(700, 5) * 3, noise(9, 5, seed=1), noise(9)
    expected = rbf_kernel(X, points, 0.4) @ weights
    np.testing.assert_allclose(kernel_sums(points, weights, 0.4, X), expected, atol=1e-12)


@pytest.mark.parametrize(("rows", "width", "gamma"), [(400, 2, 0.5), (300, 10, 0.1), (1500, 6, 2)])
def test_agrees_with_the_one_class_svm(rows, width, gamma):
    X, C = noise(rows, width), 1 / (0.083 * rows)
    ours, theirs = SVDD(gamma=gamma, C=C).fit(X), OneClassSVM(gamma=gamma, nu=0.083, tol=1e-10)
    decision, R = theirs.fit(X).decision_function(X), ours.description_.radius
    np.testing.assert_allclose((ours.oddness(X) + R) ** 2 - R**2, -2 * C * decision, atol=1e-7)
    np.testing.assert_allclose(
        ours.dual_coef_[theirs.support_], C * theirs.dual_coef_[0], atol=1e-4
    )


@pytest.mark.parametrize("kappa", [0.05, 0.6, 1, 1.9])
@pytest.mark.parametrize("copies", [False, True])
def test_ssad_agrees_with_a_general_solver(kappa, copies):
    X, signs = noise(40, 3), np.array([-1] * 6 + [1] * 3 + [0] * 31)
    X[30:] = X[:10] if copies else X[30:]
    K = rbf_kernel(X, gamma=0.4)
    best = minimize(
        lambda beta: (beta @ K @ beta / 2, K @ beta),
        np.full(40, 1 / 40),
        jac=True,
        method="SLSQP",
        bounds=[{-1: (0, 0.25), 1: (-0.25, 0), 0: (0, 0.1)}[sign] for sign in signs],
        constraints=[
            {"type": "eq", "fun": lambda beta: beta.sum() - 1},
            {"type": "ineq", "fun": lambda beta: -signs @ beta - kappa},
        ],
        options={"ftol": 1e-15, "maxiter": 1000},
    )
    model = SSAD(gamma=0.4, C=0.1, C2=0.25, kappa=kappa).fit(X, labels=signs)
    np.testing.assert_allclose(model.description_.support(X), K @ best.x, atol=1e-6)


def test_a_kappa_out_of_reach_is_dropped():
    X, signs = noise(40, 3), [-1, 1] + [0] * 38
    ssad, neg = (m.fit(X, labels=signs) for m in (SSAD(C=0.1, kappa=0.21), SVDDNeg(C=0.1)))
    np.testing.assert_allclose(ssad.dual_coef_, neg.dual_coef_, atol=1e-8)


@settings(max_examples=60)
@given(
    st.sampled_from([SVDD, SVDDNeg, SSAD]),
    st.lists(st.sampled_from([-1, 0, 0, 0, 1]), min_size=1, max_size=60),
    st.integers(1, 4),
    st.floats(0.01, 30),
    st.floats(0.01, 1.5),
    st.booleans(),
)
def test_any_labels_give_a_feasible_optimum_warm_or_cold(make, signs, width, gamma, C, trust):
    X, signs = noise(len(signs), width).round(1), np.array(signs)
    model = make(gamma=gamma, C=C, trust_labels=trust).fit(X, labels=signs)
    beta, terms = model.dual_coef_, model.terms(model.C_, trust=trust)
    assert beta.sum() == pytest.approx(1, abs=1e-9)
    assert beta[signs <= 0].min(initial=0) >= 0
    assert beta.min() >= terms.anomaly[0] - 1e-12
    cold = Problem.cold(X, gamma).solve(signs, terms)[0]
    np.testing.assert_allclose(cold.support(X), model.description_.support(X), atol=1e-5)


def test_free_rows_lie_on_the_boundary_and_unlabelled_models_agree():
    X = noise(300, 3)
    model = SVDD().fit(X)
    beta, f = model.dual_coef_, model.training_scores_
    assert beta.max() == model.C_
    assert np.abs(f[(beta > 0) & (beta < model.C_)]).max() < 1e-9
    assert f[beta == 0].max() < 1e-9
    for other in (SVDDNeg(), SSAD()):
        np.testing.assert_allclose(
            other.fit(X).description_.support(X), model.description_.support(X)
        )


@pytest.mark.parametrize(
    ("anomalies", "areas", "radius", "flagged"),
    [
        ([], (0.3131903834, 0.5287438870), 0.813679, [5, 27, 41, 110, 138]),
        ([27], (0.3365821962, 0.5321637427), 0.803399, [5, 27, 41, 60, 110, 138]),
    ],
)
def test_the_external_check(shared_data, anomalies, areas, radius, flagged):
    cells = np.loadtxt(shared_data / "ocal-dummy.csv", str, delimiter=",")
    X, y, ids = cells[:, :7].astype(float), cells[:, 7] == "outlier", np.arange(1, 181)
    model = SVDDNeg(gamma="scott", cost_rule="bounded-tax", nu=0.05)
    f = model.fit(X, labels=np.isin(ids, anomalies).astype(int)).training_scores_
    assert (model.gamma_, model.C_) == pytest.approx((1.2853445212434, 1 / 9))
    assert (roc_auc_score(y, f), roc_auc_score(y, f, max_fpr=0.1)) == pytest.approx(areas)
    assert model.description_.radius == pytest.approx(radius, abs=1e-6)
    assert ids[model.predict(X) < 0].tolist() == flagged
    f = model.fit(X, labels=np.isin(ids, [4, 27]).astype(int)).training_scores_
    assert 0.3411 <= roc_auc_score(y, f) <= 0.3464


def test_width_rules():
    X = np.tile([[-1.0, -2], [1, 2]], (32, 1))
    variance = 5 * 64 / 63
    assert choose_gamma("scott", X) == choose_gamma("silverman", X) == pytest.approx(2)
    assert choose_gamma("mean", X) == pytest.approx(np.log(63 / 2e-12) / 4 / variance)
    delta = 0.025779
    assert choose_gamma("modified-mean", X) == pytest.approx(
        np.log(63 / delta**2) / 4 / variance, rel=1e-3
    )


def test_shifting_finds_a_width_that_sees_the_hole_in_a_ring():
    rng = np.random.default_rng(0)
    angle, radius = rng.uniform(0, 2 * np.pi, 300), rng.uniform(0.9, 1.1, 300)
    X = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    outliers, inliers = (abs(np.linalg.norm(rows, axis=1) - 1) for rows in shifted_rows(X))
    assert np.median(outliers) > 0.1 > np.quantile(inliers, 0.95)
    model = SVDD(gamma="shifting").fit(X)
    assert model.predict([[0, 0], [1.5, 0]]).tolist() == [-1, -1]
    assert (model.predict(X) == 1).mean() > 0.85


def test_cost_rules():
    X = noise(200, 2)
    assert SVDD(cost_rule="tax", nu=0.5).fit(X).C_ == 0.01
    assert SVDD(cost_rule="bounded-tax", nu=0.5).fit(X).C_ == 0.02
    outside = SVDD(cost_rule="search", nu=0.065).fit_predict(X) < 0
    assert outside.mean() == pytest.approx(0.065, abs=0.01)
    # Six halvings cannot go lower.
    assert SVDD(cost_rule="search", nu=0.5).fit(X).C_ == 1 / 64


def test_rows_beyond_the_kernels_reach_keep_their_order():
    scores = SVDD().fit(noise(200, 2)).oddness([[30, 0], [0, 300], [3e9, 0]])
    assert scores[0] < scores[1] < scores[2]


def test_bad_labels_are_refused():
    for labels in ([1, 0], ["yes"] * 9):
        with pytest.raises(ValueError, match="labels"):
            SVDDNeg().fit(noise(9, 2), labels=labels)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("rows", [300, 6000])
def test_a_normal_answer_brings_its_row_inside(name, rows):
    review = Review(name, "refit", "top")
    review.ingest(noise(rows, 3))
    for _ in range(3):
        (query,) = review.ask()
        review.tell({query: "normal"})
        assert review.scores()[query.row] < 1e-7 < query.score


def test_published_models_ignore_what_their_papers_ignore():
    for name, answers in (("svdd", ["normal", "anomaly"]), ("svdd-neg", ["normal", "normal"])):
        review = Review(name, Refit(published=True), "top")
        before = review.ingest(noise(300, 3))
        review.tell(dict(zip(review.ask(2), answers, strict=True)))
        np.testing.assert_allclose(review.scores(), before, atol=1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_refitting_equals_a_fresh_fit_whatever_the_order(name):
    X, signs = noise(5600, 4), np.zeros(5600, int)
    signs[:40] = [-1, -1, -1, 1] * 10
    answers = [(row, "anomaly" if signs[row] > 0 else "normal") for row in range(40)]
    stepwise, at_once = Review(name, "refit"), Review(name, "refit")
    stepwise.ingest(X), at_once.ingest(X)
    for start in range(0, 40, 10):
        stepwise.tell(dict(answers[start : start + 10]))
        stepwise.scores()
    at_once.tell(dict(reversed(answers)))
    np.testing.assert_array_equal(stepwise.scores(), at_once.scores())
    fresh = type(at_once.detector)(trust_labels=True, random_state=0)
    fresh.fit(at_once.held.X, labels=signs)
    np.testing.assert_allclose(at_once.scores(), fresh.training_scores_, atol=1e-7)


def test_contradictory_labels_in_one_column_still_give_a_model():
    X, signs = noise(200, 1), np.random.default_rng(0).choice([-1, 0, 0, 1], 200)
    model = SVDDNeg(gamma=19, C=0.14).fit(X, labels=signs)
    assert model.dual_coef_.sum() == pytest.approx(1)
    assert np.isfinite(model.training_scores_).all()
