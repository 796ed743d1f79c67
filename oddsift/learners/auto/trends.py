"""The parts of the kernel that are linear in a short list of features."""

import numpy as np

from oddsift.detectors import greater, kernel

from .traits import Traits


def features(rows: Traits) -> np.ndarray:
    """The opinions, then the direction from the centre in each view."""
    places = (rows.places[:, view] * rows.scales[:, [view]] for view in range(2))
    return np.hstack([rows.opinions, *places], dtype=np.float32)


def extremes(rows: Traits) -> np.ndarray:
    """How far each column lies in its high tail, then in its low one."""
    return np.maximum(np.hstack([rows.tails, -rows.tails]), 0) * rows.scales[:, 2:]


@kernel(fastmath={"reassoc", "contract"})
def add_trends(
    opinions: np.ndarray,
    places: np.ndarray,
    tails: np.ndarray,
    scales: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add `features` and `extremes` times `weights` to `out`, without making either."""
    members, width, zero = opinions.shape[1], places.shape[2], np.float32(0)
    ranked, white = weights[members:], weights[members + width :]
    high, low = weights[members + 2 * width :], weights[members + 3 * width :]
    for row in range(len(out)):
        total = a = b = c = zero
        for member in range(members):
            total += weights[member] * np.float32(opinions[row, member])
        for column in range(width):
            a += places[row, 0, column] * ranked[column]
            b += places[row, 1, column] * white[column]
        if scales[row, 2]:
            for column in range(width):
                x = np.float32(tails[row, column])
                c += greater(x, zero) * high[column] + greater(-x, zero) * low[column]
        out[row] += total + a * scales[row, 0] + b * scales[row, 1] + c * scales[row, 2]
