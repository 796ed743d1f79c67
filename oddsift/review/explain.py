"""What stands out in a row: its most unusual values, against typical ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..tables import Role, Table

SHOWN = 3
_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 4_000_000
_UNUSUAL = np.log(5)
"""The least surprise, in nats, that is worth a mention."""
_BARS = 24
_WIDTH, _FLOOR, _HEIGHT = 120, 27, 21


@dataclass(frozen=True)
class Finding:
    column: str
    value: str
    typical: str
    sentence: str
    shape: str
    """The column's distribution, as an SVG path 120 wide."""
    at: float
    """Where the row lies along `shape`."""


def figure(value: float) -> str:
    """A number as people would say it: four digits, and no exponent in everyday sizes."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"


def _share(part: float) -> str:
    return f"{100 * part:.2g}%" if 1e-4 <= part < 0.995 else "under 0.01%" if part < 0.5 else "99%"


def _bars(counts: np.ndarray) -> str:
    # Square roots, so that the thin tails where anomalies live can be seen at all.
    heights = _HEIGHT * np.sqrt(counts / max(counts.max(initial=0), 1))
    step = _WIDTH / max(len(counts), 1)
    return "".join(
        f"M{at * step:.1f} {_FLOOR}v-{height:.1f}h{step - 1:.1f}V{_FLOOR}z"
        for at, height in enumerate(heights.tolist())
        if height
    )


class _Numbers:
    """The usual values of a number column."""

    def __init__(self, name: str, sample: np.ndarray) -> None:
        self.name = name
        self._sorted = np.sort(sample[np.isfinite(sample)])
        self._blank = (len(sample) - len(self._sorted) + 0.5) / (len(sample) + 0.5)
        known = self._sorted if len(self._sorted) else np.zeros(1)
        places = np.round(np.array([0.005, 0.1, 0.5, 0.9, 0.995]) * (len(known) - 1)).astype(int)
        self._left, self._low, self._middle, self._high, self._right = known[places].tolist()
        self._spread = (
            (self._high - self._low) / 2.56 or np.abs(known - self._middle).mean() or 1e-9
        )

    def surprise(self, table: Table) -> np.ndarray:
        """Minus the log of the share of rows as far out, plus more the further out it is."""
        values, size = table.column(self.name).parsed, len(self._sorted)
        at_most = self._sorted.searchsorted(values, "right")
        at_least = size - self._sorted.searchsorted(values)
        tail = (2 * np.minimum(at_most, at_least) + 1) / (size + 1)
        distance = np.minimum(np.abs(values - self._middle) / self._spread, 1e30)
        found = np.log1p(np.maximum(distance - 2, 0)) - np.log(np.minimum(tail, 1))
        return np.where(np.isnan(values), -np.log(self._blank), found)

    @cached_property
    def _usual(self) -> str:
        low, high = figure(self._low), figure(self._high)
        if low == high and self._low != self._high:
            low, high = repr(self._low), repr(self._high)
        return f"usually {low}" if low == high else f"usually {low} to {high}"

    @cached_property
    def _shape(self) -> str:
        return _bars(np.bincount(self._bar(self._sorted).astype(int), minlength=_BARS))

    def _bar(self, values: np.ndarray | float) -> np.ndarray:
        inside = (values - self._left) / (self._right - self._left or 1e-300)
        return np.clip(np.clip(inside, -1, 2) * (_BARS - 4) + 2, 0, _BARS - 0.01)

    def finding(self, table: Table, row: int) -> Finding:
        value = float(table.column(self.name).parsed[row])
        if np.isnan(value):
            typical = f"blank in {_share(self._blank)} of rows"
            sentence = f"{self.name} has no number ({typical})"
            return Finding(self.name, "no number", typical, sentence, self._shape, 0)
        shown = figure(value)
        if shown in (figure(self._low), figure(self._high)):
            shown = repr(value)
        side = "high" if value > self._middle else "low"
        sentence = f"{self.name} is {side}: {shown} ({self._usual})"
        at = round(float(self._bar(value)) * _WIDTH / _BARS, 1)
        return Finding(self.name, shown, self._usual, sentence, self._shape, at)


class _Categories:
    """How common each value of a category column is."""

    def __init__(self, name: str, table: Table) -> None:
        self.name = name
        column = table.column(name)
        counts = np.bincount(column.codes + 1)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        names = ("", *column.categories)
        self._places = {names[code]: place for place, code in enumerate(order.tolist())}
        self._shares = np.append(counts[order], 0.5) / len(table)
        # Among thousands of values each one is rare, and that is no news.
        self._baseline = -np.log(self._shares[np.cumsum(self._shares).searchsorted(0.5)])
        self._commonest = names[order[0]] or "blank"
        self._shape = _bars(counts[order][:_BARS])

    def surprise(self, table: Table) -> np.ndarray:
        column = table.column(self.name)
        places = [self._places.get(value, -1) for value in (*column.categories, "")]
        return (-np.log(self._shares[places]) - self._baseline)[column.codes]

    def finding(self, table: Table, row: int) -> Finding:
        column = table.column(self.name)
        value = column.categories[column.codes[row]] if column.codes[row] >= 0 else ""
        place, bars = self._places.get(value, -1), min(len(self._places), _BARS)
        seen = f"in {_share(self._shares[place])} of rows" if place >= 0 else "not seen before"
        at = (min(place, bars - 1) % bars + 0.5) * _WIDTH / bars
        value = value or "blank"
        typical = f"{seen}; most often {self._commonest}"
        sentence = f"{self.name} is rare: {value} ({seen})"
        return Finding(self.name, value, typical, sentence, self._shape, round(at, 1))


class Explainer:
    """Compares rows with the `table` that they were ranked in."""

    def __init__(self, table: Table) -> None:
        names = table.schema.number_names
        size = min(len(table), _SAMPLE_ROWS, _SAMPLE_CELLS // max(len(names), 1))
        rows = np.sort(np.random.default_rng(0).choice(len(table), size, replace=False))
        self._columns: list[_Numbers | _Categories] = [
            _Numbers(name, table.numbers[rows, at]) for at, name in enumerate(names)
        ]
        self._columns += [
            _Categories(field.name, table)
            for field in table.schema.fields
            if field.role is Role.CATEGORY
        ]

    def explain(self, rows: Table, count: int = SHOWN) -> list[list[Finding]]:
        """Up to `count` findings for each row, the most unusual first."""
        with np.errstate(over="ignore", invalid="ignore"):
            surprise = np.column_stack([column.surprise(rows) for column in self._columns])
            order = np.argsort(-surprise, axis=1, kind="stable")[:, :count].tolist()
            return [
                [self._columns[at].finding(rows, row) for at in top if surprise[row, at] > _UNUSUAL]
                for row, top in enumerate(order)
            ]

    def sentences(self, rows: Table) -> list[str]:
        """One short reason for each row."""
        return [
            "; ".join(finding.sentence for finding in findings)
            or "An odd combination of ordinary values"
            for findings in self.explain(rows, 2)
        ]
