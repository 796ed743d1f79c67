"""The fastest peer of each feature that has one. Peers get the number columns alone."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from ..common import seconds
from ..costs import run_python
from ..learning import Peer, asked
from ..peers import coniferest
from ..plain import plain_loop
from ..streams import cut_forest
from .cases import NARROW_MILLION, NO_MILLION, NOT_WIDEST, SMALLEST, Case, Reach

# What someone would write without oddsift. It gives no reasons.
_PLAIN_SCRIPT = """
import sys, pandas as pd
from sklearn.ensemble import IsolationForest
table = pd.read_csv(sys.argv[1])
X = table.select_dtypes("number").fillna(0)
table["score"] = -IsolationForest(random_state=0, n_jobs=-1).fit(X).score_samples(X)
table["rank"] = table["score"].rank(ascending=False, method="min")
table.to_csv(sys.stdout, index=False)
"""
_STREAMED_ROWS = 2000


def _numbers(table: pd.DataFrame) -> np.ndarray:
    return np.ascontiguousarray(table.select_dtypes("number").fillna(0), np.float64)


def times(case: Case) -> dict[tuple[str, str], float]:
    """Seconds, by the name of our feature and the name of its peer."""
    found: dict[tuple[str, str], float] = {}
    if not case.within(NOT_WIDEST):
        return found
    warnings.simplefilter("ignore")
    table, out = pd.read_csv(case.table), case.folder / "peer.xlsx"
    X, odd = _numbers(table), (table["label"] == "anomaly").to_numpy()
    grid = pa.table(table.assign(score=np.random.default_rng(0).random(len(X))))

    def timed(
        ours: str, peer: str, reach: Reach, work: Callable[[], object], scale: float = 1
    ) -> None:
        if case.within(reach):
            found[ours, peer] = scale * seconds(work, 1)

    # Their first calls load libraries, as ours did in the warm-up.
    coniferest(X[:300, :5], 0), asked(Peer(X[:300, :5], 0), odd, 1)
    timed(
        "`score --detector iforest`",
        "a pandas and scikit-learn script",
        NARROW_MILLION._replace(wide=1000),
        lambda: run_python("-c", _PLAIN_SCRIPT, case.table),
    )
    timed(
        "Read and rank, `iforest`",
        "pandas and coniferest",
        NOT_WIDEST,
        lambda: coniferest(_numbers(pd.read_csv(case.table)), 0),
    )
    forest = Peer(X, 0)
    timed("An answer", "AADForest", NO_MILLION, lambda: asked(forest, odd, 2), 1 / 2)
    timed("Simulate", "AADForest, unmeasured", SMALLEST, lambda: asked(Peer(X, 0), odd, 50))
    bare = "without reasons"
    timed("Export CSV", f"Arrow, {bare}", NOT_WIDEST, lambda: pyarrow.csv.write_csv(grid, out))
    timed("Export Parquet", f"Arrow, {bare}", NOT_WIDEST, lambda: pa.parquet.write_table(grid, out))
    timed("Export Excel", f"pandas, {bare}", SMALLEST._replace(wide=0), lambda: table.to_excel(out))
    # Its time for a row does not depend on how many came before.
    first = X[:_STREAMED_ROWS]
    timed("Stream", "Random Cut Forest", NOT_WIDEST, lambda: cut_forest(first), len(X) / len(first))
    timed(
        "Compare",
        "scikit-learn, one seed to our three",
        SMALLEST._replace(wide=0),
        lambda: plain_loop(X, odd),
    )
    return found
