"""Kernels of the exact neighbour search: a k-d tree that 64 queries walk together.

The tree holds a float32 sketch of each row, which only rules rows out. Whatever it lets through
is measured again in float64 on the original values.

A node covers a range of leaves, and is named after the leaf at which it splits them in half.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from .arrays import Indices, Rows
from .lanes import LANES, first_lane, near_box, near_point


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


@njit(nogil=True, cache=True)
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


@njit(nogil=True, cache=True)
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


@njit(nogil=True, cache=True)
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


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def search(
    tree: KDTree,
    queries: Rows,
    sketches: Rows,
    homes: Indices,
    skips: Indices,
    squares: Rows,
    found: Indices,
) -> None:
    """Write each query's k nearest rows, nearest first; of rows equally far, the lowest id.

    `squares`, shape (m, k), starts at +inf. Query i begins at leaf `homes[i]` and ignores the row
    with id `skips[i]`. Queries that follow each other should be close, as they share a walk.
    """
    rows, ids, panels, columns, cuts, lows, highs = tree
    leaves, width, k = len(panels), queries.shape[1], squares.shape[1]
    group = np.empty((lows.shape[1], LANES), np.float32)
    limits, slacks = np.empty(LANES, np.float32), np.empty(LANES)
    firsts, lasts = np.empty(64 + LANES, np.int64), np.empty(64 + LANES, np.int64)
    alone = np.empty(64 + LANES, np.int64)
    # Bounds on what float32 loses: in a sum of squares, and in rounding two sketches.
    stretch, rounding = 1 + 2e-7 * (width + 8), 3e-7
    for base in range(0, len(queries), LANES):
        size = min(LANES, len(queries) - base)
        firsts[0], lasts[0], alone[0] = 0, leaves, -1
        for lane in range(LANES):
            query = base + min(lane, size - 1)
            limits[lane] = np.inf if lane < size else -1
            length = 0.0
            for column in range(width):
                length += np.float64(sketches[query, column]) ** 2
            slacks[lane] = rounding * np.sqrt(length) + 1e-18
            for column in range(len(group)):
                group[column, lane] = sketches[query, column]
            # Each query first visits its own leaf alone, which gives it a tight limit.
            firsts[lane + 1], lasts[lane + 1], alone[lane + 1] = homes[query], homes[query] + 1, lane
        pending = size + 1
        while pending:
            pending -= 1
            first, last, visitor = firsts[pending], lasts[pending], alone[pending]
            node = (first + last) // 2 if last - first > 1 else leaves + first
            lanes = 1 << visitor if visitor >= 0 else near_box(group, lows, highs, node, limits)
            if lanes and node < leaves:
                near = homes[base + size // 2]
                if first <= near < last:
                    left_first = near < node
                else:
                    left_first = group[columns[node], size // 2] < cuts[node]
                left, right = pending + left_first, pending + 1 - left_first
                firsts[left], lasts[left], alone[left] = first, node, -1
                firsts[right], lasts[right], alone[right] = node, last, -1
                pending += 2
                continue
            while lanes:
                lane = first_lane(lanes)
                lanes &= lanes - 1
                query = base + lane
                if visitor < 0 and homes[query] == first:
                    continue
                hits = near_point(panels, first, sketches, query, limits[lane])
                if not hits:
                    continue
                while hits:
                    row = first * LANES + first_lane(hits)
                    hits &= hits - 1
                    square, name = 0.0, ids[row]
                    for column in range(width):
                        gap = queries[np.uint64(query), column] - rows[np.uint64(row), column]
                        square += gap * gap
                    if square > squares[query, k - 1] or name == skips[query]:
                        continue
                    if square == squares[query, k - 1] and name > found[query, k - 1]:
                        continue
                    place = k - 1
                    while place > 0 and (
                        square < squares[query, place - 1]
                        or (square == squares[query, place - 1] and name < found[query, place - 1])
                    ):
                        squares[query, place] = squares[query, place - 1]
                        found[query, place] = found[query, place - 1]
                        place -= 1
                    squares[query, place], found[query, place] = square, name
                # Nothing beats k copies of the query, and seeking further ones is quadratic.
                worst = squares[query, k - 1]
                limits[lane] = (np.sqrt(worst) + slacks[lane]) ** 2 * stretch if worst else -1
