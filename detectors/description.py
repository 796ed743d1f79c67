"""A solved support vector description, and the problem that labels turn into a new one."""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Indices, Rows, Scores
from .rbf import Gram, kernel_sums
from .smo import Dual, Solution, level, solve, solve_with_margin

OUTSIDE = 1e-7
"""A row whose decision value is above this lies outside the description."""


@dataclass(frozen=True, eq=False)
class Description:
    """g(x) = Σ βᵢ k(xᵢ, x) over the support `vectors`, and the level `rho` of its boundary."""

    vectors: Rows
    coefficients: Scores
    gamma: float
    rho: float
    norm: float
    """βᵀKβ."""
    sphere: bool
    """Whether the decision value is a distance past a sphere (SVDD) or past a plane (SSAD)."""

    @classmethod
    def of(cls, dual: Dual, solution: Solution, *, sphere: bool = True) -> "Description":
        used = np.flatnonzero(solution.beta)
        beta, gram = solution.beta[used], dual.gram
        norm = float((beta * solution.g[used]).sum())
        return cls(gram.points[used], beta, gram.gamma, level(dual, solution), norm, sphere)

    @property
    def radius(self) -> float:
        return float(self._distance(np.array(self.rho)))

    def support(self, X: Rows) -> Scores:
        """g for each row."""
        return kernel_sums(self.vectors, self.coefficients, self.gamma, X)

    def decision(self, X: Rows, g: Scores | None = None) -> Scores:
        """The published decision value f: positive outside. Pass `g` if it is known."""
        g = self.support(X) if g is None else g
        f = self._distance(g) - self.radius if self.sphere else self.rho - g
        # Beyond the kernel's reach all rows would tie. Order them, by less than the solver's error.
        if len(remote := np.flatnonzero(np.abs(g) < 1e-14)):
            reach = np.abs(X[remote] - self.vectors.mean(axis=0)).sum(axis=1)
            f[remote] += 1e-12 * np.log1p(reach)
        return f

    def _distance(self, g: Scores) -> Scores:
        # Below this floor a square is rounding noise, which the root would magnify.
        return np.sqrt(np.maximum(1 - 2 * g + self.norm, 1e-12))


def describe(
    gram: Gram, cost: float, start: Solution | None = None
) -> tuple[Description, Solution]:
    """Plain SVDD, without labels."""
    zeros = np.zeros(len(gram))
    dual = Dual(gram, zeros, zeros + max(cost, 1 / len(gram)), zeros)
    solution = solve(dual, start)
    return Description.of(dual, solution), solution


@dataclass(frozen=True)
class Terms:
    """What tells the models apart: the bounds on a row's coefficient, by its label."""

    unlabelled: float
    normal: float
    anomaly: tuple[float, float]
    kappa: float | None = None
    """SSAD's weight of the margin; None for a sphere."""
    kappa_per_label: float | None = None
    """If given, kappa grows by this with each label until it has its full value."""
    slack: float = 0.0
    """Rows that are not anomalies must lie this far inside, in squared distance."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Training rows with their unlabelled optimum, from which every labelled fit starts.

    One fixed start makes a fit depend on the labels alone, not on the order in which they came.
    """

    gram: Gram
    start: Solution

    @classmethod
    def cold(cls, X: Rows, gamma: float) -> "Problem":
        """A problem with nothing solved yet."""
        return cls(Gram(X, gamma), Solution(np.zeros(len(X)), np.zeros(len(X))))

    def with_rows(self, X: Rows) -> "Problem":
        """The problem with further training rows at the end."""
        if len(X) == 0:
            return self
        beta, g = self.start
        used = np.flatnonzero(beta)
        more = kernel_sums(self.gram.points[used], beta[used], self.gram.gamma, X)
        start = Solution(np.concatenate([beta, np.zeros(len(X))]), np.concatenate([g, more]))
        return replace(self, gram=self.gram.extended(X), start=start)

    def solve(self, signs: Indices, terms: Terms) -> tuple[Description, Scores]:
        """The description, and all of β, for a sign per row: 1 anomaly, -1 normal, 0 neither."""
        anomalies = signs > 0
        low = np.where(anomalies, terms.anomaly[0], 0.0)
        high = np.where(signs < 0, float(terms.normal), float(terms.unlabelled))
        high[anomalies] = terms.anomaly[1]
        if not high.any():
            # Every row is an anomaly, which leaves nothing to describe but the rows themselves.
            return self.solve(np.zeros_like(signs), terms)
        # Anomalies can leave too few rows to carry Σβ = 1; the smallest cost that can is used.
        high /= min(1.0, high.sum())
        dual = Dual(self.gram, low, high, np.where(anomalies, 0.0, -terms.slack / 2))
        if terms.kappa is None:
            solution = solve(dual, self.start)
        else:
            kappa = min(terms.kappa, (terms.kappa_per_label or terms.kappa) * int(abs(signs).sum()))
            dual, solution = solve_with_margin(dual, -signs.astype(float), kappa, self.start)
        return Description.of(dual, solution, sphere=terms.kappa is None), solution.beta
