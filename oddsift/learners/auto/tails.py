"""In which columns a row is extreme, and on which side."""

import numpy as np

from oddsift.detectors import greater, kernel

STEPS = 127
"""A row's tails are a vector of at most this length."""
# The share of all values that lie in a tail, and how gradually they enter it.
_SHARE, _SOFTNESS = 0.003, 0.15


@kernel(fastmath={"reassoc", "contract"})
def _find(ranked: np.ndarray, center: np.ndarray, edge: np.float32, out: np.ndarray) -> None:
    for row in range(len(ranked)):
        squares = np.float32(0)
        for column in range(len(center)):
            past = greater(abs(ranked[row, column] - center[column]) - edge, np.float32(0))
            squares += past * past
        if squares > 0:
            scale = STEPS / np.sqrt(squares + _SOFTNESS * _SOFTNESS * edge * edge)
            for column in range(len(center)):
                value = ranked[row, column] - center[column]
                if abs(value) > edge:
                    steps, slot = (abs(value) - edge) * scale, column % out.shape[1]
                    if steps > abs(out[row, slot]):
                        out[row, slot] = np.int8(steps if value > 0 else -steps)


class Tails:
    """Fitted on a `sample` of the ranked view, with all its columns: a projection blurs them."""

    def __init__(self, sample: np.ndarray) -> None:
        self._center = sample.mean(axis=0)
        self._edge = np.float32(max(np.quantile(np.abs(sample - self._center), 1 - _SHARE), 1e-3))

    def write(self, ranked: np.ndarray, out: np.ndarray) -> None:
        """Into int8 zeros; a low tail is negative. In a narrower `out`, columns share a slot."""
        _find(ranked, self._center, self._edge, out)
