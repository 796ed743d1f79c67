"""How well one ranking fits labels. Every figure comes from one sort of the scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

_CURVE_POINTS = 300
_FOLDS = 20
_Z = 1.96


def mid_ranks(scores: np.ndarray) -> np.ndarray:
    """1 is oddest, tied rows share the mean of their places, and NaN stays NaN."""
    order = np.argsort(-scores)[: np.count_nonzero(~np.isnan(scores))]
    ends = _ends_of_ties(scores[order])
    sizes = np.diff(ends, prepend=0)
    ranks = np.full(len(scores), np.nan)
    ranks[order] = np.repeat(ends - (sizes - 1) / 2, sizes)
    return ranks


def _ends_of_ties(ordered: np.ndarray) -> np.ndarray:
    return np.append(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, len(ordered))


@dataclass(frozen=True, eq=False)
class Sweep:
    """A threshold lowered through `scores`. `odd` marks the anomalies; both kinds must occur."""

    scores: np.ndarray
    odd: np.ndarray

    @cached_property
    def _order(self) -> np.ndarray:
        return np.argsort(-self.scores)

    @cached_property
    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Anomalies and normal rows at or above each distinct score, after a leading 0."""
        ends = _ends_of_ties(self.scores[self._order])
        hits = np.cumsum(self.odd[self._order])[ends - 1]
        return np.append(0, hits), np.append(0, ends - hits)

    @property
    def roc_auc(self) -> float:
        hits, alarms = self.counts
        return float(np.trapezoid(hits, alarms) / (hits[-1] * alarms[-1]))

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
        folds = min(_FOLDS, int(self.odd.sum()))
        if folds < 2:
            return np.empty(0)
        fold = (np.where(self.odd, np.cumsum(self.odd), np.cumsum(~self.odd)) % folds)[self._order]
        hits, alarms = self.counts
        # Only the thresholds that let an anomaly in add to the sum.
        edges = (hits + alarms)[1:][np.diff(hits) > 0]
        cells = np.repeat(np.arange(len(edges)) * folds, np.diff(edges, prepend=0))
        cells += fold[: len(cells)]

        def without(cells: np.ndarray) -> np.ndarray:
            within = np.bincount(cells, minlength=len(edges) * folds).reshape(-1, folds)
            return within.sum(axis=1, keepdims=True) - within

        found, seen = without(cells[self.odd[self._order[: len(cells)]]]), without(cells)
        precision = found.cumsum(axis=0) / np.maximum(seen.cumsum(axis=0), 1)
        return (found * precision).sum(axis=0) / found.sum(axis=0)


def margin_of_difference(first: np.ndarray, second: np.ndarray) -> float:
    """The 95% margin of the gap between two average precisions, from their `jackknife`s."""
    if (folds := len(first)) < 2:
        return np.inf
    return float(stdtrit(folds - 1, 0.975) * np.sqrt((folds - 1) * np.var(first - second)))


def share_interval(hits: int, tries: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays wide when every try is a hit."""
    centre = (hits + _Z**2 / 2) / (tries + _Z**2)
    reach = _Z * (hits * (tries - hits) / tries + _Z**2 / 4) ** 0.5 / (tries + _Z**2)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def auc_interval(auc: float, anomalies: int, normal: int) -> tuple[float, float]:
    """A 95% score interval: the true values under which `auc` would be no surprise.

    The variance is Hanley and McNeil's, made symmetric as Newcombe proposed. Unlike a bootstrap,
    it does not collapse when a few answers happen to be perfectly separated.
    """
    true = np.append(np.linspace(0, 1, 1001), auc)
    others = (anomalies + normal) / 2 - 1
    spread = 1 + others * ((1 - true) / (2 - true) + true / (1 + true))
    likely = true[(true - auc) ** 2 <= _Z**2 * true * (1 - true) * spread / (anomalies * normal)]
    return float(likely.min()), float(likely.max())
