"""Rules that choose a description's kernel width and cost from unlabelled rows."""

import numpy as np

from .arrays import Rows
from .description import OUTSIDE, describe
from .neighbors import NeighborIndex
from .rbf import Gram
from .repeats import distinct_rows

_MOST_SHIFTED = 1000


def shifted_rows(X: Rows) -> tuple[Rows, Rows]:
    """Pseudo-outliers just past the edge of `X`, and pseudo-inliers a step towards its inside.

    Self-adaptive data shifting (Wang, Liu, Zhu, Porikli and Yin 2018).
    """
    X = X[distinct_rows(X)[0]].astype(np.float64)
    if len(X) < 2:
        return X[:0], X[:0]
    count = min(int(np.ceil(5 * np.log10(len(X)))), len(X) - 1)
    distances, neighbors = NeighborIndex(X).among_themselves(count)
    normals = np.zeros_like(X)
    for near, distance in zip(neighbors.T, distances.T, strict=True):
        normals += (X - X[near]) / np.maximum(distance, 1e-300)[:, None]
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    depths = np.column_stack([((X - X[near]) * normals).sum(axis=1) for near in neighbors.T])
    edge = ((depths >= 0).mean(axis=1) >= 0.9) & normals.any(axis=1)
    outliers = X[edge] + (distances[edge].mean() if edge.any() else 0) * normals[edge]
    steps = np.where(depths > 0, depths, np.inf).min(axis=1)
    inward = np.isfinite(steps)
    return outliers, X[inward] - steps[inward, None] * normals[inward]


def _gamma_by_shifting(X: Rows, cost: float) -> float:
    """The gamma that best tells pseudo-outliers from real rows and pseudo-inliers, by F1."""
    thinned = X[:: -(-len(X) // _MOST_SHIFTED)]
    outliers, inliers = shifted_rows(thinned)
    inliers = np.vstack([thinned, inliers])
    grid, qualities = np.logspace(-2, 2, 50), []
    for gamma in grid:
        description, _ = describe(Gram(thinned, gamma), cost * len(X) / len(thinned))
        caught = np.count_nonzero(description.decision(outliers) > OUTSIDE)
        false = np.count_nonzero(description.decision(inliers) > OUTSIDE)
        qualities.append(2 * caught / max(int(caught + false) + len(outliers), 1))
    return float(grid[np.argmax(qualities)])


def choose_gamma(rule: str, X: Rows, cost: float = 1.0) -> float:
    """gamma = 1/(2h²) for the rows `X`, shape (n, d). Only 'shifting' uses `cost`."""
    n, d = X.shape
    if rule == "shifting":
        return _gamma_by_shifting(X, cost)
    if rule in ("scott", "silverman"):
        return float((n if rule == "scott" else n * (d + 2) / 4) ** (2 / (d + 4)) / 2)
    variance = float((X - X[0].astype(np.float64)).var(axis=0).sum())
    if not 1e-300 < variance < np.inf:
        return 1.0
    if rule == "scale":
        return 1 / variance
    # Chaudhuri et al. 2017, and with a delta that follows the number of rows, Liao et al. 2018.
    delta = np.sqrt(2) * 1e-6
    if rule == "modified-mean":
        powers = [-0.14818008, 0.284623624, -0.252853808, 0.159059498, -0.001381145]
        delta = np.polyval(powers, 1 / np.log(max(n - 1, 3)))
    return float(np.log((n - 1) / delta**2) / (4 * variance * n / (n - 1)))


def choose_cost(rule: str, n: int, nu: float) -> float:
    """C for `n` rows of which a share `nu` may lie outside. 'search' starts out as 'tax'."""
    if rule == "auto":
        # On a short table Tax's cost puts the oddest rows on the boundary, where they tie.
        return 1 / max(nu * n, min(n / 2, 20), 1)
    tax = 1 / (nu * n)
    return float(np.clip(tax, 0.02, 0.98)) if rule == "bounded-tax" else tax


def search_cost(gram: Gram, nu: float) -> float:
    """Bisect C in (0, 1) until the share outside is within 0.01 of `nu`, or for six fits."""
    low, high, solution = 0.0, 1.0, None
    for _ in range(6):
        cost = (low + high) / 2
        description, solution = describe(gram, cost, solution)
        outside = np.mean(description.decision(gram.points, solution.g) > OUTSIDE)
        if abs(outside - nu) <= 0.01:
            break
        low, high = (cost, high) if outside > nu else (low, cost)
    return cost
