"""Exact nearest neighbours by Euclidean distance, in few columns and in many."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .arrays import Indices, Rows
from .blocks import in_blocks
from .kdtree import LANES, KDTree, build, find_homes
from .search import search

Found = tuple[NDArray[np.float64], Indices]
"""Distances and row numbers, both (m, k), nearest first."""

_BOX_COLUMNS = 32
_ROTATED_COLUMNS = range(12, 513)
_ROTATED_FROM_ROWS = 2048
_FLOAT32_MAX = float(np.finfo(np.float32).max)


def _aligned_panels(leaves: int, width: int) -> Rows:
    """Panels of NaN that start on a cache line: a vector load across two lines costs double."""
    size = leaves * width * LANES
    memory = np.full(size + 16, np.nan, np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + size].reshape(leaves, width, LANES)


class NeighborIndex:
    """Finds the nearest of the rows `X`, shape (n, d), which must be finite and are copied.

    Distances are exact in float64. Of rows equally far the earlier wins, except that a query with
    more than k exact copies gets any k of them.
    """

    def __init__(self, X: Rows) -> None:
        n, width = X.shape
        sample = X[:: 1 + n // 2048].astype(np.float64)
        self._center = np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]
        sample -= self._center
        # With the directions of most spread first, boxes are tight and far rows fail early.
        self._axes = None
        self._column_order = np.argsort(-np.abs(sample).sum(axis=0), kind="stable")
        if width in _ROTATED_COLUMNS and n >= _ROTATED_FROM_ROWS:
            sample /= np.abs(sample).max() or 1
            self._axes = np.linalg.eigh(sample.T @ sample)[1][:, ::-1].copy()
        sketches = np.empty((n, width), np.float32)
        in_blocks(lambda a, b: np.copyto(sketches[a:b], self._sketch(X[a:b])), n, 16_384)
        leaves = -(-n // LANES)
        boxes = (2 * leaves, min(width, _BOX_COLUMNS))
        self._tree = KDTree(
            rows=np.empty((n, width)),
            ids=np.arange(n),
            panels=_aligned_panels(leaves, width),
            columns=np.zeros(leaves, np.intp),
            cuts=np.zeros(leaves, np.float32),
            lows=np.zeros(boxes, np.float32),
            highs=np.zeros(boxes, np.float32),
        )
        build(sketches, self._tree)
        self._tree.rows[:] = X[self._tree.ids]

    def __len__(self) -> int:
        return len(self._tree.ids)

    def among_themselves(self, k: int) -> Found:
        """The k nearest other rows of each indexed row."""
        tree = self._tree

        def queries(start: int, stop: int) -> tuple[Rows, Rows, Indices, Indices]:
            panels = tree.panels[start // LANES : -(-stop // LANES)]
            sketches = panels.transpose(0, 2, 1).copy().reshape(-1, panels.shape[1])
            homes = np.arange(start, stop) // LANES
            return tree.rows[start:stop], sketches, homes, tree.ids[start:stop]

        return self._search(queries, tree.ids, k, len(self) - 1)

    def query(self, X: Rows, k: int) -> Found:
        """The k nearest indexed rows of each row of `X`, shape (m, d)."""
        if X.ndim != 2 or X.shape[1] != len(self._center):
            raise ValueError(f"Expected rows of {len(self._center)} columns, not shape {X.shape}.")
        sketches, homes = np.empty(X.shape, np.float32), np.empty(len(X), np.intp)

        def locate(start: int, stop: int) -> None:
            sketches[start:stop] = self._sketch(X[start:stop])
            find_homes(sketches[start:stop], self._tree.columns, self._tree.cuts, homes[start:stop])

        in_blocks(locate, len(X), 16_384)
        order = homes.argsort()

        def queries(start: int, stop: int) -> tuple[Rows, Rows, Indices, Indices]:
            some = order[start:stop]
            rows = X[some].astype(np.float64, order="C", copy=False)
            return rows, sketches[some], homes[some], np.full(len(some), -1)

        return self._search(queries, order, k, len(self))

    def _sketch(self, X: Rows) -> Rows:
        centred = X - self._center
        turned = centred[:, self._column_order] if self._axes is None else centred @ self._axes
        # Clipping only shortens distances, so it rules out no true neighbour.
        return turned.clip(-_FLOAT32_MAX, _FLOAT32_MAX).astype(np.float32)

    def _search(
        self,
        queries: Callable[[int, int], tuple[Rows, Rows, Indices, Indices]],
        places: Indices,
        k: int,
        available: int,
    ) -> Found:
        if not 1 <= k <= available:
            raise ValueError(f"k must be between 1 and {available}, not {k}.")
        distances, neighbors = np.empty((len(places), k)), np.empty((len(places), k), np.intp)

        def work(start: int, stop: int) -> None:
            squares = np.full((stop - start, k), np.inf)
            found = np.zeros((stop - start, k), np.intp)
            search(self._tree, *queries(start, stop), squares, found)
            distances[places[start:stop]] = np.sqrt(squares)
            neighbors[places[start:stop]] = found

        # Even if nothing can be pruned, a block takes some tens of milliseconds.
        groups = min(8, max(1, 2**24 // self._tree.rows.size))
        in_blocks(work, len(places), groups * LANES)
        return distances, neighbors
