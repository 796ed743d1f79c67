"""Time the detectors beside their peers, and compare how well they rank.

python -m benchmarks.detectors DATA [--only forest lof quality stream million]
"""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from coniferest.isoforest import IsolationForest as ConiferestForest
from sklearn import ensemble, neighbors
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from oddsift.detectors import DETECTORS, IsolationForest, LocalOutlierFactor, StreamingKMeans

from .common import parser, print_table, seconds, suite

Lines = Iterator[tuple[object, ...]]


def noise(rows: int, columns: int) -> np.ndarray:
    """The worst case for a neighbour search: no structure to prune by."""
    return np.random.default_rng(0).standard_normal((rows, columns), dtype=np.float32)


def tables(data: Path, *shapes: tuple[int, int]) -> Iterator[tuple[str, np.ndarray]]:
    """The whole sets, then noise of each shape, standardised."""
    for name, X, _ in suite(data, rows=None):
        yield name, scale(X.astype(np.float64))
    for shape in shapes:
        yield "noise", noise(*shape).astype(np.float64)


def forest(data: Path) -> Lines:
    """Isolation forest, fit and score"""
    yield "Set", "Rows", "Columns", "Ours, s", "coniferest, s", "Ratio"

    def peer(X: np.ndarray) -> None:
        ConiferestForest(random_seed=0, n_jobs=-1).fit(X).score_samples(X)

    for name, X in tables(data, (300, 5), (60_000, 100), (200_000, 20)):
        X = X.astype(np.float32)
        repeats = 15 if len(X) < 20_000 else 3
        ours = seconds(partial(IsolationForest(random_state=0).fit, X), repeats)
        theirs = seconds(partial(peer, X), repeats)
        yield name, *X.shape, ours, theirs, theirs / ours


def lof(data: Path) -> Lines:
    """Exact LOF, 20 neighbours, on at most 60,000 rows"""
    yield "Set", "Rows", "Columns", "Ours, s", "scikit-learn, s", "Ratio"
    shapes = (50_000, 2), (20_000, 8), (20_000, 20), (12_000, 100), (12_000, 400)
    for name, X in tables(data, *shapes):
        if len(X) > 10_000:
            X = X[:60_000]
            ours = seconds(partial(LocalOutlierFactor().fit, X), 2)
            theirs = seconds(partial(neighbors.LocalOutlierFactor(n_jobs=-1).fit, X), 1)
            yield name, *X.shape, ours, theirs, theirs / ours


def quality(data: Path) -> Lines:
    """ROC AUC, mean of three seeds"""
    yield "Set", *DETECTORS, "scikit-learn's forest"
    table = []
    for name, X, y in suite(data):
        X = scale(X.astype(np.float64))
        runs = []
        for seed in range(3):
            scores = [
                make(random_state=seed).fit(X).training_scores_ for make in DETECTORS.values()
            ]
            scores.append(-ensemble.IsolationForest(random_state=seed).fit(X).score_samples(X))
            runs.append([roc_auc_score(y, one) for one in scores])
        table.append(np.mean(runs, axis=0))
        yield name, *table[-1]
    yield "Mean", *np.mean(table, axis=0)


def stream(data: Path) -> Lines:
    """Streaming k-means, learning five rows at a time"""
    yield "Window", "Columns", "Step, ms", "Step with a recheck, ms"
    for window, columns in (300, 12), (5_000, 12), (5_000, 100), (20_000, 20):
        X = noise(window + 5, columns)
        times = []
        for every in (10**9, 1):
            model = StreamingKMeans(window=window, recheck_every=every, random_state=0)
            model.fit(X[:window])
            step = partial(model.partial_fit, X[window:])
            times.append(1000 * np.median([seconds(step, 1) for _ in range(21)]))
        yield window, columns, *times


def million(data: Path) -> Lines:
    """1,000,000 x 20 of noise"""
    yield "Detector", "Fit and score, s", "Peak arrays, MB", "Then one row, µs"
    X = noise(1_000_000, 20)
    for name, make in DETECTORS.items():
        model = make(random_state=0).fit(X[:5000])
        tracemalloc.start()
        took = seconds(partial(model.fit, X), 1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield name, took, peak // 10**6, 1e6 * seconds(partial(model.oddness, X[:1]), 200)


def main() -> None:
    parts = {part.__name__: part for part in (forest, lof, quality, stream, million)}
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = options.parse_args()
    for name in arguments.only:
        print(f"\n{parts[name].__doc__}\n")
        lines = parts[name](arguments.data)
        print_table([str(title) for title in next(lines)], lines)


if __name__ == "__main__":
    main()
