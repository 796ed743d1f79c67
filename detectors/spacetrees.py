"""Forests that cut a box without looking at the rows, and then count the rows in each part."""

from abc import abstractmethod

import numpy as np

from .arrays import Rows, Scores, Seed
from .cells import EMPTY, CellEnsemble, Cells, count_cells
from .parameters import draw_rows, require_count
from .trees import Trees
from .walk import walk

_MAX_DEPTH = 8
_SAMPLE = 20_000
_LARGEST = float(np.finfo(np.float32).max)
_SPARSE_SHARE = 0.01
# With this share of a window outside the box in one column, the trees no longer part its rows.
_ESCAPED_SHARE = 0.2


class SpaceForest(CellEnsemble):
    """A tree scores ln(v / f), where a node has share v of the box and share f of the rows.

    That node is the first on a row's path with at most 1% of the rows, or else its leaf.
    `partial_fit` keeps the cuts and counts the last `window` rows. We depart from the papers: an
    empty node counts as half a row, and the trees are grown again once the rows leave the box.

    Attributes:
        trees_: the tree arrays; see `Trees`. A cell is a slot of a tree.
    """

    _dtypes = (np.float32,)

    def __init__(
        self,
        *,
        n_estimators: int = 50,
        max_depth: int = 8,
        window: int = 512,
        contamination: float | str = 0.01,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.window = window
        self.contamination = contamination
        self.random_state = random_state

    @abstractmethod
    def _box(self, X: Rows) -> tuple[Rows, Rows]:
        """The centre and the half-width of each tree's box; both broadcast to (n_trees, d)."""

    @abstractmethod
    def _shares(self, shape: tuple[int, ...]) -> Rows:
        """For each node, the share of its side that goes left."""

    def _build(self, X: Rows) -> Scores:
        n_trees = require_count("n_estimators", self.n_estimators)
        height = require_count("max_depth", self.max_depth, most=_MAX_DEPTH)
        centre, reach = (np.broadcast_to(side, (n_trees, X.shape[1])) for side in self._box(X))
        # A constant column gets a narrow box, so that any other value is parted from it.
        reach = np.where(reach > 0, reach, 1e-3 * np.maximum(np.abs(centre), 1))
        low, high = centre - reach, centre + reach
        self._low, self._high = low.mean(axis=0), high.mean(axis=0)
        self._cut(low, high, height)
        self._n_members, self.replaced_ = n_trees, np.arange(n_trees)
        return self._count(X)

    def _roll(self, held: Rows, fresh: int) -> Scores:
        escaped = ((held < self._low) | (held > self._high)).mean(axis=0)
        self.drifted_ = bool(escaped.max() > _ESCAPED_SHARE)
        return self._build(held) if self.drifted_ else self._count(held)

    def _cut(self, low: Rows, high: Rows, height: int) -> None:
        """Grow complete trees, all nodes of one level at a time."""
        self.trees_ = trees = Trees.bare(len(low), height)
        trees.depths[:] = height
        trees.columns[:] = self._rng.integers(low.shape[1], size=trees.columns.shape)
        shares = self._shares(trees.cuts.shape)
        self._log_volumes = np.zeros((len(low), 2 << height))
        for depth in range(height):
            nodes = np.arange(1 << depth, 2 << depth)
            columns, share = trees.columns[:, nodes], shares[:, nodes]
            start, end = (np.take_along_axis(side, columns, axis=1) for side in (low, high))
            for up in range(depth, 0, -1):
                same, cuts = trees.columns[:, nodes >> up] == columns, trees.cuts[:, nodes >> up]
                right = (nodes >> (up - 1)) % 2 == 1
                start, end = np.where(same & right, cuts, start), np.where(same & ~right, cuts, end)
            trees.cuts[:, nodes] = np.clip(start + share * (end - start), -_LARGEST, _LARGEST)
            self._log_volumes[:, 2 * nodes] = self._log_volumes[:, nodes] + np.log(share)
            self._log_volumes[:, 2 * nodes + 1] = self._log_volumes[:, nodes] + np.log1p(-share)

    def _count(self, X: Rows) -> Scores:
        cells = self._cells(X)
        self.trees_.counts[:] = count_cells(cells, self.trees_.cuts.shape[1])
        return self._adopt(cells, self._leaf_scores)

    def _leaf_scores(self, fewer: int) -> Rows:
        counts = self.trees_.counts
        scores, total = np.empty(counts.shape), counts[0].sum()
        slots = level = counts.shape[1]
        while level > 1:
            shares = (counts - fewer).clip(EMPTY) / total
            here = self._log_volumes[:, level : 2 * level] - np.log(shares)
            ends = (counts - fewer <= _SPARSE_SHARE * total) | (level == slots)
            beneath = scores.reshape(len(scores), level, -1)
            np.copyto(beneath, here[..., None], where=ends[..., None])
            counts, level = counts[:, ::2] + counts[:, 1::2], level // 2
        return scores

    def _place(self, X: Rows, cells: Cells) -> None:
        walk(X, self.trees_.columns, self.trees_.cuts, np.empty((0, 0)), np.empty(0), cells)


class HalfSpaceTrees(SpaceForest):
    """Rows in thinly filled halves of halves are odd (Tan, Ting and Liu 2011).

    Each tree halves a box that is centred at random within the rows' range. Like Das et al. (2024)
    we average the logarithm of each tree's mass, so that one crowded leaf cannot hide a row.
    """

    def _box(self, X: Rows) -> tuple[Rows, Rows]:
        low = X.min(axis=0).astype(float)
        span = X.max(axis=0) - low
        at = self._rng.random((self.n_estimators, X.shape[1]))
        return low + at * span, 2 * np.maximum(at, 1 - at) * span

    def _shares(self, shape: tuple[int, ...]) -> Rows:
        return np.full(shape, 0.5)


class RSForest(SpaceForest):
    """Rows in large, thinly filled boxes are odd (Wu, Zhang, Fan, Edwards and Yu 2014).

    Cuts fall uniformly within each column's central 90%, widened by three standard deviations.
    """

    def _box(self, X: Rows) -> tuple[Rows, Rows]:
        sample = X[draw_rows(len(X), "auto", _SAMPLE, self._rng)].astype(float)
        low, high = np.quantile(sample, [0.05, 0.95], axis=0)
        return (low + high) / 2, (high - low) / 2 + 3 * sample.std(axis=0)

    def _shares(self, shape: tuple[int, ...]) -> Rows:
        return self._rng.uniform(1e-6, 1 - 1e-6, shape)
