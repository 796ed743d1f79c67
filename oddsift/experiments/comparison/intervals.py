"""How far a measure may lie from its true value, at 95%."""

import numpy as np
from scipy.special import stdtrit

_Z = 1.96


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
