"""Made-up anomalies and drift, so that a detector can be measured on data without labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from oddsift.detectors import StreamingKMeans

from ..errors import InputError
from ..tables import Role, Schema, Table, wording
from ..tables.column import Field
from ..tables.grids import unique_names
from .choices import KINDS

NORMAL = "normal"
TRUTH_COLUMN = "injected"
DRIFT_PERIOD = 5000

_REFERENCE_ROWS = 1000
_BURST_ROWS = 8
_TRIES = (1, 3, 12, 48, 192)


class Injector:
    """Draws anomalies that are odd beside the rows `X`, shape (n, d), in which NaN is a blank.

    Each draw starts from a cluster chosen uniformly, so that small clusters get their share.

    - local: the cluster's Gaussian with five times its covariance.
    - global: uniform over the columns' ranges, widened by a tenth.
    - dependency: each column from another row.
    - spike: a row with one column moved six standard deviations.
    - burst: eight consecutive rows around one global draw.

    A draw is rejected if it is as near to a row of `X` as 99% of those rows are to each other.
    """

    def __init__(self, X: np.ndarray, seed: int = 0) -> None:
        if X.ndim != 2 or len(X) < 20 or not X.shape[1]:
            raise InputError("Injecting anomalies needs at least 20 rows and a column of numbers.")
        rng = np.random.default_rng(seed)
        sample = X[rng.choice(len(X), min(len(X), _REFERENCE_ROWS), replace=False)].astype(float)
        known = np.ma.masked_where(~(np.abs(sample) < 1e150), sample)
        self._centre = known.mean(axis=0).filled(0)
        self.spread: np.ndarray = known.std(axis=0).filled(0)
        if not self.spread.any():
            raise InputError("Anomalies cannot be injected: no column of numbers varies.")
        self._rows = (known.filled(self._centre) - self._centre) / np.where(
            self.spread > 0, self.spread, 1
        )
        labels = StreamingKMeans(max_clusters=8, random_state=seed).fit(self._rows).labels_
        # A handful of real outliers may form a cluster, and is no place to start from.
        large = np.flatnonzero(np.bincount(labels) >= 0.05 * len(labels))
        self._clusters = [self._rows[labels == cluster] for cluster in large]
        self._reach = np.quantile(np.partition(self._squares(self._rows), 1)[:, 1], 0.99)

    def inject(
        self, X: np.ndarray, share: float, kinds: Sequence[str], rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """A float64 copy of `X` with about `share` of its rows replaced, and each row's kind."""
        if not 0 <= share <= 0.5:
            raise InputError(f"The share of anomalies is from 0 to 0.5, not {share!r}.")
        if not kinds or set(kinds) - set(KINDS):
            raise InputError(f"Choose the kinds of anomaly from: {', '.join(KINDS)}.")
        changed, truth = np.array(X, float), np.full(len(X), NORMAL, object)
        # Bursts come first, so that they overwrite no other anomaly.
        for kind in sorted(set(kinds)):
            length = _BURST_ROWS if kind == "burst" else 1
            chance = share / len(set(kinds)) / length
            starts = np.flatnonzero((rng.random(len(X)) < chance) & (truth == NORMAL))
            points, found = self._odd_points(kind, len(starts), rng)
            rows = (starts[found, None] + np.arange(length)).ravel()
            points = np.repeat(points[found], length, axis=0)
            if kind == "burst":
                points += rng.normal(0, 0.02, points.shape)
            inside = rows < len(X)
            changed[rows[inside]] = points[inside] * self.spread + self._centre
            truth[rows[inside]] = kind
        return changed, truth

    def _squares(self, points: np.ndarray) -> np.ndarray:
        a, b = points.astype(np.float32), self._rows.astype(np.float32)
        return (a * a).sum(axis=1)[:, None] - 2 * a @ b.T + (b * b).sum(axis=1)

    def _odd_points(
        self, kind: str, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """`count` draws, and which of them passed. Independent columns allow few dependencies."""
        points, found = np.empty((count, len(self.spread))), np.zeros(count, bool)
        homes = rng.integers(len(self._clusters), size=count)
        for home, cluster in enumerate(self._clusters):
            for tries in _TRIES:
                wanted = np.flatnonzero((homes == home) & ~found)
                for start in range(0, len(wanted), step := 2048 // tries):
                    places = wanted[start : start + step]
                    drawn = self._draw(kind, cluster, len(places) * tries, rng)
                    odd = drawn[self._squares(drawn).min(axis=1) > self._reach + 1e-3]
                    places = places[: len(odd)]
                    points[places], found[places] = odd[: len(places)], True
        return points, found

    def _draw(
        self, kind: str, cluster: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        width = cluster.shape[1]
        if kind == "local":
            # A Gaussian mix of the residuals has their covariance, however many columns there are.
            middle, members = cluster.mean(axis=0), cluster[:200]
            mix = rng.normal(0, np.sqrt(5 / len(members)), (count, len(members)))
            return middle + mix @ (members - middle)
        if kind == "dependency":
            return self._rows[rng.integers(len(self._rows), size=(count, width)), np.arange(width)]
        if kind == "spike":
            points = cluster[rng.integers(len(cluster), size=count)]
            columns = rng.choice(np.flatnonzero(self.spread), count)
            points[np.arange(count), columns] += rng.choice([-6, 6], count)
            return points
        low, high = self._rows.min(axis=0), self._rows.max(axis=0)
        return low + (high - low) * rng.uniform(-0.05, 1.05, (count, width))


def inject(
    X: np.ndarray, share: float = 0.02, kinds: Sequence[str] = KINDS, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Replace about `share` of the rows of `X`, shape (n, d), with anomalies; see `Injector`.

    Returns the new float64 matrix and each row's kind, which is `NORMAL` for a row left alone.
    """
    return Injector(X, seed).inject(X, share, kinds, np.random.default_rng(seed))


def inject_table(
    table: Table, share: float = 0.02, kinds: Sequence[str] = KINDS, seed: int = 0
) -> Table:
    """`inject` into the number columns. Each row's kind is added, as the known label."""
    return with_truth(table, *inject(table.numbers, share, kinds, seed))


def with_truth(table: Table, numbers: np.ndarray, truth: np.ndarray) -> Table:
    """`table` with other `numbers`, and `truth` as its known label. Known anomalies stay so."""
    if table.truth is not None:
        truth = np.where(table.truth & (truth == NORMAL), "known", truth)
    grid = table.to_arrow()
    for at, name in enumerate(table.schema.number_names):
        cells = pa.array(numbers[:, at], from_pandas=True)
        grid = grid.set_column(table.schema.positions[name], name, cells)
    name = unique_names([*table.names, TRUTH_COLUMN])[-1]
    grid = grid.append_column(name, pa.array(truth, pa.string()))
    meaning = f"In {wording.quoted(name)}, every value but {wording.quoted(NORMAL)} means anomaly."
    label = Field(name, Role.LABEL, normal=frozenset({NORMAL}), meaning=meaning)
    fields = [
        replace(field, role=Role.IGNORE) if field.role is Role.LABEL else field
        for field in table.schema.fields
    ]
    return Table(Schema((*fields, label)), grid, numbers, table.notes)


def drift(rows: np.ndarray, width: int, seed: int, *, gradual: bool) -> np.ndarray:
    """How far the rows with these ids have drifted, in standard deviations: (n, width).

    Every `DRIFT_PERIOD` rows, about half of the columns move to a new level, at once or on the way.
    """

    def level(period: int) -> np.ndarray:
        rng = np.random.default_rng([seed, period, 1])
        moved = rng.permutation(width) < (width + 1) // 2
        return moved * rng.choice([-1, 1], width) * rng.uniform(1.5, 3, width) * (period > 0)

    periods, part = np.divmod(rows, DRIFT_PERIOD)
    levels = np.array([level(period) for period in range(periods[0], periods[-1] + 2)])
    before, after = levels[periods - periods[0]], levels[periods - periods[0] + 1]
    return before + (after - before) * (part / DRIFT_PERIOD)[:, None] if gradual else before


def synthetic(count: int, seed: int, block: int = 0, width: int = 8) -> np.ndarray:
    """Rows of three Gaussian clusters with correlated columns. A seed fixes the clusters."""
    shape, rng = np.random.default_rng(seed), np.random.default_rng([seed, block, 2])
    centres, mixing = shape.normal(50, 9, (3, width)), shape.normal(0, 1.6, (3, width))
    homes = rng.choice(3, count, p=[0.5, 0.3, 0.2])
    return centres[homes] + rng.normal(size=(count, 3)) @ mixing + rng.normal(size=(count, width))
