"""How often the reasons name a cause that was planted in real rows."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata, spearmanr

from oddsift import Review

from .common import parser, print_table, suite

PLANTED, ROUNDS = 4, 10


def named(X: object, rows: np.ndarray, detector: str | None) -> list[list[set[int]]]:
    """The columns that each finding of each row names."""
    review = Review(detector)
    review.ingest(X)
    table = review.held.table
    return [
        [{table.names.index(name) for name in (f.column, *f.partners)} for f in findings]
        for findings in review.explainer.explain(table.take(rows))
    ]


def single_column(X: np.ndarray, rng: np.random.Generator, detector: str | None) -> float:
    """One value moves six standard deviations from the mean; is its column named first?"""
    X, rows = X.astype(float), rng.choice(len(X), PLANTED, replace=False)
    columns = rng.choice(np.flatnonzero(X.std(axis=0)), PLANTED)
    X[rows, columns] = (X.mean(axis=0) + X.std(axis=0) * rng.choice([-6, 6]))[columns]
    found = named(X, rows, detector)
    return np.mean([{column} == row[0] for column, row in zip(columns, found, strict=True)])


def broken_correlation(X: np.ndarray, rng: np.random.Generator, detector: str | None) -> float:
    """Two columns that move together get ordinary values that do not; are both named?"""
    varied = np.flatnonzero(X.std(axis=0))
    strength = np.triu(spearmanr(X[:, varied]).statistic, 1)
    pairs = np.argwhere(np.abs(strength) >= 0.8)
    if len(pairs) == 0:
        return np.nan
    X, rows = X.astype(float), rng.choice(len(X), PLANTED, replace=False)
    pairs = rng.choice(pairs, PLANTED)
    for row, (a, b) in zip(rows, pairs, strict=True):
        X[row, varied[a]] = np.quantile(X[:, varied[a]], 0.92)
        X[row, varied[b]] = np.quantile(X[:, varied[b]], 0.08 if strength[a, b] > 0 else 0.92)
    found = named(X, rows, detector)
    return np.mean([{*p} <= set().union(*row) for p, row in zip(varied[pairs], found, strict=True)])


def wrong_category(X: np.ndarray, rng: np.random.Generator, detector: str | None) -> float:
    """A category that follows a column gets a common value that does not fit; are both named?"""
    column = rng.choice(np.flatnonzero(np.ptp(np.quantile(X, [0.3, 0.7], axis=0), axis=0)))
    shares = rankdata(X[:, column]) / len(X)
    grades = np.array(["low", "middle", "high"])[np.digitize(shares, [0.35, 0.65])]
    rows = rng.choice(np.flatnonzero(shares <= np.quantile(shares, 0.25)), PLANTED, replace=False)
    grades[rows] = "high"
    table = {f"x{at}": values for at, values in enumerate(X.T)} | {"grade": grades}
    found = named(table, rows, detector)
    return np.mean([{column, X.shape[1]} <= set().union(*row) for row in found])


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--detector")
    chosen = options.parse_args()

    def results() -> Iterator[tuple[object, ...]]:
        shares = []
        for name, X, y in suite(chosen.data, 5000):
            rng = np.random.default_rng(0)
            tests = (single_column, broken_correlation, wrong_category)
            rounds = [[test(X[~y], rng, chosen.detector) for test in tests] for _ in range(ROUNDS)]
            shares.append(np.mean(rounds, axis=0).tolist())
            yield name, *shares[-1]
        yield "mean", *np.nanmean(shares, axis=0).tolist()

    print_table(
        ["Set", "Planted column first", "Both columns named", "Category and column named"],
        results(),
    )


if __name__ == "__main__":
    main()
