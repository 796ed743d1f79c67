"""From a point in feature space back to a row that could stand in the table."""

from dataclasses import dataclass

import numpy as np

from ..tables import Column, Role, Table

_FEW_VALUES = 12
_MOST_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class _Choice:
    """A column whose made-up value is one of its real ones."""

    levels: np.ndarray
    texts: list[str]

    def _nearest(self, z: np.ndarray) -> np.ndarray:
        return np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, z)

    def snap(self, z: np.ndarray) -> np.ndarray:
        return self.levels[self._nearest(z)]

    def text(self, z: np.ndarray) -> str:
        return self.texts[self._nearest(z)[0]]


@dataclass(frozen=True)
class _Measure:
    """A number column: its feature is linear in the value, wild values aside."""

    origin: float
    unit: float
    limits: tuple[float, float]
    decimals: int
    mark: str

    def _value(self, z: np.ndarray) -> np.ndarray:
        return np.round((self.origin + self.unit * z).clip(*self.limits), self.decimals) + 0.0

    def snap(self, z: np.ndarray) -> np.ndarray:
        return (self._value(z) - self.origin) / self.unit

    def text(self, z: np.ndarray) -> str:
        return f"{self._value(z)[0]:.{max(self.decimals, 0)}f}".replace(".", self.mark)


def _choice(column: Column, z: np.ndarray, usable: np.ndarray) -> _Choice:
    levels, first = np.unique(z[usable], return_index=True)
    if not len(levels):
        return _Choice(z[:1], [""])
    cells = column.cells.take(np.flatnonzero(usable)[first])
    return _Choice(levels, [str(cell) for cell in cells.cast("string").to_pylist()])


def _number(column: Column, z: np.ndarray, plausible: bool) -> _Choice | _Measure:
    usable = np.isfinite(column.numbers)
    levels, first = np.unique(z[usable], return_index=True)
    few = plausible and len(levels) <= min(_FEW_VALUES, usable.sum() // 4)
    if few or len(levels) < 2 or column.field.dated:
        return _choice(column, z, usable)
    values = column.numbers[usable][first]
    # The middle half is clear of wild values and of codes for "no reading".
    a, b = len(levels) // 4, len(levels) - 1 - len(levels) // 4
    unit = float((values[b] - values[a]) / (levels[b] - levels[a]))
    origin = float(values[a] - unit * levels[a])
    decimals = min((5 if plausible else 9) - int(np.floor(np.log10(values[b] - values[a]))), 300)
    low, high = -1e300, 1e300
    if plausible:
        ordinary = values[np.abs(origin + unit * levels - values) <= 0.01 * unit]
        for places in range(_MOST_DECIMALS, -1, -1):
            if np.mean(np.round(ordinary, places) == ordinary) >= 0.95:
                decimals = places
        least, most = ordinary.min(), ordinary.max()
        low, high = 0.0 if least >= 0 else low, 0.0 if most <= 0 else high
        # Shares and percentages.
        high = next((top for top in (1.0, 100.0) if least >= 0 and 0.8 * top <= most <= top), high)
    return _Measure(origin, unit, (low, high), decimals, column.field.decimal)


class Sketcher:
    """Inverts a preparation, given a sample `table` of real rows and their features `X`.

    `sources` names the column behind each feature. A column's first feature is its value; any
    further one marks blanks, and stays as it is in most rows.
    """

    def __init__(
        self, table: Table, X: np.ndarray, sources: tuple[str, ...], *, plausible: bool
    ) -> None:
        self._names, self._dtype, self._usual = table.names, X.dtype, np.median(X, axis=0)
        self._columns: dict[str, tuple[int, _Choice | _Measure]] = {}
        for at, name in enumerate(sources):
            if name in self._columns or name not in table.schema.positions:
                self._usual[at] = X[:, at].min()
                continue
            column, z = table.column(name), X[:, at].astype(np.float64)
            if column.role is Role.NUMBER:
                self._columns[name] = at, _number(column, z, plausible)
            else:
                self._columns[name] = at, _choice(column, z, column.codes >= 0)

    def snap(self, points: np.ndarray) -> np.ndarray:
        """The features of the rows that `cells` would write for these points, shape (m, d)."""
        snapped = np.tile(self._usual, (len(points), 1)).astype(self._dtype)
        for at, column in self._columns.values():
            snapped[:, at] = column.snap(points[:, at])
        return snapped

    def cells(self, point: np.ndarray) -> dict[str, str]:
        """The text of every column. Those that are not features are blank."""
        texts = {name: column.text(point[[at]]) for name, (at, column) in self._columns.items()}
        return dict.fromkeys(self._names, "") | texts
