"""An original column as an axis of the map, or as its colours."""

import numpy as np

from ..review.projection import EDGE, squeezed
from ..review.reasons import figure
from ..tables import Column, Role

SHADES = 16
_KINDS = 12
_SAMPLE = 50_000


def _commonest(column: Column, count: int) -> list[str]:
    sizes = np.bincount(column.codes + 1, minlength=1)[1:]
    return [column.categories[code] for code in np.argsort(-sizes, kind="stable")[:count].tolist()]


class Axis:
    """The scale of one column. The bulk of its values lies from -1 to 1, and blanks at the edge."""

    def __init__(self, column: Column) -> None:
        self.name, self._dated = column.name, column.field.dated
        named = column.role in (Role.CATEGORY, Role.LABEL)
        sample = np.empty(0) if named else column.numbers[:: len(column.numbers) // _SAMPLE + 1]
        self._sample = np.sort(sample[~np.isnan(sample)])
        wordy = column.role is not Role.NUMBER and 2 * len(self._sample) < len(sample)
        self.kinds: list[str] | None = None
        """The commonest values, if the column is not one of numbers or dates."""
        if wordy or len(self._sample) == 0:
            self.kinds = _commonest(column, _KINDS)
            return
        least, low, high, most = np.quantile(self._sample, [0, 0.01, 0.99, 1], method="nearest")
        room = (high - low) / 4
        low, high = (max(least, low - room), min(most, high + room)) if room else (least, most)
        self._middle, self._reach = low / 2 + high / 2, high / 2 - low / 2 or 1.0

    def codes(self, column: Column) -> np.ndarray:
        """Each row's place in `kinds`; one past the end for any other value."""
        places = {value: at for at, value in enumerate(self.kinds or ())}
        others = len(places)
        return np.array([*(places.get(v, others) for v in column.categories), others])[column.codes]

    def scaled(self, values: np.ndarray) -> np.ndarray:
        units = np.clip((values - self._middle) / self._reach, -1e9, 1e9)
        return np.nan_to_num(squeezed(units), nan=-EDGE)

    def place(self, column: Column, ids: np.ndarray, salt: float) -> np.ndarray:
        """Rows of one category are spread over its band by their ids, and by `salt`."""
        if self.kinds is None:
            return self.scaled(column.parsed)
        spread = 0.15 + 0.7 * (ids * salt % 1)
        return 2 * (self.codes(column) + spread) / (len(self.kinds) + 1) - 1

    def ticks(self, low: float, high: float) -> list[tuple[float, str]]:
        """Round values between two coordinates, each with its own coordinate."""
        if self.kinds is not None:
            names = [*self.kinds, "other"]
            return [(2 * (at + 0.5) / len(names) - 1, name[:16]) for at, name in enumerate(names)]
        low, high = (self._middle + self._reach * np.clip(end, -1, 1) for end in (low, high))
        if not 0 < high - low < np.inf:
            return []
        unit = 86400 if self._dated and high - low > 5 * 86400 else 60 if self._dated else 1
        power = unit * 10 ** np.floor(np.log10((high - low) / unit / 5))
        step = power * next(n for n in (1, 2, 5, 10) if (high - low) / (n * power) <= 7)
        values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
        return list(zip(self.scaled(values).tolist(), map(self.text, values), strict=True))

    def text(self, value: float) -> str:
        if self._dated:
            return str(np.datetime64(int(value), "s"))[:16].replace("T", " ").removesuffix(" 00:00")
        return figure(value, 7)

    def shades(self, column: Column) -> tuple[np.ndarray, list[str]]:
        """Each number's shade by its rank, -1 if blank, and what the first and last shades mean."""
        sample = self._sample
        middles = sample.searchsorted(sample) + sample.searchsorted(sample, "right")
        steps = (middles * SHADES // (2 * len(sample))).searchsorted(np.arange(1, SHADES))
        shades = np.append(sample, np.inf)[steps].searchsorted(column.parsed, "right")
        ends = [self.text(sample[at]) for at in (0, -1)]
        return np.where(np.isnan(column.parsed), -1, shades), ends
