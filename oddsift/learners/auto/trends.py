"""The parts of the kernel that are linear in a short list of features."""

import numpy as np

from oddsift.detectors import greater, kernel

from .traits import Traits


def features(rows: Traits) -> np.ndarray:
    """The opinions, then the direction from the centre in each view."""
    places = (rows.places[:, view] * rows.scales[:, [view]] for view in range(2))
    return np.hstack([rows.opinions, *places], dtype=np.float32)


def tails(rows: Traits, edge: np.float32) -> np.ndarray:
    """How far each ranked column lies above `edge`, then how far below `-edge`."""
    ranked = rows.places[:, 0]
    return np.maximum(np.hstack([ranked, -ranked]) - edge, 0) * rows.scales[:, 2:]


@kernel(fastmath={"reassoc", "contract"})
def add_trends(
    opinions: np.ndarray,
    places: np.ndarray,
    scales: np.ndarray,
    edge: np.float32,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add `features` and `tails` times `weights` to `out`, without making either."""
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
                x = places[row, 0, column]
                c += greater(x - edge, zero) * high[column] + greater(-x - edge, zero) * low[column]
        out[row] += total + a * scales[row, 0] + b * scales[row, 1] + c * scales[row, 2]
