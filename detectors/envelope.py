"""Elliptic envelope."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtr, chdtri

from .arrays import Rows, Scores, Seed, read_only
from .base import Detector
from .blas import one_blas_thread
from .blocks import in_blocks
from .jit import kernel
from .mcd import tightest_rows
from .parameters import draw_rows, require_share
from .repeats import distinct_rows

_MOST_COLUMNS = 500
# Rows, and rows x columns², that max_samples='auto' allows.
_MOST_ROWS, _WORK = 50_000, 10**9
_TRIMMED = 0.025
_FLAT, _LEAST_VARIANCE = 1e-10, 1e-6


@kernel(fastmath={"reassoc", "contract"})
def _squared_lengths(Z: Rows, axes: Rows, out: Scores) -> None:
    """Unlike BLAS, this treats a row the same in a batch of any size."""
    for row in range(len(Z)):
        total = 0.0
        for axis in range(len(axes)):
            along = 0.0
            for column in range(Z.shape[1]):
                along += Z[row, column] * axes[axis, column]
            total += along * along
        out[row] = total


class _Ellipse(NamedTuple):
    center: Scores
    axes: Rows
    """(d, d), one to a row, each divided by the deviation along it."""
    rank: int
    """The directions in which anything varied; at least 1."""

    @classmethod
    def around(cls, members: Rows, Z: Rows, ridge: float) -> "_Ellipse":
        """The Gaussian of `members`. Where they do not vary, all of `Z` sets its width."""
        center = members.mean(axis=0)
        gaps = members - center
        covariance = gaps.T @ gaps / len(gaps) + ridge * np.eye(len(center))
        units = np.sqrt(covariance.diagonal())
        units[units < _FLAT] = 1
        variances, axes = np.linalg.eigh(covariance / np.outer(units, units))
        axes /= units[:, np.newaxis]
        rank = len(center)
        if (flat := variances < _FLAT).any():
            rest = (Z - center) @ axes[:, flat]
            wider, turn = np.linalg.eigh(rest.T @ rest / len(Z))
            least = max(_LEAST_VARIANCE, _FLAT * wider[-1])
            variances[flat], axes[:, flat] = np.maximum(wider, least), axes[:, flat] @ turn
            rank -= int((wider < least).sum())
        return cls(center, (axes / np.sqrt(variances)).T.copy(), max(rank, 1))

    def shrinkage(self, share: float) -> float:
        """How much smaller a Gaussian's covariance looks from its innermost `share`."""
        return float(chdtr(self.rank + 2, chdtri(self.rank, 1 - share))) / share

    def squares(self, Z: Rows) -> Scores:
        out = np.empty(len(Z))
        _squared_lengths(Z - self.center, read_only(self.axes), out)
        return out


class EllipticEnvelope(Detector):
    """Rows far from one robust Gaussian are odd (Rousseeuw and Van Driessen 1999).

    Oddness is the squared Mahalanobis distance under the reweighted minimum covariance determinant
    estimate, as in scikit-learn. 'auto' flags what a Gaussian gives one row in a thousand.
    `training_scores_` measures each row from the estimate without it.

    We depart from scikit-learn where its covariance is singular. A direction in which the core
    does not vary takes its variance from all rows, in place of being ignored. With under four rows
    to a column, the covariance is drawn towards its diagonal (after Boudt et al. 2020). Beyond 500
    columns only medians and deviations are used, so correlations go unseen.

    `max_samples` bounds the rows learnt from; 'auto' allows 1e9 / columns², up to 50,000.

    Attributes:
        location_, covariance_, precision_: the Gaussian.
        support_: (n,) the rows that it rests on.
        n_samples_fit_: the rows learnt from.
    """

    def __init__(
        self,
        *,
        support_fraction: float | None = None,
        max_samples: int | float | str = "auto",
        contamination: float | str = 0.1,
        random_state: Seed = None,
    ) -> None:
        self.support_fraction = support_fraction
        self.max_samples = max_samples
        self.contamination = contamination
        self.random_state = random_state

    @property
    def location_(self) -> Scores:
        return self._medians + self._units * (self._ellipse.center if self._ellipse else 0)

    @property
    def precision_(self) -> Rows:
        axes = (self._ellipse.axes if self._ellipse else np.eye(len(self._units))) / self._units
        return axes.T @ axes

    @property
    def covariance_(self) -> Rows:
        return np.linalg.inv(self.precision_)

    def mahalanobis(self, X: Rows) -> Scores:
        """scikit-learn's name for `oddness`."""
        return self.oddness(X)

    @one_blas_thread()
    def _fit(self, X: Rows) -> Scores:
        rng, width = np.random.default_rng(self.random_state), X.shape[1]
        auto = min(_MOST_ROWS, _WORK // (width * min(width, _MOST_COLUMNS)))
        sample = draw_rows(len(X), self.max_samples, auto, rng)
        n = self.n_samples_fit_ = len(sample)
        size = min(n, (n + width + 2) // 2)
        if ridge := max(0.0, 1 - n / (4 * width)):
            size = min(size, -(-3 * n // 4))
        if self.support_fraction is not None:
            size = max(1, int(n * require_share("support_fraction", self.support_fraction)))
        rows = X[sample]
        self._fit_units(rows)
        Z = self._scaled(rows)
        self._ellipse: _Ellipse | None = None
        self.support_ = np.zeros(len(X), bool)
        if width <= _MOST_COLUMNS:
            core = tightest_rows(Z, size, ridge, rng)
            raw = _Ellipse.around(Z[core], Z, ridge)
            squares = raw.squares(Z) * raw.shrinkage(size / n)
            kept = squares <= max(chdtri(raw.rank, _TRIMMED), squares.min())
            final = _Ellipse.around(Z[kept], Z, ridge)
            self._shrinkage = final.shrinkage(1 - _TRIMMED)
            self._ellipse = final._replace(axes=final.axes * np.sqrt(self._shrinkage))
            self.support_[sample[kept]] = True
        return self._score(X)

    def _fit_units(self, rows: Rows) -> None:
        columns = np.array(rows.T, np.float64, order="C")
        self._medians = np.median(columns, axis=1)
        gaps = np.abs(columns - self._medians[:, np.newaxis])
        units = 1.4826 * np.median(gaps, axis=1)
        units = np.where(units > 0, units, np.sqrt(np.mean(gaps**2, axis=1)))
        self._units = np.where(units > 1e-150, units, 1)

    def _scaled(self, X: Rows) -> Rows:
        return ((X - self._medians) / self._units).clip(-1e60, 1e60)

    def _as_if_new(self, X: Rows, scores: Scores) -> Scores:
        m = int(self.support_.sum())
        if m < 3:
            return scores
        # Taking a row out of a mean and a covariance is a change of rank one (Sherman-Morrison).
        kinds = distinct_rows(X)[1]
        inside = np.bincount(kinds, self.support_)[kinds] > 0
        leverages = scores[inside] / self._shrinkage / (m - 1)
        fair = scores.copy()
        fair[inside] *= m / (m - 1) / np.maximum(1 - leverages, 1 / m)
        return fair

    def _score(self, X: Rows) -> Scores:
        scores, ellipse = np.empty(len(X)), self._ellipse

        def work(start: int, stop: int) -> None:
            Z = self._scaled(X[start:stop])
            scores[start:stop] = ellipse.squares(Z) if ellipse else np.einsum("ij,ij->i", Z, Z)

        in_blocks(work, len(X), 1 + 65_536 // X.shape[1])
        return scores

    def _auto_threshold(self, scores: Scores) -> float:
        return float(chdtri(self._ellipse.rank if self._ellipse else len(self._units), 1e-3))
