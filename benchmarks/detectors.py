"""Time the detectors beside their peers, and on a million rows.

To race another detector, add a line to RACES. `scaling` covers the whole catalog.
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
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from oddsift import Review
from oddsift.detectors import CATALOG, as_detector, watch_progress

from . import peers
from .common import parser, print_table, seconds, suite

Lines = Iterator[tuple[object, ...]]
Ranker = Callable[[np.ndarray, int], np.ndarray]
"""Fits a table with a seed, and scores its rows; higher is odder."""


class Race(NamedTuple):
    detector: str
    peer: Ranker
    rows: range | None = range(20_001)
    """The labelled sets to run: larger ones are cut to this, and smaller ones left out."""
    shapes: tuple[tuple[int, int], ...] = ()
    """Or else, tables of noise."""
    dtype: type = np.float64

    def __str__(self) -> str:
        if self.rows is None:
            return "Noise: " + ", ".join(f"{rows:,} × {columns}" for rows, columns in self.shapes)
        sets = f"Sets from {self.rows.start:,} rows" if self.rows.start else "The suite"
        return f"{sets}, cut to {self.rows[-1]:,}" if self.rows.stop < ALL else sets


class Result(NamedTuple):
    table: str
    seconds: float
    roc_auc: float | None


ALL = 10**6
NEIGHBOR_NOISE = (50_000, 2), (20_000, 8), (20_000, 20), (12_000, 100), (12_000, 400)
RACES = [
    Race("iforest", peers.coniferest, range(50_000, ALL), dtype=np.float32),
    Race("iforest", peers.coniferest, None, ((60_000, 100), (200_000, 20)), np.float32),
    Race("iforest", peers.coniferest, dtype=np.float32),
    Race("lof", peers.sklearn_lof, range(10_000, 60_001)),
    Race("lof", peers.sklearn_lof, None, NEIGHBOR_NOISE),
    Race("loop", peers.sklearn_loop),
    Race("knn", peers.pyod_knn),
    Race("kmeans", peers.sklearn_kmeans_elbow),
    Race("envelope", peers.sklearn_envelope, range(2501)),
    Race("ocsvm", peers.sklearn_ocsvm, range(2501)),
    Race("sgd-ocsvm", peers.sklearn_sgd_ocsvm),
    Race("loda", peers.pyod_loda),
    Race("hstrees", peers.river_half_space_trees, range(2501)),
    # No peer has an RS-forest, so it meets its nearest relative.
    Race("rsforest", peers.river_half_space_trees, range(2501)),
    Race("bagging", peers.pyod_bagging, range(2501)),
    Race("hampel", peers.numpy_hampel, range(2501)),
]


def noise(rows: int, columns: int) -> np.ndarray:
    """The worst case for a neighbour search: no structure to prune by."""
    return np.random.default_rng(0).standard_normal((rows, columns), dtype=np.float32)


def ours(name: str, X: np.ndarray, seed: int) -> np.ndarray:
    return CATALOG[name].load()(random_state=seed).fit(X).training_scores_


@cache
def run(rank: Ranker, data: Path, rows: range | None, shapes: tuple, dtype: type) -> list[Result]:
    rank(noise(400, 5).astype(dtype), 0)
    sets = [each for each in suite(data, rows[-1]) if len(each[1]) in rows] if rows else []
    results = []
    for title, X, y in sets + [(f"{shape}", noise(*shape), None) for shape in shapes]:
        X = scale(X.astype(np.float64)).astype(dtype)
        start = time.perf_counter()
        scores = rank(X, 0)
        best = time.perf_counter() - start
        if best < 0.3:
            best = min(best, seconds(partial(rank, X, 0), min(15, 1 + int(0.1 / best))))
        results.append(Result(title, best, None if y is None else roc_auc_score(y, scores)))
    return results


def races(arguments: Namespace) -> Lines:
    """Fit and score standardised tables, warm: the peer's time over ours, and mean ROC AUC"""
    yield "Detector", "Peer", "Tables", "Lowest", "Median", "Highest", "ROC AUC", "The peer's"
    # Only a table this large reaches every kernel of the neighbour search.
    ours("lof", noise(6000, 20), 0)
    for race in (race for race in RACES if race.detector in arguments.detectors):
        both = [
            run(rank, arguments.data, race.rows, race.shapes, race.dtype)
            for rank in (partial(ours, race.detector), race.peer)
        ]
        names, ratios = (f"`{race.detector}`", race.peer.__doc__), []
        for mine, theirs in zip(*both, strict=True):
            ratios.append(theirs.seconds / mine.seconds)
            if arguments.each:
                print(
                    f"{mine.table}: {mine.seconds:.4f} s, {theirs.seconds:.4f} s, {ratios[-1]:.1f}"
                )
        areas = [np.mean([each.roc_auc for each in side]) if race.rows else "" for side in both]
        yield *names, race, *np.quantile(ratios, [0, 0.5, 1]), *areas


