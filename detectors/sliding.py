"""Kernels for the Hampel filter: medians over a sliding window, and cumulative sums."""

import numpy as np
from numba.extending import register_jitable

from .arrays import Rows, Scores
from .jit import kernel

# What one differing value among 300 equal ones scores, were it inside the window.
_UNSEEN = 240.0
_ALLOWANCE = 0.5


@register_jitable
def _count_below(ordered: Scores, value: float) -> int:
    base, size = np.uint64(0), np.uint64(len(ordered))
    while size > 1:
        half = size >> np.uint64(1)
        base += half * np.uint64(ordered[base + half] < value)
        size -= half
    return np.int64(base) + (ordered[base] < value)


@register_jitable(fastmath={"reassoc"})
def _mean_gap(ordered: Scores, median: float) -> float:
    total = 0.0
    for at in range(len(ordered)):
        total += abs(ordered[at] - median)
    return total / len(ordered)


@register_jitable
def _summary(ordered: Scores, start: int) -> tuple[float, float, int]:
    """The median and robust deviation of sorted values, and where the half nearest it starts.

    That half is a run of the values, which moves little from one window to the next.
    """
    n = len(ordered)
    median, size = (ordered[(n - 1) // 2] + ordered[n // 2]) / 2, (n + 1) // 2
    while start + size < n and ordered[start + size] - median < median - ordered[start]:
        start += 1
    while start and ordered[start + size - 1] - median >= median - ordered[start - 1]:
        start -= 1
    gap = max(median - ordered[start], ordered[start + size - 1] - median)
    if n % 2 == 0:
        below = median - ordered[start - 1] if start else np.inf
        above = ordered[start + size] - median if start + size < n else np.inf
        gap = (gap + min(below, above)) / 2
    return median, 1.4826 * gap if gap else 1.2533 * _mean_gap(ordered, median), start


@kernel
def summarize(windows: Rows, summaries: Rows) -> None:
    """Write the median and deviation of each sorted window, (d, w), to `summaries`, (d, 2)."""
    for column in range(len(windows)):
        summaries[column, 0], summaries[column, 1], _ = _summary(windows[column], np.int64(0))


@register_jitable
def _z(gap: float, deviation: float) -> float:
    return min(abs(gap) / deviation, 1e300) if deviation else _UNSEEN * (gap != 0)


@register_jitable
def _place(ordered: Scores, value: float) -> tuple[int, float]:
    """How many values are at most `value`, and its rank, scaled to mean 0 and variance 1."""
    upto = below = _count_below(ordered, value)
    if below < len(ordered) and ordered[below] == value:
        upto = _count_below(ordered, np.nextafter(value, np.inf))
    return upto, ((below + upto) / len(ordered) - 1) * 3**0.5


@kernel
def compare(X: Rows, windows: Rows, summaries: Rows, scores: Scores, ranks: Rows) -> None:
    """Raise `scores` to each row's largest |z| against the sorted `windows`, (d, w).

    Unless `ranks` is empty, it gets each value's rank in its window.
    """
    for column in range(len(windows)):
        ordered, median, deviation = windows[column], summaries[column, 0], summaries[column, 1]
        for row in range(len(X)):
            scores[row] = max(scores[row], _z(X[row, column] - median, deviation))
        for row in range(len(ranks)):
            ranks[row, column] = _place(ordered, X[row, column])[1]


@kernel
def slide(X: Rows, windows: Rows, scores: Scores, ranks: Rows) -> None:
    """Like `compare` for the rows after the first w, which `windows` holds; each then moves in."""
    size, one = windows.shape[1], np.uint64(1)
    for column in range(len(windows)):
        ordered = windows[column]
        median, deviation, start = _summary(ordered, np.int64(0))
        for row in range(len(scores)):
            value, leaving = X[size + row, column], X[row, column]
            scores[row] = max(scores[row], _z(value - median, deviation))
            new, ranks[row, column] = _place(ordered, value)
            if value != leaving:
                old = _count_below(ordered, leaving)
                new -= old < new
                for at in range(np.uint64(old), np.uint64(new)):
                    ordered[at] = ordered[at + one]
                for at in range(old - new):
                    to = np.uint64(old - at)
                    ordered[to] = ordered[to - one]
                ordered[new] = value
                median, deviation, start = _summary(ordered, start)


@kernel
def accumulate(ranks: Rows, sums: Rows, limit: float, alarms: Scores, learn: bool) -> None:
    """Run Page's CUSUM up and down each column, from `sums`, (d, 2).

    A sum that passes `limit` is written to `alarms`, as a multiple of it, and starts again.
    """
    for row in range(len(ranks)):
        for column in range(len(sums)):
            for side in range(2):
                total = sums[column, side] + (1 - 2 * side) * ranks[row, column] - _ALLOWANCE
                if total > limit:
                    alarms[row], total = max(alarms[row], total / limit), 0.0
                if learn:
                    sums[column, side] = max(total, 0.0)
