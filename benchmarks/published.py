"""Anomalies found by AAD over each ensemble and by GLAD, beside the authors' figures.

python -m benchmarks.published DATA [--only finds mammography] [--seeds 3]
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from oddsift import Label, Review
from oddsift.learners.aad import AAD

from .common import parser, print_table, suite

Lines = Iterator[tuple[object, ...]]

# One run of the authors' code (ad_examples) on these sets, 100 labels: uniform weights, and AAD.
AUTHORS = {
    "annthyroid": (53, 91),
    "cardio": (55, 92),
    "letter": (11, 25),
    "mammography": (49, 86),
    "optdigits": (0, 27),
    "pendigits": (36, 89),
    "vowels": (13, 50),
    "waveform": (3, 4),
    "wilt": (0, 43),
    "yeast": (34, 54),
}
METHODS: dict[str, tuple[str, Any]] = {
    "No feedback": ("iforest", "none"),
    "Leaves": ("iforest", "aad"),
    "Nodes": ("iforest", AAD(forest_members="nodes")),
    "LODA": ("loda", "aad"),
    "HS-trees": ("hstrees", "aad"),
    "RS-forest": ("rsforest", "aad"),
    "Bagging": ("bagging", "aad"),
    "GLAD": ("loda", "glad"),
}


def answer(review: Review, truth: np.ndarray, labels: int) -> int:
    """Answer that many queries truthfully, and count the anomalies among them."""
    found = 0
    for _ in range(labels):
        for query in review.ask():
            review.tell({query: Label.ANOMALY if truth[query.row] else Label.NORMAL})
            found += int(truth[query.row])
    return found


def mean_finds(X: np.ndarray, y: np.ndarray, labels: int, seeds: int) -> Iterator[float]:
    for detector, learner in METHODS.values():
        counts = []
        for seed in range(seeds):
            review = Review(detector, learner, "top", random_state=seed)
            review.ingest(X)
            counts.append(answer(review, y, labels))
        yield float(np.mean(counts))


def finds(data: Path, seeds: int) -> Lines:
    """Anomalies found in 100 labels"""
    yield "Set", "Authors, no feedback", "Authors, leaves", *METHODS
    table = []
    for name, X, y in suite(data):
        if name in AUTHORS:
            table.append([*AUTHORS[name], *mean_finds(X, y, 100, seeds)])
            yield name, *table[-1]
    yield "Mean", *np.mean(table, axis=0)


def mammography(data: Path, seeds: int) -> Lines:
    """Anomalies found in 300 labels"""
    yield "Set", "Published, no feedback", "Published, leaves", *METHODS
    for name, X, y in suite(data):
        if name == "mammography":
            yield name, 76, 165, *mean_finds(X, y, 300, seeds)


def main() -> None:
    parts = {part.__name__: part for part in (finds, mammography)}
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options.add_argument("--seeds", type=int, default=3)
    arguments = options.parse_args()
    for name in arguments.only:
        print(f"\n{parts[name].__doc__}\n")
        lines = parts[name](arguments.data, arguments.seeds)
        print_table([str(title) for title in next(lines)], lines)


if __name__ == "__main__":
    main()
