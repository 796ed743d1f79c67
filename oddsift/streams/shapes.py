"""The classic two-column shapes, on which detectors visibly differ."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

SHAPES = {
    "blob": ("One blob", "A single cloud, which suits every detector."),
    "blobs": ("Two blobs", "Two clouds, which one ellipse cannot describe."),
    "densities": ("Unequal densities", "A tight cloud beside a loose one."),
    "moons": ("Moons", "Two curved bands with anomalies between them."),
    "noise": ("Noise", "No structure and no anomalies, yet each detector circles some rows."),
}
_ROWS, _ANOMALIES = 500, 50


def shape(name: str) -> "pd.DataFrame":
    """450 rows in the shape and 50 scattered around it, with their label. Noise has no label."""
    import numpy as np
    import pandas as pd
    from scipy.spatial import KDTree
    from sklearn.datasets import make_blobs, make_moons

    rng, normal = np.random.default_rng(0), _ROWS - _ANOMALIES
    if name == "noise":
        return pd.DataFrame(rng.uniform(-6, 6, (_ROWS, 2)).round(3), columns=["x1", "x2"])
    if name == "moons":
        X = 3.6 * (make_moons(normal, noise=0.05, random_state=0)[0] - [0.5, 0.25])
    else:
        spreads = {"blob": [1.0], "blobs": [0.6, 0.6], "densities": [1.3, 0.25]}[name]
        centres = [[0, 0]] if name == "blob" else [[2, 2], [-2.5, -2.5]]
        X = make_blobs(normal, centers=centres, cluster_std=spreads, random_state=0)[0]
    scattered = rng.uniform(-6, 6, (10 * _ANOMALIES, 2))
    # One that lands among the normal rows would be an anomaly in name only.
    scattered = scattered[KDTree(X).query(scattered)[0] > 0.5][:_ANOMALIES]
    table = pd.DataFrame(np.vstack([X, scattered]).round(3), columns=["x1", "x2"])
    table["label"] = ["normal"] * normal + ["anomaly"] * _ANOMALIES
    return table.sample(frac=1, random_state=0)