def adapter(arguments: Namespace) -> Lines:
    """scikit-learn's forest as a user's own estimator, on 20,000 × 8 of noise"""
    yield "Alone, s", "Through the adapter, s", "Ratio"
    X, forest = noise(20_000, 8), IsolationForest(random_state=0)
    theirs = seconds(lambda: forest.fit(X).score_samples(X), 5)
    mine = seconds(partial(as_detector(forest).fit, X), 5)
    yield theirs, mine, theirs / mine


def rank_a_million(name: str) -> tuple[float, ...]:
    X = noise(1_000_000, 20)
    Review(name).ingest(X[:6000])
    tenth = seconds(lambda: Review(name).ingest(X[:100_000]), 1)
    moments = [time.perf_counter()]
    with watch_progress(lambda *_: moments.append(time.perf_counter())):
        Review(name).ingest(X)
    moments.append(time.perf_counter())
    X = X[np.minimum(np.random.default_rng(0).zipf(1.3, len(X)), 500)]
    repeated = seconds(lambda: Review(name).ingest(X), 1)
    whole, peak = moments[-1] - moments[0], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return tenth, whole, whole / tenth, repeated, peak / 1e6, float(np.diff(moments).max())


def scaling(arguments: Namespace) -> Lines:
    """Seconds for `Review.ingest` on 20 columns of noise, and on a million rows of 500 kinds"""
    yield "Detector", "100,000", "1,000,000", "Growth", "Repeated", "Peak GB", "Wait for Cancel"
    # Each has a process of its own, for its peak memory. They share one round of imports.
    context = get_context("forkserver")
    context.set_forkserver_preload(
        ["oddsift.review", "oddsift.detectors.registry", "benchmarks.peers"]
    )
    for name in arguments.detectors:
        with ProcessPoolExecutor(1, context) as process:
            yield f"`{name}`", *process.submit(rank_a_million, name).result()


FIRST_ANSWER = """
import numpy, oddsift
review = oddsift.Review()
review.ingest(numpy.random.default_rng(0).normal(size=(6000, 20)))
review.tell({review.ask()[0]: "normal"})
review.ask()
"""


def compiling(arguments: Namespace) -> Lines:
    """Seconds for a new Python process to rank 6,000 × 20 and learn one answer"""
    yield "On the first run, compiling", "Later"
    with tempfile.TemporaryDirectory() as kernels:
        command, env = (
            [sys.executable, "-c", FIRST_ANSWER],
            os.environ | {"NUMBA_CACHE_DIR": kernels},
        )
        yield tuple(seconds(partial(subprocess.check_call, command, env=env), 1) for _ in range(2))


def main() -> None:
    parts = {part.__name__: part for part in (races, adapter, scaling, compiling)}
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options.add_argument("--detectors", nargs="+", choices=CATALOG, default=list(CATALOG))
    options.add_argument("--each", action="store_true", help="also print each table of a race")
    arguments = options.parse_args()
    # Peers warn of singular covariances and repeated rows.
    warnings.simplefilter("ignore")
    for name in arguments.only:
        print(f"\n{parts[name].__doc__}\n")
        lines = parts[name](arguments)
        print_table([str(title) for title in next(lines)], lines)


if __name__ == "__main__":
    main()
