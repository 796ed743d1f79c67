"""From scores to chances.

Scores rank well but have no fixed scale, and the rows asked about are not a fair sample. So each
review fits its own logistic curve to its latest answers, scored as if they had not been given.
Heights are measured from the typical row, whose chance is taken to be small. The constants were
fitted to simulated reviews of some 35 labelled tables.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

_RECENT = 40
_MEMORY, _SOFTNESS = 12.0, 10.0
_USUAL, _FIRMNESS = np.array([-5.5, 1.0]), np.array([0.9, 18.0])
# An answered row's score has the help of later answers, which an open row's has not.
_LIFT, _FLATTENING = 1.1, 0.92
_LEAST_SLOPE, _SUREST = 0.1, 0.99


def _terms(heights: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(heights)), _SOFTNESS * np.arcsinh(heights / _SOFTNESS)])


class Curve(NamedTuple):
    intercept: float
    slope: float

    @classmethod
    def fit(cls, heights: np.ndarray, found: np.ndarray) -> "Curve":
        """The most probable curve, given answers in the order made."""
        terms, found = _terms(heights[-_RECENT:]), found[-_RECENT:]
        weights = np.exp(np.arange(1 - len(found), 1) / _MEMORY)
        curve = _USUAL.copy()
        for _ in range(12):
            chances = expit(terms @ curve)
            gradient = terms.T @ (weights * (found - chances)) - _FIRMNESS * (curve - _USUAL)
            curvature = terms.T * (weights * chances * (1 - chances)) @ terms + np.diag(_FIRMNESS)
            step = np.linalg.solve(curvature, gradient)
            # A full Newton step can overshoot where the curve is flat.
            curve += step / max(1, np.abs(terms @ step).max() / 2)
        return cls(curve[0] + _LIFT, max(_FLATTENING * curve[1], _LEAST_SLOPE))

    def __call__(self, heights: np.ndarray) -> np.ndarray:
        return _SUREST * expit(_terms(heights) @ np.array(self))
