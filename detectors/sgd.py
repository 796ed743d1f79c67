"""One-class SVM by stochastic gradient descent, on Nystroem features."""

import numpy as np
from numba import njit

from .arrays import Indices, Rows, Scores, Seed
from .base import Detector, draw_rows, require_count, require_positive
from .blocks import in_blocks, progress_at
from .gaussians import Gaussians, kernel_width
from .progress import report_progress
from .repeats import distinct_rows

_FEATURE_CELLS = 1_000_000
# Descent ends once about this many steps have found a row outside.
_PULLS = 10_000
_RIDGE = 1e-6


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _descend(
    features: Rows, order: Indices, nu: float, step: int, rho: float, total: Scores, pulls: Scores
) -> float:
    """One pass over the rows, after `step` steps. Returns the new rho.

    With a step size of 2 / (nu (t + 1)), w is `total` / (nu t (t + 1) / 2), where `total` adds
    t times the features of each row that step t found outside. `pulls` adds up each row's t.
    """
    for row in order:
        product = 0.0
        for column in range(len(total)):
            product += total[column] * features[row, column]
        outside = product <= rho * nu * step * (step + 1) / 2
        step += 1
        if outside:
            pulls[row] += step
            for column in range(len(total)):
                total[column] += step * features[row, column]
        rho += (1 - outside / nu) / (step + 1 / nu)
    return rho


class SGDOneClassSVM(Detector):
    """A one-class SVM whose cost grows only linearly with the rows.

    Rows become φ(x) = K^(-1/2) k(x), their Gaussian kernel with `n_components` landmark rows
    (Williams and Seeger 2001). Up to `max_iter` passes of gradient descent then minimise
    (ν/2)|w|² - νρ + mean max(0, ρ - w·φ), as scikit-learn's Nystroem and SGDOneClassSVM do in a
    pipeline. Oddness is -w·φ. We set ρ to its exact optimum at the end, so 'auto' flags a share
    `nu` of the fitted rows. `training_scores_` leaves out what a row adds to its own score.

    `max_samples` bounds the rows learnt from; 'auto' allows 1,000,000 / `n_components`.

    Attributes:
        components_: (m, d) the landmarks.
        dual_coef_: (1, m) their weights.
        gamma_: the kernel's width.
        n_samples_fit_: the rows learnt from.
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        gamma: float | str | None = None,
        n_components: int = 100,
        max_iter: int = 10,
        max_samples: int | float | str = "auto",
        contamination: float | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.nu = nu
        self.gamma = gamma
        self.n_components = n_components
        self.max_iter = max_iter
        self.max_samples = max_samples
        self.contamination = contamination
        self.random_state = random_state

    def _fit(self, X: Rows) -> Scores:
        nu = require_positive("nu", self.nu, 1)
        wanted = require_count("n_components", self.n_components)
        rng = np.random.default_rng(self.random_state)
        sample = draw_rows(len(X), self.max_samples, max(wanted, _FEATURE_CELLS // wanted), rng)
        n = self.n_samples_fit_ = len(sample)
        self.n_iter_ = min(require_count("max_iter", self.max_iter), 1 + int(_PULLS / (nu * n)))
        rows = X[sample]
        self.gamma_ = kernel_width(self.gamma, rows)
        firsts, kinds = distinct_rows(X)
        drawn = rng.permutation(n)[:wanted]
        landmarks = drawn[np.unique(kinds[sample[drawn]], return_index=True)[1]]
        self.components_ = rows[landmarks].astype(np.float64)
        self._bumps = Gaussians(self.components_, self.gamma_)
        gram = self._bumps.at(self.components_) + _RIDGE * np.eye(len(landmarks))
        # Descent does not mind a rotation, so a Cholesky factor serves as the root of K.
        root = np.linalg.inv(np.linalg.cholesky(gram)).T.copy()
        features = np.empty((n, len(root)))

        def describe(start: int, stop: int) -> None:
            # Products this small keep BLAS from starting threads, which would fight ours.
            kernel = self._bumps.at(rows[start:stop])
            for at in range(0, stop - start, 24):
                np.matmul(kernel[at : at + 24], root, out=features[start:stop][at : at + 24])

        with progress_at(0):
            in_blocks(describe, n, 768)
        total, pulls, rho = np.zeros(len(root)), np.zeros(n), 0.0
        for done in range(self.n_iter_):
            report_progress(0)
            rho = _descend(features, rng.permutation(n), nu, done * n, rho, total, pulls)
        # At the optimum the rows' weights add up to 1.
        weights, shares = root @ total / pulls.sum(), pulls / pulls.sum()
        self.dual_coef_ = weights[np.newaxis]
        own = shares * np.einsum("ij,ij->i", features, features)
        # A landmark also has a bump to itself. Project that out, as in leave-one-out kriging.
        own[landmarks] += (weights - shares[landmarks]) / np.einsum("ij,ij->i", root, root)
        # A row with a copy would have both without being there.
        lone = np.bincount(kinds, minlength=len(firsts))[kinds[sample]] == 1
        self._flattered, self._flattery = sample[lone], own[lone]
        return self._score(X)

    def _as_if_new(self, X: Rows, scores: Scores) -> Scores:
        fair = scores.copy()
        fair[self._flattered] += self._flattery
        return fair

    def _score(self, X: Rows) -> Scores:
        return -self._bumps.sums(X, self.dual_coef_[0])

    def _auto_threshold(self, scores: Scores) -> float:
        return float(np.quantile(scores, 1 - self.nu))
