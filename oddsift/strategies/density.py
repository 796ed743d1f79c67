"""Pool strategies that compare the density of normal rows with that of all (Ghasemi et al. 2011).

With r = p_normal / p, they need no model. On a long table they choose among a fixed sample.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, xlog1py, xlogy

from .base import Pool, Utility, unit_range
from .kde import Bandwidth, Densities

_MOST_LABELS = 500
_TIE_BREAK = 1e-12


class _ByDensity(Utility):
    def lacks(self, normal: int, anomalies: int) -> str | None:
        return "2 normal answers" if normal < 2 else None

    @abstractmethod
    def weigh(
        self, Z: np.ndarray, log_p: np.ndarray, normal: np.ndarray, anomalies: np.ndarray
    ) -> np.ndarray:
        """The utility of whitened rows `Z`, given their log density and the whitened answers."""

    def utility(self, pool: Pool) -> np.ndarray:
        densities, rows = Densities.of(pool), pool.sample(pool.open)
        X, signs = pool.taught()
        normal, anomalies = (densities.whiten(X[signs == s][-_MOST_LABELS:]) for s in (-1, 1))
        Z, log_p = densities.whiten(pool.X[rows]), densities.log_density(rows)
        return pool.spread(rows, self.weigh(Z, log_p, normal, anomalies))


class _ByRatio(_ByDensity):
    @abstractmethod
    def of_ratio(self, r: np.ndarray) -> np.ndarray: ...

    def weigh(
        self, Z: np.ndarray, log_p: np.ndarray, normal: np.ndarray, anomalies: np.ndarray
    ) -> np.ndarray:
        log_r = Bandwidth.of(normal).log_sums(normal, Z) - np.log(len(normal)) - log_p
        utility = self.of_ratio(np.exp(log_r.clip(-700, 30)))
        # In many columns r rounds to 0 nearly everywhere, but its logarithm still orders the rows.
        return np.where(utility == -np.inf, -1, utility) - _TIE_BREAK * unit_range(np.abs(log_r))


@dataclass(frozen=True)
class MinimumMargin(_ByRatio):
    """Rows as likely normal as not, if a share `prior` of all rows is normal."""

    prior: float = 0.95

    def of_ratio(self, r: np.ndarray) -> np.ndarray:
        return -np.abs(2 * self.prior * r - 1)


@dataclass(frozen=True)
class ExpectedMinimumMargin(_ByRatio):
    """Minus the margin |2 prior r - 1|, averaged over a uniform prior.

    The published formula jumps at r = 1/2; this is the exact expectation.
    """

    def of_ratio(self, r: np.ndarray) -> np.ndarray:
        return np.where(r <= 0.5, r - 1, 1 - r - 0.5 / np.maximum(r, 0.5))


@dataclass(frozen=True)
class ExpectedMaximumEntropy(_ByRatio):
    """The entropy of the answer, averaged over a uniform prior. Rows with r ≥ 1 come last."""

    def of_ratio(self, r: np.ndarray) -> np.ndarray:
        inside = np.where((r > 0) & (r < 1), r, 0.5)
        twice = 1 - xlogy(inside, inside) + xlog1py((1 - inside) ** 2, -inside) / inside
        return np.select([r <= 0, r >= 1], [0, -np.inf], twice / 2)


@dataclass(frozen=True)
class MinimumLoss(_ByDensity):
    """The row whose answer is expected to set normal rows furthest apart from anomalies.

    The utility is prior Q(normal + x, anomalies) + (1 - prior) Q(normal, anomalies + x), where
    Q(A, B) is A's mean leave-one-out density less the mean density that A gives to B. With the
    bandwidth frozen, only x's kernel sums vary; we drop the constant and scale the rest.
    """

    prior: float = 0.95

    def weigh(
        self, Z: np.ndarray, log_p: np.ndarray, normal: np.ndarray, anomalies: np.ndarray
    ) -> np.ndarray:
        bandwidth, m, o = Bandwidth.of(normal), len(normal), len(anomalies)
        logs = [bandwidth.log_sums(normal, Z)]
        weights = [2 * self.prior / (m * (m + 1))]
        if o:
            logs.append(bandwidth.log_sums(anomalies, Z))
            weights[0] -= (1 - self.prior) / (m * (o + 1))
            weights.append(-self.prior / ((m + 1) * o))
        size, sign = logsumexp(logs, 0, np.array(weights)[:, None], return_sign=True)
        # Sums differ by hundreds of orders of magnitude, so this monotone map stands in for them.
        return sign / (1 + np.max(logs) - size.clip(max=np.max(logs)))
