"""Hampel filter with CUSUM."""

import numpy as np

from .arrays import Rows, Scores, Seed
from .base import RollingDetector
from .blocks import in_blocks
from .parameters import draw_rows, require_count, require_positive
from .sliding import accumulate, compare, slide, summarize

_THRESHOLD = 3.5
_REFERENCE_CELLS = 2_000_000


def _sorted_columns(rows: Rows) -> Rows:
    columns = np.array(rows.T, np.float64, order="C")
    columns.sort()
    return columns


class _Reference:
    """Rows that others are compared with, column by column."""

    def __init__(self, rows: Rows) -> None:
        self.windows = _sorted_columns(rows)
        self.summaries = np.empty((len(self.windows), 2))
        summarize(self.windows, self.summaries)

    def compare(self, X: Rows, ranks: Rows) -> Scores:
        scores = np.zeros(len(X))
        compare(X.astype(np.float64), self.windows, self.summaries, scores, ranks)
        return scores


class HampelFilter(RollingDetector):
    """Values far from the median of those just before them are odd (Hampel 1974).

    Each column is watched alone, and a row's oddness is the largest |x - median| / (1.4826 MAD).
    'auto' flags rows above 3.5. If the MAD is 0, 1.2533 mean absolute deviations stand in; if
    nothing varied, any other value scores 240.

    A CUSUM (Page 1954) catches shifts of level too small for that: the row at which it passes
    `cusum_limit` scores just over 3.5. We sum ranks within the window, not z, so that neither a
    spike nor a skewed column sets it off.

    `training_scores_` takes the rows in order, each against the `window` before it; the first
    `window` rows are compared with each other. New rows are compared with the whole table after
    `fit`, and with the last `window` rows, each as if it came next, after `partial_fit`.
    `random_state` only draws a sample of 2,000,000 values from a larger table.
    """

    def __init__(
        self,
        window: int = 300,
        *,
        cusum: bool = True,
        cusum_limit: float = 8.0,
        contamination: float | str = 0.01,
        random_state: Seed = 0,
    ) -> None:
        self.window = window
        self.cusum = cusum
        self.cusum_limit = cusum_limit
        self.contamination = contamination
        self.random_state = random_state

    def _fit(self, X: Rows) -> Scores:
        require_count("window", self.window, 3)
        require_positive("cusum_limit", self.cusum_limit)
        most = max(self.window, _REFERENCE_CELLS // X.shape[1])
        rng = np.random.default_rng(self.random_state)
        self._reference = _Reference(X[draw_rows(len(X), "auto", most, rng)])
        self._following = False
        return self._score(X)

    def _as_if_new(self, X: Rows, scores: Scores) -> Scores:
        return self._start(X)

    def _update(self, X: Rows) -> Scores:
        rows = np.concatenate([self._held, X])
        if len(self._held) < self.window:
            scores = self._start(rows)
        else:
            scores = np.concatenate([self.training_scores_[-self.window :], self._slide(rows)])
        self._reference, self._following = _Reference(self._held), True
        return scores[-self.window :]

    def _start(self, X: Rows) -> Scores:
        """Score all of `X` in order, as the beginning of a stream."""
        self._sums, first = np.zeros((X.shape[1], 2)), X[: self.window]
        ranks = np.empty(first.shape, np.float32)
        scores = self._with_alarms(_Reference(first).compare(first, ranks), ranks, learn=True)
        return np.concatenate([scores, self._slide(X)])

    def _slide(self, X: Rows) -> Scores:
        """Score the rows of `X` that have a full window before them."""
        size, later = self.window, X[self.window :]
        scores, ranks = np.zeros(len(later)), np.empty(later.shape, np.float32)

        def work(a: int, b: int) -> None:
            rows = X[a : b + size].astype(np.float64)
            slide(rows, _sorted_columns(rows[:size]), scores[a:b], ranks[a:b])

        in_blocks(work, len(later), max(64, min(4096, 10**8 // (X.shape[1] * (size + 300)))))
        self._held = X[-size:].copy()
        return self._with_alarms(scores, ranks, learn=True)

    def _score(self, X: Rows) -> Scores:
        scores = np.empty(len(X))

        def work(start: int, stop: int) -> None:
            ranks = np.empty(((stop - start) * self._following, X.shape[1]), np.float32)
            found = self._reference.compare(X[start:stop], ranks)
            scores[start:stop] = self._with_alarms(found, ranks, learn=False)

        in_blocks(work, len(X), 1 + 65_536 // X.shape[1])
        return scores

    def _with_alarms(self, scores: Scores, ranks: Rows, *, learn: bool) -> Scores:
        if not (self.cusum and len(ranks)):
            return scores
        alarms = np.zeros(len(scores))
        sums = self._sums.copy()
        accumulate(ranks, sums, float(self.cusum_limit), alarms, learn)
        if learn:
            self._sums = sums
        return np.maximum(scores, _THRESHOLD * alarms)

    def _auto_threshold(self, scores: Scores) -> float:
        return _THRESHOLD
