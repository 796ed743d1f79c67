"""A detector as an ensemble: each row becomes a vector z of member scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from oddsift.detectors import (
    LODA,
    FeatureBagging,
    ForeignDetector,
    IsolationForest,
    SpaceForest,
    report_progress,
    sum_over_trees,
)

from ..memo import once
from .base import Codes, Ground

# Rows x learnt rows for each bag of a detector that has no members, and the bounds on the latter.
_BAG_PAIRS, _FEWEST_BAG_ROWS, _MOST_BAG_ROWS = 2 * 10**8, 500, 5000

# Against a bag's entry of 0 to 1. With 0.1, answers find nearly as much.
_PLACE_ENTRY = 0.3


class Members(ABC):
    """Every z has `size` entries, of which the same number may be non-zero in each row."""

    size: int
    codes: Codes

    @abstractmethod
    def read(self, X: np.ndarray, scores: np.ndarray) -> Codes:
        """Rows from outside the ground, given the detector's scores for them."""

    @abstractmethod
    def vectors(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        """The places and the values of each row's non-zero entries, both (rows, entries)."""

    @abstractmethod
    def weigh(self, codes: Codes, weights: np.ndarray) -> np.ndarray:
        """w·z for each row."""

    @abstractmethod
    def lengths(self, codes: Codes) -> np.ndarray:
        """|z| for each row."""

    def uniform(self) -> np.ndarray:
        return np.full(self.size, self.size**-0.5)

    def laid_out(self, weights: np.ndarray) -> np.ndarray:
        """The weights with a row for each tree, projection or bag, as a later fit can read them."""
        return weights

    def inherit(self, laid_out: np.ndarray, replaced: np.ndarray) -> np.ndarray:
        """Weights from those of the fit before, whose `replaced` members were built anew."""
        return laid_out


class Cells(Members):
    """Parts that each put a row in one cell, which adds one entry to z.

    `entries` and `places`, both (parts, cells), give that entry and where in z it goes; a place of
    -1 is none. With `unit`, z is scaled to length 1.
    """

    def __init__(
        self,
        find: Callable[[np.ndarray], np.ndarray],
        X: np.ndarray,
        entries: np.ndarray,
        places: np.ndarray,
        *,
        unit: bool = False,
    ) -> None:
        self._find, self._entries, self._unit = find, entries, unit
        self._used, self._places = places >= 0, places.clip(0)
        self.size = int(self._places.max()) + 1
        self.codes = self.read(X)

    def read(self, X: np.ndarray, scores: np.ndarray | None = None) -> Codes:
        cells = self._find(X)
        return cells, self._raw_lengths(cells).clip(1) if self._unit else np.ones(len(cells))

    def vectors(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        cells, divisors = codes
        parts = np.arange(cells.shape[1])
        return self._places[parts, cells], self._entries[parts, cells] / divisors[:, None]

    def weigh(self, codes: Codes, weights: np.ndarray) -> np.ndarray:
        return sum_over_trees(codes[0], self.relevance(weights)) / codes[1]

    def lengths(self, codes: Codes) -> np.ndarray:
        return self._raw_lengths(codes[0]) / codes[1]

    def relevance(self, weights: np.ndarray) -> np.ndarray:
        """What each cell adds to w·z before z is scaled: (parts, cells)."""
        return self._entries * self.laid_out(weights)

    def laid_out(self, weights: np.ndarray) -> np.ndarray:
        return weights[self._places]

    def inherit(self, laid_out: np.ndarray, replaced: np.ndarray) -> np.ndarray:
        weights, kept = self.uniform(), self._used.copy()
        kept[replaced] = False
        if kept.any():
            weights[self._places[kept]] = laid_out[kept]
        return weights / np.linalg.norm(weights)

    def _raw_lengths(self, cells: np.ndarray) -> np.ndarray:
        return np.sqrt(sum_over_trees(cells, self._entries**2))


def _numbered(used: np.ndarray) -> np.ndarray:
    return np.where(used, np.cumsum(used).reshape(used.shape) - 1, -1)


class Leaves(Cells):
    """One member per leaf: minus its depth where the row reaches it, scaled so that |z| = 1."""

    def __init__(self, forest: IsolationForest, X: np.ndarray) -> None:
        depths = forest.leaf_depths_.astype(float)
        super().__init__(forest.leaves, X, -depths, _numbered(depths > 0), unit=True)


class Nodes(Cells):
    """One member per node but the roots: -1 where the row passes it, scaled so that |z| = 1."""

    def __init__(self, forest: IsolationForest, X: np.ndarray) -> None:
        depths, slots = forest.leaf_depths_, forest.leaf_depths_.shape[1]
        levels = np.arange(1, slots.bit_length())
        self._paths = (np.arange(slots, 2 * slots)[:, None] >> (levels[-1] - levels)).astype(int)
        self._passed = levels <= depths[..., None]
        used = np.repeat(np.isfinite(forest.trees_.cuts), 2, axis=1)
        entries = -np.sqrt(depths.astype(float))
        # As one entry of a cell, a path of -1s is as long as the root of its depth.
        super().__init__(forest.leaves, X, entries, _numbered(used), unit=True)

    def vectors(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        leaves, divisors = codes
        trees = np.arange(leaves.shape[1])
        places = self._places[trees[:, None], self._paths[leaves]].reshape(len(leaves), -1)
        return places, self._passed[trees, leaves].reshape(len(leaves), -1) / -divisors[:, None]

    def relevance(self, weights: np.ndarray) -> np.ndarray:
        along = self.laid_out(weights).take(self._paths, axis=1)
        return -np.einsum("tsl,tsl->ts", along, self._passed)


def _rescaling(scores: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A rising map of each column onto [0, 1]. It bends, so one wild score flattens no others."""
    low, span = scores.min(axis=0), np.ptp(scores, axis=0).clip(1e-12)
    usual = np.median(scores, axis=0) - low
    unit = np.where(usual > 0, usual, span)
    return lambda raw: np.arcsinh((raw - low) / unit) / np.arcsinh(span / unit)


class Bags(Members):
    """Copies of a detector on random halves or more of the columns, each rescaled to [0, 1].

    We move all entries of a row together, until their mean is the detector's own rescaled score.
    Uniform weights then give exactly the detector's ranking, and answers lead away from there.
    """

    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        raw = ground.memo.fetch("bags", self._ground_scores)
        self.size = raw.shape[1]
        self._rescale, self._rescale_own = _rescaling(raw), _rescaling(ground.scores)
        self.codes = self._entries(raw, ground.scores)

    @once
    def _bagging(self) -> FeatureBagging:
        ground = self._ground
        if isinstance(ground.detector, FeatureBagging):
            return ground.detector
        report_progress(0, "Preparing to learn from answers")
        rows = int(np.clip(_BAG_PAIRS // len(ground.X), _FEWEST_BAG_ROWS, _MOST_BAG_ROWS))
        # A user's own estimator may need every column, so the default member stands in for it.
        member = None if isinstance(ground.detector, ForeignDetector) else ground.detector
        bagging = FeatureBagging(member, max_samples=rows, random_state=ground.seed)
        return bagging.fit(ground.X)

    def _ground_scores(self) -> np.ndarray:
        fitted, X = self._bagging.member_scores_, self._ground.X
        return fitted if len(fitted) == len(X) else self._bagging.member_scores(X)

    def _entries(self, raw: np.ndarray, scores: np.ndarray) -> Codes:
        entries = self._rescale(raw)
        entries += (self._rescale_own(scores) - entries.mean(axis=1))[:, None]
        return (entries,)

    def read(self, X: np.ndarray, scores: np.ndarray) -> Codes:
        return self._entries(self._bagging.member_scores(X), scores)

    def vectors(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        return np.tile(np.arange(self.size), (len(codes[0]), 1)), codes[0]

    def weigh(self, codes: Codes, weights: np.ndarray) -> np.ndarray:
        return np.einsum("ij,j->i", codes[0], weights)

    def lengths(self, codes: Codes) -> np.ndarray:
        return np.sqrt(np.einsum("ij,ij->i", codes[0], codes[0]))


class PlacedBags(Members):
    """Bags, and a member for each leaf of a random forest, with one fixed entry for its rows.

    Bags alone can only favour some columns over others, so they cannot tell high from low. Every
    row reaches as many leaves, so under uniform weights these leave the ranking as it is; answers
    then raise or lower the places where they fall.
    """

    def __init__(self, bags: Bags, ground: Ground) -> None:
        forest = IsolationForest(random_state=ground.seed).fit(ground.X)
        entries = np.full(forest.leaf_depths_.shape, _PLACE_ENTRY)
        self._bags = bags
        self._leaves = Cells(forest.leaves, ground.X, entries, _numbered(forest.leaf_depths_ > 0))
        self.size, self.codes = bags.size + self._leaves.size, bags.codes + self._leaves.codes

    def read(self, X: np.ndarray, scores: np.ndarray) -> Codes:
        return self._bags.read(X, scores) + self._leaves.read(X)

    def vectors(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        bags, scores = self._bags.vectors(codes[:1])
        leaves, entries = self._leaves.vectors(codes[1:])
        return np.hstack([bags, leaves + self._bags.size]), np.hstack([scores, entries])

    def weigh(self, codes: Codes, weights: np.ndarray) -> np.ndarray:
        of_bags, of_leaves = np.split(weights, [self._bags.size])
        return self._bags.weigh(codes[:1], of_bags) + self._leaves.weigh(codes[1:], of_leaves)

    def lengths(self, codes: Codes) -> np.ndarray:
        return np.hypot(self._bags.lengths(codes[:1]), self._leaves.lengths(codes[1:]))


def members_of(ground: Ground, *, nodes: bool = False) -> Members:
    """The detector's own members, or else bags of it. With `nodes`, a forest's nodes."""
    detector, X = ground.detector, ground.X
    if isinstance(detector, IsolationForest):
        return (Nodes if nodes else Leaves)(detector, X)
    if isinstance(detector, SpaceForest | LODA):
        entries = detector.cell_scores_
        places = np.arange(entries.size).reshape(entries.shape)
        if isinstance(detector, LODA):
            # All bins of a projection share its one weight.
            places //= entries.shape[1]
        return Cells(detector.cells, X, entries, places)
    return Bags(ground)
