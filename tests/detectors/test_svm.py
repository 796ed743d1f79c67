import numpy as np
import pytest
from oddsift.detectors.rbf import MOST_HELD_ROWS, kernel_matrix
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel

from oddsift.detectors import OneClassSVM, SGDOneClassSVM


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.mark.parametrize(("centers", "columns"), [(1, 1), (128, 4), (300, 7)])
def test_the_kernel_is_exact_far_into_its_tail(centers, columns):
    C, X = noise(centers, columns), noise(90, columns, seed=1) * np.linspace(0, 6, 90)[:, None]
    exact = np.exp(-0.7 * ((X[:, None] - C) ** 2).sum(axis=2))
    np.testing.assert_allclose(kernel_matrix(X, 0.7, C), exact, rtol=1e-12)


@pytest.mark.parametrize("settings", [{}, {"nu": 0.05, "gamma": 0.4}, {"gamma": "auto"}])
def test_scores_equal_scikit_learns(settings):
    X, new = 2 * noise(600, 5), 3 * noise(100, 5, seed=1)
    ours, theirs = OneClassSVM(**settings).fit(X), svm.OneClassSVM(**settings).fit(X)
    assert ours.score_samples(new) == pytest.approx(theirs.score_samples(new), rel=1e-6)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-6)


@pytest.mark.parametrize("rows", [300, MOST_HELD_ROWS + 1])
def test_an_offset_changes_nothing(rows):
    X, model = noise(rows, 3), OneClassSVM(nu=0.1, gamma=0.3, max_samples=1.0)
    near, far = (model.fit(X + offset).training_scores_ for offset in (0, 1e9))
    assert far == pytest.approx(near, rel=1e-3)


@pytest.mark.parametrize("make", [OneClassSVM, SGDOneClassSVM])
@pytest.mark.parametrize("nu", [0.05, 0.3])
def test_about_nu_of_the_rows_lie_outside(make, nu):
    flags = make(nu=nu, random_state=0).fit_predict(noise(2000, 3)) < 0
    assert flags.mean() == pytest.approx(nu, abs=0.01)


def test_lone_rows_keep_their_order():
    X = np.concatenate([noise(500, 2), [[15, 0], [0, -25], [-20, 0]]])
    assert OneClassSVM(gamma=0.5).fit(X).training_scores_.argsort()[-3:].tolist() == [500, 502, 501]


@pytest.mark.parametrize("nu", [0.1, 0.5])
def test_descent_nears_the_optimum_that_libsvm_finds(nu):
    X = noise(400, 3)

    def objective(centers, weights):
        scores = rbf_kernel(X, centers, gamma=0.1) @ weights
        rho = np.quantile(scores, nu)
        length = weights @ rbf_kernel(centers, gamma=0.1) @ weights
        return length / 2 - rho + np.maximum(0, rho - scores).mean() / nu

    ours = SGDOneClassSVM(nu=nu, gamma=0.1, random_state=0).fit(X)
    best = svm.OneClassSVM(nu=nu, gamma=0.1).fit(X)
    optimum = objective(best.support_vectors_, best.dual_coef_[0] / (nu * len(X)))
    assert objective(ours.components_, ours.dual_coef_[0]) == pytest.approx(optimum, rel=0.03)
