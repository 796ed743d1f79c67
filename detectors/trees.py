"""The arrays of isolation trees, and the kernels that grow them.

A tree of height h is a complete binary tree with 2**h slots at the bottom. Node 1 is the root;
a row at node i goes to 2i + 1 if its value in `columns[i]` exceeds `cuts[i]`, else to 2i. After h
steps it is at node 2**h + slot. At and below a leaf the cut is +inf, so rows keep left, and a
leaf's slot is the leftmost one beneath it. There is no node 0, and its cut is +inf too.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from .arrays import Indices, Rows
from .jit import greater, kernel, lesser


class Trees(NamedTuple):
    """Arrays of shape (n_trees, slots); row t of each describes tree t, and no other."""

    columns: NDArray[np.uint32]
    """By node: the column that it tests."""
    cuts: NDArray[np.float32]
    """By node: rows above this go right."""
    depths: NDArray[np.uint8]
    """By slot: the depth of its leaf, or 0 if no row can reach it."""
    counts: NDArray[np.int32]
    """By slot: how many sampled rows ended there."""

    @classmethod
    def bare(cls, n_trees: int, height: int) -> "Trees":
        """Trees that are a single leaf, ready for `grow`."""
        shape = (n_trees, 1 << height)
        return cls(
            np.zeros(shape, np.uint32),
            np.full(shape, np.inf, np.float32),
            np.zeros(shape, np.uint8),
            np.zeros(shape, np.int32),
        )

    def part(self, start: int, stop: int) -> "Trees":
        """A view of some of the trees."""
        return Trees(*(array[start:stop] for array in self))  # type: ignore[arg-type]


@register_jitable
def _uniform(states: NDArray[np.uint64], tree: int) -> float:
    """Draw from [0, 1) by SplitMix64. Each tree has its own state, so threads change nothing."""
    states[tree] = z = states[tree] + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def _draw(
    replace: bool, states: NDArray[np.uint64], taken: NDArray[np.bool_], samples: Indices
) -> None:
    n = len(taken)
    size = samples.shape[1]
    for tree in range(len(samples)):
        for i in range(size):
            last = n - 1 if replace else n - size + i
            pick = np.int64(_uniform(states, tree) * (last + 1))
            if taken[pick]:
                pick = np.int64(last)
            taken[pick] = not replace
            samples[tree, i] = pick
        for i in range(size):
            taken[samples[tree, i]] = False


def draw_samples(n: int, size: int, replace: bool, states: NDArray[np.uint64]) -> Indices:
    """For each state, a uniform sample of range(n), by Floyd's method: (len(states), size)."""
    samples = np.empty((len(states), size), np.uint32)
    _draw(replace, states, np.zeros(n, bool), samples)
    return samples


def grow(
    X: Rows, samples: Indices, allowed: Indices, states: NDArray[np.uint64], trees: Trees
) -> None:
    """Grow bare trees. Tree t sees rows `samples[t]` and columns `allowed[t]`, and shuffles both.

    Each split takes a uniform column among those that vary in the node, and a uniform cut between
    the node's extremes.
    """
    values = np.zeros(samples.shape[1], np.float32)
    _grow(X, samples, allowed, states, trees, values, np.zeros((2 * trees.cuts.shape[1], 2), "u8"))


@kernel
def _grow(
    X: Rows,
    samples: Indices,
    allowed: Indices,
    states: NDArray[np.uint64],
    trees: Trees,
    values: Rows,
    spans: Indices,
) -> None:
    """`spans[node]` holds where the node's rows start and stop in its tree's sample."""
    slots = trees.cuts.shape[1]
    for tree in range(len(samples)):
        rows, columns = samples[tree], allowed[tree]
        node, depth, span = 1, 0, slots
        spans[1, 0], spans[1, 1] = 0, len(rows)
        while node:
            start, stop = spans[node, 0], spans[node, 1]
            untried = len(columns) if node < slots and stop - start > 1 else 0
            low = high = values[0]
            column = columns[0]
            while untried and low == high:
                pick = np.int64(_uniform(states, tree) * untried)
                untried -= 1
                column = columns[pick]
                columns[pick], columns[untried] = columns[untried], column
                low = high = X[rows[start], column]
                for i in range(start, stop):
                    value = X[rows[i], column]
                    values[i] = value
                    low, high = lesser(value, low), greater(value, high)
            if low == high:
                trees.depths[tree, node * span - slots] = depth
                trees.counts[tree, node * span - slots] = stop - start
                while node & 1:
                    node, depth, span = node >> 1, depth - 1, span << 1
                node += node > 0
                continue
            cut = np.float32(low + _uniform(states, tree) * (np.float64(high) - low))
            if cut >= high:
                cut = low
            trees.columns[tree, node], trees.cuts[tree, node] = column, cut
            middle = start
            for i in range(start, stop):
                # Swapping every row costs less than a branch that cannot be predicted.
                rows[i], rows[middle] = rows[middle], rows[i]
                middle += np.uint64(values[i] <= cut)
            node, depth, span = 2 * node, depth + 1, span >> 1
            spans[node, 0], spans[node, 1] = start, middle
            spans[node + 1, 0], spans[node + 1, 1] = middle, stop
