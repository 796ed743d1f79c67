"""Exact nearest neighbours by Euclidean distance, in few columns and in many."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .arrays import Indices, Rows
from .blas import one_blas_thread
from .blocks import in_blocks, progress_at
from .kdtree import LANES, build, find_homes
from .pairs import SPARE, all_pairs, blur
from .search import search

Found = tuple[NDArray[np.float64], Indices]
"""Distances and row numbers, both (m, k), nearest first."""
_Queries = tuple[Rows, Rows, Indices, Indices]
"""Rows, their sketches, their home leaves, and the ids that they ignore."""

_PAIRS_FROM_ROWS, _PAIRS_FROM_COLUMNS = 2048, 12
# Below this many rows² x columns, threads would wait on each other for more than pairs save.
_PAIRS_FROM_WORK = 4 * 10**8
_ROTATED_COLUMNS = range(12, 513)
_ROTATED_FROM_ROWS = 2048
_FLOAT32_MAX = float(np.finfo(np.float32).max)


def _check_count(k: int, available: int) -> None:
    if not 1 <= k <= available:
        raise ValueError(f"k must be between 1 and {available}, not {k}.")


def _correlated(moments: Rows, count: int) -> bool:
    """Whether the columns' second moments over `count` rows show clearly more than chance."""
    own = moments.diagonal()
    chance = (own.sum() ** 2 - np.square(own).sum()) / count
    return bool(np.square(moments).sum() - np.square(own).sum() > 2 * chance)


class NeighborIndex:
    """Finds the nearest of the rows `X`, shape (n, d), which must be finite and are copied.

    Distances are exact in float64. Of rows equally far the earlier wins, except that a query with
    more than k exact copies gets any k of them.
    """

    def __init__(self, X: Rows) -> None:
        n, width = X.shape
        sample = X[:: 1 + n // 2048].astype(np.float64)
        few = sample[:: 1 + len(sample) // 256]
        self._center = np.partition(few, len(few) // 2, axis=0)[len(few) // 2]
        sample -= self._center
        # With the directions of most spread first, boxes are tight and far rows fail early.
        self._axes = None
        self._column_order = np.argsort(-np.abs(sample).sum(axis=0), kind="stable")
        if width in _ROTATED_COLUMNS and n >= _ROTATED_FROM_ROWS:
            sample = (sample / (np.abs(sample).max() or 1)).astype(np.float32)
            with one_blas_thread():
                moments = (sample.T @ sample).astype(np.float64)
                if _correlated(moments, len(sample)):
                    self._axes = np.linalg.eigh(moments)[1][:, ::-1].copy()
        sketches = np.empty((n, width), np.float32)
        self._block = min(16_384, 1 + 2**17 // width)
        in_blocks(lambda a, b: np.copyto(sketches[a:b], self._sketch(X[a:b])), n, self._block)
        self._tree = build(X, sketches)

    def __len__(self) -> int:
        return len(self._tree.ids)

    def among_themselves(self, k: int) -> Found:
        """The k nearest other rows of each indexed row."""
        tree, n = self._tree, len(self)
        _check_count(k, n - 1)
        found = np.empty((n, k)), np.empty((n, k), np.intp)
        left = all_pairs(tree, *found) if self._prunes_badly(k) else np.arange(n)
        self._search(lambda start, stop: self._own(left[start:stop]), tree.ids[left], *found)
        return found

    def query(self, X: Rows, k: int) -> Found:
        """The k nearest indexed rows of each row of `X`, shape (m, d)."""
        if X.ndim != 2 or X.shape[1] != len(self._center):
            raise ValueError(f"Expected rows of {len(self._center)} columns, not shape {X.shape}.")
        _check_count(k, len(self))
        sketches, homes = np.empty(X.shape, np.float32), np.empty(len(X), np.intp)

        def locate(start: int, stop: int) -> None:
            sketches[start:stop] = self._sketch(X[start:stop])
            find_homes(sketches[start:stop], self._tree.columns, self._tree.cuts, homes[start:stop])

        in_blocks(locate, len(X), self._block)
        order = homes.argsort()

        def queries(start: int, stop: int) -> _Queries:
            some = order[start:stop]
            rows = X[some].astype(np.float64, order="C", copy=False)
            return rows, sketches[some], homes[some], np.full(len(some), -1)

        found = np.empty((len(X), k)), np.empty((len(X), k), np.intp)
        self._search(queries, order, *found)
        return found

    def _own(self, places: Indices) -> _Queries:
        tree, homes = self._tree, places // LANES
        sketches = np.ascontiguousarray(tree.panels[homes, :, places % LANES])
        return tree.rows[places], sketches, homes, tree.ids[places]

    def _prunes_badly(self, k: int) -> bool:
        """Whether to compare all pairs, judged by searching the tree for the rows of two leaves."""
        n, width = self._tree.rows.shape
        small = n < max(_PAIRS_FROM_ROWS, 8 * k) or n * n * width < _PAIRS_FROM_WORK
        if small or width < _PAIRS_FROM_COLUMNS:
            return False
        efforts, settled = np.zeros(2), np.zeros(2)

        def probe(at: int, stop: int) -> None:
            queries = self._own((at + 1) * n // (3 * LANES) * LANES + np.arange(LANES))
            squares, _, efforts[at] = search(self._tree, *queries, k + SPARE)
            doubt = 4 * blur(width) * np.square(queries[1], dtype=np.float64).sum(axis=1)
            settled[at] = np.mean(squares[:, -1] - squares[:, k - 1] > doubt)

        with progress_at(0):
            in_blocks(probe, 2, 1)
        # A difference in the tree costs about two products, and a pair serves both of its rows.
        return bool(4 * efforts.mean() / LANES * settled.mean() > n * (width + 8))

    def _sketch(self, X: Rows) -> Rows:
        centred = X - self._center
        if self._axes is None:
            turned = centred.take(self._column_order, 1)
        else:
            with one_blas_thread():
                turned = centred @ self._axes
        # Clipping only shortens distances, so it rules out no true neighbour.
        return turned.clip(-_FLOAT32_MAX, _FLOAT32_MAX, out=turned).astype(np.float32)

    def _search(
        self,
        queries: Callable[[int, int], _Queries],
        places: Indices,
        distances: Rows,
        neighbors: Indices,
    ) -> None:
        """Write the answers to `queries` to those `places` of `distances` and `neighbors`."""
        k = distances.shape[1]

        def work(start: int, stop: int) -> None:
            squares, found, _ = search(self._tree, *queries(start, stop), k)
            distances[places[start:stop]] = np.sqrt(squares)
            neighbors[places[start:stop]] = found

        # Even if nothing can be pruned, a block takes some tens of milliseconds.
        groups = min(8, max(1, 2**24 // self._tree.rows.size))
        in_blocks(work, len(places), groups * LANES)
