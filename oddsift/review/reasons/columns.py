"""What is typical of each column by itself."""

import numpy as np

from ...tables import Column
from .findings import BARS, Finding, Histogram, along, bars, figures, share, usually
from .tails import UNUSUAL, Sorted, surprise

_UNHEARD_OF = 2.0


class Numbers:
    """All number columns, from an (m, k) sample."""

    def __init__(self, names: tuple[str, ...], sample: np.ndarray) -> None:
        self.names, self.sorted = names, Sorted(sample)
        self._blank = (len(sample) - self.sorted.sizes + 0.5) / (len(sample) + 0.5)
        self._low, self.middle, self._high = map(self.sorted.quantile, (0.1, 0.5, 0.9))
        apart = np.abs(sample - self.middle)
        self.typical_rows = np.nan_to_num(apart, nan=np.inf).argmin(axis=0)
        """For each column, a row of the sample that has its median."""
        # A column that is nearly always the same has no spread between its quantiles.
        mean_apart = np.nan_to_num(apart, posinf=0).mean(axis=0).clip(1e-300)
        self.spread = np.where(self._high > self._low, (self._high - self._low) / 2.56, mean_apart)
        self._sample = sample
        self._orders: dict[int, np.ndarray] = {}
        self._histograms: dict[int, Histogram] = {}

    def row_at(self, at: int, share: float) -> int:
        """The row of the sample that has this quantile of a column."""
        if at not in self._orders:
            self._orders[at] = np.argsort(self._sample[:, at])
        return self._orders[at][int(share * (self.sorted.sizes[at] - 1))]

    def surprise(self, values: np.ndarray, written: np.ndarray) -> np.ndarray:
        """`values` are the numbers `written`, with NaN for a code that means "no reading"."""
        sizes = self.sorted.sizes
        as_far = sizes - np.maximum(self.sorted.below(values), self.sorted.above(values))
        found = surprise((2 * as_far + 1) / (sizes + 1), np.abs(values - self.middle) / self.spread)
        # Past either end of what the column holds, a value may well be impossible.
        found += _UNHEARD_OF * (as_far <= 1 + sizes // 1000)
        absent = _UNHEARD_OF * ~np.isnan(written) - np.log(self._blank)
        return np.where(np.isnan(values), absent, found)

    def finding(self, at: int, value: float, written: float) -> Finding:
        name = self.names[at]
        if at not in self._histograms:
            self._histograms[at] = Histogram(self.sorted.line(at))
        histogram = self._histograms[at]
        if np.isnan(value):
            if np.isnan(written):
                shown, verb, state = "no number", "has no number", "blank"
            else:
                shown, state = f"{written:.12g}", "missing"
                verb = f"is {shown}, a code for no reading"
            seen = 1 - self.sorted.sizes[at] / len(self._sample)
            typical = f"{state} in {share(seen)} of rows" if seen else "hardly ever so"
            return Finding(name, shown, typical, f"{name} {verb} ({typical})", histogram.shape, 0)
        low, high = float(self._low[at]), float(self._high[at])
        shown, *ends = figures(value, low, high)
        side = "high: " if value > high else "low: " if value < low else ""
        sentence = f"{name} is {side}{shown} ({usually(*ends)})"
        return Finding(
            name, shown, usually(*ends), sentence, histogram.shape, histogram.place(value)
        )


class Categories:
    """How common each value of one category column is."""

    def __init__(self, column: Column) -> None:
        self.name = column.name
        counts = np.bincount(column.codes + 1)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        names = ("", *column.categories)
        self._places = {names[code]: place for place, code in enumerate(order.tolist())}
        self._shares = np.append(counts[order], 0.5) / len(column.codes)
        # Among thousands of values each one is rare, and that is no news.
        self._baseline = -np.log(self._shares[np.cumsum(self._shares).searchsorted(0.5)])
        self._commonest = names[order[0]] or "blank"
        self.typical_row = int(np.argmax(column.codes + 1 == order[0]))
        self._shape = bars(counts[order][:BARS])

    def surprise(self, column: Column) -> np.ndarray:
        places = [self._places.get(value, -1) for value in (*column.categories, "")]
        return (-np.log(self._shares[places]) - self._baseline)[column.codes]

    def finding(self, column: Column, row: int) -> Finding:
        value = column.categories[column.codes[row]] if column.codes[row] >= 0 else ""
        place, count = self._places.get(value, -1), min(len(self._places), BARS)
        seen = f"in {share(self._shares[place])} of rows" if place >= 0 else "not seen before"
        value = value or "blank"
        rare = "rare: " if -np.log(self._shares[place]) > self._baseline + UNUSUAL else ""
        at = along(min(place, count - 1) % count + 0.5, count)
        typical = f"{seen}; most often {self._commonest}"
        return Finding(
            self.name, value, typical, f"{self.name} is {rare}{value} ({seen})", self._shape, at
        )
