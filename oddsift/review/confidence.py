"""How sure a review is: of a row, of the answers given, and that more is left to find."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .loop import Review

HORIZON = 20
"""The answers that an outlook looks ahead, and back."""


@dataclass(frozen=True)
class Outlook:
    finds: float
    """Anomalies expected among the next `answers`, if the oddest row is asked about each time."""
    answers: int
    exhausted: bool
    """Whether further review is unlikely to find much."""


def chances(review: Review, positions: ArrayLike) -> np.ndarray | None:
    """The chance that each of the rows held at `positions` is an anomaly.

    None before the first answer, and under a learner that offers no chances.
    """
    if (lesson := review.lesson) is None:
        return None
    return lesson.chances(review.ranking.scores[np.asarray(positions, np.intp)])


def doubts(review: Review) -> list[int]:
    """The ids of the rows whose answers look like slips, most doubtful first."""
    return lesson.doubts() if (lesson := review.lesson) else []


def outlook(review: Review) -> Outlook | None:
    """What the next answers are likely to bring; None wherever `chances` is."""
    if chances(review, []) is None:
        return None
    pool = review.pool()
    best = chances(review, pool.best(pool.scores, HORIZON))
    assert best is not None
    finds, history = float(best.sum()), review.history
    found = history.signs[history.taught] > 0
    dry = found[-HORIZON:].sum() <= 1 and finds < 2
    # Early in a review, a dry spell is more often the search for the first find.
    tried = found[:-HORIZON].sum() >= 3 or len(found) >= 3 * HORIZON
    return Outlook(finds, len(best), len(best) == 0 or bool(dry and tried))
