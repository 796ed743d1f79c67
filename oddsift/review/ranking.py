"""Scores, and the order and flags that follow from them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..strategies.base import best_first


def cut_off(scores: np.ndarray, budget: float) -> float:
    """The score above which about `budget` of the rows lie. Tied rows fall on one side."""
    wanted = max(1, round(budget * len(scores)))
    edge = np.partition(scores, -wanted)[-wanted]
    above, with_ties = np.count_nonzero(scores > edge), np.count_nonzero(scores >= edge)
    nearer = with_ties - wanted <= wanted - above
    # A crowd of equal rows at the very top is a burst, unless it is most of the table.
    burst = above == 0 and 2 * with_ties <= len(scores)
    if with_ties < len(scores) and (nearer or burst):
        return float(np.nextafter(edge, -np.inf))
    return float(edge)


@dataclass(frozen=True, eq=False)
class Ranking:
    """One score per row held; higher is odder, and NaN while a stream warms up."""

    scores: np.ndarray
    clean: np.ndarray | None = None
    """Scores of rows known to be normal. If there are any, the cut-off is read off them."""
    _thresholds: dict[float, float] = field(default_factory=dict, init=False)

    def threshold(self, budget: float) -> float:
        """Rows that score above this are flagged."""
        if budget not in self._thresholds:
            scores = self.scores if self.clean is None else self.clean
            self._thresholds[budget] = cut_off(scores, budget)
        return self._thresholds[budget]

    def top(self, count: int) -> np.ndarray:
        return best_first(self.scores, count)

    def flagged(self, budget: float) -> np.ndarray:
        if len(self.scores) == 0:
            return np.zeros(0, bool)
        return self.scores > self.threshold(budget)

    def ranks_of(self, positions: np.ndarray) -> np.ndarray:
        """1 is oddest, and tied rows share a rank. For a few rows; see `ranks` for all."""
        wanted = self.scores[positions]
        odder = self.scores[self.scores > wanted.min(initial=np.inf)]
        return np.array([np.count_nonzero(odder > score) + 1 for score in wanted], np.int64)

    @cached_property
    def ranks(self) -> np.ndarray:
        """`ranks_of` every row."""
        order = np.argsort(-self.scores)
        ordered = self.scores[order]
        places = np.arange(1, len(order) + 1)
        places[1:][ordered[1:] == ordered[:-1]] = 0
        ranks = np.empty_like(places)
        ranks[order] = np.maximum.accumulate(places)
        return ranks
