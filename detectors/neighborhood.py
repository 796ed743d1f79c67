"""What detectors that look at a row's nearest neighbours share: the sample, and repeated rows."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from .arrays import Indices, Rows, Scores, Seed
from .base import Detector
from .blocks import in_blocks
from .neighbors import Found, NeighborIndex
from .parameters import draw_rows, require_count
from .repeats import distinct_rows

# Rows x fitted rows x columns that max_samples='auto' allows. Among themselves, rows share the
# work of each pair, and an exact answer is worth some wait.
_EXACT_WORK, _SAMPLED_WORK = 2 * 10**12, 4 * 10**11
_MOST_NEIGHBORS = 2 * 10**7
_FEWEST_SAMPLES = 10_000
_NEIGHBORS_AT_ONCE = 655_360
_TINY = 1e-140


def mean_of(values: Rows) -> Scores:
    """The mean of each row of an (m, k) array; `mean(axis=1)` is slower for short rows."""
    return np.einsum("ij->i", values) / values.shape[1]


def _first(k: int, distances: Scores, neighbors: Indices, counts: Indices) -> Found:
    """The first k neighbours of each row, where each one listed stands for `counts` copies."""
    taken = np.diff(np.minimum(counts.cumsum(axis=1), k), axis=1, prepend=0).ravel()
    return distances.repeat(taken).reshape(-1, k), neighbors.repeat(taken).reshape(-1, k)


class NeighborDetector(Detector):
    """Scores a row from its `n_neighbors` nearest rows, by Euclidean distance.

    Only distinct rows are searched, so repeats cost nothing, but every copy counts as a neighbour.

    `max_samples` bounds the rows that can be neighbours; the rest are scored as new rows. 'auto'
    takes all rows while rows² x columns is at most 2e12 (316,000 rows of 20 columns), and beyond
    that 4e11 / (rows x columns) of them (20,000 of a million). It never takes more than
    2e7 / `n_neighbors`, or fewer than 10,000. `random_state` only draws that sample.

    Attributes:
        n_neighbors_: the neighbours used: half the rows, if `n_neighbors` would take in all.
        n_samples_fit_: the rows that can be neighbours.
        n_repeats_: how many of those are copies of an earlier one.
    """

    n_neighbors: int
    max_samples: int | float | str
    random_state: Seed
    _knows_its_rows: ClassVar[bool] = False
    """Whether a new row that equals a fitted one is taken to be it, and so not its neighbour."""

    @abstractmethod
    def _learn(self, distances: Rows, neighbors: Indices, floors: Scores) -> Scores:
        """Score the distinct fitted rows from their neighbours, both (m, k), nearest first.

        `floors` is a positive stand-in for the radius of a row whose neighbours are all copies of
        it, and next to nothing for the others.
        """

    @abstractmethod
    def _judge(self, distances: Rows, neighbors: Indices) -> Scores:
        """Score new rows from their neighbours."""

    def _fit(self, X: Rows) -> Scores:
        k = require_count("n_neighbors", self.n_neighbors)
        auto = len(X) if len(X) * X.size <= _EXACT_WORK else _SAMPLED_WORK // X.size
        auto = max(_FEWEST_SAMPLES, min(auto, _MOST_NEIGHBORS // k))
        sample = draw_rows(len(X), self.max_samples, auto, np.random.default_rng(self.random_state))
        self.n_samples_fit_ = len(sample)
        # Were every row a neighbour of every other, a far one would look no different.
        self.n_neighbors_ = k if k < len(sample) - 1 else max(1, len(sample) // 2)
        firsts, kinds = distinct_rows(X)
        copies = np.bincount(kinds[sample], minlength=len(firsts))
        fitted = copies > 0
        self._copies = copies[fitted]
        self.n_repeats_ = len(sample) - len(self._copies)
        self._index = NeighborIndex(X if len(self._copies) == len(X) else X[firsts[fitted]])
        scores = np.empty(len(firsts))
        scores[fitted] = self._learn(*self._among_themselves())
        scores[~fitted] = self._score(X[firsts[~fitted]])
        return scores[kinds]

    def _among_themselves(self) -> tuple[Rows, Indices, Scores]:
        k, copies, n = self.n_neighbors_, self._copies, len(self._index)
        if n == 1:
            # Nothing varied, so there is no scale: anything else is far away.
            return np.zeros((1, k)), np.zeros((1, k), np.intp), np.array([1e-10])
        distances, neighbors = self._index.among_themselves(min(k, n - 1))
        halves = distances[:, (distances.shape[1] - 1) // 2] / 2
        floors = np.maximum(np.where(copies > k, halves, 0), _TINY)
        if not self.n_repeats_:
            return distances, neighbors, floors
        repeated = copies > 1
        rows = np.flatnonzero(repeated | repeated[neighbors].any(axis=1) | (n <= k))
        listed = np.column_stack([rows, neighbors[rows]])
        counts = copies[listed]
        counts[:, 0] -= 1
        found = _first(k, np.column_stack([np.zeros(len(rows)), distances[rows]]), listed, counts)
        if n <= k:
            return *found, floors
        distances[rows], neighbors[rows] = found
        return distances, neighbors, floors

    def _score(self, X: Rows) -> Scores:
        k = self.n_neighbors_
        spare = self._knows_its_rows and self.n_samples_fit_ > 1
        scores = np.empty(len(X))

        def work(start: int, stop: int) -> None:
            found = self._index.query(X[start:stop], min(k + spare, len(self._index)))
            if spare or self.n_repeats_:
                counts = self._copies[found[1]]
                counts[:, 0] -= spare & (found[0][:, 0] == 0)
                found = _first(k, *found, counts)
            scores[start:stop] = self._judge(*found)

        in_blocks(work, len(X), min(32_768, 1 + _NEIGHBORS_AT_ONCE // k))
        return scores
