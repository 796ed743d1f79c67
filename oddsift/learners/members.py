"""A detector as an ensemble: each row becomes a vector z of member scores."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numba import njit
from sklearn.base import clone

from oddsift.detectors import Detector, IsolationForest, in_blocks, report_progress

from .base import Codes, Ground

BAGS = 10


class Members(ABC):
    """Every z has `size` entries, of which the same number may be non-zero in each row."""

    size: int
    codes: Codes

    @abstractmethod
    def read(self, X: np.ndarray) -> Codes: ...

    @abstractmethod
    def vectors(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        """The places and the values of each row's non-zero entries, both (rows, entries)."""

    @abstractmethod
    def weigh(self, codes: Codes, weights: np.ndarray) -> np.ndarray:
        """w·z for each row."""


@njit(nogil=True, cache=True)
def _sum_over_trees(leaves: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    # Four rows at a time, because one running sum would wait on each of its own additions.
    last = len(leaves) - 1
    for first in range(0, len(leaves), 4):
        a, b, c, d = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        sum_a = sum_b = sum_c = sum_d = 0.0
        for tree in range(leaves.shape[1]):
            sum_a += table[tree, leaves[a, tree]]
            sum_b += table[tree, leaves[b, tree]]
            sum_c += table[tree, leaves[c, tree]]
            sum_d += table[tree, leaves[d, tree]]
        out[a], out[b], out[c], out[d] = sum_a, sum_b, sum_c, sum_d


def sum_over_trees(leaves: np.ndarray, table: np.ndarray) -> np.ndarray:
    """For each row, the sum of `table[tree, leaf]` over the leaves that it reaches."""
    out = np.empty(len(leaves))
    in_blocks(lambda a, b: _sum_over_trees(leaves[a:b], table, out[a:b]), len(leaves), 16_384)
    return out


class Leaves(Members):
    """One member per leaf: minus its depth where the row reaches it, scaled so that |z| = 1."""

    def __init__(self, forest: IsolationForest, X: np.ndarray) -> None:
        self._forest = forest
        self._depths = forest.leaf_depths_.astype(float)
        self._used = self._depths > 0
        self._places = (np.cumsum(self._used).reshape(self._used.shape) - 1).clip(0)
        self.size = max(1, int(self._used.sum()))
        self.codes = self.read(X)

    def read(self, X: np.ndarray) -> Codes:
        leaves = self._forest.leaves(X)
        return leaves, np.sqrt(sum_over_trees(leaves, self._depths**2)).clip(1)

    def vectors(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        leaves, lengths = codes
        trees = np.arange(leaves.shape[1])
        return self._places[trees, leaves], -self._depths[trees, leaves] / lengths[:, None]

    def weigh(self, codes: Codes, weights: np.ndarray) -> np.ndarray:
        leaves, lengths = codes
        return sum_over_trees(leaves, -self._depths * weights[self._places]) / lengths


class Bags(Members):
    """Copies of a detector on random halves or more of the columns, each rescaled to [0, 1]."""

    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self.size = BAGS
        raw = ground.memo.fetch(
            "bags", lambda: np.column_stack([bag.training_scores_ for bag, _ in self._bags])
        )
        self._low, self._span = raw.min(axis=0), np.ptp(raw, axis=0).clip(1e-12)
        self.codes = ((raw - self._low) / self._span,)

    @cached_property
    def _bags(self) -> list[tuple[Detector, np.ndarray]]:
        X, rng = self._ground.X, np.random.default_rng(self._ground.seed)
        width = X.shape[1]
        bags = []
        for bag in range(BAGS):
            report_progress(bag / BAGS, f"Preparing to learn from answers ({bag + 1} of {BAGS})")
            count = rng.integers(max(1, width // 2), max(2, width))
            columns = np.sort(rng.choice(width, count, replace=False))
            bags.append((clone(self._ground.detector).fit(X.take(columns, axis=1)), columns))
        return bags

    def read(self, X: np.ndarray) -> Codes:
        raw = np.column_stack([bag.oddness(X.take(columns, axis=1)) for bag, columns in self._bags])
        return ((raw - self._low) / self._span,)

    def vectors(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        return np.tile(np.arange(BAGS), (len(codes[0]), 1)), codes[0]

    def weigh(self, codes: Codes, weights: np.ndarray) -> np.ndarray:
        return np.einsum("ij,j->i", codes[0], weights)


def members_of(ground: Ground) -> Members:
    if isinstance(ground.detector, IsolationForest):
        return Leaves(ground.detector, ground.X)
    return Bags(ground)
