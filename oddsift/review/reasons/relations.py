"""What is typical of one number column, given another that it moves with.

Columns are compared by rank, turned into normal scores, so that any rising or falling relation is
close to a straight line and heavy tails do not matter.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from ...tables import wording
from .columns import Numbers
from .findings import Finding, Histogram, figure, figures, usually
from .tails import Sorted, surprise

_ROWS, _FEWEST_ROWS = 4000, 30
_MOST = 200
_PARTNERS = 4
_WEAKEST = 0.5
_CHANCE = 0.5
"""Nats taken off, because a row has more pairs than columns to be unlucky in."""


def _pairs(correlations: np.ndarray) -> np.ndarray:
    """Rows of columns and of their partners: each column's closest first, then the next."""
    strength = np.abs(correlations)
    np.fill_diagonal(strength, 0)
    found = [np.empty((0, 2), int)]
    # Sorting would take seconds for thousands of columns.
    for _ in range(min(_PARTNERS, len(strength))):
        closest = np.arange(len(strength)), strength.argmax(axis=1)
        found.append(np.column_stack(closest)[strength[closest] >= _WEAKEST])
        strength[closest] = 0
    pairs = np.concatenate(found)[: max(_MOST, len(strength))]
    # Each pair is judged from both sides, so that either column can take the blame.
    return np.unique(np.vstack([pairs, pairs[:, ::-1]]), axis=0).T


class Relations:
    """For each pair, the slope of one column on its partner, and the scatter about that line."""

    def __init__(self, numbers: Numbers, sample: np.ndarray) -> None:
        self._numbers = numbers
        scores = self._normal_scores(sample[:: -(-len(sample) // _ROWS)])
        unit = np.nan_to_num(scores).astype(np.float32)
        unit -= unit.mean(axis=0)
        unit /= np.linalg.norm(unit, axis=0).clip(1e-9)
        correlations = unit.T @ unit * (len(sample) >= _FEWEST_ROWS)
        self.columns, self.partners = _pairs(correlations)
        self._slopes = correlations[self.columns, self.partners]
        self._misses = self._miss(scores)
        self._sizes = Sorted(np.abs(self._misses))
        self._scatter = (self._sizes.quantile(0.9) / 1.645).clip(0.05)
        self._histograms: dict[int, Histogram] = {}

    def _normal_scores(self, values: np.ndarray) -> np.ndarray:
        known = self._numbers.sorted
        places = known.below(values) + known.sizes - known.above(values) + 1
        return np.where(np.isnan(values), np.nan, ndtri(places / (2 * known.sizes + 2)))

    def _miss(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, self.columns] - self._slopes * scores[:, self.partners]

    def judge(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (n, k) numbers, the surprise and the normal score expected, both (n, pairs)."""
        scores = self._normal_scores(values)
        miss, sizes = np.nan_to_num(np.abs(self._miss(scores))), self._sizes
        deviations = miss / self._scatter
        tail = (sizes.sizes - sizes.below(miss) + 1) / (sizes.sizes + 1)
        # Many rows may break a relation alike, and that does not make it usual.
        tail = np.minimum(tail, np.exp(-1.3 * deviations).clip(1 / (sizes.sizes + 1)))
        found = np.where(deviations > 2.5, surprise(tail, deviations) - _CHANCE, 0)
        expected, known = self._slopes * scores[:, self.partners], self._numbers.sorted
        if found.any():
            # A value that many rows share spans many ranks, perhaps the expected ones too.
            low = (known.below(values) / known.sizes)[:, self.columns]
            high = (1 - known.above(values) / known.sizes)[:, self.columns]
            reach = 1.28 * self._scatter
            found[(ndtr(expected + reach) >= low) & (ndtr(expected - reach) <= high)] = 0
        return found, expected

    def finding(self, values: np.ndarray, pairs: list[int], expected: float) -> Finding:
        """For one row's numbers, which break `pairs` of one column. The first is told in full."""
        pair, names = pairs[0], self._numbers.names
        own, other = self.columns[pair], self.partners[pair]
        line, value = self._numbers.sorted.line(own), float(values[own])
        ends = ndtr(expected + self._scatter[pair] * np.array([-1.28, 1.28]))
        shown, *usual = figures(value, *line[(ends * (len(line) - 1)).round().astype(int)].tolist())
        typical = f"{usually(*usual)} when {names[other]} is {figure(values[other])}"
        place = line.searchsorted(value) + line.searchsorted(value, "right") + 1
        miss = float(ndtri(place / (2 * len(line) + 2))) - expected
        partners = tuple(names[at] for at in self.partners[pairs])
        side = "high" if miss > 0 else "low"
        sentence = f"{names[own]} is {side} for its {wording.listed(partners)}: {shown} ({typical})"
        if pair not in self._histograms:
            misses = self._misses[:, pair]
            self._histograms[pair] = Histogram(np.sort(misses[np.isfinite(misses)]))
        shape = self._histograms[pair]
        return Finding(
            names[own], shown, typical, sentence, shape.shape, shape.place(miss), partners
        )
