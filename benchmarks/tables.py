"""Reading and preparing tables: a large file, single rows, and what features cost in accuracy."""

import subprocess
import sys
import timeit
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from benchmarks.common import parser, print_table, suite
from oddsift.detectors import IsolationForest
from oddsift.tables import Preparation, as_table

# Each runs in a process of its own, which prints seconds, without imports, and its peak memory.
_PANDAS = "import pandas", "pandas.read_csv(path)"
_RANKED = (
    """
import numpy as np
from oddsift.detectors import IsolationForest
from oddsift.tables import Preparation, read_table
IsolationForest().fit(np.eye(300, dtype=np.float32))
""",
    """
table = read_table(path)
X = Preparation.fit(table).transform(table)
np.argsort(IsolationForest(random_state=0).fit(X).training_scores_)
""",
)
_FRAME = """
import re, sys, time
path = sys.argv[1]
{}
start = time.perf_counter()
{}
print(time.perf_counter() - start)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def _run(script: tuple[str, str], path: Path) -> tuple[float, float]:
    took, kib = subprocess.check_output(
        [sys.executable, "-c", _FRAME.format(*script), path]
    ).split()
    return float(took), int(kib) * 1024 / 1e9


def _columns(kind: str, n: int) -> list[pa.Array]:
    rng = np.random.default_rng(0)
    numbers = [rng.normal(size=n) for _ in range(20)]
    if kind == "17 digits":
        return [pa.array(values) for values in numbers]
    if kind == "4 decimals":
        return [pa.array(values.round(4)) for values in numbers]
    words = pa.array([f"shop {at}" for at in range(3000)])
    return [
        pa.array(np.arange(n)),
        pa.array(np.datetime64("2024-01-01T00:00:00") + np.arange(n)),
        *(words.take(rng.integers(count, size=n)) for count in (3, 10, 100, 3000)),
        *(pa.array(np.exp(v).round(2), mask=rng.random(n) < 0.01) for v in numbers[:7]),
        *(pa.array((100 * values).astype(int)) for values in numbers[7:14]),
    ]


def large_files(kinds: list[str]) -> Iterator[list[object]]:
    for kind in kinds:
        with TemporaryDirectory() as folder:
            path = Path(folder) / "large.csv"
            grid = pa.table(_columns(kind, 1_000_000), [f"c{at}" for at in range(20)])
            arrow_csv.write_csv(grid, path, arrow_csv.WriteOptions(quoting_style="none"))
            runs = [(_run(_PANDAS, path), _run(_RANKED, path)) for _ in range(3)]
            (theirs, _), (ours, memory) = (min(side) for side in zip(*runs, strict=True))
            yield [kind, round(path.stat().st_size / 1e6), theirs, ours, ours / theirs, memory]


def single_rows() -> Iterator[list[object]]:
    X = np.random.default_rng(0).normal(size=(300, 10))
    records = [{f"c{at}": value for at, value in enumerate(row)} for row in X.tolist()]
    mixed = [row | {"c0": "ab"[at % 2], "c1": "xyz"[at % 3]} for at, row in enumerate(records)]
    for kind, rows in {
        "array": X,
        "dict of numbers": records,
        "dict with two categories": mixed,
        "DataFrame with two categories": pd.DataFrame(mixed),
        "Arrow table with two categories": pa.Table.from_pylist(mixed),
    }.items():
        yield [kind, *_single_row(rows)]


def _single_row(rows: Any) -> tuple[float, float]:
    first, row = as_table(rows), rows[:1]
    preparation = Preparation.fit(first)
    made, both = (
        min(timeit.repeat(work, number=200, repeat=5)) / 200 * 1e6
        for work in (
            lambda: as_table(row, first),
            lambda: preparation.transform(as_table(row, first)),
        )
    )
    return made, both - made


def accuracy(data: Path) -> Iterator[list[object]]:
    def forest(X: np.ndarray, y: np.ndarray) -> float:
        fits = (IsolationForest(random_state=seed).fit(X) for seed in range(5))
        return float(np.mean([roc_auc_score(y, fit.training_scores_) for fit in fits]))

    def neighbours(X: np.ndarray, y: np.ndarray) -> float:
        return roc_auc_score(y, NearestNeighbors(n_neighbors=10).fit(X).kneighbors()[0][:, -1])

    rows = []
    for name, raw, y in suite(data):
        table = as_table(raw)
        X = Preparation.fit(table).transform(table)
        rows.append([forest(raw, y), forest(X, y), neighbours(scale(raw), y), neighbours(X, y)])
        yield [name, *(f"{auc:.3f}" for auc in rows[-1])]
    yield ["mean", *(f"{auc:.4f}" for auc in np.mean(rows, axis=0))]


def main() -> None:
    files = ["4 decimals", "17 digits", "mixed"]
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=[*files, "rows", "accuracy"])
    given = options.parse_args()
    wanted = given.only or [*files, "rows", "accuracy"]
    if kinds := [kind for kind in files if kind in wanted]:
        header = ["1,000,000 × 20", "MB", "read_csv, s", "to ranked, s", "ratio", "peak GB"]
        print_table(header, large_files(kinds))
    if "rows" in wanted:
        print_table(["One row of 10", "as_table, µs", "transform, µs"], single_rows())
    if "accuracy" in wanted:
        header = ["ROC AUC", "forest, raw", "forest, features", "kNN, z-scores", "kNN, features"]
        print_table(header, accuracy(given.data))


if __name__ == "__main__":
    main()
