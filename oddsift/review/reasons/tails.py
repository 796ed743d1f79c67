"""Where values fall among many sorted samples at once."""

from typing import Literal

import numpy as np

UNUSUAL = np.log(8)
"""The least surprise, in nats, that counts as unusual."""


class Sorted:
    """Each column of an (m, k) sample, sorted, without its blanks and infinities."""

    def __init__(self, sample: np.ndarray) -> None:
        finite = np.isfinite(sample)
        self.sizes = finite.sum(axis=0)
        self._padded = np.ascontiguousarray(np.where(finite, sample, np.inf).T, float)
        self._padded.sort(axis=1)
        self.lines = [line[:size] for line, size in zip(self._padded, self.sizes, strict=True)]

    def quantile(self, share: float | np.ndarray) -> np.ndarray:
        """One of each column's own values, and of three or more never an extreme; 0 if none.

        The result is (k,) for one share, and (j, k) for (j, 1) shares.
        """
        spared = self.sizes > 2
        places = np.round(share * (self.sizes - 1)).astype(int)
        places = places.clip(spared, self.sizes - 1 - spared).clip(0)
        return np.where(self.sizes > 0, self._padded[np.arange(len(self.sizes)), places], 0)

    def below(self, values: np.ndarray, side: Literal["left", "right"] = "left") -> np.ndarray:
        """For (n, k) values, how many of their column's sample are smaller; or equal, if right."""
        counts = np.empty(values.shape, np.intp, order="F")
        for at, line in enumerate(self.lines):
            counts[:, at] = line.searchsorted(values[:, at], side)
        return counts

    def above(self, values: np.ndarray) -> np.ndarray:
        return self.sizes - self.below(values, "right")


def surprise(tail: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """In nats: minus the log of the share of rows as far out, and more the further out it is."""
    return np.log1p(np.clip(deviations - 2, 0, 1e30)) - np.log(np.minimum(tail, 1))
