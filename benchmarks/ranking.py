"""How well, and how fast, the default detector ranks without labels."""

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score

from oddsift import Review
from oddsift.detectors import Committee

from .common import parser, print_table, seconds, suite


def quality(X: np.ndarray, y: np.ndarray, seed: int) -> list[float]:
    forest = -IsolationForest(random_state=seed).fit(X).score_samples(X)
    ours = Review("auto", random_state=seed).ingest(X)
    return [f(y, s) for f in (roc_auc_score, average_precision_score) for s in (forest, ours)]


def timing(rows: int, columns: int) -> tuple[str, float]:
    X = np.random.default_rng(0).standard_normal((rows, columns), dtype=np.float32)
    return f"{rows:,} x {columns}", seconds(lambda: Committee(random_state=0).fit(X), 2)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--only", choices=["quality", "time"])
    args = options.parse_args()
    if args.only != "time":
        rows = {
            name: np.mean([quality(X, y, seed) for seed in range(args.seeds)], axis=0)
            for name, X, y in suite(args.data)
        }
        rows["Mean"] = np.mean(list(rows.values()), axis=0)
        header = ["Set", "Forest ROC AUC", "auto ROC AUC", "Forest AP", "auto AP"]
        print_table(header, ([name, *row] for name, row in rows.items()))
    if args.only != "quality":
        shapes = [(2048, 10), (100_000, 20), (100_000, 100), (1_000_000, 20)]
        print_table(["Table", "Seconds to fit and score"], (timing(*shape) for shape in shapes))


if __name__ == "__main__":
    main()
