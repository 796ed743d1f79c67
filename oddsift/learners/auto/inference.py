"""The weight of each answer, by the naive mean-field equations of Opper and Winther (2000).

Each answer is weighed against what all the others predict for its row, under a probit likelihood
that allows for slips. The further that prediction is from the answer, the larger the weight, until
a slip is the better explanation and the weight falls again.
"""

import math

import numpy as np
from numba import njit

FALSE_ANOMALY, FALSE_NORMAL = 0.003, 0.02
_SWEEPS, _TOLERANCE = 60, 1e-3


@njit(nogil=True, cache=True, error_model="numpy")
def pull(expected: float, variance: float, sign: float) -> float:
    """The slope of an answer's log likelihood in the score expected for its row."""
    spread = math.sqrt(1 + variance)
    margin = sign * expected / spread
    slip = FALSE_ANOMALY if sign > 0 else FALSE_NORMAL
    density = math.exp(-margin * margin / 2) / math.sqrt(2 * math.pi)
    return sign * density / (spread * (slip + math.erfc(-margin / math.sqrt(2)) / 2))


@njit(nogil=True, cache=True, error_model="numpy")
def solve(
    matrix: np.ndarray, means: np.ndarray, signs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's weight, and the score of its row if that answer is left out."""
    count = len(signs)
    weights, scores = np.zeros(count), means.astype(np.float32)
    for _ in range(_SWEEPS):
        largest = 0.0
        for one in range(count):
            row = matrix[one]
            weight = pull(scores[one] - row[one] * weights[one], row[one], signs[one])
            change = np.float32(weight - weights[one])
            if abs(change) > _TOLERANCE / 10:
                weights[one] += change
                largest = max(largest, abs(float(change)))
                for other in range(count):
                    scores[other] += change * row[other]
        if largest < _TOLERANCE:
            break
    left_out = np.empty(count)
    for one in range(count):
        left_out[one] = scores[one] - matrix[one, one] * weights[one]
    return weights, left_out
