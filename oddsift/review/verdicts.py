"""What is said of a stream's rows as they arrive."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from ..tables import Table
from .loop import Review
from .ranking import cut_off
from .reasons import Explainer
from .results import finding_columns

LEVEL = "level"
"""The column that puts every score on one scale: 0 is a typical row, and 1 is the threshold."""
HIGHEST_LEVEL = 999
GLARING = 2


@dataclass(frozen=True)
class Judged:
    """Consecutive rows, held against one gauge. An alert has a level above 1."""

    scores: np.ndarray
    ranks: np.ndarray
    levels: np.ndarray
    explainer: Explainer


def verdicts_of(rows: Table, pieces: list[Judged]) -> tuple[pa.Table, dict[int, str]]:
    """The columns that are added to `rows`, and the reason for each alert by its position."""
    reasons: dict[int, str] = {}
    start = 0
    # An explanation costs little more for many rows than for one.
    for explainer, group in groupby(pieces, lambda piece: piece.explainer):
        levels = np.concatenate([piece.levels for piece in group])
        if len(alerts := start + np.flatnonzero(levels > 1)):
            reasons |= zip(alerts.tolist(), explainer.sentences(rows.take(alerts)), strict=True)
        start += len(levels)
    scores, ranks, levels = (
        np.concatenate([getattr(piece, name) for piece in pieces])
        for name in ("scores", "ranks", "levels")
    )
    columns = finding_columns(scores, ranks, levels > 1, list(reasons.values()))
    return pa.table(columns | {LEVEL: levels}), reasons


def unjudged(count: int) -> pa.Table:
    """Rows of the warm-up are neither normal nor odd: all but their reason is blank."""
    names = list(finding_columns(None, None, np.empty(0, bool), []))
    blanks = [pa.nulls(count, kind) for kind in (pa.float64(), pa.int64(), pa.bool_())]
    reasons, levels = pa.array(["Warming up"] * count, pa.string()), np.full(count, np.nan, "f4")
    return pa.table([*blanks, reasons, levels], [*names, LEVEL])


class Gauge:
    """Holds rows against the window's scores, as they stood when the model last changed.

    A row is an alert if it would be within the review's budget there. A run of glaring alerts
    counts once towards that budget, or it would raise the threshold and hide what comes next.
    """

    def __init__(self, review: Review) -> None:
        self._review = review
        self._basis: object = None
        self._levels: list[np.ndarray] = [np.empty(0, np.float32)]

    def remember(self, levels: np.ndarray) -> None:
        self._levels.append(levels)
        if len(self._levels) > 64:
            self._levels = [self.levels[-(self._review.window or 0) :]]

    @property
    def levels(self) -> np.ndarray:
        return np.concatenate(self._levels)

    def judge(self, rows: Table) -> Judged:
        """Ingest `rows`, without learning them."""
        review = self._review
        if self._basis != (basis := (review.model, review.history.key, review.budget)):
            self._basis = basis
            self._calibrate()
        scores = review.ingest(rows, learn=False)
        with np.errstate(over="ignore"):
            levels = (scores - self._typical) / (self._threshold - self._typical)
        high, low = levels.clip(1.001, HIGHEST_LEVEL), levels.clip(-1, 1)
        levels = np.where(scores > self._threshold, high, low).astype(np.float32)
        self.remember(levels)
        ranks = len(self._ordered) + 1 - self._ordered.searchsorted(scores, "right")
        return Judged(scores, ranks, levels, self._explainer)

    def _calibrate(self) -> None:
        scores, self._explainer = self._review.ranking.scores, self._review.explainer
        glaring = self.levels[-len(scores) :] > GLARING
        repeats = np.flatnonzero(glaring[1:] & glaring[:-1]) + 1 + len(scores) - len(glaring)
        counted = np.delete(scores, repeats) if 2 * len(repeats) < len(scores) else scores
        self._ordered = np.sort(scores)
        self._typical = float(np.median(counted))
        # Rounding must not make an alert of a row that equals the rest.
        least = self._typical + 1e-6 * abs(self._typical) + 1e-12
        self._threshold = max(cut_off(counted, self._review.budget), least)
