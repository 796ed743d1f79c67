"""Ensembles whose members each sort rows into at most 256 cells, and give each cell a score."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Indices, Rows, Scores
from .blocks import in_blocks
from .jit import allocating_kernel, kernel, lesser
from .windowed import WindowedEnsemble

Cells = NDArray[np.uint8]
"""(n, members): the cell of each row in each member."""

EMPTY = 0.5
"""The rows that an empty cell counts as. Less would set new rows apart from the fitted ones."""


@kernel
def _sum_over_trees(leaves: Indices, table: Rows, out: Scores) -> None:
    # Four rows at a time, because one running sum would wait on each of its own additions.
    last = len(leaves) - 1
    for first in range(0, len(leaves), 4):
        a, b = first, lesser(first + 1, last)
        c, d = lesser(first + 2, last), lesser(first + 3, last)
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


@allocating_kernel
def count_cells(cells: Indices, slots: int) -> Indices:
    """How many rows lie in each cell of each member: (members, slots)."""
    counts = np.zeros((cells.shape[1], slots), np.int32)
    for row in range(len(cells)):
        for member in range(cells.shape[1]):
            counts[member, cells[row, member]] += 1
    return counts


class CellEnsemble(WindowedEnsemble):
    """A row's oddness is the mean score of its cells. In `training_scores_` no row counts itself.

    Attributes:
        cell_scores_: (members, cells) minus the log of the density in each cell.
    """

    cell_scores_: Rows
    _n_members: int

    @abstractmethod
    def _place(self, X: Rows, cells: Cells) -> None:
        """Write the cells of these rows."""

    def cells(self, X: ArrayLike) -> Cells:
        """The cell of each row in each member: (n, members), one byte each."""
        return self._cells(self._rows(X))

    def _cells(self, X: Rows) -> Cells:
        cells = np.empty((len(X), self._n_members), np.uint8)
        in_blocks(lambda a, b: self._place(X[a:b], cells[a:b]), len(X))
        return cells

    def _score(self, X: Rows) -> Scores:
        sums = np.empty(len(X))

        def work(start: int, stop: int) -> None:
            _sum_over_trees(self._cells(X[start:stop]), self.cell_scores_, sums[start:stop])

        in_blocks(work, len(X))
        return sums / self._n_members

    def _adopt(self, cells: Cells, cell_scores: Callable[[int], Rows]) -> Scores:
        """Score the counted rows. `cell_scores(k)` scores the cells as if each had k rows fewer."""
        self.cell_scores_ = cell_scores(0)
        self._left_out = sum_over_trees(cells, cell_scores(1)) / self._n_members
        return sum_over_trees(cells, self.cell_scores_) / self._n_members

    def _as_if_new(self, X: Rows, scores: Scores) -> Scores:
        return self._left_out

    def _set_threshold(self, scores: Scores) -> None:
        super()._set_threshold(scores)
        self.training_scores_ = self._left_out
