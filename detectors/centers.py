"""Trimmed k-means (Chawla and Gionis 2013) and the choice of k.

The farthest 2% of rows pull no centre and add nothing to the inertia. Otherwise a single wild
value would decide k and take a centre for itself.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Indices, Rows, Scores
from .blocks import in_blocks
from .jit import kernel

_TRIMMED = 0.02
_SEED_TRIALS = 4


class Clustering(NamedTuple):
    centers: Rows
    """(k, d) float64."""
    labels: Indices
    """(n,) nearest centre."""
    squares: Scores
    """(n,) squared distance to it."""
    reach: float
    """Rows with a larger square are trimmed."""
    inertia: float


@kernel(fastmath={"reassoc", "contract"})
def _nearest(X: Rows, centers: Rows, labels: Indices, squares: Scores) -> None:
    for row in range(len(X)):
        best, label = np.inf, 0
        for center in range(len(centers)):
            square = 0.0
            for column in range(X.shape[1]):
                gap = X[row, column] - centers[center, column]
                square += gap * gap
            if square < best:
                best, label = square, center
        labels[row], squares[row] = label, best


@kernel
def _means(
    X: Rows, old: Rows, labels: Indices, squares: Scores, reach: float, new: Rows, tally: Indices
) -> None:
    """Write each cluster's mean to the zeroed `new`. One empty cluster takes the farthest row.

    `tally`, shape (2, k), starts at zero too.
    """
    sizes, firsts = tally[0], tally[1]
    farthest, most = 0, 0.0
    for row in range(len(X)):
        if squares[row] <= reach:
            label = labels[row]
            if not sizes[label]:
                firsts[label] = row
            sizes[label] += 1
            # Summing offsets from a member makes the mean of equal rows exact.
            total, first, values = new[label], X[firsts[label]], X[row]
            for column in range(len(total)):
                total[column] += np.float64(values[column]) - first[column]
            if squares[row] > most:
                farthest, most = row, squares[row]
    for label in range(len(old)):
        for column in range(X.shape[1]):
            if sizes[label]:
                new[label, column] = X[firsts[label], column] + new[label, column] / sizes[label]
            else:
                new[label, column] = X[farthest, column] if most else old[label, column]
        if not sizes[label]:
            most = 0.0


def nearest(X: Rows, centers: Rows) -> tuple[Indices, Scores]:
    """Each row's nearest centre, and the squared distance to it."""
    labels, squares = np.empty(len(X), np.intp), np.empty(len(X))
    in_blocks(
        lambda start, stop: _nearest(
            X[start:stop], centers, labels[start:stop], squares[start:stop]
        ),
        len(X),
        1 + 2_000_000 // (centers.size + 16 * len(centers)),
    )
    return labels, squares


def _trim(squares: Scores) -> tuple[float, float]:
    """The largest square that is kept, and the sum of those kept."""
    kept = len(squares) - round(_TRIMMED * len(squares))
    smallest = np.partition(squares, kept - 1)[:kept]
    return float(smallest[-1]), float(smallest.sum())


def _cluster(X: Rows, centers: Rows) -> Clustering:
    labels, squares = nearest(X, centers)
    return Clustering(centers, labels, squares, *_trim(squares))


def refine(X: Rows, centers: Rows, steps: int, tolerance: float = 1e-4) -> Clustering:
    """Take up to `steps` of Lloyd's steps, until inertia falls by a share under `tolerance`."""
    now = _cluster(X, centers)
    for _ in range(steps):
        moved, tally = np.zeros(centers.shape), np.zeros((2, len(centers)), np.int64)
        _means(X, now.centers, now.labels, now.squares, now.reach, moved, tally)
        before, now = now, _cluster(X, moved)
        if now.inertia >= (1 - tolerance) * before.inertia:
            break
    return now


def ladder(X: Rows, most: int, rng: np.random.Generator) -> list[Clustering]:
    """Clusterings for k = 1..most, or fewer if the distinct rows run out.

    Each starts from the one before and a centre drawn by greedy k-means++, which is far quicker
    than fresh starts and gives an inertia curve that only falls.
    """
    found = [refine(X, X.mean(axis=0, dtype=np.float64, keepdims=True), 5)]
    while len(found) < most and found[-1].inertia > 0:
        last = found[-1]
        weights = np.cumsum(np.where(last.squares <= last.reach, last.squares, 0))
        picks = np.searchsorted(weights, (1 - rng.random(_SEED_TRIALS)) * weights[-1])
        seeds = X[picks, np.newaxis].astype(np.float64)
        inertias = [_trim(np.minimum(last.squares, nearest(X, seed)[1]))[1] for seed in seeds]
        centers = np.concatenate([last.centers, seeds[np.argmin(inertias)]])
        found.append(refine(X, centers, 6, tolerance=5e-3))
    return found


def elbow(inertias: list[float], most: int) -> int:
    """The k, from 1, at the knee of an inertia curve, by Kneedle (Satopää et al. 2011).

    A curve that ends before `most` is taken to stay level.
    """
    fall = inertias[0] - inertias[-1]
    if fall <= 0:
        return 1
    gained = (inertias[0] - np.array(inertias)) / fall
    return int(np.argmax(gained - np.arange(len(inertias)) / (most - 1))) + 1
