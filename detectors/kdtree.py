"""The k-d tree behind the exact neighbour search.

The tree holds a float32 sketch of each row, which only rules rows out. Whatever it lets through
is measured again in float64 on the original values.

A node covers a range of leaves, and is named after the leaf at which it splits them in half.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from .arrays import Indices, Rows
from .blocks import in_blocks
from .jit import greater, kernel, lesser
from .vectors import aligned

LANES = 64
_BOX_COLUMNS = 32


class KDTree(NamedTuple):
    rows: Rows
    """(n, d) float64 original values, leaf by leaf. Every leaf but the last holds 64."""
    ids: Indices
    """(n,) where each of those rows came from."""
    panels: Rows
    """(leaves, d, 64) their sketches, padded with NaN."""
    columns: Indices
    """(leaves,) the column that each node splits."""
    cuts: Rows
    """(leaves,) and where."""
    lows: Rows
    """(2 * leaves, at most d) the box of each node, then of each leaf."""
    highs: Rows


@register_jitable
def _select(keys: Rows, order: Indices, left: int, right: int, rank: int) -> None:
    """Reorder both arrays from `left` to `right` so that `rank` is in its sorted place."""
    while left < right:
        pivot = keys[rank]
        i, j = left, right
        while i <= j:
            while keys[i] < pivot:
                i += 1
            while keys[j] > pivot:
                j -= 1
            if i <= j:
                keys[i], keys[j] = keys[j], keys[i]
                order[i], order[j] = order[j], order[i]
                i, j = i + 1, j - 1
        if j < rank:
            left = i
        if rank < i:
            right = j


@kernel
def _arrange(sketches: Rows, tree: KDTree, keys: Rows, moments: Rows, pending: Indices) -> None:
    ids, leaves, width = tree.ids, len(tree.panels), tree.lows.shape[1]
    pending[0, 0], pending[0, 1], count = 0, leaves, 1
    while count:
        count -= 1
        first, last = pending[count, 0], pending[count, 1]
        start, stop = first * LANES, lesser(last * LANES, len(ids))
        node = (first + last) // 2 if last - first > 1 else leaves + first
        low, high, totals, spreads = tree.lows[node], tree.highs[node], moments[0], moments[1]
        for column in range(width):
            totals[column] = spreads[column] = 0
        for i in range(start, stop):
            for column in range(width):
                value = sketches[ids[i], column]
                low[column], high[column] = lesser(low[column], value), greater(high[column], value)
                totals[column] += value
        if node >= leaves:
            continue
        share = 1 / (stop - start)
        for i in range(start, stop):
            for column in range(width):
                spreads[column] += abs(sketches[ids[i], column] - totals[column] * share)
        widest = 0
        for column in range(width):
            if spreads[column] > spreads[widest]:
                widest = column
        for i in range(start, stop):
            keys[i] = sketches[ids[i], widest]
        _select(keys, ids, start, stop - 1, node * LANES)
        tree.columns[node], tree.cuts[node] = widest, keys[node * LANES]
        pending[count, 0], pending[count, 1] = first, node
        pending[count + 1, 0], pending[count + 1, 1] = node, last
        count += 2


def build(X: Rows, sketches: Rows) -> KDTree:
    """Order the rows by halving their sketches along the column of most spread."""
    n, width = X.shape
    leaves, boxed = -(-n // LANES), min(width, _BOX_COLUMNS)
    tree = KDTree(
        rows=np.empty((n, width)),
        ids=np.arange(n),
        panels=aligned((leaves, width, LANES)),
        columns=np.zeros(leaves, np.intp),
        cuts=np.zeros(leaves, np.float32),
        lows=np.full((2 * leaves, boxed), np.inf, np.float32),
        highs=np.full((2 * leaves, boxed), -np.inf, np.float32),
    )
    _arrange(sketches, tree, np.empty(n, np.float32), np.empty((2, boxed)), np.empty((64, 2), "i8"))

    def fill(first: int, last: int) -> None:
        ids = tree.ids[first * LANES : last * LANES]
        tree.rows[first * LANES : last * LANES] = X.take(ids, axis=0)
        padded = np.full(((last - first) * LANES, width), np.nan, np.float32)
        padded[: len(ids)] = sketches.take(ids, axis=0)
        tree.panels[first:last] = padded.reshape(-1, LANES, width).swapaxes(1, 2)

    in_blocks(fill, leaves, 1 + 2**17 // (LANES * width))
    return tree


@kernel
def find_homes(sketches: Rows, columns: Indices, cuts: Rows, homes: Indices) -> None:
    """Write the leaf that each row falls into."""
    for row in range(len(sketches)):
        first, last = 0, len(cuts)
        while last - first > 1:
            node = (first + last) // 2
            if sketches[row, columns[node]] < cuts[node]:
                last = node
            else:
                first = node
        homes[row] = first
