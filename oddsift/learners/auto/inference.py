"""The weight of each answer, by the naive mean-field equations of Opper and Winther (2000).

Each answer is weighed against what all the others predict for its row, under a probit likelihood
that allows for slips. The further that prediction is from the answer, the larger the weight, until
a slip is the better explanation and the weight falls again.
"""

import math

import numpy as np
from numba.extending import register_jitable

from oddsift.detectors import kernel

FALSE_ANOMALY, FALSE_NORMAL = 0.003, 0.02
_SWEEPS, _TOLERANCE = 60, 1e-3


@register_jitable
def pull(expected: float, variance: float, sign: float) -> float:
    """The slope of an answer's log likelihood in the score expected for its row."""
    spread = math.sqrt(1 + variance)
    margin = sign * expected / spread
    slip = FALSE_ANOMALY if sign > 0 else FALSE_NORMAL
    density = math.exp(-margin * margin / 2) / math.sqrt(2 * math.pi)
    return sign * density / (spread * (slip + math.erfc(-margin / math.sqrt(2)) / 2))


@kernel
def _sweep(matrix: np.ndarray, signs: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> None:
    for _ in range(_SWEEPS):
        settled = True
        for one in range(len(signs)):
            row = matrix[one]
            weight = pull(scores[one] - row[one] * weights[one], row[one], signs[one])
            change = np.float32(weight - weights[one])
            if abs(change) > _TOLERANCE / 10:
                weights[one] += change
                settled = settled and bool(abs(change) < _TOLERANCE)
                for other in range(len(signs)):
                    scores[other] += change * row[other]
        if settled:
            break


def solve(
    matrix: np.ndarray, means: np.ndarray, signs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's weight, and the score of its row if that answer is left out."""
    weights, scores = np.zeros(len(signs)), means.astype(np.float32)
    _sweep(matrix, signs, weights, scores)
    return weights, scores - matrix.diagonal() * weights
