"""The quality of one ranking and of a learning curve. Anomalies are the positive class."""

from collections.abc import Collection
from typing import Any

import numpy as np
import scipy  # It loads each of its parts when first used.

from .design import FPR_LIMITS, RANKED
from .sweep import Sweep


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def from_counts(tp: int, fp: int, tn: int, fn: int) -> dict[str, Any]:
    agreement = tp * tn - fp * fn
    return {
        "cm": {"tp": tp, "fp": fp, "tn": tn, "fn": fn},
        "tpr": _ratio(tp, tp + fn),
        "fpr": _ratio(fp, fp + tn),
        "f1_score": _ratio(2 * tp, 2 * tp + fp + fn),
        "cohens_kappa": _ratio(2 * agreement, (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
        "matthews_corr": _ratio(agreement, ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5),
    }


def _areas(sweep: Sweep) -> dict[str, float]:
    areas = {"auc": sweep.roc_auc, "average_precision": sweep.average_precision}
    for limit in FPR_LIMITS:
        area = sweep.partial_auc(limit)
        chance = limit**2 / 2
        areas[f"auc_fpr_{limit}"] = area
        areas[f"auc_fpr_normalized_{limit}"] = (1 + (area - chance) / (limit - chance)) / 2
    return areas


def quality(
    truth: np.ndarray, scores: np.ndarray, threshold: float, wanted: Collection[str]
) -> dict[str, Any]:
    """At least the `wanted` measures. `truth` must hold both classes."""
    flagged = scores > threshold
    tp, raised, known = (int(np.count_nonzero(rows)) for rows in (flagged & truth, flagged, truth))
    values = from_counts(tp, raised - tp, len(truth) - raised - known + tp, known - tp)
    return values | _areas(Sweep(scores, truth)) if set(wanted) & set(RANKED) else values


def diversity(X: np.ndarray, gamma: float) -> dict[str, float]:
    """The distance between the closest two rows of a batch of several."""
    closest = float(scipy.spatial.distance.pdist(X).min())
    angle = -float(np.exp(-gamma * closest**2))
    return {"euclidean_batch_diversity": closest, "angle_batch_diversity": angle}


def summarise(curve: list[float], answers: list[bool]) -> dict[str, Any]:
    """Summaries of q₀…q_T (Trittenbach, Englhardt and Böhm 2021; Reyes et al. 2018)."""
    q = np.array(curve, float)
    steps, change, ks = np.diff(q), float(q[-1] - q[0]), np.arange(1, len(q))
    areas, rising = (q[1:] + q[:-1]) / 2, steps > 0
    gain, loss = float(steps[rising].sum()), float(steps[~rising].sum())
    rising_area, other_area = float(areas[rising].sum()), float(areas[~rising].sum())
    stability = (q[-1] - q[-2::-1][: len(ks)]) / ks * (len(ks) / change if change > 0 else 0)
    return {
        "start_quality": float(q[0]),
        "end_quality": float(q[-1]),
        "maximum": float(q.max()),
        "quality_range": change,
        "total_quality_range": float(np.ptp(q)),
        "ramp_up": (q[1:] - q[0]).tolist(),
        "average_end_quality": (np.cumsum(q[::-1]) / np.arange(1, len(q) + 1))[::-1].tolist(),
        "learning_stability": (stability + 0.0).tolist(),
        "average_quality_change": _ratio(change, len(steps)),
        "average_gain": _ratio(gain, int(rising.sum())),
        "average_loss": _ratio(loss, int((steps < 0).sum())),
        "ratio_of_outlier_queries": sum(answers) / len(answers) if answers else float("nan"),
        "aulc": float(areas.sum()),
        "reyes_paulc": rising_area,
        "reyes_naulc": other_area,
        "reyes_tpr": gain,
        "reyes_tnr": loss,
        # With the signed sum of drops, a curve would gain by falling.
        "reyes_tp": rising_area * gain - other_area * abs(loss),
    }
