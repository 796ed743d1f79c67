"""How well, and how fast, the default detector ranks without labels."""

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score

from oddsift import Review
from oddsift.detectors import Committee

from .common import parser, print_table, seconds, suite

SHAPES = (100_000, 20), (1_000_000, 20), (1000, 1000), (20_000, 1000)


def quality(X: np.ndarray, y: np.ndarray, seed: int) -> list[float]:
    forest = -IsolationForest(random_state=seed).fit(X).score_samples(X)
    ours = Review("auto", random_state=seed).ingest(X)
    return [f(y, s) for f in (roc_auc_score, average_precision_score) for s in (forest, ours)]


def timing(rows: int, columns: int) -> float:
    X = np.random.default_rng(0).standard_normal((rows, columns), dtype=np.float32)
    return seconds(lambda: Committee(random_state=0).fit(X), 2)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--only", choices=["quality", "time"])
    options.add_argument("--each", action="store_true", help="also print each set")
    args = options.parse_args()
    if args.only != "time":
        rows = {
            name: np.mean([quality(X, y, seed) for seed in range(args.seeds)], axis=0)
            for name, X, y in suite(args.data)
        }
        mean = {f"The suite, {args.seeds} seeds": np.mean(list(rows.values()), axis=0)}
        header = ["Sets", "Forest ROC AUC", "`auto` ROC AUC", "Forest AP", "`auto` AP"]
        shown = rows | mean if args.each else mean
        print_table(header, ([name, *(f"{x:.3f}" for x in row)] for name, row in shown.items()))
        print()
    if args.only != "quality":
        header = ["`auto`", *(f"{rows:,} × {columns:,}" for rows, columns in SHAPES)]
        print_table(header, [["Seconds to fit and score", *(timing(*shape) for shape in SHAPES)]])


if __name__ == "__main__":
    main()
