"""Generated tables of four shapes, for timing. Nothing in the product is tuned on them."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

SHAPES = ("narrow", "wide", "mixed", "repeated")


def write_table(folder: Path, shape: str, rows: int, *, labelled: bool = False) -> Path:
    """Narrow has 20 numbers, wide 1,000; mixed adds IDs, times, blanks and categories to 12.

    If `labelled`, one row in fifty has three numbers moved, and the column `label` says which.
    """
    rng = np.random.default_rng(0)
    width = {"wide": 1000, "mixed": 12}.get(shape, 20)
    X = rng.normal(0, 2, (5, width)).astype("f4")[rng.integers(5, size=rows)]
    X += rng.standard_normal((rows, width), "f4")
    odd = (np.arange(rows) % 50 == 25) & labelled
    X[odd, 1:4] += 4
    if shape == "repeated":
        drawn = np.minimum(rng.zipf(1.3, rows), min(500, rows)) - 1
        X, odd = X[drawn], odd[drawn]
    columns = {f"sensor_{at}": values.astype(float).round(3) for at, values in enumerate(X.T)}
    if shape == "mixed":
        columns["sensor_0"] = pa.array(np.exp(X[:, 0]).round(2), mask=rng.random(rows) < 0.05)
        columns["payment_id"] = rng.permutation(rows) + 10**9
        columns["time"] = np.datetime64("2026-01-01T00:00:00") + np.arange(rows) * 7
        for name, kinds in {"channel": 4, "country": 60, "shop": 5000}.items():
            names = pa.array([f"{name} {kind}" for kind in range(kinds)])
            columns[name] = names.take(np.minimum(rng.zipf(1.5, rows), kinds) - 1)
    if labelled:
        columns["label"] = pa.array(["normal", "anomaly"]).take(odd.astype(int))
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.table(columns), path := folder / f"{shape}-{rows}.csv", options)
    return path
