"""One-class support vector machine."""

from typing import Any

import numpy as np

from .arrays import Rows, Scores, Seed
from .base import Detector
from .blocks import progress_at
from .parameters import draw_rows, require_positive
from .progress import report_progress
from .rbf import MOST_HELD_ROWS, kernel_matrix, kernel_sums, kernel_width
from .repeats import distinct_rows

# Rows² x (columns + 30) that max_samples='auto' allows. Every row is scored against half of them.
_WORK = 8 * 10**8


def _solve(rows: Rows, nu: float, gamma: float, tol: float) -> Any:
    # Listing the detectors should not pay for this import.
    from sklearn import svm

    if len(rows) <= MOST_HELD_ROWS:
        # libsvm would spend nearly all of its time on these values.
        matrix = kernel_matrix(rows, gamma, rows)
        return svm.OneClassSVM(kernel="precomputed", nu=nu, tol=tol).fit(matrix)
    # libsvm expands |a - b|², which loses everything to a large offset.
    return svm.OneClassSVM(nu=nu, gamma=gamma, tol=tol).fit(rows - rows[0])


class OneClassSVM(Detector):
    """Rows outside a smooth boundary around the data are odd (Schölkopf et al. 2001).

    scikit-learn's solver finds the boundary from our values of the Gaussian kernel, and
    `score_samples` equals scikit-learn's. 'auto' flags the rows outside, a share of about `nu`.
    A support vector lifts its own score, so `training_scores_` leaves that term out.

    `max_samples` bounds the rows that the solver sees. 'auto' allows √(8e8 / (columns + 30)),
    which is 4,000 with 20 columns. `random_state` only draws that sample.

    Attributes:
        support_vectors_: (m, d), distinct.
        dual_coef_: (1, m) their weights.
        gamma_: the kernel's width.
        n_samples_fit_: the rows that the solver saw.
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        gamma: float | str | None = None,
        tol: float = 1e-3,
        max_samples: int | float | str = "auto",
        contamination: float | str = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.nu = nu
        self.gamma = gamma
        self.tol = tol
        self.max_samples = max_samples
        self.contamination = contamination
        self.random_state = random_state

    def _fit(self, X: Rows) -> Scores:
        nu, tol = require_positive("nu", self.nu, 1), require_positive("tol", self.tol)
        auto = int((_WORK / (X.shape[1] + 30)) ** 0.5)
        sample = draw_rows(len(X), self.max_samples, auto, np.random.default_rng(self.random_state))
        self.n_samples_fit_ = len(sample)
        rows = X[sample].astype(np.float64, copy=False)
        self.gamma_ = kernel_width(self.gamma, rows)
        with progress_at(0):
            solved = _solve(rows, nu, self.gamma_, tol)
        firsts, self._kinds = distinct_rows(X)
        owners = self._kinds[sample[solved.support_]]
        weights = np.bincount(owners, solved.dual_coef_[0], len(firsts))
        self._support = np.flatnonzero(weights)
        self._copies = np.bincount(self._kinds[sample])[self._support]
        self.support_vectors_ = X[firsts[self._support]].astype(np.float64)
        self.dual_coef_ = weights[np.newaxis, self._support]
        scores = self._score(X if len(firsts) == len(X) else X[firsts])
        # Within the solver's tolerance, a crowd of equal rows on the boundary is inside it.
        edge, crowds = -float(solved.offset_[0]), scores[self._support[self._copies > 1]]
        self._edge = float(crowds[crowds < edge + tol].max(initial=edge))
        return scores[self._kinds]

    def _as_if_new(self, X: Rows, scores: Scores) -> Scores:
        kinds, weights = self.__dict__.pop("_kinds"), self.dual_coef_[0]
        vectors = self.support_vectors_
        by_kind = np.empty(kinds.max() + 1)
        by_kind[kinds] = scores
        own = weights / self._copies
        fair = by_kind[self._support] + own
        # For a lone row, that difference is all rounding error: add up the other terms afresh.
        for at in np.flatnonzero(fair > -1e-6 * own):
            others = weights.copy()
            others[at] -= own[at]
            fair[at] = -(others * kernel_matrix(vectors[[at]], self.gamma_, vectors)).sum()
            report_progress(1)
        by_kind[self._support] = fair
        return by_kind[kinds]

    def _score(self, X: Rows) -> Scores:
        return -kernel_sums(self.support_vectors_, self.dual_coef_[0], self.gamma_, X)

    def _auto_threshold(self, scores: Scores) -> float:
        return self._edge
