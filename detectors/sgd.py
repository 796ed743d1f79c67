"""One-class SVM by stochastic gradient descent, on Nystroem features."""

import numpy as np

from .arrays import Indices, Rows, Scores, Seed
from .base import Detector
from .blas import one_blas_thread
from .blocks import progress_at
from .jit import allocating_kernel
from .parameters import draw_rows, require_count, require_positive
from .rbf import kernel_matrix, kernel_sums, kernel_width
from .repeats import distinct_rows

_FEATURE_CELLS = 1_000_000
# Descent ends once about this many steps have found a row outside.
_PULLS = 10_000
_RIDGE = 1e-6
_CORRECTED = 500


@allocating_kernel(fastmath={"reassoc", "contract"})
def _descend(bumps: Rows, inverse: Rows, order: Indices, nu: float, pulls: Scores) -> None:
    """Take a step for each row in `order`. A row found outside at step t adds t to its `pulls`.

    With steps of 2 / (nu (t + 1)), w is the pulls times the features, over nu t (t + 1) / 2. So
    w·φ is `bumps` times weights, and the features need never be formed. The weights cost a
    product with `inverse`, and so are renewed only after each 3% of the steps so far.
    """
    size = len(inverse)
    total, weights = np.zeros(size), np.zeros(size)
    rho, due = 0.0, 1
    for step in range(1, len(order) + 1):
        values, product = bumps[order[step - 1]], 0.0
        for at in range(size):
            product += weights[at] * values[at]
        if product <= rho:
            pulls[order[step - 1]] += step
            for at in range(size):
                total[at] += step * values[at]
        rho += (1 - (product <= rho) / nu) / (step + 1 / nu)
        if step == due:
            due += 1 + step // 32
            for other in range(size):
                product = 0.0
                for at in range(size):
                    product += inverse[other, at] * total[at]
                weights[other] = product / (nu * step * (step + 1) / 2)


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

    @one_blas_thread()
    def _fit(self, X: Rows) -> Scores:
        nu = require_positive("nu", self.nu, 1)
        wanted = require_count("n_components", self.n_components)
        rng = np.random.default_rng(self.random_state)
        sample = draw_rows(len(X), self.max_samples, max(wanted, _FEATURE_CELLS // wanted), rng)
        n = self.n_samples_fit_ = len(sample)
        self.n_iter_ = min(require_count("max_iter", self.max_iter), 1 + int(_PULLS / (nu * n)))
        rows = X[sample]
        self.gamma_ = kernel_width(self.gamma, rows)
        kinds = distinct_rows(X)[1]
        drawn = rng.permutation(n)[:wanted]
        landmarks = drawn[np.unique(kinds[sample[drawn]], return_index=True)[1]]
        self.components_ = rows[landmarks].astype(np.float64)
        gram = kernel_matrix(self.components_, self.gamma_, self.components_)
        inverse = np.linalg.inv(gram + _RIDGE * np.eye(len(gram)))
        with progress_at(0):
            bumps = kernel_matrix(rows, self.gamma_, self.components_)
        order = np.concatenate([rng.permutation(n) for _ in range(self.n_iter_)])
        pulls = np.zeros(n)
        _descend(bumps, inverse, order, nu, pulls)
        # At the optimum the rows' weights add up to 1.
        shares = pulls / pulls.sum()
        weights = inverse @ (shares @ bumps)
        self.dual_coef_ = weights[np.newaxis]
        scores = self._score(X)
        # With many rows, a row's own share counts only among the oddest.
        oddest = np.argpartition(scores[sample], -min(n, _CORRECTED))[-_CORRECTED:]
        own = np.zeros(n)
        own[oddest] = shares[oddest] * np.sum(bumps[oddest] @ inverse * bumps[oddest], axis=1)
        # A landmark also has a bump to itself. Project that out, as in leave-one-out kriging.
        own[landmarks] += (weights - shares[landmarks]) / inverse.diagonal()
        # A row with a copy would have both without being there.
        lone = np.bincount(kinds)[kinds[sample]] == 1
        self._flattered, self._flattery = sample[lone], own[lone]
        return scores

    def _as_if_new(self, X: Rows, scores: Scores) -> Scores:
        fair = scores.copy()
        fair[self._flattered] += self._flattery
        return fair

    def _score(self, X: Rows) -> Scores:
        return -kernel_sums(self.components_, self.dual_coef_[0], self.gamma_, X)

    def _auto_threshold(self, scores: Scores) -> float:
        return float(np.quantile(scores, 1 - self.nu))
