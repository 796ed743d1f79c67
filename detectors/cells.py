"""Ensembles whose members each sort rows into at most 256 cells, and give each cell a score."""

from abc import abstractmethod

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .arrays import Indices, Rows, Scores
from .blocks import in_blocks
from .windowed import WindowedEnsemble

Cells = NDArray[np.uint8]
"""(n, members): the cell of each row in each member."""

EMPTY = 0.5
"""The rows that an empty cell counts as. Less would set new rows apart from the fitted ones."""


@njit(nogil=True, cache=True)
def _sum_over_trees(leaves: Indices, table: Rows, out: Scores) -> None:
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


def sum_over_trees(leaves: Indices, table: Rows) -> Scores:
    """For each row, the sum of `table[tree, leaf]` over the leaves, or cells, that it reaches."""
    out = np.empty(len(leaves))
    in_blocks(lambda a, b: _sum_over_trees(leaves[a:b], table, out[a:b]), len(leaves), 16_384)
    return out


@njit(nogil=True, cache=True)
def count_cells(cells: Indices, slots: int) -> Indices:
    """How many rows lie in each cell of each member: (members, slots)."""
    counts = np.zeros((cells.shape[1], slots), np.int32)
    for row in range(len(cells)):
        for member in range(cells.shape[1]):
            counts[member, cells[row, member]] += 1
    return counts


class CellEnsemble(WindowedEnsemble):
    """A row's oddness is the mean score of its cells.

    Attributes:
        cell_scores_: (members, cells) minus the log of the density in each cell.
    """

    cell_scores_: Rows

    @abstractmethod
    def _place(self, X: Rows, cells: Cells) -> None:
        """Write the cells of these rows."""

    def cells(self, X: ArrayLike) -> Cells:
        """The cell of each row in each member: (n, members), one byte each."""
        return self._cells(self._rows(X))

    def _cells(self, X: Rows) -> Cells:
        cells = np.empty((len(X), len(self.cell_scores_)), np.uint8)
        in_blocks(lambda a, b: self._place(X[a:b], cells[a:b]), len(X))
        return cells

    def _mean(self, cells: Cells) -> Scores:
        return sum_over_trees(cells, self.cell_scores_) / cells.shape[1]

    def _score(self, X: Rows) -> Scores:
        scores = np.empty(len(X))

        def work(start: int, stop: int) -> None:
            scores[start:stop] = self._mean(self._cells(X[start:stop]))

        in_blocks(work, len(X))
        return scores
