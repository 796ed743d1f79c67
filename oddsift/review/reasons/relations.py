"""What is typical of a number column among the rows that are alike in another column.

That partner sorts the rows into groups: a category by its values, a number by stretches of its
range. A value is judged against its group, so the relation may have any shape, and by its size, not
its rank, so the gap between two clusters counts in full.
"""

from collections.abc import Sequence

import numpy as np

from ...tables import wording
from .columns import Numbers
from .findings import Finding, Histogram, figures, usually
from .tails import Sorted, surprise

_FEWEST_ROWS, _FEWEST_IN_GROUP = 30, 8
_MOST_STRETCHES, _MOST_GROUPS = 32, 64
_MOST_PAIRS = 200
_PARTNERS = 6
_WEAKEST_NUMBER, _WEAKEST_CATEGORY = 0.5, 0.25
_SHARES = np.array([[0.1], [0.2], [0.5], [0.8], [0.9]])
_CALIBRATION_CELLS = 1_000_000
_LEAST_SCATTER = 0.125
"""Of a group, as a share of the whole column's."""
_STEPS = np.geomspace(2.5, 1000, 80)[:, None]
"""The deviations whose surprise is worked out. A smaller one is none."""
_FARTHEST = 10
_CHANCE = 0.5
"""Nats taken off, because a row has more pairs than columns to be unlucky in."""


class _Levelling:
    """A rising map of each column: logarithmic from its short end if it is skewed, else none.

    Amounts scatter in proportion to their size, so 5 lies further from 900 than 2,000 does.
    """

    def __init__(self, known: Sorted) -> None:
        least, low, middle, high, most = known.quantile(np.array([[0.002, 0.1, 0.5, 0.9, 0.998]]).T)
        rightward, leftward = high - middle > 2 * (middle - low), middle - low > 2 * (high - middle)
        self._skewed = np.flatnonzero(rightward | leftward)
        self._origins = np.where(rightward, least, most)[self._skewed]
        near = np.where(rightward, low - least, most - high)
        self._units = np.where(near > 0, near, (high - low) / 30)[self._skewed]
        low, high = self(np.array([low, high]))
        self.widths = high - low

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """For (n, k) values."""
        levels = values.copy()
        levels[:, self._skewed] = np.arcsinh(
            (values[:, self._skewed] - self._origins) / self._units
        )
        return levels


def _cuts(known: Sorted, count: int) -> Sorted:
    """The ends of `count` stretches of each column: about equally full, but none very long."""
    shares = np.linspace(0.002, 0.998, 200)
    values, wanted = known.quantile(shares[:, None]), np.linspace(0, 1, count + 1)
    along = np.nan_to_num((values - values[0]) / (values[-1] - values[0]))
    blends = 0.75 * np.linspace(0, 1, len(shares))[:, None] + 0.25 * along
    cuts = np.empty((count + 1, values.shape[1]))
    for at in range(values.shape[1]):
        cuts[:, at] = np.interp(wanted, blends[:, at], values[:, at])
    cuts[0] = np.nextafter(cuts[0], -np.inf)
    return Sorted(cuts)


def _closest(strength: np.ndarray, weakest: float) -> np.ndarray:
    """Rows of a column and a partner: each column's closest first, then the next."""
    found = [np.empty((0, 2), int)]
    # Sorting would take seconds for thousands of columns.
    for _ in range(min(_PARTNERS, strength.shape[1])):
        closest = np.arange(len(strength)), strength.argmax(axis=1)
        found.append(np.column_stack(closest)[strength[closest] >= weakest])
        strength[closest] = 0
    return np.concatenate(found)[: max(_MOST_PAIRS, len(strength))]


def _related(groups: np.ndarray, width: int) -> np.ndarray:
    """Columns and their partners, (2, pairs), from the groups of `width` numbers and the rest."""
    known = groups[:, :width] > 0
    unit = groups[:, :width].astype(np.float32)
    unit -= unit.sum(axis=0) / known.sum(axis=0).clip(1)
    unit *= known
    unit /= np.linalg.norm(unit, axis=0).clip(1e-9)
    correlations = np.abs(unit.T @ unit)
    np.fill_diagonal(correlations, 0)
    pairs = _closest(correlations, _WEAKEST_NUMBER)
    # The share of a number's variance that lies between a category's values, less that of chance.
    shares = np.empty((width, groups.shape[1] - width))
    for at, kinds in enumerate(groups[:, width:].T):
        members = (kinds == np.unique(kinds)[:, None]).astype(np.float32)
        between = (1 / members.sum(axis=1)) @ (members @ unit) ** 2
        shares[:, at] = between - len(members) / len(unit)
    with_kinds = _closest(shares, _WEAKEST_CATEGORY**2) + np.array([0, width])
    # Two numbers are judged from both sides, so that either can take the blame.
    found = np.unique(np.vstack([pairs, pairs[:, ::-1], with_kinds]), axis=0)
    return found[: len(found) * (len(groups) >= _FEWEST_ROWS)].T


