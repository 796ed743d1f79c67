"""A few boxes that cover chosen rows (Das, Islam, Jayakodi and Doppa 2024).

A leaf of a forest is a box. The most relevant leaves of the target rows are the candidates, and an
exact set cover picks the cheapest of them that leave no target out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import csr_array

from oddsift.detectors import IsolationForest, SpaceForest

from ..errors import InputError

Forest = IsolationForest | SpaceForest

LEAVES_PER_TARGET = 5
MOST_TARGETS = 500
# The solver keeps its best cover so far after this many branches; a clock would not be repeatable.
_MOST_BRANCHES = 200
# Costs further apart than this are beyond the solver's tolerances.
_COST_RANGE = 1e9


@dataclass(frozen=True)
class Box:
    """The rows with `lower < x[feature] <= upper` for each bound. An open end is infinite."""

    bounds: tuple[tuple[int, float, float], ...]
    """(feature, lower, upper), by feature."""

    @classmethod
    def of_cuts(cls, cuts: Sequence[tuple[int, float, bool]]) -> "Box":
        """The box at the end of a path of (feature, cut, whether it goes above the cut)."""
        sides: dict[int, tuple[float, float]] = {}
        for feature, cut, above in cuts:
            lower, upper = sides.get(feature, (-np.inf, np.inf))
            sides[feature] = (max(lower, cut), upper) if above else (lower, min(upper, cut))
        return cls(tuple((feature, *sides[feature]) for feature in sorted(sides)))

    @classmethod
    def of_leaf(cls, forest: Forest, tree: int, slot: int) -> "Box":
        columns, cuts = forest.trees_.columns[tree], forest.trees_.cuts[tree]
        node, path = len(cuts) + slot, []
        while node > 1:
            node, above = divmod(node, 2)
            if cuts[node] < np.inf:
                path.append((int(columns[node]), float(cuts[node]), bool(above)))
        return cls.of_cuts(path)

    def contains(self, X: np.ndarray) -> np.ndarray:
        """For each row, whether it is inside. Like the forests, it reads values as float32."""
        inside = np.ones(len(X), bool)
        for feature, lower, upper in self.bounds:
            values = X[:, feature].astype(np.float32, copy=False)
            inside &= (values > np.float64(lower)) & (values <= np.float64(upper))
        return inside

    def log_volume(self, lowest: np.ndarray, highest: np.ndarray) -> float:
        """ln of its share of the box between these extremes. A side of no width counts as 1."""
        total = 0.0
        for feature, lower, upper in self.bounds:
            low, high = float(lowest[feature]), float(highest[feature])
            side = min(upper, high) - max(lower, low)
            total += np.log((side if side > 0 else 1) / (high - low or 1))
        return total


def inside_each(boxes: Sequence[Box], X: np.ndarray) -> np.ndarray:
    """(rows, boxes): whether each row is in each box."""
    return np.array([box.contains(X) for box in boxes], bool).reshape(len(boxes), len(X)).T


def candidates(forest: Forest, targets: np.ndarray, weights: np.ndarray | None = None) -> list[Box]:
    """The five most relevant leaves of each target row, without repeats.

    Relevance is a leaf's entry in AAD's z, times its entry in `weights`, (trees, slots).
    """
    if len(targets) > MOST_TARGETS:
        raise InputError(f"At most {MOST_TARGETS:,} rows can be described, not {len(targets):,}.")
    if isinstance(forest, IsolationForest):
        leaves, relevance = forest.leaves(targets), -forest.leaf_depths_.astype(float)
    else:
        leaves, relevance = forest.cells(targets), forest.cell_scores_
    reached = (relevance * (1 if weights is None else weights))[np.arange(leaves.shape[1]), leaves]
    trees = np.argsort(-reached, axis=1, kind="stable")[:, :LEAVES_PER_TARGET]
    pairs = np.column_stack([trees.ravel(), np.take_along_axis(leaves, trees, axis=1).ravel()])
    boxes = (Box.of_leaf(forest, tree, slot) for tree, slot in np.unique(pairs, axis=0).tolist())
    return list(dict.fromkeys(boxes))


def cheapest_cover(inside: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The columns of `inside`, (targets, boxes), that cover every target at the least cost."""
    covered = LinearConstraint(csr_array(inside, dtype=float), lb=1)
    options = {"node_limit": _MOST_BRANCHES, "mip_rel_gap": 0}
    best = milp(costs, integrality=1, bounds=(0, 1), constraints=covered, options=options)
    return np.flatnonzero(best.x > 0.5)


def _volumes(boxes: Sequence[Box], X: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Volumes in a unit that makes the smallest at least 1."""
    lowest = np.minimum(X.min(axis=0), targets.min(axis=0))
    highest = np.maximum(X.max(axis=0), targets.max(axis=0))
    logs = np.array([box.log_volume(lowest, highest) for box in boxes])
    return (_COST_RANGE * np.exp(logs - logs.max())).clip(1)


def describe(
    forest: Forest, X: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
) -> list[Box]:
    """The boxes of least total volume that cover the rows `targets`, (k, d).

    The rows `X`, or a sample of them, give open-ended boxes their extent.
    """
    if len(targets) == 0:
        return []
    boxes = candidates(forest, targets, weights)
    chosen = cheapest_cover(inside_each(boxes, targets), _volumes(boxes, X, targets))
    return [boxes[at] for at in chosen]
