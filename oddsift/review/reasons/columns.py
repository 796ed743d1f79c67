"""What is typical of each column by itself."""

import math

import numpy as np

from ...tables import Column
from .findings import BARS, Finding, Histogram, bars, figures, place_among, share, usually
from .gaps import Gaps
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
        self.gaps = Gaps(self.sorted)
        self._count = len(sample)
        self._histograms: dict[int, Histogram] = {}

    def surprise(self, values: np.ndarray, written: np.ndarray) -> np.ndarray:
        """`values` are the numbers `written`, with NaN for a code that means "no reading"."""
        sizes = self.sorted.sizes
        as_far = sizes - np.maximum(self.sorted.below(values), self.sorted.above(values))
        found = surprise((2 * as_far + 1) / (sizes + 1), np.abs(values - self.middle) / self.spread)
        # Past either end of what the column holds, a value may well be impossible.
        found += _UNHEARD_OF * (as_far <= 1 + sizes // 1000)
        absent = _UNHEARD_OF * ~np.isnan(written) - np.log(self._blank)
        return np.where(np.isnan(values), absent, found)

    def finding(self, at: int, value: float, written: float, in_gap: bool) -> Finding:
        name = self.names[at]
        if at not in self._histograms:
            self._histograms[at] = Histogram(self.sorted.lines[at])
        histogram = self._histograms[at]
        if math.isnan(value):
            if math.isnan(written):
                shown, verb, state = "no number", "has no number", "blank"
            else:
                shown, state = f"{written:.12g}", "missing"
                verb = f"is {shown}, a code for no reading"
            seen = 1 - self.sorted.sizes[at] / self._count
            typical = f"{state} in {share(seen)} of rows" if seen else "hardly ever so"
            return Finding(name, shown, typical, f"{name} {verb} ({typical})", histogram.shape, 0)
        if in_gap:
            shown, low, high = figures(value, *self.gaps.ends(at, value))
            side, typical = "in a gap: ", f"seldom between {low} and {high}"
        else:
            least, most = float(self._low[at]), float(self._high[at])
            shown, low, high = figures(value, least, most)
            side = "high: " if value > most else "low: " if value < least else ""
            typical = usually(low, high)
        sentence = f"{name} is {side}{shown} ({typical})"
        return Finding(name, shown, typical, sentence, histogram.shape, histogram.place(value))


class Categories:
    """How common each value of one category column is. A value's place is 0 for the commonest."""

    def __init__(self, column: Column) -> None:
        self.name, self._codes = column.name, column.codes
        counts = np.bincount(column.codes + 1)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        written = ("", *column.categories)
        self._places = {written[code]: place for place, code in enumerate(order.tolist())}
        self._places_of_codes = self._look_up(column)
        self.values = [value or "blank" for value in self._places]
        self._shares = np.append(counts[order], 0.5) / len(column.codes)
        self.entropy = float(-self._shares[:-1] @ np.log(self._shares[:-1]))
        # Among thousands of values each one is rare, and that is no news.
        self._baseline = -np.log(self._shares[np.cumsum(self._shares).searchsorted(0.5)])
        rows = np.empty(len(counts), np.intp)
        rows[column.codes + 1] = np.arange(len(column.codes))
        self.typical_rows = rows[order]
        """For each place, a row that has its value."""
        self._shape = bars(counts[order][:BARS])

    def _look_up(self, column: Column) -> np.ndarray:
        return np.array([self._places.get(value, -1) for value in (*column.categories, "")])

    def places(self, column: Column) -> np.ndarray:
        """The place of each row's value; -1 for one not seen before."""
        return self._look_up(column)[column.codes]

    def known_places(self, rows: np.ndarray) -> np.ndarray:
        """The places in these rows of the column that was learnt from."""
        return self._places_of_codes[self._codes[rows]]

    def surprise(self, places: np.ndarray) -> np.ndarray:
        return -np.log(self._shares[places]) - self._baseline

    def finding(self, column: Column, row: int, place: int) -> Finding:
        if place >= 0:
            value, seen = self.values[place], f"in {share(self._shares[place])} of rows"
        else:
            code, seen = column.codes[row], "not seen before"
            value = column.categories[code] if code >= 0 else "blank"
        rare = "rare: " if -np.log(self._shares[place]) > self._baseline + UNUSUAL else ""
        typical, at = f"{seen}; most often {self.values[0]}", place_among(place, len(self.values))
        return Finding(
            self.name, value, typical, f"{self.name} is {rare}{value} ({seen})", self._shape, at
        )
