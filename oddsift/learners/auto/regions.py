"""The part of the kernel that counts the trees in which two rows reach the same leaf."""

import numpy as np

from oddsift.detectors import kernel


@kernel
def _count_shared(these: np.ndarray, those: np.ndarray, counts: np.ndarray) -> None:
    for one in range(len(counts)):
        for tree in range(len(these)):
            leaf = these[tree, one]
            for other in range(counts.shape[1]):
                counts[one, other] += np.uint16(those[tree, other] == leaf)


def shared_leaves(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """From leaves as (trees, m) and (trees, n): in how many trees each pair meets, (m, n)."""
    counts = np.zeros((these.shape[1], those.shape[1]), np.uint16)
    _count_shared(these, those, counts)
    return counts


@kernel
def _add_to_leaves(leaves: np.ndarray, weights: np.ndarray, table: np.ndarray) -> None:
    for row in range(len(leaves)):
        for tree in range(leaves.shape[1]):
            table[tree, leaves[row, tree]] += weights[row]


def leaf_weights(leaves: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From leaves as (n, trees): the summed weight of the rows in each, (trees, 256)."""
    table = np.zeros((leaves.shape[1], 256))
    _add_to_leaves(leaves, weights, table)
    return table
