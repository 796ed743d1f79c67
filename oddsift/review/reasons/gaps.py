"""Stretches of a number column that hold hardly any rows, with many rows on either side."""

import numpy as np

from .tails import UNUSUAL, Sorted

_BINS = 48


class Gaps:
    """The valleys of each column's histogram. By rank, a value in one is as ordinary as any."""

    def __init__(self, known: Sorted) -> None:
        self._lines, self._left = known.lines, known.quantile(0.01)
        self._step = (known.quantile(0.99) - self._left) / (_BINS - 1)
        self._starts = known.below(self._left + self._step * (np.arange(_BINS + 1)[:, None] - 0.5))
        counts = self._counts = np.diff(self._starts, axis=0)
        self._rims = np.minimum(
            np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1]
        )
        # The edge of a cluster is no gap, so a bin is as full as the fuller of its neighbours.
        floors = np.maximum.reduce([counts[:-2], counts[1:-1], counts[2:]])
        depths = np.log((self._rims[1:-1] + 0.5) / (floors + 0.5))
        self._depths = np.pad(np.where(depths > UNUSUAL, depths, 0), ((1, 1), (0, 0)))

    def _bins(self, values: np.ndarray, at: int | slice) -> np.ndarray:
        places = np.nan_to_num((values - self._left[at]) / self._step[at] + 0.5)
        return places.clip(0, _BINS - 1).astype(int)

    def surprise(self, values: np.ndarray) -> np.ndarray:
        """For (n, k) values, in nats: how much emptier it is there than on both sides, or 0."""
        return np.take_along_axis(self._depths, self._bins(values, slice(None)), axis=0)

    def ends(self, at: int, value: float) -> tuple[float, float]:
        """The values between which lies the gap that holds `value`."""
        own = self._bins(np.array(value), at)
        full = np.flatnonzero(self._counts[:, at] * np.exp(UNUSUAL) >= self._rims[own, at])
        line, starts = self._lines[at], self._starts[:, at]
        return line[starts[full[full < own][-1] + 1] - 1], line[starts[full[full > own][0]]]