class Relations:
    """Learnt from (m, k) numbers and the (m, c) places of the same rows' categories."""

    def __init__(self, numbers: Numbers, sample: np.ndarray, places: np.ndarray) -> None:
        self._numbers, self._sample = numbers, sample
        stretches = min(_MOST_STRETCHES, max(3, int(len(sample) ** 0.5 / 1.5)))
        self._cuts = _cuts(numbers.sorted, stretches)
        self._sample_groups = groups = self._groups(sample, places)
        self.columns, self.partners = _related(groups, sample.shape[1])
        self._pairs = np.arange(len(self.columns))
        rows, counts = self._percentile_rows()
        self._levelled = _Levelling(numbers.sorted)
        usual, self._middle_rows = (
            self._levelled(sample)[rows, self.columns[:, None]],
            rows[2].copy(),
        )
        spreads = np.where(self._levelled.widths > 0, self._levelled.widths / 2.56, numbers.spread)
        usual[:, counts < _FEWEST_IN_GROUP] = usual[:, :, 0] = np.nan
        lowest, low, self._middles, high, highest = usual
        # A few rows may be bunched on one side by chance, and many may share one value.
        least = np.maximum((high - low) / 3, spreads[self.columns, None] * _LEAST_SCATTER)
        self._scatter = np.maximum([self._middles - low, high - self._middles], least) / 0.84
        # Several rows may break a relation alike, and that does not make it usual.
        lows = np.where(lowest < self._middles - 2 * self._scatter[0], rows[1], rows[0])
        highs = np.where(highest > self._middles + 2 * self._scatter[1], rows[3], rows[4])
        self._lows, self._highs = sample[np.array([lows, highs]), self.columns[:, None]]
        some = slice(None, None, len(sample) * len(self._pairs) // _CALIBRATION_CELLS + 1)
        seen = Sorted(self._deviations(sample[some], groups[some][:, self.partners]))
        further = seen.sizes - seen.below(np.tile(_STEPS, len(self._pairs)))
        # A group's scatter is too rough a measure to tell far from very far.
        surprises = surprise((further + 1) / (seen.sizes + 1), _STEPS.clip(max=_FARTHEST))
        self._surprises = surprises - _CHANCE
        self._histograms: dict[tuple[int, int], Histogram] = {}

    def _groups(self, values: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Each row's group in each column, from 1. It is 0 where there are none like it."""
        stretches = self._cuts.below(values) % self._cuts.sizes.clip(1)
        kinds = np.where(places < _MOST_GROUPS, places + 1, 0)
        return np.asfortranarray(np.hstack([stretches, kinds], dtype=np.uint8, casting="unsafe"))

    def _percentile_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows at each of `_SHARES`, (5, pairs, groups), and the size of each group."""
        rows = np.empty((len(_SHARES), len(self._pairs), _MOST_GROUPS + 1), np.intp)
        counts = np.empty_like(rows[0])
        for column in np.unique(self.columns).tolist():
            values = self._sample[:, column]
            finite = np.flatnonzero(np.isfinite(values))
            order = finite[np.argsort(values[finite])]
            for pair in np.flatnonzero(self.columns == column).tolist():
                groups = self._sample_groups[:, self.partners[pair]][order]
                sizes = counts[pair] = np.bincount(groups, minlength=_MOST_GROUPS + 1)
                places = (sizes.cumsum() - sizes + _SHARES * (sizes - 1)).round().astype(int)
                rows[:, pair] = order[np.argsort(groups, kind="stable").take(places, mode="clip")]
        return rows, counts

    def _deviations(self, values: np.ndarray, groups: np.ndarray) -> np.ndarray:
        miss = self._levelled(values)[:, self.columns] - self._middles[self._pairs, groups]
        return np.abs(miss) / self._scatter[(miss > 0).astype(int), self._pairs, groups]

    def judge(self, values: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For rows of numbers and places, the surprise and the row's group, both (n, pairs)."""
        groups = self._groups(values, places)[:, self.partners]
        deviations = self._deviations(values, groups)
        found, far = np.zeros(deviations.shape), np.nonzero(deviations > _STEPS[0])
        found[far] = self._surprises[_STEPS[:, 0].searchsorted(deviations[far]) - 1, far[1]]
        return found, groups

    def typical_rows(self, pairs: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The rows of the sample that have the medians of these groups."""
        return self._middle_rows[pairs, groups]

    def finding(
        self, pair: int, group: int, value: float, partners: Sequence[str], context: str
    ) -> Finding:
        """For a value at odds with `partners`. The first, that of `pair`, is `context`."""
        own = self.columns[pair]
        low, high = self._lows.item(pair, group), self._highs.item(pair, group)
        name, (shown, *ends) = self._numbers.names[own], figures(value, low, high)
        typical = f"{usually(*ends)} when {partners[0]} is {context}"
        side = "high" if value > high else "low"
        sentence = f"{name} is {side} for its {wording.listed(partners)}: {shown} ({typical})"
        if (pair, group) not in self._histograms:
            alike = self._sample[self._sample_groups[:, self.partners[pair]] == group, own]
            self._histograms[pair, group] = Histogram(np.sort(alike[np.isfinite(alike)]))
        shape = self._histograms[pair, group]
        return Finding(
            name, shown, typical, sentence, shape.shape, shape.place(value), tuple(partners)
        )
