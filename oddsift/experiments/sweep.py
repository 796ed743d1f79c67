"""How well one ranking fits labels: ROC and precision-recall curves, and the areas under them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_CURVE_POINTS = 300
_FOLDS = 20


@dataclass(frozen=True, eq=False)
class Sweep:
    """A threshold lowered through `scores`. `odd` marks the anomalies; both kinds must occur.

    The curves bend only at the anomalies' scores, so no other threshold is tried.
    """

    scores: np.ndarray
    odd: np.ndarray

    @cached_property
    def _levels(self) -> np.ndarray:
        return np.unique(self.scores[self.odd])

    @cached_property
    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Anomalies and normal rows above the threshold at each corner, from none to all."""

        def passed(rows: np.ndarray) -> np.ndarray:
            ordered = np.sort(self.scores[rows])
            below = [ordered.searchsorted(self._levels, side) for side in ("left", "right")]
            return len(ordered) - np.r_[0, np.column_stack(below).ravel(), len(ordered)][::-1]

        hits, alarms = passed(self.odd), passed(~self.odd)
        distinct = np.diff(hits + alarms, prepend=-1) > 0
        return hits[distinct], alarms[distinct]

    @property
    def roc_auc(self) -> float:
        hits, alarms = self.counts
        return float(np.trapezoid(hits, alarms) / (hits[-1] * alarms[-1]))

    def partial_auc(self, limit: float) -> float:
        """The ROC area up to a false-positive rate of `limit`, which is below 1."""
        recall, rate = (counts / counts[-1] for counts in self.counts)
        stop = np.searchsorted(rate, limit, "right")
        last = np.interp(limit, rate[stop - 1 : stop + 1], recall[stop - 1 : stop + 1])
        return float(np.trapezoid(np.append(recall[:stop], last), np.append(rate[:stop], limit)))

    @property
    def average_precision(self) -> float:
        hits, alarms = self.counts
        return float(np.sum(np.diff(hits) * hits[1:] / (hits + alarms)[1:]) / hits[-1])

    def hits(self, top: int) -> float:
        """Anomalies among the `top` oddest rows. A tie at the edge counts by its share."""
        hits, alarms = self.counts
        return float(np.interp(top, hits + alarms, hits))

    def curve(self) -> dict[str, list[float]]:
        """Points of the ROC and precision-recall curves, evenly spaced along them."""
        hits, alarms = (counts[1:] for counts in self.counts)
        recall, rate, precision = hits / hits[-1], alarms / alarms[-1], hits / (hits + alarms)
        kept = np.arange(len(hits))
        if len(hits) > _CURVE_POINTS:
            path = recall + rate + np.cumsum(np.abs(np.diff(precision, prepend=precision[0])))
            kept = np.unique(np.searchsorted(path, np.linspace(path[0], path[-1], _CURVE_POINTS)))
        points = {"false_alarm_rate": rate, "recall": recall, "precision": precision}
        return {name: values[kept].tolist() for name, values in points.items()}

    def jackknife(self) -> np.ndarray:
        """Average precision without each of up to 20 folds, which depend on the labels alone."""
        folds, levels = min(_FOLDS, int(self.odd.sum())), self._levels
        if folds < 2:
            return np.empty(0)
        fold = np.where(self.odd, np.cumsum(self.odd), np.cumsum(~self.odd)) % folds
        # A row comes in at the highest level that it reaches; the last place is for none.
        cells = (len(levels) - levels.searchsorted(self.scores, "right")) * folds + fold

        def without(cells: np.ndarray) -> np.ndarray:
            within = np.bincount(cells, minlength=(len(levels) + 1) * folds).reshape(-1, folds)
            return within.sum(axis=1, keepdims=True) - within

        found, seen = without(cells[self.odd]), without(cells)
        precision = found.cumsum(axis=0) / np.maximum(seen.cumsum(axis=0), 1)
        return (found * precision).sum(axis=0) / found.sum(axis=0)
