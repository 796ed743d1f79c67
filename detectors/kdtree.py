"""The k-d tree behind the exact neighbour search.

The tree holds a float32 sketch of each row, which only rules rows out. Whatever it lets through
is measured again in float64 on the original values.

A node covers a range of leaves, and is named after the leaf at which it splits them in half.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Indices, Rows
from .jit import kernel

LANES = 64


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


def aligned_panels(count: int, width: int, lanes: int) -> Rows:
    """Panels of NaN that start on a cache line: a vector load across two lines costs double."""
    size = count * width * lanes
    memory = np.full(size + 16, np.nan, np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + size].reshape(count, width, lanes)


@kernel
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
def build(sketches: Rows, tree: KDTree) -> None:
    """Order `tree.ids` by halving along the column of most spread, and fill in all but `rows`."""
    ids, leaves, width = tree.ids, len(tree.panels), tree.lows.shape[1]
    keys = np.empty(len(ids), np.float32)
    means, spreads = np.empty(width), np.empty(width)
    firsts, lasts = np.empty(64, np.int64), np.empty(64, np.int64)
    firsts[0], lasts[0], pending = 0, leaves, 1
    while pending:
        pending -= 1
        first, last = firsts[pending], lasts[pending]
        start, stop = first * LANES, min(last * LANES, len(ids))
        node = (first + last) // 2 if last - first > 1 else leaves + first
        low, high = tree.lows[node], tree.highs[node]
        for column in range(width):
            low[column], high[column], means[column], spreads[column] = np.inf, -np.inf, 0, 0
        for i in range(start, stop):
            for column in range(width):
                value = sketches[ids[i], column]
                low[column], high[column] = min(low[column], value), max(high[column], value)
                means[column] += value
        if node >= leaves:
            for i in range(start, stop):
                for column in range(sketches.shape[1]):
                    tree.panels[first, column, i - start] = sketches[ids[i], column]
            continue
        share = 1 / (stop - start)
        for i in range(start, stop):
            for column in range(width):
                spreads[column] += abs(sketches[ids[i], column] - means[column] * share)
        widest = 0
        for column in range(width):
            if spreads[column] > spreads[widest]:
                widest = column
        for i in range(start, stop):
            keys[i] = sketches[ids[i], widest]
        _select(keys, ids, start, stop - 1, node * LANES)
        tree.columns[node], tree.cuts[node] = widest, keys[node * LANES]
        firsts[pending], lasts[pending] = first, node
        firsts[pending + 1], lasts[pending + 1] = node, last
        pending += 2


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
