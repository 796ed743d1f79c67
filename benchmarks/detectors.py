"""Time the detectors beside their peers, and compare how well they rank.

python -m benchmarks.detectors DATA [--only PART ...] [--detectors NAME ...]

To race another detector, add a line to RACES. The other parts cover the whole catalog.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from oddsift import Review
from oddsift.detectors import CATALOG, StreamingKMeans, as_detector, watch_progress

from . import peers
from .common import parser, print_table, seconds, suite

Lines = Iterator[tuple[object, ...]]
Ranker = Callable[[np.ndarray, int], np.ndarray]
"""Fits a table with a seed, and scores its rows; higher is odder."""


class Race(NamedTuple):
    """A peer, and the tables to meet it on: the sets within `rows`, then noise of `shapes`."""

    peer: Ranker
    rows: range = range(20_001)
    """Larger sets are cut to this; smaller ones are left out."""
    shapes: tuple[tuple[int, int], ...] = ((300, 5),)
    dtype: type = np.float64


NEIGHBOR_NOISE = (50_000, 2), (20_000, 8), (20_000, 20), (12_000, 100), (12_000, 400)
FOREST_NOISE = (300, 5), (60_000, 100), (200_000, 20)
RACES = {
    "iforest": Race(peers.coniferest, range(10**6), FOREST_NOISE, np.float32),
    "kmeans": Race(peers.sklearn_kmeans_elbow),
    "lof": Race(peers.sklearn_lof, range(10_001, 60_001), NEIGHBOR_NOISE),
    "loop": Race(peers.sklearn_loop),
    "knn": Race(peers.pyod_knn),
    "envelope": Race(peers.sklearn_envelope, range(5001)),
    "ocsvm": Race(peers.sklearn_ocsvm, range(2501)),
    "sgd-ocsvm": Race(peers.sklearn_sgd_ocsvm),
    "loda": Race(peers.pyod_loda),
    "hstrees": Race(peers.river_half_space_trees, range(2501)),
    # No peer has an RS-forest, so it meets its nearest relative.
    "rsforest": Race(peers.river_half_space_trees, range(2501)),
    "bagging": Race(peers.pyod_bagging, range(5001)),
    "hampel": Race(peers.numpy_hampel, range(3001)),
}


def noise(rows: int, columns: int) -> np.ndarray:
    """The worst case for a neighbour search: no structure to prune by."""
    return np.random.default_rng(0).standard_normal((rows, columns), dtype=np.float32)


def ours(name: str, X: np.ndarray, seed: int) -> np.ndarray:
    return CATALOG[name].load()(random_state=seed).fit(X).training_scores_


def best_time(work: Callable[[], object]) -> float:
    """Quick work is repeated, for a steadier figure."""
    first = seconds(work, 1)
    return min(first, seconds(work, min(15, 1 + int(0.1 / first)))) if first < 0.3 else first


def speed(arguments: Namespace) -> Lines:
    """Fit and score standardised tables"""
    yield "Detector", "Peer", "Set", "Rows", "Columns", "Ours, s", "Peer, s", "Ratio"
    for name in (name for name in arguments.detectors if name in RACES):
        race = RACES[name]
        sets = [(title, X) for title, X, _ in suite(arguments.data, race.rows[-1])]
        tables = [(title, X) for title, X in sets if len(X) in race.rows]
        rankers = partial(ours, name), race.peer
        for rank in rankers:
            rank(noise(400, 5).astype(race.dtype), 0)
        for title, X in tables + [("noise", noise(*shape)) for shape in race.shapes]:
            X = scale(X.astype(np.float64)).astype(race.dtype)
            mine, theirs = (best_time(partial(rank, X, 0)) for rank in rankers)
            yield name, race.peer.__name__, title, *X.shape, mine, theirs, theirs / mine


def adapter(arguments: Namespace) -> Lines:
    """A user's own estimator, alone and through the adapter, on 20,000 x 8 of noise"""
    from sklearn.ensemble import IsolationForest

    yield "Through the adapter, s", "Alone, s", "Ratio"
    X, forest = noise(20_000, 8), IsolationForest(random_state=0)
    mine = seconds(partial(as_detector(forest).fit, X), 5)
    theirs = seconds(lambda: forest.fit(X).score_samples(X), 5)
    yield mine, theirs, theirs / mine


def quality(arguments: Namespace) -> Lines:
    """ROC AUC on standardised sets of at most 2,500 rows, mean of the sets and three seeds"""
    yield "Detector", "Ours", "Peer"
    sets = [(scale(X.astype(np.float64)), y) for _, X, y in suite(arguments.data, 2500)]

    def mean_auc(rank: Ranker) -> float:
        return np.mean([roc_auc_score(y, rank(X, seed)) for X, y in sets for seed in range(3)])

    for name in arguments.detectors:
        theirs = mean_auc(RACES[name].peer) if name in RACES else ""
        yield name, mean_auc(partial(ours, name)), theirs


def stream(arguments: Namespace) -> Lines:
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


def rank_a_million(name: str) -> tuple[float, int, float]:
    X = noise(1_000_000, 20)
    Review(name).ingest(X[:3000])
    moments = [time.perf_counter()]
    with watch_progress(lambda *_: moments.append(time.perf_counter())):
        Review(name).ingest(X)
    moments.append(time.perf_counter())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
    return moments[-1] - moments[0], peak, float(np.diff(moments).max())


def million(arguments: Namespace) -> Lines:
    """1,000,000 x 20 of noise through Review, each in a process of its own"""
    yield "Detector", "Time, s", "Peak memory, MB", "Longest wait for Cancel, s"
    for name in arguments.detectors:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            yield name, *process.submit(rank_a_million, name).result()


def cold(arguments: Namespace) -> Lines:
    """The first fit in a new process, after its imports"""
    yield "Detector", "Compiling, s", "Cached, s"
    for name in arguments.detectors:
        code = f"""
import time, numpy as np
from oddsift.detectors import CATALOG
model = CATALOG[{name!r}].load()()
X = np.random.default_rng(0).standard_normal((1000, 12), dtype=np.float32)
start = time.perf_counter()
model.fit(X).oddness(X)
print(time.perf_counter() - start)"""
        with tempfile.TemporaryDirectory() as cache:
            env = os.environ | {"NUMBA_CACHE_DIR": cache}
            run = partial(subprocess.check_output, [sys.executable, "-c", code], env=env)
            yield name, float(run()), float(run())


def main() -> None:
    parts = {part.__name__: part for part in (speed, adapter, quality, stream, million, cold)}
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options.add_argument("--detectors", nargs="+", choices=CATALOG, default=list(CATALOG))
    arguments = options.parse_args()
    # Peers warn of singular covariances and repeated rows.
    warnings.simplefilter("ignore")
    for name in arguments.only:
        print(f"\n{parts[name].__doc__}\n")
        lines = parts[name](arguments)
        print_table([str(title) for title in next(lines)], lines)


if __name__ == "__main__":
    main()
